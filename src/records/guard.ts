import { show } from "../text.js";
import type { Call } from "../waiting/queue.js";
import type { Definition } from "./definition.js";
import type { DefinitionCache } from "./definition-cache.js";
import type { Moment } from "./moment.js";
import { isRecent, momentOf } from "./moment.js";
import type { Seal } from "./record.js";
import { fieldsOf, hasLost, keys, type Stored, sealedError } from "./record.js";
import type { Records } from "./records.js";
import { checkNoDoubt } from "./safety.js";
import type { Share } from "./share.js";
import { shareFor } from "./share.js";
import type { SpaceView } from "./space.js";

/** A value whose swap returned true, and the latest recovery that was known then. */
export interface Granted<Data> {
  readonly record: Stored<Data>;
  readonly recoveredAtMs: number;
}

/** On a store this slow, reads go side by side. On any other they follow each other, and so need one connection. */
const SLOW = 1 / 50;

/** The reads that make a grant count: `space`, the definition and the scope must be unsealed, and as this process knows them. */
export class Guard {
  readonly records: Records;
  readonly cache: DefinitionCache<Definition>;

  readonly #scope: string | undefined;
  /** What the scope's record said, and when. */
  #scopeRead: { seal: Seal | undefined; at: Moment } | undefined;

  /** `scope` is as keys have it. */
  constructor(cache: DefinitionCache<Definition>, scope?: string) {
    this.#scope = scope;
    this.records = cache.records;
    this.cache = cache;
  }

  /** Whether a count's grant needs no read, since those of the last second have found nothing against it. */
  get isClear(): boolean {
    const view = this.records.space.recentView;
    return view !== undefined && !view.doubt && !view.own?.seal && this.cache.isRecent && !this.#mustReadScope(view);
  }

  get isScopeSealed(): boolean {
    return this.#scopeRead?.seal !== undefined;
  }

  /** The share that a grant must keep to. */
  get share(): Share | undefined {
    return shareFor(this.records.space.share, this.#scope);
  }

  get recoveredAtMs(): number {
    return this.records.space.view?.own?.recoveredAtMs ?? 0;
  }

  /** Whether a grant may still go by this share, also in a record that has just been read. */
  isStill(share: Share | undefined, found?: Stored<unknown>): boolean {
    this.records.space.narrow(found?.modulus);
    if (found?.seal?.scope !== undefined)
      this.#scopeRead = { seal: found.seal, at: momentOf(this.records.runtime.environment) };
    const own = this.share;
    return own?.modulus === share?.modulus && own?.residue === share?.residue;
  }

  /**
   * Before anything is issued from a record, this must succeed after a grant from it. Whoever seals lists the records
   * only after sealing these, so a grant that their list misses is stopped here.
   */
  confirm(): Promise<SpaceView> {
    return this.#check(true, true, true);
  }

  /** As `confirm`, by reads of the last second, so that a seal stops a busy count. Only a new read refuses. */
  recent(): Promise<SpaceView> {
    const view = this.records.space.recentView;
    return this.#check(Boolean(view?.doubt ?? view?.own?.seal), !this.cache.isRecent, false);
  }

  async confirmCount(): Promise<void> {
    checkNoDoubt(await this.confirm());
  }

  async checkCount(): Promise<void> {
    if (!this.isClear) checkNoDoubt(await this.recent());
  }

  /** For the `ready` of a generator that keeps no numbers in hand. */
  async ready({ signal, since }: Call): Promise<void> {
    if (!this.isClear) await this.records.run(() => this.checkCount().then(() => true), signal, since);
  }

  /** A record is made or mended only while the store has its definition, or a restore may be under way. */
  async checkDefinition(): Promise<void> {
    await this.cache.load();
  }

  /**
   * Swaps a record that a store has rewound, and puts that store in doubt. A swap that gives `false` proves nothing,
   * since the read may have been stale. `isBehind` says that both of the two have lost the grant.
   */
  async mend<Data extends object>(
    key: string,
    found: Stored<unknown> | undefined,
    data: Data,
    granted: Partial<Granted<unknown>>,
    isBehind: boolean,
  ): Promise<Stored<Data> | undefined> {
    const { records } = this;
    const { record, recoveredAtMs } = granted;
    const note = (): void => {
      for (const [index, client] of records.clients.entries()) {
        if (isBehind || (record && hasLost(found?.copies[index], record)))
          records.space.noteLoss(client, recoveredAtMs);
      }
    };
    if (found?.seal) throw sealedError(this.cache.name, found.seal);
    const mended = await records.swapEvenIfSealed(key, found, data, record?.revision).catch((error) => {
      note();
      throw error;
    });
    if (mended) note();
    return mended;
  }

  reportLoss(details: string): void {
    const generator = this.cache.name;
    const message = `${show(generator)} found that the store has lost writes${details}. It has mended its own record.`;
    this.records.runtime.report({ type: "store-rewound", generator, message });
  }

  /** Whether the store or its witness has lost the write that made `granted`. */
  hasLost(found: Stored<unknown> | undefined, granted: Stored<unknown>): boolean {
    return this.records.clients.some((_, index) => hasLost(found?.copies[index], granted));
  }

  #mustReadScope({ own, witnessed }: SpaceView, isAnyTooOld = false): boolean {
    if (this.#scope === undefined || !(own?.hasSealedScopes || witnessed?.hasSealedScopes)) return false;
    return isAnyTooOld || this.isScopeSealed || !isRecent(this.#scopeRead?.at, this.records.runtime.environment);
  }

  async #readScope(scope: string): Promise<void> {
    const at = momentOf(this.records.runtime.environment);
    const { seal } = (await this.records.read(keys.scope(scope), fieldsOf)) ?? {};
    this.#scopeRead = { seal, at };
    if (seal) throw sealedError(this.cache.name, seal);
  }

  async #check(mustLook: boolean, mustLoad: boolean, mustReadScope: boolean): Promise<SpaceView> {
    const [{ space, slowness }, cache] = [this.records, this.cache];
    const look = async (): Promise<SpaceView> => {
      const view = await (mustLook ? space.look(cache.name) : space.recent(cache.name));
      if (view.own?.seal) throw sealedError(cache.name, view.own.seal);
      if (this.#mustReadScope(view, mustReadScope)) await this.#readScope(this.#scope as string);
      return view;
    };
    if (mustLoad && slowness > SLOW) return (await Promise.all([look(), cache.load()]))[0];
    const view = await look();
    if (mustLoad) await cache.load();
    return view;
  }
}
