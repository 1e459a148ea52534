// In a ring of pairs, every engine is once the store and once the witness.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { createAdmin } from "../../src/admin/index.js";
import { createHapax } from "../../src/index.js";
import { storeFromUrl } from "../../src/stores/from-url.js";
import { listed } from "../../src/testing/conformance/trial.js";
import { closing, expectDistinct, refusal, soon } from "../support/calls.js";
import { consulMissing, startConsul } from "../support/servers/consul.js";
import { etcdMissing, startEtcd } from "../support/servers/etcd.js";
import { mongodbMissing, startMongodb } from "../support/servers/mongodb.js";
import { MYSQL_ENGINES, startMysql } from "../support/servers/mysql.js";
import { postgresMissing, startPostgres } from "../support/servers/postgres.js";
import { REDIS_ENGINES, startRedis } from "../support/servers/redis.js";
import { startZookeeper, zookeeperMissing } from "../support/servers/zookeeper.js";

async function startSqlite() {
  const folder = mkdtempSync(join(tmpdir(), "hapax-pairs-"));
  return { url: `sqlite:${join(folder, "ids.db")}`, stop: () => rmSync(folder, { recursive: true, force: true }) };
}

const ENGINES = [
  { name: "SQLite", missing() {}, start: startSqlite },
  { name: "PostgreSQL", missing: postgresMissing, start: startPostgres },
  ...MYSQL_ENGINES.map((engine) => ({ ...engine, start: () => startMysql(engine) })),
  ...REDIS_ENGINES.map((engine) => ({ ...engine, start: () => startRedis(engine) })),
  { name: "etcd", missing: etcdMissing, start: startEtcd },
  { name: "ZooKeeper", missing: zookeeperMissing, start: startZookeeper },
  { name: "Consul", missing: consulMissing, start: startConsul },
  { name: "MongoDB", missing: mongodbMissing, start: () => startMongodb({ isStandalone: true }) },
];

const servers = new Map();
afterAll(() => Promise.allSettled([...servers.values()].map(async (starting) => (await starting).stop())));

async function storeOn(engine, prefix, host = "127.0.0.1") {
  if (!servers.has(engine)) servers.set(engine, engine.start());
  const { url } = await servers.get(engine);
  return closing(await storeFromUrl(`${url.replace("127.0.0.1", host)}?prefix=${prefix}`));
}

async function issue(stores) {
  const hapax = createHapax({ ...stores, timeoutMs: 30_000, onEvent() {} });
  try {
    return [
      `snowflake ${await hapax.snowflake("ids").next()}`,
      `sequence ${await hapax.sequence("orders").next()}`,
      `serial ${await hapax.serial("tickets", { pattern: "T-{seq:6}" }).next()}`,
      `versions ${await hapax.versions("inbox").next("key")}`,
    ];
  } finally {
    await hapax.close();
  }
}

async function operate(stores, operation) {
  const admin = createAdmin({ ...stores, timeoutMs: 30_000, onEvent() {} });
  await admin[operation]().finally(admin.close);
}

// These come first, since all prefixes share one table.
for (const first of ENGINES) {
  test(`${first.name}, while empty, is left so under autoCreate: false, and serves once it is filled`, async ({
    skip,
  }) => {
    if (first.missing()) skip(first.missing());
    const [store, other, creating] = await Promise.all([1, 2, 3].map(() => storeOn(first, "empty")));
    const options = { timeoutMs: 30_000, onEvent() {} };
    const ids = closing(createHapax({ store, autoCreate: false, ...options })).sequence("sequence");
    const hasTable = !["Redis", "Valkey", "etcd", "Consul"].includes(first.name);
    await expect(ids.next()).rejects.toMatchObject(
      refusal("UNKNOWN_GENERATOR", hasTable ? "is empty" : "hapax create"),
    );
    if (hasTable) await expect(other.open(soon(), false)).rejects.toMatchObject({ code: "UNKNOWN_GENERATOR" });
    else expect(await listed(other, "")).toEqual([]);
    const filling = createHapax({ store: creating, ...options });
    await filling.sequence("sequence").next();
    await filling.close();
    expect(await ids.next()).toBe("2");
  });
}

for (const [index, first] of ENGINES.entries()) {
  const second = ENGINES[(index + 1) % ENGINES.length];

  test(`${first.name}, with ${second.name} as its witness`, async ({ skip }) => {
    const reason = first.missing() ?? second.missing();
    if (reason) skip(reason);
    const [store, witness] = await Promise.all([storeOn(first, "store"), storeOn(second, "witness")]);
    const ids = await issue({ store, witness });
    await operate({ store, witness }, "syncWitness");
    // An empty one takes the place of each in turn.
    const [newStore, newWitness] = [await storeOn(first, "new-store"), await storeOn(second, "new-witness")];
    ids.push(...(await issue({ store: newStore, witness })));
    await operate({ store: newStore, witness }, "removeWitness");
    ids.push(...(await issue({ store: newStore, witness: newWitness })));
    expectDistinct(ids);
    expect(await newWitness.read("sequence/orders", soon())).toBe(await newStore.read("sequence/orders", soon()));
  });

  test(`${first.name} is refused as its own witness, under any name`, async ({ skip }) => {
    if (first.missing()) skip(first.missing());
    for (const host of ["localhost", "127.0.0.1"]) {
      const stores = { store: await storeOn(first, "itself"), witness: await storeOn(first, "itself", host) };
      await expect(issue(stores)).rejects.toThrow("The witness is the store itself");
    }
  });
}
