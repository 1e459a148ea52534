import { isOwner, refuseExtra } from "../arguments.js";
import { BASE64URL_ALPHABET, codesOf } from "../encodings/alphabet.js";
import { invalidId, invalidOption, toInteger } from "../options.js";
import { show } from "../text.js";
import { LONE_SURROGATE } from "./bytes.js";
import type { Format } from "./format.js";
import { hasBothCases } from "./inspection/words.js";
import { randomWord, takeWords } from "./random.js";
import type { Reading } from "./reading.js";
import { processState } from "./state.js";

const DEFAULT_SIZE = 21;
const MAX_SIZE = 0x100_0000;
const MAX_SYMBOLS = 0x1_0000;
/** Far below any engine's limit on the arguments of a call. */
const CHUNK_SIZE = 4096;

const URL_CODES = /* @__PURE__ */ codesOf(BASE64URL_ALPHABET);
const URL_DIGITS = /^[\w-]+$/;

/**
 * IDs are cut from a run of this many characters, which is quicker than making each alone. A kept ID keeps its run
 * alive, so a run is short: ten IDs of the default size.
 */
const RUN_LENGTH = 212;

let drawRun: (() => string) | undefined;

/**
 * Random characters that are safe in a URL, six bits each.
 *
 * @example
 * nanoid(); // "q7Rk-2xWm_9ZbT0cLfH4e"
 * nanoid(10); // "Xp3_aK8vNd"
 */
export function nanoid(size?: number): string;
export function nanoid(given: number = DEFAULT_SIZE, extra?: unknown, next?: unknown): string {
  const size =
    typeof given === "number" && extra === undefined ? toSize(given) : sizeIn(given, [extra, next], DEFAULT_SIZE);
  if (size > RUN_LENGTH) return randomText(URL_CODES, size, String.fromCharCode);
  const { drawn } = processState();
  drawn.nanoids ??= { run: "", used: 0 };
  const { nanoids } = drawn;
  if (nanoids.used + size > nanoids.run.length) {
    drawRun ??= createRuns();
    nanoids.run = drawRun();
    nanoids.used = 0;
  }
  nanoids.used += size;
  return nanoids.run.substring(nanoids.used - size, nanoids.used);
}

/** A function that makes a run, four characters from each random word, two at a time. */
function createRuns(): () => string {
  const state = processState();
  const { pool } = state;
  const pairs = new Uint16Array(64 * 64).map(
    (_, bits) => (URL_CODES[bits & 63] as number) | ((URL_CODES[bits >> 6] as number) << 8),
  );
  const words = new Int32Array(RUN_LENGTH / 4);
  const bytes = new Uint8Array(words.buffer);
  const toText = readerOf(bytes);
  return () => {
    const first = takeWords(state, words.length);
    for (let index = 0; index < words.length; index++) {
      const word = pool[first + index] as number;
      words[index] = (pairs[word & 4095] as number) | ((pairs[(word >> 12) & 4095] as number) << 16);
    }
    return toText();
  };
}

/** The quickest way that the runtime has to read these ASCII bytes. Jest's jsdom has no TextDecoder. */
function readerOf(bytes: Uint8Array): () => string {
  const buffer = globalThis.Buffer?.from(bytes.buffer);
  // A stand-in for Buffer might copy the bytes, and would then never see new ones.
  if (buffer?.buffer === bytes.buffer) return () => buffer.toString("latin1");
  const decoder = typeof TextDecoder === "function" ? new TextDecoder() : undefined;
  return () => (decoder ? decoder.decode(bytes) : String.fromCharCode(...bytes));
}

/**
 * Makes a NanoID function with an alphabet of your own, of which every character is equally likely.
 *
 * @example
 * const pin = customNanoid("0123456789", 6);
 * pin(); // "402917"
 */
export function customNanoid(alphabet: string, size?: number): (size?: number) => string;
export function customNanoid(
  alphabet: string,
  size: number = DEFAULT_SIZE,
  ...rest: unknown[]
): (size?: number) => string {
  refuseExtra("customNanoid", rest);
  const codes = toCodePoints(alphabet);
  const defaultSize = toSize(size);
  const toText = codes.length === alphabet.length ? String.fromCharCode : String.fromCodePoint;
  return (size = defaultSize, ...rest: unknown[]) => randomText(codes, sizeIn(size, rest, defaultSize), toText);
}

function sizeIn(size: unknown, rest: readonly unknown[], defaultSize: number): number {
  refuseExtra("nanoid", rest);
  // A null here is likelier a size that was never set than a document.
  return typeof size === "object" && size !== null && isOwner(size, rest[0]) ? defaultSize : toSize(size);
}

function toSize(size: unknown): number {
  return toInteger("The size", size, 1, MAX_SIZE);
}

function toCodePoints(alphabet: string): Uint32Array {
  const refuse = (fix: string): Error => invalidOption("The alphabet", alphabet, fix);
  const symbols = typeof alphabet === "string" && alphabet.length <= 2 * MAX_SYMBOLS ? [...alphabet] : [];
  if (symbols.length < 2 || symbols.length > MAX_SYMBOLS) {
    throw refuse(`give a string of 2 to ${MAX_SYMBOLS} characters.`);
  }
  if (LONE_SURROGATE.test(alphabet)) throw refuse("it has a lone surrogate. Give whole characters.");
  const seen = new Set<string>();
  for (const symbol of symbols) {
    if (seen.has(symbol)) throw refuse(`${show(symbol)} would be likelier than the others. Give each character once.`);
    seen.add(symbol);
  }
  return Uint32Array.from(symbols, (symbol) => symbol.codePointAt(0) as number);
}

/** Takes just enough bits for a character, and throws away those past the alphabet: a remainder would be biased. */
function randomText(codes: ArrayLike<number>, size: number, toText: (...codes: number[]) => string): string {
  const width = 32 - Math.clz32(codes.length - 1);
  const mask = (1 << width) - 1;
  let text = "";
  for (let left = size; left > 0; left -= CHUNK_SIZE) {
    const chunk = new Array<number>(Math.min(left, CHUNK_SIZE));
    for (let filled = 0; filled < chunk.length; ) {
      const word = randomWord();
      for (let shift = 32 - width; shift >= 0 && filled < chunk.length; shift -= width) {
        const index = (word >> shift) & mask;
        if (index < codes.length) chunk[filled++] = codes[index] as number;
      }
    }
    text += toText(...chunk);
  }
  return text;
}

function decodeNanoid(id: string): Reading {
  if (id.length > MAX_SIZE || !URL_DIGITS.test(id)) {
    throw invalidId(id, "a NanoID", `give 1 to ${MAX_SIZE} of A to Z, a to z, 0 to 9, _ and -.`);
  }
  return { format: "nanoid", fields: { size: id.length } };
}

export const NANOID: Format = {
  decode: decodeNanoid,
  takes: ["size"],
  make: (_, { size }) => nanoid(size),
  recognition: {
    shape: { test: (text) => text.length === DEFAULT_SIZE && URL_DIGITS.test(text) && hasBothCases(text) },
    alphabet: "urlSafe",
    isOpaque: true,
  },
};
