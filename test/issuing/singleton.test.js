import { join } from "node:path";
import { inspect } from "node:util";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { createHapax, HapaxError } from "../../src/index.js";
import { storeFromUrl } from "../../src/stores/from-url.js";
import { mysqlStore } from "../../src/stores/mysql.js";
import { postgresStore } from "../../src/stores/postgres.js";
import { settingsOf } from "../../src/stores/shared/settings.js";
import { sqliteStore } from "../../src/stores/sqlite.js";
import { memoryStore } from "../../src/testing/index.js";
import { temporaryFolder } from "../support/command.js";

const at = (location, store = memoryStore()) => ({ ...store, location });
const refusal = (pattern) =>
  expect.objectContaining({ code: "INVALID_OPTION", message: expect.stringMatching(pattern) });

function create(options) {
  const hapax = createHapax({ singleton: true, store: at("here"), ...options });
  onTestFinished(() => hapax.close());
  return hapax;
}

afterEach(() => vi.restoreAllMocks());

test("each key has one instance, and a closed one is replaced", async () => {
  const keys = [true, "true", "billing"];
  const first = keys.map((singleton) => create({ singleton }));
  expect(new Set([...first, create({ singleton: false }), create({ singleton: undefined })]).size).toBe(5);
  for (const [index, singleton] of keys.entries()) expect(create({ singleton })).toBe(first[index]);

  const closing = first[0].close();
  const second = create({ store: at("elsewhere") });
  await Promise.all([closing, first[0].close()]);
  expect(await second.sequence("orders").next()).toBe("1");
  expect(create({ store: at("elsewhere") })).toBe(second);
});

test("a reload finds its generators ready, and never uses the store that it made", async () => {
  const hapax = create();
  const [ids, orderNo] = [hapax.snowflake("app"), hapax.sequence("orders", { start: 1000 })];
  await hapax.ready();
  const [id, number] = [ids.nextSync(), orderNo.nextSync()];

  const touched = vi.fn();
  const unused = Object.fromEntries(Object.keys(memoryStore()).map((method) => [method, touched]));
  const again = create({ store: at("here", unused) });
  expect(again.snowflake("app", { as: "bigint" }).nextSync()).toBeGreaterThan(BigInt(id));
  expect([number, again.sequence("orders", { start: 1000 }).nextSync()]).toEqual(["1000", "1001"]);
  expect(() => again.sequence("orders", { start: 5 })).toThrow(/start is "?1000/);
  await again.sequence("new").next();
  await again.close();
  expect(touched).not.toHaveBeenCalled();
});

test.each([
  [{}, { store: at("there") }, /another store \(here\) than this call gives \(there\)/],
  [{}, { witness: at("there") }, /another witness \(none\)/],
  [{ witness: at("there") }, {}, /another witness \(there\) than this call gives \(none\)/],
  [{ witness: at("there") }, { witness: at("far") }, /another witness/],
  [{}, { store: at(undefined) }, /another store/],
  [{ store: at(undefined) }, { store: at(undefined) }, /Give the store a `location`/],
  [{}, { autoCreate: false }, /autoCreate: true, and this call gives false.*restart/],
  [{}, { timeoutMs: 100 }, /timeoutMs: 5000, and this call gives 100/],
  [{}, { serverless: true }, /serverless: false, and this call gives true/],
  [{}, { acknowledge: ["NAME"] }, /acknowledge: \[\], and this call gives/],
  [{}, { timeout: 100 }, /no option "timeout"/],
  [{}, { store: "postgres://app:secret@db/shop" }, /^(?!.*secret).*give a store/],
  [{}, { singleton: "" }, /singleton is ""/],
  [{}, { singleton: 1 }, /singleton is 1/],
])("a call that differs is refused, and the instance goes on (%#)", async (first, second, message) => {
  const hapax = create(first);
  expect(() => create(second)).toThrow(refusal(message));
  expect(await hapax.sequence("sequence").next()).toBe("1");
});

test("the same thing said another way is no difference, and another prefix is", () => {
  const file = join(temporaryFolder(), "ids.db");
  const hapax = create({ store: sqliteStore(file) });
  expect(create({ store: sqliteStore(`${file}/../ids.db`), autoCreate: true, timeoutMs: "5000" })).toBe(hapax);
  expect(() => create({ store: sqliteStore(file, { prefix: "other" }) })).toThrow(refusal(/another store/));
  const store = at(undefined);
  expect(create({ singleton: "own", store })).toBe(create({ singleton: "own", store }));
});

test.for([
  [postgresStore, "postgres://app.one:x@localhost/shop", "postgres://app.two:x@localhost/shop"],
  [postgresStore, "postgres://app:x@localhost/shop?options=one", "postgres://app:x@localhost/shop?options=two"],
  [mysqlStore, "mysql://one:x@localhost/shop", "mysql://two:x@localhost/shop"],
])("two projects behind one proxy are not taken for one store (%#)", ([storeOn, one, two]) => {
  const hapax = create({ store: storeOn(one) });
  expect(create({ store: storeOn(one.replace(":x@", ":rotated@")) })).toBe(hapax);
  expect(() => create({ store: storeOn(two) })).toThrow(refusal(/another login to its store/));
});

test.for([false, true])("a new password is used once the old one has worked (serverless: %s)", async (serverless) => {
  const [records, log] = [memoryStore(), []];
  const storeWith = (password) => ({
    ...at("here", records),
    givenSettings: settingsOf({ password }, {}),
    async open() {
      log.push(`open ${password}`);
      return [];
    },
    close: async () => void log.push(`close ${password}`),
  });
  const next = (password) =>
    create({ store: storeWith(password), serverless })
      .sequence("orders", { order: "strict" })
      .next();
  expect([await next("old"), await next("old"), await next("new"), await next("new")]).toEqual(["1", "2", "3", "4"]);
  await create({ store: storeWith("unused"), serverless }).close();
  const changes = log.filter((entry, index) => index === 0 || entry.slice(-3) !== log[index - 1].slice(-3));
  expect([changes, log.at(-1)]).toEqual([["open old", "open new"], "close new"]);
  expect(log.filter((entry) => entry.startsWith("open"))).toHaveLength(log.length / 2);
  if (!serverless) expect(log).toHaveLength(4);
});

test.for(["postgres", "mysql", "redis", "mongodb", "etcd", "consul", "zookeeper"])(
  "a store on %s can be told from one with another password, and does not show it",
  async (scheme) => {
    const secretIn = (secret) => (scheme === "consul" ? `localhost/shop?token=${secret}` : `app:${secret}@localhost/1`);
    const urls = ["hunter2", "hunter2", "hunter3"].map((secret) => `${scheme}://${secretIn(secret)}`);
    const [one, same, other] = await Promise.all(urls.map((url) => storeFromUrl(url)));
    expect([same, other].map((store) => store.givenSettings() === one.givenSettings())).toEqual([true, false]);
    expect(inspect(one, { showHidden: true, depth: 9 }) + JSON.stringify(one)).not.toContain("hunter");
  },
);

test("settings are compared by what they say", () => {
  const make = (ca) => {
    const options = {
      ssl: { ca: Buffer.from(ca) },
      password: () => "x",
      agent: new Map([[Math.random(), 1]]),
      max: 1n,
    };
    return settingsOf(Object.assign(options, { self: options }), {})();
  };
  expect(make("a")).toBe(make("a"));
  expect(make("a")).not.toBe(make("b"));
});

test("events go to the latest listener", async () => {
  const [old, latest] = [vi.fn(), vi.fn()];
  const open = async () => [{ setting: "fsync", message: "It is off.", fix: "Turn it on." }];
  create({ store: { ...at("here"), open }, onEvent: old });
  create({ onEvent: latest });
  await create().sequence("orders").next();
  expect([old.mock.calls, latest.mock.calls]).toEqual([[], [[expect.objectContaining({ type: "store-risk" })]]]);
});

describe("a slip that is mended needs no restart:", () => {
  test("a name", async () => {
    const store = at("here");
    const first = createHapax({ store });
    await first.open("snowflake").finally(first.close);
    const load = (name) => {
      const hapax = create({ store, autoCreate: false });
      hapax.snowflake(name);
      return hapax.ready();
    };
    for (const _ of [1, 2]) await expect(load("snowflak")).rejects.toMatchObject({ code: "UNKNOWN_GENERATOR" });
    await expect(load("snowflake")).resolves.toBeUndefined();
  });

  test("a password", async () => {
    const open = () => Promise.reject(new HapaxError("STORE_DENIED", "The password is wrong."));
    const denied = { ...at("here"), open, close: vi.fn() };
    await expect(create({ store: denied }).snowflake("app").next()).rejects.toMatchObject({ code: "STORE_DENIED" });
    expect(await create().snowflake("app").next()).toMatch(/^\d+$/);
    expect(denied.close).toHaveBeenCalledOnce();
  });
});

test("without singleton, the fifth open instance on one store brings one warning that names it", async () => {
  const warnings = vi.spyOn(process, "emitWarning").mockImplementation(() => {}).mock.calls;
  const plain = (store) => create({ singleton: undefined, store });
  for (let index = 0; index < 10; index++) {
    await plain(at("here")).close();
    plain(at(`tenant ${index}`));
    plain(memoryStore());
    create();
  }
  for (let index = 0; index < 4; index++) plain(at("here"));
  expect(warnings).toEqual([]);
  for (let index = 0; index < 10; index++) plain(at("here"));
  expect(warnings).toEqual([
    [expect.stringMatching(/5 open instances of Hapax on here.*singleton: true/), "HapaxWarning"],
  ]);
});
