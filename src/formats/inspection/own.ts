// The user's own IDs, which are offered before anybody else's: a store's generators, and public IDs.

import { HapaxError } from "../../errors.js";
import { show } from "../../text.js";
import { findTextForm } from "../layout.js";
import { leadOf, type Place } from "./context.js";
import { NAMED_LAYOUT_ODDS, weigh } from "./guesses.js";
import { holds, mayHoldNow, type Span, whyOutside } from "./span.js";
import { attempt, type Candidate, type LayoutSubject, readAs, type TextReader, type TextSubject } from "./subject.js";
import { type Token, tokensMatching } from "./tokens.js";
import { looksLikeWords } from "./words.js";

/** Generators that are defined alike are one entry, since nothing in an ID tells them apart. */
export type Own = (LayoutSubject | TextSubject) & { alike?: readonly Member[] };

export interface Member {
  name: string;
  span?: Span | undefined;
}

const patterns = /* @__PURE__ */ new WeakMap<TextReader, RegExp>();

/** Where a line has the shape of such a text. */
export function textTokensOf(line: string, reader: TextReader): Token[] {
  const pattern = patterns.get(reader) ?? new RegExp(`(?<![0-9A-Z])(?:${reader.shape})(?![0-9A-Z])`, "gi");
  patterns.set(reader, pattern);
  return tokensMatching(pattern, line);
}

/** Likeliest first. A generator whose name is in the key before the ID leads. */
export function ownCandidatesOf(own: readonly Own[], place: Place, nowMs: number): Candidate[] {
  if (own.length === 0) return [];
  const fitting = own.flatMap((each) => {
    const odds = "layout" in each ? oddsOf(each, place.text, nowMs) : Number(mayBe(each, place));
    const candidate = odds >= NAMED_LAYOUT_ODDS ? attempt(() => readAs(each, place.text)) : undefined;
    if (candidate === undefined || candidate.doubts?.length) return [];
    const isTelling = "text" in each && each.text.isTelling(place.text, candidate.reading.fields);
    return [{ each, candidate, odds, isTelling }];
  });
  if (fitting.length === 0) return [];
  const lead = leadOf(place);
  const isNamed = (name = ""): boolean => namesGenerator(lead, name);
  const telling = fitting.filter(({ isTelling }) => isTelling);
  // Any text of its length passes for a code, so a serial's pattern says more.
  const isCode = ({ candidate }: { candidate: Candidate }): number => Number(candidate.reading.format === "code");
  return fitting
    .sort((one, other) => other.odds - one.odds || isCode(one) - isCode(other))
    .map(({ each, candidate }) => {
      const { alike = [] } = each;
      const { unixMs = 0 } = candidate.reading;
      const makers = makersOf(alike, unixMs, nowMs);
      const [first] = alike;
      if (first?.span && makers.length === 0)
        return {
          ...candidate,
          isLikely: false,
          wasIssuing: false,
          doubts: [whyOutside(first.name, first.span, unixMs)],
        };
      const names = makers.map(({ name }) => name);
      const generator = (lead && names.find(isNamed)) || (names[0] ?? each.generator);
      const others = names.slice(0, 4).filter((name) => name !== generator);
      const list = `${others.map(show).join(", ")}${names.length > 4 ? " and others" : ""}`;
      const doubts = others.length > 0 ? [`It fits ${list} as well: they are defined alike.`] : [];
      const isLikely = telling.length === 1 && telling[0]?.each === each && others.length === 0;
      return { ...candidate, generator, isLikely, doubts, wasIssuing: makers.some(({ span }) => span) || undefined };
    })
    .sort((one, other) => Number(isNamed(other.generator)) - Number(isNamed(one.generator)));
}

/** Those that can have issued at this time. One that is known to have been issuing rules out those that only may be by now. */
function makersOf(alike: readonly Member[], unixMs: number, nowMs: number): readonly Member[] {
  const known = alike.filter(({ span }) => !span || holds(span, unixMs));
  return known.length > 0 ? known : alike.filter(({ span }) => span && mayHoldNow(span, unixMs, nowMs));
}

/** The refusal of a text that is a serial or a code but for its check. */
export function failedCheckOf(
  own: readonly Own[],
  text: string,
): { error: HapaxError; isTelling: boolean } | undefined {
  for (const each of own) {
    if (!("text" in each) || each.text.test) continue;
    try {
      each.text.fields(text);
    } catch (error) {
      if (error instanceof HapaxError && error.option === "check")
        return { error, isTelling: each.text.isTelling(text, {}) };
    }
  }
}

/** As `order_id=` names `orders`. */
export function namesGenerator(lead: string, name: string): boolean {
  return name.length > 2 && lead.includes(name.toLowerCase().replace(/s$/, ""), lead.length - 64);
}

function oddsOf({ layout }: LayoutSubject, text: string, nowMs: number): number {
  const form = findTextForm(layout);
  const isDecimal = /^\d{1,39}$/.test(text) && text.length !== form?.width;
  if (!isDecimal && (!form?.shape.test(text) || looksLikeWords(text))) return 0;
  return weigh(layout, isDecimal ? BigInt(text) : (form?.read(text) as bigint), nowMs)?.odds ?? 0;
}

/** Typing slips are forgiven only in an ID that stands alone: a refusal costs an exception. */
function mayBe({ text: reader }: TextSubject, { line, text }: Place): boolean {
  if (reader.test) return reader.test(text);
  return line === text || textTokensOf(text, reader)[0]?.text === text;
}
