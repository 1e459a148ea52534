import { join } from "node:path";
import { expect, test } from "vitest";
import { loadCore, ROOT } from "./core.js";
import { COMMON_FAULTS, SPECIAL_FAULTS } from "./faults.js";
import { CALL_FAULTS } from "./network.js";
import { describeFailure, tally, traceOf } from "./report.js";
import { simulate } from "./run.js";
import { ORDINARY_SEEDS, scenarioOf } from "./scenario.js";

const core = await loadCore(join(ROOT, "src"));
const SEEDS = 1000;

/** About half of what the seeds give, so that a change which leaves the runs idle does not pass for a proof. */
const LEAST = {
  ...each("IDs", ["snowflake", "sequence", "serial", "versions", "code"], 15_000),
  ...each("calls", ["next", "take", "nextSync", "prefetch", "takeBlocks", "takeRun", "close"], 700),
  ...each("calls", ["raise"], 300),
  ...each("calls", ["retire", "unretire", "move", "sync", "split", "accept", "recover", "create"], 30),
  ...each("calls", ["replace", "move back"], 4),
  ...each("calls", ["backfill", "window"], 30),
  ...each("faults", [...COMMON_FAULTS, ...CALL_FAULTS], 400),
  ...each("faults", [...SPECIAL_FAULTS, "killed operator"], 40),
  ...each("faults", ["store rewind", "witness rewind"], 120),
  ...each("faults", ["lingering operator"], 8),
  ...each("runs", ["stripes", "crowd", "eviction", "more keys than places", "scoped sequence", "scoped serial"], 10),
  ...each("rewinds", ["restore", "survivor", "reload", "failover", "live restore"], 30),
  ...each("store", ["takeovers", "workers released", "give-backs", "lost races", "blocks from a counter"], 400),
  ...each("store", ["serial counters", "seals"], 300),
  ...each("store", ["advances"], 4000),
  ...each("store", ["doubts"], 100),
  ...each("processes", ["left to resume"], 60),
  ...each("runs", ["retire scope", "move scope"], 4),
  ...each("store", ["definitions replaced"], 2),
  ...each("events", ["degraded", "recovered", "clock-skew"], 250),
  ...each("events", ["store-rewound"], 120),
  ...each(
    "errors",
    ["ABORTED", "EXHAUSTED", "NO_FREE_WORKER", "RESERVATION_SPENT", "STORE_UNAVAILABLE", "SEALED", "STORE_CHANGED"],
    2000,
  ),
  ...each("errors", ["TIME_LAG"], 5),
};

function each(group, names, least) {
  return Object.fromEntries(names.map((name) => [`${group}: ${name}`, least]));
}

test(`${SEEDS} seeds break no rule, and meet every kind of fault`, { timeout: 600_000 }, async () => {
  const counts = {};
  for (let seed = 1; seed <= SEEDS; seed++) {
    const run = await simulate(core, seed);
    if (run.violations.length > 0) expect.fail(describeFailure(run));
    tally(counts, run);
  }
  for (const [name, least] of Object.entries(LEAST)) expect.soft(counts[name] ?? 0, name).toBeGreaterThan(least);
});

test("serverless processes break no rule, though their requests are frozen and cancelled", async () => {
  const counts = {};
  for (let seed = ORDINARY_SEEDS + 1; seed <= ORDINARY_SEEDS + 240; seed++) {
    if (!scenarioOf(seed).scenario.isServerless) continue;
    const run = await simulate(core, seed);
    if (run.violations.length > 0) expect.fail(describeFailure(run));
    tally(counts, run);
  }
  expect(counts["requests: interrupted"]).toBeGreaterThan(60);
  for (const kind of ["snowflake", "sequence", "serial", "versions", "code"])
    expect(counts[`IDs: ${kind}`], kind).toBeGreaterThan(300);
});

test("a seed gives the same trace every time, and another seed gives another", async () => {
  const traces = async () => {
    const all = [];
    for (let seed = 1; seed <= 24; seed++) all.push(traceOf(await simulate(core, seed)));
    return all;
  };
  const first = await traces();
  expect(await traces()).toEqual(first);
  expect(new Set(first).size).toBe(first.length);
});

test("a failure names the rule and the command that replays it", async () => {
  const broken = (registry) => ({ ...core.hapaxOn(registry), close: () => new Promise(() => {}) });
  const failure = describeFailure(await simulate({ ...core, hapaxOn: broken }, 7));
  expect(failure).toMatch(/hang: close #\d+ of p\d+ never settled/);
  expect(failure).toContain("npm run simulate -- --seed 7");
});
