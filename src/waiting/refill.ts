import { HapaxError } from "../errors.js";
import { show } from "../text.js";
import { asHapaxError } from "./failures.js";
import { LoopPacer } from "./loop-pacer.js";
import type { Errand, Outcome, Pacer } from "./pacer.js";
import type { Patience } from "./patience.js";
import { Line } from "./queue.js";
import type { Gate } from "./semaphore.js";
import { TurnPacer } from "./turn-pacer.js";

/** What a supply asks the store for. */
export interface Reserver {
  /** One request. */
  reserve(): Promise<Outcome>;
  /** Whether another should follow. Default: if a call waits. */
  wantsMore?(): boolean;
  /** Runs after each request that was granted or failed, before the line is served. */
  settle?(): void;
  /** Where the next request takes its turn among those of other supplies, if it must. */
  gate?(): Gate | undefined;
}

/** A line of calls, and one request at a time for them. It serves or fails them, and its pacer decides when to ask. */
export class Supply {
  readonly line: Line;
  /** Why the last request failed, until one is granted. */
  failure: HapaxError | undefined;
  failuresInARow = 0;
  readonly #name: string | undefined;
  readonly #patience: Patience;
  readonly #reserver: Reserver;
  readonly #pacer: Pacer;
  /** A call that could not wait found nothing in hand, and will come again. */
  #isOwed = false;
  /** While a first try waits at a gate: the gate, and how many of its grants the line has been credited with. */
  #queued: { gate: Gate; grants: number } | undefined;
  #hasMoved = false;

  /** `name` is the generator's, if the calls are for its IDs. */
  constructor(name: string | undefined, patience: Patience, reserver: Reserver) {
    this.#name = name;
    this.#patience = patience;
    this.#reserver = reserver;
    const errand: Errand = {
      isWanted: () => this.#isOwed || (reserver.wantsMore?.() ?? this.line.length > 0),
      isAwaited: () => this.line.length > 0,
      failuresInARow: () => this.failuresInARow,
      gate: () => reserver.gate?.(),
      noteWait: (gate) => this.#noteWait(gate),
      request: () => reserver.reserve().catch(asHapaxError),
      conclude: (outcome) => this.#conclude(outcome),
    };
    this.#pacer = patience.turns ? new TurnPacer(errand, patience, patience.turns) : new LoopPacer(errand, patience);
    this.line = new Line(patience, () => this.#onDeadline(), this.#pacer.poll);
  }

  /** Set once the line is finished: nothing more is issued or reserved. */
  get isStopped(): boolean {
    return this.#pacer.isStopped;
  }

  get isRefilling(): boolean {
    return this.#pacer.isBusy;
  }

  /** Whether a call that could do without a request should not wait for one. */
  get isKnownDown(): boolean {
    return this.failure !== undefined && this.#pacer.isResting;
  }

  /** Starts a request unless one is under way. */
  refill(): undefined {
    if (!this.isStopped) this.#pacer.start();
  }

  /** Refills, and keeps trying though no call waits. */
  refillForLater(): void {
    this.#isOwed = true;
    this.refill();
  }

  /** For when its cause is known to be gone. */
  forgetFailure(): void {
    this.failure = undefined;
    this.failuresInARow = 0;
  }

  /** Refuses new calls, finishes those that wait, and resolves when no request is under way. It is called once. */
  async close(): Promise<void> {
    await this.line.close();
    this.stop();
    await this.#pacer.ended();
  }

  /** For a supply whose line is empty for good. It does not wait for a request that is under way. */
  stop(): void {
    this.#pacer.stop();
  }

  #conclude(outcome: Outcome | HapaxError): void {
    if (outcome === "granted") this.#succeed();
    else if (outcome === "nothing-to-do") this.line.serve();
    else if (outcome !== "lost-race") this.#fail(outcome);
  }

  #noteWait(gate: Gate | undefined): void {
    this.#creditGrants();
    this.#queued = gate && { gate, grants: gate.grants };
  }

  #creditGrants(): void {
    const queued = this.#queued;
    if (!queued || queued.grants === queued.gate.grants) return;
    queued.grants = queued.gate.grants;
    this.line.movedAt = queued.gate.grantedAt;
    this.#hasMoved = true;
  }

  #succeed(): void {
    this.forgetFailure();
    this.#isOwed = false;
    this.#hasMoved = false;
    this.#reserver.settle?.();
    this.line.move();
  }

  #fail(error: HapaxError): void {
    this.failure = error;
    this.failuresInARow++;
    this.#isOwed &&= error.retryable;
    this.#reserver.settle?.();
    this.line.serve(error.retryable ? undefined : error);
  }

  #onDeadline(): HapaxError | undefined {
    const { failure } = this;
    const { timeoutMs } = this.#patience;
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
