import type { HapaxError } from "../errors.js";
import type { Cancel, Environment } from "./environment.js";
import type { Semaphore } from "./semaphore.js";

/**
 * Decides where work runs: in the background (background.ts), or on a serverless host inside the calls that wait for it
 * (per-call.ts). One form is chosen when an instance is made.
 */
export interface Scheduler {
  /** For waiting/ itself, and for checks of options. Generators and records work alike on both forms. */
  readonly hasBackground: boolean;
  /** For what calls share. */
  readonly environment: Environment;
  /** For the deadline of a request that is under way. */
  readonly host: Environment;
  /** The promise of one call. */
  wait<Result>(begin: Begin<Result>, timeoutMs: number, signal?: AbortSignal): Promise<Result>;
  /** Waits for the end of other calls. Where those can be cancelled unseen, it gives up after `timeoutMs`. */
  outlast(begin: (end: () => void) => void, timeoutMs: number): Promise<void>;
  loop(task: Task): RequestLoop;
  /** Every await of a request goes through here. `start` is given the calls to end if the host takes the request away. */
  fence<Result>(start: (calls?: OpenCalls) => Promise<Result>): Promise<Result>;
  /** Disposes of what must not pass from one of the host's requests to another, such as a connection or a promise. */
  atEnd(dispose: () => unknown): void;
  /** Work that no call waits for, and that a host with no background leaves undone. It does not reject. */
  inBackground(job: () => unknown): Promise<unknown>;
  /** A timer for such work. */
  later(delayMs: number, callback: () => void): Cancel;
}

/** Anybody may call these three. `resume` runs a step as a part of the call that waits. */
export type Begin<Result> = (
  resolve: (result: Result | Promise<Result>) => void,
  reject: (error: unknown) => void,
  resume: (step: () => void) => void,
) => void;

/** Each ends a call to a server that is under way. */
export type OpenCalls = Set<(error: HapaxError) => void>;

/** How a request ended, unless it failed. Only a grant starts the deadlines anew. */
export type Outcome = "granted" | "lost-race" | "nothing-to-do";

/** A refill, as its loop sees it. */
export interface Task {
  isWanted(): boolean;
  isAwaited(): boolean;
  readonly timeoutMs: number;
  failuresInARow(): number;
  semaphore(): Semaphore | undefined;
  /** Notes the semaphore at which a first try now waits, or with undefined that the wait is over. */
  noteWait(semaphore: Semaphore | undefined): void;
  /** One request. It does not reject. */
  request(): Promise<Outcome | HapaxError>;
  /** Serves or fails the calls that wait. */
  conclude(outcome: Outcome | HapaxError): void;
}

/** Runs a task's requests: one at a time, and after a failure with a pause. */
export interface RequestLoop {
  readonly isBusy: boolean;
  readonly isStopped: boolean;
  /** After a failure: whether a call that could do without a request should not wait for one. */
  readonly isResting: boolean;
  /** Asks for a request, unless one is under way. */
  start(): void;
  /** No request begins after this. */
  stop(): void;
  /** Resolves when no request is under way. */
  idle(): Promise<void> | undefined;
}

/** The wait before another try: it doubles from 25 ms to a second, with jitter, and leaves a call time for it. */
export function backoffMs(environment: Environment, { timeoutMs }: Task, failures: number): number {
  return Math.min(25 * 2 ** (failures - 1), 1000, timeoutMs / 2) * (0.5 + environment.random() / 2);
}

/** Callers share the run of a job that is under way. */
export function singleFlight<Result>(scheduler: Scheduler, job: () => Promise<Result>): () => Promise<Result> {
  let running: Promise<Result> | undefined;
  const forget = (): void => {
    running = undefined;
  };
  return () => {
    scheduler.atEnd(forget);
    running ??= job().finally(forget);
    return running;
  };
}
