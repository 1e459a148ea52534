import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { encodeExtras, findTextForm, resolveLayout } from "../../src/formats/layout.js";
import { PRESETS } from "../../src/formats/presets.js";
import { decodeSnowflake, snowflakeRange, snowflakeTextRange } from "../../src/formats/snowflake.js";
import { arrangeUniqueid, unarrangeUniqueid } from "../../src/formats/uniqueid.js";
import { compose } from "../support/snowflakes.js";
import { testVectors } from "../support/vectors.js";

const preset = (layout) => resolveLayout({ layout });
const invalidId = (message = /./) =>
  expect.objectContaining({ code: "INVALID_ID", message: expect.stringMatching(message) });
const PLAIN_PRESETS = Object.keys(PRESETS).filter((name) => name !== "uniqueid");

function layoutOfVector({ format, layout }) {
  if (layout === undefined) return preset(format);
  const fields = `time:${layout.timeBits},worker:${layout.workerBits},sequence:${layout.sequenceBits}`;
  return resolveLayout({ layout: fields, epoch: layout.epochMs, tickMs: 1000 });
}

for (const name of "twitter discord instagram mastodon sonyflake baidu boundary tsid uniqueid".split(" ")) {
  testVectors(name, (vector) => {
    const layout = layoutOfVector(vector);
    if (vector.invalid) return expect(() => decodeSnowflake(layout, vector.id)).toThrow(invalidId());
    const reading = decodeSnowflake(layout, vector.id);
    expect(reading).toMatchObject({ time: new Date(vector.unixMs), unixMs: vector.unixMs, fields: vector.fields });
    const bytes = vector.hex && Uint8Array.from(Buffer.from(vector.hex, "hex"));
    for (const form of [vector.number, vector.shortcode, bytes].filter(Boolean)) {
      expect(decodeSnowflake(layout, form)).toEqual(reading);
    }
    if (vector.shortcode) expect(findTextForm(layout).write(BigInt(vector.id))).toBe(vector.shortcode);
    if (vector.number) expect(findTextForm(layout).write(BigInt(vector.number))).toBe(vector.canonical ?? vector.id);
    if (name === "uniqueid") expect(findTextForm(layout).write(BigInt(`0x${vector.id}`))).toBe(vector.id);
  });
}

describe("decoding", () => {
  test("a reading has the format, the time and the other fields", () => {
    const unixMs = Date.UTC(2026, 0, 2);
    expect(decodeSnowflake(preset("int63"), String(compose("int63", unixMs, { worker: 3, sequence: 9 })))).toEqual({
      format: "int63",
      time: new Date(unixMs),
      unixMs,
      fields: { worker: 3, sequence: 9 },
    });
  });

  test("CruftFlake's and FlakeId's own examples", () => {
    expect(decodeSnowflake(preset("cruftflake"), 4096)).toMatchObject({
      unixMs: 1325376000000,
      fields: { machine: 1 },
    });
    expect(
      decodeSnowflake(resolveLayout({ layout: "flakeid", epoch: 1356048000000 }), "285124269753503744"),
    ).toMatchObject({
      time: new Date("2015-02-15T19:02:03.262Z"),
      fields: { machine: 1 },
    });
  });

  test.each(PLAIN_PRESETS)("%s gives back what was put in", (name) => {
    const layout = preset(name);
    const others = layout.fields.filter((field) => field !== layout.time);
    const values = fc.record(
      Object.fromEntries(others.map((field) => [field.name, fc.integer({ min: 0, max: 2 ** field.bits - 1 })])),
    );
    fc.assert(
      fc.property(fc.integer({ min: 0, max: layout.maxTick }), values, (tick, fields) => {
        const unixMs = layout.epochMs + tick * layout.tickMs;
        const shown =
          name === "boundary" ? { ...fields, worker: fields.worker.toString(16).padStart(12, "0") } : fields;
        expect(decodeSnowflake(layout, String(compose(name, unixMs, fields)), "decimal")).toMatchObject({
          unixMs,
          fields: shown,
        });
      }),
    );
  });

  test("a field too wide for a number is text", () => {
    const layout = { layout: "time:40,tenant:60,sequence:4" };
    const id = compose(layout, Date.UTC(2026, 0), { tenant: 2n ** 60n - 1n });
    expect(decodeSnowflake(resolveLayout(layout), id).fields).toEqual({ tenant: "1152921504606846975", sequence: 0 });
  });

  test("2^53 + 1 is exact as text or a bigint, and refused as a number", () => {
    for (const id of ["9007199254740993", 9007199254740993n]) {
      expect(decodeSnowflake(preset("int63"), id).fields).toEqual({ worker: 0, sequence: 1 });
    }
    expect(() => decodeSnowflake(preset("int63"), 2 ** 53)).toThrow(invalidId(/lost digits/));
    expect(decodeSnowflake(preset("int53"), 2 ** 53 - 1).fields).toEqual({ worker: 127, sequence: 255 });
  });

  test.each([
    ["int63", "1.23457E+18", /digits were lost/],
    ["int63", "-1", /negative/],
    ["int63", -1n, /negative/],
    ["instagram", "-1", /negative/],
    ["int63", 2n ** 63n, /more than the layout's 63 bits/],
    ["tsid", "G000000000000", /more than the layout's 64 bits/],
    ["tsid", "0123456789AB-", /or 13 characters of Crockford's base32/],
    ["boundary", 2n ** 127n, /past the last that a date can hold/],
    ["int63", new Uint8Array(7), /8 bytes, not 7/],
    ...["", " 1", "1\n", "0x10", "1_000", "١٢٣", 1.5, null, undefined, {}].map((id) => ["int63", id, /decimal digits/]),
  ])("%s refuses %s", (name, id, message) => {
    expect(() => decodeSnowflake(preset(name), id)).toThrow(invalidId(message));
  });

  test("fuzzing gives a reading with a true date, or INVALID_ID", () => {
    const ids = fc.oneof(
      fc.string(),
      fc.stringMatching(/^[\w-]{10,22}$/),
      fc.stringMatching(/^\d{1,42}$/),
      fc.bigInt(),
      fc.anything(),
    );
    fc.assert(
      fc.property(fc.constantFrom(...Object.keys(PRESETS)), ids, (name, id) => {
        let time;
        try {
          time = decodeSnowflake(preset(name), id).time.getTime();
        } catch (error) {
          return error.code === "INVALID_ID";
        }
        return Number.isInteger(time);
      }),
      { numRuns: 5000 },
    );
  });
});

describe("text forms", () => {
  test("only four presets have one", () => {
    const names = Object.keys(PRESETS).filter((name) => findTextForm(preset(name)));
    expect(names).toEqual(["instagram", "tsid", "boundary", "uniqueid"]);
    expect(findTextForm(preset(PRESETS.tsid.fields))).toBeUndefined();
  });

  test.each([
    ["tsid", 32n * 32n + 31n, "000000000010Z"],
    ["boundary", 62n * 61n + 10n, "zA"],
    ["instagram", 64n * 64n + 64n * 62n + 63n, "B-_"],
    ["uniqueid", 0xabcn, "0000000000000abc"],
  ])("%s writes %s as %s", (name, id, text) => {
    expect(findTextForm(preset(name)).write(id)).toBe(text);
  });

  test.each(["tsid", "boundary", "instagram", "uniqueid"])("%s: reading undoes writing", (name) => {
    const layout = preset(name);
    fc.assert(
      fc.property(fc.bigInt(0n, 2n ** (name === "boundary" ? 112n : 64n) - 1n), (id) => {
        const reading = decodeSnowflake(layout, id);
        expect(decodeSnowflake(layout, findTextForm(layout).write(id), "text")).toEqual(reading);
        expect(decodeSnowflake(layout, String(id), "decimal")).toEqual(reading);
      }),
    );
  });

  test.each([
    ["tsid", "0000000000010", 32n, 32n],
    ["uniqueid", "0000000000000010", 16n, 16n],
    ["boundary", "000000000000000010", 62n, 62n],
    ["boundary", "10", 10n, 62n],
    ["instagram", "10", 10n, 53n * 64n + 52n],
  ])("%s: the digits %s are text only at the form's own width, unless the caller says", (name, digits, bare, text) => {
    const read = (...args) => decodeSnowflake(preset(name), ...args);
    expect([read(digits), read(digits, "text"), read(digits, "decimal")]).toEqual([read(bare), read(text), read(10n)]);
  });

  test("arranging a uniqueid loses no bit", () => {
    fc.assert(fc.property(fc.bigInt(0n, 2n ** 64n - 1n), (bits) => unarrangeUniqueid(arrangeUniqueid(bits)) === bits));
  });
});

describe("ranges", () => {
  const [from, to] = [Date.UTC(2025, 5, 1), Date.UTC(2025, 5, 2)];

  test("worker 0 and sequence 0 exactly at from is inside, and at to is outside", () => {
    expect(snowflakeRange(preset("int63"), { from: "2025-06-01", to: new Date(to) }, 0n)).toEqual({
      gte: compose("int63", from),
      lt: compose("int63", to),
    });
  });

  test.each(PLAIN_PRESETS)("%s: an ID is in the range exactly when its time is in the span", (name) => {
    const layout = preset(name);
    const near = fc.integer({ min: -3 * layout.tickMs, max: 3 * layout.tickMs });
    const low = fc.bigInt(0n, 2n ** BigInt(layout.time.shift) - 1n);
    fc.assert(
      fc.property(fc.integer({ min: 0, max: 2 ** 27 }), low, near, near, (tick, lowBits, one, other) => {
        const id = (BigInt(tick) << BigInt(layout.time.shift)) | lowBits;
        const { unixMs } = decodeSnowflake(layout, id);
        const span = { from: unixMs + Math.min(one, other), to: unixMs + Math.max(one, other) };
        const { gte, lt } = snowflakeRange(layout, span, 0n);
        return (id >= gte && id < lt) === (unixMs >= span.from && unixMs < span.to);
      }),
    );
  });

  test("a span past either end of a layout stops at bounds that its column can hold", () => {
    const always = { from: -8.64e15, to: 8.64e15 };
    expect(snowflakeRange(preset("int63"), always, 0n)).toEqual({ gte: 0n, lt: 2n ** 63n - 1n });
    expect(snowflakeRange(preset("int53"), always, 0n).lt).toBe(BigInt(Number.MAX_SAFE_INTEGER));
    expect(snowflakeRange(preset("time:8,sequence:4"), always, 0n)).toEqual({ gte: 0n, lt: 4096n });
    expect(snowflakeRange(preset("baidu"), { from, to }, 0n)).toEqual({ gte: 2n ** 63n - 1n, lt: 2n ** 63n - 1n });
    expect(snowflakeRange(preset("int63"), { from: 0, to: 1 }, 0n)).toEqual({ gte: 0n, lt: 0n });
  });

  test("an extra field narrows the range only if it is above the time", () => {
    const layout = preset("region:3,time:8,rack:2,sequence:2");
    const range = snowflakeRange(layout, { from: 0, to }, encodeExtras(layout, { region: 5, rack: 3 }));
    expect(range).toEqual({ gte: 5n << 12n, lt: 6n << 12n });
  });

  test.each([
    [{ from: to, to: from }, /before from .* Swap/],
    [{ from }, /^to is undefined/],
    [{ from, until: to }, /no option "until"/],
    [undefined, /give an object/],
  ])("refuses the span %j", (span, message) => {
    expect(() => snowflakeRange(preset("int63"), span, 0n)).toThrow(message);
  });

  test("uniqueid has a range in time-sequential mode only", () => {
    const layout = preset("uniqueid");
    expect(() => snowflakeRange(layout, { from, to }, encodeExtras(layout, { mode: "spread" }))).toThrow(/spread mode/);
    expect(snowflakeTextRange(layout, { from: 1, to: 2 }, encodeExtras(layout, { mode: "timeSequential" }))).toEqual({
      gte: "0000000000400000",
      lt: "0000000000800000",
    });
  });

  test.each(["tsid", "boundary"])("%s: text bounds hold the text of the IDs of their span", (name) => {
    const layout = preset(name);
    const time = fc.integer({ min: -1e13, max: 1e14 });
    fc.assert(
      fc.property(fc.integer({ min: 1.6e12, max: 4e12 }), time, time, (unixMs, one, other) => {
        const span = { from: Math.min(one, other), to: Math.max(one, other) };
        const { gte, lt } = snowflakeTextRange(layout, span, 0n);
        const text = findTextForm(layout).write(compose(name, unixMs));
        return (text >= gte && text < lt) === (unixMs >= span.from && unixMs < span.to);
      }),
    );
  });

  test("a shortcode has no bounds, since it does not sort", () => {
    expect(() => snowflakeTextRange(preset("instagram"), { from, to }, 0n)).toThrow(/does not sort by time/);
  });
});
