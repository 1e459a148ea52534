import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { createHapax } from "../../src/index.js";
import { postgresSequenceCounter } from "../../src/stores/postgres.js";
import { memoryStore } from "../../src/testing/memory-store.js";
import { describeUnless } from "../support/conformance.js";
import { raceThrough, startRace } from "../support/race.js";
import { waitFor } from "../support/servers/base.js";
import {
  pgbouncerMissing,
  postgresMissing,
  query,
  startPgbouncer,
  startPostgres,
} from "../support/servers/postgres.js";

const CARELESS = { synchronous_commit: "off", wal_writer_delay: "10s" };
const counterOf = (make, ...args) => ({ from: "hapax-id/postgres", make, args });

/** Calls nextval as any application would, until the returned function is called, which gives its numbers. */
function startPlainUser(url, sequence) {
  const numbers = [];
  let isOver = false;
  const drawing = (async () => {
    while (!isOver || numbers.length <= 1000) {
      const rows = await query(url, "SELECT nextval($1) FROM generate_series(1, 200)", [sequence]);
      numbers.push(...rows.map(({ nextval }) => nextval));
    }
  })();
  return async () => {
    isOver = true;
    await drawing;
    return numbers;
  };
}

describeUnless(postgresMissing(), "PostgreSQL under load", () => {
  let server;
  beforeAll(async () => {
    server = await startPostgres({ settings: CARELESS });
  });
  afterAll(() => server?.stop());

  async function raceBesideNextval(url, sequence, kinds) {
    const stopPlainUser = startPlainUser(url, sequence);
    onTestFinished(stopPlainUser);
    const counter = counterOf("postgresSequenceCounter", url, { sequence });
    const race = await startRace({ url, kinds, counter, onTestFinished });
    await race.progress({ calls: 100 });
    const { ids, failures } = await race.finish();
    const plain = await stopPlainUser();
    expect(Object.values(failures).flat()).toEqual([]);
    expect(plain.length).toBeGreaterThan(1000);
    const all = [plain, ...Object.values(ids).map((set) => [...set])].flat();
    expect(new Set(all).size).toBe(all.length);
  }

  test("a plain nextval user beside Hapax gets other numbers", async () => {
    await server.query("CREATE SEQUENCE shared INCREMENT 3");
    await raceBesideNextval(server.url, "shared", ["sequence", "strict"]);
  });

  describeUnless(pgbouncerMissing(), "behind PgBouncer", () => {
    test("lower numbers from the caches of changing connections are skipped", async () => {
      const bouncer = await startPgbouncer(server);
      onTestFinished(() => bouncer.stop());
      await server.query("CREATE SEQUENCE cached CACHE 1000");
      await raceBesideNextval(bouncer.url, "cached", ["sequence"]);
    });
  });

  test("strict order is refused with a cache, and a sequence that is set back stops its generator", async () => {
    await server.query("CREATE SEQUENCE lazy CACHE 2; CREATE SEQUENCE rewound");
    const hapax = createHapax({ store: memoryStore(), onEvent() {} });
    onTestFinished(() => hapax.close());
    const strict = (sequence) =>
      hapax.sequence(sequence, { order: "strict", counter: postgresSequenceCounter(server.url, { sequence }) });
    await expect(strict("lazy").next()).rejects.toMatchObject({ code: "INVALID_OPTION" });
    const numbers = strict("rewound");
    expect(await numbers.take(3)).toEqual(["1", "2", "3"]);
    await server.query("ALTER SEQUENCE rewound RESTART");
    await expect(numbers.next()).rejects.toMatchObject({ code: "STORE_CORRUPT" });
  });

  test.for([
    ["postgresSequenceCounter", { sequence: "crashing" }, "CREATE SEQUENCE crashing"],
    [
      "postgresMaxIdCounter",
      { convention: "leaf", key: "a" },
      "CREATE TABLE leaf_alloc AS SELECT 'a' AS biz_tag, 1::bigint AS max_id",
    ],
  ])("%s repeats nothing when the server is killed and restarted", async ([make, options, create]) => {
    await server.query(create);
    const counter = counterOf(make, server.url, options);
    const race = { url: server.url, kinds: ["sequence", "strict"], counter, onTestFinished };
    const { ids, failures } = await raceThrough(() => server.restart(), race);
    expect(failures).toEqual({ sequence: [], strict: [] });
    expect([...ids.strict].filter((id) => ids.sequence.has(id))).toEqual([]);
  });

  test("a failover to a synchronous standby repeats nothing, and fails no snowflake call", async () => {
    const primary = await startPostgres({ settings: CARELESS });
    onTestFinished(() => primary.stop());
    await primary.query("CREATE SEQUENCE numbers");
    const standby = await startPostgres({ standbyOf: primary, settings: { cluster_name: "east" } });
    onTestFinished(() => standby.stop());
    await primary.query("ALTER SYSTEM SET synchronous_standby_names = 'east'");
    await primary.query("SELECT pg_reload_conf()");
    const synchronous = "SELECT FROM pg_stat_replication WHERE sync_state = 'sync'";
    await waitFor("the standby to be synchronous", async () => (await primary.query(synchronous)).length);

    const url = `${primary.url.replace("@", `@${standby.host}:${standby.port},`)}?acceptRisk=failover`;
    const counter = counterOf("postgresSequenceCounter", url, { sequence: "numbers" });
    const races = await Promise.all([
      startRace({ url, onTestFinished }),
      startRace({ url, kinds: ["strict"], counter, processes: 2, onTestFinished }),
    ]);
    await primary.kill();
    await waitFor("a renewal to fail", () => races[0].racers.every(({ events }) => events.includes("degraded")));
    await standby.query("SELECT pg_promote()");
    for (const race of races) race.add();
    await Promise.all(races.map((race) => race.progress()));
    await waitFor("a renewal", () => races[0].racers.slice(0, -1).every(({ events }) => events.includes("recovered")));
    const [{ failures, events }] = await Promise.all(races.map((race) => race.finish()));
    expect(failures.snowflake).toEqual([]);
    expect(events).not.toContain("store-rewound");
    expect(events).not.toContain("store-risk");
  });
});
