//   Unix ms 48 | random 80

import { CROCKFORD_ALPHABET, codesOf, fromDigits, toDigits } from "../encodings/alphabet.js";
import { invalidId } from "../options.js";
import { formatBase32 } from "./base32.js";
import { type Format, inDecimal, inHex } from "./format.js";
import { randomWord } from "./random.js";
import { type TimedReading, timedReading } from "./reading.js";
import { type ProcessState, processState } from "./state.js";
import { clockTime, givenTime, type TimeField, type TimeOptions } from "./time-field.js";
import { numberToUuid, toUuidText, uuidToNumber } from "./uuid-bytes.js";

const ULID_TIME: TimeField = { format: "ulid", firstMs: 0, lastMs: 0xffff_ffff_ffff };

const CODES = /* @__PURE__ */ codesOf(CROCKFORD_ALPHABET);
const DIGITS = /^[0-9A-HJKMNP-TV-Z]{26}$/i;

/**
 * 26 characters that sort by time. In one process each is greater than the last, whatever the clock does.
 *
 * @example
 * ulid(); // "01KDX3RMQ1V7C2N9ZT4H6B8WEF"
 */
export function ulid(options?: TimeOptions): string;
export function ulid(options?: TimeOptions, ...rest: unknown[]): string {
  const givenMs = givenTime(ULID_TIME, options, rest[0]);
  if (givenMs !== undefined) return formatUlid(givenMs, randomWord(), randomWord(), randomWord());
  const state = processState();
  const random = advance(state);
  return formatUlid(state.ulidMs, random[0] as number, random[1] as number, random[2] as number);
}

/** Within a millisecond the random part counts up by one. Where the specification fails on overflow, this borrows. */
function advance(state: ProcessState): Int32Array {
  const now = Date.now();
  const last = state.drawn.ulidRandom;
  if (last !== undefined && now <= state.ulidMs && increment(last)) return last;
  // Should drawing fail, the next call must not count on from an overflowed value.
  state.drawn.ulidRandom = undefined;
  const random = Int32Array.of(randomWord() | ~0xffff, randomWord(), randomWord());
  state.ulidMs = clockTime(ULID_TIME, Math.max(now, state.ulidMs + 1));
  state.drawn.ulidRandom = random;
  return random;
}

/** False on overflow. The unused top of the first word is all ones, so it overflows as the others do. */
function increment(words: Int32Array): boolean {
  for (let index = 2; index >= 0; index--) {
    const word = ((words[index] as number) + 1) | 0;
    words[index] = word;
    if (word !== 0) return true;
  }
  return false;
}

function formatUlid(unixMs: number, high16: number, middle32: number, low32: number): string {
  return formatBase32(CODES, (unixMs / 0x10000) | 0, (unixMs << 16) | (high16 & 0xffff), middle32, low32);
}

export function uuidToUlid(uuid: string): string {
  return toDigits(uuidToNumber(uuid), CROCKFORD_ALPHABET, 26);
}

export function decodeUlid(id: string): TimedReading {
  if (!DIGITS.test(id)) throw invalidId(id, "a ULID", "give 26 digits and letters, without I, L, O or U.");
  if (id >= "8") throw invalidId(id, "a ULID", "it is above 128 bits. The first character must be 0 to 7.");
  const value = fromDigits(id.toUpperCase(), CROCKFORD_ALPHABET);
  const random = BigInt.asUintN(80, value).toString(16).padStart(20, "0");
  return timedReading("ulid", Number(value >> 80n), { random, uuid: numberToUuid(value) });
}

export const ULID: Format = {
  decode: decodeUlid,
  takes: ["time"],
  make: (at) => ulid(at),
  recognition: { shape: { test: (text) => DIGITS.test(text) && text < "8" } },
  fromPasted: (text) => toUuidText(text) && uuidToUlid(text),
  order: {
    time: ULID_TIME,
    tickMs: 1,
    lowest: (unixMs) => formatUlid(unixMs, 0, 0, 0),
    greatest: "7ZZZZZZZZZZZZZZZZZZZZZZZZZ",
  },
  uuid: { read: (id) => String(decodeUlid(id).fields.uuid), write: uuidToUlid },
  bitFields: ({ unixMs, fields }) => [inDecimal("time", 48, unixMs), inHex("random", 80, fields.random)],
  reveals: () => ["perhaps a count, among the IDs that one process made in one millisecond"],
};
