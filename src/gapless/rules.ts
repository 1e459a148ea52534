// How one scope is numbered: what is stored for it, and which count and text a call gets by that. It does no I/O.
import { isBareDate, type Pattern, type Reset, type Slot } from "../patterns/index.js";
import { periodOf } from "../patterns/periods.js";
import type { Call } from "./calls.js";

export interface Settings {
  pattern: string;
  timeZone?: string;
  reset: Reset;
  fiscalYearStart?: string;
  start: number;
  max?: number;
}

/** How dates are divided into periods, from the date `from` until the next era. */
export interface Era {
  from: string;
  reset: Reset;
  fiscalYearStart?: string;
  /** Its first period, and that of the count which was running, and goes on in it. */
  carried?: [period: string, count: string];
}

/** A row of the table of scopes. A scope that no call has changed has none. */
export interface State {
  /** The number of its latest change. */
  changes: number;
  settings?: Settings;
  /** Only once its periods have changed. The last is that of `settings`. */
  eras?: Era[];
  seal?: "retired" | "erased";
}

export const CHANGE_KINDS = ["settings", "next", "jump", "retired", "erased", "reinstated", "imported"] as const;

export interface Change {
  /** `next` set where a count begins, and `jump` skipped the numbers from `from` to below `next`. */
  kind: (typeof CHANGE_KINDS)[number];
  /** When, in ISO 8601. */
  at: string;
  reason?: string;
  /** All of them, as they were from then on. */
  settings?: Settings;
  /** Which count: the first date of the period in which it began, and its parts as JSON. Either may be empty. */
  period?: string;
  parts?: string;
  from?: number;
  next?: number;
}

/** Names a count. Each is "" where the series has none. */
export interface Place {
  readonly scope: string;
  readonly period: string;
  readonly parts: string;
}

/** Equal for calls of one count, and sorts the same in every process. */
export const idOf = ({ scope, period, parts }: Place): string => `${scope}\0${period}\0${parts}`;

export interface PlacedCall extends Call {
  readonly rules: Rules;
  readonly place: Place;
  readonly slot: Slot;
  /** The instant, if the caller gave one. */
  readonly timeMs: number | undefined;
}

export class Rules {
  /** The last number of each count. */
  readonly max: number;

  constructor(
    readonly pattern: Pattern,
    readonly settings: Settings,
    readonly state: State,
    /** A counter that holds this needs no look at the stored state. With no state it is the definition, as in format 1. */
    readonly token: string,
  ) {
    this.max = Math.min(pattern.max, settings.max ?? Infinity);
  }

  place(call: Call): PlacedCall {
    const slot = this.pattern.slot(call, call.nowMs);
    const sorted = Object.entries(slot.countedParts).sort(([one], [other]) => (one < other ? -1 : 1));
    const parts = sorted.length > 0 ? JSON.stringify(Object.fromEntries(sorted)) : "";
    const place = { scope: call.scope, period: this.#countOf(slot), parts };
    const timeMs = call.time === undefined || isBareDate(call.time) ? undefined : slot.unixMs;
    const { scope, key, time, nowMs } = call;
    return { scope, key, time, parts: call.parts, nowMs, rules: this, place, slot, timeMs };
  }

  nextOf({ first, last }: { first?: number | undefined; last?: number | undefined } = {}): number {
    return last === undefined ? (first ?? this.pattern.start) : last + 1;
  }

  #countOf({ date, period }: Slot): string {
    const { eras } = this.state;
    const era = eras?.findLast(({ from }) => from <= date);
    if (!era) return period;
    const own = era === eras?.at(-1) ? period : periodOf(Date.parse(date), era.reset, era.fiscalYearStart);
    return own === era.carried?.[0] ? era.carried[1] : own;
  }
}

/** Without the fields that are undefined, as JSON would give it back. */
export const plain = <Value>(value: { [Key in keyof Value]: Value[Key] | undefined }): Value =>
  JSON.parse(JSON.stringify(value));
