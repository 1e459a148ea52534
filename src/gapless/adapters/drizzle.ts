import { type Adapter, dialectOf, type Foreign, has, innermost } from "./adapter.js";

const kindOf = (entity: Foreign): string | undefined => entity?.constructor?.[Symbol.for("drizzle:entityKind")];

export const drizzle: Adapter = (tx) => {
  const kind = kindOf(tx.dialect);
  if (!kind || !tx.session) return false;
  const { session } = tx;
  const dialect = dialectOf("Drizzle", kind);
  const isTransaction = has(tx, "rollback");
  const instead = !isTransaction && "db.transaction(async (tx) => ...)";
  if (dialect === "sqlite") {
    const statements = { dialect, select: (sql: string) => tx.all(sql), run: (sql: string) => tx.run(sql) };
    if (tx.resultKind !== "sync") return { ...statements, connection: () => session.tx ?? session, instead };
    // A synchronous callback has committed by the time that a number could be awaited.
    return { ...statements, connection: () => session.client, instead: isTransaction && 'db.run("BEGIN IMMEDIATE")' };
  }
  // On other drivers a savepoint has a session and a client of its own.
  const hasOneClient = ["NodePgSession", "MySql2Session"].includes(kindOf(session) ?? "");
  return {
    dialect,
    select: async (sql) => (dialect === "mysql" ? (await tx.execute(sql))[0] : tx.execute(sql)),
    givesHeader: kindOf(session) === "MySql2Session",
    ...(hasOneClient && { connection: () => innermost(session.client) }),
    instead,
  };
};
