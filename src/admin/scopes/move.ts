// Moving one scope to another store. The source is sealed before its marks are read, and the target until all are
// there. Each move has a higher hop than the last and lifts only lower seals, so one that is run late opens nothing.
import { HapaxError } from "../../errors.js";
import { encodeScope, kindNamed, parseEntry } from "../../issuing/index.js";
import { refusal } from "../../options.js";
import { levelOf } from "../../records/count-record.js";
import { isSame } from "../../records/definition.js";
import { type Json, keys, type Seal, type Stored, sealedError } from "../../records/record.js";
import type { Found, Records } from "../../records/records.js";
import { checkNoDoubt } from "../../records/safety.js";
import type { SpaceRecord } from "../../records/space-record.js";
import { show } from "../../text.js";
import { widerOf } from "../entry.js";
import type { MoveResult } from "../move.js";
import { forEachRecord, type PlanOptions, sealed } from "../seal.js";
import { checkApart, checkNotSealed } from "../space.js";
import { isBefore, openMark, type ScopedName, scopedNames, scopeMarks, sealMark, updateMarks } from "./marks.js";
import { announceScopes, readScope, type ScopeRecord, updateScope } from "./record.js";

/** `names` are the store's scoped ones, all of which the target gets, and `records` the scope's counts under them. */
export interface MoveScopeResult extends MoveResult {
  scope: string;
  /** A scope that was retired stays so in the target. */
  retired: boolean;
}

export async function moveScope(
  source: Records,
  target: Records,
  scope: string,
  { apply = false, onProgress }: PlanOptions = {},
): Promise<MoveScopeResult> {
  const key = keys.scope(encodeScope(scope));
  const [from, to] = [source.store.location, target.store.location];
  const there = await readScope(target, scope);
  const depart = (here: ScopeRecord, [own, other]: Spaces): Seal => {
    const seal = departureOf(here, { cause: "move-scope", scope, location: to, space: other?.name }, there, own);
    checkWelcome(there, seal);
    return seal;
  };
  const planned = depart(await readScope(source, scope), await checkStores(source, target));
  const plan = { names: 0, records: 0 };
  for await (const name of scopedNames(source)) {
    await target.update(keys.definition(name.name), (found) => void definitionFor(name, found));
    plan.names++;
    plan.records += await forEachRecord(scopeMarks(source, name, scope), () => {});
  }
  if (!apply) return { scope, from, to, ...plan, retired: planned.wasRetired === true, applied: false };

  // A name that the target refused later would leave the scope sealed in both stores.
  for await (const name of scopedNames(source)) await pin(target, name);
  await announceScopes(target);
  await announceScopes(source);
  const spaces = await checkStores(source, target);
  const { hop, seal } = await updateScope(source, key, (here) => {
    const departure = depart(here, spaces);
    return { hop: Math.max(here.hop, departure.hop as number), seal: departure };
  });
  const departure = seal as Seal;
  const arrival: Seal = { cause: "arrival", scope, location: from, space: spaces[0]?.name, hop: hop - 1 };
  await updateScope(target, key, (found) => {
    checkWelcome(found, departure);
    return found.hop < hop ? { ...found, seal: arrival } : found;
  });

  const moved = { names: 0, records: 0 };
  for await (const name of scopedNames(source)) {
    await pin(target, name);
    moved.names++;
    moved.records += await forEachRecord(scopeMarks(source, name, scope), async (markKey, listed) => {
      const left = await source.update(markKey, (found) => sealMark(found, departure), listed);
      await copyMark(target, markKey, left ?? listed);
    });
    // The target may have replaced the name while it had no marks.
    await pin(target, name);
    onProgress?.(moved.records);
  }
  // A move or a restore of either store that began meanwhile may have missed what this wrote.
  await checkStores(source, target);
  await updateMarks(target, scope, (found, name) => (isBefore(found.seal, hop) ? openMark(found, name) : undefined));
  const retirement: Seal | undefined = departure.wasRetired ? { cause: "retire-scope", scope } : undefined;
  const arrived = await updateScope(target, key, (found) =>
    isBefore(found.seal, hop) && found.seal?.cause !== "retire-scope"
      ? { hop: Math.max(found.hop, hop), seal: retirement }
      : found,
  );
  // Nothing else in the source shows that the move is over, which a split must know.
  await updateScope(source, key, (here) =>
    isSame(here.seal, departure) ? { ...here, seal: { ...departure, isCopied: true } } : here,
  );
  return { scope, from, to, ...moved, retired: arrived.seal?.cause === "retire-scope", applied: true };
}

type Spaces = [own: SpaceRecord | undefined, other: SpaceRecord | undefined];

async function checkStores(source: Records, target: Records): Promise<Spaces> {
  const [own, other] = [await soundSpace(source), await soundSpace(target)];
  checkApart(own?.name, other?.name);
  checkApart(source.store.location, target.store.location);
  // Such a site knows only its own part of a scope's numbers, and the other sites know nothing of one that comes to it.
  const dividerOf = ({ share }: Partial<SpaceRecord> = {}): string | false =>
    share?.scopes === "divided" && String(share.family);
  if (dividerOf(own) !== dividerOf(other)) {
    const problem = `The ${dividerOf(own) ? "store" : "target"} is one of several sites that all count for each scope`;
    const fix =
      "Retire the scope wherever it is now, and raise it past its highest numbers wherever it is to be, with `hapax raise`.";
    throw refusal(`${problem}, and the other is not among them. ${fix}`);
  }
  return [own, other];
}

async function soundSpace(records: Records): Promise<SpaceRecord | undefined> {
  await records.run(() => records.space.verify());
  const view = await records.run(() => records.space.inspect());
  checkNotSealed(view.own);
  checkNoDoubt(view);
  return view.own;
}

/** The seal of a new move, or that of the one which this finishes. */
function departureOf({ hop, seal }: ScopeRecord, fresh: Seal, there: ScopeRecord, own: SpaceRecord | undefined): Seal {
  if (!seal) return { ...fresh, hop: hop + 1 };
  if (seal.cause === "retire-scope") return { ...fresh, hop: hop + 1, wasRetired: true };
  // The target may itself have moved, and taken the unfinished arrival with it.
  const isAwaited = there.seal?.cause === "arrival" && there.seal.space === own?.name && there.seal.hop === hop - 1;
  if (seal.cause === "move-scope" && seal.hop === hop && (seal.space === fresh.space || isAwaited)) return seal;
  throw sealedError(undefined, seal);
}

/** Throws if the target has a seal that this move may not lift. */
function checkWelcome({ hop, seal }: ScopeRecord, departure: Seal): void {
  const own = departure.hop as number;
  if (!seal || (seal.cause === "retire-scope" ? hop >= own : isBefore(seal, own))) return;
  throw new HapaxError("SEALED", `In the target: ${sealedError(undefined, seal).message}`);
}

function pin(target: Records, name: ScopedName): Promise<Found> {
  return target.update(keys.definition(name.name), (found) => definitionFor(name, found));
}

/** What the target's record of a name must become: the wider of the two. Undefined if it is that already. */
function definitionFor({ name, definition, seal }: ScopedName, found: Found): Json | undefined {
  for (const each of [seal, found?.seal]) if (each && each.cause !== "retire") throw sealedError(name, each);
  const stored = found && parseEntry(found.data).definition;
  const wider = stored ? widerOf(name, { definition: stored }, { definition }) : definition;
  if (!wider) {
    const fix = "Compare what `hapax status` shows for it in each, and move to a store where it is alike or absent.";
    throw new HapaxError("DEFINITION_MISMATCH", `The target defines ${show(name)} in another way. ${fix}`);
  }
  if (isSame(wider, stored)) return undefined;
  const format = kindNamed(wider.kind).rules.formatOf?.(wider) ?? 1;
  const fields = { ...found?.data, format, definition: wider, seal: undefined };
  return (found ?? { seal }).seal ? sealed(fields, { cause: "retire" }) : fields;
}

/**
 * It takes the mark alone, since a modulus belongs to its own store's share. It writes even when that changes nothing,
 * so that no give-back can undo it.
 */
function copyMark(target: Records, key: string, mark: Stored<Json>): Promise<Found> {
  const next = levelOf(key, mark, "next");
  return target.update(key, (found) =>
    found && levelOf(key, found, "next") > next ? found.data : { ...found?.data, next: String(next) },
  );
}
