// Reads what the tables hold of one scope.
import type { Connection } from "./connection.js";
import { fromHex, numberOf, type TableName } from "./dialects.js";
import { type Change, type Place, plain, type Rules } from "./rules.js";
import type { Series } from "./series.js";
import { checkTablesExist, readFormat, TABLES } from "./tables.js";

export interface StoredCount extends Place {
  readonly first: number | undefined;
  /** Undefined until it has a number. */
  readonly last: number | undefined;
}

/** A row of the ledger. */
export interface StoredNumber {
  seq: number;
  text: string;
  key?: string;
  date: string;
  timeMs?: number;
  issuedMs: number;
}

const PAGE = 5000;

export class StoredScope {
  /** The condition that finds its rows. */
  readonly where: string;

  /** `ending` follows each SELECT. With none they take no lock, and see the transaction's snapshot. */
  constructor(
    readonly connection: Connection,
    readonly series: Series,
    readonly scope: string,
    readonly ending = "",
  ) {
    const { text } = connection.dialect;
    this.where = `series = ${text(series.name)} AND scope = ${text(scope)}`;
  }

  /** What begins every call but those that issue. */
  async open(): Promise<Rules> {
    await checkTablesExist(this.connection, TABLES);
    await readFormat(this.connection);
    if (this.series.options.scoped === undefined) this.series.checkKinds([this.scope], await this.kinds("counters"));
    return this.rules();
  }

  async rules(): Promise<Rules> {
    const { row, hexOf, table, text } = this.connection.dialect;
    const pinned = `(SELECT ${hexOf("definition")} FROM ${table("series")} WHERE series = ${text(this.series.name)})`;
    const state = `(SELECT ${hexOf("state")} FROM ${table("scopes")} WHERE ${this.where})`;
    const [found = []] = await this.connection.select(`SELECT ${row(pinned, state)}`);
    return this.series.rulesOf(this.scope, fromHex(found[0]), fromHex(found[1]));
  }

  /** Holds true if the whole series has numbers with a scope, and false if it has some with none. */
  async kinds(from: "counters" | "numbers"): Promise<Set<boolean>> {
    const kinds = new Set<boolean>();
    const series = `series = ${this.connection.dialect.text(this.series.name)}`;
    for (const isScoped of [true, false]) {
      const rest = `${series} AND scope ${isScoped ? ">" : "="} ''${from === "counters" ? " AND last_seq IS NOT NULL" : ""}`;
      if ((await this.#select(["1"], from, `${rest} LIMIT 1`)).length > 0) kinds.add(isScoped);
    }
    return kinds;
  }

  /** Those that have a first number, or have been told it. */
  async counts(only?: Place): Promise<StoredCount[]> {
    const fields = ["period_start", this.connection.dialect.hexOf("parts"), "first_seq", "last_seq"];
    const found = await this.#select(
      fields,
      "counters",
      `${only ? this.#at(only) : this.where} ORDER BY period_start, parts`,
    );
    const counts = found.map(([period = "", parts, first, last]) => {
      return { scope: this.scope, period, parts: fromHex(parts), first: numberOf(first), last: numberOf(last) };
    });
    return counts.filter(({ first }) => first !== undefined);
  }

  async changes(): Promise<Change[]> {
    const found = await this.#select(
      [this.connection.dialect.hexOf("details")],
      "changes",
      `${this.where} ORDER BY seq`,
    );
    return found.map(([details]) => JSON.parse(fromHex(details)));
  }

  async size(): Promise<number> {
    return Number(await this.#select(["count(*)"], "numbers", this.where));
  }

  async numbers(place: Place): Promise<StoredNumber[]> {
    const { hexOf } = this.connection.dialect;
    const fields = ["seq", hexOf("text"), hexOf("call_key"), "call_date", "call_time_ms", "issued_ms"];
    const numbers: StoredNumber[] = [];
    for (let size = PAGE; size === PAGE; ) {
      const after = numbers.at(-1)?.seq ?? -1;
      const page = await this.#select(
        fields,
        "numbers",
        `${this.#at(place)} AND seq > ${after} ORDER BY seq LIMIT ${PAGE}`,
      );
      for (const [seq, text, key, date, timeMs, issuedMs] of page) {
        const times = { date, timeMs: numberOf(timeMs), issuedMs: Number(issuedMs) };
        numbers.push(
          plain<StoredNumber>({ seq: Number(seq), text: fromHex(text), key: fromHex(key) || undefined, ...times }),
        );
      }
      size = page.length;
    }
    return numbers;
  }

  async hasText(text: string): Promise<boolean> {
    const where = `${this.where} AND text = ${this.connection.dialect.text(text)}`;
    return (await this.#select(["1"], "numbers", where)).length > 0;
  }

  #at({ period, parts }: Place): string {
    return `${this.where} AND period_start = '${period}' AND parts = ${this.connection.dialect.text(parts)}`;
  }

  #select(fields: string[], from: TableName, where: string): Promise<string[][]> {
    const { row, table } = this.connection.dialect;
    return this.connection.select(`SELECT ${row(...fields)} FROM ${table(from)} WHERE ${where}${this.ending}`);
  }
}
