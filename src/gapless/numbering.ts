// Takes numbers: lock the counters, add a row to the ledger for each number, and only then move the counters. So a
// retry or a refusal has no counter to put back. On PostgreSQL, `issue` first tries a shortcut.
import { HapaxError } from "../errors.js";
import { invalidOption } from "../options.js";
import type { Pattern, Slot } from "../patterns/index.js";
import { show } from "../text.js";
import type { Handle } from "./adapters/index.js";
import type { Call } from "./calls.js";
import { Connection, notInTransaction } from "./connection.js";
import { checkDefinition, definitionOf } from "./definition.js";
import { type Counter, Ledger, type Place } from "./ledger.js";
import { checkFormat, checkTablesExist } from "./tables.js";
import { inTurn } from "./turns.js";

export interface GaplessNumber {
  /** As the pattern writes it, such as `"INV-2026-0001"`. */
  text: string;
  /** Its place in its count. */
  seq: number;
  /** False if the key had its number already. */
  isNew: boolean;
}

/** A locked counter, from which this call has taken the numbers from `from` to below `next`. */
interface Count extends Counter {
  from: number;
  next: number;
}

type Counts = Map<string, Count>;

export class Numbering {
  readonly #name: string;
  readonly #pattern: Pattern;
  readonly #definition: string;
  #hasSeenTables = false;

  constructor(name: string, pattern: Pattern) {
    this.#name = name;
    this.#pattern = pattern;
    this.#definition = definitionOf(pattern);
  }

  issue(tx: Handle, call: Call): Promise<GaplessNumber> {
    return this.#inTurn(tx, async (ledger, connection) => {
      const number = connection.dialect.name === "postgres" && (await this.#takeAtOnce(ledger, call));
      return number || this.#take(ledger, await this.#lock(ledger, connection, [call]), call, "addAndCount");
    });
  }

  issueMany(tx: Handle, calls: Call[]): Promise<GaplessNumber[]> {
    return this.#inTurn(tx, async (ledger, connection) => {
      const counts = await this.#lock(ledger, connection, calls);
      const numbers: GaplessNumber[] = [];
      for (const call of calls) numbers.push(await this.#take(ledger, counts, call, "add"));
      for (const count of counts.values()) {
        if (count.next > count.from) await ledger.count(count, count.from, count.next - 1);
      }
      return numbers;
    });
  }

  continueFrom(tx: Handle, call: Call, next: number): Promise<void> {
    return this.#inTurn(tx, async (ledger, connection) => {
      const count = (await this.#lock(ledger, connection, [call])).get(call.counterId) as Count;
      await ledger.confirm();
      if (count.last === undefined) return ledger.beginAt(count, next);
      if (count.first === next) return;
      const problem = `${this.#describe(count)} has issued ${count.first} to ${count.last}`;
      throw invalidOption("next", next, `${problem}. Only a count with no number yet can begin elsewhere.`);
    });
  }

  async #inTurn<Result>(tx: Handle, job: (ledger: Ledger, connection: Connection) => Promise<Result>): Promise<Result> {
    const connection = new Connection(tx);
    const { instead } = connection.driver;
    if (instead)
      throw notInTransaction(`This is a pool or a database. Open a transaction with ${instead}, and give that.`);
    return inTurn(await connection.identity(), async () => {
      const ledger = new Ledger(connection, this.#name, this.#definition);
      try {
        return await job(ledger, connection);
      } catch (error) {
        await ledger.undo();
        throw error;
      }
    });
  }

  async #lock(ledger: Ledger, connection: Connection, calls: Call[]): Promise<Counts> {
    const counts: Counts = new Map();
    if (calls.length === 0) {
      if (!(await connection.isInTransaction())) throw notInTransaction();
      return counts;
    }
    const isFirstCall = !this.#hasSeenTables;
    if (isFirstCall) await checkTablesExist(connection);
    const places = new Map(calls.map(({ counterId, place }) => [counterId, place]));
    // In one order, so that two batches cannot each hold what the other needs.
    for (const id of [...places.keys()].sort()) {
      const counter = await ledger.lock(places.get(id) as Place);
      const next = counter.last === undefined ? (counter.first ?? this.#pattern.start) : counter.last + 1;
      counts.set(id, { ...counter, from: next, next });
    }
    if (isFirstCall) await checkFormat(connection);
    this.#hasSeenTables = true;
    // The process cannot remember this check: a pin may be rolled back, and a series may serve many databases.
    if ([...counts.values()].some(({ isChecked }) => !isChecked)) {
      if (!isFirstCall) await checkFormat(connection);
      checkDefinition(this.#name, this.#definition, await ledger.pin());
    }
    return counts;
  }

  async #takeAtOnce(ledger: Ledger, call: Call): Promise<GaplessNumber | undefined> {
    const issuedMs = Date.now();
    const slot = this.#slotAt(call, issuedMs);
    const sides = slot.sides();
    // The first call checks the tables' format.
    if (!sides || !this.#hasSeenTables) return undefined;
    const [{ key, timeMs }, { width, max }] = [call, this.#pattern];
    const seq = await ledger.takeAtOnce(call.place, { sides, width, max, key, date: slot.date, timeMs, issuedMs });
    return seq === undefined ? undefined : { text: slot.write(seq), seq, isNew: true };
  }

  async #take(ledger: Ledger, counts: Counts, call: Call, add: "add" | "addAndCount"): Promise<GaplessNumber> {
    const count = counts.get(call.counterId) as Count;
    const { key, timeMs } = call;
    const [seq, issuedMs] = [count.next, Date.now()];
    const slot = this.#slotAt(call, issuedMs);
    const text = seq <= this.#pattern.max ? slot.write(seq) : undefined;
    if (text !== undefined && (await ledger[add](count, { seq, text, key, date: slot.date, timeMs, issuedMs }))) {
      count.next++;
      return { text, seq, isNew: true };
    }
    const earlier = key === undefined ? undefined : await ledger.find(count.scope, key);
    await ledger.confirm();
    if (earlier) return { ...earlier, isNew: false };
    if (text === undefined) {
      const problem = `${this.#describe(count)} has reached ${this.#pattern.max}, the last number that fits`;
      throw new HapaxError("EXHAUSTED", `The count of ${problem}. Widen {seq}, as in {seq:${this.#pattern.width}+}.`);
    }
    // A counter lags its ledger if a transaction was committed in the middle of a call.
    const last = await ledger.last(count);
    if (last !== undefined && last >= seq) {
      count.from = count.next = last + 1;
      return this.#take(ledger, counts, call, add);
    }
    if (!(await ledger.hasText(count.scope, text))) throw notInTransaction();
    const problem = `The pattern would repeat ${show(text)} in ${this.#describe(count)}`;
    throw new HapaxError(
      "DEFINITION_MISMATCH",
      `${problem}. Change it so that no text of an earlier one can come again.`,
    );
  }

  /** After the wait for the lock, "now" may be another day, and a later number must not show an earlier date. */
  #slotAt({ slot, isNow }: Call, nowMs: number): Slot {
    const later = isNow ? this.#pattern.slot({ parts: slot.parts }, nowMs) : slot;
    return later.period === slot.period ? later : slot;
  }

  #describe({ scope, period, parts }: Place): string {
    const details = [scope && `scope ${show(scope)}`, period && `from ${period}`, parts].filter(Boolean).join(", ");
    return `the series ${show(this.#name)}${details && ` (${details})`}`;
  }
}
