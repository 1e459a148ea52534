// What can befall a process, or the store as a whole. The faults of single calls are in network.js.

const MAX_SPELL_MS = 3000;
const LEAPS_MS = [120_000, 365 * 86_400_000];

/** Each is given the run, a process that is still running, and how long it should last. It gives its details. */
const FAULTS = {
  crash(run, victim) {
    victim.crash();
    run.replace(victim);
  },
  close(run, victim) {
    victim.machine.after(0, () => victim.close());
    run.replace(victim);
  },
  pause(_run, { machine }, forMs) {
    machine.pause(forMs);
    return { forMs };
  },
  "cancelled request": (run, victim) => interrupt(run, victim, Number.POSITIVE_INFINITY),
  "frozen request": (run, victim) => interrupt(run, victim, run.world.random.between(100, 800)),
  partition({ world }, { machine }, forMs) {
    machine.cutOffUntil = world.now + forMs;
    return { forMs };
  },
  outage({ world, running }, _victim, forMs) {
    for (const { machine } of running) machine.cutOffUntil = world.now + forMs;
    return { forMs };
  },
  "clock step": (run, { machine }) => step(run, machine.wall),
  "store clock step": (run) => step(run, run.store.clock),
  "wall clock freeze": (run, { machine }, forMs) => freeze(run, machine.wall, forMs),
  "monotonic clock freeze": (run, { machine }, forMs) => freeze(run, machine.monotonic, forMs),
  /** Now and then a deployment follows, in which every process gives back what it holds. */
  raise(run, victim) {
    const target = run.workload.nearbyTarget(run);
    const deploy = () => {
      if (run.isStormy && !run.isAlone && run.world.random.chance(0.2))
        for (const application of run.running) FAULTS.close(run, application);
    };
    if (target) victim.machine.after(0, () => victim.raise(target).then(deploy));
  },
  /** A generator that is starting has nothing to judge the reading by, so only one that runs is shown it. */
  "store clock leap"({ world }, { machine, hasBeenServed }, forMs) {
    if (hasBeenServed) machine.leap = { until: world.now + Math.min(forMs, 300), byMs: world.random.pick(LEAPS_MS) };
    return machine.leap;
  },
  "rewind of either"({ world, store, witness, isWitnessed }) {
    const [one, twin] = world.random.chance(0.5) ? [store, witness] : [witness, store];
    if (isWitnessed) one.rewind({ twin, part: world.random.pick(["timeline", undefined]) });
  },
  "outage of either"({ world, store, witness }, _victim, forMs) {
    world.random.pick([store, witness]).network.goDown(forMs);
    return { forMs };
  },
  "counter outage"({ world, counters }, _victim, forMs) {
    world.random.pick(counters).network.goDown(forMs);
    return { forMs };
  },
};

/** A scenario adds these where they apply. A bad declaration is made as a process starts. */
export const SPECIAL_FAULTS = [
  "store clock leap",
  "rewind of either",
  "outage of either",
  "counter outage",
  "bad declaration",
];
/** These strike serverless processes alone. */
export const REQUEST_FAULTS = ["cancelled request", "frozen request"];
export const COMMON_FAULTS = Object.keys(FAULTS).filter(
  (fault) => !SPECIAL_FAULTS.includes(fault) && !REQUEST_FAULTS.includes(fault),
);

/** These would end a lone survivor, or be lost in its rewind. */
const NEEDS_COMPANY = ["crash", "close", "raise"];

/** Strikes once. No fault lasts beyond the storm. */
export function strike(run) {
  const { world, scenario, running } = run;
  const { random } = world;
  // Processes come and go in every scenario, since most rules are about what a successor gets.
  const fault = random.pick([...scenario.faults, "close"]);
  const victim = random.pick(running);
  if (!victim || !FAULTS[fault] || (run.isAlone && NEEDS_COMPANY.includes(fault))) return;
  const longestMs = Math.min(random.pick([100, MAX_SPELL_MS]), Math.floor(scenario.stormMs - world.now));
  const entry = world.record("fault", victim.name, { fault });
  Object.assign(entry, FAULTS[fault](run, victim, random.between(0, longestMs)));
}

/** It strikes the request that is using the store, some calls to it from now. The rest of the process goes on. */
function interrupt({ world, scenario }, victim, forMs) {
  const { machine } = victim;
  machine.afterRequests(world.random.between(1, 3), () => {
    const { request } = machine;
    if (!request || request.mustEnd || world.now + Math.min(forMs, MAX_SPELL_MS) > scenario.stormMs + 1000) return;
    request.heldUntil = world.now + forMs;
    world.record("interruption", machine.name, { request: request.id, forMs });
    machine.after(world.random.upTo(50), () => victim.callIfWorking());
  });
  return { forMs };
}

function step({ world, scenario }, clock) {
  const byMs = world.random.pick([-1, 1]) * world.random.between(1, scenario.maxStepMs);
  clock.step(byMs);
  return { byMs };
}

function freeze({ world }, clock, forMs) {
  clock.freeze();
  world.after(forMs, () => clock.thaw());
  return { forMs };
}
