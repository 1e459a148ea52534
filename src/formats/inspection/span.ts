import { isoTime } from "../time.js";

/** The times that a snowflake's IDs can have had, by its records as they were at `seenMs`. */
export interface Span {
  /** Neither is set if it had reserved nothing. */
  firstMs?: number;
  lastMs?: number;
  seenMs: number;
}

/** A process goes by its own clock while that is this near the store's. */
const SKEW_MS = 5000;

export function holds({ firstMs = 0, lastMs = Number.NEGATIVE_INFINITY }: Span, unixMs: number): boolean {
  return unixMs >= firstMs && unixMs <= lastMs;
}

/** Whether it may have issued at this time since its records were read. */
export function mayHoldNow({ seenMs }: Span, unixMs: number, nowMs: number): boolean {
  return unixMs >= seenMs - SKEW_MS && unixMs <= Math.max(seenMs, nowMs) + SKEW_MS;
}

export function whyOutside(name: string, { firstMs, lastMs = 0 }: Span, unixMs: number): string {
  if (firstMs === undefined) return `${name} has issued no IDs.`;
  const [side, endMs] = unixMs < firstMs ? ["before", firstMs] : ["after", lastMs];
  return `${name} has issued no ID with a time ${side} ${isoTime(endMs)}.`;
}
