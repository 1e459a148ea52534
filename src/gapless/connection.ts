// The application's handle, with the same few operations whatever its driver.
import { HapaxError } from "../errors.js";
import { invalidOption } from "../options.js";
import { type Driver, driverOf, type Handle } from "./adapters/index.js";
import { DIALECTS, type Dialect } from "./dialects.js";

/** What a statement without rows tells, as far as the driver passes it on. */
export interface Outcome {
  count: number | undefined;
  isInTransaction: boolean | undefined;
  insertId: number;
}

/** The flag of MySQL's protocol. */
const SERVER_STATUS_IN_TRANS = 1;

/**
 * What PostgreSQL, postgres, libsql, Bun, PGlite, Kysely and Prisma say of a transaction that has ended. Prisma's words
 * for one that it has timed out are not among them, since the caller did nothing wrong.
 */
const ENDED =
  /^(25P01|UNSAFE_TRANSACTION|TRANSACTION_CLOSED|ERR_\w+_INVALID_TRANSACTION_STATE) |Transaction is (closed|already committed|already rolled back)$|^P2028 (?!.*expired)/s;

const CANNOT_COMMIT = "Hapax could not undo a failed call, so this transaction must be rolled back";
/** A driver with a timeout may drop a statement that waits behind another. */
const MAX_ABORTS = 100;

export function notInTransaction(
  problem = "This connection has no open transaction: it has ended, or was never begun. Await each call inside one.",
  cause?: unknown,
): HapaxError {
  const message = `A gapless number is taken in the transaction that stores it. ${problem}`;
  return new HapaxError("NOT_IN_TRANSACTION", message, cause === undefined ? {} : { cause });
}

export function notInstalled({ name }: Dialect, cause?: unknown): HapaxError {
  const message =
    "This database lacks the tables of gapless series, or the newest of them. Run installGapless(db) once, or put the " +
    `output of "hapax sql gapless --dialect ${name}" in a migration. If it has lost tables, restore them: new ones count from the start.`;
  return new HapaxError("NOT_INSTALLED", message, cause === undefined ? {} : { cause });
}

/** Whether the error, or one that an ORM has wrapped in it, has a code and message that match. */
export function says(error: unknown, pattern: RegExp, depth = 4): boolean {
  if (Object(error) !== error || depth === 0) return false;
  const { code, errno, message, cause, original, driverError } = Object(error);
  // An ORM may repeat the statement, whose constants are the user's text.
  const said = `${code} ${errno} ${message}`.replace(/\bE'[\w\\-]*'/g, "");
  return pattern.test(said) || says(cause ?? original ?? driverError, pattern, depth - 1);
}

const ABORTED = /must be rolled back|\b25P02\b|is aborted|interrupted|killed|no transaction is active/;

/** MySQL's number counts as an errno, or as Prisma quotes it. In a statement it may be an invoice's. */
const NO_TABLE = /(42P01|no such table|ER_NO_SUCH_TABLE|^\S+ 1146 |`1146`).*hapax[._]gapless_/;

export class Connection {
  readonly dialect: Dialect;
  readonly driver: Driver;

  constructor(handle: Handle) {
    this.driver = driverOf(handle);
    this.dialect = DIALECTS[this.driver.dialect];
  }

  /** For a statement that gives `Dialect.row`. NULL is read as "". */
  async select(sql: string, send = this.driver.select): Promise<string[][]> {
    const result = await this.#send(send, sql);
    const rows: unknown = Array.isArray(result) ? result : Object(result).rows;
    if (!Array.isArray(rows)) throw invalidOption("The result of query", result, "return the statement's rows.");
    return Array.from(rows, (row) => onlyValueOf(row).split(","));
  }

  async run(sql: string): Promise<Outcome> {
    const result = Object(await this.#send(this.driver.run ?? this.driver.select, sql));
    const count = result.affectedRows ?? result.numAffectedRows ?? result.rowsAffected ?? result.changes;
    const status = result.serverStatus;
    return {
      count: count === undefined ? undefined : Number(count),
      isInTransaction: typeof status === "number" ? (status & SERVER_STATUS_IN_TRANS) !== 0 : undefined,
      insertId: Number(result.insertId ?? 0),
    };
  }

  /** Asks the server: a handle may not know that its transaction has ended, or was rolled back for a deadlock. */
  async isInTransaction(): Promise<boolean> {
    const { driver, dialect } = this;
    if (dialect.name === "mysql") return this.#askMysql();
    if (dialect.name === "postgres") {
      const ask = `SELECT ${dialect.row("txid_current()")}`;
      const [one, next] = [await this.select(ask), await this.select(ask)];
      return String(one) === String(next);
    }
    return driver.isOpen?.() ?? this.#askSqlite();
  }

  /** As `isInTransaction`, for a handle that may be a pool. */
  async holdsTransaction(): Promise<boolean> {
    return !this.driver.instead && this.isInTransaction();
  }

  /** What all handles of this transaction share. */
  async identity(): Promise<unknown> {
    const { driver, dialect } = this;
    if (driver.connection) return this.#send(driver.connection, "");
    return String(await this.select(dialect.whoAmI));
  }

  /** Leaves the transaction unable to commit. On PostgreSQL, `isSame` spares a later one on the connection. */
  async abort(isSame: string): Promise<void> {
    const { driver, dialect } = this;
    const sql = {
      postgres: `SELECT CAST(concat('${CANNOT_COMMIT}') AS integer) WHERE ${isSame}`,
      mysql: "KILL CONNECTION CONNECTION_ID()",
      sqlite: "ROLLBACK",
    }[dialect.name];
    for (let tries = 0; tries < MAX_ABORTS; tries++) {
      try {
        return void (await this.run(sql));
      } catch (error) {
        if (error instanceof HapaxError || says(error, ABORTED)) return;
        if (driver.close) return void (await driver.close());
      }
    }
  }

  /** The statement always fails and does nothing. Its message tells. */
  async #askSqlite(): Promise<boolean> {
    try {
      await this.run("VACUUM INTO NULL");
      return false;
    } catch (error) {
      if (says(error, /within a transaction|non-text filename/)) return says(error, /within a transaction/);
      // A hosted libsql has no VACUUM. It gives no two callers one connection, so the rollback undoes nothing.
      if (await this.#fails("BEGIN", /within a transaction/)) return true;
      await this.run("ROLLBACK");
      return false;
    }
  }

  /** MySQL has no variable for it, and its tables of transactions need a right that applications lack. */
  async #askMysql(): Promise<boolean> {
    try {
      // Outside a transaction, a savepoint ends with its statement.
      const { isInTransaction } = await this.run("SAVEPOINT hapax_gapless");
      return isInTransaction ?? !(await this.#fails("RELEASE SAVEPOINT hapax_gapless", /\b1305\b|ER_SP_DOES_NOT/));
    } catch (error) {
      // Prisma prepares every statement, and a savepoint cannot be prepared.
      if (!says(error, /\b1295\b|ER_UNSUPPORTED_PS/)) throw error;
      return this.#fails("SET TRANSACTION READ WRITE", /\b1568\b|ER_CANT_CHANGE_TX/);
    }
  }

  #fails(sql: string, expected: RegExp): Promise<boolean> {
    return this.run(sql).then(
      () => false,
      (error) => says(error, expected) || Promise.reject(error),
    );
  }

  async #send(send: (sql: string) => unknown, sql: string): Promise<unknown> {
    if (this.driver.isOver?.()) throw notInTransaction();
    try {
      return await send(sql);
    } catch (error) {
      if (says(error, ENDED)) throw notInTransaction(undefined, error);
      throw says(error, NO_TABLE) ? notInstalled(this.dialect, error) : error;
    }
  }
}

/** A row may be an object, an array or nested by table, and its text may come as bytes. */
function onlyValueOf(row: unknown): string {
  if (typeof row === "string") return row;
  if (ArrayBuffer.isView(row)) return new TextDecoder().decode(row as Uint8Array);
  if (Object(row) === row) return onlyValueOf(Object.values(row as object)[0]);
  throw invalidOption("A value from query", row, "return the statement's rows, as the driver gives them.");
}
