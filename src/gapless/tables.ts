// The tables, which are a stored format. Format 2 adds two tables to format 1, and changes none.
import { HapaxError } from "../errors.js";
import { refusal } from "../options.js";
import { type Connection, notInstalled } from "./connection.js";
import type { Dialect, TableName } from "./dialects.js";
import { CREATE_SHORTCUT } from "./shortcut.js";

export const FORMAT = 2;
export const FIRST_TABLES: TableName[] = ["format", "series", "counters", "numbers"];
export const TABLES: TableName[] = [...FIRST_TABLES, "scopes", "changes"];

export const MAX_SCOPE_BYTES = 128;
export const MAX_KEY_BYTES = 255;
export const MAX_TEXT_BYTES = 512;
export const MAX_PARTS_BYTES = 1400;
export const MAX_JSON_BYTES = 60_000;

/** The columns that name a counter. */
export const COUNTER = "series, scope, period_start, parts";

export const NUMBER = `${COUNTER}, seq, text, call_key, call_date, call_time_ms, issued_ms, call_id`;

/** Each may be run again. They leave the format at 1, which 0.2.0 can use. */
export function installStatements(dialect: Dialect): string[] {
  const text = (column: string, maxBytes: number): string => `${column} ${dialect.textType(maxBytes)} NOT NULL`;
  const ending = { postgres: "", mysql: " ENGINE = InnoDB ROW_FORMAT = DYNAMIC", sqlite: " WITHOUT ROWID" };
  const create = (name: TableName, lines: string[]): string =>
    `CREATE TABLE IF NOT EXISTS ${dialect.table(name)} (\n  ${lines.join(",\n  ")}\n)${ending[dialect.name]}`;
  const counter = [
    text("series", 128),
    text("scope", MAX_SCOPE_BYTES),
    text("period_start", 10),
    text("parts", MAX_PARTS_BYTES),
  ];
  return [
    ...(dialect.name === "postgres" ? ["CREATE SCHEMA IF NOT EXISTS hapax"] : []),
    create("format", [
      "version integer NOT NULL PRIMARY KEY",
      // SQLite reads the bytes of `Dialect.text` in the database's encoding.
      ...(dialect.name === "sqlite" ? ["CONSTRAINT database_must_be_utf8 CHECK (hex('a') = '61')"] : []),
    ]),
    create("series", [text("series", 128), text("definition", 255), "PRIMARY KEY (series)"]),
    create("counters", [
      ...counter,
      "first_seq bigint",
      "last_seq bigint",
      "last_issued_ms bigint",
      `definition ${dialect.textType(255)}`,
      "call_id bigint NOT NULL",
      `PRIMARY KEY (${COUNTER})`,
    ]),
    create("numbers", [
      ...counter,
      "seq bigint NOT NULL",
      text("text", MAX_TEXT_BYTES),
      `call_key ${dialect.textType(MAX_KEY_BYTES)}`,
      text("call_date", 10),
      "call_time_ms bigint",
      "issued_ms bigint NOT NULL",
      "call_id bigint NOT NULL",
      `PRIMARY KEY (${COUNTER}, seq)`,
      "CONSTRAINT hapax_gapless_key UNIQUE (series, scope, call_key)",
      "CONSTRAINT hapax_gapless_text UNIQUE (series, scope, text)",
    ]),
    ...(dialect.name === "postgres" ? [CREATE_SHORTCUT] : []),
    create("scopes", [
      ...counter.slice(0, 2),
      text("state", MAX_JSON_BYTES),
      "call_id bigint NOT NULL",
      "PRIMARY KEY (series, scope)",
    ]),
    create("changes", [
      ...counter.slice(0, 2),
      "seq bigint NOT NULL",
      text("kind", 16),
      text("details", MAX_JSON_BYTES),
      "PRIMARY KEY (series, scope, seq)",
    ]),
    dialect.insertNew(`${dialect.table("format")} (version) VALUES (1)`),
  ];
}

/** On PostgreSQL a statement that names a missing table would abort the caller's transaction, so that asks its catalog. */
export async function hasTables(connection: Connection, tables: TableName[]): Promise<boolean> {
  const { name, row, table } = connection.dialect;
  if (name === "postgres") {
    const names = tables.map((each) => `'gapless_${each}'`).join(", ");
    const found = await connection.select(`SELECT ${row("relname")} FROM pg_catalog.pg_class c
      JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace WHERE nspname = 'hapax' AND relname IN (${names})`);
    return found.length === tables.length;
  }
  return connection.select(`SELECT ${row("1")} FROM ${tables.map(table).join(", ")} WHERE 1 = 0`).then(
    () => true,
    (error) => (error.code === "NOT_INSTALLED" ? false : Promise.reject(error)),
  );
}

export async function checkTablesExist(connection: Connection, tables: TableName[]): Promise<void> {
  if (!(await hasTables(connection, tables))) throw notInstalled(connection.dialect);
}

/** Gives 0 if the table has been emptied. */
export async function readFormat(connection: Connection, ending = ""): Promise<number> {
  const { row, table } = connection.dialect;
  const versions = await connection.select(`SELECT ${row("version")} FROM ${table("format")}${ending}`);
  const newest = Math.max(0, ...versions.map(Number));
  if (newest <= FORMAT) return newest;
  const message = `The tables of gapless series have format ${newest}, and this release knows ${FORMAT}. Upgrade hapax-id.`;
  throw new HapaxError("STORE_TOO_NEW", message);
}

/** Whether any scope can have a state. In format 1 the tables for that may be missing, or the rights on them. */
export async function mayHaveState(connection: Connection, ending = ""): Promise<boolean> {
  const format = await readFormat(connection, ending);
  return format === 0 ? hasTables(connection, TABLES) : format === FORMAT;
}

/**
 * A transaction that makes a new count in format 1 locks no scope. This waits for all that are open, and makes any later
 * one see the new format or fail.
 */
export async function takeNewFormat(connection: Connection): Promise<void> {
  const { name, row, table, insertNew } = connection.dialect;
  const format = await readFormat(connection);
  if (format === FORMAT) return;
  if (name === "postgres") {
    // A snapshot from before the wait would hide a new count from the change, and no write would conflict with it.
    const [[level] = []] = await connection.select(`SELECT ${row("current_setting('transaction_isolation')")}`);
    if (format === 1 && level !== "read committed" && level !== "read uncommitted") {
      const problem = `A database's first change to a gapless scope cannot be made under ${level?.toUpperCase()}`;
      throw refusal(`${problem}. Commit one under READ COMMITTED. Any level will do after that.`);
    }
    await connection.run(`LOCK TABLE ${table("counters")} IN EXCLUSIVE MODE`);
    // One whose snapshot is older then gets a serialization failure, when it pins its series.
    await connection.run(`UPDATE ${table("series")} SET definition = definition`);
  }
  // On MySQL, they hold a shared lock on this row.
  await connection.run(`DELETE FROM ${table("format")} WHERE version < ${FORMAT}`);
  await connection.run(insertNew(`${table("format")} (version) VALUES (${FORMAT})`));
}
