// Calls on one transaction run one at a time: a lock does not keep a transaction from itself.

/** The last call in each line. An entry goes when its line is empty. */
const lastCalls = new Map<unknown, Promise<unknown>>();

export async function inTurn<Result>(identity: unknown, job: () => Promise<Result>): Promise<Result> {
  const call = Promise.resolve(lastCalls.get(identity)).then(job, job);
  lastCalls.set(identity, call);
  try {
    return await call;
  } finally {
    if (lastCalls.get(identity) === call) lastCalls.delete(identity);
  }
}
