import cuid from "cuid";
import { expect, test } from "vitest";
import { decode, inspect } from "../../src/formats/index.js";
import { formatRange } from "../../src/formats/range.js";
import { withCode } from "../support/formats.js";

test("a CUID gives its day", () => {
  const [{ format, confidence, time }] = inspect("cm3xemk9o00070cm7ghnl6toe");
  expect([format, confidence, time.toISOString().slice(0, 10)]).toEqual(["cuid", "likely", "2024-11-25"]);
});

test("it reads what the reference package makes", () => {
  const from = Date.now();
  const ids = Array.from({ length: 50 }, () => cuid());
  const to = Date.now() + 1;
  const { gte, lt } = formatRange("cuid", { from, to });
  for (const [counter, id] of ids.entries()) {
    const { unixMs, fields } = decode(id, "cuid");
    expect(fields).toEqual({ counter, fingerprint: cuid.fingerprint(), random: id.slice(-8) });
    expect([unixMs >= from, unixMs < to, id >= gte, id < lt]).toEqual([true, true, true, true]);
  }
  expect(() => decode(cuid.slug(), "cuid")).toThrow(withCode("INVALID_ID"));
});
