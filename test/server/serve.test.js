import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { get as getSecurely } from "node:https";
import { createServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { connect as connectSecurely } from "node:tls";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { temporaryFolder } from "../support/command.js";
import { findProgram, HOST, skipReason, waitFor } from "../support/servers/base.js";
import { makeCertificates } from "../support/servers/certificates.js";
import { openConnection, parseMetrics, redisFrame, startService } from "../support/service.js";
import { bearer, countFrom, ISSUE, isRising, SCOPED, serveForTest, TOKENS } from "./support.js";

const promtool = findProgram("promtool");

const request = (path, headers = "Host: localhost\r\n") => `POST ${path} HTTP/1.1\r\n${headers}\r\n`;
const post = (service, path, init) => fetch(`${service.url}${path}`, { method: "POST", ...init });
const idsOf = async (...args) => (await (await post(...args)).json()).ids;
const issued = async (service, name, kind = name) =>
  (await service.metrics())[`hapax_ids_issued_total{generator="${name}",kind="${kind}"}`] ?? 0;

/** The reply to one request on a connection of its own. */
async function exchange(service, bytes) {
  const connection = await openConnection(service.ports.http);
  connection.send(bytes.replace("\r\n", "\r\nConnection: close\r\n"));
  return connection.closed;
}

/** Waits until a figure has been the same for several readings. */
async function settled(read) {
  const readings = [];
  await waitFor("a figure to settle", async () => {
    readings.unshift(await read());
    return readings[0] > 0 && readings[0] === readings[5];
  });
  return readings[0];
}

describe("one server", () => {
  let service;
  beforeAll(async () => {
    const sequence = { kind: "sequence" };
    const generators = { few: { kind: "sequence", max: 1 }, piped: sequence, unread: sequence, counted: sequence };
    service = await startService({ generators, tokens: TOKENS, allowAnonymous: true });
  });
  afterAll(() => service?.stop());

  test("says that its default store covers one machine", () => {
    expect(service.logs[0].msg).toMatch(/this machine only/);
  });

  test("answers one ID by the short path as the application does", async () => {
    await Promise.all(["snowflake", "sequence", "few"].map((name) => post(service, `/v1/ids/${name}`)));
    const describeReply = async (response) => {
      const { date: _, ...headers } = Object.fromEntries(response.headers);
      return [response.status, headers, (await response.text()).replace(/\d/g, "0")];
    };
    const inits = [{}, { headers: { accept: "text/plain" } }, bearer(SCOPED), bearer("wrong"), { body: '{"key":"a"}' }];
    for (const name of ["snowflake", "few"]) {
      for (const init of [...inits, { headers: { origin: "https://other.example" } }]) {
        const [short, long] = [
          await post(service, `/v1/ids/${name}`, init),
          await post(service, `/v1/ids/${name}?count=01`, init),
        ];
        expect(await describeReply(short)).toEqual(await describeReply(long));
      }
    }
    expect(await exchange(service, request("/v1/ids/snowflake", "Host: other.example\r\n"))).toMatch(/^HTTP\/1.1 403/);
  });

  test("refuses what is not HTTP, or is too large, in its usual form", async () => {
    expect(await exchange(service, "nonsense\r\n\r\n")).toMatch(/^HTTP\/1.1 400.*"INVALID_OPTION"/s);
    expect(await exchange(service, request("/livez", "Host: a b\r\n"))).toMatch(/^HTTP\/1.1 400.*"INVALID_OPTION"/s);
    expect(await exchange(service, request(`/${"x".repeat(17_000)}`))).toMatch(/^HTTP\/1.1 431.*"TOO_LARGE"/s);
    const huge = request("/v1/ids/ulid", "Host: localhost\r\nContent-Length: 1000000000\r\n");
    expect(await exchange(service, huge)).toMatch(/^HTTP\/1.1 413.*"TOO_LARGE"/s);
    const chunk = `8000\r\n${" ".repeat(0x8000)}\r\n`;
    const endless = request("/v1/ids/ulid", "Host: localhost\r\nTransfer-Encoding: chunked\r\n") + chunk.repeat(4);
    expect(await exchange(service, endless)).toMatch(/^HTTP\/1.1 413.*"TOO_LARGE"/s);
  });

  test("answers pipelined HTTP in order, at any depth", async () => {
    const connection = await openConnection(service.ports.http);
    connection.send((request("/v1/ids/piped?count=2") + request("/v1/ids/piped")).repeat(200));
    const replies = await connection.until(/"600"/);
    const ids = replies.match(/(?<=")\d+(?=")/g);
    expect(ids).toEqual(countFrom(1, 600));
    expect(replies.match(/HTTP\/1.1 \d+/g)).toEqual(Array(400).fill("HTTP/1.1 200"));
    connection.socket.destroy();
  });

  test("stops issuing to an HTTP client that never reads", async () => {
    const { socket, send } = await openConnection(service.ports.http);
    socket.pause();
    send(request("/v1/ids/uuidv4?count=100000").repeat(100));
    expect(await settled(() => issued(service, "uuidv4", "format"))).toBeLessThanOrEqual(1_000_000);
    socket.destroy();
  });

  test("stops reading from a Redis client that never reads, and goes on when it does", async () => {
    const connection = await openConnection(service.ports.redis);
    connection.socket.pause();
    connection.send(`${`ECHO ${"x".repeat(10_000)}\r\nINCR unread\r\n`.repeat(5000)}QUIT\r\n`);
    expect(await settled(() => issued(service, "unread", "sequence"))).toBeLessThan(2500);
    connection.socket.resume();
    expect((await connection.closed).slice(-12)).toBe(":5000\r\n+OK\r\n");
  });

  test("bounds unread batches by their bytes, and frees those whose clients have left", async () => {
    const connections = await Promise.all(Array.from({ length: 20 }, () => openConnection(service.ports.http)));
    const [large, refusals] = ["/v1/ids/nanoid?count=100000&size=128", []];
    for (const { socket, send } of connections) {
      socket.once("data", (text) => socket.pause() && refusals.push(text.startsWith("HTTP/1.1 503")));
      send(request(large));
    }
    await waitFor("every reply to begin", () => refusals.length === connections.length);
    expect(refusals.filter((isRefused) => !isRefused).length * 100_000 * 128).toBeLessThan(2 ** 27);
    expect(await idsOf(service, "/v1/ids/ulid?count=1000")).toHaveLength(1000);
    for (const { socket } of connections) socket.destroy();
    await waitFor("room", async () => (await post(service, large)).ok);
  });

  test("counts what it issues on both protocols, in metrics that Prometheus accepts", async ({ skip }) => {
    await post(service, "/v1/ids/counted");
    await post(service, "/v1/blocks/counted?count=10");
    await post(service, "/v1/ids/snowflake");
    const connection = await openConnection(service.ports.redis);
    connection.send("INCRBY counted 5\r\nGET counted\r\nGET nothing\r\nQUIT\r\n");
    await connection.closed;
    const exposition = await (await fetch(`${service.url}/metrics`)).text();
    expect(parseMetrics(exposition)).toMatchObject({
      'hapax_ids_issued_total{generator="counted",kind="sequence"}': 17,
      'hapax_ids_in_hand{generator="counted",kind="sequence"}': 83,
      'hapax_room_left{generator="few",kind="sequence"}': 0,
      'hapax_lag_seconds{generator="snowflake",kind="snowflake"}': expect.any(Number),
      'hapax_request_errors_total{protocol="redis",code="UNKNOWN_GENERATOR"}': 1,
      'hapax_request_duration_seconds_count{protocol="http",operation="blocks"}': 1,
      hapax_store_errors_total: 0,
    });
    skip(!promtool, skipReason("promtool", promtool));
    const { status, stderr } = spawnSync(promtool, ["check", "metrics"], { input: exposition, encoding: "utf8" });
    expect([status, stderr]).toEqual([0, ""]);
  });

  test("a second server on its port ends with 2, and says why", async () => {
    const failure = await startService({ respPort: service.ports.http }).catch((error) => error);
    expect([failure.exitCode, failure.message]).toEqual([2, expect.stringMatching(/Cannot serve redis .*EADDRINUSE/)]);
  });
});

test("connections past the limit are refused at once, and idle ones are closed", async () => {
  const service = await serveForTest({ maxConnections: 2, idleMs: 1500 });
  for (const [protocol, refusal] of Object.entries({ http: /^HTTP\/1.1 503.*"BUSY"/s, redis: /^-BUSY / })) {
    const all = await Promise.all([1, 2, 3].map(() => openConnection(service.ports[protocol])));
    expect(await Promise.race(all.map(({ closed }) => closed))).toMatch(refusal);
    await Promise.all(all.map(({ closed }) => closed));
  }
  expect(await service.metrics()).toMatchObject({
    'hapax_connections_dropped_total{protocol="http",reason="idle"}': 2,
    'hapax_connections_dropped_total{protocol="redis",reason="connections"}': 1,
  });
});

test("at the limit, connections without a token make room, and those with one stay", async () => {
  const { ports } = await serveForTest({ maxConnections: 2 }, { env: { HAPAX_TOKEN: ISSUE } });
  const asks = {
    http: [
      (token) => request("/v1/ids/uuidv7", `Host: localhost\r\nAuthorization: Bearer ${token}\r\n`),
      /HTTP\/1.1 \d+/,
    ],
    redis: [(token) => redisFrame("AUTH", token), /^[+-]\w+/],
  };
  for (const [protocol, [ask, reply]] of Object.entries(asks)) {
    const connect = async (token) => {
      const connection = await openConnection(ports[protocol]);
      connection.send(ask(token));
      return { ...connection, answer: reply.exec(await connection.until(reply))[0] };
    };
    const [first, stranger, second] = [await connect(ISSUE), await connect("not-the-token"), await connect(ISSUE)];
    for (const { answer } of [first, second]) expect(answer).toMatch(/200|OK/);
    await stranger.closed;
    expect(await (await openConnection(ports[protocol])).closed).toMatch(/BUSY/);
    for (const { socket } of [first, second]) socket.destroy();
  }
});

test("a generator whose counter is down does not keep the server from being ready", async () => {
  const away = createServer((socket) => socket.destroy());
  await once(away.listen(0, HOST), "listening");
  onTestFinished(() => away.close());
  const counter = {
    kind: "postgres-sequence",
    url: `postgres://app:hunter2@${HOST}:${away.address().port}/ids`,
    sequence: "s",
  };
  const service = await serveForTest({ timeoutMs: 1500, generators: { tickets: { kind: "sequence", counter } } });
  expect(await idsOf(service, "/v1/ids/sequence")).toEqual(["1"]);
  const refused = await post(service, "/v1/ids/tickets");
  expect([refused.status, await service.stop("SIGTERM")]).toEqual([503, 0]);
  expect((await refused.text()) + service.output()).not.toContain("hunter2");
});

test("TLS covers both protocols, and a handshake that never ends does not hold up stopping", async () => {
  const files = makeCertificates(temporaryFolder());
  const args = ["--tls-cert", files.cert, "--tls-key", files.key];
  const service = await serveForTest({}, { args, env: { HAPAX_TOKEN: ISSUE } });
  const trust = { host: HOST, servername: "localhost", ca: readFileSync(files.ca) };
  const [response] = await once(getSecurely({ ...trust, port: service.ports.http, path: "/readyz" }), "response");
  expect(await text(response)).toBe('{"status":"ok"}');
  const socket = connectSecurely({ ...trust, port: service.ports.redis });
  socket.write(`AUTH ${ISSUE}\r\nINCR sequence\r\nQUIT\r\n`);
  expect(await text(socket)).toBe("+OK\r\n:1\r\n+OK\r\n");
  await expect(fetch(`${service.url}/livez`)).rejects.toThrow();
  await openConnection(service.ports.redis);
  expect(await service.stop("SIGTERM")).toBe(0);
  await expect(startService({ tlsCert: files.cert, tlsKey: files.ca })).rejects.toThrow(/TLS files cannot be used/);
});

test("on SIGTERM it turns unready, and serves on for the drain delay", async () => {
  const service = await serveForTest({ drainDelayMs: 60_000 });
  service.stop("SIGTERM");
  await waitFor("/readyz to fail", async () => (await fetch(`${service.url}/readyz`)).status === 503);
  expect(await idsOf(service, "/v1/ids/sequence")).toEqual(["1"]);
});

test("on SIGTERM it answers what it has read, gives back the rest and exits 0", async () => {
  const store = `sqlite:${join(temporaryFolder(), "ids.db")}`;
  // A strict sequence keeps no block, so any number that it issued and did not deliver would show as a gap.
  const generators = { small: { kind: "snowflake", layout: "int53" }, strict: { kind: "sequence", order: "strict" } };
  const service = await serveForTest({ store, generators, drainDelayMs: 1000 });
  await post(service, "/v1/ids/sequence?count=3");
  const idle = await openConnection(service.ports.http);
  const busy = await openConnection(service.ports.redis);
  const pump = setInterval(() => busy.send(redisFrame("INCR", "strict").repeat(20)), 1);
  await busy.until(/:1000\r/);
  // This layout gives 25,600 IDs a second, so the batch is still under way when the port closes.
  const batch = idsOf(service, "/v1/ids/small?count=80000");
  await waitFor("the batch to begin", () => issued(service, "small", "snowflake"));
  const exited = service.stop("SIGTERM");
  const numbers = (await busy.closed).match(/\d+/g);
  clearInterval(pump);
  expect([(await batch).length, isRising(await batch), await idle.closed, await exited]).toEqual([80_000, true, "", 0]);
  expect(numbers.join()).toBe(countFrom(1, numbers.length).join());

  const next = await serveForTest({ store });
  expect(await idsOf(next, "/v1/ids/sequence")).toEqual(["4"]);
  expect(await idsOf(next, "/v1/ids/strict")).toEqual([String(numbers.length + 1)]);
  const heldNow = async () => (await (await fetch(`${next.url}/v1/generators/small`)).json()).store.held;
  await expect.poll(heldNow, { timeout: 5000 }).toEqual([]);
  const failure = await startService({ store, generators: { small: { kind: "sequence" } } }).catch((error) => error);
  expect([failure.exitCode, failure.message]).toEqual([2, expect.stringMatching(/DEFINITION_MISMATCH/)]);
});
