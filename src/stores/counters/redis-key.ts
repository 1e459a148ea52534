import { HapaxError } from "../../errors.js";
import { checkOptionNames } from "../../options.js";
import type { Counter } from "../../records/counter.js";
import { show } from "../../text.js";
import { redisServer } from "../redis/server.js";
import { type RedisDriverOptions, redisTarget } from "../redis/target.js";
import type { RiskOption } from "../shared/durability.js";
import { blockEndingAt, reserveWhatFits, type StripeOptions, stripeLabel, stripeOf, toName } from "./blocks.js";

export interface RedisCounterOptions extends StripeOptions, RiskOption {
  /** The key that holds the last number handed out. It must exist. */
  key: string;
}

/** INCRBY alone would start a missing key from zero, and its reply is rounded above 2^53. GET gives text. */
const ADD = `
if not redis.call("GET", KEYS[1]) then return false end
redis.call("INCRBY", KEYS[1], ARGV[1])
return redis.call("GET", KEYS[1])`;

/**
 * A counter in a Redis or Valkey key, which other programs may go on using with `INCR`.
 *
 * @example
 * const orderNo = hapax.sequence("orders", { counter: redisCounter(url, { key: "next:order" }) });
 */
export function redisCounter(server: string | RedisDriverOptions, options: RedisCounterOptions): Counter {
  checkOptionNames("redisCounter", options, ["key", "increment", "offset", "acceptRisk"]);
  const key = toName("key", options.key);
  const stripe = stripeOf(options);
  const target = redisTarget(server, ["acceptRisk"]);

  function toNumber(reply: unknown): bigint {
    if (typeof reply === "string" && /^(0|-?[1-9]\d{0,18})$/.test(reply)) return BigInt(reply);
    throw new HapaxError(
      "STORE_CORRUPT",
      `The key ${show(key)} in ${target.location} ${reply === null ? "does not exist" : "is not a whole number"}. ` +
        "SET it to the highest number ever handed out, or to 0 if there was none.",
    );
  }

  const primary = redisServer(target, {
    key,
    commands: "+get +incrby +pttl +eval",
    acceptRisk: options.acceptRisk,
    async audit(send) {
      const [value, lifeMs] = await Promise.all([send("GET", key), send("PTTL", key)]);
      toNumber(value);
      if (lifeMs === -1) return [];
      return [
        {
          name: "redis-key-expires",
          setting: "TTL",
          message: `The key ${show(key)} expires.`,
          fix: "Run PERSIST on it.",
          refused: true,
        },
      ];
    },
  });

  return {
    identity: `key ${target.location} ${key}${stripeLabel(stripe)}`,
    open: async (signal) => ({ findings: await primary.open(signal) }),
    reserve: (wanted, signal) =>
      reserveWhatFits(wanted, async (count) => {
        const amount = String(BigInt(count) * stripe.modulus);
        const last = await primary.use(signal, (send) => send("EVAL", ADD, "1", key, amount));
        return blockEndingAt(toNumber(last), count, stripe);
      }),
    close: () => primary.close(),
  };
}
