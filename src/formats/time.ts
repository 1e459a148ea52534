import { checkOptionNames, invalidOption, type What } from "../options.js";

/** A Date, Unix ms, a date (UTC), or a date and time with its offset. */
export type TimeInput = Date | number | string;

/** From one instant up to, but without, another. */
export interface TimeSpan {
  from: TimeInput;
  to: TimeInput;
}

/** How a format counts time. */
export interface TimeScale {
  readonly epochMs: number;
  readonly tickMs: number;
  readonly maxTick: number;
}

/** The latest instant that a Date can hold. */
export const MAX_UNIX_MS = 8.64e15;

const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d{1,9})?)? ?(?:Z|UTC|([+-]\d\d)(?::?(\d\d))?))?$/i;

/** `2024/01/31`, `31 Jan 2024` and `January 31, 2024`. */
const TYPED_DATES = [
  /^(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)(?<rest>\D.*)?$/,
  /^(?<day>\d\d?)[ -](?<month>[a-z]{3,9}),?[ -](?<year>\d{4})(?<rest> .*)?$/i,
  /^(?<month>[a-z]{3,9}) (?<day>\d\d?),? (?<year>\d{4})(?<rest> .*)?$/i,
];
const MONTHS = "january february march april may june july august september october november december";

/** Reads a time the same way in every time zone: a time of day without an offset is refused. */
export function toUnixMs(what: What, time: TimeInput): number {
  if (typeof time !== "string") return isoToUnixMs(what, time);
  if (/^\d\d?[-/.]\d\d?[-/.]\d\d/.test(time)) {
    const fix = "Put the year first: give a date such as 2025-01-31, or a date and time with its offset.";
    throw invalidOption(what, time, `the order of day and month is ambiguous. ${fix}`);
  }
  const unixMs = parseTime(asIso(time));
  return isoToUnixMs(what, Math.abs(unixMs) <= MAX_UNIX_MS ? unixMs : time);
}

function asIso(text: string): string {
  const { year, month, day, rest = "" } = TYPED_DATES.map((form) => form.exec(text)?.groups).find(Boolean) ?? {};
  if (!month || !day) return text;
  const number = Number(month) || MONTHS.split(" ").findIndex((name) => name.startsWith(month.toLowerCase())) + 1;
  return `${year}-${String(number).padStart(2, "0")}-${day.padStart(2, "0")}${rest}`;
}

/** As `toUnixMs`, with dates in ISO 8601 alone, which keeps the bundle of one format small. */
export function isoToUnixMs(what: What, time: TimeInput): number {
  const unixMs = typeof time === "string" ? parseTime(time) : time instanceof Date ? time.getTime() : time;
  if (Number.isInteger(unixMs) && Math.abs(unixMs) <= MAX_UNIX_MS) return unixMs;
  throw invalidOption(
    what,
    time,
    "give Unix ms, a date such as 2025-01-01, or a date and time with its offset, such as 2025-01-01T08:00:00+08:00.",
  );
}

function parseTime(text: string): number {
  if (/^-?\d+$/.test(text)) return Number(text);
  const [, date, minute = "00:00", second = ":00", offsetHours = "+00", offsetMinutes = "00"] =
    ISO_TIME.exec(text) ?? [];
  // Date.parse rolls the 30th of February over into March.
  if (date === undefined || !new Date(date).toJSON()?.startsWith(date)) return Number.NaN;
  return Date.parse(`${date}T${minute}${second}${offsetHours}:${offsetMinutes}`);
}

export function isoTime(unixMs: number): string {
  return new Date(Math.max(-MAX_UNIX_MS, Math.min(unixMs, MAX_UNIX_MS))).toISOString();
}

/** The first tick that starts in the span and the first that starts after it, each from 0 to `maxTick + 1`. */
export function ticksOfSpan(span: TimeSpan, { epochMs, tickMs, maxTick }: TimeScale): [number, number] {
  checkOptionNames("range", span, ["from", "to"]);
  const [from, to] = [toUnixMs("from", span.from), toUnixMs("to", span.to)];
  if (to < from) throw invalidOption("to", span.to, `that is before from (${isoTime(from)}). Swap the two.`);
  const firstTickFrom = (unixMs: number): number =>
    Math.min(Math.max(0, Math.ceil((unixMs - epochMs) / tickMs)), maxTick + 1);
  return [firstTickFrom(from), firstTickFrom(to)];
}
