// What a caller's IDs are read as first: the store's generators, and public IDs.
import { publicIdsOf } from "../admin/public-ids.js";
import type { Own } from "../formats/inspection/own.js";
import { type Generators, listGenerators, ownOf, type Registry } from "../issuing/index.js";
import { parseKeys } from "../public-id/keys.js";
import type { Share } from "../records/share.js";
import type { Grant } from "./access.js";
import { SharedResult } from "./shared-result.js";

/** Reading an ID needs no store, so it waits no longer for one than this. */
const WAIT_MS = 1000;

export class OwnIds {
  readonly #registry: Registry;
  readonly #publicIds: Own[];
  readonly #listing = new SharedResult(() => listGenerators(this.#registry.records));
  /** Worked out once for each listing and token, since a store may have thousands of generators. */
  readonly #byGrant = new WeakMap<Grant, { own: Own[]; stored: Generators | undefined; served: number }>();

  constructor(registry: Registry, publicIdKeys: string | undefined) {
    this.#publicIds = publicIdKeys === undefined ? [] : [publicIdsOf(parseKeys(publicIdKeys))];
    this.#registry = registry;
  }

  /** Only those that the caller's token is good for: a reading shows a generator's name and its layout. */
  async of(grant: Grant): Promise<Own[]> {
    const stored = await this.#listing.lastKnown(WAIT_MS);
    // One that has just been used for the first time is not in the listing yet.
    const served = [...this.#registry.issuers.values()].filter(({ cache }) => cache.definition).length;
    const known = this.#byGrant.get(grant);
    const own = known?.served === served && known.stored === stored ? known.own : this.#visibleTo(grant, stored);
    this.#byGrant.set(grant, { own, stored, served });
    return own;
  }

  async share(): Promise<Share | undefined> {
    return (await this.#listing.lastKnown(WAIT_MS))?.share;
  }

  /** For a name that has just been created here. */
  forget(): void {
    this.#listing.forget();
  }

  #visibleTo(grant: Grant, stored: Generators | undefined): Own[] {
    const definitions = new Map(stored?.definitions);
    for (const [name, { cache }] of this.#registry.issuers)
      if (cache.definition) definitions.set(name, cache.definition);
    for (const name of definitions.keys()) if (!grant.covers(name)) definitions.delete(name);
    const generators = ownOf({ spans: new Map(), ...stored, definitions });
    // A public ID is there to hide its number, also from programs that may issue IDs.
    return grant.isAdminOfAll ? [...this.#publicIds, ...generators] : generators;
  }
}
