import { Application } from "./application.js";
import { check } from "./checker/index.js";
import { SimulatedCounter } from "./counter.js";
import { strike } from "./faults.js";
import { requests } from "./machine.js";
import { accept, addWitness, OPERATIONS, sync, tendWitness } from "./operations.js";
import { REWINDS } from "./rewinds.js";
import { CROWD, LIVE_CHANGES, scenarioOf } from "./scenario.js";
import { SimulatedStore } from "./store.js";
import { keyAt, workloadOf } from "./workloads.js";
import { World } from "./world.js";

const POLL_MS = 250;
/** Bursts, raises and wrong clocks can leave every ceiling well ahead of true time. */
const MAX_RECOVERY_MS = 180_000;
const CALM_MS = 600;
/** A count that has stopped looks at the store every five seconds. */
const RESUME_MS = 6000;

/**
 * Runs one seed and judges it.
 * @param core the production code, from `loadCore`
 */
export async function simulate(core, seed, { keepsStacks = false } = {}) {
  const { scenario, random } = scenarioOf(seed);
  const world = new World(random, scenario.startMs);
  const onUnhandled = (error) => world.record("defect", "world", { problem: `unhandled: ${error?.stack ?? error}` });
  process.on("unhandledRejection", onUnhandled);
  // A run makes hundreds of errors on purpose, and their stacks are costly.
  const { stackTraceLimit } = Error;
  if (!keepsStacks) Error.stackTraceLimit = 0;
  new Run(core, world, scenario).play().catch(onUnhandled);
  await world.run().catch(onUnhandled);
  // Node tells of unhandled rejections only between turns of its own loop.
  await new Promise(setImmediate);
  Error.stackTraceLimit = stackTraceLimit;
  requests.disable();
  process.off("unhandledRejection", onUnhandled);
  return { seed, scenario, history: world.history, violations: check(scenario, world.history) };
}

/** A storm of faults, a recovery, a calm in which no call may fail, and a close. */
class Run {
  running = [];
  /** Whether no process may come or go, while a rewind is still to be mended. */
  isAlone;
  /** Whether processes start with the witness, and whether it has been made required and complete. */
  hasWitness = false;
  isWitnessed = false;
  hasMoved = false;
  /** The scopes that had been served when the first split began. */
  oldTenants;
  /** What the operator does about a doubt. */
  remedy = accept;
  #all = [];
  #operators = new Set();
  /** Rises when the processes that are about to restart must not. */
  #era = 0;

  constructor(core, world, scenario) {
    this.core = core;
    this.world = world;
    this.scenario = scenario;
    this.store = new SimulatedStore(world, scenario);
    if (scenario.witness) this.witness = new SimulatedStore(world, scenario, "witness");
    const others = scenario.splits?.flat() ?? (scenario.operation?.startsWith("move") ? ["target"] : []);
    this.stores = { store: this.store };
    for (const name of others) this.stores[name] ??= new SimulatedStore(world, scenario, name);
    this.counters = Array.from({ length: scenario.counters }, (_, at) => new SimulatedCounter(world, scenario, at));
    this.workload = workloadOf(scenario, world.random);
    this.isAlone = scenario.rewind === "survivor";
  }

  async play() {
    const { world, scenario } = this;
    await Promise.all([this.#operate(), this.#begin(), this.#storm(), this.#rewind()]);
    await this.#recover();
    world.record("phase", "world", { phase: "calm" });
    for (const application of this.running) application.work();
    await world.sleep(CALM_MS);
    if (scenario.hasCrowd) await this.#crowd();
    await Promise.all(this.running.map((application) => application.close()));
    world.record("phase", "world", { phase: "end" });
  }

  /** Where the operator comes first, the first processes start in the middle of that work. */
  async #begin() {
    const { world, scenario } = this;
    if (scenario.begins === "first") await world.sleep(world.random.upTo(600));
    this.#fill(this.isAlone ? 1 : scenario.processes);
  }

  async #operate() {
    const { world, scenario } = this;
    const wait = () => world.sleep(world.random.upTo(scenario.stormMs / 2));
    if (scenario.witness === "added later") await wait();
    if (scenario.witness) await addWitness(this);
    if (!scenario.operation) return scenario.witness && !scenario.accepts && tendWitness(this);
    if (scenario.begins === "any time") await wait();
    if (scenario.begins === "in a race") await Promise.race([this.store.holdNextRecord(), world.sleep(1000)]);
    this.store.onNewRecord = undefined;
    await OPERATIONS[scenario.operation].play(this);
  }

  /** Starts a successor soon, perhaps while the one that it replaces is still closing. */
  replace(application) {
    const era = this.#era;
    this.running = this.running.filter((each) => each !== application);
    this.world.after(this.world.random.upTo(300), () => era === this.#era && this.#start().work());
  }

  startOn(store) {
    this.#start(store).work();
  }

  /** Calls off the successors that are about to start. */
  holdStarts() {
    this.#era++;
  }

  /** Gives those of the victims that were running, and not closing. */
  crash(isVictim) {
    for (const application of this.#all) {
      if (!application.machine.hasCrashed && isVictim(application)) application.crash();
    }
    return this.#leave(isVictim);
  }

  createOperator(variant = 0) {
    const operator = this.#create(variant, this.store, false);
    this.#operators.add(operator);
    return operator;
  }

  #leave(isLeaving) {
    const leaving = this.running.filter(isLeaving);
    this.running = this.running.filter((application) => !isLeaving(application));
    return leaving;
  }

  #close(application) {
    application.machine.after(0, () => application.close());
  }

  #create(variant, store, isServerless = this.scenario.isServerless) {
    const application = new Application(this, `p${this.#all.length + 1}`, variant, store, isServerless);
    this.#all.push(application);
    return application;
  }

  #start(store) {
    const variant = this.world.random.between(0, this.scenario.variants - 1);
    const application = this.#create(variant, store ?? this.#storeFor(this.workload.nameOf(variant)));
    application.declare();
    this.running.push(application);
    return application;
  }

  /** One that starts on the target too early would make the name there. In the storm, some still have the old address. */
  #storeFor(name) {
    const [{ operation }, { random }, { store, target }] = [this.scenario, this.world, this.stores];
    if (operation === "move scope") return random.pick([store, target]);
    if (operation === "split")
      return random.pick(Object.values(this.stores).filter((each) => each === store || each.has("space")));
    const mayMove = this.hasMoved || target?.has(`def/${name}`);
    return mayMove && !(this.isStormy && random.chance(0.4)) ? target : store;
  }

  #fill(count) {
    while (this.running.length < count) this.#start().work();
  }

  get isStormy() {
    return this.world.now < this.scenario.stormMs;
  }

  async #storm() {
    const { world, scenario } = this;
    while (this.isStormy) {
      await world.sleep(world.random.between(1, scenario.faultGapMs));
      if (this.isStormy) strike(this);
    }
  }

  async #rewind() {
    const { world, scenario } = this;
    if (!scenario.rewind) return;
    await world.sleep(world.random.between(200, scenario.stormMs / 2));
    if (await REWINDS[scenario.rewind](this)) this.#fill(scenario.processes);
  }

  /** One process asks a slow but well store for many new keys at once. They take far longer than `timeoutMs`. */
  async #crowd() {
    const { world, scenario, store } = this;
    for (const application of this.running) application.rest();
    await world.sleep(scenario.timeoutMs);
    store.network.serviceMs = scenario.timeoutMs / (0.75 * CROWD);
    await Promise.all(Array.from({ length: CROWD }, (_, index) => this.running[0]?.drain(keyAt(index))));
    store.network.serviceMs = 0;
  }

  /** A generator that has lost its definition writes it again a minute after it has noticed. */
  async #outwaitLostDefinition(application) {
    const giveUpAt = this.world.now + MAX_RECOVERY_MS;
    while (!this.store.has(`def/${this.workload.nameOf(application.variant)}`) && this.world.now < giveUpAt) {
      await application.drain();
      await this.world.sleep(20_000);
    }
  }

  /** The processes must find out with no call, since a health check may be keeping all calls away. */
  async #endDoubt() {
    const { world, scenario } = this;
    const { witness, rewind, accepts, kind, isServerless } = scenario;
    if ((!witness && !rewind) || accepts === "store-changed") return;
    const { history } = world;
    const changed = history.findLast(({ type }) => type === "change")?.order ?? -1;
    // A remedy is refused if a process finds more that was lost while it runs, and is then run again.
    const isRemedied = history.some(
      ({ type, call, error }) =>
        type === "answer" && !error && call > changed && ["accept", "recover"].includes(history[call].operation),
    );
    if (witness || !isRemedied) await this.remedy(this);
    if (witness) await sync(this);
    if (!LIVE_CHANGES.includes(rewind) || kind === "snowflake" || isServerless) return;
    await world.sleep(RESUME_MS);
    for (const application of this.running) if (application.hasBeenServed) application.noteStatus();
  }

  /** Ends once every process, with a newcomer among them, has been served and reports no trouble. */
  async #recover() {
    const { world, scenario } = this;
    world.record("phase", "world", { phase: "recovery" });
    this.holdStarts();
    for (const application of this.#leave(({ store }) => scenario.operation === "move" && store === this.store))
      this.#close(application);
    this.store.clock.setRight();
    const staying = this.isAlone ? 1 : (scenario.calmProcesses ?? scenario.processes) - world.random.between(0, 1);
    for (const application of this.running.splice(staying)) this.#close(application);
    for (const application of this.running) {
      application.rest();
      application.machine.wall.setRight();
    }
    // The last faulty calls are still under way, and then the last backoffs.
    await world.sleep(2 * scenario.timeoutMs + 1000);
    this.crash((application) => this.#operators.has(application));
    await this.#endDoubt();
    await OPERATIONS[scenario.operation]?.finish(this);
    while (!this.isAlone && this.running.length < (scenario.calmProcesses ?? scenario.processes)) this.#start();
    if (this.isAlone && this.running[0]) await this.#outwaitLostDefinition(this.running[0]);
    const giveUpAt = world.now + MAX_RECOVERY_MS;
    for (let pollMs = POLL_MS; world.now < giveUpAt; pollMs *= 1.2) {
      const recovered = await Promise.all(this.running.map((application) => application.hasRecovered()));
      if (!recovered.includes(false)) return;
      await world.sleep(pollMs);
    }
    world.record("phase", "world", { phase: "no recovery" });
  }
}
