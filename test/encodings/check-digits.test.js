import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { gs1, luhn, mod10_recursive, mod11_2, mod37_36, mod97_10, mod97_be } from "../../src/encodings/check-digits.js";
import { CHECK_SCHEMES } from "../../src/encodings/check-schemes.js";
import { slipsOf, swapsOf } from "../support/typos.js";

const DIGITS = "0123456789";
const DIGITS_AND_LETTERS = `${DIGITS}ABCDEFGHIJKLMNOPQRSTUVWXYZ`;
const payloadsOf = (alphabet) =>
  fc.string({ unit: fc.constantFrom(...alphabet), minLength: 1, maxLength: 30, size: "max" });

const MISSED_PAIRS = { luhn: ["09", "90"], gs1: ["05", "50", "16", "61", "27", "72", "38", "83", "49", "94"] };
const MISSED_SHARE = { "mod37-36": 0.005, "mod97-be": 0.005, "mod10-recursive": 0.12 };

test.each([
  [mod97_be, "0120240001", "62"],
  [mod97_be, "0000000097", "97"],
  [gs1, "400638133393", "1"],
  [gs1, "9638507", "4"],
  [mod10_recursive, "21000000000313947143000901", "7"],
])("a payment reference or an article number has the check of its standard, case %#", (scheme, payload, check) => {
  expect(scheme.compute(payload)).toBe(check);
});

describe.each(Object.entries(CHECK_SCHEMES))("%s", (name, scheme) => {
  const alphabet = name === "mod37-36" ? DIGITS_AND_LETTERS : DIGITS;

  test("accepts what it wrote, in either case, and catches every one-character slip", () => {
    fc.assert(
      fc.property(payloadsOf(alphabet), (payload) => {
        const text = scheme.append(payload);
        expect(text).toHaveLength(payload.length + scheme.width);
        expect([text, text.toLowerCase()].map(scheme.isValid)).toEqual([true, true]);
        expect(slipsOf(text, alphabet).filter(scheme.isValid)).toEqual([]);
      }),
    );
  });

  test("catches the swaps of neighbours that it claims to", () => {
    const texts = fc.sample(payloadsOf(alphabet), 500).map(scheme.append);
    const swaps = texts.flatMap((text) => swapsOf(text, MISSED_PAIRS[name] ?? []));
    expect(swaps.filter(scheme.isValid).length / swaps.length).toBeLessThanOrEqual(MISSED_SHARE[name] ?? 0);
  });

  test("any input gives a check or INVALID_ID, and isValid never throws", () => {
    fc.assert(
      fc.property(fc.oneof(fc.anything(), fc.string({ unit: "binary" }), payloadsOf("09azßı ")), (input) => {
        expect(scheme.isValid(input)).toBeTypeOf("boolean");
        const isPayload = typeof input === "string" && (scheme.takesLetters ? /^[0-9A-Za-z]+$/ : /^\d+$/).test(input);
        if (isPayload) expect(scheme.compute(input)).toMatch(/^[0-9A-Z]+$/);
        else expect(() => scheme.compute(input)).toThrow(expect.objectContaining({ code: "INVALID_ID" }));
      }),
      { numRuns: 500 },
    );
  });

  test("a check with no payload is not valid", () => {
    expect(
      ["", ...DIGITS_AND_LETTERS, "98"].filter((text) => text.length <= scheme.width && scheme.isValid(text)),
    ).toEqual([]);
  });
});

test("the checks of one payload are pinned", () => {
  expect(Object.values(CHECK_SCHEMES).map(({ compute }) => compute("20261225000001"))).toMatchInlineSnapshot(`
    [
      "3",
      "3",
      "0",
      "3",
      "69",
      "C",
      "42",
      "1",
      "4",
    ]
  `);
});

test("Luhn misses the swap of 0 and 9", () => {
  expect(luhn.compute("109")).toBe(luhn.compute("190"));
});

test("MOD 97-10 leaves a remainder of 1, with letters as 10 to 35", () => {
  fc.assert(
    fc.property(payloadsOf(DIGITS_AND_LETTERS), (payload) => {
      const digits = mod97_10.append(payload).replace(/[A-Z]/g, (letter) => Number.parseInt(letter, 36));
      expect(BigInt(digits) % 97n).toBe(1n);
    }),
  );
});

test("MOD 11-2 leaves a remainder of 1, with weights that are powers of two", () => {
  fc.assert(
    fc.property(payloadsOf(DIGITS), (payload) => {
      const values = [...mod11_2.append(payload)].reverse().map((char) => (char === "X" ? 10 : Number(char)));
      expect(values.reduce((sum, value, place) => sum + value * 2 ** place, 0) % 11).toBe(1);
    }),
  );
});

test("a refusal names the character", () => {
  expect(() => mod37_36.compute("AB_1")).toThrow('mod37-36 cannot check "AB_1": "_" is not a digit or a letter');
});
