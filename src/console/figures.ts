// Numbers, times and words as the console writes them.
import { YEAR_MS } from "../formats/capacity.js";

const UNITS: [unit: Intl.RelativeTimeFormatUnit, ms: number][] = [
  ["year", YEAR_MS],
  ["month", YEAR_MS / 12],
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
];

/** Decimal text keeps every digit. */
export function grouped(value: number | string): string {
  if (typeof value === "string") return BigInt(value).toLocaleString("en");
  return value.toLocaleString("en", { maximumFractionDigits: 1 });
}

/** Such as 4.1M, for an axis or a list. */
export function compact(value: number): string {
  return value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
}

export function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function sentence(words: string): string {
  return words.replace(/^./, (letter) => letter.toUpperCase()).replace(/[^.?]$/, "$&.");
}

export function dayOf(isoTime: string): string {
  return isoTime.slice(0, isoTime.indexOf("T"));
}

/** Such as "3 years ago". */
export function fromNow(unixMs: number): string {
  const ms = unixMs - Date.now();
  const [unit, unitMs] = UNITS.find(([, unitMs]) => Math.abs(ms) >= unitMs) ?? ["second", 1000];
  const count = Math.trunc(ms / unitMs);
  return count === 0 ? "just now" : new Intl.RelativeTimeFormat("en").format(count, unit);
}
