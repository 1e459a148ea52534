import { invalidId, invalidOption, toChoice } from "../options.js";
import { isBytes, wordAt } from "./bytes.js";
import { formatUuid } from "./hex.js";

/**
 * How a system lays out a UUID's 16 bytes: `rfc` is the standard, `guid` is Microsoft's, `mysqlSwap` is MySQL's
 * `UUID_TO_BIN(id, 1)`, and `javaLegacy` is that of MongoDB's old Java driver.
 */
export type UuidByteOrder = "rfc" | "guid" | "mysqlSwap" | "javaLegacy";

/** For each stored byte, its place in the standard order. */
const PLACES: Record<UuidByteOrder, readonly number[]> = {
  rfc: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15],
  guid: [3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15],
  mysqlSwap: [6, 7, 4, 5, 0, 1, 2, 3, 8, 9, 10, 11, 12, 13, 14, 15],
  javaLegacy: [7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8],
};

export const UUID_BYTE_ORDERS: readonly UuidByteOrder[] = ["rfc", "guid", "mysqlSwap", "javaLegacy"];

const HYPHEN = 45;
const URN_PREFIX = /^urn:uuid:/i;
/** Where each four digits begin in the text. */
const OFFSETS = /* @__PURE__ */ Uint8Array.of(0, 4, 9, 14, 19, 24, 28, 32);
/** The value of each hex digit, by its character code, and -1 for other ASCII. */
const VALUES = /* @__PURE__ */ Int8Array.from({ length: 128 }, (_, code) =>
  "0123456789abcdef".indexOf(String.fromCharCode(code).toLowerCase()),
);

const digitValue = (code: number): number => VALUES[code & 127] as number;

/** The standard bytes of a UUID or its URN, in either case; undefined for anything else. */
export function parseUuid(id: unknown): Uint8Array<ArrayBuffer> | undefined {
  if (typeof id !== "string") return undefined;
  if (id.length !== 36) return id.length === 45 && URN_PREFIX.test(id) ? parseUuid(id.slice(9)) : undefined;
  const bytes = new Uint8Array(16);
  // A bad digit makes its group negative, so one test at the end finds them all. Another finds all that is not ASCII.
  let allBits = 0;
  let allCodes = 0;
  for (let group = 0; group < 8; group++) {
    const offset = OFFSETS[group] as number;
    const a = id.charCodeAt(offset);
    const b = id.charCodeAt(offset + 1);
    const c = id.charCodeAt(offset + 2);
    const d = id.charCodeAt(offset + 3);
    const bits = (digitValue(a) << 12) | (digitValue(b) << 8) | (digitValue(c) << 4) | digitValue(d);
    allCodes |= a | b | c | d;
    allBits |= bits;
    bytes[2 * group] = bits >> 8;
    bytes[2 * group + 1] = bits;
  }
  const hasHyphens =
    id.charCodeAt(8) === HYPHEN &&
    id.charCodeAt(13) === HYPHEN &&
    id.charCodeAt(18) === HYPHEN &&
    id.charCodeAt(23) === HYPHEN;
  return hasHyphens && allBits >= 0 && allCodes < 128 ? bytes : undefined;
}

/**
 * A UUID's 16 bytes. Any version and variant is accepted.
 *
 * @example
 * uuidToBytes("00112233-4455-6677-8899-aabbccddeeff", "guid"); // 33 22 11 00 55 44 77 66 88 99 aa bb cc dd ee ff
 */
export function uuidToBytes(id: string, order: UuidByteOrder = "rfc"): Uint8Array<ArrayBuffer> {
  const bytes = parseUuid(id);
  if (bytes === undefined) throw invalidId(id, "a UUID", "give 32 hex digits in groups of 8-4-4-4-12.");
  return order === "rfc" ? bytes : Uint8Array.from(placesOf(order), (place) => bytes[place] as number);
}

/**
 * The UUID that 16 bytes hold.
 *
 * @example
 * uuidFromBytes(row.id, "mysqlSwap"); // "6ccd780c-baba-1026-9564-5b8c656024db"
 */
export function uuidFromBytes(bytes: Uint8Array, order: UuidByteOrder = "rfc"): string {
  checkUuidBytes(bytes);
  const standard = order === "rfc" ? bytes : toStandardOrder(bytes, placesOf(order));
  return formatUuid(wordAt(standard, 0), wordAt(standard, 4), wordAt(standard, 8), wordAt(standard, 12));
}

export function checkUuidBytes(bytes: Uint8Array): void {
  if (!isBytes(bytes)) throw invalidOption("The value for a UUID's bytes", bytes, "give a Uint8Array of 16.");
  if (bytes.length !== 16) throw invalidOption("The number of bytes", bytes.length, "a UUID has 16.");
}

function placesOf(order: UuidByteOrder): readonly number[] {
  return PLACES[toChoice("The byte order", order, UUID_BYTE_ORDERS)];
}

function toStandardOrder(bytes: Uint8Array, places: readonly number[]): Uint8Array {
  const standard = new Uint8Array(16);
  for (const [index, place] of places.entries()) standard[place] = bytes[index] as number;
  return standard;
}

const UUID_DIGITS = /^([0-9a-f]{8})(-?)([0-9a-f]{4})\2([0-9a-f]{4})\2([0-9a-f]{4})\2([0-9a-f]{12})$/i;

/** The standard text of 32 hex digits, with or without their hyphens. */
export function toUuidText(text: string): string | undefined {
  if (!UUID_DIGITS.test(text)) return undefined;
  return text.length === 36 ? text : text.replace(UUID_DIGITS, "$1-$3-$4-$5-$6");
}

export function uuidToNumber(uuid: string): bigint {
  return BigInt(`0x${uuid.replaceAll("-", "")}`);
}

/** The number must fit in 128 bits. */
export function numberToUuid(number: bigint): string {
  return toUuidText(number.toString(16).padStart(32, "0")) as string;
}
