import { TID } from "@atproto/common-web";
import fc from "fast-check";
import { expect, test } from "vitest";
import { decode, inspect, reseed, tid } from "../../src/formats/index.js";
import { expectRising, freezeClock, NOON_MS, withCode } from "../support/formats.js";

test("a Bluesky post's key, alone and in its links", () => {
  const id = "3lbd2ebt3wk2r";
  const links = [`https://bsky.app/profile/ann.example/post/${id}`, `at://did:plc:q7/app.bsky.feed.post/${id}`];
  for (const text of [id, ...links]) {
    expect(inspect(text)).toMatchObject([
      { id, format: "tid", time: new Date("2024-11-19T18:19:55.098Z"), confidence: "likely" },
    ]);
  }
});

test("it reads what the reference package writes, and that reads what it makes", () => {
  const micros = fc.integer({ min: 2 ** 50, max: 9_007_199_254_739_999 });
  fc.assert(
    fc.property(micros, fc.nat(1023), (time, clockId) => {
      const unixMs = Number(BigInt(time) / 1000n);
      const fields = { microsecond: time % 1000, clockId };
      expect(decode(TID.fromTime(time, clockId).toString(), "tid")).toMatchObject({ unixMs, fields });
      const id = tid({ time: unixMs });
      const [theirs, ours] = [TID.fromStr(id), decode(id, "tid").fields];
      expect([theirs.timestamp(), theirs.clockid()]).toEqual([unixMs * 1000 + ours.microsecond, ours.clockId]);
    }),
  );
});

test("IDs rise through full milliseconds, a clock that steps back, and reseed", () => {
  const clock = freezeClock();
  const ids = Array.from({ length: 3000 }, () => tid());
  clock.unixMs -= 60_000;
  ids.push(tid());
  reseed();
  ids.push(tid());
  expectRising(ids);
  expect(decode(ids[0], "tid").unixMs).toBe(NOON_MS);
  expect(decode(ids.at(-1), "tid").unixMs - NOON_MS).toBeLessThan(9);
});

test("one given time yields every ID that it has room for, none of them the clock's, and then no more", () => {
  freezeClock();
  const live = tid();
  // As a number, an ID's last four characters tell it from the others of its millisecond.
  const seen = new Uint8Array(36 ** 4);
  let repeats = seen[Number.parseInt(live.slice(9), 36)]++;
  const options = { time: NOON_MS };
  for (let count = 0; count < 1_023_000; count++) repeats += seen[Number.parseInt(tid(options).slice(9), 36)]++;
  expect(repeats).toBe(0);
  expect(() => tid(options)).toThrow(withCode("EXHAUSTED"));
  expect(decode(tid({ time: 0 }), "tid").unixMs).toBe(0);
});

test.each(["3LBD2EBT3WK2R", "3lbd2ebt3wk2", "3lbd-2eb-t3wk-2r", "kjzfcijpj2z2a", "3lbd2ebt3wk21"])(
  "%s is none",
  (id) => {
    expect(() => decode(id, "tid")).toThrow(withCode("INVALID_ID"));
  },
);
