// Whole generators, in racing processes, on servers that are killed under them.
import { afterAll, beforeAll, expect, test } from "vitest";
import { createHapax, stripes } from "../../src/index.js";
import { mysqlTicketCounter } from "../../src/stores/mysql.js";
import { memoryStore } from "../../src/testing/memory-store.js";
import { closing, refusal } from "../support/calls.js";
import { temporaryFolder } from "../support/command.js";
import { describeUnless } from "../support/conformance.js";
import { startProxy } from "../support/proxy.js";
import { raceThrough, startRace } from "../support/race.js";
import { HOST } from "../support/servers/base.js";
import { createTickets, MYSQL_ENGINES, startMysql } from "../support/servers/mysql.js";

const fileStore = () => `sqlite:${temporaryFolder()}/records.db`;
const counterOn = (server, make, options) => ({ from: "hapax-id/mysql", make, args: [`${server.url}/app`, options] });
const stripe = (offset) => ({ "auto-increment-increment": 2, "auto-increment-offset": offset });

// The two engines are the two ticket servers.
describeUnless(MYSQL_ENGINES.map((engine) => engine.missing()).find(Boolean), "issuing on MariaDB and MySQL", () => {
  const servers = [];
  beforeAll(async () => {
    for (const [index, engine] of MYSQL_ENGINES.entries()) {
      servers.push(await startMysql(engine, stripe(index + 1)));
      await servers[index].query("CREATE DATABASE app");
    }
  });
  afterAll(() => Promise.all(servers.map((server) => server.stop())));

  const createStripes = (table) =>
    Promise.all(servers.map((server, n) => createTickets(server, `app.${table}`, n + 1)));

  for (const [index, { name }] of MYSQL_ENGINES.entries()) {
    test(`${name} as the store is killed under racing processes, and no ID repeats`, async ({ onTestFinished }) => {
      const server = servers[index];
      const { failures, events } = await raceThrough(server.restart, { onTestFinished, url: server.url });
      expect(failures.snowflake).toEqual([]);
      expect(events).not.toContain("store-rewound");
    });

    test(`${name} is killed under a ticket table and a max-id table, and no ID repeats`, async ({ onTestFinished }) => {
      const server = servers[index];
      await createTickets(server, "app.killed", index + 1);
      await server.query(`CREATE TABLE app.cosid (name VARCHAR(9) PRIMARY KEY, last_max_id BIGINT);
        INSERT INTO app.cosid VALUES ('a', 0)`);
      const counters = [
        counterOn(server, "mysqlTicketCounter", { table: "killed" }),
        counterOn(server, "mysqlMaxIdCounter", { convention: "cosid", key: "a" }),
      ];
      const options = { onTestFinished, url: fileStore(), kinds: ["strict"], processes: 2 };
      const races = await Promise.all(counters.map((counter) => startRace({ ...options, counter })));
      await server.restart();
      for (const race of races) race.add();
      for (const race of races) {
        await race.progress();
        expect((await race.finish()).failures.strict.filter((failure) => !/^STORE_UNAVAILABLE/.test(failure))).toEqual(
          [],
        );
      }
    });
  }

  test("two ticket servers, each killed in turn: issuing goes on", async ({ onTestFinished }) => {
    await createStripes("pair");
    const counter = servers.map((server) => counterOn(server, "mysqlTicketCounter", { table: "pair" }));
    const race = await startRace({ onTestFinished, url: fileStore(), kinds: ["sequence"], processes: 2, counter });
    for (const server of servers) {
      await server.kill();
      race.add();
      await race.progress({ calls: 100 });
      await server.start();
    }
    const { ids, failures } = await race.finish();
    expect(failures.sequence).toEqual([]);
    expect(new Set([...ids.sequence].map((id) => id % 2))).toEqual(new Set([0, 1]));
  });

  function sequenceOn(ports, table, options) {
    const hapax = closing(createHapax({ store: memoryStore(), timeoutMs: 20_000, onEvent() {} }));
    const counters = ports.map((port) => mysqlTicketCounter(`mysql://root@${HOST}:${port}/app`, { table }));
    return hapax.sequence(table, { counter: stripes(counters), as: "bigint", ...options });
  }
  const ports = () => servers.map(({ port }) => port);

  test("a ticket server that goes silent is passed over within the call", async ({ onTestFinished }) => {
    await createStripes("silent");
    const proxy = await startProxy(servers[0].port);
    onTestFinished(() => proxy.stop());
    const ids = sequenceOn([proxy.port, servers[1].port], "silent");
    await ids.next();
    proxy.goSilent();
    expect((await ids.take(50_000)).at(-1) % 2n).toBe(0n);
  });

  test("strict order is refused with stripes", async () => {
    await createStripes("strictly");
    const ids = sequenceOn(ports(), "strictly", { order: "strict" });
    await expect(ids.next()).rejects.toMatchObject(refusal("INVALID_OPTION", "stripes"));
  });

  test("a ticket server that lost its offset in a restart gives no number of the other stripe", async () => {
    await createStripes("lost");
    const ids = sequenceOn(ports(), "lost");
    await ids.next();
    for (const name of Object.keys(stripe(1))) delete servers[0].settings[name];
    await servers[0].restart();
    await servers[1].kill();
    await expect(ids.take(50_000)).rejects.toMatchObject(refusal("STORE_CORRUPT", "an offset of 1"));
  });
});
