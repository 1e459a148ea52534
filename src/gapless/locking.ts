// Locks the counters of some calls, under the rules that are in force. A process goes by the rules that it last saw, and a
// counter's token says whether they hold. A change to a scope clears its tokens, and so waits for all who hold its counters.
import type { Call } from "./calls.js";
import type { Counter } from "./ledger.js";
import { idOf, type PlacedCall, type Rules } from "./rules.js";
import { StoredScope } from "./stored.js";
import { checkTablesExist, FIRST_TABLES, mayHaveState } from "./tables.js";
import type { Turn } from "./turns.js";

export interface LockedCall extends PlacedCall {
  readonly counter: Counter;
}

export async function lockCounters(turn: Turn, calls: Call[]): Promise<LockedCall[]> {
  const { series, connection, ledger } = turn;
  const rules = new Map(calls.map(({ scope }) => [scope, series.lastRules(scope)]));
  const counters = new Map<string, Counter>();

  async function lock(): Promise<LockedCall[]> {
    const placed = calls.map((call) => (rules.get(call.scope) as Rules).place(call));
    const byId = new Map(placed.map((call) => [idOf(call.place), call]));
    // In one order, so that two batches cannot each hold what the other needs.
    for (const id of [...byId.keys()].sort()) {
      const { place, rules } = byId.get(id) as PlacedCall;
      if (!counters.has(id)) counters.set(id, await ledger.lock(place, rules.token));
    }
    return placed.map((call) => ({ ...call, counter: counters.get(idOf(call.place)) as Counter }));
  }

  const isFirstCall = !series.hasSeenTables;
  if (isFirstCall && connection.dialect.name === "postgres") await checkTablesExist(connection, FIRST_TABLES);
  let locked = await lock();
  if (!isFirstCall && scopesInDoubt(locked).length === 0) return locked;
  const hasStates = await mayHaveState(connection, connection.dialect.latest);
  series.hasSeenTables = true;

  // A look that takes no lock is enough for a process that merely had not seen the scope's settings.
  if (hasStates) {
    for (const scope of scopesInDoubt(locked))
      rules.set(scope, await new StoredScope(connection, series, scope).rules());
    locked = await lock();
  }
  const scopes = scopesInDoubt(locked);
  if (scopes.length === 0) return locked;
  const states: string[] = [];
  for (const scope of scopes) states.push(hasStates ? (await ledger.lockScope(scope)).state : "");
  // The process cannot remember these checks: a pin may be rolled back, and a series may serve many databases.
  if (series.options.scoped === undefined) await checkKinds(turn, scopes);
  const pinned = await ledger.pin(series.definition);
  for (const [index, scope] of scopes.entries()) {
    rules.set(scope, series.rulesOf(scope, pinned, states[index] as string));
    series.checkNotSealed(scope, rules.get(scope) as Rules);
  }
  return lock();
}

function scopesInDoubt(calls: LockedCall[]): string[] {
  return [
    ...new Set(calls.filter(({ counter, rules }) => counter.token !== rules.token).map(({ scope }) => scope)),
  ].sort();
}

/** Until a series has a number of the kind that is asked for, such calls take turns, so that only one can be the first. */
async function checkKinds({ series, connection, ledger }: Turn, scopes: string[]): Promise<void> {
  const seen = await new StoredScope(connection, series, "").kinds("counters");
  if (scopes.every((scope) => seen.has(scope !== ""))) return;
  await ledger.pin(series.definition, true);
  // From the ledger, since a locking read of the counters would wait for a rival that is waiting for the pin.
  const latest = await new StoredScope(connection, series, "", connection.dialect.latest).kinds("numbers");
  series.checkKinds(scopes, new Set([...seen, ...latest]));
}
