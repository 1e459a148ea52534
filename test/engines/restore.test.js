// A database is dropped, made again and restored with its engine's own tools, beside running processes.
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { createAdmin } from "../../src/admin/index.js";
import { createHapax } from "../../src/index.js";
import { storeFromUrl } from "../../src/stores/from-url.js";
import { closing, expectDistinct, failureOf, refusal, soon } from "../support/calls.js";
import { describeUnless } from "../support/conformance.js";
import { startProxy } from "../support/proxy.js";
import { startRace } from "../support/race.js";
import { HOST, waitFor } from "../support/servers/base.js";
import { mongodbMissing, startMongodb } from "../support/servers/mongodb.js";
import { MYSQL_ENGINES, startMysql } from "../support/servers/mysql.js";
import { postgresMissing, query, startPostgres } from "../support/servers/postgres.js";
import { tool, toolMissing } from "../support/servers/tools.js";

const WAITING = refusal("STORE_UNAVAILABLE", "restore may be under way");
const KEPT = JSON.stringify({ format: 1, revision: 1 });

/** `dump` gives the steps that drop and restore the database `shop`. Each fails if its tool meets any conflict. */
const ENGINES = [
  {
    name: "PostgreSQL",
    missing: () => postgresMissing() ?? toolMissing("psql"),
    async start() {
      const server = await startPostgres();
      await server.query("CREATE DATABASE shop");
      await server.query("CREATE ROLE app LOGIN PASSWORD 'pw'");
      const owner = server.url.replace(/postgres$/, "shop");
      const store = await storeFromUrl(owner);
      await store.open(soon()).finally(() => store.close());
      await query(owner, "GRANT USAGE ON SCHEMA hapax TO app; GRANT SELECT, INSERT, UPDATE ON hapax.records TO app");
      // The idle process could make the table again, and the busy ones lose their rights with it.
      return { server, url: owner, busyUrl: owner.replace("postgres@", "app:pw@") };
    },
    async dump({ server, url }) {
      const text = String((await tool("pg_dump", [url])).stdout).replace(/^\\(un)?restrict .*/gm, "");
      const parts = text.split(/^(?=COPY |ALTER TABLE ONLY |GRANT USAGE )/m);
      expect(parts).toHaveLength(4);
      return [
        () => server.query("DROP DATABASE shop WITH (FORCE)"),
        () => server.query("CREATE DATABASE shop"),
        ...parts.map((part) => () => tool("psql", ["-X", "-v", "ON_ERROR_STOP=1", url], part)),
      ];
    },
  },
  ...MYSQL_ENGINES.map((engine) => ({
    name: engine.name,
    missing: () => engine.missing() ?? toolMissing("mariadb-dump"),
    async start() {
      const server = await startMysql(engine);
      return { server, url: `${server.url}?schema=shop` };
    },
    async dump({ server }) {
      const login = ["--no-defaults", "--skip-ssl", "-h", HOST, "-P", String(server.port), "-u", "root"];
      const dump = async (flag) => (await tool("mariadb-dump", [...login, flag, "shop"])).stdout;
      const parts = [await dump("--no-data"), await dump("--no-create-info")];
      return [
        () => server.query("DROP DATABASE shop"),
        () => server.query("CREATE DATABASE shop"),
        ...parts.map((part) => () => tool("mariadb", [...login, "shop"], part)),
      ];
    },
  })),
  {
    name: "MongoDB",
    missing: () => mongodbMissing() ?? toolMissing("mongorestore"),
    async start() {
      const server = await startMongodb();
      return { server, url: `${server.url}/shop` };
    },
    async dump({ server, url }) {
      const { stdout } = await tool("mongodump", ["--uri", url, "--archive"]);
      return [
        () => server.command({ dropDatabase: 1 }, { database: "shop" }),
        () => tool("mongorestore", ["--uri", server.url, "--archive", "--stopOnError"], stdout),
      ];
    },
  },
];

for (const engine of ENGINES) {
  describeUnless(engine.missing(), `a restore of ${engine.name}`, () => {
    let place;
    beforeAll(async () => {
      place = await engine.start();
    });
    afterAll(() => place?.server.stop());

    const start = async (store) =>
      closing(createHapax({ store: store ?? (await storeFromUrl(place.url)), timeoutMs: 60_000, onEvent() {} }));

    const operate = async (url = place.url) =>
      closing(createAdmin({ store: await storeFromUrl(url), timeoutMs: 60_000, onEvent() {} }));

    test("an open store makes nothing again, on any call or connection, and goes on afterwards", async () => {
      const store = closing(await storeFromUrl(place.url));
      await store.open(soon());
      await store.swap("kept", undefined, KEPT, soon());
      const [drop, ...restore] = await engine.dump(place);
      await drop();
      try {
        // The first call may only find that its connection has ended.
        await store.read("kept", soon()).catch(() => {});
        expect(await failureOf(store.swap("kept", undefined, "0", soon()))).toMatchObject(WAITING);
        expect(await failureOf(store.read("kept", soon()))).toMatchObject(WAITING);
        await store.close();
        expect(await failureOf(store.open(soon()))).toMatchObject(WAITING);
      } finally {
        for (const step of restore) await step();
      }
      expect(await store.read("kept", soon())).toBe(KEPT);
    });

    test("beside an idle snowflake and busy processes it succeeds, and no ID repeats", async () => {
      const earlier = await start();
      await earlier.sequence("orders").take(5000);
      await earlier.close();
      const store = await storeFromUrl(place.url);
      const spies = ["now", "read", "swap"].map((method) => vi.spyOn(store, method));
      const calls = () => spies.flatMap((spy) => spy.mock.calls).length;
      const idle = (await start(store)).snowflake("idle", { aheadMs: 1000 });
      const before = await idle.take(100);
      const busy = { url: place.busyUrl ?? place.url, snowflake: { aheadMs: 1000 } };
      const race = await startRace({ onTestFinished, processes: 2, ...busy });

      // A dump that lacks their last reservations would need a margin.
      for (const racer of race.racers) racer.pause();
      const [drop, ...restore] = await engine.dump(place);
      await drop();
      for (const racer of race.racers) racer.resume();
      for (const step of restore) {
        const seen = calls();
        await waitFor("the idle snowflake to try the store", () => calls() > seen + 1);
        await step();
      }

      const admin = await operate();
      await admin.accept().catch(() => admin.accept());
      expect(Number(await (await start()).sequence("orders").next())).toBeGreaterThan(5000);
      race.add();
      await race.progress();
      const { failures } = await race.finish();
      for (const failure of Object.values(failures).flat()) expect(failure).toMatch(/^STORE_(UNAVAILABLE|CHANGED)/);
      expectDistinct([...before, ...(await idle.take(100))]);
    }, 120_000);

    test("one that loses writes stops a running count and a new one, until it is recovered", async () => {
      const running = (await start()).code("cards", { length: 8 });
      const strict = (await start()).sequence("strict", { order: "strict" });
      const issued = [await running.next(), await strict.next()];
      const steps = await engine.dump(place);
      issued.push(await strict.next(), await (await start()).code("cards").next());
      for (const step of steps) await step();
      const later = (await start()).code("cards");
      for (const { next } of [strict, later]) expect(await failureOf(next())).toMatchObject({ code: "STORE_CHANGED" });
      await (await operate()).recover({ margin: 10_000, apply: true });
      expectDistinct([...issued, await strict.next(), await later.next(), await running.next()]);
    }, 120_000);

    if (engine.name !== "PostgreSQL") return;

    test("a raise and a retirement from 30 ms away land on a busy count", async () => {
      const proxy = await startProxy(place.server.port, { delayMs: 30 });
      onTestFinished(() => proxy.stop());
      const admin = await operate(place.url.replace(`:${place.server.port}`, `:${proxy.port}`));
      const busy = (await start()).sequence("busy", { scoped: true });
      let last = await busy.next({ scope: "a" });
      const ended = failureOf(
        (async () => {
          for (;;) last = await busy.next({ scope: "a" });
        })(),
      );
      await admin.raise("busy", { to: 1e9, scope: "a" });
      await admin.retire("busy");
      expect([(await ended).code, Number(last) >= 1e9]).toEqual(["SEALED", true]);
    });

    test("a table that is emptied between two instances is a new store", async () => {
      for (let round = 0; round < 2; round++) {
        await query(place.url, "TRUNCATE hapax.records");
        const hapax = await start();
        expect(await hapax.sequence("orders").next().finally(hapax.close)).toBe("1");
      }
    });
  });
}
