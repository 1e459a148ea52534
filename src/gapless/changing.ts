// A change to a scope, in the caller's transaction. It first waits for all of the scope's open transactions.
import { refusal } from "../options.js";
import { notInTransaction } from "./connection.js";
import type { TableName } from "./dialects.js";
import { type Change, idOf, type Place, plain, type Rules, type State } from "./rules.js";
import { type StoredCount, type StoredNumber, StoredScope } from "./stored.js";
import { COUNTER, MAX_JSON_BYTES, NUMBER, takeNewFormat } from "./tables.js";
import type { Turn } from "./turns.js";

/** The longest such statement is about 1 MB, well within MySQL's packet. */
const ROWS_AT_ONCE = 200;

/**
 * `needs` may refuse the change, and gives the counts that it may make. They are made before any range is locked: on
 * MySQL, two changes to new scopes would else each lock the gap that the other must insert into.
 */
export async function lockScope(turn: Turn, scope: string, needs: (rules: Rules) => Place[]): Promise<LockedScope> {
  const { series, connection, ledger } = turn;
  if (!(await connection.isInTransaction())) throw notInTransaction();
  const snapshot = new StoredScope(connection, series, scope);
  const places = needs(await snapshot.open());
  await takeNewFormat(connection);
  const byId = new Map(
    (places.length > 0 ? places : [{ scope, period: "", parts: "" }]).map((each) => [idOf(each), each]),
  );
  for (const id of [...byId.keys()].sort()) await ledger.lock(byId.get(id) as Place);
  const counters = new StoredScope(
    connection,
    series,
    scope,
    connection.dialect.name === "sqlite" ? "" : " FOR UPDATE",
  );
  // Counters come before the scope, as for a call that issues. The second time finds those that were made meanwhile.
  await counters.counts();
  const { state, held } = await ledger.lockScope(scope);
  const counts = await counters.counts();
  const pinned = await ledger.pin(series.definition);
  return new LockedScope(turn, snapshot, pinned, series.rulesOf(scope, pinned, state), counts, held);
}

export class LockedScope {
  readonly #turn: Turn;
  readonly #held: string;
  /** Holds only under this lock. */
  readonly #guard: string;
  #changes: number;

  constructor(
    turn: Turn,
    readonly stored: StoredScope,
    readonly pinned: string,
    readonly rules: Rules,
    readonly counts: StoredCount[],
    held: string,
  ) {
    [this.#turn, this.#held, this.#changes] = [turn, held, rules.state.changes];
    this.#guard = `EXISTS (SELECT 1 FROM ${turn.connection.dialect.table("scopes")} WHERE ${held})`;
  }

  countAt(place: Place): StoredCount | undefined {
    return this.counts.find((count) => idOf(count) === idOf(place));
  }

  /** Every refusal comes before this. Each process then looks at the state before its next number, and 0.2.0 is refused. */
  async save(state: Omit<State, "changes">, changes: (Omit<Change, "at"> & { at?: string })[]): Promise<void> {
    const { connection, ledger, series } = this.#turn;
    const { table, text } = connection.dialect;
    const [from, at] = [this.#changes + 1, new Date().toISOString()];
    this.#changes += changes.length;
    const stateText = JSON.stringify({ ...state, changes: this.#changes });
    if (new TextEncoder().encode(stateText).length > MAX_JSON_BYTES) {
      throw refusal(`The periods of ${series.describe(this.stored)} have changed too often. Keep its reset.`);
    }
    ledger.beginChange();
    await connection.run(
      `UPDATE ${table("counters")} SET definition = NULL WHERE ${this.stored.where} AND ${this.#guard}`,
    );
    const rows = changes.map((change, index) => [
      from + index,
      text(change.kind),
      text(JSON.stringify(plain({ at, ...change }))),
    ]);
    await this.#insert("changes", "series, scope, seq, kind, details", rows);
    await connection.run(`UPDATE ${table("scopes")} SET state = ${text(stateText)} WHERE ${this.#held}`);
    await this.confirm();
  }

  /** Whether the writes so far took effect, and were not passed over by a transaction that had ended. */
  async confirm(): Promise<void> {
    const { connection } = this.#turn;
    const { row, table } = connection.dialect;
    const found = await connection.select(`SELECT ${row("1")} FROM ${table("scopes")} WHERE ${this.#held}`);
    if (found.length === 0) throw notInTransaction();
  }

  async setCount({ period, parts, first, last }: Omit<StoredCount, "scope">): Promise<void> {
    const { text, orUpdate } = this.#turn.connection.dialect;
    const [firstSql, lastSql] = [first, last].map(integer);
    const values = [text(period), text(parts), firstSql, lastSql, this.#turn.ledger.callId];
    const ending = `${orUpdate(COUNTER)} first_seq = ${firstSql}, last_seq = ${lastSql}`;
    await this.#insert("counters", `${COUNTER}, first_seq, last_seq, call_id`, [values], ending);
  }

  async addNumbers({ period, parts }: Omit<Place, "scope">, numbers: StoredNumber[]): Promise<void> {
    const { text } = this.#turn.connection.dialect;
    const place = [text(period), text(parts)];
    for (let index = 0; index < numbers.length; index += ROWS_AT_ONCE) {
      const rows = numbers.slice(index, index + ROWS_AT_ONCE).map((number) => {
        const call = [
          number.key === undefined ? "NULL" : text(number.key),
          text(number.date),
          integer(number.timeMs),
          number.issuedMs,
        ];
        return [...place, number.seq, text(number.text), ...call, this.#turn.ledger.callId];
      });
      await this.#insert("numbers", NUMBER, rows);
    }
  }

  async clear(name: "numbers" | "changes"): Promise<void> {
    const { connection, ledger } = this.#turn;
    ledger.beginChange();
    await connection.run(`DELETE FROM ${connection.dialect.table(name)} WHERE ${this.stored.where} AND ${this.#guard}`);
  }

  /** Each row lacks its series and scope. */
  async #insert(name: TableName, columns: string, rows: unknown[][], ending = ""): Promise<void> {
    const { connection, ledger, series } = this.#turn;
    const { table, text, list } = connection.dialect;
    ledger.beginChange();
    for (let index = 0; index < rows.length; index += ROWS_AT_ONCE) {
      await connection.run(`INSERT INTO ${table(name)} (${columns}) SELECT ${text(series.name)}, ${text(this.stored.scope)}, list.*
        FROM (${list(rows.slice(index, index + ROWS_AT_ONCE))}) list WHERE ${this.#guard} ${ending}`);
    }
  }
}

/** PostgreSQL would take a bare NULL for text. */
const integer = (value: number | undefined): string => String(value ?? "NULLIF(0, 0)");
