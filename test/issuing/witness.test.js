import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { raise } from "../../src/admin/raise.js";
import { syncWitness } from "../../src/admin/witness.js";
import { createHapax } from "../../src/index.js";
import { postgresStore } from "../../src/stores/postgres.js";
import { sqliteStore } from "../../src/stores/sqlite.js";
import { memoryStore } from "../../src/testing/memory-store.js";
import { closing, everythingIn, expectDistinct, failureOf } from "../support/calls.js";
import { freePort, HOST } from "../support/servers/base.js";
import { createStage, START, times, withCode } from "../support/stage.js";

const PLACES = ["store", "witness"];
const WITNESSED = { witnessAt: "witness" };

/** Each gives one ID. Two holders of a snowflake's tick and worker mostly differ in the rest, so that is cut off. */
const KINDS = {
  snowflake: async (hapax) => (await hapax.snowflake("a").take(4096)).map((id) => BigInt(id) >> 12n)[0],
  sequence: (hapax) => hapax.sequence("a").next(),
  "strict sequence": (hapax) => hapax.sequence("a", { order: "strict" }).next(),
  serial: (hapax) => hapax.serial("a", { pattern: "T-{yyyy}-{seq:9}", timeZone: "UTC" }).next(),
  versions: (hapax) => hapax.versions("a").next("key"),
};

const faultsOf = ({ process }, place) => (place === "store" ? process : process.witness);
const isMark = (key) => key !== "space" && !key.startsWith("def/");

async function edit(stage, key, place, change) {
  const record = await stage.record(key, place);
  await stage.put(key, JSON.stringify({ ...record, ...change(record) }), place);
}

async function requireWitness(stage, places = PLACES) {
  for (const place of places)
    await edit(stage, "space", place, ({ witness }) => ({ witness: { ...witness, required: 1 } }));
}

/** Writes a record to both as it is, as a sync does. */
async function rewrite(stage, { registry }, key) {
  const { records } = registry;
  const found = await records.read(key, ({ next }) => ({ next }));
  expect(await stage.finish(records.swap(key, found, found.data))).toBeDefined();
}

async function expectEven(stage) {
  const [store, witness] = await Promise.all(PLACES.map((place) => stage.records(place)));
  for (const records of [store, witness]) records.delete("space");
  expect(store.size).toBeGreaterThan(0);
  expect(witness).toEqual(store);
}

describe.each(Object.entries(KINDS))("%s", (_, next) => {
  /** One process's whole life. */
  async function visit(stage, options = WITNESSED) {
    const hapax = stage.start(options);
    const id = await stage.finish(next(hapax));
    await stage.finish(hapax.close());
    await stage.pass(10);
    return { id, events: hapax.events, messages: hapax.messages };
  }

  /** Gives the IDs from before a place loses its last writes, or all, and the visit after that. */
  async function lose(stage, place, what, options) {
    const ids = [(await visit(stage, options)).id];
    if (options.witnessAt) await stage.operate(({ records }) => syncWitness(records), options);
    const [backup, then] = [what === "emptied" ? [] : await stage.records(place), stage.now];
    for (let count = 0; count < 2; count++) ids.push((await visit(stage, options)).id);
    await stage.restore(backup, place);
    // Or the clock alone would keep a snowflake from repeating.
    stage.now = then;
    return { ids, after: await visit(stage, options) };
  }

  test("both hold the same records, and a quiet life has no event", async () => {
    const stage = createStage();
    for (let count = 0; count < 2; count++) expect((await visit(stage)).events).toEqual([]);
    await expectEven(stage);
  });

  describe.each(["rewound", "emptied"])("%s", (what) => {
    test("a store with no witness repeats an ID", async () => {
      const { ids, after } = await lose(createStage(), "store", what, {});
      expect(ids).toContain(after.id);
    });

    test.each(PLACES)("the %s is made up for, reported and mended", async (place) => {
      const stage = createStage();
      const { ids, after } = await lose(stage, place, what, WITNESSED);
      expectDistinct([...ids, after.id]);
      expect(after.events).toEqual(["store-rewound"]);
      expect(after.messages[0]).toContain(`The ${place} has lost writes`);
      // A snowflake mends a worker's record when that is free to take.
      await stage.pass(100);
      await visit(stage);
      await expectEven(stage);
      expect((await visit(stage)).events).toEqual([]);
    });

    test.each(PLACES)("the %s stops no running process", async (place) => {
      const stage = createStage();
      const start = () => stage.start({ ...WITNESSED, blockLimit: 2 });
      const [running, ids] = [[start(), start()], []];
      async function work() {
        for (let round = 0; round < 6; round++) {
          for (const hapax of running) ids.push(await stage.finish(next(hapax)));
          await stage.pass(1000);
        }
      }
      await work();
      await stage.operate(({ records }) => syncWitness(records), WITNESSED);
      const backup = what === "emptied" ? [] : await stage.records(place);
      await work();
      await stage.restore(backup, place);
      await work();
      running.push(start());
      await work();
      expectDistinct(ids);
      expect(new Set(running.flatMap(({ events }) => events))).toEqual(new Set(["store-rewound"]));
    });
  });

  test.each(PLACES)("with the %s down nothing is granted, and the error says which it is", async (place) => {
    const stage = createStage();
    const { id } = await visit(stage);
    const hapax = stage.start(WITNESSED);
    faultsOf(hapax, place).isCut = true;
    await expect(stage.finish(next(hapax))).rejects.toEqual(withCode("STORE_UNAVAILABLE", `The ${place} failed`));
    faultsOf(hapax, place).isCut = false;
    expectDistinct([id, await stage.finish(next(hapax))]);
  });

  test("a swap that the witness never takes grants nothing, and is no rewind", async () => {
    const stage = createStage();
    const { id } = await visit(stage);
    const [before, hapax] = [await stage.records(), stage.start(WITNESSED)];
    hapax.process.witness.onSwap = () => Promise.reject(new Error("the disk is full"));
    await expect(stage.finish(next(hapax))).rejects.toEqual(withCode("STORE_UNAVAILABLE", "the disk is full"));
    await stage.finish(hapax.close());
    expect(await stage.records()).not.toEqual(before);
    await stage.pass(20_000);
    const after = await visit(stage);
    expectDistinct([id, after.id]);
    expect([...hapax.events, ...after.events]).not.toContain("store-rewound");
  });

  test.each(PLACES)("a lost reply from the %s costs a gap, and no event", async (place) => {
    const stage = createStage();
    const first = await visit(stage);
    const hapax = stage.start(WITNESSED);
    const faults = faultsOf(hapax, place);
    faults.onSwap = async (apply) => {
      faults.onSwap = undefined;
      await apply();
      throw new Error("connection reset");
    };
    expectDistinct([first.id, await stage.finish(next(hapax)), (await visit(stage)).id]);
    expect([faults.onSwap, hapax.events]).toEqual([undefined, []]);
  });

  test("a process that sleeps between its two swaps, through a restore, gets no grant", async () => {
    const stage = createStage();
    await visit(stage);
    const [backup, sleeper] = [await stage.records(), stage.start(WITNESSED)];
    let rival;
    sleeper.process.witness.onSwap = async (apply) => {
      sleeper.process.witness.onSwap = undefined;
      await stage.restore(backup);
      rival = await next(stage.start(WITNESSED));
      return apply();
    };
    expectDistinct([await stage.finish(next(sleeper)), rival]);
    expect(rival).toBeDefined();
  });

  test("a witness that is added later gets the definition and the mark, with no event", async () => {
    const stage = createStage();
    const [before, added] = [await visit(stage, {}), await visit(stage)];
    expect(added.events).toEqual([]);
    await expectEven(stage);
    await stage.operate(({ records }) => syncWitness(records), WITNESSED);
    await stage.restore([]);
    stage.now = START;
    expectDistinct([before.id, added.id, (await visit(stage)).id]);
  });

  test("a process without the witness is told so, and refused once it is required", async () => {
    const stage = createStage();
    const [first, without] = [await visit(stage), await visit(stage, {})];
    expect(without.events).toEqual(["store-risk"]);
    expect(without.messages[0]).toContain("the stage's witness");
    const again = await visit(stage);
    expect(again.events).toEqual([]);
    expectDistinct([first.id, without.id, again.id]);
    await requireWitness(stage);
    const before = await stage.records();
    await expect(visit(stage, {})).rejects.toEqual(withCode("INVALID_OPTION", "requires its witness"));
    expect(await stage.records()).toEqual(before);
    expect((await visit(stage)).events).toEqual([]);
  });

  test.each(PLACES)("a seal in the %s alone holds", async (place) => {
    const stage = createStage();
    await visit(stage);
    await edit(stage, "def/a", place, () => ({ format: 2, seal: { cause: "retire", format: 1 } }));
    await expect(visit(stage)).rejects.toEqual(withCode("SEALED", "retired"));
  });

  test.each(PLACES)("an unreadable record in the %s is refused, and not overwritten", async (place) => {
    const stage = createStage();
    await visit(stage);
    const key = [...(await stage.records()).keys()].find(isMark);
    await stage.put(key, '{"format":1,"revision":9}', place);
    await expect(visit(stage)).rejects.toEqual(withCode("STORE_CORRUPT", key));
    expect(await stage.record(key, place)).toEqual({ format: 1, revision: 9 });
  });
});

const take = (stage, hapax, options = {}) => stage.finish(hapax.sequence("a", { order: "strict", ...options }).next());

test.each(PLACES)("what is in hand carries an outage of the %s", async (place) => {
  const stage = createStage();
  const hapax = stage.start(WITNESSED);
  const [ids, numbers] = [hapax.snowflake("ids"), hapax.sequence("numbers")];
  await stage.finish(hapax.ready());
  faultsOf(hapax, place).isCut = true;
  await stage.pass(60_000);
  expectDistinct([ids.nextSync(), ids.nextSync(), numbers.nextSync(), numbers.nextSync()]);
  faultsOf(hapax, place).isCut = false;
  await stage.pass(60_000);
  expect(hapax.events).toEqual(["degraded", "recovered"]);
});

test("processes that race on slow links report no rewind", async () => {
  const stage = createStage();
  const all = [1, 2, 3, 5].map((latencyMs) => stage.start({ ...WITNESSED, latencyMs, timeoutMs: 60_000 }));
  for (const [index, { process }] of all.entries()) process.witness.latencyMs = [7, 1, 4, 2][index];
  async function work(hapax) {
    const ids = [];
    while (ids.length < 25) ids.push(await KINDS["strict sequence"](hapax));
    return ids;
  }
  expectDistinct((await stage.finish(Promise.all(all.map(work)))).flat());
  expect(all.flatMap(({ events }) => events)).toEqual([]);
});

test("a rival that is between its two swaps costs strict order no numbers", async () => {
  const stage = createStage();
  const all = times(4, () => stage.start({ ...WITNESSED, latencyMs: 2, timeoutMs: 60_000 }));
  const numbers = [];
  const work = async (hapax, count) => {
    while (count-- > 0) numbers.push(Number(await KINDS["strict sequence"](hapax)));
  };
  for (const hapax of all) await stage.finish(work(hapax, 1));
  await stage.finish(Promise.all(all.map((hapax) => work(hapax, 40))));
  expect(Math.max(...numbers)).toBe(numbers.length);
});

test("a listing has a record that was copied from the witness while it ran", async () => {
  const stage = createStage();
  const hapax = stage.start(WITNESSED);
  for (const name of ["a", "b"]) await stage.finish(hapax.sequence(name, { order: "strict" }).next());
  for (const lost of ["sequence/a", "sequence/b"]) {
    const all = await stage.records();
    await stage.restore([...all].filter(([key]) => key !== lost));
    const listed = new Set();
    for await (const [key] of hapax.registry.records.each("sequence/", () => ({}))) {
      listed.add(key);
      await stage.put(lost, all.get(lost));
    }
    expect(listed).toEqual(new Set(["sequence/a", "sequence/b"]));
  }
});

describe.each(PLACES)("a definition in the %s", (place) => {
  const create = (stage, kind, options) => stage.finish(stage.start(WITNESSED).registry.create(kind, "a", options));

  test("that is lost comes back from the other, and still refuses another", async () => {
    const stage = createStage();
    await create(stage, "sequence", { start: 500 });
    await stage.operate(({ records }) => syncWitness(records), WITNESSED);
    await stage.restore([], place);
    await expect(create(stage, "sequence", { start: 1 })).rejects.toEqual(withCode("DEFINITION_MISMATCH", "500"));
    expect(await take(stage, stage.start({ ...WITNESSED, autoCreate: false }), { order: undefined })).toBe("500");
    await expectEven(stage);
  });

  test.each([
    ["sequence", { max: "100" }, { max: "200" }],
    ["snowflake", { workers: "0-3" }, { workers: "0-7" }],
  ])("of a %s that has lost its growth gets it back", async (kind, narrow, wide) => {
    const stage = createStage();
    await create(stage, kind, narrow);
    const backup = await stage.records(place);
    await create(stage, kind, wide);
    await stage.restore(backup, place);
    expect((await create(stage, kind, {})).definition).toMatchObject(wide);
    await expectEven(stage);
  });

  test("that has lost its floor gets it back", async () => {
    const stage = createStage();
    await create(stage, "snowflake", {});
    const [backup, floor] = [await stage.records(place), stage.now + 3_600_000];
    await stage.finish(raise(stage.start(WITNESSED).registry, "a", { to: floor }));
    await stage.restore(backup, place);
    const ids = stage.start(WITNESSED).snowflake("a");
    expect(ids.decode(await stage.finish(ids.next())).time.getTime()).toBeGreaterThan(floor);
    await expectEven(stage);
  });

  test.each([
    ["sequence", { step: 2 }, "sequence", { step: 3 }],
    ["sequence", {}, "snowflake", {}],
    ["snowflake", { workers: "0-3" }, "snowflake", { workers: "2-7" }],
    ["snowflake", {}, "snowflake", { layout: "int53" }],
    ["serial", { pattern: "A{seq:4}" }, "serial", { pattern: "B{seq:4}" }],
  ])("that differs is refused, and left alone: %s %j, %s %j", async (kind, options, otherKind, otherOptions) => {
    const [stage, other] = [createStage(), createStage()];
    await create(stage, kind, options);
    await create(other, otherKind, otherOptions);
    await stage.put("def/a", (await other.records()).get("def/a"), place);
    const before = await Promise.all(PLACES.map((each) => stage.records(each)));
    await expect(create(stage, kind, {})).rejects.toEqual(withCode("DEFINITION_MISMATCH", "different ways"));
    expect(await Promise.all(PLACES.map((each) => stage.records(each)))).toEqual(before);
  });
});

describe("the wrong witness", () => {
  async function expectRefusal(stage, options, text) {
    const places = [options.storeAt ?? "store", options.witnessAt ?? "store"];
    const look = () => Promise.all(places.map((place) => stage.records(place)));
    const [before, hapax] = [await look(), stage.start(options)];
    await expect(take(stage, hapax)).rejects.toEqual(withCode("INVALID_OPTION", text));
    expect([await look(), hapax.events]).toEqual([before, []]);
  }

  test("the store's own object, or a URL, is refused at once", () => {
    const store = memoryStore();
    expect(() => createHapax({ store, witness: store })).toThrow("it is the store itself");
    expect(() => createHapax({ store, witness: "redis://:hunter2@cache" })).toThrow(/^(?!.*hunter2).*give a store/);
  });

  test.each(["ids.db", "./sub/../ids.db", "link/ids.db"])("the store again, as %s, is refused", async (spelling) => {
    const folder = mkdtempSync(join(tmpdir(), "hapax-witness-"));
    onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
    symlinkSync(folder, join(folder, "link"));
    const next = (witness) =>
      closing(createHapax({ store: sqliteStore(join(folder, "ids.db")), witness }))
        .sequence("a")
        .next();
    for (let count = 0; count < 2; count++) {
      const refused = next(sqliteStore(`${folder}/${spelling}`));
      await expect(refused).rejects.toEqual(withCode("INVALID_OPTION", "the store itself"));
    }
    expect(await next(undefined)).toBe("1");
  });

  test("a copy of the store is refused", async () => {
    const stage = createStage();
    await take(stage, stage.start());
    await stage.restore(await stage.records(), "witness");
    await expectRefusal(stage, WITNESSED, "a copy of it");
  });

  test("another store, and another store's witness, are refused", async () => {
    const stage = createStage();
    await stage.restore([], "other");
    await take(stage, stage.start());
    const other = stage.start({ storeAt: "other", ...WITNESSED });
    for (let count = 0; count < 3; count++) await take(stage, other);
    await expectRefusal(stage, { witnessAt: "other" }, "in use as a store");
    await expectRefusal(stage, WITNESSED, "belongs to another store, the stage's other");
  });

  test("an empty store with the witness of one elsewhere takes its place, and says so", async () => {
    const stage = createStage();
    await stage.restore([], "other");
    await take(stage, stage.start(WITNESSED));
    await stage.operate(({ records }) => syncWitness(records), WITNESSED);
    const hapax = stage.start({ storeAt: "other", ...WITNESSED });
    expect(await take(stage, hapax)).toBe("2");
    expect(hapax.messages[hapax.events.indexOf("store-risk")]).toContain("takes the place of the stage's store");
  });

  test("the two the wrong way round, or the witness alone, are refused", async () => {
    const stage = createStage();
    await take(stage, stage.start(WITNESSED));
    await expectRefusal(stage, { storeAt: "witness", witnessAt: "store" }, "The store is a witness");
    await expectRefusal(stage, { storeAt: "witness" }, "The store is a witness");
  });

  test("a second witness is reported, and refused once the first is required", async () => {
    const stage = createStage();
    await stage.restore([], "other");
    const [first, second] = [stage.start(WITNESSED), stage.start({ witnessAt: "other" })];
    expectDistinct([await take(stage, first), await take(stage, second), await take(stage, second)]);
    expect(second.events).toEqual(["store-risk"]);
    await requireWitness(stage);
    await rewrite(stage, first, "sequence/a");
    for (const hapax of [second, stage.start({ witnessAt: "other" })])
      await expect(take(stage, hapax)).rejects.toEqual(withCode("INVALID_OPTION", "requires its witness"));
  });
});

describe("a required witness", () => {
  test("reaches a process that started before there was one: first as a risk, then as a refusal", async () => {
    const stage = createStage();
    const [early, witnessed] = [stage.start(), stage.start(WITNESSED)];
    for (const hapax of [early, witnessed, early, witnessed, early]) await take(stage, hapax);
    expect(early.events).toEqual(["store-risk"]);
    await requireWitness(stage);
    await rewrite(stage, witnessed, "sequence/a");
    await expect(take(stage, early)).rejects.toEqual(withCode("INVALID_OPTION", "requires its witness"));
    await expect(stage.finish(early.sequence("b").next())).rejects.toEqual(withCode("INVALID_OPTION"));
  });

  test.each([
    ["rewound", "a new"],
    ["emptied", "a new"],
    ["emptied", "a running"],
  ])("is known again to a store that was %s, once %s process has written", async (what, which) => {
    const stage = createStage();
    const running = stage.start(WITNESSED);
    await take(stage, running);
    const backup = what === "emptied" ? [] : await stage.records();
    await stage.operate(({ records }) => syncWitness(records), WITNESSED);
    await stage.restore(backup);
    expect(await take(stage, which === "a new" ? stage.start(WITNESSED) : running)).toBe("2");
    await expect(take(stage, stage.start())).rejects.toEqual(withCode("INVALID_OPTION", "requires its witness"));
    expect(await take(stage, stage.start(WITNESSED))).toBe("3");
  });

  test("that was emptied is still the witness, also after a running process has refilled it", async () => {
    const stage = createStage();
    const running = stage.start(WITNESSED);
    await take(stage, running);
    await requireWitness(stage);
    await stage.restore([], "witness");
    expectDistinct([await take(stage, running), await take(stage, stage.start(WITNESSED))]);
    expect((await stage.record("space", "witness")).witness).toEqual((await stage.record("space")).witness);
  });
});

test.each(PLACES)("close() closes both, even if the %s fails to close", async (place) => {
  const stores = { store: memoryStore(), witness: memoryStore() };
  const spies = PLACES.map((each) => vi.spyOn(stores[each], "close"));
  stores[place].close.mockRejectedValue(new Error("it is gone"));
  const hapax = createHapax(stores);
  await hapax.sequence("a").next();
  await hapax.close();
  for (const spy of spies) expect(spy).toHaveBeenCalledOnce();
});

test("no message or record has the witness's password", async () => {
  const url = `postgres://app:hunter2@${HOST}:${await freePort()}/ids`;
  const stage = createStage();
  const start = (witness) =>
    closing(createHapax({ store: stage.store, witness, timeoutMs: 300, onEvent: (event) => said.push(event) }));
  const said = [await failureOf(start(postgresStore(url)).sequence("a").next())];
  const talkative = { ...memoryStore(), read: () => Promise.reject(new Error(`cannot reach ${url}`)) };
  said.push((await failureOf(start(talkative).sequence("a").next())).message);
  await start({ ...stage.witness, location: postgresStore(url).location })
    .sequence("a")
    .next();
  await start(undefined).sequence("a").next();
  await requireWitness(stage);
  said.push(await failureOf(start(undefined).sequence("a").next()));
  const everything = everythingIn([said, await stage.records(), await stage.records("witness")]);
  for (const text of ["The witness failed", "store-risk", "requires its witness"]) expect(everything).toContain(text);
  expect(everything).not.toContain("hunter2");
});
