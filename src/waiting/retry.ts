// Jobs on the store that are not a generator's reservations. One must not start another, as it holds a place at the gate.

import { closedError } from "./failures.js";
import type { Patience } from "./patience.js";
import { Supply } from "./refill.js";
import type { Gate } from "./semaphore.js";

type Gated = Patience & { readonly gate?: Gate };

/** Repeats a job until it gives a result, fails for good, or meets the deadline. It gives undefined after a lost race. */
export function retrying<Result>(
  patience: Gated,
  signal: AbortSignal | undefined,
  job: () => Promise<Result | undefined>,
): Promise<Result> {
  let result: Result | undefined;
  const supply = new Supply(undefined, patience, {
    gate: () => patience.gate,
    async reserve() {
      result = await job();
      return result === undefined ? "lost-race" : "granted";
    },
  });
  const attempt = (): Result | undefined => (result === undefined ? supply.refill() : result);
  return supply.line.wait(0, attempt, { signal }).finally(() => supply.stop());
}

/** Tries a job once, in its turn. Nothing depends on how that goes. */
export async function tryOnce(patience: Gated, job: () => Promise<unknown>): Promise<void> {
  const attempt = (): Promise<true> =>
    job().then(
      () => true,
      () => Promise.reject(closedError()),
    );
  await retrying(patience, undefined, attempt).catch(() => {});
}
