// Strict order on one scope, as processes are added, against the one statement that an application would write itself.
import { createHapax } from "../../dist/esm/index.js";
import { storeFromUrl } from "../../dist/esm/stores/from-url.js";
import { startChild } from "../harness/child.js";

export const onlyWhenNamed = true;

const CASE_PROCESS = new URL("../harness/case-process.js", import.meta.url);
const TABLE = "CREATE TABLE counts (scope varchar(64) PRIMARY KEY, n bigint NOT NULL)";
const SCOPE = "shop-1";
const WARM_UP_CALLS = 5000;

/**
 * A process here makes a few hundred calls a second, and V8 has compiled their path only after some thousands. They are
 * made first, on a scope of its own.
 */
async function warmed(call, teardown) {
  for (let done = 0; done < WARM_UP_CALLS; done++) await call(`warm-${process.pid}`);
  return { run: () => call(SCOPE), teardown };
}

export const cases = {
  async hapax({ url }) {
    const hapax = createHapax({ store: await storeFromUrl(url), timeoutMs: 60_000, onEvent() {} });
    const { next } = hapax.sequence("orders", { scoped: true });
    return warmed((scope) => next({ scope }), hapax.close);
  },
  async "ON CONFLICT DO UPDATE"({ url }) {
    const pool = new (await import("pg")).default.Pool({ connectionString: url });
    const sql = "INSERT INTO counts VALUES ($1, 1) ON CONFLICT (scope) DO UPDATE SET n = counts.n + 1 RETURNING n";
    return warmed(
      (scope) => pool.query(sql, [scope]),
      () => pool.end(),
    );
  },
  async "ON DUPLICATE KEY UPDATE"({ url }) {
    const pool = (await import("mysql2/promise")).createPool({ uri: `${url}/shop`, trace: false });
    const sql = "INSERT INTO counts VALUES (?, LAST_INSERT_ID(1)) ON DUPLICATE KEY UPDATE n = LAST_INSERT_ID(n + 1)";
    return warmed(
      (scope) => pool.query(sql, [scope]),
      () => pool.end(),
    );
  },
  async INCR({ url }) {
    const client = await (await import("redis")).createClient({ url }).connect();
    return warmed(
      (scope) => client.incr(scope),
      () => client.destroy(),
    );
  },
};

/** `targets` are the least ratios, by the number of processes. */
async function loadEngines() {
  const { postgresMissing, startPostgres } = await import("../../test/support/servers/postgres.js");
  const { MYSQL_ENGINES, startMysql } = await import("../../test/support/servers/mysql.js");
  const { REDIS_ENGINES, startRedis } = await import("../../test/support/servers/redis.js");
  const [mysql, redis] = [MYSQL_ENGINES.find(({ name }) => name === "MySQL"), REDIS_ENGINES[0]];
  return [
    {
      name: "PostgreSQL",
      missing: postgresMissing,
      start: startPostgres,
      sql: TABLE,
      peer: "ON CONFLICT DO UPDATE",
      targets: { 1: 0.7, 4: 0.5, 8: 0.6 },
    },
    {
      ...mysql,
      start: () => startMysql(mysql),
      sql: `CREATE DATABASE shop; USE shop; ${TABLE}`,
      peer: "ON DUPLICATE KEY UPDATE",
      targets: { 8: 0.6 },
    },
    { ...redis, start: () => startRedis(redis), peer: "INCR", targets: { 8: 0.6 } },
  ];
}

const sum = (figures) => figures.reduce((total, figure) => total + figure, 0);

async function measure(bench, { name, peer, targets }, url, fleets) {
  const [warmUpMs, sliceMs, rounds] = bench.quick ? [500, 100, 5] : [1000, 150, 11];
  const slice = (children, ms) => Promise.all(children.map(({ ask }) => ask("slice", { ms })));
  for (const [name, children] of Object.entries(fleets)) {
    await Promise.all(children.map(({ ask }) => ask("setup", { suite: import.meta.url, name, args: { url } })));
    await slice(children, warmUpMs);
  }
  for (const [count, target] of Object.entries(targets)) {
    const work = `${name}: strict order on one scope, ${count} ${count === "1" ? "process" : "processes"}`;
    const totals = Array(Number(count)).fill(0);
    async function sample(name) {
      const rates = await slice(fleets[name].slice(0, totals.length), sliceMs);
      if (name === "hapax") for (const [index, rate] of rates.entries()) totals[index] += rate;
      return sum(rates);
    }
    await bench.compareBy({ work, ours: "hapax", peers: { [peer]: target }, sample, rounds });
    if (totals.length === 1) continue;
    const figure = (100 * Math.min(...totals) * totals.length) / sum(totals);
    bench.report({ work: `${work}: the slowest one, of an even share`, figure, unit: "%", target: 50 });
  }
}

export default async function (bench) {
  const wanted = process.env.HAPAX_BENCH_ENGINES?.toLowerCase().split(",");
  for (const engine of await loadEngines()) {
    if (wanted && !wanted.includes(engine.name.toLowerCase())) continue;
    if (engine.missing()) {
      bench.note(`Skipped: ${engine.missing()}.`);
      continue;
    }
    const server = await engine.start();
    const fleet = (name) => [name, Array.from({ length: 8 }, () => startChild(CASE_PROCESS, name))];
    const fleets = Object.fromEntries(["hapax", engine.peer].map(fleet));
    try {
      if (engine.sql) await server.query(engine.sql);
      await measure(bench, engine, server.url, fleets);
    } finally {
      await Promise.allSettled(Object.values(fleets).flatMap((children) => children.map(({ stop }) => stop())));
      await server.stop();
    }
  }
  bench.note(
    "Each process makes one call at a time. The server is on loopback and the same cores, and syncs every write.",
  );
}
