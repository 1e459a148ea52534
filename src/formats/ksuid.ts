//   seconds since 2014-05-13T16:53:20Z 32 | random 128,   as 27 base62 digits

import { BASE62_ALPHABET, codesOf, fromDigits } from "../encodings/alphabet.js";
import { invalidId } from "../options.js";
import { type Format, inDecimal, inHex } from "./format.js";
import { randomWord } from "./random.js";
import { type TimedReading, timedReading } from "./reading.js";
import { clockTime, givenTime, type TimeField, type TimeOptions } from "./time-field.js";

const EPOCH_MS = 1_400_000_000_000;
const KSUID_TIME: TimeField = { format: "ksuid", firstMs: EPOCH_MS, lastMs: 5_694_967_295_999 };

const CODES = /* @__PURE__ */ codesOf(BASE62_ALPHABET);
const DIGITS = /^[0-9A-Za-z]{27}$/;
/** 2^160 - 1. */
const MAX_KSUID = "aWgEPTl1tmebfsQzFP4bxwgy80V";

/** 62^3. A remainder of it, followed by a 32-bit word, is still exact in a number. */
const THREE_DIGITS = 238_328;
const words = /* @__PURE__ */ new Uint32Array(5);
const text = /* @__PURE__ */ Array.from({ length: 27 }, () => 0);

/**
 * 27 characters that sort by the second, under a binary collation.
 *
 * @example
 * ksuid(); // "37dKq1XbT8uZ0mRw5HcN2yLfE9a"
 */
export function ksuid(options?: TimeOptions): string;
export function ksuid(options?: TimeOptions, ...rest: unknown[]): string {
  const unixMs = givenTime(KSUID_TIME, options, rest[0]) ?? clockTime(KSUID_TIME, Date.now());
  for (let index = 1; index < 5; index++) words[index] = randomWord();
  return formatWords(unixMs);
}

function lowestKsuid(unixMs: number): string {
  words.fill(0);
  return formatWords(unixMs);
}

/** Long division of the time and the payload in `words`, three digits a pass. */
function formatWords(unixMs: number): string {
  words[0] = (unixMs - EPOCH_MS) / 1000;
  let first = 0;
  for (let end = 27; end > 0; end -= 3) {
    let remainder = 0;
    for (let index = first; index < 5; index++) {
      const dividend = remainder * 2 ** 32 + (words[index] as number);
      const quotient = Math.floor(dividend / THREE_DIGITS);
      remainder = dividend - quotient * THREE_DIGITS;
      words[index] = quotient;
    }
    if (first < 4 && words[first] === 0) first++;
    const digits = remainder | 0;
    text[end - 3] = CODES[(digits / (62 * 62)) | 0] as number;
    text[end - 2] = CODES[((digits / 62) | 0) % 62] as number;
    text[end - 1] = CODES[digits % 62] as number;
  }
  return String.fromCharCode(...text);
}

function decodeKsuid(id: string): TimedReading {
  if (!DIGITS.test(id)) throw invalidId(id, "a KSUID", "give 27 digits and letters.");
  if (id > MAX_KSUID) throw invalidId(id, "a KSUID", `it is above 160 bits. The greatest is ${MAX_KSUID}.`);
  const hex = fromDigits(id, BASE62_ALPHABET).toString(16).padStart(40, "0");
  const timestamp = Number.parseInt(hex.slice(0, 8), 16);
  return timedReading("ksuid", EPOCH_MS + timestamp * 1000, { timestamp, payload: hex.slice(8) });
}

export const KSUID: Format = {
  decode: decodeKsuid,
  takes: ["time"],
  make: (at) => ksuid(at),
  recognition: { shape: { test: (text) => DIGITS.test(text) && text <= MAX_KSUID } },
  order: { time: KSUID_TIME, tickMs: 1000, lowest: lowestKsuid, greatest: MAX_KSUID },
  bitFields: ({ fields }) => [inDecimal("timestamp", 32, fields.timestamp), inHex("payload", 128, fields.payload)],
};
