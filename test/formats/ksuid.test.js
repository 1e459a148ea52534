import fc from "fast-check";
import { expect, test } from "vitest";
import { decode, ksuid } from "../../src/formats/index.js";
import { joinWords, slowDigits, testReadings, useRandomWords, words } from "../support/formats.js";

const ALPHABET = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/** The KSUID of these five words. */
function ksuidOf([timestamp, ...payload]) {
  useRandomWords(payload.reverse());
  return ksuid({ time: (1_400_000_000 + (timestamp >>> 0)) * 1000 });
}

testReadings("ksuid", ({ id, hex }) => {
  const { timestamp, payload } = decode(id, "ksuid").fields;
  expect(timestamp.toString(16).padStart(8, "0") + payload).toBe(hex);
  expect(ksuidOf(hex.match(/.{8}/g).map((word) => Number.parseInt(word, 16)))).toBe(id);
});

test("formatting equals its slow twin, and parsing undoes it", () => {
  const edges = [[[0, 0, 0, 0, 0]], [[-1, -1, -1, -1, -1]], [[0, 0, 0, 0, -1]], [[0, 0, 1, 0, 0]]];
  fc.assert(
    fc.property(words(5), (list) => {
      const id = ksuidOf(list);
      expect(id).toBe(slowDigits(joinWords(list), ALPHABET, 27));
      const { timestamp, payload } = decode(id, "ksuid").fields;
      expect((BigInt(timestamp) << 128n) | BigInt(`0x${payload}`)).toBe(joinWords(list));
    }),
    { numRuns: 500, examples: edges },
  );
});

test("a number above 160 bits is refused", () => {
  expect(() => decode(slowDigits(2n ** 160n, ALPHABET, 27), "ksuid")).toThrow(/above 160 bits/);
});
