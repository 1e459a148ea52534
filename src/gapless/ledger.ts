// The statements of one call, in the caller's transaction.
//
// That transaction can end between any two of them, as when another promise of a Promise.all fails, and a driver then
// runs the rest outside it. So `lock` takes no number, and every later write holds only while `#guard` does.
// Likewise `takeAtOnce` leaves a mark that ends with the transaction, and later statements write only under that.
import { randomUint32 } from "../formats/random.js";
import { type Connection, notInTransaction } from "./connection.js";
import { type Dialect, fromHex, numberOf } from "./dialects.js";
import type { Place } from "./rules.js";
import { SHORTCUT } from "./shortcut.js";
import { COUNTER, NUMBER } from "./tables.js";

/** A counter's row, locked. */
export interface Counter extends Place {
  /** It may be unknown if there is a last. */
  readonly first: number | undefined;
  readonly last: number | undefined;
  /** The `token` of the rules under which it last counted. A change to its scope clears it. */
  readonly token: string;
  /** Its four columns' values, the condition that they make, and one that finds its row only under this lock. */
  readonly sql: { values: string; where: string; held: string };
}

/** What the ledger keeps of a call. */
interface Occasion {
  readonly key: string | undefined;
  readonly date: string;
  readonly timeMs: number | undefined;
  readonly issuedMs: number;
}

export interface Entry extends Occasion {
  readonly seq: number;
  readonly text: string;
}

/** An entry whose number the database is to fill in. */
export interface Blank extends Occasion {
  readonly sides: readonly [before: string, after: string];
  readonly width: number;
  readonly max: number;
}

/** A setting that lists the last hundred or so calls of a transaction, since each of its handles may be in one. */
const CALLS = "'hapax.gapless_calls'";

/** Connections that have called the shortcut. Others ask first, since a failed call aborts the transaction. */
const mayCallShortcut = new WeakSet<object>();

/** MySQL returns one number with a write. It then holds the count's last, and above that the caller's own to put back. */
const SEQ_RANGE = 2 ** 24;
const INSERT_ID_RANGE = 2 ** 29;

const randomId = (): number => (randomUint32() >>> 11) * 2 ** 32 + randomUint32();

export class Ledger {
  readonly #connection: Connection;
  readonly #dialect: Dialect;
  readonly #series: string;
  readonly callId = randomId();
  readonly #isMarked = `call_id = ${this.callId}`;
  /** Ends a SELECT, which then has a row only if this call's first lock has not been rolled back. */
  #guard: string | undefined;
  /** On PostgreSQL, a condition that holds only if `takeAtOnce`'s mark, if any, has not been rolled back. */
  #isListed = "true";
  /** On PostgreSQL, a condition that holds only in this call's transaction. */
  #isSame = "true";
  /** The counters to which this call may have added rows. */
  readonly #added = new Set<Counter>();
  /** Whether a write is under way that `undo` cannot take back. */
  #isBlind = false;
  /** The caller's LAST_INSERT_ID(), while `lock` has borrowed its place. */
  #insertId: number | undefined;

  constructor(connection: Connection, name: string) {
    this.#connection = connection;
    this.#dialect = connection.dialect;
    this.#series = this.#dialect.text(name);
  }

  /** For PostgreSQL. Takes the number in the statement that locks the counter. Undefined if it has taken none. */
  async takeAtOnce(place: Place, token: string, blank: Blank): Promise<number | undefined> {
    const connection = this.#connection;
    const { row, text } = this.#dialect;
    const [id, calls] = [`'<${this.callId}>'`, `current_setting(${CALLS}, true)`];
    const mark = `length(set_config(${CALLS}, left(concat(${id}, ${calls}), 2000), true))`;
    this.#isListed = `strpos(${calls}, ${id}) > 0`;
    this.#isSame = this.#isListed;
    const [before, after] = blank.sides.map(text);
    const given = [this.#valuesOf(place), text(token), before, blank.width, after, blank.max, this.#callOf(blank)];
    const take = `${SHORTCUT}(${given.flat().join(", ")})`;

    const { selectLast } = connection.driver;
    const identity = selectLast ? ((await connection.identity()) as object) : connection;
    let found: string[] | undefined;
    // After a failure the connection asks again.
    if (selectLast && mayCallShortcut.delete(identity)) {
      this.#isBlind = true;
      // Outside a transaction the savepoint fails, and the rest is not run.
      const check = "SAVEPOINT hapax_gapless; RELEASE hapax_gapless";
      [found] = await connection.select(`${check}; SELECT ${row(take, mark)}`, selectLast);
    } else {
      const mayCall = `has_function_privilege(to_regproc('${SHORTCUT}'), 'EXECUTE')`;
      const [[allowed] = []] = await connection.select(`SELECT ${row(mayCall, mark)}`);
      if (allowed !== "t") return undefined;
      this.#isBlind = true;
      found = await this.#first([take], `WHERE ${this.#isListed}`);
    }
    this.#isBlind = false;
    if (!found) throw notInTransaction();
    if (selectLast) mayCallShortcut.add(identity);
    return numberOf(found[0]);
  }

  /**
   * Makes the counter's row if need be. It is a write from the start: on MySQL a locking read of a missing row locks the
   * gap that other scopes must insert into, and on SQLite a transaction that has read cannot wait for a writer.
   * On MySQL, a counter that has the `expected` token needs no second statement.
   */
  async lock(place: Place, expected?: string): Promise<Counter> {
    const connection = this.#connection;
    const { name, table, row, latest, orUpdate, hexOf, text } = this.#dialect;
    const [series, scope, period, parts] = this.#valuesOf(place);
    const values = `${series}, ${scope}, ${period}, ${parts}`;
    const where = `series = ${series} AND scope = ${scope} AND period_start = ${period} AND parts = ${parts}`;
    let upsert = `INSERT INTO ${table("counters")} (${COUNTER}, call_id)
      VALUES (${values}, ${this.callId}) ${orUpdate(COUNTER)} ${this.#isMarked}`;
    const fields = ["first_seq", "last_seq", hexOf("definition")];
    let [found, held] = [undefined as string[] | undefined, `${where} AND ${this.#isMarked}`];
    let quick: number | undefined;
    if (name === "postgres") {
      [found] = await connection.select(`${upsert} RETURNING ${row(...fields, "txid_current()", "ctid")}`);
      const [txid, ...address] = found?.slice(fields.length) ?? [];
      // In autocommit the next statement has another txid, so no question of its own is needed.
      if (!this.#guard) this.#isSame = `txid_current() = ${txid} AND ${this.#isListed}`;
      held = `ctid = '${address.join()}' AND ${this.#isMarked} AND ${this.#isSame}`;
    } else {
      const isQuick = expected !== undefined && connection.driver.givesHeader && !this.#guard;
      if (isQuick) {
        const fits = `last_seq BETWEEN 1 AND ${SEQ_RANGE - 1} AND LAST_INSERT_ID() < ${INSERT_ID_RANGE}`;
        const both = `LAST_INSERT_ID(LAST_INSERT_ID() * ${SEQ_RANGE} + last_seq)`;
        upsert += ` + IF(definition = ${text(expected)} AND ${fits}, 0 * ${both}, 0)`;
      }
      const { isInTransaction, insertId } = await connection.run(upsert);
      if (isQuick && insertId > 0) [this.#insertId, quick] = [Math.floor(insertId / SEQ_RANGE), insertId % SEQ_RANGE];
      if (!this.#guard && !(isInTransaction ?? (await connection.isInTransaction()))) throw notInTransaction();
      if (!quick)
        [found] = await connection.select(`SELECT ${row(...fields)} FROM ${table("counters")} WHERE ${held}${latest}`);
    }
    if (!found && !quick) throw notInTransaction();
    this.#guard ??= `FROM ${table("counters")} WHERE ${held}`;
    const token = found ? fromHex(found[2]) : (expected as string);
    return {
      scope: place.scope,
      period: place.period,
      parts: place.parts,
      first: numberOf(found?.[0]),
      last: quick ?? numberOf(found?.[1]),
      token,
      sql: { values, where, held },
    };
  }

  /**
   * Whoever makes a count, gives one a token or changes the scope holds this lock, and takes it after those of counters.
   * It is a write, so that a change whose snapshot lacks the new count fails on PostgreSQL.
   */
  async lockScope(scope: string): Promise<{ state: string; held: string }> {
    const { table, text, hexOf, orUpdate } = this.#dialect;
    await this.#connection.run(`INSERT INTO ${table("scopes")} (series, scope, state, call_id)
      SELECT ${this.#series}, ${text(scope)}, '', ${this.callId} ${this.#guard} ${orUpdate("series, scope")} ${this.#isMarked}`);
    const held = `series = ${this.#series} AND scope = ${text(scope)} AND ${this.#isMarked} AND ${this.#isSame}`;
    const found = await this.#first([hexOf("state")], `FROM ${table("scopes")} WHERE ${held}`);
    if (!found) throw notInTransaction();
    return { state: fromHex(found[0]), held };
  }

  /** From here on, a failure cannot be undone. */
  beginChange(): void {
    this.#isBlind = true;
  }

  async finish(): Promise<void> {
    if (this.#insertId !== undefined) await this.#connection.run(`DO LAST_INSERT_ID(${this.#insertId})`);
  }

  /** For an answer that no guarded write vouches for. */
  async confirm(): Promise<void> {
    if (!(await this.#first(["1"], this.#guard as string))) throw notInTransaction();
  }

  /** Gives the pinned definition, which is this one if the name is new. `isAlone` keeps out others that ask for the same. */
  async pin(definition: string, isAlone = false): Promise<string> {
    const { table, insertNew, orUpdate, hexOf, text } = this.#dialect;
    const rest = `${table("series")} (series, definition) SELECT ${this.#series}, ${text(definition)} ${this.#guard}`;
    await this.#connection.run(
      isAlone ? `INSERT INTO ${rest} ${orUpdate("series")} series = ${this.#series}` : insertNew(rest),
    );
    const found = await this.#first([hexOf("definition")], `FROM ${table("series")} WHERE series = ${this.#series}`);
    if (!found) throw notInTransaction();
    return fromHex(found[0]);
  }

  /** Whether the row went in. It does not if its key, text or place is taken. It waits for a rival's commit. */
  async add(counter: Counter, entry: Entry): Promise<boolean> {
    const [insert, { name, row }] = [this.#insert(counter, entry), this.#dialect];
    if (name === "postgres") return (await this.#connection.select(`${insert} RETURNING ${row("1")}`)).length > 0;
    const { count } = await this.#connection.run(insert);
    if (count !== undefined) return count === 1;
    const own = `WHERE ${counter.sql.where} AND ${this.#isMarked} AND seq = ${entry.seq}`;
    return !!(await this.#first(["1"], `FROM ${this.#dialect.table("numbers")} ${own}`));
  }

  /** As `add` and then `count`, in one round trip where the engine allows. */
  async addAndCount(counter: Counter, entry: Entry, token: string): Promise<boolean> {
    if (this.#dialect.name === "postgres") {
      const found = await this.#connection.select(`WITH added AS (${this.#insert(counter, entry)} RETURNING 1),
        counted AS (${this.#update(counter, entry.seq, entry.seq, token)} AND EXISTS (SELECT FROM added))
        SELECT ${this.#dialect.row("1")} FROM added`);
      return found.length > 0;
    }
    const isAdded = await this.add(counter, entry);
    if (isAdded) await this.count(counter, entry.seq, entry.seq, token);
    return isAdded;
  }

  /** Moves the counter past the numbers that this call has added, unless a rollback to a savepoint has taken any. */
  async count(counter: Counter, from: number, last: number, token: string): Promise<void> {
    const { name, table, row } = this.#dialect;
    const own = (seq: string): string =>
      `FROM ${table("numbers")} WHERE ${counter.sql.where} AND ${this.#isMarked} AND seq ${seq}`;
    const areAllThere = async (): Promise<boolean> =>
      Number(await this.#connection.select(`SELECT ${row("count(*)")} ${own(`>= ${from}`)}`)) > last - from;
    if (last > from && !(await areAllThere())) throw notInTransaction();
    const update = `${this.#update(counter, from, last, token)} AND EXISTS (SELECT 1 ${own(`= ${last}`)})`;
    if (name === "postgres") {
      // TypeORM gives an UPDATE's rows in another shape than a SELECT's.
      const sql = `WITH counted AS (${update} RETURNING 1) SELECT ${row("1")} FROM counted`;
      if ((await this.#connection.select(sql)).length === 0) throw notInTransaction();
      return;
    }
    const { count } = await this.#connection.run(update);
    if (count) this.#insertId = undefined;
    const moved = `FROM ${table("counters")} WHERE ${counter.sql.held} AND last_seq = ${last}`;
    if (!(count ?? (await this.#first(["1"], moved)))) throw notInTransaction();
  }

  /**
   * After a failure, leaves the counts as they were, or else the transaction unable to commit. Not by a savepoint, whose
   * rollback would also undo what the caller has run on the transaction meanwhile.
   */
  async undo(): Promise<void> {
    const isUndone = await this.#takeBack().catch(() => false);
    if (!isUndone) await this.#connection.abort(this.#isSame);
  }

  async #takeBack(): Promise<boolean> {
    const connection = this.#connection;
    const { name, table, row } = this.#dialect;
    if (this.#isBlind) return name !== "postgres" && !(await connection.isInTransaction());
    for (const { first, last, sql } of this.#added) {
      // Not by `held`, since on PostgreSQL a row that was updated has another address.
      const held = `${sql.where} AND ${this.#isMarked} AND ${this.#isSame}`;
      const own = `FROM ${table("numbers")} WHERE ${sql.where} AND ${this.#isMarked} AND seq > ${last ?? -1}`;
      const before = last === undefined ? `first_seq = ${first ?? "NULL"}, last_seq = NULL` : `last_seq = ${last}`;
      await connection.run(`UPDATE ${table("counters")} SET ${before} WHERE ${held}`);
      const hasRows = async (): Promise<boolean> =>
        (await connection.select(`SELECT ${row("1")} ${own} LIMIT 1`)).length > 0;
      if (!(await hasRows())) continue;
      await connection.run(`DELETE ${own} AND EXISTS (SELECT 1 FROM ${table("counters")} WHERE ${held})`);
      if (await hasRows()) return !(await connection.isInTransaction());
    }
    return true;
  }

  async beginAt(counter: Counter, first: number): Promise<void> {
    await this.#connection.run(
      `UPDATE ${this.#dialect.table("counters")} SET first_seq = ${first} WHERE ${counter.sql.held}`,
    );
  }

  async find(scope: string, key: string): Promise<{ text: string; seq: number; date: string } | undefined> {
    const { name, table, text, hexOf } = this.#dialect;
    const [columns, values] = ["series, scope, call_key", `${this.#series}, ${text(scope)}, ${text(key)}`];
    // Lacking statistics of a new scope, PostgreSQL would scan all of it by another index. Only the keys' gives this order.
    const nearest = `SELECT * FROM ${table("numbers")} WHERE (${columns}) >= (${values}) ORDER BY ${columns} LIMIT 1`;
    const from = name === "postgres" ? `(${nearest}) nearest` : table("numbers");
    const where = `series = ${this.#series} AND scope = ${text(scope)} AND call_key = ${text(key)}`;
    const found = await this.#first([hexOf("text"), "seq", "call_date"], `FROM ${from} WHERE ${where}`);
    return found && { text: fromHex(found[0]), seq: Number(found[1]), date: found[2] as string };
  }

  /** The highest number that the ledger has of a counter. */
  async last(counter: Counter): Promise<number | undefined> {
    const from = `FROM ${this.#dialect.table("numbers")} WHERE ${counter.sql.where} ORDER BY seq DESC LIMIT 1`;
    return numberOf((await this.#first(["seq"], from))?.[0]);
  }

  async #first(fields: string[], rest: string): Promise<string[] | undefined> {
    const { row, latest } = this.#dialect;
    return (await this.#connection.select(`SELECT ${row(...fields)} ${rest}${latest}`))[0];
  }

  #valuesOf({ scope, period, parts }: Place): string[] {
    return [this.#series, this.#dialect.text(scope), `'${period}'`, this.#dialect.text(parts)];
  }

  #callOf({ key, date, timeMs, issuedMs }: Occasion): (string | number)[] {
    return [key === undefined ? "NULL" : this.#dialect.text(key), `'${date}'`, timeMs ?? "NULL", issuedMs, this.callId];
  }

  #insert(counter: Counter, entry: Entry): string {
    const { table, text, insertNew } = this.#dialect;
    this.#added.add(counter);
    const values = [counter.sql.values, entry.seq, text(entry.text), ...this.#callOf(entry)].join(", ");
    return insertNew(`${table("numbers")} (${NUMBER}) SELECT ${values} ${this.#guard}`);
  }

  #update(counter: Counter, from: number, last: number, token: string): string {
    const { first, sql } = counter;
    const putBack = this.#insertId === undefined ? "" : ` + 0 * LAST_INSERT_ID(${this.#insertId})`;
    const changes = [`last_seq = ${last}`, `last_issued_ms = ${Date.now()}${putBack}`];
    if ((first ?? counter.last) === undefined) changes.push(`first_seq = ${from}`);
    if (counter.token !== token) changes.push(`definition = ${this.#dialect.text(token)}`);
    return `UPDATE ${this.#dialect.table("counters")} SET ${changes.join(", ")} WHERE ${sql.held}`;
  }
}
