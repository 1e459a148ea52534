import { type Cancel, type Environment, PAUSE_MS } from "./environment.js";

/** Time on a host where it passes only while a call waits, and whose own clock may stand still even then. */
export class PerCallClock {
  readonly #host: Environment;
  readonly #timers = new Set<{ dueAt: number; callback(): void }>();
  /** No timer is due before this. */
  #firstDueAt = Number.POSITIVE_INFINITY;
  #reading = 0;
  #nowMs = 0;
  #attendedMs = 0;

  constructor(host: Environment) {
    this.#host = host;
  }

  /** Ms from some instant. */
  now(): number {
    const reading = this.#host.monotonic();
    const passedMs = reading - this.#reading;
    // On workerd each request has a clock of its own, which may be a little behind another's.
    if (passedMs > 0 || passedMs < -PAUSE_MS) this.#reading = reading;
    if (passedMs > 0) this.#nowMs += passedMs;
    if (passedMs > 0 && passedMs < PAUSE_MS) this.#attendedMs += passedMs;
    return this.#nowMs;
  }

  /** The part of `now` in which some call was waiting. */
  attended(): number {
    this.now();
    return this.#attendedMs;
  }

  /** For time that a timer has shown to pass, while the host's clock stood still. */
  add(passedMs: number): void {
    this.#nowMs += passedMs;
    this.#attendedMs += passedMs;
  }

  /** Only a note, for `fire`. */
  after(delayMs: number, callback: () => void): Cancel {
    const timer = { dueAt: this.attended() + delayMs, callback };
    this.#timers.add(timer);
    this.#firstDueAt = Math.min(this.#firstDueAt, timer.dueAt);
    return () => void this.#timers.delete(timer);
  }

  /** Runs the timers that are due, and gives the time until the next. */
  fire(): number {
    const now = this.attended();
    if (now >= this.#firstDueAt) {
      for (const timer of [...this.#timers]) if (timer.dueAt <= now && this.#timers.delete(timer)) timer.callback();
      this.#firstDueAt = Number.POSITIVE_INFINITY;
      for (const { dueAt } of this.#timers) this.#firstDueAt = Math.min(this.#firstDueAt, dueAt);
    }
    return Math.max(this.#firstDueAt - now, 1);
  }
}
