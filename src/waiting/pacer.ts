import type { HapaxError } from "../errors.js";
import type { Gate } from "./semaphore.js";

/** How a request ended, unless it failed. Only a grant starts the deadlines anew. */
export type Outcome = "granted" | "lost-race" | "nothing-to-do";

/** A supply, as its pacer sees it. */
export interface Errand {
  isWanted(): boolean;
  isAwaited(): boolean;
  failuresInARow(): number;
  gate(): Gate | undefined;
  /** Notes the gate at which a first try now waits, or with undefined that the wait is over. */
  noteWait(gate: Gate | undefined): void;
  /** One request. It does not reject. */
  request(): Promise<Outcome | HapaxError>;
  /** Serves or fails the calls that wait. */
  conclude(outcome: Outcome | HapaxError): void;
}

/** Decides when a supply's requests run: one at a time, and after a failure with a pause. */
export interface Pacer {
  readonly isBusy: boolean;
  readonly isStopped: boolean;
  /** After a failure: whether a call that could do without a request should not wait for one. */
  readonly isResting: boolean;
  /** Asks for a request, unless one is under way. */
  start(): void;
  /** Every call that waits keeps calling this, if it is there. */
  readonly poll?: () => void;
  /** No request begins after this. */
  stop(): void;
  /** Resolves when no request is under way. */
  ended(): Promise<void> | undefined;
}
