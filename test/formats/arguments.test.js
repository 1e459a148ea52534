import { afterEach, describe, expect, test, vi } from "vitest";
import { luhn } from "../../src/encodings/check-digits.js";
import { base32crockford, base64, varint } from "../../src/encodings/index.js";
import * as formats from "../../src/formats/index.js";
import { createPublicId } from "../../src/public-id/index.js";

const { contentId, customNanoid, decode, inspect, nanoid, reseed, typeId, uuidv4, uuidv5, uuidv7, uuidv8 } = formats;
const KEY = "ab".repeat(16);
const orders = createPublicId({ keys: { 1: KEY } });
const refused = expect.objectContaining({ code: "INVALID_OPTION" });

/** As Mongoose's: its fields are accessors of the prototype. */
class Document {
  $isNew = true;
  get time() {
    return 5;
  }
}

afterEach(() => vi.unstubAllGlobals());

test.each([
  () => uuidv4({ time: 5 }),
  () => uuidv4({ random: new Uint8Array(16) }),
  () => uuidv4(new Date()),
  () => uuidv4(null, new Uint8Array(16), 0),
  () => uuidv7(undefined, new Uint8Array(16)),
  () => uuidv7({}, { time: 5 }),
  () => formats.ulid(undefined, Math.random),
  () => typeId("user", undefined, { time: 5 }),
  () => uuidv5("a", "dns", new Uint8Array(16), 0),
  () => uuidv8("a", "dns", new Uint8Array(16)),
  () => nanoid(21, "abc"),
  () => nanoid(10, { alphabet: "abc" }),
  () => customNanoid("abc", 5, Math.random),
  () => customNanoid("abc")(5, { prefix: "a" }),
  () => contentId("a", "base64"),
  () => inspect("175928847299117063", "discord"),
  () => inspect("175928847299117063", { epoch: 0 }),
  () => reseed(42),
  () => base64.encode(Uint8Array.of(1), { padding: "false" }),
  () => base32crockford.decode("04", { check: true }),
  () => base32crockford.encodeInteger(1, { check: "false" }),
  () => base32crockford.decodeInteger("11", { check: 0 }),
  () => varint.encode(1, new Uint8Array(10), 0),
  () => varint.decode(Uint8Array.of(1), { offset: 1 }),
  () => luhn.append("7894", { alphabet: "0123456789abcdef" }),
  () => orders.encode(1, { prefix: "cus" }),
  () => orders.decode(orders.encode(1), { as: "bigint" }),
])("%s is refused, since the argument would have no effect", (call) => {
  expect(call).toThrow(refused);
});

test("a key in the wrong place is not shown", () => {
  for (const extra of [KEY, { keys: { 1: KEY } }]) {
    expect(() => orders.encode(1, extra)).toThrow(/^(?!.*abab).*no effect/);
  }
});

describe.each([
  "uuidv1",
  "uuidv4",
  "uuidv6",
  "uuidv7",
  "ulid",
  "objectId",
  "xid",
  "ksuid",
  "nanoid",
  "cuid2",
  "tid",
  "pushId",
])("%s", (name) => {
  const make = { ...formats }[name];

  test("works as a callback", () => {
    const ids = [...[{ id: 1 }, { size: 2 }].map(make), ...Array.from({ length: 2 }, make)];
    expect(new Set(ids).size).toBe(4);
    expect(ids.map((id) => id.length)).toEqual(Array(4).fill(make().length));
  });

  test("works as a default that is passed the document, and takes no time from it", () => {
    const { unixMs = Date.now() } = decode(make(new Document()), name.toLowerCase());
    expect(unixMs).toBeGreaterThan(1e12);
    expect(() => make({ msecs: 5 })).toThrow(refused);
  });
});

test("what may have been meant as a time is never taken for a document", () => {
  class Moment {
    ms = 5;
    valueOf() {
      return this.ms;
    }
  }
  expect(() => uuidv7(new Moment())).toThrow(refused);
  expect(() => [new Date()].map(uuidv7)).toThrow(refused);
  expect(() => [{ id: 1, time: 5 }].map(uuidv7)).toThrow(refused);
  expect(decode([{ time: 5 }].map(uuidv7)[0], "uuidv7").unixMs).toBe(5);
  expect(uuidv7(null)).toHaveLength(36);
});

test("calls of one argument work as callbacks and as a validator's steps", () => {
  expect([1, 2].map(orders.encode).map(orders.decode)).toEqual(["1", "2"]);
  expect(orders.decode(orders.encode(1), { issues: [], addIssue() {} })).toBe("1");
  expect(contentId("a", "key", { key: "a" })).toBe(contentId("a"));
  expect(["7894"].map(luhn.append)).toEqual(["78949"]);
});

test("names and content need no TextEncoder", () => {
  const make = () => ["a", "", "é€😀%41"].flatMap((text) => [uuidv5(text, "dns"), contentId(text)]);
  const expected = make();
  vi.stubGlobal("TextEncoder", undefined);
  expect(make()).toEqual(expected);
});
