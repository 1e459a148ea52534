// Finding IDs among other text.

import type { Format, Recognition } from "../format.js";
import { findTextForm } from "../layout.js";
import { markedHex } from "../pasted.js";
import { FORMATS, toFormat } from "../table.js";
import { candidatesOf, readUuidBytes } from "./candidates.js";
import { hintAt, labelOf, leadOf, type Place, standsAlone } from "./context.js";
import { weigh } from "./guesses.js";
import { markedTokensOf } from "./marked.js";
import { namesGenerator, type Own, ownCandidatesOf, textTokensOf } from "./own.js";
import { ranked } from "./rank.js";
import { type Evidence, isSnowflakeAt } from "./scan-numbers.js";
import { attempt, type Candidate, type LayoutSubject, readAs, type Subject, subjectNamed } from "./subject.js";
import { type Token, tokensOf, urlSafeTokensOf, withoutEscapes } from "./tokens.js";
import { hasBothCases, looksLikeWords } from "./words.js";

export interface Found {
  /** The ID alone. */
  text: string;
  /** Likeliest first, and never none. */
  candidates: Candidate[];
}

/** Finds the IDs of one line, in their order and one at a time: the readings of a long line would fill the heap. */
export type Scanner = (line: string, nowMs: number, needed?: Evidence) => Iterable<Found>;

type Judge = (token: Token & Place, nowMs: number, needed: Evidence) => Candidate[] | undefined;

const NEIGHBOURS = [/(?<=([0-9A-Za-z]{4,40})[-_/+])/y, /[-_/+]([0-9A-Za-z]{4,40})/y] as const;
const DIGITS = /^\d+$/;
const HEX = /^(?:0x)?[0-9a-f]+$/i;
/** As a program writes it: in one case, and without look-alikes. */
const TSID = /^[01](?:[0-9A-HJKMNP-TV-Z]+|[0-9a-hjkmnp-tv-z]+)$/;
/** Their IDs are random hex, which has readings only by chance. */
const OF_A_TRACE = /(?:trace|span)[._-]?id\W{1,6}$/;
/** Shorter text of no known mark is too often a word or a count. */
const MIN_LENGTH = 13;

/** Of tokens that overlap, the first to be taken wins: the earlier, then the longer, then that of the earlier list. */
function scanner(tokenize: (line: string, needed: Evidence) => Token[][], judge: Judge): Scanner {
  return function* (raw, nowMs, needed = "strong") {
    const line = withoutEscapes(raw);
    const lists = tokenize(line, needed).filter((list) => list.length > 0);
    const tokens =
      lists.length === 1
        ? (lists[0] as Token[])
        : lists.flat().sort((one, other) => one.index - other.index || other.text.length - one.text.length);
    let end = 0;
    for (const token of tokens) {
      let candidates = token.index < end ? undefined : judge(Object.assign(token, { line }), nowMs, needed);
      // What stands before an underscore is part of a TypeID, which is then not valid.
      if (line[token.index - 1] === "_") candidates = candidates?.filter(({ reading }) => reading.format !== "typeid");
      if (!candidates?.length) continue;
      end = token.index + token.text.length;
      yield { text: token.text, candidates };
    }
  };
}

/** A scanner for IDs of any format, among which the user's own come first. */
export function scanForAny(own: readonly Own[] = []): Scanner {
  const telling = Object.values<Format>(FORMATS).flatMap(({ recognition }) =>
    recognition && !recognition.isOpaque ? [recognition] : [],
  );
  const tokenize = (line: string, needed: Evidence): Token[][] => [
    markedTokensOf(line),
    ...own.map((each) => ("text" in each ? textTokensOf(line, each.text) : [])),
    tokensOf(line),
    urlSafeTokensOf(line, needed === "strong" ? "hyphenFirst" : "all"),
  ];
  const scan = scanner(tokenize, (token, nowMs, needed) => {
    if (token.format !== undefined) return readMarked(token, token.format, nowMs);
    const owned = ownCandidatesOf(own, token, nowMs);
    const { text } = token;
    if (!owned.some((candidate) => candidate.wasIssuing !== false && isOwnAt(token, candidate, nowMs, needed))) {
      if (text.length < MIN_LENGTH) return undefined;
      const isTaken = DIGITS.test(text)
        ? text.length > MIN_LENGTH && isSnowflakeAt(token, nowMs, needed)
        : isTellingAt(token, telling, nowMs) || (isVouchedFor(token, needed) && !holdsAnId(text, nowMs));
      if (!isTaken) return undefined;
    }
    return ranked(owned, candidatesOf(text, nowMs), hintAt(token));
  });
  const holdsAnId = (text: string, nowMs: number): boolean => /[-_]/.test(text) && [...scan(text, nowMs)].length > 0;
  return scan;
}

function readMarked(token: Token & Place, format: string, nowMs: number): Candidate[] | undefined {
  if (token.value !== undefined) return readUuidBytes(token.value, nowMs, token.isInAnyOrder);
  const candidate = attempt(() => readAs(subjectNamed(format), token.text, "text"));
  return candidate && [{ ...candidate, isLikely: hintAt(token)?.isLink === true }];
}

function isOwnAt(place: Place, { layout, isLikely, generator }: Candidate, nowMs: number, needed: Evidence): boolean {
  if (layout) return !DIGITS.test(place.text) || isSnowflakeAt(place, nowMs, needed, layout);
  if (isLikely || (/\d/.test(place.text) && /\D/.test(place.text) && place.text.length >= 10)) return true;
  // A code without a prefix may be any word or number of its length.
  const isNamed = generator !== undefined && namesGenerator(leadOf(place), generator);
  return needed !== "strong" && !/^[a-z]+$/.test(place.text) && (isNamed || labelOf(place) === "id");
}

function isTellingAt(place: Place, recognitions: readonly Recognition[], nowMs: number): boolean {
  const { text } = place;
  if (text.length === 36 && text[8] === "-") return true;
  return mayBeId(text, recognitions) && candidatesOf(text, nowMs)[0]?.isLikely === true && !isInsideBase64(place);
}

/** For text whose shape says little, such as a NanoID or 32 hex digits. */
function isVouchedFor(place: Place, needed: Evidence): boolean {
  if (needed === "strong" || looksLikeWords(place.text) || isInsideBase64(place)) return false;
  const label = labelOf(place);
  if (needed === "none") return label !== "quantity";
  return (label === "id" && !OF_A_TRACE.test(leadOf(place))) || standsAlone(place) || hintAt(place)?.isLink === false;
}

/** A quick test, since most long runs are words and hashes. */
function mayBeId(text: string, recognitions: readonly Recognition[]): boolean {
  if (HEX.test(text)) {
    const hex = markedHex(text) ?? text;
    return recognitions.some(({ alphabet, shape }) => alphabet === "hex" && shape.test(hex));
  }
  return (text.length === 13 && TSID.test(text)) || recognitions.some(({ shape }) => shape.test(text));
}

/** Base64 falls apart into runs of any length at its `+`, `/`, `-` and `_`. Its other runs give it away. */
function isInsideBase64({ line, index, text }: Place): boolean {
  const end = index + text.length;
  if (line[index - 1] === "+" || line[end] === "+" || (line[end] === "=" && text.length === 27)) return true;
  return NEIGHBOURS.some((pattern, side) => {
    pattern.lastIndex = side === 0 ? index : end;
    const run = pattern.exec(line)?.[1] ?? "";
    return run.length !== text.length && hasBothCases(run) && !looksLikeWords(run);
  });
}

/** A scanner for one kind of ID. Naming it vouches for IDs that would otherwise be doubted. */
export function scanFor(subject: Subject): Scanner {
  const read = (text: string, form?: "decimal" | "text"): Candidate[] => {
    const candidate = attempt(() => readAs(subject, text, form));
    return candidate ? [candidate] : [];
  };
  if ("text" in subject) {
    return scanner(
      (line) => [textTokensOf(line, subject.text)],
      ({ text }) => read(text),
    );
  }
  const isUrlSafe =
    "layout" in subject
      ? subject.layout.preset === "instagram"
      : toFormat(subject.format).recognition?.alphabet === "urlSafe";
  const tokenize = (line: string): Token[][] => [
    markedTokensOf(line),
    tokensOf(line),
    isUrlSafe ? urlSafeTokensOf(line, "all") : [],
  ];
  return scanner(tokenize, (token, nowMs, needed) => {
    if ("format" in subject) {
      const doubt = token.isInAnyOrder && "MongoDB's subtype 3 may hold its bytes in another order.";
      return isOfFormat(token, subject.format, nowMs, needed) ? doubted(read(token.text), doubt) : [];
    }
    if (token.format !== undefined) return token.format === subject.layout.preset ? read(token.text, "text") : [];
    if (!isOfLayout(token, subject, nowMs, needed)) return [];
    const hint = hintAt(token);
    const isForeign = hint?.isLink && hint.format !== subject.layout.preset;
    return doubted(read(token.text, "decimal"), isForeign && `The link that it is in points to ${hint.format}.`);
  });
}

function doubted(candidates: Candidate[], doubt: string | false | undefined): Candidate[] {
  return doubt ? candidates.map((each) => ({ ...each, doubts: [...(each.doubts ?? []), doubt] })) : candidates;
}

function isOfLayout(place: Place, { layout }: LayoutSubject, nowMs: number, needed: Evidence): boolean {
  const { text } = place;
  if (DIGITS.test(text)) return isSnowflakeAt(place, nowMs, needed, layout);
  const form = findTextForm(layout);
  if (!form?.shape.test(text) || looksLikeWords(text)) return false;
  if (layout.preset === "instagram" && !hasBothCases(text)) return false;
  return weigh(layout, form.read(text), nowMs) !== undefined;
}

function isOfFormat(token: Token & Place, format: string, nowMs: number, needed: Evidence): boolean {
  const { family = format, number } = toFormat(format);
  const { text } = token;
  if (token.value !== undefined) return family === token.format;
  if (DIGITS.test(text) !== (number !== undefined) || looksLikeWords(text)) return false;
  // Naming the format is evidence enough for a number of its own length, even in a log.
  if (number && !isSnowflakeAt(token, nowMs, needed === "none" ? needed : "some")) return false;
  if (number && needed !== "strong") return text.length > MIN_LENGTH;
  return candidatesOf(text, nowMs).some(
    ({ reading, isLikely }) => reading.format === family && (isLikely || text.includes("-") || family !== "uuid"),
  );
}
