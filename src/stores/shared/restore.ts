import { HapaxError } from "../../errors.js";
import { barrierOf } from "../../records/barrier.js";
import { messageOf } from "../../text.js";

/**
 * For a store that has been open and now cannot reach its table. Making it again would fail a restore that is under
 * way, and leave an empty store from which IDs repeat. A restore also brings keys and rights back last.
 */
export function mayBeRestoring(location: string, problem: unknown): HapaxError {
  const said = messageOf(problem);
  const message = `A restore may be under way in ${location}, so this process creates nothing and waits for it: ${said}`;
  return new HapaxError("STORE_UNAVAILABLE", message, problem instanceof Error ? { cause: problem } : undefined);
}

export function isMissingRight(error: unknown): boolean {
  return error instanceof HapaxError && error.code === "STORE_DENIED" && !barrierOf(error);
}
