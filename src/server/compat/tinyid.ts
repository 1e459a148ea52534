// Tinyid's routes. A failure is status 200 too: a code in the envelope, or an empty body from a Simple route.
import { HapaxError } from "../../errors.js";
import { toInteger } from "../../options.js";
import type { Block } from "../../records/block.js";
import { show } from "../../text.js";
import { type Fault, Refusal } from "../faults.js";
import { admit, credentialsOf } from "../http/guard.js";
import type { ListForm } from "../http/lists.js";
import { type OneIdForm, oneIdForm } from "../http/one-id.js";
import { JSON_TYPE, json, type Reply, reply, TEXT_TYPE } from "../http/replies.js";
import { type Call, faultOf, type Route } from "../http/route.js";
import { listReply } from "../http/routes/ids.js";
import { MAX_COUNT } from "../limits.js";
import type { Served } from "../served.js";
import type { Service } from "../service.js";
import { findSequence, type HttpProtocol, knownSequence, readParameters, springRoutes } from "./http.js";

const MAX_JAVA_INT = 2 ** 31 - 1;
const MAX_JAVA_LONG = 2n ** 63n - 1n;
/** Each thread of a client adds `delta` once more before it sees that a segment is spent. That sum must not wrap. */
const OVERSHOOT = 65_536n;

const PARAMETERS = ["bizType", "token"];
const BATCH_PARAMETERS = [...PARAMETERS, "batchSize"];

const ONE_ID = /^\/tinyid\/id\/nextId(Simple)?\?([\w.:=&-]+)$/;

/** How a route writes its reply. The numbers go in as digits, since JSON.stringify cannot write them exactly. */
interface Style {
  suffix: string;
  list: ListForm;
  segment(segment: Segment): string;
  failure(fault: Fault): Reply;
}

type Segment = Record<"currentId" | "loadingId" | "maxId" | "delta" | "remainder", bigint>;

const ENVELOPE = { open: '{"data":', close: ',"code":200,"message":""}' };
const COMMAS = { isQuoted: false, between: "," };

const ENVELOPED: Style = {
  suffix: "",
  list: { type: JSON_TYPE, open: `${ENVELOPE.open}[`, ...COMMAS, close: `]${ENVELOPE.close}` },
  segment({ maxId, loadingId, currentId, delta, remainder }) {
    const ids = `"maxId":${maxId},"loadingId":${loadingId},"currentId":${currentId}`;
    return `${ENVELOPE.open}{${ids},"delta":${delta},"remainder":${remainder}}${ENVELOPE.close}`;
  },
  failure: ({ code, message }) =>
    code === "UNAUTHORIZED"
      ? json({ data: null, code: 5, message: "token is error" })
      : json({ data: null, code: 6, message: `${code}: ${message}` }),
};

const SIMPLE: Style = {
  suffix: "Simple",
  list: { type: TEXT_TYPE, open: "", ...COMMAS, close: "" },
  segment: ({ currentId, loadingId, maxId, delta, remainder }) =>
    `${currentId},${loadingId},${maxId},${delta},${remainder}`,
  // Its client takes any other body for a segment, so the reason goes in a header.
  failure: ({ code }) => {
    const empty = reply(TEXT_TYPE, "");
    return { ...empty, headers: { ...empty.headers, "hapax-error": code } };
  },
};

export function tinyidProtocol(service: Service, maxSegment: number): HttpProtocol {
  const formOf = ({ list: { type, open, close }, failure }: Style): OneIdForm =>
    oneIdForm(service, "tinyidIds", type, (id) => open + id + close, failure);
  const [envelopedForm, simpleForm] = [formOf(ENVELOPED), formOf(SIMPLE)];
  return {
    routes: [ENVELOPED, SIMPLE].flatMap((style) => routesOf(style, maxSegment)),
    matchOneId({ url = "" }) {
      const match = ONE_ID.exec(url);
      if (!match) return undefined;
      const query = new URLSearchParams(match[2]);
      const isPlain = BATCH_PARAMETERS.filter((name) => query.has(name)).length === query.size;
      if (!isPlain || (query.get("batchSize") ?? "1") !== "1") return undefined;
      const served = knownSequence(service, query.get("bizType") ?? undefined);
      return served && { served, token: query.get("token") || undefined, form: match[1] ? simpleForm : envelopedForm };
    },
  };
}

function routesOf(style: Style, maxSegment: number): Route[] {
  const { suffix, list } = style;
  return [
    ...springRoutes({
      path: `/tinyid/id/nextId${suffix}`,
      operation: "tinyidIds",
      admitsCallers: true,
      async answer(call) {
        const parameters = await readParameters(call.request, BATCH_PARAMETERS);
        const count = batchSizeOf(parameters);
        return withSequence(call, parameters, style, async (served) =>
          count > 0 ? listReply(call, served, count, list) : reply(list.type, list.open + list.close),
        );
      },
    }),
    ...springRoutes({
      path: `/tinyid/id/nextSegmentId${suffix}`,
      operation: "tinyidSegment",
      admitsCallers: true,
      answer: async (call) =>
        withSequence(call, await readParameters(call.request, PARAMETERS), style, async (served) => {
          const block = await served.block(maxSegment, call.request.signal);
          return reply(list.type, style.segment(segmentOf(served.name, block)));
        }),
    }),
  ];
}

/** Tinyid caps a batch in silence, and gives no ID for a size below 1. What is no Java int is status 400. */
function batchSizeOf(parameters: URLSearchParams): number {
  return Math.min(toInteger("batchSize", parameters.get("batchSize") || 1, -MAX_JAVA_INT - 1, MAX_JAVA_INT), MAX_COUNT);
}

/** A host that is not allowed is refused as on any other route. Every later failure is told in Tinyid's way. */
async function withSequence(
  call: Call<unknown>,
  parameters: URLSearchParams,
  style: Style,
  answer: (served: Served) => Promise<Reply>,
): Promise<Reply> {
  const name = parameters.get("bizType") ?? "";
  const grant = admit(call.service.access, credentialsOf(call.request), parameters.get("token") || undefined);
  try {
    if (grant) grant.requests++;
    if (!grant?.covers(name)) throw new Refusal("UNAUTHORIZED", `No token that is good for ${show(name)} was given.`);
    return await answer(await findSequence(call, name));
  } catch (error) {
    return style.failure(faultOf(call, error));
  }
}

/** A client issues the numbers in (currentId, maxId] that leave `remainder`, and fetches again from `loadingId` on. */
function segmentOf(name: string, { first, count, step }: Block): Segment {
  const [currentId, maxId] = [first - 1n, first + BigInt(count - 1) * step];
  if (step > MAX_JAVA_INT) {
    const problem = `${show(name)} has a step of ${step}, and Tinyid's clients take at most ${MAX_JAVA_INT}`;
    throw new HapaxError("INVALID_OPTION", `${problem}. Use nextId.`);
  }
  if (maxId + OVERSHOOT * step > MAX_JAVA_LONG) {
    const problem = `${show(name)} has reached ${maxId}, too near 2^63 for Tinyid's clients, whose sums would wrap`;
    throw new HapaxError("EXHAUSTED", `${problem}. Use nextId.`);
  }
  return { currentId, loadingId: currentId + (maxId - currentId) / 5n, maxId, delta: step, remainder: first % step };
}
