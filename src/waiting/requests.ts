import type { HapaxError } from "../errors.js";
import { deadline } from "./environment.js";
import { closedError } from "./failures.js";
import type { OpenCalls, Scheduler } from "./scheduler.js";

export type Request<Result> = (signal: AbortSignal) => Promise<Result> | Result;

/** The calls that are under way to one server. */
export class Requests {
  readonly #scheduler: Scheduler;
  readonly #calls: OpenCalls = new Set();

  constructor(scheduler: Scheduler) {
    this.#scheduler = scheduler;
  }

  /** Runs one call under a deadline, which holds even if the call ignores its signal. */
  send<Result>(
    run: Request<Result>,
    limitMs: number,
    timedOut: (reason: string) => HapaxError,
    controller = new AbortController(),
  ): Promise<Result> {
    const start = (calls = this.#calls): Promise<Result> =>
      new Promise((resolve, reject) => {
        const end = (error: HapaxError): void => {
          reject(error);
          controller.abort(error);
          forget();
        };
        const forget = (): void => {
          cancel();
          calls.delete(end);
        };
        const expire = (): void => end(timedOut(`it did not answer within ${limitMs} ms`));
        const cancel = deadline(this.#scheduler.host, limitMs, expire);
        calls.add(end);
        void (async (): Promise<void> => {
          try {
            resolve(await run(controller.signal));
          } catch (error) {
            reject(error);
          }
          forget();
        })();
      });
    return this.#scheduler.fence(start);
  }

  /** For when nobody waits for them, and their deadlines would keep the process alive. */
  abandon(): void {
    for (const end of this.#calls) end(closedError());
  }
}
