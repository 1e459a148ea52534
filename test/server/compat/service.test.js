// What the four protocols share: one generator, and the service's access rules, limits, metrics and draining.

import { describe, expect, onTestFinished, test } from "vitest";
import { Registry } from "../../../src/issuing/registry.js";
import { SharedSnowflake } from "../../../src/server/compat/snowflake.js";
import { checkExposure } from "../../../src/server/config/exposure.js";
import { Service } from "../../../src/server/service.js";
import { memoryStore } from "../../../src/testing/memory-store.js";
import { startProxy } from "../../support/proxy.js";
import { waitFor } from "../../support/servers/base.js";
import { REDIS_ENGINES, startRedis } from "../../support/servers/redis.js";
import { openConnection } from "../../support/service.js";
import { serveForTest } from "../support.js";
import {
  ALL_PROTOCOLS,
  awaitNoeq,
  awaitThrift,
  call,
  getId,
  noeqIds,
  textOf,
  thriftCall,
  thriftReplies,
  untilClosed,
  workerOf,
} from "./support.js";

const TOKEN = "a-good-token";
const LEAF_SNOWFLAKE = "/api/snowflake/get/any";
const ISSUING_PATHS = [
  "/api/segment/get/sequence",
  LEAF_SNOWFLAKE,
  ...["nextId", "nextIdSimple", "nextSegmentId", "nextSegmentIdSimple"].map(
    (route) => `/tinyid/id/${route}?bizType=sequence`,
  ),
];

function inProcess() {
  const registry = new Registry({ store: memoryStore() });
  onTestFinished(() => registry.close());
  const warnings = [];
  const service = new Service(registry, {}, { info() {}, warn: (fields) => warnings.push(fields) });
  return {
    registry,
    warnings,
    shared: (compatGenerator) => new SharedSnowflake(service, { compatGenerator, generators: new Map() }),
  };
}

const storeOf = (server) => server.logs.find((log) => log.store).store;
const announced = (server) => server.logs.find((log) => log.workers);

async function send(port, bytes) {
  const connection = await openConnection(port);
  connection.send(bytes);
  return connection;
}

async function snowflakesOf(server) {
  const [leaf, thrift, noeq] = await Promise.all([
    Promise.all(Array.from({ length: 20 }, () => textOf(server, LEAF_SNOWFLAKE))),
    send(server.ports.thrift, getId().repeat(1000)).then((connection) => awaitThrift(connection, 1000)),
    send(server.ports.noeq, "\xc8".repeat(50)).then((connection) => awaitNoeq(connection, 10_000)),
  ]);
  return [...leaf.map(BigInt), ...thrift.map(({ value }) => value), ...noeq];
}

test("all are off unless asked for", async () => {
  const server = await serveForTest();
  expect(Object.keys(server.ports)).toEqual(["http", "redis"]);
  for (const path of [...ISSUING_PATHS, "/decodeSnowflakeId?snowflakeId=1"])
    expect((await call(server, path)).status).toBe(404);
  expect(announced(server)).toBeUndefined();
  await expect(serveForTest({}, { args: ["--compat", "leaf,cosid"] })).rejects.toThrow(/--compat: .*leaf, tinyid/);
});

describe("the shared generator", () => {
  test("is logged at start, created on first use, and gives no ID twice on two servers and three protocols", async () => {
    const one = await serveForTest(ALL_PROTOCOLS);
    const two = await serveForTest({ ...ALL_PROTOCOLS, store: storeOf(one) });
    expect(announced(one)).toMatchObject({
      generator: "compat",
      layout: "leaf",
      epoch: 1288834974657,
      workers: "768-1023",
    });
    expect((await call(one, "/v1/generators/compat")).status).toBe(404);
    const ids = (await Promise.all([one, two].map(snowflakesOf))).flat();
    expect(new Set(ids).size).toBe(2 * 11_020);
    expect(ids.every((id) => workerOf(id) >= 768)).toBe(true);
    expect(await textOf(one, "/v1/generators/compat")).toContain('"768-1023"');

    expect((await call(one, "/api/segment/get/uuidv4")).status).toBe(500);
    await untilClosed(one.ports.noeq, "\x00\x00\x00");
    expect(await one.metrics()).toMatchObject({
      'hapax_ids_issued_total{generator="compat",kind="snowflake"}': 11_020,
      'hapax_request_duration_seconds_count{protocol="http",operation="leafSnowflake"}': 20,
      'hapax_request_duration_seconds_count{protocol="thrift",operation="ids"}': expect.any(Number),
      'hapax_connections{protocol="thrift"}': 1,
      'hapax_request_errors_total{protocol="http",code="INVALID_OPTION"}': 1,
      'hapax_request_errors_total{protocol="noeq",code="INVALID_OPTION"}': 1,
    });
  });

  test("can be another, whose layout then serves every protocol", async () => {
    const ours = {
      kind: "snowflake",
      layout: "twitter",
      epoch: "2020-01-01",
      workers: "20-31",
      fields: { datacenter: 3 },
    };
    const server = await serveForTest(
      { ...ALL_PROTOCOLS, generators: { ours } },
      { args: ["--compat-generator", "ours"], env: { TZ: "UTC" } },
    );
    expect(announced(server)).toMatchObject({ generator: "ours", workers: "20-31" });
    expect(new Set((await snowflakesOf(server)).map(workerOf))).toEqual(new Set([3 * 32 + 20]));
    const place = await send(server.ports.thrift, thriftCall("get_datacenter_id") + thriftCall("get_worker_id"));
    expect(await awaitThrift(place, 2)).toMatchObject([{ value: 3n }, { value: 20n }]);
    expect(JSON.parse(await textOf(server, `/decodeSnowflakeId?snowflakeId=${116 << 12}`))).toEqual({
      timestamp: "1577836800000(2020-01-01 00:00:00.000)",
      workerId: "116",
      sequenceId: "0",
    });
  });

  test("keeps the workers that it was created with, even after this server has started", async () => {
    const { registry, shared } = inProcess();
    const snowflake = shared();
    await snowflake.announce();
    await registry.create("snowflake", "compat", { layout: "leaf", workers: "900-910" });
    expect((await snowflake.find()).issuer.cache.definition.workers).toBe("900-910");
  });

  test("must be named if another could give the same IDs", async () => {
    const { registry, warnings, shared } = inProcess();
    await registry.create("snowflake", "app", { layout: "leaf", workers: "0-768" });
    await registry.create("snowflake", "below", { layout: "leaf", workers: "0-767" });
    await registry.create("snowflake", "newer", {});
    await registry.create("sequence", "orders", {});
    await expect(shared().announce()).rejects.toThrow(/--compat-generator app.*--compat-generator compat/);
    await shared("compat").announce();
    expect(warnings).toEqual([{ generator: "compat", other: "app" }]);
  });

  test("stops the server at start if it is missing or unfit", async () => {
    await expect(serveForTest({ noeqPort: 0, compatGenerator: "missing" })).rejects.toThrow(
      /no generator named "missing"/,
    );
    const { registry, shared } = inProcess();
    await registry.create("snowflake", "compat", {});
    await registry.create("snowflake", "wide", { layout: "discord" });
    await expect(shared().announce()).rejects.toThrow(/not Twitter's/);
    await expect(shared("sequence").announce()).rejects.toThrow(/kind is sequence/);
    await expect(shared("wide").announce()).rejects.toThrow(/64 bits/);
    expect((await shared("compat").find()).issuer.cache.definition.layout).toBe("int63");
  });
});

describe("access", () => {
  test("a protocol that cannot authenticate needs --allow-anonymous beyond loopback, and Thrift also beside tokens", () => {
    const tokens = [{ token: TOKEN }];
    for (const protocol of [{ compat: ["leaf"] }, { thriftPort: 0 }]) {
      expect(() => checkExposure("127.0.0.1", protocol)).not.toThrow();
      expect(() => checkExposure("0.0.0.0", protocol)).toThrow(/--allow-anonymous/);
      expect(() => checkExposure("0.0.0.0", { ...protocol, tokens })).toThrow(/--allow-anonymous/);
      expect(() => checkExposure("0.0.0.0", { ...protocol, tokens, allowAnonymous: true })).not.toThrow();
    }
    expect(() => checkExposure("127.0.0.1", { thriftPort: 0, tokens })).toThrow(/Thrift/);
    expect(() => checkExposure("0.0.0.0", { compat: ["tinyid"], noeqPort: 0 })).toThrow(/no tokens/);
    expect(() => checkExposure("0.0.0.0", { compat: ["tinyid"], noeqPort: 0, tokens })).not.toThrow();
  });

  test("Leaf's routes are no way round tokens", async () => {
    const server = await serveForTest({
      compat: ["leaf"],
      tokens: [{ token: TOKEN }, { token: "for-orders", names: ["orders"] }],
    });
    const statusOf = async (path, token) =>
      (await call(server, path, { headers: token && { authorization: `Bearer ${token}` } })).status;
    for (const path of ISSUING_PATHS.slice(0, 2)) {
      const statuses = [];
      for (const token of [TOKEN, undefined, "wrong-token", "for-orders", TOKEN])
        statuses.push(await statusOf(path, token));
      expect(statuses).toEqual([200, 401, 401, 403, 200]);
    }
    expect(await statusOf("/decodeSnowflakeId?snowflakeId=1")).toBe(401);
    expect(server.output()).toContain("Leaf's routes need a token");
  });

  test("a page of another site cannot use up IDs, by any method or by pointing its name here", async () => {
    const allowed = { allowedOrigins: ["https://shop.example"], allowedHosts: ["ids.example"], allowAnonymous: true };
    const server = await serveForTest({ compat: ["leaf", "tinyid"], tokens: [{ token: TOKEN }], ...allowed });
    const issued = async () =>
      Object.entries(await server.metrics()).filter(([name]) => name.startsWith("hapax_ids_issued"));
    const expectAll = async (status, cases) => {
      for (const path of ISSUING_PATHS) {
        for (const headers of cases) {
          for (const method of ["GET", "POST", "HEAD"]) {
            expect((await call(server, path, { method, headers })).status, `${path} ${JSON.stringify(headers)}`).toBe(
              status,
            );
          }
        }
      }
    };
    await expectAll(200, [
      { host: "ids.example:8080" },
      { origin: "https://shop.example", "sec-fetch-site": "cross-site" },
      { referer: "https://shop.example/cart" },
      { referer: `${server.url}/` },
      { "sec-fetch-site": "none", "sec-fetch-dest": "document" },
    ]);
    const before = await issued();
    await expectAll(403, [
      { host: "other.example" },
      { origin: "https://other.example" },
      { origin: "null" },
      { referer: "http://other.example/page" },
      { "sec-fetch-site": "cross-site", "sec-fetch-dest": "image" },
      { "sec-fetch-site": "cross-site", "sec-fetch-dest": "document" },
      { "sec-fetch-site": "same-site", "sec-fetch-dest": "document" },
    ]);
    expect(await issued()).toEqual(before);
    for (const path of ISSUING_PATHS.slice(2)) {
      expect(await textOf(server, `${path}&token=${TOKEN}`, { headers: { host: "other.example" } })).toMatch(/\d\d/);
    }
  });

  test("a made-up Tinyid token does not pass the check of the host on a server without tokens", async () => {
    const server = await serveForTest({ compat: ["tinyid"] });
    const path = "/tinyid/id/nextIdSimple?bizType=sequence&token=made-up-token";
    expect(await textOf(server, path)).toBe("1");
    expect((await call(server, path, { headers: { host: "other.example" } })).status).toBe(403);
  });
});

test("the limits on connections and on idle time hold on both ports", async () => {
  const { ports } = await serveForTest({ ...ALL_PROTOCOLS, maxConnections: 1 });
  await awaitThrift(await send(ports.thrift, getId()), 1);
  await awaitNoeq(await send(ports.noeq, "\x01"), 1);
  expect(thriftReplies(await untilClosed(ports.thrift, getId()))).toMatchObject([
    { message: expect.stringMatching(/^BUSY/) },
  ]);
  expect(await untilClosed(ports.noeq, "\x01")).toBe("");

  const impatient = await serveForTest({ ...ALL_PROTOCOLS, idleMs: 200 });
  expect(await untilClosed(impatient.ports.thrift, getId().slice(0, 9))).toBe("");
  expect(await untilClosed(impatient.ports.noeq, "\x00\x09part")).toBe("");
});

describe("on a store that stalls", () => {
  const [engine] = REDIS_ENGINES;

  async function startOnRedis(skip, settings) {
    skip(engine.missing() !== undefined, engine.missing());
    const redis = await startRedis(engine);
    const proxy = await startProxy(redis.port);
    onTestFinished(() => proxy.stop().then(() => redis.stop()));
    return {
      redis,
      proxy,
      server: await serveForTest({ ...ALL_PROTOCOLS, store: `redis://127.0.0.1:${proxy.port}`, ...settings }),
    };
  }

  test("each protocol fails in its own way, and serves again when the store is back", async ({ skip }) => {
    const { proxy, server } = await startOnRedis(skip, { timeoutMs: 500 });
    proxy.goSilent();
    const thrift = await send(server.ports.thrift, getId());
    const [leaf, tinyid, noeq, replies] = await Promise.all([
      call(server, LEAF_SNOWFLAKE),
      textOf(server, ISSUING_PATHS[2]),
      untilClosed(server.ports.noeq, "\x01"),
      awaitThrift(thrift, 1),
    ]);
    expect([leaf.status, JSON.parse(tinyid).code, noeq]).toEqual([500, 6, ""]);
    expect(replies).toMatchObject([{ type: 6, message: expect.stringMatching(/^STORE_UNAVAILABLE/) }]);
    proxy.heal();
    await waitFor("an ID", async () => (await call(server, LEAF_SNOWFLAKE)).status === 200);
    thrift.send(getId());
    expect((await awaitThrift(thrift, 2))[1].value).toBeGreaterThan(0n);
  });

  test("draining answers the requests under way, and then closes", async ({ skip }) => {
    const { redis, server } = await startOnRedis(skip, { timeoutMs: 60_000 });
    redis.signal("SIGSTOP");
    const http = (path) => send(server.ports.http, `GET ${path} HTTP/1.1\r\nHost: localhost\r\n\r\n`);
    const connections = [
      await send(server.ports.thrift, getId()),
      await send(server.ports.noeq, "\x05"),
      await http(LEAF_SNOWFLAKE),
      await http(ISSUING_PATHS[3]),
    ];
    // Its reply comes after the server has read the requests above.
    await waitFor("all connections", async () => (await server.metrics())['hapax_connections{protocol="http"}'] >= 3);
    await call(server, "/livez");
    const exited = server.stop("SIGTERM");
    await waitFor("draining", () => server.output().includes("Draining"));
    redis.signal("SIGCONT");
    const [thrift, noeq, leaf, tinyid] = await Promise.all(connections.map(({ closed }) => closed));
    expect(thriftReplies(thrift)).toMatchObject([{ value: expect.any(BigInt) }]);
    expect(noeqIds(noeq)).toHaveLength(5);
    expect(leaf).toMatch(/^HTTP\/1.1 200 .*\r\n\r\n\d{19}$/s);
    expect(tinyid).toMatch(/^HTTP\/1.1 200 .*\r\n\r\n1$/s);
    expect(await exited).toBe(0);
  });
});
