import { expect, test } from "vitest";
import { raise as raiseName } from "../../../dist/esm/admin/raise.js";
import { expectDistinct } from "../../support/calls.js";
import { createStage, isRising, loseNextReply, START, times, withCode } from "../../support/stage.js";

const workerOf = (hapax) => hapax.status()[0].worker;
const ceilingMs = async (stage, worker = 0) =>
  Date.UTC(2025, 0, 1) + Number((await stage.record(`worker/app/${worker * 4096}`)).ceiling);

async function started(stage, options, hapaxOptions) {
  const hapax = stage.start(hapaxOptions);
  const ids = hapax.snowflake("app", options);
  await stage.finish(ids.ready());
  return [hapax, ids];
}

test("a take reserves ahead + spare on the lowest free worker, and renewals keep it that far ahead", async () => {
  const stage = createStage();
  const [[a], [b]] = [await started(stage), await started(stage)];
  expect([workerOf(a), workerOf(b), await ceilingMs(stage)]).toEqual([0, 1, START + 15_000]);
  await stage.pass(60_000);
  expect(await ceilingMs(stage)).toBeGreaterThan(stage.now + 11_600);
  expect((await stage.record("worker/app/0")).revision).toBeOneOf([19, 20, 21, 22]);
});

test("ten first calls at once, on a slow store, take one worker", async () => {
  const stage = createStage();
  const ids = stage.start({ latencyMs: 50 }).snowflake("app");
  expect(isRising(await stage.finish(Promise.all(times(10, () => ids.next()))))).toBe(true);
  expect([...(await stage.records()).keys()]).toEqual(["space", "def/app", "worker/app/0"]);
});

test("a generator that is cut off stays in its own window, and later takes another worker", async () => {
  const stage = createStage();
  const [a, fromA] = await started(stage);
  Object.assign(a.process, { isCut: true, isPaused: true });
  stage.jump(16_000);
  const [b, fromB] = await started(stage);
  expect(workerOf(b)).toBe(workerOf(a));
  const ids = times(20_000, () => [fromA.nextSync(), fromB.nextSync()]).flat();
  expect(fromA.decode(ids.at(-2)).unixMs).toBeLessThanOrEqual(START + 15_000);
  Object.assign(a.process, { isCut: false, isPaused: false });
  await stage.pass(2000);
  expect(workerOf(a)).toBe(1);
  expectDistinct([...ids, ...(await fromA.take(5000)), ...(await fromB.take(5000))]);
});

test("the workers of dead holders come back, and a ninth at once finds none", async () => {
  const stage = createStage();
  const layout = "time:41,worker:3,sequence:12";
  const ids = [];
  for (let turn = 0; turn < 100; turn++) {
    const [hapax, generator] = await started(stage, { layout });
    ids.push(generator.nextSync());
    hapax.process.isPaused = true;
    stage.jump(15_001);
  }
  expect(isRising(ids)).toBe(true);
  for (let count = 0; count < 8; count++) await started(stage);
  const askedAt = stage.now;
  await expect(started(stage)).rejects.toEqual(withCode("NO_FREE_WORKER", "Workers 0 to 7"));
  expect(stage.now - askedAt).toBe(5000);
});

test("a worker that is freed before the deadline goes to the generator that waits for it", async () => {
  const stage = createStage();
  const [a, fromA] = await started(stage, { layout: "mastodon" });
  const first = fromA.nextSync();
  const waiting = stage.start().snowflake("app").next();
  await stage.pass(2000);
  await a.close();
  expect(isRising([first, await stage.finish(waiting)])).toBe(true);
});

test("a restart with the clock set back repeats nothing", async () => {
  const stage = createStage();
  const [a, before] = await started(stage);
  const ids = [];
  for (let second = 0; second < 11; second++) {
    await stage.pass(1000);
    ids.push(...(await before.take(5000)));
  }
  a.process.isPaused = true;
  stage.now -= 1000;
  const [, after] = await started(stage);
  ids.push(...(await after.take(5000)));
  await stage.pass(1000);
  expectDistinct([...ids, ...(await after.take(5000))]);
});

test("IDs still rise after a move to a lower worker in the middle of a tick", async () => {
  const stage = createStage();
  const [[a], [b, ids]] = [await started(stage), await started(stage)];
  await a.close();
  stage.jump(4000);
  loseNextReply(b);
  const before = times(10, () => ids.nextSync());
  await stage.pass(0);
  stage.now -= 1000;
  await stage.pass(1000);
  expect(workerOf(b)).toBe(0);
  expect(isRising([...before, ...times(10, () => ids.nextSync())])).toBe(true);
});

test("a renewal whose reply is lost extends nothing", async () => {
  const stage = createStage();
  const [a, ids] = await started(stage, { workers: [0, 0] });
  loseNextReply(a);
  await stage.pass(14_000);
  expect(await ceilingMs(stage)).toBeGreaterThan(START + 17_000);
  expect(ids.decode(ids.nextSync()).unixMs).toBe(START + 10_000);
});

test("after the clock steps back an hour, a renewal does not lower the ceiling", async () => {
  const stage = createStage();
  const [, ids] = await started(stage);
  const first = ids.nextSync();
  stage.now -= 3_600_000;
  await stage.pass(4000);
  expect((await stage.record("worker/app/0")).revision).toBe(2);
  expect(await ceilingMs(stage)).toBe(START + 15_000);
  expect(isRising([first, await ids.next(), ids.nextSync()])).toBe(true);
});

test.each([
  ["60 s", (backup) => backup, ["store-rewound", "store-changed"]],
  ["to nothing", () => new Map(), ["degraded", "store-rewound", "store-changed", "recovered"]],
])("when the store is rewound %s, eight generators keep their workers", async (_, choose, events) => {
  const stage = createStage();
  const all = [];
  for (let count = 0; count < 8; count++) all.push(await started(stage));
  const workers = all.map(([hapax]) => workerOf(hapax));
  const backup = await stage.records();
  const ids = [];
  for (let second = 0; second < 130; second++) {
    if (second === 60) await stage.restore(choose(backup));
    await stage.pass(1000);
    for (const [, generator] of all) ids.push(...(await generator.take(100)));
  }
  expect(all.map(([hapax]) => [workerOf(hapax), ...hapax.events.toSorted()])).toEqual(
    workers.map((worker) => [worker, ...events.toSorted()]),
  );
  expect(await ceilingMs(stage, workers[7])).toBeGreaterThan(stage.now);
  expect((await stage.record("def/app")).definition.layout).toBe("int63");
  expectDistinct(ids);
});

test("1,024 generators that start at once all get a worker, in about 2,600 swaps", async () => {
  const stage = createStage();
  await stage.start().registry.create("snowflake", "app", {});
  const all = times(1024, () => stage.start());
  await stage.finish(Promise.all(all.map((hapax) => hapax.snowflake("app").ready())));
  expect(new Set(all.map(workerOf)).size).toBe(1024);
  expect(stage.swaps).toBeLessThan(3000);
});

test("close lowers the ceiling to the last tick used, and never into an earlier window", async () => {
  const stage = createStage();
  const [a, ids] = await started(stage);
  await stage.pass(700);
  ids.nextSync();
  await stage.pass(300);
  await a.close();
  expect(await ceilingMs(stage)).toBe(START + 700);
  const [b] = await started(stage);
  await b.close();
  expect(await ceilingMs(stage)).toBe(START + 999);
});

test("generators with different extra fields have workers of their own", async () => {
  const stage = createStage();
  const fields = [];
  for (const datacenter of [3, 4, 3]) {
    const [, ids] = await started(stage, { layout: "twitter", fields: { datacenter }, workers: "10-20" });
    fields.push(ids.decode(ids.nextSync()).fields);
  }
  expect(fields).toMatchObject([
    { datacenter: 3, worker: 10 },
    { datacenter: 4, worker: 10 },
    { datacenter: 3, worker: 11 },
  ]);
});

test("every take starts above the floor, which only rises and stays within a day", async () => {
  const stage = createStage();
  const [{ registry }] = await started(stage);
  const raise = (unixMs) => raiseName(registry, "app", { to: unixMs }).then(({ floor }) => Date.parse(floor));
  expect([await raise(START + 3_600_000), await raise(START)]).toEqual([START + 3_600_000, START + 3_600_000]);
  await expect(raise(START + 86_400_001)).rejects.toEqual(withCode("INVALID_OPTION", "over a day ahead"));
  const [b, ids] = await started(stage);
  expect(ids.decode(ids.nextSync())).toMatchObject({ unixMs: START + 3_600_001, fields: { worker: 1 } });
  expect(b.status()[0].lagMs).toBe(-3_600_001);
});

test("with no other worker to move to, a renewal that was never applied is made again", async () => {
  const stage = createStage();
  const [a, ids] = await started(stage, { workers: [0, 0] });
  a.process.onSwap = () => {
    a.process.onSwap = undefined;
    throw new Error("connection reset");
  };
  await stage.pass(14_000);
  expect([ids.decode(ids.nextSync()).unixMs, a.events]).toEqual([stage.now, []]);
});
