import { refusal } from "../../options.js";
import { versionRisks } from "../../stores/counters/mysql-ticket.js";
import { characters, quote, type Session } from "../../stores/mysql/session.js";
import { identifier, Table } from "../../stores/mysql/table.js";
import { mysqlTarget } from "../../stores/mysql/target.js";
import { readMysql } from "../../stores/read-only.js";
import { type Found, inTime, isWhole, type Snapshot } from "./source.js";
import { boundBy, integerColumn, type SqlSource } from "./sql.js";
import { stripeThrough } from "./stripe.js";

/** MySQL 8 answers from statistics up to a day old. MariaDB has no such cache, and skips the comment. */
const PREPARE = "SET NAMES utf8mb4 /*!80003 , information_schema_stats_expiry = 0 */";

export async function mysqlSnapshot(
  url: string,
  schema: string | undefined,
  read: (source: SqlSource) => Promise<Found[]>,
): Promise<Snapshot> {
  const target = mysqlTarget(url, ["acceptRisk"]);
  const database = schema ?? target.database;
  if (database === undefined) {
    throw refusal("The source names no database. End its URL with one, or give `schema`.");
  }
  const location = `${target.location}/${database}`;

  async function snapshotOf(session: Session): Promise<Snapshot> {
    await session.run(PREPARE);
    const [[readOnly] = []] = await session.select("SELECT @@global.read_only");
    // That is also a good way to stop a primary, so it is not refused.
    const warning = "The source is read-only, as a replica is. A replica may lag: make sure that this is the primary.";
    const warnings = readOnly === "0" || readOnly === "OFF" ? [] : [warning];
    return { location, found: await read(sqlSource(session, database as string)), warnings };
  }

  return readMysql(target, (session) => inTime(snapshotOf(session)));
}

function sqlSource(session: Session, schema: string): SqlSource {
  const source: SqlSource = {
    select: session.select,
    table: (name) => new Table(schema, name).sql,
    column: (name) => quote(identifier("The column", name)),
    literal: characters,
    typeOf: async (table, column) => (await new Table(schema, table).column(session, column)).type,
    autoIncrement: (table) => readAutoIncrement(source, schema, table),
  };
  return source;
}

async function readAutoIncrement(source: SqlSource, schema: string, key: string): Promise<Found> {
  // The catalogue hides a table that is missing or may not be read, where this says which.
  await source.select(`SELECT 1 FROM ${source.table(key)} LIMIT 0`);
  const isTable = `TABLE_SCHEMA = ${characters(schema)} AND TABLE_NAME = ${characters(key)}`;
  const [[column] = []] = await source.select(
    `SELECT COLUMN_NAME FROM information_schema.COLUMNS WHERE ${isTable} AND EXTRA LIKE '%auto_increment%'`,
  );
  const [[next, increment, offset, version] = []] = await source.select(
    `SELECT AUTO_INCREMENT, @@global.auto_increment_increment, @@global.auto_increment_offset, VERSION()
     FROM information_schema.TABLES WHERE ${isTable}`,
  );
  if (!column || !isWhole(next)) return { key, problem: "It has no AUTO_INCREMENT column. Use largest-key." };
  const counter = {
    key,
    floor: BigInt(next),
    stripe: stripeThrough(BigInt(offset as string), BigInt(increment as string)),
    doubt: versionRisks(String(version)).length > 0 ? `Version ${version} may report too low a counter.` : undefined,
  };
  return boundBy(source, await integerColumn(source, key, column), counter);
}
