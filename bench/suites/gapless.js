// A transaction that numbers and stores an invoice, beside the same transaction with a hand-written upsert.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gapless, installGapless } from "../../dist/esm/gapless/index.js";
import { MYSQL_ENGINES, startMysql } from "../../test/support/servers/mysql.js";
import { startPostgres } from "../../test/support/servers/postgres.js";

export const onlyWhenNamed = true;

const SCOPES = 10_000;
const series = gapless("invoices", { pattern: "INV-{seq:6+}", scoped: true });

/** `upsert` is the quickest plain way that each engine has: one statement, which also gives the number. */
const DRIVERS = {
  async postgres(url) {
    const tx = new (await import("pg")).default.Client(url);
    await tx.connect();
    const upsert =
      "INSERT INTO counters VALUES ($1, 1) ON CONFLICT (shop) DO UPDATE SET n = counters.n + 1 RETURNING n";
    return {
      tx,
      run: (sql) => tx.query(sql),
      upsert: async (shop) => (await tx.query(upsert, [shop])).rows[0].n,
      store: (...row) => tx.query("INSERT INTO invoices VALUES ($1, $2, $3)", row),
      close: () => tx.end(),
    };
  },
  async mysql(url) {
    const tx = await (await import("mysql2/promise")).createConnection(url);
    const upsert =
      "INSERT INTO counters VALUES (?, LAST_INSERT_ID(1)) ON DUPLICATE KEY UPDATE n = LAST_INSERT_ID(n + 1)";
    return {
      tx,
      run: (sql) => tx.query(sql),
      upsert: async (shop) => (await tx.query(upsert, [shop]))[0].insertId,
      store: (...row) => tx.query("INSERT INTO invoices VALUES (?, ?, ?)", row),
      close: () => tx.end(),
    };
  },
  async sqlite(url) {
    const tx = new (await import("libsql")).default(url.slice("sqlite:".length));
    tx.exec("PRAGMA busy_timeout = 30000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
    const upsert = "INSERT INTO counters VALUES (?, 1) ON CONFLICT (shop) DO UPDATE SET n = n + 1 RETURNING n";
    return {
      tx,
      run: async (sql) => tx.exec(sql),
      upsert: async (shop) => tx.prepare(upsert).all(shop)[0].n,
      store: async (...row) => tx.prepare("INSERT INTO invoices VALUES (?, ?, ?)").run(row),
      close: () => tx.close(),
    };
  },
};

const connect = (url) => DRIVERS[url.split(":")[0]](url);

async function invoicing({ url, scopes, concurrency }, numberOf) {
  const idle = await Promise.all(Array.from({ length: concurrency }, () => connect(url)));
  async function run() {
    const session = idle.pop();
    const [shop, payment] = [`shop${Math.floor(Math.random() * scopes)}`, crypto.randomUUID()];
    await session.run("BEGIN");
    await session.store(shop, await numberOf(session, shop, payment), payment);
    await session.run("COMMIT");
    idle.push(session);
  }
  return { run, concurrency, teardown: () => Promise.all(idle.map(({ close }) => close())) };
}

export const cases = {
  gapless: (args) => invoicing(args, async ({ tx }, scope, key) => (await series.issue(tx, { scope, key })).text),
  "hand-written upsert": (args) =>
    invoicing(args, async ({ upsert }, shop) => `OWN-${String(await upsert(shop)).padStart(6, "0")}`),
};

/** Every scope has had a number on both sides, as in a shop that is running. */
async function prepare(url) {
  const { tx, run, close } = await connect(url);
  await installGapless(tx);
  await run("CREATE TABLE counters (shop varchar(128) PRIMARY KEY, n bigint NOT NULL)");
  await run("CREATE TABLE invoices (shop varchar(128), number varchar(32), payment text, PRIMARY KEY (shop, number))");
  const shops = Array.from({ length: SCOPES }, (_, index) => `('shop${index}', 1)`);
  const table = `hapax${url.startsWith("postgres") ? "." : "_"}gapless_counters`;
  await run("BEGIN");
  await run(`INSERT INTO counters VALUES ${shops.join()}`);
  // Copies of one counter, which is far quicker than 10,000 calls.
  await series.issue(tx, { scope: "model" });
  await run(`INSERT INTO ${table}
    SELECT series, shop, period_start, parts, first_seq, last_seq, last_issued_ms, definition, call_id
    FROM ${table}, counters`);
  await run("COMMIT");
  await close();
}

async function mysqlDatabase(engine) {
  const server = await startMysql(engine, { "innodb-buffer-pool-size": "128M" });
  await server.query("CREATE DATABASE shop");
  return { url: `${server.url}/shop`, stop: server.stop };
}

function sqliteFile() {
  const folder = mkdtempSync(join(tmpdir(), "hapax-gapless-"));
  return { url: `sqlite:${join(folder, "shop.db")}`, stop: () => rmSync(folder, { recursive: true, force: true }) };
}

const ENGINES = [
  ["PostgreSQL", 8, () => startPostgres({ settings: { shared_buffers: "128MB" } })],
  ...MYSQL_ENGINES.map((engine) => [engine.name, 8, () => mysqlDatabase(engine)]),
  ["SQLite", 1, sqliteFile],
];

export default async function (bench) {
  for (const [name, concurrency, start] of ENGINES) {
    const { url, stop } = await start();
    bench.defer(stop);
    await prepare(url);
    for (const scopes of [1, SCOPES]) {
      await bench.compare({
        work: `Invoices on ${name}, ${scopes === 1 ? "one series" : "10,000 scopes"}, ${concurrency} at a time`,
        ours: "gapless",
        peers: { "hand-written upsert": url.startsWith("mysql") ? 0.5 : 0.6 },
        args: { url, scopes, concurrency },
        sliceMs: 400,
        rounds: bench.quick ? 3 : 7,
        warmUpMs: 2500,
      });
    }
  }
}
