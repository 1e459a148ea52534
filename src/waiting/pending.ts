import type { Patience } from "./patience.js";

/** Work that closing must wait for. */
export class Pending {
  readonly #promises = new Set<Promise<unknown>>();

  add<Result>(promise: Promise<Result>): Promise<Result> {
    const forget = (): boolean => this.#promises.delete(promise);
    this.#promises.add(promise);
    promise.then(forget, forget);
    return promise;
  }

  /** On a serverless host it waits only so long, since the work of a cancelled request never settles. */
  async settled({ turns, timeoutMs }: Patience): Promise<void> {
    if (turns) {
      const until = turns.now() + timeoutMs;
      const poll = (): "served" | undefined =>
        this.#promises.size === 0 || turns.now() >= until ? "served" : undefined;
      return turns.attend({ timeoutMs, poll });
    }
    while (this.#promises.size > 0) await Promise.allSettled(this.#promises);
  }
}
