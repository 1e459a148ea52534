import type { Guard } from "../../../records/guard.js";
import type { Cancel } from "../../../waiting/environment.js";

/** A count that can reserve nothing more until something in the store changes. */
export interface Stalled {
  readonly isStalled: boolean;
  /** The definition has just been read. It is not sealed, and the store is not in doubt. */
  resume(): Promise<void>;
}

const LOOK_MS = 5000;

/**
 * Reads a definition again while counts are stalled. Another process may raise its max, undo its retirement or recover
 * the store, and no call need come to find that out: a health check may be keeping them all away.
 */
export class DefinitionPoller {
  readonly #guard: Guard;
  readonly #counts = new Set<Stalled>();
  #cancel: Cancel | undefined;

  constructor(guard: Guard) {
    this.#guard = guard;
  }

  /** It must be told whenever a count may have stalled, and when one has closed. */
  note(count: Stalled): void {
    if (count.isStalled) this.#counts.add(count);
    else this.#counts.delete(count);
    if (this.#counts.size > 0)
      this.#cancel ??= this.#guard.records.runtime.scheduler.later(LOOK_MS, () => this.#look());
    else this.#rest();
  }

  async #look(): Promise<void> {
    try {
      // A missing definition would be written back, and only a call is reason enough for that.
      if (await this.#guard.cache.read()) {
        await this.#guard.confirmCount();
        for (const count of this.#counts) await count.resume();
      }
    } catch {
      // It is still stalled, or the store is down, as any call is told.
    }
    this.#rest();
    for (const count of this.#counts) this.note(count);
  }

  #rest(): void {
    this.#cancel?.();
    this.#cancel = undefined;
  }
}
