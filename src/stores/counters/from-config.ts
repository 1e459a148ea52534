// Counters as the config file of `hapax serve` declares them. Each checks its own options, as it does for a caller in code.
import { z } from "zod";
import type { Counter } from "../../records/counter.js";
import { stripes } from "../../records/stripes.js";

/** Each adapter is imported only when a declaration names it. */
const COUNTERS = {
  "postgres-sequence": async () => (await import("../postgres.js")).postgresSequenceCounter,
  "postgres-max-id": async () => (await import("../postgres.js")).postgresMaxIdCounter,
  "mysql-ticket": async () => (await import("./mysql-ticket.js")).mysqlTicketCounter,
  "mysql-max-id": async () => (await import("./mysql-max-id.js")).mysqlMaxIdCounter,
  redis: async () => (await import("./redis-key.js")).redisCounter,
};

/** YAML reads a key such as 7 as a number. */
const key = z.union([z.string(), z.int().transform(String)]).optional();
/** Never null, which is how YAML reads an empty value, and for which a counter would take its default. */
const option = z.union([z.string(), z.int(), z.boolean(), z.array(z.string())]);
const kind = z.enum(Object.keys(COUNTERS) as (keyof typeof COUNTERS)[]);
const onOneServer = z.object({ kind, url: z.string(), key, stub: key }).catchall(option);

export const counterConfigSchema = z.discriminatedUnion("kind", [
  onOneServer,
  z.strictObject({ kind: z.literal("stripes"), counters: z.array(onOneServer).min(2) }),
]);

export type CounterConfig = z.infer<typeof counterConfigSchema>;

/** The counter that a parsed declaration names, not yet connected. */
export async function counterFromConfig(config: CounterConfig): Promise<Counter> {
  if (config.kind === "stripes") return stripes(await Promise.all(config.counters.map(counterFromConfig)));
  const { kind, url, ...options } = config;
  return (await COUNTERS[kind]())(url, options as never);
}
