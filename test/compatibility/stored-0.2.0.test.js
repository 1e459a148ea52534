// What 0.2.0 wrote to PostgreSQL. The expected IDs are those that it went on to issue.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createAdmin } from "../../src/admin/index.js";
import { createHapax } from "../../src/index.js";
import { postgresStore } from "../../src/stores/postgres.js";
import { memoryStore } from "../../src/testing/memory-store.js";
import { timeOf, useDatabases, workerOf } from "../sql/support.js";
import { closing, failureOf } from "../support/calls.js";
import { describeUnless } from "../support/conformance.js";
import { postgresMissing } from "../support/servers/postgres.js";

const fixture = (name) => fileURLToPath(new URL(`fixtures/0.2.0/${name}`, import.meta.url));

const BEFORE_WRITING = Date.UTC(2026, 11, 31);
const FIRST_GIFTS = ["G-H7Y6HKCGD", "G-MT0RT7NBT", "G-AZ7W3GBNZ"];
const NEXT_GIFTS = ["G-3YB4328K5", "G-RHGFW0SQE", "G-C4K9AQSD2"];

/** A store in memory has no identity, so it is not taken for a restored copy. Each line has a key, a tab and a value. */
async function load(name) {
  const store = memoryStore();
  for (const line of readFileSync(fixture(name), "utf8").trim().split(/\r?\n/)) {
    const [key, value] = line.split("\t");
    await store.swap(key, undefined, value, new AbortController().signal);
  }
  return store;
}

describe("its records", () => {
  const witnessed = async () => ({ store: await load("store.txt"), witness: await load("witness.txt") });

  function open(stores) {
    vi.useFakeTimers({ toFake: ["Date"], now: BEFORE_WRITING });
    onTestFinished(() => vi.useRealTimers());
    return closing(createHapax({ ...stores, autoCreate: false, timeoutMs: 60_000, onEvent() {} }));
  }

  test("codes, scopes, serials and versions go on where they were", async () => {
    const hapax = open(await witnessed());
    expect(await hapax.code("gifts").take(3)).toEqual(NEXT_GIFTS);
    expect(await hapax.sequence("orders").next({ scope: "shop-1" })).toBe("1002");
    expect(await hapax.sequence("orders").next({ scope: "店 2" })).toBe("1003");
    expect(await hapax.serial("parcels").take(2, { scope: "shop-1" })).toEqual(["P26-1000", "P26-1001"]);
    expect(await hapax.versions("inbox").next("user:1")).toBe("2");
  });

  test("snowflakes keep their layouts, and stay off what is reserved", async () => {
    const hapax = open(await witnessed());
    expect(workerOf(await hapax.snowflake("app").next())).toBe(1);
    const sharded = hapax.snowflake("sharded");
    const call = { fields: { shard: 7 } };
    await expect(sharded.next({ ...call, signal: AbortSignal.timeout(300) })).rejects.toThrow();
    vi.setSystemTime(timeOf("264251529886768647") + 1);
    expect(BigInt(await sharded.next(call)) % 256n).toBe(7n);
  });

  test("a retired name stays sealed, and goes on once that is undone", async () => {
    const stores = await witnessed();
    expect(await failureOf(open(stores).sequence("legacy").next())).toMatchObject({ code: "SEALED" });
    await closing(createAdmin(stores)).retire("legacy", { undo: true });
    expect(await open(stores).sequence("legacy").next()).toBe("6");
  });

  test("the witness is still required, and makes up for an emptied store", async () => {
    const { store, witness } = await witnessed();
    await expect(open({ store }).code("gifts").next()).rejects.toThrow(/requires its witness/);
    expect(await open({ store: memoryStore(), witness }).code("gifts").take(3)).toEqual(NEXT_GIFTS);
  });

  test("a store that has moved stays sealed, and its target goes on", async () => {
    const next = async (name) =>
      open({ store: await load(name) })
        .sequence("orders")
        .next();
    await expect(next("moved-from.txt")).rejects.toMatchObject({
      code: "SEALED",
      message: expect.stringContaining("/test3"),
    });
    expect(await next("moved-to.txt")).toBe("8");
  });

  test("its snapshot recovers an empty store", async () => {
    const store = memoryStore();
    const hapax = open({ store });
    const options = { from: fixture("snapshot.txt"), margin: 1, scopeMargin: 1, vouch: true, apply: true };
    await closing(createAdmin({ store, onEvent() {} })).recover(options);
    const gifts = await hapax.code("gifts").take(3);
    expect(gifts.filter((gift) => FIRST_GIFTS.includes(gift))).toEqual([]);
    expect(gifts).toContain(NEXT_GIFTS[2]);
    expect(await hapax.sequence("orders").next({ scope: "店 2" })).toBe("1004");
    expect(await failureOf(hapax.sequence("legacy").next())).toMatchObject({ code: "SEALED" });
    expect(timeOf(await hapax.snowflake("app").next())).toBeGreaterThan(1798692089884);
  });
});

describeUnless(postgresMissing(), "its SQL function", () => {
  const database = useDatabases();

  /** The dump is from before any process opened the store, so it records no identity. */
  async function installed() {
    const db = await database();
    await db.query(`SET check_function_bodies = off; ${readFileSync(fixture("sql-function.sql"), "utf8")}`);
    return db;
  }

  test("goes on beside the library, and heeds a raise and a retirement", async () => {
    const db = await installed();
    const admin = closing(createAdmin({ store: postgresStore(db.url), timeoutMs: 60_000, onEvent() {} }));
    expect(workerOf(await db.hapax().snowflake("app").next())).toBe(0);
    expect(await db.next()).toBeGreaterThan(BigInt(await db.value("SELECT max(id) FROM posts")));
    const to = Date.now() + 3_600_000;
    await admin.raise("app", { to });
    expect(timeOf(await db.next())).toBeGreaterThan(to);
    await admin.retire("app");
    await expect(db.next()).rejects.toThrow(/SEALED/);
    await admin.retire("app", { undo: true });
    expect(workerOf(await db.next())).toBe(1);
  });

  test("the new migration keeps its worker and its sequences, and callers can then lose the records", async () => {
    const db = await installed();
    await db.query(`CREATE ROLE caller; GRANT USAGE ON SCHEMA hapax TO caller; GRANT SELECT ON hapax.records TO caller;
      GRANT USAGE, UPDATE ON SEQUENCE hapax.app_counter, hapax.app_shift TO caller`);
    const last = await db.next();
    await db.migrate();
    await db.query("REVOKE SELECT ON hapax.records FROM caller; SET ROLE caller");
    const id = await db.next();
    expect([workerOf(id), id > last]).toEqual([1, true]);
  });
});
