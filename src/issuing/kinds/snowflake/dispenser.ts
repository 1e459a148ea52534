import type { HapaxError } from "../../../errors.js";
import { closedError } from "../../../waiting/failures.js";
import type { Call, CallQueue } from "../../../waiting/queue.js";
import type { Runtime } from "../../../waiting/runtime.js";
import { drain, type Form, type Run } from "../../run.js";
import { checkCount } from "../calls.js";
import type { Ticker } from "./ticker.js";

/** Whoever keeps a dispenser in windows. */
export interface WindowKeeper {
  /** Looks after the window before a tick is chosen. Gives false if a call that can wait should do so. */
  tend(localMs: number, canWait: boolean): boolean;
  /** The window is spent, or there is none yet. Gives the error for a call that cannot wait. */
  runDry(canWait: boolean): HapaxError | undefined;
}

/** So many equal readings of the monotonic clock show that it stands still. */
const FROZEN_READINGS = 100_000;

/** Hands out the IDs of a ticker, to calls that can wait and to those that cannot. */
export class Dispenser {
  /** Undefined until there is a window. */
  ticker: Ticker | undefined;
  readonly #runtime: Runtime;
  readonly #queue: CallQueue;
  readonly #keeper: WindowKeeper;
  #isPacing = false;
  #frozenAt: number | undefined;

  constructor(runtime: Runtime, queue: CallQueue, keeper: WindowKeeper) {
    this.#runtime = runtime;
    this.#queue = queue;
    this.#keeper = keeper;
  }

  /** A run that holds the next ID. */
  runSync(): Run {
    const { ticker } = this;
    const localMs = this.#runtime.environment.now();
    if (ticker !== undefined && localMs < ticker.freshUntil && ticker.run.left > 0 && !this.#queue.isClosed)
      return ticker.run;
    return this.#advanceSync(localMs);
  }

  /** A run that holds the next ID, or undefined if the caller must wait its turn with `next`. */
  runAtOnce(): Run | undefined {
    const { ticker } = this;
    if (ticker === undefined || this.#queue.length > 0 || this.#queue.isClosed) return undefined;
    const localMs = this.#runtime.environment.now();
    return localMs < ticker.freshUntil && ticker.run.left > 0 ? ticker.run : undefined;
  }

  next<Id>(form: Form<Id>, call?: Call): Promise<Id> {
    const attempt = (): Id | undefined => {
      const run = this.#advance();
      return run && form(run);
    };
    return this.#queue.wait(1, attempt, call);
  }

  async take<Id>(count: number, form: Form<Id>, call?: Call): Promise<Id[]> {
    checkCount(count);
    const ids: Id[] = [];
    const attempt = (): Id[] | undefined => {
      while (ids.length < count) {
        const run = this.#advance();
        if (!run) return undefined;
        drain(run, form, ids, count);
      }
      return ids;
    };
    return this.#queue.wait(count, attempt, call);
  }

  async ready(call?: Call): Promise<void> {
    const attempt = (): true | undefined => {
      const localMs = this.#runtime.environment.now();
      const isTended = this.#keeper.tend(localMs, true);
      const { ticker } = this;
      return (isTended && ticker && (ticker.tick < ticker.window.ceiling || ticker.run.left > 0)) || undefined;
    };
    await this.#queue.wait(0, attempt, call);
  }

  #advanceSync(localMs: number): Run {
    if (!this.#queue.isClosed) this.#keeper.tend(localMs, false);
    // An event listener may have closed it just now.
    if (this.#queue.isClosed) throw closedError();
    const { ticker } = this;
    let outcome = ticker?.advance(localMs);
    if (ticker && outcome === "paced") {
      this.#block(ticker);
      outcome = ticker.advance(localMs);
    }
    if (!ticker || outcome !== "ready") throw this.#keeper.runDry(false);
    // The next call that can wait may be the one to renew, so it must not take this tick unasked.
    if (ticker.isOnSpare(localMs)) ticker.freshUntil = Number.NEGATIVE_INFINITY;
    return ticker.run;
  }

  #advance(): Run | undefined {
    const { environment } = this.#runtime;
    const localMs = environment.now();
    if (!this.#keeper.tend(localMs, true) || !this.ticker) return undefined;
    const { ticker } = this;
    let outcome = ticker.advance(localMs);
    if (outcome === "paced" && environment.monotonic() === this.#frozenAt) {
      ticker.endPace();
      outcome = ticker.advance(localMs);
    }
    if (outcome === "ready") return ticker.run;
    if (outcome === "spent") this.#keeper.runDry(true);
    else this.#yield(ticker);
    return undefined;
  }

  #block(ticker: Ticker): void {
    const { environment } = this.#runtime;
    let last = environment.monotonic();
    for (let equalReadings = 0; last !== this.#frozenAt && ticker.paceMs() > 0; ) {
      const reading = environment.monotonic();
      equalReadings = reading === last ? equalReadings + 1 : 0;
      last = reading;
      if (equalReadings === FROZEN_READINGS) this.#frozenAt = reading;
    }
    ticker.endPace();
  }

  #yield(ticker: Ticker): void {
    if (this.#isPacing) return;
    this.#isPacing = true;
    const { environment, timeoutMs } = this.#runtime;
    const { tick } = ticker;
    const before = environment.monotonic();
    const paceMs = ticker.paceMs();
    // A tick may be longer than the deadline, and this wait is no fault of the store's.
    const waitMs = Math.min(paceMs, timeoutMs / 2);
    const resume = (): void => {
      this.#isPacing = false;
      if (environment.monotonic() === before) this.#frozenAt = before;
      if (ticker.tick === tick && waitMs === paceMs) ticker.endPace();
      this.#queue.move();
    };
    environment.after(waitMs, resume, false);
  }
}
