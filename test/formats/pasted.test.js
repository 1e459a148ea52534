import { expect, test } from "vitest";
import { decode, inspect } from "../../src/formats/index.js";
import { readerOf } from "../../src/formats/inspection/read.js";
import { subjectNamed } from "../../src/formats/inspection/subject.js";
import { unwrap } from "../../src/formats/pasted.js";

const decodePasted = (text, format) => readerOf({ as: subjectNamed(format) }).read(text)[0].candidates[0].reading;

const UUID = "018f3c5e-7a10-7b2c-9d4e-5f60718293a4";
const HEX = UUID.replaceAll("-", "");
const OBJECTID = "65a1b2c3d4e5f60718293a4b";
const ULID = "01HXY5WYGGF3C7M2QK9T4V6B8D";
const NUMBER = "1234567890123456789";

const WRAPPED = [
  (id) => `"${id}"`,
  (id) => `'${id}'`,
  (id) => `\`${id}\``,
  (id) => `“${id}”`,
  (id) => `{${id}}`,
  (id) => `[${id}]`,
  (id) => `<${id}>`,
  (id) => `('${id}');`,
  (id) => `  ${id}\t`,
  (id) => `\u00a0${id}\u200b\r\n`,
  (id) => `\ufeff${id}`,
  (id) => `${id},`,
  (id) => `${id}\0\0`,
  (id) => `\x1b[01;31m\x1b[K${id}\x1b[m\x1b[K`,
  (id) => ` "{${id}}" , `,
  (id) => `="${id}"`,
  (id) => `'${id}`,
];

const CASES = [
  ["uuid", UUID, [UUID.toUpperCase(), HEX, `0x${HEX.toUpperCase()}`, `\\x${HEX}`, `X'${HEX}'`, `URN:UUID:${UUID}`]],
  ["uuidv7", UUID, [`UUID("${UUID}")`, `{"$uuid": "${UUID}"}`, UUID.replaceAll("-", " "), UUID.replaceAll("-", "‑")]],
  ["objectid", OBJECTID, [OBJECTID.toUpperCase(), `ObjectId("${OBJECTID}")`, `new ObjectId('${OBJECTID}'),`]],
  ["objectid", OBJECTID, [`{ "$oid": "${OBJECTID}" }`, `0x${OBJECTID}`, OBJECTID.replace(/..(?=.)/g, "$& ")]],
  ["ulid", ULID, [ULID.toLowerCase()]],
  ["ksuid", "2fGq1XbT8uZ0mRw5HcN2yLfE9aB", []],
  ["xid", "cmgr5gukspr0e6197950", []],
  ["typeid", "user_01hxy5wyggfcp9tkjzc1rr54x4", []],
  ["tsid", "0FZ3K7M2QK9T4", ["0fz3k7m2qk9t4", "OFZ3K7M2QK9T4"]],
  ["discord", NUMBER, [`${NUMBER}n`, `${NUMBER}L`, `NumberLong("${NUMBER}")`, `0x${BigInt(NUMBER).toString(16)}`]],
  ["twitter", NUMBER, ["1,234,567,890,123,456,789", "1 234 567 890 123 456 789", "1.234.567.890.123.456.789"]],
];

test.each(CASES)("a pasted %s reads as %s does", (format, clean, forms) => {
  const bare = ({ confidence, id, doubts, ...reading }) => reading;
  for (const pasted of [...forms, ...WRAPPED.map((wrap) => wrap(clean))]) {
    expect(decodePasted(pasted, format), pasted).toEqual(decode(clean, format));
    expect(inspect(pasted).map(bare), pasted).toEqual(inspect(clean).map(bare));
  }
});

test("a named format takes the ID's bytes in hex, and a ULID in a UUID's column", () => {
  const reading = decode(ULID, "ulid");
  expect(decodePasted(reading.fields.uuid, "ulid")).toEqual(reading);
  expect(decodePasted(BigInt(NUMBER).toString(16), "tsid")).toEqual(decode(NUMBER, "tsid"));
  expect(decodePasted("0000018f3c5e7a10aabbccddeeff0001", "boundary").fields).toEqual({
    worker: "aabbccddeeff",
    sequence: 1,
  });
});

test("an n or an L that is a digit of the ID is not taken for the mark of a number", () => {
  for (const id of ["81234567890123456L", "81234567890123456n"]) {
    expect(decodePasted(`"${id}",`, "boundary")).toEqual(decode(id, "boundary"));
    expect(unwrap(`"${id}",`)).toBe(id);
  }
  expect(decodePasted("12345678901234567890L", "nanoid").fields).toEqual({ size: 21 });
  const number = "24467924984771208510263591370752";
  expect(decodePasted(`${number}n`, "boundary")).toEqual(decode(number, "boundary"));
});

test("an ID that itself begins with 0x is not taken for hex", () => {
  expect(decodePasted("0x12345abcdef", "tsid")).toEqual(decode("0X12345ABCDEF", "tsid"));
  expect(decodePasted(`0x${OBJECTID}`, "ulid").unixMs).toBeGreaterThan(3e13);
});

test.each([
  "1.23457E+18",
  '"1,23457E+18"',
  "1.2345678901234568e+18",
  "1.2345678901234568e18",
  "1E+18",
  "1234567890123456768.0",
  "1,234,567,890,123,450,000",
  "1,234,567,890,123,450,000.00",
])("%s is refused, saying that digits were lost", (mangled) => {
  for (const read of [() => inspect(mangled), () => decodePasted(mangled, "twitter")]) {
    expect(read).toThrow(
      expect.objectContaining({ code: "INVALID_ID", message: expect.stringMatching(/digits were lost/) }),
    );
  }
});

test("an exponent written out again is refused, unless the format is named", () => {
  expect(() => inspect("1234570000000000000")).toThrow(/digits were lost/);
  expect(decodePasted("1234570000000000000", "twitter").format).toBe("twitter");
});

test("hex with one e among its digits is no exponent", () => {
  expect(inspect("65012345678901234567e123")[0].format).toBe("objectid");
});

test.each([
  ["xid", "CMGR5GUKSPR0E6197950"],
  ["uuid", UUID.replace("-", "")],
  ["twitter", "123456789 012345678"],
])("cleaning does not mend the %s %s", (format, text) => {
  expect(() => decodePasted(text, format)).toThrow(expect.objectContaining({ code: "INVALID_ID" }));
  expect(() => inspect(text)).toThrow(expect.objectContaining({ code: "INVALID_ID" }));
});

test("text past the limit is refused", () => {
  expect(inspect(UUID.padEnd(16_384))).toHaveLength(1);
  expect(() => inspect(UUID.padEnd(16_385))).toThrow(/limit of 16384 characters/);
});
