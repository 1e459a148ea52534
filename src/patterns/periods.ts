// When a count starts again. A day is held as its midnight in UTC, whatever the pattern's zone.
import { invalidOption } from "../options.js";
import { DAY_MS, type DateToken, mondayOf, monthsSince } from "./calendar.js";

/** From the longest period to the shortest. */
export const RESETS = ["never", "year", "fiscal-year", "quarter", "month", "week", "day"] as const;

export type Reset = (typeof RESETS)[number];

/** The date tokens that a text shows. */
export type ShownDate = Readonly<Partial<Record<DateToken, number>>>;

/** The tokens that each period needs, for a message. */
export const TOKENS_NEEDED: Record<Reset, string> = {
  never: "nothing",
  year: "{yyyy} or {yy}",
  "fiscal-year": "{FY} or {fy}",
  quarter: "a year and {Q}",
  month: "a year and {MM}",
  week: "{GGGG} and {WW}",
  day: "a year, {MM} and {dd}",
};

export function readFiscalYearStart(value: unknown): string {
  const isDay = typeof value === "string" && /^\d\d-\d\d$/.test(value);
  if (isDay && new Date(`2001-${value}`).toJSON()?.startsWith(`2001-${value}`)) return value;
  throw invalidOption(
    "fiscalYearStart",
    value,
    'give a month and a day that every year has, such as "04-01" for 1 April.',
  );
}

/** The first date of the period that holds a day, as in `2026-04-01`. For `never` it is empty. */
export function periodOf(day: number, reset: Reset, fiscalYearStart = "01-01"): string {
  if (reset === "never") return "";
  const date = new Date(reset === "week" ? mondayOf(day) : day).toISOString().slice(0, 10);
  if (reset === "day" || reset === "week") return date;
  if (reset === "month") return `${date.slice(0, 8)}01`;
  if (reset === "quarter") {
    const [year, month, dd] = date.split("-").map(Number) as [number, number, number];
    return quarterStart(year, Math.floor(monthsSince(fiscalYearStart, month, dd) / 3), fiscalYearStart);
  }
  const first = reset === "year" ? "01-01" : fiscalYearStart;
  return `${String(Number(date.slice(0, 4)) - (date.slice(5) < first ? 1 : 0)).padStart(4, "0")}-${first}`;
}

function quarterStart(year: number, quartersOn: number, yearStart: string): string {
  const [month, day] = yearStart.split("-").map(Number) as [number, number];
  return new Date(Date.UTC(year, month - 1 + 3 * quartersOn, day)).toISOString().slice(0, 10);
}

/** With the month and the day that its other tokens give. */
export function withMonthAndDay(date: ShownDate): ShownDate {
  const year = date.yyyy ?? inCentury(date.yy);
  const day = date.DDD !== undefined && year !== undefined ? new Date(Date.UTC(year, 0, date.DDD)) : undefined;
  const [MM, dd] = [date.M ?? date.MMM ?? (day && day.getUTCMonth() + 1), day?.getUTCDate()];
  return { ...(MM && { MM }), ...(dd && { dd }), ...date };
}

/** The year in which the fiscal year begins, as each fiscal token gives it. Two digits are read as 2000 to 2099. */
export function fiscalYearsOf({ FY, fy, "FY+1": NEXT, "fy+1": next }: ShownDate): number[] {
  const years = [FY, NEXT && NEXT - 1, inCentury(fy), inCentury(next === undefined ? next : (next + 99) % 100)];
  return years.filter((year) => year !== undefined);
}

/** The period of every text that shows this date. Whether there is one depends on the tokens, not on their values. */
export function periodShown(date: ShownDate, reset: Reset, fiscalYearStart = "01-01"): string | undefined {
  if (reset === "never") return "";
  const { GGGG, WW, Q, MM, dd } = withMonthAndDay(date);
  const [firstMonth, firstDay] = fiscalYearStart.split("-").map(Number) as [number, number];
  const [fiscalYear] = fiscalYearsOf(date);
  // A fiscal year that begins in the middle of a month has that month twice.
  const isPlaced = MM !== undefined && (dd !== undefined || firstDay === 1);
  const isEarly = isPlaced && (MM - firstMonth || (dd ?? 1) - firstDay) < 0;
  const isCalendarYear = fiscalYearStart === "01-01";
  const fromFiscal =
    fiscalYear !== undefined && (isPlaced || isCalendarYear) ? fiscalYear + Number(isEarly) : undefined;
  const year = date.yyyy ?? fromFiscal ?? inCentury(date.yy);
  const of = (day: number): string => periodOf(day, reset, fiscalYearStart);

  if (reset === "fiscal-year" && fiscalYear !== undefined) return of(Date.UTC(fiscalYear, firstMonth - 1, firstDay));
  const yearOfQuarter = isCalendarYear ? year : fiscalYear;
  if (reset === "quarter" && Q !== undefined && yearOfQuarter !== undefined)
    return quarterStart(yearOfQuarter, Q - 1, fiscalYearStart);
  if (reset === "week" && GGGG !== undefined && WW !== undefined)
    return of(Date.UTC(GGGG, 0, 4) + (WW - 1) * 7 * DAY_MS);
  // Both ends of that month have one text, and so one count: that of the month in which the fiscal year begins.
  if (reset === "month" && year === undefined && fiscalYear !== undefined && MM !== undefined)
    return of(Date.UTC(fiscalYear + Number(MM < firstMonth), MM - 1));
  const isEnough =
    reset === "year" ||
    (reset === "fiscal-year" && (isPlaced || isCalendarYear)) ||
    (reset === "quarter" && isPlaced) ||
    (MM !== undefined && (reset === "month" || dd !== undefined));
  return year !== undefined && isEnough ? of(Date.UTC(year, (MM ?? 1) - 1, dd ?? 1)) : undefined;
}

function inCentury(year: number | undefined): number | undefined {
  return year === undefined ? undefined : 2000 + year;
}
