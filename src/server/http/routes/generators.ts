import { z } from "zod";
import { sharedServerOf } from "../../../admin/safety.js";
import { isFormatName } from "../../../formats/names.js";
import { KINDS, type Kind, kindNamed } from "../../../issuing/index.js";
import { unknownGenerator } from "../../../records/definition-record.js";
import { asHapaxError } from "../../../waiting/failures.js";
import { generatorSchema, shapeOf } from "../../definitions.js";
import { describeFault } from "../../faults.js";
import { overviewOf, surveyOne } from "../../overview.js";
import { checkParameters } from "../parameters.js";
import { json } from "../replies.js";
import { nameIn, route } from "../route.js";
import { faultSchema } from "../schemas.js";

const definition = z.looseObject({ kind: z.enum(Object.keys(KINDS)) });

const held = z.strictObject({
  worker: z.int(),
  fields: z.record(z.string(), z.string()),
  holder: z.string(),
  until: z.string(),
});

const overview = z.strictObject({
  name: z.string(),
  definition: definition.optional(),
  store: z
    .looseObject({
      held: z.array(held).optional().describe("A snowflake's workers whose ceilings have not passed."),
      floor: z.string().optional(),
      endsAt: z.string().optional(),
      next: z.string().optional().describe("The first number of a sequence that nobody has reserved."),
      roomLeft: z.string().optional(),
      warning: z.string().optional().describe("Set when it is running out."),
    })
    .optional()
    .describe("The store's figures, which hold for all servers."),
  error: faultSchema.optional().describe("Why `store` is missing."),
  server: z
    .looseObject({
      state: z.enum(["idle", "starting", "ready", "degraded", "failed", "exhausted", "closed"]),
      issued: z.int().describe("IDs issued since this server started."),
      inHand: z.number().describe("IDs that it can issue without the store."),
    })
    .describe("This server's figures: its generator's status, as the library gives it."),
});

export const listRoute = route({
  method: "GET",
  path: "/v1/generators",
  operation: "listGenerators",
  summary: "List the generators that the token is good for",
  replies: {
    200: {
      description: "The store's figures may be a second old. Without the store, only this server's are given.",
      json: z.looseObject({
        generators: z.array(overview),
        standing: z
          .looseObject({
            sealed: z.string().optional().describe("Set when the whole store is sealed, and says why."),
            share: z.looseObject({}).optional().describe("Set if the store is one site of several."),
            changed: z
              .boolean()
              .describe(
                "Whether it has been restored from a backup, failed over or cloned, and not yet recovered or synced.",
              ),
            inDoubt: z.boolean().describe("Whether counts have stopped for that, since no witness makes up for it."),
            advice: z.string().optional().describe("Set if it has changed, and says what to do."),
            witness: z
              .enum(["in-force", "not-synced", "not-given", "changed", "removed"])
              .optional()
              .describe("Set if there is a witness. Only one that is in force covers the store."),
          })
          .optional()
          .describe("What holds for the whole store."),
        create: z
          .enum(["allowed", "needs-admin-token", "off"])
          .describe("Whether this caller may create generators. With `off`, the server has no admin token."),
        findings: z.array(
          z.strictObject({ name: z.string(), setting: z.string(), message: z.string(), fix: z.string() }),
        ),
        error: faultSchema.optional().describe("Why the store could not be read."),
      }),
    },
  },
  async answer({ service, grant, request }) {
    checkParameters(new URL(request.url).searchParams);
    const { issuers, records } = service.registry;
    const found = await service.surveys.get().catch(asHapaxError);
    const isDown = found instanceof Error;
    const standing = isDown ? undefined : await service.store.get().catch(() => undefined);
    const names = [...(isDown ? issuers : found).keys()].filter((name) => grant.covers(name)).sort();
    const generators = names.map((name) => overviewOf(service, name, isDown ? found : found.get(name)));
    const stores = records.clients.map(({ role, isDown }) => ({ role, up: !isDown }));
    const shared = sharedServerOf(records);
    return json({
      generators,
      stores,
      standing,
      create: grant.isAdmin ? "allowed" : service.access.hasAdminToken ? "needs-admin-token" : "off",
      findings: shared && !records.acknowledged.has(shared.name) ? [...records.findings, shared] : records.findings,
      error: isDown ? describeFault(found) : undefined,
    });
  },
});

export const readRoute = route({
  method: "GET",
  path: "/v1/generators/{name}",
  operation: "readGenerator",
  summary: "Describe one generator, or with ?scope= one scope of a sequence",
  replies: { 200: { description: "Its definition and figures.", json: overview } },
  async answer({ service, grant, subject, request }) {
    const { searchParams } = new URL(request.url);
    checkParameters(searchParams, ["scope"]);
    const { registry, directory } = service;
    const name = nameIn(subject);
    grant.checkIssue(name);
    if (isFormatName(name)) throw unknownGenerator(name, " It is a format, which has no definition and no figures.");
    // The directory keeps unknown names from the store. A sequence whose counter is not configured can still be read.
    await directory.find(name).catch((error) => {
      if (error.code !== "DEFINITION_MISMATCH") throw error;
    });
    const scope = searchParams.get("scope") ?? undefined;
    const found = await registry.records.run(() => surveyOne(registry, name, scope), request.signal);
    return json(overviewOf(service, name, found));
  },
});

const created = z.strictObject({
  name: z.string(),
  definition,
  was: definition.optional().describe("The definition before, if this widens it."),
});

const DRY_RUN = shapeOf([
  { name: "dryRun", role: "process", type: "switch", help: "give the reply, but change nothing" },
]);

/** These are taken so that a definition that was read can be sent back. */
function fixedShape({ fixed = {}, options }: Pick<Kind, "fixed" | "options">): Record<string, z.ZodType> {
  const entries = Object.entries(fixed).map(([name, value]) => {
    const isOption = options.some((spec) => spec.name === name);
    const error = isOption ? `a ${name} can be declared only in the server's config file.` : undefined;
    return [name, z.literal(value, error).optional()];
  });
  return Object.fromEntries(entries);
}

export const createRoute = route({
  method: "PUT",
  path: "/v1/generators/{name}",
  operation: "createGenerator",
  summary: "Create a generator, with an admin token",
  input: generatorSchema(["pinned"], (kind) => ({ ...fixedShape(kind), ...DRY_RUN })),
  replies: {
    200: { description: "It was there already, and agrees or has been widened.", json: created },
    201: { description: "It is new.", json: created },
  },
  async answer({ service, grant, subject, request, input }) {
    const name = nameIn(subject);
    grant.checkAdmin(name);
    const { kind, dryRun, ...options } = input;
    for (const entry in kindNamed(kind).fixed) delete options[entry];
    const call = { signal: request.signal };
    const { definition, isNew, was } = await service.registry[dryRun ? "preview" : "create"](kind, name, options, call);
    const reply = json({ name, definition, was }, isNew ? 201 : 200);
    if (dryRun) return reply;
    service.directory.forgetRefusal(name);
    service.surveys.forget();
    service.ownIds.forget();
    if (isNew) service.log.info({ generator: name, definition, token: grant.label }, "A generator was created.");
    if (was) service.log.info({ generator: name, definition, was, token: grant.label }, "A generator was widened.");
    return reply;
  },
});
