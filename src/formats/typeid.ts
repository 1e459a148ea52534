// TypeID 0.3.0: a prefix that names the type, an underscore, and a UUID in lower-case base32.

import { codesOf, fromDigits } from "../encodings/alphabet.js";
import { invalidId, invalidOption } from "../options.js";
import { show } from "../text.js";
import { formatBase32 } from "./base32.js";
import type { Format } from "./format.js";
import { type Reading, timedReading } from "./reading.js";
import { givenTime, type TimeField, type TimeOptions } from "./time-field.js";
import { uuidToUlid } from "./ulid.js";
import { decodeUuid, fieldsOfUuid } from "./uuid.js";
import { numberToUuid } from "./uuid-bytes.js";
import { lowestUuidv7, nextUuidv7 } from "./uuidv7.js";

const TYPEID_TIME: TimeField = { format: "typeid", firstMs: 0, lastMs: 0xffff_ffff_ffff };

const ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz";
const CODES = /* @__PURE__ */ codesOf(ALPHABET);
const SUFFIX = /^[0-7][0-9a-hjkmnp-tv-z]{25}$/;
const PREFIX = /^[a-z](?:[a-z_]{0,61}[a-z])?$/;
const SHAPE = /^(?:[a-z](?:[a-z_]{0,61}[a-z])?_)?[0-7][0-9a-hjkmnp-tv-z]{25}$/;
const PREFIX_RULE = "a prefix is at most 63 lower-case letters a to z, with underscores only between them.";

/**
 * A UUIDv7 that carries its type. With the prefix "" it is the 26 characters alone.
 *
 * @example
 * typeId("user"); // "user_01kdx3rmq1egg9tfvcg6gebckm"
 */
export function typeId(prefix: string, options?: TimeOptions): string;
export function typeId(prefix: string, options?: TimeOptions, ...rest: unknown[]): string {
  return leadOf(prefix) + nextUuidv7(givenTime(TYPEID_TIME, options, rest[0]), formatSuffix);
}

/** What stands before the suffix. */
export function leadOf(prefix: string): string {
  if (prefix === "") return "";
  if (typeof prefix !== "string" || !PREFIX.test(prefix)) throw invalidOption("The prefix", prefix, PREFIX_RULE);
  return `${prefix}_`;
}

function formatSuffix(a: number, b: number, c: number, d: number): string {
  return formatBase32(CODES, a, b, c, d);
}

export function isTypeId(text: string): boolean {
  return SHAPE.test(text);
}

export function uuidToTypeId(uuid: string, prefix = ""): string {
  return leadOf(prefix) + uuidToUlid(uuid).toLowerCase();
}

/** @param expected The prefix that it must have, if any. */
export function parseTypeId(id: string, expected?: string): { prefix: string; uuid: string } {
  if (expected !== undefined) leadOf(expected);
  const separator = id.lastIndexOf("_");
  const [prefix, suffix] = [id.slice(0, Math.max(separator, 0)), id.slice(separator + 1)];
  if (!SUFFIX.test(suffix)) {
    const fix = "it must end in 26 digits and lower-case letters, without i, l, o or u, of which the first is 0 to 7.";
    throw invalidId(id, "a TypeID", fix);
  }
  if (separator >= 0 && !PREFIX.test(prefix)) throw invalidId(id, "a TypeID", PREFIX_RULE);
  if (expected !== undefined && prefix !== expected) {
    throw invalidId(id, `a TypeID with the prefix ${show(expected)}`, `its prefix is ${show(prefix)}.`);
  }
  return { prefix, uuid: numberToUuid(fromDigits(suffix, ALPHABET)) };
}

function decodeTypeId(id: string, expected?: string): Reading {
  const fields = parseTypeId(id, expected);
  const inner = decodeUuid(fields.uuid);
  return inner.fields.version === 7
    ? timedReading("typeid", inner.unixMs as number, fields)
    : { format: "typeid", fields };
}

export const TYPEID: Format = {
  decode: (id, { prefix }) => decodeTypeId(id, prefix),
  takes: ["time", "prefix"],
  make: (at, { prefix = "" }) => typeId(prefix, at),
  recognition: {
    shape: SHAPE,
    hasMark: ({ fields }) => fields.prefix !== "",
  },
  order: {
    time: TYPEID_TIME,
    tickMs: 1,
    lowest: (unixMs, prefix = "") => leadOf(prefix) + lowestUuidv7(unixMs, formatSuffix),
    greatest: "7zzzzzzzzzzzzzzzzzzzzzzzzz",
  },
  uuid: {
    read: (id, prefix) => parseTypeId(id, prefix).uuid,
    write: uuidToTypeId,
  },
  bitFields: ({ fields }) => fieldsOfUuid(String(fields.uuid)),
  reveals: ({ prefix }) => (prefix === "" ? [] : [`the type of the thing, ${prefix}`]),
};
