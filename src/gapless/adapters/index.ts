import { HapaxError } from "../../errors.js";
import { toChoice } from "../../options.js";
import { DIALECT_NAMES, type DialectName } from "../dialects.js";
import { type Adapter, type Driver, has } from "./adapter.js";
import { bun } from "./bun.js";
import { drizzle } from "./drizzle.js";
import { knex } from "./knex.js";
import { kysely } from "./kysely.js";
import { libsqlClient } from "./libsql-client.js";
import { mariadb } from "./mariadb.js";
import { mysql2 } from "./mysql2.js";
import { pg } from "./pg.js";
import { pglite } from "./pglite.js";
import { postgres } from "./postgres.js";
import { prisma } from "./prisma.js";
import { sequelize } from "./sequelize.js";
import { sqlite } from "./sqlite.js";
import { typeorm } from "./typeorm.js";

export type { Driver };

/** Serves any other driver. `query` runs one statement, and gives its rows. `params` is always empty. */
export interface CustomHandle {
  dialect: DialectName;
  query(sql: string, params: never[]): unknown;
}

/** A transaction, connection or pool of a supported driver or ORM, or a `CustomHandle`. */
export type Handle = CustomHandle | object;

const custom: Adapter = (tx) =>
  typeof tx.dialect === "string" &&
  has(tx, "query") && { dialect: toChoice("dialect", tx.dialect, DIALECT_NAMES), select: (sql) => tx.query(sql, []) };

const ADAPTERS = [
  custom,
  pg,
  mysql2,
  mariadb,
  postgres,
  bun,
  pglite,
  sqlite,
  libsqlClient,
  prisma,
  drizzle,
  kysely,
  knex,
  typeorm,
  sequelize,
];

export function driverOf(handle: Handle): Driver {
  for (const adapter of Object(handle) === handle ? ADAPTERS : []) {
    const driver = adapter(handle);
    if (driver) return driver;
  }
  const fix =
    handle instanceof Promise
      ? "It is a promise: await it first."
      : "Give one of pg, postgres, PGlite, mysql2, mariadb, libsql, better-sqlite3, node:sqlite, Bun, Drizzle, Kysely, Knex, " +
        "TypeORM, Sequelize or Prisma 7. For another, give { dialect, query }, where query(sql) gives a promise of the rows.";
  throw new HapaxError("INVALID_OPTION", `The first argument is no transaction or database that Hapax knows. ${fix}`);
}
