import { Machine, requests } from "./machine.js";
import { scopeAt } from "./tenants.js";

const ABORT_REASON = Object.assign(new Error("The caller gave up."), { code: "ABORTED" });
/** A reply takes about this many promise callbacks to reach the calls that wait for it. */
const MAX_HOPS = 16;
/** A clock that is wrong by less than two seconds goes unnoticed, which makes it the more dangerous. */
const MAX_FIRST_SKEW_MS = 2200;

/** One process: a Hapax on a machine of its own, used as an application would. It records each call and answer. */
export class Application {
  /** Whether a call has succeeded, so that it knows its definition and has held a reservation. */
  hasBeenServed = false;
  #run;
  #world;
  #generator;
  #calls;
  #isWorking = false;
  #isServerless;
  /** The request of its last call, if it is serverless. */
  #latest;

  constructor(run, name, variant, store, isServerless) {
    this.#isServerless = isServerless;
    const { core, world, scenario } = run;
    this.#run = run;
    this.#world = world;
    this.name = name;
    this.variant = variant;
    this.store = store;
    this.hasWitness = run.hasWitness;
    this.machine = new Machine(world, name);
    if (scenario.faults.includes("clock step") && run.isStormy) {
      this.machine.wall.step(world.random.between(-MAX_FIRST_SKEW_MS, MAX_FIRST_SKEW_MS));
    }
    const counters = run.counters.map((counter) => this.#connect(counter, "reserve"));
    this.counter = counters.length > 1 ? core.stripesOn(this.machine.environment, counters) : counters[0];
    this.registry = this.registryOn(store);
    this.hapax = core.hapaxOn(this.registry);
    const stores = this.hasWitness ? [store.name, run.witness.name] : [store.name];
    world.record("start", name, { variant, name: run.workload.nameOf(variant), store: store.name, stores });
  }

  registryOn(store) {
    const { core, scenario, witness } = this.#run;
    const { timeoutMs, blockLimit, places, countsKept } = scenario;
    const options = {
      store: this.#connect(store, "swap", "advance"),
      witness: this.hasWitness ? this.#connect(witness, "swap") : undefined,
      timeoutMs,
      serverless: this.#isServerless,
      onEvent: ({ type }) => this.#world.record("event", this.name, { event: type }),
    };
    return new core.Registry(options, { environment: this.machine.environment, blockLimit, places, countsKept });
  }

  /** Makes calls, a few at a time and without waiting for the last ones, until it is told to rest. */
  work() {
    this.#isWorking = true;
    const { random } = this.#world;
    this.machine.after(random.upTo(this.#run.scenario.callGapMs), () => {
      if (!this.#isWorking) return;
      for (let calls = random.upTo(3); calls > 0; calls--) this.#call();
      this.work();
    });
  }

  callIfWorking() {
    if (this.#isWorking) this.#call();
  }

  rest() {
    this.#isWorking = false;
  }

  /** Asks for more than it has in hand, so that it must go to the store. A snowflake need only be ready. */
  drain(key) {
    const { take } = this.#calls;
    return take ? this.#call(take(key ? 1 : this.hapax.status()[0].inHand + 1, key)) : this.#ready();
  }

  /** One that finds its name in the store may adopt the options there, and may also declare the name wrongly. */
  declare() {
    const { scenario, workload, witness } = this.#run;
    const name = workload.nameOf(this.variant);
    const declare = (options) => this.hapax[scenario.kind](name, options);
    const adopts =
      scenario.faults.includes("bad declaration") &&
      [this.store, witness].every((store) => store?.has(`def/${name}`) ?? true);
    this.#generator = declare({ ...(!adopts && workload.pinnedOf(this.variant)), ...workload.ownOf(this) });
    this.#calls = workload.callsOf(this.#generator, this, this.#run);
    if (!adopts || !this.#world.random.chance(0.5)) return;
    this.#world.record("fault", this.name, { fault: "bad declaration" });
    this.#track({ operation: "ready", isWrong: true }, declare(workload.wrong).ready);
  }

  #call({ operation, count, key, scope, start } = this.#calls.choose()) {
    const { random } = this.#world;
    const details = { operation, count, key, scope, wallMs: this.machine.wall.read(), mayAbort: random.chance(0.1) };
    if (operation === "nextSync") return this.#callSync(details, start);
    if (!details.mayAbort) return this.#track(details, start);
    const controller = new AbortController();
    this.machine.after(random.upTo(200), () => controller.abort(ABORT_REASON));
    return this.#track(details, () => start({ signal: controller.signal }));
  }

  /** Whether it can be served, and has no failed request to make up for. One that has run out, or been replaced, cannot do better. */
  async hasRecovered() {
    const { error } = await this.#ready();
    const [status] = this.hapax.status();
    const trouble = error ?? (status.kind === "snowflake" ? status.error : undefined);
    return trouble === undefined || ["EXHAUSTED", "DEFINITION_MISMATCH"].includes(trouble.code);
  }

  scopeFor(tenant) {
    return scopeAt(this.#run, this.store, tenant);
  }

  /** What a health check would be told. */
  noteStatus() {
    this.#world.record("status", this.name, { code: this.hapax.status()[0].error?.code });
  }

  raise(target) {
    const raise = () =>
      this.#run.core.raise(this.registry, this.#run.workload.nameOf(this.variant), target).then(() => undefined);
    return this.#track(
      { operation: "raise", floor: target.to ?? target.above, scope: target.scope, allScopes: target.allScopes },
      raise,
    );
  }

  /** `job` is given this process. */
  operate(details, job) {
    return this.#track({ ...details, isOperator: true }, () => job(this).then(() => undefined));
  }

  createName() {
    const name = `new-${this.name}`;
    const create = () => this.registry.create("sequence", name, {}).then(() => undefined);
    return this.#track({ operation: "create", name }, create);
  }

  /** An application may well make one more call after closing. */
  close() {
    this.rest();
    const closing = this.#track({ operation: "close" }, this.hapax.close);
    this.#call();
    return closing;
  }

  crash() {
    this.machine.hasCrashed = true;
    this.#world.record("crash", this.name);
  }

  #ready() {
    return this.#track({ operation: "ready" }, this.#generator.ready);
  }

  #callSync(details, nextSync) {
    const world = this.#world;
    const call = world.record("call", this.name, details).order;
    const ids = [];
    try {
      while (ids.length < details.count) ids.push(nextSync());
      world.record("answer", this.name, { call, ids });
    } catch (error) {
      world.record("answer", this.name, { call, ids, error });
      if (world.random.chance(0.5)) this.#ready();
    }
  }

  /** Gives the answer's entry in the history. */
  #track(details, start) {
    const world = this.#world;
    const entry = world.record("call", this.name, details);
    const call = entry.order;
    return (this.#isServerless ? this.#inRequest(entry, start) : start()).then(
      (result = []) => {
        this.hasBeenServed ||= details.operation !== "raise" && details.operation !== "create";
        return world.record("answer", this.name, { call, ids: Array.isArray(result) ? result : [result] });
      },
      (error) => world.record("answer", this.name, { call, ids: [], error }),
    );
  }

  /** All the code that one timer or reply sets off belongs to one request, which lives until its calls have ended. */
  #inRequest(entry, start) {
    const { events } = this.#world;
    const latest = this.#latest?.events === events ? this.#latest : undefined;
    const request = [this.machine.request, latest].find((each) => each?.machine === this.machine && !each.hasEnded) ?? {
      machine: this.machine,
      id: entry.order,
      events,
      calls: 0,
      heldUntil: 0,
    };
    this.#latest = request;
    entry.request = request.id;
    // The run itself waits for the calls that are not for IDs.
    request.mustEnd ||= entry.count === undefined;
    request.calls++;
    return requests.run(request, start).finally(() => (request.hasEnded = --request.calls === 0));
  }

  #connect(server, ...methods) {
    const connection = server.connect(this.machine);
    for (const method of methods) connection[method] &&= this.#interrupted(connection[method]);
    return connection;
  }

  /** An application's own promise callbacks may run between any two of those that carry a reply. */
  #interrupted(request) {
    const { random } = this.#world;
    const interrupt = async () => {
      for (let hops = random.between(0, MAX_HOPS); hops > 0; hops--) await undefined;
      this.callIfWorking();
    };
    // Such a call makes swaps of its own. With a witness and give-backs it makes many, and the calls would multiply.
    const { keys, witness } = this.#run.scenario;
    const share = (keys ? 0.12 : 0.25) / (witness ? 2 : 1);
    return async (...parameters) => {
      const reply = await request(...parameters);
      if (random.chance(share)) void interrupt();
      return reply;
    };
  }
}
