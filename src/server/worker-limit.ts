import { HapaxError } from "../errors.js";
import { show } from "../text.js";

/** Of so few workers, a quarter would not do for the processes of one machine. */
const FEW = 64;

/** Counts the workers that each machine has newly been given, until their first windows end. */
export class WorkerLimit {
  readonly #counts = new Map<string, number>();

  /** Gives the function that ends the count of this one, after a delay. */
  admit(name: string, machine: string, workers: number): (delayMs: number) => void {
    const key = `${name} ${machine}`;
    const limit = Math.ceil(workers / (workers > FEW ? 4 : 2));
    if ((this.#counts.get(key) ?? 0) >= limit) {
      const problem = `This machine has just been given ${limit} of the ${workers} workers of ${show(name)}`;
      throw new HapaxError(
        "NO_FREE_WORKER",
        `${problem}. Make one client for each process and keep it, or try again shortly.`,
      );
    }
    this.#add(key, 1);
    return (delayMs) => {
      if (delayMs > 0) setTimeout(() => this.#add(key, -1), delayMs).unref();
      else this.#add(key, -1);
    };
  }

  #add(key: string, change: number): void {
    const count = (this.#counts.get(key) ?? 0) + change;
    if (count === 0) this.#counts.delete(key);
    else this.#counts.set(key, count);
  }
}
