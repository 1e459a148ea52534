import fc from "fast-check";
import { expect, test } from "vitest";
import { Run } from "../../../src/issuing/run.js";
import { expectDistinct } from "../../support/calls.js";
import { createStage, START, times, withCode } from "../../support/stage.js";

const SHARDED = { layout: "time:41,worker:6,sequence:8,shard:8", perCall: ["shard"] };

test("one worker serves all 256 shards, through every call, and the shard is id % 256", async () => {
  const stage = createStage();
  const ids = stage.start().snowflake("app", SHARDED);
  const issued = [];
  for (let shard = 0; shard < 256; shard++) {
    const fields = { shard: shard % 2 ? String(shard) : shard };
    const some = [await ids.next({ fields }), ids.nextSync({ fields }), ...(await ids.take(3, { fields }))];
    expect(some.map((id) => [Number(BigInt(id) % 256n), ids.decode(id).fields.shard])).toEqual(
      Array(5).fill([shard, shard]),
    );
    issued.push(...some.map((id) => BigInt(id) >> 8n));
  }
  expectDistinct(issued);
  expect([...(await stage.records()).keys()]).toEqual(["space", "def/app", "worker/app/0"]);
  expect(await stage.record("def/app")).toMatchObject({ format: 2, definition: { perCall: ["shard"] } });
});

test("calls that wait keep their own values, beside a fixed field and as numbers", async () => {
  const stage = createStage();
  const layout = "time:38,region:2,zone:2,worker:3,sequence:4,shard:4";
  const options = { layout, tickMs: 10, perCall: ["shard", "region"], fields: { zone: 2 }, as: "number" };
  const ids = stage.start({ latencyMs: 5 }).snowflake("app", options);
  const fields = { region: 3 };
  const calls = times(16, (shard) => ids.next({ fields: Object.assign(fields, { shard }) }));
  const read = (await stage.finish(Promise.all(calls))).map((id) => ids.decode(id).fields);
  expect(read).toMatchObject(times(16, (shard) => ({ shard, region: 3, zone: 2 })));
});

test("a run's digits follow any change of offset", () => {
  const offsets = fc.array(fc.oneof(fc.nat(300), fc.nat(2 ** 22), fc.maxSafeNat()), { maxLength: 50, size: "max" });
  const firsts = fc.oneof(fc.bigInt(0n, 1200n), fc.bigInt(10n ** 18n - 5000n, 10n ** 18n));
  fc.assert(
    fc.property(firsts, fc.bigInt(1n, 300n), offsets, (first, step, all) => {
      const run = new Run();
      run.reset(first, all.length, step);
      const texts = all.map((offset) => Object.assign(run, { offset }).nextDecimal());
      expect(texts).toEqual(all.map((offset, index) => String(first + BigInt(index) * step + BigInt(offset))));
    }),
    { numRuns: 2000 },
  );
});

test.each([
  [undefined, "give it with each call"],
  [{ fields: {} }, "give it with each call"],
  [{ fields: { shard: 256 } }, "from 0 to 255"],
  [{ fields: { shard: -1 } }, "from 0 to 255"],
  [{ fields: { shard: 1.5 } }, "from 0 to 255"],
  [{ fields: { shrad: 1 } }, 'Did you mean "shard"?'],
  [{ fields: { shard: 1, worker: 2 } }, 'no option "worker"'],
  [{ fields: 37 }, "give an object"],
  [{ shard: 37 }, "It takes only { fields"],
])("a call with %j is refused", async (options, text) => {
  const ids = createStage().start().snowflake("app", SHARDED);
  const refusal = withCode("INVALID_OPTION", text);
  await expect(ids.next(options)).rejects.toEqual(refusal);
  await ids.ready();
  expect(() => ids.nextSync(options)).toThrow(refusal);
  await expect(ids.take(2, options)).rejects.toEqual(refusal);
  await expect(ids.backfill([START], options)).rejects.toEqual(refusal);
});

test.each([
  [{ layout: "time:41,shard:10,sequence:12", perCall: ["shard"] }, "it is the worker"],
  [{ layout: "int63", perCall: ["shard"] }, "no such field"],
  [{ layout: "shard:4,time:41,worker:6,sequence:12", perCall: ["shard"] }, "after time"],
  [{ ...SHARDED, perCall: "shard" }, "give a list"],
  [{ ...SHARDED, fields: { shard: 3 } }, "it is in perCall"],
])("a declaration with %j is refused", (options, text) => {
  expect(() => createStage().start().snowflake("app", options)).toThrow(withCode("INVALID_OPTION", text));
});

test("perCall is adopted when left out, and cannot be added to a name", async () => {
  const stage = createStage();
  await stage.start().snowflake("app", SHARDED).ready();
  await stage.start().snowflake("old", { layout: SHARDED.layout }).ready();
  expect(
    BigInt(
      await stage
        .start()
        .snowflake("app")
        .next({ fields: { shard: 37 } }),
    ) % 256n,
  ).toBe(37n);
  await expect(stage.start().snowflake("old", SHARDED).ready()).rejects.toEqual(
    withCode("DEFINITION_MISMATCH", "perCall"),
  );
});

test("a backfill takes one value for all rows, or one for each, on one worker a call", async () => {
  const ids = createStage()
    .start()
    .snowflake("app", { ...SHARDED, as: "bigint" });
  const past = [START - 5, START - 9, START - 5];
  const shardsOf = async (fields) => (await ids.backfill(past, { fields })).map((id) => Number(id % 256n));
  expect(await shardsOf({ shard: 7 })).toEqual([7, 7, 7]);
  expect(await shardsOf([{ shard: 1 }, { shard: 0 }, { shard: 255 }])).toEqual([1, 0, 255]);
  await expect(shardsOf([{ shard: 1 }])).rejects.toEqual(withCode("INVALID_OPTION", "each of the 3 times"));
  await expect(shardsOf([{ shard: 1 }, {}, {}])).rejects.toEqual(withCode("INVALID_OPTION", "times[1]"));
});
