// What must hold whatever the faults. Each rule gives a description of its first breach, or nothing.

const GIVES_IDS = ["next", "take", "nextSync", "takeBlocks", "takeRun", "backfill"];

export const SAFETY_RULES = {
  duplicate({ calls }) {
    const seen = new Map();
    for (const call of calls) {
      for (const { id, identity } of call.readings) {
        if (seen.has(identity)) return `${id} was given to ${seen.get(identity).label} and to ${call.label}`;
        seen.set(identity, call);
      }
    }
  },

  /** This finds a duplicate in the making, even where nobody else happened to issue the same ID. */
  unreserved({ calls }) {
    for (const { process, readings, label } of calls) {
      const stray = readings.find(({ write }) => !write);
      if (stray) return `${label} gave ${stray.id}, which the store had not granted to ${process}`;
    }
  },

  /** Once a serverless process has sent another swap of a record, the grant of an earlier one is lost. */
  superseded({ scenario, calls, pastOf }) {
    // A raise or a backfill swaps the same records beside the generator, and so does a key's next member.
    if (!scenario.isServerless || scenario.keys || calls.some(({ isForIds, isOperator }) => !isForIds && !isOperator))
      return;
    for (const { process, readings, label } of calls) {
      const { entries, grants } = pastOf(process);
      for (const write of new Set(readings.map((reading) => reading.write))) {
        const grant = write && grants.find((each) => each.write === write.order);
        const isRival = ({ type, isRead, key, store, order }) =>
          type === "ask" &&
          !isRead &&
          key === write.key &&
          store === write.store &&
          order > write.order &&
          order < grant.order;
        if (grant && entries.some(isRival)) return `${label} gave an ID of write #${write.order}, which was superseded`;
      }
    }
  },

  /** Only a close may move a record back, a generator that forgets a key, or one that undoes a grant that did not count. */
  "falling record"({ history, scenario }) {
    if (scenario.kind === "serial" || scenario.hasCrowd || scenario.keys > scenario.countsKept) return;
    const levelOf = ({ ceiling, next, floor }) => BigInt(ceiling ?? next ?? floor ?? -1);
    const closing = new Set();
    const undoes = ({ process, from, to }) =>
      (scenario.operation || scenario.rewind || scenario.witness) &&
      to.next !== undefined &&
      history.some(
        (write) => write.to?.token === from.token && write.process === process && write.from.next <= BigInt(to.next),
      );
    for (const entry of history) {
      const { type, process, operation, order, key, from, to } = entry;
      if (operation === "close") closing.add(process);
      if (type === "write" && !closing.has(process) && levelOf(to) < levelOf(from) && !undoes(entry)) {
        return `write #${order} of ${process} moved ${key} from ${levelOf(from)} back to ${levelOf(to)}`;
      }
    }
  },

  /** A write there can make the loading of the dump fail, and every count start again. */
  "empty table"({ history }) {
    let isLoading = false;
    for (const { type, fault, order, process, key } of history) {
      if (fault === "reload" || type === "loaded") isLoading = type !== "loaded";
      if (type === "write" && isLoading) return `write #${order} of ${process} put ${key} into the table of a restore`;
    }
  },

  "rising order"({ calls: all, reader }) {
    if (reader.isUnordered) return;
    const calls = all.filter(({ operation }) => operation !== "backfill" && operation !== "window");
    for (const { readings, label } of calls) {
      const fallen = readings.find(({ value }, index) => index > 0 && value <= readings[index - 1].value);
      if (fallen) return `the IDs of ${label} fall at ${fallen.id}`;
    }
    return reader.risesInProcess && findFall(calls, (call) => call.process + reader.scopeOf(call));
  },

  /** Across sites the numbers do not rise. */
  "strict order": ({ calls, reader, scenario }) =>
    reader.isStrict && findFall(calls, (call) => reader.scopeOf(call) + (scenario.splits ? call.start.store : "")),

  /** What was reserved before a raise may still be issued, so only later reservations are held to it. */
  raise({ calls: all, history, reader, scenario }) {
    const rewind = history.find(({ fault }) => fault === "rewind");
    for (const raise of all.filter(({ operation, answer }) => operation === "raise" && answer && !answer.error)) {
      const calls = all.filter(({ start }) => scenario.operation === "move" || start.store === raise.start.store);
      const lostAt = rewind?.order > raise.order ? rewind.order : Number.POSITIVE_INFINITY;
      for (const call of calls) {
        const reservedAfter = reader.isStrict ? call.order : call.start.order;
        // A raise of all scopes reaches those that the store has a record of.
        if (
          raise.allScopes &&
          (rewind || !calls.some((each) => each.scope === call.scope && isServedBefore(each, raise)))
        )
          continue;
        if (reservedAfter < raise.answer.order || call.order > lostAt) continue;
        if (!call.readings.length || !reader.isRaisedBy(raise, call)) continue;
        const low = call.readings.find(({ level }) => level < reader.leastAfter(raise.floor));
        if (low) return `${call.label} gave ${low.id} after ${raise.label} to ${raise.floor}`;
      }
    }
  },

  value({ calls }) {
    for (const { operation, count, answer, readings, label } of calls) {
      const flawed = readings.find(({ flaw }) => flaw);
      if (flawed) return `${flawed.id}, of ${label}, ${flawed.flaw}`;
      if (!answer || answer.error || !GIVES_IDS.includes(operation)) continue;
      if (readings.length !== count) return `${label} gave ${readings.length} IDs, not ${count}`;
      const isBroken = operation === "takeRun" && readings.at(-1).value - readings[0].value !== BigInt(count - 1);
      if (isBroken) return `the numbers of ${label} are not consecutive`;
    }
  },

  closed({ calls, scenario }) {
    const closed = new Set();
    for (const { process, operation, answer, label, at } of calls) {
      // A serverless close cannot tell a call that takes this long from one that was cancelled.
      if (scenario.isServerless && answer?.error && answer.at - at >= scenario.timeoutMs) continue;
      if (closed.has(process) && answer && answer.error?.code !== "CLOSED") return `${label} came after close()`;
      if (!closed.has(process) && answer?.error?.code === "CLOSED") return `${label} came before close(), and failed`;
      if (operation === "close") closed.add(process);
    }
  },
};

function isServedBefore({ readings, answer }, { order }) {
  return readings.length > 0 && answer.order < order;
}

/** Within a group, a call that begins after another has ended must get higher values. Calls that overlap may not. */
function findFall(calls, groupOf) {
  const served = calls.filter(({ readings }) => readings.length > 0);
  const byEnd = served.toSorted((one, other) => one.answer.order - other.answer.order);
  const highest = new Map();
  let ended = 0;
  for (const call of served) {
    for (; byEnd[ended].answer.order < call.order; ended++) {
      const earlier = byEnd[ended];
      const last = earlier.readings.at(-1);
      const group = groupOf(earlier);
      if (!(highest.get(group)?.value >= last.value))
        highest.set(group, { id: last.id, value: last.value, label: earlier.label });
    }
    const before = highest.get(groupOf(call));
    const [first] = call.readings;
    if (before?.value >= first.value) return `${call.label} gave ${first.id} after ${before.label} gave ${before.id}`;
  }
}
