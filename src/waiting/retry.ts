// Jobs that are not a generator's reservations. One must not start another, as it holds a place in the semaphore.
import { closedError } from "./failures.js";
import { Refill } from "./refill.js";
import type { Runtime } from "./runtime.js";

/** Repeats a job until it gives a result, fails for good, or meets the deadline. It gives undefined after a lost race. */
export function retrying<Result>(
  runtime: Runtime,
  job: () => Promise<Result | undefined>,
  signal?: AbortSignal,
  since?: number,
): Promise<Result> {
  let result: Result | undefined;
  const refill = new Refill(undefined, runtime, {
    async reserve() {
      result = await job();
      return result === undefined ? "lost-race" : "granted";
    },
  });
  const attempt = (): Result | undefined => (result === undefined ? refill.start() : result);
  return refill.queue.wait(0, attempt, { signal, since }).finally(() => refill.stop());
}

/** Tries a job once, in its turn. Nothing depends on how that goes. */
export async function tryOnce(runtime: Runtime, job: () => Promise<unknown>): Promise<void> {
  const attempt = (): Promise<true> =>
    job().then(
      () => true,
      () => Promise.reject(closedError()),
    );
  await retrying(runtime, attempt).catch(() => {});
}
