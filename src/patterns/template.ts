import type { CheckScheme } from "../encodings/check-digits.js";
import { CHECK_SCHEMES, type CheckSchemeName } from "../encodings/check-schemes.js";
import type { HapaxError } from "../errors.js";
import { invalidId } from "../options.js";
import { show } from "../text.js";
import { type DateDigits, type DateToken, numberIn } from "./calendar.js";
import type { PartRules, PartValues } from "./parts.js";
import { MAX_SERIAL_LENGTH, tokenize } from "./pattern.js";
import { fiscalYearsOf, type Reset, withMonthAndDay } from "./periods.js";
import { DIGITS, groupOf, longestOf, type Texts, type Token } from "./token.js";

/** What a serial is made of. */
export interface ParsedSerial {
  /** The serial as it was issued. */
  text: string;
  seq: number;
  /** The date tokens that the pattern has, such as `{ yyyy: 2026, MM: 12, dd: 25 }`. `MMM` is a number too. */
  date: Partial<Record<DateToken, number>>;
  /** The named parts, in upper case. */
  parts: Record<string, string>;
  check?: string;
}

/** The options as they are pinned. The last three are there only when they are used. */
export interface PatternDefinition {
  readonly pattern: string;
  readonly parts: PartRules;
  readonly check: CheckSchemeName;
  readonly timeZone: string;
  readonly start?: number;
  readonly reset?: Reset;
  readonly fiscalYearStart?: string;
}

/** Room for the spaces around a pasted serial. */
const MAX_INPUT_LENGTH = 4 * MAX_SERIAL_LENGTH;

/** Writes and reads the serials of one pattern. A serial is held as pieces, one for each token. */
export class Template {
  readonly tokens: readonly Token[];
  /** The least and the most digits of the counter. */
  readonly seqWidth: number;
  readonly maxSeqWidth: number;
  /** A regular expression for its serials, in upper case. */
  readonly shape: string;
  readonly #start: number;
  readonly #pattern: string;
  readonly #scheme: CheckScheme;
  readonly #seqAt: number;
  readonly #checkAt: number;
  readonly #shape: RegExp;

  constructor({ pattern, parts, check, start = 1, fiscalYearStart }: PatternDefinition) {
    this.#start = start;
    this.#pattern = pattern;
    this.#scheme = CHECK_SCHEMES[check];
    this.tokens = tokenize(pattern, parts, this.#scheme, fiscalYearStart !== undefined);
    this.#seqAt = this.tokens.findIndex((token) => token.role === "seq");
    this.#checkAt = this.tokens.findIndex((token) => token.role === "check");
    const digits = (this.tokens[this.#seqAt] as Token).texts as Extract<Texts, { width: number }>;
    [this.seqWidth, this.maxSeqWidth] = [digits.width, longestOf(digits)];
    this.shape = this.tokens.map((token) => groupOf(token.texts)).join("");
    this.#shape = new RegExp(`^${this.shape}$`);
  }

  /** The pieces with the counter and the check left empty, and so the date if none is given. */
  frame(date: DateDigits | undefined, parts: PartValues): string[] {
    return this.tokens.map(({ role, name }) => {
      if (role === "date") return date?.[name as DateToken] ?? "";
      return role === "part" ? (parts[name] as string) : role === "literal" ? name : "";
    });
  }

  write(frame: readonly string[], seq: number): string {
    const pieces = frame.with(this.#seqAt, String(seq).padStart(this.seqWidth, "0"));
    if (this.#checkAt >= 0) pieces[this.#checkAt] = this.#checkOf(pieces);
    return pieces.join("");
  }

  sides(frame: readonly string[]): [before: string, after: string] | undefined {
    if (this.#checkAt >= 0) return undefined;
    return [frame.slice(0, this.#seqAt).join(""), frame.slice(this.#seqAt + 1).join("")];
  }

  /** What its count belongs to: a serial, or a frame, without its counter, its check and the parts that are not counted. */
  countedText(serial: string | readonly string[]): string {
    const pieces = typeof serial === "string" ? this.#split(serial) : serial;
    return pieces.filter((_, index) => this.tokens[index]?.isCounted).join("");
  }

  /** Matches the `countedText` of every serial of a date, in upper case. */
  countedShape(date: DateDigits): RegExp {
    const groups = this.tokens.map(({ role, name, texts, isCounted }) =>
      isCounted ? (role === "date" ? date[name as DateToken] : groupOf(texts)) : "",
    );
    return new RegExp(`^${groups.join("")}$`);
  }

  parse(input: string): ParsedSerial {
    const pieces = this.#split(input);
    const check = pieces[this.#checkAt];
    if (check !== undefined && check !== this.#checkOf(pieces))
      throw this.#invalid(input, "its check fails, so look for a typing slip", "check");
    const parsed: ParsedSerial = { text: pieces.join(""), seq: Number(pieces[this.#seqAt]), date: {}, parts: {} };
    for (const [index, { role, name }] of this.tokens.entries()) {
      if (role === "date") parsed.date[name as DateToken] = numberIn(name as DateToken, pieces[index] as string);
      if (role === "part") parsed.parts[name] = pieces[index] as string;
    }
    if (parsed.seq < this.#start) throw this.#invalid(input, `counters start at ${this.#start}`);
    if (!isRealDate(parsed.date)) throw this.#invalid(input, "there is no such date");
    return check === undefined ? parsed : { ...parsed, check };
  }

  #split(input: string): string[] {
    const isText = typeof input === "string" && input.length <= MAX_INPUT_LENGTH;
    const match = isText ? this.#shape.exec(input.trim().toUpperCase()) : null;
    if (!match) throw this.#invalid(input, "it has another shape");
    return this.tokens.map(({ role, name }, index) => (role === "literal" ? name : (match[index + 1] as string)));
  }

  #invalid(input: string, problem: string, option?: "check"): HapaxError {
    return invalidId(input, `a serial of the pattern ${show(this.#pattern)}`, `${problem}.`, option);
  }

  /** The check makes the serial's digits (and letters, if the scheme takes them) valid as they stand, itself included. */
  #checkOf(pieces: readonly string[]): string {
    const scheme = this.#scheme;
    const unchecked = scheme.takesLetters ? /[^0-9A-Z]/g : /\D/g;
    const [before, after] = [pieces.slice(0, this.#checkAt), pieces.slice(this.#checkAt + 1)].map((side) =>
      side.join("").toUpperCase().replace(unchecked, ""),
    ) as [string, string];
    if (after === "") return scheme.compute(before);
    return [...DIGITS].find((digit) => scheme.isValid(before + digit + after)) as string;
  }
}

/** Without a year, the 29th of February may be real. */
function isRealDate(date: ParsedSerial["date"]): boolean {
  const { yyyy, yy, MM, dd, M = MM, MMM = MM, DDD = 1 } = withMonthAndDay(date);
  const year = 2000 + ((yyyy ?? yy ?? 0) % 400);
  if (M !== MM || MMM !== MM || new Date(Date.UTC(year, 0, DDD)).getUTCFullYear() !== year) return false;
  if (new Set(fiscalYearsOf(date).map((year) => year % 100)).size > 1) return false;
  if (MM === undefined || dd === undefined) return true;
  return new Date(Date.UTC(year, MM - 1, dd)).getUTCDate() === dd;
}
