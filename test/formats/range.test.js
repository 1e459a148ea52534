import fc from "fast-check";
import { expect, test } from "vitest";
import { decode, ksuid, objectId, pushId, tid, typeId, ulid, uuidv6, uuidv7, xid } from "../../src/formats/index.js";
import { formatRange } from "../../src/formats/range.js";

const MAKERS = {
  uuidv6,
  uuidv7,
  ulid,
  objectid: objectId,
  xid,
  ksuid,
  tid,
  pushid: pushId,
  typeid: (options) => typeId("user", options),
};
const rangeOf = (format, span) => formatRange(format, span, format === "typeid" ? "user" : undefined);

test.each(Object.keys(MAKERS))("%s: an ID is in the range exactly when its time is in the span", (format) => {
  const near = fc.oneof(fc.integer({ min: -2, max: 2 }), fc.integer({ min: -2000, max: 2000 }));
  fc.assert(
    fc.property(fc.integer({ min: 1.4e12, max: 4.2e12 }), near, near, (time, one, other) => {
      const id = MAKERS[format]({ time });
      const { unixMs } = decode(id, format);
      const span = { from: unixMs + Math.min(one, other), to: unixMs + Math.max(one, other) };
      const { gte, lt } = rangeOf(format, span);
      return (id >= gte && id < lt) === (unixMs >= span.from && unixMs < span.to);
    }),
  );
});

test.each(Object.keys(MAKERS))("the lowest %s at from is the lower bound", (format) => {
  const { gte, lt } = rangeOf(format, { from: "2026-01-01", to: "2026-01-02" });
  expect([decode(gte, format).unixMs, decode(lt, format).unixMs]).toEqual([Date.UTC(2026, 0, 1), Date.UTC(2026, 0, 2)]);
  expect(MAKERS[format]({ time: Date.UTC(2026, 0, 1) - 1 }) < gte).toBe(true);
});

test.each(Object.keys(MAKERS))("%s: a span past both ends has bounds that its column can hold", (format) => {
  const { gte, lt } = rangeOf(format, { from: -8.64e15, to: 8.64e15 });
  const id = MAKERS[format]();
  expect([gte < id, id < lt]).toEqual([true, true]);
  for (const bound of [gte, lt]) expect(() => decode(bound, format.replace(/v\d$/, ""))).not.toThrow();
});

test.each([
  ["uuidv4", undefined, /holds no time/],
  ["uuidv1", undefined, /does not sort by time/],
  ["uuid", undefined, /name the version/],
  ["snowflake", undefined, /name its layout, such as int63[^?]*$/],
  ["uild", undefined, /Did you mean/],
  ["typeid", "o'rder", /The prefix is/],
  ["ulid", "user", /does not apply/],
])("refuses %s with the prefix %s", (format, prefix, message) => {
  expect(() => formatRange(format, { from: 0, to: 1 }, prefix)).toThrow(message);
});
