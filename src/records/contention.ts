// A swap from far away cannot win against a count that is swapped without a pause. So a command names the record in
// `space`, which every busy process reads once a second, and those wait for it. Uniqueness rests on none of this.
import type { Space } from "./space.js";
import { updateSpace } from "./space-record.js";
import type { StoreClient } from "./store-client.js";

/** Long enough for every process to have read the note, and for the swap. */
const MAX_WAIT_MS = 2000;
const POLL_MS = 25;

export class Contention {
  readonly #store: StoreClient;
  readonly #space: Space;
  /** The records that this process has asked for. */
  readonly #keys = new Set<string>();
  #token = "";
  /** The latest note that this process has waited for, and since when. */
  #seen: { token: string | undefined; monotonicMs: number } | undefined;

  constructor(store: StoreClient, space: Space) {
    this.#store = store;
    this.#space = space;
  }

  async ask(key: string): Promise<void> {
    if (!this.#keys.has(key)) this.#token = this.#space.newName();
    this.#keys.add(key);
    await updateSpace(this.#store, (found) => {
      if (!found || found.wanted?.keys.includes(key)) return undefined;
      return { ...found, wanted: { token: this.#token, keys: [...this.#keys] } };
    });
  }

  /** If this fails, whoever waits for the note takes it away. */
  async withdraw(key: string): Promise<void> {
    if (this.#keys.delete(key) && this.#keys.size === 0) await this.#clear().catch(() => {});
  }

  isWanted(key: string): boolean {
    return this.#space.view?.own?.wanted?.keys.includes(key) === true;
  }

  /** In place of a write to a record that is wanted. */
  async giveWay(): Promise<"lost-race"> {
    const token = this.#space.view?.own?.wanted?.token;
    const { environment, scheduler, timeoutMs } = this.#store.runtime;
    const monotonicMs = environment.monotonic();
    if (!this.#seen || this.#seen.token !== token) this.#seen = { token, monotonicMs };
    if (monotonicMs - this.#seen.monotonicMs >= Math.min(MAX_WAIT_MS, timeoutMs / 2)) await this.#clear();
    else await scheduler.fence(() => new Promise<void>((resolve) => environment.after(POLL_MS, resolve, false)));
    this.#space.forget();
    return "lost-race";
  }

  async #clear(): Promise<void> {
    this.#seen = undefined;
    await updateSpace(this.#store, (found) => found && { ...found, wanted: undefined });
  }
}
