import { type Adapter, dialectOf, has, innermost } from "./adapter.js";

export const sequelize: Adapter = (tx) => {
  const transaction = has(tx, "afterCommit") ? tx : undefined;
  const root = transaction ? tx.sequelize : tx;
  if (!has(root, "getDialect", "getQueryInterface")) return false;
  return {
    dialect: dialectOf("Sequelize", root.getDialect()),
    select: (sql) => root.query(sql, { transaction, type: "SELECT", raw: true, useMaster: true }),
    run: async (sql) => (await root.query(sql, { transaction, raw: true }))[1],
    ...(tx.connection && { connection: () => innermost(tx.connection) }),
    instead: !transaction && "sequelize.transaction(async (transaction) => ...)",
    isOver: () => !!transaction?.finished,
  };
};
