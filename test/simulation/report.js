// Runs, for people: what happened in all, the trace of one, and how to replay a failure.

const MAX_SHOWN_IDS = 6;

/** Adds what happened in one run to the counts. */
export function tally(counts, { scenario, history }) {
  const add = (name, amount = 1) => {
    counts[name] = (counts[name] ?? 0) + amount;
  };
  const lastWriters = new Map();
  add(`runs: ${scenario.kind}`);
  if (scenario.rewind) add(`rewinds: ${scenario.rewind}`);
  if (scenario.counters > 1) add("runs: stripes");
  if (scenario.options.scoped) add(`runs: scoped ${scenario.kind}`);
  if (scenario.witness) add(`runs: witness ${scenario.witness}`);
  if (scenario.operation) add(`runs: ${scenario.operation}`);
  if (scenario.scopes) add(`runs: scopes ${scenario.scopes}`);
  if (scenario.isServerless) add("runs: serverless");
  if (scenario.hasCrowd) add("runs: crowd");
  if (scenario.keys > scenario.places) add("runs: more keys than places");
  if (scenario.keys > scenario.countsKept) add("runs: eviction");
  for (const entry of history) {
    const { type, process, key, from, to } = entry;
    if (type === "fault") add(`faults: ${entry.fault}`);
    if (type === "interruption") add("requests: interrupted");
    if (type === "event") add(`events: ${entry.event}`);
    if (type === "refusal") add("store: lost races");
    if (type === "status") add("processes: left to resume");
    if (type === "count") add("store: blocks from a counter");
    if (type === "answer") {
      add(entry.error ? `errors: ${entry.error.code}` : `calls: ${history[entry.call].operation}`);
      add(`IDs: ${scenario.kind}`, entry.ids.length);
    }
    if (type === "write") {
      if (to.holder && (lastWriters.get(key) ?? process) !== process) add("store: takeovers");
      if (entry.isAdvance) add("store: advances");
      if (to.seal) add("store: seals");
      if (to.doubt && !from.doubt) add("store: doubts");
      if (to.generation > (from.generation ?? 0)) add("store: definitions replaced");
      if (to.holder === "") add("store: workers released");
      if (from.next && BigInt(to.next) < BigInt(from.next)) add("store: give-backs");
      if (key.startsWith("serial/") && !from.next) add("store: serial counters");
      lastWriters.set(key, process);
    }
  }
  return counts;
}

export function describeFailure({ seed, violations }, replay = `npm run simulate -- --seed ${seed}`) {
  const lines = violations.map(({ rule, problem }) => `  ${rule}: ${problem}`);
  return [`Seed ${seed} failed.`, ...lines, `  Replay it: ${replay}`].join("\n");
}

export function traceOf({ scenario, history }) {
  const lines = history.map((entry) => {
    const place = `#${entry.order}`.padEnd(6);
    return `${entry.at.toFixed(1).padStart(9)} ms  ${place} ${entry.process.padEnd(5)} ${describe(entry)}`;
  });
  return [show(scenario), ...lines].join("\n");
}

function describe({ type, process, at, order, ...details }) {
  switch (type) {
    case "call":
      return [details.operation, details.scope, details.key, details.count ?? details.floor].filter(Boolean).join(" ");
    case "answer":
      return `#${details.call} -> ${[showIds(details.ids), details.error?.code].filter(Boolean).join(" ") || "done"}`;
    case "write":
      return `${details.isAdvance ? "advance" : "write"} ${details.store} ${details.key}: ${showRecord(details.from)} -> ${showRecord(details.to)}`;
    case "ask":
      return `asks to ${details.isRead ? "read" : "swap"} ${details.store} ${details.key}`;
    case "reply":
      return `${details.isFound ? "reads" : "finds no"} ${details.store} ${details.key}`;
    case "grant":
      return `hears true for #${details.write}`;
    case "refusal":
      return `hears false for ${details.key}`;
    default:
      return `${type} ${show(details)}`;
  }
}

function showIds(ids) {
  return ids.length > MAX_SHOWN_IDS ? `${ids[0]} ... ${ids.at(-1)} (${ids.length})` : ids.join(" ");
}

function showRecord({ revision, ceiling, next, floor, seal, generation, identity, doubt, modulus, share, hop }) {
  if (revision === undefined) return "none";
  const site = { modulus: modulus ?? share?.modulus, residue: share?.residue, hop };
  return show({ revision, ceiling, next, floor, seal: seal?.cause, generation, identity, doubt, ...site });
}

function show(value) {
  return JSON.stringify(value, (_, each) => (typeof each === "bigint" ? String(each) : each)).replaceAll('"', "");
}
