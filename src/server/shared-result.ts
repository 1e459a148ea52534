import { setTimeout as sleep } from "node:timers/promises";

const KEEP_MS = 1000;

/** One job's result for everyone who asks while it runs and for a while after, so that polling cannot load the store. */
export class SharedResult<Result> {
  readonly #job: () => Promise<Result>;
  #latest: { result: Promise<Result>; until: number } | undefined;
  #known: Result | undefined;

  constructor(job: () => Promise<Result>) {
    this.#job = job;
  }

  get(): Promise<Result> {
    if (this.#latest && performance.now() < this.#latest.until) return this.#latest.result;
    const latest = { result: this.#job(), until: Number.POSITIVE_INFINITY };
    const keep = (): void => {
      latest.until = performance.now() + KEEP_MS;
    };
    latest.result.then((result) => (this.#known = result)).then(keep, keep);
    this.#latest = latest;
    return latest.result;
  }

  /** The last result that the job gave, after waiting at most so long for a new one. */
  async lastKnown(waitMs: number): Promise<Result | undefined> {
    await Promise.race([this.get().catch(() => {}), sleep(waitMs, undefined, { ref: false })]);
    return this.#known;
  }

  forget(): void {
    this.#latest = undefined;
  }
}
