import { expect, test } from "vitest";
import { raise as raiseName } from "../../../dist/esm/admin/raise.js";
import { expectDistinct, numbersOf } from "../../support/calls.js";
import { ACCEPTING, createStage, isRising, loseNextReply, times, withCode } from "../../support/stage.js";

const AS_NUMBER = { as: "number" };
const nextOf = async (stage) => Number((await stage.record("sequence/s")).next);
const raise = (hapax, floor) => raiseName(hapax.registry, "s", { to: floor }).then(({ next }) => BigInt(next));

test("values are start, start + step, ... up to max, with no wrap", async () => {
  const hapax = createStage().start();
  const numbers = hapax.sequence("s", { start: 2, step: 4, max: 13 });
  expect([await numbers.next(), await numbers.next(), numbers.nextSync()]).toEqual(["2", "6", "10"]);
  expect(() => numbers.nextSync()).toThrow(withCode("EXHAUSTED", "max of 13"));
  await expect(numbers.next()).rejects.toMatchObject({ code: "EXHAUSTED", retryable: false });
  expect(hapax.status()).toMatchObject([{ state: "exhausted", inHand: 0, roomLeft: "0" }]);
  expect(hapax.events).toEqual(["running-out"]);
});

test("a take that asks for more than is left consumes nothing", async () => {
  const numbers = createStage()
    .start()
    .sequence("s", { max: 5, ...AS_NUMBER });
  const [tooMany, some] = await Promise.allSettled([numbers.take(6), numbers.take(5)]);
  expect([tooMany.reason.code, some.value]).toEqual(["EXHAUSTED", [1, 2, 3, 4, 5]]);
});

test("an exhausted generator goes on when somebody raises max", async () => {
  const stage = createStage();
  const numbers = stage.start().sequence("s", { max: 2 });
  await numbers.take(2);
  await expect(numbers.next()).rejects.toEqual(withCode("EXHAUSTED"));
  await stage.start().registry.create("sequence", "s", { max: 3 });
  expect(await numbers.next()).toBe("3");
});

test("2^53 + 1 is exact as text, and is neither accepted nor returned as a number", async () => {
  const hapax = createStage().start();
  const start = "9007199254740993";
  expect(await hapax.sequence("text", { start }).take(2)).toEqual([start, "9007199254740994"]);
  expect(await hapax.sequence("big", { start, as: "bigint" }).next()).toBe(9007199254740993n);
  expect(() => hapax.sequence("s", { start: Number(start) })).toThrow(withCode("INVALID_OPTION", "has lost digits"));
  const numbers = hapax.sequence("s", { start: Number.MAX_SAFE_INTEGER, ...AS_NUMBER });
  expect(await numbers.next()).toBe(Number.MAX_SAFE_INTEGER);
  await expect(numbers.next()).rejects.toEqual(withCode("EXHAUSTED", "9007199254740992"));
  expect(() => numbers.nextSync()).toThrow(withCode("EXHAUSTED"));
  expect(await hapax.sequence("s").next()).toBe("9007199254740992");
});

test("a thousand calls at once wait their turn for blocks of ten, and fail by the deadline in an outage", async () => {
  const stage = createStage();
  let next = 1n;
  const counter = {
    async reserve() {
      await new Promise((resolve) => hapax.registry.runtime.environment.after(60, resolve));
      if (hapax.process.isCut) throw new Error("down");
      next += 10n;
      return [{ first: next - 10n, count: 10, step: 1n }];
    },
  };
  const hapax = stage.start({ latencyMs: 20 });
  const numbers = hapax.sequence("s", { counter, ...AS_NUMBER });
  expect(await stage.finish(Promise.all(times(1000, () => numbers.next())))).toEqual(times(1000, (n) => n + 1));
  hapax.process.isCut = true;
  const askedAt = stage.now;
  const outcomes = await stage.finish(Promise.allSettled(times(1000, () => numbers.next())));
  expect(new Set(outcomes.map(({ reason }) => reason?.code))).toEqual(new Set(["STORE_UNAVAILABLE"]));
  expect(stage.now - askedAt).toBe(5000);
});

test("when a background fetch fails, fetching resumes by itself", async () => {
  const stage = createStage();
  const hapax = stage.start();
  const numbers = hapax.sequence("s");
  await numbers.ready();
  hapax.process.isCut = true;
  await numbers.take(60);
  await stage.pass(60_000);
  expect(hapax.status()).toMatchObject([{ state: "degraded", inHand: 40 }]);
  hapax.process.isCut = false;
  await stage.pass(1000);
  expect(hapax.status()[0].inHand).toBeGreaterThan(100);
  expect(hapax.events).toEqual(["degraded", "recovered"]);
});

test("take gives exactly what was asked for, and a bad count consumes nothing", async () => {
  const hapax = createStage().start({ blockLimit: 100 });
  const numbers = hapax.sequence("s", AS_NUMBER);
  await numbers.ready();
  expect(await numbers.take(250)).toEqual(times(250, (n) => n + 1));
  for (const generator of [numbers, hapax.snowflake("app")]) {
    for (const count of [0, -1, 1.5, "2", Number.NaN, undefined, 10_000_001]) {
      await expect(generator.take(count)).rejects.toEqual(withCode("INVALID_OPTION", "from 1 to 10000000"));
    }
  }
  expect(await numbers.next()).toBe(251);
});

test.each([
  ["set back", (stage, backup) => stage.restore(backup)],
  ["removed", (stage, backup) => stage.restore([...backup].filter(([key]) => key === "def/s"))],
  ["edited", (stage) => stage.put("sequence/s", '{"format":1,"revision":99,"token":"x","next":"3000"}')],
])("when the record is %s, nothing that was granted is issued again", async (_, rewind) => {
  const stage = createStage();
  const hapax = stage.start({ blockLimit: 0, ...ACCEPTING });
  const numbers = hapax.sequence("s", AS_NUMBER);
  await numbers.take(3000);
  const backup = await stage.records();
  await numbers.take(2000);
  await rewind(stage, backup);
  expect([await numbers.next(), await numbers.next(), hapax.events]).toEqual([5001, 5002, ["store-rewound"]]);
  expect(await stage.start({ autoCreate: false }).sequence("s").next()).toBe("5003");
});

test("after a lost reply, closing gives back nothing of anybody else's", async () => {
  const stage = createStage();
  const [a, b] = [stage.start(), stage.start()];
  const ids = [await a.sequence("s").next(), ...(await b.sequence("s").take(10))];
  loseNextReply(a);
  ids.push(...(await a.sequence("s").take(60)));
  await stage.pass(0);
  await a.close();
  expectDistinct([...ids, ...(await stage.start().sequence("s").take(1000)), ...(await b.sequence("s").take(90))]);
});

test("closing gives back the tail of the last block, and of no other", async () => {
  const stage = createStage();
  const [a, b] = [stage.start(), stage.start()];
  await a.sequence("s").take(7);
  await a.close();
  expect(await b.sequence("s").next()).toBe("8");
  await stage.start().sequence("s").ready();
  await b.sequence("s").take(60);
  await stage.pass(0);
  expect(await nextOf(stage)).toBeGreaterThan(208);
  await b.close();
  expect(await nextOf(stage)).toBe(208);
});

test("a give-back cannot undo a raise, even one that changed nothing", async () => {
  const stage = createStage();
  const a = stage.start();
  const numbers = a.sequence("s", { start: 1000 });
  await numbers.prefetch(1000);
  await numbers.take(400);
  expect(await raise(stage.start(), 1800n)).toBe(2000n);
  await a.close();
  expect(await stage.start().sequence("s").next()).toBe("2000");
});

test("a raise rounds up to the sequence's next value, and stays within max", async () => {
  const hapax = createStage().start();
  await hapax.registry.create("sequence", "s", { start: 2, step: 4, max: 100 });
  expect([await raise(hapax, 0n), await raise(hapax, 7n), await raise(hapax, 10n)]).toEqual([2n, 10n, 10n]);
  await expect(raise(hapax, 99n)).rejects.toEqual(withCode("INVALID_OPTION", "within its max, 100"));
  expect(await hapax.sequence("s").take(2)).toEqual(["10", "14"]);
});

test("blocks grow to about ten minutes of use, are fetched in time, and shrink again", async () => {
  const stage = createStage();
  const hapax = stage.start({ latencyMs: 5 });
  const numbers = hapax.sequence("s");
  await stage.finish(numbers.ready());
  const use = async (seconds, perSecond) => {
    for (let second = 0; second < seconds; second++) {
      times(perSecond, () => numbers.nextSync());
      await stage.pass(1000);
    }
  };
  await use(1200, 20);
  expect(hapax.status()[0].inHand).toBeGreaterThan(20 * 250);
  expect(hapax.status()[0].inHand).toBeLessThan(20 * 950);
  expect(stage.swaps).toBeLessThan(10);
  while (hapax.status()[0].inHand > 200 && stage.swaps < 20) {
    await stage.pass(86_400_000);
    await stage.finish(numbers.take(100));
  }
  expect(hapax.status()[0].inHand).toBeLessThanOrEqual(200);
});

test("nextSync needs ready() first, and prefetch() for a burst", async () => {
  const numbers = createStage().start().sequence("s");
  expect(() => numbers.nextSync()).toThrow(withCode("NOT_READY", "Await ready()"));
  await numbers.ready();
  expect(() => times(101, () => numbers.nextSync())).toThrow(withCode("RESERVATION_SPENT", "prefetch(count)"));
  await numbers.prefetch(5000);
  expect(times(5000, () => numbers.nextSync())).toEqual(times(5000, (n) => String(n + 101)));
});

test("blocks and runs that are handed out count as issued", async () => {
  const stage = createStage();
  const hapax = stage.start();
  hapax.sequence("s");
  const state = hapax.registry.issuers.get("s").count;
  await state.ready();
  await stage.start().sequence("s").ready();
  const blocks = await state.takeBlocks(150);
  expect(blocks.map(({ first, count }) => [first, count])).toEqual([
    [1n, 100],
    [201n, 50],
  ]);
  const run = await state.takeRun(5000);
  expect(run).toMatchObject({ count: 5000, step: 1n });
  await hapax.close();
  expect(isRising([...numbersOf([...blocks, run]), await stage.start().sequence("s").next()])).toBe(true);
  const other = stage.start();
  other.sequence("stepped", { step: 2 });
  const stepped = other.registry.issuers.get("stepped").count;
  await expect(stepped.takeRun(2)).rejects.toEqual(withCode("INVALID_OPTION", "its step is 2"));
});

test("a nextSync just as a smaller block arrives issues nothing beyond that block", async () => {
  for (let microtasks = 0; microtasks < 60; microtasks++) {
    const stage = createStage();
    const numbers = stage.start().sequence("s", { max: 110, ...AS_NUMBER });
    await numbers.ready();
    const issued = times(100, () => numbers.nextSync());
    const waiting = numbers.ready().catch(() => {});
    for (let turn = 0; turn < microtasks; turn++) await null;
    expect(() => times(50, () => issued.push(numbers.nextSync()))).toThrow();
    expect(issued.at(-1)).toBeOneOf([100, 110]);
    await waiting;
  }
});
