import { type Adapter, has } from "./adapter.js";

export const postgres: Adapter = (tx) =>
  has(tx, "unsafe", "typed") && {
    dialect: "postgres",
    select: (sql) => tx.unsafe(sql),
    instead: has(tx, "reserve") && "sql.begin(async (tx) => ...)",
  };
