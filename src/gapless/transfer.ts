// Takes a scope out of one database, and puts it into another.
import { HapaxError } from "../errors.js";
import { refusal } from "../options.js";
import { show } from "../text.js";
import { lockScope } from "./changing.js";
import { checkDefinition, definitionOf } from "./definition.js";
import { type Change, idOf, plain, type State } from "./rules.js";
import { MAX_NUMBERS, type ScopeData } from "./scope-data.js";
import { type StoredCount, StoredScope } from "./stored.js";
import { FORMAT } from "./tables.js";
import type { Turn } from "./turns.js";

type Counts = ScopeData["counts"];

/** The ledger only grows, so with no change between two looks at the state, all that lies between them fits together. */
export async function exportScope(stored: StoredScope): Promise<ScopeData> {
  const { connection, series, scope } = stored;
  if (await connection.holdsTransaction()) {
    const problem = "exportScope was given a transaction, whose retirement of the scope could yet be rolled back";
    throw refusal(`${problem}. Commit first, and give a pool or a connection.`);
  }
  const rules = await stored.open();
  const { seal, settings, eras } = rules.state;
  if (seal === "erased") series.checkNotSealed(scope, rules);
  const size = await stored.size();
  if (size > MAX_NUMBERS) {
    const problem = `An export holds ${MAX_NUMBERS} numbers, and ${series.describe({ scope })} has ${size}`;
    throw refusal(`${problem}. Copy its rows with your database's own tools.`);
  }
  const counts = await withNumbers(stored, await stored.counts());
  const changes = await stored.changes();
  if ((await stored.rules()).token !== rules.token) {
    const problem = `The settings of ${series.describe({ scope })} changed during the export`;
    throw new HapaxError("STORE_UNAVAILABLE", `${problem}. Retire it first, and export it again.`);
  }
  const head = {
    format: FORMAT,
    series: series.name,
    scope: scope || undefined,
    definition: definitionOf(rules.pattern),
  };
  return { ...plain<Omit<ScopeData, "counts">>({ ...head, retired: !!seal, settings, eras, changes }), counts };
}

/** A counter may lag its ledger, or have been read before its latest numbers. */
async function withNumbers(stored: StoredScope, counts: StoredCount[]): Promise<Counts> {
  const found: Counts = [];
  for (const count of counts) {
    const numbers = await stored.numbers(count);
    const last = Math.max(count.last ?? -1, numbers.at(-1)?.seq ?? -1);
    found.push({
      period: count.period,
      parts: count.parts,
      first: count.first as number,
      ...(last >= 0 && { last }),
      numbers,
    });
  }
  return found;
}

export async function importScope(turn: Turn, name: string, data: ScopeData): Promise<void> {
  const { series, connection } = turn;
  const places = data.counts.map(({ period, parts }) => ({ scope: name, period, parts }));
  const scope = await lockScope(turn, name, () => places);
  if (!data.settings) checkDefinition(series.name, scope.pinned, data.definition);
  const latest = new StoredScope(connection, series, name, connection.dialect.latest);
  const [own, ownChanges] = [await withNumbers(latest, scope.counts), await latest.changes()];
  const { seal } = scope.rules.state;
  if (!seal && beginsWith(ownChanges, data.changes) && lackOf(own, data.counts) === undefined) return;
  const hasNumbers = own.some(({ last }) => last !== undefined);
  const isLater = seal === "retired" && hasNumbers && !beginsWith(data.changes, ownChanges);
  const lack = lackOf(data.counts, own) ?? (isLater ? "its latest changes" : undefined);
  if (lack) {
    const problem = `In this database ${series.describe({ scope: name })} has ${lack}, which the export lacks`;
    throw refusal(`${problem}. Export it from where it was last in use.`);
  }

  const state = plain<Omit<State, "changes">>({ settings: data.settings, eras: data.eras });
  await scope.clear("changes");
  // It is sealed until it is whole, in case the transaction is committed meanwhile.
  await scope.save({ ...state, seal: "retired" }, data.changes);
  const held = byPlace(own);
  for (const count of data.counts) {
    const present = new Set(held.get(placeOf(count))?.numbers.map(({ seq }) => seq));
    await scope.addNumbers(
      count,
      count.numbers.filter(({ seq }) => !present.has(seq)),
    );
    await scope.setCount({ last: undefined, ...count });
  }
  await scope.save(state, [{ kind: "imported" }]);
}

const placeOf = (count: Counts[number]): string => idOf({ scope: "", ...count });
const byPlace = (counts: Counts): Map<string, Counts[number]> =>
  new Map(counts.map((count) => [placeOf(count), count]));

const beginsWith = (all: Change[], some: Change[]): boolean =>
  some.every(({ kind, at }, index) => all[index]?.kind === kind && all[index].at === at);

/** The first thing of `some` that `all` lacks, in words. */
function lackOf(all: Counts, some: Counts): string | undefined {
  const counts = byPlace(all);
  for (const count of some) {
    const other = counts.get(placeOf(count));
    const numbers = new Map(other?.numbers.map((number) => [number.seq, number]));
    const lost = count.numbers.find(
      ({ seq, text, key }) => numbers.get(seq)?.text !== text || numbers.get(seq)?.key !== key,
    );
    if (lost) return `the number ${show(lost.text)}`;
    const nextOf = ({ first, last }: Counts[number]): number => (last === undefined ? first : last + 1);
    const isBehind = other ? nextOf(other) < nextOf(count) : count.last !== undefined;
    if (isBehind) return `a count that goes on from ${nextOf(count)}`;
  }
  return undefined;
}
