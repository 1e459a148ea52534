import { expect, test } from "vitest";
import { damm } from "../../../src/encodings/check-digits.js";
import { expectDistinct } from "../../support/calls.js";
import { createStage, times, withCode } from "../../support/stage.js";

const DAY_MS = 86_400_000;

async function serialsAt(options, instants) {
  const stage = createStage();
  const serial = stage.start().serial("s", options);
  const serials = [];
  for (const instant of instants) {
    stage.now = Date.parse(instant);
    serials.push(await serial.next());
    await stage.pass(0);
  }
  return serials;
}

test("an order number shows the date of its zone, and starts at 1 each day", async () => {
  const options = { pattern: "ORD-{yyyy}{MM}{dd}-{seq:6}{check}", timeZone: "Asia/Shanghai" };
  const serials = await serialsAt(options, ["2026-12-24T16:00Z", "2026-12-25T15:59:59.999Z", "2026-12-25T16:00Z"]);
  const expected = ["20261225-000001", "20261225-000002", "20261226-000001"];
  expect(serials).toEqual(expected.map((text) => `ORD-${text}${damm.compute(text.replace("-", ""))}`));
});

test.each([
  [
    "a repeated daylight-saving hour",
    { pattern: "{HH}:{mm}/{seq:6}", timeZone: "America/New_York" },
    ["2026-11-01T05:30Z", "2026-11-01T05:31Z", "2026-11-01T05:32Z", "2026-11-01T06:30Z"],
    ["01:30/000001", "01:31/000001", "01:32/000001", "01:30/000002"],
  ],
  [
    "a clock stepped back over midnight",
    { pattern: "{yy}{MM}{dd}{seq:6}", timeZone: "UTC" },
    ["2026-03-01T23:59Z", "2026-03-02T00:00Z", "2026-03-01T23:59Z", "2026-03-02T00:00Z"],
    ["260301000001", "260302000001", "260301000002", "260302000002"],
  ],
  [
    "the same day a year later",
    { pattern: "{MM}{dd}-{seq:3}", timeZone: "UTC" },
    ["2026-03-01", "2026-03-02", "2026-03-03", "2027-03-01"],
    ["0301-001", "0302-001", "0303-001", "0301-002"],
  ],
])("a counter goes on where it was after %s", async (_, options, instants, expected) => {
  expect(await serialsAt(options, instants)).toEqual(expected);
});

test("ISO weeks belong to the year of their Thursday", async () => {
  const instants = ["2024-12-29", "2024-12-30", "2026-01-01", "2027-01-03", "2027-01-04"];
  const serials = await serialsAt({ pattern: "{GGGG}W{WW}-{seq:1}", timeZone: "UTC" }, instants);
  expect(serials).toEqual(["2024W52-1", "2025W01-1", "2026W01-1", "2026W53-1", "2027W01-1"]);
});

test("named parts have counters of their own, whatever their letter case", async () => {
  const parts = { brand: { values: ["acme", "Zed"] }, model: { width: 3 } };
  const stage = createStage();
  const { next } = stage.start().serial("s", { pattern: "{brand}-{model}-{seq:4}", parts });
  const calls = [
    { brand: "acme", model: "x01" },
    { brand: "ACME", model: "X01" },
    { brand: "zed", model: "x01" },
  ];
  const serials = await Promise.all(calls.map((given) => next({ parts: given })));
  expect(serials).toEqual(["ACME-X01-0001", "ACME-X01-0002", "ZED-X01-0001"]);
  for (const [given, text] of [
    [undefined, "{brand} is undefined"],
    [{ brand: "acne", model: "x01" }, 'Did you mean "ACME"?'],
    [{ brand: "zed", model: "x1" }, "exactly 3"],
    [{ brand: "zed", model: "x'/" }, "letters and digits"],
    [{ brand: "zed", model: 101 }, "give text"],
    [{ brand: "z".repeat(1e6), model: "x01" }, "give one of ACME, ZED"],
    [{ brand: "zed", model: "x01", size: "m" }, '"size"'],
  ]) {
    await expect(next({ parts: given })).rejects.toEqual(withCode("INVALID_OPTION", text));
  }
  expect([...(await stage.records()).keys()]).toEqual(["space", "def/s", "serial/s/ACME-X01-", "serial/s/ZED-X01-"]);
});

test("a full counter is exhausted for its text alone", async () => {
  const stage = createStage();
  const hapax = stage.start();
  const serial = hapax.serial("s", { pattern: "{dd}-{seq:2}", timeZone: "UTC" });
  expect((await serial.take(99)).at(-1)).toBe("01-99");
  await expect(serial.next()).rejects.toEqual(withCode("EXHAUSTED", 'too few numbers left for "01-"'));
  stage.jump(DAY_MS);
  expect([await serial.next(), hapax.status()[0].state]).toEqual(["02-01", "ready"]);
});

test.each([2, 4, 6])("fifty crashes use up little of a counter of %i digits", async (width) => {
  const stage = createStage();
  const serials = [];
  for (let crash = 0; crash < 50; crash++)
    serials.push(
      await stage
        .start()
        .serial("s", { pattern: `{seq:${width}}` })
        .next(),
    );
  expectDistinct(serials);
  expect(Number(serials.at(-1)) - 50).toBeLessThanOrEqual(10 ** width / 20);
});

test("strict serials rise across processes", async () => {
  const stage = createStage();
  const all = times(2, () => stage.start().serial("s", { pattern: "N{seq:6}", order: "strict" }));
  for (let turn = 1; turn < 10; turn++) expect(await all[turn % 2].next()).toBe(`N00000${turn}`);
});

test("memory does not grow with past periods, nor without bound with parts", async () => {
  const stage = createStage();
  const hapax = stage.start();
  const serial = hapax.serial("s", {
    pattern: "{yy}{MM}{dd}{sku}{seq:6}",
    timeZone: "UTC",
    parts: { sku: { width: 4 } },
  });
  const { members } = hapax.registry.issuers.get("s").pool;
  for (let day = 0; day < 500; day++) {
    stage.jump(DAY_MS);
    await serial.next({ parts: { sku: "0000" } });
  }
  expect(members.size).toBe(2);
  for (let sku = 1000; sku < 3000; sku++) await serial.next({ parts: { sku: String(sku) } });
  expect(members.size).toBe(1024);
  expect(await serial.next({ parts: { sku: "1000" } })).toMatch(/1000000002$/);
});

test("a call that gives a part outside `parts`, or none, is shown where they go", async () => {
  const stage = createStage();
  const { next } = stage.start().serial("products", { pattern: "{brand}-{seq:4}", parts: { brand: { width: 2 } } });
  await expect(stage.finish(next())).rejects.toEqual(withCode("INVALID_OPTION", "{ parts: { brand: "));
  await expect(next({ brand: "AB" })).rejects.toEqual(withCode("INVALID_OPTION", "It takes only { parts,"));
});

test("a burst over many texts that takes longer than the deadline does not fail while the store is well", async () => {
  const stage = createStage();
  const { next } = stage
    .start({ latencyMs: 20 })
    .serial("s", { pattern: "{sku}-{seq:3}", parts: { sku: { width: 4 } } });
  const calls = Promise.all(times(800, (n) => next({ parts: { sku: String(1000 + n) } })));
  expect(await stage.finish(calls)).toEqual(times(800, (n) => `${1000 + n}-001`));
});
