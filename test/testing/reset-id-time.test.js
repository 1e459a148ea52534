import { afterEach, expect, test, vi } from "vitest";
import { formatsWith, statelessGenerator } from "../../src/formats/table.js";
import { decode, localSnowflake } from "../../src/index.js";
import { resetIdTime } from "../../src/testing/index.js";
import { expectRising, NOON_MS } from "../support/formats.js";

const IN_2056_MS = Date.UTC(2056, 0, 1);

afterEach(() => {
  vi.useRealTimers();
  resetIdTime();
});

function timeOfNext(name, clockMs) {
  vi.setSystemTime(clockMs);
  return decode(statelessGenerator(name)(), name).unixMs;
}

test.each(formatsWith("make"))("after a reset, %s has forgotten a faked year", (name) => {
  const before = timeOfNext(name, NOON_MS);
  timeOfNext(name, IN_2056_MS);
  resetIdTime();
  expect(timeOfNext(name, NOON_MS)).toBe(before);
  expect([NOON_MS, undefined]).toContain(before);
});

test("without one, IDs go on rising", () => {
  timeOfNext("uuidv7", IN_2056_MS);
  expect(timeOfNext("uuidv7", NOON_MS)).toBe(IN_2056_MS);
});

test("a local snowflake that was made before the reset forgets too", async () => {
  const ids = localSnowflake({ worker: 1 });
  vi.setSystemTime(IN_2056_MS);
  ids.nextSync();
  vi.setSystemTime(NOON_MS);
  expect(ids.decode(ids.nextSync()).time.getUTCFullYear()).toBe(2056);
  resetIdTime();
  expect([ids.nextSync(), await ids.next()].map((id) => ids.decode(id).unixMs)).toEqual([NOON_MS, NOON_MS]);
});

test("where no later time was faked, resets repeat no local snowflake", () => {
  vi.setSystemTime(NOON_MS);
  const ids = localSnowflake({ worker: 2, as: "bigint" });
  const burst = () => {
    resetIdTime();
    return Array.from({ length: 5000 }, () => ids.nextSync());
  };
  expectRising([...burst(), ...burst()]);
});
