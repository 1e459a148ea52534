// The one way in for pasted text, which the library, the command, the service and the console share.

import type { HapaxError } from "../../errors.js";
import { invalidId } from "../../options.js";
import { show } from "../../text.js";
import { cleanPasted, MAX_WRAPPED_LENGTH, unwrap } from "../pasted.js";
import { DIGITS_LOST, isExpandedExponent, lostDigits } from "../spreadsheet.js";
import { isoTime } from "../time.js";
import { candidatesOf, readUuidBytes } from "./candidates.js";
import { hexOfBase64 } from "./marked.js";
import { failedCheckOf, type Own, ownCandidatesOf } from "./own.js";
import { ranked } from "./rank.js";
import { type Found, type Scanner, scanFor, scanForAny } from "./scan.js";
import { attempt, readAs, type Subject } from "./subject.js";
import { asUnixTime } from "./timestamps.js";

/** In characters. */
export const MAX_PASTED_LENGTH = 16_384;

/** A key before a value, and what a sentence, a cut or an escape leaves around it. */
const KEY = /^[\\"'{\s]{0,4}[A-Za-z_$][\w.$-]{0,63}[\\"']{0,2}\s{0,4}(?:=>|[:=])(?![/=]|$)/;
const LEFTOVERS = /^[\\"'\s]{1,8}|[\\"'.,;:!?)\]}\s]{1,8}$/g;

export interface ReadOptions {
  /** Read only as this. Default: as anything. */
  as?: Subject | undefined;
  /** Without `as`: what is offered first. */
  own?: readonly Own[] | undefined;
}

export interface Reader {
  /** The ID that a text is, or else each that it holds, once and in order. With none, it throws `INVALID_ID`. */
  read(input: string): Found[];
  /** For a log, most of which is no ID. */
  scan: Scanner;
}

/**
 * `inspectionsOf` in describe.ts puts what it finds into words.
 *
 * @example
 * readerOf({ as: subjectNamed("ulid") }).read("a=01ARZ3NDEKTSV4RRFFQ69G5FAV").flatMap((id) => inspectionsOf(id, true));
 */
export function readerOf({ as, own = [] }: ReadOptions = {}): Reader {
  const scan = as ? scanFor(as) : scanForAny(own);
  const readWhole = (input: string, nowMs: number): Found =>
    as ? { text: unwrap(input), candidates: [readAs(as, input)] } : readAsAny(input, own, nowMs);

  function read(input: string): Found[] {
    if (input.length > MAX_PASTED_LENGTH) {
      const fix = `it is longer than the limit of ${MAX_PASTED_LENGTH} characters. Give less, or scan it as a log.`;
      throw invalidId(input, "a text that can be read at once", fix);
    }
    const nowMs = Date.now();
    const text = input.length > MAX_WRAPPED_LENGTH ? input.trim() : input;
    const isShort = text.length <= MAX_WRAPPED_LENGTH;
    const whole = isShort ? attempt(() => readWhole(text, nowMs)) : undefined;
    if (whole) {
      // A NanoID has no mark, so a name and an ID may together pass for one.
      const mayHoldOne = !whole.candidates[0]?.isLikely && /[-_]/.test(whole.text);
      const inner = mayHoldOne ? [...scan(whole.text, nowMs)].filter((each) => each.text !== whole.text) : [];
      return [...inner, whole];
    }
    const found = findIn(text, scan, nowMs);
    if (found.length > 0) return found;
    if (wordsOf(text).some(lostDigits)) throw invalidId(input, "a whole ID", DIGITS_LOST);
    if (!isShort) throw invalidId(text, "an ID", "nothing in it can be read as one.");
    const value = unwrap(text).replace(KEY, "").replace(LEFTOVERS, "");
    // A refusal comes from here, and names the value without its key.
    return [readWhole(value === "" || value === unwrap(text) ? text : value, nowMs)];
  }
  return { read, scan };
}

/** What is said of each entry of a list, and each number that has lost digits, that gave none of the IDs found. */
export function unreadIn(text: string, found: readonly Pick<Found, "text">[]): string[] {
  const words = wordsOf(text);
  // One ID may be written in groups.
  if (words.length < 2 || found[0]?.text.replace(/\W/g, "") === text.replace(/\W/g, "")) return [];
  return [...new Set([...listIn(text), ...words.filter(lostDigits)])]
    .filter((word) => !found.some((each) => word.includes(each.text)))
    .map(
      (word) => `${show(word)} was not read: ${lostDigits(word) ?? "check that it is whole, and of the right format."}`,
    );
}

function wordsOf(text: string): string[] {
  return text.split(/[\s,;|="'[\]]+/).filter(Boolean);
}

/** The entries, if the text is several that each have a digit and no punctuation, perhaps under a heading. */
function listIn(text: string): string[] {
  const entries = text.includes("=") ? [] : wordsOf(text).filter((word, index) => index > 0 || /\d/.test(word));
  const isEntry = (word: string): boolean =>
    (/^[\w-]+$/.test(word) && /\d/.test(word)) || lostDigits(word) !== undefined;
  return entries.length > 1 && entries.every(isEntry) ? entries : [];
}

function findIn(text: string, scan: Scanner, nowMs: number): Found[] {
  const all = [...scan(text, nowMs, "none")];
  const lengthOf = (texts: string[]): number => texts.join("").replace(/\W/g, "").length;
  const isAllIds = lengthOf(all.map((each) => each.text)) === lengthOf([text]);
  const vouched = isAllIds || listIn(text).length > 0 ? [] : [...scan(text, nowMs, "some")];
  const byText = new Map<string, Found>();
  for (const found of vouched.length > 0 ? vouched : all) {
    if (!byText.has(found.text) || found.candidates[0]?.isLikely) byText.set(found.text, found);
  }
  return [...byText.values()];
}

function readAsAny(input: string, own: readonly Own[], nowMs: number): Found {
  // A code may be typed in groups, which cleaning would join or refuse.
  const bare = unwrap(input);
  const asTyped = ownCandidatesOf(own, { line: bare, index: 0, text: bare }, nowMs);
  const text = asTyped.length > 0 ? bare : cleanPasted(input);
  if (asTyped.length === 0 && isExpandedExponent(text)) {
    throw invalidId(input, "a whole ID", `it looks as if ${DIGITS_LOST} If it is whole, name its format.`);
  }
  const owned = text === bare ? asTyped : ownCandidatesOf(own, { line: text, index: 0, text }, nowMs);
  const bytes = hexOfBase64(text);
  const candidates = ranked(owned, bytes ? readUuidBytes(bytes, nowMs, true) : candidatesOf(text, nowMs));
  const slip = owned.length > 0 || candidates[0]?.isLikely ? undefined : failedCheckOf(own, bare);
  if (candidates.length > 0 && !slip?.isTelling) return { text, candidates };
  throw unknown(input, text, nowMs, slip?.error);
}

function unknown(input: string, text: string, nowMs: number, slip?: HapaxError): HapaxError {
  const time = asUnixTime(text, nowMs);
  if (time) return invalidId(input, "an ID", `it looks like a Unix time in ${time.unit}, ${isoTime(time.unixMs)}.`);
  if (slip) return slip;
  const advice = /^\d+$/.test(text)
    ? "it holds no time that is plausible. It may be a plain count, as a row's number or a tweet's from before " +
      "November 2010 is. If it is a snowflake, name its layout."
    : "nothing in it has the shape of one. If you know its format, name it. A public ID needs its key.";
  return invalidId(input, "an ID of a known format", advice);
}
