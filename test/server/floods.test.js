// Connections that send much, give no token and never read. Work is counted, since time depends on the machine.
import { expect, onTestFinished, test } from "vitest";
import { waitFor } from "../support/servers/base.js";
import { openConnection, parseMetrics } from "../support/service.js";
import { bearer, ISSUE, serveForTest } from "./support.js";

const get = (path, headers = "") => `GET ${path} HTTP/1.1\r\nHost: localhost\r\n${headers}\r\n`;
/** A request that fails may count twice. */
const answered = (metrics) =>
  Object.entries(metrics).reduce(
    (sum, [key, value]) => sum + (/request_(duration_seconds_count|errors)/.test(key) ? value : 0),
    0,
  );

test.each([
  ["http", get("/openapi.json"), 120],
  ["http", get("/v1/generators"), 1500],
  ["redis", "AUTH wrong\r\n", 5000],
  ["thrift", "\0\0\0\x0e\x80\x01\0\x01\0\0\0\x01x\0\0\0\x01\0", 3000],
])("another request overtakes pipelines on %s of %j", async (protocol, request, depth) => {
  const access = protocol === "thrift" ? { thriftPort: 0 } : { tokens: [{ token: ISSUE }] };
  const service = await serveForTest(access);
  const flood = await Promise.all(Array.from({ length: 100 }, () => openConnection(service.ports[protocol])));
  onTestFinished(() => {
    for (const { socket } of flood) socket.destroy();
  });
  const open = async () => (await service.metrics(bearer(ISSUE)))[`hapax_connections{protocol="${protocol}"}`];
  await waitFor("all to be accepted", async () => (await open()) >= flood.length);
  const probe = await openConnection(service.ports.http);
  probe.send(get("/livez"));
  await probe.until(/"ok"/);

  // While the server is stopped, everything arrives at once, and the probe last.
  process.kill(service.pid, "SIGSTOP");
  for (const { socket } of flood) socket.pause().write(request.repeat(depth), "latin1");
  probe.send(get("/metrics", `Authorization: Bearer ${ISSUE}\r\nConnection: close\r\n`));
  process.kill(service.pid, "SIGCONT");
  expect(answered(parseMetrics((await probe.closed).split("\r\n\r\n").at(-1)))).toBeLessThan(
    (flood.length * depth) / 10,
  );
});

test("pipelines that Node answers itself, or that carry bodies, are answered whole to a slow reader", async () => {
  const service = await serveForTest();
  const connection = await openConnection(service.ports.http);
  const body = `${" ".repeat(40_000)}{"count":2}`;
  const post = `POST /v1/ids/sequence HTTP/1.1\r\nHost: localhost\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
  const round = get("/openapi.json").repeat(20) + get("/livez", "Expect: nothing\r\n").repeat(300) + post;
  connection.socket.pause();
  connection.send(round.repeat(20) + get("/livez", "Connection: close\r\n"));
  await service.metrics();
  connection.socket.resume();
  const replies = await connection.closed;
  expect([replies.match(/HTTP\/1.1 200/g).length, replies.match(/HTTP\/1.1 417/g).length]).toEqual([421, 6000]);
  expect(replies).toContain('{"ids":["39","40"]}');
});
