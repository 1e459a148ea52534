// Strict order on a store that can move a count in one statement.

import { expect, test } from "vitest";
import { raise } from "../../src/admin/raise.js";
import { retire } from "../../src/admin/retire.js";
import { ACCEPTING, createStage, isRising, times, withCode } from "../support/stage.js";

const start = (stage, options, declared) => {
  const hapax = stage.start({ canAdvance: true, ...options });
  return { ...hapax.sequence("orders", { order: "strict", ...declared }), hapax };
};

test("rivals lose no swaps, and each gets its share of rising numbers", async () => {
  const stage = createStage();
  await start(stage).next();
  const [swaps, all] = [stage.swaps, []];
  const work = async (latencyMs) => {
    const { next } = start(stage, { latencyMs });
    const own = [];
    for (let call = 0; call < 50; call++) own.push(await next());
    all.push(...own);
    return isRising(own);
  };
  expect(await stage.finish(Promise.all([1, 1, 2, 30].map(work)))).toEqual([true, true, true, true]);
  expect(all.map(Number).sort((one, other) => one - other)).toEqual(times(200, (index) => index + 2));
  expect(stage.swaps).toBe(swaps);
});

test("it keeps to the step from a mark that is off it, and gives the last values by a swap", async () => {
  const stage = createStage();
  const orders = start(stage, {}, { start: 10, step: 5, max: 42 });
  await orders.next();
  await stage.put("sequence/orders", '{"format":1,"revision":9,"token":"x","next":"22"}');
  expect([await orders.take(2), await orders.next(), await orders.next()]).toEqual([["25", "30"], "35", "40"]);
  await expect(orders.next()).rejects.toEqual(withCode("EXHAUSTED"));
});

test("an advance that met its deadline does not pass its signal on to the next", async () => {
  const stage = createStage();
  const { next, hapax } = start(stage);
  await next();
  await next();
  hapax.process.onAdvance = () => {
    hapax.process.onAdvance = undefined;
    return new Promise(() => {});
  };
  expect([await stage.finish(next()), await next()]).toEqual(["3", "4"]);
});

test("a lost reply is a gap", async () => {
  const stage = createStage();
  const { next, hapax } = start(stage);
  await next();
  hapax.process.onAdvance = async (apply) => {
    hapax.process.onAdvance = undefined;
    await apply();
    throw new Error("connection reset");
  };
  expect(await stage.finish(next())).toBe("3");
});

test.each([1, 5])("a value that is %i behind the granted one is a rewind", async (lost) => {
  const stage = createStage();
  const { next, take, hapax } = start(stage);
  await next();
  const backup = await stage.records();
  await take(lost);
  await stage.restore(backup);
  await expect(stage.finish(next())).rejects.toEqual(withCode("STORE_CHANGED"));
  expect([hapax.events.includes("store-rewound"), (await stage.record("sequence/orders")).next]).toEqual([
    true,
    String(lost + 2),
  ]);
});

test("a rewind that is accepted is mended by one swap, and not crawled over", async () => {
  const stage = createStage();
  const { next, take } = start(stage, { ...ACCEPTING, latencyMs: 5 });
  await stage.finish(next());
  const backup = await stage.records();
  await stage.finish(take(5000));
  await stage.restore(backup);
  expect(await stage.finish(next())).toBe("5002");
});

test("it is not used once any process has a witness", async () => {
  const stage = createStage();
  const { next, hapax } = start(stage);
  await next();
  await stage.start({ witnessAt: "witness" }).sequence("other").next();
  await stage.pass(1000);
  hapax.process.onAdvance = () => Promise.reject(new Error("an advance"));
  expect(await next()).toBe("2");
});

test("a raise and a seal land against a stream of advances", async () => {
  const stage = createStage();
  const [{ next }, ids] = [start(stage, { latencyMs: 1 }), []];
  await stage.finish(next());
  const stream = (async () => {
    for (;;) ids.push(await next());
  })().catch((error) => error);
  await stage.operate((registry) => raise(registry, "orders", { to: 1e6 }), { latencyMs: 30 });
  await stage.operate(({ records }) => retire(records, "orders"), { latencyMs: 30 });
  expect(await stage.finish(stream)).toEqual(withCode("SEALED"));
  expect([isRising(ids), Number(ids.at(-1)) >= 1e6]).toEqual([true, true]);
});
