import { checkSignal, onAbort } from "./abort.js";
import { type Cancel, deadline } from "./environment.js";
import { closedError } from "./failures.js";
import { Pending } from "./pending.js";
import type { Runtime } from "./runtime.js";
import type { Begin } from "./scheduler.js";

/** How one call waits. */
export interface Call {
  readonly signal?: AbortSignal | undefined;
  /** If it has waited in another queue: the monotonic time from which its deadline runs. */
  readonly since?: number;
}

interface Waiter {
  readonly count: number;
  readonly since: number;
  attempt(): unknown;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/**
 * The calls that wait, served in the order that they came. A call's deadline runs from when it came or the queue last
 * moved, whichever is later, so a long queue does not fail while the store is well.
 */
export class CallQueue {
  /** How many IDs the waiting calls need in all. */
  demand = 0;
  length = 0;
  /** Once set, no new call is accepted. */
  isClosed = false;
  /** The monotonic time of the last grant, to these calls or to those before them. */
  movedAt = Number.NEGATIVE_INFINITY;
  /** Told when the last call has left, until the queue is closed. */
  onEmpty: (() => void) | undefined;
  /** A Set keeps its order, and lets an aborted call leave from the middle. */
  readonly #waiters = new Set<Waiter>();
  readonly #runtime: Runtime;
  readonly #onDeadline: () => unknown;
  #cancelDeadline: Cancel | undefined;
  #passing: Pending | undefined;

  /** `onDeadline` gives the error of the calls that are due, or undefined if it has just set `movedAt`. */
  constructor(runtime: Runtime, onDeadline: () => unknown) {
    this.#runtime = runtime;
    this.#onDeadline = onDeadline;
  }

  /**
   * Answers a call for `count` IDs at once if it can, and otherwise in its turn. `attempt` gives the result, or
   * undefined to go on waiting. What it throws fails the call.
   */
  wait<Result>(count: number, attempt: () => Result | undefined, call: Call | undefined): Promise<Result> {
    return this.#await(call, (resolve, reject) => this.#join(count, attempt, call, resolve, reject));
  }

  /** As `wait`, for a call that goes on to wait elsewhere. `attempt` gives the way on. */
  pass<Result>(attempt: () => (() => Promise<Result>) | undefined, call: Call | undefined): Promise<Result> {
    return this.#await(call, (resolve, reject, resume) => {
      const goOn = (step: () => Promise<Result>): void => {
        this.#passing ??= new Pending();
        const end = this.#passing.begin();
        resume(() => {
          try {
            resolve(step());
          } catch (error) {
            reject(error);
          }
          end();
        });
      };
      return this.#join(0, attempt, call, goOn, reject);
    });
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
    this.movedAt = this.#runtime.environment.monotonic();
    if (this.length > 0) this.#arm(this.movedAt, this.movedAt);
  }

  /** Waits until `isReady`, and gives the call with what is left of its deadline. */
  async until(isReady: () => true | undefined, call: Call | undefined): Promise<Call> {
    const cameAt = this.#runtime.environment.monotonic();
    await this.wait(0, isReady, call);
    return { signal: call?.signal, since: Math.max(cameAt, this.movedAt) };
  }

  /** Refuses new calls, and resolves when those that wait have ended. It is called once. */
  async close(): Promise<void> {
    this.isClosed = true;
    const { scheduler, timeoutMs } = this.#runtime;
    await scheduler.wait<void>((resolve) => {
      this.onEmpty = resolve;
      if (this.length === 0) resolve();
    }, timeoutMs);
    await this.#passing?.settled(this.#runtime);
  }

  #await<Result>(
    call: Call | undefined,
    join: (...ends: Parameters<Begin<Result>>) => Waiter | undefined,
  ): Promise<Result> {
    const { scheduler, timeoutMs } = this.#runtime;
    const signal = call?.signal;
    if (!signal) return scheduler.wait(join, timeoutMs);
    let stopListening: Cancel | undefined;
    const listen: Begin<Result> = (...ends) => {
      const waiter = join(...ends);
      stopListening = waiter && onAbort(signal, () => this.#abort(waiter, signal.reason));
    };
    return scheduler.wait(listen, timeoutMs, signal).finally(() => stopListening?.());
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
    const now = this.#runtime.environment.monotonic();
    const waiter: Waiter = { count, since: call?.since ?? now, attempt, resolve, reject };
    this.#waiters.add(waiter);
    this.demand += count;
    if (++this.length === 1) this.#arm(waiter.since, now);
    return waiter;
  }

  #abort(waiter: Waiter, reason: unknown): void {
    if (!this.#waiters.has(waiter)) return;
    this.#remove(waiter).reject(reason);
    // Not at once: the next in queue may have the same signal, and must not be served first.
    queueMicrotask(() => this.serve());
  }

  #remove(waiter: Waiter): Waiter {
    if (!this.#waiters.delete(waiter)) return waiter;
    this.demand -= waiter.count;
    if (--this.length === 0) {
      this.#cancelDeadline?.();
      this.onEmpty?.();
    }
    return waiter;
  }

  #arm(since: number, now: number): void {
    const { environment, timeoutMs } = this.#runtime;
    this.#cancelDeadline?.();
    // A timer that was due before it was set would look like one that a pause has held up.
    this.#cancelDeadline = deadline(environment, Math.max(0, since + timeoutMs - now), () => this.#expire(since));
  }

  #expire(since: number): void {
    const { environment, timeoutMs } = this.#runtime;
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
