import fc from "fast-check";
import theirPushId from "pushid";
import { expect, onTestFinished, test, vi } from "vitest";
import { decode, inspect, pushId, reseed } from "../../src/formats/index.js";
import { scanForAny } from "../../src/formats/inspection/scan.js";
import { expectRising, freezeClock, NOON_MS, useRandomWords, withCode } from "../support/formats.js";

test("a push ID, alone, in a path and in a log", () => {
  const id = "-JhLeOlGIEjaIOFHR0xd";
  for (const text of [id, `https://shop.firebaseio.com/orders/${id}.json`, `{"name":"${id}"}`]) {
    const [{ time, ...reading }] = inspect(text);
    expect(reading).toMatchObject({ id, format: "pushid", confidence: "likely" });
    expect(time.toISOString()).toMatch(/^2015-02-04/);
  }
  const line = `java -Nodefault-launch-ok -NO_COLOR_IN_OUTPUTS wrote ${id}`;
  expect(Array.from(scanForAny()(line, NOON_MS), ({ text }) => text)).toEqual([id]);
});

test("with the same time and the same random bits, it makes what the reference does, and reads them back", () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const random = vi.spyOn(Math, "random");
  onTestFinished(() => {
    random.mockRestore();
    vi.useRealTimers();
  });
  // The reference counts on when a time comes twice in a row.
  const times = new Set(fc.sample(fc.integer({ min: 1, max: 2 ** 48 - 1 }), 64));
  for (const [digit, time] of [...times].entries()) {
    vi.setSystemTime(time);
    random.mockReturnValue(digit / 64);
    useRandomWords([(digit * 0x41041) << 8]);
    const id = theirPushId();
    expect(pushId({ time })).toBe(id);
    const hex = (digit * 0x41041).toString(16).padStart(6, "0");
    expect(decode(id, "pushid")).toMatchObject({ unixMs: time, fields: { random: hex.repeat(3) } });
  }
});

test.each([
  ["a carry", [-1, -1, -1, 0]],
  ["an overflow", [-1]],
])("IDs rise through %s, a clock that steps back, and reseed", (_, pattern) => {
  const clock = freezeClock();
  useRandomWords(pattern);
  const ids = Array.from({ length: 5 }, () => pushId());
  clock.unixMs -= 60_000;
  ids.push(pushId());
  reseed();
  ids.push(pushId());
  expectRising(ids);
  expect(decode(ids[0], "pushid").unixMs).toBe(NOON_MS);
});

test.each(["-JhLeOlGIEjaIOFHR0x", "-JhLeOlGIEjaIOFHR0x+"])("%s is none", (id) => {
  expect(() => decode(id, "pushid")).toThrow(withCode("INVALID_ID"));
});
