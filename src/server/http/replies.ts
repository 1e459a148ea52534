import { parseAccept } from "hono/utils/accept";
import { describeFault, type Fault, HTTP_STATUS } from "../faults.js";

export const JSON_TYPE = "application/json";
export const TEXT_TYPE = "text/plain; charset=utf-8";

/** A reply before it is a Response, so that Node's own server can send it too. */
export interface Reply {
  status: number;
  headers: Record<string, string>;
  body: string | Uint8Array<ArrayBuffer> | null;
}

/** A cache that kept a reply would repeat its IDs. */
export function headersFor(type: string): Record<string, string> {
  return { "content-type": type, "cache-control": "no-store", "x-content-type-options": "nosniff" };
}

export function reply(type: string, body: Reply["body"], status = 200): Reply {
  return { status, headers: headersFor(type), body };
}

export function json(value: unknown, status = 200): Reply {
  return reply(JSON_TYPE, JSON.stringify(value), status);
}

export function faultReply(fault: Fault): Reply {
  const failed = json({ error: describeFault(fault) }, HTTP_STATUS[fault.code]);
  if (failed.status === 503) failed.headers["retry-after"] = "1";
  if (failed.status === 401) failed.headers["www-authenticate"] = "Bearer";
  return failed;
}

/** Whether an Accept header prefers plain text to JSON. */
export function wantsText(accept: string | null | undefined): boolean {
  if (!accept || !/text\/plain/i.test(accept)) return false;
  const weight = (type: string): number => parseAccept(accept.toLowerCase()).find((each) => each.type === type)?.q ?? 0;
  return weight("text/plain") > weight(JSON_TYPE);
}
