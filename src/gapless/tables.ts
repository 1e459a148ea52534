// The tables, which are a stored format.
import { HapaxError } from "../errors.js";
import type { Handle } from "./adapters/index.js";
import { Connection, notInstalled } from "./connection.js";
import type { Dialect, TableName } from "./dialects.js";
import { CREATE_SHORTCUT } from "./shortcut.js";

const FORMAT = 1;
const TABLES: TableName[] = ["format", "series", "counters", "numbers"];

export const MAX_SCOPE_BYTES = 128;
export const MAX_KEY_BYTES = 255;

/** The columns that name a counter. */
export const COUNTER = "series, scope, period_start, parts";

/** Each may be run again. The format's row comes last, and so says that the rest is there. */
export function installStatements(dialect: Dialect): string[] {
  const text = (column: string, maxBytes: number): string => `${column} ${dialect.textType(maxBytes)} NOT NULL`;
  const ending = { postgres: "", mysql: " ENGINE = InnoDB ROW_FORMAT = DYNAMIC", sqlite: " WITHOUT ROWID" };
  const create = (name: TableName, lines: string[]): string =>
    `CREATE TABLE IF NOT EXISTS ${dialect.table(name)} (\n  ${lines.join(",\n  ")}\n)${ending[dialect.name]}`;
  const counter = [text("series", 128), text("scope", MAX_SCOPE_BYTES), text("period_start", 10), text("parts", 1400)];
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
      text("text", 512),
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
    dialect.insertNew(`${dialect.table("format")} (version) VALUES (${FORMAT})`),
  ];
}

/** On PostgreSQL a statement that names a missing table would abort the caller's transaction, so this looks first. */
export async function checkTablesExist(connection: Connection): Promise<void> {
  const { dialect } = connection;
  if (dialect.name !== "postgres") return;
  const names = TABLES.map((name) => `'gapless_${name}'`).join(", ");
  const found = await connection.select(`SELECT ${dialect.row("relname")} FROM pg_catalog.pg_class c
    JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace WHERE nspname = 'hapax' AND relname IN (${names})`);
  if (found.length < TABLES.length) throw notInstalled(dialect);
}

export async function checkFormat(connection: Connection): Promise<void> {
  const { row, table, latest } = connection.dialect;
  const versions = await connection.select(`SELECT ${row("version")} FROM ${table("format")}${latest}`);
  if (versions.length === 0) throw notInstalled(connection.dialect);
  const newest = Math.max(...versions.map(Number));
  if (newest <= FORMAT) return;
  const message = `The tables of gapless series have format ${newest}, and this release knows ${FORMAT}. Upgrade hapax-id.`;
  throw new HapaxError("STORE_TOO_NEW", message);
}

async function isInstalled(connection: Connection): Promise<boolean> {
  const { row, table } = connection.dialect;
  try {
    await checkTablesExist(connection);
    await checkFormat(connection);
    await connection.select(`SELECT ${row("1")} FROM ${TABLES.map(table).join(", ")} WHERE 1 = 0`);
    return true;
  } catch (error) {
    if (error instanceof HapaxError && error.code === "NOT_INSTALLED") return false;
    throw error;
  }
}

/**
 * Makes the tables, unless they are there. Give it a pool, or a connection that is in no transaction.
 *
 * @example
 * await installGapless(pool);
 */
export async function installGapless(db: Handle): Promise<void> {
  const connection = new Connection(db);
  const { dialect, driver } = connection;
  if (!driver.instead && (await connection.isInTransaction())) {
    const fix = `Call it outside, or put the output of "hapax sql gapless --dialect ${dialect.name}" in a migration.`;
    throw new HapaxError(
      "INVALID_OPTION",
      `installGapless was given a transaction, and creates no tables in one. ${fix}`,
    );
  }
  if (await isInstalled(connection)) return;
  for (const sql of installStatements(dialect)) {
    // IF NOT EXISTS fails when another session commits the same object meanwhile. A second try then finds it.
    await connection.run(sql).catch(() => connection.run(sql));
  }
}
