import { execFile, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { findProgram, skipReason } from "../../support/servers/base.js";
import { openConnection, startService } from "../../support/service.js";
import { isRising } from "../support.js";
import {
  awaitThrift,
  exchange,
  fromHex,
  getId,
  int32,
  sized,
  TWITTER_EPOCH,
  thriftCall,
  thriftReplies,
  untilClosed,
  workerOf,
} from "./support.js";

const PYTHON = "/usr/bin/python3";
const run = promisify(execFile);
const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

let server;
let port;
beforeAll(async () => {
  server = await startService({}, { args: ["--thrift-port", "0"] });
  port = server.ports.thrift;
  // Later tests close their side at once, and then wait only briefly for the store.
  const first = await openConnection(port);
  first.send(getId());
  await awaitThrift(first, 1);
});
afterAll(() => server.stop());

test("a client from Thrift's own compiler calls all four methods", async ({ skip }) => {
  const missing =
    skipReason("thrift-compiler", findProgram("thrift")) ??
    skipReason("python3-thrift", spawnSync(PYTHON, ["-c", "import thrift"]).status === 0);
  skip(missing !== undefined, missing);
  const folder = mkdtempSync(join(tmpdir(), "hapax-thrift-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  await run("thrift", ["--gen", "py", "-out", folder, beside("snowflake.thrift")]);
  const before = Date.now();
  const seen = JSON.parse((await run(PYTHON, [beside("thrift-client.py"), folder, `${port}`])).stdout);

  const ids = seen.ids.map(BigInt);
  expect(ids).toHaveLength(601);
  expect(isRising(ids)).toBe(true);
  expect(seen).toMatchObject({ datacenter: 24, worker: 0 });
  expect(workerOf(ids[0])).toBe(seen.datacenter * 32 + seen.worker);
  for (const unixMs of [seen.timestamp, Number(ids[0] >> 22n) + TWITTER_EPOCH]) {
    expect(unixMs).toBeGreaterThanOrEqual(before);
    expect(unixMs).toBeLessThanOrEqual(Date.now());
  }
  expect(seen.badAgent).toEqual({ type: 6, message: expect.stringContaining('The user agent is "9 lives é"') });
  expect(seen.noAgent.type).toBe(6);
  expect(seen.unknown).toEqual({ type: 1, message: expect.stringContaining("get_other") });
  expect(seen.oversized.message).toMatch(/^TOO_LARGE/);
});

test("the reply to get_id is exact to the byte", async () => {
  const reply = await exchange(
    port,
    fromHex("0000001b 80010001 00000006 6765745f6964 00000001 0b 0001 00000001 61 00"),
  );
  expect(Buffer.from(reply, "latin1").toString("hex")).toMatch(
    /^0000001e80010002000000066765745f6964000000010a0000[0-7][0-9a-f]{15}00$/,
  );
});

test("frames split at every byte get the same replies", async () => {
  const stream = getId("ab", -5) + thriftCall("get_worker_id", 6);
  const splits = [...stream].map((_, at) => [stream.slice(0, at), stream.slice(at)]);
  for (const pieces of [...splits, [...stream]]) {
    expect(thriftReplies(await exchange(port, ...pieces))).toEqual([
      { method: "get_id", sequenceId: -5, value: expect.any(BigInt) },
      { method: "get_worker_id", sequenceId: 6, value: 0n },
    ]);
  }
});

test("pipelined calls are answered in order, with failures in their places", async () => {
  const kinds = [(at) => getId("a", at), (at) => thriftCall("get_datacenter_id", at), (at) => getId("a\n", at)];
  const calls = Array.from({ length: 6000 }, (_, at) => kinds[at % 3](at));
  const connection = await openConnection(port);
  connection.send(calls.join(""));
  const replies = await awaitThrift(connection, calls.length);
  expect(replies.map(({ sequenceId }) => sequenceId)).toEqual([...calls.keys()]);
  expect(isRising(replies.filter((_, at) => at % 3 === 0).map(({ value }) => value))).toBe(true);
  expect(replies.every(({ type }, at) => type === (at % 3 === 2 ? 6 : undefined))).toBe(true);
});

test("a call that differs from the one before only in its number, or in one byte, gets its own reply", async () => {
  const calls = [getId("ab", 1), getId("ab", -2), getId("a_", 3), getId("a_", 4), getId("ab", 5).replace("get", "set")];
  const replies = thriftReplies(await exchange(port, calls.join("")));
  expect(replies.map(({ sequenceId, type }) => `${sequenceId} ${type ?? "ok"}`)).toEqual([
    "1 ok",
    "-2 ok",
    "3 6",
    "4 6",
    "5 1",
  ]);
  expect(replies[1].value).toBeGreaterThan(replies[0].value);
});

test("a frame of exactly the limit is served", async () => {
  const frame = getId("a".repeat(65_536 - getId("").length));
  expect(thriftReplies(await exchange(port, frame))).toMatchObject([{ value: expect.any(BigInt) }]);
});

test.each([
  ["one byte too long, by its length alone", int32(65_533), /^TOO_LARGE/],
  ["of negative length", int32(-1), /^TOO_LARGE/],
  ["of HTTP", "POST / HTTP/1.1\r\n\r\n", /^TOO_LARGE/],
  ["that is empty", int32(0), /ends too soon/],
  ["with no framing", getId().slice(4), /framed transport/],
  ["in the compact protocol", sized("\x82\x21\x01\x06get_id\x00"), /binary protocol/],
  ["that is a reply", getId().replace("\x80\x01\x00\x01", "\x80\x01\x00\x02"), /not a call/],
  ["with a string past its end", thriftCall("get_id", 1, `\x0b\x00\x01${int32(99)}a`), /ends too soon/],
  ["with a negative size", thriftCall("get_id", 1, `\x0b\x00\x01${int32(-1)}`), /negative/],
])("a frame %s costs only its own connection", async (_, frame, reason) => {
  const bystander = await openConnection(port);
  bystander.send(getId().slice(0, 9));
  expect(thriftReplies(await untilClosed(port, getId("a", 7) + frame + getId()))).toMatchObject([
    { sequenceId: 7, value: expect.any(BigInt) },
    { message: expect.stringMatching(reason) },
  ]);
  bystander.send(getId().slice(9));
  expect(await awaitThrift(bystander, 1)).toMatchObject([{ value: expect.any(BigInt) }]);
  bystander.socket.destroy();
});
