import { HapaxError } from "../../errors.js";
import { versionRisks } from "../../stores/counters/mysql-ticket.js";
import { NOT_FOUND } from "../../stores/mysql/server.js";
import { characters, connect, errorNumber, quote, type Session } from "../../stores/mysql/session.js";
import { identifier, Table } from "../../stores/mysql/table.js";
import { mysqlTarget } from "../../stores/mysql/target.js";
import { untilAborted } from "../../stores/shared/abort.js";
import { redactError } from "../../stores/shared/redact.js";
import { deadlines, type Found, isWhole, type Snapshot, sourceFailed, stripeThrough } from "./source.js";
import { boundBy, integerColumn, onlyEndpoint, type SqlSource } from "./sql.js";

/** MySQL 8 answers from statistics up to a day old. MariaDB has no such cache, and skips the comment. */
const PREPARE = [
  "SET SESSION TRANSACTION READ ONLY",
  "SET NAMES utf8mb4 /*!80003 , information_schema_stats_expiry = 0 */",
];

export async function readMysql(
  url: string,
  schema: string | undefined,
  read: (source: SqlSource) => Promise<Found[]>,
): Promise<Snapshot> {
  const target = mysqlTarget(url, ["acceptRisk"]);
  const database = schema ?? target.database;
  if (database === undefined) {
    throw new HapaxError("INVALID_OPTION", "The source names no database. End its URL with one, or give `schema`.");
  }
  const location = `${target.location}/${database}`;
  const endpoint = onlyEndpoint(location, target.endpoints);

  async function snapshotOf(session: Session): Promise<Snapshot> {
    for (const sql of PREPARE) await session.run(sql);
    const [[readOnly] = []] = await session.select("SELECT @@global.read_only");
    // That is also a good way to stop a primary, so it is not refused.
    const warning = "The source is read-only, as a replica is. A replica may lag: make sure that this is the primary.";
    const warnings = readOnly === "0" || readOnly === "OFF" ? [] : [warning];
    return { location, found: await read(sqlSource(session, database as string)), warnings };
  }

  try {
    const { client, destroy } = await connect(target, endpoint, deadlines.connect(), () => {});
    return await untilAborted(deadlines.read(), snapshotOf(client)).finally(destroy);
  } catch (error) {
    const cause = redactError(error);
    if (cause instanceof HapaxError) throw cause;
    const said = `The source ${location} answered "${cause.message}".`;
    if (NOT_FOUND.includes(errorNumber(error) ?? 0)) {
      throw new HapaxError("INVALID_OPTION", `${said} Check the names of the database, the table and its columns.`);
    }
    const { code } = Object(error);
    if (code === "PUBLIC_KEY_RETRIEVAL_NOT_ALLOWED") {
      throw new HapaxError("STORE_DENIED", `${said} This login needs TLS. Give ssl-mode=REQUIRED in its URL.`);
    }
    if (!/DENIED|NOT_PRIVILEGED/.test(code)) throw sourceFailed(location, cause);
    throw new HapaxError("STORE_DENIED", `${said} Check the user and the password. It needs SELECT on the table.`);
  }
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
