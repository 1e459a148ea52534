import type { HapaxError } from "../../../errors.js";
import { closedError } from "../../../waiting/failures.js";
import type { Patience } from "../../../waiting/patience.js";
import type { Call, Line } from "../../../waiting/queue.js";
import { drain, type Form, type Run } from "../../run.js";
import { checkCount } from "../calls.js";
import type { Ticker } from "./ticker.js";

/** Whoever keeps a dispenser in windows. */
export interface Keeper {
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
  readonly #patience: Patience;
  readonly #line: Line;
  readonly #keeper: Keeper;
  #isPacing = false;
  #frozenAt: number | undefined;

  constructor(patience: Patience, line: Line, keeper: Keeper) {
    this.#patience = patience;
    this.#line = line;
    this.#keeper = keeper;
  }

  /** A run that holds the next ID. */
  runSync(): Run {
    const { ticker } = this;
    const localMs = this.#patience.environment.now();
    if (ticker !== undefined && localMs < ticker.freshUntil && ticker.run.left > 0 && !this.#line.isClosed)
      return ticker.run;
    return this.#advanceSync(localMs);
  }

  /** A run that holds the next ID, or undefined if the caller must wait its turn with `next`. */
  runAtOnce(): Run | undefined {
    const { ticker } = this;
    if (ticker === undefined || this.#line.length > 0 || this.#line.isClosed) return undefined;
    const localMs = this.#patience.environment.now();
    return localMs < ticker.freshUntil && ticker.run.left > 0 ? ticker.run : undefined;
  }

  next<Id>(form: Form<Id>, call?: Call): Promise<Id> {
    const attempt = (): Id | undefined => {
      const run = this.#advance();
      return run && form(run);
    };
    return this.#line.wait(1, attempt, call);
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
    return this.#line.wait(count, attempt, call);
  }

  async ready(call?: Call): Promise<void> {
    const attempt = (): true | undefined => {
      const localMs = this.#patience.environment.now();
      const isTended = this.#keeper.tend(localMs, true);
      const { ticker } = this;
      return (isTended && ticker && (ticker.tick < ticker.window.ceiling || ticker.run.left > 0)) || undefined;
    };
    await this.#line.wait(0, attempt, call);
  }

  #advanceSync(localMs: number): Run {
    if (!this.#line.isClosed) this.#keeper.tend(localMs, false);
    // An event listener may have closed it just now.
    if (this.#line.isClosed) throw closedError();
    const { ticker } = this;
    let outcome = ticker?.advance(localMs);
    if (ticker && outcome === "paced") {
      this.#block(ticker);
      outcome = ticker.advance(localMs);
    }
    if (!ticker || outcome !== "ready") throw this.#keeper.runDry(false);
    // On a serverless host only a call that can wait renews, so the next such call must not take this tick unasked.
    if (this.#patience.turns && ticker.isOnSpare(localMs)) ticker.freshUntil = Number.NEGATIVE_INFINITY;
    return ticker.run;
  }

  #advance(): Run | undefined {
    const { environment } = this.#patience;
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
    const { environment } = this.#patience;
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
    const { environment, timeoutMs } = this.#patience;
    const { tick } = ticker;
    const before = environment.monotonic();
    const paceMs = ticker.paceMs();
    // A tick may be longer than the deadline, and this wait is no fault of the store's.
    const waitMs = Math.min(paceMs, timeoutMs / 2);
    const resume = (): void => {
      this.#isPacing = false;
      if (environment.monotonic() === before) this.#frozenAt = before;
      if (ticker.tick === tick && waitMs === paceMs) ticker.endPace();
      this.#line.move();
    };
    environment.after(waitMs, resume, false);
  }
}
