// Takes numbers: lock the counters, add a row to the ledger for each number, and only then move the counters. So a
// retry or a refusal has no counter to put back. On PostgreSQL, `issue` first tries a shortcut.
import { HapaxError } from "../errors.js";
import type { Slot } from "../patterns/index.js";
import { show } from "../text.js";
import type { Call } from "./calls.js";
import { notInTransaction } from "./connection.js";
import type { Counter } from "./ledger.js";
import { type LockedCall, lockCounters } from "./locking.js";
import type { PlacedCall } from "./rules.js";
import { StoredScope } from "./stored.js";
import type { Turn } from "./turns.js";

export interface GaplessNumber {
  /** As the pattern writes it, such as `"INV-2026-0001"`. */
  text: string;
  /** Its place in its count. */
  seq: number;
  /** The date that it was issued for, in the series' zone, such as `"2026-03-31"`. */
  date: string;
  /** False if the key had its number already. */
  isNew: boolean;
}

/** This call has taken a counter's numbers from `from` to below `next`. */
interface Run {
  from: number;
  next: number;
  readonly token: string;
}

function runOf({ rules, counter }: LockedCall): Run {
  const next = rules.nextOf(counter);
  return { from: next, next, token: rules.token };
}

export async function issue(turn: Turn, call: PlacedCall): Promise<GaplessNumber> {
  const number = turn.connection.dialect.name === "postgres" && (await takeAtOnce(turn, call));
  if (number) return number;
  const [locked] = (await lockCounters(turn, [call])) as [LockedCall];
  return take(turn, locked, runOf(locked), "addAndCount");
}

export async function issueMany(turn: Turn, calls: Call[]): Promise<GaplessNumber[]> {
  if (calls.length === 0) return (await turn.connection.isInTransaction()) ? [] : Promise.reject(notInTransaction());
  const runs = new Map<Counter, Run>();
  const numbers: GaplessNumber[] = [];
  for (const call of await lockCounters(turn, calls)) {
    const run = runs.get(call.counter) ?? runOf(call);
    runs.set(call.counter, run);
    numbers.push(await take(turn, call, run, "add"));
  }
  for (const [counter, { from, next, token }] of runs) {
    if (next > from) await turn.ledger.count(counter, from, next - 1, token);
  }
  return numbers;
}

async function takeAtOnce({ series, ledger }: Turn, call: PlacedCall): Promise<GaplessNumber | undefined> {
  const issuedMs = Date.now();
  const { date, sides: sidesOf, write } = slotAt(call, issuedMs);
  const sides = sidesOf();
  // The first call checks the tables' format.
  if (!sides || !series.hasSeenTables) return undefined;
  const { key, timeMs, rules } = call;
  const blank = { sides, width: rules.pattern.width, max: rules.max, key, date, timeMs, issuedMs };
  const seq = await ledger.takeAtOnce(call.place, rules.token, blank);
  return seq === undefined ? undefined : { text: write(seq), seq, date, isNew: true };
}

async function take(turn: Turn, call: LockedCall, run: Run, add: "add" | "addAndCount"): Promise<GaplessNumber> {
  const { series, connection, ledger } = turn;
  const { scope, key, timeMs, rules, counter } = call;
  const [seq, issuedMs] = [run.next, Date.now()];
  const { date, write } = slotAt(call, issuedMs);
  const text = seq <= rules.max ? write(seq) : undefined;
  if (text !== undefined && (await ledger[add](counter, { seq, text, key, date, timeMs, issuedMs }, run.token))) {
    run.next++;
    return { text, seq, date, isNew: true };
  }
  const earlier = key === undefined ? undefined : await ledger.find(scope, key);
  await ledger.confirm();
  if (earlier) return { ...earlier, isNew: false };
  if (text === undefined) throw series.exhausted(counter, rules);
  // A counter lags its ledger if a transaction was committed in the middle of a call.
  const last = await ledger.last(counter);
  if (last !== undefined && last >= seq) {
    run.from = run.next = last + 1;
    return take(turn, call, run, add);
  }
  if (!(await new StoredScope(connection, series, scope, connection.dialect.latest).hasText(text)))
    throw notInTransaction();
  const problem = `The pattern would repeat ${show(text)} in ${series.describe(counter)}`;
  throw new HapaxError(
    "DEFINITION_MISMATCH",
    `${problem}. Change it so that no text of an earlier one can come again.`,
  );
}

/** After the wait for the lock, "now" may be another day, and a later number must not show an earlier date. */
function slotAt({ slot, time, parts, rules }: PlacedCall, nowMs: number): Slot {
  const later = time === undefined ? rules.pattern.slot({ parts }, nowMs) : slot;
  return later.period === slot.period ? later : slot;
}
