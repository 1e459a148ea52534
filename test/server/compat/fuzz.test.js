// Both parsers behind the real connection code, on a stream that delivers exactly the pieces that a test chooses.
import { Duplex } from "node:stream";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { Registry } from "../../../src/issuing/registry.js";
import { noeqProtocol } from "../../../src/server/compat/noeq.js";
import { SharedSnowflake } from "../../../src/server/compat/snowflake.js";
import { thriftProtocol } from "../../../src/server/compat/thrift.js";
import { Service } from "../../../src/server/service.js";
import { tcpEndpoint } from "../../../src/server/tcp/connection.js";
import { memoryStore } from "../../../src/testing/memory-store.js";
import { isRising } from "../support.js";
import { noeqIds, noeqToken, sized, thriftCall, thriftReplies } from "./support.js";

const TOKEN = "fuzz-token";
const RUNS = { numRuns: 1500 };

const bugs = [];
const log = { debug() {}, error: (fields) => bugs.push(fields) };
const registry = new Registry({ store: memoryStore(), onEvent() {} });
const service = new Service(registry, { tokens: [{ token: TOKEN }] }, log);
const snowflake = new SharedSnowflake(service, { generators: new Map() });
const thrift = tcpEndpoint(service, thriftProtocol(snowflake));
const noeq = tcpEndpoint(service, noeqProtocol(service.access, snowflake));
afterAll(() => registry.close());

/** Gives what the server wrote before it closed. */
async function converse(endpoint, bytes, cuts = []) {
  let output = "";
  const write = (chunk, _, done) => {
    output += chunk.toString("latin1");
    done();
  };
  const socket = Object.assign(new Duplex({ read() {}, write, readableObjectMode: true }), { setTimeout() {} });
  const finished = new Promise((resolve) => socket.on("finish", resolve));
  endpoint.accept(socket);
  const bounds = [...new Set([0, ...cuts.map((cut) => cut % (bytes.length + 1)), bytes.length])].sort((a, b) => a - b);
  for (let at = 1; at < bounds.length; at++)
    socket.push(Buffer.from(bytes.slice(bounds[at - 1], bounds[at]), "latin1"));
  socket.push(null);
  await finished;
  socket.destroy();
  expect(bugs.splice(0)).toEqual([]);
  return output;
}

const char = String.fromCharCode;
const bytesOf = (lengths) => fc.uint8Array(lengths).map((bytes) => char(...bytes));
const cuts = fc.array(fc.nat(), { maxLength: 12 });

const thriftCalls = fc.array(
  fc
    .record({
      method: fc.oneof(fc.constantFrom("get_id", "get_timestamp", "get_worker_id", "get_datacenter_id"), bytesOf()),
      agent: fc.constantFrom("a", "Good-1", "", "1bad", "bad\n"),
      sequenceId: fc.integer(),
      after: bytesOf(),
    })
    .map(({ method, agent, sequenceId, after }) => ({
      frame: thriftCall(method, sequenceId, `\x0b\x00\x01${sized(agent)}${after}`),
      expected: [
        method,
        sequenceId,
        !method.startsWith("get_") ? 1 : method === "get_id" && !/^(a|G)/.test(agent) ? 6 : undefined,
      ],
    })),
  { minLength: 1, maxLength: 4 },
);

/** Each overwrites, inserts or removes a few bytes. */
const damages = fc.array(fc.tuple(fc.nat(), fc.nat(3), bytesOf({ maxLength: 3 })), { minLength: 1, maxLength: 3 });

function damage(bytes, edits) {
  return edits.reduce((text, [place, removed, added]) => {
    const at = place % (text.length + 1);
    return text.slice(0, at) + added + text.slice(at + removed);
  }, bytes);
}

test("Thrift: any calls, with anything after their argument and split anywhere, get one reply each", async () => {
  const property = fc.asyncProperty(thriftCalls, cuts, async (calls, places) => {
    const replies = thriftReplies(await converse(thrift, calls.map(({ frame }) => frame).join(""), places));
    expect(replies.map(({ method, sequenceId, type }) => [method, sequenceId, type])).toEqual(
      calls.map(({ expected }) => expected),
    );
  });
  await fc.assert(property, RUNS);
});

test("Thrift: damaged or random bytes end in a refusal, never a crash, however they are split", async () => {
  const damaged = fc.tuple(thriftCalls, damages);
  const streams = fc.oneof(
    damaged.map(([calls, edits]) => damage(calls.map(({ frame }) => frame).join(""), edits)),
    damaged.map(([[{ frame }], edits]) => sized(damage(frame.slice(4), edits))),
    bytesOf({ maxLength: 60 }).map((fields) => thriftCall("get_id", 1, fields)),
    bytesOf({ maxLength: 60 }),
  );
  const reasons = new Set();
  const outcomesOf = (bytes) => thriftReplies(bytes).map(({ value, ...rest }) => rest);
  const property = fc.asyncProperty(streams, cuts, async (stream, places) => {
    const whole = outcomesOf(await converse(thrift, stream));
    expect(outcomesOf(await converse(thrift, stream, places))).toEqual(whole);
    for (const { message = "" } of whole) reasons.add(/cannot be read: (\D+)/.exec(message)?.[1]);
  });
  await fc.assert(property, RUNS);
  expect(reasons.size, "the kinds of fault that were reached").toBeGreaterThan(5);
});

test("noeqd: any bytes, split anywhere, get the IDs that the protocol's rules give", async () => {
  const hello = noeqToken(TOKEN);
  const requests = bytesOf({ maxLength: 20, size: "max" });
  const streams = fc.oneof(
    requests.map((rest) => hello + rest),
    fc.tuple(requests, damages).map(([rest, edits]) => damage(hello + rest, edits)),
    requests,
  );
  const property = fc.asyncProperty(streams, cuts, async (stream, places) => {
    const counts = stream.startsWith(hello) ? stream.slice(hello.length).split("\x00")[0] : "";
    const output = await converse(noeq, stream, places);
    expect(output.length).toBe([...counts].reduce((sum, count) => sum + count.charCodeAt(0) * 8, 0));
    expect(isRising(noeqIds(output))).toBe(true);
  });
  await fc.assert(property, RUNS);
});
