import { expect, onTestFinished, test } from "vitest";
import { doctor } from "../../src/admin/doctor.js";
import { move } from "../../src/admin/move.js";
import { raise } from "../../src/admin/raise.js";
import { replace } from "../../src/admin/replace.js";
import { retire, unretire } from "../../src/admin/retire.js";
import { removeWitness, syncWitness } from "../../src/admin/witness.js";
import { hapaxOn, Registry } from "../../src/issuing/index.js";
import { memoryStore } from "../../src/testing/memory-store.js";
import { expectDistinct } from "../support/calls.js";
import { withCode } from "../support/stage.js";
import { callsOf } from "./sealing.js";

const { signal } = new AbortController();
const examineWitness = async (records) => (await doctor(records)).checks.find(({ check }) => check === "witness");
const LOST = { lost: true };

/** A memory store that can be set back. */
function restorable(location) {
  let store = memoryStore();
  const forward = ["read", "swap", "list", "now", "open", "close"].map((name) => [
    name,
    (...given) => store[name](...given),
  ]);
  return {
    ...Object.fromEntries(forward),
    location,
    async backUp() {
      const copy = memoryStore();
      for await (const [key, text] of store.list("", signal)) await copy.swap(key, undefined, text, signal);
      return () => (store = copy);
    },
  };
}

function start(store, witness) {
  const events = [];
  const registry = new Registry({ store, witness, onEvent: ({ type }) => events.push(type) });
  onTestFinished(() => registry.close());
  const calls = Object.entries(callsOf(hapaxOn(registry)));
  const issue = (sku) => Promise.all(calls.map(async ([name, call]) => `${name} ${await call(sku)}`));
  return Object.assign(registry, { events, issue, calls: Object.fromEntries(calls) });
}

test("a witness is added to a live system: told of, then required, and then it makes up for a restore", async () => {
  const [store, witness] = [restorable("A"), restorable("B")];
  const restore = await store.backUp();
  const old = start(store);
  const issued = [...(await old.issue("AA")), ...(await old.issue("BB"))];
  const upgraded = start(store, witness);
  issued.push(...(await upgraded.issue("AA")), ...(await old.issue("AA")));
  const without = start(store);
  issued.push(...(await without.issue("AA")));
  expect([upgraded.events, without.events]).toEqual([[], ["store-risk"]]);
  expect(await examineWitness(upgraded.records)).toMatchObject({
    ok: false,
    message: expect.stringContaining("witness sync"),
  });

  const operator = start(store, witness);
  expect((await syncWitness(operator.records)).copied).toBeGreaterThan(3);
  expect([(await syncWitness(operator.records)).copied, (await examineWitness(operator.records)).ok]).toEqual([
    0,
    true,
  ]);
  const refusal = withCode("INVALID_OPTION", "requires its witness, B");
  await expect(old.calls.orders()).rejects.toEqual(refusal);
  await expect(start(store).issue()).rejects.toEqual(refusal);
  await expect(raise(start(store), "orders", { to: 99 })).rejects.toEqual(refusal);
  await expect(start(store, restorable("C")).issue()).rejects.toEqual(refusal);
  expect(await examineWitness(start(store).records)).toMatchObject({
    ok: false,
    message: expect.stringContaining("not given"),
  });

  restore();
  const fresh = start(store, witness);
  expectDistinct([...issued, ...(await fresh.issue("AA")), ...(await fresh.issue("BB"))]);
  expect(fresh.events).toEqual(["store-rewound"]);
  await expect(start(store).issue()).rejects.toEqual(refusal);
  expect((await examineWitness(fresh.records)).message).toContain("The store has lost writes");
  await syncWitness(start(store, witness).records);
  expect((await examineWitness(fresh.records)).ok).toBe(true);
});

test("a witness that is lost for good is replaced, and the new one then makes up for a restore", async () => {
  const [store, lost, next] = [restorable("A"), restorable("B"), restorable("C")];
  await syncWitness(start(store, lost).records);
  const restore = await store.backUp();
  const issued = await start(store, lost).issue();
  expect(await removeWitness(start(store).records, LOST)).toEqual({ removed: true, location: "B" });
  issued.push(...(await start(store, next).issue("BB")));
  await syncWitness(start(store, next).records);
  await expect(start(store, lost).issue()).rejects.toEqual(withCode("INVALID_OPTION", "requires its witness, C"));
  restore();
  expectDistinct([...issued, ...(await start(store, next).issue()), ...(await start(store, next).issue("BB"))]);
});

test("a witness is removed from a live system, and a process that still has it does not bring it back", async () => {
  const [store, witness] = [restorable("A"), restorable("B")];
  await syncWitness(start(store, witness).records);
  const running = start(store, witness);
  const issued = await running.issue();
  await expect(move(start(store).records, start(restorable("C")).records)).rejects.toEqual(
    withCode("INVALID_OPTION", "has a witness"),
  );
  await expect(removeWitness(start(witness).records)).rejects.toEqual(withCode("INVALID_OPTION", "witness of A"));
  await removeWitness(start(store, witness).records);
  const [late, without] = [start(store, witness), start(store)];
  for (const registry of [late, without, running, without]) issued.push(...(await registry.issue()));
  expectDistinct(issued);
  expect([without.events, await removeWitness(start(store).records), await examineWitness(without.records)]).toEqual([
    [],
    { removed: false },
    undefined,
  ]);
  await syncWitness(start(store, witness).records);
  await expect(start(store).issue()).rejects.toEqual(withCode("INVALID_OPTION", "requires its witness"));
});

test.each(["before", "after"])("a removal keeps what the store lost to a backup from %s the witness", async (when) => {
  const [store, witness] = [restorable("A"), restorable("B")];
  const issued = await start(store).issue();
  if (when === "after") await syncWitness(start(store, witness).records);
  const restore = await store.backUp();
  await syncWitness(start(store, witness).records);
  for (const sku of ["AA", "BB"]) issued.push(...(await start(store, witness).issue(sku)));
  restore();
  const result = await removeWitness(start(store, witness).records);
  for (const sku of ["AA", "BB"]) issued.push(...(await start(store).issue(sku)));
  expectDistinct(issued);
  expect([result.removed, result.copied > 3]).toEqual([true, true]);
});

test("a witness that is down is removed only on the user's word, and a move says what is still in its way", async () => {
  const [store, witness, target] = [restorable("A"), restorable("B"), restorable("C")];
  await syncWitness(start(store, witness).records);
  const down = { ...witness, read: () => Promise.reject(new Error("down")) };
  await expect(removeWitness(start(store, down).records)).rejects.toEqual(withCode("INVALID_OPTION", "`lost`"));
  expect(await removeWitness(start(store, down).records, LOST)).toEqual({ removed: true, location: "B" });
  await expect(move(start(store, witness).records, start(target).records)).rejects.toEqual(
    withCode("INVALID_OPTION", "Leave out"),
  );
  await expect(move(start(target).records, start(witness).records)).rejects.toEqual(
    withCode("INVALID_OPTION", "target is a witness"),
  );
});

test.each([0, 1])("a seal and a replacement hold when store %i of the two has lost them", async (index) => {
  const stores = [restorable("A"), restorable("B")];
  await syncWitness(start(...stores).records);
  await start(...stores).issue();
  await start(...stores).create("sequence", "slip", { start: 7 });
  const restore = await stores[index].backUp();
  await retire(start(...stores).records, "orders");
  await replace(start(...stores), "sequence", "slip", { start: 700 });
  restore();
  await expect(start(...stores).calls.orders()).rejects.toEqual(withCode("SEALED"));
  expect(
    await hapaxOn(start(...stores))
      .sequence("slip")
      .next(),
  ).toBe("700");
  await unretire(start(...stores).records, "orders");
  expect(await start(...stores).calls.orders()).toBe("2");
});

test("a witness that was removed does not stand in for an empty store", async () => {
  const [store, witness] = [restorable("A"), restorable("B")];
  await syncWitness(start(store, witness).records);
  await start(store, witness).issue();
  await removeWitness(start(store, witness).records);
  await start(store).issue();
  await expect(start(restorable("C"), witness).issue()).rejects.toEqual(
    withCode("INVALID_OPTION", "was removed from A"),
  );
  await syncWitness(start(store, witness).records);
  expect(await start(restorable("C"), witness).calls.orders()).toBe("3");
});
