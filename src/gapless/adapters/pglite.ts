import { type Adapter, has } from "./adapter.js";

export const pglite: Adapter = (tx) =>
  has(tx, "query", "exec", "sql") &&
  (has(tx, "execProtocol") || has(tx, "rollback")) && {
    dialect: "postgres",
    select: (sql) => tx.query(sql),
    connection: () => tx,
    isOver: () => tx.closed,
  };
