import { createRequire } from "node:module";
import { afterEach, expect, test, vi } from "vitest";
import { PRESETS } from "../../../src/formats/presets.js";
import { createHapax, localSnowflake } from "../../../src/index.js";
import { memoryStore } from "../../../src/testing/index.js";
import { closing, expectDistinct } from "../../support/calls.js";
import { runScript } from "../../support/script.js";
import { createStage, isRising, START, times, withCode } from "../../support/stage.js";

afterEach(() => vi.useRealTimers());

const RISING = Object.keys(PRESETS).filter((name) => name !== "uniqueid");

test.each(RISING)("%s issues rising IDs that decode to their time and lie in their range", async (layout) => {
  const ids = createStage().start().snowflake("app", { layout, epoch: "2025-06-01" });
  const issued = await ids.take(9000);
  expect(isRising(issued)).toBe(true);
  expect(ids.decode(issued[0])).toMatchObject({ format: layout, time: new Date(START), unixMs: START });
  const [before, from] = [ids.range({ from: "2025-12-01", to: START }), ids.range({ from: START, to: "2026-02-01" })];
  expect(isRising([BigInt(before.lt) - 1n, issued[0], issued.at(-1), from.lt])).toBe(true);
  expect(from.gte).toBe(before.lt);
});

test.each([
  [{}, /^\d{18}$/, "string"],
  [{ as: "bigint" }, /^\d{18}$/, "bigint"],
  [{ as: "number", layout: "int53" }, /^\d{15}$/, "number"],
  [{ as: "text", layout: "tsid" }, /^[0-9A-Z]{13}$/, "string"],
  [{ as: "text", layout: "boundary" }, /^[0-9A-Za-z]{18}$/, "string"],
  [{ as: "text", layout: "uniqueid", fields: { mode: "timeSequential" } }, /^[0-9a-f]{16}$/, "string"],
])("with %j every call gives that form", async (options, shape, type) => {
  const { next, take, nextSync, decode, range } = createStage().start().snowflake("app", options);
  const ids = [await next(), ...(await take(2)), nextSync()];
  const { gte, lt } = range({ from: START, to: START + 1000 });
  for (const id of [...ids, gte, lt]) expect([typeof id, String(id)]).toEqual([type, expect.stringMatching(shape)]);
  expect([decode(ids[0]).unixMs, gte <= ids[0], ids[3] < lt]).toEqual([START, true, true]);
});

test("uniqueid's spread form is unique, reads back, and has no range", async () => {
  const ids = createStage()
    .start()
    .snowflake("app", { layout: "uniqueid", workers: [1500, 1600], as: "text" });
  const issued = await ids.take(5000);
  expectDistinct(issued);
  expect(ids.decode(issued[0])).toMatchObject({ unixMs: START, fields: { generator: 1500, mode: "spread" } });
  expect(() => ids.range({ from: 0, to: 1 })).toThrow(withCode("INVALID_OPTION", "spread"));
});

test("decode waits for a layout that only the store knows, rather than guess", async () => {
  const stage = createStage();
  const id = await stage.start().snowflake("app", { layout: "sonyflake" }).next();
  const adopted = stage.start().snowflake("app");
  expect(() => adopted.decode(id)).toThrow(withCode("NOT_READY", "declare its layout"));
  await adopted.ready();
  expect(adopted.decode(id).unixMs).toBe(START);
  expect(() => adopted.decode(2 ** 53 + 2)).toThrow(withCode("INVALID_ID"));
});

test("a stored layout that a number cannot hold is refused, never rounded", async () => {
  const stage = createStage();
  await stage.start().snowflake("app").ready();
  const ids = stage.start().snowflake("app", { as: "number" });
  await expect(ids.next()).rejects.toEqual(withCode("INVALID_OPTION", "have 63 bits"));
  await expect(ids.ready()).rejects.toEqual(withCode("INVALID_OPTION"));
});

test("local snowflakes with the same settings share their state, across builds", async () => {
  const builds = [localSnowflake, createRequire(import.meta.url)("../../../dist/cjs/index.js").localSnowflake];
  vi.useFakeTimers();
  expect(isRising(times(200, (turn) => builds[turn % 2]({ worker: 1 }).nextSync()))).toBe(true);
});

test("local snowflakes that would make the same bits share their state, and keep their own readings", () => {
  vi.useFakeTimers();
  const leaf = localSnowflake({ layout: "leaf", worker: 34 });
  const twitter = localSnowflake({ layout: "twitter", worker: 2, fields: { datacenter: 1 }, as: "bigint" });
  const ids = times(50, () => [leaf.nextSync(), twitter.nextSync()]).flat();
  expect(isRising(ids)).toBe(true);
  expect([leaf, twitter].map(({ decode }) => decode(ids[0]).fields.worker)).toEqual([34, 2]);
});

test.each([1024, -1, 1.5, "", "0x2", "1e1", undefined, null, Number.NaN])("the worker %j is refused", (worker) => {
  expect(() => localSnowflake({ worker })).toThrow(withCode("INVALID_OPTION", "from 0 to 1023"));
});

test('G11: the worker "10" is ten', () => {
  const ids = localSnowflake({ worker: "10" });
  expect(ids.decode(ids.nextSync()).fields.worker).toBe(10);
});

test("a local snowflake refuses a clock outside its layout", () => {
  expect(() => localSnowflake({ worker: 0, epoch: "2999-01-01" }).nextSync()).toThrow(withCode("BEFORE_EPOCH"));
  expect(() => localSnowflake({ worker: 0, layout: "baidu" }).nextSync()).toThrow(withCode("EXHAUSTED"));
});

test.each([
  ["every clock", undefined],
  ["the date and the timers alone", ["Date", "setTimeout", "clearTimeout"]],
])("with %s frozen, 5,000 and then 5 million IDs come, all rising", async (_, toFake) => {
  vi.useFakeTimers(toFake && { toFake });
  const ids = closing(createHapax({ store: memoryStore() })).snowflake("app", { as: "bigint" });
  let last = (await ids.take(5000)).concat(await ids.take(5_000_000)).reduce((a, b) => (b > a ? b : expect.fail()));
  for (let count = 0; count < 50_000; count++) {
    const id = ids.nextSync();
    last = id > last ? id : expect.fail();
  }
  expect(ids.decode(last).unixMs - Date.now()).toBeGreaterThan(1200);
});

test("under fake timers, a call to a silent store fails by its deadline, and the process lives to see it", async () => {
  const lines = await runScript(`
    globalThis.setTimeout = () => 0;
    const silent = () => new Promise(() => {});
    const store = { open: silent, read: silent, swap: silent, list: silent, now: silent, close: silent };
    const hapax = createHapax({ store, timeoutMs: 200 });
    console.log(await hapax.snowflake("app").next().catch((error) => error.code));
    await hapax.close();
    console.log("closed");`);
  expect(lines).toEqual(["STORE_UNAVAILABLE", "closed"]);
});

test("nextSync blocks to pace a burst, so its time leads the clock by little over a second", () => {
  const ids = localSnowflake({ worker: 0, layout: "time:41,worker:1,sequence:1" });
  const last = times(2600, () => ids.nextSync()).at(-1);
  expect(ids.decode(last).unixMs - Date.now()).toBeLessThan(1100);
});

test("a burst under a fake clock that was set far ahead does not hold up calls under the next clock", () => {
  const ids = localSnowflake({ worker: 0, layout: "time:41,worker:2,sequence:1" });
  vi.useFakeTimers();
  vi.advanceTimersByTime(20_000);
  times(5, ids.nextSync);
  vi.useRealTimers();
  vi.useFakeTimers();
  let readings = 0;
  vi.spyOn(performance, "now").mockImplementation(() => readings++);
  times(5, ids.nextSync);
  expect(readings).toBeLessThan(100);
});

test("a deadline is cleared though the timers were faked after it was set, so the process can end", async () => {
  const lines = await runScript(`
    const { memoryStore } = await import("hapax-id/testing");
    const { mock } = await import("node:test");
    const ready = createHapax({ store: memoryStore(), timeoutMs: 3_600_000 }).snowflake("app").ready();
    mock.timers.enable({ apis: ["setTimeout"] });
    await ready;
    console.log(process.getActiveResourcesInfo().includes("Timeout"));
    process.exit();`);
  expect(lines).toEqual(["false"]);
});
