import type { Ask } from "../../../records/block-source.js";
import type { BlockBuffer } from "./buffer.js";
import type { RefillPolicy } from "./policy.js";

/**
 * Each call is answered by a reservation that began after the call did, and waiting calls share one. Numbers then rise
 * across all processes, with no lease and no clock.
 */
export class StrictPolicy implements RefillPolicy {
  readonly keepsBlocks = false;
  #lacking = 0;

  /** What is left is older than the calls that wait now. */
  begin(buffer: BlockBuffer, demand: number): Ask | undefined {
    buffer.clear();
    this.#lacking = demand;
    return this.#ask();
  }

  /** A short block is made up at once, as nothing may be kept for a later request. */
  receive(_: BlockBuffer, count: number): Ask | undefined {
    this.#lacking -= count;
    return this.#ask();
  }

  mayServe(isFresh: boolean): boolean {
    return isFresh;
  }

  headroom(): number {
    return Number.POSITIVE_INFINITY;
  }

  #ask(): Ask | undefined {
    return this.#lacking > 0 ? { wanted: 0, needed: this.#lacking } : undefined;
  }
}
