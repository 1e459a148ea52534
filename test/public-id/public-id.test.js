import { inspect } from "node:util";
import fc from "fast-check";
import { defaultOptions } from "sqids";
import { describe, expect, test } from "vitest";
import { createPublicId } from "../../src/public-id/index.js";
import { slowUuid } from "../support/formats.js";
import { slipsOf, swapsOf } from "../support/typos.js";
import { CHARACTERS, plainPublicId } from "./plain-twin.js";

const KEY = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f";
const OTHER_KEY = "f0e0d0c0b0a090807060504030201000";
const keys = { 1: KEY };

const refusal = (code, pattern) => expect.objectContaining({ code, message: expect.stringMatching(pattern) });
const idsOf = (bits) => fc.bigInt(0n, (1n << BigInt(bits)) - 1n);

function isAccepted(publicId, text) {
  try {
    publicId.decode(text);
    return true;
  } catch (error) {
    if (error.code !== "INVALID_ID") throw error;
    return false;
  }
}

// Users keep these texts. If this test fails, the change has broken their links: do not update the answers.
test.each([
  [{}, "0", "1tkhsmthf9xes6ee4"],
  [{}, "18446744073709551615", "1pkg6tqvqmcx6j0e5"],
  [{ prefix: "ord" }, "1001", "ord_1jy956npgyfjzxsh1"],
  [{ prefix: "ord", currentKey: 2 }, "1001", "ord_2493qrgt88zmakvja"],
  [{ bits: 10 }, "1023", "1z6fxg"],
  [
    { bits: 128, prefix: "sk_live" },
    "340282366920938463463374607431768211455",
    "sk_live_1mk7qywsech35b1fdg3ax4a9dhcdz3",
  ],
  [{ alphabet: "digits", bits: 32 }, "1001", "110041124549694"],
  [{ alphabet: "digits", prefix: "ord" }, "1001", "ord_1636415428500661820927532"],
  [{ alphabet: "wordless", prefix: "ord" }, "1001", "ord_6d87bbgg8gpq9jb6j9g7m"],
])("the stored format is pinned: %j, %s", (options, id, text) => {
  const publicId = createPublicId({ keys: { 1: KEY, 2: OTHER_KEY }, currentKey: 1, ...options });
  expect(publicId.encode(id)).toBe(text);
  expect(publicId.decode(text)).toBe(id);
});

describe.each(Object.keys(CHARACTERS))("%s", (alphabet) => {
  test("texts are as documented, have one length, and decode", () => {
    const sized = fc.integer({ min: 10, max: 128 }).chain((bits) => fc.tuple(fc.constant(bits), idsOf(bits)));
    const prefixes = fc.constantFrom(undefined, "a", "ord", "sk_live", "a".repeat(32));
    fc.assert(
      fc.property(sized, prefixes, fc.integer({ min: 1, max: 9 }), ([bits, id], prefix, number) => {
        const publicId = createPublicId({ keys: { [number]: KEY }, bits, prefix, alphabet, as: "bigint" });
        const text = publicId.encode(id);
        expect(text).toBe(plainPublicId({ key: KEY, number, bits, prefix, alphabet, id }));
        expect(text).toHaveLength(publicId.length);
        expect(publicId.decode(text)).toBe(id);
      }),
      { numRuns: 300 },
    );
  });

  test("the narrowest width gives all its IDs different texts, in a domain of a million or more", () => {
    const { encode, length } = createPublicId({ keys, bits: 10, alphabet });
    expect(new Set(Array.from({ length: 1024 }, (_, id) => encode(id))).size).toBe(1024);
    expect(CHARACTERS[alphabet].length ** (length - 2)).toBeGreaterThanOrEqual(1e6);
  });

  test("the check alone catches every slip and every swap of neighbours", () => {
    const { encode, decode } = createPublicId({ keys, alphabet, prefix: "ord" });
    fc.assert(
      fc.property(idsOf(64), (id) => {
        const body = encode(id).slice(4);
        for (const typo of [...slipsOf(body, CHARACTERS[alphabet]), ...swapsOf(body)]) {
          expect(() => decode(`ord_${typo}`)).toThrow(/check does not match/);
        }
      }),
      { numRuns: 15 },
    );
  });

  test("another secret, or another prefix that the check cannot tell apart, is refused but for 1 in 1,024", () => {
    const ours = createPublicId({ keys, alphabet, prefix: "ord", bits: 40 });
    const texts = Array.from({ length: 2000 }, (_, id) => ours.encode(id));
    const otherSecret = createPublicId({ keys: { 1: OTHER_KEY }, alphabet, prefix: "ord", bits: 40 });
    expect(texts.filter((text) => isAccepted(otherSecret, text)).length).toBeLessThan(8);

    const relabelled = [..."abcdefghijklmnopqrstuvwxyz"]
      .flatMap((first) => [..."abcdefghijklmnopqrstuvwxyz"].map((second) => `x${first}${second}`))
      .map((prefix) => ({ prefix, other: createPublicId({ keys, alphabet, prefix, bits: 40 }) }));
    const passes = ({ prefix, other }, some) => some.filter((text) => isAccepted(other, text.replace("ord", prefix)));
    expect(relabelled.flatMap((pair) => passes(pair, texts.slice(0, 20))).length).toBeLessThan(8);
  });

  test("any input gives an ID or INVALID_ID", () => {
    const publicId = createPublicId({ keys, alphabet, bits: 10 });
    const { length } = publicId;
    const near = fc.string({ unit: fc.constantFrom(...CHARACTERS[alphabet]), minLength: length, maxLength: length });
    fc.assert(
      fc.property(fc.oneof(near, fc.string({ unit: "binary" }), fc.anything()), (text) => {
        expect(publicId.is(text)).toBe(isAccepted(publicId, text));
        if (publicId.is(text)) expect(publicId.encode(publicId.decode(text))).toBe(text);
      }),
      { numRuns: 3000 },
    );
  });
});

test("decoding forgives letter case, look-alikes, hyphens and spaces around", () => {
  const { encode, decode } = createPublicId({ keys, prefix: "ord" });
  fc.assert(
    fc.property(idsOf(64), fc.constantFrom(..."iIlL"), (id, one) => {
      const body = encode(id).slice(4).toUpperCase().replaceAll("0", "O").replaceAll("1", one);
      expect(decode(` ORD_${body.slice(0, 8)}-${body.slice(8)}\n`)).toBe(String(id));
    }),
  );
});

test("after a rotation old texts decode, and new texts name the new key", () => {
  const before = createPublicId({ keys });
  const staged = createPublicId({ keys: { 1: KEY, 31: OTHER_KEY }, currentKey: 1 });
  const after = createPublicId({ keys: { 1: KEY, 31: OTHER_KEY } });
  expect(staged.encode(7)).toBe(before.encode(7));
  expect([before.encode(7)[0], after.encode(7)[0]]).toEqual(["1", "z"]);
  expect([after.decode(before.encode(7)), staged.decode(after.encode(7))]).toEqual(["7", "7"]);
  expect(() => before.decode(after.encode(7))).toThrow(refusal("INVALID_ID", /names key 31/));
});

test("one type's text is refused by another", () => {
  const [orders, users, bare] = ["ord", "usr", undefined].map((prefix) => createPublicId({ keys, prefix }));
  expect(() => users.decode(orders.encode(1))).toThrow(refusal("INVALID_ID", /must start with usr_/));
  expect(() => bare.decode(orders.encode(1))).toThrow(refusal("INVALID_ID", /has a prefix/));
  expect(isAccepted(users, orders.encode(1).replace("ord", "usr"))).toBe(false);
  expect(() => orders.decode("1".repeat(1e7))).toThrow(refusal("INVALID_ID", /over 256/));
});

test("IDs are exact, and one outside the bits is refused", () => {
  const { encode, decode } = createPublicId({ keys });
  expect(decode(encode("9007199254740993"))).toBe("9007199254740993");
  for (const id of [2 ** 53, -1, 1.5, 2n ** 64n, "", "0x10", null])
    expect(() => encode(id)).toThrow(refusal("INVALID_ID", /The ID/));
  const small = createPublicId({ keys, bits: 53, as: "number" });
  expect(small.decode(small.encode(2 ** 53 - 1))).toBe(2 ** 53 - 1);
});

test("the wordless alphabet can spell no word of a list of rude ones, which base32 can", () => {
  const spellable = (alphabet) => {
    const { encode } = createPublicId({ keys, alphabet });
    const written = new Set(Array.from({ length: 500 }, (_, id) => encode(id)).join(""));
    const words = [...defaultOptions.blocklist, "fck", "fvck", "sht", "cnt", "btch", "kkk", "wtf", "xxx", "ngr"];
    return words.filter((word) => [...word].every((char) => written.has(char)));
  };
  expect(spellable("wordless")).toEqual([]);
  expect(spellable("base32").length).toBeGreaterThan(50);
});

test("at 128 bits a UUID is the number that it spells", () => {
  const [uuids, numbers] = [createPublicId({ keys, as: "uuid" }), createPublicId({ keys, bits: 128 })];
  fc.assert(
    fc.property(idsOf(128), (id) => {
      const [uuid, text] = [slowUuid(id), numbers.encode(id)];
      for (const form of [uuid, uuid.toUpperCase(), `urn:uuid:${uuid}`]) expect(uuids.encode(form)).toBe(text);
      expect([numbers.encode(uuid), uuids.decode(text)]).toEqual([text, uuid]);
    }),
  );
  for (const id of ["1".repeat(32), 5, undefined]) {
    expect(() => uuids.encode(id)).toThrow(refusal("INVALID_ID", /give a UUID/));
  }
  expect(() => createPublicId({ keys }).encode(slowUuid(5n))).toThrow(refusal("INVALID_ID", /as: "uuid"/));
});

test("as a Standard Schema it gives the decoded ID, or an issue", () => {
  const orders = createPublicId({ keys, prefix: "ord", as: "bigint" });
  const { validate } = orders["~standard"];
  expect(validate(orders.encode(7))).toEqual({ value: 7n });
  expect(validate("7")).toEqual({ issues: [{ message: '"7" is not a valid public ID: it must start with ord_.' }] });
});

test("a key given as bytes is copied, and cannot be seen in the result", () => {
  const bytes = Buffer.from(KEY, "hex");
  const publicId = createPublicId({ keys: { 1: bytes } });
  bytes.fill(0);
  expect(publicId.encode(5)).toBe(createPublicId({ keys }).encode(5));
  expect(inspect(publicId, { depth: 9, showHidden: true })).not.toMatch(/Uint8Array|0a0b/);
});

test.each([
  [undefined, /takes an object/],
  [KEY, /takes an object/],
  [{}, /no default key/],
  [{ key: KEY }, /Did you mean "keys"/],
  [{ keys: KEY }, /each key a number/],
  [{ keys: [KEY] }, /each key a number/],
  [{ keys: { 1: undefined } }, /Key 1 is not set/],
  [{ keys: { 1: KEY.slice(0, 30) } }, /too short: it has 15 bytes/],
  [{ keys: { 1: KEY.slice(0, 40) } }, /not an AES key/],
  [{ keys: { 1: `${KEY}!` } }, /neither bytes nor hexadecimal/],
  [{ keys: { [KEY]: 1 } }, /from 1 to 31/],
  [{ keys: { 0: KEY } }, /from 1 to 31/],
  [{ keys: { 10: KEY }, alphabet: "digits" }, /from 1 to 9/],
  [{ keys, currentKey: KEY }, /one of the keys: 1/],
  [{ keys, bits: 9 }, /from 10 to 128/],
  [{ keys, as: "number" }, /at most 53/],
  [{ keys, as: "uuid", bits: 64 }, /leave it out/],
  [{ keys: { 17: KEY }, alphabet: "wordless" }, /from 1 to 16/],
  [{ keys, prefix: "ord_" }, /underscore after it/],
  [{ keys, prefix: "Ord" }, /a-z/],
])("bad options are refused without showing a key: %#", (options, reason) => {
  expect(() => createPublicId(options)).toThrow(refusal("INVALID_OPTION", reason));
  expect(() => createPublicId(options)).toThrow(
    expect.objectContaining({ message: expect.not.stringContaining("0a0b") }),
  );
});
