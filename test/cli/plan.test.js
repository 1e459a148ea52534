import fc from "fast-check";
import { expect, test } from "vitest";
import { collisionChance, RANDOM_FORMATS } from "../../src/cli/plan/collision.js";
import { YEAR_MS } from "../../src/formats/capacity.js";
import { decode } from "../../src/formats/decode.js";
import { customNanoid } from "../../src/formats/nanoid.js";
import { proposeLayout, shortfallOf } from "../../src/formats/proposal.js";
import { statelessGenerator } from "../../src/formats/table.js";
import { hapax, temporaryFolder } from "../support/command.js";
import { freezeClock } from "../support/formats.js";

const NOW_MS = Date.UTC(2027, 2, 3, 15);

const plan = (line) => hapax(["plan", ...line.split(" ")]);
const planJson = async (line) => JSON.parse((await plan(`${line} --json`)).stdout);
const upToPowerOfTwo = (bits) => fc.nat(bits * 8).map((eighths) => Math.ceil(2 ** (eighths / 8)));

test("a proposal meets every wish; without one, each limit named fits and one more does not", () => {
  const outcomes = new Set();
  const someWishes = fc.record({
    workers: upToPowerOfTwo(20),
    rate: upToPowerOfTwo(24),
    years: upToPowerOfTwo(9),
    bits: fc.constantFrom(53, 63),
  });
  fc.assert(
    fc.property(someWishes, (wishes) => {
      const layout = proposeLayout(wishes, NOW_MS);
      outcomes.add(layout ? (layout.preset ? "preset" : "own") : "none");
      if (layout) {
        expect(layout.bits).toBe(wishes.bits);
        expect(2 ** (layout.worker?.bits ?? 0)).toBeGreaterThanOrEqual(wishes.workers);
        expect(2 ** layout.sequence.bits * 1000).toBeGreaterThanOrEqual(wishes.rate * layout.tickMs);
        expect(layout.epochMs).toBeLessThanOrEqual(NOW_MS);
        expect(layout.epochMs + 2 ** layout.time.bits * layout.tickMs).toBeGreaterThanOrEqual(
          NOW_MS + wishes.years * YEAR_MS,
        );
        return;
      }
      const { bitsNeeded, most } = shortfallOf(wishes, NOW_MS);
      expect(bitsNeeded).toBeGreaterThan(wishes.bits);
      for (const [wish, limit] of Object.entries(most)) {
        if (limit) expect(proposeLayout({ ...wishes, [wish]: limit }, NOW_MS)).toBeDefined();
        expect(proposeLayout({ ...wishes, [wish]: (limit ?? 0) + 1 }, NOW_MS)).toBeUndefined();
      }
    }),
    { numRuns: 60 },
  );
  expect([...outcomes].sort()).toEqual(["none", "own", "preset"]);
});

test("modest wishes get the preset", async () => {
  const { code, lines } = await plan("--workers 10 --rate 1_000 --years 5");
  expect([code, lines.at(-1)]).toEqual([0, "hapax create snowflake app --layout int63"]);
});

test.each([
  "--workers 10 --rate 1000 --years 5 --bits 53",
  "--workers 2000 --rate 50000 --years 40",
  "--workers 1 --rate 2e9 --years 60",
  "--workers 1e6 --rate 1 --years 100 --bits 53",
])("the command printed for %s creates a generator that issues", async (wishes) => {
  const env = { HAPAX_STORE: `sqlite:${temporaryFolder()}/hapax.db` };
  const { command, fields, epoch, tickMs, bits } = await planJson(wishes);
  expect(await hapax(command.split(" ").slice(1), { env })).toMatchObject({ code: 0 });
  const beforeMs = Date.now();
  const { code, lines } = await hapax(["new", "app", "-n", "2"], { env });
  expect([code, new Set(lines).size]).toEqual([0, 2]);
  const tick = BigInt(lines[0]) >> BigInt(bits - Number(/^time:(\d+)/.exec(fields)[1]));
  expect(Math.abs(Date.parse(epoch) + Number(tick) * tickMs - beforeMs)).toBeLessThan(120_000);
});

test("wishes that do not fit are named, with what would", async () => {
  const { code, stdout } = await plan("--workers 2000 --rate 50000 --years 40 --bits 53");
  expect(code).toBe(1);
  expect(stdout).toMatch(/do not fit in 53.*--workers 2000 +at most 128 .*--bits 63/s);
});

test("a layout's capacity and end", async () => {
  const capacity = await planJson("--layout time:28,worker:22,sequence:13 --epoch 2016-05-20 --tick-ms 1000");
  expect(capacity).toMatchObject({
    bits: 63,
    workers: 2 ** 22,
    ratePerWorker: 8192,
    end: "2024-11-20T21:24:16.000Z",
    yearsLeft: 0,
  });
  expect((await plan("--layout int53")).stdout).toMatch(/JavaScript number.*Workers +128\n.*25,600 IDs a second/s);
});

test("the chance of a collision follows the birthday problem", async () => {
  expect((await planJson("--format uuidv4 --count 2.71e18")).chance).toBeCloseTo(0.5, 2);
  expect((await planJson("--format nanoid --size 1 --alphabet-size 2 --count 3")).chance).toBe(1);
  expect((await plan("--format uuidv4 --count 1")).stdout).toMatch(/collision +none/);
  // In each of 31,557,600,000 milliseconds, 1,000 IDs make 500,000 pairs.
  const { chance } = await planJson("--format ulid --rate 1e6 --years 1");
  expect(chance / ((31_557_600_000 * 500_000) / 2 ** 80)).toBeCloseTo(1, 5);
});

const { cuid2: CUID2_RANDOMNESS, ...IN_WHOLE_BITS } = RANDOM_FORMATS;

test("a CUID2 has as many bits as planned", () => {
  const ids = Array.from({ length: 1500 }, statelessGenerator("cuid2"));
  const choices = Array.from(ids[0], (_, place) => new Set(ids.map((id) => id[place])).size);
  expect(choices.reduce((bits, count) => bits + Math.log2(count), 0)).toBeCloseTo(CUID2_RANDOMNESS.bits, 1);
});

test.each(Object.entries(IN_WHOLE_BITS))("new processes draw as many bits of %s as planned", (format, { bits }) => {
  const make = statelessGenerator(format);
  const drawn = Array.from({ length: 64 }, () => {
    freezeClock();
    const id = make();
    const { uuid, payload, machine, pid, counter, random, microsecond, clockId } = decode(id, format).fields;
    if (format === "tid") return BigInt((microsecond << 10) | clockId);
    if (machine) return (BigInt(`0x${machine}`) << 40n) | (BigInt(pid) << 24n) | BigInt(counter);
    return BigInt(`0x${(payload ?? uuid ?? random ?? id).replaceAll("-", "")}`);
  });
  const varying = drawn.reduce((mask, value) => mask | (value ^ drawn[0]), 0n);
  expect(varying.toString(2).replaceAll("0", "")).toHaveLength(bits);
});

test("the chance agrees with collisions counted among short NanoIDs", () => {
  const next = customNanoid("0123456789", 3);
  const trials = Array.from({ length: 20_000 }, () => new Set(Array.from({ length: 30 }, () => next())).size < 30);
  expect(
    Math.abs(trials.filter(Boolean).length / 20_000 - collisionChance({ bits: Math.log2(1000) }, 30)),
  ).toBeLessThan(0.03);
});

test.each([
  ["--workers 5 --rate 10", /--years is missing/],
  ["--workers 1.5 --rate 10 --years 1", /whole number/],
  ["--workers 5 --rate 1,500 --years 1", /"1,500"/],
  ["--workers 5 --rate 10 --years 1 --bits 64", /53, 63/],
  ["--layout int63 --workers 5", /--workers does not apply/],
  ["--format uuid4 --count 5", /Did you mean "uuidv4"/],
  ["--format ulid --rate 5", /either --count, or --rate and --years/],
])("%s is a usage error", async (line, reason) => {
  expect(await plan(line)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringMatching(reason) });
});
