// Each mutation breaks one rule in the built code: `from`, which must occur exactly once in `file`, becomes `to`.
// The checker's `rule` must then catch it, in a run whose scenario its group picks.

const CLAIM = "issuing/kinds/snowflake/claim.js";
const GRANT = "issuing/kinds/snowflake/grant.js";
const TICKER = "issuing/kinds/snowflake/ticker.js";
const WINDOWS = "issuing/kinds/snowflake/windows.js";
const POOL = "issuing/kinds/counting/pool.js";
const REFILL = "waiting/refill.js";
const LOOP = "waiting/background-loop.js";
const QUEUE = "waiting/queue.js";
const TURNS = "waiting/per-call-turns.js";
const CACHE = "records/definition-cache.js";
const GUARD = "records/guard.js";
const RECORDS = "records/records.js";
const RESTORE = "records/restore-wait.js";
const SAFETY = "records/safety.js";
const SOURCE = "records/record-source.js";
const SPACE = "records/space.js";
const WITNESS = "records/witness.js";
const MOVE = "admin/move.js";
const SCOPE_MOVE = "admin/scopes/move.js";

export const MUTATIONS = [
  ...among(({ isServerless, kind }) => isServerless && kind !== "snowflake", {
    "cancelled-turn-is-never-taken": ["hang", TURNS, "seen.forMs >= SILENCE_MS", "false"],
  }),
  ...among(
    ({ isServerless, kind, keys, counters, faults, faultGapMs, callGapMs, witness, timeoutMs }) =>
      isServerless &&
      kind === "sequence" &&
      !keys &&
      !counters &&
      !witness &&
      faultGapMs <= 200 &&
      callGapMs <= 500 &&
      timeoutMs >= 1000 &&
      !faults.includes("raise"),
    {
      "superseded-request-wakes": ["superseded", TURNS, "turn.isOpen && reply.then", "reply.then"],
    },
  ),
  ...among(({ hasBackfills }) => hasBackfills, {
    "backfill-below-ceiling": ["unreserved", "issuing/kinds/snowflake/backfill.js", "old >= start", "old > start"],
    "backfill-reserves-too-little": ["unreserved", "issuing/kinds/snowflake/backfill.js", "ticks.at(-1)", "ticks[0]"],
  }),
  ...among(({ hasBackfills, options }) => hasBackfills && options.tickMs >= 250, {
    "backfill-without-limit": ["value", "issuing/kinds/snowflake/past.js", "own + maxLate", "Infinity"],
  }),
  ...among(({ hasClients }) => hasClients, {
    "client-moves-the-ceiling": ["error", CLAIM, "reach.isForClient ? lowest : start", "start"],
    "extension-is-sent-from-now": [
      "duplicate",
      GRANT,
      "firstTick: window.start",
      "firstTick: Math.max(tickAt(layout, reach.nowMs), reach.lastTick() + 1)",
    ],
  }),
  ...among(({ options }) => options.perCall, {
    "field-of-an-earlier-call": [
      "value",
      "issuing/kinds/snowflake/generator.js",
      "run.offset = settled",
      "run.offset ||= settled",
    ],
  }),
  ...among(({ kind }) => kind === "snowflake", {
    "no-window-check": ["duplicate", TICKER, "tick > this.window.ceiling", "false"],
    "ceiling-falls": ["falling record", CLAIM, "Math.max(window.ceiling, ceiling)", "ceiling"],
    "issue-below-start": ["duplicate", TICKER, "lowest, this.window.start)", "lowest)"],
    "take-ignores-floor": ["raise", CLAIM, "floor + 1", "0"],
    "close-below-last-tick": ["duplicate", CLAIM, "Math.max(lastTick, window", "Math.max(lastTick - 1, window"],
    "sequence-field-wraps": ["duplicate", TICKER, "this.#idsPerTick - sequence", "this.#idsPerTick"],
    "no-worker-is-ever-free": ["progress", "issuing/kinds/snowflake/workers.js", /[\w.]+ceiling < now/, "false"],
    "wrong-clock-is-kept": ["true time", WINDOWS, "ticker.offsetMs = offsetMs", "ticker.offsetMs ||= offsetMs"],
  }),
  ...among(
    ({ kind, options, faultGapMs }) =>
      kind === "snowflake" && options.workers[0] === options.workers[1] && options.tickMs >= 50 && faultGapMs <= 200,
    {
      "close-below-start": ["duplicate", CLAIM, "Math.max(lastTick, window.start - 1)", "lastTick"],
    },
  ),
  ...among(
    ({ kind, options, faultRate, callFaults, callGapMs }) =>
      kind === "snowflake" &&
      options.workers[1] > options.workers[0] + 1 &&
      faultRate >= 0.3 &&
      callGapMs <= 500 &&
      callFaults.includes("applied but false"),
    {
      "take-ignores-last-tick": ["rising order", TICKER, "this.run.clear()", "this.run.clear(), (this.tick = -1)"],
    },
  ),
  ...among(({ faults }) => faults.includes("store clock leap"), {
    "clock-leap-is-followed": ["true time", "issuing/kinds/snowflake/renewal.js", "reading.nowMs <= limitMs", "true"],
  }),
  ...among(({ kind }) => kind === "sequence", {
    "false-taken-as-grant": ["duplicate", "records/store-client.js", "=== true", "!== undefined"],
    "lost-reply-taken-as-grant": [
      "duplicate",
      RECORDS,
      "this.store.swap(key, first?.text, next.text)",
      "this.store.swap(key, first?.text, next.text).catch(() => true)",
    ],
    "unread-swap-taken-as-grant": [
      "duplicate",
      SOURCE,
      "this.#granted?.record.revision);\n        return record",
      "this.#granted?.record.revision) ?? (expected === this.#granted?.record && expected);\n        return record",
    ],
    "run-outlasts-block": [
      "unreserved",
      "issuing/kinds/counting/buffer.js",
      "first, block.count,",
      "first, block.count + 1,",
    ],
    "lost-race-taken-as-the-end": [
      "error",
      SOURCE,
      'block, request) : "lost-race";\n    }\n    /** Gives',
      'block, request) : "run-out";\n    }\n    /** Gives',
    ],
    "close-accepts-calls": ["closed", QUEUE, "this.isClosed = true", ""],
    "close-cuts-a-raise-short": ["closed", "issuing/registry.js", "this.#pending.add(job())", "job()"],
    "raise-lowers-record": ["duplicate", "records/count-record.js", "stored > floor", "false"],
    "block-passes-max": ["value", "records/block-source.js", "(max - next) / step + 1n", "(max - next) / step + 2n"],
    "block-leaves-step": [
      "value",
      "records/block-source.js",
      "start + ((floor - start + step - 1n) / step) * step",
      "floor",
    ],
    "strict-from-earlier-reservation": [
      "strict order",
      "issuing/kinds/counting/strict.js",
      "return isFresh",
      "return true",
    ],
    "no-deadline-on-store-call": ["hang", "waiting/requests.js", "limitMs, expire)", "limitMs, () => {})"],
    "lost-race-moves-the-line": [
      "deadline",
      REFILL,
      "this.#fail(outcome);",
      "this.#fail(outcome); else this.queue.move();",
    ],
    "calls-fail-together": ["deadline", QUEUE, "waiter.since + timeoutMs > firedAt", "false"],
  }),
  ...among(({ advances, counters }) => advances && !counters, {
    "advance-gives-what-it-did-not-pass": ["unreserved", SOURCE, "next - by;", "next - by - bounds.step;"],
    "lost-advance-is-read-back": [
      "unreserved",
      RECORDS,
      "token, by, limit })",
      "token, by, limit }).catch(() => this.store.read(key))",
    ],
  }),
  ...among(({ advances, counters, options }) => advances && !counters && options.max < 10_000, {
    "advance-passes-max": ["value", SOURCE, "bounds.max + 1n", "2n ** 64n"],
  }),
  ...among(({ advances, rewind }) => advances && rewind === "survivor", {
    "advance-misses-a-rewind": ["duplicate", SOURCE, "if (mark && (from <", "if (false && (from <"],
  }),
  ...among(({ rewind, kind, accepts }) => rewind === "failover" && kind !== "snowflake" && !accepts, {
    "counts-go-on-in-doubt": ["doubt", SAFETY, /if \(doubt\)\s+throw/, "if (false) throw"],
    "name-created-in-doubt": ["doubt", CACHE, "checkNoDoubt(view);", ";"],
    "identity-is-not-judged": ["doubt", SAFETY, "changed.length === 0", "true"],
    "any-change-is-accepted": ["silent change", SAFETY, 'accepted === "failover" && isFailover', "isFailover"],
    "stopped-count-never-looks": [
      "progress",
      "issuing/kinds/counting/count-refill.js",
      ' || code === "STORE_CHANGED"',
      "",
    ],
    "recovery-keeps-the-old-identity": [
      "false alarm",
      SAFETY,
      "identity: identityText(identity), doubt: undefined, recoveredAtMs",
      "doubt: undefined, recoveredAtMs",
    ],
  }),
  ...among(({ rewind, kind }) => rewind === "live restore" && kind !== "snowflake", {
    "loss-before-a-recovery-is-news": ["false alarm", SPACE, " && recoveredAtMs <= loss", ""],
    "recovery-adds-no-margin": [
      "duplicate",
      "admin/recover/walk.js",
      /const level = next \+ [^;]+/,
      "const level = next",
    ],
  }),
  ...among(({ rewind, kind }) => rewind === "live restore" && kind === "snowflake", {
    "new-window-ignores-the-doubt": ["doubt", CLAIM, "doubt.atMs + DOUBT_MS", "doubt.atMs"],
    "lapsed-window-ignores-the-doubt": ["doubt", CLAIM, "start <= window.start", "true"],
  }),
  ...among(({ hasIdentity, rewind, witness }) => hasIdentity && !rewind && !witness, {
    "unread-part-is-a-change": ["false alarm", SAFETY, "(identity[name] ?? value)", "identity[name]"],
    "identity-is-read-once": [
      "stale check",
      "records/store-client.js",
      "isRecent(this.#identity?.at, this.runtime.environment)",
      "this.#identity",
    ],
  }),
  ...among(({ witness, accepts, kind }) => witness && !accepts && kind !== "snowflake", {
    "changed-witness-still-covers": ["doubt", SAFETY, 'witnessed.doubt ? "changed" : "covers"', '"covers"'],
  }),
  ...among(({ kind, counters }) => kind !== "snowflake" && !counters, {
    "space-is-good-for-too-long": ["stale check", "records/moment.js", "RECENT_MS = 1000", "RECENT_MS = 1500"],
    "definition-is-good-for-ever": [
      "stale check",
      CACHE,
      "isRecent(this.#loaded?.at, this.records.runtime.environment)",
      "this.#loaded?.at !== undefined",
    ],
    "no-check-after-a-slow-grant": ["stale check", SOURCE, "else if (!guard.isClear)", "else if (false)"],
  }),
  ...among(({ counters }) => counters > 0, {
    "counter-goes-by-an-earlier-read": [
      "stale check",
      "records/counter-source.js",
      "this.#guard.confirmCount()",
      "this.#guard.checkCount()",
    ],
  }),
  ...among(
    ({ kind, options, blockLimit, counters, keys, faults, faultGapMs }) =>
      kind === "sequence" &&
      options.order === "blocks" &&
      blockLimit >= 40 &&
      !counters &&
      !keys &&
      faults.includes("raise") &&
      faultGapMs <= 200,
    {
      "raise-skips-write": [
        "raise",
        "records/count-record.js",
        "return { next: String(next),",
        "return found && next !== floor ? undefined : { next: String(next),",
      ],
    },
  ),
  ...among(
    ({ kind, options, blockLimit, counters, callGapMs }) =>
      kind === "sequence" &&
      options.order === "blocks" &&
      blockLimit >= 5 &&
      blockLimit <= 40 &&
      !counters &&
      callGapMs <= 500,
    {
      "wrong-block-given-back": ["duplicate", SOURCE, "Math.max(block.count - unused, 0)", "block.count - unused"],
    },
  ),
  ...among(({ counters }) => counters > 1, {
    "stripes-judged-as-one": ["error", "records/stripes.js", "stripes: members.length", "stripes: 1"],
  }),
  ...among(({ faults }) => faults.includes("bad declaration"), {
    "one-bad-declaration-fails-all": [
      "error",
      "records/declarations.js",
      " && refusals.size === this.#waiting.size",
      "",
    ],
  }),
  ...among(({ kind }) => kind === "serial", {
    "serial-keyed-by-instant": [
      "duplicate",
      "issuing/kinds/serial/issuer.js",
      "scope) + counterText",
      "scope) + counterText + Math.floor(unixMs / 60_000)",
    ],
    "serial-raised-one-short": [
      "raise",
      "issuing/kinds/serial/kind.js",
      "(text), BigInt(seq) + 1n",
      "(text), BigInt(seq)",
    ],
  }),
  ...among(({ kind }) => kind === "versions", {
    "versions-keep-blocks": [
      "strict order",
      "issuing/kinds/versions/issuer.js",
      /order: "strict",\s+blockLimit: 0/,
      'order: "blocks", blockLimit: 9',
    ],
    "raise-misses-a-section": [
      "raise",
      "issuing/kinds/versions/kind.js",
      "sections }, raiseSection",
      "sections - 1 }, raiseSection",
    ],
    "rejection-unhandled": ["defect", "waiting/pending.js", "then(end, end)", "finally(end)"],
  }),
  ...among(({ keys, places }) => keys > places, {
    "idle-turn-taken-as-grant": [
      "recovered",
      LOOP,
      /if \(hasPlace\)\s+semaphore.leave\(\)/,
      "if (hasPlace) semaphore.leave(), this.#task.conclude('granted')",
    ],
    "failed-turn-moves-the-gate": ["deadline", LOOP, /if \(outcome === "granted"\)\s+semaphore/, "semaphore"],
    "gate-credit-runs-from-the-deadline": [
      "deadline",
      REFILL,
      "= queued.semaphore.grantedAt",
      "= this.#runtime.environment.monotonic()",
    ],
  }),
  ...among(
    ({ keys, places, faults, faultGapMs, callGapMs, timeoutMs }) =>
      keys > 3 && places <= 2 && faults.includes("pause") && faultGapMs <= 200 && callGapMs <= 500 && timeoutMs <= 1000,
    {
      "overdue-timer-taken-as-a-pause": ["deadline", QUEUE, "Math.max(0, since", "(since"],
    },
  ),
  ...among(({ hasCrowd }) => hasCrowd, {
    "no-gate": ["progress", LOOP, "= task.semaphore()", "= undefined"],
    "wait-at-the-gate-counts": ["progress", REFILL, "this.#hasMoved = true", ""],
  }),
  ...among(({ rewind }) => rewind === "survivor", {
    "rewind-unnoticed": ["duplicate", SOURCE, "this.#isRewound(found, all)", "false"],
    "eviction-forgets-the-mark": ["duplicate", POOL, "this.#marks.set(key, mark)", "undefined"],
    "lost-definition-is-awaited-for-ever": ["progress", RESTORE, ">= RESTORE_MS", ">= Infinity"],
  }),
  ...among(({ rewind }) => rewind === "reload", {
    "definition-written-into-restore": ["empty table", CACHE, "state.missing.checkIsOver(name);", ""],
    "record-written-into-restore": ["empty table", GUARD, "await this.cache.load();", ""],
  }),
  ...among(({ rewind, accepts }) => rewind === "reload" && accepts, {
    "new-name-written-into-restore": ["empty table", CACHE, "first?.load()", "Promise.resolve()"],
  }),
  ...among(({ hasLongReload }) => hasLongReload, {
    "minute-runs-while-table-is-missing": [
      "empty table",
      RESTORE,
      /this.#since \+=.+failedAt\)/s,
      "if (now - this.#since",
    ],
  }),
  ...among(({ options }) => options.scoped, {
    "scopes-ignore-case": [
      "unreserved",
      "issuing/kinds/counting/scopes.js",
      "return bytes;",
      "return bytes.toLowerCase();",
    ],
  }),
  ...among(({ kind, options }) => kind === "sequence" && options.scoped, {
    "scope-raised-elsewhere": [
      "raise",
      "issuing/kinds/sequence/kind.js",
      "keyOf(name, scope), rounded",
      'keyOf(name, "x"), rounded',
    ],
  }),
  ...among(({ kind }) => kind === "code", {
    "prefetched-code-kept": [
      "duplicate",
      "issuing/kinds/code/issuer.js",
      "#made.splice(-count)",
      "#made.slice(-count)",
    ],
    "rude-code-gives-way-to-the-next": [
      "duplicate",
      "issuing/kinds/code/cipher.js",
      "? undefined : code",
      "? this.codeAt(position + 1n) : code",
    ],
  }),
  ...among(
    ({ witness, accepts, kind, faultGapMs }) => witness && accepts && kind !== "snowflake" && faultGapMs <= 200,
    {
      "start-above-the-store-only": ["duplicate", WITNESS, "BigInt(other[mark]) > BigInt(one[mark])", "false"],
      "start-above-the-witness-only": ["duplicate", WITNESS, "BigInt(other[mark]) > BigInt(one[mark])", "true"],
      "one-true-grants": [
        "duplicate",
        RECORDS,
        "this.witness.swap(key, second?.text, next.text)",
        "this.witness.swap(key, second?.text, next.text).catch(() => {}), true",
      ],
    },
  ),
  ...among(({ witness, accepts, keys }) => witness === "added later" && accepts && keys > 2, {
    "sync-copies-nothing": ["duplicate", "admin/witness.js", "await records.update(key, merged)", ""],
  }),
  ...among(
    ({ witness, operation, faultGapMs, callGapMs }) =>
      witness && operation === "retire" && faultGapMs <= 200 && callGapMs <= 500,
    {
      "seal-holds-in-the-store-only": ["seal", WITNESS, "one.seal ?? other.seal", "one.seal"],
    },
  ),
  ...among(({ operation, begins, kind }) => operation === "retire" && begins === "in a race" && kind !== "snowflake", {
    "no-second-read-of-the-definition": [
      "seal",
      GUARD,
      "this.#check(true, true, true)",
      "this.#check(true, false, true)",
    ],
    "only-the-creator-reads-again": [
      "seal",
      SOURCE,
      /if \(!this.#isConfirmed\)\s+await/,
      "if (before === undefined) await",
    ],
  }),
  ...among(({ operation, kind, begins }) => operation !== "replace" && begins === "in a race" && kind === "snowflake", {
    "new-worker-is-not-confirmed": ["seal", CLAIM, "this.#firstSafeTick(await this.#guard.confirm(), layout)", "0"],
  }),
  ...among(({ operation, begins }) => operation === "move" && begins === "first", {
    "move-leaves-new-names-open": ["duplicate", SPACE, "own: record };", "own: { ...record, seal: undefined } };"],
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
  ...among(({ operation }) => operation === "retire scope", {
    "scope-is-never-read": ["seal", GUARD, "if (this.#mustReadScope(view, mustReadScope))", "if (false)"],
  }),
  ...among(({ operation, begins }) => operation === "retire scope" && begins === "in a race", {
    "scope-is-not-announced": ["seal", "admin/scopes/retire.js", "await announceScopes(records);", ""],
  }),
  ...among(({ operation }) => operation === "move scope", {
    "moved-scope-leaves-marks-open": ["duplicate", SCOPE_MOVE, "sealMark(found, departure)", "undefined"],
    "scope-opens-before-its-marks": ["duplicate", SCOPE_MOVE, "{ ...found, seal: arrival }", "{ hop }"],
    "scope-stays-sealed-where-it-returns": ["progress", SCOPE_MOVE, "openMark(found, name)", "undefined"],
  }),
  ...among(({ splits, scopes }) => splits && scopes !== "whole", {
    "grant-ignores-the-modulus-of-its-record": ["share", GUARD, "this.records.space.narrow(found?.modulus);", ""],
    "grant-ignores-the-share-in-space": ["share", SPACE, "found[1]?.share, found[0]?.share)", "undefined)"],
    "mark-copied-before-its-swap": [
      "share",
      "admin/split/copy.js",
      "update(key, narrow, listed))",
      "update(key, narrow, listed), listed)",
    ],
  }),
  ...among(({ splits, scopes, keys, begins }) => splits && scopes !== "whole" && keys > 2 && begins !== "any time", {
    "records-listed-before-narrowing": [
      "share",
      "admin/split.js",
      "const plan = await survey(",
      `const [pages, early] = [source.pages.bind(source), []];
      for await (const page of pages("", fieldsOf)) early.push(page);
      source.pages = (prefix, parse) => (prefix === "" ? early : pages(prefix, parse));
      const plan = await survey(`,
    ],
  }),
  ...among(
    ({ splits, scopes, kind, begins }) =>
      splits && scopes !== "whole" && begins === "in a race" && kind !== "snowflake" && kind !== "code",
    {
      "first-grant-keeps-an-old-share": ["share", SOURCE, "!this.#isConfirmed && !guard.isStill(share)", "false"],
    },
  ),
  ...among(({ splits, kind, begins }) => splits && begins === "in a race" && kind === "snowflake", {
    "first-window-keeps-an-old-share": ["share", CLAIM, "!isSafe || !this.#guard.isStill(share)", "!isSafe"],
  }),
  ...among(({ scopes, begins }) => scopes === "whole" && begins === "any time", {
    "tenant-is-open-in-every-site": ["duplicate", "admin/split/copy.js", "this.hasSealedScopes = true;", ""],
  }),
  ...among(({ operation }) => operation === "replace", {
    "replace-looks-only-before-its-seal": [
      "replaced",
      "admin/replace.js",
      "checkUnused(records, name, parseEntry(held.data))",
      "Promise.resolve()",
    ],
  }),
];

function among(suits, mutations) {
  return Object.entries(mutations).map(([name, [rule, file, from, to]]) => ({ name, suits, rule, file, from, to }));
}
