// The systems that can be imported from: how each is read, and which counter it is when a sequence shares it.
import { refusal } from "../../options.js";
import { identityOf } from "../../records/counter.js";
import type { StripeOptions } from "../../stores/counters/blocks.js";
import { type CounterConfig, counterFromConfig } from "../../stores/counters/from-config.js";
import { redactUrl } from "../../stores/shared/redact.js";
import { withPlainScheme } from "../../stores/shared/url.js";
import { mysqlSnapshot } from "./mysql.js";
import { postgresSnapshot, readSequence } from "./postgres.js";
import { redisSnapshot } from "./redis.js";
import type { Found, Names, Snapshot } from "./source.js";
import { readLargestKey, readMaxIds, type SqlSource } from "./sql.js";

const SCHEMES = {
  mysql: ["mysql", "mariadb"],
  postgres: ["postgres", "postgresql"],
  redis: ["redis", "rediss", "valkey", "valkeys"],
};

type Engine = keyof typeof SCHEMES;

export type SourceOptions = Names & StripeOptions;

/** The counters that were asked for, and where they are. */
export interface Request {
  system: SystemName;
  url: string;
  keys: string[];
  options: SourceOptions;
}

interface System {
  engines: Engine[];
  takes: (keyof SourceOptions)[];
  needs?: (keyof SourceOptions)[];
  /** What a key is, where at least one must be given. */
  needsKey?: string;
  read(request: Request): Promise<Snapshot>;
  /** Its declaration as a counter, without the URL. */
  counter?(engine: Engine, key: string, options: SourceOptions): object | undefined;
}

const SQL: Engine[] = ["mysql", "postgres"];
const TABLE = ["schema", "table", "keyColumn", "valueColumn"] as const;
const STRIPE = ["increment", "offset"] as const;

export const SOURCE_OPTIONS = [...TABLE, "holds", ...STRIPE];

export function hasStripe({ increment, offset }: StripeOptions): boolean {
  return (increment ?? offset) !== undefined;
}

function readSql({ url, options }: Request, read: (source: SqlSource) => Promise<Found[]>): Promise<Snapshot> {
  return (engineOf(url) === "mysql" ? mysqlSnapshot : postgresSnapshot)(url, options.schema, read);
}

function eachKey(read: (source: SqlSource, key: string, options: Names) => Promise<Found>): System["read"] {
  return (request) =>
    readSql(request, async (source) => {
      const found: Found[] = [];
      for (const key of request.keys) found.push(await read(source, key, request.options));
      return found;
    });
}

function maxIdTable(convention?: (typeof CONVENTIONS)[number]): Omit<System, "takes"> {
  return {
    engines: SQL,
    read: (request) =>
      readSql(request, (source) => readMaxIds(source, request.keys, { ...request.options, convention })),
    counter: (engine, key, options) => ({ kind: `${engine}-max-id`, ...options, convention, key }),
  };
}

export const CONVENTIONS = ["leaf", "tinyid", "cosid"] as const;
export const SYSTEM_NAMES = [...CONVENTIONS, "max-id", "sequence", "auto-increment", "largest-key", "redis"] as const;

export type SystemName = (typeof SYSTEM_NAMES)[number];

export const SYSTEMS: Record<SystemName, System> = {
  leaf: { ...maxIdTable("leaf"), takes: [...TABLE, ...STRIPE] },
  tinyid: { ...maxIdTable("tinyid"), takes: [...TABLE] },
  cosid: { ...maxIdTable("cosid"), takes: [...TABLE, ...STRIPE] },
  "max-id": { ...maxIdTable(), takes: [...TABLE, "holds", ...STRIPE], needs: ["table", "keyColumn", "valueColumn"] },
  sequence: {
    engines: ["postgres"],
    takes: ["schema", ...STRIPE],
    needsKey: "sequence",
    read: eachKey((source, key) => readSequence(source, key)),
    counter: (_, sequence, options) =>
      hasStripe(options) ? undefined : { kind: "postgres-sequence", ...options, sequence },
  },
  "auto-increment": {
    engines: SQL,
    takes: ["schema", ...STRIPE],
    needsKey: "table",
    read: eachKey((source, table) => source.autoIncrement(table)),
    counter: (engine, table, options) =>
      engine === "mysql" && !hasStripe(options) ? { kind: "mysql-ticket", ...options, table } : undefined,
  },
  "largest-key": {
    engines: SQL,
    takes: ["schema", "keyColumn", ...STRIPE],
    needsKey: "table",
    read: eachKey(async (source, table, { keyColumn = "id" }) => ({
      ...(await readLargestKey(source, table, keyColumn)),
      doubt: "A largest key is only a lower bound: rows get deleted, and an ID may be on its way to the table.",
    })),
  },
  redis: {
    engines: ["redis"],
    takes: [...STRIPE],
    needsKey: "key",
    read: ({ url, keys }) => redisSnapshot(url, keys),
    counter: (_, key, options) => ({ kind: "redis", ...options, key }),
  },
};

function engineOf(url: string): Engine | undefined {
  const scheme = withPlainScheme(url).split("://", 1)[0]?.toLowerCase() ?? "";
  return (Object.keys(SCHEMES) as Engine[]).find((engine) => SCHEMES[engine].includes(scheme));
}

export function checkEngine({ system, url }: Request): Engine {
  const { engines } = SYSTEMS[system];
  const engine = engineOf(url);
  if (engine && engines.includes(engine)) return engine;
  const schemes = engines.map((each) => `${each}://`).join(" or ");
  throw refusal(`The source URL is "${redactUrl(withPlainScheme(url))}": for ${system}, give a ${schemes} URL.`);
}

/** What a definition pins if its sequence has this key of the source as its counter. It does no I/O. */
export async function counterIdentity(request: Request, key: string): Promise<string | undefined> {
  const config = SYSTEMS[request.system].counter?.(checkEngine(request), key, request.options);
  return config && identityOf(await counterFromConfig({ ...config, url: request.url } as CounterConfig));
}
