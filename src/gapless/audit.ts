// Compares an application's table with the ledger. Each comparison is one statement, so it holds while numbers are issued.
import { checkOptionNames, invalidOption, refusal } from "../options.js";
import { printable, show } from "../text.js";
import { readText } from "./calls.js";
import type { Connection } from "./connection.js";
import { type Dialect, fromHex } from "./dialects.js";
import type { Change } from "./rules.js";
import { checkTablesExist, FIRST_TABLES, MAX_SCOPE_BYTES, mayHaveState, readFormat } from "./tables.js";

export interface AuditOptions {
  /** The table or view that bears the numbers, as `invoices` or `billing.invoices`. */
  table: string;
  /** Its column with their text. Rows where that is NULL are left out. */
  column: string;
  /** Its column with their scope. Required if the series has several. */
  scopeColumn?: string | undefined;
  /** Looks at this scope alone. With no `scopeColumn`, all of the table is taken to be its own. */
  scope?: string | undefined;
}

export interface AuditFinding {
  /**
   * - `missing`: the ledger has the number, and the table lacks it.
   * - `duplicate`: the table has it more than once.
   * - `unknown`: the table has it, and the ledger lacks it.
   * - `backwards`: its time is before that of the number before it.
   * - `gap`: rows have been deleted from the ledger itself.
   */
  kind: "missing" | "duplicate" | "unknown" | "backwards" | "gap";
  scope: string | undefined;
  /** Undefined for a `gap`. */
  text: string | undefined;
  message: string;
}

function identifier(dialect: Dialect, what: string, name: unknown): string {
  // Knex takes a question mark for a placeholder wherever it stands.
  if (typeof name === "string" && /^[^?]{1,128}$/.test(name) && name === printable(name)) return dialect.quote(name);
  throw invalidOption(what, name, "give its name in the database, without quotes.");
}

function finding(kind: AuditFinding["kind"], scope: string, text: string | undefined, message: string): AuditFinding {
  const where = scope && `In the scope ${show(scope)}, `;
  return { kind, scope: scope || undefined, text, message: `${where}${message}.` };
}

export async function audit(connection: Connection, name: string, options: AuditOptions): Promise<AuditFinding[]> {
  checkOptionNames("audit", options, ["table", "column", "scopeColumn", "scope"]);
  const only = readText("scope", options.scope, MAX_SCOPE_BYTES);
  const { dialect } = connection;
  // Unless it is qualified, SQLite reads the quoted name of a missing column as text.
  const column = (what: string, given: unknown): string => dialect.exact(`t.${identifier(dialect, what, given)}`);
  const path = typeof options.table === "string" ? options.table.split(".") : [options.table];
  const table = path.map((part) => identifier(dialect, "table", part)).join(".");
  const text = column("column", options.column);
  const scope = options.scopeColumn === undefined ? undefined : column("scopeColumn", options.scopeColumn);

  await checkTablesExist(connection, FIRST_TABLES);
  await readFormat(connection);
  const scopeSql = scope ? `COALESCE(${scope}, '')` : dialect.text(only ?? (await onlyScope(connection, name)));
  const isWanted = (sql: string): string => (only === undefined ? "" : ` AND ${sql} = ${dialect.text(only)}`);
  const rows = `SELECT ${scopeSql}, ${text}, 0, 1 FROM ${table} t WHERE ${text} IS NOT NULL${isWanted(scopeSql)}`;
  const where = `series = ${dialect.text(name)}${isWanted("scope")}`;
  return [...(await compare(connection, where, rows)), ...(await checkOrder(connection, where))];
}

export interface SeriesSummary {
  name: string;
  /** How many scopes have a count. */
  scopes: number;
  counts: number;
}

/** The series that have been used in this database. */
export async function listSeries(connection: Connection): Promise<SeriesSummary[]> {
  const { row, hexOf, table } = connection.dialect;
  await checkTablesExist(connection, FIRST_TABLES);
  await readFormat(connection);
  const fields = row(hexOf("s.series"), "count(DISTINCT NULLIF(c.scope, ''))", "count(c.scope)");
  const found = await connection.select(`SELECT ${fields} FROM ${table("series")} s
    LEFT JOIN ${table("counters")} c ON c.series = s.series AND c.first_seq IS NOT NULL GROUP BY s.series ORDER BY s.series`);
  return found.map(([name, scopes, counts]) => ({
    name: fromHex(name),
    scopes: Number(scopes),
    counts: Number(counts),
  }));
}

async function onlyScope(connection: Connection, name: string): Promise<string> {
  const { row, hexOf, table, text } = connection.dialect;
  const [[least, most] = []] = await connection.select(
    `SELECT ${row(hexOf("MIN(scope)"), hexOf("MAX(scope)"))} FROM ${table("numbers")} WHERE series = ${text(name)}`,
  );
  if (least === most) return fromHex(least);
  const fix = "Name the column that holds the scope, with scopeColumn or --scope-column.";
  throw refusal(`The series ${show(name)} has several scopes. ${fix}`);
}

/** It groups, where a join would need an index on the application's column. */
async function compare(connection: Connection, where: string, rows: string): Promise<AuditFinding[]> {
  const { row, hexOf, table } = connection.dialect;
  const found = await connection.select(`SELECT ${row(hexOf("scope"), hexOf("text"), "issued", "held")} FROM (
      SELECT scope, text, SUM(issued) AS issued, SUM(held) AS held FROM (
        SELECT scope, text, 1 AS issued, 0 AS held FROM ${table("numbers")} WHERE ${where}
        UNION ALL ${rows}
      ) each_side GROUP BY scope, text
    ) counted WHERE issued <> 1 OR held <> 1 ORDER BY scope, text`);
  return found.flatMap(([scopeHex, textHex, issued, held]) => {
    const [scope, text] = [fromHex(scopeHex), fromHex(textHex)];
    const one = (kind: AuditFinding["kind"], problem: string): AuditFinding[] => [
      finding(kind, scope, text, `${show(text)} ${problem}`),
    ];
    return [
      ...(held === "0" ? one("missing", "was issued, and is not in the table") : []),
      ...(issued === "0" ? one("unknown", "is in the table, and was not issued by this series") : []),
      ...(Number(held) > 1 ? one("duplicate", `is in the table ${held} times`) : []),
    ];
  });
}

/** Each counter adds a row below its first number and one above its last, so that a loss at either end shows too. */
async function checkOrder(connection: Connection, where: string): Promise<AuditFinding[]> {
  const { row, hexOf, table } = connection.dialect;
  const edge = (seq: string): string => `SELECT scope, period_start, parts, ${seq}, NULL, NULL, NULL
    FROM ${table("counters")} WHERE ${where} AND last_seq IS NOT NULL`;
  const before = ["seq", "text", "call_date", "call_time_ms"].map((each) => `LAG(${each}) OVER w AS ${each}_before`);
  const fields = [...["scope", "period_start", "parts", "text", "text_before"].map(hexOf), "seq", "seq_before"];
  const found = await connection.select(`SELECT ${row(...fields)} FROM (
      SELECT entries.*, ${before.join(", ")} FROM (
        SELECT scope, period_start, parts, seq, text, call_date, call_time_ms
        FROM ${table("numbers")} WHERE ${where}
        UNION ALL ${edge("first_seq - 1")} UNION ALL ${edge("last_seq + 1")}
      ) entries WINDOW w AS (PARTITION BY scope, period_start, parts ORDER BY seq)
    ) pairs WHERE seq > seq_before + 1 OR call_date < call_date_before OR call_time_ms < call_time_ms_before
    ORDER BY scope, period_start, parts, seq`);
  // Read after the gaps, so that the jump that made one is not missed.
  const changes = found.length > 0 ? await skippedOnPurpose(connection, where) : new Map<string, Change[]>();
  return found.flatMap((each) => {
    const [scope = "", period, parts, text, earlier] = each.slice(0, 5).map((field) => fromHex(field));
    const [from, to] = [Number(each[6]) + 1, Number(each[5]) - 1];
    if (from > to) return finding("backwards", scope, text, `${show(text)} has an earlier time than ${show(earlier)}`);
    const own = changes.get(scope) ?? [];
    if (own.some(({ kind }) => kind === "erased")) return [];
    const jumps = own.filter((change) => change.period === period && change.parts === parts) as Required<Change>[];
    const count = `${period && ` of the period from ${period}`}${parts && ` with the parts ${parts}`}`;
    return withoutJumps(from, to, jumps).map(([first, last]) => {
      const numbers = first === last ? `number ${first}` : `numbers ${first} to ${last}`;
      return finding("gap", scope, undefined, `${scope ? "the" : "The"} ledger has lost ${numbers}${count}`);
    });
  });
}

async function skippedOnPurpose(connection: Connection, where: string): Promise<Map<string, Change[]>> {
  const { row, hexOf, table } = connection.dialect;
  const byScope = new Map<string, Change[]>();
  if (!(await mayHaveState(connection))) return byScope;
  const found = await connection.select(`SELECT ${row(hexOf("scope"), hexOf("details"))} FROM ${table("changes")}
    WHERE ${where} AND kind IN ('jump', 'erased') ORDER BY scope, seq`);
  for (const [scope = "", details = ""] of found.map((each) => each.map((field) => fromHex(field)))) {
    byScope.set(scope, [...(byScope.get(scope) ?? []), JSON.parse(details)]);
  }
  return byScope;
}

/** The jumps of one count are in rising order. */
function withoutJumps(from: number, to: number, jumps: Required<Change>[]): [number, number][] {
  const starts = [from, ...jumps.map(({ next }) => Math.max(next, from))];
  const ranges = starts.map((first, index): [number, number] => [
    first,
    Math.min(to, (jumps[index]?.from ?? Infinity) - 1),
  ]);
  return ranges.filter(([first, last]) => first <= last);
}
