// What a seed's run is made of. Each seed turns on only some of the faults, since some hide others.
import { COMMON_FAULTS, REQUEST_FAULTS } from "./faults.js";
import { CALL_FAULTS } from "./network.js";
import { Random } from "./random.js";
import { keyAt } from "./workloads.js";

/** Three seconds before a midnight in UTC, one in Shanghai, and the hour that New York has twice. */
const STARTS = {
  UTC: Date.parse("2026-12-31T23:59:57Z"),
  "Asia/Shanghai": Date.parse("2026-12-25T15:59:57Z"),
  "America/New_York": Date.parse("2026-11-01T05:59:57Z"),
};

/** The fields below the time. */
const LAYOUTS = [
  "sequence:2",
  "worker:1,sequence:1",
  "worker:1,sequence:3",
  "worker:2,sequence:2",
  "sequence:2,worker:1",
  "sequence:1,zone:1,worker:2",
  "zone:1,worker:1,sequence:2",
];

/** How many keys are asked for at once, in a run that has a crowd. */
export const CROWD = 32;

/** Of the seeds after these, a quarter have serverless processes. */
export const ORDINARY_SEEDS = 10_000;

/** The changes that strike a store while processes come and go. */
export const LIVE_CHANGES = ["failover", "live restore"];

const KINDS = { snowflake, sequence, serial, versions, code };
/** An operator must not raise in the middle of a restore, and only a definition that stays can be adopted or raised. */
const UNSAFE_WITH = {
  reload: ["raise"],
  survivor: ["bad declaration"],
  replace: ["bad declaration", "raise"],
  // With both clocks standing still, the second for which a process goes by what it has read never ends.
  "live restore": ["monotonic clock freeze"],
};
/** When the operator begins: before any process, while a new record is on its way to the store, or at any time. */
const BEGINNINGS = {
  retire: ["in a race", "in a race", "any time"],
  replace: ["first", "first", "in a race"],
  move: ["first", "in a race", "any time"],
  "retire scope": ["in a race", "any time"],
  "move scope": ["in a race", "any time"],
  split: ["first", "in a race", "in a race", "any time"],
};
/** Each split has its source, and then its targets. */
const SPLITS = [
  [["store", "target", "third"]],
  [
    ["store", "target"],
    ["store", "third"],
  ],
  [
    ["store", "target"],
    ["target", "third"],
  ],
];
const KIND_BY_TURN = [
  "snowflake",
  "sequence",
  "serial",
  "snowflake",
  "sequence",
  "versions",
  "snowflake",
  "sequence",
  "serial",
  "code",
];

/** Plain data, and the source of chance for the rest of the run. */
export function scenarioOf(seed) {
  const random = new Random(seed);
  const kind = KIND_BY_TURN[seed % KIND_BY_TURN.length];
  const common = {
    kind,
    startMs: STARTS.UTC,
    stormMs: random.between(2000, 5000),
    processes: random.between(2, 4),
    /** Processes differ in one thing: a snowflake's extra field, or the stripe of a sequence. */
    variants: 1,
    blockLimit: random.pick([0, 2, 5, 12, 40, 400]),
    places: random.pick([1, 2, 8]),
    counters: 0,
    timeoutMs: random.pick([400, 1000, 2000]),
    latencyMs: random.pick([1, 4, 12]),
    /** The longest time between one process's calls, and between faults. */
    callGapMs: random.pick([500, 1500]),
    faultGapMs: random.pick([200, 600]),
    maxStepMs: 4000,
    faultRate: random.pick([0.02, 0.1, 0.3]),
    callFaults: random.some(CALL_FAULTS),
    faults: random.some([...COMMON_FAULTS, "bad declaration"]),
  };
  const scenario = { ...common, ...KINDS[kind](random, common) };
  if (!scenario.rewind && !scenario.hasCrowd) Object.assign(scenario, operator(random, scenario));
  Object.assign(scenario, doubts(random, scenario));
  scenario.advances = (kind === "versions" || scenario.options.order === "strict") && random.chance(0.6);
  scenario.faults = scenario.faults.filter(
    (fault) => !UNSAFE_WITH[scenario.rewind ?? scenario.operation]?.includes(fault),
  );
  if (seed > ORDINARY_SEEDS && Math.floor(seed / KIND_BY_TURN.length) % 4 === 0) {
    scenario.isServerless = true;
    scenario.faults.push(...REQUEST_FAULTS, ...REQUEST_FAULTS);
  }
  const canServeWindows = kind === "snowflake" && !scenario.options.perCall && !scenario.isServerless;
  if (canServeWindows && seed % 7 === 3) scenario.hasClients = true;
  return { scenario, random };
}

/** operations.js has what is done. A move or a split refuses a store with a witness. */
function operator(random, scenario) {
  let { faults, counters, options } = scenario;
  // A counter is not witnessed, and does not move.
  if (counters) return random.chance(0.4) && { operation: "retire", begins: "any time" };
  const operations =
    options.scoped && random.chance(0.5)
      ? ["retire scope", "move scope"]
      : ["retire", "retire", "replace", "move", "move", "split", "split", "split"];
  const operation = random.chance(options.scoped ? 0.7 : 0.4) ? random.pick(operations) : undefined;
  const begins = operation && random.pick(BEGINNINGS[operation]);
  if (operation === "split") return { operation, begins, ...sites(random, scenario) };
  const witness =
    !operation?.startsWith("move") && random.chance(0.3) ? random.pick(["first", "first", "added later"]) : undefined;
  // Rewinds are what a witness is for, so they strike more often than other faults.
  if (witness) faults = [...faults, ...random.some(["outage of either"]), ...Array(4).fill("rewind of either")];
  return { operation, witness, faults, begins, ...(operation?.endsWith("scope") && { keys: 2 }) };
}

/** Every site needs workers and values of its own. */
function sites(random, { kind, options, faults, processes }) {
  const splits = random.pick(SPLITS);
  if (kind === "snowflake") {
    const layout = `${options.layout.replace(/,worker:\d/, "")},worker:3`;
    return { splits, options: { ...options, layout, workers: [0, 7] }, calmProcesses: Math.min(processes, 2) };
  }
  const scopes = options.scoped && random.pick(["whole", "divided"]);
  // A raise makes a record for any tenant, which a split then keeps with the source.
  if (scopes === "whole") faults = faults.filter((fault) => fault !== "raise");
  return { splits, scopes, faults, options: options.step > 1n ? { ...options, max: 2n ** 63n - 1n } : options };
}

/** Whether the engine can tell a change, and which changes the user has accepted beforehand. */
function doubts(random, { kind, rewind, witness, operation, faults }) {
  if (rewind === "live restore") return { hasIdentity: true };
  if (rewind === "failover") return { hasIdentity: true, accepts: random.chance(0.2) ? "failover" : undefined };
  // Where counts stop at each rewind, few IDs are left to show that the records alone are safe.
  const mustGoOn = (witness && operation) || faults.includes("store clock leap");
  if (rewind === "reload" && random.chance(0.3)) return { accepts: "store-changed" };
  if (mustGoOn || ((witness || rewind === "survivor") && random.chance(kind === "snowflake" ? 0.8 : 0.4)))
    return { accepts: "store-changed" };
  return { hasIdentity: rewind !== "survivor" && random.chance(witness ? 0.6 : 0.2) };
}

function snowflake(random, { startMs, processes, faults }) {
  const fields = random.pick(LAYOUTS);
  const tickMs = random.pick([1, 10, 10, 50, 250, 1500]);
  const highest = 2 ** Number(/worker:(\d)/.exec(fields)?.[1] ?? 0) - 1;
  const workers = [random.chance(0.3) ? random.between(0, highest) : 0, highest];
  const isPerCall = fields.includes("zone") && random.chance(0.4);
  const variants = fields.includes("zone") && !isPerCall ? 2 : 1;
  const ticksLeft = random.chance(0.05) ? Math.ceil(4000 / tickMs) : 2 ** 19;
  const options = {
    layout: `time:20,${fields}`,
    epoch: startMs - (2 ** 20 - ticksLeft) * tickMs,
    tickMs,
    workers,
    ...(isPerCall && { perCall: ["zone"] }),
    aheadMs: random.pick([400, 900, 2500]),
    spareMs: random.pick([0, 20, 300]),
    ...(random.chance(0.1) && { maxLagMs: 100 }),
  };
  const workerCount = highest - workers[0] + 1;
  const rewind = chooseRewind(random, workerCount * variants === 1);
  // A leap can be told from the truth only by clocks that keep pace with each other.
  const isLive = LIVE_CHANGES.includes(rewind);
  const hasLeaps = tickMs <= 10 && !isLive && random.chance(0.2);
  // In a store that has forgotten their windows, only their clocks keep snowflakes apart.
  if (hasLeaps || isLive) faults = faults.filter((fault) => !fault.includes("clock"));
  if (hasLeaps) faults = [...faults, "store clock leap"];
  // No clock protects the past, so a backfill is safe only from a rewind that is noticed or witnessed.
  const hasBackfills = (!rewind || isLive) && random.chance(0.3);
  // Only a snowflake goes to the store often enough to see all of a long one.
  const hasLongReload = rewind === "reload" && random.chance(0.15);
  const calmProcesses = Math.min(processes, workerCount);
  return { options, variants, rewind, faults, hasBackfills, hasLongReload, calmProcesses };
}

function sequence(random, common) {
  let { faults } = common;
  const order = random.chance(0.3) ? "strict" : "blocks";
  const hasCounter = random.chance(0.2);
  const counters = hasCounter ? (order === "strict" ? 1 : random.between(1, 3)) : 0;
  if (hasCounter) faults = [...faults, "counter outage"];
  const step = hasCounter ? 1n : random.pick([1n, 1n, 2n, 7n]);
  const start = hasCounter ? 1n : random.pick([0n, 1n, 995n, 2n ** 53n - 50n]);
  const max = random.chance(0.2) ? start + BigInt(random.between(20, 400)) : 2n ** 63n - 1n;
  const variants = step > 1n && random.chance(0.5) ? 2 : 1;
  if (!hasCounter && random.chance(0.25)) {
    return { ...family(random, common), options: { start, step, max, order, scoped: true } };
  }
  const failover = random.chance(0.15) ? "failover" : undefined;
  const rewind = hasCounter ? failover : chooseRewind(random, variants === 1);
  const isSyncOnly = order === "blocks" && random.chance(0.3);
  return { options: { start, step, max, order }, counters, faults, isSyncOnly, variants, rewind };
}

function serial(random, common) {
  const timeZone = random.pick(Object.keys(STARTS));
  const date = random.pick(["{yyyy}{MM}{dd}", "{dd}{HH}", "{HH}{mm}"]);
  const options = {
    pattern: `${date}-{brand}-{seq:${random.pick([2, 4, 5])}}${random.pick(["", "{check}"])}`,
    parts: { brand: { values: Array.from({ length: CROWD }, (_, index) => keyAt(index)) } },
    timeZone,
    order: random.chance(0.3) ? "strict" : "blocks",
    ...(random.chance(0.4) && { scoped: true }),
  };
  const maxStepMs = random.pick([4000, 200_000, 200_000_000]);
  return { ...family(random, common), options, startMs: STARTS[timeZone], maxStepMs };
}

function versions(random, common) {
  const shared = family(random, common);
  return { ...shared, options: { sections: shared.hasCrowd ? 64 : random.pick([1, 2, 16]) } };
}

function code(random) {
  const options = random.pick([
    { length: 4, alphabet: "0123456789ABCDEFGHJKMNPQRSTVWXYZ" },
    { length: 6, alphabet: "0123456789" },
  ]);
  return { options, rewind: chooseRewind(random, true) };
}

/** For a kind with a record for each key: often more keys than the gate has places, or than are kept in memory. */
function family(random, { places }) {
  return {
    keys: random.pick([2, 3, 12]),
    countsKept: random.pick([0, 1, 2, 1024]),
    hasCrowd: places <= 2 && random.chance(0.2),
    rewind: chooseRewind(random, true),
  };
}

/** rewinds.js says what makes each safe. */
function chooseRewind(random, maySurvive) {
  if (maySurvive && random.chance(0.17)) return "survivor";
  return random.chance(0.3) ? random.pick(["restore", "reload", ...LIVE_CHANGES]) : undefined;
}
