import { refuseExtra } from "../arguments.js";
import { HapaxError } from "../errors.js";
import {
  type BigInput,
  checkOptionNames,
  checkTypes,
  invalidId,
  invalidOption,
  toBigInt,
  toInteger,
} from "../options.js";
import { show } from "../text.js";
import { fromDigits, strayCharacter, toDigits, widthOfBits } from "./alphabet.js";

export interface IntegerOptions {
  /** A fixed width, that of the largest number of this many bits, so that the texts sort as the numbers do. */
  bits?: number;
}

/** Bytes or a whole number as text, and back. Text that cannot be read is `INVALID_ID`. */
export interface Encoding<Options = IntegerOptions> {
  /** `padding: false` leaves out the `=` of RFC 4648. */
  encode(bytes: Uint8Array, options?: { padding?: boolean }): string;
  decode(text: string): Uint8Array;
  /** A number from 0 to 2^256 - 1 in positional notation, as decimal is. */
  encodeInteger(value: BigInput, options?: Options): string;
  decodeInteger(text: string, options?: Options): bigint;
}

export interface ByteCoder {
  encode(bytes: Uint8Array): string;
  decode(text: string): Uint8Array;
}

export interface EncodingRules {
  name: string;
  alphabet: string;
  /** Writes no padding, and is given only the characters of the alphabet and of `abbreviations`. */
  coder: ByteCoder;
  /** Maps the spellings that are forgiven to the alphabet. */
  fold?: (text: string) => string;
  /** `=` fills the text to a multiple of this length. */
  padTo?: number;
  /** Characters that stand for several bytes, and are not digits. */
  abbreviations?: string;
  /** The limit of an encoding whose work is quadratic. */
  maxBytes?: number;
}

export const MAX_INTEGER_BITS = 256;
/** Room for the widest number with a hyphen after every digit. */
const MAX_INTEGER_LENGTH = 256;

export function defineEncoding(rules: EncodingRules): Encoding {
  return {
    encode: (bytes, options = {}) => encodeBytes(rules, bytes, options),
    decode(text, ...rest: unknown[]): Uint8Array {
      refuseExtra(`${rules.name}.decode`, rest);
      return decodeBytes(rules, text);
    },
    encodeInteger: (value, options = {}) => encodeInteger(rules, value, options),
    decodeInteger: (text, options = {}) => decodeInteger(rules, text, options),
  };
}

export function checkBytes(bytes: unknown): asserts bytes is Uint8Array {
  // `instanceof` fails for bytes from another realm, as under Jest.
  if (Object.prototype.toString.call(bytes) === "[object Uint8Array]") return;
  throw invalidOption("The data", bytes, "give a Uint8Array. TextEncoder makes one from text.");
}

function encodeBytes(rules: EncodingRules, bytes: Uint8Array, options: { padding?: boolean }): string {
  const { name, coder, padTo = 1, maxBytes = Infinity } = rules;
  checkOptionNames("encode", options, ["padding"]);
  checkTypes("boolean", { padding: options.padding });
  checkBytes(bytes);
  if (bytes.length > maxBytes) {
    throw invalidOption("The number of bytes", bytes.length, `${name} takes at most ${maxBytes}. Use base64 for more.`);
  }
  const text = coder.encode(new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length));
  return options.padding === false ? text : text.padEnd(Math.ceil(text.length / padTo) * padTo, "=");
}

function decodeBytes(rules: EncodingRules, text: string): Uint8Array {
  const { name, alphabet, coder, padTo, abbreviations = "", maxBytes = Infinity } = rules;
  const folded = foldText(rules, text, widthOfBits(maxBytes * 8, alphabet.length));
  const digits = padTo ? withoutPadding(name, text, folded, padTo) : folded;
  checkDigits(name, text, digits, alphabet + abbreviations);
  let bytes: Uint8Array;
  try {
    bytes = coder.decode(digits);
  } catch (error) {
    const problem = error instanceof HapaxError ? error.message : "it does not end on a whole byte. Is it cut short?";
    throw invalidId(text, name, problem);
  }
  if (bytes.length > maxBytes) throw invalidId(text, name, `it holds over ${maxBytes} bytes, which is the limit.`);
  return bytes;
}

function withoutPadding(name: string, text: string, folded: string, padTo: number): string {
  const start = folded.indexOf("=");
  if (start < 0) return folded;
  if (folded.slice(start) === "=".repeat((padTo - (start % padTo)) % padTo)) return folded.slice(0, start);
  throw invalidId(text, name, `"=" may only fill its end to a multiple of ${padTo} characters.`);
}

function encodeInteger(rules: EncodingRules, value: BigInput, options: IntegerOptions): string {
  const { bits, width } = rangeOf(rules, options);
  return toDigits(toBigInt("The number", value, 0n, (1n << BigInt(bits)) - 1n), rules.alphabet, width);
}

function decodeInteger(rules: EncodingRules, text: string, options: IntegerOptions): bigint {
  const { name, alphabet } = rules;
  const { bits, width } = rangeOf(rules, options);
  const digits = foldText(rules, text, MAX_INTEGER_LENGTH);
  checkDigits(name, text, digits, alphabet);
  if (digits === "") throw invalidId(text, name, "a number needs at least one digit.");
  if (width !== undefined && digits.length !== width) {
    throw invalidId(text, name, `${bits} bits take ${width} digits, and it has ${digits.length}.`);
  }
  const value = fromDigits(digits, alphabet);
  if (value >> BigInt(bits) > 0n) throw invalidId(text, name, `it is above 2^${bits} - 1.`);
  return value;
}

function rangeOf({ name, alphabet }: EncodingRules, options: IntegerOptions): { bits: number; width?: number } {
  checkOptionNames(name, options, ["bits"]);
  if (options.bits === undefined) return { bits: MAX_INTEGER_BITS };
  const bits = toInteger("bits", options.bits, 1, MAX_INTEGER_BITS);
  if ([...alphabet].sort().join("") !== alphabet) {
    const sorting = "base16, base32hex, base32crockford, base36, base58, base62 or ascii85";
    throw invalidOption("bits", bits, `${name} would not sort as the numbers do. For a fixed width use ${sorting}.`);
  }
  return { bits, width: widthOfBits(bits, alphabet.length) };
}

function foldText({ name, fold }: EncodingRules, text: string, maxLength: number): string {
  if (typeof text !== "string") throw invalidId(text, name, "give a string.");
  if (text.length > maxLength) throw invalidId(text, name, `it is over ${maxLength} characters, which is the limit.`);
  return fold ? fold(text) : text;
}

function checkDigits(name: string, text: string, digits: string, alphabet: string): void {
  const stray = strayCharacter(digits, alphabet);
  if (stray !== undefined) throw invalidId(text, name, `${show(stray)} is not in its alphabet.`);
}
