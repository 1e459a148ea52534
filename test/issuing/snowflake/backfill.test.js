import fc from "fast-check";
import { expect, test } from "vitest";
import { raise } from "../../../src/admin/raise.js";
import { retire } from "../../../src/admin/retire.js";
import { createHapax, localSnowflake } from "../../../src/index.js";
import { memoryStore } from "../../../src/testing/memory-store.js";
import { expectDistinct } from "../../support/calls.js";
import { createStage, isRising, loseNextReply, START, times, withCode } from "../../support/stage.js";

const OLD = { epoch: "2010-01-01" };
const TINY = { ...OLD, layout: "time:36,worker:3,sequence:1", tickMs: 250 };
const DAY_MS = 86_400_000;
const daysAgo = (days) => START - days * DAY_MS;
const workers = async (stage) => [...(await stage.records()).keys()].filter((key) => key.startsWith("worker/"));

function started(options = OLD) {
  const stage = createStage();
  const hapax = stage.start();
  return { stage, hapax, ids: hapax.snowflake("app", options) };
}

test("each time gets an ID of that time, in the order given, on one worker beside a live one", async () => {
  const { stage, ids } = started();
  const live = await ids.next();
  const given = [new Date(daysAgo(1)), "2015-03-01T12:00:00+02:00", daysAgo(400), "2015-03-01T10:00Z", START];
  const old = await ids.backfill(given);
  expect(old.map((id) => ids.decode(id).unixMs)).toEqual(given.map((time) => +new Date(time)));
  expect(isRising([old[1], old[3], old[2], old[0], live])).toBe(true);
  expect([await workers(stage), await ids.backfill([])]).toEqual([["worker/app/0", `worker/app/${1023 * 4096}`], []]);
  expectDistinct([live, ...old, ...(await ids.backfill(given)), ...(await stage.start().snowflake("app").take(5000))]);
});

test("whatever the batches, no ID repeats and none is over a second late", async () => {
  const batch = fc.array(fc.integer({ min: 1, max: 3000 }), { minLength: 1, maxLength: 40, size: "max" });
  await fc.assert(
    fc.asyncProperty(fc.array(batch, { minLength: 1, maxLength: 4 }), async (batches) => {
      const { ids } = started({ ...TINY, layout: "time:36,worker:5,sequence:1" });
      const issued = [await ids.next()];
      for (const agoMs of batches) {
        const old = await ids.backfill(agoMs.map((ms) => START - ms));
        for (const [row, id] of old.entries()) {
          expect(ids.decode(id).unixMs - (START - agoMs[row])).toSatisfy((lateMs) => lateMs > -250 && lateMs <= 1000);
        }
        issued.push(...old, await ids.next());
      }
      expectDistinct(issued);
    }),
  );
});

test("rows that crowd take more workers, and too many reserve nothing", async () => {
  const { stage, ids } = started(TINY);
  await expect(ids.backfill(Array(81).fill(daysAgo(1)))).rejects.toEqual(
    withCode("EXHAUSTED", "needs 9 of its workers"),
  );
  expect(await workers(stage)).toEqual([]);
  expectDistinct(await ids.backfill(Array(25).fill(daysAgo(1))));
  expect(await workers(stage)).toHaveLength(3);
});

test("batches in time order use two workers, even where they share a tick", async () => {
  const { stage, ids } = started();
  const issued = [];
  for (let day = 100; day > 0; day--) issued.push(...(await ids.backfill([daysAgo(day), daysAgo(day - 1)])));
  expect(await workers(stage)).toHaveLength(2);
  expectDistinct(issued);
});

test("at one row a tick, id % 16 is even", async () => {
  const { ids } = started({ ...OLD, as: "bigint" });
  const counts = Array(16).fill(0);
  for (const id of await ids.backfill(times(16_000, (row) => daysAgo(1) + row))) counts[id % 16n]++;
  expect([Math.min(...counts) > 800, Math.max(...counts) < 1200]).toEqual([true, true]);
});

test("processes that backfill the same times at once, one with a lost reply, repeat nothing", async () => {
  const stage = createStage();
  const all = times(4, () => stage.start({ latencyMs: 3 }));
  await stage.finish(all[0].registry.create("snowflake", "app", TINY));
  loseNextReply(all[0]);
  const batches = all.map((hapax) => hapax.snowflake("app").backfill(Array(10).fill(daysAgo(1))));
  expectDistinct((await stage.finish(Promise.all(batches))).flat());
});

test.each([
  [[daysAgo(1), "2009-12-31"], "BEFORE_EPOCH", "times[1]: 2009-12-31T00:00:00.000Z is before the epoch"],
  [[1_600_000_000], "BEFORE_EPOCH", "1970"],
  [[START + 1], "INVALID_OPTION", "in the future"],
  [[daysAgo(1), null], "INVALID_OPTION", "times[1]: The time is null"],
  [["2020-01-01 10:00"], "INVALID_OPTION", "with its offset"],
  [new Date(START), "INVALID_OPTION", "give an array"],
])("%j is refused, and pins and reserves nothing", async (given, code, text) => {
  const { stage, ids } = started();
  await expect(ids.backfill(given)).rejects.toEqual(withCode(code, text));
  expect((await stage.records()).size).toBe(0);
});

test("a time at or below the floor is refused, also when the raise comes meanwhile", async () => {
  const { stage, hapax, ids } = started();
  await hapax.registry.create("snowflake", "app", OLD);
  await raise(hapax.registry, "app", { to: daysAgo(10) });
  await expect(ids.backfill([daysAgo(10)])).rejects.toEqual(withCode("INVALID_OPTION", "not after the floor"));
  expect(await ids.backfill([daysAgo(10) + 1])).toHaveLength(1);
  hapax.process.onSwap = async (apply) => (await raise(stage.start().registry, "app", { to: daysAgo(1) })) && apply();
  await expect(ids.backfill([daysAgo(5)])).rejects.toEqual(withCode("INVALID_OPTION", "just been raised"));
});

test("a seal that comes meanwhile, a close and the lack of a store each stop it", async () => {
  const { stage, hapax, ids } = started();
  await hapax.registry.create("snowflake", "app", OLD);
  hapax.process.onSwap = async (apply) => (await retire(stage.start().registry.records, "app")) && apply();
  await expect(ids.backfill([daysAgo(5)])).rejects.toEqual(withCode("SEALED"));
  await hapax.close();
  await expect(ids.backfill([daysAgo(5)])).rejects.toEqual(withCode("CLOSED"));
  await expect(localSnowflake({ worker: 1 }).backfill([START])).rejects.toEqual(
    withCode("INVALID_OPTION", "needs a store"),
  );
});

test("a store that has changed stops a backfill, in a running process too, and nothing else", async () => {
  let identity = "first";
  const hapax = createHapax({ store: { ...memoryStore(), identity: async () => identity } });
  const ids = hapax.snowflake("app", OLD);
  await ids.backfill(["2020-01-01"]);
  identity = "restored";
  await expect(ids.backfill(["2021-01-01"])).rejects.toEqual(withCode("STORE_CHANGED", "hapax recover"));
  expect(await ids.next()).toMatch(/^\d+$/);
  await hapax.close();
});
