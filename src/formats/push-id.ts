//   Unix ms 48 | random 72,   as 20 digits of a base64 that sorts

import { fromDigits } from "../encodings/alphabet.js";
import { invalidId } from "../options.js";
import { type Format, inDecimal, inHex } from "./format.js";
import { randomWord } from "./random.js";
import { type TimedReading, timedReading } from "./reading.js";
import { processState } from "./state.js";
import { clockTime, givenTime, type TimeField, type TimeOptions } from "./time-field.js";

const PUSH_ID_TIME: TimeField = { format: "pushid", firstMs: 0, lastMs: 0xffff_ffff_ffff };

const ALPHABET = "-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz";
const DIGITS = /^[\w-]{20}$/;
/** Four digits. */
const GROUP = 0x100_0000;

/**
 * A key as Firebase's `push()` makes it: 20 characters that sort by time. In one process each is greater than the last.
 *
 * @example
 * pushId(); // "-OhtK3xQ9bZk_2LmRw7c"
 */
export function pushId(options?: TimeOptions): string;
export function pushId(options?: TimeOptions, ...rest: unknown[]): string {
  const givenMs = givenTime(PUSH_ID_TIME, options, rest[0]);
  if (givenMs !== undefined) return formatPushId(givenMs, drawGroups());
  const state = processState();
  const lastMs = state.pushIdMs;
  const now = Date.now();
  const last = state.drawn.pushIdRandom;
  const next = now <= lastMs && last !== undefined ? plusOne(last) : undefined;
  const groups = next ?? drawGroups();
  state.pushIdMs = next ? lastMs : clockTime(PUSH_ID_TIME, Math.max(now, lastMs + 1));
  state.drawn.pushIdRandom = groups;
  return formatPushId(state.pushIdMs, groups);
}

function drawGroups(): number[] {
  return [randomWord() >>> 8, randomWord() >>> 8, randomWord() >>> 8];
}

/** Undefined on overflow. */
function plusOne(groups: readonly number[]): number[] | undefined {
  const at = groups.findLastIndex((group) => group < GROUP - 1);
  return at < 0 ? undefined : groups.map((group, index) => (index < at ? group : index === at ? group + 1 : 0));
}

function formatPushId(unixMs: number, random: readonly number[]): string {
  let text = "";
  for (const group of [Math.floor(unixMs / GROUP), unixMs % GROUP, ...random]) {
    for (let shift = 18; shift >= 0; shift -= 6) text += ALPHABET.charAt((group >> shift) & 63);
  }
  return text;
}

function decodePushId(id: string): TimedReading {
  if (!DIGITS.test(id)) throw invalidId(id, "a push ID", "give 20 of A to Z, a to z, 0 to 9, _ and -.");
  const random = fromDigits(id.slice(8), ALPHABET).toString(16).padStart(18, "0");
  return timedReading("pushid", Number(fromDigits(id.slice(0, 8), ALPHABET)), { random });
}

export const PUSH_ID: Format = {
  decode: decodePushId,
  takes: ["time"],
  make: (at) => pushId(at),
  // From 1993 to 2050 it begins with a hyphen and a capital. So does a flag in capitals.
  recognition: { shape: /^-(?![A-Z_-]+$)[A-Z][\w-]{18}$/, alphabet: "urlSafe" },
  sinceMs: 1_325_376_000_000,
  signs: { links: ["firebaseio.com/", "firebasedatabase.app/"] },
  order: {
    time: PUSH_ID_TIME,
    tickMs: 1,
    lowest: (unixMs) => formatPushId(unixMs, [0, 0, 0]),
    greatest: "zzzzzzzzzzzzzzzzzzzz",
  },
  bitFields: ({ unixMs, fields }) => [inDecimal("time", 48, unixMs), inHex("random", 72, fields.random)],
  reveals: () => ["perhaps a count, among the IDs that one process made in one millisecond"],
};
