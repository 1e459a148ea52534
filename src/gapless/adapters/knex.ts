import { type Adapter, dialectOf, has, innermost } from "./adapter.js";

export const knex: Adapter = (tx) => {
  if (!has(tx, "raw", "queryBuilder") || !has(tx.client, "acquireConnection")) return false;
  const dialect = dialectOf("Knex", tx.client.dialect);
  return {
    dialect,
    select: async (sql) => (dialect === "mysql" ? (await tx.raw(sql))[0] : tx.raw(sql)),
    givesHeader: tx.client.driverName === "mysql2",
    // A transaction's client has one connection, and takes none from the pool.
    connection: async () => innermost(await tx.client.acquireConnection()),
    instead: !tx.isTransaction && "knex.transaction(async (trx) => ...)",
    isOver: () => tx.isCompleted?.(),
  };
};
