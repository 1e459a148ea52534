// The record `scope/SCOPE`, which seals one scope under every name.
import { encodeScope } from "../../issuing/index.js";
import { isSame } from "../../records/definition.js";
import { fieldsOf, type Json, keys, readCount, type Seal } from "../../records/record.js";
import type { Found, Records } from "../../records/records.js";
import { forEachRecord, type OnProgress } from "../seal.js";
import { changeSpace } from "../space.js";

export interface ScopeRecord {
  /** The number of the latest move that took the scope from this store, or brought it here. It never falls. */
  readonly hop: number;
  readonly seal?: Seal | undefined;
}

/** The seal is as the scope's other records get it, without the format that each of them adds. */
export function parseScopeRecord({ hop, seal }: Json = {}): ScopeRecord {
  return { hop: hop === undefined ? 0 : readCount(hop), seal: seal as Seal | undefined };
}

export function scopeFields({ hop, seal }: ScopeRecord): Json {
  return { format: 3, hop: hop || undefined, seal };
}

export async function readScope(records: Records, scope: string): Promise<ScopeRecord> {
  return parseScopeRecord((await records.update(keys.scope(encodeScope(scope)), () => undefined))?.data);
}

/** No process reads the records of scopes until `space` says that there are any, so this comes before the first. */
export async function announceScopes(records: Records): Promise<void> {
  const { own, witnessed } = await records.run(() => records.space.look());
  for (const [index, found] of [own, witnessed].entries()) {
    if (found && !found.hasSealedScopes)
      await changeSpace(records, (now = found) => ({ ...now, hasSealedScopes: true }), records.clients[index]);
  }
}

/** Writes what `change` makes of the record at `key`, and gives that. `announceScopes` must have run. */
export async function updateScope(
  records: Records,
  key: string,
  change: (found: ScopeRecord) => ScopeRecord,
): Promise<ScopeRecord> {
  const write = (found: Found): Json | undefined => {
    const before = parseScopeRecord(found?.data);
    const fields = scopeFields(change(before));
    return isSame(fields, scopeFields(before)) && !found?.isUneven ? undefined : fields;
  };
  return parseScopeRecord((await records.update(key, write))?.data);
}

/**
 * What a store's record becomes when it is given that of a snapshot, or of a store that it takes over. No seal is
 * lifted, since only a move can vouch that the scope's marks are here. `space` is the store's name.
 */
export function mergeScope(own: ScopeRecord, given: ScopeRecord, space: string | undefined): ScopeRecord {
  const isTowardsHere = given.seal?.cause === "move-scope" && given.seal.space === space;
  const seal = given.hop < own.hop || isTowardsHere ? undefined : given.seal;
  const isLater = !own.seal || (seal?.hop ?? 0) > (own.seal.hop ?? 0);
  // The move that was to bring it here may still have to, and needs the lower hop for that.
  return { hop: isTowardsHere ? own.hop : Math.max(own.hop, given.hop), seal: isLater ? seal : own.seal };
}

/** Gives the target the source's records of scopes. */
export async function carryScopes(source: Records, target: Records, onProgress?: OnProgress): Promise<void> {
  if (!(await source.run(() => source.space.inspect())).own?.hasSealedScopes) return;
  await announceScopes(target);
  const space = target.space.view?.own?.name;
  await forEachRecord(
    source.pages(keys.scopes, fieldsOf),
    (key, { data }) => updateScope(target, key, (own) => mergeScope(own, parseScopeRecord(data), space)),
    onProgress,
  );
}
