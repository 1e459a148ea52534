// Numberings that businesses have, through a serial and through a gapless series.
import Libsql from "libsql";
import { describe, expect, onTestFinished, test } from "vitest";
import { doctor } from "../../src/admin/doctor.ts";
import { gapless, installGapless } from "../../src/gapless/index.ts";
import { Pattern } from "../../src/patterns/index.ts";
import { createStage, withCode } from "../support/stage.js";

async function openDatabase() {
  const db = new Libsql(":memory:");
  onTestFinished(() => db.close());
  await installGapless(db);
  db.exec("BEGIN IMMEDIATE");
  return db;
}

const on = (...times) => times.map((time) => ({ time }));
const clients = (...names) => names.map((client) => ({ time: "2026-01-05", parts: { client } }));

test.for([
  [
    { pattern: "INV-{MMM}-{yyyy}-{seq:3}" },
    on("2026-04-01", "2026-04-30", "2026-05-01"),
    "INV-APR-2026-001 INV-APR-2026-002 INV-MAY-2026-001",
  ],
  [
    { pattern: "{seq:1}/{M}/{yy}", reset: "year" },
    on("2026-01-31", "2026-11-01", "2027-01-01"),
    "1/1/26 2/11/26 1/1/27",
  ],
  [{ pattern: "L{yy}{DDD}-{seq:1}" }, on("2028-12-31", "2028-12-31", "2029-01-01"), "L28366-1 L28366-2 L29001-1"],
  [
    { pattern: "{yyyy}{DDD}-{seq:1}", reset: "month" },
    on("2028-02-01", "2028-02-29", "2028-03-01"),
    "2028032-1 2028060-2 2028061-1",
  ],
  [{ pattern: "{yyyy}-Q{Q}-{seq:1}" }, on("2026-01-01", "2026-03-31", "2026-04-01"), "2026-Q1-1 2026-Q1-2 2026-Q2-1"],
  [
    { pattern: "{yy}{MM}-{seq:1}", reset: "quarter" },
    on("2026-10-01", "2026-12-31", "2027-01-01"),
    "2610-1 2612-2 2701-1",
  ],
  [
    { pattern: "{FY}Q{Q}-{seq:1}", fiscalYearStart: "04-06" },
    on("2026-01-06", "2026-04-05", "2026-04-06"),
    "2025Q4-1 2025Q4-2 2026Q1-1",
  ],
  [
    { pattern: "INV-{yyyy}-{client}-{seq:2}", parts: { client: { maxWidth: 8 } } },
    clients("zed", "acme", "zed"),
    "INV-2026-ZED-01 INV-2026-ACME-01 INV-2026-ZED-02",
  ],
  [
    { pattern: "{yy}{MM}-{seq:3}-{client}", parts: { client: { width: 3, counted: false } } },
    clients("AAA", "BBB"),
    "2601-001-AAA 2601-002-BBB",
  ],
  [
    { pattern: "{client}{yy}{MM}-{seq:3}", reset: "year", parts: { client: { maxWidth: 3, counted: false } } },
    clients("A", "BB"),
    "A2601-001 BB2601-002",
  ],
  [{ pattern: "+++012/0{yy}0/{seq:3}{check}+++", check: "mod97-be" }, on("2024-06-01"), "+++012/0240/00162+++"],
  [{ pattern: "4006381{yy}{seq:3}{check}", check: "gs1", start: 393 }, on("2033-06-01"), "4006381333931"],
])("%j", async ([given, calls, expected]) => {
  const options = { timeZone: "UTC", ...given };
  const [stage, db] = [createStage(), await openDatabase()];
  const [serial, series] = [stage.start().serial("s", options), gapless("s", options)];
  const [serials, invoices] = [[], []];
  for (const call of calls) {
    serials.push(await serial.next(call));
    invoices.push((await series.issue(db, call)).text);
  }
  expect([serials.join(" "), invoices.join(" ")]).toEqual([expected, expected]);
  // A raise finds the count by the text alone.
  const pattern = new Pattern(options);
  expect(serials.map((text) => pattern.counterTextOf(text.toLowerCase()))).toEqual(
    calls.map((call) => pattern.slot(call, 0).counterText),
  );
  expect((await stage.record("def/s")).format).toBe(3);
});

test("a part that has the name of a date token stays a part, in the format that it had", async () => {
  const stage = createStage();
  const sizes = stage.start().serial("s", { pattern: "{M}-{seq:1}", parts: { M: { values: ["XL"] } } });
  expect(sizes.parse(await sizes.next({ parts: { M: "xl" } }))).toMatchObject({ date: {}, parts: { M: "XL" } });
  expect((await stage.record("def/s")).format).toBe(1);
});

test("a month's name is read as its number, and a day that the year lacks is refused", () => {
  const parse = (pattern, text) => new Pattern({ pattern, timeZone: "UTC" }).parse(text);
  expect(parse("{MMM}{dd}-{seq:1}", "apr30-1")).toMatchObject({ text: "APR30-1", date: { MMM: 4, dd: 30 } });
  expect(() => parse("{MMM}{dd}-{seq:1}", "APR31-1")).toThrow("no such date");
  expect(() => parse("{yy}{DDD}-{seq:1}", "26366-1")).toThrow("no such date");
});

test.each([
  [{ pattern: "{a}{b}-{seq:1}", parts: { a: { maxWidth: 2 }, b: { maxWidth: 2 } } }, "two ways"],
  [{ pattern: "{a}{seq:1+}", parts: { a: { maxWidth: 2 } } }, "two ways"],
  [{ pattern: "{M}{seq:1+}" }, "two ways"],
  [{ pattern: "Q{Q}-{seq:1}", reset: "quarter" }, "a year and {Q}"],
  [{ pattern: "{FY}Q{Q}-{seq:1}", fiscalYearStart: "08-31" }, "every month has"],
  [{ pattern: "{a}-{seq:1}", parts: { a: { width: 2, counted: "no" } } }, "true or false"],
  [{ pattern: "{seq:1}{check}-1", check: "mod97-be" }, "last"],
])("%j is refused", (options, words) => {
  expect(() => new Pattern({ timeZone: "UTC", ...options })).toThrow(withCode("INVALID_OPTION", words));
});

describe("a serial that nears its end", () => {
  const roomFindings = async ({ registry }) =>
    (await doctor(registry.records)).checks.flatMap(({ check, ok, message }) =>
      check === "room" && !ok ? message : [],
    );

  test("is found by doctor and can be widened, which running processes follow and a rollback keeps from", async () => {
    const stage = createStage();
    const hapax = stage.start();
    const running = hapax.serial("so", { pattern: "SO-{seq:3}" });
    await running.take(899);
    expect(await roomFindings(hapax)).toEqual([]);
    await running.take(100);
    expect(await roomFindings(hapax)).toEqual([expect.stringMatching(/999 of 999 .* "SO-\{seq:3\+\}"/)]);
    await expect(running.next()).rejects.toEqual(withCode("EXHAUSTED", "SO-{seq:3+}"));

    expect(await stage.start().serial("so", { pattern: "SO-{seq:3+}" }).next()).toBe("SO-1000");
    expect(running.parse(await running.next()).seq).toBe(1001);
    expect([(await stage.record("def/so")).format, await roomFindings(hapax)]).toEqual([2, []]);
    const [rolledBack, other] = ["SO-{seq:3}", "SO-{seq:4}"].map((pattern) => stage.start().serial("so", { pattern }));
    await expect(rolledBack.next()).rejects.toEqual(withCode("EXHAUSTED"));
    await expect(other.next()).rejects.toEqual(withCode("DEFINITION_MISMATCH"));
  });

  test.for([undefined, "year"])("is found among scopes and parts, in the present period alone (%s)", async (reset) => {
    const hapax = createStage().start();
    const options = { pattern: "{desk}/{yy}/{seq:1}", parts: { desk: { maxWidth: 3 } }, timeZone: "UTC", reset };
    const tickets = hapax.serial("t", { ...options, scoped: true });
    await tickets.take(9, { scope: "north", parts: { desk: "A" }, time: "2025-06-01" });
    expect(await roomFindings(hapax)).toEqual([]);
    await tickets.take(9, { scope: "south", parts: { desk: "B" } });
    expect(await roomFindings(hapax)).toEqual([expect.stringContaining('in the scope "south"')]);
  });
});
