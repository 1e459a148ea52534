// A store that may have lost writes grants no count, and every process learns of that within a second.

/** A process may go by what it read this long ago. */
const RECENT_MS = 1000;
/** A window that is new in doubt starts so long after the change. */
const DOUBT_MS = 60_000;

export const DOUBT_RULES = {
  doubt(facts) {
    for (const doubt of doubtsOf(facts)) {
      const problem = findGrant(doubt, facts) ?? findName(doubt, facts);
      if (problem) return `${problem}, though the store had been in doubt since #${doubt.from.order}`;
    }
  },

  /** Only an operator ends a doubt, unless the user has accepted the change beforehand. */
  "silent change"({ history, scenario, calls }) {
    const operators = new Set(calls.filter(({ isOperator }) => isOperator).map(({ process }) => process));
    const hides = ({ from, to }) => (from.doubt && !to.doubt) || isChanged(from, partsOf(to), scenario.accepts);
    const write =
      scenario.accepts !== "store-changed" &&
      history.find((entry) => isOfSpace(entry) && !operators.has(entry.process) && hides(entry));
    return write && `write #${write.order} of ${write.process} accepted a change`;
  },

  /** A recovery makes up for all that came before it. With a witness, a process may tell of a loss later. */
  "false alarm"({ history, scenario, calls }) {
    // A recovery itself stops the counts while it runs.
    const recovering = new Set(calls.filter(({ operation }) => operation === "recover").map(({ process }) => process));
    const causes = new Map();
    const identities = new Map();
    for (const entry of history) {
      const { type, store, order, from, to, process } = entry;
      if (type === "change") {
        const before = identities.get(store) ?? { timeline: "1", table: "1" };
        if (entry.hasLost || differ(before, entry.identity, scenario.accepts)) causes.set(store, order);
        identities.set(store, entry.identity);
      }
      const isRemedy = type === "answer" && !entry.error && /^(accept|recover)$/.test(history[entry.call].operation);
      if (isRemedy && !scenario.witness && causes.get("store") < entry.call) causes.delete("store");
      if (
        isOfSpace(entry) &&
        to.doubt &&
        to.doubt.atMs !== from.doubt?.atMs &&
        !causes.has(store) &&
        !recovering.has(process)
      )
        return `write #${order} of ${process} put the ${store} in doubt, and nothing had changed`;
    }
  },

  /** A grant counts only with reads of the second before it, or later ones. A counter's needs later ones. */
  "stale check"(facts) {
    const { calls, history, scenario, pastOf } = facts;
    const callAt = new Map(calls.map((call) => [call.order, call]));
    for (const { process, name, stores } of history.filter(({ type }) => type === "start")) {
      const checks = ["space", `def/${name}`, ...(scenario.hasIdentity ? ["identity"] : [])];
      const keys = stores.flatMap((store) => checks.map((key) => `${store} ${key}`));
      const asks = new Map(keys.map((key) => [key, { at: Number.NEGATIVE_INFINITY, order: 0 }]));
      const isFresh = (write, key) => {
        const ask = asks.get(key);
        if (write.blocks && !key.endsWith(" identity")) return ask.order > write.order;
        const isRenewal = write.from?.holder === process;
        return isRenewal || ask.at >= write.at - RECENT_MS || wasFrozen(pastOf(process), ask.at, write.at);
      };
      const isStale = (write) => write && !keys.every((key) => isFresh(write, key));
      for (const entry of pastOf(process).entries) {
        const key = entry.type === "reply" && `${entry.store} ${entry.key}`;
        if (entry.sentAfter > asks.get(key)?.order) asks.set(key, history[entry.sentAfter]);
        // A witness that has lost its record covers nothing, whatever its identity.
        if (key === "witness space" && !entry.isFound) asks.set("witness identity", history[entry.sentAfter]);
        const call = entry.type === "answer" && callAt.get(entry.call);
        const stale = call && findReading(call, isStale, facts);
        if (stale) return `${call.label} gave ${stale.id} from #${stale.write.order}, with no recent check`;
      }
    }
  },
};

/** The spells in which the store was in doubt and no witness covered it, each from one entry until another. */
function doubtsOf({ history, scenario }) {
  if (scenario.accepts === "store-changed") return [];
  const states = { store: { space: {} }, witness: { space: {} } };
  const mayHaveLost = ({ space, identity }) => Boolean(space.doubt) || isChanged(space, identity, scenario.accepts);
  const doubts = [];
  for (const entry of history) {
    const state = (entry.type === "change" || isOfSpace(entry)) && states[entry.store];
    if (!state) continue;
    state.space = entry.space ?? entry.to;
    state.identity = entry.identity ?? state.identity;
    const { store, witness } = states;
    const isCovered = witness.space.witness?.required && witness.space.isSynced && !mayHaveLost(witness);
    const isInDoubt = mayHaveLost(store) && !isCovered;
    const open = doubts.at(-1)?.until ? undefined : doubts.at(-1);
    if (isInDoubt && !open) doubts.push({ from: entry });
    if (!isInDoubt && open) open.until = entry;
  }
  return doubts;
}

/** A count that was granted after a loss is void, even if its process looks only after the recovery. */
function findGrant({ from, until }, facts) {
  const { calls, scenario, pastOf, reader } = facts;
  const isTimed = !scenario.witness && !scenario.faults.some((fault) => fault.includes("clock"));
  for (const call of calls) {
    const hasWindows = scenario.kind === "snowflake" && call.operation !== "backfill";
    if (call.answer?.order > until?.order && (hasWindows || scenario.rewind !== "live restore")) continue;
    const past = pastOf(call.process);
    const isInDoubt = (write) =>
      write?.at > from.at + RECENT_MS && !(write.order > until?.order) && !wasFrozen(past, from.at, write.at);
    const isEarly = (write, { level }) =>
      isTimed && isInDoubt(write) && level <= reader.tickAt(from.at + DOUBT_MS) && isNewWindow(write, level, facts);
    const reading = findReading(call, hasWindows ? isEarly : isInDoubt, facts);
    if (reading) return `${call.label} gave ${reading.id} from #${reading.write.order}`;
  }
}

/** It is newly taken, or renewed after it had lapsed. */
function isNewWindow({ process, key, order, at }, level, { history, pastOf, reader }) {
  const earlier = pastOf(process).grants.filter((grant) => grant.key === key && grant.write < order);
  const ceiling = Math.max(...earlier.map((grant) => Number(history[grant.write].to.ceiling)));
  return ceiling < level && ceiling < reader.tickAt(at);
}

function findName({ from, until }, { calls, history, pastOf }) {
  for (const { operation, name, at, process, label } of calls) {
    if (operation !== "create" || at <= from.at + RECENT_MS || wasFrozen(pastOf(process), from.at, at)) continue;
    const write = history.find(({ type, key }) => type === "write" && key === `def/${name}`);
    if (write && !(write.order > until?.order)) return `${label} created ${name}`;
  }
}

/** A record that is mended is written again over what is in hand, so an ID may have more than one write. */
function findReading(call, isBad, { writesOf }) {
  return call.readings.find(
    (reading) => isBad(reading.write, reading) && writesOf(call, reading).every((write) => isBad(write, reading)),
  );
}

function wasFrozen({ freezes }, since, until) {
  return freezes.some(({ from, to }) => from <= until && to >= since);
}

function isOfSpace({ type, key }) {
  return type === "write" && key === "space";
}

function partsOf({ identity }) {
  return identity && Object.fromEntries(identity.split(", ").map((part) => part.split(" ")));
}

function isChanged(space, identity, accepts) {
  return differ(partsOf(space), identity, accepts);
}

function differ(one, other, accepts) {
  return Boolean(one && other) && (one.table !== other.table || (one.timeline !== other.timeline && !accepts));
}
