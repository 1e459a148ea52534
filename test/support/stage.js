// A stage on which a race is a short script: processes share a memory store, and time moves only when a test says.
import { hapaxOn } from "../../src/issuing/hapax.js";
import { Registry } from "../../src/issuing/registry.js";
import { memoryStore } from "../../src/testing/memory-store.js";
import { SEED } from "./seed.js";

export const START = Date.UTC(2026, 0, 1);

const signal = new AbortController().signal;
const settle = () => new Promise((resolve) => setImmediate(resolve));

export function createStage({ now = START, label = "the stage" } = {}) {
  const timers = new Set();
  const identities = {};
  let elapsed = 0;
  let randomState = SEED;
  const random = () => {
    randomState = (Math.imul(randomState, 1664525) + 1013904223) >>> 0;
    return randomState / 2 ** 32;
  };
  const after = (delayMs, callback, process) => {
    const timer = { at: elapsed + Math.ceil(delayMs), callback, process };
    timers.add(timer);
    return () => timers.delete(timer);
  };
  const fireNext = (limit) => {
    let next;
    for (const timer of timers) if (!timer.process?.isPaused && timer.at < (next?.at ?? limit + 1)) next = timer;
    if (!next) return false;
    timers.delete(next);
    stage.jump(Math.max(0, next.at - elapsed));
    next.callback();
    return true;
  };

  const stage = {
    now,
    store: memoryStore({ now: () => stage.now }),
    witness: memoryStore({ now: () => stage.now }),
    swaps: 0,

    /** Time passes, and no timer runs. */
    jump(ms) {
      stage.now += ms;
      elapsed += ms;
    },
    /** Time passes, and timers run. */
    async pass(ms) {
      const until = elapsed + ms;
      do await settle();
      while (fireNext(until));
      stage.jump(until - elapsed);
    },
    /** Lets as much time pass as a call needs. */
    async finish(promise) {
      let isSettled = false;
      promise.catch(() => {}).finally(() => (isSettled = true));
      const limit = elapsed + 600_000;
      for (await settle(); !isSettled; await settle()) if (!fireNext(limit)) throw new Error("The call hangs.");
      return promise;
    },
    record: async (key, place = "store") => JSON.parse((await stage[place].read(key, signal)) ?? "null"),
    async put(key, text, place = "store") {
      await stage[place].swap(key, await stage[place].read(key, signal), text, signal);
    },
    async records(place = "store") {
      const records = new Map();
      for await (const [key, text] of stage[place].list("", signal)) records.set(key, text);
      return records;
    },
    /** Puts in a place a store that has only these records, as a restore from a backup does. */
    async restore(records, place = "store") {
      stage[place] = memoryStore({ now: () => stage.now });
      for (const [key, text] of records) await stage.put(key, text, place);
    },

    /** Gives the store in a place another identity, as a restore or a failover does. */
    identify(identity, place = "store") {
      identities[place] = identity;
    },
    /** Runs one of the admin's operations in a process of its own. */
    async operate(operation, options) {
      const { registry, close } = stage.start({ autoCreate: false, ...options });
      return stage.finish(operation(registry).finally(close));
    },

    /**
     * A Hapax with its `events` and their `messages`, and a `process` on which to set faults. `storeAt` and `witnessAt`
     * name places on the stage. The faults on the way to the witness are in `process.witness`.
     */
    start({ blockLimit, latencyMs = 0, storeAt = "store", witnessAt, acceptedChanges, canAdvance, ...options } = {}) {
      const noFaults = { latencyMs, isCut: false, isSilent: false, onSwap: undefined };
      const process = { ...noFaults, skewMs: 0, isPaused: false, witness: { ...noFaults } };
      const connect = (place, faults) => {
        const travel = async () => {
          if (faults.isSilent) await new Promise(() => {});
          if (faults.latencyMs > 0) await new Promise((resolve) => after(faults.latencyMs, resolve, process));
          if (faults.isCut) throw new Error("connection refused");
        };
        return {
          location: `${label}'s ${place}`,
          open: () => travel().then(() => []),
          now: () => travel().then(() => stage.now),
          identity: async () => identities[place] ?? stage[place].identity?.(signal),
          acceptedChanges: place === storeAt ? acceptedChanges : undefined,
          read: (key) => travel().then(() => stage[place].read(key, signal)),
          async *list(prefix) {
            await travel();
            yield* stage[place].list(prefix, signal);
          },
          async swap(key, expected, next) {
            await travel();
            stage.swaps++;
            const apply = () => stage[place].swap(key, expected, next, signal);
            return faults.onSwap ? faults.onSwap(apply, key) : apply();
          },
          ...(canAdvance && {
            async advance(key, advance) {
              await travel();
              const apply = () => stage[place].advance(key, advance, signal);
              return faults.onAdvance ? faults.onAdvance(apply, key) : apply();
            },
          }),
          async close() {},
        };
      };
      const stores = { store: connect(storeAt, process), witness: witnessAt && connect(witnessAt, process.witness) };
      const environment = {
        now: () => stage.now + process.skewMs,
        monotonic: () => elapsed,
        after: (delayMs, callback) => after(delayMs, callback, process),
        random,
        holder: () => "test",
      };
      const events = [];
      const messages = [];
      const onEvent = ({ type, message }) => {
        events.push(type);
        messages.push(message);
      };
      const registry = new Registry({ ...stores, onEvent, ...options }, { environment, blockLimit });
      return Object.assign(hapaxOn(registry), { process, events, messages, registry });
    },
  };
  return stage;
}

/** Makes a process's next swap take effect, and its reply go missing. */
export function loseNextReply({ process }) {
  process.onSwap = async (apply) => {
    process.onSwap = undefined;
    await apply();
    throw new Error("connection reset");
  };
}

export const withCode = (code, text = "") => ({
  asymmetricMatch: (error) => error?.code === code && error.message.includes(text),
  toString: () => `an error ${code} that says ${text}`,
});

export const isRising = (ids) => ids.length > 1 && ids.every((id, at) => at === 0 || BigInt(id) > BigInt(ids[at - 1]));

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** For a process that must go on by itself after a rewind. */
export const ACCEPTING = { acceptedChanges: "store-changed" };
