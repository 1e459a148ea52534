// The sources that MySQL and PostgreSQL have in common.
import { refusal } from "../../options.js";
import { type MaxIdOptions, settingsOf } from "../../stores/counters/max-id.js";
import { printable, show } from "../../text.js";
import { type Found, isWhole, type Names, notWhole } from "./source.js";

export type Rows = (string | null)[][];

/** A read-only session. Names are given unquoted, and values come as text, never through a float. */
export interface SqlSource {
  select(sql: string): Promise<Rows>;
  /** These three give SQL. */
  table(name: string): string;
  column(name: string): string;
  literal(text: string): string;
  typeOf(table: string, column: string): Promise<string>;
  autoIncrement(table: string): Promise<Found>;
}

const MAX_ROWS = 100_000;
/** A float has lost digits, and the largest of some texts is not the largest number. */
const INTEGER = /^((tiny|small|medium|big)?int|integer|decimal|numeric)\b/;
const BITS: Record<string, bigint> = {
  tinyint: 8n,
  smallint: 16n,
  mediumint: 24n,
  int: 32n,
  integer: 32n,
  bigint: 64n,
};

/** A column that holds whole numbers. */
export interface IntegerColumn {
  /** These two are SQL. */
  table: string;
  column: string;
  type: string;
}

export function isInteger(type: string): boolean {
  return INTEGER.test(type);
}

function limitOf(type: string): bigint | undefined {
  const [, name = "", precision, scale = "0"] = /^(\w+)(?:\((\d+)(?:,(-?\d+))?\))?/.exec(type) ?? [];
  const bits = BITS[name];
  if (bits) return 2n ** (type.includes("unsigned") ? bits : bits - 1n) - 1n;
  return precision ? 10n ** BigInt(Math.max(0, Number(precision) - Number(scale))) - 1n : undefined;
}

export async function integerColumn(source: SqlSource, table: string, column: string): Promise<IntegerColumn> {
  const type = await source.typeOf(table, column);
  if (isInteger(type)) return { table: source.table(table), column: source.column(column), type };
  const problem = `The column ${show(column)} of ${show(table)} is ${printable(type)}`;
  throw refusal(`${problem}. Give one with an integer type, such as bigint.`);
}

/** The rows with these keys, matched as the table's other users match them. With no keys, every row. */
export async function readMaxIds(
  source: SqlSource,
  keys: string[],
  options: Names & Pick<MaxIdOptions, "convention">,
): Promise<Found[]> {
  const { names, holds } = settingsOf({ ...options, key: "" });
  const keyColumn = source.column(names.keyColumn);
  const values = await integerColumn(source, names.table, names.valueColumn);
  const columns = [keyColumn, values.column];
  if (options.convention === "tinyid") columns.push(source.column("delta"), source.column("remainder"));
  const select = `SELECT ${columns.join(", ")} FROM ${source.table(names.table)}`;

  function positionOf([key, value, delta, remainder]: Rows[number]): Found {
    if (typeof key !== "string") return { key: "NULL", problem: "The row has no key. Name the rows to import." };
    if (!isWhole(value)) return notWhole(key, names.valueColumn, value);
    // Tinyid reads NULL as these too.
    const [modulus, rest] = [delta ?? "1", remainder ?? "0"];
    if (!isWhole(modulus) || !isWhole(rest) || BigInt(rest) < 0n || BigInt(rest) >= BigInt(modulus)) {
      return { key, problem: `delta is ${show(delta)} and remainder ${show(remainder)}. Set 0 <= remainder < delta.` };
    }
    const floor = BigInt(value) + (holds === "last" ? 1n : 0n);
    return { key, floor, limit: limitOf(values.type), stripe: { modulus: BigInt(modulus), remainder: BigInt(rest) } };
  }

  if (keys.length === 0) {
    const rows = await source.select(`${select} ORDER BY ${keyColumn} LIMIT ${MAX_ROWS + 1}`);
    if (rows.length > 0 && rows.length <= MAX_ROWS) return rows.map(positionOf);
    const fix = rows.length ? `over ${MAX_ROWS} rows. Name those to import.` : "no rows. Check the database.";
    throw refusal(`The table ${show(names.table)} has ${fix}`);
  }
  const found: Found[] = [];
  for (const key of keys) {
    const rows = await source.select(`${select} WHERE ${keyColumn} = ${source.literal(key)} LIMIT 2`);
    const problem = `${rows.length ? "Several rows have" : "No row has"} this ${names.keyColumn}. Check the key.`;
    found.push(rows.length === 1 ? positionOf(rows[0] as Rows[number]) : { key, problem });
  }
  return found;
}

/** A counter as the column that it fills bounds it: a key that was written by hand can lie above the counter. */
export async function boundBy(
  source: SqlSource,
  { table, column, type }: IntegerColumn,
  counter: Found,
): Promise<Found> {
  if ("problem" in counter) return counter;
  const largest = (await source.select(`SELECT MAX(${column}) FROM ${table}`))[0]?.[0] ?? "0";
  if (!isWhole(largest)) return notWhole(counter.key, "The largest key", largest);
  const [floor, limit] = [BigInt(largest) + 1n, limitOf(type)];
  return {
    ...counter,
    floor: floor > counter.floor ? floor : counter.floor,
    limit: limit !== undefined && limit < (counter.limit ?? Number.POSITIVE_INFINITY) ? limit : counter.limit,
  };
}

export async function readLargestKey(source: SqlSource, key: string, keyColumn: string): Promise<Found> {
  return boundBy(source, await integerColumn(source, key, keyColumn), { key, floor: 0n });
}
