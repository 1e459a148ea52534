import { type Adapter, has, innermost } from "./adapter.js";

export const pg: Adapter = (tx) => {
  const isPool = "totalCount" in tx && "waitingCount" in tx;
  return (
    has(tx, "query", "connect") &&
    (isPool || has(tx, "escapeLiteral", "getTypeParser") || "native" in tx) && {
      dialect: "postgres",
      select: (sql) => tx.query(sql),
      selectLast: async (sql) => (await tx.query(sql)).at(-1),
      connection: () => innermost(tx),
      instead: isPool && 'await pool.connect() and query("BEGIN")',
      close: () => tx.end(),
    }
  );
};
