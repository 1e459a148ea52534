// The laws that hold for every stateless format with a time.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  decode,
  ksuid,
  objectId,
  pushId,
  reseed,
  tid,
  typeId,
  ulid,
  uuidv1,
  uuidv6,
  uuidv7,
  xid,
} from "../../src/formats/index.js";
import { parseUuid } from "../../src/formats/uuid-bytes.js";
import {
  expectRising,
  freezeClock,
  NOON_MS,
  TIME_ORDERED_FORMATS,
  useRandomWords,
  withCode,
} from "../support/formats.js";

const GREGORIAN = { firstMs: Date.UTC(1582, 9, 15), lastMs: Number(2n ** 60n / 10_000n) + Date.UTC(1582, 9, 15) - 1 };
const MS_48 = { firstMs: 0, lastMs: 2 ** 48 - 1 };
const secondsFrom = (firstMs) => ({ firstMs, lastMs: firstMs + 2 ** 32 * 1000 - 1, tickMs: 1000 });
const xidBytes = (id) => Buffer.from([...id].map((digit) => Number.parseInt(digit, 32)));
const uuidBytes = (format) => (id) => parseUuid(decode(id, format).fields.uuid);
function ksuidBytes(id) {
  const { timestamp, payload } = decode(id, "ksuid").fields;
  return Buffer.from(timestamp.toString(16).padStart(8, "0") + payload, "hex");
}

const FORMATS = [
  { name: "uuidv1", make: uuidv1, ...GREGORIAN },
  { name: "uuidv6", make: uuidv6, ...GREGORIAN, toBytes: parseUuid, rises: true },
  { name: "uuidv7", make: uuidv7, ...MS_48, toBytes: parseUuid, rises: true },
  { name: "ulid", make: ulid, ...MS_48, toBytes: uuidBytes("ulid"), rises: true },
  { name: "typeid", make: (at) => typeId("", at), ...MS_48, toBytes: uuidBytes("typeid"), rises: true },
  { name: "pushid", make: pushId, ...MS_48, toBytes: Buffer.from, rises: true },
  { name: "tid", make: tid, firstMs: 0, lastMs: 9_007_199_254_739, toBytes: Buffer.from, rises: true },
  { name: "objectid", make: objectId, ...secondsFrom(0), toBytes: (id) => Buffer.from(id, "hex") },
  { name: "xid", make: xid, ...secondsFrom(0), toBytes: xidBytes },
  { name: "ksuid", make: ksuid, ...secondsFrom(14e11), toBytes: ksuidBytes },
];

describe.each(FORMATS)("$name", ({ name, make, firstMs, lastMs, tickMs = 1, toBytes, rises }) => {
  const times = fc.integer({ min: firstMs, max: lastMs });
  const timeOf = (id) => decode(id, name).unixMs;
  const floor = (unixMs) => Math.floor(unixMs / tickMs) * tickMs;

  test("without a time it follows the clock", () => {
    const clock = freezeClock();
    expect(timeOf(make())).toBe(NOON_MS);
    clock.unixMs += 5000;
    expect([make({}), make({ time: undefined })].map(timeOf)).toEqual([NOON_MS + 5000, NOON_MS + 5000]);
  });

  test("a given time is used exactly, in any of its forms", () => {
    const examples = [[firstMs], [lastMs], [Math.max(0, firstMs)]];
    fc.assert(
      fc.property(times, (time) => timeOf(make({ time })) === floor(time)),
      { examples },
    );
    for (const time of [new Date(NOON_MS), "2026-01-01T20:00+08:00"]) expect(timeOf(make({ time }))).toBe(NOON_MS);
  });

  test("a given time disturbs no other call", () => {
    const run = (between) => {
      freezeClock();
      useRandomWords([0x12345678]);
      const first = make();
      between();
      return [first, make()];
    };
    expect(run(() => [lastMs, firstMs, NOON_MS].map((time) => make({ time })))).toEqual(run(() => {}));
  });

  test("IDs of one time differ, given or not", () => {
    freezeClock();
    const ids = Array.from({ length: 20_000 }, (_, index) => make(index % 2 ? { time: NOON_MS } : undefined));
    expect(new Set(ids).size).toBe(ids.length);
  });

  test("a time that does not fit, or an argument that only looks like one, is refused", () => {
    const badTimes = [firstMs - 1, lastMs + 1, 1.5, null, new Date(Number.NaN), "2026-01-01T12:00"];
    for (const options of [...badTimes.map((time) => ({ time })), NOON_MS, new Date(), [], { msecs: 0 }]) {
      expect(() => make(options)).toThrow(withCode("INVALID_OPTION"));
    }
  });

  test("a clock past its end is an error, which leaves no trace", () => {
    const clock = freezeClock(lastMs + 1);
    expect(() => make()).toThrow(withCode("EXHAUSTED"));
    clock.unixMs = NOON_MS;
    expect(timeOf(make())).toBe(NOON_MS);
  });

  if (toBytes === undefined) return;

  test("text, byte and time order agree", () => {
    fc.assert(
      fc.property(times, times, (one, other) => {
        const [low, high] = [make({ time: one }), make({ time: other })].sort();
        expect(Buffer.compare(toBytes(low), toBytes(high))).toBe(-1);
        expect(timeOf(low)).toBeLessThanOrEqual(timeOf(high));
      }),
    );
  });

  test("the lowest ID of a tick parts it from the tick before", () => {
    const { lowest, ...format } = TIME_ORDERED_FORMATS[name];
    expect(format).toMatchObject({ tickMs, time: { firstMs, lastMs } });
    fc.assert(
      fc.property(fc.integer({ min: firstMs + tickMs, max: lastMs }), (time) => {
        expect(timeOf(lowest(time))).toBe(floor(time));
        useRandomWords([-1]);
        expect(make({ time: floor(time) - 1 }) < lowest(time)).toBe(true);
        useRandomWords([0]);
        expect(make({ time: floor(time) }) >= lowest(time)).toBe(true);
      }),
    );
  });

  if (!rises) return;

  test("it rises through bursts, clock steps and reseeding", () => {
    const steps = fc.array(fc.tuple(fc.oneof(fc.integer({ min: -2, max: 2 }), fc.integer()), fc.boolean()));
    fc.assert(
      fc.property(steps, (list) => {
        const clock = freezeClock();
        const ids = [make(), make()];
        for (const [stepMs, isReseeded] of list) {
          clock.unixMs += stepMs;
          if (isReseeded) reseed();
          ids.push(make(), make(), make());
        }
        expectRising(ids);
      }),
    );
  });
});

test("a clock before a format's epoch is an error that names both", () => {
  freezeClock(0);
  expect(() => ksuid()).toThrow(withCode("BEFORE_EPOCH"));
  expect(() => ksuid()).toThrow(/1970-01-01.*ksuid needs a time from 2014-05-13/);
});
