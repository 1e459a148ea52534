import fc from "fast-check";
import * as peer from "ulid";
import { expect, test } from "vitest";
import { codesOf } from "../../src/encodings/alphabet.js";
import { formatBase32 } from "../../src/formats/base32.js";
import { decode, ulid } from "../../src/formats/index.js";
import {
  expectRising,
  freezeClock,
  joinWords,
  NOON_MS,
  slowDigits,
  testReadings,
  useRandomWords,
  withCode,
  words,
} from "../support/formats.js";

const ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";

testReadings("ulid", ({ id, uuid }) => expect(decode(id, "ulid").fields.uuid).toBe(uuid));

test("formatting equals its slow twin, and parsing undoes it", () => {
  fc.assert(
    fc.property(words(4), (list) => {
      const id = formatBase32(codesOf(ALPHABET), ...list);
      expect(id).toBe(slowDigits(joinWords(list), ALPHABET, 26));
      const { unixMs, fields } = decode(id, "ulid");
      expect((BigInt(unixMs) << 80n) | BigInt(`0x${fields.random}`)).toBe(joinWords(list));
    }),
  );
});

test("the greatest ULID is read in either case, and the next is invalid", () => {
  expect(decode(`7${"Z".repeat(25)}`, "ulid").unixMs).toBe(281474976710655);
  expect(decode(`7${"z".repeat(25)}`, "ulid").unixMs).toBe(281474976710655);
  expect(() => decode(`8${"0".repeat(25)}`, "ulid")).toThrow(/above 128 bits/);
});

test("letters outside the alphabet are refused, and so are those that only fold into it", () => {
  for (const letter of "ILOUilouſ\u212a") {
    expect(() => decode(letter.padStart(26, "0"), "ulid")).toThrow(withCode("INVALID_ID"));
  }
});

test.each([
  ["the low word", [0, -3, 5, 5]],
  ["two words", [0, -3, -1, 5]],
])("within a millisecond it counts up by one, carrying out of %s", (_, pattern) => {
  freezeClock();
  useRandomWords(pattern);
  const ids = Array.from({ length: 6 }, () => ulid());
  expect(ids.slice(1)).toEqual(ids.slice(0, -1).map((id) => peer.incrementBase32(id)));
  expect(decode(ids[2], "ulid").fields.random).toMatch(/ffffffff$/);
  expect(decode(ids[3], "ulid").fields.random).toMatch(/00000000$/);
});

test("when the random part overflows, it borrows the next millisecond", () => {
  freezeClock();
  useRandomWords([-1]);
  const ids = [ulid(), ulid(), ulid()];
  expectRising(ids);
  expect(ids.map((id) => peer.decodeTime(id) - NOON_MS)).toEqual([0, 1, 2]);
});

test("agrees with the ulid package both ways", () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 2 ** 48 - 1 }), (time) => {
      const theirs = peer.ulid(time);
      expect(decode(theirs, "ulid")).toMatchObject({
        unixMs: time,
        fields: { uuid: peer.ulidToUUID(theirs).toLowerCase() },
      });
      const ours = ulid({ time });
      expect([peer.isValid(ours), peer.decodeTime(ours)]).toEqual([true, time]);
    }),
  );
});
