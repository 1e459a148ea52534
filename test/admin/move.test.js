import { expect, test } from "vitest";
import { move } from "../../src/admin/move.js";
import { raise } from "../../src/admin/raise.js";
import { retire, unretire } from "../../src/admin/retire.js";
import { expectDistinct } from "../support/calls.js";
import { createStage, withCode } from "../support/stage.js";
import { atEveryStep, idsIn, killAfter, tryAll, usedStage } from "./sealing.js";

const APPLY = { apply: true };

/** Stages draw the same random numbers, and so would give their stores one name. */
function otherStage(draws = 1) {
  const stage = createStage({ label: `stage ${draws}` });
  for (let drawn = 0; drawn < draws; drawn++) stage.start().registry.runtime.environment.random();
  return stage;
}

const moveAll = (from, to, options) => move(from.start().registry.records, to.start().registry.records, options);

test("a plan writes nothing, and a move goes on in the target from where the source stopped", async () => {
  const { stage, running, issued } = await usedStage();
  const target = otherStage();
  await raise(stage.start().registry, "app", { to: stage.now + 60_000 });
  const before = await stage.records();
  expect(await moveAll(stage, target)).toMatchObject({ names: 4, records: 4, applied: false });
  expect([await stage.records(), (await target.records()).size]).toEqual([before, 0]);

  expect(await moveAll(stage, target, APPLY)).toMatchObject({ names: 4, records: 4, applied: true });
  const left = await tryAll(stage, running, "BB");
  expect(left.slice(1)).toEqual(["SEALED", "SEALED", "SEALED"]);
  await expect(stage.start().sequence("brand-new").next()).rejects.toEqual(withCode("SEALED", "has moved to"));
  const arrived = target.start({ autoCreate: false });
  const after = await tryAll(target, arrived);
  expect(after.slice(1)).toEqual(["orders 2", "skus AA-002", "inbox 2"]);
  expect(arrived.status()[0]).toMatchObject({ worker: 1, lagMs: -60_001 });
  expectDistinct([...issued, ...idsIn(left), ...after]);
  for (const text of (await target.records()).values()) expect(JSON.parse(text).format).toBe(1);
});

test("a move that is killed at any step is finished by running it again, and nothing repeats meanwhile", async () => {
  const steps = await atEveryStep(async (swaps, isLastApplied) => {
    const { stage, running, issued } = await usedStage();
    const target = otherStage();
    const [from, to] = [stage.start(), target.start()];
    const outcome = await Promise.race([
      killAfter(swaps, isLastApplied, from, to),
      move(from.registry.records, to.registry.records, APPLY),
    ]);
    const everywhere = async () => {
      for (const sku of ["AA", "BB"]) {
        issued.push(...idsIn(await tryAll(target, target.start({ autoCreate: false }), sku)));
        for (const hapax of [running, stage.start()]) issued.push(...idsIn(await tryAll(stage, hapax, sku)));
      }
    };
    await everywhere();
    await moveAll(stage, target, APPLY);
    await everywhere();
    expect(idsIn(await tryAll(target, target.start({ autoCreate: false }), "CC"))).toHaveLength(4);
    expectDistinct(issued);
    return outcome === "killed";
  });
  expect(steps).toBe(23);
});

test("a name that is being created as the move begins is never issued from in the source", async () => {
  const { stage } = await usedStage();
  const late = stage.start();
  late.process.onSwap = async (apply) => {
    late.process.onSwap = undefined;
    await moveAll(stage, otherStage(), APPLY);
    return apply();
  };
  await expect(late.sequence("late").next()).rejects.toEqual(withCode("SEALED"));
});

test("a target that has one of the names is refused before anything is sealed", async () => {
  const { stage } = await usedStage();
  const target = otherStage();
  await target.start().sequence("orders").next();
  const before = await stage.records();
  await expect(moveAll(stage, target, APPLY)).rejects.toEqual(withCode("DEFINITION_MISMATCH", '"orders" already'));
  await expect(moveAll(stage, stage, APPLY)).rejects.toEqual(withCode("INVALID_OPTION", "the store itself"));
  expect(await stage.records()).toEqual(before);
});

test("a retired name arrives retired, and a move's seal cannot be undone", async () => {
  const { stage } = await usedStage();
  const target = otherStage();
  await retire(stage.start().registry.records, "orders");
  await moveAll(stage, target, APPLY);
  await expect(unretire(stage.start().registry.records, "orders")).rejects.toEqual(withCode("SEALED", "has moved"));
  await expect(target.start().sequence("orders").next()).rejects.toEqual(withCode("SEALED", "retired"));
  await unretire(target.start().registry.records, "orders");
  expect(await target.start().sequence("orders").next()).toBe("2");
});

test("an unfinished move may choose another target, a finished one may not, and only one target ever opens", async () => {
  await atEveryStep(async (swaps, isLastApplied) => {
    const { stage } = await usedStage();
    const [first, second] = [otherStage(1), otherStage(2)];
    const [from, to] = [stage.start(), first.start()];
    const outcome = await Promise.race([
      killAfter(swaps, isLastApplied, from, to),
      move(from.registry.records, to.registry.records, APPLY),
    ]);
    const isTurned = await moveAll(stage, second, APPLY).then(
      Boolean,
      ({ code }) => code !== "SEALED" && expect.fail(code),
    );
    const isKept = await moveAll(stage, first, APPLY).then(
      Boolean,
      ({ code }) => code !== "SEALED" && expect.fail(code),
    );
    const opened = [];
    for (const target of [first, second])
      opened.push(idsIn(await tryAll(target, target.start({ autoCreate: false }))).length);
    expect([opened, isKept]).toEqual(isTurned ? [[0, 4], false] : [[4, 0], true]);
    return outcome === "killed";
  });
});

test("a store that names are still arriving in is not sealed by a move onward, so that both can finish", async () => {
  await atEveryStep(async (swaps, isLastApplied) => {
    const { stage } = await usedStage();
    const [middle, last] = [otherStage(1), otherStage(2)];
    const [from, to] = [stage.start(), middle.start()];
    const outcome = await Promise.race([
      killAfter(swaps, isLastApplied, from, to),
      move(from.registry.records, to.registry.records, APPLY),
    ]);
    if ([...(await middle.records()).values()].some((text) => text.includes('"arrival"')))
      await expect(moveAll(middle, last, APPLY)).rejects.toEqual(withCode("SEALED", "still being moved here"));
    await moveAll(stage, middle, APPLY);
    await moveAll(middle, last, APPLY);
    expect(await last.start({ autoCreate: false }).sequence("orders").next()).toBe("2");
    return outcome === "killed";
  });
});

test("of two moves at once to two targets, one opens its target", async () => {
  const { stage } = await usedStage();
  const targets = [otherStage(1), otherStage(2)];
  const outcomes = await stage.finish(Promise.allSettled(targets.map((target) => moveAll(stage, target, APPLY))));
  expect(outcomes.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
  const opened = [];
  for (const target of targets) opened.push(idsIn(await tryAll(target, target.start({ autoCreate: false }))).length);
  expect(opened.sort()).toEqual([0, 4]);
});
