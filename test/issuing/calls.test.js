// What a call is given is used, refused, or plainly somebody else's.
import { describe, expect, onTestFinished, test } from "vitest";
import { createClient } from "../../src/client/index.js";
import { localSnowflake } from "../../src/index.js";
import { mount } from "../server/support.js";
import { createStage, withCode } from "../support/stage.js";

/** Every call that takes options, as a function of them. */
async function allCalls() {
  const { hapax, handler } = mount();
  const client = createClient({ urls: ["http://localhost"], fetch: (url, init) => handler(new Request(url, init)) });
  onTestFinished(() => client.close());
  const generators = {
    snowflake: hapax.snowflake("app"),
    sequence: hapax.sequence("orders"),
    serial: hapax.serial("tickets", { pattern: "T{seq:6}" }),
    versions: hapax.versions("inbox"),
    localSnowflake: localSnowflake({ worker: 1 }),
    "client's snowflake": client.snowflake("app"),
    "client's sequence": client.sequence("orders"),
    "client's local sequence": client.sequence("orders", { local: true }),
    "client's serial": client.serial("tickets"),
    "client's versions": client.versions("inbox"),
  };
  await hapax.ready();
  await generators["client's local sequence"].ready();
  const calls = { open: (options) => hapax.open("app", options), ready: hapax.ready };
  for (const [name, generator] of Object.entries(generators)) {
    const key = name.endsWith("versions") ? ["ada"] : [];
    const before = { next: key, take: [...key, 2], nextSync: [], prefetch: [2], ready: [] };
    for (const [method, args] of Object.entries(before)) {
      if (generator[method]) calls[`${name} ${method}`] = async (options) => generator[method](...args, options);
    }
  }
  expect(Object.keys(calls)).toHaveLength(34);
  return { generators, calls: Object.entries(calls) };
}

test.each([
  "key",
  "idempotencyKey",
  "fields",
  "scope",
  "tenant_id",
  "singal",
  "Signal",
  "part",
  "count",
  "timeoutMs",
  "timestamp",
])("every call refuses the option %s", async (key) => {
  for (const [name, call] of (await allCalls()).calls) {
    await expect(call({ [key]: "x" }), name).rejects.toEqual(withCode("INVALID_OPTION", key));
  }
});

test("only a serial's next and take have parts", async () => {
  for (const [name, call] of (await allCalls()).calls) {
    if (/serial (next|take)/.test(name)) await call({ parts: {} });
    else await expect(call({ parts: {} }), name).rejects.toEqual(withCode("INVALID_OPTION", '"parts"'));
  }
});

test("a refused call takes no number", async () => {
  const { sequence } = (await allCalls()).generators;
  const before = Number(await sequence.next());
  await expect(sequence.next({ key: "a" })).rejects.toEqual(withCode("INVALID_OPTION"));
  expect(await sequence.next()).toBe(String(before + 1));
});

test.each([
  ["was given a string", "shop-7"],
  ["was given a bare signal", new AbortController().signal],
  ['has no option "customer"', { customer: "shop-7" }],
])("a call that %s is refused, and the value is not shown", async (what, given) => {
  const { next } = createStage().start().sequence("orders");
  const { code, message } = await next(given).catch((error) => error);
  expect([code, message.includes(what), message.includes("shop-7")]).toEqual(["INVALID_OPTION", true, false]);
  expect(await next()).toBe("1");
});

describe("a function that is passed on alone", () => {
  class Entity {
    key = "a";
    scope = "b";
  }

  test.each([
    ["a Request", () => new Request("http://localhost/")],
    ["an ORM's entity", () => new Entity()],
    ["an option that is undefined", () => ({ scope: undefined })],
    ["null", () => null],
  ])("takes %s", async (_, make) => {
    for (const [name, call] of (await allCalls()).calls) await expect(call(make()), name).resolves.not.toBeNull();
  });

  test("heeds the signal of a Request", async () => {
    const request = new Request("http://localhost/", { signal: AbortSignal.abort("gone") });
    for (const [name, call] of (await allCalls()).calls) {
      if (!name.endsWith("nextSync")) await expect(call(request), name).rejects.toBe("gone");
    }
  });

  test("maps rows, whatever their columns", async () => {
    const rows = [{ key: 1, scope: "a", count: 2 }, { fields: [] }, "text"];
    for (const [name, { next, nextSync }] of Object.entries((await allCalls()).generators)) {
      if (name.endsWith("versions")) expect(await Promise.all(["a", "b"].map(next)), name).toHaveLength(2);
      else expect(new Set(await Promise.all(rows.map(next))).size, name).toBe(3);
      if (nextSync) expect(new Set(rows.map(nextSync)).size, name).toBe(3);
    }
  });
});
