import type { Cancel } from "./environment.js";
import type { Errand, Pacer } from "./pacer.js";
import { backoffMs, type Patience } from "./patience.js";
import type { Gate } from "./semaphore.js";

/** After so many lost races in a row, a request that no call waits for is retried as slowly as one that failed. */
const QUICK_LOSSES = 4;

/** Runs requests in the background for as long as they are wanted, and retries them with jitter. */
export class LoopPacer implements Pacer {
  readonly isResting = true;
  isStopped = false;
  readonly #errand: Errand;
  readonly #patience: Patience;
  #running: Promise<void> | undefined;
  /** Ends a sleep, or a wait at the gate. */
  #interrupt: Cancel | undefined;
  #lossesInARow = 0;

  constructor(errand: Errand, patience: Patience) {
    this.#errand = errand;
    this.#patience = patience;
  }

  get isBusy(): boolean {
    return this.#running !== undefined;
  }

  /** In a microtask, so that calls which are made together share a request. */
  start(): void {
    this.#running ??= Promise.resolve().then(() => this.#runWhileWanted());
  }

  stop(): void {
    this.isStopped = true;
    this.#interrupt?.();
  }

  ended(): Promise<void> | undefined {
    return this.#running;
  }

  async #runWhileWanted(): Promise<void> {
    const [errand, { environment }] = [this.#errand, this.#patience];
    for (let isRetry = false; !this.isStopped; ) {
      const gate = errand.gate();
      if (gate && !gate.tryEnter() && !(await this.#waitAt(gate, isRetry))) {
        // A call may have come since it gave up its place.
        if (errand.isWanted()) continue;
        break;
      }
      const startedAt = environment.monotonic();
      const outcome = await errand.request();
      if (outcome === "granted") gate?.noteGrant(environment.monotonic());
      gate?.leave();
      errand.conclude(outcome);
      isRetry = outcome !== "granted" && outcome !== "nothing-to-do";
      if (outcome === "granted") this.#lossesInARow = 0;
      else if (outcome === "lost-race") await this.#sleepAfterLoss(environment.monotonic() - startedAt);
      else if (outcome !== "nothing-to-do" && (outcome.retryable || errand.isWanted())) {
        await this.#sleep(backoffMs(this.#patience, errand.failuresInARow()));
      }
      if (!errand.isWanted()) break;
    }
    this.#running = undefined;
  }

  /**
   * Gives whether it has a place and still wants one. A grant to those before it starts its calls' deadlines anew.
   * A retry goes first instead, or one that can never succeed would be kept waiting for as long as the gate is busy.
   */
  async #waitAt(gate: Gate, isRetry: boolean): Promise<boolean> {
    if (!isRetry) this.#errand.noteWait(gate);
    const hasPlace = await this.#interruptible((end) => gate.queue(end, isRetry));
    this.#errand.noteWait(undefined);
    if (hasPlace && !this.isStopped && this.#errand.isWanted()) return true;
    if (hasPlace) gate.leave();
    return false;
  }

  async #sleepAfterLoss(attemptMs: number): Promise<void> {
    const { environment } = this.#patience;
    const excess = ++this.#lossesInARow - QUICK_LOSSES;
    if (excess > 0 && !this.#errand.isAwaited()) await this.#sleep(backoffMs(this.#patience, excess));
    // Racers with equal delays would lose in the same order for ever; a wait of up to one attempt shifts it.
    else if (environment.random() < 0.5) await this.#sleep(environment.random() * attemptMs);
  }

  #sleep(delayMs: number): Promise<boolean> {
    return this.#interruptible((end) => this.#patience.environment.after(delayMs, end, false));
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
