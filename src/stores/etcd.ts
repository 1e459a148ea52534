import { HapaxError } from "../errors.js";
import type { Finding, Store } from "../records/store.js";
import { type ClusterOptions, type ClusterStoreOptions, type Login, toCluster } from "./cluster/address.js";
import { clockOf, fromBase64, HttpClient, type HttpReply, parseReply, strangeReply, toBase64 } from "./cluster/http.js";
import { memberFindings, unreadable } from "./etcd/findings.js";
import { Gateway } from "./etcd/gateway.js";
import { judgeRisks, type Risk } from "./shared/durability.js";
import { Failover, PATIENCE_MS, withPatience } from "./shared/failover.js";
import { type Endpoint, formatEndpoint } from "./shared/url.js";

const ETCD = { scheme: "etcd", defaultPort: 2379, settings: ["user", "password"] };
const PAGE_SIZE = 1000;

/** The gateway leaves out every field that is false or empty. */
interface Answer {
  header: { cluster_id?: string };
  kvs?: { key: string; value?: string }[];
  more?: boolean;
  succeeded?: boolean;
}

/**
 * A store in etcd 3.4 or later, under the keys `hapax/`. It needs no driver. `etcds://` connects with TLS.
 *
 * @example
 * const hapax = createHapax({ store: etcdStore("etcd://user:password@a:2379,b:2379,c:2379") });
 */
export function etcdStore(target: string | (ClusterOptions & Login), options: ClusterStoreOptions = {}): Store {
  const cluster = toCluster(ETCD, target, options);
  const root = `${cluster.root}/${cluster.prefix}`;
  const http = new HttpClient(cluster);
  const gateway = new Gateway(http, cluster);
  const failover = new Failover(cluster.endpoints);

  /** A range is linearizable unless it asks otherwise. */
  function range(message: object, signal: AbortSignal): Promise<HttpReply> {
    return failover.any(signal, (endpoint, own) => gateway.call(endpoint, "kv/range", message, own));
  }

  /** No key has a negative version, so this writes nothing, but it needs the right to write, and enters the log. */
  function writeNothing(endpoint: Endpoint, signal: AbortSignal): Promise<HttpReply> {
    const key = toBase64(root);
    const compare = [{ key, target: "VERSION", result: "LESS", version: "0" }];
    return gateway.call(endpoint, "kv/txn", { compare, success: [{ request_put: { key } }] }, signal);
  }

  async function clusterOf(endpoint: Endpoint, signal: AbortSignal): Promise<string | undefined> {
    return answerOf(await gateway.call(endpoint, "kv/range", { key: toBase64(root) }, signal)).header.cluster_id;
  }

  function checkMember(endpoint: Endpoint, signal: AbortSignal): Promise<Risk[]> {
    return memberFindings({
      endpoint,
      metrics: async () => (await http.send(endpoint, { method: "GET", path: "/metrics" }, signal)).body,
      write: () => writeNothing(endpoint, signal),
    });
  }

  return {
    ...cluster.description,

    async read(key, signal): Promise<string | undefined> {
      const [record] = answerOf(await range({ key: toBase64(root + key) }, signal)).kvs ?? [];
      return record && fromBase64(record.value);
    },

    async swap(name, expected, next, signal): Promise<boolean> {
      const key = toBase64(root + name);
      // A comparison of values fails on an absent key, even with the empty value.
      const test =
        expected === undefined ? { target: "VERSION", version: "0" } : { target: "VALUE", value: toBase64(expected) };
      const message = {
        compare: [{ key, result: "EQUAL", ...test }],
        success: [{ request_put: { key, value: toBase64(next) } }],
      };
      const reply = await failover.once(signal, (endpoint, own) => gateway.call(endpoint, "kv/txn", message, own));
      return answerOf(reply).succeeded === true;
    },

    async *list(prefix, signal): AsyncIterable<[string, string]> {
      // UTF-8 has no byte 0xff, so every key with the prefix lies below this one.
      const end = Buffer.concat([Buffer.from(root + prefix), Buffer.of(0xff)]).toString("base64");
      for (let from = root + prefix, more = true; more; ) {
        const page = answerOf(await range({ key: toBase64(from), range_end: end, limit: PAGE_SIZE }, signal));
        for (const record of page.kvs ?? []) {
          const key = fromBase64(record.key);
          from = `${key}\0`;
          yield [key.slice(root.length), fromBase64(record.value)];
        }
        more = page.more === true;
      }
    },

    async now(signal): Promise<number> {
      return clockOf(await range({ key: toBase64(root), serializable: true }, signal));
    },

    /** It is made from the first members' addresses and the cluster's token, and outlasts a change of members. */
    async identity(signal): Promise<string | undefined> {
      const id = await failover.any(signal, clusterOf);
      return id && `cluster ${id}`;
    },

    async open(signal): Promise<Finding[]> {
      const inUse = await failover.any(signal, async (endpoint, own) => ({
        endpoint,
        cluster: await clusterOf(endpoint, own),
      }));
      async function check(endpoint: Endpoint, own: AbortSignal): Promise<Risk[]> {
        if (endpoint === inUse.endpoint || (await clusterOf(endpoint, own)) === inUse.cluster)
          return checkMember(endpoint, own);
        const both = `${formatEndpoint(inUse.endpoint)} and ${formatEndpoint(endpoint)}`;
        const message = `${both} are of different etcd clusters, so a failover would repeat IDs. List the members of one.`;
        throw new HapaxError("INVALID_OPTION", message);
      }
      const checks = cluster.endpoints.map((endpoint) =>
        withPatience(signal, endpoint === inUse.endpoint ? undefined : PATIENCE_MS, (own) =>
          check(endpoint, own),
        ).catch((error) => {
          signal.throwIfAborted();
          if (error.code === "INVALID_OPTION") throw error;
          return [unreadable(endpoint, error)];
        }),
      );
      return judgeRisks("This etcd", (await Promise.all(checks)).flat(), cluster.acceptRisk);
    },

    async close(): Promise<void> {
      http.close();
    },
  };
}

/** Since absence is told by a missing field, some other server's `{}` would read as an empty store. */
function answerOf(reply: HttpReply): Answer {
  const answer = parseReply<Answer | null>(reply);
  if (!answer?.header) throw strangeReply();
  return answer;
}
