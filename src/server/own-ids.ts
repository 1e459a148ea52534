// What a caller's IDs are read as first: the store's generators, and public IDs.
import { setTimeout as sleep } from "node:timers/promises";
import { publicIdsOf } from "../admin/public-ids.js";
import type { Own } from "../formats/inspection/own.js";
import { type Generators, listGenerators, ownOf, type Registry } from "../issuing/index.js";
import { parseKeys } from "../public-id/keys.js";
import type { Share } from "../records/share.js";
import type { Grant } from "./access.js";
import { SharedResult } from "./shared-result.js";

const KEEP_MS = 1000;
/** Reading an ID needs no store, so it waits no longer for one than this. */
const WAIT_MS = 1000;

export class OwnIds {
  readonly #registry: Registry;
  readonly #publicIds: Own[];
  readonly #listing: SharedResult<unknown>;
  /** From the last listing that succeeded. */
  #stored: Generators = { definitions: new Map(), spans: new Map() };
  /** Worked out once for each listing and token, since a store may have thousands of generators. */
  #byGrant = new WeakMap<Grant, { own: Own[]; served: number }>();

  constructor(registry: Registry, publicIdKeys: string | undefined) {
    this.#publicIds = publicIdKeys === undefined ? [] : [publicIdsOf(parseKeys(publicIdKeys))];
    this.#registry = registry;
    const list = async (): Promise<void> => {
      this.#stored = await listGenerators(registry.records);
      this.#byGrant = new WeakMap();
    };
    this.#listing = new SharedResult(
      () => Promise.race([list().catch(() => {}), sleep(WAIT_MS, 0, { ref: false })]),
      KEEP_MS,
    );
  }

  /** Only those that the caller's token is good for: a reading shows a generator's name and its layout. */
  async of(grant: Grant): Promise<Own[]> {
    await this.#listing.get();
    // One that has just been used for the first time is not in the listing yet.
    const served = [...this.#registry.issuers.values()].filter(({ cache }) => cache.definition).length;
    const known = this.#byGrant.get(grant);
    const own = known?.served === served ? known.own : this.#visibleTo(grant);
    this.#byGrant.set(grant, { own, served });
    return own;
  }

  async share(): Promise<Share | undefined> {
    await this.#listing.get();
    return this.#stored.share;
  }

  /** For a name that has just been created here. */
  forget(): void {
    this.#listing.forget();
  }

  #visibleTo(grant: Grant): Own[] {
    const definitions = new Map(this.#stored.definitions);
    for (const [name, { cache }] of this.#registry.issuers)
      if (cache.definition) definitions.set(name, cache.definition);
    for (const name of definitions.keys()) if (!grant.covers(name)) definitions.delete(name);
    const generators = ownOf({ ...this.#stored, definitions });
    // A public ID is there to hide its number, also from programs that may issue IDs.
    return grant.isAdminOfAll ? [...this.#publicIds, ...generators] : generators;
  }
}
