import type { RedisClientOptions } from "redis";
import { invalidOption, toChoice, toInteger } from "../../options.js";
import { checkDriverNames, checkSocketPath, toDriverOptions } from "../shared/driver-options.js";
import { readParameters } from "../shared/parameters.js";
import type { TlsFiles } from "../shared/tls-files.js";
import { checksFor, readTls, TLS_PARAMETERS } from "../shared/tls-parameters.js";
import { agreed, type Endpoint, formatEndpoints, invalidUrl, parseStoreUrl, toEndpoints } from "../shared/url.js";

/** The options of the `redis` package that say where a server is and how to log in. The rest have no effect. */
export type RedisDriverOptions = Pick<
  RedisClientOptions,
  "url" | "socket" | "username" | "password" | "credentialsProvider" | "database" | "name"
>;

export interface RedisTarget {
  location: string;
  endpoints: Endpoint[];
  driver: Omit<RedisDriverOptions, "url">;
  tlsFiles: TlsFiles;
  query: URLSearchParams;
}

const PARAMETERS = ["user", "password", "db", "family", ...TLS_PARAMETERS];
const DRIVER_OPTIONS =
  `url socket username password database credentialsProvider name RESP unstableResp3 modules functions
  scripts commandOptions commandsQueueMaxLength disableOfflineQueue readonly pingInterval clientSideCache emitInvalidate
  disableClientInfo clientInfoTag maintNotifications maintEndpointType maintRelaxedCommandTimeout
  maintRelaxedSocketTimeout`.split(/\s+/);
/** The driver's, and those of Node's `net.connect` and `tls.connect`. */
const SOCKET_OPTIONS = `host port path tls family connectTimeout socketTimeout reconnectStrategy timeout signal noDelay
  keepAlive keepAliveInitialDelay localAddress localPort lookup hints autoSelectFamily autoSelectFamilyAttemptTimeout
  servername ca cert key pfx crl passphrase rejectUnauthorized requestCert checkServerIdentity secureContext secureOptions
  secureProtocol minVersion maxVersion ciphers sigalgs ecdhCurve ALPNProtocols pskCallback session`.split(/\s+/);

/** `own` are the parameters that the URL may have besides the connection's. */
export function redisTarget(given: string | RedisDriverOptions, own: readonly string[]): RedisTarget {
  const options = toDriverOptions(given, "redis", DRIVER_OPTIONS);
  checkDriverNames(Object(options.socket), "redis, under socket", SOCKET_OPTIONS);
  const { host, port, path: socketPath, tls: wantsTls } = Object(options.socket);
  checkSocketPath("socket.path", socketPath);
  if (socketPath && options.url) throw invalidOption("socket.path", socketPath, "a url is also given. Give only one.");
  const { url = wantsTls ? "rediss://" : "redis://", credentialsProvider, name } = options;
  const { scheme, user, password, hosts, path, query } = parseStoreUrl(url, ["redis", "rediss", "valkey", "valkeys"]);
  const parameters = readParameters(url, query, PARAMETERS, own);
  const endpoints = toEndpoints(hosts, { port: 6379 }, { host, port });
  const number = agreed<string | number>("The database", path || undefined, parameters.db, options.database);
  const database = toInteger("The number of a database", number ?? 0, 0, 999_999_999);

  const { level, files: tlsFiles, options: tlsOptions } = readTls(parameters);
  const isSecure = scheme === "rediss" || scheme === "valkeys";
  if (isSecure && level === "off") throw invalidUrl(url, "its scheme asks for TLS, and a parameter turns that off.");
  const tls = isSecure || (level ?? "off") !== "off";
  if (!tls && (wantsTls || Object.keys(tlsFiles).length > 0)) {
    throw invalidUrl(url, `it has settings for TLS, so start it with ${scheme}s://.`);
  }
  const socket = {
    ...(parameters.family !== undefined && { family: Number(toChoice("family", parameters.family, ["0", "4", "6"])) }),
    ...(tls && { ...tlsOptions, ...(level && checksFor(level)) }),
    ...options.socket,
    tls,
  } as RedisDriverOptions["socket"];
  return {
    location: `redis://${socketPath ?? formatEndpoints(endpoints)}/${database}`,
    endpoints,
    tlsFiles,
    query,
    driver: {
      socket,
      username: agreed("The user", user, parameters.user) ?? options.username,
      password: password ?? parameters.password ?? options.password,
      credentialsProvider,
      database,
      name,
    },
  };
}
