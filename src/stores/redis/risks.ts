import { messageOf } from "../../text.js";
import { checkSetting, type Risk, riskName } from "../shared/durability.js";
import { ReadOnlyError } from "../shared/primary.js";

/** Sends one command, and gives its reply. */
export type Send = (...words: string[]) => Promise<unknown>;

/** What `CONFIG GET` must say, and what the server does otherwise. */
const REQUIRED = [
  ["appendonly", "yes", "a restart loses every write since the last snapshot"],
  ["appendfsync", "always", "a crash of the machine loses the latest writes"],
  ["no-appendfsync-on-rewrite", "no", "writes are not flushed while a snapshot or a rewrite runs"],
  ["maxmemory-policy", "noeviction", "a full server may evict any key"],
] as const;

const WITHOUT_LOG =
  " Where there is no such choice, as on most caches, keep the records in another database." +
  " Where the provider logs every write by itself, as MemoryDB and ElastiCache with synchronous durability do, it is safe to accept this risk.";

const UPSTASH: Risk = {
  name: "redis-upstash",
  setting: "upstash_version",
  message: "It is Upstash, where a replica may answer with old data, and the last writer wins after a split.",
  fix: "Keep the records in another database.",
  refused: true,
};

const HOW_TO_TELL = "Ask your provider, or allow this user INFO and CONFIG GET.";

/** How a server refuses a command that is renamed, disabled or beyond the user's rights. */
const UNREADABLE = /^(NOPERM|ERR)\b/;

/** Throws if the server is a replica. */
export async function serverRisks(send: Send): Promise<Risk[]> {
  const settings = await readSettings(send);
  if (settings.get("role") === "slave") throw new ReadOnlyError("It is a replica. Give the address of its primary.");
  if (settings.has("upstash_version")) return [UPSTASH];
  // The `volatile-` policies evict only keys that expire, and records never do. The others are refused even without a
  // `maxmemory`, since one that is set later evicts at once, before any connection is checked again.
  if (settings.get("maxmemory-policy")?.startsWith("allkeys") === false) settings.set("maxmemory-policy", "noeviction");
  const risks = REQUIRED.flatMap(([setting, safe, harm]) => {
    const wanted = `${setting} ${safe}`;
    // Only CONFIG tells appendfsync, so without it the server is likely a managed one.
    const fix = settings.has("appendfsync")
      ? `Run CONFIG SET ${wanted}, and put "${wanted}" in the server's config file or your provider's settings.`
      : `Choose "${wanted}" in your provider's settings.${setting === "appendonly" ? WITHOUT_LOG : ""}`;
    const requirement = { name: riskName("redis", setting), setting, safe, harm, fix };
    return checkSetting(requirement, settings.get(setting), HOW_TO_TELL);
  });
  return [...risks, ...replicaRisks(settings)];
}

/** Refused, since Redis has no identity: nothing would stop the counts after a failover. */
function replicaRisks(settings: Map<string, string>): Risk[] {
  const setting = "replication";
  if (!settings.has("connected_slaves")) {
    const message = "It could not be read whether the server has replicas, which may lack the latest writes.";
    return [{ name: "redis-replication-unknown", setting, message, fix: HOW_TO_TELL }];
  }
  // A backup by `redis-cli --rdb` is listed too, with no port.
  const replicas = [...settings].filter(([name, value]) => /^slave\d+$/.test(name) && !value.includes("port=0,"));
  if (replicas.length === 0) return [];
  const message = `It has asynchronous replicas (${replicas.length}). One that is promoted may lack the latest writes, and Hapax would not notice.`;
  const fix = "If one can ever be promoted, add a witness or keep the records in another database.";
  return [{ name: "redis-async-replica", setting, message, fix, refused: true }];
}

/** Hosted servers often refuse CONFIG but answer INFO, which tells some of the same. */
async function readSettings(send: Send): Promise<Map<string, string>> {
  const ask = (...words: string[]): Promise<unknown> =>
    send(...words).catch((error) => (UNREADABLE.test(messageOf(error)) ? undefined : Promise.reject(error)));
  // Before Redis 7, CONFIG GET takes one name.
  const [info, ...pairs] = await Promise.all([ask("INFO"), ...REQUIRED.map(([name]) => ask("CONFIG", "GET", name))]);
  const settings = new Map<string, string>();
  for (const [, name = "", value = ""] of String(info ?? "").matchAll(/^(\w+):(\S*)/gm)) {
    if (name === "aof_enabled") settings.set("appendonly", value === "1" ? "yes" : "no");
    else settings.set(name === "maxmemory_policy" ? "maxmemory-policy" : name, value);
  }
  for (const pair of pairs) if (Array.isArray(pair) && pair.length === 2) settings.set(pair[0], pair[1]);
  return settings;
}
