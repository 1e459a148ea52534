import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { HapaxError } from "../errors.js";
import { isFormatName } from "../formats/names.js";
import { formatsWith } from "../formats/table.js";
import { listNames, type Registry } from "../issuing/index.js";
import { unknownGenerator } from "../records/definition-record.js";
import { builtInKind, checkName } from "../records/names.js";
import { Served } from "./served.js";

/** Names are read from the store one by one at this rate, after a first burst. Beyond it they share a listing. */
const READS = { burst: 100, perSecond: 20 };
/** The pause before a shared listing is ten times as long as the last one took, within these bounds. */
const LISTING_PAUSE_MS = { least: 50, most: 1000 };

/** Finds what a name stands for. Unknown names cost a bounded amount of memory and of the store's time. */
export class Directory {
  /** What has been found for good, by name. It holds only reserved formats and what the store has. */
  readonly known = new Map<string, Served>();
  /** The other formats. Each is served only while the store has no generator of its name. */
  readonly laterFormats = new Map<string, Served>();
  readonly #registry: Registry;
  readonly #lookUps = new Map<string, Promise<Served>>();
  /** A name that was refused is refused again without the store for a second. */
  readonly #refusals = new LRUCache<string, HapaxError>({ max: 1024, ttl: 1000, ttlResolution: 0 });
  #allowance = { reads: READS.burst, at: 0 };
  #nextListing: Promise<Set<string>> | undefined;
  #lastListing: Promise<unknown> = Promise.resolve();
  #listingMs = 0;

  constructor(registry: Registry) {
    this.#registry = registry;
    for (const name of formatsWith("make"))
      (isFormatName(name) ? this.known : this.laterFormats).set(name, new Served(name));
  }

  /** Calls for one name are answered in the order that they came. A caller that leaves has consumed nothing. */
  find(name: string): Promise<Served> {
    let lookUp = this.#lookUps.get(name);
    if (lookUp) return lookUp;
    const served = this.known.get(name);
    if (served) return Promise.resolve(served);
    lookUp = this.#lookUp(name).catch((error) => {
      const format = this.laterFormats.get(name);
      if (format === undefined || error.code !== "UNKNOWN_GENERATOR") throw error;
      return format;
    });
    this.#lookUps.set(name, lookUp);
    const forget = (): boolean => this.#lookUps.delete(name);
    lookUp.then(forget, forget);
    return lookUp;
  }

  /** For a name that has just been created here. */
  forgetRefusal(name: string): void {
    this.#refusals.delete(name);
  }

  async #lookUp(name: string): Promise<Served> {
    if (isFormatName(name)) {
      throw unknownGenerator(name, ` The formats that are issued by name are ${formatsWith("make").join(", ")}.`);
    }
    checkName(name);
    const refusal = this.#refusals.get(name);
    if (refusal) throw refusal;
    try {
      // A declaration is judged alone. Beside the empty one that opens the name, its refusal would go unseen.
      const declared = this.#registry.issuers.get(name);
      if (declared) await this.#registry.records.run(() => declared.cache.current());
      const mayRead = declared !== undefined || builtInKind(name) !== undefined || this.#spendRead();
      if (!mayRead && !(await this.#sharedListing()).has(name)) throw unknownGenerator(name);
      const served = new Served(name, await this.#registry.open(name));
      this.known.set(name, served);
      return served;
    } catch (error) {
      // A seal or a doubt may end at any moment, and only names that the store has can meet one.
      const isLasting =
        error instanceof HapaxError && !error.retryable && !["SEALED", "STORE_CHANGED"].includes(error.code);
      if (isLasting) this.#refusals.set(name, error);
      throw error;
    }
  }

  #spendRead(): boolean {
    const at = performance.now();
    const earned = ((at - this.#allowance.at) / 1000) * READS.perSecond;
    const reads = Math.min(READS.burst, this.#allowance.reads + earned);
    this.#allowance = { reads: reads >= 1 ? reads - 1 : reads, at };
    return reads >= 1;
  }

  /** A listing that begins after this call, so it has every name that was created before the request came. */
  #sharedListing(): Promise<Set<string>> {
    this.#nextListing ??= this.#lastListing.then(async () => {
      await sleep(Math.min(Math.max(this.#listingMs * 10, LISTING_PAUSE_MS.least), LISTING_PAUSE_MS.most));
      const startedAt = performance.now();
      const listing = listNames(this.#registry.records);
      this.#lastListing = listing.catch(() => {}).then(() => (this.#listingMs = performance.now() - startedAt));
      this.#nextListing = undefined;
      return new Set(await listing);
    });
    return this.#nextListing;
  }
}
