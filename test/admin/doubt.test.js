// What the commands say of a store that has changed, and which doubts they end.
import { expect, test } from "vitest";
import { accept } from "../../src/admin/accept.js";
import { create } from "../../src/admin/create.js";
import { doctor } from "../../src/admin/doctor.js";
import { recover } from "../../src/admin/recover.js";
import { status } from "../../src/admin/status.js";
import { removeWitness, syncWitness } from "../../src/admin/witness.js";
import { storeOverview } from "../../src/server/overview.js";
import { createStage, withCode } from "../support/stage.js";

const CHANGED = withCode("STORE_CHANGED");
const WITNESSED = { witnessAt: "witness" };
const recordsOf = (stage, options) => stage.start(options).registry.records;
const next = (stage, options) => stage.start(options).sequence("orders", { order: "strict" }).next();

/** The backup has given 1, and 2 is lost with it. */
async function backedUp(options) {
  const stage = createStage();
  stage.identify("first");
  stage.identify("first", "witness");
  if (options) await syncWitness(recordsOf(stage, options));
  await next(stage, options);
  const backups = { store: await stage.records(), witness: await stage.records("witness") };
  await next(stage, options);
  const restore = (place = "store", identity = "second") =>
    stage.restore(backups[place], place).then(() => stage.identify(identity, place));
  return { stage, restore };
}

test.each([
  ["in-force", false, () => {}],
  ["changed", true, ({ restore }) => restore("witness")],
  ["not-synced", true, ({ stage }) => stage.restore([], "witness")],
  ["removed", true, ({ stage }) => removeWitness(recordsOf(stage, WITNESSED))],
])("after a restore with a witness that is %s, everything gives one answer", async (witness, inDoubt, before) => {
  const { stage, restore } = await backedUp(WITNESSED);
  await before({ stage, restore });
  await restore();
  const { safety } = await status(recordsOf(stage, WITNESSED));
  expect(safety).toMatchObject({ changed: true, inDoubt, witness });
  expect(safety.advice).toContain(inDoubt ? "hapax recover" : "hapax witness sync");
  expect(await storeOverview(recordsOf(stage, WITNESSED))).toEqual(safety);
  const { checks } = await doctor(recordsOf(stage, WITNESSED));
  expect(checks).toContainEqual(expect.objectContaining({ check: "identity", ok: !inDoubt, message: safety.advice }));
  if (inDoubt) expect(checks).toContainEqual({ check: "witness", ok: false, message: safety.witnessAdvice });
  expect(await next(stage, WITNESSED).catch(({ code }) => code)).toBe(inDoubt ? "STORE_CHANGED" : "3");
});

test("doctor writes the doubt down for those who cannot see the change, and status does not", async () => {
  const { stage, restore } = await backedUp();
  await restore();
  await status(recordsOf(stage));
  expect((await stage.record("space")).doubt).toBeUndefined();
  await doctor(recordsOf(stage));
  stage.identify(undefined);
  await expect(next(stage)).rejects.toEqual(CHANGED);
});

test("an acceptance beforehand covers one change within its time, and is no recovery", async () => {
  const { stage } = await backedUp();
  const acceptNext = () => accept(recordsOf(stage), { nextMs: 60_000 });
  expect(await acceptNext()).toMatchObject({ acceptsUntil: new Date(stage.now + 60_000).toISOString() });
  stage.identify("second");
  expect([await next(stage), (await stage.record("space")).recoveredAtMs]).toEqual(["3", undefined]);
  stage.identify("third");
  await expect(acceptNext()).rejects.toEqual(CHANGED);
  await expect(next(stage)).rejects.toEqual(CHANGED);
  await accept(recordsOf(stage));
  await acceptNext();
  await stage.pass(60_001);
  stage.identify("fourth");
  await expect(next(stage)).rejects.toEqual(CHANGED);
});

test.each([
  ["that its engine shows", "third"],
  ["that its engine does not show", "first"],
])("a recovery that meets a second restore %s fails, and can be run again", async (_, identity) => {
  const { stage, restore } = await backedUp();
  await restore("store", "first");
  const { process, registry } = stage.start();
  process.onSwap = async (apply) => {
    const isSwapped = await apply();
    if ((await stage.record("sequence/orders")).next === "12") await restore("store", identity);
    return isSwapped;
  };
  await expect(recover(registry.records, { margin: 10, apply: true })).rejects.toEqual(CHANGED);
  await recover(recordsOf(stage), { margin: 10, apply: true });
  expect(Number(await next(stage))).toBeGreaterThanOrEqual(12);
});

test("counts stop while a recovery runs, also where the engine shows no change", async () => {
  const { stage, restore } = await backedUp();
  await restore("store", "first");
  const { process, registry } = stage.start();
  const meanwhile = new Set();
  process.onSwap = async (apply) => {
    const isSwapped = await apply();
    meanwhile.add(await next(stage).catch(({ code }) => code));
    return isSwapped;
  };
  await recover(registry.records, { margin: 10, apply: true });
  expect([...meanwhile]).toEqual(["STORE_CHANGED", "12"]);
});

test.each([
  ["an acceptance", accept],
  ["a sync", syncWitness],
])("after %s, a covered store has what it lost, and covers its witness", async (_, settle) => {
  const { stage, restore } = await backedUp(WITNESSED);
  await restore();
  await settle(recordsOf(stage, WITNESSED));
  expect((await status(recordsOf(stage, WITNESSED))).safety).toMatchObject({
    changed: false,
    witness: "in-force",
  });
  await restore("witness");
  expect(await next(stage, WITNESSED)).toBe("3");
});

test("a removal ends a covered doubt if the witness is in reach, and not if it is lost", async () => {
  for (const [options, expected] of [
    [WITNESSED, "3"],
    [{}, "STORE_CHANGED"],
  ]) {
    const { stage, restore } = await backedUp(WITNESSED);
    await restore();
    await removeWitness(recordsOf(stage, options), { lost: true });
    expect(await next(stage).catch(({ code }) => code)).toBe(expected);
  }
});

test("in doubt, a name that looks unused is not replaced", async () => {
  const stage = createStage();
  stage.identify("first");
  await stage.start().registry.create("code", "cards", { length: 6 });
  stage.identify("second");
  await expect(create(stage.start().registry, "code", "cards", { length: 8, replace: true })).rejects.toEqual(CHANGED);
});

test("a store that still requires a witness whose removal it had recorded is in doubt, whatever its engine shows", async () => {
  const { stage, restore } = await backedUp(WITNESSED);
  await removeWitness(recordsOf(stage, WITNESSED));
  await next(stage);
  await restore("store", "first");
  expect((await status(recordsOf(stage, WITNESSED))).safety).toMatchObject({ inDoubt: true, witness: "removed" });
  await expect(next(stage, WITNESSED)).rejects.toEqual(CHANGED);
  await recover(recordsOf(stage, WITNESSED), { margin: 10, apply: true });
  expect(Number(await next(stage, WITNESSED))).toBeGreaterThan(10);
  await syncWitness(recordsOf(stage, WITNESSED));
  expect((await status(recordsOf(stage, WITNESSED))).safety).toMatchObject({ changed: false, witness: "in-force" });
});
