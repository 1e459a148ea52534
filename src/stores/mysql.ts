import type { ConnectionOptions } from "mysql2";
import { checkOptionNames } from "../options.js";
import type { Store } from "../records/store.js";
import { Advancer } from "./mysql/advance.js";
import { MysqlIdentity, mayFailOver } from "./mysql/identity.js";
import { mysqlServer, NOT_FOUND } from "./mysql/server.js";
import { bytes, errorNumber, quote, type Session } from "./mysql/session.js";
import { Table } from "./mysql/table.js";
import { type MysqlTarget, mysqlTarget } from "./mysql/target.js";
import { acceptedChanges, failoverFindings, type RiskOption } from "./shared/durability.js";
import { keyPrefix, locationOf, type PrefixOption } from "./shared/prefix.js";
import { redactError } from "./shared/redact.js";
import { isMissingRight, mayBeRestoring, TableCreation } from "./shared/restore.js";
import { settingsOf } from "./shared/settings.js";
import { agreed } from "./shared/url.js";

export { type MysqlMaxIdOptions, mysqlMaxIdCounter } from "./counters/mysql-max-id.js";
export { type MysqlTicketOptions, mysqlTicketCounter } from "./counters/mysql-ticket.js";

export interface MysqlStoreOptions extends PrefixOption, RiskOption {
  /**
   * The database that holds the table `hapax_records`. It is `hapax` whatever database the URL names, because a
   * migration of the application's database may drop tables that it does not know. A URL takes it as `?schema=`.
   */
  schema?: string;
}

const OPTIONS = ["prefix", "schema", "acceptRisk"];
/** A duplicate key, and the deadlock with which Galera rolls back the later of two nodes' writes. */
const LOST_RACE = [1062, 1213];
const PAGE_SIZE = 500;

/** Binary columns, since a collation would ignore case, accents or final spaces. */
const COLUMNS = "(record_key VARBINARY(600) NOT NULL PRIMARY KEY, record_value LONGBLOB NOT NULL) ENGINE = InnoDB";

/**
 * A store on MySQL or MariaDB, through the package `mysql2`.
 *
 * @example
 * const hapax = createHapax({ store: mysqlStore("mysql://app:secret@localhost:3306/shop") });
 */
export function mysqlStore(server: string | ConnectionOptions, options: MysqlStoreOptions = {}): Store {
  checkOptionNames("mysqlStore", options, OPTIONS);
  const target = mysqlTarget(server, OPTIONS);
  const ownPrefix = keyPrefix(options.prefix, target.query);
  const schema = agreed("schema", options.schema, target.query.get("schema"));
  const table = new Table(schema ?? "hapax", "hapax_records");
  const createSchema = `CREATE DATABASE IF NOT EXISTS ${quote(table.schema)}`;
  const createTable = `CREATE TABLE IF NOT EXISTS ${table.sql} ${COLUMNS}`;
  const isKey = (key: string): string => `record_key = ${bytes(ownPrefix + key)}`;
  const location = locationOf(`${target.location}/${table.schema}, table ${table.name}`, ownPrefix);
  const identity = new MysqlIdentity(table.schema);
  const advancer = new Advancer(table.sql);
  const creation = new TableCreation();

  async function checkColumns(session: Session): Promise<void> {
    for (const name of ["record_key", "record_value"]) {
      const column = await table.column(session, name);
      if (/^varbinary|blob$/.test(column.type)) continue;
      throw table.unfit(name, column, `binary, as in: ${createTable}`, "STORE_CORRUPT");
    }
  }

  const primary = mysqlServer(target, {
    table,
    acceptRisk: options.acceptRisk,
    rights: (account) => `${createSchema}; ${createTable}; GRANT SELECT, INSERT, UPDATE ON ${table.sql} TO ${account};`,
    withoutRights: schema === undefined ? ownDatabaseFix(target) : undefined,
    async audit(session, { settings, account, acceptRisk }) {
      // Look before creating, so that a user with only SELECT, INSERT and UPDATE works.
      await checkColumns(session).catch(async (error) => {
        if (!NOT_FOUND.includes(errorNumber(error) ?? 0)) throw error;
        if (!creation.isAllowed) throw creation.refusal(location, redactError(error));
        await session.run(createSchema);
        await session.run(createTable);
        await checkColumns(session);
      });
      const risks = await identity.audit(session, settings, account, creation.isAllowed);
      creation.hasSeenTable = true;
      return [...risks, ...(mayFailOver(settings) ? failoverFindings(acceptRisk) : [])];
    },
  });

  function explain(error: unknown): never {
    const isGone = ["ER_BAD_DB_ERROR", "ER_NO_SUCH_TABLE"].includes(Object(error).code) || isMissingRight(error);
    throw creation.hasSeenTable && isGone ? mayBeRestoring(location, error) : error;
  }
  const select = (sql: string, signal: AbortSignal): Promise<string[][]> =>
    primary.use(signal, (session) => session.select(sql)).catch(explain) as Promise<string[][]>;
  /** Gives undefined after a lost race. */
  const write = <Result>(
    signal: AbortSignal,
    work: (session: Session) => Promise<Result>,
  ): Promise<Result | undefined> =>
    primary
      .use(signal, (session) =>
        work(session).catch((error) =>
          LOST_RACE.includes(errorNumber(error) ?? 0) ? undefined : Promise.reject(error),
        ),
      )
      .catch(explain);

  return {
    location,
    route: target.driver.user,
    givenSettings: settingsOf(server, options),
    acceptedChanges: acceptedChanges(primary.acceptRisk),

    async read(key, signal) {
      return (await select(`SELECT record_value FROM ${table.sql} WHERE ${isKey(key)}`, signal))[0]?.[0];
    },

    async swap(key, expected, next, signal) {
      // Not an upsert, which reports a row as affected even when it changed nothing.
      const sql =
        expected === undefined
          ? `INSERT INTO ${table.sql} (record_key, record_value) VALUES (${bytes(ownPrefix + key)}, ${bytes(next)})`
          : `UPDATE ${table.sql} SET record_value = ${bytes(next)} WHERE ${isKey(key)} AND record_value = ${bytes(expected)}`;
      return (await write(signal, (session) => session.run(sql)))?.rows === 1;
    },

    advance: (key, advance, signal) => write(signal, (session) => advancer.advance(session, isKey(key), advance)),

    async *list(prefix, signal) {
      const start = bytes(ownPrefix + prefix);
      // No UTF-8 text has the byte FF.
      const isBeforeEnd = `record_key < CONCAT(${start}, X'ff')`;
      for (let isNext = `record_key >= ${start}`; ; ) {
        const where = `WHERE ${isNext} AND ${isBeforeEnd} ORDER BY record_key LIMIT ${PAGE_SIZE}`;
        const page = await select(`SELECT record_key, record_value FROM ${table.sql} ${where}`, signal);
        for (const [key = "", value = ""] of page) yield [key.slice(ownPrefix.length), value];
        if (page.length < PAGE_SIZE) return;
        isNext = `record_key > ${bytes(page.at(-1)?.[0] as string)}`;
      }
    },

    async now(signal) {
      // UNIX_TIMESTAMP goes through the session's time zone, and ends in 2038 on some servers.
      const rows = await select("SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)) DIV 1000", signal);
      return Number(rows[0]?.[0]);
    },

    identity: (signal) => primary.use(signal, (session) => identity.read(session)).catch(explain),
    open(signal, mayCreate) {
      creation.allow(mayCreate);
      return primary.open(signal).catch(explain);
    },
    close: () => primary.close(),
  };
}

/** Never done unasked: processes with different rights would then keep two sets of records, and repeat IDs. */
function ownDatabaseFix({ database = "NAME" }: MysqlTarget): string {
  return (
    "Records go in the database hapax by default. To keep them in this user's own database, give every process the " +
    `URL parameter schema=${encodeURIComponent(database)}, or the option schema; records already in hapax do not move with it.`
  );
}
