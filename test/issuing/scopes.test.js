import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { raise } from "../../src/admin/raise.js";
import { retire, unretire } from "../../src/admin/retire.js";
import { decodeScope, encodeScope } from "../../src/issuing/kinds/counting/scopes.js";
import { ACCEPTING, createStage, times, withCode } from "../support/stage.js";

const refused = (text) => withCode("INVALID_OPTION", text);
const TICKETS = { pattern: "{yyyy}-{MM}-{seq:5}", timeZone: "UTC", reset: "year", scoped: true };
const AWKWARD = [
  ...["a", "A", "a ", " a", "a/", "a/b", "/", ".", "..", "%", "%2F", "~", "~YQ", "a\n", "\0", "\x7f"],
  ...["\ud800", "\udc00", "\ufffd", "\u00e9", "e\u0301", "\u{1f600}".repeat(32), "/".repeat(128)],
];

describe("a scoped sequence", () => {
  test("counts for each scope, with no gap across processes", async () => {
    const stage = createStage();
    const one = stage.start().sequence("orders", { start: 1001, scoped: true });
    await one.ready();
    const other = stage.start().sequence("orders", { as: "number" });
    expect(await one.next({ scope: "a" })).toBe("1001");
    expect(await other.next({ scope: "a" })).toBe(1002);
    expect(await other.take(2, { scope: "b" })).toEqual([1001, 1002]);
    expect(await one.next({ scope: "a" })).toBe("1003");
    expect(await stage.record("def/orders")).toMatchObject({
      format: 2,
      definition: { scoped: true, order: "strict" },
    });
    expect(await stage.record("sequence/orders/a")).toMatchObject({ next: "1004" });
  });

  test("with blocks gives back each scope's rest", async () => {
    const stage = createStage();
    const hapax = stage.start();
    const orders = hapax.sequence("orders", { scoped: true, order: "blocks" });
    await Promise.all(["a", "a", "b"].map((scope) => orders.next({ scope })));
    expect(hapax.status()).toMatchObject([{ state: "ready", inHand: 197 }]);
    await hapax.close();
    expect((await stage.record("sequence/orders/a")).next).toBe("3");
    await expect(orders.next({ scope: "a" })).rejects.toEqual(withCode("CLOSED"));
  });

  test("needs a scope, whether or not the process knows yet that it is scoped", async () => {
    const stage = createStage();
    await stage.start().sequence("orders", { scoped: true }).ready();
    const hapax = stage.start();
    const orders = hapax.sequence("orders");
    const [first, ready] = [orders.next(), orders.ready()];
    await expect(first).rejects.toEqual(refused("a count for each scope"));
    await ready;
    await expect(orders.take(2)).rejects.toEqual(refused("a count for each scope"));
    expect(() => orders.nextSync()).toThrow("take(count, { scope })");
    expect(() => orders.nextSync({ scope: "a" })).toThrow("take(count, { scope })");
    await expect(orders.prefetch(5, { scope: "a" })).rejects.toEqual(refused("take(count, { scope })"));
    expect(await orders.next({ scope: "a" })).toBe("1");
    expect(hapax.status()).toMatchObject([{ state: "ready" }]);
    expect(await stage.record("sequence/orders")).toBeNull();
  });

  test("runs out in one scope alone, until max is raised", async () => {
    const stage = createStage();
    const orders = stage.start().sequence("orders", { scoped: true, max: 2 });
    await orders.take(2, { scope: "a b" });
    await expect(orders.next({ scope: "a b" })).rejects.toEqual(withCode("EXHAUSTED", 'The scope "a b" of "orders"'));
    expect(await orders.next({ scope: "c" })).toBe("1");
    await stage.start().sequence("orders", { max: 3 }).ready();
    expect(await orders.next({ scope: "a b" })).toBe("3");
  });

  test("keeps few scopes in memory, and does not repeat a forgotten one's numbers after a restore", async () => {
    const stage = createStage();
    const hapax = stage.start(ACCEPTING);
    const orders = hapax.sequence("orders", { scoped: true });
    await orders.next({ scope: "first" });
    const backup = await stage.records();
    await orders.next({ scope: "first" });
    await Promise.all(times(1100, (index) => orders.next({ scope: `shop-${index}` })));
    await stage.restore(backup);
    expect(await orders.next({ scope: "first" })).toBe("3");
    expect(hapax.events).toContain("store-rewound");
  });

  test("cannot have a counter", () => {
    const counter = { reserve: async () => [] };
    const orders = createStage().start().sequence("orders", { scoped: true, counter });
    return expect(orders.ready()).rejects.toEqual(refused("a counter is one count"));
  });
});

describe.each([
  ["sequence", {}, ["1", "2"]],
  ["serial", { pattern: "T{seq:2}" }, ["T01", "T02"]],
])("a %s", (kind, options, [first, second]) => {
  test("tells every scope from every other", async () => {
    const stage = createStage();
    const ids = stage.start()[kind]("n".repeat(128), { ...options, scoped: true });
    expect(await Promise.all(AWKWARD.map((scope) => ids.next({ scope })))).toEqual(AWKWARD.map(() => first));
    for (const key of (await stage.records()).keys()) expect(key).toMatch(/^[!-~]{1,512}$/);
  });

  test.each([[""], [7], [null], [{}], ["x".repeat(129)], ["\u00e9".repeat(65)]])("refuses the scope %j", (scope) => {
    const ids = createStage()
      .start()
      [kind]("ids", { ...options, scoped: true });
    return expect(ids.next({ scope })).rejects.toEqual(refused("1 to 128 bytes"));
  });

  test("that is not scoped refuses a scope, and such a call does not create it", async () => {
    const stage = createStage();
    const ids = stage.start()[kind]("ids", options);
    await expect(ids.next({ scope: "a" })).rejects.toEqual(refused("is not scoped"));
    expect(await stage.record("def/ids")).toBeNull();
    expect(await ids.next()).toBe(first);
    await expect(ids.take(1, { scope: "a" })).rejects.toEqual(refused("is not scoped"));
  });

  test("cannot become scoped, or cease to be", async () => {
    const stage = createStage();
    const hapax = stage.start();
    await hapax[kind]("plain", { ...options, scoped: false }).ready();
    await hapax[kind]("scoped", { ...options, scoped: true }).ready();
    const before = await stage.records();
    expect(await stage.record("def/plain")).toMatchObject({ format: 1 });
    expect(before.get("def/plain")).not.toContain("scoped");
    expect(() => hapax[kind]("plain", { scoped: true })).toThrow("scoped is not set, and cannot be added");
    const declare = (name, scoped) => stage.start()[kind](name, { scoped });
    await expect(declare("plain", true).next({ scope: "a" })).rejects.toEqual(withCode("DEFINITION_MISMATCH"));
    await expect(declare("scoped", false).next()).rejects.toEqual(withCode("DEFINITION_MISMATCH"));
    expect(await stage.records()).toEqual(before);
    await declare("plain", false).ready();
  });

  test("passed to map takes a row's scope only if it is scoped", async () => {
    const hapax = createStage().start();
    const rows = [{ scope: "a" }, { scope: "b" }];
    expect(await Promise.all(rows.map(hapax[kind]("plain", options).next))).toEqual([first, second]);
    expect(await Promise.all(rows.map(hapax[kind]("each", { ...options, scoped: true }).next))).toEqual([first, first]);
  });
});

test("a scope's share of a key gives the scope back", () => {
  const unit = fc.oneof(
    fc.string({ unit: "binary", maxLength: 1 }),
    fc.constantFrom("\ud800", "\udfff", "/", "~", "a"),
  );
  const scopes = fc.string({ unit, minLength: 1, maxLength: 32 }).filter(Boolean);
  fc.assert(
    fc.property(scopes, (scope) => {
      expect(encodeScope(scope)).toMatch(/^[!-.0-~]{1,172}$/);
      expect(decodeScope(encodeScope(scope))).toBe(scope);
    }),
    { numRuns: 1000 },
  );
  const text = "caf\u00e9 \u65e5\u{1f600}?";
  expect(encodeScope(text)).toBe(`~${Buffer.from(text).toString("base64url")}`);
});

describe("a serial's periods", () => {
  test("a yearly count goes on through the months, in whatever order times come", async () => {
    const stage = createStage();
    const tickets = stage.start().serial("tickets", TICKETS);
    const texts = [];
    for (const time of ["2026-03-31", "2027-01-01", "2026-12-31T23:59:59Z", undefined, new Date("2027-06-01")]) {
      texts.push(await tickets.next({ scope: "a", time }));
    }
    expect(texts).toEqual(["2026-03-00001", "2027-01-00001", "2026-12-00002", "2026-01-00003", "2027-06-00002"]);
    expect(await tickets.next({ scope: "b" })).toBe("2026-01-00001");
    expect(await stage.record("serial/tickets/a/2026-01-01")).toMatchObject({ next: "4" });
  });

  test("each fiscal year starts at start, and grows", async () => {
    const options = { pattern: "{fy}{fy+1}/{seq:2+}", timeZone: "Asia/Kolkata", fiscalYearStart: "04-01", start: 99 };
    const bills = createStage().start().serial("bills", options);
    expect(await bills.take(2, { time: "2026-03-31" })).toEqual(["2526/99", "2526/100"]);
    expect(await bills.next({ time: "2026-03-31T18:30:00Z" })).toBe("2627/99");
    expect(bills.parse("2526/100")).toMatchObject({ seq: 100, date: { fy: 25, "fy+1": 26 } });
  });

  test("a full counter names its scope", async () => {
    const ids = createStage().start().serial("ids", { pattern: "A/{seq:1}", scoped: true });
    await expect(ids.take(10, { scope: "x/y" })).rejects.toEqual(withCode("EXHAUSTED", '"A/" in the scope "x/y"'));
  });

  test("a time is refused where it would have no effect, and a row's is passed over", async () => {
    const hapax = createStage().start();
    await expect(hapax.serial("a", { pattern: "{seq:2}" }).next({ time: "2026-01-01" })).rejects.toEqual(
      refused("no date"),
    );
    const dated = hapax.serial("b", { pattern: "{yyyy}-{seq:2}", timeZone: "UTC" });
    expect(await Promise.all([{ time: "2020-01-01" }].map(dated.next))).toEqual(["2026-01"]);
  });

  test.each([[{ reset: "year" }], [{ start: 5 }], [{ reset: "fiscal-year", fiscalYearStart: "01-01" }]])(
    "%j cannot be added to an old name",
    async (added) => {
      const stage = createStage();
      await stage.start().serial("old", { pattern: "{yyyy}-{seq:2}", timeZone: "UTC", start: 1 }).next();
      await expect(stage.start().serial("old", added).next()).rejects.toEqual(withCode("DEFINITION_MISMATCH"));
      await stage.start().serial("old", { start: 1 }).ready();
      expect(await stage.record("def/old")).toMatchObject({ format: 1, revision: 1 });
    },
  );

  test("a scoped pattern whose keys could pass 512 bytes is refused at once", () => {
    const declare = () =>
      createStage()
        .start()
        .serial("wide", { pattern: `${"\u65e5".repeat(67)}{seq:2}`, scoped: true });
    expect(declare).toThrow("201 bytes");
  });
});

describe("raising", () => {
  test("one scope leaves the others, and all scopes leaves those that the store does not know", async () => {
    const hapax = createStage().start();
    const orders = hapax.sequence("orders", { scoped: true, step: 10 });
    const nextOf = (...scopes) => Promise.all(scopes.map((scope) => orders.next({ scope })));
    await nextOf("a", "b/c");
    await raise(hapax.registry, "orders", { to: 500, scope: "a" });
    expect(await nextOf("a", "b/c")).toEqual(["501", "11"]);
    const { message } = await raise(hapax.registry, "orders", { above: 100, allScopes: true });
    expect(message).toContain("A scope that it does not know");
    expect(await nextOf("a", "b/c", "new")).toEqual(["511", "101", "1"]);
  });

  test("a serial moves the period of the text, also in a scope that has only other periods", async () => {
    const hapax = createStage().start();
    const tickets = hapax.serial("tickets", TICKETS);
    await tickets.next({ scope: "a b", time: "2025-05-05" });
    await raise(hapax.registry, "tickets", { above: "2026-07-00040", allScopes: true });
    await raise(hapax.registry, "tickets", { above: "2026-02-00007", scope: "c" });
    expect(await tickets.next({ scope: "a b" })).toBe("2026-01-00041");
    expect(await tickets.next({ scope: "a b", time: "2025-05-05" })).toBe("2025-05-00002");
    expect(await tickets.next({ scope: "c" })).toBe("2026-01-00008");
  });

  test("must say which scopes, and only of a scoped name", async () => {
    const hapax = createStage().start();
    await hapax.sequence("each", { scoped: true }).ready();
    await hapax.sequence("plain").ready();
    for (const target of [{}, { scope: "a", allScopes: true }]) {
      await expect(raise(hapax.registry, "each", { to: 5, ...target })).rejects.toEqual(refused("Give either"));
    }
    await expect(raise(hapax.registry, "plain", { to: 5, allScopes: true })).rejects.toEqual(refused("not scoped"));
  });
});

test.each([
  ["sequence", { scoped: true }, { scope: "a/b" }],
  ["serial", TICKETS, { scope: "a/b" }],
  ["code", { length: 6 }, undefined],
])("a seal reaches the records of a %s with %j", async (kind, options, call) => {
  const stage = createStage();
  const ids = stage.start({ blockLimit: 0 })[kind]("ids", options);
  const first = await ids.next(call);
  expect(await retire(stage.start().registry.records, "ids")).toMatchObject({ records: 1 });
  await expect(ids.next(call)).rejects.toEqual(withCode("SEALED"));
  await expect(ids.next(call && { scope: "new" })).rejects.toEqual(withCode("SEALED"));
  await unretire(stage.start().registry.records, "ids");
  expect(await ids.next(call)).not.toBe(first);
  expect(await stage.record("def/ids")).toMatchObject({ format: 2 });
});
