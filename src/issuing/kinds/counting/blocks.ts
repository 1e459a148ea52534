import { type Ask, FIRST_BLOCK } from "../../../records/block-source.js";
import type { BlockBuffer } from "./buffer.js";
import type { RefillPolicy } from "./policy.js";

/** A busy generator holds this much use, so that an outage goes unnoticed. */
const TARGET_MS = 600_000;
/** One burst must not win a block that would last for days. */
const MAX_GROWTH = 4;

/** Keeps a block in hand, and fetches the next when half is left. A block is about ten minutes of use. */
export class BlockPolicy implements RefillPolicy {
  readonly keepsBlocks = true;
  readonly #limit: number;
  #last: { size: number; at: number; used: number } | undefined;

  /** `limit` is the largest block to reserve ahead of demand. At 0, only what calls wait for is reserved. */
  constructor(limit: number) {
    this.#limit = limit;
  }

  begin(buffer: BlockBuffer, demand: number, monotonicMs: number): Ask {
    const wanted = Math.min(Math.max(FIRST_BLOCK, this.#sizeAtRate(buffer, monotonicMs)), this.#limit);
    return { wanted, needed: Math.max(demand - buffer.inHand, 1) };
  }

  receive(buffer: BlockBuffer, count: number, monotonicMs: number): undefined {
    this.#last = { size: count, at: monotonicMs, used: buffer.used };
  }

  mayServe(): boolean {
    return true;
  }

  headroom(buffer: BlockBuffer): number {
    if (!this.#last || this.#limit <= 1) return Number.POSITIVE_INFINITY;
    return buffer.inHand - Math.floor(Math.min(this.#last.size, this.#limit) / 2);
  }

  #sizeAtRate(buffer: BlockBuffer, monotonicMs: number): number {
    const last = this.#last;
    if (!last) return 0;
    const tenMinutes = Math.ceil(((buffer.used - last.used) * TARGET_MS) / Math.max(monotonicMs - last.at, 0.01));
    return Math.min(tenMinutes, last.size * MAX_GROWTH);
  }
}
