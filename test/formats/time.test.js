import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { isoTime, ticksOfSpan, toUnixMs } from "../../src/formats/time.js";

test.each([
  [0, 0],
  ["1704067200000", 1704067200000],
  [new Date(5), 5],
  ["2024-01-01", 1704067200000],
  ["2024-01-01T08:00+08:00", 1704067200000],
  ["2023-12-31 19:00:00.250-0500", 1704067200250],
  ["2024-02-29t00:00:00z", 1709164800000],
])("reads %s", (time, unixMs) => {
  expect(toUnixMs("from", time)).toBe(unixMs);
});

test.each(["2024-01-01T00:00:00", "2023-02-29", "2024-13-01", "01/02/2024", "", 1.5, Number.NaN, new Date("x"), null])(
  "refuses %s",
  (time) => {
    expect(() => toUnixMs("from", time)).toThrow(/^from is .*with its offset/);
  },
);

test.each(["UTC", "Asia/Shanghai", "America/New_York"])("an epoch is the same instant under TZ=%s", (TZ) => {
  const layout = new URL("../../dist/esm/formats/layout.js", import.meta.url);
  const script = `import("${layout}").then((m) => console.log(m.resolveLayout({ epoch: "2024-01-01" }).epochMs))`;
  expect(execFileSync(process.execPath, ["-e", script], { env: { TZ }, encoding: "utf8" })).toBe("1704067200000\n");
});

test("a span's ticks are those that start in it, within the scale", () => {
  const scale = { epochMs: 100, tickMs: 10, maxTick: 7 };
  expect(ticksOfSpan({ from: 110, to: 130 }, scale)).toEqual([1, 3]);
  expect(ticksOfSpan({ from: 111, to: 131 }, scale)).toEqual([2, 4]);
  expect(ticksOfSpan({ from: 95, to: 9999 }, scale)).toEqual([0, 8]);
});

test("a time past what a Date holds is written as the last that it does", () => {
  expect([isoTime(0), isoTime(1e17)]).toEqual(["1970-01-01T00:00:00.000Z", "+275760-09-13T00:00:00.000Z"]);
});

test("a date is read in any form that has one meaning, in UTC", () => {
  const forms = ["2024/02/01", "2024.2.1", "1 Feb 2024", "01-FEB-2024", "February 1, 2024", "1 Feb 2024 01:00 +01:00"];
  expect(forms.map((form) => toUnixMs("The epoch", form))).toEqual(forms.map(() => Date.UTC(2024, 1, 1)));
  expect(() => toUnixMs("The epoch", "01/02/2024")).toThrow(/ambiguous/);
  for (const form of ["30 Feb 2024", "1 Foo 2024", "1 Feb 24", "1 Feb 20245", "2024/13/01", "2024/02/01 10:00"]) {
    expect(() => toUnixMs("The epoch", form), form).toThrow(/give Unix ms/);
  }
});
