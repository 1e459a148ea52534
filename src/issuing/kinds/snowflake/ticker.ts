import { HapaxError } from "../../../errors.js";
import { firstIdOfTick, type Layout, tickAt, timeOfTick } from "../../../formats/layout.js";
import type { Environment } from "../../../waiting/environment.js";
import { Run } from "../../run.js";
import { exhausted } from "./lifetime.js";

/** The ticks from `start` to `ceiling` on one worker, which the store has given to one generator alone. */
export interface Window {
  readonly worker: number;
  readonly workerBits: bigint;
  readonly start: number;
  readonly ceiling: number;
  /** The time in an ID follows the clock up to here. The spare ticks above are used only as they fill. */
  readonly clockLimit: number;
}

/** `paced`: a burst has borrowed all that it may, and must let `paceMs` pass. */
export type Advance = "ready" | "spent" | "paced";

export const MAX_LEAD_MS = 1000;

/** Decides which tick to issue from. It does no I/O, and never leaves the window in hand. */
export class Ticker {
  readonly run = new Run();
  readonly layout: Layout;
  window: Window;
  /** The last tick used. */
  tick = -1;
  /** Added to the local clock when the store's says that it is wrong. */
  offsetMs = 0;
  maxLagMs = Number.POSITIVE_INFINITY;
  /** Until this local time, what is left of the run may be issued with no more thought. */
  freshUntil = Number.NEGATIVE_INFINITY;
  readonly #environment: Environment;
  readonly #idsPerTick: number;
  readonly #step: bigint;
  /** The monotonic time at which a burst last borrowed a tick. */
  #borrowedAt = Number.NEGATIVE_INFINITY;

  constructor(layout: Layout, window: Window, environment: Environment) {
    this.layout = layout;
    this.window = window;
    this.#environment = environment;
    this.#idsPerTick = 2 ** layout.sequence.bits;
    this.#step = 1n << BigInt(layout.sequence.shift);
  }

  /** The rest of the current tick belongs to the old window, so a new one starts on the next tick. */
  use(window: Window, isNew: boolean): void {
    this.window = window;
    this.freshUntil = Number.NEGATIVE_INFINITY;
    if (isNew) this.run.clear();
  }

  clockTick(localMs: number): number {
    return tickAt(this.layout, localMs + this.offsetMs);
  }

  /** The later of the clock's tick and the last one used. */
  reach(localMs: number): number {
    return Math.max(this.clockTick(localMs), this.tick);
  }

  isOnSpare(localMs: number): boolean {
    return this.reach(localMs) > this.window.clockLimit;
  }

  /** Makes sure that the run holds an ID for this time. */
  advance(localMs: number): Advance {
    const clock = this.clockTick(localMs);
    const tick = this.#nextTick(clock);
    if (tick > this.layout.maxTick) throw exhausted(this.layout);
    if (tick > this.window.ceiling) return "spent";
    const lagMs = (clock - tick) * this.layout.tickMs;
    if (lagMs > this.maxLagMs) throw this.#lagError(lagMs);
    if (tick !== this.tick) {
      if (-lagMs > MAX_LEAD_MS && this.paceMs() > 0) return "paced";
      this.#enter(tick, this.tick >= this.window.start && tick > Math.min(clock, this.window.clockLimit));
    }
    this.freshUntil = timeOfTick(this.layout, clock + 1) - this.offsetMs;
    return "ready";
  }

  /** How long a burst must still wait to borrow again. A reading of some other monotonic clock is not waited for. */
  paceMs(): number {
    const passedMs = this.#environment.monotonic() - this.#borrowedAt;
    return passedMs < 0 ? 0 : this.layout.tickMs - passedMs;
  }

  /** For when the wait is over, whatever the monotonic clock says. */
  endPace(): void {
    this.#borrowedAt = Number.NEGATIVE_INFINITY;
  }

  /** How far the next ID's time would be behind the clock. */
  lagMs(localMs: number): number {
    const clock = this.clockTick(localMs);
    return (clock - this.#nextTick(clock)) * this.layout.tickMs;
  }

  inHand(localMs: number): number {
    const tick = this.#nextTick(this.clockTick(localMs));
    const last = Math.min(this.window.ceiling, this.layout.maxTick);
    return tick > last ? 0 : (last - tick) * this.#idsPerTick + (tick === this.tick ? this.run.left : this.#idsPerTick);
  }

  #nextTick(clock: number): number {
    const lowest = this.run.left > 0 ? this.tick : this.tick + 1;
    return Math.max(Math.min(clock, this.window.clockLimit), lowest, this.window.start);
  }

  /** A borrowed tick is filled from 0. Any other starts at random, so that `id % shards` is even at low traffic. */
  #enter(tick: number, isBorrowed: boolean): void {
    const sequence = isBorrowed ? 0 : Math.floor(this.#environment.random() * this.#idsPerTick);
    const first = firstIdOfTick(this.layout, tick, this.window.workerBits) + BigInt(sequence) * this.#step;
    this.run.reset(first, this.#idsPerTick - sequence, this.#step);
    this.tick = tick;
    if (isBorrowed) this.#borrowedAt = this.#environment.monotonic();
  }

  #lagError(lagMs: number): HapaxError {
    const problem = `The next ID's time would be ${lagMs} ms behind the clock, and maxLagMs is ${this.maxLagMs}`;
    return new HapaxError("TIME_LAG", `${problem}. Try again once the store answers, or raise maxLagMs.`);
  }
}
