import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Pattern } from "../../src/patterns/index.ts";
import { periodOf } from "../../src/patterns/periods.ts";

const DAY_MS = 86_400_000;
const RESETS = ["never", "year", "fiscal-year", "month", "week", "day"];
const at = (options, time, parts) => new Pattern({ timeZone: "UTC", ...options }).slot({ time, parts }, 0);

function attempt(options) {
  try {
    return new Pattern(options);
  } catch (error) {
    if (error.code !== "INVALID_OPTION") throw error;
  }
}

describe("fiscal years", () => {
  const options = { pattern: "{FY}-{fy+1}/{seq:4+}", fiscalYearStart: "04-06", timeZone: "Europe/London" };

  test.each([
    ["2026-04-05", "2025-26/0007", "2025-04-06"],
    ["2026-04-05T22:59:59Z", "2025-26/0007", "2025-04-06"],
    ["2026-04-05T23:00:00Z", "2026-27/0007", "2026-04-06"],
    [new Date("2099-12-31"), "2099-00/0007", "2099-04-06"],
  ])("%s is in %s", (time, text, period) => {
    expect([at(options, time).write(7), at(options, time).period]).toEqual([text, period]);
  });

  test("two years that do not follow each other are no serial", () => {
    expect(() => new Pattern(options).parse("2025-27/0007")).toThrow("no such date");
  });

  test("without the option, fy is a name like any other", () => {
    const old = { pattern: "{fy}-{seq:3}", parts: { fy: { width: 2 } } };
    expect(at(old, undefined, { fy: "a1" })).toMatchObject({ counterText: "A1-" });
    expect(() => at({ ...old, fiscalYearStart: "04-01" })).toThrow("{fy} is a token, so rename that part");
    expect(() => at({ pattern: "{FY}-{seq:3}" })).toThrow("only with the option fiscalYearStart");
  });
});

describe("a call's time", () => {
  const pattern = "{yyyy}{MM}{dd}{HH}{mm}-{seq:1}";

  test.each([
    ["America/Los_Angeles", "2026-03-31", "202603310000-1", "2026-03-31T07:00:00.000Z"],
    ["America/Los_Angeles", "31 March 2026", "202603310000-1", "2026-03-31T07:00:00.000Z"],
    ["Pacific/Kiritimati", "2026-01-01", "202601010000-1", "2025-12-31T10:00:00.000Z"],
    ["America/Sao_Paulo", "2018-11-04", "201811040100-1", "2018-11-04T03:00:00.000Z"],
    ["Asia/Kathmandu", "2026-03-31T23:00:00-01:00", "202604010545-1", "2026-04-01T00:00:00.000Z"],
    ["Asia/Tokyo", Date.UTC(2026, 0), "202601010900-1", "2026-01-01T00:00:00.000Z"],
  ])("in %s, %s gives %s", (timeZone, time, text, instant) => {
    const slot = at({ pattern, timeZone }, time);
    expect([slot.write(1), new Date(slot.unixMs).toISOString()]).toEqual([text, instant]);
  });

  test.each([["2026-03-31T10:00"], ["2026-02-30"], [1774915200], ["20260331"], [null], [new Date(Number.NaN)], [4e14]])(
    "%s is refused",
    (time) => expect(() => at({ pattern }, time)).toThrow(/^time is /),
  );

  test("two digits of a year cannot stand for another century", () => {
    expect(() => at({ pattern: "{yy}-{seq:3}" }, "1999-12-31")).toThrow("2000 to 2099");
  });
});

test.each([
  [{ pattern: "{MM}-{seq:3}", reset: "month" }, "does not show which month"],
  [{ pattern: "{seq:3}", reset: "year" }, "does not show which year"],
  [{ pattern: "{GGGG}{WW}{seq:3}", reset: "year" }, "does not show which year"],
  [{ pattern: "{yyyy}{MM}{seq:3}", reset: "week" }, "does not show which week"],
  [{ pattern: "{yyyy}{MM}{seq:3}", reset: "fiscal-year", fiscalYearStart: "04-06" }, "which fiscal year"],
  [{ pattern: "{yyyy}{seq:3}", reset: "fiscal-year" }, "fiscalYearStart"],
  [{ pattern: "{yyyy}{seq:3}", fiscalYearStart: "04-01" }, "add {FY}"],
  [{ pattern: "{FY}{seq:3}", fiscalYearStart: "02-29" }, "every year has"],
  [{ pattern: "{seq:3}", reset: "yearly" }, "choose one of"],
  [{ pattern: "{seq:3}", start: 1000 }, "does not fit"],
  [{ pattern: "{a}{seq:3+}", parts: { a: { values: ["A", "A1"] } } }, "two ways"],
  [{ pattern: "{seq:3+}{a}", parts: { a: { values: ["A", "1A"] } } }, "two ways"],
])("%j is refused", (options, message) => {
  expect(() => at(options)).toThrow(message);
});

test("a counter grows past its width, and each number has one text", () => {
  const pattern = new Pattern({ pattern: "A{seq:2+}", start: 0 });
  expect([0, 99, 100, pattern.max].map(pattern.slot({}, 0).write)).toEqual([
    "A00",
    "A99",
    "A100",
    `A${"9".repeat(15)}`,
  ]);
  expect(() => pattern.parse("A099")).toThrow("another shape");
});

test.each([
  ["{seq:3}", "never"],
  ["{MM}{dd}{seq:3}", "never"],
  ["{yy}{seq:3}", "year"],
  ["{yyyy}{MM}{seq:3}", "month"],
  ["{GGGG}{WW}{seq:3}", "week"],
  ["{yyyy}{MM}{dd}{HH}{seq:3}", "day"],
])("with no reset, the period of %s is %s", (pattern, reset) => {
  expect(new Pattern({ pattern, timeZone: "UTC" }).reset).toBe(reset);
});

test("with no reset, a counter belongs to the text without its number and check", () => {
  expect(at({ pattern: "ord-{yy}{MM}/{seq:4}{check}x" }, "2026-03-31").counterText).toBe("ord-2603/x");
});

describe("for any pattern that is accepted", () => {
  const dates = ["yyyy", "yy", "MM", "dd", "HH", "GGGG", "WW", "FY", "fy", "FY+1", "fy+1"].map((name) => `{${name}}`);
  const values = fc.uniqueArray(fc.stringMatching(/^[01A]{1,2}$/), { minLength: 1, maxLength: 3 });
  const patterns = fc
    .record({
      tokens: fc.shuffledSubarray([...dates, "{a}", "{b}", "{check}", "-", "1"], { maxLength: 6 }),
      seq: fc.constantFrom("{seq:1+}", "{seq:2+}", "{seq:3}"),
      place: fc.nat(6),
      a: values,
      b: values,
      reset: fc.constantFrom(undefined, ...RESETS),
      fiscalYearStart: fc.constantFrom(undefined, "01-01", "04-01", "01-03", "12-30"),
      timeZone: fc.constantFrom("UTC", "Pacific/Auckland"),
    })
    .map(({ tokens, seq, place, a, b, ...options }) => {
      const parts = Object.entries({ a, b }).filter(([name]) => tokens.includes(`{${name}}`));
      const rules = Object.fromEntries(parts.map(([name, list]) => [name, { values: list }]));
      return attempt({ ...options, pattern: tokens.toSpliced(place, 0, seq).join(""), parts: rules });
    })
    .filter(Boolean);
  /** Around the ends of weeks, months and years, where tokens and periods can disagree. */
  const times = [2025, 2026, 2027].flatMap((year) =>
    [-3, -2, -1, 0, 1, 2, 4, 89, 90].map((days) => Date.UTC(year, 0) + days * DAY_MS),
  );
  const slotsOf = (pattern) => {
    const { a, b } = pattern.definition.parts;
    const choices = (a?.values ?? [0]).flatMap((one) =>
      (b?.values ?? [0]).map((other) => ({ ...(a && { a: one }), ...(b && { b: other }) })),
    );
    return times.flatMap((time) => choices.map((parts) => pattern.slot({ time, parts }, 0)));
  };

  test("no two of period, parts and number give one text, and parsing undoes writing", () => {
    fc.assert(
      fc.property(patterns, (pattern) => {
        const [owners, wrong] = [new Map(), []];
        for (const slot of slotsOf(pattern)) {
          for (const seq of [1, 10, 11, 101, 110]) {
            const [text, owner] = [slot.write(seq), JSON.stringify([slot.period, slot.parts, seq])];
            const parsed = pattern.parse(text.toLowerCase());
            const isRead = JSON.stringify([slot.period, parsed.parts, parsed.seq]) === owner && parsed.text === text;
            if (!isRead || (owners.get(text) ?? owner) !== owner) wrong.push(text);
            if (pattern.counterTextOf(text) !== slot.counterText) wrong.push(text);
            owners.set(text, owner);
          }
        }
        expect(wrong, JSON.stringify(pattern.definition)).toEqual([]);
      }),
      { numRuns: 120 },
    );
  });

  test("with a reset, the period that a text shows is the true one", () => {
    fc.assert(
      fc.property(patterns, (pattern) => {
        fc.pre(pattern.definition.reset !== undefined);
        const { reset, fiscalYearStart = "01-01" } = pattern.definition;
        // The two ends of a month that the fiscal year splits may share a period.
        const isSplit = ({ date }) =>
          reset === "month" && !fiscalYearStart.endsWith("-01") && date.slice(5, 7) === fiscalYearStart.slice(0, 2);
        const isTrue = (slot) => slot.period === periodOf(Date.parse(slot.date), reset, fiscalYearStart);
        expect(slotsOf(pattern).filter((slot) => !isTrue(slot) && !isSplit(slot))).toEqual([]);
      }),
      { numRuns: 120 },
    );
  });
});
