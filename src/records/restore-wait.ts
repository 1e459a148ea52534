import { HapaxError } from "../errors.js";
import { show } from "../text.js";
import type { StoreClient } from "./store-client.js";

/** How long a definition must stay missing from a store that answers, before it is taken as lost for good. */
const RESTORE_MS = 60_000;

/** A definition has vanished. A write into the empty table of a restore can make the restore fail, so that waits. */
export class RestoreWait {
  readonly #store: StoreClient;
  #since: number;
  #lookedAt: number;

  constructor(store: StoreClient) {
    this.#store = store;
    this.#since = this.#lookedAt = store.runtime.environment.monotonic();
  }

  checkIsOver(name: string): void {
    const now = this.#store.runtime.environment.monotonic();
    // A long time without a look does not count, since one restore may have followed another in it.
    this.#since += Math.max(0, now - this.#lookedAt - RESTORE_MS / 6);
    this.#lookedAt = now;
    if (now - Math.max(this.#since, this.#store.failedAt) >= RESTORE_MS) return;
    const problem = `The store has lost the definition of ${show(name)}, so a restore may be under way`;
    const fix = "Hapax waits up to a minute for it to come back. Try again when the restore is done.";
    throw new HapaxError("STORE_UNAVAILABLE", `${problem}. ${fix}`);
  }
}
