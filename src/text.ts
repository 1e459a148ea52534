/** Unicode's categories. For a literal with them, the engine would load its tables during the import. */
const UNPRINTABLE = ["Cc", "Cf", "Cs", "Zl", "Zp"];

let unprintable: RegExp | undefined;

/** Escapes what could move a terminal's cursor, break a log's line or reorder what is shown. */
export function printable(text: string): string {
  unprintable ??= new RegExp(`[${UNPRINTABLE.map((category) => `\\p{${category}}`).join("")}]`, "gu");
  return text.replace(unprintable, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`);
}

/** A value as a message names it: text in quotes, printable, and cut at 140 characters. It may be a misplaced URL. */
export function show(value: unknown): string {
  if (typeof value === "string") {
    const text = withoutUrlSecrets(value.slice(0, 1000));
    return `"${printable(text.slice(0, 140))}${text.length > 140 ? "..." : ""}"`;
  }
  if (Object(value) !== value || value instanceof Date) return printable(String(value));
  return Array.isArray(value) ? "an array" : typeof value === "function" ? "a function" : "an object";
}

/** The message of anything thrown. Node reports a refused connection to several addresses with a code alone. */
export function messageOf(error: unknown): string {
  const { message, code } = Object(error);
  return String(message || code || error);
}

/** A sentence that offers the candidate nearest to a mistyped word, or "" when none is near. */
export function suggest(typed: string, candidates: Iterable<string>): string {
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(typed.length / 3)) + 1;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - typed.length) >= bestDistance) continue;
    const distance = editDistance(typed.toLowerCase(), candidate.toLowerCase());
    if (distance < bestDistance && distance < candidate.length) [best, bestDistance] = [candidate, distance];
  }
  return best === undefined ? "" : ` Did you mean ${show(best)}?`;
}

/** Whether two names differ by at most one slip, beside letter case and punctuation. */
export function isNear(given: string, own: string): boolean {
  const plain = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, "");
  return Math.abs(plain(given).length - plain(own).length) <= 1 && editDistance(plain(given), plain(own)) <= 1;
}

/** How many letters are added, dropped, changed, or swapped with the next. The root import takes no package for it. */
export function editDistance(from: string, to: string): number {
  let [before, row] = [[] as number[], Array.from({ length: to.length + 1 }, (_, column) => column)];
  for (let line = 0; line < from.length; line++) {
    const next = [line + 1];
    for (let column = 0; column < to.length; column++) {
      const replace = (row[column] as number) + (from[line] === to[column] ? 0 : 1);
      const isSwap = from[line] === to[column - 1] && from[line - 1] === to[column];
      const swap = isSwap ? (before[column - 1] as number) + 1 : replace;
      next.push(Math.min(replace, swap, (row[column + 1] as number) + 1, (next[column] as number) + 1));
    }
    [before, row] = [row, next];
  }
  return row[to.length] as number;
}

/** Blanks the credentials and the query of every URL in text that comes from outside. */
export function withoutUrlSecrets(text: string): string {
  return text.replace(/(:\/\/)\S*@/g, "$1***@").replace(/(:\/\/[^\s?]*\?)[^\s']+/g, "$1***");
}

/** A name in SQL. MySQL's mark is the backtick. */
export function quoteName(name: string, mark = '"'): string {
  return mark + name.replaceAll(mark, mark + mark) + mark;
}
