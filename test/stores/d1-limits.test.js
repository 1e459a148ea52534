// Miniflare has no limits, so these are put around SQLite, which D1 is. test/runtimes/ runs the store on workerd.
import Database from "libsql";
import { expect, test } from "vitest";
import { createHapax } from "../../src/index.js";
import { d1Store } from "../../src/stores/d1.js";
import { withCode } from "../support/stage.js";

/** A new isolate. `beforeQuery` may throw in place of an answer. */
function isolateOn(database, beforeQuery = () => {}, options = {}) {
  const all = async (sql, values) => {
    beforeQuery(sql);
    const numbered = Object.fromEntries(values.map((value, at) => [`p${at + 1}`, value]));
    return { results: database.prepare(sql.replace(/\?(?=\d)/g, ":p")).all(numbered) };
  };
  const store = d1Store({ prepare: (sql) => ({ bind: (...values) => ({ all: () => all(sql, values) }) }) });
  return createHapax({ store, serverless: true, timeoutMs: 60_000, onEvent() {}, ...options });
}

async function issueFromFive(hapax) {
  await hapax.snowflake("app").next();
  await hapax.sequence("orders").next();
  await hapax.serial("tickets", { pattern: "T-{seq:6}" }).next();
  await hapax.versions("inbox").next("user:1");
  await hapax.code("bookings", { length: 6 }).next();
}

test("a new isolate issues from five generators in as few queries as the guide says", async () => {
  const database = new Database(":memory:");
  await issueFromFive(isolateOn(database));
  let queries = 0;
  await issueFromFive(isolateOn(database, () => queries++));
  expect(queries).toBeLessThanOrEqual(29);
});

test.each([
  "D1_ERROR: Too many API requests by single worker invocation.",
  "D1_ERROR: Your account has exceeded D1's free tier daily row write limit.",
])("%s is named at once, and the next call tries again", async (message) => {
  let [isAtLimit, refused] = [true, 0];
  const hapax = isolateOn(new Database(":memory:"), (sql) => {
    if (isAtLimit && sql.startsWith("INSERT") && ++refused) throw new Error(message);
  });
  const orders = hapax.sequence("orders");
  await expect(orders.next()).rejects.toThrow(withCode("STORE_DENIED", "a limit of its plan"));
  expect(refused).toBe(1);
  isAtLimit = false;
  expect(await orders.next()).toBe("1");
});

test("under autoCreate: false an empty database gets no table, and serves once it is filled", async () => {
  const database = new Database(":memory:");
  const orders = isolateOn(database, undefined, { autoCreate: false }).sequence("orders");
  await expect(orders.next()).rejects.toThrow(withCode("UNKNOWN_GENERATOR", "is empty"));
  expect(database.prepare("SELECT name FROM sqlite_schema").all()).toEqual([]);
  await isolateOn(database).sequence("orders", { order: "strict" }).next();
  expect(await orders.next()).toBe("2");
});
