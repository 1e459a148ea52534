import type { ClientSession, Collection, MongoClient } from "mongodb";
import { mayBeRestoring, type TableCreation } from "../shared/restore.js";

export type RecordCollection = Collection<{ _id: string; value: string }>;

/** A point in the server's history. A lone server tells none. */
export type HistoryPoint = Pick<ClientSession, "clusterTime" | "operationTime">;

interface Writes {
  last: Promise<HistoryPoint>;
  /** Set until it begins. */
  next?: Promise<HistoryPoint> | undefined;
}

/** The one document that is no record. Its `_id` is not text, so no key or list can meet it. */
const BARRIER = { _id: 0 };
/** How long a collection may lack its barrier before it counts as emptied, and not as being restored. */
const RESTORE_MS = 60_000;

/**
 * A write that a majority takes, which shows that the server is still the primary and that the collection is still
 * there. An upsert or an insert would create one that has been dropped.
 */
export class Barrier {
  readonly #creation: TableCreation;
  readonly #location: string;
  /** For each client, so that nobody waits on one that was dropped for its silence. */
  readonly #writes = new WeakMap<MongoClient, Writes>();
  #missingSince: number | undefined;

  constructor(location: string, creation: TableCreation) {
    this.#creation = creation;
    this.#location = location;
  }

  /**
   * Gives the moment of a write that began after this call. Writes to one document conflict, so calls that come while
   * one runs share the next, or its failure.
   */
  pass(records: RecordCollection, client: MongoClient): Promise<HistoryPoint> {
    const writes: Writes = this.#writes.get(client) ?? { last: Promise.resolve({}) };
    this.#writes.set(client, writes);
    if (writes.next) return writes.next;
    writes.next = writes.last.then(() => {
      writes.next = undefined;
      return this.#write(records, client).catch((error) => {
        this.#writes.delete(client);
        throw error;
      });
    });
    writes.last = writes.next;
    return writes.next;
  }

  #write(records: RecordCollection, client: MongoClient): Promise<HistoryPoint> {
    return client.withSession({ causalConsistency: true }, async (session) => {
      const touch = (upsert: boolean): Promise<{ matchedCount: number }> =>
        records.updateOne(BARRIER as object, { $inc: { reads: 1 } } as object, { session, upsert });
      if (this.#creation.isAllowed) await touch(true);
      else if ((await touch(false)).matchedCount === 0) {
        await this.#checkMayTouch(records, client);
        await touch(true);
      }
      this.#creation.hasSeenTable = true;
      this.#missingSince = undefined;
      return { clusterTime: session.clusterTime, operationTime: session.operationTime };
    });
  }

  async #checkMayTouch({ dbName, collectionName: name }: RecordCollection, client: MongoClient): Promise<void> {
    const visible = { nameOnly: true, authorizedCollections: true };
    const exists = (await client.db(dbName).listCollections({ name }, visible).toArray()).length > 0;
    this.#missingSince = exists ? (this.#missingSince ?? performance.now()) : undefined;
    if (this.#missingSince === undefined) throw this.#creation.refusal(this.#location, "the collection is gone");
    if (this.#creation.hasSeenTable && performance.now() - this.#missingSince < RESTORE_MS) {
      throw mayBeRestoring(this.#location, "the collection has been emptied");
    }
  }
}
