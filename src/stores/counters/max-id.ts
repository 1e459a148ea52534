// A counter in one row of a table that other programs also use. Each engine supplies a dialect.

import { HapaxError } from "../../errors.js";
import { checkOptionNames, invalidOption, toChoice } from "../../options.js";
import type { Counter } from "../../records/counter.js";
import type { Finding } from "../../records/store.js";
import { show } from "../../text.js";
import type { RiskOption } from "../shared/durability.js";
import {
  blockEndingAt,
  reserveWhatFits,
  type Stripe,
  type StripeOptions,
  stripeLabel,
  stripeOf,
  toName,
} from "./blocks.js";

export interface MaxIdOptions extends StripeOptions, RiskOption {
  /** The row: the value of its key column. */
  key: string;
  /** The system that owns the table. It sets `holds`, and the default names of the table and its columns. */
  convention?: "leaf" | "tinyid" | "cosid";
  /** Default: the connection's own. */
  schema?: string;
  table?: string;
  keyColumn?: string;
  valueColumn?: string;
  /** Whether the stored value is the `"last"` number handed out (the default) or the `"next"` one to hand out. */
  holds?: "last" | "next";
}

const NAME_OPTIONS = ["schema", "table", "keyColumn", "valueColumn"];
const OPTIONS = ["key", "convention", ...NAME_OPTIONS, "holds", "increment", "offset", "acceptRisk"];

/** The user's names, unquoted. */
export interface MaxIdNames {
  schema: string | undefined;
  table: string;
  keyColumn: string;
  valueColumn: string;
}

/** A missing table or column is an error. Numbers come as decimal text, never through a float. */
export interface MaxIdDialect {
  /** The engine, server, database and table, without credentials. */
  location: string;
  /** The table, as SQL. */
  table: string;
  /** The key, as SQL: a placeholder, or a literal that cannot be read as anything else. */
  parameter: string;
  quote(name: string): string;
  /** Connects, checks that the value column is exact, and judges the durability of the server and the table. */
  open(signal: AbortSignal): Promise<Finding[]>;
  select(sql: string, signal: AbortSignal): Promise<(string | null)[][]>;
  /**
   * Commits `UPDATE table SET column = sum rest` durably, and gives the new value of each row that it changed.
   * An overflow changes nothing and is `EXHAUSTED`.
   */
  update(column: string, sum: string, rest: string, signal: AbortSignal): Promise<(string | null)[]>;
  close(): Promise<void>;
}

const CONVENTIONS = {
  leaf: { table: "leaf_alloc", keyColumn: "biz_tag", valueColumn: "max_id", holds: "next" },
  tinyid: { table: "tiny_id_info", keyColumn: "biz_type", valueColumn: "max_id", holds: "last" },
  cosid: { table: "cosid", keyColumn: "name", valueColumn: "last_max_id", holds: "last" },
} as const;

export function settingsOf(options: MaxIdOptions): { names: MaxIdNames; holds: "last" | "next" } {
  const { convention, schema } = options;
  const usual =
    convention === undefined ? undefined : CONVENTIONS[toChoice("convention", convention, ["leaf", "tinyid", "cosid"])];
  const holds = toChoice("holds", options.holds ?? usual?.holds ?? "last", ["last", "next"]);
  if (usual && holds !== usual.holds) {
    throw invalidOption("holds", holds, `a ${convention} table holds the ${usual.holds} number. Leave it out.`);
  }
  for (const name of ["increment", "offset"] as const) {
    if (convention !== "tinyid" || options[name] === undefined) continue;
    throw invalidOption(name, options[name], "a tinyid row has its own delta and remainder. Leave it out.");
  }
  const names = {
    schema: schema === undefined ? undefined : toName("schema", schema),
    table: toName("table", options.table ?? usual?.table),
    keyColumn: toName("keyColumn", options.keyColumn ?? usual?.keyColumn),
    valueColumn: toName("valueColumn", options.valueColumn ?? usual?.valueColumn),
  };
  return { names, holds };
}

/** `what` is the public function's name. */
export function maxIdCounter(
  what: string,
  options: MaxIdOptions,
  dialectFor: (names: MaxIdNames) => MaxIdDialect,
): Counter {
  checkOptionNames(what, options, OPTIONS);
  const { names, holds } = settingsOf(options);
  const key = toName("key", options.key);
  const ownStripe = stripeOf(options);
  const isTinyid = options.convention === "tinyid";
  const dialect = dialectFor(names);
  const column = dialect.quote(names.valueColumn);
  const [delta, remainder, version] = ["delta", "remainder", "version"].map((name) => dialect.quote(name));
  const isRow = `${dialect.quote(names.keyColumn)} = ${dialect.parameter}`;
  const row = `${names.keyColumn} = ${show(key)} in ${dialect.location}`;

  function onlyRow<Row>(rows: Row[]): Row {
    if (rows.length === 1) return rows[0] as Row;
    const fix = rows.length ? "Make the key unique." : "Insert it, with a value above every number ever handed out.";
    throw new HapaxError("STORE_CORRUPT", `${rows.length || "No"} rows have ${row}. ${fix}`);
  }

  function whole(name: string, text: string | null | undefined): bigint {
    if (/^\d+$/.test(text ?? "")) return BigInt(text as string);
    throw new HapaxError(
      "STORE_CORRUPT",
      `${name} is ${show(text)} where ${row}. Set it to a whole number, 0 or more.`,
    );
  }

  async function readStripe(signal: AbortSignal): Promise<Stripe> {
    const columns = isTinyid ? `${column}, ${delta}, ${remainder}` : column;
    const found = onlyRow(await dialect.select(`SELECT ${columns} FROM ${dialect.table} WHERE ${isRow}`, signal));
    whole(names.valueColumn, found[0]);
    if (!isTinyid) return ownStripe;
    const stripe = { modulus: whole("delta", found[1]), remainder: whole("remainder", found[2]) };
    if (stripe.remainder < stripe.modulus) return stripe;
    throw new HapaxError(
      "STORE_CORRUPT",
      `remainder is not below delta where ${row}, so no number is left to it. Correct one of the two.`,
    );
  }

  return {
    identity:
      `max-id ${dialect.location} ${names.valueColumn} (${holds}) where ${names.keyColumn} = ${key}` +
      (isTinyid ? " tinyid" : stripeLabel(ownStripe)),

    async open(signal) {
      const findings = await dialect.open(signal);
      await readStripe(signal);
      return { findings };
    },

    async reserve(wanted, signal) {
      const stripe = isTinyid ? await readStripe(signal) : ownStripe;
      const where = `WHERE ${isRow} AND ${column} >= 0`;
      const rest = isTinyid
        ? `, ${version} = ${version} + 1 ${where} AND ${delta} = ${stripe.modulus} AND ${remainder} = ${stripe.remainder}`
        : where;
      return reserveWhatFits(wanted, async (count) => {
        // One statement, so that a process that freezes holds no lock. The amount is a literal, since MySQL would add
        // a text parameter as a float.
        const values = await dialect.update(column, `${column} + ${BigInt(count) * stripe.modulus}`, rest, signal);
        if (values.length === 0) {
          await readStripe(signal);
          throw new HapaxError("STORE_UNAVAILABLE", `The row with ${row} did not take an update. Try again.`);
        }
        const stored = whole(names.valueColumn, onlyRow(values));
        return blockEndingAt(holds === "last" ? stored : stored - 1n, count, stripe);
      });
    },

    close: () => dialect.close(),
  };
}
