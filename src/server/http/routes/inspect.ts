import { z } from "zod";
import { inspectWith } from "../../../formats/inspect.js";
import { MAX_PASTED_LENGTH, type ReadOptions } from "../../../formats/inspection/read.js";
import { subjectNamed } from "../../../formats/inspection/subject.js";
import { subjectOfGenerator } from "../../../issuing/index.js";
import { invalidOption } from "../../../options.js";
import { json, type Reply } from "../replies.js";
import { type Call, type Route, route } from "../route.js";

const reading = z.strictObject({
  id: z.string().describe("The ID that is read, without the text around it."),
  format: z.string(),
  generator: z.string().optional().describe("The store's generator that it is read as."),
  time: z.string().optional(),
  unixMs: z.number().optional(),
  fields: z.record(z.string(), z.union([z.number(), z.string()])),
  confidence: z.enum(["likely", "guess"]).optional().describe("Absent when the format or the generator was given."),
  reveals: z.array(z.string()),
  doubts: z.array(z.string()).describe("What speaks against this reading."),
});

const readAs = z.strictObject({
  format: z.string().optional().describe("A format or a preset. Default: every one."),
  generator: z.string().optional().describe("A snowflake, a serial or a code of the store, in place of a format."),
});

type ReadAs = z.infer<typeof readAs>;

const replies: Route["replies"] = {
  200: {
    description: "The readings of each ID in the text, in the order of the IDs, and for each the likeliest first.",
    json: z.strictObject({ input: z.string(), readings: z.array(reading) }),
  },
};

async function optionsOf({ service, grant, input: { format, generator } }: Call<ReadAs>): Promise<ReadOptions> {
  if (generator === undefined) {
    return format === undefined ? { own: await service.ownIds.of(grant) } : { as: subjectNamed(format) };
  }
  if (format !== undefined) throw invalidOption("format", format, "give a format or a generator, and not both.");
  grant.checkIssue(generator);
  const { registry, directory } = service;
  // The directory keeps unknown names from the store, and offers none that the token is not good for.
  await directory.find(generator);
  const definition = registry.issuers.get(generator)?.cache.definition;
  if (definition) return { as: subjectOfGenerator(generator, definition, await service.ownIds.share()) };
  throw invalidOption("generator", generator, "it is a format. Give it as format.");
}

async function answer(call: Call<ReadAs>, text: string): Promise<Reply> {
  return json({ input: text, readings: inspectWith(text, await optionsOf(call)) });
}

export const inspectRoute = route({
  method: "GET",
  path: "/v1/inspect/{id}",
  operation: "inspect",
  summary: "Read an ID",
  input: readAs,
  replies,
  answer: (call) => answer(call, call.subject),
});

export const inspectTextRoute = route({
  method: "POST",
  path: "/v1/inspect",
  operation: "inspectText",
  summary: "Read each ID in a text, such as a URL or a line of a log",
  input: readAs.extend({ text: z.string().describe(`Up to ${MAX_PASTED_LENGTH} characters.`) }),
  replies,
  answer: (call) => answer(call, call.input.text),
});
