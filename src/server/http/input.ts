// A request's query and body, as one object for a route's schema to check.
import type { z } from "zod";
import { HapaxError } from "../../errors.js";
import { optionsOfAll } from "../../issuing/index.js";
import { invalidOption } from "../../options.js";
import { type Problem, showPath, validate } from "../validation.js";
import { checkKeys, givenTwice } from "./parameters.js";

/** The particulars that are pairs, by what each pair starts with in a query: `part.` for `parts`. */
export const PAIRS = new Map<string, string>(
  optionsOfAll("call").flatMap((spec) => (spec.type === "pairs" ? [[`${spec.item}.`, spec.name] as const] : [])),
);

export async function readInput<Input>(request: Request, schema: z.ZodType<Input>): Promise<Input> {
  const fields: [string, unknown][] = [];
  const pairs: Record<string, [string, string][]> = {};
  for (const [name, value] of request.url.includes("?") ? new URL(request.url).searchParams : []) {
    const prefix = name.slice(0, name.indexOf(".") + 1);
    const option = PAIRS.get(prefix);
    // A query's parser puts U+FFFD for all bytes that are not UTF-8, which would make two scopes one.
    if (name === "scope" && value.includes("\ufffd") && !/%ef%bf%bd/i.test(request.url)) {
      throw invalidOption("The scope", value, "percent-encode it as UTF-8, or give it in a JSON body.");
    }
    if (option === undefined) fields.push([name, value]);
    else pairs[option] = [...(pairs[option] ?? []), [name.slice(prefix.length), value]];
  }
  for (const [option, entries] of Object.entries(pairs)) fields.push([option, withoutRepeats(entries)]);
  if (request.method === "POST" || request.method === "PUT") fields.push(...Object.entries(await readBody(request)));
  return validate(schema, withoutRepeats(fields), refuse);
}

function refuse({ path, value, isUnknownKey, fix }: Problem): HapaxError {
  if (isUnknownKey) return new HapaxError("INVALID_OPTION", `There is no option ${showPath(path)} here. ${fix}`);
  if (value === undefined) return new HapaxError("INVALID_OPTION", `${showPath(path)} is missing: ${fix}`);
  return invalidOption(showPath(path), value, fix);
}

function withoutRepeats(entries: [string, unknown][]): Record<string, unknown> {
  const seen = new Set<string>();
  for (const [name] of entries) {
    if (seen.has(name)) throw givenTwice(name);
    seen.add(name);
  }
  return Object.fromEntries(entries);
}

/** Its Content-Type does not count, since `curl -d` calls everything a form. */
async function readBody(request: Request): Promise<object> {
  if (request.headers.get("content-length") === "0") return {};
  const bytes = await request.arrayBuffer();
  if (bytes.byteLength === 0) return {};
  try {
    const json = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    const body: unknown = JSON.parse(json);
    checkKeys(json);
    if (typeof body === "object" && body !== null && !Array.isArray(body)) return body;
  } catch (error) {
    if (error instanceof HapaxError) throw error;
  }
  throw new HapaxError("INVALID_OPTION", "The body is not a JSON object in UTF-8. Send one, or no body.");
}
