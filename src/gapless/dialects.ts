// Where the SQL of the three engines differs.
import { bytesToHex, hexToBytes } from "@noble/hashes/utils";
import { quoteName } from "../text.js";

export const DIALECT_NAMES = ["postgres", "mysql", "sqlite"] as const;

/** MariaDB speaks `mysql`. */
export type DialectName = (typeof DIALECT_NAMES)[number];

export type TableName = "format" | "series" | "counters" | "numbers" | "scopes" | "changes";

export interface Dialect {
  readonly name: DialectName;
  table(name: TableName): string;
  /** The type of a column whose texts are compared byte for byte. */
  textType(maxBytes: number): string;
  /**
   * Text as a constant, with all that could be SQL as the hex digits of its UTF-8. They mean the same under every
   * character set and SQL mode, and no ORM can take them for a placeholder.
   */
  text(value: string): string;
  /** The reverse: the hex digits of a column of text. */
  hexOf(sql: string): string;
  /** Joins fields of ASCII with commas. One short text is what every driver and ORM hands over unchanged. */
  row(...fields: string[]): string;
  /** An application's column, of any type and collation, as it compares with a column of `textType`. */
  exact(sql: string): string;
  quote(name: string): string;
  /** Rows of constants, as a subquery. */
  list(rows: unknown[][]): string;
  /** An INSERT that skips a row which would break a unique index. */
  insertNew(rest: string): string;
  /** What follows an INSERT, and comes before the assignments for a row that is there. */
  orUpdate(key: string): string;
  /** What ends a SELECT that must see the latest rows, and not the transaction's snapshot. */
  readonly latest: string;
  /** A SELECT whose row names the connection. SQLite has no such name, but only one of a file's connections can write. */
  readonly whoAmI: string;
}

const [encoder, decoder] = [new TextEncoder(), new TextDecoder("utf-8", { ignoreBOM: true })];
const toHex = (text: string): string => bytesToHex(encoder.encode(text));
const escaped = (ascii: string): string => `\\x${ascii.charCodeAt(0).toString(16).padStart(2, "0")}`;
const values = (rows: unknown[][]): string => `VALUES ${rows.map((row) => `(${row.join(", ")})`).join(", ")}`;
const orEmpty = (sql: string): string => `COALESCE(${sql}, '')`;

export function fromHex(digits = ""): string {
  return decoder.decode(hexToBytes(digits));
}

export const numberOf = (field: string | undefined): number | undefined => (field ? Number(field) : undefined);

export const DIALECTS: Record<DialectName, Dialect> = {
  postgres: {
    name: "postgres",
    table: (name) => `hapax.gapless_${name}`,
    textType: () => 'text COLLATE "C"',
    text(value) {
      // ASCII is the same in every encoding of a database, and a constant is quicker to plan than a call.
      if (/^\p{ASCII}*$/u.test(value)) return `E'${value.replace(/[^\w-]/g, escaped)}'`;
      return `convert_from(decode('${toHex(value)}', 'hex'), 'UTF8')`;
    },
    hexOf: (sql) => `encode(convert_to(${sql}, 'UTF8'), 'hex')`,
    row: (...fields) => `concat(${fields.join(", ',', ")}) AS fields`,
    exact: (sql) => `CAST(${sql} AS text) COLLATE "C"`,
    quote: quoteName,
    list: values,
    insertNew: (rest) => `INSERT INTO ${rest} ON CONFLICT DO NOTHING`,
    orUpdate: (key) => `ON CONFLICT (${key}) DO UPDATE SET`,
    latest: "",
    whoAmI: "SELECT concat(pg_backend_pid(), '-', extract(epoch FROM pg_postmaster_start_time())) AS fields",
  },
  mysql: {
    name: "mysql",
    table: (name) => `hapax_gapless_${name}`,
    textType: (maxBytes) => `varbinary(${maxBytes})`,
    text: (value) => `X'${toHex(value)}'`,
    hexOf: (sql) => `HEX(${sql})`,
    row: (...fields) => `CONCAT_WS(',', ${fields.map(orEmpty).join(", ")}) AS fields`,
    exact: (sql) => `CAST(CONVERT(${sql} USING utf8mb4) AS BINARY)`,
    quote: (name) => quoteName(name, "`"),
    // MySQL and MariaDB each write VALUES in a way of their own.
    list: ([first = [], ...others]) =>
      [first.map((value, index) => `${value} AS c${index}`), ...others]
        .map((row) => `SELECT ${row.join(", ")}`)
        .join(" UNION ALL "),
    insertNew: (rest) => `INSERT IGNORE INTO ${rest}`,
    orUpdate: () => "ON DUPLICATE KEY UPDATE",
    latest: " LOCK IN SHARE MODE",
    whoAmI: "SELECT CONCAT_WS('-', CONNECTION_ID(), HEX(@@hostname), @@port) AS fields",
  },
  sqlite: {
    name: "sqlite",
    table: (name) => `hapax_gapless_${name}`,
    textType: () => "text",
    text: (value) => (value === "" ? "''" : `CAST(X'${toHex(value)}' AS text)`),
    hexOf: (sql) => `hex(${sql})`,
    row: (...fields) => `'' || ${fields.map(orEmpty).join(" || ',' || ")} AS fields`,
    exact: (sql) => `CAST(${sql} AS text) COLLATE BINARY`,
    quote: quoteName,
    list: values,
    insertNew: (rest) => `INSERT INTO ${rest} ON CONFLICT DO NOTHING`,
    orUpdate: (key) => `ON CONFLICT (${key}) DO UPDATE SET`,
    latest: "",
    whoAmI: "SELECT hex(file) AS fields FROM pragma_database_list WHERE name = 'main'",
  },
};
