import { checkOptionNames } from "../options.js";
import type { Store } from "../records/store.js";
import { globLiteral, redisServer } from "./redis/server.js";
import { type RedisDriverOptions, redisTarget } from "./redis/target.js";
import { acceptedChanges, type RiskOption } from "./shared/durability.js";
import { keyPrefix, locationOf, type PrefixOption } from "./shared/prefix.js";
import { settingsOf } from "./shared/settings.js";

export { type RedisCounterOptions, redisCounter } from "./counters/redis-key.js";

export interface RedisStoreOptions extends PrefixOption, RiskOption {}

const OPTIONS = ["prefix", "acceptRisk"];

/** ARGV holds the record's key, its next value and, unless it must be absent, the expected one. */
const SWAP = `
if redis.call("HGET", KEYS[1], ARGV[1]) ~= (ARGV[3] or false) then return 0 end
redis.call("HSET", KEYS[1], ARGV[1], ARGV[2])
return 1`;

/** Lua's numbers are doubles, so larger ones are left to a swap. */
const LARGEST = BigInt(Number.MAX_SAFE_INTEGER);
const ADVANCE = `
local key, head, tail, token, by, highest = unpack(ARGV)
local value = redis.call("HGET", KEYS[1], key)
if not value or value:sub(1, #head) ~= head or value:sub(-#tail) ~= tail then return false end
local revision, from = value:sub(#head + 1, -#tail - 1):match('^(%d+),"token":"[0-9a-z]*","next":"(%d+)$')
if not revision or tonumber(revision) >= ${LARGEST} or tonumber(from) > tonumber(highest) then return false end
value = string.format('%s%.0f,"token":"%s","next":"%.0f%s', head, revision + 1, token, from + by, tail)
redis.call("HSET", KEYS[1], key, value)
return value`;

/**
 * A store on Redis or Valkey, through the package `redis`. The server needs `appendonly yes` and `appendfsync always`.
 *
 * @example
 * const hapax = createHapax({ store: redisStore("redis://localhost:6379") });
 */
export function redisStore(server: string | RedisDriverOptions, options: RedisStoreOptions = {}): Store {
  checkOptionNames("redisStore", options, OPTIONS);
  const target = redisTarget(server, OPTIONS);
  const ownPrefix = keyPrefix(options.prefix, target.query);
  // One hash holds all records, so that listing them does not scan the application's keys.
  const hash = `hapax:${ownPrefix}records`;
  const primary = redisServer(target, {
    key: hash,
    read: ["HGET", hash, ""],
    commands: "+hget +hset +hscan +eval +time",
    acceptRisk: options.acceptRisk,
  });

  return {
    location: locationOf(`${target.location}, key ${hash}`, ownPrefix),
    givenSettings: settingsOf(server, options),
    acceptedChanges: acceptedChanges(primary.acceptRisk),

    async read(key, signal) {
      return ((await primary.use(signal, (send) => send("HGET", hash, key))) as string | null) ?? undefined;
    },

    async swap(key, expected, next, signal) {
      const values = expected === undefined ? [next] : [next, expected];
      return (await primary.use(signal, (send) => send("EVAL", SWAP, "1", hash, key, ...values))) === 1;
    },

    async advance(key, { head, tail, token, by, limit }, signal) {
      const highest = (limit < LARGEST ? limit : LARGEST) - by;
      const value = await primary.use(signal, (send) =>
        send("EVAL", ADVANCE, "1", hash, key, head, tail, token, `${by}`, `${highest}`),
      );
      return (value as string | null) ?? undefined;
    },

    async *list(prefix, signal) {
      // HSCAN may give a field twice, and its cursor means nothing to another server, so one connection runs it all.
      yield* await primary.use(signal, async (send) => {
        const records = new Map<string, string>();
        let cursor = "0";
        do {
          const reply = await send("HSCAN", hash, cursor, "MATCH", `${globLiteral(prefix)}*`, "COUNT", "1000");
          const [next, page] = reply as [string, string[]];
          for (let at = 0; at < page.length; at += 2) records.set(page[at] as string, page[at + 1] as string);
          cursor = next;
        } while (cursor !== "0");
        return records;
      });
    },

    async now(signal) {
      const [seconds, microseconds] = (await primary.use(signal, (send) => send("TIME"))) as string[];
      return Number(seconds) * 1000 + Math.floor(Number(microseconds) / 1000);
    },

    open: (signal) => primary.open(signal),
    close: () => primary.close(),
  };
}
