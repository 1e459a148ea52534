const MAX_KILLS = 3;
/** An operation on a few records makes about so many requests. */
const MAX_REQUESTS = 60;

/**
 * Runs a job until it succeeds or is refused, each time in a new process. Some are killed after any number of requests.
 * With `mayLinger`, one that is taken for dead may only have been paused, and wake up beside the next.
 * Gives the last answer.
 */
export async function persist(run, details, job, { mayLinger = false } = {}) {
  const { world } = run;
  const { random } = world;
  for (let kills = 0; ; ) {
    const operator = run.createOperator();
    const isDoomed = run.isStormy && kills < MAX_KILLS && random.chance(0.5);
    const doom = new Promise((resolve) => {
      if (isDoomed) operator.machine.afterRequests(random.upTo(MAX_REQUESTS), resolve);
    });
    const answer = await Promise.race([operator.operate(details, job), doom]);
    if (!answer && mayLinger && random.chance(0.3)) {
      world.record("fault", operator.name, { fault: "lingering operator" });
      operator.machine.pause(random.upTo(1500));
    } else {
      if (!answer) world.record("fault", operator.name, { fault: "killed operator" });
      operator.crash();
    }
    if (answer && !answer.error?.retryable) return answer;
    if (!answer) kills++;
    await world.sleep(random.upTo(300));
  }
}
