// An xid is an ObjectId's 12 bytes in lower-case base32hex, with four bits of zero at the end.

import { codesOf, fromDigits } from "../encodings/alphabet.js";
import { invalidId } from "../options.js";
import { formatBase32 } from "./base32.js";
import { type Format, inDecimal, inHex } from "./format.js";
import { nextObjectId, REVEALED_COUNT, readMachineForm } from "./objectid.js";
import type { TimedReading } from "./reading.js";
import type { TimeField, TimeOptions } from "./time-field.js";

const XID_TIME: TimeField = { format: "xid", firstMs: 0, lastMs: 4_294_967_295_999 };

const ALPHABET = "0123456789abcdefghijklmnopqrstuv";
const CODES = /* @__PURE__ */ codesOf(ALPHABET);
const DIGITS = /^[0-9a-v]{19}[0g]$/;

/**
 * 20 characters that sort by the second. Its machine and pid are random, so it gives neither away.
 *
 * @example
 * xid(); // "d5arilm4fogti2hvg6p0"
 */
export function xid(options?: TimeOptions): string;
export function xid(options?: TimeOptions, ...rest: unknown[]): string {
  return nextObjectId(XID_TIME, options, rest[0], formatXid);
}

/** With the padding there are 100 bits: the last 20 digits of a 128-bit number. */
function formatXid(a: number, b: number, c: number): string {
  return formatBase32(CODES, a >>> 28, (a << 4) | (b >>> 28), (b << 4) | (c >>> 28), c << 4).slice(6);
}

function decodeXid(id: string): TimedReading {
  if (!DIGITS.test(id)) throw invalidId(id, "an xid", "give 20 of 0 to 9 and a to v, of which the last is 0 or g.");
  return readMachineForm("xid", (fromDigits(id, ALPHABET) >> 4n).toString(16).padStart(24, "0"));
}

export const XID: Format = {
  decode: decodeXid,
  takes: ["time"],
  make: (at) => xid(at),
  recognition: { shape: DIGITS },
  order: {
    time: XID_TIME,
    tickMs: 1000,
    lowest: (unixMs) => formatXid((unixMs / 1000) | 0, 0, 0),
    greatest: "vvvvvvvvvvvvvvvvvvvg",
  },
  bitFields: ({ unixMs = 0, fields }) => [
    inDecimal("time", 32, unixMs / 1000),
    inHex("machine", 24, fields.machine),
    inDecimal("pid", 16, fields.pid),
    inDecimal("counter", 24, fields.counter),
  ],
  reveals: ({ machine, pid }) => [`perhaps a machine (${machine}) and a pid (${pid})`, REVEALED_COUNT],
};
