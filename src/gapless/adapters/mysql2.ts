import { type Adapter, has, innermost } from "./adapter.js";

export const mysql2: Adapter = (given) => {
  const core = given.connection ?? given.pool ?? given;
  if (!has(given, "query", "execute") || !has(core, "promise", "escapeId")) return false;
  const tx = has(given, "promise") ? given.promise() : given;
  return {
    dialect: "mysql",
    select: async (sql) => (await tx.query(sql))[0],
    givesHeader: true,
    connection: () => innermost(given),
    instead: has(tx, "getConnection") && "await pool.getConnection() and beginTransaction()",
  };
};
