import { getEventListeners } from "node:events";
import { createRequire } from "node:module";
import { expect, test, vi } from "vitest";
import { createHapax, HapaxError } from "../../src/index.js";
import { createTestHapax, memoryStore } from "../../src/testing/index.js";
import { closing, failureOf } from "../support/calls.js";
import { createStage, isRising, times, withCode } from "../support/stage.js";

function declareAll(hapax) {
  const versions = hapax.versions("versions");
  return [
    hapax.snowflake("snowflake"),
    hapax.sequence("sequence"),
    hapax.sequence("strict", { order: "strict" }),
    hapax.serial("serial", { pattern: "{seq:6}" }),
    { ...versions, next: (options) => versions.next("key", options) },
  ];
}

test("nothing touches the store until the first use", async () => {
  const store = memoryStore();
  const open = vi.spyOn(store, "open");
  const hapax = closing(createHapax({ store }));
  declareAll(hapax);
  await new Promise((resolve) => setImmediate(resolve));
  expect([open.mock.calls.length, new Set(hapax.status().map(({ state }) => state))]).toEqual([0, new Set(["idle"])]);
  await hapax.ready();
  expect([open.mock.calls.length, new Set(hapax.status().map(({ state }) => state))]).toEqual([1, new Set(["ready"])]);
});

test("nextSync before ready throws, and starts reserving", async () => {
  const stage = createStage();
  const [{ nextSync: snowflake }, { nextSync: sequence }] = declareAll(stage.start());
  for (const nextSync of [snowflake, sequence]) expect(nextSync).toThrow(withCode("NOT_READY"));
  await stage.pass(0);
  expect([snowflake(), sequence()]).toEqual([expect.stringMatching(/^\d{18}$/), "1"]);
});

test("close finishes the calls that wait, refuses new ones, and can be repeated", async () => {
  const stage = createStage();
  const hapax = stage.start({ latencyMs: 20 });
  const generators = declareAll(hapax);
  const waiting = Promise.all(generators.map(({ next }) => next()));
  const closed = Promise.all([hapax.close(), hapax[Symbol.asyncDispose]()]);
  for (const { next } of generators) await expect(next()).rejects.toEqual(withCode("CLOSED"));
  await stage.finish(closed);
  expect((await waiting).slice(1)).toEqual(["1", "1", "000001", "1"]);
  for (const { nextSync } of generators.slice(0, 2)) expect(nextSync).toThrow(withCode("CLOSED"));
  expect(() => hapax.sequence("late")).toThrow(withCode("CLOSED"));
  await expect(hapax.open("sequence")).rejects.toEqual(withCode("CLOSED"));
  expect(new Set(hapax.status().map(({ state }) => state))).toEqual(new Set(["closed"]));
  const { swaps } = stage;
  await stage.pass(60_000);
  expect(stage.swaps).toBe(swaps);
});

test("close succeeds while the store is silent", async () => {
  const stage = createStage();
  const hapax = stage.start();
  await Promise.all(declareAll(hapax).map(({ next }) => next()));
  hapax.process.isSilent = true;
  await expect(stage.finish(hapax.close())).resolves.toBeUndefined();
});

test("every waiting call ends when its signal aborts, and one that is already aborted consumes nothing", async () => {
  const stage = createStage();
  const hapax = stage.start({ latencyMs: 20 });
  const generators = declareAll(hapax);
  const controller = new AbortController();
  const options = { signal: controller.signal };
  const calls = [hapax.ready(options), hapax.open("sequence", options), ...generators.map(({ next }) => next(options))];
  controller.abort("gone");
  expect(await Promise.all(calls.map(failureOf))).toEqual(times(7, () => "gone"));
  await stage.finish(hapax.ready());
  for (const { next } of generators) expect(await failureOf(next(options))).toBe("gone");
  expect(await stage.finish(generators[1].next())).toBe("1");
});

test("a connection that goes silent is given up in time for a second try", async () => {
  const stage = createStage();
  const hapax = stage.start();
  hapax.process.isSilent = true;
  const waiting = hapax.sequence("s").next();
  await stage.pass(100);
  hapax.process.isSilent = false;
  expect(await stage.finish(waiting)).toBe("1");
});

test("a store's error reaches the caller typed, with its cause, and without a password", async () => {
  const cause = new Error("no route to postgres://app:hunter2@db/shop?password=hunter2\x1b[2J");
  const store = { ...memoryStore(), open: () => Promise.reject(cause) };
  const error = await failureOf(
    closing(createHapax({ store, timeoutMs: 100 }))
      .sequence("s")
      .next(),
  );
  expect(error).toMatchObject({ name: "HapaxError", code: "STORE_UNAVAILABLE", retryable: true, cause: { cause } });
  expect(error.message).toContain("no route to postgres://***@db/shop");
  expect([error.message.includes("hunter2"), error.message.includes("\x1b")]).toEqual([false, false]);
  expect(() => createHapax({ store: "postgres://app:hunter2@db" })).toThrow(/^store is a string: give a store/);
  expect(() => createHapax({})).toThrow(withCode("INVALID_OPTION", "postgresStore(url)"));
});

test("an error of one build is an instance of the other build's class", () => {
  const other = createRequire(import.meta.url)("../../dist/cjs/index.js");
  expect(new other.HapaxError("CLOSED", "")).toBeInstanceOf(HapaxError);
  expect(new Error("")).not.toBeInstanceOf(HapaxError);
});

test("without a listener, an event is a process warning, once", async () => {
  const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  const stage = createStage();
  const hapax = stage.start({ onEvent: undefined });
  await hapax.snowflake("app").ready();
  for (const isCut of [true, false, true, false]) {
    hapax.process.isCut = isCut;
    await stage.pass(20_000);
  }
  expect(warn.mock.calls.map(([text]) => text.split(":")[0])).toEqual(["degraded", "recovered"]);
  warn.mockRestore();
});

test("a listener that throws, or that issues IDs itself, harms nothing", async () => {
  const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  const stage = createStage();
  const issued = [];
  const hapax = stage.start({
    onEvent() {
      issued.push(...times(5000, () => ids.nextSync()));
      throw new Error("oops");
    },
  });
  const ids = hapax.snowflake("app");
  await ids.ready();
  stage.jump(20_000);
  issued.push(ids.nextSync());
  await stage.pass(0);
  expect([issued.length, isRising(issued)]).toEqual([10_001, true]);
  expect(warn.mock.calls).toEqual([["onEvent threw: oops", "HapaxWarning"]]);
  warn.mockRestore();
});

test("the store's findings are reported once for an instance", async () => {
  const events = [];
  const store = {
    ...memoryStore(),
    open: async () => [{ setting: "fsync", message: "It is off.", fix: "Turn it on." }],
  };
  const hapax = closing(createHapax({ store, onEvent: (event) => events.push(event) }));
  await hapax.sequence("first").next();
  await hapax.snowflake("second").next();
  expect(events).toEqual([{ type: "store-risk", generator: "first", message: "It is off. Turn it on." }]);
});

test("a test instance gives the same IDs in every run, at the times of its manual clock", async () => {
  const run = async () => {
    const hapax = closing(createTestHapax({ now: "2026-03-01" }));
    const ids = hapax.snowflake("app");
    const first = await ids.next();
    hapax.clock.advance(86_400_000);
    const second = await ids.next();
    hapax.clock.set("2026-01-01");
    return {
      times: [first, second].map((id) => ids.decode(id).time.toISOString()),
      ids: [first, second, ids.nextSync()],
    };
  };
  const outcome = await run();
  expect(outcome.times).toEqual(["2026-03-01T00:00:00.000Z", "2026-03-02T00:00:00.000Z"]);
  expect([isRising(outcome.ids), await run()]).toEqual([true, outcome]);
});

test("calls that share a signal put one listener on it, and leave none", async () => {
  const stage = createStage();
  const { next } = stage.start({ latencyMs: 20 }).sequence("s");
  const { signal } = new AbortController();
  const calls = Promise.all(times(50, () => next({ signal })));
  expect(getEventListeners(signal, "abort")).toHaveLength(1);
  await stage.finish(calls);
  expect(getEventListeners(signal, "abort")).toHaveLength(0);
});

test("a store whose swaps never succeed fails every kind of call by its deadline", async () => {
  const stage = createStage();
  const hapax = stage.start();
  let swaps = 0;
  // A loop that never lets a timer run could not be timed out, so the store ends it.
  hapax.process.onSwap = (apply) => (++swaps > 20_000 ? apply() : false);
  const calls = [...declareAll(hapax).map(({ next }) => next()), hapax.open("snowflake")];
  for (const error of await stage.finish(Promise.all(calls.map(failureOf)))) {
    expect(error).toEqual(withCode("STORE_UNAVAILABLE", "writes in a row"));
  }
});

test("a URL in the place of the options or of a counter is refused without its password", () => {
  const url = "postgres://app:hunter2@db/shop";
  const hapax = createHapax({ store: memoryStore() });
  const mistakes = [
    () => createHapax(url),
    () => hapax.sequence("numbers", url),
    () => hapax.sequence("numbers", { counter: url }),
  ];
  for (const mistake of mistakes) {
    expect(mistake).toThrow(withCode("INVALID_OPTION", "postgres://***@db/shop"));
  }
});

test.each([new AbortController(), "stop", 5000])("the signal %o is refused as an option", async (signal) => {
  const hapax = closing(createHapax({ store: memoryStore() }));
  const calls = [...declareAll(hapax).map(({ next }) => next({ signal })), hapax.open("sequence", { signal })];
  for (const error of await Promise.all(calls.map(failureOf))) {
    expect(error).toEqual(withCode("INVALID_OPTION", "give an AbortSignal"));
  }
});

test("the reserving that nextSync starts goes on through failures, and ends at one that is for good", async () => {
  const stage = createStage();
  const hapax = stage.start();
  const generators = [hapax.snowflake("app"), hapax.sequence("numbers")];
  const refused = stage.start({ autoCreate: false });
  hapax.process.isCut = true;
  for (const { nextSync } of [...generators, refused.sequence("unknown")]) {
    expect(nextSync).toThrow(withCode("NOT_READY"));
  }
  await stage.pass(3000);
  hapax.process.isCut = false;
  await stage.pass(1500);
  expect(generators.map(({ nextSync }) => nextSync())).toEqual([expect.stringMatching(/^\d{18}$/), "1"]);
  const read = vi.spyOn(refused.registry.records, "read");
  await stage.pass(5000);
  expect(read).not.toHaveBeenCalled();
});

test("background requests that keep losing slow down, and leave most workers free", async () => {
  const stage = createStage();
  const hapax = stage.start({ latencyMs: 1 });
  await stage.finish(Promise.all([hapax.snowflake("app").ready(), hapax.sequence("numbers").ready()]));
  hapax.process.onSwap = (apply) => apply().then(() => false);
  await hapax.sequence("numbers").take(60);
  await stage.pass(9000);
  expect(stage.swaps).toBeLessThan(400);
  hapax.process.onSwap = undefined;
  await stage.pass(1500);
  expect(hapax.status()).toMatchObject([{ lagMs: 0 }, { inHand: expect.toSatisfy((count) => count > 40) }]);
});
