// What a running process does when its store is restored beneath it.
import { describe, expect, test } from "vitest";
import { ACCEPTING, createStage, times, withCode } from "../support/stage.js";

const WAITING = withCode("STORE_UNAVAILABLE", "restore may be under way");
const SHOPS = { pattern: "{shop}-{seq:6}", parts: { shop: { width: 5 } } };
const shop = (n) => ({ parts: { shop: String(n).padStart(5, "0") } });

/** A store with a sequence at 5,000 and a serial at 20, and a process that has used neither. */
async function busyStore() {
  const stage = createStage();
  const earlier = stage.start();
  await earlier.sequence("orders").take(5000);
  await earlier.serial("shops", SHOPS).take(20, shop(1));
  await earlier.close();
  return { stage, hapax: stage.start() };
}

describe("while the table of a restore is empty", () => {
  test("an idle snowflake writes nothing, and then goes on with its worker", async () => {
    const { stage, hapax } = await busyStore();
    await hapax.snowflake("app").next();
    const dump = await stage.records();
    await stage.restore([]);
    await stage.pass(50_000);
    expect((await stage.records()).size).toBe(0);
    expect(hapax.status()).toMatchObject([{ state: "degraded", error: WAITING }]);
    await stage.restore(dump);
    await stage.pass(2000);
    expect(hapax.status()).toMatchObject([{ state: "ready", worker: 0 }]);
  });

  const strict = (hapax) => hapax.sequence("strict", { order: "strict" }).next();
  const text = (n) => (hapax) => hapax.serial("shops", SHOPS).next(shop(n));
  const version = (hapax) => hapax.versions("inbox").next("ada");
  test.each([
    ["a sequence in use", strict, strict, "2"],
    ["versions in use", version, version, "2"],
    ["a name that is new to the process", strict, (hapax) => hapax.sequence("orders").next(), "5001"],
    ["a built-in name", strict, (hapax) => hapax.sequence("sequence").next(), "1"],
    ["a text that is new to the process", text(2), text(1), "00001-000021"],
  ])("%s waits, and writes nothing", async (_, before, call, expected) => {
    const { stage, hapax } = await busyStore();
    await before(hapax);
    const dump = await stage.records();
    await stage.restore([]);
    await expect(stage.finish(call(hapax))).rejects.toEqual(WAITING);
    expect((await stage.records()).size).toBe(0);
    await stage.restore(dump);
    expect(await stage.finish(call(hapax))).toBe(expected);
  });

  test("a definition is written again a minute after the table is back, and the store is then in doubt", async () => {
    const { stage, hapax } = await busyStore();
    await strict(hapax);
    await stage.restore([]);
    await expect(stage.finish(strict(hapax))).rejects.toEqual(WAITING);
    hapax.process.isCut = true;
    await stage.pass(100_000);
    await expect(stage.finish(strict(hapax))).rejects.toEqual(withCode("STORE_UNAVAILABLE"));
    hapax.process.isCut = false;
    const codes = [];
    while (codes.at(-1) !== "STORE_CHANGED" && codes.length < 20)
      codes.push(await stage.finish(strict(hapax)).catch(({ code }) => code));
    expect(codes).toEqual([...times(codes.length - 1, () => "STORE_UNAVAILABLE"), "STORE_CHANGED"]);
    expect(codes.length).toBeGreaterThan(10);
    expect((await stage.record("sequence/strict")).next).toBe("2");
    expect((await stage.record("def/strict")).definition.order).toBe("strict");
    expect(hapax.events).toContain("store-rewound");
  });

  test("a second restore has a minute of its own", async () => {
    const { stage, hapax } = await busyStore();
    for (const expected of ["1", "2"]) {
      expect(await stage.finish(strict(hapax))).toBe(expected);
      await stage.pass(3_600_000);
      const dump = await stage.records();
      await stage.restore([]);
      await expect(stage.finish(strict(hapax))).rejects.toEqual(WAITING);
      await stage.restore(dump);
    }
  });
});

describe("after a rewind that is accepted", () => {
  test.each([
    ["blocks", 1025],
    ["blocks", 5000],
    ["strict", 1025],
  ])("a serial in %s order does not repeat its first of %i texts", async (order, count) => {
    const stage = createStage();
    const hapax = stage.start(ACCEPTING);
    const shops = hapax.serial("shops", { ...SHOPS, order });
    await shops.ready();
    const backup = await stage.records();
    for (let n = 0; n < count; n++) await shops.next(shop(n));
    await stage.pass(0);
    await stage.restore(backup);
    expect(await shops.next(shop(0))).toBe("00000-000002");
    expect(hapax.events).toEqual(["store-rewound"]);
  });

  test("a serial does not repeat a text of an earlier day", async () => {
    const stage = createStage();
    const daily = stage.start(ACCEPTING).serial("daily", { pattern: "{dd}-{seq:6}", timeZone: "UTC" });
    await daily.ready();
    const backup = await stage.records();
    for (let day = 0; day < 31; day++) {
      await daily.next();
      await stage.pass(86_400_000);
    }
    await stage.restore(backup);
    expect(await daily.next()).toBe("01-000002");
  });

  test("the versions of many sections still rise", async () => {
    const stage = createStage();
    const versions = stage.start(ACCEPTING).versions("inbox", { sections: 4096, as: "number" });
    await versions.ready();
    const backup = await stage.records();
    const round = () => Promise.all(times(2000, (n) => versions.next(`user:${n}`)));
    const before = await round();
    await stage.restore(backup);
    expect((await round()).filter((version, n) => version <= before[n])).toEqual([]);
  });

  test("the last 33,792 texts are remembered, and not many more", async () => {
    const stage = createStage();
    const shops = stage.start(ACCEPTING).serial("shops", { ...SHOPS, order: "strict" });
    await shops.ready();
    const backup = await stage.records();
    for (let n = 0; n < 35_000; n++) await shops.next(shop(n));
    await stage.restore(backup);
    expect(await shops.next(shop(35_000 - 33_792))).toMatch(/-000002$/);
    expect(await shops.next(shop(0))).toBe("00000-000001");
  });
});

test("a text that was forgotten, and given back, is no rewind", async () => {
  const hapax = createStage().start();
  const shops = hapax.serial("shops", SHOPS);
  for (let n = 0; n < 1100; n++) await shops.next(shop(n));
  expect([await shops.next(shop(0)), hapax.events]).toEqual(["00000-000002", []]);
});
