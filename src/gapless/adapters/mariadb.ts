import { type Adapter, has } from "./adapter.js";

export const mariadb: Adapter = (tx) =>
  has(tx, "query", "batch", "importFile") &&
  // That of mariadb/callback has a third parameter.
  tx.query.length === 2 && {
    dialect: "mysql",
    select: (sql) => tx.query(sql),
    connection: () => tx.info,
    instead: has(tx, "getConnection") && "await pool.getConnection() and beginTransaction()",
  };
