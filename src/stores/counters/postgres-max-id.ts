import { HapaxError } from "../../errors.js";
import type { Counter } from "../../records/counter.js";
import { printable, quoteName, show } from "../../text.js";
import { Database } from "../postgres/database.js";
import { identifier, Relation } from "../postgres/relation.js";
import { persistenceRisks } from "../postgres/risks.js";
import { DURABLY } from "../postgres/session.js";
import { type PostgresDriverOptions, postgresTarget } from "../postgres/target.js";
import type { Risk } from "../shared/durability.js";
import { type MaxIdOptions, maxIdCounter } from "./max-id.js";

export type PostgresMaxIdOptions = MaxIdOptions;

const DESCRIBE = `
  SELECT relpersistence AS persistence, format_type(atttypid, atttypmod) AS type,
    has_column_privilege(attrelid, attnum, 'UPDATE') AS allowed
  FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
  WHERE attrelid = $1::regclass AND attname = $2 AND relkind IN ('r', 'p')`;

/** Any other type would round a sum, or write it with a fraction. */
const EXACT = /^(smallint|integer|bigint|numeric(\(\d+,0\))?)$/;

async function inspect(table: Relation, column: string, signal: AbortSignal): Promise<Risk[]> {
  await table.checkSchema(signal);
  const [found] = await table.query(DESCRIBE, [table.sql, column], signal);
  if (!found) throw table.missing(`it is not a table with the column ${show(column)}`);
  if (found.allowed !== "t") throw table.denied();
  if (EXACT.test(String(found.type))) return persistenceRisks(found.persistence, `TABLE ${table.sql}`);
  const problem = `The column ${show(column)} of ${table.location} is ${printable(String(found.type))}.`;
  throw new HapaxError("INVALID_OPTION", `${problem} It must have an integer type, such as bigint.`);
}

/**
 * A counter in one row of a PostgreSQL table, which other programs may go on using.
 *
 * @example
 * const names = { table: "counters", keyColumn: "name", valueColumn: "max_id" };
 * const orderNo = hapax.sequence("orders", { counter: postgresMaxIdCounter(url, { ...names, key: "orders" }) });
 */
export function postgresMaxIdCounter(server: string | PostgresDriverOptions, options: PostgresMaxIdOptions): Counter {
  return maxIdCounter("postgresMaxIdCounter", options, (names) => {
    const database = new Database(postgresTarget(server), options.acceptRisk);
    const table = new Relation(database, "table", names.schema, names.table, "SELECT, UPDATE");
    identifier("keyColumn", names.keyColumn);
    identifier("valueColumn", names.valueColumn);
    return {
      location: table.location,
      table: table.sql,
      parameter: "$1",
      quote: quoteName,
      open: (signal) => database.open(signal, () => inspect(table, names.valueColumn, signal)),
      select: async (sql, signal) => (await table.query(sql, [options.key], signal)).map((row) => Object.values(row)),
      async update(column, sum, rest, signal): Promise<string[]> {
        const sql = `UPDATE ${table.sql} SET ${column} = ${sum} ${rest} RETURNING ${column} AS value, ${DURABLY}`;
        return (await table.query<{ value: string }>(sql, [options.key], signal)).map(({ value }) => value);
      },
      close: () => database.close(),
    };
  });
}
