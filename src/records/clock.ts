import { asHapaxError } from "../waiting/failures.js";
import type { Records } from "./records.js";

export const MAX_SKEW_MS = 2000;

export interface ClockReading {
  nowMs: number;
  /** What must be added to the local clock. */
  offsetMs: number;
}

/**
 * The time to reserve by: the local clock's, unless the store's lies well outside the local readings from before and
 * after the call. A pause during the call is no skew.
 */
export async function readClock(records: Records): Promise<ClockReading> {
  const { environment } = records.runtime;
  const before = environment.now();
  const storeMs = Math.floor(await records.now());
  const after = environment.now();
  if (!Number.isSafeInteger(storeMs)) throw asHapaxError(`its clock says ${storeMs}`);
  const isSkewed = storeMs < Math.min(before, after) - MAX_SKEW_MS || storeMs > Math.max(before, after) + MAX_SKEW_MS;
  return isSkewed ? { nowMs: storeMs, offsetMs: storeMs - after } : { nowMs: after, offsetMs: 0 };
}
