import { expect, test } from "vitest";
import { createPublicId } from "../../src/public-id/index.js";
import { loadConfig } from "../../src/server/config/settings.js";
import { ADMIN, bearer, down, ISSUE, mount, SCOPED, TOKENS } from "./support.js";

const ULID = "01ARZ3NDEKTSV4RRFFQ69G5FAV";
const TWEET = "1445078208190291968";

/** A service whose store has generators that only another process has used. */
async function shop(options) {
  const mounted = mount(options);
  const { elsewhere, post } = mounted;
  const ids = {
    orders: await elsewhere.snowflake("orders", { epoch: "2020-01-01", workers: "8-15" }).next(),
    "shop.invoices": await elsewhere.serial("shop.invoices", { pattern: "INV-{seq:5}{check}" }).next(),
    bookings: await elsewhere.code("bookings", { length: 6 }).next(),
  };
  const ask = (body, token = ADMIN) => post("/v1/inspect", { body, ...bearer(token) });
  const read = async (...args) => (await ask(...args)).body.readings;
  return { ...mounted, ids, ask, read };
}

test("the store's own generators come first, and only a telling pattern is more than a guess", async () => {
  const { get, read, ids } = await shop();
  for (const [generator, id] of Object.entries(ids)) {
    const confidence = generator === "shop.invoices" ? "likely" : "guess";
    expect((await get(`/v1/inspect/${id}`)).body.readings[0]).toMatchObject({ id, generator, confidence, doubts: [] });
  }
  const text = `orders placed: ${ids.orders} by=${ULID} ${ids["shop.invoices"]}, booking=${ids.bookings} status=FAILED.`;
  const firsts = new Map((await read({ text })).toReversed().map((each) => [each.id, each.generator ?? each.format]));
  expect([...firsts.values()].toReversed()).toEqual(["orders", "ulid", "shop.invoices", "bookings"]);
});

test("a generator is known as soon as this server has created it, or issued from it", async () => {
  const { put, post, read, ids } = await shop({ tokens: TOKENS });
  await read({ text: ids.orders });
  await put("/v1/generators/parcels", { body: { kind: "serial", pattern: "PCL{seq:4}" }, ...bearer(ADMIN) });
  expect((await read({ text: "PCL0007" }))[0].generator).toBe("parcels");
  const [id] = (await post("/v1/ids/snowflake", bearer(ADMIN))).body.ids;
  expect((await read({ text: id }))[0].generator).toBe("snowflake");
});

test("generators that are defined alike are one reading, which the key before the ID names", async () => {
  const { elsewhere, read } = await shop();
  const ids = { orders: await elsewhere.snowflake("users", { epoch: "2020-01-01", workers: "8-15" }).next() };
  const own = async (text) => (await read({ text })).filter(({ generator }) => generator);
  expect(await own(ids.orders)).toMatchObject([{ generator: "orders", doubts: [expect.stringContaining('"users"')] }]);
  expect(await own(`user_id=${ids.orders}`)).toMatchObject([{ generator: "users", confidence: "guess" }]);
  expect((await read({ text: `https://x.com/a/status/${ids.orders}` }))[0].format).toBe("twitter");
});

test("read as a generator, a foreign ID is doubted", async () => {
  const { ask, read, ids } = await shop();
  const [own] = await read({ text: `id=${ids.orders}`, generator: "orders" });
  expect([own.id, own.doubts, own.confidence]).toEqual([ids.orders, [], undefined]);
  const [foreign] = await read({ text: TWEET, generator: "orders" });
  expect(foreign.doubts).toEqual([expect.stringMatching(/only 8 to 15/), expect.stringMatching(/in the future/)]);
  for (const [body, message] of [
    [{ generator: "sequence" }, /plain counts/],
    [{ generator: "ulid" }, /Give it as format/],
    [{ generator: "orders", format: "ulid" }, /not both/],
    [{ text: "a".repeat(16_385) }, /limit of 16384/],
  ]) {
    expect((await ask({ text: TWEET, ...body })).body.error.message).toMatch(message);
  }
});

test("a token learns nothing of the generators that it is not good for", async () => {
  const { ask, ids } = await shop({ tokens: TOKENS });
  const { body } = await ask({ text: `${ids.orders} ${ids["shop.invoices"]}` }, SCOPED);
  expect(body.readings.flatMap(({ generator }) => generator ?? [])).toEqual(["shop.invoices"]);
  for (const generator of ["orders", "unknown"])
    expect((await ask({ text: TWEET, generator }, SCOPED)).status).toBe(403);
});

test("only an admin token for all names is told a public ID's number", async () => {
  const key = "ab".repeat(16);
  const { publicIdKeys } = loadConfig({ flags: {}, variables: { HAPAX_PUBLIC_ID_KEYS: `2:${key}` } }).settings;
  const mixed = [{ token: "mixed-token-001" }, { token: "mixed-token-001", scope: "admin", names: ["shop.*"] }];
  const { read, post } = await shop({ tokens: [...TOKENS, ...mixed], allowAnonymous: true, publicIdKeys });
  const body = { text: `${createPublicId({ keys: { 2: key }, prefix: "ord" }).encode(987_654_321)} ${ULID}` };
  expect((await read(body))[0]).toMatchObject({ format: "public-id", fields: { number: "987654321" } });
  for (const init of [{}, ...[ISSUE, SCOPED, mixed[0].token].map(bearer)]) {
    const reply = await post("/v1/inspect", { body, ...init });
    expect([reply.status, JSON.stringify(reply.body)]).toEqual([200, expect.not.stringMatching(/public-id|987654321/)]);
  }
  expect(() => mount({ publicIdKeys: `${key}zz` })).toThrow(/^(?!.*abab)Key 1/);
});

test.each([
  ["down", down],
  ["silent", () => new Promise(() => {})],
])("IDs are read while the store is %s", async (_, fault) => {
  const { watch, read } = await shop();
  watch.fault = fault;
  expect(await read({ text: ULID })).toMatchObject([{ format: "ulid" }]);
});

test("a refusal names the option that it is about", async () => {
  const { put } = await shop({ tokens: TOKENS });
  for (const [name, body, option] of [
    ["later", { kind: "snowflake", epoch: "2099-01-01" }, "epoch"],
    ["later", { kind: "serial", pattern: "{a}{seq:2}", parts: { a: { width: 99 } } }, "parts.a"],
    ["later", { kind: "code", length: "many" }, "length"],
    ["orders", { kind: "snowflake", tickMs: 5 }, "tickMs"],
    ["orders", { kind: "sequence" }, "kind"],
    ["ulid", { kind: "sequence" }, "name"],
  ]) {
    expect((await put(`/v1/generators/${name}`, { body, ...bearer(ADMIN) })).body.error.option).toBe(option);
  }
});
