import type { ClientConfig } from "pg";
import { toDriverOptions } from "../shared/driver-options.js";
import { type Parameters, readParameters } from "../shared/parameters.js";
import { agreed, type Endpoint, formatEndpoints, invalidUrl, parseStoreUrl, toEndpoints } from "../shared/url.js";
import { readSecurity, SECURITY_PARAMETERS, type Security } from "./security.js";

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
  /** Never with a URL, in which the driver would read `30s` as 30 ms, and cut a name short at `#`. */
  driver: ClientConfig;
  security: Security;
  /** The search path as other tools state it. The driver ignores that, so it can only confirm a schema. */
  statedSchemas: string[];
  query: URLSearchParams;
}

const PARAMETERS = ["host", "port", "user", "password", "dbname", "schema", "options", "applicationname"];
/** Those of a client, and then of a pool. */
const DRIVER_OPTIONS =
  `connectionString host port user database password ssl sslnegotiation enableChannelBinding options
  application_name fallback_application_name client_encoding binary types stream connection keepAlive pipeline Promise
  keepAliveInitialDelayMillis connectionTimeoutMillis statement_timeout query_timeout lock_timeout scramMaxIterations
  idle_in_transaction_session_timeout max min poolSize maxUses maxLifetimeSeconds idleTimeoutMillis allowExitOnIdle
  Client log verify onConnect`.split(/\s+/);

/** @internal */
export function postgresTarget(given: string | PostgresDriverOptions): Target {
  const options = toDriverOptions(given, "pg", DRIVER_OPTIONS);
  const { connectionString: url = "postgres://", ...config } = options as ClientConfig;
  const { user, password, hosts, path, query } = parseStoreUrl(url, ["postgres", "postgresql"]);
  const parameters = readParameters(url, query, [...PARAMETERS, ...SECURITY_PARAMETERS], ["prefix", "acceptRisk"]);
  const { PGHOST, PGPORT, PGDATABASE, PGUSER } = process.env;
  const endpoints = toEndpoints(withListed(url, hosts, parameters), { host: PGHOST, port: PGPORT || 5432 }, config);
  const security = readSecurity(parameters, config.ssl);
  const driver: ClientConfig = {
    ...config,
    user: parameters.user ?? user ?? agreed("The user", config.user),
    // A pool's `options` hides its password from a spread.
    password: parameters.password || (password ?? options.password),
    database: agreed("The database", parameters.dbname, path || undefined, config.database),
    options: parameters.options ?? config.options,
    application_name: parameters.applicationname ?? config.application_name,
    ...security.config,
  };
  const servers = `postgres://${formatEndpoints(endpoints)}`;
  return {
    location: `${servers}/${driver.database || PGDATABASE || driver.user || PGUSER || ""}`,
    fullLocation: () => `${servers}/${databaseOf(driver)}`,
    route: JSON.stringify([driver.user, driver.options]),
    endpoints,
    driver,
    security,
    statedSchemas: parameters.schema ? parameters.schema.split(/\s*,\s*/) : [],
    query,
  };
}

/** The driver reads the environment as it connects. */
function databaseOf({ database, user }: ClientConfig): string {
  const { PGDATABASE, PGUSER, USER, USERNAME } = process.env;
  return database || PGDATABASE || user || PGUSER || (process.platform === "win32" ? USERNAME : USER) || "";
}

/** A URL's hosts, with those that libpq lists as `?host=a,b&port=1,2`. */
function withListed(url: string, hosts: Partial<Endpoint>[], parameters: Parameters): Partial<Endpoint>[] {
  const [names, ports] = [parameters.host?.split(","), parameters.port?.split(",")];
  if (hosts.length > 1 && names) throw invalidUrl(url, "list the hosts, or give ?host=, not both.");
  if (names?.includes("")) throw invalidUrl(url, "its list of hosts has an empty one. Name each.");
  const { length } = names ?? hosts;
  if (ports && ports.length !== 1 && ports.length !== length)
    throw invalidUrl(url, "give one port, or one for each host.");
  return Array.from({ length }, (_, index) => {
    const own = hosts[index] ?? hosts[0];
    // An empty port in a list is the default.
    const [name, port] = [names?.[index], (ports?.[index] ?? ports?.[0]) || undefined];
    return {
      // Tools that demand a host in the URL take a stand-in there, and the socket's folder as a parameter.
      host: name?.startsWith("/") ? name : agreed("The host", name, own?.host),
      port: agreed("The port", port === undefined ? port : Number(port), own?.port),
    };
  });
}
