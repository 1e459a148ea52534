import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import * as formats from "../../src/formats/index.js";
import { findTextForm, resolveLayout } from "../../src/formats/layout.js";
import { PRESETS } from "../../src/formats/presets.js";
import { compose } from "../support/snowflakes.js";
import { testVectors } from "../support/vectors.js";

const { decode, inspect } = formats;
const NOW = Date.UTC(2026, 11, 25);
const formatsOf = (id) => inspect(id).map(({ format }) => format);

beforeAll(() => void vi.useFakeTimers({ now: NOW, toFake: ["Date"] }));
afterAll(() => void vi.useRealTimers());

for (const name of "uuid objectid ulid ksuid xid twitter discord instagram mastodon sonyflake boundary tsid".split(
  " ",
)) {
  testVectors(name, ({ id, invalid, format, unixMs }) => {
    const isSnowflake = Object.hasOwn(PRESETS, format);
    if (invalid || (isSnowflake && (unixMs > NOW || /^0+$/.test(id)))) return;
    expect(inspect(id)).toContainEqual(expect.objectContaining(decode(id, format)));
  });
}

describe("stateless formats", () => {
  test.each([
    ["uuid", formats.uuidv1],
    ["uuid", formats.uuidv4],
    ["uuid", formats.uuidv6],
    ["uuid", formats.uuidv7],
    ["uuid", () => formats.uuidv5("a", "dns")],
    ["ulid", formats.ulid],
    ["objectid", () => "6b2e284319cbff6634c9fe67"],
    ["ksuid", formats.ksuid],
    ["xid", () => "dcn2ggoppfvmcd69vpjg"],
    ["typeid", () => formats.typeId("line_item")],
    ["typeid", () => formats.typeId("")],
  ])("a fresh %s comes first, as likely", (format, make) => {
    const id = make();
    expect(inspect(id)[0]).toMatchObject({ ...decode(id, format), confidence: "likely" });
  });

  test("a TypeID without a prefix may be a ULID", () => {
    expect(inspect(formats.typeId(""))[1]).toMatchObject({ format: "ulid", confidence: "guess" });
  });

  test.each([
    ["nanoid", "q7Rk-2xWm_9ZbT0cLfH4e"],
    ["contentid", formats.contentId("abc")],
    ["ulid", "7ZZZZZZZZZZZZZZZZZZZZZZZZZ"],
    ["objectid", "800000000000000000000000"],
    ["objectid", "ffffffff0000000000000000"],
    ["uuid", "00112233-4455-4677-1899-aabbccddeeff"],
  ])("a %s that merely has the shape is a guess: %s", (format, id) => {
    expect(inspect(id)).toMatchObject([{ format, confidence: "guess" }]);
  });

  test.each(["guid", "mysqlSwap", "javaLegacy"])("a UUID's bytes in %s order are offered as a guess", (byteOrder) => {
    const uuid = "c2a3d7f0-1e4b-11ef-9a5c-0242ac120002";
    const hex = Buffer.from(formats.uuidToBytes(uuid, byteOrder)).toString("hex");
    expect(inspect(`0x${hex}`).find(({ fields }) => fields.byteOrder === byteOrder)).toMatchObject({
      unixMs: decode(uuid, "uuid").unixMs,
      fields: { uuid },
      confidence: "guess",
    });
  });

  test("a ULID kept in a UUID's column is offered too", () => {
    expect(formatsOf(decode("01HXY5WYGG03C7M2QK9T4V6B8D", "ulid").fields.uuid)).toEqual(["uuid", "ulid"]);
  });
});

describe("snowflakes", () => {
  test("a number with several plausible times lists them all and picks none", () => {
    const readings = inspect(String(compose("twitter", Date.UTC(2012, 9, 1), { worker: 9, sequence: 40 })));
    const years = Object.fromEntries(readings.map(({ format, time }) => [format, time.getUTCFullYear()]));
    expect(years).toMatchObject({ twitter: 2012, cruftflake: 2013, discord: 2016, int63: 2026 });
    expect(new Set(readings.map(({ confidence }) => confidence))).toEqual(new Set(["guess"]));
  });

  test.each(Object.keys(PRESETS).filter((name) => name !== "uniqueid"))("a %s of the past is offered", (name) => {
    const [min, max] = name === "baidu" ? [1.5e12, 1.7e12] : [Date.UTC(2025, 2), NOW];
    fc.assert(
      fc.property(fc.integer({ min, max }), (unixMs) => {
        const id = compose(name, unixMs, { sequence: 1, counter: 1, increment: 1 });
        expect(inspect(id)).toContainEqual(expect.objectContaining({ ...decode(id, name), confidence: "guess" }));
      }),
    );
  });

  test("no reading is of the future", () => {
    fc.assert(
      fc.property(fc.bigInt(10n ** 15n + 1n, 2n ** 63n - 1n), (id) => {
        fc.pre(id % 10n !== 0n);
        return inspect(id).every(({ unixMs }) => unixMs <= NOW + 86_400_000);
      }),
    );
  });

  test.each([
    ["int63", NOW - 60_000, { worker: 900, sequence: 3000 }],
    ["int63", Date.UTC(2026, 2, 1), { worker: 2, sequence: 3000 }],
    ["int53", NOW - 60_000, { worker: 0, sequence: 77 }],
    ["twitter", Date.UTC(2022, 5, 1), { datacenter: 11, worker: 20, sequence: 1 }],
    ["discord", Date.UTC(2019, 5, 1), { worker: 1, process: 0, increment: 70 }],
    ["mastodon", Date.UTC(2024, 5, 1) + 37, { sequence: 40_911 }],
    ["instagram", Date.UTC(2024, 5, 1), { shard: 2675, sequence: 578 }],
  ])("a typical %s comes first", (name, unixMs, fields) => {
    expect(formatsOf(compose(name, unixMs, fields))[0]).toBe(name);
  });

  test.each(["tsid", "boundary", "instagram"])("the text form of %s is recognised", (layout) => {
    const id = compose(layout, Date.UTC(2024, 5, 1), { node: 77, worker: 77, shard: 77 });
    expect(inspect(findTextForm(resolveLayout({ layout })).write(id))).toMatchObject([decode(id, layout)]);
  });

  test("a uniqueid is recognised in both modes", () => {
    const bits = (NOW - 1000).toString(2).padStart(42, "0");
    for (const binary of [[...bits].reverse().join("") + "0".repeat(22), `${bits}0000000001000000001010`]) {
      const hex = BigInt(`0b${binary}`).toString(16).padStart(16, "0");
      expect(inspect(hex)).toContainEqual(expect.objectContaining({ format: "uniqueid", unixMs: NOW - 1000 }));
    }
  });

  test("a number above 2^53 - 1 is refused, and a safe one is read", () => {
    expect(() => inspect(2 ** 60)).toThrow(/lost digits/);
    expect(formatsOf(Number(compose("int53", NOW, { sequence: 1 })))[0]).toBe("int53");
  });
});

test.each([
  ["c2a3d7f0-1e4b-11ef-9a5c-0242ac120002", [/time/, /MAC address, 02:42:ac:12:00:02/]],
  ["c2a3d7f0-1e4b-11ef-9a5c-0342ac120002", [/time/, /one process/]],
  ["018f3c5e-7a10-4b2c-9d4e-5f60718293a4", []],
  ["018f3c5e-7a10-5b2c-9d4e-5f60718293a4", [/name/]],
  ["65a1b2c3d4e5f60718293a4b", [/time.*second/, /one process/, /count/, /^perhaps.*d4e5f6.*pid \(1816\)/]],
  ["user_01hxy5wyggfcp9tkjzc1rr54x4", [/time.*millisecond/, /type.*user/]],
  [compose("sonyflake", NOW, { machine: 0x0a07 }), [/time.*10 ms/, /machine 2567/, /x\.x\.10\.7/, /count/]],
])("%s says what it gives away", (id, reveals) => {
  expect(inspect(id)[0].reveals).toEqual(reveals.map((pattern) => expect.stringMatching(pattern)));
});

test.each([
  ...["", " ", "id", "Description", "Customer_ID", "customerReferenceCode", "InternationalizationManager"],
  ...["42", "1766650110", "1766650110123", "-5", "2026-12-25", "user_12345", "a".repeat(40), null, {}, 1.5],
])("%j is no ID", (text) => {
  expect(() => inspect(text)).toThrow(expect.objectContaining({ code: "INVALID_ID" }));
});

test("fuzzing gives readings or INVALID_ID, and nothing else", () => {
  const shapes = [
    /^[0-9a-f]{16,32}$/,
    /^\d{1,42}$/,
    /^[0-7][0-9a-z]{25}$/,
    /^[\w-]{9,28}$/,
    /^[a-z_]{0,65}_0[0-9a-f]{25}$/,
  ];
  const core = fc.oneof(
    ...shapes.map((shape) => fc.stringMatching(shape, { size: "max" })),
    fc.uuid(),
    fc.string({ unit: "binary" }),
  );
  const edge = fc.constantFrom("", "", "", "0x", '"', "{", "}", ",", "urn:uuid:", "ObjectId(", ")", "e+1", "\0", "ſ");
  const pasted = fc.tuple(edge, core, edge).map((parts) => parts.join(""));
  fc.assert(
    fc.property(fc.oneof({ weight: 9, arbitrary: pasted }, fc.anything({ withBigInt: true })), (id) => {
      let readings;
      try {
        readings = inspect(id);
      } catch (error) {
        return error.code === "INVALID_ID";
      }
      return readings.length > 0 && readings.every(({ time, unixMs }) => time?.getTime() === unixMs);
    }),
    { numRuns: 10_000 },
  );
});
