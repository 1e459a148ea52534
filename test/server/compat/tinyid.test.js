import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { startService } from "../../support/service.js";
import { isRising } from "../support.js";
import { call, textOf } from "./support.js";

const TOKEN = "token-for-all";
const TOKEN_ERROR = '{"data":null,"code":5,"message":"token is error"}';
const STRIPES = [
  [0, 1],
  [1, 1],
  [0, 2],
  [1, 2],
  [2, 2],
  [5, 3],
  [3, 7],
  [2n ** 62n + 1n, 10],
  [1, 2 ** 31 - 1],
];
const ROUTES = ["nextId", "nextIdSimple", "nextSegmentId", "nextSegmentIdSimple"];

let server;
beforeAll(async () => {
  const sequences = {
    ...Object.fromEntries(STRIPES.map(([start, step], index) => [`stripe${index}`, { start: `${start}`, step }])),
    ...{ test: {}, batches: {}, mine: {}, form: {}, strict: { order: "strict" }, short: { max: 3 } },
    odd: { start: "9007199254740993", step: 2 },
    wide: { step: 2 ** 31 },
    last: { start: `${2n ** 63n - 50n}` },
  };
  const generators = Object.fromEntries(
    Object.entries(sequences).map(([name, terms]) => [name, { kind: "sequence", ...terms }]),
  );
  const tokens = [{ token: TOKEN }, { token: "token+for/mine", names: ["mine"] }];
  server = await startService(
    { generators, tokens, tinyidMaxSegment: 500, logLevel: "debug" },
    { args: ["--compat", "tinyid"] },
  );
});
afterAll(() => server.stop());

const pathOf = (route, bizType, more = {}) =>
  `/tinyid/id/${route}?${new URLSearchParams({ token: TOKEN, bizType, ...more })}`;
const get = (...args) => textOf(server, pathOf(...args));

/** What Tinyid's client issues from a segment: the numbers in (currentId, maxId] that leave the remainder. */
function idsOfSegment(text) {
  const [currentId, loadingId, maxId, delta, remainder] = text.split(",").map(BigInt);
  expect(loadingId).toBe(currentId + (maxId - currentId) / 5n);
  const ids = [];
  const first = currentId + 1n + ((((remainder - currentId - 1n) % delta) + delta) % delta);
  for (let id = first; id <= maxId; id += delta) ids.push(id);
  expect([ids[0], ids.at(-1)]).toEqual([currentId + 1n, maxId]);
  return ids;
}

test("IDs come in the envelope or between commas, on any method", async () => {
  expect(await get("nextId", "test")).toBe('{"data":[1],"code":200,"message":""}');
  expect(await get("nextId", "test", { batchSize: 2 })).toBe('{"data":[2,3],"code":200,"message":""}');
  expect(await get("nextIdSimple", "test")).toBe("4");
  expect(await get("nextIdSimple", "test", { batchSize: 3 })).toBe("5,6,7");
  expect(
    await call(server, pathOf("nextId", "test", { batchSize: "", other: "ignored" }), { method: "PUT" }),
  ).toMatchObject({
    text: '{"data":[8],"code":200,"message":""}',
    headers: { "content-type": "application/json", "cache-control": "no-store" },
  });
});

test("parameters may come in a posted form, within the limit on bodies", async () => {
  const post = { method: "POST", headers: { "content-type": "application/x-www-form-urlencoded" } };
  const body = `token=${TOKEN}&batchSize=2`;
  expect(await textOf(server, "/tinyid/id/nextIdSimple?bizType=form", { ...post, body })).toBe("1,2");
  expect((await call(server, pathOf("nextId", "form"), { ...post, body: "a".repeat(65_537) })).status).toBe(413);
});

test("batchSize is capped at 100,000, gives nothing below 1, and must be an integer", async () => {
  expect(await get("nextId", "batches", { batchSize: 0 })).toBe('{"data":[],"code":200,"message":""}');
  expect(await get("nextIdSimple", "batches", { batchSize: -3 })).toBe("");
  for (const batchSize of ["x", "1.5", 2 ** 31]) {
    expect((await call(server, pathOf("nextId", "batches", { batchSize }))).status).toBe(400);
  }
  const { data } = JSON.parse(await get("nextId", "batches", { batchSize: 100_001 }));
  expect([data.length, data[0], data.at(-1), isRising(data)]).toEqual([100_000, 1, 100_000, true]);
});

test("JSON numbers above 2^53 are exact", async () => {
  expect(await get("nextId", "odd", { batchSize: 2 })).toContain("[9007199254740993,9007199254740995]");
  expect(await get("nextSegmentId", "odd")).toBe(
    '{"data":{"maxId":9007199254741191,"loadingId":9007199254741035,"currentId":9007199254740996,"delta":2,"remainder":1},"code":200,"message":""}',
  );
});

test.each(STRIPES.map((stripe, index) => [...stripe, `stripe${index}`]))(
  "from %s in steps of %s, segments and single IDs make up the sequence, with no gap or overlap",
  async (start, step, name) => {
    const ids = [];
    const sizes = [];
    for (let round = 0; round < 8; round++) {
      const segment = idsOfSegment(await textOf(server, pathOf("nextSegmentIdSimple", name), { method: "POST" }));
      ids.push(...segment, BigInt(await get("nextIdSimple", name)));
      sizes.push(segment.length);
    }
    expect(ids).toEqual(ids.map((_, index) => BigInt(start) + BigInt(index) * BigInt(step)));
    expect(Math.max(...sizes)).toBe(500);
  },
);

test("two servers on one store give segments and batches that never overlap", async () => {
  const { store } = server.logs.find((log) => log.store);
  const other = await startService({ store, compat: ["tinyid"] });
  onTestFinished(() => other.stop());
  const takers = Array.from({ length: 16 }, async (_, index) => {
    const from = index % 2 ? server : other;
    const batch = await textOf(from, pathOf("nextIdSimple", "sequence", { batchSize: 50 }));
    return [
      ...batch.split(",").map(BigInt),
      ...idsOfSegment(await textOf(from, pathOf("nextSegmentIdSimple", "sequence"))),
    ];
  });
  const ids = (await Promise.all(takers)).flat();
  expect(ids.length).toBeGreaterThan(16 * 50);
  expect(new Set(ids).size).toBe(ids.length);
});

test("a token is good only for its names, and a refusal uses up nothing", async () => {
  const mine = { token: "token+for/mine" };
  for (const route of ROUTES) {
    const refused = [
      pathOf(route, "mine", { token: "wrong-token" }),
      `/tinyid/id/${route}?bizType=mine`,
      pathOf(route, "mine", { token: "" }),
      pathOf(route, "test", mine),
      pathOf(route, "missing", mine),
      `/tinyid/id/${route}`,
    ];
    for (const path of refused) {
      expect(await call(server, path)).toMatchObject({
        status: 200,
        text: route.endsWith("Simple") ? "" : TOKEN_ERROR,
      });
    }
  }
  expect(await get("nextIdSimple", "mine", mine)).toBe("1");
  expect(server.output()).not.toMatch(/wrong-token|token.for/);
});

test("other failures are code 6, or an empty body", async () => {
  expect(await get("nextSegmentIdSimple", "short")).toBe("0,0,3,1,0");
  const failures = [
    ["nextId", "short", "EXHAUSTED"],
    ["nextSegmentId", "short", "EXHAUSTED"],
    ["nextId", "missing", "UNKNOWN_GENERATOR"],
    ["nextId", "uuidv4", "INVALID_OPTION"],
    ["nextSegmentId", "strict", "INVALID_OPTION"],
    ["nextSegmentId", "wide", "INVALID_OPTION"],
    ["nextSegmentId", "last", "EXHAUSTED"],
  ];
  for (const [route, name, code] of failures) {
    expect(JSON.parse(await get(route, name))).toEqual({
      data: null,
      code: 6,
      message: expect.stringMatching(`^${code}: .*${name}`),
    });
    expect(await call(server, pathOf(`${route}Simple`, name))).toMatchObject({
      status: 200,
      text: "",
      headers: { "hapax-error": code },
    });
  }
  expect(await get("nextIdSimple", "strict")).toBe("1");
});
