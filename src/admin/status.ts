import { kindNamed, type ScopeCount, type Survey } from "../issuing/index.js";
import { checkOptionNames, invalidOption, refusal } from "../options.js";
import { sealedError } from "../records/record.js";
import type { Records } from "../records/records.js";
import type { Share } from "../records/share.js";
import { show } from "../text.js";
import { entryOf } from "./entry.js";
import { isPattern, nameBatches, Selection } from "./names.js";
import { describeSafety, type StoreSafety } from "./safety.js";
import { mapInPages, Surveyor } from "./surveyor.js";

export interface StatusOptions {
  /** Names, and patterns such as `orders:*`. Default: all that the store has. */
  names?: readonly string[] | undefined;
  /** The figures of one scope of the named generators. */
  scope?: string | undefined;
}

/** What holds for the whole store. */
export interface StoreStatus {
  /** Where the store is, without credentials, if it says. */
  store: string | undefined;
  /** The witness that was given, or else the one that the store knows of. Only one that was given is reached. */
  witness?: { location: string | undefined; required: boolean; reached: boolean };
  /** Set if the store has changed, or has a witness. */
  safety?: StoreSafety;
  /** Set after a move, and says where to. */
  sealed?: string;
  /** Set if the store is one site of several. */
  share?: Share;
}

export interface StatusResult extends StoreStatus {
  generators: (Survey & Summary)[];
}

/** Of a scoped generator that was asked for by name. */
export interface Summary {
  /** How many counts the store has: one for each scope, and for a serial each period and set of parts. */
  counts?: number;
  /** The few that have gone furthest. Of one scope of a serial, the last by their text. */
  top?: ScopeCount[];
}

const TOP = 5;

export async function status(records: Records, options?: StatusOptions): Promise<StatusResult> {
  const generators: StatusResult["generators"] = [];
  for await (const page of surveys(records, options)) generators.push(...page);
  return { ...(await storeStatus(records)), generators };
}

export async function storeStatus(records: Records): Promise<StoreStatus> {
  const { space, store, witness } = records;
  const view = await records.run(() => space.inspect());
  const { own } = view;
  const { location } = witness ?? own?.witness ?? {};
  return {
    store: store.location,
    ...((own?.doubt || view.witness) && { safety: describeSafety(view) }),
    ...((witness || own?.witness) && {
      witness: { location, required: Boolean(own?.witness?.required), reached: Boolean(witness) },
    }),
    ...(own?.seal && { sealed: sealedError(undefined, own.seal).message }),
    ...(own?.share && { share: shownShare(own.share) }),
  };
}

/** Without the names that stores have in `space`. */
export function shownShare({ residue, modulus, scopes, sites = [] }: Share): Share {
  const shown = sites.map((site) => ({ residue: site.residue, modulus: site.modulus, location: site.location }));
  return { residue, modulus, scopes, sites: shown };
}

/** Some at a time, in bounded memory. Plain names come first, as they were given. */
export async function* surveys(records: Records, options: StatusOptions = {}): AsyncGenerator<(Survey & Summary)[]> {
  checkOptionNames("status()", options, ["names", "scope"]);
  const { names, scope } = options;
  const selection = new Selection(names);
  if (scope !== undefined && !names) throw refusal("Name the generator whose `scope` it is.");
  const surveyor = new Surveyor(records);
  const plain = names?.filter((name) => !isPattern(name)) ?? [];
  yield* mapInPages(plain, async (name) => {
    const found = await surveyor.survey(name, scope);
    if (!("scoped" in found.definition) || found.next !== undefined) return found;
    return { ...found, ...(await scopesOf(records, surveyor, name, scope)) };
  });
  if (plain.length === names?.length) return;
  const shown = new Set(plain.filter((name) => selection.match(name)));
  for await (const batch of nameBatches(records, (name) => selection.match(name) && !shown.has(name))) {
    yield* mapInPages(batch, (name) => surveyor.survey(name, scope));
  }
  selection.checkAllMatched();
}

/** It reads every count of a scoped name, and warns of the one that has gone furthest. */
export async function scopesOf(
  records: Records,
  surveyor: Surveyor,
  name: string,
  scope?: string,
): Promise<Summary & Pick<Survey, "warning">> {
  const summary = await summarize(counts(records, name, { scope }), scope);
  const [furthest] = summary.top ?? [];
  const warning = furthest && (await surveyor.survey(name, furthest.scope)).warning;
  return { ...summary, ...(warning && { warning: `has a scope, ${show(furthest.scope)}, that ${warning}` }) };
}

export async function* counts(
  records: Records,
  name: string,
  options: Pick<StatusOptions, "scope"> = {},
): AsyncGenerator<ScopeCount> {
  checkOptionNames("counts()", options, ["scope"]);
  const { definition } = await entryOf(records, name);
  const kind = kindNamed(definition.kind);
  if (!kind.counts || !("scoped" in definition)) throw invalidOption("The name", name, "it has no scopes to list.");
  yield* kind.counts(records, name, definition, options.scope);
}

async function summarize(all: AsyncIterable<ScopeCount>, scope: string | undefined): Promise<Summary> {
  const rank = ({ next, text = "" }: ScopeCount): string => (scope === undefined ? next.padStart(40, "0") : text);
  const top: ScopeCount[] = [];
  let seen = 0;
  for await (const count of all) {
    seen++;
    top.splice(top.findLastIndex((other) => rank(other) >= rank(count)) + 1, 0, count);
    top.length = Math.min(top.length, TOP);
  }
  return { counts: seen, top };
}
