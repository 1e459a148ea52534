import { ObjectId } from "bson";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { formatHex96 } from "../../src/formats/hex.js";
import { decode, objectId, xid } from "../../src/formats/index.js";
import { processState } from "../../src/formats/state.js";
import {
  bytes,
  freezeClock,
  joinWords,
  slowDigits,
  testReadings,
  useRandomWords,
  withCode,
  words,
} from "../support/formats.js";

const seconds = fc.integer({ min: 0, max: 2 ** 32 - 1 });

describe("ObjectId", () => {
  testReadings("objectid");

  test("its seconds are unsigned", () => {
    expect(decode("80000000".padEnd(24, "0"), "objectid").time).toEqual(new Date("2038-01-19T03:14:08Z"));
    expect(decode("ffffffff".padEnd(24, "0"), "objectid").time).toEqual(new Date("2106-02-07T06:28:15Z"));
  });

  test("a reading has both the present and the old form, from either case", () => {
    expect(decode("00000001A1B2C30102000103", "objectid").fields).toEqual({
      random: "a1b2c30102",
      machine: "a1b2c3",
      pid: 258,
      counter: 259,
    });
  });

  test("formatting equals its slow twin", () => {
    fc.assert(
      fc.property(words(3), (list) => formatHex96(...list) === slowDigits(joinWords(list), "0123456789abcdef", 24)),
    );
  });

  test("the counter wraps without touching the random part", () => {
    useRandomWords([0, 0xfffffe << 8, 0x7e, 0x01020304]);
    expect([objectId(), objectId()].map((id) => id.slice(8))).toEqual(["010203047effffff", "010203047e000000"]);
  });

  test("on a frozen clock, the random part changes before the counter comes round", () => {
    freezeClock();
    const first = decode(objectId(), "objectid").fields;
    const source = processState().drawn.objectIds;
    const skipped = 2 ** 24 - 2;
    Object.assign(source, { counter: (source.counter + skipped) % 2 ** 24, left: source.left - skipped });
    expect(decode(objectId(), "objectid").fields).toEqual({ ...first, counter: (first.counter - 1) & 0xffffff });
    expect(decode(objectId(), "objectid").fields.random).not.toBe(first.random);
  });

  test("agrees with the bson package both ways", () => {
    fc.assert(
      fc.property(bytes(12), seconds, (array, second) => {
        const theirs = new ObjectId(array);
        expect(decode(theirs.toHexString(), "objectid").time).toEqual(theirs.getTimestamp());
        expect(new ObjectId(objectId({ time: second * 1000 })).getTimestamp().getTime()).toBe(second * 1000);
      }),
    );
  });
});

describe("xid", () => {
  /** The xid that the clock and the random source are rigged to give. */
  function xidOf(clock, [second, high, low]) {
    clock.unixMs = (second >>> 0) * 1000;
    useRandomWords([0, (low - 1) << 8, low >>> 24, high]);
    return xid();
  }

  testReadings("xid", ({ id, hex }) => {
    const list = hex.match(/.{8}/g).map((word) => Number.parseInt(word, 16));
    expect(xidOf(freezeClock(), list)).toBe(id);
  });

  test("formatting equals its slow twin, and it reads as the ObjectId of the same bytes", () => {
    const clock = freezeClock();
    fc.assert(
      fc.property(words(3), (list) => {
        const id = xidOf(clock, list);
        expect(id).toBe(slowDigits(joinWords(list) << 4n, "0123456789abcdefghijklmnopqrstuv", 20));
        const { unixMs, fields } = decode(id, "xid");
        expect(decode(formatHex96(...list), "objectid")).toMatchObject({ unixMs, fields });
      }),
    );
  });

  test("upper case and set padding bits are refused", () => {
    for (const id of ["A".padEnd(20, "0"), "1".padStart(20, "0")]) {
      expect(() => decode(id, "xid")).toThrow(withCode("INVALID_ID"));
    }
  });
});
