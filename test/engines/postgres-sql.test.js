// IDs made in SQL, beside library processes, through all that a server can suffer.
import { execFile } from "node:child_process";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { snowflakeMigration } from "../../src/sql/migration.js";
import { hapax, temporaryFolder } from "../support/command.js";
import { describeUnless } from "../support/conformance.js";
import { fakeClock, faketimeMissing, startRace } from "../support/race.js";
import { BUILD_TIMEOUT_MS, release } from "../support/release.js";
import { waitFor } from "../support/servers/base.js";
import { postgresMissing, program, query, startPostgres } from "../support/servers/postgres.js";
import { connect, PLAIN_FUNCTION } from "../support/sql.js";

const CONNECTIONS = 16;
const QUERY_CANCELED = "57014";
const HOUR = 3600;
const NAME = "app-snowflake";
const TABLE = "CREATE TABLE made (id bigint DEFAULT hapax.app_next(), plain bigint DEFAULT plain_next())";
const insert = (rows) => `INSERT INTO made SELECT FROM generate_series(1, ${rows}) RETURNING id, plain`;
const run = (name, ...args) => promisify(execFile)(program(name), args);
const workerOf = (id) => Number((BigInt(id) >> 12n) & 1023n);
const repeatsIn = (ids) => ids.length - new Set(ids).size;

/** Each gives the rows that it committed. */
const ACTS = {
  single: (db) => db.rows(insert(1)),
  batch: (db) => db.rows(insert(150)),
  async rollback(db) {
    await db.query(`BEGIN; ${insert(40)}; ROLLBACK`);
    return [];
  },
  async savepoint(db) {
    const results = await db.query(`BEGIN ISOLATION LEVEL REPEATABLE READ;
      SAVEPOINT s; ${insert(20)}; ROLLBACK TO s; ${insert(20)}; COMMIT`);
    return results.at(-2).rows;
  },
  async cancel(db, writers) {
    // It must end by itself too, since a step back of the server's clock puts off the timeout.
    await db.query("BEGIN; SET LOCAL statement_timeout = 2");
    await db.query("SELECT count(hapax.app_next()) FROM generate_series(1, 5000)").catch((error) => {
      if (error.code !== QUERY_CANCELED) throw error;
      writers.cancelled++;
    });
    await db.query("ROLLBACK");
    return [];
  },
};

/** Connections that act at random until `stop()`, and connect again after any fault. */
function startWriters(url) {
  const writers = { ids: [], plain: [], done: {}, faults: [], cancelled: 0, isOver: false };
  const write = async (db) => {
    for (let last = -1n; !writers.isOver; await sleep(5)) {
      const act = Object.keys(ACTS)[Math.floor(Math.random() * 5)];
      for (const { id, plain } of await ACTS[act](db, writers)) {
        if (BigInt(id) <= last) writers.faults.push(`${id} came after ${last}`);
        last = BigInt(id);
        writers.ids.push(id);
        writers.plain.push(plain);
      }
      writers.done[act] = (writers.done[act] ?? 0) + 1;
    }
  };
  const running = Array.from({ length: CONNECTIONS }, async () => {
    for (; !writers.isOver; await sleep(50)) {
      const db = await connect(url).catch(() => undefined);
      if (!db) continue;
      // A crash ends the connection, and a timeout may cancel a statement beside the one that it was meant for.
      await write(db).catch(({ code = "", message }) => /^(57|08|E|$)/.test(code) || writers.faults.push(message));
      await db.end();
    }
  });
  const stop = () => {
    writers.isOver = true;
    return Promise.all(running);
  };
  onTestFinished(stop);
  const progress = () => {
    const before = { ...writers.done };
    const hasMoved = (act) => writers.done[act] >= (before[act] ?? 0) + 12;
    return waitFor("the writers", () => writers.faults.length > 0 || Object.keys(ACTS).every(hasMoved));
  };
  return Object.assign(writers, { stop, progress });
}

describeUnless(postgresMissing() ?? faketimeMissing(), "IDs made in SQL", () => {
  let old;
  beforeAll(async () => {
    old = await release();
  }, BUILD_TIMEOUT_MS);

  async function startServer() {
    const folder = temporaryFolder();
    chmodSync(folder, 0o755);
    const { env, stepClock } = fakeClock(join(folder, "clock"), 0);
    const server = await startPostgres({ env, settings: { wal_writer_delay: "10s" } });
    onTestFinished(() => server.stop());
    return { server, stepClock, folder, url: await server.createDatabase() };
  }

  test("none repeats through rollbacks, cancels, kills, clock steps and a restore, where the plain function's do", async () => {
    const { server, stepClock, folder, url } = await startServer();
    const startLibrary = async (on) => {
      const race = await startRace({ onTestFinished, url: on, name: "app", kinds: ["snowflake"], processes: 1 });
      race.add({ root: old.root });
      return race;
    };
    let race = await startLibrary(url);
    await query(url, `${await snowflakeMigration(NAME, { function: "app" })}; ${PLAIN_FUNCTION}; ${TABLE}`);
    let writers = startWriters(url);
    const progress = () => Promise.all([writers.progress(), race.progress()]);
    const all = { ids: [], plain: [], library: [] };
    const finish = async () => {
      await writers.stop();
      expect(writers.faults).toEqual([]);
      expect(writers.cancelled).toBeGreaterThan(0);
      all.ids = all.ids.concat(writers.ids);
      all.plain = all.plain.concat(writers.plain);
      all.library = all.library.concat([...(await race.finish()).ids.snowflake]);
    };
    const began = Date.now();
    const rewind = () => stepClock(-((Date.now() - began) / 1000).toFixed(3));

    await progress();
    await server.restart();
    await progress();
    // The same moments come round again, until the plain function has been caught.
    for (let round = 0; round < 2 || repeatsIn(writers.plain) === 0; round++) {
      rewind();
      await progress();
    }
    // With the clock behind, nothing but the sequences keeps what a crash leaves from being used again.
    for (let round = 0; round < 2; round++) {
      stepClock(HOUR * (round + 1));
      await progress();
      stepClock(-HOUR);
      await server.restart();
      await progress();
    }
    stepClock(3 * HOUR);
    await progress();
    await run("pg_dump", "--file", join(folder, "dump.sql"), url);
    await progress();
    await finish();

    // What was committed after the dump is lost to the copy, and the floor keeps it from being issued again.
    const restored = await server.createDatabase();
    await run("psql", "--quiet", "--set", "ON_ERROR_STOP=1", "--file", join(folder, "dump.sql"), restored);
    const recovery = await hapax(["recover", "--margin", "1", "--apply", "--store", restored]);
    expect(recovery).toMatchObject({ code: 0 });
    stepClock(0);
    race = await startLibrary(restored);
    writers = startWriters(restored);
    await progress();
    await finish();

    const counts = `${all.ids.length} IDs from SQL and ${all.library.length} from the library`;
    console.log(`${counts}. The plain function repeated ${repeatsIn(all.plain)} of ${all.plain.length}.`);
    expect(repeatsIn(all.ids.concat(all.library))).toBe(0);
    expect(new Set(all.ids.map(workerOf))).toEqual(new Set([1023]));
    expect(all.library.map(workerOf)).not.toContain(1023);
    // The tables also have the rows whose commit was never acknowledged.
    for (const each of [url, restored])
      expect(await query(each, "SELECT id FROM made GROUP BY id HAVING count(*) > 1")).toEqual([]);
    expect(repeatsIn(all.plain)).toBeGreaterThan(0);
  }, 300_000);

  test("a dump carries the function on by itself, and a copy of the schema alone issues nothing", async () => {
    const { server, stepClock, folder, url } = await startServer();
    await query(url, await snowflakeMigration("app"));
    stepClock(HOUR);
    const [{ id }] = await query(url, "SELECT hapax.app_next() AS id");
    stepClock(0);
    const nextInCopy = async (...flags) => {
      const [copy, file] = [await server.createDatabase(), join(folder, "dump")];
      await run("pg_dump", "--format", "custom", "--file", file, ...flags, url);
      await run("pg_restore", "--dbname", copy, file);
      return BigInt((await query(copy, "SELECT hapax.app_next() AS id"))[0].id);
    };
    expect(await nextInCopy()).toBeGreaterThan(BigInt(id));
    await expect(nextInCopy("--schema-only")).rejects.toThrow(/run its migration again/);
  });

  test("it stays above its worker's old ceiling when the clock steps back, and no process takes that worker", async () => {
    const { stepClock, url } = await startServer();
    const create = ["create", "snowflake", "app", "--workers", "0-0", "--store", url];
    const draw = (root) => hapax(["new", "app", "--store", url], { root });
    expect(await hapax(create, { root: old.root })).toMatchObject({ code: 0 });
    const last = BigInt((await draw(old.root)).stdout);
    await query(url, await snowflakeMigration("app"));
    stepClock(-HOUR);
    const [{ id }] = await query(url, "SELECT hapax.app_next() AS id");
    expect(BigInt(id) >> 22n).toBeGreaterThan(last >> 22n);
    stepClock(10 * 365 * 24 * HOUR);
    for (const { stderr } of await Promise.all([draw(old.root), draw()])) expect(stderr).toMatch(/NO_FREE_WORKER/);
  });
});
