import type { Ask } from "../../../records/block-source.js";
import type { BlockBuffer } from "./buffer.js";

/** `strict`: numbers rise across all processes, at the price of a call to the store for each turn of calls. */
export type OrderName = "blocks" | "strict";

/** Decides what to ask the store for, and which calls may have it. It does no I/O and never waits. */
export interface RefillPolicy {
  /** Whether numbers are kept for calls that have not come yet. */
  readonly keepsBlocks: boolean;
  /** A request begins, while the waiting calls need `demand` numbers. Gives undefined if there is nothing to ask. */
  begin(buffer: BlockBuffer, demand: number, monotonicMs: number): Ask | undefined;
  /** The request has brought `count` more numbers. Gives what it must go on to ask for, if anything. */
  receive(buffer: BlockBuffer, count: number, monotonicMs: number): Ask | undefined;
  /** Whether the buffer may serve a call. `isFresh`: it came from a request that began after the call did. */
  mayServe(isFresh: boolean): boolean;
  /** How many numbers may be issued before the next request is due. */
  headroom(buffer: BlockBuffer): number;
}
