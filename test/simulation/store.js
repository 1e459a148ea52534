import { Clock } from "./machine.js";
import { Network } from "./network.js";

/** A linearizable store behind a network. Each call takes effect at one instant. */
export class SimulatedStore {
  /** If set, it is called when a swap is sent that would make a record of marks, and that swap is slow. */
  onNewRecord;
  #world;
  #records = new Map();
  /** Each write, with what it replaced. */
  #log = [];
  /** The writes that it has lost. A store and its witness are given the same text, but for `space`. */
  #lost = new Set();
  #identity;
  #scenario;

  constructor(world, scenario, name = "store") {
    this.#world = world;
    this.name = name;
    this.network = new Network(world, scenario);
    this.clock = new Clock(() => world.unixMs);
    this.#identity = scenario.hasIdentity ? { timeline: "1", table: "1" } : undefined;
    this.#scenario = scenario;
  }

  /** The production code's `Store`, as one machine sees it. */
  connect(machine) {
    const call = (apply) => this.network.call(machine, apply);
    const leapMs = () => (this.#world.now < machine.leap.until ? machine.leap.byMs : 0);
    // One role may read more parts of the identity than another.
    const server = this.#identity && this.#world.random.chance(0.7) ? "1" : undefined;
    const identity = (signal) => this.#fetch(machine, "identity", signal, () => ({ ...this.#identity, server }));
    const advance = (key, terms, signal) => this.#write(machine, key, advanceBy(terms), signal);
    return {
      location: this.name,
      open: () => call(() => []),
      acceptedChanges: this.#scenario.accepts,
      identity: this.#identity && identity,
      now: (signal) => this.#fetch(machine, "now", signal, () => this.clock.read() + leapMs()),
      read: (key, signal) => this.#fetch(machine, key, signal, () => this.#records.get(key)),
      swap: (key, expected, next, signal) => this.#swap(machine, key, expected, next, signal),
      advance: this.#scenario.advances ? advance : undefined,
      list: (prefix) => each(call(() => [...this.#records].filter(([key]) => key.startsWith(prefix)))),
      close: async () => {},
    };
  }

  holdNextRecord() {
    return new Promise((resolve) => {
      this.onNewRecord = resolve;
    });
  }

  has(key) {
    return this.#records.has(key);
  }

  /** Another server takes its place. If the store has an identity, that `part` of it shows this. */
  change(part, hasLost = false) {
    if (this.#identity && part) this.#identity = { ...this.#identity, [part]: `${Number(this.#identity[part]) + 1}` };
    const space = JSON.parse(this.#records.get("space") ?? "{}");
    this.#world.record("change", this.name, { store: this.name, identity: this.#identity, space, hasLost });
  }

  /**
   * Loses some of the latest writes, as a failover to a lagging replica does, but none that its `twin` has lost.
   * A record whose key matches `keeps` goes back no further than to its first value.
   */
  rewind({ keeps, twin, part }) {
    const { random } = this.#world;
    const most = this.#log.length - 1 - this.#log.findLastIndex(({ mark }) => twin?.#lost.has(mark));
    const count = twin && random.chance(0.3) ? random.between(0, most) : Math.min(most, random.upTo(most));
    const lost = this.#log.splice(this.#log.length - count).reverse();
    for (const { key, replaced, mark } of lost) {
      this.#lost.add(mark);
      if (keeps?.test(key) && replaced === undefined) continue;
      if (replaced === undefined) this.#records.delete(key);
      else this.#records.set(key, replaced);
    }
    this.change(part, lost.length > 0);
    return this.#world.record("fault", this.name, {
      fault: twin ? `${this.name} rewind` : "rewind",
      writes: lost.length,
    });
  }

  /** Drops the database and loads a dump that lacks nothing. The table is missing, and then it is empty. */
  async reload(missingMs, emptyMs, whileEmpty) {
    const world = this.#world;
    const dump = this.#records;
    world.record("fault", this.name, { fault: "reload", missingMs, emptyMs });
    this.network.goDown(missingMs);
    this.#records = new Map();
    this.change("table", true);
    await world.sleep(missingMs);
    whileEmpty();
    await world.sleep(emptyMs);
    this.#records = dump;
    this.change();
    world.record("loaded", this.name);
  }

  async #fetch(machine, key, signal, read) {
    const world = this.#world;
    const store = this.name;
    const sentAfter = world.record("ask", machine.name, { store, key, isRead: true }).order;
    const value = await this.network.call(machine, read);
    if (!signal.aborted) world.record("reply", machine.name, { store, key, sentAfter, isFound: value !== undefined });
    return value;
  }

  async #swap(machine, key, expected, next, signal) {
    const isHeld = this.onNewRecord && expected === undefined && !/^(def|space|scope)/.test(key);
    if (isHeld) this.onNewRecord();
    return (await this.#write(machine, key, (value) => value === expected && next, signal, isHeld)) !== undefined;
  }

  /** Gives the new value. `change` gives that, or something false if the record does not match. */
  async #write(machine, key, change, signal, isHeld) {
    const world = this.#world;
    const store = this.name;
    const sentAfter = world.record("ask", machine.name, { store, key }).order;
    let write;
    const apply = () => {
      const replaced = this.#records.get(key);
      const next = change(replaced);
      if (!next) return false;
      this.#records.set(key, next);
      this.#log.push({ key, replaced, mark: key === "space" ? key : next });
      const [from, to] = [JSON.parse(replaced ?? "{}"), JSON.parse(next)];
      write = world.record("write", machine.name, { store, key, from, to, isAdvance: change.isAdvance });
      return next;
    };
    const written = (await this.network.call(machine, apply, { isSwap: true, isHeld })) || undefined;
    // A reply that comes after its deadline is heard by nobody.
    if (signal.aborted) return written;
    if (written) world.record("grant", machine.name, { store, key, write: write.order, sentAfter });
    else world.record("refusal", machine.name, { store, key, sentAfter });
    return written;
  }
}

/** What an engine does for an advance. */
function advanceBy({ head, tail, token, by, limit }) {
  const change = (value) => {
    if (value === undefined) return false;
    const { revision, token: old, next } = JSON.parse(value);
    const textOf = (...fields) => `${head}${fields[0]},"token":"${fields[1]}","next":"${fields[2]}${tail}`;
    const isPlain = value === textOf(revision, old, next);
    return isPlain && BigInt(next) + by <= limit && textOf(revision + 1, token, BigInt(next) + by);
  };
  return Object.assign(change, { isAdvance: true });
}

async function* each(entries) {
  yield* await entries;
}
