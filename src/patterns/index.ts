// The pattern language of serials and gapless series. It does no I/O, and reads no clock.

import { CHECK_SCHEMES, type CheckSchemeName } from "../encodings/check-schemes.js";
import { HapaxError } from "../errors.js";
import { utf8Of } from "../formats/bytes.js";
import { type TimeInput, toUnixMs } from "../formats/time.js";
import { invalidOption, toChoice, toInteger } from "../options.js";
import { Calendar, type DateDigits, type DateToken, FISCAL_TOKENS, numberIn } from "./calendar.js";
import { normalizeParts, type PartRules, type PartValues, readParts } from "./parts.js";
import { periodShown, RESETS, type Reset, readFiscalYearStart, TOKENS_NEEDED } from "./periods.js";
import { type ParsedSerial, type PatternDefinition, Template } from "./template.js";

export { checkLikelySlips, widened } from "./pattern.js";
export { RESETS } from "./periods.js";
export type { ParsedSerial, PartRules, PartValues, PatternDefinition, Reset };

export interface PatternOptions {
  /** Such as `"ORD-{yyyy}{MM}{dd}-{seq:6}{check}"`. With `{seq:4+}` the counter grows past its four digits. */
  pattern?: string;
  /**
   * A rule for each named part of the pattern, such as `{ brand: { values: ["AB", "CD"] }, model: { width: 4 } }`.
   * Values may be added later.
   */
  parts?: PartRules;
  /** The scheme of `{check}`. Default `"damm"`. */
  check?: CheckSchemeName;
  /** The IANA zone whose calendar the date tokens show. Required if there are any. */
  timeZone?: string;
  /** The first number of each count. Default 1. */
  start?: number;
  /** When the count starts again. The date tokens must show that period. Default: when the date that they show changes. */
  reset?: Reset;
  /** The month and day, such as `"04-01"`. It makes `{FY}`, `{fy}`, `{FY+1}` and `{fy+1}` tokens. */
  fiscalYearStart?: string;
}

/** All of a text but its number. */
export interface Slot {
  /** The call's time. For a bare date, when that date begins in the pattern's zone. */
  readonly unixMs: number;
  /** Its date in the pattern's zone, such as `2026-12-25`. */
  readonly date: string;
  /** The first date of its period of `Pattern.reset`, such as `2026-04-01`. Empty for `never`. */
  readonly period: string;
  /** In upper case, in the order of the pattern. */
  readonly parts: PartValues;
  /** Those that have counts of their own. */
  readonly countedParts: PartValues;
  /** What a serial's counter belongs to. It follows from the text alone, so no clock can make a text repeat. */
  readonly counterText: string;
  /** The date's share of `counterText`. */
  readonly dateText: string;
  /** `seq` must be from `start` to `max`. */
  readonly write: (seq: number) => string;
  /** The text on each side of the number. Undefined if it has a check, which depends on the number. */
  readonly sides: () => [before: string, after: string] | undefined;
}

/** Unix seconds, or a date written as 20260331, would be read as ms in the early 1970s. */
const LEAST_UNIX_MS = 1e11;
/** `new Date` of Unix seconds, or of null, lies below this: in the first months of 1970. */
const LEAST_DATE_MS = 1e10;

/** Whether a time that is valid names a day, and no instant. */
export function isBareDate(time: TimeInput | undefined): boolean {
  return typeof time === "string" && !/^-?\d+$|:/.test(time);
}

export class Pattern {
  readonly definition: PatternDefinition;
  /** The option, or else the shortest period that the date tokens determine. */
  readonly reset: Reset;
  readonly start: number;
  /** The last number that fits. */
  readonly max: number;
  /** How many digits a number has before it grows. */
  readonly width: number;
  readonly #template: Template;
  readonly #calendar: Calendar;
  readonly #shown: DateToken[];
  #last: { digits: DateDigits; period: string; dateText: string } | undefined;

  /** Checks the options. Any that it does not know are left for the caller to refuse. */
  constructor(options: PatternOptions) {
    const { pattern, timeZone, check = "damm", parts = {}, start = 1, reset, fiscalYearStart } = options;
    this.start = toInteger("start", start, 0, Number.MAX_SAFE_INTEGER);
    this.definition = {
      pattern: pattern as string,
      parts: normalizeParts(parts),
      check: toChoice("check", check, Object.keys(CHECK_SCHEMES) as CheckSchemeName[]),
      timeZone: timeZone === undefined ? "UTC" : timeZone,
      ...(this.start !== 1 && { start: this.start }),
      ...(reset !== undefined && { reset: toChoice("reset", reset, RESETS) }),
      ...(fiscalYearStart !== undefined && { fiscalYearStart: readFiscalYearStart(fiscalYearStart) }),
    };
    const template = new Template(this.definition);
    this.#template = template;
    this.#calendar = new Calendar(this.definition.timeZone, fiscalYearStart);
    this.#shown = template.tokens.filter(({ role }) => role === "date").map(({ name }) => name as DateToken);
    [this.width, this.max] = [template.seqWidth, 10 ** template.maxSeqWidth - 1];
    if (timeZone === undefined && this.hasDate) {
      throw new HapaxError("INVALID_OPTION", 'The pattern has a date, so give timeZone, such as "UTC".', {
        option: "timeZone",
      });
    }
    if (check !== "damm" && !pattern?.includes("{check}"))
      throw invalidOption("check", check, "add {check} to the pattern.");
    if (this.start > this.max) {
      throw invalidOption("start", start, `it does not fit {seq:${this.width}}. Add digits, or a + after the width.`);
    }
    this.reset = this.#checkReset();
  }

  get hasDate(): boolean {
    return this.#shown.length > 0;
  }

  /** A regular expression for its texts, in upper case. */
  get shape(): string {
    return this.#template.shape;
  }

  /** No `counterText` has more bytes of UTF-8. */
  get counterTextBytes(): number {
    const bytesOf = (text: string): number => utf8Of(text).length;
    const { reset } = this.definition;
    const sizes = this.#template.tokens.map(({ role, name, texts, isCounted }) => {
      if (!isCounted || (reset && role !== "part")) return 0;
      if (role === "literal") return bytesOf(name);
      return ("values" in texts ? Math.max(...texts.values.map(bytesOf)) : texts.width) + (reset ? 1 : 0);
    });
    return sizes.reduce((sum, size) => sum + size, reset ? "2026-01-01".length : 0);
  }

  /** Checks what a call gives. With no `time` it is `nowMs`. */
  slot(given: { time?: TimeInput | undefined; parts?: PartValues | undefined }, nowMs: number): Slot {
    const template = this.#template;
    const unixMs = given.time === undefined ? nowMs : this.#readTime(given.time);
    const digits = this.#calendar.read(unixMs);
    const parts = readParts(template.tokens, given.parts);
    const frame = template.frame(digits, parts);
    const { period, dateText } = this.#periodAt(digits);
    const countedParts = this.#counted(parts);
    const counterText = this.definition.reset ? this.#counterText(dateText, countedParts) : template.countedText(frame);
    const date = `${digits.yyyy}-${digits.MM}-${digits.dd}`;
    const write = (seq: number): string => template.write(frame, seq);
    return {
      unixMs,
      date,
      period,
      parts,
      countedParts,
      counterText,
      dateText,
      write,
      sides: () => template.sides(frame),
    };
  }

  /** The count that is in use at a time. Undefined if it depends on a call's parts. */
  countAt(nowMs: number): Pick<Slot, "counterText" | "dateText"> | undefined {
    if (Object.keys(this.#counted(this.definition.parts)).length > 0) return undefined;
    const digits = this.#calendar.read(nowMs);
    const { dateText } = this.#periodAt(digits);
    const text = this.#template.countedText(this.#template.frame(digits, {}));
    return { dateText, counterText: this.definition.reset ? dateText : text };
  }

  /** Gives a test of whether a `counterText` is of that time, whatever its parts. */
  countsAt(nowMs: number): (counterText: string) => boolean {
    const digits = this.#calendar.read(nowMs);
    const [{ period }, shape] = [this.#periodAt(digits), this.#template.countedShape(digits)];
    return (text) => (this.definition.reset ? text.startsWith(period) : shape.test(text.toUpperCase()));
  }

  /** Forgives letter case and spaces around, and otherwise throws INVALID_ID. */
  parse(text: string): ParsedSerial {
    return this.#template.parse(text);
  }

  /** The `counterText` of the slot that wrote a text. */
  counterTextOf(text: string): string {
    const { reset, fiscalYearStart } = this.definition;
    const { date, parts } = this.parse(text);
    if (!reset) return this.#template.countedText(text);
    return this.#counterText(periodShown(date, reset, fiscalYearStart) as string, this.#counted(parts));
  }

  #counted<Value>(parts: Readonly<Record<string, Value>>): Record<string, Value> {
    return Object.fromEntries(Object.entries(parts).filter(([name]) => this.definition.parts[name]?.counted !== false));
  }

  #counterText(period: string, parts: PartValues): string {
    return [period, ...Object.values(parts)].filter(Boolean).join(",");
  }

  #periodAt(digits: DateDigits): { period: string; dateText: string } {
    if (this.#last?.digits !== digits) {
      const { reset, fiscalYearStart } = this.definition;
      const shown = this.#shown.map((name) => [name, numberIn(name, digits[name])]);
      const period = periodShown(Object.fromEntries(shown), this.reset, fiscalYearStart) as string;
      this.#last = { digits, period, dateText: reset ? period : this.#shown.map((name) => digits[name]).join("") };
    }
    return this.#last;
  }

  #checkReset(): Reset {
    const { reset, fiscalYearStart } = this.definition;
    if (reset === "fiscal-year" && !fiscalYearStart) {
      throw invalidOption(
        ["reset", "fiscalYearStart"],
        reset,
        'say when that year begins with fiscalYearStart, such as "04-01".',
      );
    }
    if (fiscalYearStart && reset !== "fiscal-year" && !FISCAL_TOKENS.some((name) => this.#shown.includes(name))) {
      throw invalidOption("fiscalYearStart", fiscalYearStart, 'add {FY} to the pattern, or give reset: "fiscal-year".');
    }
    if (Number(fiscalYearStart?.slice(3)) > 28 && (reset === "quarter" || this.#shown.includes("Q"))) {
      throw invalidOption("fiscalYearStart", fiscalYearStart, "quarters need a day that every month has.");
    }
    const sample = Object.fromEntries(this.#shown.map((name) => [name, 1]));
    const isShown = (each: Reset): boolean =>
      (each !== "fiscal-year" || !!fiscalYearStart) && periodShown(sample, each, fiscalYearStart) !== undefined;
    if (!reset || isShown(reset)) return reset ?? (RESETS.findLast(isShown) as Reset);
    const problem = `the pattern does not show which ${reset.replace("-", " ")} it is, so a text would come again`;
    throw invalidOption("reset", reset, `${problem}. Put ${TOKENS_NEEDED[reset]} in it.`);
  }

  #readTime(time: TimeInput): number {
    const read = toUnixMs("time", time);
    const isNumber = typeof time === "number" || (typeof time === "string" && /^-?\d+$/.test(time));
    if (isNumber ? Math.abs(read) < LEAST_UNIX_MS : time instanceof Date && read >= 0 && read < LEAST_DATE_MS) {
      const fix = "it seems to be made from Unix seconds or null. Multiply seconds by 1000, or give the date as text.";
      throw invalidOption("time", time, fix);
    }
    if (read < Date.UTC(1900, 0) || read >= Date.UTC(9998, 0)) {
      throw invalidOption("time", time, "give a time in the years 1900 to 9997.");
    }
    const unixMs = isBareDate(time) ? this.#calendar.startOf(read) : read;
    const digits = this.#calendar.read(unixMs);
    const shows = (...names: DateToken[]): boolean => names.some((name) => this.#shown.includes(name));
    const year = shows("fy", "fy+1") ? digits.FY : digits.yyyy;
    if (shows("yy", "fy", "fy+1") && !shows("yyyy", "FY", "FY+1") && !year.startsWith("20")) {
      throw invalidOption("time", time, "a year of two digits stands for 2000 to 2099. Give a time in those years.");
    }
    return unixMs;
  }
}
