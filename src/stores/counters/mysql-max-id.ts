import type { ConnectionOptions } from "mysql2";
import type { Counter } from "../../records/counter.js";
import { mysqlServer } from "../mysql/server.js";
import { characters, quote } from "../mysql/session.js";
import { identifier, Table } from "../mysql/table.js";
import { mysqlTarget } from "../mysql/target.js";
import { type MaxIdOptions, maxIdCounter } from "./max-id.js";

export type MysqlMaxIdOptions = MaxIdOptions;

/** The types whose every value passes through LAST_INSERT_ID unchanged. */
const EXACT = /^(tiny|small|medium|big)?int\b(?!.*zerofill)|^decimal\((\d|1[0-8]),0\)/;

/**
 * A counter in one row of a MySQL or MariaDB table, which other programs, such as Leaf, may go on using.
 *
 * @example
 * const counter = mysqlMaxIdCounter(url, { convention: "leaf", key: "orders" });
 * const orderNo = hapax.sequence("orders", { counter });
 */
export function mysqlMaxIdCounter(server: string | ConnectionOptions, options: MysqlMaxIdOptions): Counter {
  return maxIdCounter("mysqlMaxIdCounter", options, (names) => {
    const target = mysqlTarget(server, ["acceptRisk"]);
    const table = new Table(names.schema ?? target.database, names.table);
    const valueColumn = identifier("valueColumn", names.valueColumn);
    identifier("keyColumn", names.keyColumn);
    const primary = mysqlServer(target, {
      table,
      acceptRisk: options.acceptRisk,
      rights: (account) => `GRANT SELECT, UPDATE ON ${table.sql} TO ${account};`,
      ifMissing: "Check the names of the database, the table and its columns. Hapax never creates a counter.",
      async audit(session) {
        const column = await table.column(session, valueColumn);
        if (!EXACT.test(column.type)) throw table.unfit(valueColumn, column, "an integer type, such as BIGINT");
        return [];
      },
    });
    return {
      location: `${target.location}/${table.schema}.${table.name}`,
      table: table.sql,
      parameter: characters(options.key),
      quote,
      open: (signal) => primary.open(signal),
      select: (sql, signal) => primary.use(signal, (session) => session.select(sql)),
      async update(column, sum, rest, signal) {
        // With no RETURNING for an UPDATE, this is how the new value comes back in the statement's own reply.
        const sql = `UPDATE ${table.sql} SET ${column} = LAST_INSERT_ID(${sum}) ${rest}`;
        const { rows, id } = await primary.use(signal, (session) => session.run(sql));
        return Array.from({ length: rows }, () => String(id));
      },
      close: () => primary.close(),
    };
  });
}
