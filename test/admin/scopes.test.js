import { describe, expect, test } from "vitest";
import { accept } from "../../src/admin/accept.js";
import { move } from "../../src/admin/move.js";
import { raise } from "../../src/admin/raise.js";
import { recover } from "../../src/admin/recover.js";
import { retire, unretire } from "../../src/admin/retire.js";
import { moveScope } from "../../src/admin/scopes/move.js";
import { retireScope, unretireScope } from "../../src/admin/scopes/retire.js";
import { split } from "../../src/admin/split.js";
import { counts, status } from "../../src/admin/status.js";
import { removeWitness, syncWitness } from "../../src/admin/witness.js";
import { memoryStore } from "../../src/testing/memory-store.js";
import { expectDistinct } from "../support/calls.js";
import { createStage, times, withCode } from "../support/stage.js";
import { snapshotOf, source } from "./recovering.js";
import { atEveryStep, killAfter } from "./sealing.js";

const SHOP = "Café/1";
const APPLY = { apply: true };
const TICKETS = { pattern: "{desk}-{seq:3}", parts: { desk: { width: 1 } }, scoped: true };

/** A stage with the stores `store`, `second` and `third`, on the first of which two shops have issued. */
async function shops(options) {
  const stage = createStage();
  for (const place of ["second", "third"]) stage[place] = memoryStore({ now: () => stage.now });
  const at = (storeAt = "store", more) => stage.start({ storeAt, ...more });
  const records = (place, more) => at(place, more).registry.records;
  const running = at("store", options);
  const issued = await issue(running);
  await issue(running, `${SHOP}0`);
  const go = (from, to, given = APPLY) => moveScope(records(from), records(to), SHOP, given);
  return { stage, at, records, running, issued, go };
}

/** An order's number and a ticket's, or for each the code of its failure. */
async function issue(hapax, scope = SHOP, desk = "A") {
  const codeOf = ({ code }) => code;
  return [
    await hapax.sequence("orders", { start: 1001, scoped: true }).next({ scope }).catch(codeOf),
    await hapax.serial("tickets", TICKETS).next({ scope, parts: { desk } }).catch(codeOf),
  ];
}

const SEALED = ["SEALED", "SEALED"];
const numbersIn = (outcomes) => outcomes.filter((outcome) => /\d/.test(outcome));

/** Stops a process before its first swap that `isMeant` picks, and gives what lets it go on. */
function holdAt(hapax, isMeant) {
  return new Promise((resolve) => {
    hapax.process.onSwap = async (apply, key) => {
      if (!isMeant(key)) return apply();
      hapax.process.onSwap = undefined;
      await new Promise(resolve);
      return apply();
    };
  });
}

describe("retiring a scope", () => {
  test("stops it at once in running processes and under names to come, and undoing it loses no number", async () => {
    const { stage, at, records, running } = await shops({ canAdvance: true });
    expect(await retireScope(records(), SHOP)).toEqual({ scope: SHOP, retired: true, records: 2 });
    expect([await issue(running), await issue(running, SHOP, "B"), await issue(at())]).toEqual(times(3, () => SEALED));
    const later = at().sequence("later", { scoped: true }).next({ scope: SHOP });
    await expect(later).rejects.toEqual(withCode("SEALED", 'The scope "Café/1" has been retired'));
    expect(await issue(running, `${SHOP}0`)).toEqual(["1002", "A-002"]);
    expect(running.status().map(({ state }) => state)).toEqual(["ready", "ready"]);
    const sealedOf = async (scope) => (await status(records(), { names: ["orders"], scope })).generators[0].sealed;
    expect([await sealedOf(SHOP), await sealedOf("other")]).toEqual([expect.stringContaining("retired"), undefined]);

    await unretireScope(records(), SHOP);
    expect(await issue(running)).toEqual(["1002", "A-002"]);
    expect((await stage.record("sequence/orders/~Q2Fmw6kvMQ")).format).toBe(1);
  });

  test.each(["orders", "tickets"])("shows in the list of the counts of %s", async (name) => {
    const { records } = await shops();
    await retireScope(records(), SHOP);
    const listed = {};
    for await (const { scope, sealed } of counts(records(), name)) listed[scope] = sealed;
    expect(listed).toStrictEqual({ [SHOP]: expect.stringContaining("retired"), [`${SHOP}0`]: undefined });
  });

  test("stops a count whose record is made after the marks were listed", async () => {
    const { records, running } = await shops();
    const held = holdAt(running, () => true);
    const ticket = running.serial("tickets", TICKETS).next({ scope: SHOP, parts: { desk: "B" } });
    const goOn = await held;
    await retireScope(records(), SHOP);
    goOn();
    await expect(ticket).rejects.toEqual(withCode("SEALED"));
  });

  test.for(["name", "scope"])("and retiring a name do not undo each other, with the %s first", async (first) => {
    const [name, scope] = [
      [(records) => retire(records, "orders"), (records) => unretire(records, "orders")],
      [(records) => retireScope(records, SHOP), (records) => unretireScope(records, SHOP)],
    ];
    for (const undone of [
      [name, scope],
      [scope, name],
    ]) {
      const { records, running } = await shops();
      for (const [seal] of first === "name" ? [name, scope] : [scope, name]) await seal(records());
      await undone[0][1](records());
      expect((await issue(running))[0]).toBe("SEALED");
      await undone[1][1](records());
      expect((await issue(running))[0]).toBe("1002");
    }
  });

  test("does not stop a raise of all scopes, which it keeps when it is undone", async () => {
    const { at, records, running } = await shops();
    await retireScope(records(), SHOP);
    await raise(at().registry, "orders", { allScopes: true, to: 5000 });
    expect([await issue(running), (await issue(running, `${SHOP}0`))[0]]).toEqual([SEALED, "5000"]);
    await unretireScope(records(), SHOP);
    expect((await issue(running))[0]).toBe("5000");
  });
});

describe("moving a scope", () => {
  test("plans without a write, goes on where it stopped, and can come back to processes that kept running", async () => {
    const { stage, at, records, running, go } = await shops();
    const before = await stage.records();
    expect(await go("store", "second", {})).toMatchObject({ names: 2, records: 2, applied: false });
    expect([await stage.records(), (await stage.records("second")).size]).toEqual([before, 0]);

    expect(await go("store", "second")).toMatchObject({ names: 2, records: 2, retired: false, applied: true });
    const left = running.sequence("orders").next({ scope: SHOP });
    await expect(left).rejects.toEqual(withCode("SEALED", "has moved to the stage's second"));
    expect(await issue(running, `${SHOP}0`)).toEqual(["1002", "A-002"]);
    expect(await issue(at("second", { autoCreate: false }))).toEqual(["1002", "A-002"]);
    for (const refused of [go("store", "third"), retireScope(records(), SHOP), unretireScope(records(), SHOP)])
      await expect(refused).rejects.toEqual(withCode("SEALED", "has moved to"));

    await go("second", "third");
    await go("third", "store");
    expect([await issue(running), await issue(at("second")), await issue(at("third"))]).toEqual([
      ["1003", "A-003"],
      SEALED,
      SEALED,
    ]);
    await expect(go("second", "third")).rejects.toEqual(withCode("SEALED", "In the target"));
  });

  test("that is killed at any step is finished by running it again, and nothing repeats meanwhile", async () => {
    const steps = await atEveryStep(async (swaps, isLastApplied) => {
      const { at, running, issued, go } = await shops();
      const there = at("second");
      await go("store", "second");
      issued.push(...(await issue(there)));
      const [from, to] = [at("second"), at("store")];
      const outcome = await Promise.race([
        killAfter(swaps, isLastApplied, from, to),
        moveScope(from.registry.records, to.registry.records, SHOP, APPLY),
      ]);
      const everywhere = async () => {
        for (const hapax of [running, there, at("store"), at("second")])
          for (const desk of "AB") issued.push(...numbersIn(await issue(hapax, SHOP, desk)));
      };
      await everywhere();
      await go("second", "store");
      await everywhere();
      expect([numbersIn(await issue(running)).length, await issue(there)]).toEqual([2, SEALED]);
      expectDistinct(issued);
      return outcome === "killed";
    });
    expect(steps).toBe(10);
  });

  test("keeps a new target closed until every count is there", async () => {
    const { at, records } = await shops();
    const to = at("second");
    const held = holdAt(to, (key) => key.startsWith("serial/"));
    const moving = moveScope(records(), to.registry.records, SHOP, APPLY);
    const goOn = await held;
    expect(await issue(at("second"))).toEqual(SEALED);
    goOn();
    await moving;
    expect(await issue(at("second"))).toEqual(["1002", "A-002"]);
  });

  test("that is run late opens nothing in a store that the scope has left since", async () => {
    const { stage, at, records, go } = await shops();
    const [slow, there] = [at("second"), at("second")];
    const held = holdAt(slow, (key) => key.startsWith("sequence/"));
    const late = moveScope(records(), slow.registry.records, SHOP, APPLY);
    const goOn = await held;
    await go("store", "second");
    await issue(there);
    await go("second", "third");
    goOn();
    await stage.finish(late);
    expect([await issue(there), await issue(at("second"), SHOP, "B")]).toEqual([SEALED, SEALED]);
  });

  test("is not undone by undoing the retirement of a name", async () => {
    const { at, records, running, go } = await shops();
    await retire(records(), "orders");
    await go("store", "second");
    await unretire(records(), "orders");
    expect([await issue(running), await issue(at("second"))]).toEqual([SEALED, ["SEALED", "A-002"]]);
  });

  test("that is retired brings it retired", async () => {
    const { at, records, go } = await shops();
    await retireScope(records(), SHOP);
    for (const _ of ["first", "again"]) expect(await go("store", "second")).toMatchObject({ retired: true });
    expect(await issue(at("second"))).toEqual(SEALED);
    await unretireScope(records("second"), SHOP);
    expect(await issue(at("second"))).toEqual(["1002", "A-002"]);
  });

  test("never lowers a count, and widens a definition that is narrower", async () => {
    const { at, go } = await shops();
    const { registry } = at("second");
    await registry.create("sequence", "orders", { start: 1001, scoped: true, max: 7000 });
    await raise(registry, "orders", { scope: SHOP, to: 7000 });
    await go("store", "second");
    expect(await at("second").sequence("orders").take(2, { scope: SHOP })).toEqual(["7000", "7001"]);
  });

  test.for([
    ["another definition", "DEFINITION_MISMATCH", ({ at }) => at("second").sequence("orders").next()],
    ["the scope retired", "SEALED", ({ records }) => retireScope(records("second"), SHOP)],
    [
      "a doubt",
      "STORE_CHANGED",
      async ({ stage, at }) => {
        stage.identify("before", "second");
        await at("second").sequence("other").next();
        stage.identify("after", "second");
      },
    ],
  ])("refuses a target that has %s, and seals nothing", async ([, code, prepare]) => {
    const setup = await shops();
    await prepare(setup);
    await expect(setup.go("store", "second")).rejects.toEqual(withCode(code));
    await expect(setup.go("store", "store")).rejects.toEqual(withCode("INVALID_OPTION", "the store itself"));
    expect(await issue(setup.running)).toEqual(["1002", "A-002"]);
  });

  test("between sites that divide scopes brings no modulus, and refuses a store that is not among them", async () => {
    const { stage, at, records, go } = await shops();
    stage.fourth = memoryStore({ now: () => stage.now });
    await split(records(), [records("second")], { scopes: "divided", apply: true });
    await split(records(), [records("fourth")], APPLY);
    expect((await issue(at()))[0]).toBe("1004");
    await expect(go("store", "third")).rejects.toEqual(withCode("INVALID_OPTION", "several sites"));
    await go("store", "second");
    expect(await at("second").sequence("orders").take(2, { scope: SHOP })).toEqual(["1009", "1011"]);
  });

  test("between sites that keep scopes whole lifts the seal that the split left, and skips no number", async () => {
    const { stage, at, records, go } = await shops();
    await stage.finish(split(records(), [records("second"), records("third")], { scopes: "whole", apply: true }));
    await go("store", "second");
    expect([await issue(at("second")), await issue(at("third"))]).toEqual([["1002", "A-002"], SEALED]);
    await go("second", "third");
    expect([await issue(at("second")), await issue(at("third"))]).toEqual([SEALED, ["1003", "A-003"]]);
  });

  test("reads no other scope's records", async () => {
    const { stage, running, go } = await shops();
    for (let shop = 0; shop < 50; shop++) await issue(running, `shop-${shop}`);
    const { list } = stage.store;
    const listed = new Set();
    stage.store.list = async function* (...given) {
      for await (const entry of list.apply(this, given)) yield listed.add(entry[0]) && entry;
    };
    await go("store", "second");
    expect([...listed].sort()).toEqual(["def/orders", "def/tickets", "serial/tickets/~Q2Fmw6kvMQ/A-"]);
  });
});

describe("a scope's seal is carried", () => {
  test("by a move of the whole store, to which the scope can then come back", async () => {
    const { at, records, go } = await shops();
    await go("store", "second");
    await issue(at("second"));
    await move(records(), records("third"), APPLY);
    expect(await issue(at("third"))).toEqual(SEALED);
    await go("second", "third");
    expect(await issue(at("third"))).toEqual(["1003", "A-003"]);
  });

  test("by a snapshot, unless the scope has come back since", async () => {
    const { stage, at, records, go } = await shops();
    const backup = await stage.records();
    await go("store", "second");
    const text = await snapshotOf(at().registry);
    expect(JSON.parse(text.split("\n")[0]).version).toBe(2);
    await stage.restore(backup);
    const recovery = { margin: 0, scopeMargin: 0, from: source(text), apply: true };
    await recover(records(), recovery);
    expect(await issue(at())).toEqual(SEALED);
    await go("second", "store");
    await recover(records(), recovery);
    expect(await issue(at())).toEqual(["1002", "A-002"]);
  });

  test("by a clone", async () => {
    const { at, records } = await shops();
    await retireScope(records(), SHOP);
    await accept(records(), { clone: true, vouch: true });
    expect(await issue(at(), SHOP, "B")).toEqual(SEALED);
  });

  test.for(["before", "after"])(
    "by a witness that was synced %s it, through a restore and its removal",
    async (when) => {
      const { stage, at, records } = await shops();
      const witnessed = { witnessAt: "witness" };
      const sync = () => syncWitness(records("store", witnessed));
      if (when === "before") await sync();
      const backup = await stage.records();
      const options = when === "before" ? witnessed : {};
      await moveScope(records("store", options), records("second"), SHOP, APPLY);
      if (when === "after") await sync();
      await stage.restore(backup);
      expect(await issue(at("store", witnessed), SHOP, "B")).toEqual(SEALED);
      await removeWitness(records("store", witnessed));
      expect(await issue(at(), SHOP, "C")).toEqual(SEALED);
    },
  );

  test("by a witness, whose move outweighs a retirement that a restore has brought back", async () => {
    const { stage, records } = await shops();
    const own = () => records("store", { witnessAt: "witness" });
    await syncWitness(own());
    await retireScope(own(), SHOP);
    const backup = await stage.records();
    await moveScope(own(), records("second"), SHOP, APPLY);
    await stage.restore(backup);
    await expect(unretireScope(own(), SHOP)).rejects.toEqual(withCode("SEALED", "has moved to"));
  });
});
