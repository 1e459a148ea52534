import type { HapaxError } from "../../../errors.js";
import { type Block, MAX_BLOCK } from "../../../records/block.js";
import type { Ask, BlockSource, Bounds } from "../../../records/block-source.js";
import type { CallQueue } from "../../../waiting/queue.js";
import { Refill } from "../../../waiting/refill.js";
import { tryOnce } from "../../../waiting/retry.js";
import type { Runtime } from "../../../waiting/runtime.js";
import type { Outcome } from "../../../waiting/scheduler.js";
import type { Semaphore } from "../../../waiting/semaphore.js";
import { type Condition, Health } from "../../health.js";
import { BlockPolicy } from "./blocks.js";
import type { BlockBuffer } from "./buffer.js";
import type { OrderName, RefillPolicy } from "./policy.js";
import type { DefinitionPoller } from "./poller.js";
import { StrictPolicy } from "./strict.js";

/** Where a count's numbers come from, and how. Only its bounds may change, as a definition may grow. */
export interface CountSettings {
  readonly bounds: Bounds;
  readonly source: BlockSource;
  readonly order: OrderName;
  /** The largest block to reserve ahead of demand. */
  readonly blockLimit: number;
}

/** The generator that a count belongs to. */
export interface CountOwner {
  /** It is asked before each request, and again with `isAtEnd` before the values are said to have run out. */
  settings(isAtEnd: boolean): CountSettings | Promise<CountSettings>;
  exhausted(bounds: Bounds): HapaxError;
  /** What to tell, once, with so many values left to reserve. */
  runningOut?(room: bigint, bounds: Bounds): string | undefined;
  /** In place of the store's. */
  semaphore?(): Semaphore | undefined;
  /** Told when the last call that waited has left. */
  onIdle?(): void;
  readonly poller?: DefinitionPoller;
  /** Whether the end of the values is worth polling the definition for, as a seal always is. */
  readonly mayGrow?: boolean;
}

interface Running {
  settings: CountSettings;
  readonly policy: RefillPolicy;
}

/** One failure may be a dropped idle connection. */
const FAILURES_UNTIL_DEGRADED = 2;

/** Fills a count's buffer from the store, and knows how that is going. */
export class CountRefill {
  readonly refill: Refill;
  readonly queue: CallQueue;
  readonly health: Health;
  /** Undefined until the definition is known. */
  running: Running | undefined;
  /** Requests are numbered as they begin. This is the last that began. */
  begun = 0;
  /** The last that brought numbers, and the largest block that it brought. */
  answered = { request: 0, largestBlock: 0 };
  readonly #runtime: Runtime;
  readonly #owner: CountOwner;
  readonly #buffer: BlockBuffer;

  constructor(name: string, runtime: Runtime, owner: CountOwner, buffer: BlockBuffer, settings?: CountSettings) {
    this.#runtime = runtime;
    this.#owner = owner;
    this.#buffer = buffer;
    this.refill = new Refill(name, runtime, {
      reserve: () => this.#reserve(),
      wantsMore: () => this.#wantsMore(),
      settle: () => this.#settle(),
      semaphore: owner.semaphore,
    });
    this.queue = this.refill.queue;
    this.queue.onEmpty = owner.onIdle;
    this.health = new Health(name, runtime.report, this.refill);
    if (settings) this.#adopt(settings);
  }

  get isStrict(): boolean {
    return this.running?.policy.keepsBlocks === false;
  }

  get isReady(): boolean {
    return this.answered.request > 0 || this.isStrict;
  }

  get isStalled(): boolean {
    const { code, retryable } = this.refill.failure ?? {};
    if (this.queue.isClosed) return false;
    // Strict order asks only for a call, so nothing else would see an outage end.
    if (retryable && this.isStrict) return true;
    return code === "SEALED" || code === "STORE_CHANGED" || (this.#owner.mayGrow === true && this.#isAtEnd());
  }

  async resume(): Promise<void> {
    const max = this.running?.settings.bounds.max;
    const { settings } = this.#adopt(await this.#owner.settings(false));
    const { code = "EXHAUSTED", retryable } = this.refill.failure ?? {};
    if (retryable && this.queue.length > 0) return;
    if (code === "EXHAUSTED" && settings.bounds.max === max) return;
    if (code === "EXHAUSTED" || this.isStalled) this.refill.forgetFailure();
    this.#settle();
    if (this.#wantsMore()) this.refill.start();
  }

  /** Fetches the next block if it is time, and lets the hot path run until it will be. */
  review(): void {
    const { policy } = this.running as Running;
    const headroom = policy.headroom(this.#buffer);
    if (headroom <= 0 && this.refill.failure?.code !== "EXHAUSTED") this.refill.start();
    const isOpen = policy.keepsBlocks && !this.queue.isClosed && this.queue.length === 0;
    this.#buffer.allow(!isOpen ? 0 : headroom > 0 ? headroom : Number.POSITIVE_INFINITY);
  }

  /** Finishes the calls that wait, and only then gives back what is left. What cannot go back is a gap, and no more. */
  async close(): Promise<void> {
    this.#buffer.allow(0);
    const closing = this.refill.close();
    this.#owner.poller?.note(this);
    await closing;
    const [unused, source] = [this.#buffer.inHand, this.running?.settings.source];
    this.#buffer.clear();
    if (unused > 0 && source?.giveBack) await tryOnce(this.#runtime, async () => source.giveBack?.(unused));
  }

  /** How many values nobody had reserved at the last reservation. */
  roomLeft(): bigint | undefined {
    const { source, bounds } = this.running?.settings ?? {};
    return bounds && source?.roomLeft?.(bounds);
  }

  condition(): Condition & { inHand: number } {
    const inHand = this.isStrict || this.queue.isClosed ? 0 : this.#buffer.inHand;
    const isReady = this.isReady && !this.running?.settings.source.isBroken;
    return { ...this.health.condition(isReady, inHand === 0 && this.#isAtEnd()), inHand };
  }

  exhausted(): HapaxError {
    return this.#owner.exhausted((this.running as Running).settings.bounds);
  }

  #wantsMore(): boolean {
    const { failure } = this.refill;
    if (this.queue.length > 0) return true;
    if (!this.running || this.isStrict || this.answered.request === 0) return false;
    return failure ? failure.retryable : this.running.policy.headroom(this.#buffer) <= 0;
  }

  async #reserve(): Promise<Outcome> {
    const { environment } = this.#runtime;
    const isFirst = this.running === undefined;
    const { policy } = this.#adopt(await this.#owner.settings(false));
    // Calls that the order rules out are refused before anything is reserved for them.
    if (isFirst) this.queue.serve();
    const request = ++this.begun;
    let ask = policy.begin(this.#buffer, this.queue.demand, environment.monotonic());
    if (!ask) return isFirst ? "granted" : "nothing-to-do";
    while (ask) {
      const blocks = await this.#ask({ wanted: ask.wanted, needed: Math.min(ask.needed, MAX_BLOCK) });
      if (blocks === "lost-race") return blocks;
      if (this.answered.request !== request) this.answered = { request, largestBlock: 0 };
      let count = 0;
      for (const block of blocks) {
        this.#buffer.add(block);
        count += block.count;
        this.answered.largestBlock = Math.max(this.answered.largestBlock, block.count);
      }
      ask = policy.receive(this.#buffer, count, environment.monotonic());
    }
    return "granted";
  }

  async #ask(ask: Ask): Promise<Block[] | "lost-race"> {
    const reserve = ({ settings }: Running): ReturnType<BlockSource["reserve"]> =>
      settings.source.reserve(settings.bounds, ask);
    let reservation = await reserve(this.running as Running);
    if (reservation === "run-out") reservation = await reserve(this.#adopt(await this.#owner.settings(true)));
    if (reservation === "run-out") throw this.exhausted();
    return reservation;
  }

  #adopt(settings: CountSettings): Running {
    const { order, blockLimit } = settings;
    this.running ??= { settings, policy: order === "strict" ? new StrictPolicy() : new BlockPolicy(blockLimit) };
    this.running.settings = settings;
    return this.running;
  }

  #settle(): void {
    const { failure, failuresInARow } = this.refill;
    const { source, bounds } = this.running?.settings ?? {};
    this.#buffer.allow(0);
    if (source?.isBroken) this.#buffer.clear();
    const isLasting = failure?.retryable ? failuresInARow >= FAILURES_UNTIL_DEGRADED : failure?.code !== "EXHAUSTED";
    if (!failure) this.health.recover();
    else if (isLasting && this.answered.request > 0) {
      this.health.degrade(
        `cannot reserve more numbers from the store. It can still issue ${this.#buffer.inHand}, and keeps trying.`,
      );
    }
    const room = this.#owner.runningOut && this.roomLeft();
    if (bounds && room !== undefined) this.health.warnOfEnd(this.#owner.runningOut?.(room, bounds));
    this.#owner.poller?.note(this);
  }

  #isAtEnd(): boolean {
    return this.refill.failure?.code === "EXHAUSTED" || this.roomLeft() === 0n;
  }
}
