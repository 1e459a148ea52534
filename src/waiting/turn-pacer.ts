import type { HapaxError } from "../errors.js";
import type { Errand, Outcome, Pacer } from "./pacer.js";
import { backoffMs, type Patience } from "./patience.js";
import type { Job, Turns } from "./turns.js";

/** When the next request may begin: for a call that needs it, and for one that could do without. */
interface Due {
  readonly at: number;
  readonly idlyAt: number;
  readonly isRetry: boolean;
}

const AT_ONCE: Due = { at: 0, idlyAt: 0, isRetry: false };

/** A serverless host has no background. So the request that is wanted is noted, and calls that wait offer it as a job. */
export class TurnPacer implements Pacer {
  isStopped = false;
  readonly #errand: Errand;
  readonly #patience: Patience;
  readonly #turns: Turns;
  #job: Job | undefined;
  #due: Due | undefined;

  constructor(errand: Errand, patience: Patience, turns: Turns) {
    this.#errand = errand;
    this.#patience = patience;
    this.#turns = turns;
  }

  get isBusy(): boolean {
    return this.#due !== undefined;
  }

  get isResting(): boolean {
    return this.#turns.now() < (this.#due?.idlyAt ?? 0);
  }

  start(): void {
    this.#due ??= AT_ONCE;
  }

  readonly poll = (): void => {
    const due = this.#due;
    if (!due || this.#turns.now() < due.at) return;
    this.#job ??= { run: () => this.#runOnce(), gate: this.#errand.gate };
    if (this.#turns.offer(this.#job, due.isRetry) && !due.isRetry) this.#errand.noteWait(this.#errand.gate());
  };

  stop(): void {
    this.isStopped = true;
  }

  ended(): Promise<void> | undefined {
    const [turns, job, { timeoutMs }] = [this.#turns, this.#job, this.#patience];
    return job && turns.attend({ timeoutMs, poll: () => (turns.isRunning(job) ? undefined : "served") });
  }

  /** If its turn ends first it changes nothing here, so the request is still due and is offered again. */
  async #runOnce(): Promise<void> {
    const [errand, turns] = [this.#errand, this.#turns];
    errand.noteWait(undefined);
    if (this.isStopped) return;
    const [gate, startedAt] = [errand.gate(), turns.now()];
    const outcome = await turns.fence(errand.request);
    this.#due = this.#dueAfter(outcome, startedAt, turns.now());
    if (outcome === "granted") gate?.noteGrant(this.#patience.environment.monotonic());
    errand.conclude(outcome);
    if (!errand.isWanted()) this.#due = undefined;
  }

  #dueAfter(outcome: Outcome | HapaxError, startedAt: number, now: number): Due {
    if (outcome === "granted" || outcome === "nothing-to-do") return AT_ONCE;
    const tookMs = now - startedAt;
    if (outcome === "lost-race") {
      const at = now + Math.max(0, 2 * this.#patience.environment.random() - 1) * tookMs;
      return { at, idlyAt: at, isRetry: true };
    }
    // Every try is some call's wait, so calls with IDs in hand spend at most a third of an outage on tries.
    const at = now + backoffMs(this.#patience, this.#errand.failuresInARow() + 1);
    return { at, idlyAt: at + 2 * tookMs, isRetry: true };
  }
}
