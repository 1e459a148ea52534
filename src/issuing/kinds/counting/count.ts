import { HapaxError } from "../../../errors.js";
import { type Block, MAX_BLOCK } from "../../../records/block.js";
import { show } from "../../../text.js";
import { closedError } from "../../../waiting/failures.js";
import type { Call } from "../../../waiting/queue.js";
import type { Runtime } from "../../../waiting/runtime.js";
import type { Condition } from "../../health.js";
import type { Form, Run } from "../../run.js";
import { checkCount } from "../calls.js";
import { BlockBuffer } from "./buffer.js";
import { type CountOwner, CountRefill, type CountSettings } from "./count-refill.js";

const MAX_PREFETCH = 10 * MAX_BLOCK;

/** Serves the calls of one count: of a sequence, of one text of a serial, or of one section of versions. */
export class Count {
  readonly #name: string;
  readonly #buffer = new BlockBuffer();
  readonly #requests: CountRefill;
  #closing: Promise<void> | undefined;

  /** `settings` are given if they are known already. */
  constructor(name: string, runtime: Runtime, owner: CountOwner, settings?: CountSettings) {
    this.#name = name;
    this.#requests = new CountRefill(name, runtime, owner, this.#buffer, settings);
  }

  get inHand(): number {
    return this.#buffer.inHand;
  }

  get isAwaited(): boolean {
    return this.#requests.queue.length > 0;
  }

  runAtOnce(): Run | undefined {
    return this.#buffer.runAtOnce();
  }

  /** A run that holds the next number, for a call that cannot wait. */
  runSync(): Run {
    const requests = this.#requests;
    if (requests.queue.isClosed) throw closedError();
    this.#checkKeepsBlocks("nextSync()");
    if (this.#buffer.inHand > 0) {
      const run = this.#buffer.current();
      requests.review();
      return run;
    }
    requests.refill.startForLater();
    if (requests.roomLeft() === 0n) throw requests.exhausted();
    throw requests.health.emptyError(requests.isReady, "Call prefetch(count) before a burst, or use next().");
  }

  next<Id>(form: Form<Id>, call?: Call): Promise<Id> {
    return this.#whenInHand(1, () => form(this.#buffer.current()), call);
  }

  async take<Id>(count: number, form: Form<Id>, call?: Call): Promise<Id[]> {
    checkCount(count);
    return this.#whenInHand(count, () => this.#buffer.take(count, form), call);
  }

  /** `count` numbers as blocks, for this process to write out at once. */
  async cut(count: number, call?: Call, keptBy?: string): Promise<Block[]> {
    checkCount(count, MAX_BLOCK);
    return this.#whenInHand(count, () => this.#buffer.cutAll(count), call, keptBy);
  }

  /** `count` numbers as blocks for a client to keep. They count as wholly issued. */
  takeBlocks(count: number, call?: Call): Promise<Block[]> {
    return this.cut(count, call, "handing out blocks");
  }

  /** What is left of one block, up to `limit` numbers. They count as wholly issued. */
  async takeBlock(limit: number, call?: Call): Promise<Block> {
    checkCount(limit, MAX_BLOCK);
    return this.#whenInHand(1, () => this.#buffer.cut(limit), call, "handing out blocks");
  }

  /** `count` consecutive numbers of one block. A shorter remainder is skipped. */
  async takeRun(count: number, call?: Call): Promise<Block> {
    checkCount(count, MAX_BLOCK);
    const [buffer, requests] = [this.#buffer, this.#requests];
    const refuse = (reason: string): HapaxError => {
      const problem = `${show(this.#name)} cannot give ${count} consecutive numbers: ${reason}`;
      return new HapaxError("INVALID_OPTION", `${problem}. Ask for them one by one.`);
    };
    let emptiedAt = Number.POSITIVE_INFINITY;
    const checkStep = (): void => {
      const pinned = requests.running?.settings.bounds.step ?? 1n;
      const step = buffer.inHand > 0 ? buffer.current().step : pinned;
      const why = step === pinned ? "" : ", since its store is one site of several, or its counter has a stripe";
      if (count > 1 && step !== 1n) throw refuse(`its step is ${step}${why}`);
    };
    const cut = (): Block | undefined => {
      checkStep();
      if (buffer.seek(count)) {
        // The blocks from after a split have another step than those before them.
        checkStep();
        return buffer.cut(count);
      }
      // A request that began after the buffer was emptied has asked for this many at least.
      if (requests.answered.request > emptiedAt && requests.answered.largestBlock < count) {
        throw requests.roomLeft() === 0n ? requests.exhausted() : refuse("it could not reserve so many in one block");
      }
      emptiedAt = Math.min(emptiedAt, requests.begun);
      return undefined;
    };
    return this.#wait(count, cut, call);
  }

  async prefetch(count: number, call?: Call): Promise<void> {
    checkCount(count, MAX_PREFETCH);
    await this.#whenInHand(count, () => true, call, "prefetch()");
  }

  /** Waits for numbers in hand. In strict order it waits only for the definition, and gives the call to go on with. */
  async ready(call?: Call): Promise<Call | undefined> {
    const requests = this.#requests;
    const isReady = (): true | undefined => requests.isStrict || this.#buffer.inHand > 0 || requests.refill.start();
    const rest = await requests.queue.until(isReady, call);
    return requests.isStrict ? rest : undefined;
  }

  close(): Promise<void> {
    this.#closing ??= this.#requests.close();
    return this.#closing;
  }

  roomLeft(): bigint | undefined {
    return this.#requests.roomLeft();
  }

  condition(): Condition & { inHand: number } {
    return this.#requests.condition();
  }

  /** Waits until `count` numbers are in hand, so that a call which fails has consumed none. */
  #whenInHand<Result>(count: number, serve: () => Result, call: Call | undefined, keptBy?: string): Promise<Result> {
    return this.#wait(count, () => (this.#buffer.inHand >= count ? serve() : undefined), call, keptBy);
  }

  /** `keptBy` names a call that keeps numbers for later. */
  #wait<Result>(
    count: number,
    serve: () => Result | undefined,
    call: Call | undefined,
    keptBy?: string,
  ): Promise<Result> {
    const requests = this.#requests;
    const seen = requests.begun;
    const attempt = (): Result | undefined => {
      this.#buffer.allow(0);
      if (keptBy) this.#checkKeepsBlocks(keptBy);
      const result = requests.running?.policy.mayServe(requests.answered.request > seen) ? serve() : undefined;
      if (result === undefined) return requests.refill.start();
      requests.review();
      return result;
    };
    return requests.queue.wait(count, attempt, call);
  }

  #checkKeepsBlocks(what: string): void {
    if (!this.#requests.isStrict) return;
    const problem = `${show(this.#name)} has strict order, which reserves no numbers ahead, so ${what} is not possible`;
    const fix = "Ask for its numbers when they are needed, as next() and take() do.";
    throw new HapaxError("INVALID_OPTION", `${problem}. ${fix}`);
  }
}
