import { z } from "zod";
import { namesOf, optionsOfAll, type Particulars } from "../../../issuing/index.js";
import { invalidOption } from "../../../options.js";
import { shapeOf } from "../../definitions.js";
import { Refusal } from "../../faults.js";
import { LARGE_BATCH_BYTES, MAX_BATCH_BYTES, MAX_BLOCK_COUNT, MAX_COUNT } from "../../limits.js";
import type { Served } from "../../served.js";
import { wholeNumber } from "../../validation.js";
import { JSON_LIST, type ListForm, TEXT_LIST, writeList } from "../lists.js";
import { json, type Reply, reply, wantsText } from "../replies.js";
import { type Call, nameIn, route } from "../route.js";

const MAX_NANOID_SIZE = 128;
/** Until a list is made, an ID is taken to be as long as a UUID in quotes, beside what the request adds. */
const USUAL_ID_BYTES = 40;

export async function findServed({ service, grant, subject, request }: Call<unknown>): Promise<Served> {
  const name = nameIn(subject);
  grant.checkIssue(name);
  const served = await service.directory.find(name);
  request.signal.throwIfAborted();
  return served;
}

/** The library would refuse these too, but with a fix that is written in JavaScript. */
function checkNothingMissing({ name, issuer, needs }: Served, particulars: Particulars): void {
  const definition = issuer?.cache.definition;
  if (!definition) return;
  const missing = needs.find((spec) => particulars[spec.name] === undefined);
  if (missing === undefined) return;
  const fix =
    missing.type === "pairs"
      ? `it has the ${missing.name} {${namesOf(missing, definition).join("}, {")}}. Add ${missing.item}.NAME=VALUE to the query for each.`
      : `it needs a ${missing.name}. Add ${missing.name}=${missing.name.toUpperCase()} to the query.`;
  throw invalidOption("The name", name, fix);
}

/** Nothing is sent until all is made, so that a failure on the way is an error and not a short list. */
export async function listReply(
  call: Call<unknown>,
  served: Served,
  count: number,
  form: ListForm,
  particulars: Particulars = {},
): Promise<Reply> {
  const { service } = call;
  // A list is held in memory until its client has read it.
  let bytes = count * (USUAL_ID_BYTES + Number(particulars.size ?? 0) + String(particulars.prefix ?? "").length);
  if (bytes > LARGE_BATCH_BYTES && service.batchBytes + bytes > MAX_BATCH_BYTES) {
    const problem = `This server has its limit of ${MAX_BATCH_BYTES} bytes of batches under way`;
    throw new Refusal("BUSY", `${problem}. Try again, or ask for fewer IDs.`);
  }
  service.batchBytes += bytes;
  call.afterReply(() => (service.batchBytes -= bytes));
  const body = await writeList(served.slices(count, call.request.signal, particulars), form);
  service.batchBytes += body.length - bytes;
  bytes = body.length;
  return reply(form.type, body);
}

export const idsRoute = route({
  method: "POST",
  path: "/v1/ids/{name}",
  operation: "ids",
  summary: "Issue IDs from a generator or a format",
  input: z.strictObject({
    count: wholeNumber(1, MAX_COUNT).default(1).describe("How many IDs."),
    ...shapeOf(optionsOfAll("call")),
    prefix: z.string().optional().describe("For typeid."),
    size: wholeNumber(1, MAX_NANOID_SIZE).optional().describe("For nanoid and cuid2: its length."),
  }),
  replies: {
    200: {
      description: "The IDs. As text, one a line.",
      json: z.strictObject({ ids: z.array(z.string()) }),
      text: true,
    },
  },
  async answer(call) {
    const { count, ...particulars } = call.input;
    const form = wantsText(call.request.headers.get("accept")) ? TEXT_LIST : JSON_LIST;
    const served = await findServed(call);
    checkNothingMissing(served, particulars);
    return listReply(call, served, count, form, particulars);
  },
});

export const blocksRoute = route({
  method: "POST",
  path: "/v1/blocks/{name}",
  operation: "blocks",
  summary: "Take blocks of a sequence, to issue locally",
  input: z.strictObject({ count: wholeNumber(1, MAX_BLOCK_COUNT).default(1000).describe("How many numbers in all.") }),
  replies: {
    200: {
      description: "Each block is the `count` numbers `first`, `first + step`, ...",
      json: z.strictObject({
        blocks: z.array(z.strictObject({ first: z.string(), count: z.int(), step: z.string() })),
      }),
    },
  },
  async answer(call) {
    const blocks = await (await findServed(call)).blocks(call.input.count, call.request.signal);
    return json({ blocks: blocks.map(({ first, count, step }) => ({ first: `${first}`, count, step: `${step}` })) });
  },
});
