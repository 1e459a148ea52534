// Leaf's routes. An ID is its digits alone, and every failure to issue is status 500.
import { HapaxError } from "../../errors.js";
import { fieldValue, type Layout, timeOfTick } from "../../formats/layout.js";
import { show } from "../../text.js";
import type { Fault } from "../faults.js";
import { type OneIdForm, oneIdForm } from "../http/one-id.js";
import { json, type Reply, reply, TEXT_TYPE } from "../http/replies.js";
import { type Call, faultOf } from "../http/route.js";
import type { Served } from "../served.js";
import type { Service } from "../service.js";
import { findSequence, type HttpProtocol, knownSequence, readParameters, springRoutes } from "./http.js";
import type { SharedSnowflake } from "./snowflake.js";

const ONE_ID = /^\/api\/(segment|snowflake)\/get\/(\w[\w.:-]*)$/;

export function leafProtocol(service: Service, snowflake: SharedSnowflake): HttpProtocol {
  const formOf = (operation: string): OneIdForm => oneIdForm(service, operation, TEXT_TYPE, (id) => id, failure);
  const [segmentForm, snowflakeForm] = [formOf("leafSegment"), formOf("leafSnowflake")];
  return {
    routes: [
      ...springRoutes({
        path: "/api/segment/get/{key}",
        operation: "leafSegment",
        answer: (call) => issue(call, call.subject, () => findSequence(call, call.subject)),
      }),
      ...springRoutes({
        path: "/api/snowflake/get/{key}",
        operation: "leafSnowflake",
        answer: (call) => issue(call, snowflake.name, () => snowflake.find()),
      }),
      ...springRoutes({
        path: "/decodeSnowflakeId",
        operation: "leafDecode",
        async answer({ request }) {
          const id = (await readParameters(request, ["snowflakeId"])).get("snowflakeId");
          if (id === null) throw new HapaxError("INVALID_OPTION", "snowflakeId is missing: give the ID to decode.");
          return json(decode(await snowflake.layout(), id));
        },
      }),
    ],
    matchOneId({ url = "" }) {
      const [, mode, key] = ONE_ID.exec(url) ?? [];
      const served = mode === "snowflake" ? snowflake.served : knownSequence(service, key);
      return served && { served, form: mode === "snowflake" ? snowflakeForm : segmentForm };
    },
  };
}

async function issue(call: Call<unknown>, name: string, find: () => Promise<Served>): Promise<Reply> {
  call.grant.checkIssue(name);
  await readParameters(call.request, []);
  try {
    return reply(TEXT_TYPE, await (await find()).next(call.request.signal));
  } catch (error) {
    return failure(faultOf(call, error));
  }
}

/** In the shape of Spring Boot's error page, which Leaf leaves its failures to. */
function failure({ code, message }: Fault): Reply {
  return json(
    { timestamp: Date.now(), status: 500, error: "Internal Server Error", message: `${code}: ${message}` },
    500,
  );
}

function decode(layout: Layout, text: string): Record<string, string> {
  const id = /^\+?\d{1,32}$/.test(text) ? BigInt(text) : undefined;
  const tick = id === undefined ? Number.POSITIVE_INFINITY : Number(fieldValue(layout.time, id));
  if (id === undefined || id >> BigInt(layout.bits) !== 0n || tick > layout.maxTick) {
    return { errorMsg: `${show(text)} is not a snowflake: give a whole number of at most ${layout.bits} bits.` };
  }
  // Leaf's worker is every bit between the time and the sequence, a datacenter's too.
  const { time, sequence } = layout;
  const worker = layout.fields
    .filter((field) => field !== time && field !== sequence)
    .reduce((bits, field) => (bits << BigInt(field.bits)) | fieldValue(field, id), 0n);
  const unixMs = timeOfTick(layout, tick);
  return {
    workerId: `${worker}`,
    sequenceId: `${fieldValue(sequence, id)}`,
    timestamp: `${unixMs}(${localTime(unixMs)})`,
  };
}

/** `yyyy-MM-dd HH:mm:ss.SSS` in the server's time zone, as Leaf gives it. */
function localTime(unixMs: number): string {
  const shifted = new Date(unixMs - new Date(unixMs).getTimezoneOffset() * 60_000);
  return shifted.toISOString().replace("T", " ").slice(0, -1);
}
