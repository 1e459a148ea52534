import { expect, test } from "vitest";
import { retire, unretire } from "../../src/admin/retire.js";
import { createStage, withCode } from "../support/stage.js";

const LOOK_MS = 5000;

test.each(["blocks", "strict"])("a higher max ends exhausted with no call (%s)", async (order) => {
  const stage = createStage();
  const hapax = stage.start();
  const few = hapax.sequence("few", { max: 2, order });
  await few.take(2);
  await expect(few.next()).rejects.toEqual(withCode("EXHAUSTED"));
  await stage.pass(3 * LOOK_MS);
  expect(hapax.status()).toMatchObject([{ state: "exhausted", roomLeft: "0" }]);
  await stage.start().registry.create("sequence", "few", { max: 1000 });
  await stage.pass(LOOK_MS);
  expect(hapax.status()).toMatchObject([{ state: "ready", roomLeft: expect.stringMatching(/^\d{3}$/) }]);
  expect(hapax.status()[0]).not.toHaveProperty("error");
  expect(order === "strict" ? await few.next() : few.nextSync()).toBe("3");
});

test("after a retirement is undone, the first call that cannot wait gets an ID", async () => {
  const stage = createStage();
  const hapax = stage.start();
  const [orders, codes] = [hapax.sequence("orders"), hapax.code("codes", { length: 6 })];
  const bills = hapax.sequence("bills", { scoped: true });
  await Promise.all([hapax.ready(), bills.next({ scope: "a" })]);
  const { registry } = stage.start();
  for (const { name } of hapax.status()) await retire(registry.records, name);
  for (const generator of [orders, codes]) {
    await expect(generator.take(1000)).rejects.toEqual(withCode("SEALED"));
    expect(() => Array.from({ length: 1000 }, () => generator.nextSync())).toThrow(/retired/);
  }
  await expect(bills.next({ scope: "a" })).rejects.toEqual(withCode("SEALED"));
  await stage.pass(3 * LOOK_MS);
  expect(hapax.status()).toMatchObject(Array(3).fill({ state: "degraded", error: { code: "SEALED" } }));
  for (const { name } of hapax.status()) await unretire(registry.records, name);
  await stage.pass(LOOK_MS);
  expect(hapax.status().map(({ state, error }) => error ?? state)).toEqual(Array(3).fill("ready"));
  expect([orders.nextSync(), codes.nextSync()]).toEqual(["101", expect.stringMatching(/^\w{6}$/)]);
  expect(hapax.events.filter((type) => type === "recovered")).toHaveLength(3);
});

test("looking writes nothing into an emptied store, and ends with the reason for it or with close", async () => {
  const stage = createStage();
  const [stays, closes] = [stage.start(), stage.start()];
  await stays.sequence("few", { max: 1, order: "strict" }).next();
  await expect(closes.sequence("few").next()).rejects.toEqual(withCode("EXHAUSTED"));
  const backup = await stage.records();
  await stage.restore([]);
  await stage.pass(120_000);
  expect((await stage.records()).size).toBe(0);

  await stage.restore(backup);
  await closes.close();
  await stage.start().registry.create("sequence", "few", { max: 9 });
  await stage.pass(LOOK_MS);
  for (const { process } of [stays, closes]) process.isCut = true;
  await stage.pass(3 * LOOK_MS);
  expect([stays, closes].map(({ registry }) => registry.records.failedCalls)).toEqual([0, 0]);
});
