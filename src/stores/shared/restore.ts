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

/** Whether a store may make its table, or whatever its engine keeps records in. */
export class TableCreation {
  /** Once the table has been seen, its absence may be a restore, and it is never made again. */
  hasSeenTable = false;
  #isAllowed: boolean | undefined;

  /** For `open`. Of several instances that share a store, one that may create is enough. */
  allow(mayCreate = true): void {
    this.#isAllowed ||= mayCreate;
  }

  get isAllowed(): boolean {
    return !this.hasSeenTable && this.#isAllowed !== false;
  }

  /** What to throw for a missing table that may not be made. */
  refusal(location: string, problem: unknown): HapaxError {
    if (this.hasSeenTable) return mayBeRestoring(location, problem);
    const fix = "Check where it is. To fill it, run `hapax create`, or finish the move or the restore.";
    return new HapaxError("UNKNOWN_GENERATOR", `The store is empty (${location}), and autoCreate is false. ${fix}`);
  }
}
