import { expect, test } from "vitest";
import { raise } from "../../../dist/esm/admin/raise.js";
import { createStage, withCode } from "../../support/stage.js";

/** A user's own counter, which gives these blocks of [first, count, step] in turn. */
function counterOf(blocks, traits = {}) {
  return {
    identity: "own counter",
    open: async () => ({ findings: [], ...traits }),
    reserve: async () => blocks.splice(0, 1).map(([first, count, step = 1n]) => ({ first, count, step })),
  };
}

function sequenceOn(counter, options) {
  return createStage()
    .start({ blockLimit: 0 })
    .sequence("s", { counter, as: "number", ...options });
}

test.each([
  ["repeats", [10n, 3], "gave 10 after it had given 12"],
  ["goes back", [1n, 3], "gave 1 after it had given 12"],
  ["gives an empty block", [20n, 0], "count 0"],
  ["gives a number for a bigint", [20, 3], "first 20"],
])("a counter that %s stops the generator for good", async (_, second, text) => {
  const numbers = sequenceOn(counterOf([[10n, 3], second, [100n, 3]]));
  expect(await numbers.take(2)).toEqual([10, 11]);
  await expect(numbers.take(2)).rejects.toEqual(withCode("STORE_CORRUPT", text));
  await expect(numbers.next()).rejects.toEqual(withCode("STORE_CORRUPT", text));
  expect(() => numbers.nextSync()).toThrow(withCode("STORE_CORRUPT"));
});

test("lower values from a connection's cache are skipped", async () => {
  const blocks = [
    [11n, 2],
    [3n, 2],
    [12n, 3],
  ];
  const stage = createStage();
  const numbers = stage.start().sequence("s", { counter: counterOf(blocks, { cached: true }) });
  expect(await stage.finish(numbers.take(4))).toEqual(["11", "12", "13", "14"]);
});

test("stripes are judged each by itself", async () => {
  const blocks = [
    [101n, 2, 2n],
    [2n, 2, 2n],
    [103n, 1, 2n],
  ];
  const numbers = sequenceOn(counterOf(blocks, { stripes: 2 }));
  expect(await numbers.take(4)).toEqual([101, 103, 2, 4]);
  await expect(numbers.next()).rejects.toEqual(withCode("STORE_CORRUPT"));
});

test("max holds for a counter too", async () => {
  const numbers = sequenceOn(counterOf([[8n, 10]]), { max: 9 });
  expect(await numbers.take(2)).toEqual([8, 9]);
  await expect(numbers.next()).rejects.toEqual(withCode("EXHAUSTED"));
});

test.each([{ stripes: 2 }, { cached: true }])("strict order is refused with %j", async (traits) => {
  const numbers = sequenceOn(counterOf([[1n, 1, 2n]], traits), { order: "strict" });
  await expect(numbers.next()).rejects.toEqual(withCode("INVALID_OPTION", "need not rise"));
});

test("a name with a counter never falls back on the store", async () => {
  const stage = createStage();
  const finding = { setting: "fsync", message: "It is off.", fix: "Turn it on." };
  const owner = stage.start();
  await owner.sequence("s", { counter: counterOf([[1n, 500]], { findings: [finding] }) }).next();
  expect([(await owner.open("s")).kind, owner.events]).toEqual(["sequence", ["store-risk"]]);
  await owner.close();
  const refusal = withCode("DEFINITION_MISMATCH", '"own counter"');
  await expect(stage.start().open("s")).rejects.toEqual(refusal);
  await expect(stage.start().sequence("s").next()).rejects.toEqual(refusal);
  await expect(raise(stage.start().registry, "s", { to: 5n })).rejects.toEqual(refusal);
  const other = stage.start().sequence("s", { counter: { ...counterOf([[1n, 1]]), identity: "another" } });
  await expect(other.next()).rejects.toEqual(refusal);
  expect([...(await stage.records()).keys()]).toEqual(["space", "def/s"]);
});
