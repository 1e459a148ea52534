// Calls on one transaction run one at a time: a lock does not keep a transaction from itself.
import type { Handle } from "./adapters/index.js";
import { Connection, notInTransaction } from "./connection.js";
import { Ledger } from "./ledger.js";
import type { Series } from "./series.js";

/** What a call that writes has to work with. */
export interface Turn {
  readonly series: Series;
  readonly connection: Connection;
  readonly ledger: Ledger;
}

/** The last call in each line. An entry goes when its line is empty. */
const lastCalls = new Map<unknown, Promise<unknown>>();

/** If the job fails, what it wrote is undone, or the transaction is left unable to commit. */
export async function inTurn<Result>(
  series: Series,
  tx: Handle,
  job: (turn: Turn) => Promise<Result>,
): Promise<Result> {
  const connection = new Connection(tx);
  const { instead } = connection.driver;
  if (instead)
    throw notInTransaction(
      `This handle holds none that can wait for a number. Open a transaction with ${instead}, and give that.`,
    );
  async function run(): Promise<Result> {
    const ledger = new Ledger(connection, series.name);
    try {
      const result = await job({ series, connection, ledger });
      await ledger.finish();
      return result;
    } catch (error) {
      await ledger.undo();
      // The caller needs the first error.
      await ledger.finish().catch(() => {});
      throw error;
    }
  }
  const identity = await connection.identity();
  const call = Promise.resolve(lastCalls.get(identity)).then(run, run);
  lastCalls.set(identity, call);
  try {
    return await call;
  } finally {
    if (lastCalls.get(identity) === call) lastCalls.delete(identity);
  }
}
