// What is already there, in a store that is one site of several.

import { expect, test } from "vitest";
import { accept } from "../../src/admin/accept.js";
import { create } from "../../src/admin/create.js";
import { doctor } from "../../src/admin/doctor.js";
import { inspect } from "../../src/admin/inspect.js";
import { move } from "../../src/admin/move.js";
import { raise } from "../../src/admin/raise.js";
import { recover } from "../../src/admin/recover.js";
import { status } from "../../src/admin/status.js";
import { syncWitness } from "../../src/admin/witness.js";
import { expectDistinct } from "../support/calls.js";
import { times, withCode } from "../support/stage.js";
import { snapshotOf, source } from "./recovering.js";
import { APPLY, recordsAt, splitOn, stageOfSites } from "./sites.js";

async function threeSites(before = () => {}) {
  const used = await stageOfSites();
  await before(used.running);
  await splitOn(used.stage, "store", ["us", "asia"]);
  return { ...used, sites: ["store", "us", "asia"].map((storeAt) => used.stage.start({ storeAt })) };
}

async function peerFindings(stage, place, ...peers) {
  const others = peers.map((peer) => recordsAt(stage, peer));
  const { checks } = await stage.finish(doctor(recordsAt(stage, place), undefined, others));
  return checks.filter(({ check, ok }) => check === "sites" && !ok).map(({ message }) => message);
}

test("a site's codes have its residue, whether the sites' keys agree or not", async () => {
  const digits = { length: 6, alphabet: "digits" };
  const issued = [];
  const { stage, sites } = await threeSites(async (hapax) =>
    issued.push(...(await hapax.code("old", digits).take(50))),
  );
  for (const [residue, site] of sites.entries()) {
    const [old, apart] = ["old", "apart"].map((name) => site.code(name, digits));
    const later = [...(await stage.finish(old.take(300))), await stage.finish(old.next())];
    const residues = [...later, ...(await stage.finish(apart.take(20)))].map((code) => Number(code) % 3);
    expect(residues).toEqual(times(321, () => residue));
    issued.push(...later);
  }
  expectDistinct(issued);
});

test("a large batch of a site's codes takes few requests", async () => {
  const { stage, sites } = await threeSites();
  const codes = sites[1].code("bookings", { length: 6 });
  await codes.ready();
  const [swaps, batch] = [stage.swaps, await sites[1].registry.issuers.get("bookings").draw(3000, {})];
  let [made, slices] = [0, 0];
  for (; made < 3000; slices++) made += (await stage.finish(batch(3000 - made))).length;
  expect([made, slices]).toEqual([3000, 2]);
  expect(stage.swaps - swaps).toBeLessThan(10);
});

test("status shows the share, and counts the site's part of what is left", async () => {
  const { stage } = await threeSites(async (hapax) => {
    await hapax.sequence("small", { max: 30, order: "strict" }).next();
    await create(hapax.registry, "code", "pins", { length: 6, alphabet: "digits" });
  });
  const { share, generators } = await status(recordsAt(stage, "us"), { names: ["small", "skus", "pins", "app"] });
  expect(share).toMatchObject({ residue: 1, modulus: 3, sites: times(3, (residue) => ({ residue })) });
  expect(generators).toMatchObject([
    { next: "4", roomLeft: "9" },
    {},
    { roomLeft: "300000" },
    { ownWorkers: 341, held: [] },
  ]);
});

test("inspect says which site has an ID", async () => {
  const { stage, sites } = await threeSites();
  const ids = await stage.finish(
    Promise.all([
      sites[2].snowflake("app").next(),
      sites[1].serial("skus").next({ parts: { sku: "AA" } }),
      sites[0].code("bookings", { length: 8, prefix: "BK-" }).next(),
    ]),
  );
  const readings = await Promise.all(ids.map((id) => inspect(sites[0].registry, id)));
  expect(readings.map(([{ fields }]) => fields.site)).toEqual([
    "2 of 3 (the stage's asia)",
    "1 of 3 (the stage's us)",
    "0 of 3 (the stage's store)",
  ]);
});

test("a raise names the site's next number, and says that the others need one", async () => {
  const { sites } = await threeSites();
  const raised = await raise(sites[1].registry, "orders", { to: 500 });
  expect(raised).toMatchObject({ next: "502", message: expect.stringContaining("each of the others") });
  expect(await sites[1].sequence("orders").next()).toBe("502");
});

test("a snowflake that would have no worker in the site is not created", async () => {
  const { stage, sites } = await threeSites();
  const made = create(sites[2].registry, "snowflake", "pair", { workers: "0-1" });
  await expect(made).rejects.toEqual(withCode("INVALID_OPTION", "is this site's"));
  expect(await stage.record("def/pair", "asia")).toBeNull();
});

test("doctor finds peers of another family, shares that overlap, and unlike definitions", async () => {
  const { stage, sites } = await threeSites();
  for (const site of sites) await create(site.registry, "code", "apart", { length: 6 });
  expect(await peerFindings(stage, "store", "us", "asia")).toEqual([]);
  expect(await peerFindings(stage, "us", "mars")).toEqual([expect.stringContaining("not split from one store")]);

  const backup = await stage.records("us");
  await splitOn(stage, "us", ["mars"]);
  await stage.restore(backup, "us");
  expect(await peerFindings(stage, "asia", "us", "mars")).toEqual([
    expect.stringContaining("1 of 3 and 4 of 6, overlap"),
  ]);

  await create(sites[1].registry, "sequence", "tens", { step: 10 });
  await create(sites[2].registry, "sequence", "tens", { step: 5 });
  expect(await peerFindings(stage, "store", "us", "asia")).toEqual([
    expect.stringContaining('define "tens" in different'),
  ]);
});

const shareAt = async (stage, place) => {
  const { residue, modulus } = (await stage.record("space", place)).share ?? {};
  return `${residue}/${modulus}`;
};

test("a run of consecutive numbers is refused, also behind a block from before the split", async () => {
  const { stage, running } = await threeSites((hapax) => hapax.sequence("rows").take(95));
  await stage.finish(running.sequence("rows").prefetch(1000));
  const { count } = running.registry.issuers.get("rows");
  await expect(stage.finish(count.takeRun(500))).rejects.toEqual(withCode("INVALID_OPTION", "one site of several"));
});

test("a narrow share is not taken for a sequence that is running out", async () => {
  const { stage } = await stageOfSites();
  await stage.put("space", JSON.stringify({ ...(await stage.record("space")), share: { residue: 0, modulus: 16 } }));
  const site = stage.start();
  expect([await site.sequence("rows").next(), site.events]).toEqual(["16", []]);
});

test.each(["peers", "a snapshot"])(
  "a backup from before a split gets its share from %s, with margins to match",
  async (from) => {
    const { stage, sites, running } = await threeSites();
    const backup = await stage.records();
    await splitOn(stage, "store", ["mars"]);
    const saved = await snapshotOf(sites[0].registry);
    const lost = await sites[0].sequence("orders").take(10);
    await Promise.all([running.close(), sites[0].close()]);
    await stage.restore(backup);
    await stage.pass(60_000);
    // It knows of no second split, and takes a worker that has been given away.
    const unaware = [stage.start(), stage.start()];
    for (const hapax of unaware) await stage.finish(hapax.snowflake("app").next());
    expect(unaware.map((hapax) => hapax.status()[0].worker)).toEqual([0, 3]);
    expect(await peerFindings(stage, "us", "store", "mars")).toHaveLength(1);

    const peers = from === "peers" ? ["us", "mars"].map((place) => recordsAt(stage, place)) : [];
    const options = { margin: 10, apply: true, ...(from !== "peers" && { from: source(saved) }) };
    await recover(recordsAt(stage, "store"), options, peers);
    expect([await shareAt(stage, "store"), await peerFindings(stage, "us", "store", "mars")]).toEqual(["0/6", []]);
    expect([lost.at(-1), await stage.start().sequence("orders").next()]).toEqual(["60", "66"]);
    await stage.pass(10_000);
    await stage.finish(unaware[1].snowflake("app").next());
    expect(unaware[1].status()[0].worker % 6).toBe(0);
  },
);

test("a recovery never widens a share, and refuses another site's snapshot and a stranger as its peer", async () => {
  let early;
  const { stage, sites } = await threeSites(async (hapax) => {
    early = await snapshotOf(hapax.registry);
  });
  const run = (options, peers) => recover(recordsAt(stage, "store"), { margin: 1, ...APPLY, ...options }, peers);
  await run({ from: source(early) });
  expect(await shareAt(stage, "store")).toBe("0/3");
  const other = await snapshotOf(sites[1].registry);
  expect(JSON.parse(other.split("\n")[0]).version).toBe(2);
  await expect(run({ from: source(other), vouch: true })).rejects.toEqual(withCode("INVALID_OPTION", "another site"));
  await expect(run({}, [recordsAt(stage, "mars")])).rejects.toEqual(withCode("INVALID_OPTION", "knows of no split"));
});

test("an empty store that is rebuilt from a site's snapshot is that site", async () => {
  const { stage, sites } = await threeSites();
  const from = source(await snapshotOf(sites[1].registry));
  await recover(recordsAt(stage, "mars"), { margin: 10, from, vouch: true, apply: true });
  expect(await stage.start({ storeAt: "mars" }).sequence("orders").take(2)).toEqual(["34", "37"]);
  expect(await peerFindings(stage, "store", "mars", "asia")).toEqual([]);
});

test("a move takes the share to an empty store, and to no other", async () => {
  const { stage } = await threeSites();
  const moveTo = (place) => stage.finish(move(recordsAt(stage, "us"), recordsAt(stage, place), APPLY));
  await expect(moveTo("asia")).rejects.toEqual(withCode("INVALID_OPTION", "is a site"));
  await stage.start({ storeAt: "witness" }).sequence("other").next();
  await expect(moveTo("witness")).rejects.toEqual(withCode("INVALID_OPTION", "has generators"));
  await moveTo("mars");
  expect(await stage.start({ storeAt: "mars" }).sequence("later").take(2)).toEqual(["1", "4"]);
  expect(await peerFindings(stage, "store", "mars", "asia")).toEqual([]);
});

test("a witness gives an emptied site its share back", async () => {
  const { stage } = await threeSites();
  const both = { storeAt: "asia", witnessAt: "witness" };
  await stage.operate(({ records }) => syncWitness(records), both);
  await stage.restore(new Map(), "asia");
  expect(await stage.finish(stage.start(both).sequence("later").take(2))).toEqual(["2", "5"]);
  expect(await shareAt(stage, "asia")).toBe("2/3");
});

test("the clone of a site keeps its share, and leaves the family", async () => {
  const { stage } = await threeSites();
  await stage.restore(await stage.records("us"), "mars");
  await stage.finish(accept(recordsAt(stage, "mars"), { clone: true, vouch: true }));
  expect(await shareAt(stage, "mars")).toBe("1/3");
  expect(await peerFindings(stage, "store", "mars")).toEqual([expect.stringContaining("not split from one store")]);
});

test("strict order in a site advances, with no swap", async () => {
  const { stage } = await threeSites();
  const orders = stage.start({ storeAt: "us", canAdvance: true }).sequence("orders");
  const swaps = stage.swaps;
  expect([await orders.next(), await orders.next(), stage.swaps]).toEqual(["4", "7", swaps]);
});
