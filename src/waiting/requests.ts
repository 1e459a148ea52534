import type { HapaxError } from "../errors.js";
import { deadline } from "./environment.js";
import { closedError } from "./failures.js";
import type { OpenCalls, Scheduler } from "./scheduler.js";

/** The calls that are under way to one server. */
export class Requests {
  readonly #scheduler: Scheduler;
  readonly #calls: OpenCalls = new Set();

  constructor(scheduler: Scheduler) {
    this.#scheduler = scheduler;
  }

  /** Runs one call under a deadline, which holds even if the call ignores its signal. */
  send<Result>(
    run: (signal: AbortSignal) => Promise<Result>,
    limitMs: number,
    timedOut: (reason: string) => HapaxError,
  ): Promise<Result> {
    const start = (calls = this.#calls): Promise<Result> =>
      new Promise((resolve, reject) => {
        const controller = new AbortController();
        const forget = (): void => {
          cancel();
          calls.delete(end);
        };
        const end = (error: HapaxError): void => {
          forget();
          reject(error);
          controller.abort(error);
        };
        const expire = (): void => end(timedOut(`it did not answer within ${limitMs} ms`));
        const cancel = deadline(this.#scheduler.host, limitMs, expire);
        calls.add(end);
        new Promise<Result>((settle) => settle(run(controller.signal))).finally(forget).then(resolve, reject);
      });
    return this.#scheduler.fence(start);
  }

  /** For when nobody waits for them, and their deadlines would keep the process alive. */
  abandon(): void {
    for (const end of this.#calls) end(closedError());
  }
}
