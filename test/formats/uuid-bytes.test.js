import { runInNewContext } from "node:vm";
import fc from "fast-check";
import * as peer from "uuid";
import { expect, test } from "vitest";
import { uuidFromBytes, uuidToBytes, uuidv4 } from "../../src/formats/index.js";
import { parseUuid, UUID_BYTE_ORDERS } from "../../src/formats/uuid-bytes.js";
import { bytes, hexOf, withCode } from "../support/formats.js";
import { testVectors } from "../support/vectors.js";

const ID = "00112233-4455-6677-8899-aabbccddeeff";

function slowParse(text) {
  const isUuid = /^(urn:uuid:)?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i.test(text);
  return isUuid ? Uint8Array.from(Buffer.from(text.slice(-36).replaceAll("-", ""), "hex")) : undefined;
}

testVectors("uuid-bytes", ({ order, uuid, hex }) => {
  expect(hexOf(uuidToBytes(uuid, order))).toBe(hex);
  expect(uuidFromBytes(Buffer.from(hex, "hex"), order)).toBe(uuid);
});

test("a GUID's first three groups are little-endian", () => {
  expect(hexOf(uuidToBytes(ID, "guid"))).toBe("33221100554477668899aabbccddeeff");
});

test("MySQL's form swaps the first and third groups, and Java's reverses each half", () => {
  const [first, second, third, ...rest] = ID.split("-");
  expect(hexOf(uuidToBytes(ID, "mysqlSwap"))).toBe([third, second, first, ...rest].join(""));
  expect(hexOf(uuidToBytes(ID, "javaLegacy"))).toBe(hexOf(Buffer.from(uuidToBytes(ID)).swap64()));
});

test("parsing undoes formatting in every byte order and either case", () => {
  fc.assert(
    fc.property(bytes(16), fc.constantFrom(...UUID_BYTE_ORDERS), (array, order) => {
      const id = uuidFromBytes(array, order);
      expect(uuidToBytes(id, order)).toEqual(array);
      expect(uuidToBytes(`urn:uuid:${id}`.toUpperCase(), order)).toEqual(array);
    }),
  );
});

test("parsing equals its slow twin, with any character in any place", () => {
  const codes = [...Array(0x200).keys(), 0x1030, 0x212a, 0x8061, 0xd800, 0xff10, 0xffff];
  for (let place = 0; place < ID.length; place++) {
    const texts = codes.map((code) => ID.slice(0, place) + String.fromCharCode(code) + ID.slice(place + 1));
    expect(texts.map(parseUuid)).toEqual(texts.map(slowParse));
  }
});

test("agrees with the uuid package both ways", () => {
  for (const id of [uuidv4(), peer.v1(), peer.v4(), peer.v7()]) {
    expect(peer.stringify(uuidToBytes(id))).toBe(id);
    expect(uuidFromBytes(peer.parse(id))).toBe(id);
  }
});

test("takes bytes from another realm, or from the middle of a buffer", () => {
  expect(uuidFromBytes(runInNewContext("new Uint8Array(16).fill(255)"))).toBe(peer.MAX);
  expect(uuidFromBytes(Uint8Array.of(9, ...uuidToBytes(ID), 9).subarray(1, 17))).toBe(ID);
});

test("refuses what is not a UUID, 16 bytes or a byte order", () => {
  for (const id of [undefined, 7, "", `{${ID}}`, `${ID}\n`, ID.replaceAll("-", ""), `urn:uuix:${ID}`]) {
    expect(() => uuidToBytes(id)).toThrow(withCode("INVALID_ID"));
  }
  for (const value of [undefined, "0123456789abcdef", Array(16).fill(0), new Uint16Array(16), new Uint8Array(17)]) {
    expect(() => uuidFromBytes(value)).toThrow(withCode("INVALID_OPTION"));
  }
  expect(() => uuidToBytes(ID, "mysqlswap")).toThrow('Did you mean "mysqlSwap"?');
});
