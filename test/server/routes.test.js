import { describe, expect, test } from "vitest";
import { z } from "zod";
import { createHandler } from "../../src/server/index.js";
import { ADMIN, bearer, countFrom, down, isRising, mount, TOKENS } from "./support.js";

const admin = (body) => ({ ...bearer(ADMIN), body });
const withAdmin = () => mount({ tokens: TOKENS, allowAnonymous: true });

describe("POST /v1/ids", () => {
  test("gives strings that no cache may keep", async () => {
    const { post } = mount();
    const { status, headers, body } = await post("/v1/ids/sequence?count=3");
    expect([status, headers.get("cache-control"), body]).toEqual([200, "no-store", { ids: ["1", "2", "3"] }]);
    expect((await post("/v1/ids/sequence", { body: { count: 2 } })).body.ids).toEqual(["4", "5"]);
    expect((await post("/v1/ids/snowflake")).body.ids).toEqual([expect.stringMatching(/^\d{17,19}$/)]);
  });

  test.each([
    ["text/plain", "1\n2\n"],
    ["application/json;q=0.5, Text/Plain", "1\n2\n"],
    ["application/json, text/plain, */*", { ids: ["1", "2"] }],
    ["text/plain;q=0", { ids: ["1", "2"] }],
  ])("follows Accept: %s", async (accept, expected) => {
    expect((await mount().post("/v1/ids/sequence?count=2", { headers: { accept } })).body).toEqual(expected);
  });

  test("gives the largest batch whole and in order, of each kind", async () => {
    const { post, hapax } = mount();
    hapax.sequence("strict", { order: "strict" });
    const take = async (name) => (await post(`/v1/ids/${name}?count=100000`)).body.ids;
    await post("/v1/ids/sequence");
    expect((await take("sequence")).join()).toBe(countFrom(2, 100_000).join());
    expect((await take("strict")).join()).toBe(countFrom(1, 100_000).join());
    hapax.serial("orders", { pattern: "{seq:6}" });
    expect((await take("orders")).map(Number).join()).toBe(countFrom(1, 100_000).join());
    const snowflakes = await take("snowflake");
    expect([snowflakes.length, isRising(snowflakes)]).toEqual([100_000, true]);
    const { body } = await post("/v1/ids/ulid?count=5000", { headers: { accept: "text/plain" } });
    expect(new Set(body.match(/^\w{26}\n/gm)).size).toBe(5000);
  });

  test.each(["snowflake", "sequence", "orders", "ulid"])(
    "answers while large batches of %s are being made",
    async (name) => {
      const { post, hapax } = mount();
      hapax.serial("orders", { pattern: "O{seq:9}" });
      await post(`/v1/ids/${name}`);
      const order = [];
      const batches = [1, 2].map(() => post(`/v1/ids/${name}?count=30000`).then(() => order.push("batch")));
      for (let turn = 0; turn < 5; turn++) {
        await new Promise(setImmediate);
        await post(`/v1/ids/${name}`).then(() => order.push("small"));
      }
      await Promise.all(batches);
      expect(order.join(" ")).toBe("small small small small small batch batch");
    },
  );

  test("uses up nothing for a batch that a sequence or a serial has no room for", async () => {
    const { post, hapax } = mount();
    hapax.sequence("few", { max: 9000 });
    hapax.serial("short", { pattern: "S{seq:4}" });
    for (const name of ["few", "short"]) {
      const { status, body } = await post(`/v1/ids/${name}?count=20000`);
      expect([status, body.error.code, body.error.retryable]).toEqual([409, "EXHAUSTED", false]);
    }
    expect((await post("/v1/ids/few")).body.ids).toEqual(["1"]);
    expect((await post("/v1/ids/short")).body.ids).toEqual(["S0001"]);
  });

  test("refuses a bad count or option, and consumes nothing", async () => {
    const { post } = mount();
    const counts = ["0", "-1", "1.5", "1e3", "0x10", "abc", "", "100001", "9".repeat(400), "1&count=2"];
    for (const query of [...counts.map((count) => `count=${count}`), "cont=2", "key=a", "part.a=b", "__proto__=1"]) {
      const { status, body } = await post(`/v1/ids/sequence?${query}`);
      expect([query, status, body.error.code]).toEqual([query, 400, "INVALID_OPTION"]);
    }
    expect((await post("/v1/ids/sequence?count=0")).body.error.message).toMatch(/"0".*from 1 to 100000/);
    expect((await post("/v1/ids/sequence?count=5000&size=3")).status).toBe(400);
    for (const body of ["count=2", "[]", "{", "null"])
      expect((await post("/v1/ids/sequence", { body })).status).toBe(400);
    expect((await post("/v1/ids/sequence")).body.ids).toEqual(["1"]);
  });

  test("refuses a body past the limit, also one that never ends", async () => {
    const { post } = mount();
    const endless = new ReadableStream({ pull: (controller) => controller.enqueue(new Uint8Array(4096)) });
    expect((await post("/v1/ids/ulid", { body: endless, duplex: "half" })).body.error.code).toBe("TOO_LARGE");
    expect((await post("/v1/ids/ulid", { body: "{}".padEnd(65_537) })).status).toBe(413);
    expect((await post("/v1/ids/ulid", { body: "{}".padEnd(65_536) })).status).toBe(200);
  });

  test("serves formats without the store", async () => {
    const { post, watch } = mount();
    watch.fault = down;
    expect((await post("/v1/ids/uuidv7")).body.ids[0]).toMatch(/^[\da-f]{8}-[\da-f]{4}-7/);
    expect((await post("/v1/ids/typeid?prefix=user")).body.ids[0]).toMatch(/^user_\w{26}$/);
    expect((await post("/v1/ids/nanoid?size=10")).body.ids[0]).toHaveLength(10);
    expect((await post("/v1/ids/nanoid?size=129")).status).toBe(400);
    expect((await post("/v1/ids/ulid?prefix=user")).status).toBe(400);
    expect((await post("/v1/ids/uuidv5")).status).toBe(404);
    expect(watch.calls).toBe(0);
  });

  test("serves serials and versions, with limits on parts and keys", async () => {
    const { post, hapax } = mount();
    hapax.serial("products", { pattern: "{brand}-{seq:3}", parts: { brand: { values: ["AB", 'É"'] } } });
    hapax.versions("inbox");
    expect((await post("/v1/ids/products?part.brand=ab&count=2")).body.ids).toEqual(["AB-001", "AB-002"]);
    expect((await post("/v1/ids/products", { body: { parts: { brand: 'é"' } } })).body.ids).toEqual(['É"-001']);
    expect((await post("/v1/ids/products")).body.error.message).toMatch(/\{brand\}.*part\.NAME=VALUE/);
    expect((await post("/v1/ids/inbox")).body.error.message).toMatch(/needs a key.*key=/);
    expect((await post(`/v1/ids/products?part.brand=${"A".repeat(33)}`)).body.error.message).toMatch(/1 to 32/);
    const key = "user:42 &'\"<é>";
    const [first] = (await post(`/v1/ids/inbox?key=${encodeURIComponent(key)}`)).body.ids;
    expect((await post("/v1/ids/inbox", { body: { key } })).body.ids).toEqual([String(Number(first) + 1)]);
    expect((await post("/v1/ids/inbox", { body: { key: "k".repeat(1024) } })).status).toBe(200);
    for (const body of [{}, { key: "" }, { key: 42 }, { key: "k".repeat(1025) }]) {
      expect((await post("/v1/ids/inbox", { body })).status).toBe(400);
    }
  });

  test("stops waiting when the caller leaves, and consumes nothing", async () => {
    const { post, watch } = mount();
    await post("/v1/ids/sequence");
    let release;
    const held = new Promise((resolve) => (release = resolve));
    const leaving = new AbortController();
    watch.fault = () => {
      leaving.abort();
      return held;
    };
    await post("/v1/ids/sequence?count=500", { signal: leaving.signal });
    release();
    expect((await post("/v1/ids/sequence")).body.ids).toEqual(["2"]);
  });
});

test("no GET, HEAD or OPTIONS under /v1 consumes or reserves anything", async () => {
  const { ask, get, post } = mount();
  for (const method of ["GET", "HEAD", "OPTIONS", "DELETE"]) {
    for (const path of ["ids/sequence", "blocks/sequence"]) {
      const { status, headers } = await ask(method, `/v1/${path}`);
      expect([status, headers.get("allow")]).toEqual([method === "OPTIONS" ? 204 : 405, "POST"]);
    }
    for (const path of ["generators", "generators/sequence", "generators/snowflake"]) await ask(method, `/v1/${path}`);
  }
  expect((await get("/v1/generators/sequence")).body.store.next).toBe("1");
  expect((await get("/v1/generators/snowflake")).body.store.held).toEqual([]);
  expect((await post("/v1/ids/sequence")).body.ids).toEqual(["1"]);
});

test("POST /v1/blocks gives numbers that are never issued again, and only of a sequence that keeps blocks", async () => {
  const { post, hapax, elsewhere } = mount();
  hapax.sequence("tens", { start: 10, step: 10 });
  hapax.sequence("strict", { order: "strict" });
  expect((await post("/v1/blocks/tens?count=5")).body).toEqual({ blocks: [{ first: "10", count: 5, step: "10" }] });
  for (const path of ["strict", "snowflake", "ulid", "tens?count=1000001"]) {
    expect((await post(`/v1/blocks/${path}`)).status).toBe(400);
  }
  await hapax.close();
  expect(await elsewhere.sequence("tens").next()).toBe("60");
  expect((await post("/v1/ids/tens")).body.error).toMatchObject({ code: "BUSY", retryable: true });
});

test("GET /v1/generators of a format does not say to create it", async () => {
  const { status, body } = await mount().get("/v1/generators/uuidv7");
  expect([status, body.error.message]).toEqual([404, expect.stringMatching(/is a format[^`]*$/)]);
});

test("GET /v1/inspect reads an ID", async () => {
  const { get } = mount();
  const { body } = await get("/v1/inspect/175928847299117063?format=discord");
  expect(body.readings).toMatchObject([{ format: "discord", time: "2016-04-30T11:18:25.796Z" }]);
  const pasted = encodeURIComponent('ObjectId("56e1fc72e0c917e9c4714161")');
  expect((await get(`/v1/inspect/${pasted}`)).body.readings[0]).toMatchObject({ format: "objectid" });
  for (const id of ["nonsense", "%E0%A4%A", "1".repeat(600)]) {
    expect((await get(`/v1/inspect/${id}`)).body.error.code).toBe("INVALID_ID");
  }
});

describe("/v1/generators", () => {
  test.each([
    { kind: "snowflake", layout: "int53", workers: "0-7" },
    { kind: "sequence", start: 1000, order: "strict" },
    { kind: "serial", pattern: "O-{yyyy}-{seq:6}{check}", timeZone: "Asia/Shanghai" },
    { kind: "versions", sections: 4 },
  ])("PUT creates a $kind once, and takes back the definition that it gave", async (terms) => {
    const { put, post, get } = withAdmin();
    expect((await post("/v1/ids/mine")).status).toBe(404);
    const { status, body } = await put("/v1/generators/mine", admin(terms));
    expect([status, body.definition.kind]).toEqual([201, terms.kind]);
    expect(await put("/v1/generators/mine", admin(body.definition))).toMatchObject({ status: 200, body });
    expect((await post(`/v1/ids/mine${terms.sections ? "?key=a" : ""}`)).status).toBe(200);
    expect((await get("/v1/generators/mine")).body).toMatchObject({ ...body, server: { issued: 1 } });
  });

  test("PUT refuses a different definition, a bad one and a counter, and can raise max", async () => {
    const { put, post } = withAdmin();
    const few = (terms) => put("/v1/generators/few", admin({ kind: "sequence", ...terms }));
    await few({ max: 1 });
    expect((await few({ step: 2 })).body.error.code).toBe("DEFINITION_MISMATCH");
    expect((await few({ strat: 2 })).body.error.message).toMatch(/Did you mean "start"/);
    expect((await few({ counter: { kind: "redis" } })).body.error.message).toMatch(/config file/);
    expect((await put("/v1/generators/ulid", admin({ kind: "sequence" }))).status).toBe(400);
    expect((await put("/v1/generators/none", admin({}))).body.error.message).toMatch(/kind is missing/);
    expect([(await post("/v1/ids/few")).status, (await post("/v1/ids/few")).status]).toEqual([200, 409]);
    await few({ max: 2 });
    expect((await post("/v1/ids/few")).body.ids).toEqual(["2"]);
  });

  test("9007199254740993 is exact as text, and refused as a number", async () => {
    const { put, post } = withAdmin();
    const refused = await put("/v1/generators/big", admin('{"kind": "sequence", "start": 9007199254740993}'));
    expect([refused.status, refused.body.error.message]).toEqual([400, expect.stringMatching(/lost digits/)]);
    await put("/v1/generators/big", admin({ kind: "sequence", start: "9007199254740993" }));
    expect((await post("/v1/ids/big")).body.ids).toEqual(["9007199254740993"]);
    expect((await post("/v1/blocks/big?count=1")).body.blocks[0].first).toBe("9007199254740994");
  });

  test.each(["__proto__", "constructor", "a:b.c", "..", ".", "...", "x".repeat(128)])("%s is a name", async (name) => {
    const { put, post, get } = withAdmin();
    const segment = /^\.\.?$/.test(name) ? `~${name}` : encodeURIComponent(name);
    expect((await post(`/v1/ids/${segment}`)).body.error.code).toBe("UNKNOWN_GENERATOR");
    await put(`/v1/generators/${segment}`, admin({ kind: "sequence", start: 7 }));
    expect((await post(`/v1/ids/${segment}`)).body.ids).toEqual(["7"]);
    expect((await get("/v1/generators")).body.generators.map((each) => each.name)).toContain(name);
  });

  test("the list keeps the store's figures apart from this server's, and has the latter in an outage", async () => {
    const { get, post, elsewhere, watch } = mount();
    await elsewhere.snowflake("snowflake").ready();
    await post("/v1/ids/snowflake?count=3");
    const { generators, findings } = (await get("/v1/generators")).body;
    expect([generators.map(({ name }) => name), findings]).toEqual([["sequence", "snowflake"], []]);
    expect(generators[1]).toMatchObject({
      store: { held: [{ worker: 0 }, { worker: 1 }] },
      server: { state: "ready", worker: 1, issued: 3 },
    });
    watch.fault = down;
    await expect.poll(async () => (await get("/v1/generators")).body.error?.code, { timeout: 20_000 }).toBeDefined();
    const [only] = (await get("/v1/generators")).body.generators;
    expect([only.name, only.store, only.server.issued]).toEqual(["snowflake", undefined, 3]);
  });
});

describe("unknown names", () => {
  test("a name that was refused is served soon after it is created elsewhere", async () => {
    const { post, elsewhere } = mount();
    expect((await post("/v1/ids/later")).status).toBe(404);
    await elsewhere.sequence("later").ready();
    await expect.poll(async () => (await post("/v1/ids/later")).status, { timeout: 20_000 }).toBe(200);
  });

  test("a flood of them costs the store little, leaves no trace, and hides no new generator", async () => {
    const { post, get, hapax, elsewhere, watch } = mount();
    const startedAt = performance.now();
    for (let wave = 0; wave < 5; wave++) {
      const flood = countFrom(wave * 1000, 1000).map((number) => post(`/v1/ids/unknown-${number}`));
      await elsewhere.versions(`new-${wave}`).ready();
      expect((await get(`/v1/generators/new-${wave}`)).status).toBe(200);
      expect(new Set((await Promise.all(flood)).map(({ status }) => status))).toEqual(new Set([404]));
    }
    const seconds = (performance.now() - startedAt) / 1000;
    expect(watch.calls).toBeLessThan(130 + 40 * seconds);
    expect(hapax.status()).toHaveLength(5);
    expect((await get("/metrics")).body).not.toContain("unknown-");
  });
});

describe("an outage", () => {
  test("is 503 with Retry-After and no password, and readiness lasts as long as what is in hand", async () => {
    const { get, post, watch } = mount({}, { timeoutMs: 300 });
    await post("/v1/ids/sequence");
    watch.fault = down;
    expect((await post("/v1/ids/sequence?count=98")).status).toBe(200);
    expect((await get("/readyz")).status).toBe(200);
    expect((await post("/v1/ids/sequence")).body.ids).toEqual(["100"]);
    for (const { status, headers, body } of [
      await post("/v1/ids/sequence"),
      await post("/v1/ids/new"),
      await get("/readyz"),
    ]) {
      expect([status, headers.get("retry-after")]).toEqual([503, "1"]);
      expect(body.error).toMatchObject({ code: "STORE_UNAVAILABLE", retryable: true });
      expect(body.error.message).not.toContain("hunter2");
    }
    expect((await get("/livez")).status).toBe(200);
    expect((await get("/metrics")).body).toMatch(/^hapax_store_errors_total [1-9]/m);
    watch.fault = undefined;
    await expect.poll(async () => (await get("/readyz")).status, { timeout: 20_000 }).toBe(200);
  });

  test("in which the store is silent does not hold up /readyz", async () => {
    const { get, watch } = mount({}, { timeoutMs: 3_600_000 });
    let release;
    watch.fault = () => new Promise((resolve) => (release = resolve));
    expect((await get("/readyz")).status).toBe(503);
    release();
  });
});

test("every route's reply fits the OpenAPI document", async () => {
  const { ask, get } = withAdmin();
  const document = (await get("/openapi.json")).body;
  const subjects = { name: "sequence", id: "01ARZ3NDEKTSV4RRFFQ69G5FAV" };
  await ask("POST", "/v1/ids/snowflake");
  const seen = [];
  for (const [path, methods] of Object.entries(document.paths)) {
    for (const [method, { responses }] of Object.entries(methods)) {
      const url = path.replace(/\{(\w+)\}/, (_, name) => (path.includes("windows") ? "snowflake" : subjects[name]));
      const { status, body } = await ask(
        method.toUpperCase(),
        url,
        method === "put" ? admin({ kind: "sequence" }) : path === "/v1/inspect" ? { body: { text: subjects.id } } : {},
      );
      const [{ schema }] = Object.values(responses[status].content);
      expect(z.fromJSONSchema(schema).safeParse(body).error).toBeUndefined();
      seen.push(`${method} ${path}`);
    }
  }
  expect(seen).toHaveLength(12);
  const count = document.paths["/v1/ids/{name}"].post.parameters.find(({ name }) => name === "count");
  expect(count.schema).toEqual({ type: "integer", minimum: 1, maximum: 100_000, default: 1 });
  const { schema } = document.components.responses.Error.content["application/json"];
  expect(z.fromJSONSchema(schema).parse((await get("/nowhere")).body).error.code).toBe("NOT_FOUND");
});

test("the handler can be mounted under a path, and checks its options", async () => {
  const { post, hapax } = mount({ basePath: "/api/ids/" });
  expect((await post("/api/ids/v1/ids/sequence")).body.ids).toEqual(["1"]);
  expect((await post("/v1/ids/sequence")).status).toBe(404);
  expect(() => createHandler({})).toThrow(/createHapax/);
  expect(() => createHandler(hapax, { token: "x" })).toThrow(/Did you mean "tokens"/);
  expect(() => createHandler(hapax, { tokens: [{ token: undefined }] })).toThrow(/tokens\[0\].token is missing/);
});

describe("what the console is told", () => {
  const stateOf = async (get, name) => (await get(`/v1/generators/${name}`)).body.server;

  test("a dry run of PUT changes nothing, and both it and the PUT name a widening", async () => {
    const { put, get } = withAdmin();
    const seq5 = (max, query = "") => put(`/v1/generators/seq5${query}`, admin({ kind: "sequence", max }));
    expect((await seq5(100, "?dryRun=true")).status).toBe(201);
    expect((await seq5(100)).status).toBe(201);
    expect((await seq5(100)).body.was).toBeUndefined();
    expect((await seq5(99, "?dryRun=true")).body.error.code).toBe("DEFINITION_MISMATCH");
    const widened = { status: 200, body: { was: { max: "100" }, definition: { max: "999" } } };
    expect(await seq5(999, "?dryRun=true")).toMatchObject(widened);
    expect((await get("/v1/generators/seq5")).body.definition.max).toBe("100");
    expect(await seq5(999)).toMatchObject(widened);
    const { body } = await put("/v1/generators/vouchers?dryRun=true", admin({ kind: "code", length: 8 }));
    expect(body.definition).not.toHaveProperty("key");
  });

  test("exhausted ends when another process raises the max, and holds for a serial that it filled", async () => {
    const { get, post, elsewhere } = mount();
    await elsewhere.sequence("few", { max: 2, order: "strict" }).ready();
    await post("/v1/ids/few?count=2");
    expect((await post("/v1/ids/few")).status).toBe(409);
    expect((await stateOf(get, "few")).state).toBe("exhausted");
    await elsewhere.sequence("few", { max: 9 }).next();
    expect(await stateOf(get, "few")).toMatchObject({ state: "ready", roomLeft: "6" });
    expect(await stateOf(get, "few")).not.toHaveProperty("error");

    const full = elsewhere.serial("full", { pattern: "A{seq:1}" });
    await full.take(8);
    expect((await stateOf(get, "full")).state).toBe("ready");
    await full.next();
    expect((await stateOf(get, "full")).state).toBe("exhausted");
  });

  test("whether the caller may create", async () => {
    const { get } = withAdmin();
    expect((await get("/v1/generators")).body.create).toBe("needs-admin-token");
    expect((await get("/v1/generators", admin())).body.create).toBe("allowed");
    expect((await mount().get("/v1/generators")).body.create).toBe("off");
  });
});
