import type { Texts, Token } from "./token.js";

/** A place within one token's texts. Where a text may end, `after` is the start of the next token. */
interface Place {
  readonly next: Map<string, Place>;
  after?: Place;
}

/**
 * Finds a token at whose end some text could be split in two ways. Two splits of one text first differ where one
 * ends a token and the other goes on with it, so the search starts at each such place and follows both.
 */
export function findAmbiguity(tokens: readonly Token[]): Token | undefined {
  const end: Place = { next: new Map() };
  const seen = new Map<Place, Set<Place>>();
  const bothReachEnd = (one: Place, other: Place): boolean => {
    if (one.after === end && other.after === end) return true;
    const partners = seen.get(one) ?? new Set();
    if (partners.has(other)) return false;
    seen.set(one, partners.add(other));
    return waysOn(one).some((left) => waysOn(other).some((right) => stepBoth(left, right)));
  };
  const stepBoth = (one: Place, other: Place): boolean =>
    [...one.next].some(([char, place]) => other.next.has(char) && bothReachEnd(place, other.next.get(char) as Place));

  let after = end;
  for (const token of tokens.toReversed()) {
    const { start, ends } = placesOf(token.texts, after);
    if (ends.some((place) => stepBoth(place, after))) return token;
    after = start;
  }
  return undefined;
}

function waysOn(place: Place): Place[] {
  return place.after ? [place, place.after] : [place];
}

function placesOf(texts: Texts, after: Place): { start: Place; ends: Place[] } {
  const start: Place = { next: new Map() };
  const ends = spellingsOf(texts).map((positions) => {
    let place = start;
    for (const choices of positions) {
      const next: Place = place.next.get([...choices][0] as string) ?? { next: new Map() };
      for (const char of choices) place.next.set(char, next);
      place = next;
    }
    place.after = after;
    return place;
  });
  return { start, ends };
}

/** Each spelling gives the characters allowed at each position. Two that share a start have the same or none next. */
function spellingsOf(texts: Texts): string[][] {
  if ("values" in texts) return texts.values.map((value) => [...value]);
  const { alphabet, width, minWidth = width, maxWidth } = texts;
  const spell = (first: string, length: number): string[] => [first, ...Array(length - 1).fill(alphabet)];
  if (!maxWidth) return Array.from({ length: width - minWidth + 1 }, (_, less) => spell(alphabet, width - less));
  const grown = Array.from({ length: maxWidth - width + 1 }, (_, extra) => spell(alphabet.slice(1), width + extra));
  return [spell("0", width), ...grown];
}
