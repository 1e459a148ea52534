import type { FindOptions, MongoClient, MongoClientOptions } from "mongodb";
import { HapaxError } from "../errors.js";
import { checkOptionNames } from "../options.js";
import { shutOut } from "../records/barrier.js";
import type { Finding, Store } from "../records/store.js";
import { show } from "../text.js";
import { Barrier, type RecordCollection } from "./mongodb/barrier.js";
import { ClientKeeper, TLS_WAYS } from "./mongodb/client.js";
import { readRisks } from "./mongodb/findings.js";
import { acceptedChanges, acceptsRisk, judgeRisks, type RiskOption } from "./shared/durability.js";
import { tlsFault } from "./shared/faults.js";
import { keyPrefix, locationOf, type PrefixOption } from "./shared/prefix.js";
import { redactError } from "./shared/redact.js";
import { mayBeRestoring, TableCreation } from "./shared/restore.js";
import { settingsOf } from "./shared/settings.js";
import { agreed, formatEndpoints, invalidUrl, parseStoreUrl, toEndpoints } from "./shared/url.js";

const COLLECTION = "hapax_records";
const PAGE_SIZE = 1000;
/** Ends on the server what a client has long given up on. Without a majority, it would wait for ever. */
const SERVER_LIMIT_MS = 30_000;
/** The driver's own limits, 30 s each, outlast any deadline, which would then hide the reason for a failure. */
const DEFAULTS = { serverSelectionTimeoutMS: 2000, connectTimeoutMS: 5000, maxPoolSize: 16 };
/** No URL or option can weaken this. */
const WRITE_CONCERN = { w: "majority", journal: true, wtimeoutMS: SERVER_LIMIT_MS } as const;
const [UNAUTHORIZED, AUTHENTICATION_FAILED, ATLAS_REFUSED, DUPLICATE_KEY] = [13, 18, 8000, 11000];

/**
 * A store in MongoDB, in the collection `hapax_records` of the URL's database (default `hapax`). It needs the package
 * `mongodb`, and takes any URL of that driver, or its options with a `url`.
 *
 * @example
 * const hapax = createHapax({ store: mongodbStore("mongodb://user:password@a,b,c/shop?replicaSet=rs") });
 */
export function mongodbStore(
  target: string | (MongoClientOptions & { url: string }),
  options: PrefixOption & RiskOption = {},
): Store {
  checkOptionNames("mongodbStore", options, ["prefix", "acceptRisk"]);
  const { url, ...driverOptions } = typeof target === "object" && target !== null ? target : { url: target };
  const { scheme, hosts, query, path } = parseStoreUrl(url, ["mongodb", "mongodb+srv"]);
  const root = keyPrefix(options.prefix, query);
  const acceptRisk = acceptsRisk(options.acceptRisk, query);
  // They choose among secondaries, and the driver refuses them beside the primary, from which Hapax always reads.
  for (const name of [...query.keys()])
    if (/^(readPreference(Tags)?|maxStalenessSeconds)$/i.test(name)) query.delete(name);
  const database = path || "hapax";
  if (database === "local") throw invalidUrl(url, "MongoDB does not replicate the database local. Name another.");
  // DNS gives the ports of an SRV name.
  const servers = scheme === "mongodb" ? formatEndpoints(toEndpoints(hosts, { port: 27017 })) : String(hosts[0]?.host);
  const location = locationOf(`${scheme}://${servers}/${database}, collection ${COLLECTION}`, root);
  const given: [string, unknown][] = [...query, ...Object.entries(driverOptions)];
  // The driver takes this option, but only as the default of a call that names no database.
  agreed("The database", database, ...given.filter(([name]) => /^dbName$/i.test(name)).map(([, value]) => value));
  const isGiven = (option: string): boolean => given.some(([name]) => name.toLowerCase() === option.toLowerCase());
  const clients = new ClientKeeper(url.replace(/\?.*/s, query.size > 0 ? `?${query}` : ""), {
    ...Object.fromEntries(Object.entries(DEFAULTS).filter(([name]) => !isGiven(name))),
    ...driverOptions,
    // Hapax reads again and reserves afresh after a failed write.
    retryWrites: false,
    readPreference: "primary",
    readPreferenceTags: undefined,
    maxStalenessSeconds: undefined,
  });
  const creation = new TableCreation();
  const barrier = new Barrier(location, creation);

  async function use<Result>(
    signal: AbortSignal,
    work: (records: RecordCollection, client: MongoClient) => Promise<Result>,
  ): Promise<Result> {
    try {
      return await clients.use(signal, (client) =>
        work(client.db(database).collection(COLLECTION, { writeConcern: WRITE_CONCERN }), client),
      );
    } catch (error) {
      signal.throwIfAborted();
      const { name, code, syscall } = Object(error);
      const cause = redactError(error);
      if (/^Mongo(Parse|InvalidArgument|API|MissingCredentials)Error$/.test(name) || syscall === "open") {
        throw invalidUrl(url, `the driver refused it or its options: ${cause.message}`);
      }
      if (![UNAUTHORIZED, AUTHENTICATION_FAILED, ATLAS_REFUSED].includes(code)) {
        throw tlsFault(error, servers, TLS_WAYS) ?? cause;
      }
      const reason = cause.message.replace(/ to execute command.*|\.$/s, "");
      if (code === AUTHENTICATION_FAILED || /bad auth|authentication failed/i.test(reason)) {
        const fix = "Check the user, the password and authSource, which names the user's database.";
        throw shutOut("login", `MongoDB refused the login: ${reason}. ${fix}`);
      }
      const fix = `Give a user and password with find, insert and update on ${show(`${database}.${COLLECTION}`)}.`;
      const denial = new HapaxError("STORE_DENIED", `MongoDB refused the client: ${reason}. ${fix}`);
      throw creation.hasSeenTable ? mayBeRestoring(location, denial) : denial;
    }
  }

  /**
   * Reads what a majority holds, as of a write that a majority took after this call began. The linearizable read
   * concern promises the same, but for one document only, and waits up to 100 ms for the journal's next flush.
   */
  function readFresh<Result>(
    signal: AbortSignal,
    find: (records: RecordCollection, fresh: FindOptions) => Promise<Result>,
  ): Promise<Result> {
    return use(signal, async (records, client) => {
      const { clusterTime, operationTime } = await barrier.pass(records, client);
      return client.withSession({ causalConsistency: true }, (session) => {
        if (clusterTime) session.advanceClusterTime(clusterTime);
        if (operationTime) session.advanceOperationTime(operationTime);
        return find(records, { session, readConcern: "majority", maxTimeMS: SERVER_LIMIT_MS });
      });
    });
  }

  return {
    location,
    givenSettings: settingsOf(target, options),
    acceptedChanges: acceptedChanges(acceptRisk),

    async read(key, signal): Promise<string | undefined> {
      const record = await readFresh(signal, (records, fresh) => records.findOne({ _id: root + key }, fresh));
      return record === null ? undefined : textOf(record.value);
    },

    swap(key, expected, next, signal): Promise<boolean> {
      const _id = root + key;
      return use(signal, async (records, client) => {
        if (expected !== undefined) {
          return (await records.updateOne({ _id, value: expected }, { $set: { value: next } })).matchedCount === 1;
        }
        await barrier.pass(records, client);
        try {
          return (await records.insertOne({ _id, value: next })).acknowledged;
        } catch (error) {
          if (Object(error).code === DUPLICATE_KEY) return false;
          throw error;
        }
      });
    },

    async *list(prefix, signal): AsyncIterable<[string, string]> {
      // Pages follow the index of `_id`, so a list that is left early leaves no cursor on the server.
      for (let bound: object = { $gte: root + prefix }; ; ) {
        const filter = { _id: { ...bound, $regex: `^${(root + prefix).replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")}` } };
        const paging = { sort: { _id: 1 }, limit: PAGE_SIZE, batchSize: PAGE_SIZE + 1 } as const;
        const page = await readFresh(signal, (records, fresh) =>
          records.find(filter, { ...fresh, ...paging }).toArray(),
        );
        for (const { _id, value } of page) {
          bound = { $gt: _id };
          yield [_id.slice(root.length), textOf(value)];
        }
        if (page.length < PAGE_SIZE) return;
      }
    },

    now(signal): Promise<number> {
      return use(signal, async (_, client) => Number((await client.db("admin").command({ hello: 1 })).localTime));
    },

    /** Every member of a replica set has the same UUID for a collection, and mongorestore makes a new one. */
    identity(signal): Promise<string | undefined> {
      return use(signal, async (_, client) => {
        const listing = client.db(database).listCollections({ name: COLLECTION }, { nameOnly: false });
        // The least rights do not include this.
        const [found] = await listing.toArray().catch((error) => {
          if (![UNAUTHORIZED, ATLAS_REFUSED].includes(error.code)) throw error;
          return [];
        });
        return found?.info?.uuid && `collection ${found.info.uuid.toString("hex")}`;
      });
    },

    async open(signal, mayCreate): Promise<Finding[]> {
      creation.allow(mayCreate);
      // A missing right should show now, and not as settings that cannot be read.
      await readFresh(signal, (records, fresh) => records.findOne({ _id: root }, fresh));
      return judgeRisks("This MongoDB", await use(signal, (_, client) => readRisks(client)), acceptRisk);
    },

    async close(): Promise<void> {
      clients.close();
    },
  };
}

/** A document that has lost its text is an unreadable record, never an absent one. */
function textOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}
