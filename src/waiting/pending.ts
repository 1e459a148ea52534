import type { Runtime } from "./runtime.js";

/** Work that closing must wait for. */
export class Pending {
  #count = 0;
  readonly #onSettled: (() => void)[] = [];

  /** Gives the function that ends it. */
  begin(): () => void {
    this.#count++;
    return this.#end;
  }

  add<Result>(promise: Promise<Result>): Promise<Result> {
    const end = this.begin();
    promise.then(end, end);
    return promise;
  }

  async settled({ scheduler, timeoutMs }: Runtime): Promise<void> {
    if (this.#count > 0) await scheduler.outlast((end) => this.#onSettled.push(end), timeoutMs);
  }

  readonly #end = (): void => {
    if (--this.#count === 0) for (const callback of this.#onSettled.splice(0)) callback();
  };
}
