import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { createTranslator } from "short-uuid";
import { describe, expect, test, vi } from "vitest";
import { conversionOf, FORM_NAMES } from "../../src/cli/convert/conversion.js";
import { createPublicId } from "../../src/public-id/index.js";
import { hapax, temporaryFolder } from "../support/command.js";

const UUID = "00112233-4455-6677-8899-aabbccddeeff";
const KEY = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f";
const OTHER_KEY = "f0e0d0c0b0a090807060504030201000";

const convert = (line, options) => hapax(["convert", ...line.split(" ")], options);

describe("forms", () => {
  vi.stubEnv("HAPAX_PUBLIC_ID_KEYS", KEY);

  test.each([
    [{ from: "decimal", to: "base62" }, "9007199254740993", "fFgnDxSe9"],
    [{ from: "base36", to: "decimal" }, "2GOSA7pa2gx", "9007199254740993"],
    [{ from: "decimal", to: "base62", bits: "64" }, "255", "00000000047"],
    [{ from: "decimal", to: "decimal", bits: "16" }, "255", "00255"],
    [{ from: "decimal", to: "base32crockford", checkSymbol: true }, "36", "14U"],
    [{ from: "base32crockford", to: "hex", checkSymbol: true }, "1-4u", "24"],
    [{ from: "decimal", to: "zigzag-varint" }, "-65", "8101"],
    [{ from: "signed-varint", to: "decimal" }, "fd ff ff ff ff ff ff ff ff 01", "-3"],
    [{ from: "hex", to: "base64" }, "0x00ff", "AP8="],
    [{ from: "hex", to: "base64", integer: true }, "00ff", "D/"],
    [{ from: "hex", to: "base64url", padding: false }, "x'FBFF'", "-_8"],
    [{ from: "ascii85", to: "base16" }, "<~z~>", "00000000"],
    [{ from: "base62", to: "decimal" }, '"0000000000000000n",', "49"],
    [{ from: "uuid", to: "hex", byteOrder: "guid" }, UUID, "33221100554477668899aabbccddeeff"],
    [{ from: "base64", to: "uuid", byteOrder: "javaLegacy" }, "d2ZVRDMiEQD/7t3Mu6qZiA==", UUID],
    [{ from: "uuid", to: "uuid" }, `{${UUID.toUpperCase()}}`, UUID],
    [{ from: "uuid", to: "ulid" }, `urn:uuid:${UUID}`, "0024H36H2NCSVRH6DAQF6DVVQZ"],
    [{ from: "ulid", to: "typeid", prefix: "user" }, "0024H36H2NCSVRH6DAQF6DVVQZ", "user_0024h36h2ncsvrh6daqf6dvvqz"],
    [{ from: "typeid", to: "uuid" }, "user_0024h36h2ncsvrh6daqf6dvvqz", UUID],
    [{ from: "decimal", to: "uuid" }, "255", "00000000-0000-0000-0000-0000000000ff"],
  ])("%j: %s", async (flags, input, output) => {
    expect((await conversionOf(flags))(input)).toBe(output);
  });

  test("short-uuid's forms agree with that package, both ways", async () => {
    const base36 = createTranslator("0123456789abcdefghijklmnopqrstuvwxyz");
    const unpadded = createTranslator({ consistentLength: false });
    const uuids = fc.oneof(fc.uuid(), fc.constantFrom(UUID, "ffffffff-ffff-ffff-ffff-ffffffffffff"));
    for (const [form, flags, theirs] of [
      ["short-uuid", {}, createTranslator()],
      ["base36", { bits: "128" }, base36],
    ]) {
      const write = await conversionOf({ from: "uuid", to: form, ...flags });
      const read = await conversionOf({ from: form, to: "uuid", integer: true });
      fc.assert(
        fc.property(uuids, (uuid) => {
          expect([write(uuid), read(theirs.fromUUID(uuid))]).toEqual([theirs.fromUUID(uuid), uuid]);
          expect(theirs.toUUID(write(uuid))).toBe(uuid);
        }),
      );
    }
    const read = await conversionOf({ from: "short-uuid", to: "uuid" });
    expect([unpadded.fromUUID(UUID).length < 22, read(unpadded.fromUUID(UUID))]).toEqual([true, UUID]);
    expect(() => read("Z".repeat(22))).toThrow(/above 128 bits/);
    expect(() => read("0".repeat(22))).toThrow(/not in its alphabet/);
  });

  test("a number comes back through every pair of forms", async () => {
    for (const first of FORM_NAMES) {
      for (const second of FORM_NAMES) {
        const route = ["decimal", first, second, "decimal"];
        const steps = await Promise.all(
          [0, 1, 2].map((at) => conversionOf({ from: route[at], to: route[at + 1], integer: true })),
        );
        const roundTrip = (value) => {
          expect(steps.reduce((text, step) => step(text), String(value))).toBe(String(value));
        };
        fc.assert(fc.property(fc.bigInt(0n, 2n ** 63n - 1n), roundTrip), { numRuns: 10 });
      }
    }
  });

  test.each(FORM_NAMES)("any text read as %s gives text or a HapaxError", async (from) => {
    const conversions = await Promise.all(["hex", "decimal", "uuid"].map((to) => conversionOf({ from, to })));
    const pieces = fc.constantFrom(..."019afzLn_-=\"'{} ,", "0x", "E+", UUID, "0".repeat(26));
    const fuzz = (text) => {
      for (const conversion of conversions) {
        try {
          expect(conversion(text)).toBeTypeOf("string");
        } catch (error) {
          expect(error.name).toBe("HapaxError");
        }
      }
    };
    fc.assert(fc.property(fc.oneof(fc.string({ unit: pieces }), fc.string({ unit: "binary" })), fuzz), {
      numRuns: 300,
    });
  });

  test.each([
    [{ from: "base26", to: "hex" }, /Did you mean/],
    [{ from: "decimal", to: "base64", bits: "64" }, /would not sort/],
    [{ from: "decimal", to: "varint", bits: "64" }, /--bits does not apply/],
    [{ from: "hex", to: "base64", byteOrder: "guid" }, /--byte-order does not apply/],
    [{ from: "uuid", to: "decimal", byteOrder: "guid" }, /--byte-order does not apply/],
    [{ from: "hex", to: "uuid", padding: false }, /--no-padding does not apply/],
    [{ from: "typeid", to: "uuid", prefix: "User" }, /prefix/],
  ])("bad flags are refused before any input is read: %j", async (flags, reason) => {
    await expect(conversionOf(flags)).rejects.toThrow(reason);
  });
});

test("a bad line is reported with its number, and the rest are read", async () => {
  const input = Buffer.from('\ufeffid\r\n255\r\n\r\n1.23457E+18\r\n256\r\n\u001b[2J\r\n "7",\r\n', "utf16le");
  const { code, lines, stderr } = await convert("--from decimal --to hex --bits 8", { input });
  expect({ code, lines }).toEqual({ code: 1, lines: ["ff", "07"] });
  expect(stderr).toMatch(/line 1: "id".*\n.*line 4: .*digits were lost.*\n.*line 5: .*0 to 255.*\n.*line 6/);
  expect(stderr).not.toContain("\u001b");
});

test("--json gives a line for each argument", async () => {
  const { code, lines } = await convert("--json --no-padding --from hex --to base64 ff f");
  expect(code).toBe(1);
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { input: "ff", output: "/w" },
    { input: "f", error: { code: "INVALID_ID" } },
  ]);
});

describe("public IDs", () => {
  function keyFile(content) {
    const file = join(temporaryFolder(), "keys");
    writeFileSync(file, content);
    return file;
  }

  test("are encoded with a key from the environment, and decoded with keys from a file", async () => {
    const flags = "--prefix ord --bits 40 --alphabet digits";
    const text = createPublicId({ keys: { 1: KEY }, prefix: "ord", bits: 40, alphabet: "digits" }).encode(1001);
    const encoded = await convert(`--from decimal --to public-id ${flags} 1001`, {
      env: { HAPAX_PUBLIC_ID_KEYS: KEY },
    });
    expect(encoded).toMatchObject({ code: 0, lines: [text] });
    const file = keyFile(`\ufeff# old, and kept\r\n1: ${KEY}\r\n\r\n2:${OTHER_KEY}\r\n`);
    const decoded = await convert(`--from public-id --to decimal ${flags} --key-file ${file}`, {
      input: text.toUpperCase(),
    });
    expect(decoded).toMatchObject({ code: 0, lines: ["1001"] });
  });

  test("the highest key encodes, unless another is named", async () => {
    const env = { HAPAX_PUBLIC_ID_KEYS: `2:${OTHER_KEY}, 1:${KEY}` };
    expect((await convert("--from decimal --to public-id 5", { env })).stdout).toMatch(/^2/);
    expect((await convert("--from decimal --to public-id --current-key 1 5", { env })).stdout).toMatch(/^1/);
  });

  test.each([
    ["1", "", /no default key/],
    [`--key=${KEY}`, "", /unknown option '--key'/],
    [`--key-file ${KEY}`, "", /cannot be read \(ENOENT\)/],
    ["--key-file /dev/zero", "", /over 16384 bytes/],
    ["1", KEY.slice(0, 24), /too short/],
    ["1", `${KEY},${KEY}`, /Two keys have the number 1/],
    ["1", `${KEY}:1`, /neither bytes nor hexadecimal/],
  ])("a fault in the keys is a usage error that shows no key: %#", async (rest, keys, reason) => {
    const { code, stdout, stderr } = await convert(`--from decimal --to public-id ${rest}`, {
      env: { HAPAX_PUBLIC_ID_KEYS: keys },
    });
    expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
    expect(stderr).toMatch(reason);
    expect(stderr).not.toContain("0708");
  });
});
