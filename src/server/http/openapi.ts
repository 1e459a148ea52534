import { z } from "zod";
import { PAIRS } from "./input.js";
import { JSON_TYPE, reply } from "./replies.js";
import { type Route, route } from "./route.js";
import { faultSchema } from "./schemas.js";

type Schema = z.core.JSONSchema.JSONSchema;

const PATH_PARAMETERS: Record<string, string> = {
  name: "A generator, or a format such as uuidv7. Write the names . and .. as ~. and ~..",
  id: "The ID, as it was pasted.",
};

function schemaOf(schema: z.ZodType): Schema {
  const { $schema: _, ...rest } = z.toJSONSchema(schema);
  return rest;
}

/** A field with a default is always there once it is checked, but need not be sent. */
function inputOf(input: z.ZodType): Schema {
  const schema = schemaOf(input);
  const required = schema.required?.filter((name) => Object(schema.properties?.[name]).default === undefined);
  return { ...schema, required: required?.length ? required : undefined };
}

function parametersOf({ path, input }: Route): object[] {
  const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(([, name = ""]) => {
    return { name, in: "path", required: true, description: PATH_PARAMETERS[name], schema: { type: "string" } };
  });
  const fields = Object.entries((input && inputOf(input).properties) ?? {}) as [string, Schema][];
  const inQuery = fields
    .filter(([, { type }]) => type !== "object")
    .map(([name, { description, ...schema }]) => ({ name, in: "query", description, schema }));
  return [...inPath, ...inQuery];
}

function operationOf(entry: Route): object {
  const { method, operation, summary, isOpen, input, replies = {} } = entry;
  const responses = Object.entries(replies).map(([status, { description, json: schema, text }]) => {
    const asText = text && { schema: { type: "string" } };
    const content = { [JSON_TYPE]: schema && { schema: schemaOf(schema) }, "text/plain": asText };
    return [status, { description, content }];
  });
  const body = input && method !== "GET" ? { [JSON_TYPE]: { schema: inputOf(input) } } : undefined;
  return {
    operationId: operation,
    summary,
    security: isOpen ? [] : undefined,
    parameters: parametersOf(entry),
    requestBody: body && { required: method === "PUT", content: body },
    responses: { ...Object.fromEntries(responses), default: { $ref: "#/components/responses/Error" } },
  };
}

function documentOf(routes: readonly Route[]): object {
  const paths: Record<string, object> = {};
  for (const each of routes) paths[each.path] = { ...paths[each.path], [each.method.toLowerCase()]: operationOf(each) };
  const error = { [JSON_TYPE]: { schema: schemaOf(z.strictObject({ error: faultSchema })) } };
  const pairs = [...PAIRS].map(([prefix]) => `a ${prefix.slice(0, -1)} is \`${prefix}NAME=VALUE\``);
  const description = `A field goes in the query or in the body. In the query, ${pairs.join(", and ")}.`;
  return {
    openapi: "3.1.0",
    info: { title: "Hapax", version: "1", summary: "Unique IDs that never repeat.", description },
    // Relative to the document, so that it holds wherever the handler is mounted.
    servers: [{ url: "." }],
    security: [{ token: [] }, {}],
    paths,
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      responses: { Error: { description: "The request failed. A 503 has Retry-After.", content: error } },
    },
  };
}

/** The route that describes the others, and itself. */
export function openApiRoute(routes: readonly Route[]): Route {
  let document: Uint8Array<ArrayBuffer> | undefined;
  const own: Route = route({
    method: "GET",
    path: "/openapi.json",
    operation: "openapi",
    summary: "This document",
    isOpen: true,
    replies: { 200: { description: "OpenAPI 3.1.", json: z.looseObject({ openapi: z.string() }) } },
    answer() {
      document ??= Buffer.from(JSON.stringify(documentOf([...routes, own])));
      return reply(JSON_TYPE, document);
    },
  });
  return own;
}
