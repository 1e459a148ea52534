import { expect, test } from "vitest";
import { raise } from "../../src/admin/raise.js";
import { replace } from "../../src/admin/replace.js";
import { retire, unretire } from "../../src/admin/retire.js";
import { expectDistinct } from "../support/calls.js";
import { createStage, withCode } from "../support/stage.js";
import { atEveryStep, callsOf, idsIn, killAfter, tryAll, usedStage } from "./sealing.js";

const NAMES = ["app", "orders", "skus", "inbox"];
const formats = async (stage) => [...(await stage.records()).values()].map((text) => JSON.parse(text).format);

test("a retired name grants nothing, to running processes or new ones, until that is undone", async () => {
  const { stage, running, issued } = await usedStage();
  const { registry } = stage.start();
  for (const name of NAMES) expect(await retire(registry.records, name)).toEqual({ name, retired: true, records: 1 });
  await stage.pass(20_000);
  // The snowflake still has spare ticks, which are its own.
  const during = await tryAll(stage, running, "BB");
  expect(during).toEqual([expect.stringMatching(/^app /), "SEALED", "SEALED", "SEALED"]);
  expect(running.status()[0]).toMatchObject({ state: "degraded", error: { code: "SEALED" } });
  expect(await tryAll(stage, stage.start())).toEqual(Array(4).fill("SEALED"));
  await expect(callsOf(running).orders()).rejects.toEqual(withCode("SEALED", "hapax retire orders --undo"));
  await expect(raise(registry, "orders", { to: 50 })).rejects.toEqual(withCode("SEALED"));
  for (const name of NAMES) await unretire(registry.records, name);
  expect(new Set(await formats(stage))).toEqual(new Set([1]));
  await stage.pass(2000);
  const after = [...(await tryAll(stage, running)), ...(await tryAll(stage, stage.start()))];
  expect([idsIn(after).length, running.status()[0].state]).toEqual([8, "ready"]);
  expectDistinct([...issued, ...idsIn(during), ...after]);
});

test("what is in hand stays valid, and closing does not open the record", async () => {
  const stage = createStage();
  const hapax = stage.start();
  const numbers = hapax.sequence("orders");
  await numbers.next();
  await retire(stage.start().registry.records, "orders");
  expect(await numbers.next()).toBe("2");
  await hapax.close();
  expect(await stage.record("sequence/orders")).toMatchObject({ format: 2, next: "101", seal: { cause: "retire" } });
});

test.each(["orders", "app", "skus", "inbox"])(
  "a record of %s that is made after the list is not issued from",
  async (name) => {
    const stage = createStage();
    const hapax = stage.start();
    hapax.process.onSwap = async (apply, key) => {
      if (key.includes(`/${name}`) && !key.startsWith("def/")) await retire(stage.start().registry.records, name);
      return apply();
    };
    await expect(stage.finish(callsOf(hapax)[name]())).rejects.toEqual(withCode("SEALED"));
  },
);

test("only a stored name can be retired, and a neighbour with a longer name is left alone", async () => {
  const stage = createStage();
  const hapax = stage.start();
  await expect(retire(hapax.registry.records, "orders")).rejects.toEqual(withCode("UNKNOWN_GENERATOR"));
  const [, other] = ["orders", "orders2"].map((name) => hapax.sequence(name, { order: "strict" }));
  await hapax.ready();
  await other.next();
  await retire(hapax.registry.records, "orders");
  expect(await other.next()).toBe("2");
});

test("a retirement or its undoing that is killed at any step is finished by running it again", async () => {
  const steps = await atEveryStep(async (swaps, isLastApplied) => {
    const { stage, running, issued } = await usedStage();
    issued.push(...(await tryAll(stage, running, "BB")));
    const operator = stage.start();
    const both = retire(operator.registry.records, "skus").then(() => unretire(operator.registry.records, "skus"));
    const outcome = await Promise.race([killAfter(swaps, isLastApplied, operator), both]);
    issued.push(...idsIn(await tryAll(stage, running)));
    await retire(stage.start().registry.records, "skus");
    for (const sku of ["AA", "BB", "CC"]) await expect(callsOf(running).skus(sku)).rejects.toEqual(withCode("SEALED"));
    await unretire(stage.start().registry.records, "skus");
    expectDistinct([...issued, `skus ${await callsOf(running).skus()}`, `skus ${await callsOf(running).skus("BB")}`]);
    return outcome === "killed";
  });
  expect(steps).toBe(6);
});

test("an unused name can be replaced, by another kind too, and a process that knew the old one is stopped", async () => {
  const stage = createStage();
  const early = stage.start();
  const old = early.sequence("orders", { start: 10, max: 1_000_000, order: "strict" });
  await old.ready();
  const { registry } = stage.start();
  expect(await replace(registry, "sequence", "orders", { start: 10, max: 99, order: "strict" })).toBe(true);
  await expect(old.next()).rejects.toEqual(withCode("DEFINITION_MISMATCH", "has been replaced"));
  expect((await stage.record("def/orders")).definition.max).toBe("99");
  expect(await replace(registry, "snowflake", "orders", {})).toBe(true);
  expect(await stage.record("def/orders")).toMatchObject({ format: 1, definition: { kind: "snowflake" } });
  await stage.start().snowflake("orders").next();
  expect([await replace(registry, "snowflake", "orders", {}), await replace(registry, "sequence", "new", {})]).toEqual([
    false,
    false,
  ]);
});

test.each([
  ["IDs have been reserved", (hapax) => hapax.sequence("g").ready()],
  ["IDs have been reserved", (hapax) => hapax.versions("g").next("key")],
  [
    "it has been raised",
    async ({ registry }, stage) =>
      (await registry.create("snowflake", "g", {})) && raise(registry, "g", { to: stage.now }),
  ],
  [
    "its counter",
    ({ registry }) => registry.create("sequence", "g", { counter: { identity: "custom:x", reserve() {} } }),
  ],
])("a name is not replaced if %s, and is not sealed either", async (reason, use) => {
  const stage = createStage();
  await use(stage.start(), stage);
  const before = await stage.records();
  const replacing = replace(stage.start().registry, "sequence", "g", { start: 5 });
  await expect(replacing).rejects.toEqual(withCode("DEFINITION_MISMATCH", reason));
  expect(await stage.records()).toEqual(before);
});

test("a name that is first used just before the seal is opened again, and not replaced", async () => {
  const stage = createStage();
  const [user, operator] = [stage.start(), stage.start()];
  await user.registry.create("sequence", "g", {});
  operator.process.onSwap = async (apply) => {
    operator.process.onSwap = undefined;
    await user.sequence("g").next();
    return apply();
  };
  await expect(replace(operator.registry, "sequence", "g", { start: 5 })).rejects.toEqual(
    withCode("DEFINITION_MISMATCH"),
  );
  expect(await stage.start().sequence("g", { start: 1 }).next()).toBe("101");
});

test("a replacement that is killed at any step is finished by running it again", async () => {
  const steps = await atEveryStep(async (swaps, isLastApplied) => {
    const stage = createStage();
    await stage.start().registry.create("sequence", "g", {});
    const operator = stage.start();
    const run = ({ registry }) => replace(registry, "sequence", "g", { start: 500 });
    const outcome = await Promise.race([killAfter(swaps, isLastApplied, operator), run(operator)]);
    await run(stage.start());
    expect(await stage.start().sequence("g").next()).toBe("500");
    return outcome === "killed";
  });
  expect(steps).toBe(2);
});
