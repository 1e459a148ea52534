// Calls must end, fail only for a true reason, and succeed once the faults have stopped.

/** Bursts, raises and a leap of the store's clock can put an ID seconds ahead, and no more. */
const MAX_LEAD_MS = 60_000;

/** Whether each code is a true reason for this call to fail, even on a well store. */
const ALWAYS_FAIR = {
  ABORTED: (call) => call.mayAbort,
  CLOSED: () => true,
  NOT_READY: (call) => call.operation === "nextSync",
  RESERVATION_SPENT: (call) => call.operation === "nextSync" || call.operation === "window",
  // A backfill may find every worker used since its times.
  EXHAUSTED: (call, facts) => call.operation === "backfill" || hasRunOut(call, facts),
  DEFINITION_MISMATCH: (call, facts) =>
    call.isWrong || facts.scenario.operation === "replace" || wasOvertaken(call, facts),
  UNKNOWN_GENERATOR: (call) => ["raise", "retire", "unretire"].includes(call.operation),
  // A floor may lie beyond the last value, and a backfill's times below a floor or in the future.
  // A site has no consecutive numbers.
  INVALID_OPTION: (call, facts) =>
    ["raise", "backfill"].includes(call.operation) ||
    (call.operation === "takeRun" && facts.scenario.operation === "split") ||
    (call.operation === "split" && wasOvertaken(call, facts)),
};

const FAIR_UNDER_FAULTS = {
  STORE_UNAVAILABLE: () => true,
  SEALED: (_call, { scenario }) => scenario.operation !== undefined,
  STORE_CHANGED: ({ answer }, { history, scenario }) =>
    scenario.accepts !== "store-changed" &&
    history.some(({ type, order }) => type === "change" && order < answer.order),
  // The store lost its record `space` in the middle of the work.
  STORE_CORRUPT: ({ operation }, { scenario }) => operation === "sync" && !scenario.accepts,
  NO_FREE_WORKER: (_call, { scenario }) => scenario.kind === "snowflake",
  TIME_LAG: (_call, { scenario }) => scenario.options.maxLagMs !== undefined,
};

export const LIVENESS_RULES = {
  error(facts) {
    for (const call of facts.calls) {
      const error = call.answer?.error;
      if (call.isWrong && call.answer && !error) return `${call.label} succeeded, though its declaration is wrong`;
      if (!error) continue;
      const isFair = (ALWAYS_FAIR[error.code] ?? FAIR_UNDER_FAULTS[error.code])?.(call, facts);
      const isTyped = error.name === "HapaxError" || error.code === "ABORTED";
      if (!isFair || !isTyped || hidesBug(error)) return describeFailure(call);
    }
  },

  hang({ calls, history }) {
    const crashed = new Set(history.filter(({ type }) => type === "crash").map(({ process }) => process));
    const cancelled = new Set(
      history.filter(({ forMs }) => forMs === Number.POSITIVE_INFINITY).flatMap(({ request }) => request ?? []),
    );
    const hung = calls.find(
      ({ answer, process, request }) => !answer && !crashed.has(process) && !cancelled.has(request),
    );
    if (hung) return `${hung.label} never settled`;
    return !phaseOf(history, "end") && "the run did not reach its end";
  },

  progress(facts) {
    if (phaseOf(facts.history, "no recovery")) return "a generator did not recover after the faults had stopped";
    const stopped = facts.history.find(({ type, code }) => type === "status" && code === "STORE_CHANGED");
    if (stopped) return `${stopped.process} did not resume by itself after the doubt had ended`;
    const calls = calmCalls(facts);
    // A key that has run out takes its turn at the gate and is granted nothing, so those behind it may time out.
    if (facts.scenario.hasCrowd && calls.some(({ answer }) => answer?.error?.code === "EXHAUSTED")) return undefined;
    // A call that cannot wait, and finds nothing in hand, is told why the last request failed.
    const isStale = ({ operation, answer }) =>
      operation === "nextSync" && ["SEALED", "STORE_CHANGED"].includes(answer.error.code);
    // A serverless process loses its worker while it rests, and the scenario has none to spare.
    const isCrowdedOut = ({ answer }) => facts.scenario.isServerless && answer.error.code === "NO_FREE_WORKER";
    const failed = calls.find(
      (call) => call.answer?.error?.code in FAIR_UNDER_FAULTS && !isStale(call) && !isCrowdedOut(call),
    );
    return failed && `on a well store, ${describeFailure(failed)}`;
  },

  /** An ID's time may lead the clock after a burst or a raise, but it has no reason to lag. */
  "true time"(facts) {
    const { tickAt, hasRunOut } = facts.reader;
    if (!tickAt || hasRunOut()) return;
    const hasLeaps = facts.scenario.faults.includes("store clock leap");
    const early =
      hasLeaps && facts.calls.find(({ readings, answer }) => readings[0]?.level > tickAt(answer?.at + MAX_LEAD_MS));
    if (early) return `${early.label} gave tick ${early.readings[0].level} at tick ${tickAt(early.answer.at)}`;
    // A serverless process renews only in a call that can wait.
    const mayLag = facts.scenario.isServerless ? ["backfill", "nextSync"] : ["backfill"];
    const late = calmCalls(facts).find(
      ({ operation, readings, at }) => !mayLag.includes(operation) && readings[0]?.level < tickAt(at),
    );
    return late && `on a well store, ${late.label} gave tick ${late.readings[0].level} at tick ${tickAt(late.at)}`;
  },

  /** A spin, a timer that outlives close() for good, or an unhandled rejection. */
  defect: ({ history }) => history.find(({ type }) => type === "defect")?.problem,
};

/** Of two moves or splits at once, the slower finds the target in use. */
function wasOvertaken({ operation, order }, { history }) {
  const hasRival = history.some(({ fault }) => fault === "lingering operator");
  return ["move", "split"].includes(operation) && hasRival && order < phaseOf(history, "recovery").order;
}

function hasRunOut(call, { history, reader }) {
  return history.some((entry) => entry.order < call.answer.order && reader.hasRunOut(entry, call));
}

/** Whatever is thrown on the way to the store is wrapped as the store's failure, a slip in the code included. */
function hidesBug(error) {
  return error instanceof Error && (!["HapaxError", "Error"].includes(error.name) || hidesBug(error.cause));
}

function describeFailure({ label, answer: { error } }) {
  return `${label} failed with ${error.code ?? error.name}: ${error.message}`;
}

function phaseOf(history, name) {
  return history.find(({ phase }) => phase === name);
}

function calmCalls({ calls, history }) {
  const calm = phaseOf(history, "calm");
  return calls.filter(({ order }) => order > calm?.order);
}
