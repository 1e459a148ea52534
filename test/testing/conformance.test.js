import { describe, expect, test } from "vitest";
import { advanced } from "../../src/records/advance.js";
import { storeConformance } from "../../src/testing/conformance.js";
import { memoryStore } from "../../src/testing/memory-store.js";

/** A memory store at the far end of a pretended connection, which the returned faults break. */
function remoteMemory() {
  const store = memoryStore();
  let [isSilent, repliesToSkip] = [false, -1];
  async function send(signal, call) {
    signal.throwIfAborted();
    if (isSilent) await new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
    const reply = await call();
    if (repliesToSkip-- === 0) throw new Error("connection lost");
    return reply;
  }
  const remote = {
    ...store,
    read: (key, signal) => send(signal, () => store.read(key, signal)),
    swap: (key, expected, next, signal) => send(signal, () => store.swap(key, expected, next, signal)),
    advance: (key, advance, signal) => send(signal, () => store.advance(key, advance, signal)),
    open: (signal) => send(signal, () => store.open(signal)),
    async *list(prefix, signal) {
      yield* await send(signal, () => store.list(prefix, signal));
    },
  };
  const faults = {
    loseReply: (skip) => (repliesToSkip = skip),
    goSilent: () => (isSilent = true),
    heal: () => ([isSilent, repliesToSkip] = [false, -1]),
  };
  return { store: remote, faults };
}

describe("the memory store conforms", () => {
  const { store, faults } = remoteMemory();
  for (const { name, run } of storeConformance({ createStore: () => store, faults })) test(name, run);
});

test("the memory store reads the clock that it is given", async () => {
  expect(await memoryStore({ now: () => 42 }).now(new AbortController().signal)).toBe(42);
});

const mapKeys = (change) => (store) => ({
  read: (key, signal) => store.read(change(key), signal),
  swap: (key, ...rest) => store.swap(change(key), ...rest),
});

const filterList = (keep) => (store) => ({
  async *list(prefix, signal) {
    let index = 0;
    for await (const record of store.list("", signal)) if (keep(record[0], prefix, index++)) yield record;
  },
});

/** Reads, compares and then writes whatever is there. */
const compareBy = (isSame) => (store) => ({
  async swap(key, expected, next, signal) {
    if (!isSame(await store.read(key, signal), expected)) return false;
    while (!(await store.swap(key, await store.read(key, signal), next, signal)));
    return true;
  },
});

function staleReads(store) {
  const cache = new Map();
  return { read: async (key, signal) => cache.get(key) ?? cache.set(key, await store.read(key, signal)).get(key) };
}

function forgetsOnClose(store) {
  let era = 0;
  return { ...mapKeys((key) => key + era)(store), close: async () => void era++ };
}

function infersGrants(store) {
  return {
    swap: (key, expected, next, signal) =>
      store.swap(key, expected, next, signal).catch(async () => (await store.read(key, signal)) === next),
  };
}

/** Reads, and then writes what `change` makes of that over whatever is there. */
const advanceBy = (change) => (store) => ({
  async advance(key, advance, signal) {
    const next = change(await store.read(key, signal), advance);
    while (next && !(await store.swap(key, await store.read(key, signal), next, signal)));
    return next;
  },
});

const rounded = (value, advance) => advanced(value, advance)?.replace(/\d{16,}/, (digits) => BigInt(Number(digits)));

const afterLostReply = (recover) => (store) => ({
  advance: (...call) => store.advance(...call).catch(() => recover(store, ...call)),
});

const ignoresSignal = (store) => ({ read: (key) => store.read(key, new AbortController().signal) });

test.concurrent.for([
  ["ignores case in keys", "keys compare as bytes", mapKeys((key) => key.toLowerCase())],
  ["pads keys with spaces", "keys compare as bytes", mapKeys((key) => key.trimEnd())],
  ["normalises Unicode", "keys compare as bytes", mapKeys((key) => key.normalize())],
  ["treats keys as paths", "keys compare as bytes", mapKeys((key) => key.replaceAll("//", "/"))],
  ["cuts keys short", "512 bytes", mapKeys((key) => key.slice(0, 255))],
  ["takes _ as a wildcard", "exactly the keys", filterList((key, prefix) => key.startsWith(prefix.split("_")[0]))],
  ["lists only children", "prefix of another", filterList((key, prefix) => key.startsWith(`${prefix}/`))],
  ["lists one page", "long list", filterList((key, prefix, index) => key.startsWith(prefix) && index < 1000)],
  ["ignores case in values", "exactly the expected", compareBy((a, b) => a?.toLowerCase() === b?.toLowerCase())],
  ["takes absent for empty", "absent key", compareBy((a, b) => (a ?? "") === (b ?? ""))],
  ["swaps in two steps", "exactly one wins", compareBy((a, b) => a === b)],
  ["swaps in two steps", "racing advances and swaps", compareBy((a, b) => a === b)],
  ["reads from a cache", "exactly one wins", staleReads],
  ["forgets on close", "outlast close", forgetsOnClose],
  ["tells time in seconds", "Unix ms", () => ({ now: async () => Date.now() / 1000 })],
  ["ignores the signal", "aborted signal", ignoresSignal],
  ["ignores the signal", "silent connection", ignoresSignal],
  ["infers a grant from a read", "reply is lost", infersGrants],
  ["never advances", "up to its limit", () => ({ advance: async () => undefined })],
  [
    "ignores the limit",
    "up to its limit",
    advanceBy((value, advance) => advanced(value, { ...advance, limit: 9999n })),
  ],
  [
    "advances any format",
    "other shape",
    advanceBy((value, advance) => advanced(value?.replace(":2,", ":1,"), advance)),
  ],
  ["advances in doubles", "big numbers", advanceBy(rounded)],
  ["advances in two steps", "racing advances", advanceBy(advanced)],
  ["sends an advance again", "no reply", afterLostReply((store, ...call) => store.advance(...call))],
  ["reads an advance back", "no reply", afterLostReply((store, key, _, signal) => store.read(key, signal))],
  ["calls a lost advance declined", "no reply", afterLostReply(() => undefined)],
])("a store that %s fails the check of: %s", async ([, checkName, breakIt]) => {
  const { store, faults } = remoteMemory();
  const broken = { ...store, ...breakIt(store) };
  const check = storeConformance({ createStore: () => broken, faults }).find(({ name }) => name.includes(checkName));
  await expect(check.run()).rejects.toThrow(/ gave |Never infer/);
});
