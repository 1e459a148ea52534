/**
 * The texts that a token can stand for, in upper case: one of a list, or so many characters of an alphabet. Digits that
 * have a `maxWidth` may grow to it, and then have no leading zero. With `minWidth` a text may be that short.
 */
export type Texts =
  | { readonly values: readonly string[] }
  | { readonly alphabet: string; readonly width: number; readonly minWidth?: number; readonly maxWidth?: number };

export interface Token {
  readonly role: "literal" | "date" | "part" | "seq" | "check";
  /** What is between the braces, without a width. For a literal, its text as written. */
  readonly name: string;
  readonly texts: Texts;
  /** Whether texts that differ in it belong to different counts. */
  readonly isCounted: boolean;
}

export const DIGITS = "0123456789";
export const DIGITS_AND_LETTERS = `${DIGITS}ABCDEFGHIJKLMNOPQRSTUVWXYZ`;

export function longestOf(texts: Texts): number {
  return "values" in texts ? Math.max(...texts.values.map((value) => value.length)) : (texts.maxWidth ?? texts.width);
}

/** A regular expression for the texts, as one group. */
export function groupOf(texts: Texts): string {
  if ("values" in texts) {
    return `(${texts.values.map((value) => value.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")).join("|")})`;
  }
  const { alphabet, width, minWidth = width, maxWidth } = texts;
  return maxWidth
    ? `([1-9]\\d{${width - 1},${maxWidth - 1}}|0\\d{${width - 1}})`
    : `([${alphabet}]{${minWidth},${width}})`;
}
