import { freshTimes, processState } from "../formats/state.js";
import { rewindLocalSnowflakes } from "../issuing/index.js";

/**
 * Lets the time in IDs follow the clock again, after a test has faked a later one. It covers every ID that needs no
 * store. Only for tests: IDs stop rising at this call, and a `localSnowflake` can repeat one.
 *
 * @example
 * afterEach(() => {
 *   vi.useRealTimers();
 *   resetIdTime();
 * });
 */
export function resetIdTime(): void {
  // Every copy of the package holds this one object, so it is emptied and not replaced.
  Object.assign(processState(), freshTimes());
  rewindLocalSnowflakes();
}
