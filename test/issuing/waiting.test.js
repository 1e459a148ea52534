// Calls end by their deadlines while nothing is granted, and outlast them while the store works through a burst.
import { describe, expect, test } from "vitest";
import { createStage, START, times, withCode } from "../support/stage.js";

const SHOPS = { pattern: "{shop}-{seq:6}", parts: { shop: { width: 5 } } };
const shop = (n) => ({ parts: { shop: String(n).padStart(5, "0") } });

const CALLS = {
  versions: (hapax, n) => hapax.versions("inbox", { sections: 256 }).next(`user:${n}`),
  texts: (hapax, n) => hapax.serial("shops", SHOPS).next(shop(n)),
  names: (hapax, n) => hapax.sequence(`s${n}`).next(),
};

/** Makes the store serve four calls at a time, as an adapter's connections do. Gives the most that it was asked. */
function limitConnections(stage, { registry }, callMs) {
  const { environment } = registry.runtime;
  const lanes = times(4, () => Promise.resolve());
  const load = { calls: 0, now: 0, most: 0 };
  for (const method of ["read", "swap"]) {
    const call = stage.store[method];
    stage.store[method] = async (...args) => {
      const lane = load.calls++ % lanes.length;
      load.most = Math.max(load.most, ++load.now);
      lanes[lane] = lanes[lane].then(() => new Promise((resolve) => environment.after(callMs, resolve)));
      await lanes[lane];
      load.now--;
      return call(...args);
    };
  }
  return load;
}

describe.each(Object.keys(CALLS))("with many %s", (what) => {
  test.each([
    ["is silent from the start", "isSilent", false],
    ["falls silent", "isSilent", true],
    ["refuses connections", "isCut", true],
  ])("each call ends by its deadline when the store %s, and nothing recovers", async (_, fault, isWarm) => {
    const stage = createStage();
    const hapax = stage.start({ timeoutMs: 200, blockLimit: 0 });
    if (isWarm) await Promise.all(times(300, (n) => CALLS[what](hapax, n)));
    hapax.process[fault] = true;
    const waits = [];
    for (let n = 0; n < 400; n++) {
      const since = stage.now;
      CALLS[what](hapax, n).catch(({ code }) => waits.push(`${code} after ${stage.now - since}`));
      await stage.pass(3);
    }
    await stage.pass(2000);
    expect(waits).toEqual(times(400, () => "STORE_UNAVAILABLE after 200"));
    expect(hapax.events).not.toContain("recovered");
    hapax.process[fault] = false;
    expect(await stage.finish(CALLS[what](hapax, 0))).toMatch(/\d$/);
  });
});

test("a call that can never be granted ends by its deadline beside a busy gate", async () => {
  const stage = createStage();
  await stage
    .start()
    .snowflake("full", { workers: [0, 0] })
    .ready();
  const hapax = stage.start({ timeoutMs: 200, latencyMs: 5 });
  const refused = hapax.snowflake("full").next();
  const burst = Promise.all(times(1000, (n) => CALLS.names(hapax, n)));
  await expect(stage.finish(refused)).rejects.toEqual(withCode("NO_FREE_WORKER"));
  expect(stage.now - START).toBe(200);
  await stage.finish(burst);
});

describe.each([
  ["S6", "names"],
  ["S7", "texts"],
])("%s: a burst of new %s", (_, what) => {
  async function burst(count) {
    const stage = createStage();
    const hapax = stage.start({ timeoutMs: 200 });
    const load = limitConnections(stage, hapax, 1);
    const all = Promise.all(times(count, (n) => CALLS[what](hapax, n)));
    return { stage, hapax, load, all };
  }

  test("outlasts the deadline, with few calls in flight and linear work", async () => {
    const calls = [];
    for (const count of [1100, 2200]) {
      const { stage, load, all } = await burst(count);
      expect((await stage.finish(all)).filter((id) => /^(.*-0*)?1$/.test(id))).toHaveLength(count);
      expect(stage.now - START).toBeGreaterThan(400);
      expect(load.most).toBeLessThanOrEqual(32);
      calls.push(load.calls);
    }
    expect(calls[1] / calls[0]).toBeLessThan(2.5);
  });

  test("leaves a snowflake its renewals", async () => {
    const stage = createStage();
    const hapax = stage.start();
    await hapax.snowflake("app", { aheadMs: 600 }).ready();
    limitConnections(stage, hapax, 10);
    await stage.finish(Promise.all(times(500, (n) => CALLS[what](hapax, n))));
    expect(stage.now - START).toBeGreaterThan(2000);
    expect([hapax.status()[0].lagMs, hapax.events]).toEqual([0, []]);
  });

  test("is all given back by close, on a slow store", async () => {
    const stage = createStage();
    const hapax = stage.start({ timeoutMs: 1000 });
    for (let n = 0; n < 1000; n++) await CALLS[what](hapax, n);
    limitConnections(stage, hapax, 20);
    await stage.finish(hapax.close());
    const counts = [...(await stage.records()).values()].map((text) => JSON.parse(text).next).filter(Boolean);
    expect(counts).toEqual(times(1000, () => "2"));
  });
});

test("once a burst of texts is over, 1,024 of them are kept and the rest given back", async () => {
  const stage = createStage();
  const hapax = stage.start();
  await Promise.all(times(5000, (n) => CALLS.texts(hapax, n)));
  await stage.pass(0);
  expect(hapax.status()[0].inHand).toBe(1024 * 99);
  const counts = [...(await stage.records()).values()].map((text) => JSON.parse(text).next);
  expect(counts.filter((next) => next === "2")).toHaveLength(5000 - 1024);
});

describe("beyond 4,096 texts at once, calls wait for room", () => {
  function crowd(options) {
    const stage = createStage();
    const hapax = stage.start({ timeoutMs: 200, ...options });
    const { next, ready } = hapax.serial("shops", SHOPS);
    const burst = () => Promise.allSettled(times(4500, (n) => next(shop(n))));
    return { stage, hapax, next, ready, burst, members: hapax.registry.issuers.get("shops").pool.members };
  }

  test("and all are answered, also by a slow store and after close", async () => {
    const { stage, hapax, next, ready, burst, members } = crowd();
    await ready();
    const results = burst();
    expect(members.size).toBe(4096);
    const leaving = new AbortController();
    const left = next({ ...shop(9999), signal: leaving.signal });
    leaving.abort("gone");
    await expect(left).rejects.toBe("gone");
    hapax.process.latencyMs = 10;
    const closed = hapax.close();
    await stage.pass(1000);
    hapax.process.latencyMs = 0;
    await stage.finish(closed);
    expect((await results).filter(({ value }) => value?.endsWith("-000001"))).toHaveLength(4500);
  });

  test("and fail by their deadline in an outage, while a text in hand is served", async () => {
    const { stage, hapax, next, burst } = crowd();
    await next(shop(9999));
    hapax.process.isSilent = true;
    let results;
    burst().then((settled) => (results = settled));
    expect(await next(shop(9999))).toBe("09999-000002");
    await stage.pass(200);
    expect(results.filter(({ reason }) => reason?.code === "STORE_UNAVAILABLE")).toHaveLength(4500);
  });
});
