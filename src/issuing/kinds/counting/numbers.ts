import { HapaxError } from "../../../errors.js";
import { type Block, MAX_BLOCK } from "../../../records/block.js";
import type { Surroundings } from "../../../records/context.js";
import { type Ask, type Bounds, roomFrom, type Source } from "../../../records/source.js";
import { show } from "../../../text.js";
import { closedError } from "../../../waiting/failures.js";
import type { Outcome } from "../../../waiting/pacer.js";
import type { Call } from "../../../waiting/queue.js";
import { Supply } from "../../../waiting/refill.js";
import { tryOnce } from "../../../waiting/retry.js";
import type { Gate } from "../../../waiting/semaphore.js";
import { type Condition, Health } from "../../health.js";
import type { Form, Run } from "../../run.js";
import { checkCount } from "../calls.js";
import { BlockOrder } from "./blocks.js";
import type { Lookout } from "./lookout.js";
import type { Order, OrderName } from "./order.js";
import { Stock } from "./stock.js";
import { StrictOrder } from "./strict.js";

/** Where numbers come from, and how. Only its bounds may change, as a definition may grow. */
export interface Plan {
  readonly bounds: Bounds;
  readonly source: Source;
  readonly order: OrderName;
  /** The largest block to reserve ahead of demand. */
  readonly blockLimit: number;
}

export interface Planner {
  /** It is asked before each request, and again with `isAtEnd` before the values are said to have run out. */
  plan(isAtEnd: boolean): Plan | Promise<Plan>;
  exhausted(bounds: Bounds): HapaxError;
  /** What to tell, once, with so many values left to reserve. */
  runningOut?(room: bigint, bounds: Bounds): string | undefined;
  /** In place of the store's. */
  gate?(): Gate | undefined;
  readonly lookout?: Lookout;
  /** Whether the end of the values is worth looking out for, as a seal always is. */
  readonly mayGrow?: boolean;
}

const MAX_PREFETCH = 10 * MAX_BLOCK;
/** One failure may be a dropped idle connection. */
const FAILURES_UNTIL_DEGRADED = 2;

/** The numbers of one count: of a sequence, of one text of a serial, or of one section of versions. */
export class Numbers {
  readonly health: Health;
  readonly #name: string;
  readonly #surroundings: Surroundings;
  readonly #planner: Planner;
  readonly #supply: Supply;
  readonly #stock = new Stock();
  #plan: Plan | undefined;
  #order: Order | undefined;
  /** Requests are numbered as they begin. This is the last that began, and the last that brought numbers. */
  #begun = 0;
  #answered = 0;
  /** The largest block that the last request brought. */
  #largestBlock = 0;
  #closing: Promise<void> | undefined;

  /** `plan` is given if it is known already. */
  constructor(name: string, surroundings: Surroundings, planner: Planner, plan?: Plan) {
    this.#name = name;
    this.#surroundings = surroundings;
    this.#planner = planner;
    this.#supply = new Supply(name, surroundings, {
      reserve: () => this.#reserve(),
      wantsMore: () => this.#wantsMore(),
      settle: () => this.#settle(),
      gate: planner.gate ?? (() => surroundings.gate),
    });
    this.health = new Health(name, surroundings.report, this.#supply);
    if (plan) this.#adopt(plan);
  }

  get inHand(): number {
    return this.#stock.inHand;
  }

  get isAwaited(): boolean {
    return this.#supply.line.length > 0;
  }

  get isStalled(): boolean {
    const { line, failure } = this.#supply;
    if (!this.#plan || line.isClosed) return false;
    return failure?.code === "SEALED" || (this.#planner.mayGrow === true && this.#isAtEnd());
  }

  async resume(): Promise<void> {
    const { bounds } = this.#plan as Plan;
    const plan = await this.#planner.plan(false);
    const code = this.#supply.failure?.code;
    this.#adopt(plan);
    if (code === "SEALED" || (code === "EXHAUSTED" && plan.bounds.max > bounds.max)) this.#supply.forgetFailure();
    else if (plan.bounds.max === bounds.max) return;
    this.#settle();
    if (this.#wantsMore()) this.#supply.refill();
  }

  runAtOnce(): Run | undefined {
    return this.#stock.runAtOnce();
  }

  /** A run that holds the next number, for a call that cannot wait. */
  runSync(): Run {
    if (this.#supply.line.isClosed) throw closedError();
    this.#checkKeepsBlocks("nextSync()");
    if (this.#stock.inHand > 0) {
      const run = this.#stock.current();
      this.#review();
      return run;
    }
    this.#supply.refillForLater();
    if (this.roomLeft() === 0n) throw this.#exhausted();
    throw this.health.emptyError(this.#isReady(), "Call prefetch(count) before a burst, or use next().");
  }

  next<Id>(form: Form<Id>, call?: Call): Promise<Id> {
    return this.#whenInHand(1, () => form(this.#stock.current()), call);
  }

  async take<Id>(count: number, form: Form<Id>, call?: Call): Promise<Id[]> {
    checkCount(count);
    return this.#whenInHand(count, () => this.#stock.take(count, form), call);
  }

  /** `count` numbers as blocks, for this process to write out at once. */
  async cut(count: number, call?: Call, keptBy?: string): Promise<Block[]> {
    checkCount(count, MAX_BLOCK);
    return this.#whenInHand(count, () => this.#stock.cutAll(count), call, keptBy);
  }

  /** `count` numbers as blocks for a client to keep. They count as wholly issued. */
  takeBlocks(count: number, call?: Call): Promise<Block[]> {
    return this.cut(count, call, "handing out blocks");
  }

  /** What is left of one block, up to `limit` numbers. They count as wholly issued. */
  async takeBlock(limit: number, call?: Call): Promise<Block> {
    checkCount(limit, MAX_BLOCK);
    return this.#whenInHand(1, () => this.#stock.cut(limit), call, "handing out blocks");
  }

  /** `count` consecutive numbers of one block. A shorter remainder is skipped. */
  async takeRun(count: number, call?: Call): Promise<Block> {
    checkCount(count, MAX_BLOCK);
    const stock = this.#stock;
    const refuse = (reason: string): HapaxError => {
      const problem = `${show(this.#name)} cannot give ${count} consecutive numbers: ${reason}`;
      return new HapaxError("INVALID_OPTION", `${problem}. Ask for them one by one.`);
    };
    let emptiedAt = Number.POSITIVE_INFINITY;
    const cut = (): Block | undefined => {
      const step = stock.inHand > 0 ? stock.current().step : this.#plan?.bounds.step;
      if (count > 1 && (step ?? 1n) !== 1n) throw refuse(`its step is ${step}`);
      if (stock.seek(count)) return stock.cut(count);
      // A request that began after the stock was emptied has asked for this many at least.
      if (this.#answered > emptiedAt && this.#largestBlock < count) {
        throw this.roomLeft() === 0n ? this.#exhausted() : refuse("it could not reserve so many in one block");
      }
      emptiedAt = Math.min(emptiedAt, this.#begun);
      return undefined;
    };
    return this.#wait(count, cut, call);
  }

  async prefetch(count: number, call?: Call): Promise<void> {
    checkCount(count, MAX_PREFETCH);
    await this.#whenInHand(count, () => true, call, "prefetch()");
  }

  async ready(call?: Call): Promise<void> {
    const attempt = (): true | undefined =>
      this.#order?.keepsBlocks === false || this.#stock.inHand > 0 || this.#supply.refill();
    await this.#supply.line.wait(0, attempt, call);
  }

  /** Finishes the calls that wait, and only then gives back what is left. What cannot go back is a gap, and no more. */
  close(): Promise<void> {
    this.#stock.allow(0);
    this.#closing ??= this.#supply.close().then(async () => {
      const [unused, source] = [this.#stock.inHand, this.#plan?.source];
      this.#stock.clear();
      if (unused > 0 && source?.giveBack) await tryOnce(this.#surroundings, async () => source.giveBack?.(unused));
    });
    this.#planner.lookout?.note(this);
    return this.#closing;
  }

  /** How many values nobody had reserved at the last reservation. */
  roomLeft(): bigint | undefined {
    const next = this.#plan?.source.next;
    return this.#plan && next !== undefined ? roomFrom(next, this.#plan.bounds) : undefined;
  }

  condition(): Condition & { inHand: number } {
    const { line } = this.#supply;
    const inHand = this.#order?.keepsBlocks && !line.isClosed ? this.#stock.inHand : 0;
    const isExhausted = inHand === 0 && this.#isAtEnd();
    return { ...this.health.condition(this.#isReady() && !this.#plan?.source.isBroken, isExhausted), inHand };
  }

  /** Waits until `count` numbers are in hand, so that a call which fails has consumed none. */
  #whenInHand<Result>(count: number, serve: () => Result, call: Call | undefined, keptBy?: string): Promise<Result> {
    return this.#wait(count, () => (this.#stock.inHand >= count ? serve() : undefined), call, keptBy);
  }

  /** `keptBy` names a call that keeps numbers for later. */
  #wait<Result>(
    count: number,
    serve: () => Result | undefined,
    call: Call | undefined,
    keptBy?: string,
  ): Promise<Result> {
    const seen = this.#begun;
    const attempt = (): Result | undefined => {
      this.#stock.allow(0);
      if (keptBy) this.#checkKeepsBlocks(keptBy);
      const result = this.#order?.mayServe(this.#answered > seen) ? serve() : undefined;
      if (result === undefined) return this.#supply.refill();
      this.#review();
      return result;
    };
    return this.#supply.line.wait(count, attempt, call);
  }

  /** Fetches the next block if it is time, and lets the hot path run until it will be. */
  #review(): void {
    const { line, failure } = this.#supply;
    const order = this.#order as Order;
    const headroom = order.headroom(this.#stock);
    if (headroom <= 0 && failure?.code !== "EXHAUSTED") this.#supply.refill();
    const isOpen = order.keepsBlocks && !line.isClosed && line.length === 0;
    this.#stock.allow(!isOpen ? 0 : headroom > 0 ? headroom : Number.POSITIVE_INFINITY);
  }

  #wantsMore(): boolean {
    const { line, failure } = this.#supply;
    if (line.length > 0) return true;
    if (!this.#order?.keepsBlocks || this.#answered === 0) return false;
    return failure ? failure.retryable : this.#order.headroom(this.#stock) <= 0;
  }

  async #reserve(): Promise<Outcome> {
    const { environment } = this.#surroundings;
    const { line } = this.#supply;
    const isFirst = this.#plan === undefined;
    const order = this.#adopt(await this.#planner.plan(false));
    // Calls that the order rules out are refused before anything is reserved for them.
    if (isFirst) line.serve();
    const request = ++this.#begun;
    let ask = order.begin(this.#stock, line.demand, environment.monotonic());
    if (!ask) return isFirst ? "granted" : "nothing-to-do";
    while (ask) {
      const blocks = await this.#ask({ wanted: ask.wanted, needed: Math.min(ask.needed, MAX_BLOCK) });
      if (blocks === "lost-race") return blocks;
      if (this.#answered !== request) this.#largestBlock = 0;
      this.#answered = request;
      let count = 0;
      for (const block of blocks) {
        this.#stock.add(block);
        count += block.count;
        this.#largestBlock = Math.max(this.#largestBlock, block.count);
      }
      ask = order.receive(this.#stock, count, environment.monotonic());
    }
    return "granted";
  }

  async #ask(ask: Ask): Promise<Block[] | "lost-race"> {
    const reserve = (): ReturnType<Source["reserve"]> => {
      const { source, bounds } = this.#plan as Plan;
      return source.reserve(bounds, ask);
    };
    let reservation = await reserve();
    if (reservation === "run-out") {
      this.#adopt(await this.#planner.plan(true));
      reservation = await reserve();
    }
    if (reservation === "run-out") throw this.#exhausted();
    return reservation;
  }

  #adopt(plan: Plan): Order {
    this.#plan = plan;
    this.#order ??= plan.order === "strict" ? new StrictOrder() : new BlockOrder(plan.blockLimit);
    return this.#order;
  }

  #settle(): void {
    const { failure, failuresInARow } = this.#supply;
    this.#stock.allow(0);
    if (this.#plan?.source.isBroken) this.#stock.clear();
    const isLasting = failure?.retryable ? failuresInARow >= FAILURES_UNTIL_DEGRADED : failure?.code !== "EXHAUSTED";
    if (!failure) this.health.recover();
    else if (isLasting && this.#answered > 0) {
      this.health.degrade(
        `cannot reserve more numbers from the store. It can still issue ${this.#stock.inHand}, and keeps trying.`,
      );
    }
    const room = this.#planner.runningOut && this.roomLeft();
    if (this.#plan && room !== undefined) this.health.warnOfEnd(this.#planner.runningOut?.(room, this.#plan.bounds));
    this.#planner.lookout?.note(this);
  }

  #isAtEnd(): boolean {
    return this.#supply.failure?.code === "EXHAUSTED" || this.roomLeft() === 0n;
  }

  #isReady(): boolean {
    return this.#answered > 0 || this.#order?.keepsBlocks === false;
  }

  #exhausted(): HapaxError {
    return this.#planner.exhausted((this.#plan as Plan).bounds);
  }

  #checkKeepsBlocks(what: string): void {
    if (this.#order?.keepsBlocks !== false) return;
    const problem = `${show(this.#name)} has strict order, which reserves no numbers ahead, so ${what} is not possible`;
    const fix = "Ask for its numbers when they are needed, as next() and take() do.";
    throw new HapaxError("INVALID_OPTION", `${problem}. ${fix}`);
  }
}
