//   0 | Unix µs 53 | clock identifier 10,   as 13 digits of a base32 that sorts

import { fromDigits } from "../encodings/alphabet.js";
import { HapaxError } from "../errors.js";
import { invalidId } from "../options.js";
import { type Format, inDecimal } from "./format.js";
import { randomUint32 } from "./random.js";
import { type TimedReading, timedReading } from "./reading.js";
import { processState, type TidSource } from "./state.js";
import { isoTime } from "./time.js";
import { clockTime, givenTime, type TimeField, type TimeOptions } from "./time-field.js";

const TID_TIME: TimeField = { format: "tid", firstMs: 0, lastMs: 9_007_199_254_739 };

const ALPHABET = "234567abcdefghijklmnopqrstuvwxyz";
const DIGITS = /^[2-7a-j][2-7a-z]{12}$/;
const CLOCK_IDS = 1024;
/** The IDs of one millisecond, but for those with the process's own clock identifier. */
const BACKFILL_SLOTS = 1_023_000;

/**
 * A Bluesky (AT Protocol) record key, of 13 characters that sort by time. In one process each is greater than the last.
 * The format has room for only 19 random bits, so two processes can make the same one in the same millisecond.
 *
 * @example
 * tid(); // "3mbef5wn2hk2r"
 */
export function tid(options?: TimeOptions): string;
export function tid(options?: TimeOptions, ...rest: unknown[]): string {
  const givenMs = givenTime(TID_TIME, options, rest[0]);
  const state = processState();
  state.drawn.tids ??= { clockId: randomUint32() % CLOCK_IDS, slot: randomUint32() % BACKFILL_SLOTS, repeats: 0 };
  const source = state.drawn.tids;
  if (givenMs !== undefined) return backfill(source, givenMs);
  const lastMs = state.tidMs;
  const now = Date.now();
  if (now <= lastMs && source.microsecond !== undefined && source.microsecond < 999) {
    return formatTid(lastMs, ++source.microsecond, source.clockId);
  }
  // The clock has no microseconds, so a random start in their place keeps processes apart.
  const microsecond = randomUint32() % 512;
  state.tidMs = clockTime(TID_TIME, Math.max(now, lastMs + 1));
  source.microsecond = microsecond;
  return formatTid(state.tidMs, microsecond, source.clockId);
}

/** It counts through the slots, since a thousand random draws for one time would be likely to repeat. */
function backfill(source: TidSource, unixMs: number): string {
  source.repeats = unixMs === source.givenMs ? source.repeats + 1 : 0;
  source.givenMs = unixMs;
  if (source.repeats >= BACKFILL_SLOTS) {
    const problem = `All ${BACKFILL_SLOTS} TIDs of ${isoTime(unixMs)} have been made`;
    throw new HapaxError("EXHAUSTED", `${problem}. Spread the rows over more milliseconds.`);
  }
  source.slot = (source.slot + 1) % BACKFILL_SLOTS;
  const clockId = (source.clockId + 1 + Math.floor(source.slot / 1000)) % CLOCK_IDS;
  return formatTid(unixMs, source.slot % 1000, clockId);
}

function formatTid(unixMs: number, microsecond: number, clockId: number): string {
  let text = ALPHABET.charAt(clockId >> 5) + ALPHABET.charAt(clockId & 31);
  for (let rest = unixMs * 1000 + microsecond; text.length < 13; rest = Math.floor(rest / 32)) {
    text = ALPHABET.charAt(rest % 32) + text;
  }
  return text;
}

function decodeTid(id: string): TimedReading {
  if (!DIGITS.test(id)) throw invalidId(id, "a TID", "give 13 of 2 to 7 and a to z, of which the first is at most j.");
  const value = fromDigits(id, ALPHABET);
  const fields = { microsecond: Number((value >> 10n) % 1000n), clockId: Number(value & 1023n) };
  return timedReading("tid", Number((value >> 10n) / 1000n), fields);
}

export const TID: Format = {
  decode: decodeTid,
  takes: ["time"],
  make: (at) => tid(at),
  // Every time from 2005 to 2041 begins with a 3. Digits alone are a number.
  recognition: { shape: /^3(?!\d+$)[2-7a-z]{12}$/ },
  sinceMs: 1_640_995_200_000,
  signs: { links: ["bsky.app/", "at://"], words: ["rkey"] },
  order: { time: TID_TIME, tickMs: 1, lowest: (unixMs) => formatTid(unixMs, 0, 0), greatest: "bzzzzzzzzzzzz" },
  bitFields: ({ unixMs = 0, fields }) => [
    inDecimal("time", 54, BigInt(unixMs) * 1000n + BigInt(fields.microsecond ?? 0)),
    inDecimal("clockId", 10, fields.clockId),
  ],
  reveals: () => ["perhaps which IDs one process made"],
  precision: () => "the microsecond at best",
};
