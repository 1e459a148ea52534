import type { Cancel } from "./environment.js";

interface Waiter {
  enter: (() => void) | undefined;
  next?: Waiter;
}

/** Lets so many jobs run at once, and the others in the order that they came. */
export class Semaphore {
  /** How many jobs have been granted what they came for, and the monotonic time of the last. */
  grants = 0;
  grantedAt = 0;
  #free: number;
  /** The urgent, and the others. Each is a chain, since a burst may have any length. */
  readonly #queues: { first?: Waiter; last?: Waiter }[] = [{}, {}];

  constructor(places: number) {
    this.#free = places;
  }

  noteGrant(monotonicMs: number): void {
    this.grants++;
    this.grantedAt = monotonicMs;
  }

  /** Takes a place if one is free. Whoever has a place must `leave`. */
  tryEnter(): boolean {
    if (this.#free === 0) return false;
    this.#free--;
    return true;
  }

  /** After `tryEnter` has failed: calls `enter` when a place is the caller's, unless that is cancelled first. */
  queue(enter: () => void, isUrgent = false): Cancel {
    const queue = this.#queues[isUrgent ? 0 : 1] as { first?: Waiter; last?: Waiter };
    const waiter: Waiter = { enter };
    if (queue.first && queue.last) queue.last.next = waiter;
    else queue.first = waiter;
    queue.last = waiter;
    return () => {
      waiter.enter = undefined;
    };
  }

  leave(): void {
    for (const queue of this.#queues) {
      while (queue.first) {
        const { enter, next } = queue.first;
        queue.first = next;
        if (enter) return void enter();
      }
    }
    this.#free++;
  }
}
