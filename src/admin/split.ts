// Giving other stores their shares of this one's IDs. The source narrows its share before its records are listed, and
// a target stays sealed until it has every mark from then. Every step reads first, so a split can be run again.
import { HapaxError } from "../errors.js";
import { invalidOption, refusal } from "../options.js";
import { fieldsOf, keys, nameIn, sealedError } from "../records/record.js";
import type { Records } from "../records/records.js";
import { checkNoDoubt } from "../records/safety.js";
import { MAX_MODULUS, type Share, type Site } from "../records/share.js";
import type { SpaceRecord } from "../records/space-record.js";
import { IN_MEMORY } from "../records/store.js";
import { printable, show } from "../text.js";
import { isMarkKey } from "./recover/marks.js";
import { forEachRecord, type OnProgress, type PlanOptions } from "./seal.js";
import { changeSpace, spaceOf } from "./space.js";
import { checkName, checkNotScoped, checkSource, checkTarget, giftOf, scopesOf } from "./split/checks.js";
import { Copier } from "./split/copy.js";

export interface SplitOptions extends PlanOptions {
  /** `whole`: one site serves each tenant, so scoped names are not divided. The first split pins it. */
  scopes?: Share["scopes"];
}

export interface SplitResult {
  /** The store, and then each target. */
  sites: Pick<Site, "location" | "residue" | "modulus">[];
  scopes: "whole" | "divided";
  names: number;
  /** The records that hold the names' marks. */
  records: number;
  /** The snowflake that leaves a site the fewest workers. */
  fewestWorkers?: { name: string; count: number };
  applied: boolean;
}

export async function split(
  source: Records,
  targets: readonly Records[],
  { apply = false, scopes: given, onProgress }: SplitOptions = {},
): Promise<SplitResult> {
  if (targets.length === 0) throw invalidOption("`to`", [], "give one store or more.");
  if (source.witness) throw refusal("A split takes no witness. Leave out --witness, and unset HAPAX_WITNESS.");
  checkDistinct([source, ...targets].map(({ store }) => store.location));
  const { own } = await source.run(() => source.space.inspect());
  checkSource(own);
  const scopes = scopesOf(own?.share?.scopes, given);
  const found = await Promise.all(targets.map(spaceOf));
  const isResumed = found.some((target) => giftOf(own, target));
  for (const [index, target] of targets.entries()) {
    const { location = "" } = target.store;
    if (giftOf(own, found[index])) continue;
    const isUnused = await isEmpty(target);
    // Another run has overtaken this one.
    if (giftOf(await spaceOf(source), found[index])) return split(source, targets, { apply, scopes, onProgress });
    checkTarget(own, found[index], location);
    if (!isUnused) throw notEmpty(target);
    if (isResumed)
      throw refusal(`${printable(location)} is new, and another target is a site already. Split to it alone.`);
  }
  const planned = isResumed
    ? [siteOf(source, own?.share), ...found.map((target) => giftOf(own, target) as Site)]
    : divide(source, own?.share, targets);
  await checkScopeMoves(source, !own?.share && scopes !== "whole");
  const plan = await survey(source, planned, scopes, onProgress);
  if (!apply) return plan;

  const { name } = (await source.run(() => source.space.look())).own as SpaceRecord;
  const names: string[] = [];
  for (const [index, target] of targets.entries())
    names.push(isResumed ? (found[index] as SpaceRecord).name : await seal(source, name, target));
  checkDistinct(names);
  if (!isResumed) {
    // A name that has appeared meanwhile is best refused before a share is given away.
    await checkNames(source, planned, scopes);
    await narrow(source, own?.share, planned, names, plan.scopes);
  }
  await fill(source, targets, planned, onProgress);
  return { ...plan, applied: true };
}

function siteOf({ store }: Records, { residue, modulus }: Share = { residue: 0, modulus: 1 }): Site {
  return { residue, modulus, location: store.location };
}

function divide(source: Records, share: Share | undefined, targets: readonly Records[]): Site[] {
  const { residue, modulus } = siteOf(source, share);
  const all = [source, ...targets];
  if (modulus * all.length > MAX_MODULUS) {
    const problem = `A share is at least one part in ${MAX_MODULUS}, and these would be one in ${modulus * all.length}`;
    throw refusal(`${problem}. Give fewer targets, or split a site that has a wider share.`);
  }
  return all.map((each, index) => siteOf(each, { residue: residue + index * modulus, modulus: modulus * all.length }));
}

/** No scope moves between a divided site and a store outside its family, so such a move could never be finished. */
async function checkScopeMoves(source: Records, isFirstDivision: boolean): Promise<void> {
  for await (const [, { seal }] of source.each(keys.scopes, fieldsOf)) {
    if (seal?.cause === "arrival") throw sealedError(undefined, seal);
    if (!isFirstDivision || seal?.cause !== "move-scope" || seal.isCopied) continue;
    const problem = `The scope ${show(seal.scope)} is still being moved to ${printable(seal.location ?? "another store")}`;
    throw new HapaxError("SEALED", `${problem}. If that was cut short, run \`hapax move\` again, and then split.`);
  }
}

async function survey(
  source: Records,
  sites: Site[],
  scopes: Share["scopes"],
  onProgress: OnProgress | undefined,
): Promise<SplitResult> {
  const figures = await checkNames(source, sites, scopes);
  let records = 0;
  await forEachRecord(source.pages("", fieldsOf), (key) => isMarkKey(key) && records++, onProgress);
  const shown = sites.map(({ location, residue, modulus }) => ({ location, residue, modulus }));
  return { sites: shown, scopes: scopes ?? "divided", ...figures, records, applied: false };
}

type Figures = Pick<SplitResult, "names" | "fewestWorkers">;

async function checkNames(source: Records, sites: Site[], scopes: Share["scopes"]): Promise<Figures> {
  const figures: Figures = { names: 0 };
  for await (const [key, { data }] of source.each(keys.definitions, fieldsOf)) {
    const name = nameIn(key) as string;
    const count = checkName(name, data, sites) ?? Number.POSITIVE_INFINITY;
    if (!scopes) checkNotScoped(name, data);
    if (count < (figures.fewestWorkers?.count ?? Number.POSITIVE_INFINITY)) figures.fewestWorkers = { name, count };
    figures.names++;
  }
  return figures;
}

/** Gives the target's name, which is a new one, since databases made from one template share theirs. */
async function seal(source: Records, sourceName: string, target: Records): Promise<string> {
  const { name } = await changeSpace(target, async (found) => {
    // Another run has got further.
    if (found?.share && giftOf(await spaceOf(source), found)) return found;
    if (found?.seal?.cause === "split" && found.seal.space === sourceName) return found;
    checkTarget({ name: sourceName }, found, target.store.location);
    const { location } = source.store;
    return { name: target.space.newName(), seal: { cause: "split", location, space: sourceName } };
  });
  if (await isEmpty(target)) return name;
  // A process has begun to use it. A run that copies to it has written its share first.
  const { share } = await changeSpace(target, (found = { name }) =>
    found.share ? found : { ...found, seal: undefined },
  );
  if (share) return name;
  throw notEmpty(target);
}

/** The one step that cannot be undone. */
async function narrow(
  source: Records,
  before: Share | undefined,
  [kept, ...given]: Site[],
  names: string[],
  scopes: Share["scopes"],
): Promise<void> {
  const { residue, modulus } = kept as Site;
  await changeSpace(source, (found) => {
    if (found && names.every((name) => giftOf(found, { name }))) return found;
    checkSource(found);
    if (!found || found.share?.modulus !== before?.modulus)
      throw refusal("The store's share has changed since this split began. Run it again.");
    const known = found.share?.sites ?? [kept as Site];
    const sites = [
      ...known.map((site) => (site.residue === residue ? { ...site, ...kept } : site)),
      ...given.map((site, index) => ({ ...site, space: names[index], from: residue })),
    ];
    return { ...found, share: { residue, modulus, scopes, family: found.share?.family ?? found.name, sites } };
  });
}

/** Copies to the targets that are still sealed, and opens them. */
async function fill(
  source: Records,
  targets: readonly Records[],
  planned: Site[],
  onProgress: OnProgress | undefined,
): Promise<void> {
  const own = await spaceOf(source);
  const arrivals = [];
  for (const records of targets) {
    const { seal, share } = await changeSpace(records, (found) => {
      const gift = giftOf(own, found);
      if (!found || !gift || !(found.seal ?? found.share)) throw lostWrites();
      return { ...found, share: found.share ?? { ...own?.share, residue: gift.residue, modulus: gift.modulus } };
    });
    if (seal?.cause === "split") arrivals.push({ records, modulus: (share as Share).modulus });
  }
  if (!own?.share || arrivals.length === 0) return;
  const copier = new Copier(source, own.name, own.share, arrivals);
  await forEachRecord(source.pages("", fieldsOf), (key, listed) => copier.copy(key, listed), onProgress);
  // After the marks, so that none of those lacks its definition.
  await forEachRecord(source.pages(keys.definitions, fieldsOf), (key, listed) => {
    checkName(nameIn(key) as string, listed.data, planned);
    return copier.copyDefinition(key, listed);
  });
  // Marks that were read from a store which had lost writes may be too low.
  const { own: now } = await source.run(() => source.space.inspect());
  checkSource(now);
  for (const { records } of arrivals) {
    checkNoDoubt(await records.run(() => records.space.look()));
    await changeSpace(records, (found) => {
      if (!found?.share || !giftOf(now, found)) throw lostWrites();
      const hasSealedScopes = found.hasSealedScopes ?? (copier.hasSealedScopes || undefined);
      return found.seal?.cause === "split" ? { ...found, seal: undefined, hasSealedScopes } : found;
    });
  }
}

async function isEmpty({ store }: Records): Promise<boolean> {
  for await (const page of store.pages("")) {
    if (page.some(([key]) => key !== keys.space && key !== keys.probe)) return false;
  }
  return true;
}

function checkDistinct(all: (string | undefined)[]): void {
  const known = all.filter((each) => each !== undefined && each !== IN_MEMORY);
  if (new Set(known).size < known.length) throw refusal("Two of the stores are the same one. Give each site its own.");
}

function notEmpty({ store }: Records): HapaxError {
  const problem = `The target ${printable(store.location ?? "")} has generators, which may have issued the same IDs`;
  return refusal(`${problem}. Give an empty store, or an unused prefix, and start its processes after the split.`);
}

function lostWrites(): HapaxError {
  const fix = "Run `hapax doctor` with each target as --peer.";
  return new HapaxError("STORE_CHANGED", `The store or a target has lost writes during the split. ${fix}`);
}
