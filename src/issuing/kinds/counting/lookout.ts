import type { Context } from "../../../records/context.js";
import type { Cancel } from "../../../waiting/environment.js";

/** A count that can reserve nothing more until its definition changes. */
export interface Stalled {
  readonly isStalled: boolean;
  /** The definition has just been read, and is not sealed. */
  resume(): Promise<void>;
}

type AnyPin = Record<"read" | "confirm", () => Promise<unknown>>;

const LOOK_MS = 5000;

/**
 * Reads a definition again while counts are stalled by it. Another process may raise its max or undo its retirement,
 * and no call need come to find that out: a health check may be keeping them all away.
 */
export class Lookout {
  readonly #pin: AnyPin;
  readonly #context: Context;
  readonly #counts = new Set<Stalled>();
  #cancel: Cancel | undefined;

  constructor(pin: AnyPin, context: Context) {
    this.#pin = pin;
    this.#context = context;
  }

  /** It must be told whenever a count may have stalled, and when one has closed. */
  note(count: Stalled): void {
    if (count.isStalled && !this.#context.turns) this.#counts.add(count);
    else this.#counts.delete(count);
    if (this.#counts.size > 0) this.#cancel ??= this.#context.environment.after(LOOK_MS, () => this.#look(), false);
    else this.#rest();
  }

  async #look(): Promise<void> {
    try {
      // A missing definition would be written back, and only a call is reason enough for that.
      if ((await this.#pin.read()) && (await this.#pin.confirm())) {
        for (const count of this.#counts) await count.resume();
      }
    } catch {
      // It is still sealed, or the store is down, as any call is told.
    }
    this.#rest();
    for (const count of this.#counts) this.note(count);
  }

  #rest(): void {
    this.#cancel?.();
    this.#cancel = undefined;
  }
}
