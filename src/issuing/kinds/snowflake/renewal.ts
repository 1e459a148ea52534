import { timeOfTick } from "../../../formats/layout.js";
import { type ClockReading, MAX_SKEW_MS } from "../../../records/clock.js";
import type { Cancel } from "../../../waiting/environment.js";
import type { Runtime } from "../../../waiting/runtime.js";
import type { Ticker } from "./ticker.js";

/** When a window is due for renewal, and how far it may follow the clock. */
export class Renewal {
  readonly #runtime: Runtime;
  /** The local clocks at the last grant. */
  #granted = { localMs: 0, monotonicMs: 0 };
  /** A renewal is overdue from this tick or this monotonic time on. */
  #due = { tick: 0, monotonicMs: 0 };
  #cancelTimer: Cancel | undefined;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  /** For a window that has just been granted, `ahead` ticks ahead. */
  schedule({ window, layout }: Ticker, ahead: number, renew: () => void): void {
    const { environment, scheduler } = this.#runtime;
    const intervalMs = (ahead * layout.tickMs) / 3;
    const monotonicMs = environment.monotonic();
    this.#granted = { localMs: environment.now(), monotonicMs };
    this.#due = { tick: window.clockLimit - ahead + Math.ceil(ahead / 3), monotonicMs: monotonicMs + intervalMs };
    // The timer runs early, so that calls seldom find a renewal overdue, and unevenly, so that a fleet spreads out.
    this.#cancelTimer?.();
    this.#cancelTimer = scheduler.later(intervalMs * (0.85 + environment.random() / 10), renew);
  }

  isOverdue(ticker: Ticker, localMs: number): boolean {
    return ticker.reach(localMs) >= this.#due.tick || this.#runtime.environment.monotonic() >= this.#due.monotonicMs;
  }

  /**
   * If the local clock has kept pace with the monotonic one, the store's is followed forward by at most `aheadMs` a
   * renewal. IDs only rise, so one bad reading would otherwise leave them years ahead for good.
   */
  limitJump(reading: ClockReading, { window, layout }: Ticker, aheadMs: number): ClockReading {
    const localMs = reading.nowMs - reading.offsetMs;
    const passedMs = this.#runtime.environment.monotonic() - this.#granted.monotonicMs;
    if (Math.abs(localMs - this.#granted.localMs - passedMs) > MAX_SKEW_MS) return reading;
    const limitMs = Math.max(localMs + aheadMs, timeOfTick(layout, window.clockLimit) + Math.floor(passedMs));
    return reading.nowMs <= limitMs ? reading : { nowMs: limitMs, offsetMs: limitMs - localMs };
  }

  stop(): void {
    this.#cancelTimer?.();
  }
}
