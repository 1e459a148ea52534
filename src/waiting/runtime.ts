import type { Report } from "../events.js";
import type { Environment } from "./environment.js";
import type { Scheduler } from "./scheduler.js";
import type { Semaphore } from "./semaphore.js";

/** What a generator runs on, with or without a store. */
export interface Runtime {
  readonly scheduler: Scheduler;
  /** The scheduler's. */
  readonly environment: Environment;
  /** How long a call waits while nothing is granted. */
  readonly timeoutMs: number;
  readonly report: Report;
  /** Bounds the requests under way, so that a burst of them does not spend its deadlines waiting for a connection. */
  readonly semaphore?: Semaphore | undefined;
}

export function runtimeOn(scheduler: Scheduler, timeoutMs: number, report: Report): Runtime {
  return { scheduler, environment: scheduler.environment, timeoutMs, report };
}
