// Counters as the config file of `hapax serve` declares them. The schema checks their shape; each counter checks
// its own values, as it does for a caller in code.
import { z } from "zod";
import type { Counter } from "../../records/counter.js";
import { stripes } from "../../records/stripes.js";

/** YAML reads a key such as 7 as a number. */
const key = z.union([z.string(), z.int().transform(String)]);
const name = z.string().optional();
const server = { url: z.string() };
const risk = { acceptRisk: z.union([z.boolean(), z.array(z.string())]).optional() };
const stripe = { increment: z.int().optional(), offset: z.int().optional() };
const maxId = {
  key,
  convention: z.enum(["leaf", "tinyid", "cosid"]).optional(),
  schema: name,
  table: name,
  keyColumn: name,
  valueColumn: name,
  holds: z.enum(["last", "next"]).optional(),
  ...stripe,
};
const ticket = { schema: name, table: name, idColumn: name, stubColumn: name, stub: key.optional() };

const ON_ONE_SERVER = [
  z.strictObject({ kind: z.literal("postgres-sequence"), ...server, sequence: z.string(), schema: name, ...risk }),
  z.strictObject({ kind: z.literal("postgres-max-id"), ...server, ...maxId, ...risk }),
  z.strictObject({ kind: z.literal("mysql-ticket"), ...server, ...ticket, ...risk }),
  z.strictObject({ kind: z.literal("mysql-max-id"), ...server, ...maxId, ...risk }),
  z.strictObject({ kind: z.literal("redis"), ...server, key, ...stripe, ...risk }),
] as const;

export const counterConfigSchema = z.discriminatedUnion("kind", [
  ...ON_ONE_SERVER,
  z.strictObject({ kind: z.literal("stripes"), counters: z.array(z.discriminatedUnion("kind", ON_ONE_SERVER)).min(2) }),
]);

export type CounterConfig = z.infer<typeof counterConfigSchema>;

/** The counter that a parsed declaration names, not yet connected. Only its own adapter is imported. */
export async function counterFromConfig(config: CounterConfig): Promise<Counter> {
  switch (config.kind) {
    case "stripes":
      return stripes(await Promise.all(config.counters.map(counterFromConfig)));
    case "postgres-sequence":
      return (await import("../postgres.js")).postgresSequenceCounter(config.url, optionsOf(config));
    case "postgres-max-id":
      return (await import("../postgres.js")).postgresMaxIdCounter(config.url, optionsOf(config));
    case "mysql-ticket":
      return (await import("./mysql-ticket.js")).mysqlTicketCounter(config.url, optionsOf(config));
    case "mysql-max-id":
      return (await import("./mysql-max-id.js")).mysqlMaxIdCounter(config.url, optionsOf(config));
    case "redis":
      return (await import("./redis-key.js")).redisCounter(config.url, optionsOf(config));
  }
}

function optionsOf<Config extends { kind: string; url: string }>(config: Config): Omit<Config, "kind" | "url"> {
  const { kind: _kind, url: _url, ...options } = config;
  return options;
}
