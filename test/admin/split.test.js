import { expect, test } from "vitest";
import { move } from "../../src/admin/move.js";
import { moveScope } from "../../src/admin/scopes/move.js";
import { retireScope } from "../../src/admin/scopes/retire.js";
import { split } from "../../src/admin/split.js";
import { expectDistinct } from "../support/calls.js";
import { withCode } from "../support/stage.js";
import { atEveryStep, idsIn, killAfter, tryAll } from "./sealing.js";
import { APPLY, recordsAt, splitOn, stageOfSites } from "./sites.js";

const sharesOf = ({ sites }) => sites.map(({ residue, modulus }) => `${residue}/${modulus}`);

/** Splits to `us`, and runs `meanwhile` just before the command's first write of this key in this store. */
function splitAround(stage, storeAt, key, meanwhile, options = APPLY) {
  const [source, target] = [stage.start(), stage.start({ storeAt: "us" })];
  const { process } = storeAt === "us" ? target : source;
  process.onSwap = async (apply, written) => {
    if (written === key) {
      process.onSwap = undefined;
      await meanwhile();
    }
    return apply();
  };
  return stage.finish(split(source.registry.records, [target.registry.records], options));
}

test("a plan writes nothing, and each site goes on with its own numbers and workers", async () => {
  const { stage, running } = await stageOfSites();
  const before = await stage.records();
  const plan = await splitOn(stage, "store", ["us", "asia"], {});
  expect(plan).toMatchObject({ names: 4, records: 4, fewestWorkers: { name: "app", count: 341 }, applied: false });
  expect([await stage.records(), (await stage.records("us")).size]).toEqual([before, 0]);

  expect(sharesOf(await splitOn(stage, "store", ["us", "asia"]))).toEqual(["0/3", "1/3", "2/3"]);
  const [us, asia] = ["us", "asia"].map((storeAt) => stage.start({ storeAt, autoCreate: false }));
  expect((await tryAll(stage, running)).slice(1)).toEqual(["orders 3", "skus AA-003", "inbox 3"]);
  expect((await tryAll(stage, us)).slice(1)).toEqual(["orders 4", "skus AA-004", "inbox 4"]);
  expect((await tryAll(stage, asia)).slice(1)).toEqual(["orders 2", "skus AA-002", "inbox 2"]);
  expect([us, asia].map((site) => site.status()[0].worker)).toEqual([1, 2]);
  expect(await stage.finish(us.sequence("orders").take(3))).toEqual(["7", "10", "13"]);
  expect(sharesOf(await splitOn(stage, "us", ["mars"]))).toEqual(["1/6", "4/6"]);
  expect(await stage.finish(us.sequence("orders").take(2))).toEqual(["19", "25"]);
});

test("a split that is killed at any step is finished by running it again, and nothing repeats meanwhile", async () => {
  const steps = await atEveryStep(async (swaps, isLastApplied) => {
    const { stage, running, issued } = await stageOfSites();
    const all = ["store", "us", "asia"].map((storeAt) => stage.start({ storeAt }));
    const [source, ...targets] = all.map(({ registry }) => registry.records);
    const outcome = await Promise.race([killAfter(swaps, isLastApplied, ...all), split(source, targets, APPLY)]);
    const everywhere = async (sku) => {
      for (const hapax of [running, stage.start()]) issued.push(...(await tryAll(stage, hapax, sku)));
      const arrived = [];
      for (const storeAt of ["us", "asia"]) {
        // An empty store would take a process's names, and so could be no target.
        if (await stage.record("space", storeAt)) arrived.push(...(await tryAll(stage, stage.start({ storeAt }), sku)));
      }
      issued.push(...idsIn(arrived));
      return idsIn(arrived);
    };
    await everywhere("AA");
    await everywhere("BB");
    await splitOn(stage, "store", ["asia", "us"]);
    for (const sku of ["AA", "BB", "CC"]) expect(await everywhere(sku)).toHaveLength(8);
    expect(idsIn(issued)).toEqual(issued);
    expectDistinct(issued);
    return outcome === "killed";
  });
  expect(steps).toBeGreaterThan(25);
});

test("a target that is left out of a second run is finished later, also after the store was split again", async () => {
  const { stage, running, issued } = await stageOfSites();
  await expect(
    splitAround(stage, "us", "sequence/orders", () =>
      Promise.reject(new TypeError("stop")).finally(() => stage.put("sequence/orders", "?", "us")),
    ),
  ).rejects.toThrow();
  await stage.put("sequence/orders", '{"format":1,"revision":1,"next":"1"}', "us");
  await splitOn(stage, "store", ["asia"]);
  await expect(splitOn(stage, "store", ["us", "mars"])).rejects.toEqual(withCode("INVALID_OPTION", "alone"));
  await expect(splitOn(stage, "asia", ["us"])).rejects.toEqual(withCode("INVALID_OPTION", "a site already"));
  expect(sharesOf(await splitOn(stage, "store", ["us"]))).toEqual(["0/4", "1/2"]);
  const us = stage.start({ storeAt: "us" });
  expect(await us.sequence("orders").take(2)).toEqual(["3", "5"]);
  for (const hapax of [running, us, stage.start({ storeAt: "asia" })]) issued.push(...(await tryAll(stage, hapax)));
  expectDistinct(issued);
});

test("a name that two sites create apart keeps to their shares", async () => {
  const { stage } = await stageOfSites();
  await splitOn(stage, "store", ["us"]);
  const take = (storeAt) => stage.start({ storeAt }).sequence("tens", { start: 5, step: 10 }).take(2);
  expect([await take("store"), await take("us")]).toEqual([
    ["5", "25"],
    ["15", "35"],
  ]);
});

test("scoped names need a word, and with `whole` a tenant counts on without gaps in one site", async () => {
  const { stage, running } = await stageOfSites();
  const next = (hapax, scope) => hapax.sequence("shop", { scoped: true, start: 1001 }).next({ scope });
  await next(running, "café");
  await expect(splitOn(stage, "store", ["us"])).rejects.toEqual(withCode("INVALID_OPTION", '"shop" is scoped'));
  await splitOn(stage, "store", ["us"], { apply: true, scopes: "whole" });
  await stage.pass(2000);
  const us = stage.start({ storeAt: "us" });
  expect([await next(running, "café"), await next(running, "café")]).toEqual(["1002", "1003"]);
  expect([await next(us, "new"), await next(us, "new")]).toEqual(["1001", "1002"]);
  await expect(next(us, "café")).rejects.toEqual(withCode("SEALED", "the stage's store"));
  await expect(splitOn(stage, "us", ["asia"], { scopes: "divided" })).rejects.toEqual(
    withCode("INVALID_OPTION", "pinned"),
  );
  await splitOn(stage, "us", ["asia"]);
  for (const scope of ["café", "new"])
    await expect(next(stage.start({ storeAt: "asia" }), scope)).rejects.toEqual(withCode("SEALED"));
  await moveScope(recordsAt(stage, "store"), recordsAt(stage, "asia"), "café", APPLY);
  const asia = stage.start({ storeAt: "asia" });
  expect([await next(asia, "café"), await next(asia, "café")]).toEqual(["1004", "1005"]);
});

test.each(["whole", "divided"])("a scope that was retired is so in every site, with scopes %s", async (scopes) => {
  const { stage, running } = await stageOfSites();
  await running.sequence("shop", { scoped: true }).next({ scope: "gone" });
  await retireScope(recordsAt(stage, "store"), "gone");
  await splitOn(stage, "store", ["us"], { apply: true, scopes });
  const later = stage.start({ storeAt: "us" }).sequence("later", { scoped: true });
  await expect(later.next({ scope: "gone" })).rejects.toEqual(withCode("SEALED"));
  expect(await later.take(2, { scope: "new" })).toEqual(scopes === "whole" ? ["1", "2"] : ["1", "3"]);
});

test("a target that is in use, or that a process begins to use, is refused and left working", async () => {
  const { stage } = await stageOfSites();
  const early = stage.start({ storeAt: "us" }).sequence("early", { order: "strict" });
  await expect(splitAround(stage, "us", "space", () => early.next())).rejects.toEqual(
    withCode("INVALID_OPTION", "has generators"),
  );
  await stage.pass(2000);
  expect(await early.next()).toBe("2");
  await expect(splitOn(stage, "store", ["us"])).rejects.toEqual(withCode("INVALID_OPTION", "has generators"));
  await expect(splitOn(stage, "store", ["asia", "asia"])).rejects.toEqual(withCode("INVALID_OPTION", "the same"));
  expect((await stage.record("space")).share).toBeUndefined();
});

test("a name that a process writes into a sealed target gives way to the store's", async () => {
  const { stage } = await stageOfSites();
  const definition = { ...(await stage.record("def/orders")).definition, step: "10" };
  await splitAround(stage, "us", "sequence/orders", () =>
    stage.put("def/orders", JSON.stringify({ format: 1, revision: 1, definition }), "us"),
  );
  expect(await stage.record("def/orders", "us")).toMatchObject({ definition: { step: "1" }, generation: 1 });
});

test("a witness, a doubt and too few workers are refused, also when they appear meanwhile", async () => {
  const faults = {
    "has a witness": (stage) => stage.start({ witnessAt: "witness" }).sequence("orders").next(),
    "None of the workers 0 to 0": (stage) => stage.start().snowflake("lone", { workers: "0-0" }).next(),
    "may have lost writes": async (stage) =>
      stage.put("space", JSON.stringify({ ...(await stage.record("space")), doubt: { atMs: stage.now } })),
  };
  for (const [text, fault] of Object.entries(faults)) {
    for (const key of [undefined, "space", "sequence/orders"]) {
      const { stage } = await stageOfSites();
      if (!key) await fault(stage);
      await expect(splitAround(stage, "us", key, () => fault(stage))).rejects.toThrow(text);
      expect((await stage.record("space")).share !== undefined).toBe(key === "sequence/orders");
      expect((await stage.record("space", "us"))?.seal.cause).toBe(key && "split");
    }
  }
});

test("a share is at least one part in 256", async () => {
  const { stage } = await stageOfSites();
  await stage.put("space", JSON.stringify({ ...(await stage.record("space")), share: { residue: 0, modulus: 129 } }));
  await expect(split(recordsAt(stage, "store"), [recordsAt(stage, "us")])).rejects.toThrow("one in 258");
});

test("a split that another run overtakes ends as that did", async () => {
  const { stage } = await stageOfSites();
  const rival = () => split(recordsAt(stage, "store"), [recordsAt(stage, "us")], APPLY);
  expect(sharesOf(await splitAround(stage, "us", "space", rival))).toEqual(["0/2", "1/2"]);
});

test("a slow run does not open a mark that the site's move has sealed since", async () => {
  const { stage } = await stageOfSites();
  await splitAround(stage, "us", "sequence/orders", async () => {
    await split(recordsAt(stage, "store"), [recordsAt(stage, "us")], APPLY);
    await move(recordsAt(stage, "us"), recordsAt(stage, "mars"), APPLY);
  }).catch((error) => expect(error).toEqual(withCode("SEALED")));
  expect(JSON.parse((await stage.records("us")).get("sequence/orders")).seal).toMatchObject({ cause: "move" });
});

test("a scope's unfinished arrival is refused, since no move could finish it in a divided site", async () => {
  const { stage } = await stageOfSites();
  await stage.start({ storeAt: "mars" }).sequence("shop", { scoped: true }).next({ scope: "café" });
  const arrive = (onProgress) =>
    stage.finish(moveScope(recordsAt(stage, "mars"), recordsAt(stage, "store"), "café", { ...APPLY, onProgress }));
  await expect(arrive(() => expect.unreachable("cut short"))).rejects.toThrow("cut short");
  const divide = () => splitOn(stage, "store", ["us"], { ...APPLY, scopes: "divided" });
  await expect(divide()).rejects.toEqual(withCode("SEALED", "run `hapax move` again"));
  await arrive();
  expect(sharesOf(await divide())).toEqual(["0/2", "1/2"]);
});

test("a scope's unfinished departure is refused, since a divided site could not finish it", async () => {
  const { stage } = await stageOfSites();
  await stage.start().sequence("shop", { scoped: true }).next({ scope: "café" });
  const depart = (onProgress) =>
    stage.finish(moveScope(recordsAt(stage, "store"), recordsAt(stage, "mars"), "café", { ...APPLY, onProgress }));
  await expect(depart(() => expect.unreachable("cut short"))).rejects.toThrow("cut short");
  const divide = () => splitOn(stage, "store", ["us"], { ...APPLY, scopes: "divided" });
  await expect(divide()).rejects.toEqual(withCode("SEALED", '"café" is still being moved to'));
  expect(await stage.record("space", "us")).toBeNull();
  await depart();
  expect(sharesOf(await divide())).toEqual(["0/2", "1/2"]);
  expect(await stage.start({ storeAt: "mars" }).sequence("shop", { scoped: true }).next({ scope: "café" })).toBe("2");
});
