import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { createAdmin } from "../../src/admin/index.js";
import { raise } from "../../src/admin/raise.js";
import { createClient } from "../../src/client/index.js";
import { registryOf } from "../../src/issuing/index.js";
import { memoryStore } from "../../src/testing/index.js";
import { bearer, ISSUE, isRising, mount, SCOPED, TOKENS } from "./support.js";

const NOW = Date.UTC(2026, 5, 1);
const TICK = NOW - Date.UTC(2025, 0, 1);

afterEach(() => vi.useRealTimers());

/** The wall clock stands at NOW, until `pass` moves it. */
function mountAtNow(declared = {}, options = {}) {
  vi.useFakeTimers({ toFake: ["Date"], now: NOW });
  const mounted = mount(options);
  const ids = mounted.hapax.snowflake("app", declared);
  const ask = async (body = {}, init = {}) => (await mounted.post("/v1/windows/app", { body, ...init })).body;
  return { ...mounted, ids, ask, pass: (ms) => vi.setSystemTime(Date.now() + ms) };
}

describe("the route", () => {
  test("a window is a worker of its own from now on, and the status shows its holder", async () => {
    const { ask, get, ids } = mountAtNow();
    expect(await ask({ holder: "web-1:77" })).toEqual({
      ...{ base: "0", tickStep: "4194304", step: "1", perTick: 4096, tickMs: 1 },
      ...{ nowTick: TICK, firstTick: TICK, lastTick: TICK + 15_000, spareTicks: 5000 },
    });
    expect((await ask()).base).toBe("4096");
    expect(BigInt(await ids.next()) & 0x3ff000n).toBe(8192n);
    expect((await get("/v1/generators/app")).body.store.held[0].holder).toBe("web-1:77 (client)");
  });

  test("extend keeps the worker once, and starts above its ceiling", async () => {
    const { ask, pass } = mountAtNow();
    const { base, lastTick } = await ask();
    pass(3000);
    const extend = { base, lastTick };
    expect(await ask({ extend })).toMatchObject({ base, firstTick: lastTick + 1, lastTick: TICK + 18_000 });
    expect(await ask({ extend, aboveTick: TICK + 3500 })).toMatchObject({ base: "4096", firstTick: TICK + 3501 });
  });

  test("nothing that a client says moves a ceiling past the usual window", async () => {
    const { ask } = mountAtNow();
    const { base, lastTick } = await ask({ aboveTick: TICK + 14_000 });
    expect(lastTick).toBe(TICK + 15_000);
    for (const body of [{ extend: { base, lastTick } }, { aboveTick: lastTick }, { aboveTick: 2 ** 53 - 1 }])
      expect((await ask(body)).error).toMatchObject({ code: "RESERVATION_SPENT", retryable: true });
  });

  test("extend cannot name a worker with other fields, or bits that are no worker's", async () => {
    const layout = "time:41,datacenter:2,worker:8,sequence:12";
    const { ask, pass } = mountAtNow({ layout, fields: { datacenter: 1 } });
    const { base, lastTick } = await ask({ fields: { datacenter: 2 } });
    expect(base).toBe(String(2 << 20));
    pass(1000);
    expect((await ask({ extend: { base, lastTick } })).base).toBe(String(1 << 20));
    const odd = { extend: { base: String((2 << 20) + 1), lastTick }, fields: { datacenter: 2 } };
    expect((await ask(odd)).base).toBe(String((2 << 20) + 4096));
  });

  test("a window starts above a floor, also when it extends one", async () => {
    const { ask, hapax } = mountAtNow();
    const { base, lastTick } = await ask();
    await raise(registryOf(hapax), "app", { to: new Date(NOW + 60_000) });
    expect(await ask({ extend: { base, lastTick } })).toMatchObject({ base, firstTick: TICK + 60_001 });
  });

  test("after a split, extend does not keep a worker that is another site's", async () => {
    const { ask, pass, store } = mountAtNow();
    const [, { base, lastTick }] = [await ask(), await ask()];
    expect(base).toBe("4096");
    await createAdmin({ store }).split({ to: [memoryStore()], apply: true });
    pass(1000);
    expect(Number((await ask({ extend: { base, lastTick } })).base) % 8192).toBe(0);
  });

  test("one bad reading of the store's clock does not throw a client ahead", async () => {
    const { ask, store } = mountAtNow();
    await ask();
    store.now = async () => NOW + 365 * 86_400_000;
    expect((await ask()).nowTick).toBeLessThan(TICK + 120_000);
  });

  test("a machine that loops gets a part of the workers, and stops neither renewals nor other machines", async () => {
    const { ask, pass } = mountAtNow({ workers: "0-7" });
    const replies = await Promise.all(Array.from({ length: 8 }, (_, pid) => ask({ holder: `loop:${pid}` })));
    const granted = replies.filter(({ base }) => base);
    expect(new Set(granted.map(({ base }) => base)).size).toBe(4);
    expect(replies.find(({ error }) => error).error.message).toMatch(/given 4 of the 8 workers/);
    pass(1000);
    const { base, lastTick } = granted[0];
    expect((await ask({ holder: "loop:0", extend: { base, lastTick } })).base).toBe(base);
    expect(await ask({ holder: "other:1" })).toHaveProperty("base");
  });

  test("what the formula cannot give is refused, and so are other kinds and a token for other names", async () => {
    const { post, hapax } = mountAtNow({}, { tokens: TOKENS });
    hapax.snowflake("wide", { layout: "time:42,worker:10,sequence:12" });
    hapax.snowflake("sharded", { layout: "time:41,worker:5,shard:5,sequence:12", perCall: ["shard"] });
    const refusals = { wide: /64 bits/, sharded: /has perCall/, sequence: /only a snowflake/, uuidv7: /only a snow/ };
    for (const [name, reason] of Object.entries(refusals))
      expect((await post(`/v1/windows/${name}`, bearer(ISSUE))).body.error.message).toMatch(reason);
    expect((await post("/v1/windows/app", bearer(SCOPED))).status).toBe(403);
    expect((await post("/v1/windows/app")).status).toBe(401);
  });
});

describe("the JavaScript client", () => {
  function connect(declared, options) {
    const mounted = mount();
    const ids = mounted.hapax.snowflake("app", declared);
    const fetch = (url, init) => mounted.handler(new Request(url, init));
    const client = createClient({ urls: "http://localhost:1", fetch, onEvent() {}, ...options });
    onTestFinished(() => client.close());
    return { ids, client };
  }

  test.each([false, true])("issues in any layout, with its fields (serverless: %s)", async (serverless) => {
    const { ids, client } = connect({ layout: "time:38,sequence:6,site:3,worker:6", tickMs: 10 }, { serverless });
    const local = client.snowflake("app", { local: true, as: "number", fields: { site: 5 } });
    expect(local.nextSync).toThrow(expect.objectContaining({ code: "NOT_READY" }));
    const made = [...(await local.take(500)), local.nextSync(), await local.next()];
    expect(isRising(made)).toBe(true);
    expect(new Set(made.map((id) => id % 512))).toEqual(new Set([5 * 64]));
    expect(Math.abs(ids.decode(made[0]).time - Date.now())).toBeLessThan(60_000);
  });

  test("fields need local, and a closed client issues nothing", async () => {
    const { client } = connect();
    expect(() => client.snowflake("app", { fields: {} })).toThrow(/fields/);
    const { next } = client.snowflake("app", { local: true });
    await next();
    await client.close();
    await expect(next()).rejects.toMatchObject({ code: "CLOSED" });
  });
});
