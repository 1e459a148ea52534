// What a gapless series makes of a call's options. It is the same on every engine.
import Libsql from "libsql";
import { expect, onTestFinished, test } from "vitest";
import { gapless, installGapless } from "../../src/gapless/index.ts";

async function openShop() {
  const db = new Libsql(":memory:");
  onTestFinished(() => db.close());
  await installGapless(db);
  db.exec("CREATE TABLE invoices (number text); BEGIN IMMEDIATE");
  return { db, series: gapless("invoices", { pattern: "{yyyy}-{seq:1+}", timeZone: "UTC" }) };
}

test.each([
  [Promise.resolve({ scope: "a", key: "pay_1" }), "Await it"],
  [new Map([["scope", "a"]]), "type Map"],
  [new Date("2026-03-31"), "type Date"],
  [{ time: new Date(1_774_915_200) }, "Unix seconds"],
  [{ time: new Date(null) }, "or null"],
])("%o is refused, and takes no number", async (given, words) => {
  const { db, series } = await openShop();
  const refusal = { code: "INVALID_OPTION", message: expect.stringContaining(words) };
  await expect(series.issue(db, given)).rejects.toMatchObject(refusal);
  await expect(series.issueMany(db, [{}, given])).rejects.toMatchObject(refusal);
  expect(db.prepare("SELECT text FROM hapax_gapless_numbers").all()).toEqual([]);
});

test("scoped refuses a scope that is undefined, unless it is optional", async () => {
  const { db } = await openShop();
  const declare = (scoped) => gapless("orders", { pattern: "{seq:1}", scoped });
  const [scoped, lost] = [declare(true), { scope: undefined }];
  await expect(scoped.issue(db, lost)).rejects.toThrow("Say whose number it is");
  await expect(scoped.issueMany(db, [{ scope: "a" }, {}])).rejects.toThrow("Say whose number it is");
  await expect(scoped.continueFrom(db, { next: 5 })).rejects.toThrow("Say whose number it is");
  await expect(declare(false).issue(db, { scope: "a" })).rejects.toThrow("Leave the scope out");
  expect(() => declare("true")).toThrow("give true or false");
  expect((await scoped.issue(db, { scope: "a" })).seq).toBe(1);
  expect((await declare(false).issue(db)).seq).toBe(1);
  expect((await declare("optional").issue(db, lost)).seq).toBe(2);
});

test("a day in early 1970 can be given as text", async () => {
  const { db, series } = await openShop();
  expect(await series.issue(db, { time: "1970-01-21" })).toMatchObject({ text: "1970-1" });
});

test.each(["2026-03-31", "2026/03/31", "31 Mar 2026"])("%s is not before an instant of that day", async (day) => {
  const { db, series } = await openShop();
  for (const time of ["2026-03-31T10:00Z", day]) {
    db.prepare("INSERT INTO invoices VALUES (?)").run((await series.issue(db, { time })).text);
  }
  expect(await series.audit(db, { table: "invoices", column: "number" })).toEqual([]);
});

test("a month that the text shows has its own count, though the fiscal year begins in the middle of one", async () => {
  const { db } = await openShop();
  const series = gapless("bills", { pattern: "{fy}-{fy+1}/{MM}/{seq:4}", timeZone: "UTC", fiscalYearStart: "04-16" });
  const times = ["2026-04-15", "2026-04-16", "2026-05-01", "2026-06-01", "2027-03-01", "2027-04-15", "2027-04-16"];
  const numbers = await series.issueMany(
    db,
    times.map((time) => ({ time })),
  );
  expect(numbers.map(({ text }) => text).join(" ")).toBe(
    "25-26/04/0001 26-27/04/0001 26-27/05/0001 26-27/06/0001 26-27/03/0001 26-27/04/0002 27-28/04/0001",
  );
});
