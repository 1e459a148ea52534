import fc from "fast-check";
import * as peer from "uuid";
import { describe, expect, test } from "vitest";
import { formatUuid } from "../../src/formats/hex.js";
import { decode, MAX_UUID, NIL_UUID, uuidv1, uuidv4, uuidv5, uuidv6, uuidv7 } from "../../src/formats/index.js";
import { processState } from "../../src/formats/state.js";
import {
  bytes,
  expectRising,
  freezeClock,
  hexOf,
  joinWords,
  NOON_MS,
  slowUuid,
  testReadings,
  useRandomWords,
  withCode,
  words,
} from "../support/formats.js";

const GREGORIAN_EPOCH_MS = Date.UTC(1582, 9, 15);

describe("reading", () => {
  testReadings("uuid", ({ id, randomHex }) => {
    if (randomHex === undefined) return;
    useRandomWords(randomHex.match(/.{8}/g).map((word) => Number.parseInt(word, 16)));
    expect(uuidv4()).toBe(id);
  });

  test("nil and max are named", () => {
    expect([NIL_UUID, MAX_UUID]).toEqual([peer.NIL, peer.MAX]);
    expect(decode(NIL_UUID, "uuid")).toEqual({ format: "uuid", fields: { special: "nil" } });
    expect(decode(MAX_UUID, "uuid")).toEqual({ format: "uuid", fields: { special: "max" } });
  });

  test("a GUID of another variant is read, with its variant named, and serves as a namespace", () => {
    const guid = "00112233-4455-4677-1899-aabbccddeeff";
    expect(decode(guid, "uuid")).toEqual({ format: "uuid", fields: { variant: "ncs" } });
    expect(uuidv5("name", guid)).toBe(peer.v5("name", Buffer.from(guid.replaceAll("-", ""), "hex")));
  });

  test("only the RFC's variant has a version or a time", () => {
    const readings = [..."078bcdef"].map((digit) => decode(`00112233-4455-7677-${digit}899-aabbccddeeff`, "uuid"));
    expect(readings.map(({ fields, unixMs }) => [fields.variant, fields.version, unixMs])).toEqual(
      [
        ["ncs", undefined, undefined],
        ["rfc9562", 7, 0x001122334455],
        ["microsoft", undefined, undefined],
        ["future", undefined, undefined],
      ].flatMap((row) => [row, row]),
    );
  });

  test("a format with a version refuses the other versions", () => {
    expect(decode(uuidv7(), "uuidv7").fields.version).toBe(7);
    expect(() => decode(uuidv4(), "uuidv7")).toThrow(/is not a UUIDv7: its version is 4/);
    expect(() => decode(NIL_UUID, "uuidv4")).toThrow(withCode("INVALID_ID"));
  });
});

test("formatting equals its slow twin", () => {
  fc.assert(fc.property(words(4), (list) => formatUuid(...list) === slowUuid(joinWords(list))));
});

test("v4 is what the uuid package makes of the same random bytes", () => {
  fc.assert(
    fc.property(words(4), (list) => {
      useRandomWords(list);
      const random = Buffer.from(joinWords(list).toString(16).padStart(32, "0"), "hex");
      expect(uuidv4()).toBe(peer.v4({ random }));
    }),
  );
});

describe("v7", () => {
  test("rises on a frozen clock with an all-ones random source, and v1 calls in between", () => {
    freezeClock();
    useRandomWords([-1]);
    const ids = Array.from({ length: 10_000 }, () => {
      uuidv1();
      return uuidv7();
    });
    expectRising(ids);
    expect(ids.every((id) => peer.validate(id) && peer.version(id) === 7)).toBe(true);
    expect(decode(ids.at(-1), "uuid").unixMs).toBe(NOON_MS);
  });

  test("borrows the next millisecond when its counter is spent", () => {
    freezeClock();
    const first = uuidv7();
    processState().drawn.uuidv7Counter = 2 ** 26 - 2;
    const ids = [first, uuidv7(), uuidv7(), uuidv7()];
    expectRising(ids);
    expect(ids.map((id) => decode(id, "uuidv7").unixMs - NOON_MS)).toEqual([0, 0, 1, 1]);
  });

  test("has 48 new random bits in every ID of one millisecond", () => {
    freezeClock();
    const tails = Array.from({ length: 200 }, () => BigInt(`0x${uuidv7().slice(-12)}`));
    const changed = tails.reduce((bits, tail) => bits | (tail ^ tails[0]), 0n);
    expect(changed).toBe(2n ** 48n - 1n);
  });

  test("agrees with the uuid package both ways", () => {
    fc.assert(
      fc.property(fc.integer({ min: 0, max: 2 ** 48 - 1 }), bytes(16), (time, random) => {
        expect(decode(peer.v7({ msecs: time, random }), "uuidv7").unixMs).toBe(time);
        const ours = uuidv7({ time });
        expect(peer.version(ours)).toBe(7);
        expect(Buffer.from(peer.parse(ours)).readUIntBE(0, 6)).toBe(time);
      }),
    );
  });
});

describe.each([
  ["v1", uuidv1, peer.v1],
  ["v6", uuidv6, peer.v6],
])("%s", (version, ours, theirs) => {
  const fieldsOf = (id) => decode(id, `uuid${version}`).fields;

  test("agrees with the uuid package both ways", () => {
    const times = fc.integer({ min: 0, max: 4e12 });
    fc.assert(
      fc.property(times, fc.nat(9999), fc.nat(0x3fff), bytes(6), (msecs, nsecs, clockseq, node) => {
        expect(decode(theirs({ msecs, nsecs, clockseq, node }), "uuid")).toMatchObject({
          unixMs: msecs,
          fields: {
            gregorian100ns: String(BigInt(msecs - GREGORIAN_EPOCH_MS) * 10_000n + BigInt(nsecs)),
            clockSeq: clockseq,
            node: hexOf(node),
          },
        });
        const id = ours({ time: msecs });
        const read = fieldsOf(id);
        expect(id).toBe(theirs({ msecs, nsecs: 0, clockseq: read.clockSeq, node: Buffer.from(read.node, "hex") }));
      }),
    );
  });

  test("its node has the multicast bit, even from a random source of zeros", () => {
    useRandomWords([0]);
    expect([ours(), ours({ time: 0 })].map((id) => fieldsOf(id).node)).toEqual(["010000000000", "010000000000"]);
  });

  test("counts in steps of 100 ns on a frozen clock, on into the next milliseconds", () => {
    freezeClock();
    const first = BigInt(NOON_MS - GREGORIAN_EPOCH_MS) * 10_000n;
    const steps = Array.from({ length: 25_000 }, () => Number(BigInt(fieldsOf(ours()).gregorian100ns) - first));
    expect(steps.filter((step, index) => step !== index)).toEqual([]);
  });
});

test("v1 keeps one node for the process, and v6 draws one for each ID", () => {
  expect(uuidv1().slice(19)).toBe(uuidv1().slice(19));
  expect(uuidv6().slice(19)).not.toBe(uuidv6().slice(19));
});
