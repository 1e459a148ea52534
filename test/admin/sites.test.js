// What is already there, in a store that is one site of several.
import { expect, test } from "vitest";
import { create } from "../../src/admin/create.js";
import { doctor } from "../../src/admin/doctor.js";
import { inspect } from "../../src/admin/inspect.js";
import { status } from "../../src/admin/status.js";
import { expectDistinct } from "../support/calls.js";
import { times, withCode } from "../support/stage.js";
import { recordsAt, splitOn, stageOfSites } from "./sites.js";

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
    { roomLeft: "333333" },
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
  const raised = await sites[1].registry.raise("orders", { to: 500 });
  expect(raised).toEqual({ next: "502", message: expect.stringContaining("each of the others") });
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
