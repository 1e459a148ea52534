import { expect, test } from "vitest";
import { createStage, times, withCode } from "../../support/stage.js";

const STRICT = { order: "strict", as: "number" };

test("numbers rise across processes, with no gap", async () => {
  const stage = createStage();
  const all = times(3, () => stage.start().sequence("s", STRICT));
  for (let turn = 1; turn <= 30; turn++) expect(await all[turn % 3].next()).toBe(turn);
});

test("waiting calls share a reservation, but never one that began before they did", async () => {
  const stage = createStage();
  const slow = stage.start({ latencyMs: 10 });
  const numbers = slow.sequence("s", STRICT);
  await stage.finish(numbers.ready());
  let late;
  slow.process.onSwap = async (apply) => {
    slow.process.onSwap = undefined;
    const swapped = await apply();
    expect(await stage.start().sequence("s").next()).toBe("101");
    late = numbers.next();
    return swapped;
  };
  stage.swaps = 0;
  expect(await stage.finish(Promise.all(times(100, () => numbers.next())))).toEqual(times(100, (n) => n + 1));
  expect([await stage.finish(late), stage.swaps]).toEqual([102, 3]);
});

test("what an aborted call leaves is not given to a later one", async () => {
  const stage = createStage();
  const numbers = stage.start({ latencyMs: 10 }).sequence("s", STRICT);
  await stage.finish(numbers.ready());
  const controller = new AbortController();
  const aborted = numbers.next({ signal: controller.signal }).catch((reason) => reason);
  await stage.pass(5);
  controller.abort("gone");
  await stage.pass(50);
  expect([await aborted, await stage.start().sequence("s").next()]).toEqual(["gone", "2"]);
  expect(await stage.finish(numbers.next())).toBe(3);
});

test("eight processes with the same delays all get their turns", async () => {
  const stage = createStage();
  const issue = async ({ next }) => {
    const numbers = [];
    while (numbers.length < 100) numbers.push(await next());
    return numbers;
  };
  const all = times(8, () => issue(stage.start({ latencyMs: 20 }).sequence("s", STRICT)));
  expect(new Set((await stage.finish(Promise.all(all))).flat()).size).toBe(800);
});

test("calls that need a block are refused, and reserve nothing", async () => {
  const stage = createStage();
  await stage.start().sequence("s", STRICT).ready();
  const hapax = stage.start();
  const numbers = hapax.sequence("s");
  await expect(numbers.prefetch(10)).rejects.toEqual(withCode("INVALID_OPTION", "reserves no numbers ahead"));
  await expect(hapax.registry.issuers.get("s").count.takeBlocks(10)).rejects.toEqual(withCode("INVALID_OPTION"));
  expect(() => numbers.nextSync()).toThrow(withCode("INVALID_OPTION", "nextSync()"));
  expect(await numbers.next()).toBe("1");
});
