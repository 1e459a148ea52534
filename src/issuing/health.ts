import { type ErrorCode, HapaxError } from "../errors.js";
import type { HapaxEvent, Report } from "../events.js";
import { show } from "../text.js";
import type { Refill } from "../waiting/refill.js";

export interface Condition {
  /** `degraded`: it cannot reserve, and issues what it has. `failed`: it could not start. */
  state: "idle" | "starting" | "ready" | "degraded" | "failed" | "exhausted" | "closed";
  /** Why the last request to the store failed, until one succeeds. */
  error?: { code: ErrorCode; message: string };
}

/** What is told of one refill: its events, its state, and why a call that cannot wait gets nothing. */
export class Health {
  readonly #name: string;
  readonly #report: Report;
  readonly #refill: Refill;
  #isDegraded = false;
  #hasWarnedOfEnd = false;

  constructor(name: string, report: Report, refill: Refill) {
    this.#name = name;
    this.#report = report;
    this.#refill = refill;
  }

  report(type: HapaxEvent["type"], message: string): void {
    this.#report({ type, generator: this.#name, message: `${show(this.#name)} ${message}` });
  }

  degrade(message: string): void {
    if (this.#isDegraded) return;
    this.#isDegraded = true;
    this.report("degraded", `${message}${this.#lastFailure()}`);
  }

  recover(): void {
    if (!this.#isDegraded) return;
    this.#isDegraded = false;
    this.report("recovered", "can reserve IDs from the store again.");
  }

  warnOfEnd(message: string | undefined): void {
    if (this.#hasWarnedOfEnd || message === undefined) return;
    this.#hasWarnedOfEnd = true;
    this.report("running-out", message);
  }

  /** The error of a `nextSync` that finds nothing in hand. */
  emptyError(isReady: boolean, fix: string): HapaxError {
    const { failure } = this.#refill;
    const [code, problem] = isReady
      ? (["RESERVATION_SPENT", `has used all the IDs that it had reserved. ${fix}`] as const)
      : ([
          "NOT_READY",
          "has not reserved any IDs from the store yet. Await ready() before nextSync(), or use next().",
        ] as const);
    if (isReady && failure?.retryable === false) return failure;
    return new HapaxError(code, `${show(this.#name)} ${problem}${this.#lastFailure()}`, { cause: failure });
  }

  condition(isReady: boolean, isExhausted: boolean): Condition {
    const { failure, queue, isBusy } = this.#refill;
    const error = failure && { error: { code: failure.code, message: failure.message } };
    if (queue.isClosed) return { state: "closed" };
    if (isExhausted) return { state: "exhausted", ...error };
    if (isReady) return { state: this.#isDegraded ? "degraded" : "ready", ...error };
    return { state: failure ? "failed" : isBusy ? "starting" : "idle", ...error };
  }

  #lastFailure(): string {
    const { failure } = this.#refill;
    return failure ? ` ${failure.message}` : "";
  }
}
