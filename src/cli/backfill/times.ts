// Times as databases and spreadsheets write them. Nothing that could be read in two ways is read in silence.
import { DateTime, IANAZone, type TokenParser } from "luxon";
import { invalidOption } from "../../options.js";
import { DAY_MS } from "../../patterns/calendar.js";

export interface TimeFlags {
  timeZone?: string;
  dateOrder?: "dmy" | "mdy";
  unixSeconds?: boolean;
  missingTime?: string;
}

// In Luxon's tokens, for a whole hour, as `tidy` leaves it.
const DATES = [
  ...["yyyy-M-d", "yyyy/M/d", "yyyy.M.d", "d-MMM-yyyy", "d MMM yyyy", "d MMMM yyyy", "MMM d yyyy", "MMMM d yyyy"],
  ...["EEE MMM d yyyy", "EEE d MMM yyyy"],
];
const DATES_BY_ORDER = { dmy: ["d/M/yyyy", "d.M.yyyy", "d-M-yyyy"], mdy: ["M/d/yyyy", "M.d.yyyy", "M-d-yyyy"] };
const CLOCKS = ["H:mm", "h:mma"];
const OFFSETS = ["ZZ", "ZZZ", ""];
const TWITTER = "EEE MMM d H:mmZZZ yyyy";

const LOCALE = "en-US";
const MISSING = /^(?:|\\N|NULL|0000-00-00.*)$/i;
const PAST_THE_HOUR = /(?<=\d)(?<!24):([0-5]\d)(?::([0-5]\d)(?:[.,](\d{1,9}))?)?/;
const MINUTE_MS = 60_000;
const MAX_OFFSET_MINUTES = 16 * 60;

/** Takes out what says nothing: commas, spaces, and the name of a zone beside its offset. */
function tidy(text: string): string {
  return text
    .replace(/(?<=[+-]\d{4}) (?:[A-Z]{2,5}|[+-]\d+|\(.*\))$|\s*(?:GMT|UTC)(?=[+-])|\s+(?=[+-]\d|[AP]M\b)/gi, "")
    .replace(/\s*(?:Z|UTC|GMT)$/i, "+00")
    .replace(/(?<=\d)T|,?\s+/gi, " ");
}

export class TimeReader {
  /** How many times fell in an hour that the zone's clocks skip or repeat. */
  doubtful = 0;
  readonly #flags: TimeFlags;
  readonly #zone: IANAZone | undefined;
  readonly #missingMs: number | undefined;
  /** The last that fitted comes first. */
  readonly #formats: { format: string; parser?: TokenParser }[];
  /** Luxon is slow, so it reads each hour once. Without an offset, `ms` is as if the hour were in UTC. */
  readonly #hours = new Map<string, { ms: number; hasOffset: boolean }>();
  readonly #offsets = new Map<number, number>();

  constructor(flags: TimeFlags = {}) {
    const { timeZone, dateOrder, missingTime } = flags;
    this.#flags = flags;
    this.#zone = timeZone === undefined ? undefined : IANAZone.create(timeZone);
    if (this.#zone?.isValid === false)
      throw invalidOption("--time-zone", timeZone, "give an IANA name, such as Europe/Berlin or UTC.");
    const dates = [...DATES, ...(dateOrder ? DATES_BY_ORDER[dateOrder] : [])];
    const clocks = ["", ...CLOCKS.flatMap((clock) => OFFSETS.map((offset) => ` ${clock}${offset}`))];
    const formats = [...dates.flatMap((date) => clocks.map((clock) => date + clock)), TWITTER];
    this.#formats = formats.map((format) => ({ format }));
    this.#missingMs = missingTime === undefined ? undefined : this.read(missingTime, "--missing-time");
  }

  /** In Unix ms. */
  read(text: string, what = "The time"): number {
    const { unixSeconds } = this.#flags;
    const refuse = (fix: string): Error => invalidOption(what, text, fix);
    if (MISSING.test(text)) {
      if (this.#missingMs !== undefined) return this.#missingMs;
      throw refuse("every row needs one. Fill it in, or give such rows a time with --missing-time.");
    }
    if (unixSeconds && /^\d{9,10}(?:\.\d+)?$/.test(text)) return Math.floor(Number(`${text}e3`));
    if (!unixSeconds && /^\d{12,13}$/.test(text)) return Number(text);
    if (/^\d+(?:[.,]\d+)?(?:E\+?\d+)?$/i.test(text))
      throw refuse("a number must be Unix ms, or seconds with --unix-seconds. Export any other as a date and time.");
    const [past = "", minutes = 0, seconds = 0, fraction = ""] = PAST_THE_HOUR.exec(text) ?? [];
    const hour = past ? text.replace(past, ":00") : text;
    const start = this.#hours.get(hour) ?? this.#parse(hour, refuse);
    const ms = start.ms + Number(minutes) * MINUTE_MS + Number(seconds) * 1000 + Number(`${fraction}000`.slice(0, 3));
    if (start.hasOffset) return ms;
    if (!this.#zone) throw refuse("it has no offset. Say where it is from, as with --time-zone UTC.");
    return this.#inZone(this.#zone, ms);
  }

  #parse(hour: string, refuse: (fix: string) => Error): { ms: number; hasOffset: boolean } {
    const text = tidy(hour);
    for (const [index, entry] of this.#formats.entries()) {
      entry.parser ??= DateTime.buildFormatParser(entry.format, { locale: LOCALE });
      const time = DateTime.fromFormatParser(text, entry.parser, { locale: LOCALE, zone: "utc", setZone: true });
      if (!time.isValid) continue;
      if (Math.abs(time.offset) >= MAX_OFFSET_MINUTES) throw refuse("no zone has that offset.");
      if (index > 0) this.#formats.unshift(...this.#formats.splice(index, 1));
      const start = { ms: time.toMillis(), hasOffset: entry.format.includes("Z") };
      this.#hours.set(hour, start);
      return start;
    }
    if (!this.#flags.dateOrder && /^\d\d?[-/.]\d\d?[-/.]\d{4}/.test(text))
      throw refuse("the order of day and month is ambiguous. Give --date-order dmy or mdy.");
    throw refuse("give a real date with a year of four digits, such as 2024-01-31 08:00:00+01.");
  }

  /** In an hour that is skipped or repeated, it goes by the offset from before the change. Luxon goes by today's. */
  #inZone(zone: IANAZone, wallMs: number): number {
    const day = Math.floor(wallMs / DAY_MS);
    const [before, after] = [this.#offsetOnDay(zone, day - 1), this.#offsetOnDay(zone, day + 2)];
    const fits = (offset: number): boolean => zone.offset(wallMs - offset * MINUTE_MS) === offset;
    const fitting = before === after ? [before] : [before, after].filter(fits);
    if (fitting.length !== 1) this.doubtful++;
    return wallMs - Math.round((fitting[0] ?? before) * MINUTE_MS);
  }

  #offsetOnDay(zone: IANAZone, day: number): number {
    const offset = this.#offsets.get(day) ?? zone.offset(day * DAY_MS);
    this.#offsets.set(day, offset);
    return offset;
  }
}
