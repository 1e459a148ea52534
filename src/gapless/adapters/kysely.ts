import { type Adapter, dialectOf, has } from "./adapter.js";

/** How each of its compilers writes a name and a value. Class names do not survive a minifier. */
const DIALECTS: Record<string, string> = { '"a" $1': "postgres", "`a` ?": "mysql", '"a" ?': "sqlite" };
const SAMPLE = [
  { kind: "IdentifierNode", name: "a" },
  { kind: "ValueNode", value: 1 },
];
const queryId = { queryId: "hapax" };

const raw = (sqlFragments: string[], parameters: object[] = []): object => ({
  kind: "RawNode",
  sqlFragments,
  parameters,
});

export const kysely: Adapter = (tx) => {
  if (!has(tx, "executeQuery", "getExecutor", "selectFrom")) return false;
  const executor = tx.getExecutor();
  return {
    dialect: dialectOf("Kysely", DIALECTS[executor.compileQuery(raw(["", " ", ""], SAMPLE), queryId).sql]),
    select: (sql) => tx.executeQuery({ sql, parameters: [], query: raw([sql]), queryId }),
    connection: () => executor.provideConnection(async (connection: object) => connection),
    instead: !tx.isTransaction && "db.transaction().execute(async (trx) => ...)",
  };
};
