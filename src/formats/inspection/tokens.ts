// The stretches of a line that are long enough to be an ID.

/** Twelve, so that the last group of a UUID is one. */
const MIN_RUN_LENGTH = 12;
/** The longest is a content ID. */
const MAX_RUN_LENGTH = 64;
const UUID = /(?<![0-9A-Za-z])[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/iy;
const TYPEID_PREFIX = /(?<=(?<![A-Za-z0-9])([a-z](?:[a-z_]{0,61}[a-z])?_))/y;
/**
 * A colour code, raw or as a log spells it, or an escape of a URL or of JSON. Each ends in a letter or a digit, which
 * would join the ID.
 */
const ESCAPES =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: a colour code starts with one
  /(?:\x1b|\\(?:u001[bB]|x1[bB]|033)|\^\[)\[[\d;]{0,32}[mK]|(?:%|\\u00)([23][0-9A-Fa-f]|40|[57][B-Db-d])|\\(\/)|\\[nrt]/g;
/** 16 bytes as Python prints them, and as Node does. */
const PYTHON_BYTES = /\bb(["'])((?:\\x[0-9a-f]{2}|\\[\\'nrt]|(?!\1)[ -[\]-~]){16})\1/g;
const NODE_BYTES = /<Buffer((?: [0-9a-f]{2}){16})>/g;
const CONTROLS: Record<string, string> = { "\\n": "\n", "\\r": "\r", "\\t": "\t" };

export interface Token {
  text: string;
  index: number;
  /** If what stands around it says. */
  format?: string;
  /** For a UUID's bytes: those in hex, and whether their order is unknown. */
  value?: string;
  isInAnyOrder?: boolean;
}

export function withoutEscapes(line: string): string {
  const text = line.includes("<Buffer") ? line.replace(NODE_BYTES, (_, hex) => `'${hex.replaceAll(" ", "")}'`) : line;
  if (!text.includes("\x1b") && !text.includes("%") && !text.includes("\\") && !text.includes("^[")) return text;
  return text
    .replace(PYTHON_BYTES, (whole, _, bytes) => (bytes.includes("\\x") ? `'${hexOfPythonBytes(bytes)}'` : whole))
    .replace(ESCAPES, (_, hex, slash) => slash ?? (hex ? String.fromCharCode(Number.parseInt(hex, 16)) : " "));
}

function hexOfPythonBytes(bytes: string): string {
  const hexOf = (char: string): string => char.charCodeAt(0).toString(16).padStart(2, "0");
  return bytes.replace(/\\x(..)|\\?(.)/g, (whole, hex, char) => hex ?? hexOf(CONTROLS[whole] ?? char));
}

function isAlphanumeric(code: number): boolean {
  return (code >= 48 && code <= 57) || ((code | 32) >= 97 && (code | 32) <= 122);
}

/** Runs of letters and digits, UUIDs and TypeIDs. It reads backwards from where a run could end, and so skips most. */
export function tokensOf(line: string): Token[] {
  const tokens: Token[] = [];
  let start = 0;
  while (start + MIN_RUN_LENGTH <= line.length) {
    let end = start + MIN_RUN_LENGTH;
    let before = end - 1;
    while (before >= start && isAlphanumeric(line.charCodeAt(before))) before--;
    if (before >= start) {
      start = before + 1;
      continue;
    }
    while (end < line.length && isAlphanumeric(line.charCodeAt(end))) end++;
    if (end - start <= MAX_RUN_LENGTH) {
      const index = startOfId(line, start, end);
      tokens.push({ text: line.slice(index, end), index });
    }
    start = end + 1;
  }
  return tokens;
}

/** A run may be only the end of a UUID or a TypeID. */
function startOfId(line: string, start: number, end: number): number {
  if (end - start === 12 && start >= 24 && line[start - 1] === "-") {
    UUID.lastIndex = start - 24;
    if (UUID.test(line)) return start - 24;
  }
  if (end - start === 26 && line[start - 1] === "_" && !/[A-Z]/.test(line.slice(start, end))) {
    TYPEID_PREFIX.lastIndex = start;
    return start - (TYPEID_PREFIX.exec(line)?.[1]?.length ?? 0);
  }
  return start;
}

const URL_SAFE = { all: /(?<![\w-])[\w-]{10,39}(?![\w-])/g, hyphenFirst: /-(?<![\w-]-)[\w-]{19}(?![\w-])/g };

/** For IDs whose alphabet has `-` and `_`. Of those only a push ID, which begins with a hyphen, has a telling shape. */
export function urlSafeTokensOf(line: string, which: keyof typeof URL_SAFE): Token[] {
  return tokensMatching(URL_SAFE[which], line);
}

/** For a global pattern that matches no empty text. `matchAll` would copy it for every line. */
export function tokensMatching(pattern: RegExp, line: string): Token[] {
  const tokens: Token[] = [];
  for (let match = pattern.exec(line); match; match = pattern.exec(line))
    tokens.push({ text: match[0], index: match.index });
  return tokens;
}
