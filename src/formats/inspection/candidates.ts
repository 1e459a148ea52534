// Every reading that a clean text allows, and how far each can be trusted.
import { findTextForm } from "../layout.js";
import { markedHex } from "../pasted.js";
import { type Reading, timedReading } from "../reading.js";
import { decodeSnowflake } from "../snowflake.js";
import { FORMATS } from "../table.js";
import { decodeUlid, uuidToUlid } from "../ulid.js";
import { decodeUuid } from "../uuid.js";
import {
  toUuidText,
  UUID_BYTE_ORDERS,
  type UuidByteOrder,
  uuidFromBytes,
  uuidToBytes,
  uuidToNumber,
} from "../uuid-bytes.js";
import { guessLayouts, guessNumberFormats, presetLayouts, weigh } from "./guesses.js";
import { FIRST_UUIDS_MS, isPlausible } from "./plausible.js";
import type { Candidate } from "./subject.js";
import { hasBothCases, looksLikeWords } from "./words.js";

/** Likeliest first. A reading with an implausible time is given only when there is no other. */
export function candidatesOf(cleaned: string, nowMs: number): Candidate[] {
  const text = markedHex(cleaned) ?? cleaned;
  const uuid = toUuidText(text);
  if (uuid !== undefined) return readUuid(uuid, nowMs, readNumber(cleaned, nowMs));
  const isWords = looksLikeWords(text);
  const plausible: Candidate[] = [];
  const implausible: Candidate[] = [];
  const opaque: Candidate[] = [];
  for (const { recognition, decode, sinceMs } of Object.values(FORMATS)) {
    if (!recognition?.shape.test(text)) continue;
    const { isOpaque, hasMark, alphabet } = recognition;
    const reading = decode(text, {});
    if (isOpaque) {
      opaque.push(guess(reading));
    } else if (hasMark?.(reading) || (reading.unixMs !== undefined && isPlausible(reading.unixMs, nowMs, sinceMs))) {
      // A TypeID without a prefix is also a ULID, and neither can be told from the other.
      const isRival = plausible.length > 0;
      plausible.push({ reading, isLikely: !isWords && !isRival && /\D/.test(text) });
    } else if (!hasMark && (!isWords || alphabet === "hex")) {
      implausible.push(guess(reading));
    }
  }
  plausible.push(...readNumber(cleaned, nowMs));
  if (!isWords) plausible.push(...readTextForms(text, nowMs), ...opaque);
  return plausible.length > 0 ? plausible : implausible;
}

function guess(reading: Reading): Candidate {
  return { reading, isLikely: false };
}

/** Decimal digits, or a snowflake's 8 or 16 bytes in hex. */
function readNumber(text: string, nowMs: number): Candidate[] {
  const isDecimal = /^\d{1,39}$/.test(text);
  const isBytes = /^(?:[0-9a-f]{16}){1,2}$/i.test(text) && (!isDecimal || text.startsWith("0"));
  const hex = isBytes ? text : markedHex(text);
  if (hex === undefined && !isDecimal) return [];
  const id = BigInt(hex === undefined ? text : `0x${hex}`);
  const snowflakes = guessLayouts(id, nowMs).map(({ layout, odds }) => ({
    candidate: { ...guess(decodeSnowflake(layout, id)), layout },
    odds,
  }));
  const others = guessNumberFormats(id, nowMs).map(({ reading, odds }) => ({ candidate: guess(reading), odds }));
  return [...snowflakes, ...others].sort((one, other) => other.odds - one.odds).map(({ candidate }) => candidate);
}

function readTextForms(pasted: string, nowMs: number): Candidate[] {
  const candidates: Candidate[] = [];
  // A shortcode has had 10 or 11 characters since 2011.
  if (pasted.length < 10 || /^[1-9]\d*$/.test(pasted)) return candidates;
  for (const layout of presetLayouts()) {
    const form = findTextForm(layout);
    const text = form?.longer?.exec(pasted)?.[1] ?? pasted;
    // uniqueid's text is hex, which is read as a number.
    if (!form || layout.preset === "uniqueid" || !form.shape.test(text)) continue;
    if (layout.preset !== "tsid" && !hasBothCases(text)) continue;
    const id = form.read(text);
    if (weigh(layout, id, nowMs) === undefined) continue;
    const isLikely = layout.preset === "tsid" && /^\d.*[G-WYZ]/i.test(text);
    candidates.push({ reading: decodeSnowflake(layout, id), isLikely, layout });
  }
  return candidates;
}

/** One that breaks the rules of RFC 9562 may be other bytes in a UUID's column, or a UUID's in another order. */
function readUuid(uuid: string, nowMs: number, numbers: Candidate[]): Candidate[] {
  const reading = decodeUuid(uuid);
  const bound = uuid[14] === "1" ? CASSANDRA_BOUNDS[uuid.slice(19).toLowerCase()] : undefined;
  if (bound !== undefined) return [{ ...guess(readBound(uuid, bound, reading)), reveals: [] }];
  if (isSound(reading, nowMs)) return [{ reading, isLikely: numbers.length === 0 }, ...numbers];
  const ulids = isPlausible(Number(uuidToNumber(uuid) >> 80n), nowMs) ? [decodeUlid(uuidToUlid(uuid))] : [];
  return [...numbers, ...[reading, ...ulids, ...inOrders(uuid, UUID_BYTE_ORDERS.slice(1), nowMs)].map(guess)];
}

/** The 16 bytes of a database's binary value, in hex. Each reading names the UUID that it takes them for. */
export function readUuidBytes(hex: string, nowMs: number, isInAnyOrder = false): Candidate[] {
  const uuid = (toUuidText(hex) as string).toLowerCase();
  const plausible = isInAnyOrder ? inOrders(uuid, UUID_BYTE_ORDERS, nowMs) : [];
  if (plausible.length > 0) return plausible.map(guess);
  return readUuid(uuid, nowMs, []).map(({ reading, isLikely }) => ({
    reading: { ...reading, fields: { uuid, ...reading.fields } },
    isLikely: isLikely && !isInAnyOrder,
  }));
}

function inOrders(uuid: string, byteOrders: readonly UuidByteOrder[], nowMs: number): Reading[] {
  return byteOrders.flatMap((byteOrder) => {
    const reordered = uuidFromBytes(uuidToBytes(uuid), byteOrder);
    const reading = decodeUuid(reordered);
    const isUsual = reading.unixMs !== undefined || reading.fields.version === 4 || byteOrder === "rfc";
    const fields = { byteOrder, uuid: reordered, ...reading.fields };
    return isUsual && isSound(reading, nowMs) ? [{ ...reading, fields }] : [];
  });
}

/** Cassandra's `minTimeuuid` and `maxTimeuuid` end in these, since it compares bytes as signed. */
const CASSANDRA_BOUNDS: Record<string, string> = {
  "8080-808080808080": "Cassandra's minTimeuuid",
  "7f7f-7f7f7f7f7f7f": "Cassandra's maxTimeuuid",
};

/** It has the time of version 1, whatever its variant. */
function readBound(uuid: string, bound: string, { fields: { variant = "" } }: Reading): Reading {
  const { unixMs = 0, fields } = decodeUuid(`${uuid.slice(0, 19)}8${uuid.slice(20)}`);
  return timedReading("uuid", unixMs, { version: 1, variant, gregorian100ns: String(fields.gregorian100ns), bound });
}

function isSound({ unixMs, fields }: Reading, nowMs: number): boolean {
  if (unixMs !== undefined) return isPlausible(unixMs, nowMs, FIRST_UUIDS_MS);
  return fields.special !== undefined || (Number(fields.version) >= 1 && Number(fields.version) <= 8);
}
