import { timeOfTick } from "../../../formats/layout.js";
import type { Cancel } from "../../../waiting/environment.js";
import type { Patience } from "../../../waiting/patience.js";
import { type ClockReading, MAX_SKEW_MS } from "./clock.js";
import type { Ticker } from "./ticker.js";

/** How long a call waits for an overdue renewal: hardly at all while its time would be true anyway. */
const GRACE_MS = { overdue: 50, lagging: 1000 };

/** When a window is due for renewal, how long calls wait for one that is late, and how far it may follow the clock. */
export class Renewal {
  readonly #patience: Patience;
  /** The local clocks at the last grant. */
  #granted = { localMs: 0, monotonicMs: 0 };
  /** A renewal is overdue from this tick or this monotonic time on. */
  #due = { tick: 0, monotonicMs: 0 };
  #cancelTimer: Cancel | undefined;
  /** The longest grace that has been spent on the renewal now due, and the timer of one that runs. */
  #grace: { spentMs: number; cancel?: Cancel } = { spentMs: 0 };

  constructor(patience: Patience) {
    this.#patience = patience;
  }

  get isAwaited(): boolean {
    return this.#grace.cancel !== undefined;
  }

  /** For a window that has just been granted, `ahead` ticks ahead. */
  schedule({ window, layout }: Ticker, ahead: number, renew: () => void): void {
    const { environment, turns } = this.#patience;
    const intervalMs = (ahead * layout.tickMs) / 3;
    const monotonicMs = environment.monotonic();
    this.#granted = { localMs: environment.now(), monotonicMs };
    this.#due = { tick: window.clockLimit - ahead + Math.ceil(ahead / 3), monotonicMs: monotonicMs + intervalMs };
    if (turns) return;
    // The timer runs early, so that calls seldom find a renewal overdue, and unevenly, so that a fleet spreads out.
    this.#cancelTimer?.();
    this.#cancelTimer = environment.after(intervalMs * (0.85 + environment.random() / 10), renew, false);
  }

  isOverdue(ticker: Ticker, localMs: number): boolean {
    return ticker.reach(localMs) >= this.#due.tick || this.#patience.environment.monotonic() >= this.#due.monotonicMs;
  }

  /**
   * If the local clock has kept pace with the monotonic one, the store's is followed forward by at most `aheadMs` a
   * renewal. IDs only rise, so one bad reading would otherwise leave them years ahead for good.
   */
  limitJump(reading: ClockReading, { window, layout }: Ticker, aheadMs: number): ClockReading {
    const localMs = reading.nowMs - reading.offsetMs;
    const passedMs = this.#patience.environment.monotonic() - this.#granted.monotonicMs;
    if (Math.abs(localMs - this.#granted.localMs - passedMs) > MAX_SKEW_MS) return reading;
    const limitMs = Math.max(localMs + aheadMs, timeOfTick(layout, window.clockLimit) + Math.floor(passedMs));
    return reading.nowMs <= limitMs ? reading : { nowMs: limitMs, offsetMs: limitMs - localMs };
  }

  /** Whether a call should wait for the overdue renewal. `onEnd` is called when it should wait no longer. */
  isInGrace(isLagging: boolean, onEnd: () => void): boolean {
    const { environment, timeoutMs, turns } = this.#patience;
    const [grace, graceMs] = [this.#grace, isLagging ? GRACE_MS.lagging : GRACE_MS.overdue];
    if (!grace.cancel && grace.spentMs < graceMs) {
      const end = (): void => {
        this.#grace = { spentMs: graceMs };
        onEnd();
      };
      // A thawed instance must connect first, and its call would wait for the renewal anyway.
      const waitMs = turns && isLagging ? timeoutMs / 2 : Math.min(graceMs, timeoutMs / 4);
      grace.cancel = environment.after(waitMs, end, false);
    }
    return grace.cancel !== undefined;
  }

  /** A window that is overdue when it comes (the process was paused meanwhile) is worth one more wait, and no more. */
  endGrace(isStillOverdue: boolean): void {
    this.#grace.cancel?.();
    this.#grace = { spentMs: !isStillOverdue ? 0 : this.#grace.spentMs === 0 ? GRACE_MS.overdue : GRACE_MS.lagging };
  }

  stop(): void {
    this.#cancelTimer?.();
    this.#grace.cancel?.();
  }
}
