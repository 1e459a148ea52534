import type { Environment } from "../waiting/environment.js";

/** When a read began, by both clocks: either may stand still while a machine sleeps. */
export interface Moment {
  readonly unixMs: number;
  readonly monotonicMs: number;
}

/** A grant goes by reads that are at most this old. So a seal or a doubt stops every process within this time. */
const RECENT_MS = 1000;

export function momentOf(environment: Environment): Moment {
  return { unixMs: environment.now(), monotonicMs: environment.monotonic() };
}

export function isRecent(moment: Moment | undefined, environment: Environment): boolean {
  if (!moment) return false;
  const passedMs = environment.monotonic() - moment.monotonicMs;
  return passedMs >= 0 && passedMs < RECENT_MS && Math.abs(environment.now() - moment.unixMs) < RECENT_MS;
}

export function earlier(one: Moment, other: Moment | undefined): Moment {
  return other && other.monotonicMs < one.monotonicMs ? other : one;
}
