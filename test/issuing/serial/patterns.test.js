import fc from "fast-check";
import { expect, test } from "vitest";
import { CHECK_SCHEMES } from "../../../src/encodings/check-schemes.js";
import { createStage, withCode } from "../../support/stage.js";

const declare = (pattern, options) =>
  createStage()
    .start()
    .serial("s", { pattern, timeZone: "UTC", ...options });
const oneOf = (...values) => ({ values });

test.each([
  ["ORD-{yyyy}", {}, "add {seq:N}"],
  ["{seq}", {}, "a width from 1 to 15"],
  ["{seq:16}", {}, "a width from 1 to 15"],
  ["{seq:2}{seq:3}", {}, "{seq} twice"],
  ["{yyyy}{WW}{seq:3}", {}, "Use {GGGG}"],
  ["{yy}{WW}{seq:3}", {}, "Use {GGGG}"],
  ["{dd}{seq:3}", { timeZone: undefined }, "give timeZone"],
  ["{dd}{seq:3}", { timeZone: "Mars/Olympus" }, "IANA"],
  ["{YYYY}{seq:3}", {}, 'Did you mean "yyyy"?'],
  ["{constructor}{seq:3}", {}, "is no token"],
  ["{seq:3}}", {}, "a brace without"],
  ["A\n{seq:3}", {}, "visible characters"],
  [" {seq:3}", {}, "visible characters"],
  [`${"A".repeat(118)}{seq:3}`, {}, "Keep to 120"],
  ["{seq:3}", { check: "luhn" }, "add {check}"],
  ["{check}{seq:3}", { check: "mod97-10" }, "put {check} last"],
  ["{seq:3}", { parts: { brand: { width: 2 } } }, 'no named part "brand"'],
  ["{a}{seq:3}", { parts: { a: 2 } }, "{ width: 4 }"],
  ["{a}{seq:3}", { parts: { a: oneOf("") } }, "visible characters"],
  ["{a}{b}{seq:3}", { parts: { a: oneOf("A", "AB"), b: oneOf("c", "bc") } }, "two ways after {a}"],
  ["{a}{seq:3}{b}", { parts: { a: oneOf("A", "A1"), b: oneOf("Z", "1Z") } }, "two ways after {a}"],
  ["{a}-{b}{seq:3}", { parts: { a: oneOf("A", "A-B"), b: oneOf("C", "B-C") } }, "two ways after {a}"],
])("the pattern %j with %j is refused when declared", (pattern, options, text) => {
  expect(() => declare(pattern, options)).toThrow(withCode("INVALID_OPTION", text));
});

test("a pattern is refused exactly when listing all its serials finds one twice", () => {
  const word = fc.string({ unit: fc.constantFrom("A", "1"), minLength: 1, maxLength: 3 });
  const list = fc.uniqueArray(word, { minLength: 1, maxLength: 3 });
  const verdicts = new Set();
  fc.assert(
    fc.property(list, list, list, fc.shuffledSubarray(["a", "b", "c", "seq:1"], { minLength: 4 }), (a, b, c, order) => {
      const texts = { a, b, c, "seq:1": [..."0123456789"] };
      const all = order.reduce((heads, name) => heads.flatMap((head) => texts[name].map((text) => head + text)), [""]);
      const declaring = () =>
        declare(`{${order.join("}{")}}`, { parts: { a: oneOf(...a), b: oneOf(...b), c: oneOf(...c) } });
      const isAmbiguous = new Set(all).size < all.length;
      verdicts.add(isAmbiguous);
      if (isAmbiguous) expect(declaring).toThrow("two ways");
      else expect(declaring).not.toThrow();
    }),
    { numRuns: 1000 },
  );
  expect(verdicts.size).toBe(2);
});

test("parse gives the parts back, and forgives letter case and spaces around", async () => {
  const parts = { brand: oneOf("A", "A.B"), model: { width: 2 } };
  const serial = declare("订单 (No.){brand}{model}/{yyyy}{MM}{dd}-{seq:6}{check}", { parts });
  const text = await serial.next({ parts: { brand: "a.b", model: "x1" } });
  expect(serial.parse(` \t${text.toLowerCase()}\r\n`)).toEqual({
    text,
    seq: 1,
    date: { yyyy: 2026, MM: 1, dd: 1 },
    parts: { brand: "A.B", model: "X1" },
    check: text.at(-1),
  });
});

test.each(["N20260101-01", "N20261301-001", "N20260229-001", "N20260101-000", "", "N".repeat(1e6), 7, null])(
  "parse refuses what was never a serial",
  (text) => {
    expect(() => declare("N{yyyy}{MM}{dd}-{seq:3}", { start: 1 }).parse(text)).toThrow(
      withCode("INVALID_ID", "is not a serial"),
    );
  },
);

test.each(["ORD-{yyyy}{MM}{dd}-{seq:6}{check}", "7{yy}{check}{seq:4}{model}"])(
  "in %s the check catches every slip of one digit and every swap of neighbours",
  async (pattern) => {
    const parts = pattern.includes("model") ? { model: { width: 3 } } : undefined;
    const serial = declare(pattern, { parts });
    const accepts = (text) => {
      try {
        return Boolean(serial.parse(text));
      } catch {
        return false;
      }
    };
    for (const text of await serial.take(120, { parts: parts && { model: "90a" } })) {
      const chars = [...text];
      const places = chars.flatMap((char, place) => (/\d/.test(char) ? [place] : []));
      const slips = places.flatMap((place) => [..."0123456789"].map((digit) => chars.with(place, digit)));
      const swaps = places
        .slice(1)
        .map((place, n) => chars.with(place, chars[places[n]]).with(places[n], chars[place]));
      const accepted = [...slips, ...swaps].map((typed) => typed.join("")).filter(accepts);
      expect(new Set(accepted)).toEqual(new Set([text]));
    }
  },
);

test.each(Object.entries(CHECK_SCHEMES))("{check} can be %s", async (check, scheme) => {
  const serial = declare("AB-{seq:3}{check}", { check });
  for (const text of await serial.take(50)) {
    expect(scheme.isValid(text.replace(scheme.takesLetters ? "-" : "AB-", ""))).toBe(true);
    expect(serial.parse(text.toLowerCase()).text).toBe(text);
  }
});
