import type { Cancel, Environment } from "./environment.js";
import type { RequestLoop, Task } from "./scheduler.js";
import { backoffMs } from "./scheduler.js";
import type { Semaphore } from "./semaphore.js";

/** After so many lost races in a row, a request that no call waits for is retried as slowly as one that failed. */
const QUICK_LOSSES = 4;

/** Runs a function outside any caller's async context, which would otherwise live on in every later renewal. */
const detached: <Result>(run: () => Result) => Result = /* @__PURE__ */ (() =>
  globalThis.process?.getBuiltinModule?.("node:async_hooks").AsyncLocalStorage.snapshot() ?? ((run) => run()))();

/** Runs requests in the background for as long as they are wanted, and retries them with jitter. */
export class BackgroundLoop implements RequestLoop {
  readonly isResting = true;
  isStopped = false;
  readonly #task: Task;
  readonly #environment: Environment;
  #running: Promise<void> | undefined;
  /** Ends a sleep, or a wait at the semaphore. */
  #interrupt: Cancel | undefined;
  #lossesInARow = 0;

  constructor(task: Task, environment: Environment) {
    this.#task = task;
    this.#environment = environment;
  }

  get isBusy(): boolean {
    return this.#running !== undefined;
  }

  /** In a microtask, so that calls which are made together share a request. */
  start(): void {
    this.#running ??= detached(() => Promise.resolve().then(() => this.#runWhileWanted()));
  }

  stop(): void {
    this.isStopped = true;
    this.#interrupt?.();
  }

  idle(): Promise<void> | undefined {
    return this.#running;
  }

  async #runWhileWanted(): Promise<void> {
    const [task, environment] = [this.#task, this.#environment];
    for (let isRetry = false; !this.isStopped; ) {
      const semaphore = task.semaphore();
      if (semaphore && !semaphore.tryEnter() && !(await this.#waitAt(semaphore, isRetry))) {
        // A call may have come since it gave up its place.
        if (task.isWanted()) continue;
        break;
      }
      const startedAt = environment.monotonic();
      const outcome = await task.request();
      if (outcome === "granted") semaphore?.noteGrant(environment.monotonic());
      semaphore?.leave();
      task.conclude(outcome);
      isRetry = outcome !== "granted" && outcome !== "nothing-to-do";
      if (outcome === "granted") this.#lossesInARow = 0;
      else if (outcome === "lost-race") await this.#sleepAfterLoss(environment.monotonic() - startedAt);
      else if (outcome !== "nothing-to-do" && (outcome.retryable || task.isWanted())) {
        await this.#sleep(backoffMs(environment, this.#task, task.failuresInARow()));
      }
      if (!task.isWanted()) break;
    }
    this.#running = undefined;
  }

  /**
   * Gives whether it has a place and still wants one. A grant to those before it starts its calls' deadlines anew.
   * A retry goes first instead, or one that can never succeed would be kept waiting for as long as the semaphore is busy.
   */
  async #waitAt(semaphore: Semaphore, isRetry: boolean): Promise<boolean> {
    if (!isRetry) this.#task.noteWait(semaphore);
    const hasPlace = await this.#interruptible((end) => semaphore.queue(end, isRetry));
    this.#task.noteWait(undefined);
    if (hasPlace && !this.isStopped && this.#task.isWanted()) return true;
    if (hasPlace) semaphore.leave();
    return false;
  }

  async #sleepAfterLoss(attemptMs: number): Promise<void> {
    const environment = this.#environment;
    const excess = ++this.#lossesInARow - QUICK_LOSSES;
    if (excess > 0 && !this.#task.isAwaited()) await this.#sleep(backoffMs(environment, this.#task, excess));
    // Racers with equal delays would lose in the same order for ever; a wait of up to one attempt shifts it.
    else if (environment.random() < 0.5) await this.#sleep(environment.random() * attemptMs);
  }

  #sleep(delayMs: number): Promise<boolean> {
    return this.#interruptible((end) => this.#environment.after(delayMs, end, false));
  }

  /** Gives false if `stop` ended the wait. */
  #interruptible(start: (end: () => void) => Cancel): Promise<boolean> {
    return new Promise((resolve) => {
      if (this.isStopped) return resolve(false);
      const cancel = start(() => resolve(true));
      this.#interrupt = () => {
        cancel();
        resolve(false);
      };
    });
  }
}
