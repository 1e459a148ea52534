import { checkSignal, onAbort } from "./abort.js";
import { type Cancel, deadline } from "./environment.js";
import { closedError } from "./failures.js";
import type { Patience } from "./patience.js";
import { Pending } from "./pending.js";
import type { Turns } from "./turns.js";

/** How one call waits. */
export interface Call {
  readonly signal?: AbortSignal | undefined;
  /** If it has waited in another line: the monotonic time from which its deadline runs. */
  readonly since?: number;
}

interface Waiter {
  readonly count: number;
  readonly since: number;
  attempt(): unknown;
  resolve(result: unknown): void;
  reject(error: unknown): void;
  stopListening: Cancel | undefined;
}

/**
 * The calls that wait, served in the order that they came. A call's deadline runs from when it came or the line last
 * moved, whichever is later, so a long line does not fail while the store is well.
 */
export class Line {
  /** How many IDs the waiting calls need in all. */
  demand = 0;
  length = 0;
  /** Once set, no new call is accepted. */
  isClosed = false;
  /** The monotonic time of the last grant, to these calls or to those before them. */
  movedAt = Number.NEGATIVE_INFINITY;
  /** A Set keeps its order, and lets an aborted call leave from the middle. */
  readonly #waiters = new Set<Waiter>();
  readonly #patience: Patience;
  readonly #onDeadline: () => unknown;
  readonly #onPoll: (() => void) | undefined;
  #cancelDeadline: Cancel | undefined;
  #passing: Pending | undefined;
  #onEmpty: (() => void) | undefined;

  /**
   * `onDeadline` gives the error of the calls that are due, or undefined if it has just set `movedAt`. On a serverless
   * host, each call that waits keeps calling `onPoll`.
   */
  constructor(patience: Patience, onDeadline: () => unknown, onPoll?: () => void) {
    this.#onPoll = onPoll;
    this.#patience = patience;
    this.#onDeadline = onDeadline;
  }

  /**
   * Answers a call for `count` IDs at once if it can, and otherwise in its turn. `attempt` gives the result, or
   * undefined to go on waiting. What it throws fails the call.
   */
  wait<Result>(count: number, attempt: () => Result | undefined, call: Call | undefined): Promise<Result> {
    const { turns } = this.#patience;
    if (turns) return this.#poll(turns, count, attempt, call);
    return new Promise((resolve, reject) => {
      const waiter = this.#join(count, attempt, call, resolve, reject);
      const signal = call?.signal;
      if (waiter && signal) waiter.stopListening = onAbort(signal, () => this.#abort(waiter, signal.reason));
    });
  }

  /** As `wait`, for a call that goes on to wait elsewhere. `attempt` gives the way on. */
  pass<Result>(attempt: () => (() => Promise<Result>) | undefined, call: Call | undefined): Promise<Result> {
    if (!this.#patience.turns) return this.wait(0, () => attempt()?.(), call) as Promise<Result>;
    // Whoever serves the line may be another request, in which this call's promises must not be made.
    this.#passing ??= new Pending();
    return this.#passing.add(this.wait(0, attempt, call).then((goOn) => goOn()));
  }

  /** Serves calls from the head until one must wait. Given an error, fails those that must wait instead. */
  serve(error?: unknown): void {
    for (const waiter of this.#waiters) {
      try {
        const result = waiter.attempt();
        if (result !== undefined) this.#remove(waiter).resolve(result);
        else if (error === undefined) return;
        else this.#remove(waiter).reject(error);
      } catch (thrown) {
        this.#remove(waiter).reject(thrown);
      }
    }
  }

  /** Serves, and starts the deadlines anew. */
  move(): void {
    this.serve();
    if (this.length === 0) return;
    this.movedAt = this.#patience.environment.monotonic();
    this.#arm(this.movedAt, this.movedAt);
  }

  /** Refuses new calls, and resolves when those that wait have ended. It is called once. */
  close(): Promise<void> {
    this.isClosed = true;
    const { turns, timeoutMs } = this.#patience;
    const poll = (): "served" | undefined => (this.length === 0 ? "served" : void this.#onPoll?.());
    if (turns) return turns.attend({ timeoutMs, poll }).then(() => this.#passing?.settled(this.#patience));
    return new Promise((resolve) => {
      this.#onEmpty = resolve;
      if (this.length === 0) resolve();
    });
  }

  /** Gives undefined if the call was answered at once. */
  #join(
    count: number,
    attempt: Waiter["attempt"],
    call: Call | undefined,
    resolve: Waiter["resolve"],
    reject: Waiter["reject"],
  ): Waiter | undefined {
    if (this.isClosed) throw closedError();
    checkSignal(call?.signal);
    const result = this.length === 0 ? attempt() : undefined;
    if (result !== undefined) return void resolve(result);
    const now = this.#patience.environment.monotonic();
    const waiter: Waiter = { count, since: call?.since ?? now, attempt, resolve, reject, stopListening: undefined };
    this.#waiters.add(waiter);
    this.demand += count;
    if (++this.length === 1) this.#arm(waiter.since, now);
    return waiter;
  }

  /** Whoever serves the line only leaves the answer here. A call that has been cancelled never fetches it. */
  async #poll<Result>(turns: Turns, count: number, attempt: () => Result | undefined, call?: Call): Promise<Result> {
    let ending: "served" | "failed" | undefined;
    let answer: unknown;
    const end = (how: typeof ending) => (value: unknown) => ([ending, answer] = [how, value]);
    const waiter = this.#join(count, attempt, call, end("served"), end("failed"));
    const signal = call?.signal;
    const poll = (): typeof ending => {
      if (!ending && signal?.aborted) this.#abort(waiter as Waiter, signal.reason);
      if (!ending) this.#onPoll?.();
      return ending;
    };
    if (waiter) await turns.attend({ timeoutMs: this.#patience.timeoutMs, signal, poll });
    if (ending === "failed") throw answer;
    return answer as Result;
  }

  #abort(waiter: Waiter, reason: unknown): void {
    this.#remove(waiter).reject(reason);
    // Not at once: the next in line may have the same signal, and must not be served first.
    queueMicrotask(() => this.serve());
  }

  #remove(waiter: Waiter): Waiter {
    if (!this.#waiters.delete(waiter)) return waiter;
    waiter.stopListening?.();
    this.demand -= waiter.count;
    if (--this.length === 0) {
      this.#cancelDeadline?.();
      this.#onEmpty?.();
    }
    return waiter;
  }

  #arm(since: number, now: number): void {
    const { environment, timeoutMs } = this.#patience;
    this.#cancelDeadline?.();
    // A timer that was due before it was set would look like one that a pause has held up.
    this.#cancelDeadline = deadline(environment, Math.max(0, since + timeoutMs - now), () => this.#expire(since));
  }

  #expire(since: number): void {
    const { environment, timeoutMs } = this.#patience;
    const now = environment.monotonic();
    const error = this.#onDeadline();
    if (error === undefined) return void this.#arm(Math.max(since, this.movedAt), now);
    // The timer's firing is the proof that time has passed, since the monotonic clock may stand still.
    const firedAt = Math.max(since + timeoutMs, now);
    for (const waiter of this.#waiters) {
      if (waiter.since + timeoutMs > firedAt) {
        this.#arm(waiter.since, firedAt);
        break;
      }
      this.#remove(waiter).reject(error);
    }
    this.serve();
  }
}
