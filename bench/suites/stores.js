// What each engine costs: nothing on the hot path, and a swap at each renewal, strict call and start.
import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createHapax } from "../../dist/esm/index.js";
import { storeFromUrl } from "../../dist/esm/stores/from-url.js";
import { memoryStore } from "../../dist/esm/testing/index.js";
import { borrowed, STORES, startFleet } from "../evidence/fleet.js";
import { median } from "../harness/measure.js";

export const onlyWhenNamed = true;

const LANES = 64;
/** A third of the default `aheadMs`. */
const RENEWAL_SECONDS = 10 / 3;
const OPTIONS = { timeoutMs: 120_000, onEvent() {} };

async function issuing(store, kind) {
  const hapax = createHapax({ store, ...OPTIONS });
  const generator = hapax[kind](`issuing-${kind}`);
  await hapax.ready();
  return { run: () => generator.next(), teardown: () => hapax.close() };
}

export const cases = {
  engine: async ({ url, kind }) => issuing(await storeFromUrl(url), kind),
  "memory store": ({ kind }) => issuing(memoryStore(), kind),
};

/** For each engine: why it cannot run, if so, and how to start it. */
async function loadEngines() {
  const files = ["postgres", "mysql", "redis", "etcd", "zookeeper", "consul", "mongodb"];
  const servers = Object.assign(
    {},
    ...(await Promise.all(files.map((file) => import(`../../test/support/servers/${file}.js`)))),
  );
  const mariadb = servers.MYSQL_ENGINES.find(({ name }) => name === "MariaDB");
  const redis = servers.REDIS_ENGINES.find(({ name }) => name === "Redis");
  function startSqlite() {
    const folder = mkdtempSync(join(tmpdir(), "hapax-bench-"));
    return { url: `sqlite:${join(folder, "hapax.db")}`, stop: () => rmSync(folder, { recursive: true, force: true }) };
  }
  return {
    SQLite: [undefined, startSqlite],
    PostgreSQL: [servers.postgresMissing(), servers.startPostgres],
    MariaDB: [mariadb.missing(), () => servers.startMysql(mariadb)],
    Redis: [redis.missing(), () => servers.startRedis(redis)],
    etcd: [servers.etcdMissing(), servers.startEtcd],
    ZooKeeper: [servers.zookeeperMissing(), servers.startZookeeper],
    Consul: [servers.consulMissing(), servers.startConsul],
    MongoDB: [servers.mongodbMissing(), servers.startMongodb],
  };
}

/** Repeats each call, all side by side, for `ms`, after a third of that to warm up. */
async function drive(calls, ms) {
  async function repeat(forMs) {
    const startMs = performance.now();
    const times = [];
    async function lane(call) {
      for (let beforeMs = performance.now(); beforeMs < startMs + forMs; beforeMs = performance.now()) {
        await call();
        times.push(performance.now() - beforeMs);
      }
    }
    await Promise.all(calls.map(lane));
    return { rate: (times.length * 1000) / (performance.now() - startMs), medianMs: median(times) };
  }
  await repeat(ms / 3);
  return repeat(ms);
}

/** A function that swaps one record of its own, of about a worker record's size. */
function swapper(store, signal) {
  const key = `bench/${randomUUID()}`;
  let value;
  return async () => {
    const next = randomUUID().repeat(4);
    if (!(await store.swap(key, value, next, signal))) throw new Error("A swap with no rival was refused.");
    value = next;
  };
}

async function measureStores(report, stores, ms) {
  const { signal } = new AbortController();
  setMaxListeners(0, signal);
  for (const store of stores) await store.open(signal);
  report("swap, median", (await drive([swapper(stores[0], signal)], ms)).medianMs, "ms");

  const hapax = createHapax({ store: borrowed(stores[0]), ...OPTIONS });
  const strict = hapax.sequence("strict", { order: "strict" });
  for (const callers of [1, LANES]) {
    const { rate } = await drive(
      Array(callers).fill(() => strict.next()),
      ms,
    );
    report(`strict order, ${callers} at a time`, rate);
  }
  await hapax.close();

  const renewals = Array.from({ length: LANES }, (_, lane) => {
    const store = stores[lane % STORES];
    const swap = swapper(store, signal);
    return () => store.now(signal).then(swap);
  });
  const { rate } = await drive(renewals, ms);
  report("renewals", rate);
  report("snowflakes carried at half load", Math.floor((rate * RENEWAL_SECONDS) / 2), "");

  const { seconds, failed, close } = await startFleet(stores, 1000);
  await close();
  report("1,000 snowflakes start", seconds, "s");
  report("calls that failed meanwhile", failed, "", { target: 0, atMost: true });
}

export default async function (bench) {
  const wanted = process.env.HAPAX_BENCH_ENGINES?.toLowerCase().split(",");
  for (const [name, [missing, start]] of Object.entries(await loadEngines())) {
    if (wanted && !wanted.includes(name.toLowerCase())) continue;
    if (missing) {
      bench.note(`Skipped: ${missing}.`);
      continue;
    }
    const { url, stop } = await start();
    const stores = await Promise.all(Array.from({ length: STORES }, () => storeFromUrl(url)));
    try {
      for (const kind of ["snowflake", "sequence"]) {
        const work = `${name}: ${kind} next()`;
        await bench.compare({ work, ours: "engine", peers: { "memory store": 0.9 }, args: { url, kind } });
      }
      const report = (work, figure, unit, goal) => bench.report({ work: `${name}: ${work}`, figure, unit, ...goal });
      await measureStores(report, stores, bench.quick ? 200 : 900);
    } finally {
      await Promise.all(stores.map((store) => store.close()));
      await stop();
    }
  }
  bench.note("Each engine is one server on loopback that syncs every write, on the same cores as its clients.");
  bench.note(
    `A renewal reads the store's clock and swaps. A snowflake does one every ${RENEWAL_SECONDS.toFixed(1)} s.`,
  );
  bench.note(
    `The 1,000 snowflakes have one name, the default timeoutMs and an instance each. These share ${STORES} store objects, and so ${STORES} semaphores.`,
  );
  bench.note("HAPAX_BENCH_ENGINES=etcd,redis runs only those.");
}
