import type { Client } from "pg";
import { refusal } from "../../options.js";
import { identifier } from "../../stores/postgres/relation.js";
import { checkUnqualified, holdersSql } from "../../stores/postgres/search-path.js";
import { postgresTarget } from "../../stores/postgres/target.js";
import { readPostgres } from "../../stores/read-only.js";
import { type Found, inTime, type Snapshot } from "./source.js";
import { boundBy, type IntegerColumn, isInteger, type SqlSource } from "./sql.js";
import { stripeThrough } from "./stripe.js";

/** The type of a row of pg_attribute, beneath any domains. */
const BASE_TYPE = `(WITH RECURSIVE types (id, modifier, depth) AS (
    SELECT atttypid, atttypmod, 0
    UNION ALL SELECT typbasetype, typtypmod, depth + 1 FROM types JOIN pg_type ON pg_type.oid = id WHERE typtype = 'd'
  ) SELECT format_type(id, modifier) FROM types ORDER BY depth DESC LIMIT 1)`;

export async function postgresSnapshot(
  url: string,
  schema: string | undefined,
  read: (source: SqlSource) => Promise<Found[]>,
): Promise<Snapshot> {
  const target = postgresTarget(url);
  const { location, statedSchemas } = target;

  async function snapshotOf(client: Client): Promise<Snapshot> {
    const names = new Set<string>();
    const source = sqlSource(client, schema, names);
    if ((await source.select("SELECT pg_is_in_recovery()"))[0]?.[0] === "t") {
      throw refusal(`The source ${location} is a standby, which may lag. Give its primary.`);
    }
    const found = await read(source);
    for (const name of schema === undefined ? names : []) {
      checkUnqualified(name, await source.select(holdersSql(source.literal(name))), statedSchemas, "`schema`");
    }
    return { location, found, warnings: [] };
  }

  return readPostgres(target, (client) => inTime(snapshotOf(client)));
}

/** Adds to `names` each table and sequence that is asked for. */
function sqlSource(client: Client, schema: string | undefined, names: Set<string>): SqlSource {
  const source: SqlSource = {
    select: async (text) => (await client.query({ text, rowMode: "array" })).rows,
    table(name) {
      names.add(name);
      return (schema === undefined ? "" : `${identifier("`schema`", schema)}.`) + identifier("The name", name);
    },
    column: (name) => identifier("The column", name),
    literal: (text) => client.escapeLiteral(text),
    async typeOf(table, column) {
      // The catalogue would hide a name that is wrong, or may not be read.
      await source.select(`SELECT ${source.column(column)} FROM ${source.table(table)} LIMIT 0`);
      const isThis = `attrelid = ${source.literal(source.table(table))}::regclass AND attname = ${source.literal(column)}`;
      return String((await source.select(`SELECT ${BASE_TYPE} FROM pg_attribute WHERE ${isThis}`))[0]?.[0]);
    },
    autoIncrement: (table) => readSerial(source, table),
  };
  return source;
}

/** The columns that own the sequence, or have its bare `nextval` as their default. */
async function columnsFilledBy(source: SqlSource, sequence: string): Promise<IntegerColumn[]> {
  const id = `${source.literal(sequence)}::regclass`;
  const rows = await source.select(
    `SELECT attrelid::regclass, quote_ident(attname), ${BASE_TYPE} FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
     WHERE relkind IN ('r', 'p') AND NOT relispartition AND (attrelid, attnum) IN (
       SELECT refobjid, refobjsubid FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = ${id} AND deptype IN ('a', 'i')
       UNION SELECT adrelid, adnum FROM pg_attrdef WHERE pg_get_expr(adbin, adrelid) = format('nextval(%L::regclass)', ${id}))`,
  );
  return rows
    .map(([table, column, type]) => ({ table, column, type }) as IntegerColumn)
    .filter(({ type }) => isInteger(type));
}

/** `sequence` is SQL. */
export async function readSequence(source: SqlSource, key: string, sequence = source.table(key)): Promise<Found> {
  const [[increment, cycles, max] = []] = await source.select(
    `SELECT seqincrement, seqcycle, seqmax FROM pg_sequence WHERE seqrelid = ${source.literal(sequence)}::regclass`,
  );
  if (!increment) return { key, problem: "It is not a sequence. For a table, use auto-increment." };
  const step = BigInt(increment);
  if (step < 0n) return { key, problem: `Its increment is ${step}. Only one that rises can be imported.` };
  if (cycles === "t") return { key, problem: "It has CYCLE, so it may have gone round. Use largest-key." };
  // last_value covers what every session has cached. Before the first nextval it is itself the next value.
  const [[last, isCalled] = []] = await source.select(`SELECT last_value, is_called FROM ${sequence}`);
  const floor = BigInt(last as string) + (isCalled === "t" ? step : 0n);
  let found: Found = { key, floor, limit: BigInt(max as string), stripe: stripeThrough(floor, step) };
  for (const column of await columnsFilledBy(source, sequence)) found = await boundBy(source, column, found);
  return found;
}

/** A table's serial or identity column. */
async function readSerial(source: SqlSource, key: string): Promise<Found> {
  const table = source.literal(source.table(key));
  const owned = await source.select(
    `SELECT pg_get_serial_sequence(${table}, attname) FROM pg_attribute WHERE attrelid = ${table}::regclass
     AND CASE WHEN attnum > 0 AND NOT attisdropped THEN pg_get_serial_sequence(${table}, attname) END IS NOT NULL`,
  );
  const [[sequence] = []] = owned;
  if (!sequence || owned.length > 1) {
    return { key, problem: `It has ${owned.length} serial or identity columns. Use sequence or largest-key.` };
  }
  return readSequence(source, key, sequence);
}
