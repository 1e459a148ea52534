// When a call must end, and when a generator may say that it has recovered. Both go by what a process was granted.

/** A timer this late shows a pause. It then runs once more, for this long or `timeoutMs`. */
const PAUSE_MS = 1000;
/** Timers count whole milliseconds, and those that a pause held up run within one of its end. */
const ROUNDING_MS = 3;

/** A serverless call learns of its answer by polling, and one that has it may see other calls' requests through. */
const POLLS_MS = 100;

export const DEADLINE_RULES = {
  deadline(facts) {
    const { timeoutMs } = facts.scenario;
    for (const call of facts.calls) {
      if (!call.answer || !isTimed(call)) continue;
      const waitedMs = call.answer.at - call.at;
      const problem =
        waitedMs > timeoutMs
          ? findOverrun(call, facts)
          : waitedMs < timeoutMs - ROUNDING_MS && findEarlyEnd(call, facts);
      if (problem) return `${call.label} ${problem}, and timeoutMs is ${timeoutMs}`;
    }
  },

  /** A count that a seal or a doubt has stopped, or one in strict order, needs only to read that all is well. */
  recovered({ history, pastOf, calls, reader }) {
    for (const { event, process, at, order } of history) {
      if (event !== "recovered") continue;
      const { grants, loads, entries } = pastOf(process);
      const wasStopped =
        reader.isStrict || entries.some((entry) => entry.event === "store-changed") || calls.some(isSealing);
      const looks = wasStopped ? entries.filter(endsCheck) : [];
      const isEarned = [...grants, ...loads, ...looks].some((grant) => grant.at === at && grant.order < order);
      if (!isEarned)
        return `${process} reported "recovered" at #${order}, though it had not just been granted anything`;
    }
  },
};

/**
 * What one process has been through, by its entries in the history. `loads` are the steps that a call cannot do without,
 * beside grants: the checks as it starts, those that make a grant count, which follow it and each other at once, and the
 * turn that settles its first `ready`.
 */
export function pastOf(entries, history) {
  const past = { entries, grants: [], loads: new Set(), pauses: [], freezes: [], blocks: [] };
  let [isStarting, isReady] = [true, false];
  const movedAt = new Set();
  for (const entry of entries) {
    const { type, fault, at, forMs, key } = entry;
    if (type === "grant" || type === "blocks") {
      past.grants.push(entry);
      movedAt.add(at);
    }
    if (type === "ask" && !isCheck(key)) isStarting = false;
    if (endsCheck(entry) && (isStarting || movedAt.has(history[entry.sentAfter].at))) {
      past.loads.add(entry);
      movedAt.add(at);
    }
    if (type === "answer" && !isReady && history[entry.call].operation === "ready" && !entry.error?.retryable) {
      isReady = entry.error?.code !== "ABORTED";
      past.loads.add(entry);
    }
    if (type === "block") past.blocks.push(entry);
    if (fault === "monotonic clock freeze") past.freezes.push({ from: at, to: at + forMs });
    if (fault !== "pause") continue;
    const last = past.pauses.at(-1);
    if (last?.to + ROUNDING_MS >= at) last.to = Math.max(last.to, at + forMs);
    else past.pauses.push({ from: at, to: at + forMs });
  }
  return past;
}

/** A check reads `space`, the identity and the definition. What it notices it writes into `space`, with the time. */
function isCheck(key) {
  return key === "space" || key === "identity" || key === "now" || isDefinition(key) || key?.startsWith("scope/");
}

function isSealing({ operation }) {
  return ["retire", "replace", "move"].includes(operation);
}

function endsCheck({ type, key }) {
  return (type === "reply" || type === "grant" || type === "refusal") && isCheck(key);
}

function isDefinition(key) {
  return key?.startsWith("def/");
}

/** A close waits for every other call, and then for more. Work that lists records has a deadline for each step. */
function isTimed({ operation, isOperator, allScopes }) {
  return !isOperator && !allScopes && !["close", "nextSync", "backfill", "window"].includes(operation);
}

/** A call fails for want of a grant only when its time is up. A clock that stands or blocks cannot tell that. */
function findEarlyEnd({ at, answer, process }, { pastOf }) {
  if (!["STORE_UNAVAILABLE", "NO_FREE_WORKER"].includes(answer.error?.code)) return undefined;
  const { freezes, blocks } = pastOf(process);
  if (blocks.length > 0 || freezes.some(({ from }) => from <= answer.at)) return undefined;
  return `gave up after ${(answer.at - at).toFixed(0)} ms`;
}

function findOverrun(call, facts) {
  const past = facts.pastOf(call.process);
  const record = facts.reader.recordOf?.(call);
  const { timeoutMs, isServerless } = facts.scenario;
  if (isServerless && past.entries.some((entry) => disturbs(entry, call))) return undefined;
  const allowedMs = timeoutMs + paceMs(call, facts) + (isServerless ? timeoutMs / 2 + POLLS_MS : ROUNDING_MS);
  let since = call.at;
  // Until its own record is read, it waits at the gate, where every turn that ends well is one of those before it.
  let isAtGate = true;
  // A raise has steps of its own, which may go on after one has failed. Its reads cannot be told from those of a call.
  const isAmongOthers =
    isServerless ||
    facts.calls.some(
      (other) => !other.isForIds && overlaps(other.answer?.error ? { ...other, answer: undefined } : other, call),
    );
  for (const entry of past.entries) {
    const { type, key, at, order } = entry;
    if (order <= call.order) continue;
    const isOwn = record === undefined || key === record;
    const isGrant = (type === "grant" && key !== "space") || type === "blocks";
    const endsTurn = isGrant || type === "refusal" || endsCheck(entry);
    const hasMoved =
      (isGrant && (isOwn || isDefinition(key))) || past.loads.has(entry) || (endsTurn && (isAtGate || isAmongOthers));
    if (entry === call.answer || hasMoved) {
      if (at > since + allowedMs && at > withPauses(since, allowedMs, at, past, facts.scenario)) {
        return `still waited at #${order}, ${(at - since).toFixed(0)} ms after it began or last moved`;
      }
      since = at;
    }
    if (entry === call.answer) return undefined;
    if (isOwn && !isCheck(key) && (entry.isRead || isGrant)) isAtGate = isGrant;
  }
}

/** The timers of a serverless process stand still while none of its calls runs, so only undisturbed calls are timed. */
function disturbs({ type, fault, at, forMs }, call) {
  const isStop = type === "interruption" || type === "block" || ["pause", "monotonic clock freeze"].includes(fault);
  return isStop && at <= call.answer.at && at + forMs + PAUSE_MS >= call.at;
}

function overlaps(other, call) {
  return other.process === call.process && other.order < call.answer.order && !(other.answer?.order < call.order);
}

/** When a timer fires at the latest, on a machine that pauses and whose monotonic clock stands still or leaps. */
function withPauses(since, delayMs, until, { pauses, freezes, blocks }, { timeoutMs }) {
  const againMs = Math.max(timeoutMs, PAUSE_MS) + ROUNDING_MS;
  const overlap = (sum, { from, to }) => sum + Math.max(0, Math.min(to, until) - Math.max(from, since));
  // The timer that a call relies on may have been set for one before it.
  const isRecent = ({ at }) => at >= since - timeoutMs - againMs && at <= until;
  const blockedMs = blocks.filter(isRecent).reduce((sum, { forMs }) => sum + forMs, 0);
  let due = since + delayMs + freezes.reduce(overlap, 0) + Math.floor(blockedMs / PAUSE_MS) * againMs;
  for (const { from, to } of pauses) {
    const isNoticed = to - from + (blockedMs % PAUSE_MS) + ROUNDING_MS >= PAUSE_MS;
    if (from <= due) due = Math.max(due, to + (isNoticed ? againMs : ROUNDING_MS));
  }
  return due;
}

/** A burst of snowflakes moves one tick at a time, for the IDs of this call and of those that are served before it. */
function paceMs(call, { calls, reader, pastOf }) {
  if (!reader.paceMs || !(pastOf(call.process).grants[0]?.order < call.answer.order)) return 0;
  const isBefore = (other) => overlaps(other, call) && (other.order <= call.order || other.operation === "nextSync");
  return reader.paceMs(calls.filter(isBefore).reduce((sum, { count = 0 }) => sum + count, 0));
}
