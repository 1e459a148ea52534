import type { Block } from "./block.js";

/** The values `start`, `start + step`, ... up to `max`. */
export interface Bounds {
  readonly start: bigint;
  readonly step: bigint;
  readonly max: bigint;
}

/** `wanted` numbers if there is room to spare, and `needed` in any case. */
export interface Ask {
  readonly wanted: number;
  readonly needed: number;
}

/** One block or more, or why there is none. */
export type Reservation = Block[] | "lost-race" | "run-out";

/** Where blocks come from: a record in the store, or a database's own counter. */
export interface BlockSource {
  reserve(bounds: Bounds, ask: Ask): Promise<Reservation>;
  /** `unused` numbers at the end of what was reserved have not been issued, and never will be. Only a record can. */
  giveBack?(unused: number): Promise<unknown>;
  /** How many values nobody had reserved at this source's last reservation. */
  roomLeft?(bounds: Bounds): bigint | undefined;
  /** Set when the source has proved untrustworthy. Nothing that came from it may be issued any more. */
  readonly isBroken?: boolean;
}

/** Small, so that a crash wastes little. */
export const FIRST_BLOCK = 100;

/** How many values there are from `next` on. */
export function roomFrom(next: bigint, { step, max }: Omit<Bounds, "start">): bigint {
  return next > max ? 0n : (max - next) / step + 1n;
}

/** The lowest value of the sequence that is at least `floor`. */
export function roundUp(floor: bigint, { start, step }: Bounds): bigint {
  return floor <= start ? start : start + ((floor - start + step - 1n) / step) * step;
}
