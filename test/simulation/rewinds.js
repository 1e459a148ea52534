// The ways in which a run's store goes back. Each is given the run, and gives whether processes may start again.
import { accept, recover } from "./operations.js";

const POLL_MS = 250;
/** Longer than a generator waits for a lost definition. */
const LONG_RESTORE_MS = 65_000;

/** A process may go by what it read a second ago, so a restore that is quicker than this can repeat IDs. */
const MIN_RESTORE_MS = 1001;

export const REWINDS = {
  /** Nothing is lost, and only the identity shows it. Another may follow while the operator accepts the first. */
  async failover(run) {
    const { world, store } = run;
    const failOver = () => {
      store.network.goDown(world.random.upTo(300));
      store.change(world.random.pick(["timeline", "timeline", "table"]));
    };
    failOver();
    if (world.random.chance(0.3)) world.after(world.random.between(0, run.scenario.stormMs / 2), failOver);
    await react(run, accept);
    return false;
  },

  /** Writes are lost, and the identity shows it. Processes run on, and come and go. The backup has every record. */
  async "live restore"(run) {
    const { world, store } = run;
    store.network.goDown(MIN_RESTORE_MS);
    store.rewind({ keeps: /^/, part: world.random.pick(["timeline", "table"]) });
    run.remedy = recover;
    await react(run, recover);
    return false;
  },

  /** Every process is stopped, and every count is raised before any starts. */
  async restore(run) {
    run.holdStarts();
    // One that is still closing may be paused, and would wake with a reservation that the store has forgotten.
    run.crash(() => true);
    run.store.rewind({ keeps: /^def/, part: "table" });
    for (let variant = 0; variant < run.scenario.variants; variant++) {
      const operator = run.createOperator(variant);
      for (const target of run.workload.targetsAbove(run)) {
        let answer = await operator.raise(target);
        while (answer.error?.retryable) answer = await operator.raise(target);
        // A name with no number left above its IDs cannot be raised.
        run.isAlone ||= answer.error?.code === "INVALID_OPTION";
      }
      operator.crash();
    }
    if (run.scenario.hasIdentity) await accept(run);
    return !run.isAlone;
  },

  /** The only process lives on. If it has one record, others may start once that and its definition are back. */
  async survivor(run) {
    const { world, scenario } = run;
    const { order } = run.store.rewind({});
    const mends = ({ type, key, sentAfter }) => type === "grant" && sentAfter > order && !/^(def|space)/.test(key);
    while (!scenario.keys && run.isAlone && run.isStormy) {
      await world.sleep(POLL_MS);
      run.isAlone = !world.history.some(mends) || !run.store.has(`def/${run.workload.nameOf(0)}`);
    }
    if (!run.isAlone && !scenario.accepts) await accept(run);
    return !run.isAlone;
  },

  /** Nothing is lost, unless a process writes into the empty table. One that starts meanwhile would, so none does. */
  async reload(run) {
    const { world } = run;
    const { random } = world;
    run.holdStarts();
    run.isAlone = true;
    run.crash((application) => !application.hasBeenServed);
    // A first try fails, and the second takes long.
    const isLong = run.scenario.hasLongReload;
    if (isLong) await run.store.reload(1, 1500, () => {});
    if (isLong) for (const application of run.running) application.rest();
    await run.store.reload(isLong ? LONG_RESTORE_MS : random.between(1, 1000), random.between(1, 1500), () => {
      for (const application of run.running) application.machine.after(0, () => application.createName());
    });
    run.isAlone = false;
    if (run.scenario.hasIdentity) await accept(run);
    return true;
  },
};

/** Processes ask for a new name. The operator comes after a while, or only when the storm is over. */
async function react(run, remedy) {
  const { world } = run;
  await world.sleep(world.random.between(0, 2000));
  if (!run.isStormy) return;
  for (const application of run.running) application.machine.after(0, () => application.createName());
  if (world.random.chance(0.7)) await remedy(run);
}
