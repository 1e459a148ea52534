// Slips in a declaration: refused before they are pinned, and kept from the name's other declarations.
import { describe, expect, test } from "vitest";
import { HapaxError } from "../../src/errors.js";
import { createStage, withCode } from "../support/stage.js";

function counterFrom(start, more = {}) {
  let next = start;
  async function reserve(count) {
    next += BigInt(count);
    return [{ first: next - BigInt(count), count, step: 1n }];
  }
  return { reserve, ...more };
}

/** A process whose events are kept whole. */
function listening(stage) {
  const told = [];
  return { told, hapax: stage.start({ onEvent: (event) => told.push(event) }) };
}

const definitions = async (stage) => [...(await stage.records()).keys()].filter((key) => key.startsWith("def/"));

describe("a counter with no identity", () => {
  test("is reported once, and one that has an identity is not", async () => {
    const { hapax, told } = listening(createStage());
    await hapax.sequence("named", { counter: counterFrom(1n, { identity: "custom:a" }) }).next();
    const nameless = hapax.sequence("nameless", { counter: counterFrom(1n) });
    for (const count of [1, 5000]) await nameless.take(count);
    expect(told).toEqual([
      { type: "store-risk", generator: "nameless", message: expect.stringContaining("Set its identity") },
    ]);
  });

  test("can be given one, once, and any other is then refused", async () => {
    const stage = createStage();
    const counter = counterFrom(1n);
    const running = stage.start().sequence("n", { counter });
    const open = (identity) => stage.start().sequence("n", { counter: { ...counter, identity } });
    expect(await running.next()).toBe("1");
    expect(await open("custom:a").next()).toBe("101");
    for (const identity of ["custom:b", undefined]) {
      await expect(open(identity).next()).rejects.toEqual(withCode("DEFINITION_MISMATCH", "custom:a"));
    }
    expect(await running.take(500)).toHaveLength(500);
  });
});

describe("a part's values", () => {
  const countries = (...values) => ({ pattern: "{c}-{seq:3}", parts: { c: { values } } });
  const of = (c) => ({ parts: { c } });

  test.each([
    ["the whole list", ["AD", "ACME", "MS"]],
    ["the new value alone", ["ms"]],
  ])("are added to by %s, and counts go on", async (_, values) => {
    const stage = createStage();
    const running = stage.start().serial("s", countries("AD", "ACME"));
    expect(await running.next(of("AD"))).toBe("AD-001");
    const wider = stage.start().serial("s", countries(...values));
    expect([await wider.next(of("MS")), await wider.next(of("AD"))]).toEqual(["MS-001", "AD-002"]);
    expect(await running.next(of("MS"))).toBe("MS-002");
    expect(await stage.start().serial("s", countries("AD", "ACME")).next(of("MS"))).toBe("MS-003");
    await expect(running.next(of("ZZ"))).rejects.toEqual(withCode("INVALID_OPTION", "ZZ"));
  });

  test("are added to on a running instance, whose ready() stores them", async () => {
    const stage = createStage();
    const hapax = stage.start();
    await hapax.serial("s", countries("AD")).next(of("AD"));
    const wider = hapax.serial("s", countries("MS"));
    await wider.ready();
    expect(wider.parse("MS-001").parts).toEqual({ c: "MS" });
    expect(await stage.start().serial("s").next(of("MS"))).toBe("MS-001");
  });

  test("that two processes add at once are both kept", async () => {
    const stage = createStage();
    await stage.start().serial("s", countries("AD")).ready();
    await stage.finish(Promise.all(["MS", "NZ"].map((c) => stage.start().serial("s", countries(c)).ready())));
    expect((await stage.record("def/s")).definition.parts.c.values).toEqual(["AD", "MS", "NZ"]);
  });

  test("are not added to if a text could then be read in two ways", async () => {
    const stage = createStage();
    const joined = (a) => ({ pattern: "{a}{b}{seq:3}", parts: { a: { values: [a] }, b: { values: ["C", "BC"] } } });
    await stage.start().serial("s", joined("A")).ready();
    await expect(stage.start().serial("s", joined("AB")).ready()).rejects.toEqual(withCode("INVALID_OPTION"));
    expect((await stage.record("def/s")).definition.parts.a.values).toEqual(["A"]);
  });

  test("a call with an unlisted one does not hold up others in an outage", async () => {
    const stage = createStage();
    const hapax = stage.start();
    const serial = hapax.serial("s", { ...countries("AD"), pattern: "{c}-{seq:6}" });
    await serial.next(of("AD"));
    hapax.process.isSilent = true;
    const before = stage.now;
    serial.next(of("ZZ")).catch(() => {});
    expect([await stage.finish(serial.next(of("AD"))), stage.now]).toEqual(["AD-000002", before]);
  });

  test("a message that speaks of a new name says that it starts again", async () => {
    const stage = createStage();
    const serial = stage.start().serial("s", { pattern: "{seq:1}" });
    await serial.ready();
    const other = stage.start().serial("s", { pattern: "{seq:2}" });
    await expect(other.next()).rejects.toEqual(withCode("DEFINITION_MISMATCH", "starts again"));
  });
});

describe("a new name", () => {
  const missing = async () => Promise.reject(new HapaxError("INVALID_OPTION", "There is no sequence odrers."));
  const mistyped = counterFrom(1n, { identity: "custom:odrers", open: missing });
  const dated = (date) => ({ pattern: `${date}-{seq:6}`, timeZone: "UTC" });
  const SLIPS = [
    ["snowflake", { epoch: 1401277473 }, '"2014-05-28T11:44:33', { epoch: 1401277473000 }],
    ["snowflake", { epoch: 2020 }, '"2020-01-01"', { epoch: "2020-01-01" }],
    ["snowflake", { epoch: 20200315 }, '"2020-03-15"', {}],
    ["serial", dated("{yyyy}{mm}{dd}"), "write {MM}", dated("{yyyy}{MM}{dd}")],
    ["serial", dated("{HH}:{MM}"), "write {mm}", dated("{HH}:{mm}")],
    ["serial", dated("{GGGG}{MM}"), "Write {yyyy}", dated("{yyyy}{MM}")],
    ["sequence", { counter: mistyped }, "odrers", { counter: counterFrom(1n, { identity: "custom:orders" }) }],
    ["sequence", { start: "9007199254740992", as: "number" }, "2^53", { start: "9007199254740992" }],
  ].map(([kind, wrong, hint, right]) => ({ kind, wrong, hint, right }));

  test.each(SLIPS)("is not pinned by a $kind that is told $hint, and can be put right", async (slip) => {
    const stage = createStage();
    const hapax = stage.start();
    const wrong = hapax[slip.kind]("n", slip.wrong);
    await expect(wrong.next()).rejects.toEqual(withCode("INVALID_OPTION", slip.hint));
    expect(await definitions(stage)).toEqual([]);
    expect(await hapax[slip.kind]("n", slip.right).next()).toMatch(/\d$/);
    await expect(wrong.next()).rejects.toEqual(withCode("INVALID_OPTION", slip.hint));
    await hapax.ready();
  });

  test("is not pinned with defaults by a refused declaration whose call is still under way", async () => {
    const stage = createStage();
    const hapax = stage.start({ latencyMs: 10 });
    const wrong = hapax.snowflake("n", { epoch: 2020 });
    await expect(stage.finish(wrong.next())).rejects.toEqual(withCode("INVALID_OPTION"));
    const again = expect(wrong.next()).rejects.toEqual(withCode("INVALID_OPTION"));
    const right = hapax.snowflake("n", { epoch: "2020-01-01" });
    await stage.pass(1000);
    await again;
    expect(right.decode(await stage.finish(right.next())).unixMs).toBeGreaterThan(stage.now - 1000);
  });

  test("may have the epoch 0", async () => {
    const ids = createStage().start().snowflake("n", { epoch: 0 });
    expect(ids.decode(await ids.next()).time.getUTCFullYear()).toBe(2026);
  });

  test.each([
    ["snowflake", { epoch: 0 }, { epoch: 2020 }],
    ["serial", dated("{MM}"), dated("{mm}")],
  ])("is all that is checked: a stored %s with such a slip stays valid", async (kind, right, slip) => {
    const stage = createStage();
    await stage.start().registry.create(kind, "n", right);
    const record = await stage.record("def/n");
    await stage.put("def/n", JSON.stringify({ ...record, definition: { ...record.definition, ...slip } }));
    expect(await stage.start()[kind]("n", slip).next()).toMatch(/\d$/);
  });
});

describe("reading an ID before the definition is known", () => {
  const READS = {
    decode: (ids, id) => ids.decode(id).time.getUTCFullYear(),
    range: (ids, id) => BigInt(id) < BigInt(ids.range({ from: "2026-01-01", to: "2026-01-02" }).lt),
  };
  test.each([
    ["decode", 2026],
    ["range", true],
  ])("%s never guesses an epoch, and works once the name is open, with nothing reserved", async (name, right) => {
    const stage = createStage();
    const id = await stage.start().snowflake("app", { epoch: "2020-01-01" }).next();
    const [hapax, swaps] = [stage.start(), stage.swaps];
    const ids = hapax.snowflake("app", { layout: "int63" });
    expect(() => READS[name](ids, id)).toThrow(withCode("NOT_READY", "declare its epoch, tickMs"));
    await hapax.open("app");
    expect([READS[name](ids, id), stage.swaps]).toEqual([right, swaps]);
  });

  test.each([
    ["serial", { pattern: "{seq:6}{check}" }, { check: "luhn", start: 1 }],
    ["serial", { pattern: "T{seq:6}" }, { start: 0 }],
    ["code", { length: 6 }, { alphabet: "digits", prefix: "", check: true, groups: [] }],
  ])("a %s declared as %j parses nothing until it also gives %j", async (kind, some, rest) => {
    const stage = createStage();
    const text = await stage
      .start()
      [kind]("g", { ...some, ...rest })
      .next();
    expect(() => stage.start()[kind]("g", some).parse(text)).toThrow(withCode("NOT_READY"));
    const parsed = stage
      .start()
      [kind]("g", { ...some, ...rest })
      .parse(text);
    expect(parsed.text ?? parsed).toBe(text);
  });

  test("a whole declaration answers at once, and creates no name", async () => {
    const stage = createStage();
    const id = await stage.start().snowflake("app").next();
    const whole = { layout: "int63", epoch: "2025-01-01", tickMs: 1 };
    for (const ids of [stage.start().snowflake("other", whole), stage.start().snowflake("snowflake")])
      expect(READS.decode(ids, id)).toBe(2026);
    await stage.pass(0);
    expect(await definitions(stage)).toEqual(["def/app"]);
  });
});

describe("a declaration that is narrower than the stored one", () => {
  test("is kept to, so that a deployment can be rolled back", async () => {
    const stage = createStage();
    const earlier = stage.start({ blockLimit: 0 });
    await Promise.all([earlier.sequence("orders", { max: 500 }).next(), earlier.snowflake("app").next()]);
    const hapax = stage.start();
    const orders = hapax.sequence("orders", { max: 3 });
    expect(await orders.take(2)).toEqual(["2", "3"]);
    await expect(orders.next()).rejects.toEqual(withCode("EXHAUSTED", "max of 3"));
    const ids = hapax.snowflake("app", { workers: "700-701" });
    expect(ids.decode(await ids.next()).fields.worker).toBe(700);
    expect((await stage.record("def/orders")).definition.max).toBe("500");
    expect((await stage.record("def/app")).definition.workers).toBe("0-1023");
    expect(await hapax.sequence("orders", { max: 4 }).next()).toBe("4");
  });

  test("can be made again by a process that has followed the growth", async () => {
    const stage = createStage();
    const hapax = stage.start();
    await hapax.sequence("orders", { max: 2 }).take(2);
    await stage.start({ blockLimit: 0 }).sequence("orders", { max: 9 }).next();
    for (const next of ["4", "5"]) expect(await hapax.sequence("orders", { max: 2 }).next()).toBe(next);
  });

  test("is refused by create, which would otherwise seem to have narrowed it", async () => {
    const { registry } = createStage().start();
    await registry.create("sequence", "orders", { max: 500 });
    await expect(registry.create("sequence", "orders", { max: 3 })).rejects.toEqual(
      withCode("DEFINITION_MISMATCH", "can only grow"),
    );
  });
});

describe("one bad declaration", () => {
  const CASES = [
    ["sequence", { start: 1000 }, { start: 5 }, "DEFINITION_MISMATCH"],
    ["sequence", {}, { counter: counterFrom(1n, { identity: "custom:a" }) }, "DEFINITION_MISMATCH"],
    ["snowflake", {}, { epoch: "2020-01-01" }, "DEFINITION_MISMATCH"],
    ["snowflake", {}, { as: "number" }, "INVALID_OPTION"],
    ["snowflake", {}, { fields: { rack: 1 } }, "INVALID_OPTION"],
    ["serial", { pattern: "A{seq:6}" }, { pattern: "B{seq:6}" }, "DEFINITION_MISMATCH"],
    ["versions", {}, { sections: 3 }, "DEFINITION_MISMATCH"],
  ].map(([kind, stored, bad, code]) => ({ kind, stored, bad, code, option: Object.keys(bad)[0] }));
  const next = (generator) => (generator.kind === "versions" ? generator.next("ada") : generator.next());

  describe.each(CASES)("of a $kind's $option", ({ kind, stored, bad, code }) => {
    test.each(["first", "second", "late", "failed first"])("fails alone when it comes %s", async (when) => {
      const stage = createStage();
      await stage.start().registry.create(kind, "n", stored);
      const hapax = stage.start();
      const tryBad = () => expect((async () => next(hapax[kind]("n", bad)))()).rejects.toEqual(withCode(code));
      let refused = when.endsWith("first") ? tryBad() : undefined;
      if (when === "failed first") await refused;
      const good = hapax[kind]("n");
      if (when === "late") await next(good);
      refused ??= tryBad();
      expect(await next(good)).toMatch(/\d$/);
      await refused;
      expect(await next(good)).toMatch(/\d$/);
    });
  });

  test("fails the instance's ready(), and its own nextSync", async () => {
    const stage = createStage();
    await stage.start().registry.create("sequence", "n", { start: 1000 });
    const hapax = stage.start();
    const [good, bad] = [hapax.sequence("n"), hapax.sequence("n", { start: 5 })];
    await expect(hapax.ready()).rejects.toEqual(withCode("DEFINITION_MISMATCH"));
    expect(bad.nextSync).toThrow(/start is 1000/);
    expect(good.nextSync()).toBe("1000");
  });
});
