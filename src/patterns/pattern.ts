import { type CheckScheme, mod11_2, mod37_36, mod97_be } from "../encodings/check-digits.js";
import type { HapaxError } from "../errors.js";
import { invalidOption } from "../options.js";
import { show, suggest } from "../text.js";
import { findAmbiguity } from "./ambiguity.js";
import { DATE_TOKENS, type DateToken, FISCAL_TOKENS, MONTHS, YIELDING_TOKENS } from "./calendar.js";
import { isPlainText, type PartRules, textsOfRule } from "./parts.js";
import { DIGITS, DIGITS_AND_LETTERS, longestOf, type Texts, type Token } from "./token.js";

/** With the longest name, the key of a serial's record then stays within what a store must hold. */
export const MAX_SERIAL_LENGTH = 120;
const MAX_PATTERN_LENGTH = 256;
/** So that a counter's value is a safe number. */
const MAX_SEQ_WIDTH = 15;

const DATE_RANGES: Partial<Record<DateToken, [first: number, last: number]>> = {
  M: [1, 12],
  MM: [1, 12],
  DDD: [1, 366],
  Q: [1, 4],
  dd: [1, 31],
  HH: [0, 23],
  mm: [0, 59],
  WW: [1, 53],
};

type Refuse = (fix: string, option?: string) => HapaxError;

/** Splits a pattern into its tokens, and refuses one whose serials could not be told apart or read back. */
export function tokenize(pattern: string, parts: PartRules, scheme: CheckScheme, isFiscal: boolean): Token[] {
  const refuse: Refuse = (fix, option = "pattern") => invalidOption(["The pattern", option], pattern, fix);
  if (typeof pattern !== "string" || pattern.length > MAX_PATTERN_LENGTH || !isPlainText(pattern)) {
    throw refuse(`give up to ${MAX_PATTERN_LENGTH} visible characters, such as "ORD-{yyyy}{MM}{dd}-{seq:6}".`);
  }
  const yielded: readonly string[] = YIELDING_TOKENS.filter((name) => Object.hasOwn(parts, name));
  const dates = [...DATE_TOKENS, ...(isFiscal ? FISCAL_TOKENS : [])].filter((name) => !yielded.includes(name));
  const tokens = pattern
    .split(/(\{[^{}]*\})/)
    .flatMap((piece, index) =>
      index % 2 === 1 ? [readToken(piece, dates, parts, scheme, refuse)] : readLiteral(piece, refuse),
    );
  checkNames(tokens, parts, refuse);
  // A check of one digit can be found for any place among the other digits.
  const mayLead = scheme.width === 1 && checkAlphabet(scheme) === DIGITS;
  // A Belgian reference ends in +++.
  const mayEnd = scheme === mod97_be && /\{check\}[^\d{]+$/.test(pattern);
  if (!mayLead && !mayEnd && tokens.slice(0, -1).some((token) => token.role === "check")) {
    throw refuse("put {check} last, as its scheme requires.");
  }
  const length = tokens.reduce((sum, token) => sum + longestOf(token.texts), 0);
  if (length > MAX_SERIAL_LENGTH) throw refuse(`its serials have ${length} characters. Keep to ${MAX_SERIAL_LENGTH}.`);
  const ambiguous = findAmbiguity(tokens);
  if (ambiguous) {
    throw refuse(
      `a serial could be split in two ways after {${ambiguous.name}}. Put a separator, such as -, after it.`,
    );
  }
  return tokens;
}

/** For a pattern that is about to be pinned. One that is stored already stays valid. */
export function checkLikelySlips(pattern: string): void {
  const has = (name: DateToken): boolean => pattern.includes(`{${name}}`);
  const slip =
    (has("mm") && !has("HH") && "{mm} is the minute, and there is no hour. For the month, write {MM}.") ||
    (/\{HH\}[^{]?\{MM\}/.test(pattern) && !has("dd") && "{MM} is the month. For the minute, write {mm}.") ||
    (has("GGGG") &&
      has("MM") &&
      !has("WW") &&
      "{GGGG} is the year of the week, and differs around New Year. Write {yyyy}.");
  if (slip) throw invalidOption(["The pattern", "pattern"], pattern, slip);
}

/** The pattern whose counter grows past its width. */
export function widened(pattern: string): string {
  return pattern.replace(/\{seq:(\d+)\}/, "{seq:$1+}");
}

/** MOD 11-2 takes digits alone, but writes X for ten. */
function checkAlphabet(scheme: CheckScheme): string {
  return scheme === mod37_36 ? DIGITS_AND_LETTERS : scheme === mod11_2 ? `${DIGITS}X` : DIGITS;
}

function readLiteral(text: string, refuse: Refuse): Token[] {
  if (/[{}]/.test(text)) throw refuse("it has a brace without its partner.");
  return text === "" ? [] : [{ role: "literal", name: text, texts: { values: [text.toUpperCase()] }, isCounted: true }];
}

function readToken(
  piece: string,
  dates: readonly string[],
  parts: PartRules,
  scheme: CheckScheme,
  refuse: Refuse,
): Token {
  const name = piece.slice(1, -1);
  if (/^seq(:|$)/.test(name)) {
    const width = Number(/^seq:([1-9]\d?)\+?$/.exec(name)?.[1] ?? 0);
    if (width < 1 || width > MAX_SEQ_WIDTH) throw refuse(`give {seq:N} a width from 1 to ${MAX_SEQ_WIDTH}.`);
    return {
      role: "seq",
      name: "seq",
      texts: { alphabet: DIGITS, width, ...(name.endsWith("+") && { maxWidth: MAX_SEQ_WIDTH }) },
      isCounted: false,
    };
  }
  if (name === "check")
    return { role: "check", name, texts: { alphabet: checkAlphabet(scheme), width: scheme.width }, isCounted: false };
  if (dates.includes(name)) return { role: "date", name, texts: dateTexts(name as DateToken), isCounted: true };
  const rule = /^[A-Za-z]\w*$/.test(name) && Object.hasOwn(parts, name) ? parts[name] : undefined;
  if (rule) return { role: "part", name, texts: textsOfRule(rule), isCounted: rule.counted !== false };
  if (FISCAL_TOKENS.includes(name as never)) {
    throw refuse(`${piece} is a fiscal year only with the option fiscalYearStart, such as "04-01".`, "fiscalYearStart");
  }
  const hint = suggest(name, [...dates, "check", ...Object.keys(parts)]);
  throw refuse(`${show(piece)} is no token.${hint} For a value of your own, give its width or values in parts.`);
}

function dateTexts(name: DateToken): Texts {
  if (name === "MMM") return { values: MONTHS };
  const range = DATE_RANGES[name];
  if (!range) return { alphabet: DIGITS, width: /^fy/i.test(name) ? (name[0] === "F" ? 4 : 2) : name.length };
  const [first, last] = range;
  return {
    values: Array.from({ length: last - first + 1 }, (_, index) => String(first + index).padStart(name.length, "0")),
  };
}

function checkNames(tokens: Token[], parts: PartRules, refuse: Refuse): void {
  const names = tokens.filter((token) => token.role !== "literal").map((token) => token.name);
  if (!names.includes("seq")) throw refuse("add {seq:N}, the counter, with N digits.");
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated) throw refuse(`it has {${repeated}} twice. Keep one.`);
  const year = names.find((name) => name === "yyyy" || name === "yy");
  if (year && names.includes("WW")) {
    throw refuse(`around New Year a week belongs to another year than {${year}}. Use {GGGG} with {WW}.`);
  }
  const unused = Object.keys(parts).find(
    (name) => !tokens.some((token) => token.role === "part" && token.name === name),
  );
  if (unused !== undefined && names.includes(unused)) throw refuse(`{${unused}} is a token, so rename that part.`);
  if (unused !== undefined) throw refuse(`it has no named part ${show(unused)}. Add it, or drop it from parts.`);
}
