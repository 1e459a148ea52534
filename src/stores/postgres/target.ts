import type { ClientConfig } from "pg";
import { invalidOption } from "../../options.js";
import { checkDriverOptions } from "../shared/driver-options.js";
import { refuseFinders } from "../shared/parameters.js";
import { agreed, OWN_NAMES, refuseBlanks, refuseForeign, refuseNearMisses } from "../shared/slips.js";
import { type Endpoint, formatEndpoint, invalidUrl, parseStoreUrl } from "../shared/url.js";
import { type Security, takeSecurity } from "./security.js";

/**
 * The options of a `pg` client, which are passed on whole. Its own type is not named here, so that this package's
 * types compile without `@types/pg`.
 */
export interface PostgresDriverOptions {
  connectionString?: string | undefined;
  host?: string | undefined;
  port?: number | undefined;
  user?: string | undefined;
  password?: string | (() => string | Promise<string>) | undefined;
  database?: string | undefined;
  ssl?: boolean | object | undefined;
  application_name?: string | undefined;
  options?: string | undefined;
}

/** @internal Where a database is, and how to log in. */
export interface Target {
  /** The servers and the database, without credentials. */
  location: string;
  /** As `location`, which counters pin, but with the database that the driver would fall back to now. */
  fullLocation(): string;
  /** As a store's. Supabase's pooler goes by the user, and Neon's proxy may go by `options`. */
  route: string;
  endpoints: Endpoint[];
  configFor(endpoint: Endpoint): ClientConfig;
  security: Security;
  /** The search path as other tools state it. The driver ignores that, so it can only confirm a schema. */
  statedSchemas: string[];
  /** The parameters of the URL that are for Hapax, not for the driver. */
  query: URLSearchParams;
}

const PORT = 5432;
const OWN_PARAMETERS = ["prefix", "acceptRisk"];
const PLACES = ["host", "port", "user"];
const SCHEMA_NAMES = ["schema", "currentSchema", "search_path", "searchPath", "schema_search_path"];
const FOREIGN = { db: "the database in the URL's path", hostaddr: "host", service: "the host and the database" };
const FINDER_FIX =
  "Name the server before the ?, or give its socket's folder as ?host=/path. To keep to the records in use until now, only leave it out.";

/** @internal */
export function postgresTarget(given: string | PostgresDriverOptions): Target {
  if (typeof given !== "string") {
    checkDriverOptions(given, "pg", [...PLACES, "database", "connectionString"], ["schema"]);
    refuseForeign(given, {
      ...FOREIGN,
      dbname: "database",
      dbName: "database",
      url: "connectionString",
      uri: "connectionString",
    });
    refuseBlanks({ host: given.host, port: given.port, user: given.user, database: given.database });
  }
  const options: PostgresDriverOptions = typeof given === "string" ? { connectionString: given } : given;
  // A pool's `options` hides its password from a spread.
  const { connectionString, ...config } = { ...options, password: options.password } as ClientConfig;
  const { PGHOST, PGPORT, PGDATABASE, PGUSER } = process.env;
  const usual = { host: config.host || PGHOST || "localhost", port: Number(config.port || PGPORT || PORT) };
  const { endpoints, query } =
    connectionString === undefined
      ? { endpoints: [usual], query: new URLSearchParams() }
      : readUrl(connectionString, config, usual);
  const database = config.database || PGDATABASE || config.user || PGUSER || "";
  if ([...query.keys()].some((name) => !OWN_PARAMETERS.includes(name))) checkFitsUrl(config.database);
  const security = takeSecurity(query, config.ssl);
  Object.assign(config, security.config);
  const parameters = [...query];
  const forDriver = new URLSearchParams(parameters.filter(([name]) => !OWN_PARAMETERS.includes(name)));
  const stated = SCHEMA_NAMES.map((name) => query.get(name) ?? Object(options)[name]).find(Boolean);
  const servers = `postgres://${endpoints.map(formatEndpoint).sort().join(",")}`;
  return {
    location: `${servers}/${database}`,
    fullLocation: () => `${servers}/${databaseOf(config)}`,
    route: JSON.stringify([config.user, query.get("options") ?? config.options]),
    endpoints,
    statedSchemas: stated ? String(stated).split(/\s*,\s*/) : [],
    security,
    query: new URLSearchParams(parameters.filter(([name]) => OWN_PARAMETERS.includes(name))),
    configFor(endpoint): ClientConfig {
      if (forDriver.size === 0) return { ...config, ...endpoint };
      // Only from a URL does the driver read parameters in their text form, and that URL then overrules every field.
      const { user, password } = config;
      const fields = Object.entries({ ...endpoint, user, password }).filter(([, value]) => isPlain(value));
      const search = new URLSearchParams([
        ...forDriver,
        ...fields.map(([name, value]): [string, string] => [name, String(value)]),
      ]);
      return { ...config, connectionString: `postgres:///${encodeURI(config.database ?? "")}?${search}` };
    },
  };
}

/** The driver reads the environment as it connects. */
function databaseOf({ database, user }: ClientConfig): string {
  const { PGDATABASE, PGUSER, USER, USERNAME } = process.env;
  return database || PGDATABASE || user || PGUSER || (process.platform === "win32" ? USERNAME : USER) || "";
}

/** The driver ends the name at # or ?, decodes no escape of those, and resolves dots as in a path. */
function checkFitsUrl(database = ""): void {
  if (!/[#?]|(^|\/)\.\.?(\/|$)/.test(database)) return;
  const fix =
    "beside a URL's parameters, pg would cut this name short and reach another database. " +
    "Give the parameters as options of pg, or in the environment, as PGSSLMODE.";
  throw invalidOption("The database", database, fix);
}

function isPlain(value: unknown): boolean {
  return typeof value === "string" || typeof value === "number";
}

/** Puts the URL's login into `config`. What says where the database is must agree, however it is given. */
function readUrl(url: string, config: ClientConfig, usual: Endpoint): Pick<Target, "endpoints" | "query"> {
  const { user, password, endpoints, names, path, query } = parseStoreUrl(url, ["postgres", "postgresql"], usual.port);
  refuseNearMisses("The PostgreSQL URL", query.keys(), [...OWN_NAMES, ...PLACES, "dbname", "database"]);
  refuseForeign(Object.fromEntries(query), FOREIGN);
  refuseFinders("The PostgreSQL URL", query, FINDER_FIX);
  function take(name: string): string | undefined {
    const value = query.get(name);
    query.delete(name);
    return value || undefined;
  }
  config.user = take("user") ?? user ?? config.user;
  config.password = take("password") ?? password ?? config.password;
  config.database = agreed("The database", take("dbname"), path || undefined, config.database);
  if (query.has("database") && query.get("database") !== databaseOf(config)) {
    refuseForeign({ database: true }, { database: "the database in the URL's path" });
  }
  const [hosts, ports] = [take("host")?.split(","), take("port")?.split(",")];
  if (endpoints.length > 1 && hosts) throw invalidUrl(url, "list the hosts, or give ?host=, not both.");
  const count = hosts?.length ?? endpoints.length;
  if (hosts?.includes("")) throw invalidUrl(url, "its list of hosts has an empty one. Name each.");
  if (ports && ports.length !== 1 && ports.length !== count)
    throw invalidUrl(url, "give one port, or one for each host.");
  const listed = Array.from({ length: count }, (_, index): Endpoint => {
    const own = endpoints[index] ?? endpoints[0];
    // As in libpq, an empty port in a list is the default.
    const [host, port] = [hosts?.[index], ports && ((ports[index] ?? ports[0]) || String(usual.port))];
    if (port && !(/^[1-9]\d*$/.test(port) && Number(port) <= 65535))
      throw invalidUrl(url, "give a port from 1 to 65535.");
    // Tools that demand a host in the URL take a stand-in there, and the socket's folder as a parameter.
    const isStandIn = !names.host || host?.startsWith("/");
    agreed("The host", host, isStandIn ? undefined : own.host, config.host);
    agreed<unknown>("The port", port, names.port ? own.port : undefined, config.port);
    return { host: host ?? (names.host ? own.host : usual.host), port: Number(port ?? own.port) };
  });
  return { endpoints: listed, query };
}
