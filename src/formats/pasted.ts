// IDs as people paste and save them: out of code, JSON, a database's shell or a spreadsheet.

import { invalidId } from "../options.js";
import { findTextForm, type Layout } from "./layout.js";
import type { TimedReading } from "./reading.js";
import { byteLength, decodeSnowflake } from "./snowflake.js";
import { DIGITS_LOST, lostDigits, mayBeRounded } from "./spreadsheet.js";
import { findFormat } from "./table.js";

/** In characters: one ID, with its wrappers. */
export const MAX_WRAPPED_LENGTH = 512;

/** Each captures what it wraps. Curly quotes are escaped, so that the bundle is ASCII and takes half the memory. */
const WRAPPERS = [
  /^(.+)[,;]$/s,
  /^=?["\u201c\u201d\u201e](.*)["\u201c\u201d]$/s,
  /^['\u2018\u2019`](.*)['\u2018\u2019`]$/s,
  // A spreadsheet's mark for a cell of text.
  /^'([^']*)$/s,
  /^\{\s*"\$(?:oid|uuid|numberLong)"\s*:(.*)\}$/s,
  /^\{(.*)\}$/s,
  /^\[(.*)\]$/s,
  /^\((.*)\)$/s,
  /^<(.*)>$/s,
  /^urn:uuid:(.*)$/is,
  /^(?:new )?(?:ObjectId|(?:J|N|CS|PY)?UUID|GUID|ULID|NumberLong|Long|BigInt)\s*\((.*)\)$/is,
];
/** Colour codes, the NULs that pad a fixed-width export, and the marks that come with text copied from a page. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it removes
const INVISIBLE = /\x1b\[[\d;]{0,32}[mK]|\0{1,512}$|[\u00ad\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]/g;
const DASHES = /[\u2010-\u2015\u2212]/g;
const SQL_HEX = /^(?:\\x([0-9a-f]+)|x'([0-9a-f]+)')$/i;
const THOUSANDS = /^[1-9]\d{0,2}([,.'\u2019_\s])\d{3}(?:\1\d{3}){3,}(?:[.,]0+)?$/;
const SPACED_HEX = /^(?:[0-9a-f]{2}(?:\s[0-9a-f]{2}){7,}|[0-9a-f]{8}(?:\s[0-9a-f]{4}){3}\s[0-9a-f]{12})$/i;
const HEX_NUMBER = /^0x([0-9a-f]+)$/i;

/** The ID alone. Hex that was marked as hex keeps a leading `0x`. It refuses what a spreadsheet has damaged. */
export function cleanPasted(input: string): string {
  return withoutNumberMark(cleanText(input));
}

/** The `n` or `L` after a long number in source code. In a format that has letters, it may be a digit. */
function withoutNumberMark(text: string): string {
  return text.replace(/^([1-9]\d{13,38})[nL]$/, "$1");
}

function cleanText(input: string): string {
  if (input.length > MAX_WRAPPED_LENGTH) {
    throw invalidId(input, "an ID", `it is longer than the limit of ${MAX_WRAPPED_LENGTH} characters.`);
  }
  const text = unwrap(input);
  if (text === "") throw invalidId(input, "an ID", "it is empty.");
  const damage = lostDigits(text);
  if (damage !== undefined) throw invalidId(input, "a whole ID", damage);
  if (isListOfNumbers(text)) {
    const fix = "it looks like a list of small numbers. If it is one number, take out what stands between its digits.";
    throw invalidId(input, "one ID", fix);
  }
  if (THOUSANDS.test(text)) {
    const digits = text.replace(/[.,]0{1,2}$/, "").replace(/\D/g, "");
    // Only a number is shown in thousands, so here the zeros are no accident.
    if (mayBeRounded(digits)) throw invalidId(input, "a whole ID", DIGITS_LOST);
    return digits;
  }
  if (SPACED_HEX.test(text)) return `0x${text.replace(/\s/g, "")}`;
  return text.replace(SQL_HEX, "0x$1$2");
}

/** Whether digits that could be one number in groups, or its bytes, are as likely to be several numbers. */
function isListOfNumbers(text: string): boolean {
  if (SPACED_HEX.test(text)) return /^[1-9]\d(?:\s[1-9]\d)+$/.test(text);
  const separator = THOUSANDS.exec(text)?.[1] ?? "";
  if (/[\t-\r]/.test(separator)) return true;
  if (!/[ ,]/.test(separator) || /\D0/.test(text)) return false;
  const groups = text.split(separator).map(Number);
  // A spreadsheet groups digits with commas or with spaces that do not break.
  if (separator === " " && (groups[0] as number) >= 100) return true;
  return groups.every((group, index) => group > (groups[index - 1] ?? 0));
}

/** The text without the spaces, quotes and punctuation around it. */
export function unwrap(input: string): string {
  let text = input.replace(INVISIBLE, "").replace(DASHES, "-").trim();
  for (;;) {
    const inner = WRAPPERS.find((wrapper) => wrapper.test(text))?.exec(text)?.[1];
    if (inner === undefined) return text;
    text = inner.trim();
  }
}

/** The digits after `0x`. Text of 13 characters is left alone: a TSID of 2027 or 2028 may begin that way. */
export function markedHex(text: string): string | undefined {
  return text.length === 13 ? undefined : HEX_NUMBER.exec(text)?.[1];
}

/** The ID as `decode` takes it for a format that is not a snowflake's. */
export function pastedAs(format: string, input: string): string {
  const text = cleanText(input);
  return findFormat(format)?.fromPasted?.(markedHex(text) ?? text) ?? text;
}

/** As `decodeSnowflake`, for pasted text. It also takes the ID's bytes in hex. */
export function decodePastedSnowflake(layout: Layout, input: string, form?: "decimal" | "text"): TimedReading {
  const own = findTextForm(layout);
  const cleaned = cleanText(input);
  const marked = (/^[\d_]+$/.test(cleaned) ? undefined : own?.longer?.exec(cleaned)?.[1]) ?? cleaned;
  // A final n or L that completes the layout's own text is one of its digits.
  const text = marked.length === own?.width ? marked : withoutNumberMark(marked);
  const isBytesInHex = text.length === 2 * byteLength(layout) && /^\d*[a-f][0-9a-f]*$/i.test(text);
  const hex = isBytesInHex ? text : own?.shape.test(text) ? undefined : markedHex(text);
  return decodeSnowflake(layout, hex === undefined ? text : BigInt(`0x${hex}`), form);
}
