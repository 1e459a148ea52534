import { HapaxError } from "../errors.js";
import type { Finding, Store } from "../records/store.js";
import { type ClusterOptions, type ClusterStoreOptions, toCluster } from "./cluster/address.js";
import {
  clockOf,
  describeReply,
  fromBase64,
  HttpClient,
  type HttpReply,
  parseReply,
  strangeReply,
} from "./cluster/http.js";
import { keyToPath, pathToKey, prefixToPath } from "./cluster/path.js";
import { checkSetting, judgeRisks, type Requirement, type Risk } from "./shared/durability.js";
import { Failover } from "./shared/failover.js";

const CONSUL = { scheme: "consul", defaultPort: 8500, settings: ["token", "dc"] };

const DEVELOPMENT_MODE: Requirement = {
  name: "consul-dev",
  setting: "-dev",
  safe: "false",
  harm: "Consul forgets every record when it stops",
  fix: "Start it with -server and -data-dir in place of -dev.",
};

interface ConsulOptions extends ClusterOptions {
  /** An ACL token. */
  token?: string;
  /** The datacenter that holds the records. Default: the agent's own. Each datacenter is a separate store. */
  dc?: string;
}

interface Entry {
  Key: string;
  Value: string | null;
  ModifyIndex: number;
}

interface Agent {
  Config?: { Server?: boolean; Datacenter?: string };
  DebugConfig?: { DevMode?: boolean };
}

/**
 * A store in Consul's key-value store, under `hapax/`. It needs no driver. `consuls://` connects with TLS.
 *
 * @example
 * const hapax = createHapax({ store: consulStore(`consul://a:8500,b:8500?token=${token}`) });
 */
export function consulStore(target: string | ConsulOptions, options: ClusterStoreOptions = {}): Store {
  const cluster = toCluster(CONSUL, target, options);
  const root = `${cluster.root}/${cluster.prefix}`;
  const { token, dc } = cluster.settings;
  if (token !== undefined && !/^[!-~]+$/.test(token)) {
    throw new HapaxError("INVALID_OPTION", "token is empty or has a space or line break: give the token's SecretID.");
  }
  const headers = token === undefined ? {} : { "x-consul-token": token };
  const http = new HttpClient(cluster);
  const failover = new Failover(cluster.endpoints);

  function urlOf(path: string, query: string): string {
    return `/v1/kv/${encodeURI(root + path)}?${query}${dc === undefined ? "" : `&dc=${encodeURIComponent(dc)}`}`;
  }

  function accepted(reply: HttpReply): HttpReply {
    if (reply.status === 200) return reply;
    const said = describeReply(reply);
    if (said.includes("invalid key name")) {
      const fix = "Consul 1.21.5 refuses the % and @ that prefixes and scopes put in keys. Upgrade it.";
      throw new HapaxError("STORE_DENIED", `Consul refused a key (${said}). ${fix}`);
    }
    if (reply.status !== 403) throw new Error(said);
    const fix = `Give a token with the rule: key_prefix "${cluster.root}/" { policy = "write" }`;
    throw new HapaxError(
      "STORE_DENIED",
      `Consul refused ${token ? "the token" : "a client with no token"} (${said}). ${fix}`,
    );
  }

  /** Without `consistent`, a leader that has been deposed may answer with old values. */
  function get(path: string, query: string, signal: AbortSignal): Promise<Entry[]> {
    return failover.any(signal, async (endpoint, own) => {
      const reply = await http.send(endpoint, { method: "GET", path: urlOf(path, `consistent${query}`), headers }, own);
      // A 404 may also come from a proxy or another server, but only Consul's has an index.
      if (reply.headers["x-consul-index"] !== undefined && reply.status === 404) return [];
      if (accepted(reply).headers["x-consul-index"] === undefined) throw strangeReply();
      return parseReply<Entry[]>(reply);
    });
  }

  function askAgent(path: string, signal: AbortSignal): Promise<HttpReply> {
    return failover.any(signal, (endpoint, own) => http.send(endpoint, { method: "GET", path, headers }, own));
  }

  return {
    ...cluster.description,

    async read(key, signal): Promise<string | undefined> {
      const [entry] = await get(keyToPath(key), "", signal);
      return entry && fromBase64(entry.Value);
    },

    async swap(key, expected, next, signal): Promise<boolean> {
      const path = keyToPath(key);
      // Consul compares indexes, where 0 is absent. One that has moved says nothing of the value, so look again.
      for (;;) {
        const [entry] = expected === undefined ? [] : await get(path, "", signal);
        if ((entry && fromBase64(entry.Value)) !== expected) return false;
        const request = {
          method: "PUT",
          path: urlOf(path, `cas=${entry?.ModifyIndex ?? 0}`),
          headers,
          body: next,
        } as const;
        const reply = await failover.once(signal, async (endpoint, own) =>
          accepted(await http.send(endpoint, request, own)),
        );
        const isWritten = parseReply(reply);
        if (typeof isWritten !== "boolean") throw strangeReply();
        if (isWritten || expected === undefined) return isWritten;
      }
    },

    async *list(prefix, signal): AsyncIterable<[string, string]> {
      // Consul has no paging: one reply holds the whole list.
      for (const entry of await get(prefixToPath(prefix).join(""), "&recurse", signal)) {
        const key = pathToKey(entry.Key.slice(root.length));
        if (key?.startsWith(prefix)) yield [key, fromBase64(entry.Value)];
      }
    },

    async now(signal): Promise<number> {
      return clockOf(await askAgent("/v1/status/leader", signal));
    },

    async open(signal): Promise<Finding[]> {
      // A list leaves out in silence what the token may not read. Reading one key makes Consul say so.
      await get("probe", "", signal);
      return judgeRisks("This Consul", risksOf(await askAgent("/v1/agent/self", signal), dc), cluster.acceptRisk);
    },

    async close(): Promise<void> {
      http.close();
    },
  };
}

/** Consul has no setting that skips a sync. What can lose writes is a server in development mode. */
function risksOf(reply: HttpReply, dc: string | undefined): Risk[] {
  const { Config, DebugConfig } = reply.status === 200 ? parseReply<Agent>(reply) : ({} as Agent);
  const isOurServer = Config?.Server === true && (dc === undefined || dc === Config.Datacenter);
  const howToTell =
    reply.status === 403
      ? 'Add the rule: agent_prefix "" { policy = "read" }'
      : "This agent is no server of the datacenter. See for yourself that those run without -dev, or name them in the URL.";
  return checkSetting(DEVELOPMENT_MODE, isOurServer ? DebugConfig?.DevMode?.toString() : undefined, howToTell);
}
