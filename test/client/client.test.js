import { build } from "esbuild";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createClient } from "../../src/client/index.js";
import { countFrom, ISSUE, isRising, mount, serveForTest, TOKENS } from "../server/support.js";
import { runScript } from "../support/script.js";

const URLS = ["http://localhost:1", "http://localhost:2", "http://localhost:3"];

/** A client whose requests go to a handler in this process. `network.pass` may delay, lose or answer each. */
function connect(options = {}, handlerOptions = {}) {
  const mounted = mount(handlerOptions);
  const network = { requests: [], pass: (send) => send() };
  function fetch(url, init) {
    network.requests.push(new URL(url));
    return network.pass(() => mounted.handler(new Request(url, init)), new URL(url));
  }
  const client = createClient({ urls: URLS, fetch, onEvent() {}, ...options });
  onTestFinished(() => client.close());
  const counts = () => network.requests.map(({ searchParams }) => Number(searchParams.get("count")));
  return { ...mounted, client, network, counts };
}

const refuse = () => Promise.reject(new TypeError("fetch failed", { cause: new Error("connect ECONNREFUSED") }));

/** Holds back replies until `release` is called. `sent` resolves when the server has answered the first request. */
function holdReplies(network) {
  const gate = {};
  const released = new Promise((resolve) => (gate.release = resolve));
  gate.sent = new Promise((resolve) => {
    network.pass = async (send) => {
      const response = await send();
      resolve();
      return released.then(() => response);
    };
  });
  return gate;
}

describe("sharing requests", () => {
  test("calls of one turn share one request, and get their IDs in order", async () => {
    const { client, counts } = connect();
    const { next, take } = client.sequence("sequence");
    expect(await Promise.all([next(), take(3), client.sequence("sequence").next()])).toEqual([
      "1",
      ["2", "3", "4"],
      "5",
    ]);
    expect(counts()).toEqual([5]);
  });

  test("a call never joins a request that has been sent, even when its caller has left", async () => {
    const { client, network, counts, hapax, elsewhere } = connect();
    hapax.sequence("strict", { order: "strict" });
    const { next } = client.sequence("strict");
    const gate = holdReplies(network);
    const leaving = new AbortController();
    const [first, left] = [next(), next({ signal: leaving.signal })];
    await gate.sent;
    const between = await elsewhere.sequence("strict").next();
    const later = [next(), next()];
    leaving.abort(new Error("left"));
    await expect(left).rejects.toThrow("left");
    gate.release();
    expect([await first, between, ...(await Promise.all(later))]).toEqual(["1", "3", "4", "5"]);
    expect(counts()).toEqual([2, 2]);
  });

  test("a take above a request's limit is split, and a bad count sends nothing", async () => {
    const { client, counts } = connect();
    const { take } = client.snowflake("snowflake");
    for (const count of [0, -1, 1.5, "2"]) await expect(take(count)).rejects.toMatchObject({ code: "INVALID_OPTION" });
    const ids = await take(25_000);
    expect([ids.length, isRising(ids), counts()]).toEqual([25_000, true, [10_000, 10_000, 5000]]);
  });

  test("near a sequence's end, the calls that fit are answered, in few requests", async () => {
    const { client, hapax, counts } = connect({ urls: URLS[0] });
    hapax.sequence("few", { max: 300 });
    const { next, take } = client.sequence("few");
    const calls = [take(301), ...Array.from({ length: 1000 }, () => next())];
    const outcomes = await Promise.all(calls.map((call) => call.catch(({ code }) => code)));
    expect(outcomes).toEqual(["EXHAUSTED", ...countFrom(1, 300), ...Array(700).fill("EXHAUSTED")]);
    expect(counts().length).toBeLessThan(100);
  });

  test("a burst over many keys has a bounded number of requests under way, and holds up no other name", async () => {
    const { client, hapax, network } = connect({ timeoutMs: 60_000 });
    hapax.versions("inbox");
    const gate = holdReplies(network);
    const calls = Array.from({ length: 200 }, (_, index) => client.versions("inbox").next(`user:${index}`));
    await gate.sent;
    network.pass = (send) => send();
    expect([await client.sequence("sequence").next(), network.requests.length]).toEqual(["1", 129]);
    gate.release();
    expect(await Promise.all(calls)).toHaveLength(200);
  });

  test("a burst that takes longer than timeoutMs fails no call while the server answers", async () => {
    // Every deadline also has a real timer, which must never be the first to fire.
    const timeoutMs = 3_600_000;
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
    onTestFinished(() => vi.useRealTimers());
    const fetch = async () => {
      await new Promise((resolve) => setTimeout(resolve, 0.4 * timeoutMs));
      return { status: 200, text: async () => '{"ids":["1"]}' };
    };
    const { next } = createClient({ urls: URLS[0], fetch, timeoutMs }).versions("inbox");
    const calls = Promise.allSettled(Array.from({ length: 300 }, (_, index) => next(`user:${index}`)));
    await vi.advanceTimersByTimeAsync(2 * timeoutMs);
    expect((await calls).filter(({ reason }) => reason)).toEqual([]);
  });

  test("serials and versions share only with the same parts or key", async () => {
    const { client, hapax, counts } = connect();
    hapax.serial("products", { pattern: "{brand}-{seq:3}", parts: { brand: { width: 2 } } });
    hapax.versions("inbox");
    const serials = ["AB", "CD", "AB"].map((brand) => client.serial("products").next({ parts: { brand } }));
    expect(await Promise.all(serials)).toEqual(["AB-001", "CD-001", "AB-002"]);
    expect(counts()).toEqual([2, 1]);
    const inbox = client.versions("inbox", { as: "number" });
    expect([await inbox.next("a/../?é\ud800"), await inbox.take("a/../?é\ud800", 2)]).toEqual([1, [2, 3]]);
    for (const key of ["", "k".repeat(1025), "k".repeat(100_000), 42n, undefined]) {
      await expect(inbox.next(key)).rejects.toMatchObject({ code: "INVALID_OPTION" });
    }
    await expect(inbox.next(42)).rejects.toThrow("The key is 42");
  });
});

describe("failover", () => {
  test.each([
    ["refuses the connection", refuse],
    ["never answers", () => new Promise(() => {})],
    ["never ends its body", async () => new Response(new ReadableStream())],
    ["is behind a failing proxy", async () => new Response("<h1>Bad gateway</h1>", { status: 502 })],
    ["gives too few IDs", async () => Response.json({ ids: [] })],
    ["gives numbers", async () => Response.json({ ids: [1] })],
    ["is busy", async () => Response.json({ error: { code: "BUSY", message: "Later." } }, { status: 503 })],
  ])("a server that %s is left for another, which is kept", async (_, fail) => {
    const { client, network } = connect({ timeoutMs: 2000 });
    network.pass = (send, { port }) => (port === network.requests[0].port ? fail() : send());
    const { next } = client.sequence("sequence");
    expect([await next(), await next()]).toEqual(["1", "2"]);
    const [bad, ...others] = network.requests.map(({ port }) => port);
    expect(others).not.toContain(bad);
  });

  test("a reply that is lost leaves a gap, and no duplicate", async () => {
    const { client, network } = connect();
    network.pass = (send) => (network.requests.length % 2 === 1 ? send().then(refuse) : send());
    const { take } = client.sequence("sequence");
    expect([await take(2), await take(2)].flat()).toEqual(["3", "4", "7", "8"]);
  });

  test("with no server, a call fails at its deadline, after few tries", async () => {
    const { client, network } = connect({ timeoutMs: 500 });
    network.pass = refuse;
    const error = await client
      .snowflake("snowflake")
      .next()
      .catch((failure) => failure);
    expect(error).toMatchObject({ name: "HapaxError", code: "STORE_UNAVAILABLE", retryable: true });
    expect(error.message).toMatch(/localhost:\d failed: connect ECONNREFUSED/);
    expect(new Set(network.requests.map(({ port }) => port)).size).toBe(3);
    expect(network.requests.length).toBeLessThan(40);
  });

  test("the caller's own mistake is not tried again", async () => {
    const { client, counts } = connect({ token: ISSUE }, { tokens: TOKENS });
    await expect(client.sequence("nothing").next()).rejects.toMatchObject({ code: "UNKNOWN_GENERATOR" });
    expect(counts()).toEqual([1]);
    const stranger = connect({ token: "wrong-token" }, { tokens: TOKENS }).client;
    await expect(stranger.sequence("sequence").next()).rejects.toMatchObject({
      code: "STORE_DENIED",
      retryable: false,
    });
  });
});

describe("a local sequence", () => {
  test("rides out the loss of every server until its block ends", async () => {
    const { client, network, post } = connect({ timeoutMs: 500 });
    const local = client.sequence("sequence", { local: true });
    await local.ready();
    network.pass = refuse;
    expect([local.nextSync(), await local.next(), ...(await local.take(98))]).toEqual(countFrom(1, 100));
    await expect(local.next()).rejects.toMatchObject({ code: "STORE_UNAVAILABLE" });
    expect((await post("/v1/ids/sequence")).body.ids).toEqual(["101"]);
    network.pass = (send) => send();
    await expect.poll(() => local.next().catch(() => {}), { timeout: 20_000 }).toBe("102");
  });

  test("issues a short sequence to its end, and is refused for strict order", async () => {
    const { client, hapax } = connect();
    hapax.sequence("few", { start: 10, step: 10, max: 30 });
    hapax.sequence("strict", { order: "strict" });
    const { next } = client.sequence("few", { local: true, as: "bigint" });
    expect([await next(), await next(), await next()]).toEqual([10n, 20n, 30n]);
    await expect(next()).rejects.toMatchObject({ code: "EXHAUSTED" });
    await expect(client.sequence("strict", { local: true }).next()).rejects.toThrow(/strict order/);
  });
});

test("9007199254740993 is exact, and refused as a number", async () => {
  const { client, hapax } = connect();
  hapax.sequence("..", { start: "9007199254740993" });
  expect(await client.sequence("..").next()).toBe("9007199254740993");
  expect(await client.sequence("..", { as: "bigint" }).next()).toBe(9007199254740994n);
  expect(await client.sequence("..", { local: true }).next()).toBe("9007199254740995");
  for (const local of [false, true]) {
    await expect(client.sequence("..", { as: "number", local }).next()).rejects.toThrow(/2\^53 - 1/);
  }
});

test("close finishes the calls that wait, and refuses later ones", async () => {
  const { client, network } = connect();
  const gate = holdReplies(network);
  const { next } = client.sequence("sequence");
  const [waiting, closed] = [next(), client.close()];
  await expect(next()).rejects.toMatchObject({ code: "CLOSED" });
  gate.release();
  expect([await waiting, await closed]).toEqual(["1", undefined]);
});

test.each([
  [{ urls: [] }, /urls/],
  [{ urls: "localhost:4272" }, /"localhost:4272".*http:\/\//],
  [{ urls: "http://app:hunter2@localhost" }, /no credentials/],
  [{ urls: "app:hunter2@localhost" }, /no credentials/],
  [{ urls: URLS, token: "hunter2\n" }, /token is not valid/],
  [{ url: URLS[0] }, /Did you mean "urls"/],
])("%j is refused, with no secret shown", (options, message) => {
  expect(() => createClient(options)).toThrow(message);
  expect(() => createClient(options)).not.toThrow(/hunter2/);
});

test("it needs a fetch, and no URL.canParse, which some runtimes with one lack", () => {
  onTestFinished(() => vi.unstubAllGlobals());
  vi.stubGlobal("URL", Object.assign(class extends URL {}, { canParse: undefined }));
  vi.stubGlobal("fetch", undefined);
  expect(() => createClient({ urls: URLS, fetch: vi.fn() })).not.toThrow();
  expect(() => createClient({ urls: URLS })).toThrow("fetch is undefined: give a function.");
});

test("a script that uses a real server and never closes its client ends by itself", async () => {
  const { url } = await serveForTest();
  const lines = await runScript(`
    const client = (await import("hapax-id/client")).createClient({ urls: "${url}/" });
    console.log(await client.sequence("sequence").next(), await client.sequence("sequence", { local: true }).next());`);
  expect(lines).toEqual(["1 2"]);
});

test("it bundles for a browser, with nothing of Node or of the server", async () => {
  const options = { entryPoints: ["src/client/index.ts"], bundle: true, platform: "browser", write: false };
  const { metafile } = await build({ ...options, metafile: true, logLevel: "silent" });
  expect(Object.keys(metafile.inputs).filter((path) => /^src\/(server|stores)|zod|hono/.test(path))).toEqual([]);
});
