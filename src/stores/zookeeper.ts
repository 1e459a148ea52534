import type { Finding, Store } from "../records/store.js";
import {
  type Cluster,
  type ClusterOptions,
  type ClusterStoreOptions,
  type Login,
  toCluster,
} from "./cluster/address.js";
import { keyToPath, pathToKey, prefixToPath } from "./cluster/path.js";
import { type Connect, ConnectionKeeper } from "./shared/connections.js";
import { Failover } from "./shared/failover.js";
import { TableCreation } from "./shared/restore.js";
import { Session } from "./zookeeper/session.js";
import { Tree } from "./zookeeper/tree.js";

const ZOOKEEPER = { scheme: "zookeeper", defaultPort: 2181, settings: ["user", "password"] };
/** So many of the longest paths stay under the 1 MB that a request may have. */
const PAGE_SIZE = 400;

const FORCE_SYNC: Finding = {
  name: "zookeeper-force-sync-unknown",
  setting: "forceSync",
  message: "Whether ZooKeeper syncs its log could not be read: it does not tell clients.",
  fix: "See for yourself that no server has forceSync=no, in zoo.cfg or as -Dzookeeper.forceSync.",
};

/**
 * A store in ZooKeeper 3.6 or later, under the node `/hapax`. It needs no driver. `zookeepers://` connects with TLS.
 *
 * @example
 * const hapax = createHapax({ store: zookeeperStore("zookeeper://user:password@a:2181,b:2181,c:2181") });
 */
export function zookeeperStore(target: string | (ClusterOptions & Login), options: ClusterStoreOptions = {}): Store {
  const cluster = toCluster(ZOOKEEPER, target, options);
  const root = `/${cluster.root}/${cluster.prefix}`;
  const creation = new TableCreation();
  const sessions = new ConnectionKeeper(connector(cluster, creation));

  return {
    ...cluster.description,

    read(key, signal): Promise<string | undefined> {
      return sessions.use(signal, async (tree) => {
        await tree.catchUp();
        return (await tree.get(root + keyToPath(key)))?.value;
      });
    },

    swap(key, expected, next, signal): Promise<boolean> {
      const path = root + keyToPath(key);
      return sessions.use(signal, async (tree) => {
        // ZooKeeper compares versions. An old read is safe to write on, since its version then fails, but a refusal
        // must rest on a fresh one.
        for (let isFresh = false; ; isFresh = true) {
          const node = await tree.get(path);
          if (node?.value === expected) {
            if (await (node ? tree.set(path, next, node.version) : tree.create(path, next))) return true;
          } else if (isFresh) return false;
          await tree.catchUp();
        }
      });
    },

    async *list(prefix, signal): AsyncIterable<[string, string]> {
      const [folder, start] = prefixToPath(prefix);
      // All of it is read on one session, which has caught up, and which is free again before the caller's turn.
      const found = await sessions.use(signal, async (tree) => {
        await tree.catchUp();
        return readBelow(tree, root + folder, start);
      });
      for (const [path, value] of found) {
        const key = pathToKey(path.slice(root.length));
        if (key?.startsWith(prefix)) yield [key, value];
      }
    },

    now(signal): Promise<number> {
      return sessions.use(signal, (tree) => tree.catchUp());
    },

    /** A copy of the nodes is made anew, while a snapshot keeps their times. */
    identity(signal): Promise<string | undefined> {
      return sessions.use(signal, async (tree) => {
        // An old read will do, since the time never changes.
        const node = await tree.get(`/${cluster.root}`);
        return node && `node of ${node.createdMs}`;
      });
    },

    async open(signal, mayCreate): Promise<Finding[]> {
      creation.allow(mayCreate);
      await sessions.use(signal, (tree) => tree.catchUp());
      return [{ ...FORCE_SYNC }];
    },

    async close(): Promise<void> {
      sessions.close();
    },
  };
}

function connector(cluster: Cluster, creation: TableCreation): Connect<Tree> {
  const failover = new Failover(cluster.endpoints);
  return (signal, onLost) =>
    failover.any(signal, async (endpoint, own) => {
      const tls = await cluster.readTls();
      own.throwIfAborted();
      const session = new Session(endpoint, tls);
      const { socket } = session;
      const tree = new Tree(session, cluster, creation);
      own.addEventListener("abort", () => socket.destroy());
      try {
        await session.start();
        await tree.logIn();
      } catch (error) {
        socket.destroy();
        throw error;
      }
      socket.on("close", onLost);
      return { client: tree, hold: (isHeld) => (isHeld ? socket.ref() : socket.unref()), destroy: () => session.end() };
    });
}

/** The path and value of each record at or below those children of `folder` whose names begin with `start`. */
async function readBelow(tree: Tree, folder: string, start: string): Promise<[string, string][]> {
  const found: [string, string][] = [];
  const names = await tree.children(folder.slice(0, -1));
  const paths = names.filter((name) => name.startsWith(start)).map((name) => folder + name);
  while (paths.length > 0) {
    const page = paths.splice(-PAGE_SIZE);
    for (const [index, node] of (await tree.getAll(page)).entries()) {
      const path = page[index] as string;
      if (node?.value !== undefined) found.push([path, node.value]);
      if (node?.hasChildren) for (const name of await tree.children(path)) paths.push(`${path}/${name}`);
    }
  }
  return found;
}
