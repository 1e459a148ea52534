import type { Cancel } from "./environment.js";
import type { CallQueue } from "./queue.js";
import type { Runtime } from "./runtime.js";

/** Hardly any wait while an answer from what is in hand would be as good. */
const GRACE_MS = { overdue: 50, lagging: 1000 };

/** How long calls wait for an overdue request, when they could be served without it. */
export class Grace {
  readonly #runtime: Runtime;
  readonly #queue: CallQueue;
  /** The longest grace that has been spent on the request now due, and the timer of one that runs. */
  #state: { spentMs: number; cancel?: Cancel } = { spentMs: 0 };

  constructor(runtime: Runtime, queue: CallQueue) {
    this.#runtime = runtime;
    this.#queue = queue;
  }

  get isRunning(): boolean {
    return this.#state.cancel !== undefined;
  }

  /** Whether a call should wait. The queue is served when it should wait no longer. */
  holds(isLagging: boolean): boolean {
    const { environment, scheduler, timeoutMs } = this.#runtime;
    // With no background only a call that waits can make the request, so each has a grace of its own.
    if (!scheduler.hasBackground && this.#queue.length === 0) this.end(false);
    const [state, graceMs] = [this.#state, isLagging ? GRACE_MS.lagging : GRACE_MS.overdue];
    if (!state.cancel && state.spentMs < graceMs) {
      const end = (): void => {
        this.#state = { spentMs: graceMs };
        this.#queue.serve();
      };
      // A thawed instance must connect first, and its call would wait for the request anyway.
      const waitMs = !scheduler.hasBackground && isLagging ? timeoutMs / 2 : Math.min(graceMs, timeoutMs / 4);
      state.cancel = environment.after(waitMs, end, false);
    }
    return state.cancel !== undefined;
  }

  /** A reply that is overdue when it comes (the process was paused meanwhile) is worth one more wait, and no more. */
  end(isStillOverdue: boolean): void {
    const { spentMs, cancel } = this.#state;
    cancel?.();
    this.#state = { spentMs: !isStillOverdue ? 0 : spentMs === 0 ? GRACE_MS.overdue : GRACE_MS.lagging };
  }
}
