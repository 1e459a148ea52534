import { expect, test } from "vitest";
import { createStage, times, withCode } from "../support/stage.js";

const ORDERS = { pattern: "{yy}{brand}{seq:4}{check}", timeZone: "Asia/Kolkata", parts: { brand: { width: 2 } } };

async function redeclare(kind, first, second) {
  const stage = createStage();
  await stage.start()[kind]("g", first).ready();
  await stage.start()[kind]("g", second).ready();
  return (await stage.record("def/g")).definition;
}

test.each([
  ["snowflake", { layout: "twitter" }, { layout: "leaf" }, 'layout is "twitter", not "leaf"'],
  ["snowflake", {}, { layout: "leaf" }, 'layout is "int63", not "leaf"'],
  [
    "snowflake",
    {},
    { epoch: "2024-01-01", tickMs: 2 },
    "epoch is 1735689600000, not 1704067200000; tickMs is 1, not 2",
  ],
  ["snowflake", { workers: [4, 9] }, { workers: [0, 8] }, "workers is 4-9, not 0-8"],
  ["sequence", { start: 1000 }, { start: 1 }, "start is 1000, not 1"],
  ["sequence", {}, { step: 2 }, "step is 1, not 2"],
  ["sequence", {}, { order: "strict" }, 'order is "blocks", not "strict"'],
  ["sequence", {}, { counter: { reserve() {} } }, 'counter is "store", not "custom"'],
  ["serial", ORDERS, { pattern: "{seq:4}" }, "pattern is"],
  ["serial", ORDERS, { parts: { brand: { width: 3 } } }, "parts is"],
  ["serial", ORDERS, { check: "luhn" }, 'check is "damm", not "luhn"'],
  ["serial", ORDERS, { timeZone: "UTC" }, "timeZone is"],
  ["versions", {}, { sections: 8 }, "sections is 16, not 8"],
])("a %s pinned as %j refuses %j", async (kind, first, second, difference) => {
  await expect(redeclare(kind, first, second)).rejects.toEqual(withCode("DEFINITION_MISMATCH", difference));
  const hapax = createStage().start();
  await hapax[kind]("g", first).ready();
  expect(() => hapax[kind]("g", second)).toThrow(withCode("DEFINITION_MISMATCH"));
});

test.each([
  ["snowflake", { layout: "int53", epoch: "2020-01-01" }, {}, { layout: "int53", epoch: 1577836800000, tickMs: 10 }],
  ["snowflake", {}, { layout: "time:41, worker:10, sequence:12", aheadMs: 500 }, { layout: "int63" }],
  ["snowflake", { workers: "4-9" }, { workers: [0, 20] }, { workers: "0-20" }],
  [
    "sequence",
    { start: 5, max: 100 },
    { start: "5", max: String(10n ** 30n) },
    { start: "5", max: String(10n ** 30n) },
  ],
  ["serial", ORDERS, { timeZone: "Asia/Calcutta" }, ORDERS],
])("a %s pinned as %j takes %j", async (kind, first, second, definition) => {
  expect(await redeclare(kind, first, second)).toMatchObject(definition);
});

test("a name keeps its kind, in the store and on an instance", async () => {
  const stage = createStage();
  const hapax = stage.start();
  await hapax.sequence("g").next();
  expect(() => hapax.snowflake("g")).toThrow(withCode("DEFINITION_MISMATCH", "kind is sequence, not snowflake"));
  await expect(stage.start().snowflake("g").next()).rejects.toEqual(withCode("DEFINITION_MISMATCH", "kind"));
  expect(() => hapax.sequence("snowflake")).toThrow(withCode("DEFINITION_MISMATCH"));
});

test("of two processes that race to pin different definitions, one is refused", async () => {
  const stage = createStage();
  const outcomes = await Promise.allSettled(
    times(2, (n) =>
      stage
        .start()
        .sequence("g", { start: 10 + n })
        .next(),
    ),
  );
  expect(outcomes.map(({ value, reason }) => value ?? reason.code)).toEqual(["10", "DEFINITION_MISMATCH"]);
});

test("a name declared twice on an instance shares one state", async () => {
  const stage = createStage();
  const hapax = stage.start();
  const [text, big] = [hapax.sequence("g"), hapax.sequence("g", { start: 7, as: "bigint" })];
  expect([await text.next(), await big.next(), await (await hapax.open("g")).next()]).toEqual(["7", 8n, "9"]);
  await Promise.all([hapax.snowflake("app").next(), hapax.snowflake("app").next()]);
  expect([...(await stage.records()).keys()]).toEqual(["space", "def/g", "sequence/g", "def/app", "worker/app/0"]);
  hapax.snowflake("t", { layout: "twitter", fields: { datacenter: 1 } });
  expect(() => hapax.snowflake("t", { fields: { datacenter: 2 } })).toThrow(
    withCode("DEFINITION_MISMATCH", "datacenter"),
  );
});

test("open, and autoCreate: false, know only stored and built-in names, and case counts", async () => {
  const stage = createStage();
  await stage.start().sequence("Orders", { start: 50 }).ready();
  const hapax = stage.start({ autoCreate: false });
  await expect(hapax.open("orders")).rejects.toEqual(withCode("UNKNOWN_GENERATOR", '"orders"'));
  expect(hapax.status()).toEqual([]);
  await expect(hapax.sequence("orders").next()).rejects.toEqual(withCode("UNKNOWN_GENERATOR"));
  const opened = await Promise.all(["Orders", "sequence", "snowflake"].map((name) => hapax.open(name)));
  expect(await Promise.all(opened.map(({ next }) => next()))).toEqual(["150", "1", expect.stringMatching(/^\d{18}$/)]);
});

test.each(["", "a b", "a/b", "é", "x".repeat(129), "uuidv7", "twitter", 7, undefined])(
  "the name %j is refused",
  (name) => {
    expect(() => createStage().start().sequence(name)).toThrow(withCode("INVALID_OPTION", "The name is"));
  },
);

test.each([
  ["sequence", { strat: 5 }, 'Did you mean "start"?'],
  ["sequence", { step: 0 }, "step is 0"],
  ["sequence", { start: -1 }, "start is -1"],
  ["sequence", { start: 10, max: 9 }, "max is 9"],
  ["sequence", { as: "text" }, "string, bigint, number"],
  ["sequence", { counter: "redis" }, "reserve()"],
  ["snowflake", { layout: "twiter" }, 'Did you mean "twitter"?'],
  ["snowflake", { layout: "int63", as: "number" }, "int53"],
  ["snowflake", { layout: "int63", as: "text" }, "no text form"],
  ["snowflake", { workers: 32 }, "0-31"],
  ["snowflake", { layout: "twitter", fields: { datacenter: 32 } }, "0 to 31"],
  ["snowflake", { aheadMs: 0 }, "aheadMs is 0"],
  ["versions", { sections: 0 }, "1 to 4096"],
  ["versions", null, "give an object"],
])("a %s with %j is refused where it is declared, and leaves no trace", (kind, options, text) => {
  const hapax = createStage().start();
  expect(() => hapax[kind]("g", options)).toThrow(withCode("INVALID_OPTION", text));
  expect(hapax.status()).toEqual([]);
});

test.each([
  ["sequence/sequence", '{"format":4,"anything":true}', "STORE_TOO_NEW"],
  ["sequence/sequence", '{"format":1,"revision":1,"next":12}', "STORE_CORRUPT"],
  ["sequence/sequence", "", "STORE_CORRUPT"],
  ["worker/snowflake/0", '{"format":1,"revision":1,"ceiling":"soon","holder":""}', "STORE_CORRUPT"],
  ["worker/snowflake/0", "null", "STORE_CORRUPT"],
  ["def/snowflake", '{"format":1,"revision":1,"definition":{"kind":"snowflake","layout":"int63"}}', "STORE_CORRUPT"],
  ["def/sequence", '{"format":1,"revision":1,"definition":{"kind":"lottery"}}', "STORE_TOO_NEW"],
])("the record %s as %j is refused and left alone", async (key, text, code) => {
  const stage = createStage();
  await stage.put(key, text);
  const opening = stage.start().open(key.split("/")[1]);
  await expect(opening.then(({ next }) => next())).rejects.toEqual(withCode(code));
  expect((await stage.records()).get(key)).toBe(text);
});
