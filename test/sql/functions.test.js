import { expect, onTestFinished, test } from "vitest";
import { doctor } from "../../src/admin/doctor.js";
import { move } from "../../src/admin/move.js";
import { raise } from "../../src/admin/raise.js";
import { recover } from "../../src/admin/recover.js";
import { retire, unretire } from "../../src/admin/retire.js";
import { encodeExtras, resolveLayout } from "../../src/formats/layout.js";
import { decodeSnowflake, snowflakeRange } from "../../src/formats/snowflake.js";
import { LOCK_CLASS } from "../../src/sql/functions.js";
import { snowflakeMigration } from "../../src/sql/migration.js";
import { describeUnless } from "../support/conformance.js";
import { waitFor } from "../support/servers/base.js";
import { pgbouncerMissing, postgresMissing, startPgbouncer } from "../support/servers/postgres.js";
import { timeOf, useDatabases, workerOf } from "./support.js";

const many = async (db, count) =>
  (await db.rows(`SELECT hapax.app_next() AS id FROM generate_series(1, ${count})`)).map(({ id }) => BigInt(id));
const rises = (ids) => ids.every((id, index) => index === 0 || id > ids[index - 1]);

describeUnless(postgresMissing(), "the functions", () => {
  const database = useDatabases();
  const migrated = async (options) => {
    const db = await database();
    await db.migrate("app", options);
    return db;
  };

  test.for([
    [{}, { worker: 1023 }],
    [{ layout: "int53" }, { worker: 127 }],
    [{ layout: "sonyflake" }, { machine: 65535 }],
    [{ layout: "baidu", epoch: "2025-01-01" }, { worker: 2 ** 22 - 1 }],
    [{ layout: "time:47,sequence:16", epoch: "1960-01-01" }, {}],
    [{ layout: "time:12,worker:3,sequence:40", tickMs: 86_400_000 }, { worker: 7 }],
    [
      { layout: "region:2,time:41,sequence:3,rack:4,worker:9", fields: { region: "2", rack: "9" } },
      { region: 2, rack: 9, worker: 511 },
    ],
  ])("agree with the library on %j", async ([options, fields]) => {
    const db = await migrated(options);
    const layout = resolveLayout(options);
    const began = Date.now();
    const ids = await many(db, 3000);
    expect(rises(ids)).toBe(true);
    const readings = ids.map((id) => decodeSnowflake(layout, id));
    expect(readings[0].unixMs).toBeGreaterThan(began - layout.tickMs - 1);
    expect(readings[0].unixMs).toBeLessThanOrEqual(Date.now() + layout.tickMs);
    for (const reading of [readings[0], readings.at(-1)])
      for (const [name, value] of Object.entries(fields)) expect(Number(reading.fields[name])).toBe(value);

    await db.query("SET TimeZone = 'Asia/Kathmandu'");
    const times = await db.rows("SELECT hapax.app_time(id) AS time FROM unnest($1::bigint[]) id", [ids]);
    expect(times.map(({ time }) => time.getTime())).toEqual(readings.map(({ unixMs }) => unixMs));
    const moments = Array.from({ length: 1200 }, (_, step) => new Date(readings[0].unixMs - 100 + step));
    const bounds = await db.rows("SELECT hapax.app_first_at(t) AS id FROM unnest($1::timestamptz[]) t", [moments]);
    const extras = encodeExtras(layout, options.fields);
    expect(bounds.map(({ id }) => BigInt(id))).toEqual(
      moments.map((from) => snowflakeRange(layout, { from, to: began + 2e8 }, extras).gte),
    );
  });

  test("a bound holds for any time, and a null stays one", async () => {
    const db = await migrated();
    const times = ["-infinity", "2001-01-01Z", "2025-01-01 00:00:00.000001Z", "2500-01-01Z", "infinity", null];
    const bounds = await db.rows("SELECT hapax.app_first_at(t) AS id FROM unnest($1::timestamptz[]) t", [times]);
    const last = String(2n ** 63n - 1n);
    expect(bounds.map(({ id }) => id)).toEqual(["0", "0", String(2 ** 22), last, last, null]);
    expect(await db.value("SELECT hapax.app_time(NULL)")).toBe(null);
  });

  test("a query on those bounds uses the index, and only the partitions that it needs", async () => {
    const db = await migrated();
    const partition = (month) => `CREATE TABLE events_${month} PARTITION OF events
      FOR VALUES FROM (hapax.app_first_at('2025-${month}-01Z')) TO (hapax.app_first_at('2025-${month + 1}-01Z'));`;
    await db.query(`CREATE TABLE events (id bigint PRIMARY KEY, body text) PARTITION BY RANGE (id);
      ${[1, 2, 3].map(partition).join("")}
      INSERT INTO events SELECT hapax.app_first_at(t) FROM generate_series(timestamptz '2025-01-01Z', '2025-03-31Z', '5 min') t;
      CREATE INDEX ON events (hapax.app_time(id));
      ANALYZE events`);
    // The second is known only when the query starts, as now() is.
    for (const from of ["timestamptz '2025-02-10Z'", "now() - (now() - '2025-02-10Z')"]) {
      const where = `id >= hapax.app_first_at(${from}) AND id < hapax.app_first_at(${from} + interval '1 hour')`;
      const plan = (await db.rows(`EXPLAIN SELECT * FROM events WHERE ${where}`)).flatMap(Object.values).join("\n");
      expect(plan).toMatch(/Index Scan (using|on) events_2_pkey/);
      expect(plan).not.toMatch(/on events_[13]|Seq Scan/);
      expect(await db.value(`SELECT count(*) FROM events WHERE ${where}`)).toBe("12");
    }
  });

  test("the time follows the clock after a quiet spell, and the low bits are even", async () => {
    const db = await migrated();
    const remainders = new Set();
    for (let call = 0; call < 150; call++) {
      await db.query("SELECT pg_sleep(0.002)");
      const began = Date.now();
      const id = await db.next();
      expect(timeOf(id)).toBeGreaterThanOrEqual(began - 1);
      remainders.add(id % 4n);
    }
    expect(remainders.size).toBe(4);
  });

  test("a call waits for no open transaction: not a caller's, a writer's of the records, or a migration's", async () => {
    const db = await migrated();
    const open = await db.another();
    await open.query("BEGIN; SELECT hapax.app_next(), pg_sleep(0.003); SELECT hapax.app_next()");
    expect(await db.value("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'")).toBe("0");
    await open.query("UPDATE hapax.records SET value = value");
    await open.query(await snowflakeMigration("app"));
    await db.query("SET lock_timeout = '1ms'; SELECT pg_sleep(0.003)");
    expect(rises(await many(db, 5000))).toBe(true);
  });

  test("a raise of the shift waits only for a call that is raising the same value", async () => {
    const db = await migrated();
    const other = await db.another();
    const lockShift = `SELECT pg_advisory_lock(${LOCK_CLASS}, hashint8(last_value) | 1) FROM hapax.app_shift`;
    const late = "SELECT pg_sleep(0.003); SELECT hapax.app_next()";
    await db.query("SET lock_timeout = '1ms'");
    await other.query(lockShift);
    await expect(db.query(late)).rejects.toMatchObject({ code: "55P03" });
    await other.query(late);
    expect(BigInt(await db.value(late))).toBeGreaterThan(0n);
  });

  test("no rollback brings an ID back, even far ahead of the clock", async () => {
    const db = await migrated();
    await raise(db.registry(), "app", { to: Date.now() + 3_600_000 });
    const ids = [];
    for (const ending of ["ROLLBACK", "ROLLBACK TO s; COMMIT", "COMMIT"]) {
      await db.query("BEGIN; SAVEPOINT s");
      ids.push(...(await many(db, 10)));
      await db.query(ending);
    }
    expect(rises(ids)).toBe(true);
  });

  test("raise moves it up, retire stops it and --undo lets it go on, also where it is ahead of the clock", async () => {
    const db = await migrated();
    const registry = db.registry();
    for (const hours of [1, 2]) {
      const to = Date.now() + hours * 3_600_000;
      await raise(registry, "app", { to });
      const id = await db.next();
      expect(timeOf(id)).toBeGreaterThan(to);
      await retire(registry.records, "app");
      await expect(db.next()).rejects.toThrow(/"app" has been retired.*SEALED/);
      await unretire(registry.records, "app");
      expect(await db.next()).toBeGreaterThan(id);
    }
  });

  test("recover moves it up, and leaves it its worker", async () => {
    const db = await migrated();
    const began = Date.now();
    await recover(db.registry().records, { margin: 1, windowMs: 600_000, apply: true });
    const id = await db.next();
    expect(timeOf(id) - began).toBeGreaterThan(600_000);
    expect(timeOf(id) - Date.now()).toBeLessThan(1_800_000);
    expect(workerOf(id)).toBe(1023);
    expect((await doctor(db.registry().records)).checks.filter(({ ok }) => !ok)).toEqual([]);
  });

  test("an open transaction sees a seal at its next tick, unless its snapshot is older", async () => {
    const db = await migrated();
    const old = await db.another();
    await old.query("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT hapax.app_next()");
    await db.query("BEGIN; SELECT hapax.app_next()");
    await retire(db.registry().records, "app");
    await expect(many(db, 4097)).rejects.toThrow(/SEALED/);
    expect(rises(await many(old, 4097))).toBe(true);
    await expect(old.query("COMMIT; SELECT hapax.app_next()")).rejects.toThrow(/SEALED/);
  });

  test("after a move it goes on, the target keeps its worker, and a retired name stays stopped", async () => {
    const [db, target] = [await migrated({ workers: "0-1" }), await database()];
    await db.migrate("gone");
    await retire(db.registry().records, "gone");
    await move(db.registry().records, target.registry().records, { apply: true });
    expect(workerOf(await db.next())).toBe(1);
    await expect(db.next("gone")).rejects.toThrow(/SEALED/);
    await target.migrate();
    expect(workerOf(await target.next())).toBe(0);
    // So short a deadline may pass before the store has been heard.
    const { next } = target.hapax({ timeoutMs: 1000 }).snowflake("app");
    const outcome = () => next().catch(({ code }) => code !== "STORE_UNAVAILABLE" && code);
    expect(await waitFor("an answer from the store", outcome)).toBe("NO_FREE_WORKER");
  });

  test("it ends with an error when the layout does", async () => {
    const epoch = Date.now() - 14.5 * 3_600_000;
    const db = await migrated({ layout: "time:4,worker:1,sequence:3", tickMs: 3_600_000, epoch });
    const ids = await many(db, 14);
    expect(ids.at(-1)).toBe(255n);
    for (let call = 0; call < 2; call++)
      await expect(db.next()).rejects.toMatchObject({ code: "2200H", message: expect.stringMatching(/ran out at/) });
  });

  test("it works through PgBouncer", async ({ skip }) => {
    skip(Boolean(pgbouncerMissing()), pgbouncerMissing());
    const db = await database();
    const bouncer = await startPgbouncer(db.server);
    onTestFinished(() => bouncer.stop());
    const clients = await Promise.all(
      Array.from({ length: 8 }, () => db.another(bouncer.url.replace(/\w+$/, db.database))),
    );
    await clients[0].query(await snowflakeMigration("app"));
    const draw = async (client) => {
      const ids = [];
      for (let call = 0; call < 40; call++) ids.push(...(await many(client, 20)));
      return ids;
    };
    const drawn = await Promise.all(clients.map(draw));
    expect(drawn.every(rises)).toBe(true);
    expect(new Set(drawn.flat()).size).toBe(8 * 40 * 20);
  });
});
