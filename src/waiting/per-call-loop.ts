import type { HapaxError } from "../errors.js";
import type { Cancel } from "./environment.js";
import type { Job, Turns } from "./per-call-turns.js";
import type { Outcome, RequestLoop, Scheduler, Task } from "./scheduler.js";
import { backoffMs } from "./scheduler.js";
import type { Semaphore } from "./semaphore.js";

/** When the next request may begin: for a call that needs it, and for one that could do without. */
interface Due {
  readonly at: number;
  readonly idlyAt: number;
  readonly isRetry: boolean;
}

const AT_ONCE: Due = { at: 0, idlyAt: 0, isRetry: false };

/** Notes the request that is wanted, and offers it as a job to the calls that wait. */
export class PerCallLoop implements RequestLoop, Job {
  isStopped = false;
  readonly #task: Task;
  readonly #scheduler: Scheduler;
  readonly #turns: Turns;
  #due: Due | undefined;
  #cancelPause: Cancel | undefined;
  #onIdle: (() => void) | undefined;

  constructor(task: Task, scheduler: Scheduler, turns: Turns) {
    this.#task = task;
    this.#scheduler = scheduler;
    this.#turns = turns;
  }

  get isBusy(): boolean {
    return this.#due !== undefined;
  }

  get isResting(): boolean {
    return this.#turns.clock.now() < (this.#due?.idlyAt ?? 0);
  }

  start(): void {
    this.#due ??= AT_ONCE;
    const { at, isRetry } = this.#due;
    const pauseMs = at - this.#turns.clock.now();
    this.#cancelPause?.();
    if (pauseMs > 0) this.#cancelPause = this.#turns.clock.after(pauseMs, () => this.start());
    else if (this.#turns.offer(this, isRetry) && !isRetry) this.#task.noteWait(this.semaphore());
  }

  stop(): void {
    this.isStopped = true;
    this.#cancelPause?.();
  }

  idle(): Promise<void> | undefined {
    if (!this.#turns.isRunning(this)) return undefined;
    return this.#scheduler.wait((resolve) => {
      this.#onIdle = resolve;
    }, this.#task.timeoutMs);
  }

  isAwaited(): boolean {
    return !this.isStopped && this.#task.isAwaited();
  }

  semaphore(): Semaphore | undefined {
    return this.#task.semaphore();
  }

  /** If its turn ends first it changes nothing here, so the request is still due and is offered again. */
  async run(): Promise<void> {
    const [task, { clock }] = [this.#task, this.#turns];
    task.noteWait(undefined);
    if (this.isStopped) return;
    const [semaphore, startedAt] = [task.semaphore(), clock.now()];
    const outcome = await this.#turns.fence(task.request);
    this.#due = this.#dueAfter(outcome, startedAt, clock.now());
    if (outcome === "granted") semaphore?.noteGrant(this.#scheduler.host.monotonic());
    task.conclude(outcome);
    if (!task.isWanted()) this.#due = undefined;
  }

  ended(): void {
    this.#onIdle?.();
    if (this.#due && !this.isStopped) this.start();
  }

  #dueAfter(outcome: Outcome | HapaxError, startedAt: number, now: number): Due {
    if (outcome === "granted" || outcome === "nothing-to-do") return AT_ONCE;
    const tookMs = now - startedAt;
    if (outcome === "lost-race") {
      const at = now + Math.max(0, 2 * this.#scheduler.host.random() - 1) * tookMs;
      return { at, idlyAt: at, isRetry: true };
    }
    // Every try is some call's wait, so calls with IDs in hand spend at most a third of an outage on tries.
    const at = now + backoffMs(this.#scheduler.host, this.#task, this.#task.failuresInARow() + 1);
    return { at, idlyAt: at + 2 * tookMs, isRetry: true };
  }
}
