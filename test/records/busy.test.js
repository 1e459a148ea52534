// Commands land on a busy store, and running processes heed them.

import { AsyncLocalStorage } from "node:async_hooks";
import { expect, test } from "vitest";
import { create } from "../../src/admin/create.js";
import { move } from "../../src/admin/move.js";
import { raise } from "../../src/admin/raise.js";
import { retire } from "../../src/admin/retire.js";
import { snapshot } from "../../src/admin/snapshot.js";
import { createHapax } from "../../src/index.js";
import { detachSequence } from "../../src/issuing/index.js";
import { scanBoth } from "../../src/records/scan.js";
import { memoryStore } from "../../src/testing/memory-store.js";
import { createStage, isRising, times, withCode } from "../support/stage.js";

const FAR = { latencyMs: 30 };

/** One scope issues 30 numbers a second, until `stop`. */
async function busyShop(stage) {
  const hapax = stage.start({ latencyMs: 1 });
  const { next } = hapax.sequence("orders", { scoped: true });
  const shop = { ids: [await stage.finish(next({ scope: "a" }))], codes: new Set() };
  const order = () => {
    next({ scope: "a" }).then(
      (id) => shop.ids.push(id),
      ({ code }) => shop.codes.add(code),
    );
    shop.stop = hapax.registry.runtime.environment.after(33, order);
  };
  order();
  return shop;
}

test.each([
  ["retire", (registry) => retire(registry.records, "orders")],
  ["move", (registry, target) => move(registry.records, target.records, { apply: true })],
])("a %s from far away lands on a busy count within seconds", async (_, operation) => {
  const stage = createStage();
  const [shop, began] = [await busyShop(stage), stage.now];
  const target = stage.start({ ...FAR, storeAt: "witness" }).registry;
  await stage.operate((registry) => operation(registry, target), FAR);
  expect(stage.now - began).toBeLessThan(4000);
  await stage.pass(1000);
  expect([...shop.codes]).toEqual(["SEALED"]);
});

test("a raise from far away lands on a busy count, which fails no call", async () => {
  const stage = createStage();
  const [shop, began] = [await busyShop(stage), stage.now];
  await stage.operate((registry) => raise(registry, "orders", { to: 5000, scope: "a" }), FAR);
  expect(stage.now - began).toBeLessThan(3000);
  await stage.pass(500);
  expect([shop.codes.size, isRising(shop.ids), Number(shop.ids.at(-1)) > 5000]).toEqual([0, true, true]);
  expect((await stage.record("space")).wanted).toBeUndefined();
});

test("a command that dies while it waits for a record holds it up only briefly", async () => {
  const stage = createStage();
  const shop = await busyShop(stage);
  await stage.operate(({ records }) => records.contention.ask("sequence/orders/a"));
  await stage.pass(4000);
  expect([shop.codes.size, shop.ids.length > 100, (await stage.record("space")).wanted]).toEqual([0, true, undefined]);
});

test.each([
  ["retired", (registry) => retire(registry.records, "legacy"), "SEALED"],
  [
    "detached",
    ({ records }) => records.run(() => detachSequence(records, "legacy", "custom:old", { start: "1", step: "1" })),
    "DEFINITION_MISMATCH",
  ],
])("a running sequence takes nothing more from its counter once it is %s", async (_, operation, code) => {
  const stage = createStage();
  let next = 1n;
  const counter = { identity: "custom:old", reserve: async () => [{ first: next++, count: 1, step: 1n }] };
  const legacy = stage.start().sequence("legacy", { counter, order: "strict" });
  expect([await legacy.next(), await legacy.next()]).toEqual(["1", "2"]);
  await stage.operate(operation);
  await expect(legacy.next()).rejects.toEqual(withCode(code));
});

test("a stale process's refused call does not move a count that has been replaced", async () => {
  const stage = createStage();
  const stale = stage.start().sequence("orders", { start: 5000, order: "strict" });
  await stale.ready();
  await stage.operate((registry) => create(registry, "sequence", "orders", { order: "strict", replace: true }));
  const { next } = stage.start().sequence("orders");
  for (const expected of ["1", "2", "3"]) {
    expect(await next()).toBe(expected);
    await expect(stale.next()).rejects.toEqual(withCode("DEFINITION_MISMATCH"));
  }
});

test("without autoCreate, the library finds no built-in name in a store with no records, and asks for no table", async () => {
  const [store, asked] = [memoryStore(), []];
  const open = async (_, mayCreate) => asked.push(mayCreate) && [];
  const start = (autoCreate) => createHapax({ store: { ...store, open }, autoCreate });
  await expect(start(false).sequence("sequence").next()).rejects.toEqual(withCode("UNKNOWN_GENERATOR"));
  expect([asked, await store.read("space", AbortSignal.timeout(60_000))]).toEqual([[false], undefined]);
  await start(true).snowflake("app").ready();
  expect(await start(false).sequence("sequence").next()).toBe("1");
});

test("background work does not keep the context of the request that began it", async () => {
  const [request, store, seen] = [new AsyncLocalStorage(), memoryStore(), []];
  const swap = (...given) => seen.push(request.getStore()) && store.swap(...given);
  const hapax = createHapax({ store: { ...store, swap } });
  const next = async () =>
    hapax
      .snowflake("app", { aheadMs: 30 })
      .next()
      .then(() => request.getStore());
  expect(await request.run("first", next)).toBe("first");
  await expect.poll(() => seen.length).toBeGreaterThan(5);
  await hapax.close();
  expect(new Set(seen)).toEqual(new Set([undefined]));
});

test("with a witness, a snapshot lists both in pages", async () => {
  const stage = createStage();
  const { next } = stage.start({ witnessAt: "witness" }).sequence("orders", { scoped: true });
  await Promise.all(times(1000, (index) => next({ scope: `shop-${index}` })));
  const { registry, process } = stage.start({ witnessAt: "witness", latencyMs: 10 });
  process.witness.latencyMs = 10;
  const [began, text] = [stage.now, []];
  const take = async () => {
    for await (const lines of snapshot(registry.records)) text.push(lines);
  };
  await stage.finish(take());
  expect([text.join("").match(/"sequence\/orders\//g).length, stage.now - began < 500]).toEqual([1000, true]);
});

test.each([
  ["in one order", 3000, (entries) => entries],
  ["in opposite orders, and too long to hold", 40_000, (entries) => entries.toReversed()],
])("two listings %s give each record once, with both its copies", async (_, count, order) => {
  const sideOf = (lacks, arrange) => {
    const records = new Map(times(count, (n) => [`k${n}`, `v${n}`]).filter((_, n) => n % 7 !== lacks));
    const pages = async function* () {
      const entries = arrange([...records]);
      for (let at = 0; at < entries.length; at += 256) yield entries.slice(at, at + 256);
    };
    return { pages, read: async (key) => records.get(key) };
  };
  const found = [];
  for await (const page of scanBoth([sideOf(0, (entries) => entries), sideOf(1, order)], "")) found.push(...page);
  const expected = times(count, (n) => `k${n},${n % 7 === 0 ? "" : `v${n}`},${n % 7 === 1 ? "" : `v${n}`}`);
  expect(found.map(String).sort()).toEqual(expected.sort());
});
