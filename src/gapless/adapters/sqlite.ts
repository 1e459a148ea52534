import { type Adapter, has } from "./adapter.js";

/** better-sqlite3, libsql, bun:sqlite and node:sqlite, whose statements have run when they return. Those of sqlite3 have not. */
export const sqlite: Adapter = (db) =>
  has(db, "prepare", "exec") &&
  ("inTransaction" in db || "isTransaction" in db || db.constructor?.name === "DatabaseSync") && {
    dialect: "sqlite",
    select: async (sql) => (await db.prepare(sql)).all(),
    run(sql) {
      // libsql leaves a prepared statement that found the file busy running for good.
      const done = db.exec(sql);
      // After a wait, the count could be another statement's.
      return done instanceof Promise ? done : db.prepare("SELECT changes() AS changes").get();
    },
    connection: () => db,
    isOpen: () => db.inTransaction ?? db.isTransaction,
  };
