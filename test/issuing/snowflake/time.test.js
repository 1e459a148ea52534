import { expect, test } from "vitest";
import { createStage, isRising, START, times, withCode } from "../../support/stage.js";

const TINY = { layout: "time:41,worker:2,sequence:2" };

async function started(options, stageOptions) {
  const stage = createStage(stageOptions);
  const hapax = stage.start();
  const ids = hapax.snowflake("app", options);
  await ids.ready();
  return { stage, hapax, ids, timeOf: (id) => ids.decode(id).unixMs };
}

test("IDs rise through a step back of the clock, with no wait", async () => {
  const { stage, ids } = await started();
  const issued = [1000, 1000, 1000, 999, 1000, -60_000, 1001].map((offset) => {
    stage.now = START + offset;
    return ids.nextSync();
  });
  expect(isRising(issued)).toBe(true);
});

test("at one ID a millisecond, id % 16 is even", async () => {
  const { stage, ids } = await started({ as: "bigint" });
  const counts = Array(16).fill(0);
  for (let count = 0; count < 16_000; count++) {
    stage.jump(1);
    counts[(await ids.next()) % 16n]++;
  }
  expect(Math.min(...counts)).toBeGreaterThanOrEqual(800);
  expect(Math.max(...counts)).toBeLessThanOrEqual(1200);
});

test("a burst borrows up to a second, and then goes on at one tick a tick", async () => {
  const { stage, ids, timeOf } = await started(TINY);
  const burst = await stage.finish(ids.take(4 * 3000));
  expect(isRising(burst)).toBe(true);
  expect(timeOf(burst.at(-1)) - START).toBeOneOf([2999, 3000]);
  expect(stage.now - START).toBeOneOf([1999, 2000]);
});

test("a burst that lasts longer than the deadline does not fail", async () => {
  const { stage, ids } = await started({ ...TINY, tickMs: 8000, aheadMs: 60_000 });
  expect(await stage.finish(ids.take(20))).toHaveLength(20);
});

test("in an outage the time stops at ceiling - spare, and the spare ticks are filled densely", async () => {
  const { stage, hapax, ids, timeOf } = await started();
  hapax.process.isCut = true;
  await stage.pass(9000);
  expect([timeOf(await ids.next()), hapax.events]).toEqual([START + 9000, []]);
  await stage.pass(3_591_000);
  const during = await ids.take(3 * 4096);
  expect([timeOf(during[0]), timeOf(during.at(-1))]).toEqual([START + 10_000, START + 10_003]);
  const [status] = hapax.status();
  expect(status).toMatchObject({ state: "degraded", lagMs: 3_589_997, error: { code: "STORE_UNAVAILABLE" } });
  expect(status.inHand).toBeGreaterThan(20_000_000);
  hapax.process.isCut = false;
  await stage.pass(1000);
  expect([timeOf(ids.nextSync()), hapax.events]).toEqual([stage.now, ["degraded", "recovered"]]);
});

test("with the window spent, nextSync throws and the waiting calls wait for the store", async () => {
  const { stage, hapax, ids } = await started({ ...TINY, spareMs: 10 });
  hapax.process.isCut = true;
  await stage.pass(20_000);
  const spare = times(hapax.status()[0].inHand - 4, () => ids.nextSync());
  expect(() => times(5, () => spare.push(ids.nextSync()))).toThrow(withCode("RESERVATION_SPENT", "connection refused"));
  await expect(stage.finish(ids.next())).rejects.toEqual(withCode("STORE_UNAVAILABLE", "in 5000 ms"));
  const waiting = ids.next();
  await stage.pass(3000);
  hapax.process.isCut = false;
  expect(isRising([...spare, await stage.finish(waiting)])).toBe(true);
});

test("maxLagMs turns lag into an error, until the store is back", async () => {
  const { stage, hapax, ids } = await started({ maxLagMs: 500 });
  hapax.process.isCut = true;
  await stage.pass(10_500);
  ids.nextSync();
  await stage.pass(2);
  expect(() => ids.nextSync()).toThrow(withCode("TIME_LAG", "maxLagMs is 500"));
  await expect(ids.next()).rejects.toMatchObject({ code: "TIME_LAG", retryable: true });
  hapax.process.isCut = false;
  await stage.pass(1000);
  expect(ids.decode(await ids.next()).unixMs).toBe(stage.now);
});

test.each([0, 1, 2])("frozen for ten minutes, %i calls into a renewal, next() has the true time", async (calls) => {
  const { stage, hapax, ids, timeOf } = await started();
  hapax.process.latencyMs = 100;
  stage.jump(4000);
  if (calls > 0) ids.nextSync();
  if (calls > 0) await stage.pass(calls * 100 - 50);
  stage.jump(600_000);
  const id = await stage.finish(ids.next());
  expect([timeOf(id), hapax.events]).toEqual([stage.now, []]);
});

test("calls wait briefly for an overdue renewal, and not again while the store is down", async () => {
  const { stage, hapax, ids } = await started();
  const waitedMs = async () => {
    const before = stage.now;
    await stage.finish(ids.next());
    return stage.now - before;
  };
  hapax.process.isSilent = true;
  stage.jump(4000);
  expect([await waitedMs(), await waitedMs()]).toEqual([50, 0]);
  await stage.pass(30_000);
  expect(await waitedMs()).toBe(0);
});

test("a store slower than the window is short still gives IDs", async () => {
  const stage = createStage();
  const ids = stage.start({ latencyMs: 30 }).snowflake("app", { aheadMs: 10 });
  expect(isRising([await stage.finish(ids.next()), await stage.finish(ids.next())])).toBe(true);
  expect(stage.now - START).toBeLessThan(1000);
});

test.each([3_600_000, -3_600_000])("a local clock that is off by %i ms gives way to the store's", async (skewMs) => {
  const stage = createStage();
  const hapax = stage.start();
  hapax.process.skewMs = skewMs;
  const ids = hapax.snowflake("app");
  await ids.ready();
  await stage.pass(20_000);
  expect([ids.decode(ids.nextSync()).unixMs, hapax.events]).toEqual([stage.now, ["clock-skew"]]);
});

test("a layout works to its last tick, and warns a year before", async () => {
  const options = { layout: "time:28,worker:22,sequence:13", epoch: "2016-05-20T00:00:00Z", tickMs: 1000 };
  const last = Date.parse("2024-11-20T21:24:15Z");
  const { stage, hapax, ids, timeOf } = await started(options, { now: last - 366 * 86_400_000 });
  expect(hapax.events).toEqual([]);
  stage.jump(2 * 86_400_000);
  await ids.next();
  expect(hapax.events).toEqual(["running-out"]);
  stage.jump(last - stage.now);
  expect(timeOf(await ids.next())).toBe(last);
  stage.jump(1000);
  expect(() => ids.nextSync()).toThrow(withCode("EXHAUSTED", "2024-11-20T21:24:16.000Z"));
  await expect(ids.next()).rejects.toEqual(withCode("EXHAUSTED"));
  await expect(stage.start().snowflake("app").next()).rejects.toEqual(withCode("EXHAUSTED"));
  expect(hapax.status()[0]).toMatchObject({ state: "exhausted", inHand: 0 });
});

test.each([
  [{ layout: "baidu" }, "EXHAUSTED"],
  [{ epoch: "2030-01-01" }, "BEFORE_EPOCH"],
  [{ as: "number" }, "INVALID_OPTION"],
  [{ workers: [0, 1024] }, "INVALID_OPTION"],
])("a snowflake that could never issue, %j, is not pinned", async (options, code) => {
  const stage = createStage();
  await expect(stage.start().snowflake("app", options).next()).rejects.toEqual(withCode(code));
  expect((await stage.records()).size).toBe(0);
});

test("a new name goes by the store's clock when the local one is outside the layout", async () => {
  const stage = createStage();
  const hapax = stage.start();
  hapax.process.skewMs = -stage.now;
  const ids = hapax.snowflake("app");
  expect([ids.decode(await stage.finish(ids.next())).unixMs, hapax.events]).toEqual([stage.now, ["clock-skew"]]);
});
