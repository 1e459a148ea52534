// CUID2: a random letter, then base36 digits of the SHA3-512 of the time, a salt, a count and a process's fingerprint.
import { sha3_512 } from "@noble/hashes/sha3";
import { bytesToHex } from "@noble/hashes/utils";
import { isOwner, refuseExtra } from "../arguments.js";
import { BASE36_ALPHABET } from "../encodings/alphabet.js";
import { invalidId, toInteger } from "../options.js";
import type { Format } from "./format.js";
import { randomUint32 } from "./random.js";
import type { Reading } from "./reading.js";
import { processState } from "./state.js";

const DEFAULT_SIZE = 24;
const MIN_SIZE = 2;
const MAX_SIZE = 32;
const FINGERPRINT_SIZE = 32;
/** The count starts below this, as in the reference package. */
const FIRST_COUNTS = 476_782_367;
const ANY_SIZE = /^[a-z][0-9a-z]{1,31}$/;

/**
 * A CUID2 of 2 to 32 lower-case letters and digits, 24 by default. It starts with a letter, and gives nothing away.
 *
 * @example
 * cuid2(); // "k3v9x0qj7m2hd8wz5ta1rc6e"
 * cuid2(10); // "p8d2zq41mx"
 */
export function cuid2(size?: number): string;
export function cuid2(given: unknown = DEFAULT_SIZE, ...rest: unknown[]): string {
  refuseExtra("cuid2", rest);
  const size = isOwner(given, rest[0]) ? DEFAULT_SIZE : toInteger("The size", given, MIN_SIZE, MAX_SIZE);
  const { drawn } = processState();
  drawn.cuid2 ??= { count: randomBelow(FIRST_COUNTS), fingerprint: randomDigits(FINGERPRINT_SIZE) };
  const letter = BASE36_ALPHABET.charAt(10 + randomBelow(26));
  const { count, fingerprint } = drawn.cuid2;
  drawn.cuid2.count++;
  const hash = hashOf(Date.now().toString(36) + randomDigits(size) + count.toString(36) + fingerprint);
  // The first digits of the hash are not evenly spread.
  return letter + hash.slice(2, size + 1);
}

function randomBelow(limit: number): number {
  return Math.floor((randomUint32() / 2 ** 32) * limit);
}

function randomDigits(count: number): string {
  let digits = "";
  while (digits.length < count) digits += BASE36_ALPHABET.charAt(randomBelow(36));
  return digits;
}

/** In base 36. The text is ASCII, so it needs no TextEncoder, which jsdom lacks. */
function hashOf(text: string): string {
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return BigInt(`0x${bytesToHex(sha3_512(bytes))}`).toString(36);
}

function decodeCuid2(id: string): Reading {
  if (!ANY_SIZE.test(id)) {
    throw invalidId(id, "a CUID2", `give ${MIN_SIZE} to ${MAX_SIZE} of a to z and 0 to 9, starting with a letter.`);
  }
  return { format: "cuid2", fields: { size: id.length } };
}

export const CUID2: Format = {
  decode: decodeCuid2,
  takes: ["size"],
  make: (_, { size }) => cuid2(size),
  // Hex of this length is an ObjectId.
  recognition: { shape: /^(?![0-9a-f]+$)[a-z][0-9a-z]{23}$/, isOpaque: true },
};
