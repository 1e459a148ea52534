import { type Adapter, has } from "./adapter.js";

export const libsqlClient: Adapter = (tx) =>
  has(tx, "execute", "executeMultiple") && {
    dialect: "sqlite",
    select: (sql) => tx.execute(sql),
    connection: () => tx,
    instead: !has(tx, "commit") && 'await client.transaction("write")',
    isOver: () => tx.closed,
    isOpen: () => !tx.closed,
  };
