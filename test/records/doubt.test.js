// A store that may have lost writes grants no count, until its user has said what happened.

import { describe, expect, test } from "vitest";
import { accept } from "../../src/admin/accept.js";
import { raise } from "../../src/admin/raise.js";
import { recover } from "../../src/admin/recover.js";
import { syncWitness } from "../../src/admin/witness.js";
import { ACCEPTING, createStage, withCode } from "../support/stage.js";

const CHANGED = withCode("STORE_CHANGED", "hapax recover");
const FIRST = { system: "1", timeline: "1", table: "1" };
const WITNESSED = { witnessAt: "witness" };
const KINDS = {
  sequence: (hapax) => hapax.sequence("orders"),
  strict: (hapax) => hapax.sequence("strict", { order: "strict" }),
  scoped: (hapax) => withArguments(hapax.sequence("shops", { scoped: true }), { scope: "a" }),
  serial: (hapax) => hapax.serial("tickets", { pattern: "T-{seq:6}" }),
  code: (hapax) => hapax.code("cards", { length: 8 }),
  versions: (hapax) => withArguments(hapax.versions("inbox"), "ada"),
};
const withArguments = ({ next, ready }, given) => ({ next: () => next(given), ready });
const strict = (hapax) => KINDS.strict(hapax).next();
const recovering = ({ records }) => recover(records, { margin: 1000, scopeMargin: 1000, apply: true });
const accepting = ({ records }) => accept(records);
const syncing = ({ records }) => syncWitness(records);

/** Every kind has been used, backed up, and used again. */
async function usedStore(options) {
  const stage = createStage();
  stage.identify(FIRST);
  stage.identify("first", "witness");
  const use = async () => {
    const hapax = stage.start(options);
    const ids = await Promise.all(Object.values(KINDS).map((declare) => declare(hapax).next()));
    await hapax.snowflake("app").next();
    await hapax.close();
    return ids;
  };
  await use();
  if (options?.witnessAt) await stage.operate(syncing, options);
  const [backup, witnessBackup] = [await stage.records(), await stage.records("witness")];
  const lost = await use();
  const restore = () => stage.restore(backup).then(() => stage.identify({ ...FIRST, table: "2" }));
  return { stage, backup, witnessBackup, lost, restore };
}

describe("after a restore", () => {
  test.each(Object.keys(KINDS))("a %s fails, and so does its ready(), until the store is recovered", async (kind) => {
    const { stage, lost, restore } = await usedStore();
    await restore();
    const hapax = stage.start();
    const { next, ready } = KINDS[kind](hapax);
    await expect(stage.finish(next())).rejects.toEqual(CHANGED);
    await expect(stage.finish(ready())).rejects.toEqual(CHANGED);
    expect(hapax.events).toEqual(["store-changed"]);
    await stage.operate(recovering);
    expect(await stage.finish(next())).not.toBe(lost[Object.keys(KINDS).indexOf(kind)]);
  });

  test("no name is created, a raise works, and refused calls move nothing", async () => {
    const { stage, restore } = await usedStore();
    await restore();
    const hapax = stage.start();
    await expect(hapax.snowflake("new").next()).rejects.toEqual(CHANGED);
    await expect(strict(hapax)).rejects.toEqual(CHANGED);
    expect([await stage.record("def/new"), (await stage.record("sequence/strict")).next]).toEqual([null, "2"]);
    expect(await stage.finish(raise(hapax.registry, "strict", { to: 50 }))).toMatchObject({ next: "50" });
  });

  test("a running process issues what it has in hand, stops within a second, and is ready again with no call", async () => {
    const { stage } = await usedStore();
    const hapax = stage.start();
    const orders = KINDS.sequence(hapax);
    await Promise.all([orders.next(), strict(hapax)]);
    stage.identify({ ...FIRST, timeline: "2" });
    await stage.pass(1000);
    await expect(strict(hapax)).rejects.toEqual(CHANGED);
    expect(await orders.take(99)).toHaveLength(99);
    await expect(stage.finish(orders.next())).rejects.toEqual(CHANGED);
    expect(hapax.status().map(({ state }) => state)).toEqual(["degraded", "degraded"]);
    await stage.operate(accepting);
    await stage.pass(6000);
    expect(hapax.status().map(({ state }) => state)).toEqual(["ready", "ready"]);
  });

  test("a new window starts a minute after the doubt, and a further change renews that time", async () => {
    const { stage, restore } = await usedStore();
    await restore();
    const leadMs = async () => {
      const ids = stage.start().snowflake("app");
      return ids.decode(await stage.finish(ids.next())).unixMs - stage.now;
    };
    expect(await leadMs()).toBeGreaterThanOrEqual(60_000);
    await stage.pass(45_000);
    expect(await leadMs()).toBeCloseTo(15_000, -2);
    stage.identify({ ...FIRST, table: "3" });
    expect(await leadMs()).toBeGreaterThanOrEqual(60_000);
  });

  test.each([
    ["in doubt", () => {}],
    ["after the recovery", (stage) => stage.operate(recovering)],
  ])("a window that had lapsed is not renewed into ticks that a forgotten holder has, %s", async (_, react) => {
    const stage = createStage();
    stage.identify(FIRST);
    const [paused, other] = [stage.start(), stage.start()];
    await paused.snowflake("app", { workers: "0-0" }).next();
    const backup = await stage.records();
    paused.process.isPaused = true;
    await stage.pass(20_000);
    const taken = await other.snowflake("app").next();
    await stage.restore(backup);
    stage.identify({ ...FIRST, table: "2" });
    await react(stage);
    paused.process.isPaused = false;
    const { decode, next } = paused.snowflake("app");
    expect(decode(await stage.finish(next())).unixMs - decode(taken).unixMs).toBeGreaterThanOrEqual(60_000);
  });

  test("nor is one that lapses while its renewal is on the way", async () => {
    const stage = createStage();
    stage.identify(FIRST);
    const hapax = stage.start();
    const { decode, next } = hapax.snowflake("app");
    await next();
    hapax.process.onSwap = async (apply) => {
      hapax.process.onSwap = undefined;
      stage.jump(12_000);
      stage.identify({ ...FIRST, table: "2" });
      return apply();
    };
    stage.jump(5000);
    expect(decode(await stage.finish(next())).unixMs - stage.now).toBeGreaterThanOrEqual(60_000);
  });

  test("a count that is granted from the restored record is lost, though its process looks only after the recovery", async () => {
    const { stage, backup, lost } = await usedStore();
    const hapax = stage.start();
    await KINDS.strict(hapax).ready();
    await stage.restore(backup);
    hapax.process.onSwap = async (apply) => {
      hapax.process.onSwap = undefined;
      const isGranted = await apply();
      await stage.operate(recovering);
      return isGranted;
    };
    expect(Number(await stage.finish(strict(hapax)))).toBeGreaterThan(Number(lost[1]));
  });

  test("so is a counter's block", async () => {
    const stage = createStage();
    const firsts = [1n, 1001n];
    const reserve = async (count) => {
      if (firsts.length === 2) await stage.operate(recovering);
      return [{ first: firsts.shift(), count, step: 1n }];
    };
    const orders = stage.start().sequence("orders", { order: "strict", counter: { identity: "custom:1", reserve } });
    expect(await stage.finish(orders.next())).toBe("1001");
  });

  test("and a window that is taken by the floor from before the recovery", async () => {
    const { stage } = await usedStore();
    const hapax = stage.start();
    hapax.process.onSwap = async (apply) => {
      hapax.process.onSwap = undefined;
      await stage.operate(recovering);
      return apply();
    };
    const [{ decode, next }, recoveredAt] = [hapax.snowflake("app"), stage.now];
    expect(decode(await stage.finish(next())).unixMs - recoveredAt).toBeGreaterThanOrEqual(60_000);
  });
});

describe("on an engine that cannot tell", () => {
  async function rewound() {
    const stage = createStage();
    const [one, other] = [stage.start(), stage.start()];
    await Promise.all([strict(one), KINDS.versions(other).next()]);
    const backup = await stage.records();
    await Promise.all([strict(one), KINDS.versions(other).next()]);
    await stage.restore(backup);
    return { stage, one, other, backup };
  }

  test("a process that finds its record behind mends it, and stops every other", async () => {
    const { stage, one } = await rewound();
    await expect(strict(one)).rejects.toEqual(CHANGED);
    expect([one.events.slice(0, 2), (await stage.record("sequence/strict")).next]).toEqual([
      ["store-rewound", "store-changed"],
      "3",
    ]);
    await expect(KINDS.versions(stage.start()).next()).rejects.toEqual(CHANGED);
  });

  test("one that finds it only after the acceptance mends it, and goes on", async () => {
    const { stage, one, other } = await rewound();
    await strict(one).catch(() => {});
    await stage.operate(accepting);
    expect([await KINDS.versions(other).next(), other.events]).toEqual(["3", ["store-rewound"]]);
  });

  test("that holds after a second restore too, which has taken the first recovery back", async () => {
    const { stage, one, other, backup } = await rewound();
    for (const expected of ["3", "4"]) {
      await strict(one).catch(() => {});
      await stage.operate(accepting);
      await stage.pass(1000);
      expect(await KINDS.versions(other).next()).toBe(expected);
      await stage.restore(backup);
    }
  });

  test("a stale read proves nothing", async () => {
    const stage = createStage();
    const hapax = stage.start();
    await strict(hapax);
    const [{ store }, stale] = [stage, (await stage.records()).get("sequence/strict")];
    await strict(hapax);
    await strict(stage.start());
    const read = (key, signal) => {
      if (key !== "sequence/strict") return store.read(key, signal);
      stage.store = store;
      return stale;
    };
    stage.store = { ...store, read };
    expect([await stage.finish(strict(hapax)), hapax.events, stage.store]).toEqual(["4", [], store]);
  });
});

test("a ready() of strict order that has waited behind a call does not wait for timeoutMs again", async () => {
  const stage = createStage();
  const hapax = stage.start({ timeoutMs: 1000 });
  const { next, ready } = KINDS.strict(hapax);
  await next();
  await stage.pass(1000);
  hapax.process.isSilent = true;
  next().catch(() => {});
  await stage.pass(200);
  const startedAt = stage.now;
  await expect(stage.finish(ready())).rejects.toEqual(withCode("STORE_UNAVAILABLE"));
  expect(stage.now - startedAt).toBeLessThan(1100);
});

describe("the user's word", () => {
  test.each([
    ["failover", { timeline: "2" }, true],
    ["failover", { timeline: "2", table: "2" }, false],
    ["store-changed", { system: "2", table: "2" }, true],
  ])("%s covers a change of %j: %s", async (acceptedChanges, change, isCovered) => {
    const { stage } = await usedStore();
    stage.identify({ ...FIRST, ...change });
    const hapax = stage.start({ acceptedChanges });
    expect(await strict(hapax).catch(({ code }) => code)).toBe(isCovered ? "3" : "STORE_CHANGED");
    expect(hapax.events).toEqual(["store-changed"]);
  });

  test("for failovers does not cover one that is seen to have lost writes", async () => {
    const { stage } = await usedStore();
    const hapax = stage.start({ acceptedChanges: "failover" });
    const backup = await stage.records();
    await strict(hapax);
    await stage.restore(backup);
    stage.identify({ ...FIRST, timeline: "2" });
    await stage.pass(1000);
    await expect(strict(hapax)).rejects.toEqual(CHANGED);
  });

  test("for every change covers a rewind", async () => {
    const { stage, backup } = await usedStore();
    const hapax = stage.start(ACCEPTING);
    await strict(hapax);
    await stage.restore(backup);
    expect(await strict(hapax)).toBe("4");
  });
});

test("only the parts of an identity that both have are judged, and new ones are recorded", async () => {
  const { stage } = await usedStore();
  stage.identify({ table: "1", timeline: undefined, branch: "main" });
  expect(await strict(stage.start())).toBe("3");
  expect((await stage.record("space")).identity).toBe("system 1, timeline 1, table 1, branch main");
  stage.identify({ branch: "copy" });
  await expect(strict(stage.start())).rejects.toEqual(CHANGED);
});

describe("a witness", () => {
  test("covers a restore, and after a sync the store covers the witness's", async () => {
    const { stage, restore, witnessBackup } = await usedStore(WITNESSED);
    await restore();
    expect(await strict(stage.start(WITNESSED))).toBe("3");
    await stage.operate(syncing, WITNESSED);
    await stage.restore(witnessBackup, "witness");
    stage.identify("second", "witness");
    expect(await strict(stage.start(WITNESSED))).toBe("4");
  });

  test.each([
    ["emptied", (stage) => stage.restore([], "witness")],
    ["restored too", (stage, backup) => stage.restore(backup, "witness").then(() => stage.identify("2", "witness"))],
  ])("that is %s covers nothing, and cannot be synced into covering", async (_, lose) => {
    const { stage, restore, witnessBackup } = await usedStore(WITNESSED);
    await restore();
    await lose(stage, witnessBackup);
    const hapax = stage.start(WITNESSED);
    await expect(strict(hapax)).rejects.toEqual(CHANGED);
    await expect(hapax.snowflake("app").backfill(["2025-06-01"])).rejects.toEqual(CHANGED);
    await expect(stage.operate(syncing, WITNESSED)).rejects.toEqual(CHANGED);
  });

  test("that was never synced does not cover an emptied store", async () => {
    const stage = createStage();
    await strict(stage.start());
    await KINDS.versions(stage.start(WITNESSED)).next();
    await stage.restore([]);
    await expect(strict(stage.start(WITNESSED))).rejects.toEqual(CHANGED);
  });
});
