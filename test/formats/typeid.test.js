import fc from "fast-check";
import { TypeID } from "typeid-js";
import { expect, test } from "vitest";
import { decode, typeId, uuidFromBytes, uuidv7 } from "../../src/formats/index.js";
import { inspectWith } from "../../src/formats/inspect.js";
import { bytes, expectRising, freezeClock, testReadings, withCode } from "../support/formats.js";

const ZEROS = "0".repeat(26);

testReadings("typeid");

test("an expected prefix is enforced", () => {
  expect(() => decode(`user_${ZEROS}`, "typeid", { prefix: "order" })).toThrow(
    expect.objectContaining({ code: "INVALID_ID", message: expect.stringMatching(/"order": its prefix is "user"/) }),
  );
  expect(decode(`user_${ZEROS}`, "typeid", { prefix: "user" }).fields.prefix).toBe("user");
  expect(() => decode(`user_${ZEROS}`, "typeid", { prefix: "" })).toThrow(withCode("INVALID_ID"));
  expect(() => decode(ZEROS, "typeid", { prefix: "user" })).toThrow(withCode("INVALID_ID"));
});

test.each(["User", "a1", "_a", "a_", "_", "é", "a\n", "a".repeat(64)])("the prefix %j is refused", (prefix) => {
  expect(() => typeId(prefix)).toThrow(withCode("INVALID_OPTION"));
  expect(() => decode(ZEROS, "typeid", { prefix })).toThrow(withCode("INVALID_OPTION"));
  expect(() => decode(`${prefix}_${ZEROS}`, "typeid")).toThrow(withCode("INVALID_ID"));
});

test("a prefix must be given, and must be text", () => {
  for (const prefix of [undefined, null, ["user"]]) expect(() => typeId(prefix)).toThrow(withCode("INVALID_OPTION"));
});

test("its UUIDs rise together with those of uuidv7", () => {
  freezeClock();
  const inner = () => decode(typeId("user"), "typeid").fields.uuid;
  expectRising([inner(), uuidv7(), inner(), uuidv7()]);
});

test("agrees with the typeid-js package both ways", () => {
  const prefixes = fc.oneof(fc.constantFrom("", "a".repeat(63)), fc.stringMatching(/^[a-z]([a-z_]{0,9}[a-z])?$/));
  fc.assert(
    fc.property(prefixes, bytes(16), (prefix, array) => {
      const theirs = TypeID.fromUUIDBytes(prefix, array).toString();
      expect(decode(theirs, "typeid").fields).toEqual({ prefix, uuid: uuidFromBytes(array) });
      const ours = TypeID.fromString(typeId(prefix, { time: 12_345 }));
      expect([ours.getType(), decode(ours.toUUID(), "uuidv7").unixMs]).toEqual([prefix, 12_345]);
    }),
  );
});

test.each(["User_", "User_post_", "user2_", "_"])("a TypeID with the bad prefix %s is not read without it", (lead) => {
  const id = `${lead}01hf7yat00e8v9w2x3y4z5a6b7`;
  expect(() => inspectWith(id, { as: { format: "typeid" } })).toThrow(/a prefix is at most 63 lower-case letters/);
});
