import { execFile, spawnSync } from "node:child_process";
import { promisify } from "node:util";
import { Redis } from "ioredis";
import { createClient } from "redis";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { findProgram, HOST, skipReason } from "../support/servers/base.js";
import { openConnection, redisFrame, startService } from "../support/service.js";
import { countFrom, ISSUE, SCOPED, TOKENS } from "./support.js";

const run = promisify(execFile);
const redisCli = findProgram("redis-cli");
// Debian's package is for Debian's own Python, which need not be the first on PATH.
const python = ["/usr/bin/python3", "python3"].find((path) => spawnSync(path, ["-c", "import redis"]).status === 0);

const sequences = ["cli", "python", "node", "ioredis", "runs", "cold", "all", "deep", "half", "page", "new"];
const generators = {
  ...Object.fromEntries(sequences.map((name) => [name, { kind: "sequence" }])),
  edge: { kind: "sequence", start: "9007199254740991" },
  tens: { kind: "sequence", step: 10 },
  strict: { kind: "sequence", order: "strict" },
  small: { kind: "snowflake", layout: "int53" },
  orders: { kind: "serial", pattern: "É-{seq:4}" },
  products: { kind: "serial", pattern: "{brand}-{seq:4}", parts: { brand: { width: 2 } } },
  inbox: { kind: "versions" },
};

let open;
let guarded;
beforeAll(async () => {
  [open, guarded] = await Promise.all([
    startService({ generators }),
    startService({ tokens: TOKENS, logLevel: "debug" }),
  ]);
});
afterAll(() => Promise.all([open?.stop(), guarded?.stop()]));

/** The lines that answer one pipeline. */
async function ask(service, ...commands) {
  const connection = await openConnection(service.ports.redis);
  connection.send([...commands, "QUIT"].map((command) => redisFrame(...command.split(" "))).join(""));
  return (await connection.closed).split("\r\n").slice(0, -2);
}

describe("stock clients on their defaults", () => {
  test("redis-cli", async ({ skip }) => {
    skip(!redisCli, skipReason("redis-cli", redisCli));
    const cli = async ({ ports }, ...args) => (await run(redisCli, ["-h", HOST, "-p", ports.redis, ...args])).stdout;
    expect(await cli(open, "incr", "cli")).toBe("1\n");
    expect(await cli(open, "-3", "MGET", "cli", "orders")).toBe("2\nÉ-0001\n");
    expect(await cli(guarded, "-a", ISSUE, "PING")).toBe("PONG\n");
  });

  test("python3-redis", async ({ skip }) => {
    skip(!python, skipReason("python3-redis", python));
    const script = `import redis
r = redis.Redis("${HOST}", ${open.ports.redis})
print(r.ping(), r.incr("python"), r.get("python"), r.mget("python", "python"), r.incrby("python", 10))
print(r.pipeline(transaction=False).incr("python").incr("python").execute())
print(r.pipeline().incr("python").get("python").execute())
print(redis.Redis("${HOST}", ${guarded.ports.redis}, password="${ISSUE}").ping())`;
    const { stdout } = await run(python, ["-c", script]);
    expect(stdout).toBe("True 1 b'2' [b'3', b'4'] 14\n[15, 16]\n[17, b'18']\nTrue\n");
  });

  test("redis", async () => {
    const connect = async ({ ports }, password) => {
      const client = await createClient({ url: `redis://${HOST}:${ports.redis}`, password }).connect();
      onTestFinished(() => client.close());
      return client;
    };
    const client = await connect(open);
    const replies = [client.incr("node"), client.get("node"), client.mGet(["node"]), client.incrBy("node", 5)];
    expect(await Promise.all(replies)).toEqual([1, "2", ["3"], 8]);
    await expect(client.get("nothing")).rejects.toThrow(/^UNKNOWN_GENERATOR/);
    expect(await (await connect(guarded, ISSUE)).get("ulid")).toHaveLength(26);
  });

  test("ioredis", async () => {
    const client = new Redis(open.ports.redis, HOST);
    const withToken = new Redis(guarded.ports.redis, HOST, { password: ISSUE });
    const replies = [
      client.incr("ioredis"),
      client.get("ioredis"),
      client.mget("ioredis"),
      client.incrby("ioredis", 5),
    ];
    expect(await Promise.all(replies)).toEqual([1, "2", ["3"], 8]);
    expect(await withToken.get("ulid")).toHaveLength(26);
    expect(await Promise.all([client.quit(), withToken.quit()])).toEqual(["OK", "OK"]);
  });
});

test("GET is exact above 2^53 - 1, and INCR refuses without consuming", async () => {
  expect(await ask(open, "INCR edge", "INCR edge", "GET edge", "GET edge", "INCRBY edge 2", "INCR snowflake")).toEqual([
    ":9007199254740991",
    expect.stringMatching(/^-INVALID_OPTION .* Use GET/),
    ...["$16", "9007199254740992", "$16", "9007199254740993"],
    ...Array(2).fill(expect.stringMatching(/^-INVALID_OPTION .* above 2\^53 - 1/)),
  ]);
});

test("INCRBY gives the last of consecutive numbers of one block, and skips a shorter remainder", async () => {
  expect(await ask(open, "INCRBY runs 10")).toEqual([":10"]);
  const [last] = await ask(open, "INCRBY runs 95");
  expect(last).toBe(":195");
  expect(await ask(open, "INCR runs")).toEqual([":196"]);
});

test("what cannot be given is refused, and the connection goes on", async () => {
  const refused = ["INCRBY small 2", "INCRBY tens 2", "INCR ulid", "INCR orders", "GET products", "GET inbox"].concat(
    ...["0", "-1", "1.5", "1000001"].map((count) => `INCRBY all ${count}`),
    "GET a\r\n+OK",
  );
  for (const line of await ask(open, ...refused)) expect(line).toMatch(/^-INVALID_OPTION /);
  const unknown = ["SET all 5", "DECR all", "GET", "SELECT 1", "CLIENT TRACKING ON", "__proto__"];
  expect(await ask(open, ...unknown)).toEqual(unknown.map(() => expect.stringMatching(/^-ERR /)));
  expect(
    await ask(
      open,
      "MGET all nothing",
      "MGET all inbox",
      "MGET all products",
      "INCR all",
      "INCRBY tens 1",
      "INCRBY small 1",
    ),
  ).toEqual([
    expect.stringMatching(/^-UNKNOWN_GENERATOR /),
    ...Array(2).fill(expect.stringMatching(/^-INVALID_OPTION /)),
    ...[":1", ":1", expect.stringMatching(/^:\d+$/)],
  ]);
});

test("pipelined replies keep their order when some wait for the store", async () => {
  const commands = countFrom(1, 300).flatMap((number) => ["INCR strict", `ECHO ${number}`, "INCR cold"]);
  const expected = countFrom(1, 300).flatMap((number) => [`:${number}`, `$${number.length}`, number, `:${number}`]);
  expect(await ask(open, ...commands)).toEqual(expected);
});

test("a pipeline far deeper than the limit is answered in full", async () => {
  const lines = await ask(open, ...Array(50_000).fill("INCR deep"));
  expect(lines.join()).toBe(
    countFrom(1, 50_000)
      .map((number) => `:${number}`)
      .join(),
  );
});

test("MULTI queues commands for EXEC, which runs them in order or not at all", async () => {
  expect(await ask(open, "MULTI", "PING", "DISCARD", "EXEC", "MULTI", "PING", "GET nothing", "EXEC")).toEqual([
    ...["+OK", "+QUEUED", "+OK", expect.stringMatching(/^-ERR EXEC without MULTI/), "+OK", "+QUEUED", "+QUEUED"],
    ...["*2", "+PONG", expect.stringMatching(/^-UNKNOWN_GENERATOR/)],
  ]);
  expect((await ask(open, "MULTI", "PING", "SET a 1", "EXEC")).at(-1)).toMatch(/^-EXECABORT/);
  const full = await ask(open, "MULTI", ...Array(5000).fill("PING"), "EXEC");
  expect(full.slice(-2)).toEqual([expect.stringMatching(/^-TOO_LARGE/), expect.stringMatching(/^-EXECABORT/)]);
});

test("the numbers of a transaction rise, also when its MGET must look a name up", async () => {
  const replies = await ask(open, "MULTI", "MGET new sequence", "GET new", "EXEC");
  expect([replies[6], replies.at(-1)]).toEqual(["1", "2"]);
});

test("commands that arrive in halves are not mixed up between connections", async () => {
  const connections = await Promise.all([0, 1, 2].map(() => openConnection(open.ports.redis)));
  for (const [index, { send, until }] of connections.entries()) {
    send(`PING\r\nECHO first-${index}`);
    await until(/PONG/);
  }
  for (const { send } of connections) send("-second\r\nQUIT\r\n");
  for (const [index, { closed }] of connections.entries()) expect(await closed).toContain(`first-${index}-second`);
});

test("a client that closes its side still gets its replies", async () => {
  const connection = await openConnection(open.ports.redis, { allowHalfOpen: true });
  connection.socket.end("INCRBY half 5000\r\nPING\r\n");
  expect(await connection.closed).toMatch(/^:\d+\r\n\+PONG\r\n$/);
});

test.each([
  ["a bad frame", "*1\r\n!", /^-INVALID_OPTION Protocol error/],
  ["a frame that says it is too large", "*2\r\n$999999999\r\n", /^-TOO_LARGE/],
  ["a line with no end", "x".repeat(70_000), /^-TOO_LARGE/],
  ["HTTP", "POST / HTTP/1.1\r\nHost: localhost\r\n\r\nINCR page\r\n", /^-NOPERM[^\n]*\n$/],
])("%s closes its own connection, after the earlier replies", async (_, bytes, pattern) => {
  const connection = await openConnection(open.ports.redis);
  connection.send(`PING\r\n${bytes}`);
  const [, pong, rest] = /^([^\n]*\n)(.*)$/s.exec(await connection.closed);
  expect([pong, rest]).toEqual(["+PONG\r\n", expect.stringMatching(pattern)]);
});

test("tokens and their names hold on this protocol too, and are never logged", async () => {
  const firstWords = async (...commands) => (await ask(guarded, ...commands)).map((line) => line.split(" ")[0]);
  expect(
    await firstWords("INCR sequence", "PING", "HELLO 3", "MULTI", "AUTH wrong-token", "HELLO 3 AUTH a wrong-token"),
  ).toEqual([...["-NOAUTH", "-NOAUTH", "-NOAUTH", "-NOAUTH", "-WRONGPASS", "-WRONGPASS"]]);
  expect(await firstWords(`AUTH ${SCOPED}`, "GET ulid", "MGET sequence ulid", "INCR sequence")).toEqual([
    ...["+OK", "-NOPERM", "-NOPERM", ":1"],
  ]);
  const changed = await firstWords(
    `AUTH anyone ${ISSUE}`,
    "GET ulid",
    `AUTH ${SCOPED}`,
    "GET ulid",
    ISSUE,
    `GET ${ISSUE}`,
  );
  expect(changed).toEqual(["+OK", "$26", expect.any(String), "+OK", "-NOPERM", "-ERR", "-NOPERM"]);
  await expect.poll(() => guarded.output().match(/FORBIDDEN/g)?.length).toBe(4);
  expect(guarded.output()).not.toMatch(/-token/);
});
