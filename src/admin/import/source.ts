// What is read from the old system. Nothing in this folder writes to it.

import type { Stripe } from "../../stores/counters/blocks.js";
import type { MaxIdOptions } from "../../stores/counters/max-id.js";
import { untilAborted } from "../../stores/shared/abort.js";
import { show } from "../../text.js";

/** Where one of the old system's counters stands. */
export interface Position {
  /** The row, sequence, table or Redis key, as the source spells it. */
  key: string;
  /** The old system cannot have handed out this number, or any above it. */
  floor: bigint;
  /** The largest number that the counter can give and its columns can hold, if they have a limit. */
  limit?: bigint | undefined;
  /** Left out when the counter gives every number. */
  stripe?: Stripe;
  /** Why the old system may have gone past `floor` all the same. */
  doubt?: string;
}

/** A counter that cannot be imported has a `problem`: sentences that end with the fix. */
export type Found = Position | { key: string; problem: string };

/** The source at one moment. */
export interface Snapshot {
  /** The server and database, without credentials. */
  location: string;
  found: Found[];
  warnings: string[];
}

/** Where the counters are. */
export type Names = Pick<MaxIdOptions, "schema" | "table" | "keyColumn" | "valueColumn" | "holds">;

/** The largest key of a column without an index takes a scan. */
const READ_MS = 300_000;

export function inTime(reading: Promise<Snapshot>): Promise<Snapshot> {
  return untilAborted(AbortSignal.timeout(READ_MS), reading);
}

export function isWhole(text: unknown): text is string {
  return typeof text === "string" && /^-?\d{1,80}$/.test(text);
}

export function notWhole(key: string, what: string, value: unknown): Found {
  return { key, problem: `${what} is ${show(value)}. Set it to a whole number.` };
}
