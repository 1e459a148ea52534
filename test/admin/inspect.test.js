import { describe, expect, onTestFinished, test } from "vitest";
import { createAdmin } from "../../src/admin/index.js";
import { createHapax } from "../../src/index.js";
import { createPublicId } from "../../src/public-id/index.js";
import { memoryStore } from "../../src/testing/index.js";

const keys = { 1: "ab".repeat(16), 20: "cd".repeat(32) };

function open() {
  const store = memoryStore();
  const [hapax, admin] = [createHapax({ store }), createAdmin({ store })];
  onTestFinished(() => Promise.all([hapax.close(), admin.close()]));
  return { store, hapax, admin };
}

test("a fresh ID is read as the generator that made it, whatever else the store holds", async () => {
  const { store, hapax, admin } = open();
  const generators = {
    small: hapax.snowflake("small", { layout: "int53" }),
    old: hapax.snowflake("old", { layout: "twitter" }),
    own: hapax.snowflake("own", { layout: "time:40,worker:4,sequence:8", epoch: "2020-01-01", tickMs: 5 }),
    text: hapax.snowflake("text", { layout: "tsid", as: "text" }),
    usual: hapax.snowflake("usual"),
    invoices: hapax.serial("invoices", { pattern: "{yyyy}/{seq:4}", timeZone: "UTC" }),
    tickets: hapax.code("tickets", { length: 6, prefix: "TK-" }),
  };
  const ids = await Promise.all(Object.values(generators).map((each) => each.next()));
  await hapax.sequence("counts").next();
  const { signal } = new AbortController();
  for await (const [key, text] of store.list("", signal)) {
    if (key.endsWith("/counts") && text.includes("definition")) await store.swap(key, text, "damaged", signal);
  }
  for (const [index, generator] of Object.keys(generators).entries()) {
    for (const text of [ids[index], `see id=${ids[index]}, please`]) {
      expect((await admin.inspect(text))[0], text).toMatchObject({ generator, id: ids[index] });
    }
  }
});

test.each([
  [{}, "1001"],
  [{ prefix: "line_item", bits: 32 }, "7"],
  [{ prefix: "ord", bits: 41, alphabet: "digits", keys: { 1: keys[1] } }, "1001"],
  [{ alphabet: "wordless", keys: { 1: keys[1] } }, "9007199254740993"],
  [{ prefix: "usr", as: "uuid" }, "018f3c5e-7a10-7b2c-9d4e-5f60718293a4"],
])("a public ID of %j gives its number, and only with its key", async (options, id) => {
  const { admin } = open();
  const publicId = createPublicId({ keys, ...options }).encode(id);
  for (const text of [publicId, publicId.toUpperCase(), `GET /orders/${publicId}?a=1 200`]) {
    const [{ format, fields, confidence }] = await admin.inspect(text, { keys });
    expect([format, fields.uuid ?? fields.number, confidence], text).toEqual(["public-id", id, "likely"]);
  }
  const without = await admin.inspect(publicId, { keys: { 1: keys[20], 20: keys[1] } }).catch(() => []);
  expect(without.map(({ format }) => format)).not.toContain("public-id");
});

test("a serial comes before a code that only has its length", async () => {
  const { hapax, admin } = open();
  await hapax.code("coupons", { length: 12 }).ready();
  const id = await hapax.serial("parcels", { pattern: "{yyyy}{MM}{dd}-{seq:4}", timeZone: "UTC" }).next();
  expect((await admin.inspect(id)).map(({ generator }) => generator)).toEqual(["parcels", "coupons"]);
});

describe("a snowflake is first only for a time at which it can have issued", () => {
  const [HOUR, EPOCH] = [3_600_000, Date.UTC(2020, 0)];
  const idAt = (unixMs) => String((BigInt(unixMs - EPOCH) << 22n) + 7n);
  async function used() {
    const opened = open();
    const app = opened.hapax.snowflake("app", { epoch: EPOCH });
    const isFirst = async (id) => (await opened.admin.inspect(id))[0].generator === "app";
    return { ...opened, app, isFirst, id: await app.next() };
  }

  test("not before its first ID, or above its marks, where it comes last and says why", async () => {
    const { admin, isFirst, id } = await used();
    expect(await isFirst(id)).toBe(true);
    for (const [offset, side] of [
      [-HOUR, "before"],
      [HOUR, "after"],
    ]) {
      const readings = await admin.inspect(idAt(Date.now() + offset));
      expect(readings[0].generator).toBeUndefined();
      expect(readings.at(-1)).toMatchObject({
        generator: "app",
        doubts: [expect.stringContaining(`a time ${side} 20`)],
      });
    }
  });

  test("its first time outlives the process", async () => {
    const { store, hapax, isFirst, id } = await used();
    await hapax.close();
    const next = createHapax({ store });
    await next.snowflake("app").next();
    await next.close();
    expect([await isFirst(id), await isFirst(idAt(Date.now() - HOUR))]).toEqual([true, false]);
  });

  test("a backfill, a floor and a record of an older release each take it into the past", async () => {
    const past = Date.now() - 24 * HOUR;
    const dropFirstTick = async ({ store }) => {
      const { signal } = new AbortController();
      const text = await store.read("worker/app/0", signal);
      await store.swap("worker/app/0", text, JSON.stringify({ ...JSON.parse(text), firstTick: undefined }), signal);
    };
    for (const reach of [
      ({ app }) => app.backfill([past]),
      ({ admin }) => admin.raise("app", { to: past }),
      dropFirstTick,
    ]) {
      const each = await used();
      await reach(each);
      expect(await each.isFirst(idAt(past))).toBe(true);
    }
  });

  test("one that has issued nothing casts no doubt on another that is defined alike", async () => {
    const { admin, id } = await used();
    await admin.create("snowflake", "another", { epoch: EPOCH });
    expect((await admin.inspect(id))[0]).toMatchObject({ generator: "app", doubts: [] });
  });
});

test("a code or a serial with a wrong last character fails its check", async () => {
  const { hapax, admin } = open();
  for (const generator of [
    hapax.code("plain", { length: 8, check: true }),
    hapax.code("long", { length: 17, prefix: "TK-", check: true }),
    hapax.serial("invoices", { pattern: "INV-{seq:4}{check}" }),
  ]) {
    const id = await generator.next();
    const slip = id.slice(0, -1) + (id.endsWith("2") ? "3" : "2");
    for (const text of [slip, `code=${slip}`])
      await expect(admin.inspect(text), text).rejects.toThrow("its check fails");
  }
});
