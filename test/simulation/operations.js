// What an operator does while processes run and faults strike. Each operation has:
//   play(run)     during the storm
//   finish(run)   once the faults have stopped, and no write of a killed operator can still arrive
import { persist } from "./operator.js";
import { TENANT_OPERATIONS } from "./tenants.js";

export const OPERATIONS = {
  retire: {
    async play(run) {
      await Promise.all(namesOf(run).map((name) => retireForAWhile(run, name)));
    },
    // A store that is rewound may show the seal again.
    async finish(run) {
      for (const name of namesOf(run)) await unretire(run, name);
    },
  },

  /** The processes go on declaring the old definition, so either they are refused or the operator is. */
  replace: { play: replace, finish: replace },

  move: { play: move, finish: move },

  ...TENANT_OPERATIONS,
};

/** Processes that lack the witness are stopped first. Either store may be rewound from then on. */
export async function addWitness(run) {
  run.hasWitness = true;
  for (const application of run.crash((each) => !each.hasWitness)) run.replace(application);
  await sync(run);
  run.isWitnessed = true;
}

/** A witness covers its store again once the operator has accepted what befell the two, and has synced them. */
export async function tendWitness(run) {
  const { world } = run;
  while (run.isStormy) {
    await world.sleep(world.random.between(300, 2000));
    if (run.isStormy) await world.random.pick([accept, sync])(run);
  }
}

export function sync(run) {
  return persist(run, { operation: "sync" }, ({ registry }) => run.core.syncWitness(registry.records));
}

export function accept(run) {
  return persist(run, { operation: "accept" }, ({ registry }) => run.core.accept(registry.records));
}

/** The margin is all that any count had reached before the store went back. */
export function recover(run) {
  const { history } = run.world;
  const start = run.scenario.options.start ?? 0n;
  const before = history.slice(0, history.find(({ type }) => type === "change").order);
  const margin = before.reduce((most, { to }) => (to?.next && to.next > most ? BigInt(to.next) : most), start) - start;
  const options = { margin, scopeMargin: margin, windowMs: 15_000, apply: true };
  return persist(run, { operation: "recover" }, ({ registry }) => run.core.recover(registry.records, options));
}

function namesOf({ scenario, workload }) {
  return Array.from({ length: scenario.variants }, (_, variant) => workload.nameOf(variant)).filter(
    (name, index, all) => all.indexOf(name) === index,
  );
}

async function retireForAWhile(run, name) {
  await persist(run, { operation: "retire", name }, ({ registry }) => run.core.retire(registry.records, name));
  await run.world.sleep(run.world.random.between(0, 1500));
  await unretire(run, name);
}

function unretire(run, name) {
  return persist(run, { operation: "unretire", name }, ({ registry }) => run.core.unretire(registry.records, name));
}

async function replace(run) {
  const { core, scenario, workload } = run;
  const name = workload.nameOf(0);
  const options = { ...workload.pinnedOf(0), ...workload.wrong };
  const job = async ({ registry }) => {
    await core.replace(registry, scenario.kind, name, options);
    await registry.create(scenario.kind, name, options);
  };
  if (scenario.begins === "first" && run.isStormy) {
    const create = ({ registry }) => registry.create(scenario.kind, name, workload.pinnedOf(0));
    await persist(run, { operation: "pin" }, create);
  }
  await persist(run, { operation: "replace", name }, job, { mayLinger: true });
}

async function move(run) {
  const job = (operator) =>
    run.core.move(operator.registry.records, operator.registryOn(run.stores.target).records, { apply: true });
  await persist(run, { operation: "move" }, job, { mayLinger: true });
  run.hasMoved = true;
}
