// Judges a run by its history alone. Nothing here imports the code that it judges.

import { DEADLINE_RULES, pastOf } from "./deadlines.js";
import { DOUBT_RULES } from "./doubts.js";
import { LIVENESS_RULES } from "./liveness.js";
import { readerOf } from "./readers.js";
import { SAFETY_RULES } from "./safety.js";
import { SEAL_RULES } from "./seals.js";
import { SHARE_RULES } from "./shares.js";

const RULES = { ...SAFETY_RULES, ...SEAL_RULES, ...SHARE_RULES, ...DOUBT_RULES, ...LIVENESS_RULES, ...DEADLINE_RULES };

/** The first breach of each rule, as `{ rule, problem }`. */
export function check(scenario, history) {
  const reader = readerOf(scenario, history);
  const entries = new Map();
  for (const entry of history) entries.get(entry.process)?.push(entry) ?? entries.set(entry.process, [entry]);
  const pasts = new Map([...entries].map(([process, own]) => [process, pastOf(own, history)]));
  const facts = { scenario, history, reader, calls: callsOf(history, reader), pastOf: (process) => pasts.get(process) };
  facts.writesOf = (call, reading) =>
    grantedWrites(call, facts).filter((write) => isIn(write, call.start.store) && reader.reserves(write, reading));
  for (const call of facts.calls) if (call.readings.length > 0) traceToWrites(call, facts);
  return Object.entries(RULES).flatMap(([rule, judge]) => {
    const problem = judge(facts);
    return problem ? [{ rule, problem }] : [];
  });
}

/** Each call in the order that they began, with its process's start, its answer if it had one, and its IDs as read. */
function callsOf(history, reader) {
  const starts = new Map();
  const calls = new Map();
  for (const entry of history) {
    if (entry.type === "start") starts.set(entry.process, entry);
    if (entry.type === "call") {
      const { process, at, order, operation, count, key, scope, wallMs, mayAbort } = entry;
      const label = `${operation} #${order} of ${process}`;
      const start = starts.get(process);
      // Spreading the entry would be several times slower.
      const call = { process, at, order, operation, count, key, scope, wallMs, mayAbort, label, start, readings: [] };
      call.request = entry.request;
      call.isForIds = !["raise", "create", "backfill", "window"].includes(operation) && !entry.isOperator;
      calls.set(order, call.isForIds && !entry.isWrong ? call : Object.assign(call, entry));
    }
    if (entry.type === "answer") {
      const call = calls.get(entry.call);
      call.answer = entry;
      call.readings = entry.ids.map((id) => reader.read(id, call));
    }
  }
  return [...calls.values()];
}

/** Gives each ID the `write` that set it aside, if every store of its process had granted it by then. */
function traceToWrites(call, facts) {
  const writes = grantedWrites(call, facts);
  for (const reading of call.readings) {
    const writeIn = (store) => writes.findLast((write) => isIn(write, store) && facts.reader.reserves(write, reading));
    const found = call.start.stores.map(writeIn);
    reading.write = found.includes(undefined) ? undefined : found[0];
  }
}

function grantedWrites({ process, answer }, { history, pastOf }) {
  const grants = pastOf(process).grants.filter(({ order }) => order < answer.order);
  return grants.map((grant) => history[grant.write] ?? grant);
}

/** A counter's blocks belong to no store. */
function isIn(write, store) {
  return (write.store ?? store) === store;
}
