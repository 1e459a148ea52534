import { type Adapter, has, innermost } from "./adapter.js";

export const mysql2: Adapter = (given) => {
  const core = given.connection ?? given.pool ?? given;
  if (!has(given, "query", "execute") || !has(core, "promise", "escapeId")) return false;
  return {
    dialect: "mysql",
    // Not through its promises, which capture a stack for every statement.
    select: (sql) =>
      new Promise((resolve, reject) =>
        core.query(sql, (error: unknown, result: unknown) => (error ? reject(error) : resolve(result))),
      ),
    givesHeader: true,
    connection: () => innermost(given),
    instead: has(core, "getConnection") && "await pool.getConnection() and beginTransaction()",
  };
};
