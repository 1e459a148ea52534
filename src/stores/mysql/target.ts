import type { ConnectionOptions } from "mysql2";
import { toChoice } from "../../options.js";
import { checkSocketPath, toDriverOptions } from "../shared/driver-options.js";
import { type Parameters, readParameters } from "../shared/parameters.js";
import type { TlsFiles } from "../shared/tls-files.js";
import { readTls, TLS_PARAMETERS } from "../shared/tls-parameters.js";
import { agreed, type Endpoint, formatEndpoints, invalidUrl, parseStoreUrl, toEndpoints } from "../shared/url.js";

export interface MysqlTarget {
  /** The server, without a database. */
  location: string;
  endpoints: Endpoint[];
  database: string | undefined;
  driver: ConnectionOptions;
  tlsFiles: TlsFiles;
  query: URLSearchParams;
}

const PARAMETERS = [
  "user",
  "password",
  "socket",
  "allowpublickeyretrieval",
  "enablecleartextplugin",
  ...TLS_PARAMETERS,
];

/** Those of a connection, and then of a pool. */
const DRIVER_OPTIONS = `uri host port user database socketPath password password1 password2 password3 passwordSha1 ssl
  allowPublicKeyRetrieval serverPublicKey enableCleartextPlugin insecureAuth authPlugins authSwitchHandler stream isServer
  localAddress connectTimeout connectAttributes enableKeepAlive keepAliveInitialDelay compress flags clientFlags pipelining
  maxAllowedPacket maxPacketSize maxPreparedStatements multipleStatements namedPlaceholders noBackslashEscapes queryFormat
  charset charsetNumber timezone dateStrings decimalNumbers supportBigNumbers bigNumberStrings jsonStrings typeCast
  stringifyObjects nestTables rowsAsArray infileStreamFactory disableEval debug trace gracefulEnd Promise
  pool connectionLimit maxIdle idleTimeout queueLimit resetOnRelease waitForConnections`.split(/\s+/);

/** `own` are the parameters that the URL may have besides the connection's. */
export function mysqlTarget(given: string | ConnectionOptions, own: readonly string[]): MysqlTarget {
  const { uri: url = "mysql://", ...options } = toDriverOptions(given, "mysql2", DRIVER_OPTIONS);
  const { scheme, user, password, hosts, path, query } = parseStoreUrl(url, ["mysql", "mariadb"]);
  const parameters = readParameters(url, query, PARAMETERS, own);
  const endpoints = toEndpoints(hosts, { port: 3306 }, options);
  // Prisma allows the path in parentheses.
  const socketPath = agreed("socketPath", options.socketPath, parameters.socket?.replace(/^\((.*)\)$/, "$1"));
  checkSocketPath("socketPath", socketPath);
  const { ssl, tlsFiles } = readSsl(url, parameters, scheme);
  // As in mysql2, an option overrules the URL.
  const driver: Record<string, unknown> = { ...options, socketPath };
  driver.user ??= agreed("The user", user, parameters.user);
  driver.password ??= parameters.password ?? password;
  driver.ssl ??= ssl;
  for (const name of ["allowPublicKeyRetrieval", "enableCleartextPlugin"]) {
    const value = parameters[name.toLowerCase()]?.toLowerCase();
    if (value !== undefined) driver[name] ??= toChoice(name, value, ["true", "false"]) === "true";
  }
  return {
    location: `mysql://${socketPath ?? formatEndpoints(endpoints)}`,
    endpoints,
    database: agreed("The database", options.database || undefined, path || undefined),
    driver,
    tlsFiles,
    query,
  };
}

/** Without `ssl`, TLS is used if the server offers it, as by MySQL's own client. */
function readSsl(
  url: string,
  parameters: Parameters,
  scheme: string,
): { ssl?: object | string | false; tlsFiles: TlsFiles } {
  const { ssl, usessl, requiressl } = parameters;
  const forDriver = /^(\{|Amazon RDS$)/.test(ssl ?? "") ? ssl : undefined;
  // MariaDB's drivers check the certificate under useSsl. MySQL's do not, and with requireSSL=false only prefer TLS.
  const checksByDefault = scheme === "mariadb" && usessl !== undefined;
  const onlyPrefers = scheme === "mysql" && /^true,false$/i.test(`${usessl},${requiressl}`);
  const inForce = { ...parameters, ssl: forDriver ? undefined : ssl, usessl: onlyPrefers ? "prefer" : usessl };
  const { level: stated, files: tlsFiles, options } = readTls(inForce);
  const hasFiles = Object.keys(tlsFiles).length > 0;
  if (forDriver !== undefined) {
    if (stated !== undefined) throw invalidUrl(url, "give ssl or ssl-mode, not both.");
    if (forDriver.startsWith("{")) return { ssl: { ...options, ...parseSsl(url, forDriver) }, tlsFiles };
    if (hasFiles) throw invalidUrl(url, "give ssl=Amazon RDS or files for TLS, not both.");
    return { ssl: forDriver, tlsFiles };
  }
  if (stated === "off") return { ssl: false, tlsFiles };
  if ((stated ?? "prefer") === "prefer" && !hasFiles && !options.minVersion) return { tlsFiles };
  let level = stated ?? (hasFiles ? "name" : "unchecked");
  // As in MySQL's own client, a given authority is always checked.
  if (level === "prefer" || level === "require")
    level = checksByDefault ? "name" : tlsFiles.ca ? "authority" : "unchecked";
  const verifyIdentity = level === "name" || level === "on";
  return { ssl: { ...options, rejectUnauthorized: level !== "unchecked", verifyIdentity }, tlsFiles };
}

function parseSsl(url: string, text: string): object {
  try {
    return JSON.parse(text);
  } catch {
    throw invalidUrl(url, "its ssl parameter is not JSON. Use ssl-mode and ssl-ca instead.");
  }
}
