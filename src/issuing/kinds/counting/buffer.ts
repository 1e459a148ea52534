import type { Block } from "../../../records/block.js";
import { drain, type Form, Run } from "../../run.js";

/** The blocks in hand, in the order that they came. The first is being issued, as a run. */
export class BlockBuffer {
  readonly #run = new Run();
  /** The hot path may issue from the run until so many of it are used. It holds for one block, and no other. */
  #fastUntil = 0;
  #queue: Block[] = [];
  #head = 0;
  #queued = 0;
  #added = 0;

  get inHand(): number {
    return this.#run.left + this.#queued;
  }

  /** How many numbers have left it in all. */
  get used(): number {
    return this.#added - this.inHand;
  }

  /** The hot path: a run that holds the next number, or undefined if the caller must go the long way. */
  runAtOnce(): Run | undefined {
    return this.#run.used < this.#fastUntil ? this.#run : undefined;
  }

  /** Lets the hot path have up to `count` numbers of the present block. */
  allow(count: number): void {
    this.#fastUntil = Math.min(this.#run.count, this.#run.used + count);
  }

  add(block: Block): void {
    this.#queue.push(block);
    this.#queued += block.count;
    this.#added += block.count;
  }

  /** The run, holding at least one number unless the buffer is empty. */
  current(): Run {
    const block = this.#run.left === 0 ? this.#queue[this.#head] : undefined;
    if (block) {
      this.#fastUntil = 0;
      this.#run.reset(block.first, block.count, block.step);
      this.#queued -= block.count;
      if (++this.#head * 2 >= this.#queue.length) [this.#queue, this.#head] = [this.#queue.slice(this.#head), 0];
    }
    return this.#run;
  }

  /** `count` must be in hand. */
  take<Id>(count: number, form: Form<Id>): Id[] {
    const ids: Id[] = [];
    while (ids.length < count) drain(this.current(), form, ids, count);
    return ids;
  }

  /** Up to `count` numbers of one block. */
  cut(count: number): Block {
    return this.current().cut(count);
  }

  /** `count` must be in hand. */
  cutAll(count: number): Block[] {
    const blocks: Block[] = [];
    for (let left = count; left > 0; left -= (blocks.at(-1) as Block).count) blocks.push(this.cut(left));
    return blocks;
  }

  /** Skips the blocks that have fewer than `count` numbers left, and tells whether one remains. */
  seek(count: number): boolean {
    while (this.inHand > 0 && this.current().left < count) this.#run.clear();
    return this.inHand > 0;
  }

  clear(): void {
    this.seek(Number.POSITIVE_INFINITY);
  }
}
