import type { HapaxError } from "../../../errors.js";
import { encodeExtras, endOfLayout, type Layout } from "../../../formats/layout.js";
import type { BigInput } from "../../../options.js";
import type { Context } from "../../../records/context.js";
import type { Pin } from "../../../records/definition-cache.js";
import { AFTER_LOST_WRITES } from "../../../records/record.js";
import type { Outcome } from "../../../waiting/pacer.js";
import { Supply } from "../../../waiting/refill.js";
import { tryOnce } from "../../../waiting/retry.js";
import { Health } from "../../health.js";
import type { Status } from "../kind.js";
import { Claim, type Reach } from "./claim.js";
import { readClock } from "./clock.js";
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
  readonly #pin: Pin<SnowflakeDefinition>;
  readonly #context: Context;
  readonly #supply: Supply;
  readonly #health: Health;
  readonly #claim: Claim;
  readonly #renewal: Renewal;
  #isSkewed = false;

  constructor(pin: Pin<SnowflakeDefinition>, context: Context) {
    this.#pin = pin;
    this.#context = context;
    this.#supply = new Supply(pin.name, context, {
      reserve: () => this.#reserve(),
      wantsMore: () => this.#wantsMore(),
      settle: () => this.#settle(),
      // A renewal cannot wait behind a burst of starts.
      gate: () => (this.dispenser.ticker ? undefined : context.gate),
    });
    this.#health = new Health(pin.name, context.report, this.#supply);
    this.#claim = new Claim(pin.name, context, () => pin.confirm());
    this.#renewal = new Renewal(context);
    this.dispenser = new Dispenser(context, this.#supply.line, this);
  }

  tend(localMs: number, canWait: boolean): boolean {
    const { ticker } = this.dispenser;
    if (ticker && !this.#renewal.isOverdue(ticker, localMs)) return true;
    const supply = this.#supply;
    supply.refill();
    if (!ticker) return false;
    const isOnSpare = ticker.isOnSpare(localMs);
    // On a serverless host only a call that waits can renew, so each has a grace of its own.
    if (this.#context.turns && supply.line.length === 0) this.#renewal.endGrace(false);
    if (canWait && !supply.isKnownDown && this.#renewal.isInGrace(isOnSpare, () => supply.line.serve())) return false;
    if (isOnSpare) this.#reportOnSpare();
    return true;
  }

  runDry(canWait: boolean): HapaxError | undefined {
    if (canWait) return this.#supply.refill();
    this.#supply.refillForLater();
    const other = this.#context.turns ? "await ready() first" : "let the event loop run between calls";
    const fix = `Use next(), which waits for more, or ${other}.`;
    return this.#health.emptyError(this.dispenser.ticker !== undefined, fix);
  }

  status(): Status {
    const { ticker } = this.dispenser;
    const { line, failure } = this.#supply;
    if (!ticker || line.isClosed) return { ...this.#health.condition(false, failure?.code === "EXHAUSTED"), inHand: 0 };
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
    await this.#supply.close();
    this.#renewal.stop();
    const { ticker } = this.dispenser;
    if (ticker) await tryOnce(this.#context, () => this.#claim.release(ticker.tick));
  }

  #wantsMore(): boolean {
    const { ticker } = this.dispenser;
    if (!ticker) return this.#supply.line.length > 0;
    const isAwaited = this.#renewal.isAwaited || ticker.tick >= ticker.window.ceiling;
    return isAwaited || this.#supply.failure !== undefined || this.#claim.mustTake;
  }

  async #reserve(): Promise<Outcome> {
    const { ticker } = this.dispenser;
    if (ticker && !this.#claim.mustTake) {
      await this.#pin.current();
      const reach = await this.#reach(ticker.layout);
      const window = await this.#claim.renew(reach, async (worker) => {
        await this.#pin.load();
        this.#health.report(
          "store-rewound",
          `found that the store has lost writes for its worker ${worker}. ${AFTER_LOST_WRITES}`,
        );
      });
      if (window) return this.#use(window, reach, false);
    }
    if (this.#supply.isStopped) return "nothing-to-do";
    const { definition, floor = -1 } = (await this.#pin.load()).data;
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
    this.#renewal.endGrace(ticker !== undefined && this.#renewal.isOverdue(ticker, localMs));
    if (!this.#supply.failure) this.#health.recover();
    else if (ticker?.isOnSpare(localMs)) this.#reportOnSpare();
  }

  async #reach(layout: Layout): Promise<Reach & { offsetMs: number }> {
    const reading = await readClock(this.#context);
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

  #use(window: Window, { layout, nowMs, offsetMs, ahead }: Reach & { offsetMs: number }, isNew: boolean): "granted" {
    this.dispenser.ticker ??= new Ticker(layout, window, this.#context.environment);
    const { ticker } = this.dispenser;
    ticker.use(window, isNew);
    ticker.offsetMs = offsetMs;
    ticker.maxLagMs = this.tuning.maxLagMs;
    this.#renewal.schedule(ticker, ahead, () => this.#supply.refill());
    this.#health.warnOfEnd(runningOut(layout, nowMs));
    return "granted";
  }

  #reportOnSpare(): void {
    this.#health.degrade(
      "could not reserve more IDs from the store in time. Its IDs are still unique, but the time in them is behind.",
    );
  }
}
