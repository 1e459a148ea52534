import { expect, test } from "vitest";
import { doctor } from "../../src/admin/doctor.js";
import { Selection } from "../../src/admin/names.js";
import { recover } from "../../src/admin/recover.js";
import { status } from "../../src/admin/status.js";
import { createStage, times } from "../support/stage.js";
import { snapshotOf, source } from "./recovering.js";

test("a pattern matches as the regular expression that it stands for", () => {
  const words = (letters, length) =>
    length === 0 ? [""] : ["", ...words(letters, length - 1).flatMap((word) => [...letters].map((one) => one + word))];
  for (const pattern of words("a.*", 4).filter((word) => word.includes("*"))) {
    const [selection, twin] = [new Selection([pattern]), pattern.replaceAll(".", "\\.").replaceAll("*", ".*")];
    const names = words("a.b", 4);
    expect(names.filter((name) => selection.has(name))).toEqual(names.filter((name) => RegExp(`^${twin}$`).test(name)));
  }
});

test("status takes patterns, shows a name once, and refuses a pattern that matches nothing", async () => {
  const { registry } = createStage().start();
  for (const name of ["orders:us", "orders", "orders:eu"]) await registry.create("sequence", name, {});
  const shown = async (...names) => (await status(registry.records, { names })).generators.map(({ name }) => name);
  expect(await shown("orders:*")).toEqual(["orders:eu", "orders:us"]);
  expect(await shown("*:us", "orders:us", "*")).toEqual(["orders:us", "orders", "orders:eu"]);
  await expect(shown("order:*")).rejects.toThrow('No generator matches "order:*"');
});

test("the listings of each command do not grow with the names, nor do its findings and its plan", async () => {
  const stage = createStage();
  const running = stage.start();
  const names = times(300, (index) => `app:${index}`);
  for (const name of names) await running.snowflake(name, { workers: [0, 0] }).next();
  const { list } = stage.store;
  let listings = 0;
  stage.store.list = (...given) => {
    listings++;
    return list(...given);
  };
  const { registry } = stage.start();
  const { generators } = await status(registry.records);
  expect(generators.map(({ name, held }) => [name, held.length])).toEqual(names.sort().map((name) => [name, 1]));
  // Only a name's own listing has the workers that are no longer held.
  const [{ span: _, ...alone }] = (await status(registry.records, { names: [names.at(-1)] })).generators;
  expect(generators.at(-1)).toEqual(alone);
  const { checks } = await doctor(registry.records);
  expect(checks.filter(({ check }) => check === "room")).toHaveLength(101);
  expect(checks.slice(-2).map(({ message }) => message)).toEqual([
    expect.stringContaining("And 200 more"),
    expect.stringContaining(" and more."),
  ]);
  const result = await recover(registry.records, { margin: 1, from: source(await snapshotOf(registry)), apply: true });
  expect([result.names, result.generators.length]).toEqual([302, 200]);
  expect(listings).toBeLessThan(50);
});
