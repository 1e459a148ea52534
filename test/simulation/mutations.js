// Each mutation breaks one rule in the built code, under issuing/ or beside it: `from`, which must occur exactly once in `file`,
// becomes `to`. The checker's `rule` must then catch it, in a run whose scenario its group picks.

const CLAIM = "kinds/snowflake/claim.js";
const TICKER = "kinds/snowflake/ticker.js";
const WINDOWS = "kinds/snowflake/windows.js";
const FAMILY = "kinds/counting/family.js";
const NUMBERS = "kinds/counting/numbers.js";
const SUPPLY = "../waiting/refill.js";
const LOOP = "../waiting/loop-pacer.js";
const LINE = "../waiting/queue.js";
const TURNS = "../waiting/turns.js";
const PIN = "../records/definition-cache.js";
const RECORDS = "../records/records.js";
const LINK = "../records/store-client.js";
const WITNESS = "../records/witness.js";
const MOVE = "../admin/move.js";
const SOURCE = "../records/record-source.js";

export const MUTATIONS = [
  ...among(({ isServerless, kind }) => isServerless && kind !== "snowflake", {
    "cancelled-turn-is-never-taken": ["hang", TURNS, "seen.forMs >= SILENCE_MS", "false"],
  }),
  ...among(
    ({ isServerless, kind, keys, counters, faults, faultGapMs }) =>
      isServerless && kind === "sequence" && !keys && !counters && faultGapMs <= 200 && !faults.includes("raise"),
    {
      "superseded-request-wakes": ["superseded", TURNS, "turn.isOpen && reply.then", "reply.then"],
    },
  ),
  ...among(({ hasBackfills }) => hasBackfills, {
    "backfill-below-ceiling": ["unreserved", "kinds/snowflake/backfill.js", "old >= start", "old > start"],
    "backfill-reserves-too-little": ["unreserved", "kinds/snowflake/backfill.js", "ticks.at(-1)", "ticks[0]"],
  }),
  ...among(({ hasBackfills, options }) => hasBackfills && options.tickMs >= 250, {
    "backfill-without-limit": ["value", "kinds/snowflake/past.js", "own + maxLate", "Infinity"],
  }),
  ...among(({ options }) => options.perCall, {
    "field-of-an-earlier-call": [
      "value",
      "kinds/snowflake/generator.js",
      "run.offset = settled",
      "run.offset ||= settled",
    ],
  }),
  ...among(({ kind }) => kind === "snowflake", {
    "no-window-check": ["duplicate", TICKER, "tick > this.window.ceiling", "false"],
    "ceiling-falls": ["falling record", CLAIM, "Math.max(window.ceiling, ceiling)", "ceiling"],
    "issue-below-start": ["duplicate", TICKER, "lowest, this.window.start)", "lowest)"],
    "take-ignores-last-tick": ["rising order", TICKER, "this.run.clear()", "this.run.clear(), (this.tick = -1)"],
    "take-ignores-floor": ["raise", CLAIM, "floor + 1", "0"],
    "close-below-start": ["duplicate", CLAIM, "Math.max(lastTick, window.start - 1)", "lastTick"],
    "close-below-last-tick": ["duplicate", CLAIM, "Math.max(lastTick, window", "Math.max(lastTick - 1, window"],
    "sequence-field-wraps": ["duplicate", TICKER, "this.#idsPerTick - sequence", "this.#idsPerTick"],
    "no-worker-is-ever-free": ["progress", "kinds/snowflake/workers.js", /[\w.]+ceiling < now/, "false"],
    "wrong-clock-is-kept": ["true time", WINDOWS, "ticker.offsetMs = offsetMs", "ticker.offsetMs ||= offsetMs"],
  }),
  ...among(({ faults }) => faults.includes("store clock leap"), {
    "clock-leap-is-followed": ["true time", "kinds/snowflake/renewal.js", "reading.nowMs <= limitMs", "true"],
  }),
  ...among(({ kind }) => kind === "sequence", {
    "false-taken-as-grant": ["duplicate", LINK, "=== true", "!== undefined"],
    "lost-reply-taken-as-grant": [
      "duplicate",
      RECORDS,
      "this.store.swap(key, first?.text, next.text)",
      "this.store.swap(key, first?.text, next.text).catch(() => true)",
    ],
    "unread-swap-taken-as-grant": [
      "duplicate",
      SOURCE,
      "(await this.#swap(granted, block))",
      "(await this.#swap(granted, block), true)",
    ],
    "wrong-block-given-back": ["duplicate", SOURCE, "Math.min(unused, block.count)", "unused"],
    "run-outlasts-block": ["unreserved", "kinds/counting/stock.js", "first, block.count,", "first, block.count + 1,"],
    "lost-race-taken-as-the-end": ["error", SOURCE, 'return "lost-race"', 'return "run-out"'],
    "close-accepts-calls": ["closed", LINE, "this.isClosed = true", ""],
    "raise-skips-write": [
      "raise",
      SOURCE,
      "await records.swap(key, found, { next })",
      "next !== floor || await records.swap(key, found, { next })",
    ],
    "close-cuts-a-raise-short": ["closed", "registry.js", "retrying(context, undefined, ", "this.run(undefined, "],
    "raise-lowers-record": ["duplicate", SOURCE, "found.data.next > floor", "false"],
    "block-passes-max": ["value", "../records/source.js", "(max - next) / step + 1n", "(max - next) / step + 2n"],
    "block-leaves-step": [
      "value",
      "../records/source.js",
      "start + ((floor - start + step - 1n) / step) * step",
      "floor",
    ],
    "strict-from-earlier-reservation": ["strict order", NUMBERS, "this.#answered > seen", "true"],
    "no-deadline-on-store-call": ["hang", LINK, "limitMs, () => {", "limitMs, () => { return;"],
    "lost-race-moves-the-line": [
      "deadline",
      SUPPLY,
      "this.#fail(outcome);",
      "this.#fail(outcome); else this.line.move();",
    ],
    "calls-fail-together": ["deadline", LINE, "waiter.since + timeoutMs > firedAt", "false"],
  }),
  ...among(({ counters }) => counters > 1, {
    "stripes-judged-as-one": ["error", "../records/stripes.js", "stripes: members.length", "stripes: 1"],
  }),
  ...among(({ faults }) => faults.includes("bad declaration"), {
    "one-bad-declaration-fails-all": [
      "error",
      "../records/declarations.js",
      " && refusals.size === this.#waiting.size",
      "",
    ],
  }),
  ...among(({ kind }) => kind === "serial", {
    "serial-keyed-by-instant": [
      "duplicate",
      "kinds/serial/issuer.js",
      "scope) + counterText",
      "scope) + counterText + Math.floor(unixMs / 60_000)",
    ],
    "serial-raised-one-short": ["raise", "kinds/serial/kind.js", "(text), BigInt(seq) + 1n", "(text), BigInt(seq)"],
  }),
  ...among(({ kind }) => kind === "versions", {
    "versions-keep-blocks": [
      "strict order",
      "kinds/versions/issuer.js",
      /order: "strict",\s+blockLimit: 0/,
      'order: "blocks", blockLimit: 9',
    ],
    "raise-misses-a-section": [
      "raise",
      "kinds/versions/kind.js",
      "sections }, raiseSection",
      "sections - 1 }, raiseSection",
    ],
    "rejection-unhandled": ["defect", "../waiting/pending.js", "then(forget, forget)", "finally(forget)"],
  }),
  ...among(({ keys, places }) => keys > places, {
    "idle-turn-taken-as-grant": [
      "recovered",
      LOOP,
      /if \(hasPlace\)\s+gate.leave\(\)/,
      "if (hasPlace) gate.leave(), this.#errand.conclude('granted')",
    ],
    "failed-turn-moves-the-gate": ["deadline", LOOP, /if \(outcome === "granted"\)\s+gate/, "gate"],
    "gate-credit-runs-from-the-deadline": [
      "deadline",
      SUPPLY,
      "= queued.gate.grantedAt",
      "= this.#patience.environment.monotonic()",
    ],
  }),
  ...among(({ keys, places, faults }) => keys > places && faults.includes("pause"), {
    "overdue-timer-taken-as-a-pause": ["deadline", LINE, "Math.max(0, since", "(since"],
  }),
  ...among(({ hasCrowd }) => hasCrowd, {
    "no-gate": ["progress", LOOP, "const gate = errand.gate()", "const gate = undefined"],
    "wait-at-the-gate-counts": ["progress", SUPPLY, "this.#hasMoved = true", ""],
  }),
  ...among(({ rewind }) => rewind === "survivor", {
    "rewind-unnoticed": ["duplicate", SOURCE, "stored < mark", "false"],
    "eviction-forgets-the-mark": ["duplicate", FAMILY, "this.#marks.set(key, mark)", "undefined"],
    "lost-definition-is-awaited-for-ever": ["progress", PIN, ">= RESTORE_MS", ">= Infinity"],
  }),
  ...among(({ rewind }) => rewind === "reload", {
    "definition-written-into-restore": ["empty table", PIN, "this.#checkRestoreIsOver();", ";"],
    "record-written-into-restore": ["empty table", SOURCE, "isRewound || !found", "false"],
    "new-name-written-into-restore": ["empty table", PIN, "first.pin?.load()", "Promise.resolve()"],
    "minute-runs-while-table-is-missing": ["empty table", PIN, "records.store.failedAt", "0"],
  }),
  ...among(({ options }) => options.scoped, {
    "scopes-ignore-case": ["unreserved", "kinds/counting/scopes.js", "return bytes;", "return bytes.toLowerCase();"],
  }),
  ...among(({ kind, options }) => kind === "sequence" && options.scoped, {
    "scope-raised-elsewhere": ["raise", "kinds/sequence/kind.js", "key = keyOf(name, scope)", 'key = keyOf(name, "x")'],
  }),
  ...among(({ kind }) => kind === "code", {
    "prefetched-code-kept": ["duplicate", "kinds/code/issuer.js", "#made.splice(-count)", "#made.slice(-count)"],
    "rude-code-gives-way-to-the-next": [
      "duplicate",
      "kinds/code/cipher.js",
      "? undefined : code",
      "? this.codeAt(position + 1n) : code",
    ],
  }),
  ...among(({ witness }) => witness, {
    "start-above-the-store-only": ["duplicate", WITNESS, "BigInt(other[mark]) > BigInt(one[mark])", "false"],
    "start-above-the-witness-only": ["duplicate", WITNESS, "BigInt(other[mark]) > BigInt(one[mark])", "true"],
    "one-true-grants": [
      "duplicate",
      RECORDS,
      "this.witness.swap(key, second?.text, next.text)",
      "this.witness.swap(key, second?.text, next.text).catch(() => {}), true",
    ],
  }),
  ...among(({ witness }) => witness === "added later", {
    "sync-copies-nothing": ["duplicate", "../admin/witness.js", "await records.update(key, merged)", ""],
  }),
  ...among(({ witness, operation }) => witness && operation === "retire", {
    "seal-holds-in-the-store-only": ["seal", WITNESS, "one.seal ?? other.seal", "one.seal"],
  }),
  ...among(({ operation, begins, kind }) => operation === "retire" && begins === "in a race" && kind !== "snowflake", {
    "no-second-read-of-the-definition": ["seal", PIN, "(await this.load()).data", "{ definition: this.definition }"],
    "only-the-creator-reads-again": ["seal", SOURCE, "if (!this.#isConfirmed)", "if (!expected)"],
  }),
  ...among(({ operation, kind, begins }) => operation !== "replace" && begins === "in a race" && kind === "snowflake", {
    "new-worker-is-not-confirmed": ["seal", CLAIM, "await this.#confirm()", "undefined"],
  }),
  ...among(({ operation, begins }) => operation === "move" && begins === "first", {
    "move-leaves-new-names-open": ["duplicate", "../records/space.js", "throw sealedError(name, seal)", "undefined"],
  }),
  ...among(({ operation }) => operation === "move", {
    "move-leaves-marks-open": [
      "duplicate",
      MOVE,
      "unsealed((await sealForGood(source, key, listed, departure)).data)",
      "unsealed(listed.data)",
    ],
    "target-opens-before-its-marks": ["duplicate", MOVE, "?? arriving", "?? unsealed(data)"],
  }),
  ...among(({ operation }) => operation === "replace", {
    "replace-looks-only-before-its-seal": [
      "replaced",
      "../admin/replace.js",
      "checkUnused(records, name, parseEntry(held.data))",
      "Promise.resolve()",
    ],
  }),
];

function among(suits, mutations) {
  return Object.entries(mutations).map(([name, [rule, file, from, to]]) => ({ name, suits, rule, file, from, to }));
}
