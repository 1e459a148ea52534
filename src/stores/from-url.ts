import type { Store } from "../records/store.js";
import { suggest } from "../text.js";
import { invalidUrl, withPlainScheme } from "./shared/url.js";

/** Each adapter is imported only when a URL names it. */
const ADAPTERS: [schemes: string[], load: () => Promise<(url: string) => Store>][] = [
  [["sqlite"], async () => (await import("./sqlite.js")).sqliteStore],
  [["postgres", "postgresql"], async () => (await import("./postgres.js")).postgresStore],
  [["mysql", "mariadb"], async () => (await import("./mysql.js")).mysqlStore],
  [["redis", "rediss", "valkey", "valkeys"], async () => (await import("./redis.js")).redisStore],
  [["etcd", "etcds"], async () => (await import("./etcd.js")).etcdStore],
  [["zookeeper", "zookeepers"], async () => (await import("./zookeeper.js")).zookeeperStore],
  [["consul", "consuls"], async () => (await import("./consul.js")).consulStore],
  [["mongodb", "mongodb+srv"], async () => (await import("./mongodb.js")).mongodbStore],
];

/** The store that a URL names, not yet connected. */
export async function storeFromUrl(url: string): Promise<Store> {
  const scheme = /^([a-z][a-z\d+.-]*):/i.exec(withPlainScheme(String(url)))?.[1]?.toLowerCase() ?? "";
  const [, load] = ADAPTERS.find(([schemes]) => schemes.includes(scheme)) ?? [];
  // The adapter says what to give instead.
  if (scheme.startsWith("prisma")) return (await import("./postgres.js")).postgresStore(url);
  if (load) return (await load())(url);
  const starts = ADAPTERS.map(([[first]]) => (first === "sqlite" ? "sqlite:PATH" : `${first}://`));
  const known = ADAPTERS.flatMap(([schemes]) => schemes);
  throw invalidUrl(url, `give one of ${starts.join(", ")}.${suggest(scheme, known)}`);
}
