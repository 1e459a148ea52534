import type { Creation } from "../../records/definition-cache.js";
import type { Records } from "../../records/records.js";
import type { Runtime } from "../../waiting/runtime.js";

/** What the generators of one Hapax share. */
export interface Context extends Runtime {
  readonly records: Records;
  readonly creation: Creation;
  /** The largest block to reserve ahead of demand. At 0, only what calls wait for is reserved. */
  readonly blockLimit: number;
  /** How many idle counts a pool keeps, if not as many as usual. */
  readonly countsKept?: number | undefined;
  readonly onTake?: ((taken: TakenWorker) => void) | undefined;
}

/** What traces an ID to its host. `since` is the time of the window's first tick. */
export interface TakenWorker {
  generator: string;
  worker: number;
  fields: Record<string, string>;
  holder: string;
  since: string;
}
