import { createServer } from "node:http";
import { describe, expect, test } from "vitest";
import { createClient } from "../../src/client/index.js";
import { createHapax } from "../../src/index.js";
import { hapaxOn } from "../../src/issuing/hapax.js";
import { Registry } from "../../src/issuing/registry.js";
import { keys } from "../../src/records/record.js";
import { createHandler } from "../../src/server/index.js";
import { d1Store } from "../../src/stores/d1.js";
import { memoryStore } from "../../src/testing/memory-store.js";
import { systemEnvironment } from "../../src/waiting/environment.js";
import { HOST, waitFor } from "../support/servers/base.js";
import { createStage, isRising, times, withCode } from "../support/stage.js";

/** Counts what is open, and fails a call that comes while it is closed, as a user's own store or counter may. */
function strictAboutOpening(inner, methods, opened) {
  const wrapped = { ...inner, isOpen: false, opens: 0 };
  wrapped.open = async () => {
    wrapped.opens++;
    wrapped.isOpen = true;
    return opened;
  };
  wrapped.close = async () => {
    await new Promise(setImmediate);
    wrapped.isOpen = false;
  };
  for (const method of methods) {
    wrapped[method] = async (...given) => {
      await new Promise(setImmediate);
      if (!wrapped.isOpen) wrapped.wasMisused = true;
      return inner[method](...given);
    };
  }
  return wrapped;
}

const ownStore = () => strictAboutOpening(memoryStore(), ["read", "swap", "now"], []);

describe("between calls", () => {
  test("no kind of generator has a timer or a connection", async () => {
    const timers = new Set();
    const after = (delayMs, callback) => {
      const timer = setTimeout(() => timers.delete(timer) && callback(), delayMs);
      timers.add(timer);
      return () => timers.delete(timer) && clearTimeout(timer);
    };
    let blocks = 0;
    const reserve = async (count) => [{ first: BigInt(++blocks * 1e6), count, step: 1n }];
    const counter = strictAboutOpening({ identity: "custom:test", reserve }, ["reserve"], { findings: [] });
    const [store, witness] = [ownStore(), ownStore()];
    const options = { store, witness, serverless: true, timeoutMs: 60_000 };
    const hapax = hapaxOn(new Registry(options, { environment: { ...systemEnvironment, after }, countsKept: 0 }));
    const calls = [
      () => hapax.snowflake("app").take(300),
      () => hapax.snowflake("old").backfill(["2026-01-01"]),
      () => hapax.sequence("orders").take(300),
      () => hapax.sequence("counted", { counter }).take(300),
      () => hapax.sequence("shops", { scoped: true, order: "blocks" }).take(3, { scope: "a" }),
      () => hapax.serial("tickets", { pattern: "T-{seq:6}" }).take(300),
      () => hapax.versions("inbox").take("user:1", 3),
      () => hapax.code("bookings", { length: 6 }).take(300),
      () => hapax.open("orders"),
      () => hapax.ready(),
    ];
    for (const call of [...calls, ...calls, hapax.close]) {
      await call();
      expect([timers.size, store.isOpen, witness.isOpen, counter.isOpen], String(call)).toEqual([
        0,
        false,
        false,
        false,
      ]);
    }
    expect([store.wasMisused, witness.wasMisused, counter.wasMisused]).toEqual([undefined, undefined, undefined]);
    expect(counter.opens).toBeGreaterThan(1);
  });

  test("instances that share a store do not close it under each other", async () => {
    const store = ownStore();
    const instances = times(3, () => createHapax({ store, serverless: true, timeoutMs: 60_000 }));
    const ids = await Promise.all(times(30, (at) => instances[at % 3].sequence("s", { order: "strict" }).next()));
    expect([new Set(ids).size, store.wasMisused]).toEqual([30, undefined]);
  });

  test("a client keeps no connection", async () => {
    const sockets = new Set();
    const server = createServer((_, response) => response.end('{"ids":["1"]}'));
    server.keepAliveTimeout = 600_000;
    server.on("connection", (socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
    await new Promise((resolve) => server.listen(0, HOST, resolve));
    const client = createClient({
      urls: `http://${HOST}:${server.address().port}`,
      serverless: true,
      timeoutMs: 60_000,
    });
    expect(await client.sequence("orders").next()).toBe("1");
    await waitFor("the connection to end", () => sockets.size === 0);
    server.close();
  });
});

describe("a serverless snowflake", () => {
  const lagOf = async (stage, ids) => {
    const calledAt = stage.now;
    return calledAt - ids.decode(await stage.finish(ids.next())).unixMs;
  };

  test("has true times after a freeze, on a slow store and with its worker taken", async () => {
    const stage = createStage();
    const hapax = stage.start({ serverless: true, latencyMs: 150 });
    const ids = hapax.snowflake("app");
    const first = await stage.finish(ids.next());
    await stage.pass(3_600_000);
    expect((await stage.record("worker/app/0")).revision).toBe(1);
    await stage.finish(stage.start().snowflake("app").next());
    expect(await lagOf(stage, ids)).toBeLessThanOrEqual(0);
    expect(isRising([first, await ids.next()])).toBe(true);
    expect([hapax.status()[0].worker, hapax.events]).toEqual([1, []]);
  });

  test("issues through an outage, seldom waits, and catches up by itself", async () => {
    const stage = createStage();
    const hapax = stage.start({ serverless: true });
    const ids = hapax.snowflake("app");
    await stage.finish(ids.next());
    hapax.process.isSilent = true;
    const waits = [];
    for (let call = 0; call < 100; call++) {
      await stage.pass(500);
      const calledAt = stage.now;
      await stage.finish(ids.next());
      waits.push(stage.now - calledAt);
    }
    expect(Math.max(...waits)).toBeLessThan(5100);
    expect(waits.filter((ms) => ms > 0).length).toBeLessThan(10);
    hapax.process.isSilent = false;
    await stage.pass(15_000);
    expect(await lagOf(stage, ids)).toBeLessThanOrEqual(0);
    expect(hapax.events).toEqual(["degraded", "recovered"]);
  });

  test("is renewed by ready(), for nextSync", async () => {
    const stage = createStage();
    const ids = stage.start({ serverless: true, latencyMs: 20 }).snowflake("app");
    await stage.finish(ids.ready());
    await stage.pass(60_000);
    await stage.finish(ids.ready());
    expect(ids.decode(ids.nextSync()).unixMs).toBe(stage.now);
  });
});

describe("a reservation that no call is left to wait for", () => {
  test("is lost, though its reply comes later", async () => {
    const stage = createStage();
    const hapax = stage.start({ serverless: true });
    const orders = hapax.sequence("orders");
    await stage.finish(orders.take(100));
    const controller = new AbortController();
    let reply;
    hapax.process.onSwap = async (apply) => {
      hapax.process.onSwap = undefined;
      await apply();
      controller.abort(new Error("gave up"));
      return new Promise((resolve) => (reply = resolve));
    };
    await expect(stage.finish(orders.next({ signal: controller.signal }))).rejects.toThrow("gave up");
    const lostUpTo = BigInt((await stage.record(keys.sequence("orders"))).next);
    const first = await stage.finish(orders.next());
    reply(true);
    await stage.pass(10);
    const later = await stage.finish(orders.take(2000));
    expect([BigInt(first), isRising([first, ...later])]).toEqual([lostUpTo, true]);
  });

  test("does not make a restore look over: an idle minute is no proof", async () => {
    const stage = createStage();
    const orders = stage.start({ serverless: true, timeoutMs: 200 }).sequence("orders", { order: "strict" });
    await stage.finish(orders.next());
    await stage.restore([]);
    const outcomes = [];
    for (let call = 0; call < 8; call++) {
      outcomes.push(await stage.finish(orders.next()).catch(({ code }) => code));
      await stage.pass(3_600_000);
    }
    expect(outcomes).toEqual([...times(6, () => "STORE_UNAVAILABLE"), "STORE_CHANGED", "STORE_CHANGED"]);
  });
});

test("more cancelled requests than a generator has room for scopes do not stop it", async () => {
  let isCancelled = false;
  const after = (...given) => (isCancelled ? () => {} : systemEnvironment.after(...given));
  const options = { store: memoryStore(), serverless: true, timeoutMs: 60_000 };
  const hapax = hapaxOn(new Registry(options, { environment: { ...systemEnvironment, after } }));
  const shops = hapax.sequence("shops", { scoped: true });
  await shops.next({ scope: "first" });
  for (let round = 0; round < 5; round++) {
    isCancelled = true;
    for (let call = 0; call < 1024; call++) void shops.next({ scope: `${round} ${call}` });
    await new Promise(setImmediate);
    isCancelled = false;
    expect(await shops.next({ scope: `live ${round}` })).toBe("1");
  }
});

test("a silent counter does not hold up another generator", async () => {
  const stage = createStage();
  const hapax = stage.start({ serverless: true });
  const counter = { identity: "custom:silent", reserve: () => new Promise(() => {}) };
  const stuck = hapax.sequence("stuck", { counter }).next();
  const calledAt = stage.now;
  for (let call = 0; call < 5; call++) await stage.finish(hapax.sequence("orders", { order: "strict" }).next());
  expect(stage.now - calledAt).toBeLessThan(500);
  await expect(stage.finish(stuck)).rejects.toEqual(withCode("STORE_UNAVAILABLE"));
});

test("slips are refused", () => {
  const store = memoryStore();
  expect(() => createHapax({ store, serverless: "true" })).toThrow('serverless is "true"');
  expect(() => createClient({ urls: "http://localhost:4272", serverless: 1 })).toThrow("give true or false");
  expect(() => createHandler(createHapax({ store, serverless: true }))).toThrow("serverless: false");
  expect(() => d1Store(undefined)).toThrow("give a D1 binding");
  expect(() => d1Store("secret")).toThrow("of type string");
});

test.each([
  ["50,000 plain calls", 50_000, {}, () => undefined],
  ["a call for each of 4,000 scopes", 4000, { scoped: true }, (index) => ({ scope: `shop-${index}` })],
])("%s share one timer, and none fails", async (_, count, declared, optionsOf) => {
  const timers = new Set();
  let most = 0;
  const after = (delayMs, callback) => {
    const timer = setTimeout(() => timers.delete(timer) && callback(), delayMs);
    most = Math.max(most, timers.add(timer).size);
    return () => timers.delete(timer) && clearTimeout(timer);
  };
  const options = { store: ownStore(), serverless: true, timeoutMs: 60_000 };
  const hapax = hapaxOn(new Registry(options, { environment: { ...systemEnvironment, after } }));
  const orders = hapax.sequence("orders", declared);
  const ids = await Promise.all(times(count, (index) => orders.next(optionsOf(index))));
  expect(new Set(ids).size).toBe(declared.scoped ? 1 : count);
  // The others are the deadlines of the requests under way.
  expect(most).toBeLessThan(20);
});
