import type { Environment } from "./environment.js";
import type { Turns } from "./turns.js";

/** How calls wait. */
export interface Patience {
  readonly environment: Environment;
  /** How long a call waits while nothing is granted. */
  readonly timeoutMs: number;
  /** Set on a serverless host. `environment` is then theirs. */
  readonly turns?: Turns | undefined;
}

/** The wait before another try: it doubles from 25 ms to a second, with jitter, and leaves a call time for it. */
export function backoffMs({ environment, timeoutMs }: Patience, failures: number): number {
  return Math.min(25 * 2 ** (failures - 1), 1000, timeoutMs / 2) * (0.5 + environment.random() / 2);
}
