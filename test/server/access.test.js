import { expect, test } from "vitest";
import { checkExposure } from "../../src/server/config/exposure.js";
import { ADMIN, bearer, down, ISSUE, mount, SCOPED, TOKENS } from "./support.js";

const create = (token) => ({ ...(token && bearer(token)), body: { kind: "sequence" } });

test("with tokens, all but the probes and the OpenAPI document need one", async () => {
  const { get, post, watch } = mount({ tokens: TOKENS });
  for (const init of [{}, bearer(ISSUE.slice(1)), bearer(`${ISSUE}x`), { headers: { authorization: ISSUE } }]) {
    const { status, headers, body } = await post("/v1/ids/anything", init);
    expect([status, headers.get("www-authenticate"), body.error.code]).toEqual([401, "Bearer", "UNAUTHORIZED"]);
  }
  for (const path of ["/metrics", "/v1/generators", "/v1/generators/sequence", "/v1/inspect/1"]) {
    expect((await get(path)).status).toBe(401);
  }
  expect(watch.calls).toBe(0);
  for (const path of ["/livez", "/readyz", "/openapi.json"]) expect((await get(path)).status).toBe(200);
  expect((await post("/v1/ids/sequence", bearer(ISSUE))).body.ids).toEqual(["1"]);
});

test("a token is good for its names and its scope only", async () => {
  const { get, post, put } = mount({ tokens: TOKENS });
  expect((await put("/v1/generators/shop.orders", create(ISSUE))).status).toBe(403);
  expect((await put("/v1/generators/shop.orders", create(SCOPED))).status).toBe(201);
  expect((await put("/v1/generators/shopping", create(SCOPED))).status).toBe(403);
  expect((await put("/v1/generators/shopping", create(ADMIN))).status).toBe(201);
  expect((await post("/v1/ids/shop.orders", bearer(SCOPED))).status).toBe(200);
  for (const path of ["ids/shopping", "ids/~shopping", "ids/sequence2", "ids/ulid", "blocks/shopping"]) {
    expect((await post(`/v1/${path}`, bearer(SCOPED))).status).toBe(403);
  }
  for (const path of ["/metrics", "/v1/generators/shopping"])
    expect((await get(path, bearer(SCOPED))).status).toBe(403);
  const { generators } = (await get("/v1/generators", bearer(SCOPED))).body;
  expect(generators.map(({ name }) => name)).toEqual(["sequence", "shop.orders"]);
});

test("a token of the scope metrics reads them and issues nothing, and a label shows whose requests they were", async () => {
  const tokens = [
    { token: SCOPED, scope: "metrics" },
    { token: ISSUE, label: "shop", names: ["sequence"] },
  ];
  const { get, post, put } = mount({ tokens });
  for (const path of ["ids/sequence", "ids/ulid", "blocks/sequence"])
    expect((await post(`/v1/${path}`, bearer(SCOPED))).status).toBe(403);
  expect((await put("/v1/generators/a", create(SCOPED))).status).toBe(403);
  for (const name of ["sequence", "ulid"]) await post(`/v1/ids/${name}`, bearer(ISSUE));
  await get("/metrics", bearer(SCOPED));
  const { body } = await get("/metrics", bearer(SCOPED));
  expect(body).toContain('hapax_token_requests_total{token="shop"} 2');
  expect(body).toContain('hapax_request_errors_total{protocol="http",code="FORBIDDEN",token="shop"} 1');
});

test("a caller without a token never creates, and a wrong token is not taken for none", async () => {
  expect((await mount().put("/v1/generators/a", create())).body.error.message).toMatch(/HAPAX_ADMIN_TOKEN/);
  const { post, put } = mount({ tokens: TOKENS, allowAnonymous: true });
  expect((await post("/v1/ids/ulid")).status).toBe(200);
  expect((await put("/v1/generators/a", create())).status).toBe(403);
  expect((await post("/v1/ids/ulid", bearer("not-the-token"))).status).toBe(401);
});

test("/readyz tells why only to a caller with a token", async () => {
  const { get, watch } = mount({ tokens: TOKENS });
  watch.fault = down;
  expect((await get("/readyz")).body.error.message).not.toContain("ECONNREFUSED");
  expect((await get("/readyz", bearer(ISSUE))).body.error.message).toContain("ECONNREFUSED");
});

test("another origin is 403 and consumes nothing, unless it is allowed", async () => {
  const { ask, get, post } = mount({ allowedOrigins: ["https://shop.example"] });
  const from = (origin, more) => ({ headers: { origin, ...more } });
  for (const origin of ["https://other.example", "null", "http://localhost:3000", "https://shop.example.org"]) {
    const { status, headers } = await post("/v1/ids/sequence", from(origin));
    expect([status, headers.get("access-control-allow-origin")]).toEqual([403, null]);
  }
  const site = (dest) => ({ headers: { "sec-fetch-site": "cross-site", "sec-fetch-dest": dest } });
  expect([(await get("/livez", site("image"))).status, (await get("/livez", site("document"))).status]).toEqual([
    403, 200,
  ]);
  expect((await post("/v1/ids/sequence", from("http://localhost"))).body.ids).toEqual(["1"]);
  const allowed = await post("/v1/ids/sequence", from("https://shop.example", { "sec-fetch-site": "cross-site" }));
  expect([allowed.body.ids, allowed.headers.get("access-control-allow-origin")]).toEqual([
    ["2"],
    "https://shop.example",
  ]);
  const preflight = await ask("OPTIONS", "/v1/ids/sequence", from("https://shop.example"));
  expect([preflight.status, preflight.headers.get("access-control-allow-headers")]).toEqual([
    204,
    expect.stringContaining("authorization"),
  ]);
});

test("the Host header is checked for callers without a token", async () => {
  const { post } = mount({ allowedHosts: ["IDs.internal"], tokens: TOKENS, allowAnonymous: true });
  const statusAt = async (host, more) => (await post("/v1/ids/ulid", { headers: { host, ...more } })).status;
  for (const host of ["localhost:4272", "127.0.0.1:1", "[::1]:4272", "ids.internal", "LOCALHOST."]) {
    expect([host, await statusAt(host)]).toEqual([host, 200]);
  }
  for (const host of ["other.example", "localhost.other.example:4272", "127.0.0.1.other.example", ""]) {
    expect([host, await statusAt(host)]).toEqual([host, 403]);
  }
  expect(await statusAt("other.example", bearer(ISSUE).headers)).toBe(200);
});

test("beyond loopback, a server needs tokens or the flag", () => {
  for (const address of ["127.0.0.1", "127.0.0.2", "::1", "::ffff:127.0.0.1"]) checkExposure(address, { tokens: [] });
  for (const address of ["0.0.0.0", "::", "192.0.2.1", "::ffff:192.0.2.1"]) {
    expect(() => checkExposure(address, { tokens: [] })).toThrow(/--allow-anonymous/);
    checkExposure(address, { tokens: TOKENS });
    checkExposure(address, { allowAnonymous: true });
  }
});
