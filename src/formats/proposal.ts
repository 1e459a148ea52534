// From wishes to a snowflake layout.

import { invalidOption, toChoice, type What } from "../options.js";
import { capacityOf, YEAR_MS } from "./capacity.js";
import { endOfLayout, type Layout, resolveLayout, workerCount } from "./layout.js";
import { DEFAULT_EPOCH_MS } from "./presets.js";

export interface Wishes {
  workers: number;
  /** IDs a second from each worker. */
  rate: number;
  /** From now. */
  years: number;
  bits: 53 | 63;
}

type Wish = "workers" | "rate" | "years";
type Widths = Record<"time" | "worker" | "sequence", number>;

interface Draft {
  widths: Widths;
  epochMs: number;
  tickMs: number;
}

export interface Shortfall {
  bitsNeeded: number;
  widths: Widths;
  /** For each wish, the most that fits while the other two stand, or null when lowering it alone is not enough. */
  most: Record<Wish, number | null>;
}

export const MAX_YEARS = 10_000;
export const MAX_RATE = 1e12;
const DAY_MS = 86_400_000;
/** Round ticks come first. An odd one can save the bit that rounding up the time and the sequence wastes. */
const TICKS_MS = [...new Set([1, 10, 100, 1000, ...Array.from({ length: 1000 }, (_, index) => index + 1)])];

function bitsToCount(count: number): number {
  let bits = 0;
  for (let values = 1; values < count; values *= 2) bits++;
  return bits;
}

function sum({ time, worker, sequence }: Widths): number {
  return time + worker + sequence;
}

/** The narrowest fields that meet the wishes, for each tick and epoch, the preferred ones first. */
function draftsOf({ workers, rate, years }: Wishes, nowMs: number): Draft[] {
  const todayMs = nowMs - (nowMs % DAY_MS);
  const epochsMs = [Math.min(DEFAULT_EPOCH_MS, todayMs), todayMs];
  return TICKS_MS.flatMap((tickMs) =>
    epochsMs.map((epochMs) => {
      const time = bitsToCount((nowMs + years * YEAR_MS - epochMs) / tickMs);
      const sequence = bitsToCount((rate * tickMs) / 1000);
      const widths = { time: Math.max(time, 1), worker: bitsToCount(workers), sequence: Math.max(sequence, 1) };
      return { widths, epochMs, tickMs };
    }),
  );
}

function findDraft(wishes: Wishes, nowMs: number): Draft | undefined {
  return draftsOf(wishes, nowMs).find(({ widths }) => sum(widths) <= wishes.bits);
}

/** The preset of that size when it will do, or else a layout of its own; undefined when none fits. */
export function proposeLayout(wishes: Wishes, nowMs: number): Layout | undefined {
  const preset = resolveLayout({ layout: `int${wishes.bits}` });
  const isEnough =
    workerCount(preset) >= wishes.workers &&
    capacityOf(preset, nowMs).ratePerWorker >= wishes.rate &&
    endOfLayout(preset) >= nowMs + wishes.years * YEAR_MS;
  if (isEnough) return preset;
  const draft = findDraft(wishes, nowMs);
  if (!draft) return undefined;
  const { widths, epochMs, tickMs } = draft;
  // Workers get spare bits first: after a crash, one stays taken until its window has passed.
  const takers = ["worker", "sequence", "time"] as const;
  for (let turn = 0; sum(widths) < wishes.bits; turn++) widths[takers[turn % takers.length] as keyof Widths]++;
  const fields = Object.entries(widths).flatMap(([name, bits]) => (bits > 0 ? `${name}:${bits}` : []));
  return resolveLayout({ layout: fields.join(","), epoch: epochMs, tickMs });
}

export function shortfallOf(wishes: Wishes, nowMs: number): Shortfall {
  const { widths } = draftsOf(wishes, nowMs).reduce((best, next) =>
    sum(next.widths) < sum(best.widths) ? next : best,
  );
  const mostOf = (wish: Wish): number | null => {
    let [fitting, tooMany] = [0, Math.ceil(wishes[wish])];
    while (tooMany - fitting > 1) {
      const middle = Math.floor((fitting + tooMany) / 2);
      if (findDraft({ ...wishes, [wish]: middle }, nowMs)) fitting = middle;
      else tooMany = middle;
    }
    return fitting || null;
  };
  const most = { workers: mostOf("workers"), rate: mostOf("rate"), years: mostOf("years") };
  return { bitsNeeded: sum(widths), widths, most };
}

/** From the flags of `hapax plan`, or the console's fields. */
export function readWishes(texts: Partial<Record<keyof Wishes, string>>): Wishes {
  return {
    workers: toCount(["--workers", "workers"], texts.workers, 1e12),
    rate: toAmount(["--rate", "rate"], texts.rate, MAX_RATE),
    years: toAmount(["--years", "years"], texts.years, MAX_YEARS),
    bits: toChoice("--bits", texts.bits ?? "63", ["53", "63"]) === "53" ? 53 : 63,
  };
}

/** A comma is refused: 1,500 is a different number in different countries. */
export function toAmount(flag: What, text: string | undefined, max: number): number {
  const amount = /^\d+(_\d+)*(\.\d+)?(e\+?\d+)?$/i.test(text ?? "") ? Number(text?.replaceAll("_", "")) : 0;
  if (amount > 0 && amount <= max) return amount;
  throw invalidOption(flag, text, `give a number above 0 and up to ${max}, written as 5000, 5_000 or 5e3.`);
}

export function toCount(flag: What, text: string | undefined, max: number): number {
  const count = toAmount(flag, text, max);
  if (Number.isInteger(count)) return count;
  throw invalidOption(flag, text, "give a whole number.");
}
