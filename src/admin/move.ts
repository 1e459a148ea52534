// Moving every name to another store. At no moment can both stores grant: the source is sealed for good before the
// marks are read, and the target's definitions stay sealed until every mark is there.

import { HapaxError } from "../errors.js";
import { refusal } from "../options.js";
import { fieldsOf, type Json, keys, nameIn, type Seal, type Stored, sealedError } from "../records/record.js";
import type { Found, Records } from "../records/records.js";
import { checkNoDoubt } from "../records/safety.js";
import type { SpaceRecord } from "../records/space-record.js";
import { updateSpace } from "../records/space-record.js";
import { show } from "../text.js";
import { isMarkKey } from "./recover/marks.js";
import { carryScopes } from "./scopes/record.js";
import { forEachRecord, type PlanOptions, sealed, unsealed, updateEach } from "./seal.js";
import { checkApart, checkNotSealed, checkNoWitness, spaceOf } from "./space.js";
import { adoptShare } from "./split/adopt.js";

export interface MoveResult {
  from: string | undefined;
  to: string | undefined;
  names: number;
  /** The records that hold the names' marks. */
  records: number;
  applied: boolean;
}

export async function move(
  source: Records,
  target: Records,
  { apply = false, onProgress }: PlanOptions = {},
): Promise<MoveResult> {
  const [from, to] = [source, target].map(({ store }) => store.location);
  const [own, other] = await Promise.all([spaceOf(source), spaceOf(target)]);
  checkApart(from, to);
  checkStores(source, own, other);
  if (!own?.seal?.isCopied) await checkShares(own, other, target);
  const all = (prefix: string): AsyncIterable<[string, Stored<Json>][]> => source.pages(prefix, fieldsOf);
  const counts = { names: 0, records: 0 };
  await forEachRecord(
    all(""),
    async (key, { seal }) => {
      // Once this store is sealed, the move that brings the name here could never be finished.
      if (seal?.cause === "arrival") throw sealedError(nameIn(key), seal);
      if (isMarkKey(key)) counts.records++;
      if (!key.startsWith(keys.definitions)) return;
      counts.names++;
      if (!own?.seal?.isCopied) await target.update(key, (found) => checkVacant(key, found, own));
    },
    onProgress,
  );
  if (!apply) return { from, to, ...counts, applied: false };

  const [ownName, otherName] = [await join(source), await join(target)];
  checkApart(ownName, otherName);
  const departure: Seal = { cause: "move", location: to, space: otherName };
  const { seal, share } = await sealSpace(source, (found) => (found?.isCopied ? found : departure), otherName);
  if (!seal?.isCopied) {
    const arrival: Seal = { cause: "arrival", location: from, space: ownName };
    await forEachRecord(
      all(keys.definitions),
      async (key, listed) => {
        const { data, seal: left } = await sealForGood(source, key, listed, departure);
        const arriving = sealed(data, { ...arrival, wasRetired: left?.wasRetired });
        await target.update(key, (found) => checkVacant(key, found, { name: ownName }) ?? arriving);
      },
      onProgress,
    );
    await forEachRecord(
      all(""),
      async (key, listed) => {
        if (isMarkKey(key))
          await copyMark(target, key, unsealed((await sealForGood(source, key, listed, departure)).data));
      },
      onProgress,
    );
    await carryScopes(source, target, onProgress);
    await sealSpace(source, (found) => ({ ...(found as Seal), isCopied: true }), otherName, true);
  }
  // Only now, since a target that was given up must not have the share too.
  await adoptShare(target, share);
  const open = (found: Found): Json | undefined => {
    if (found?.seal?.cause !== "arrival" || found.seal.space !== ownName) return undefined;
    return found.seal.wasRetired ? sealed(found.data, { cause: "retire" }) : unsealed(found.data);
  };
  await updateEach(target, target.pages(keys.definitions, fieldsOf), open, onProgress);
  return { from, to, ...counts, applied: true };
}

/** Gives the store's name, which this makes if it has none. */
async function join(records: Records): Promise<string> {
  const view = await records.run(() => records.space.look());
  checkNoDoubt(view);
  return (view.own as SpaceRecord).name;
}

function checkStores(source: Records, own: SpaceRecord | undefined, other: SpaceRecord | undefined): void {
  checkApart(own?.name, other?.name);
  checkNoWitness("store", own);
  checkNoWitness("target", other);
  if (source.witness) throw refusal("A move takes no witness. Leave out --witness, and unset HAPAX_WITNESS.");
  checkNotSealed(other);
  if (own?.seal?.isCopied && own.seal.space !== other?.name) throw sealedError(undefined, own.seal);
}

/** Names that were made outside a share have not kept to it. */
async function checkShares(
  own: SpaceRecord | undefined,
  other: SpaceRecord | undefined,
  target: Records,
): Promise<void> {
  if (other?.share) throw refusal("The target is a site, with a share of its own. Give an empty store.");
  for await (const [, { seal }] of own?.share ? target.each(keys.definitions, fieldsOf) : []) {
    if (seal?.cause !== "arrival" || seal.space !== own?.name)
      throw refusal("This store is a site, and the target has generators. Give an empty one.");
  }
}

/** The target must lack the name, or have it from an unfinished move of this store. */
function checkVacant(key: string, found: Found, own: { name: string } | undefined): undefined {
  if (!found || (found.seal?.cause === "arrival" && found.seal.space === own?.name)) return;
  const problem = `The target has a generator named ${show(nameIn(key))} already, which may have issued the same IDs`;
  throw new HapaxError(
    "DEFINITION_MISMATCH",
    `${problem}. Move to a store, or a prefix, that has none of these names.`,
  );
}

/**
 * Until the copy is whole, a later run may choose another target. So of two runs to two targets only one marks it
 * whole, and only that one opens its target.
 */
function sealSpace(
  source: Records,
  change: (found: Seal | undefined) => Seal,
  targetName: string,
  mustBeOwn = false,
): Promise<SpaceRecord> {
  const { store } = source;
  return source.run(() =>
    updateSpace(store, (found) => {
      const seal = found?.seal;
      if (!found || (mustBeOwn && !seal))
        throw new HapaxError("STORE_CORRUPT", "The store lost writes during the move. Recover it, and move again.");
      if (seal && (mustBeOwn || seal.isCopied) && seal.space !== targetName) throw sealedError(undefined, seal);
      return { ...found, seal: change(seal) };
    }),
  );
}

/** It takes the place of any other seal, so that no other operation can open the record again. */
async function sealForGood(source: Records, key: string, listed: Stored<Json>, departure: Seal): Promise<Stored<Json>> {
  const seal = (found: Found): Json | undefined => {
    if (found?.seal?.cause === "arrival") throw sealedError(nameIn(key), found.seal);
    if (!found || (found.seal?.cause === "move" && found.seal.space === departure.space)) return undefined;
    return sealed(found.data, { ...departure, wasRetired: found.seal?.cause === "retire" || found.seal?.wasRetired });
  };
  return (await source.update(key, seal, listed)) ?? listed;
}

/** It only raises, since a run that is slower than another may find the target in use. */
function copyMark(target: Records, key: string, fields: Json): Promise<Found> {
  const markOf = ({ next, ceiling }: Json): bigint => BigInt((next ?? ceiling ?? 0) as string);
  return target.update(key, (found) => (found && markOf(found.data) >= markOf(fields) ? undefined : fields));
}
