import { HapaxError } from "../errors.js";
import { show } from "../text.js";
import { asHapaxError } from "./failures.js";
import { CallQueue } from "./queue.js";
import type { Runtime } from "./runtime.js";
import type { Outcome, RequestLoop, Task } from "./scheduler.js";
import type { Semaphore } from "./semaphore.js";

/** What a refill asks the store for. */
export interface Reserver {
  /** One request. */
  reserve(): Promise<Outcome>;
  /** Whether another should follow. Default: if a call waits. */
  wantsMore?(): boolean;
  /** Runs after each request that was granted or failed, before the queue is served. */
  settle?(): void;
  /** In place of the runtime's, for the next request. */
  semaphore?(): Semaphore | undefined;
}

/** A queue of calls, and one request at a time for them. It serves or fails them, and its loop decides when to ask. */
export class Refill {
  readonly queue: CallQueue;
  /** Why the last request failed, until one is granted. */
  failure: HapaxError | undefined;
  failuresInARow = 0;
  readonly #name: string | undefined;
  readonly #runtime: Runtime;
  readonly #reserver: Reserver;
  readonly #loop: RequestLoop;
  /** A call that could not wait found nothing in hand, and will come again. */
  #isOwed = false;
  /** While a first try waits at a semaphore: the semaphore, and how many of its grants the queue has been credited with. */
  #queued: { semaphore: Semaphore; grants: number } | undefined;
  #hasMoved = false;

  /** `name` is the generator's, if the calls are for its IDs. */
  constructor(name: string | undefined, runtime: Runtime, reserver: Reserver) {
    this.#name = name;
    this.#runtime = runtime;
    this.#reserver = reserver;
    const task: Task = {
      isWanted: () => this.#isOwed || (reserver.wantsMore?.() ?? this.queue.length > 0),
      isAwaited: () => this.queue.length > 0,
      timeoutMs: runtime.timeoutMs,
      failuresInARow: () => this.failuresInARow,
      semaphore: () => (reserver.semaphore ? reserver.semaphore() : runtime.semaphore),
      noteWait: (semaphore) => this.#noteWait(semaphore),
      request: () => reserver.reserve().catch(asHapaxError),
      conclude: (outcome) => this.#conclude(outcome),
    };
    this.#loop = runtime.scheduler.loop(task);
    this.queue = new CallQueue(runtime, () => this.#onDeadline());
  }

  /** Set once the queue is finished: nothing more is issued or reserved. */
  get isStopped(): boolean {
    return this.#loop.isStopped;
  }

  get isBusy(): boolean {
    return this.#loop.isBusy;
  }

  /** Whether a call that could do without a request should not wait for one. */
  get isKnownDown(): boolean {
    return this.failure !== undefined && this.#loop.isResting;
  }

  /** Starts a request unless one is under way. */
  start(): undefined {
    if (!this.isStopped) this.#loop.start();
  }

  /** Starts, and keeps trying though no call waits. */
  startForLater(): void {
    this.#isOwed = true;
    this.start();
  }

  /** For when its cause is known to be gone. */
  forgetFailure(): void {
    this.failure = undefined;
    this.failuresInARow = 0;
  }

  /** Refuses new calls, finishes those that wait, and resolves when no request is under way. It is called once. */
  async close(): Promise<void> {
    await this.queue.close();
    this.stop();
    await this.#loop.idle();
  }

  /** For a refill whose queue is empty for good. It does not wait for a request that is under way. */
  stop(): void {
    this.#loop.stop();
  }

  #conclude(outcome: Outcome | HapaxError): void {
    if (outcome === "granted") this.#succeed();
    else if (outcome === "nothing-to-do") this.queue.serve();
    else if (outcome !== "lost-race") this.#fail(outcome);
  }

  #noteWait(semaphore: Semaphore | undefined): void {
    this.#creditGrants();
    this.#queued = semaphore && { semaphore, grants: semaphore.grants };
  }

  #creditGrants(): void {
    const queued = this.#queued;
    if (!queued || queued.grants === queued.semaphore.grants) return;
    queued.grants = queued.semaphore.grants;
    this.queue.movedAt = queued.semaphore.grantedAt;
    this.#hasMoved = true;
  }

  #succeed(): void {
    this.forgetFailure();
    this.#isOwed = false;
    this.#hasMoved = false;
    this.#reserver.settle?.();
    this.queue.move();
  }

  #fail(error: HapaxError): void {
    this.failure = error;
    this.failuresInARow++;
    this.#isOwed &&= error.retryable;
    this.#reserver.settle?.();
    this.queue.serve(error.retryable ? undefined : error);
  }

  #onDeadline(): HapaxError | undefined {
    const { failure } = this;
    const { timeoutMs } = this.#runtime;
    this.#creditGrants();
    if (this.#hasMoved) {
      this.#hasMoved = false;
      return undefined;
    }
    if (this.#name === undefined) return failure ?? asHapaxError(`it did not finish within ${timeoutMs} ms`);
    const reason = failure?.message ?? "The store is slow or overloaded. Check its load, or raise timeoutMs.";
    const message = `${show(this.#name)} could not reserve IDs within ${timeoutMs} ms. ${reason}`;
    return new HapaxError(failure?.code ?? "STORE_UNAVAILABLE", message, { cause: failure });
  }
}
