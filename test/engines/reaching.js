// What etcd, ZooKeeper, Consul and MongoDB must all do beyond conformance.
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { inspect } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { HapaxError } from "../../src/errors.js";
import { deadline, listed } from "../../src/testing/conformance/trial.js";
import { startProxy } from "../support/proxy.js";
import { raceThrough } from "../support/race.js";
import { runScript } from "../support/script.js";
import { freePort, HOST, waitFor } from "../support/servers/base.js";
import { hostsOf } from "../support/servers/cluster.js";

export { deadline };

/** Opens a store, and closes it when the test ends. */
export async function opened(store) {
  onTestFinished(() => store.close());
  await store.open(deadline());
  return store;
}

export function findingsOf(store) {
  return store.open(deadline()).finally(() => store.close());
}

export async function expectToWork(store) {
  const key = `works/${randomUUID()}`;
  await opened(store);
  expect(await store.swap(key, undefined, "1", deadline())).toBe(true);
  expect(await store.swap(key, "1", "2", deadline())).toBe(true);
  expect(await store.read(key, deadline())).toBe("2");
  expect(await listed(store, key)).toEqual([[key, "2"]]);
}

/** Neither the error nor anything attached to it may show `secret`. */
export async function expectDenied(call, pattern, secret) {
  const error = await call.catch((thrown) => thrown);
  expect(error).toMatchObject({ code: "STORE_DENIED", message: expect.stringMatching(pattern) });
  if (secret) expect(inspect(error, { depth: null })).not.toContain(secret);
}

export async function proxyTo(server) {
  const proxy = await startProxy(server.port);
  onTestFinished(() => proxy.stop());
  return proxy;
}

/** `urlOf(hosts)` gives a URL that ends where another query parameter may be appended. */
export function testReaching({ server, createStore, urlOf }) {
  const url = () => urlOf(hostsOf([server()]));

  test("systems with different prefixes share no record", async () => {
    const stores = [createStore(url()), createStore(`${url()}prefix=a`), createStore(url(), { prefix: ".." })];
    for (const [index, store] of stores.entries()) {
      expect(await (await opened(store)).swap("def/..", undefined, `${index}`, deadline())).toBe(true);
    }
    for (const [index, store] of stores.entries())
      expect(await listed(store, "def/")).toEqual([["def/..", `${index}`]]);
    expect(await (await opened(createStore(url(), { prefix: "a" }))).read("def/..", deadline())).toBe("1");
  });

  test("a swap compares values, however often the record was written in between", async () => {
    const stores = await Promise.all([1, 2, 3, 4].map(() => opened(createStore(url()))));
    await stores[0].swap("steady", undefined, "same", deadline());
    for (let round = 0; round < 5; round++) {
      const outcomes = await Promise.all(stores.map((store) => store.swap("steady", "same", "same", deadline())));
      expect(outcomes).toEqual([true, true, true, true]);
    }
  });

  test("its clock is within a second of the server's", async () => {
    const store = await opened(createStore(url()));
    const before = Date.now();
    const now = await store.now(deadline());
    expect(now).toBeGreaterThan(before - 1000);
    expect(now).toBeLessThan(Date.now() + 1000);
  });

  test("an unreachable server is named", async () => {
    const hosts = `${HOST}:${await freePort()}`;
    await expect(findingsOf(createStore(urlOf(hosts)))).rejects.toThrow(`ECONNREFUSED ${hosts}`);
  });

  test("it connects at open, and close ends its connections", async () => {
    const proxy = await proxyTo(server());
    const store = createStore(urlOf(hostsOf([proxy])));
    await expectToWork(store);
    expect(proxy.connections()).toBeGreaterThan(0);
    await store.close();
    await waitFor("the connections to end", () => proxy.connections() === 0, 10_000);
  });

  test("a script that never closes its store ends, though a timer keeps using it", async () => {
    const lines = await runScript(`
      const store = await storeFromUrl(${JSON.stringify(url())});
      await store.open(signal);
      setInterval(() => store.read("idle", signal), 900).unref();
      await new Promise((resolve) => setTimeout(resolve, 1000));
      console.log(await store.swap("idle", undefined, "1", signal), await store.read("idle", signal));`);
    expect(lines).toEqual(["true 1"]);
  });

  test("racing processes issue no duplicate while the server is killed and restarted", async () => {
    const { failures } = await raceThrough(() => server().restart(), { url: url(), onTestFinished });
    expect(failures.snowflake).toEqual([]);
  });
}

/** For the engines whose endpoints and TLS are Hapax's own work. `server()` must have TLS. */
export function testEndpoints({ server, createStore, scheme }) {
  test("it passes over endpoints that are down or silent", async () => {
    const silent = await proxyTo(server());
    silent.goSilent();
    await expectToWork(createStore(`${scheme}://${hostsOf([{ port: await freePort() }, silent, server()])}`));
  });

  test("it leaves an endpoint that stops, or goes silent, while in use", async () => {
    const [first, second] = [await proxyTo(server()), await proxyTo(server())];
    const store = await opened(createStore({ endpoints: hostsOf([first, second, server()]).split(",") }));
    await first.stop();
    await waitFor("a swap", () => store.swap("moving", undefined, "1", deadline()));
    second.goSilent();
    const late = new AbortController();
    setTimeout(() => late.abort(new HapaxError("STORE_UNAVAILABLE", "Too late.")), 300);
    await expect(store.swap("moving", "1", "2", late.signal)).rejects.toThrow("Too late.");
    expect(await store.swap("moving", "1", "2", deadline())).toBe(true);
  });

  test("a path keeps the records in a folder of their own", async () => {
    const store = await opened(createStore(`${server().url}/apps/shop/`));
    expect(await store.swap("placed", undefined, "1", deadline())).toBe(true);
    const same = await opened(createStore({ endpoints: [hostsOf([server()])], path: "apps/shop" }));
    expect(await listed(same, "")).toEqual([["placed", "1"]]);
    expect(await (await opened(createStore(server().url))).read("placed", deadline())).toBeUndefined();
  });

  test("TLS works with a private authority and a client certificate", async () => {
    const { ca, cert, key } = server().certificates;
    const query = new URLSearchParams({ ca, cert, key });
    await expectToWork(createStore(`${scheme}s://localhost:${server().securePort}?${query}`));
    await expectToWork(createStore(`${scheme}s://${HOST}:${server().securePort}?${query}&servername=localhost`));
    // The certificate does not name the first of these.
    await expectToWork(
      createStore(`${scheme}s://${HOST}:${server().securePort},localhost:${server().securePort}?${query}`),
    );
    const tls = { ca: readFileSync(ca), cert: readFileSync(cert), key: readFileSync(key) };
    await expectToWork(createStore({ endpoints: [`localhost:${server().securePort}`], tls }));
  });

  test("TLS fails with another authority, another name, no client certificate or a missing file", async () => {
    const { ca, cert, key, otherCa } = server().certificates;
    const open = (query) =>
      findingsOf(createStore(`${scheme}s://localhost:${server().securePort}?${new URLSearchParams(query)}`));
    await expectDenied(open({ ca: otherCa, cert, key }), /not trusted.*add ca=FILE/);
    await expectDenied(open({ ca, cert, key, servername: "other.test" }), /another name.*other\.test/);
    await expect(open({ ca })).rejects.toThrow(`localhost:${server().securePort}`);
    const missing = { code: "INVALID_OPTION", message: expect.stringContaining("ENOENT") };
    await expect(open({ ca: `${ca}.gone` })).rejects.toMatchObject(missing);
  });
}
