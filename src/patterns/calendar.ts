import { invalidOption } from "../options.js";

/** A part that is declared with one of these names stays a part. */
export const YIELDING_TOKENS = ["M", "MMM", "DDD", "Q"] as const;

export const DATE_TOKENS = ["yyyy", "yy", "MM", "dd", "HH", "mm", "GGGG", "WW", "M", "MMM", "DDD", "Q"] as const;

export const MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"];

/** The year in which the fiscal year begins, and the next. They are tokens only with `fiscalYearStart`. */
export const FISCAL_TOKENS = ["FY", "fy", "FY+1", "fy+1"] as const;

export type DateToken = (typeof DATE_TOKENS)[number] | (typeof FISCAL_TOKENS)[number];

/** Each date token's digits. */
export type DateDigits = Readonly<Record<DateToken, string>>;

const MINUTE_MS = 60_000;
export const DAY_MS = 86_400_000;

/** A formatter takes tens of kB, and each tenant may have a pattern of its own. There are about 600 zones. */
const formatters = new Map<string, Intl.DateTimeFormat>();

function formatterOf(timeZone: string): Intl.DateTimeFormat {
  const formatter = formatters.get(timeZone) ?? newFormatter(timeZone);
  if (formatters.size < 1000) formatters.set(timeZone, formatter);
  return formatter;
}

function newFormatter(timeZone: string): Intl.DateTimeFormat {
  try {
    const numeric = "numeric";
    const fields = { year: numeric, month: numeric, day: numeric, hour: numeric, minute: numeric } as const;
    if (typeof timeZone === "string")
      return new Intl.DateTimeFormat("en-US", { timeZone, hourCycle: "h23", ...fields });
  } catch {
    // Refused below.
  }
  throw invalidOption("timeZone", timeZone, 'give an IANA name, such as "Asia/Shanghai" or "UTC".');
}

/** One spelling for a zone that has several. It differs between runtimes, so it is compared and never stored. */
export function canonicalZone(timeZone: string): string {
  return formatterOf(timeZone).resolvedOptions().timeZone;
}

/** The wall clock of a time zone. */
export class Calendar {
  readonly #formatter: Intl.DateTimeFormat;
  readonly #fiscalYearStart: string;
  #lastRead: { minute: number; digits: DateDigits } | undefined;
  #lastDay: { day: number; unixMs: number } | undefined;

  constructor(timeZone: string, fiscalYearStart = "01-01") {
    this.#formatter = formatterOf(timeZone);
    this.#fiscalYearStart = fiscalYearStart;
  }

  /** Within one minute it gives the same object. */
  read(unixMs: number): DateDigits {
    const minute = Math.floor(unixMs / MINUTE_MS);
    if (this.#lastRead?.minute !== minute) {
      this.#lastRead = { minute, digits: digitsOf(this.#formatter.formatToParts(unixMs), this.#fiscalYearStart) };
    }
    return this.#lastRead.digits;
  }

  /** When a date, given as its midnight in UTC, begins here. It is searched for, as a zone may skip its midnight. */
  startOf(day: number): number {
    if (this.#lastDay?.day !== day) {
      let [before, within] = [day - DAY_MS, day + DAY_MS];
      while (within - before > MINUTE_MS) {
        const middle = before + Math.floor((within - before) / 2 / MINUTE_MS) * MINUTE_MS;
        if (dayOf(this.read(middle)) < day) before = middle;
        else within = middle;
      }
      this.#lastDay = { day, unixMs: within };
    }
    return this.#lastDay.unixMs;
  }
}

/** What a date token's text stands for. */
export function numberIn(token: DateToken, text: string): number {
  return token === "MMM" ? MONTHS.indexOf(text) + 1 : Number(text);
}

/** The whole months since the year began on `yearStart`, such as `04-06`. Negative before that day. */
export function monthsSince(yearStart: string, month: number, day: number): number {
  return month - Number(yearStart.slice(0, 2)) - Number(day < Number(yearStart.slice(3)));
}

/** A date as its midnight in UTC. */
export function dayOf({ yyyy, MM, dd }: DateDigits): number {
  return Date.UTC(Number(yyyy), Number(MM) - 1, Number(dd));
}

/** ISO 8601: a week runs from Monday, and belongs to the year that its Thursday is in. */
export function mondayOf(day: number): number {
  return day - ((new Date(day).getUTCDay() + 6) % 7) * DAY_MS;
}

function digitsOf(parts: Intl.DateTimeFormatPart[], fiscalYearStart: string): DateDigits {
  const read = (type: string): number => Number(parts.find((part) => part.type === type)?.value);
  const pad = (value: number, width: number): string => String(value % 10 ** width).padStart(width, "0");
  const [year, MM, dd] = [read("year"), pad(read("month"), 2), pad(read("day"), 2)];
  const day = Date.UTC(year, Number(MM) - 1, Number(dd));
  const thursday = mondayOf(day) + 3 * DAY_MS;
  const weekYear = new Date(thursday).getUTCFullYear();
  const fiscalYear = `${MM}-${dd}` < fiscalYearStart ? year - 1 : year;
  return {
    yyyy: pad(year, 4),
    yy: pad(year, 2),
    MM,
    M: String(Number(MM)),
    MMM: MONTHS[Number(MM) - 1] as string,
    dd,
    DDD: pad((day - Date.UTC(year, 0, 0)) / DAY_MS, 3),
    Q: String(Math.floor(((monthsSince(fiscalYearStart, Number(MM), Number(dd)) + 12) % 12) / 3) + 1),
    HH: pad(read("hour"), 2),
    mm: pad(read("minute"), 2),
    GGGG: pad(weekYear, 4),
    WW: pad(Math.floor((thursday - Date.UTC(weekYear, 0, 1)) / (7 * DAY_MS)) + 1, 2),
    FY: pad(fiscalYear, 4),
    fy: pad(fiscalYear, 2),
    "FY+1": pad(fiscalYear + 1, 4),
    "fy+1": pad(fiscalYear + 1, 2),
  };
}
