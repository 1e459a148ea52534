// Each driver and ORM, used as its own manual says. `open` gives `db`, `transaction(job)`, `run(tx, sql)` and `close()`.
// `nested(tx, job)` gives the job another handle of the same transaction, where there is such a thing.
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const pathOf = (url) => url.slice("sqlite:".length);
const ALL = ["postgres", "mysql", "sqlite"];

/** For drivers that leave BEGIN and COMMIT to the caller. */
const byHand =
  (get, run, release = () => {}) =>
  async (job) => {
    const tx = await get();
    await run(tx, "BEGIN");
    try {
      const result = await job(tx);
      await run(tx, "COMMIT");
      return result;
    } catch (error) {
      await run(tx, "ROLLBACK");
      throw error;
    } finally {
      release(tx);
    }
  };

function pooled(db, get) {
  const run = (tx, sql) => tx.query(sql);
  return { db, run, transaction: byHand(get, run, (tx) => tx.release()), close: () => db.end() };
}

function drizzleOn(driver, client, close) {
  const db = require(`drizzle-orm/${driver}`).drizzle(client);
  const run = (tx, sql) => (driver === "libsql" ? tx.run(sql) : tx.execute(sql));
  const migrate = (migrationsFolder) => require(`drizzle-orm/${driver}/migrator`).migrate(db, { migrationsFolder });
  return { db, run, migrate, transaction: (job) => db.transaction(job), close };
}

const pgPool = (url) => new (require("pg").Pool)({ connectionString: url });
const libsqlClient = (url) => require("@libsql/client").createClient({ url: `file:${pathOf(url)}` });
const postgresJs = async (url) => {
  const { default: postgres } = await import("postgres");
  return postgres(url, { transform: postgres.camel, onnotice() {} });
};
const pglite = async () => (await import("@electric-sql/pglite")).PGlite.create();

export const CLIENTS = [
  {
    name: "pg",
    nested: (tx, job) => job(new Proxy(tx, {})),
    dialects: ["postgres"],
    open(url) {
      const db = pgPool(url);
      return pooled(db, () => db.connect());
    },
  },
  {
    name: "postgres",
    nested: (tx, job) => tx.savepoint(job),
    dialects: ["postgres"],
    async open(url) {
      const db = await postgresJs(url);
      return { db, run: (tx, sql) => tx.unsafe(sql), transaction: (job) => db.begin(job), close: () => db.end() };
    },
  },
  {
    name: "PGlite",
    dialects: ["postgres"],
    async open() {
      const db = await pglite();
      return {
        db,
        run: (tx, sql) => tx.query(sql),
        transaction: (job) => db.transaction(job),
        close: () => db.close(),
      };
    },
  },
  {
    name: "mysql2, with odd options",
    dialects: ["mysql"],
    open(uri) {
      const options = { charset: "latin1", rowsAsArray: true, namedPlaceholders: true, typeCast: false };
      const db = require("mysql2/promise").createPool({ uri, ...options });
      return pooled(db, () => db.getConnection());
    },
  },
  {
    name: "mysql2 with callbacks",
    nested: (tx, job) => job(tx.promise()),
    dialects: ["mysql"],
    open(uri) {
      const db = require("mysql2").createPool({ uri, nestTables: true });
      const run = (tx, sql) => tx.promise().query(sql);
      const get = async () => (await db.promise().getConnection()).connection;
      return { db, run, transaction: byHand(get, run, (tx) => tx.release()), close: () => db.promise().end() };
    },
  },
  {
    name: "mariadb",
    dialects: ["mysql"],
    open(url) {
      const db = require("mariadb").createPool(url.replace("mysql:", "mariadb:"));
      return pooled(db, () => db.getConnection());
    },
  },
  ...["libsql", "libsql/promise"].map((name) => ({
    name,
    dialects: ["sqlite"],
    open(url) {
      const db = new (require(name))(pathOf(url));
      const run = (tx, sql) => tx.exec(sql);
      return { db, run, transaction: byHand(() => db, run), close: () => db.close() };
    },
  })),
  {
    name: "@libsql/client",
    dialects: ["sqlite"],
    open(url) {
      const db = libsqlClient(url);
      async function transaction(job) {
        const tx = await db.transaction("write");
        try {
          const result = await job(tx);
          await tx.commit();
          return result;
        } finally {
          tx.close();
        }
      }
      return { db, run: (tx, sql) => tx.execute(sql), transaction, close: () => db.close() };
    },
  },
  {
    name: "Drizzle",
    nested: (tx, job) => tx.transaction(job),
    dialects: ALL,
    open(url, dialect) {
      if (dialect === "sqlite") {
        const client = libsqlClient(url);
        return drizzleOn("libsql", client, () => client.close());
      }
      const pool = dialect === "mysql" ? require("mysql2/promise").createPool(url) : pgPool(url);
      return drizzleOn(dialect === "mysql" ? "mysql2" : "node-postgres", pool, () => pool.end());
    },
  },
  {
    name: "Drizzle on better-sqlite3",
    dialects: ["sqlite"],
    open(url) {
      const { BaseSQLiteDatabase, SQLiteSyncDialect } = require("drizzle-orm/sqlite-core");
      const { BetterSQLiteSession } = require("drizzle-orm/better-sqlite3/session");
      // libsql stands in, as under Knex.
      const [client, dialect] = [new (require("libsql"))(pathOf(url)), new SQLiteSyncDialect()];
      const db = new BaseSQLiteDatabase("sync", dialect, new BetterSQLiteSession(client, dialect));
      const run = (tx, sql) => tx.run(sql);
      const migrate = (migrationsFolder) =>
        require("drizzle-orm/better-sqlite3/migrator").migrate(db, { migrationsFolder });
      return { db, run, migrate, transaction: byHand(() => db, run), close: () => client.close() };
    },
  },
  {
    name: "Drizzle on postgres",
    nested: (tx, job) => tx.transaction(job),
    dialects: ["postgres"],
    async open(url) {
      const client = await postgresJs(url);
      return drizzleOn("postgres-js", client, () => client.end());
    },
  },
  {
    name: "Drizzle on PGlite",
    nested: (tx, job) => tx.transaction(job),
    dialects: ["postgres"],
    async open() {
      const client = await pglite();
      return drizzleOn("pglite", client, () => client.close());
    },
  },
  {
    name: "Kysely",
    nested: (tx, job) => job(tx.withSchema("other")),
    dialects: ALL,
    open(url, dialect) {
      const { Kysely, PostgresDialect, MysqlDialect, SqliteDialect, CamelCasePlugin, sql } = require("kysely");
      const dialects = {
        postgres: () => new PostgresDialect({ pool: pgPool(url) }),
        mysql: () => new MysqlDialect({ pool: require("mysql2").createPool(url) }),
        sqlite: () => new SqliteDialect({ database: new (require("libsql"))(pathOf(url)) }),
      };
      const db = new Kysely({ dialect: dialects[dialect](), plugins: [new CamelCasePlugin()] });
      const run = (tx, text) => sql.raw(text).execute(tx);
      return { db, run, transaction: (job) => db.transaction().execute(job), close: () => db.destroy() };
    },
  },
  {
    name: "Knex",
    nested: (tx, job) => tx.transaction(job),
    dialects: ALL,
    open(url, dialect) {
      // libsql has the interface of better-sqlite3, and needs no compiler.
      class OnLibsql extends require("knex/lib/dialects/better-sqlite3") {
        _driver() {
          return require("libsql");
        }
      }
      const client = { postgres: "pg", mysql: "mysql2", sqlite: OnLibsql }[dialect];
      const connection = dialect === "sqlite" ? { filename: pathOf(url) } : url;
      const db = require("knex")({ client, connection, useNullAsDefault: true });
      return {
        db,
        run: (tx, sql) => tx.raw(sql),
        transaction: (job) => db.transaction(job),
        close: () => db.destroy(),
      };
    },
  },
  {
    name: "TypeORM",
    nested: (tx, job) => tx.transaction(job),
    dialects: ALL,
    async open(url, type) {
      const onFile = () => ({ type: "better-sqlite3", driver: require("libsql"), database: pathOf(url) });
      const db = await new (require("typeorm").DataSource)(type === "sqlite" ? onFile() : { type, url }).initialize();
      const run = (tx, sql) => tx.query(sql);
      return { db, run, transaction: (job) => db.transaction(job), close: () => db.destroy() };
    },
  },
  {
    name: "Sequelize",
    nested: (transaction, job) => transaction.sequelize.transaction({ transaction }, job),
    dialects: ["postgres", "mysql"],
    open(url) {
      const db = new (require("sequelize").Sequelize)(url, { logging: false });
      const run = (transaction, sql) => db.query(sql, { transaction });
      return { db, run, transaction: (job) => db.transaction(job), close: () => db.close() };
    },
  },
  {
    name: "Prisma",
    nested: (tx, job) => tx.$transaction(job),
    dialects: ALL,
    open(url, dialect) {
      const adapters = {
        postgres: () => new (require("@prisma/adapter-pg").PrismaPg)({ connectionString: url }),
        mysql: () => new (require("@prisma/adapter-mariadb").PrismaMariaDb)(url),
        sqlite: () => new (require("@prisma/adapter-libsql").PrismaLibSql)({ url: `file:${pathOf(url)}` }),
      };
      const { PrismaClient } = require(`../node_modules/.clients/${dialect.replace("postgres", "postgresql")}/client`);
      const db = new PrismaClient({ adapter: adapters[dialect]() });
      const transaction = (job) => db.$transaction(job, { maxWait: 60_000, timeout: 60_000 });
      return { db, run: (tx, sql) => tx.$executeRawUnsafe(sql), transaction, close: () => db.$disconnect() };
    },
  },
  {
    name: "{ dialect, query }, which gives only rows",
    dialects: ALL,
    async open(url, dialect) {
      const session = await (await import("./sessions.js")).connect(url);
      const query = async (sql) => [await session.run(sql)].flat().filter((row) => row && !("affectedRows" in row));
      const run = (tx, sql) => tx.query(sql);
      return {
        db: { dialect, query },
        run,
        transaction: byHand(() => ({ dialect, query }), run),
        close: session.close,
      };
    },
  },
];
