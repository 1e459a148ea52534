import { type Adapter, dialectOf, has } from "./adapter.js";

export const bun: Adapter = (tx) =>
  has(tx, "unsafe", "beginDistributed") && {
    dialect: dialectOf("Bun's SQL", tx.options?.adapter ?? "postgres"),
    select: (sql) => tx.unsafe(sql),
    instead: !has(tx, "savepoint") && !has(tx, "release") && "sql.begin(async (tx) => ...)",
  };
