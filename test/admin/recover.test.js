import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { accept } from "../../src/admin/accept.js";
import { create } from "../../src/admin/create.js";
import { doctor } from "../../src/admin/doctor.js";
import { move } from "../../src/admin/move.js";
import { raise } from "../../src/admin/raise.js";
import { recover } from "../../src/admin/recover.js";
import { retire, unretire } from "../../src/admin/retire.js";
import { syncWitness } from "../../src/admin/witness.js";
import { everythingIn, expectDistinct, failureOf } from "../support/calls.js";
import { ACCEPTING, createStage, loseNextReply, withCode } from "../support/stage.js";
import { issue, restoredStage, snapshotOf, source } from "./recovering.js";
import { atEveryStep, killAfter } from "./sealing.js";

const run = (stage, options, start) =>
  recover(stage.start(start).registry.records, { margin: 25, scopeMargin: 25, apply: true, ...options });
const nextOf = async (stage, key) => (await stage.record(key))?.next;
const identityCheck = async (stage, start) =>
  (await doctor(stage.start(start).registry.records)).checks.find(({ check }) => check === "identity");
const floorMsOf = async (stage, name) => {
  const { definition, floor } = await stage.record(`def/${name}`);
  return definition.epoch + Number(floor);
};

test("a restore that is accepted wrongly repeats IDs of every kind that counts", async () => {
  const { stage, issued } = await restoredStage();
  const repeated = (await issue(stage, 3, ACCEPTING)).filter((id) => issued.includes(id)).map((id) => id.split(" ")[0]);
  expect([...new Set(repeated)]).toEqual(expect.arrayContaining(["orders", "skus", "inbox", "tens", "shops", "daily"]));
});

test("the plan writes nothing and says what is then done, after which no ID repeats", async () => {
  const { stage, issued, from } = await restoredStage();
  const before = await stage.records();
  const plan = await run(stage, { from, apply: false });
  expect(await stage.records()).toEqual(before);
  expect(plan).toMatchObject({ applied: false, hasChanged: true, names: 10, recreated: 5, usedUp: undefined });
  expect(plan.generators).toContainEqual({ name: "orders", kind: "sequence", from: "3", to: "58" });
  expect(plan.generators).toContainEqual({ name: "tens", kind: "sequence", recreated: true, to: "557" });
  expect(plan.uncovered.flatMap(({ names }) => names).sort()).toEqual(["daily", "shops", "skus"]);
  expect(await identityCheck(stage)).toMatchObject({ ok: false });

  expect(await run(stage, { from })).toEqual({ ...plan, applied: true, hasChanged: false });
  expect(await identityCheck(stage)).toMatchObject({ ok: true });
  expect([await nextOf(stage, "sequence/orders"), await nextOf(stage, "sequence/tens")]).toEqual(["58", "557"]);
  expectDistinct([...issued, ...(await issue(stage, 30, { autoCreate: false }))]);
});

test("a snapshot writes nothing, is ASCII, and alone shows a code's key", async () => {
  const { stage, text, from } = await restoredStage();
  const swaps = stage.swaps;
  await snapshotOf(stage.start().registry);
  expect(stage.swaps).toBe(swaps);
  expect(text).toMatch(/^[ -~\n]*$/);
  expect(text.split("\n")[0]).toContain("keys of codes");
  const [, key] = /"key":"([0-9a-f]{32})"/.exec(text);
  expect(JSON.stringify(await run(stage, { from }))).not.toContain(key);
  expect((await stage.record("def/bookings")).definition.key).toBe(key);
});

test("a store that is ahead of the snapshot gets one margin, and a second run adds another", async () => {
  const stage = createStage();
  await issue(stage, 5);
  const from = source(await snapshotOf(stage.start().registry));
  await issue(stage, 5);
  await run(stage, { from });
  expect([await nextOf(stage, "sequence/orders"), await floorMsOf(stage, "app")]).toEqual(["36", stage.now + 60_000]);
  await run(stage, { from });
  expect([await nextOf(stage, "sequence/orders"), await floorMsOf(stage, "app")]).toEqual(["61", stage.now + 120_000]);
});

test("a write whose reply is lost adds no second margin", async () => {
  const stage = createStage();
  await issue(stage, 5, { only: ["orders"] });
  const admin = stage.start();
  loseNextReply(admin);
  await stage.finish(recover(admin.registry.records, { margin: 25, apply: true, names: ["orders"] }));
  expect(await nextOf(stage, "sequence/orders")).toBe("31");
});

test("what has no record yet is raised too: sequences, sections, codes, today's text and the built-in names", async () => {
  const stage = createStage();
  const { registry } = stage.start();
  await registry.create("sequence", "tens", { start: 7, step: 10 });
  await registry.create("versions", "inbox", {});
  await registry.create("code", "bookings", { length: 6 });
  await registry.create("serial", "daily", { pattern: "№{yyyy}{MM}{dd}-{seq:6}", timeZone: "UTC" });
  const backup = await stage.records();
  const only = ["tens", "inbox", "bookings", "daily"];
  const issued = await issue(stage, 25, { only });
  await stage.restore(backup);
  await run(stage);
  for (let section = 0; section < 16; section++) expect(await nextOf(stage, `versions/inbox/${section}`)).toBe("26");
  expectDistinct([...issued, ...(await issue(stage, 25, { only }))]);
  expect(await stage.start().sequence("sequence").next()).toBe("26");
  expect(await floorMsOf(stage, "snowflake")).toBe(stage.now + 60_000);
});

test("a floor passes a long window that only the snapshot has, and not a worker that was taken for good", async () => {
  const stage = createStage();
  await stage.start().registry.create("snowflake", "app", {});
  const backup = await stage.records();
  await stage.start().snowflake("app", { aheadMs: 3_600_000 }).next();
  const forGood = { format: 1, revision: 1, ceiling: String(2 ** 41 - 1), holder: "sql" };
  await stage.put("worker/app/4190208", JSON.stringify(forGood));
  const from = source(await snapshotOf(stage.start().registry));
  await stage.restore(backup);
  await run(stage, { from });
  expect(await floorMsOf(stage, "app")).toBe(stage.now + 3_605_001);
  expect(await stage.record("worker/app/4190208")).toMatchObject(forGood);
});

test("a margin past max is warned of, and still holds when a max that was lost comes back", async () => {
  const stage = createStage();
  await raise(stage.start().registry, "sequence", { to: 1 });
  await stage.start({ blockLimit: 0 }).sequence("small", { max: 10 }).take(8);
  const backup = await stage.records();
  const lost = await stage.start({ blockLimit: 0 }).sequence("small", { max: 100 }).take(20);
  await stage.restore(backup);
  const refuse = ({ usedUp }) => Promise.reject(new Error(usedUp.names.join()));
  await expect(run(stage, { onPlan: refuse })).rejects.toThrow("small");
  expect(await stage.records()).toEqual(backup);
  await run(stage);
  await expect(stage.start().sequence("small").next()).rejects.toEqual(withCode("EXHAUSTED"));
  expect([lost.at(-1), await stage.start().sequence("small", { max: 100 }).next()]).toEqual(["28", "34"]);
});

test("a definition that has only grown comes back as the wider", async () => {
  const stage = createStage();
  await stage.start().registry.create("sequence", "small", { max: 10 });
  const backup = await stage.records();
  await stage.start().registry.create("sequence", "small", { max: 100 });
  const from = source(await snapshotOf(stage.start().registry));
  await stage.restore(backup);
  await run(stage, { from });
  expect((await stage.record("def/small")).definition.max).toBe("100");
});

test("killed at any step, no name comes back before its marks, and another run finishes the job", async () => {
  const { stage: first, issued, from } = await restoredStage();
  const backup = await first.records();
  const recreated = ["inbox", "tens", "shops", "daily", "bookings"];
  const steps = await atEveryStep(async (swaps, isLastApplied) => {
    const stage = createStage({ now: first.now });
    await stage.restore(backup);
    stage.store.identity = async () => "second";
    const victim = stage.start();
    const killed = killAfter(swaps, isLastApplied, victim);
    const outcome = await Promise.race([
      killed,
      recover(victim.registry.records, { margin: 25, scopeMargin: 25, from, apply: true }),
    ]);
    const records = await stage.records();
    const only = recreated.filter((name) => records.has(`def/${name}`));
    if ((await stage.record("space")).identity === "second") expect(only).toEqual(recreated);
    const meanwhile = await issue(stage, 2, { only, autoCreate: false, ...ACCEPTING });
    await run(stage, { from });
    expect(["58", "83"]).toContain(await nextOf(stage, "sequence/orders"));
    expectDistinct([...issued, ...meanwhile, ...(await issue(stage, 2, { autoCreate: false }))]);
    return outcome === "killed";
  });
  expect(steps).toBeGreaterThan(20);
}, 120_000);

test("names and patterns choose what is raised, and leave store-changed", async () => {
  const { stage, from } = await restoredStage();
  const result = await run(stage, { from, names: ["*ens", "o*d*s"] });
  expect(result).toMatchObject({ names: 2, hasChanged: true, generators: [{ name: "orders" }, { name: "tens" }] });
  expect([await nextOf(stage, "serial/skus/AA-"), await stage.record("def/inbox")]).toEqual(["3", null]);
  expect(await identityCheck(stage)).toMatchObject({ ok: false });
  expect(await accept(stage.start().registry.records)).toMatchObject({ hadChanged: true });
  expect(await identityCheck(stage)).toMatchObject({ ok: true });
});

test("the records of another prefix in the same table are left alone", async () => {
  const stage = createStage();
  await issue(stage, 1, { only: ["orders"] });
  await stage.put("@other/sequence/orders", JSON.stringify({ format: 1, revision: 1, next: "5" }));
  expect(await snapshotOf(stage.start().registry)).not.toContain("@other");
  await run(stage);
  expect(await nextOf(stage, "@other/sequence/orders")).toBe("5");
});

test("a seal in the store or in the snapshot stays, and the marks under it rise", async () => {
  const stage = createStage();
  const issued = await issue(stage, 2);
  await retire(stage.start().registry.records, "orders");
  const backup = await stage.records();
  await retire(stage.start().registry.records, "tens");
  const from = source(await snapshotOf(stage.start().registry));
  await stage.restore(backup);
  await run(stage, { from });
  expect(await stage.record("sequence/orders")).toMatchObject({ format: 2, next: "28", seal: { cause: "retire" } });
  for (const name of ["orders", "tens"]) {
    await expect(issue(stage, 1, { only: [name] })).rejects.toEqual(withCode("SEALED", "retired"));
    await unretire(stage.start().registry.records, name);
    expect((await stage.record(`def/${name}`)).format).toBe(1);
  }
  expectDistinct([...issued, ...(await issue(stage, 2))]);
});

test("a store that is restored to before its move is sealed again, and the target is not", async () => {
  const stage = createStage();
  await issue(stage, 2);
  const backup = await stage.records();
  const target = { storeAt: "witness" };
  await move(stage.start().registry.records, stage.start(target).registry.records, { apply: true });
  const from = source(await snapshotOf(stage.start().registry));
  await expect(run(stage)).rejects.toEqual(withCode("SEALED", "has moved"));
  await stage.restore(backup);
  await run(stage, { from });
  await expect(stage.start().sequence("new").next()).rejects.toEqual(withCode("SEALED", "has moved"));
  await expect(issue(stage, 1, { only: ["orders"] })).rejects.toEqual(withCode("SEALED", "has moved"));
  await run(stage, { from, vouch: true }, target);
  expect(await issue(stage, 1, { only: ["orders"], ...target })).toEqual(["orders 28"]);
});

test("when a move's target is lost, an empty store takes its place from a snapshot of the sealed source", async () => {
  const stage = createStage();
  const issued = await issue(stage, 2);
  const [lost, next] = [{ storeAt: "witness" }, { storeAt: "copy" }];
  await move(stage.start().registry.records, stage.start(lost).registry.records, { apply: true });
  issued.push(...(await issue(stage, 20, lost)));
  const from = source(await snapshotOf(stage.start().registry));
  await stage.restore([], "copy");
  await expect(run(stage, { from }, next)).rejects.toThrow("which it moved to");
  await run(stage, { from, vouch: true }, next);
  expectDistinct([...issued, ...(await issue(stage, 30, next))]);
  await expect(issue(stage, 1)).rejects.toEqual(withCode("SEALED"));
});

test("of a name that was replaced between the backup and the snapshot, the later generation wins", async () => {
  const stage = createStage();
  const define = (length) => create(stage.start().registry, "code", "cards", { length, replace: true });
  const take = (count) => stage.start({ blockLimit: 0 }).code("cards").take(count);
  await define(6);
  const [backup, early] = [await stage.records(), source(await snapshotOf(stage.start().registry))];
  await define(8);
  const issued = await take(10);
  const from = source(await snapshotOf(stage.start().registry));
  const { definition } = await stage.record("def/cards");
  await run(stage, { from: early });
  expect((await stage.record("def/cards")).definition).toEqual(definition);
  await atEveryStep(async (swaps, isLastApplied) => {
    await stage.restore(backup);
    const victim = stage.start();
    const running = recover(victim.registry.records, { margin: 25, from, apply: true });
    const outcome = await Promise.race([killAfter(swaps, isLastApplied, victim), running]);
    await run(stage, { from });
    expect((await stage.record("def/cards")).definition).toEqual(definition);
    expectDistinct([...issued, ...(await take(50))]);
    return outcome === "killed";
  });
  await stage.restore(backup);
  await take(1);
  await expect(run(stage, { from })).rejects.toEqual(withCode("DEFINITION_MISMATCH", "length and key"));
});

test("scopes have a margin of their own, which is needed if the store or the snapshot has any", async () => {
  const { stage, from } = await restoredStage();
  await expect(run(stage, { from, scopeMargin: undefined })).rejects.toThrow('"shops" has scopes');
  const { generators } = await run(stage, { from, margin: 100_000, scopeMargin: 20 });
  const to = Object.fromEntries(generators.map(({ name, to }) => [name, to]));
  expect([to.orders, to.shops]).toEqual(["100033", "51"]);
});

test("an empty store takes a snapshot only when vouched for, and then has its name", async () => {
  const { stage, issued, from } = await restoredStage();
  await stage.restore([]);
  await expect(run(stage, { from })).rejects.toEqual(withCode("INVALID_OPTION", "Nothing shows"));
  expect((await stage.records()).size).toBe(0);
  await run(stage, { from, vouch: true });
  await run(stage, { from });
  expectDistinct([...issued, ...(await issue(stage, 30, { autoCreate: false }))]);
});

/** As a later release would write it. */
function resigned(text, change) {
  const lines = text.trimEnd().split("\n").slice(0, -1);
  const body = change(`${lines.join("\n")}\n`);
  return `${body}${JSON.stringify({ records: lines.length - 1, sha256: createHash("sha256").update(body).digest("hex") })}\n`;
}

test.each([
  ["is empty", "INVALID_OPTION", () => ""],
  ["does not begin", "INVALID_OPTION", (text) => text.slice(text.indexOf("\n"))],
  ["cut short", "INVALID_OPTION", (text) => text.slice(0, text.lastIndexOf('{"records'))],
  ["cut short", "INVALID_OPTION", (text) => text.slice(0, text.indexOf('"key":"', text.indexOf('"kind":"code"')) + 30)],
  ["digest does not match", "INVALID_OPTION", (text) => text.replace('"next":"33"', '"next":"3"')],
  ["digest does not match", "INVALID_OPTION", (text) => text.replace('"space":"', '"space":"x')],
  ["its count or its digest", "INVALID_OPTION", (text) => text.replace(/\n.*/, "")],
  ["line 2 is not", "INVALID_OPTION", (text) => text.replace("\n", "\n# note\n")],
  ["goes on after its end", "INVALID_OPTION", (text) => text + text],
  ["version 3", "STORE_TOO_NEW", (text) => text.replace('"version":1', '"version":3')],
  ['kind "novel"', "STORE_TOO_NEW", (text) => resigned(text, (body) => body.replace('"versions",', '"novel",'))],
  ["format 99", "STORE_TOO_NEW", (text) => resigned(text, (body) => body.replace('"format":2', '"format":99'))],
  ["another store", "INVALID_OPTION", (text) => resigned(text, (body) => body.replace('"space":"', '"space":"x'))],
])("a snapshot is refused before any write: %s", async (message, code, change) => {
  const { stage, text } = await restoredStage();
  const before = await stage.records();
  const error = await failureOf(run(stage, { from: source(change(text)) }));
  expect(error).toEqual(withCode(code, message));
  expect(everythingIn(error)).not.toMatch(/[0-9a-f]{20}/);
  expect(await stage.records()).toEqual(before);
});

test.each([
  ['the key of "bookings"', ["code", "bookings", { length: 6 }]],
  ['the start and step of "tens"', ["sequence", "tens", {}]],
  ['the kind of "inbox"', ["sequence", "inbox", {}]],
])("a name that was made anew is refused before any write, vouched for or not: %s", async (message, created) => {
  const { stage, from } = await restoredStage();
  await stage.start(ACCEPTING).registry.create(...created);
  const before = await stage.records();
  const error = await failureOf(run(stage, { from, vouch: true }));
  expect(error).toEqual(withCode("DEFINITION_MISMATCH", message));
  expect(everythingIn(error)).not.toMatch(/[0-9a-f]{20}/);
  expect(await stage.records()).toEqual(before);
});

test.each([
  [{ margin: undefined }, "`margin` is undefined"],
  [{ scopeMargin: -1 }, "`scopeMargin` is -1"],
  [{ margin: -1 }, "`margin` is -1"],
  [{ margin: "1e6" }, "give a whole number"],
  [{ apply: "false" }, "give true or false"],
  [{ windowMs: 86_400_001 }, "`windowMs`"],
  [{ vouch: true }, "give `from` too"],
  [{ from: "/no/such/file" }, "cannot be read"],
  [{ names: ["orders", "ordres"] }, 'no generator named "ordres"'],
  [{ names: ["orders", "x*"] }, 'No generator matches "x*"'],
  [{ names: ["orders/*"] }, "The pattern"],
  [{ margins: 5 }, 'Did you mean "margin"'],
])("a slip is refused before any write: %o", async (options, message) => {
  const stage = createStage();
  await issue(stage, 1, { only: ["orders"] });
  const before = await stage.records();
  await expect(run(stage, options)).rejects.toThrow(message);
  expect(await stage.records()).toEqual(before);
});

const utf16 = (text) => Buffer.from(text, "utf16le");

test.each([
  ["CRLF and a BOM", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
  ["Windows PowerShell's UTF-16", (text) => utf16(`\ufeff${text.replaceAll("\n", "\r\n")}\r\n`)],
  ["no last line end", (text) => text.trimEnd()],
])("a snapshot is read with %s", async (_, save) => {
  const { stage, text, from } = await restoredStage();
  expect(await run(stage, { from: source(save(text)), apply: false })).toEqual(
    await run(stage, { from, apply: false }),
  );
});

const WITNESSED = { witnessAt: "witness" };

async function witnessedCopy() {
  const stage = createStage();
  stage.store.identity = async () => "first";
  await issue(stage, 2, WITNESSED);
  await syncWitness(stage.start(WITNESSED).registry.records);
  await stage.restore(await stage.records(), "copy");
  stage.copy.identity = async () => "second";
  return stage;
}

test("with a witness that is required, a change is only a note, and nothing is recovered without it", async () => {
  const stage = await witnessedCopy();
  const [alone, both] = [{ storeAt: "copy" }, { storeAt: "copy", ...WITNESSED }];
  expect(await identityCheck(stage, both)).toMatchObject({ ok: true, note: true });
  await expect(run(stage, {}, alone)).rejects.toThrow("requires its witness");
  await expect(accept(stage.start(alone).registry.records)).rejects.toThrow("requires its witness");
  await run(stage, {}, both);
  for (const place of ["copy", "witness"]) expect((await stage.record("sequence/orders", place)).next).toBe("28");
});

test("a clone gives up its original's name and witness, and the original cannot be made one by a slip", async () => {
  const stage = await witnessedCopy();
  const from = source(await snapshotOf(stage.start().registry));
  const [original, witness] = [await stage.records(), await stage.records("witness")];
  const clone = (start) => accept(stage.start(start).registry.records, { clone: true });
  await expect(clone()).rejects.toThrow("Nothing shows that this store is a new copy");
  await expect(clone({ storeAt: "copy", ...WITNESSED })).rejects.toThrow("Leave the witness out");
  expect(await clone({ storeAt: "copy" })).toMatchObject({ hadChanged: true, droppedWitness: true });
  const started = stage.start({ storeAt: "copy" });
  expect([await started.sequence("orders").next(), started.events]).toEqual(["3", []]);
  await expect(issue(stage, 1, { storeAt: "copy", ...WITNESSED })).rejects.toThrow("belongs to another store");
  await expect(run(stage, { from }, { storeAt: "copy" })).rejects.toThrow("This is another store");
  expect([await stage.records(), await stage.records("witness")]).toEqual([original, witness]);
});

test("counters are repinned by whole places, once, however often that is killed", async () => {
  const identities = {
    one: 'sequence db:5432/shop/"public"."one"',
    other: 'sequence db:5432/shop2/"public"."one"',
    both: "stripes [key db:5432/shop a, key mydb:5432/shop a]",
  };
  const options = { clone: true, repin: { "db:5432/shop": "db:5432/shop/copy" } };
  const steps = await atEveryStep(async (swaps, isLastApplied) => {
    const stage = createStage();
    stage.store.identity = async () => "first";
    for (const [name, identity] of Object.entries(identities)) {
      await stage.start().registry.create("sequence", name, { counter: { identity, reserve() {} } });
    }
    stage.store.identity = async () => "second";
    const before = await stage.records();
    await expect(
      accept(stage.start().registry.records, { clone: true, repin: { "db:5432/sho": "x" } }),
    ).rejects.toThrow("No counter");
    expect(await stage.records()).toEqual(before);
    const victim = stage.start();
    const outcome = await Promise.race([
      killAfter(swaps, isLastApplied, victim),
      accept(victim.registry.records, options),
    ]);
    const { counters } = await accept(stage.start().registry.records, {
      ...options,
      vouch: (await identityCheck(stage)).ok,
    });
    for (const { name, counter } of counters)
      expect((await stage.record(`def/${name}`)).definition.counter).toBe(counter);
    expect(counters.map(({ counter }) => counter)).toEqual([
      "stripes [key db:5432/shop/copy a, key mydb:5432/shop a]",
      'sequence db:5432/shop/copy/"public"."one"',
      identities.other,
    ]);
    return outcome === "killed";
  });
  expect(steps).toBe(5);
});
