import type { ConnectionOptions } from "mysql2";
import { HapaxError } from "../../errors.js";
import { checkOptionNames } from "../../options.js";
import type { Block } from "../../records/block.js";
import type { Counter } from "../../records/counter.js";
import { show } from "../../text.js";
import { isGalera } from "../mysql/risks.js";
import { mysqlServer } from "../mysql/server.js";
import { characters, quote, type Session } from "../mysql/session.js";
import { identifier, Table } from "../mysql/table.js";
import { mysqlTarget } from "../mysql/target.js";
import type { Risk, RiskOption } from "../shared/durability.js";
import { toName } from "./blocks.js";

export interface MysqlTicketOptions extends RiskOption {
  /** The table's database. Default: the URL's. */
  schema?: string;
  /** Default `Tickets64`. */
  table?: string;
  /** The AUTO_INCREMENT column. Default `id`. */
  idColumn?: string;
  /** The unique column. Default `stub`. */
  stubColumn?: string;
  /** Its value in the one row, which must exist. Default `a`. */
  stub?: string;
}

const OPTIONS = ["schema", "table", "idColumn", "stubColumn", "stub", "acceptRisk"];
const BITS: Record<string, bigint> = { tinyint: 8n, smallint: 16n, mediumint: 24n, int: 32n, bigint: 64n };

/** The server drops a process that freezes while it holds the lock after this long, and rolls its work back. */
const FROZEN_SECONDS = 3;

/**
 * A counter in a MySQL or MariaDB ticket table, as Flickr's, which other programs may go on using with `REPLACE`.
 * It follows the server's `auto_increment_increment` and `auto_increment_offset`.
 *
 * @example
 * const photoIds = hapax.sequence("photos", { counter: mysqlTicketCounter("mysql://app@tickets/flickr") });
 */
export function mysqlTicketCounter(server: string | ConnectionOptions, options: MysqlTicketOptions = {}): Counter {
  checkOptionNames("mysqlTicketCounter", options, OPTIONS);
  const target = mysqlTarget(server, ["acceptRisk"]);
  const table = new Table(options.schema ?? target.database, options.table ?? "Tickets64");
  const idColumn = identifier("idColumn", options.idColumn ?? "id");
  const stubColumn = quote(identifier("stubColumn", options.stubColumn ?? "stub"));
  const stub = toName("stub", options.stub ?? "a");
  const location = `${target.location}/${table.schema}.${table.name}`;
  let largest = 0n;

  async function lastTicket(session: Session): Promise<{ ticket: bigint; step: bigint }> {
    const [[ticket, step] = []] = await session.select(
      `SELECT MAX(${quote(idColumn)}), @@session.auto_increment_increment FROM ${table.sql}
       WHERE ${stubColumn} = ${characters(stub)}`,
    );
    if (ticket && step) return { ticket: BigInt(ticket), step: BigInt(step) };
    throw new HapaxError(
      "STORE_CORRUPT",
      `${location} has no row with ${stubColumn} = ${show(stub)}, and may have been emptied. ` +
        `Insert one, with ${quote(idColumn)} above every number ever handed out.`,
    );
  }

  /**
   * Draws one ticket, then writes the block's last ticket into the row, which pulls the table's counter past it.
   * A row lock would not do, since other users draw their number before they wait for the row.
   */
  async function drawBlock(session: Session, wanted: number): Promise<Block> {
    const replace = (id: bigint | "NULL"): ReturnType<Session["run"]> =>
      session.run(`REPLACE INTO ${table.sql} (${quote(idColumn)}, ${stubColumn}) VALUES (${id}, ${characters(stub)})`);
    await session.run(`SET SESSION autocommit = 0, wait_timeout = ${FROZEN_SECONDS}`);
    await session.run(`LOCK TABLES ${table.sql} WRITE`);
    const { ticket, step } = await lastTicket(session);
    // At the end of its range, a server hands out the same ticket again.
    if (ticket + step > largest) {
      throw new HapaxError("EXHAUSTED", `${location} has reached ${ticket}. Widen the column ${quote(idColumn)}.`);
    }
    const first = (await replace("NULL")).id;
    if (first <= ticket) {
      throw new HapaxError(
        "STORE_CORRUPT",
        `${location} gave the ticket ${first} after ${ticket}. Set its AUTO_INCREMENT above every number handed out.`,
      );
    }
    const count = Math.min(wanted, Number((largest - first) / step + 1n));
    if (count > 1) await replace(first + BigInt(count - 1) * step);
    await session.run("COMMIT");
    await session.run("UNLOCK TABLES");
    await session.run("SET SESSION autocommit = 1, wait_timeout = DEFAULT");
    return { first, count, step };
  }

  const primary = mysqlServer(target, {
    table,
    acceptRisk: options.acceptRisk,
    rights: (account) =>
      `GRANT SELECT, INSERT, DELETE ON ${table.sql} TO ${account}; GRANT LOCK TABLES ON ${quote(table.schema)}.* TO ${account};`,
    ifMissing: "Check the names of the database, the table and its columns. Hapax never creates a counter.",
    async audit(session, { settings }) {
      if (isGalera(settings)) {
        throw new HapaxError(
          "INVALID_OPTION",
          `${location} is on a Galera cluster (wsrep_on), where the counter's LOCK TABLES can hang every node. ` +
            "Use mysqlMaxIdCounter, or bring the numbers into the store with hapax import.",
        );
      }
      const column = await table.column(session, idColumn);
      const bits = BITS[column.type.replace(/\W.*/, "")];
      if (!bits || !column.isAutoIncrement) throw table.unfit(idColumn, column, "an integer with AUTO_INCREMENT");
      // The very last value is left unused, since MySQL cannot count past it to say that it is taken.
      largest = (1n << (column.type.includes("unsigned") ? bits : bits - 1n)) - 2n;
      await lastTicket(session);
      return versionRisks(String(settings.get("version")));
    },
  });

  return {
    identity: `ticket ${location}`,
    open: async (signal) => ({ findings: await primary.open(signal) }),
    reserve: async (count, signal) => [await primary.use(signal, (session) => drawBlock(session, count))],
    close: () => primary.close(),
  };
}

export function versionRisks(version: string): Risk[] {
  const [major = 0, minor = 0] = version.split(".", 2).map(Number);
  const isOld = version.includes("MariaDB") ? major * 100 + minor < 1003 : major < 8;
  if (!isOld && !/TiDB|Vitess/i.test(version)) return [];
  const message = `Version ${version} does not keep AUTO_INCREMENT through a restart, or does not lock tables.`;
  return [
    { name: "mysql-version", setting: "version", message, fix: "Use MySQL 8, MariaDB 10.3 or later.", refused: true },
  ];
}
