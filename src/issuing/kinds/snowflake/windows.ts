import type { HapaxError } from "../../../errors.js";
import { encodeExtras, endOfLayout, type Layout } from "../../../formats/layout.js";
import type { BigInput } from "../../../options.js";
import { readClock } from "../../../records/clock.js";
import type { DefinitionCache } from "../../../records/definition-cache.js";
import { Guard } from "../../../records/guard.js";
import { Grace } from "../../../waiting/grace.js";
import { Refill } from "../../../waiting/refill.js";
import { tryOnce } from "../../../waiting/retry.js";
import type { Outcome } from "../../../waiting/scheduler.js";
import { Health } from "../../health.js";
import type { Context } from "../context.js";
import type { Status } from "../kind.js";
import { Claim, type Reach } from "./claim.js";
import { layoutOf, parseWorkers, type SnowflakeDefinition } from "./definition.js";
import { Dispenser } from "./dispenser.js";
import { runningOut } from "./lifetime.js";
import { Renewal } from "./renewal.js";
import { Ticker, type Window } from "./ticker.js";

/** The options that are not pinned. */
export interface Tuning {
  aheadMs: number;
  spareMs: number;
  maxLagMs: number;
  fields?: Readonly<Record<string, BigInput>>;
}

/** Keeps a dispenser in windows from the store: it takes, renews and releases them, and reports how that goes. */
export class Windows {
  readonly dispenser: Dispenser;
  tuning: Tuning = { aheadMs: 10_000, spareMs: 5000, maxLagMs: Number.POSITIVE_INFINITY };
  readonly #cache: DefinitionCache<SnowflakeDefinition>;
  readonly #context: Context;
  readonly #refill: Refill;
  readonly #health: Health;
  readonly #claim: Claim;
  readonly #renewal: Renewal;
  readonly #grace: Grace;
  #isSkewed = false;

  constructor(cache: DefinitionCache<SnowflakeDefinition>, context: Context) {
    this.#cache = cache;
    this.#context = context;
    this.#refill = new Refill(cache.name, context, {
      reserve: () => this.#reserve(),
      wantsMore: () => this.#wantsMore(),
      settle: () => this.#settle(),
      // A renewal cannot wait behind a burst of starts.
      semaphore: () => (this.dispenser.ticker ? undefined : context.semaphore),
    });
    this.#health = new Health(cache.name, context.report, this.#refill);
    this.#claim = new Claim(new Guard(cache), context);
    this.#renewal = new Renewal(context);
    this.#grace = new Grace(context, this.#refill.queue);
    this.dispenser = new Dispenser(context, this.#refill.queue, this);
  }

  tend(localMs: number, canWait: boolean): boolean {
    const { ticker } = this.dispenser;
    if (ticker && !this.#renewal.isOverdue(ticker, localMs)) return true;
    const refill = this.#refill;
    refill.start();
    if (!ticker) return false;
    const isOnSpare = ticker.isOnSpare(localMs);
    if (canWait && !refill.isKnownDown && this.#grace.holds(isOnSpare)) return false;
    if (isOnSpare) this.#reportOnSpare();
    return true;
  }

  runDry(canWait: boolean): HapaxError | undefined {
    if (canWait) return this.#refill.start();
    this.#refill.startForLater();
    const fix = "Use next(), which waits for more, or await ready() first.";
    return this.#health.emptyError(this.dispenser.ticker !== undefined, fix);
  }

  status(): Status {
    const { ticker } = this.dispenser;
    const { queue, failure } = this.#refill;
    if (!ticker || queue.isClosed)
      return { ...this.#health.condition(false, failure?.code === "EXHAUSTED"), inHand: 0 };
    const localMs = this.#context.environment.now();
    const { layout, window } = ticker;
    const inHand = ticker.inHand(localMs);
    const condition = this.#health.condition(true, inHand === 0 && window.ceiling >= layout.maxTick);
    if (condition.state === "ready" && ticker.isOnSpare(localMs)) condition.state = "degraded";
    const endsAt = new Date(endOfLayout(layout));
    return { ...condition, inHand, worker: window.worker, lagMs: ticker.lagMs(localMs), endsAt };
  }

  /** Nothing is issued by the time the worker is released. */
  async close(): Promise<void> {
    await this.#refill.close();
    this.#renewal.stop();
    this.#grace.end(false);
    const { ticker } = this.dispenser;
    if (ticker) await tryOnce(this.#context, () => this.#claim.release(ticker.tick));
  }

  #wantsMore(): boolean {
    const { ticker } = this.dispenser;
    if (!ticker) return this.#refill.queue.length > 0;
    const isAwaited = this.#grace.isRunning || ticker.tick >= ticker.window.ceiling;
    return isAwaited || this.#refill.failure !== undefined || this.#claim.mustTake;
  }

  async #reserve(): Promise<Outcome> {
    const { ticker } = this.dispenser;
    if (ticker && !this.#claim.mustTake) {
      await this.#cache.current();
      const reach = await this.#reach(ticker.layout);
      const window = await this.#claim.renew(reach, ticker.window);
      if (window) return this.#use(window, reach, window.start !== ticker.window.start);
    }
    if (this.#refill.isStopped) return "nothing-to-do";
    const { floor = -1 } = (await this.#cache.load()).data;
    const definition = this.#cache.definition as SnowflakeDefinition;
    const layout = ticker?.layout ?? layoutOf(definition);
    const [first, last] = parseWorkers(definition.workers);
    const among = { first, last, extraBits: encodeExtras(layout, this.tuning.fields) };
    const reach = await this.#reach(layout);
    const window = await this.#claim.take(reach, among, Number(floor));
    return window ? this.#use(window, reach, true) : "lost-race";
  }

  #settle(): void {
    const { ticker } = this.dispenser;
    const localMs = this.#context.environment.now();
    this.#grace.end(ticker !== undefined && this.#renewal.isOverdue(ticker, localMs));
    if (!this.#refill.failure) this.#health.recover();
    else if (ticker?.isOnSpare(localMs)) this.#reportOnSpare();
  }

  async #reach(layout: Layout): Promise<Reach> {
    const reading = await readClock(this.#context.records);
    const { offsetMs } = reading;
    if (offsetMs !== 0 && !this.#isSkewed) {
      const side = offsetMs > 0 ? "behind" : "ahead of";
      this.#health.report(
        "clock-skew",
        `goes by the store's clock, since this machine's is ${Math.abs(offsetMs)} ms ${side} it. IDs are still unique. Run NTP on both.`,
      );
    }
    this.#isSkewed = offsetMs !== 0;
    const { dispenser, tuning } = this;
    return {
      ...(dispenser.ticker ? this.#renewal.limitJump(reading, dispenser.ticker, tuning.aheadMs) : reading),
      layout,
      ahead: Math.ceil(tuning.aheadMs / layout.tickMs),
      spare: Math.ceil(tuning.spareMs / layout.tickMs),
      lastTick: () => dispenser.ticker?.tick ?? -1,
    };
  }

  #use(window: Window, { layout, nowMs, offsetMs, ahead }: Reach, isNew: boolean): "granted" {
    this.dispenser.ticker ??= new Ticker(layout, window, this.#context.environment);
    const { ticker } = this.dispenser;
    ticker.use(window, isNew);
    ticker.offsetMs = offsetMs;
    ticker.maxLagMs = this.tuning.maxLagMs;
    this.#renewal.schedule(ticker, ahead, () => this.#refill.start());
    this.#health.warnOfEnd(runningOut(layout, nowMs));
    return "granted";
  }

  #reportOnSpare(): void {
    this.#health.degrade(
      "could not reserve more IDs from the store in time. Its IDs are still unique, but the time in them is behind.",
    );
  }
}
