import { HapaxError } from "../../errors.js";
import { invalidOption, toInteger } from "../../options.js";
import { show } from "../../text.js";
import { redactUrl } from "./redact.js";

export interface Endpoint {
  /** An IPv6 address has no brackets. */
  host: string;
  port: number;
  /** The name to look for in its certificate, if that is not the host. */
  servername?: string;
}

/** The parts of `scheme://user:password@a:1,b:2/path?query`, with percent escapes decoded. */
export interface StoreUrl {
  /** In lower case. */
  scheme: string;
  user: string | undefined;
  password: string | undefined;
  /** At least one, with only what the URL states. */
  hosts: Partial<Endpoint>[];
  /** Without its first slash. */
  path: string;
  query: URLSearchParams;
}

const URL_PARTS = /^([a-z][a-z\d+.-]*):\/\/(?:([^/?#]*)@)?([^/?#@]*)(?:\/([^?#@]*))?(?:\?([^#]*))?$/i;
/** Only a socket's path may have a `=`. A location would otherwise show JDBC's `(host=a,password=b)`. */
const ENDPOINT = /^(?:\[([\da-f:.]+)\]|(%2f[^\s:[\]]*|[^\s:[\]=]*))(?::(\d{1,5}))?$/i;
const ESCAPE_FIX =
  "write it as scheme://user:password@host:port/path, with any of % / ? # @ in a part percent-encoded.";

const PRISMA_FIX = "it leads to Prisma's HTTP service. Give the database's direct URL, which starts with postgres://.";

/** The parameters that decide, on some engine, which records are reached. */
const DECISIVE = /^(prefix|schema|db(name)?|host|port|user(name)?|(unix_?)?socket(path)?|dc|acceptRisk)$/i;
/** A parameter that a wrong or escaped separator has made part of the path, or of another's value. */
const SWALLOWED =
  /(?:^|[?&;,#/\s])(prefix|schema|dbname|acceptRisk|password|tls|(?:use)?ssl|ssl[-_]?(?:mode|accept|ca|rootcert))=/i;

export function invalidUrl(url: string, fix: string): HapaxError {
  return new HapaxError("INVALID_OPTION", `The store URL is "${redactUrl(url)}": ${fix}`);
}

/** As Rails, SQLAlchemy and JDBC write them: `mysql2://`, `postgresql+psycopg://`, `jdbc:mysql://`. */
export function withPlainScheme(url: string): string {
  return url
    .replace(/^jdbc:(?=(postgresql|mysql|mariadb):\/\/)/i, "")
    .replace(/^(postgres|postgresql|mysql|mariadb)\+\w+:/i, "$1:")
    .replace(/^(mysql2|trilogy):/i, "mysql:")
    .replace(/^(postgis|cockroachdb):/i, "postgres:");
}

/** The platform's `URL` refuses several endpoints, and its errors carry the password. */
export function parseStoreUrl(given: string, schemes: readonly string[]): StoreUrl {
  if (typeof given !== "string") throw invalidUrl(typeof given, `give text that starts with ${schemes[0]}://.`);
  const url = withPlainScheme(given);
  if (/^prisma(\+postgres)?:/i.test(url)) throw invalidUrl(url, PRISMA_FIX);
  const scheme = schemes.find((known) => url.toLowerCase().startsWith(`${known}://`));
  if (scheme === undefined)
    throw invalidUrl(url, `start it with ${schemes.map((known) => `${known}://`).join(" or ")}.`);
  const [whole, , credentials = "", hosts = "", path = "", search] = URL_PARTS.exec(url) ?? [];
  const query = new URLSearchParams(search);
  if (whole === undefined || [...query.keys()].some((name) => name.includes("@"))) throw invalidUrl(url, ESCAPE_FIX);

  function decode(part: string): string {
    try {
      return decodeURIComponent(part);
    } catch {
      throw invalidUrl(url, ESCAPE_FIX);
    }
  }
  function toHost(text: string): Partial<Endpoint> {
    const [matched, address, name = "", digits] = ENDPOINT.exec(text) ?? [];
    const port = digits === undefined ? undefined : Number(digits);
    if (matched === undefined || port === 0 || Number(port) > 65535 || (text === "" && hosts !== "")) {
      throw invalidUrl(url, "write each endpoint as host or host:port, with a port from 1 to 65535.");
    }
    return { host: address ?? (decode(name) || undefined), port };
  }
  if (/\p{Cc}/u.test(decode(path))) throw invalidUrl(url, "its path has a control character. Remove it.");
  checkParameters(url, decode(path), search ?? "");
  const [user = "", ...password] = credentials.split(":");
  return {
    scheme,
    user: decode(user) || undefined,
    password: decode(password.join(":")) || undefined,
    hosts: hosts.split(",").map(toHost),
    path: decode(path),
    query,
  };
}

function checkParameters(url: string, path: string, search: string): void {
  const query = new URLSearchParams(search);
  const values = [...query].filter(([name]) => !/password|token/i.test(name)).map(([, value]) => value);
  const swallowed = [path, ...values].map((text) => SWALLOWED.exec(text)?.[1]).find(Boolean);
  if (swallowed) {
    throw invalidUrl(
      url,
      `${swallowed}= is not read as a parameter. Put a plain ? before the first, and & before others.`,
    );
  }
  for (const [name, value] of [...query].filter(([name]) => DECISIVE.test(name))) {
    if (value !== query.get(name)) throw invalidUrl(url, `it gives ${show(name)} twice. Give it once.`);
    if (value === "") throw invalidUrl(url, `its ${name} is empty. Give it a value, or leave it out.`);
    if (value.includes("\ufffd")) throw invalidUrl(url, `its ${name} has an escape that is not UTF-8.`);
  }
  const [, withPlus] = /(?:^|&)(schema|dbname)=[^&]*\+/.exec(search) ?? [];
  if (withPlus)
    throw invalidUrl(url, `a + in its ${withPlus} has two readings. Write %20 for a space, or %2B for a plus.`);
}

/** The value of a setting that can be given in several ways, which must then agree. */
export function agreed<Value>(what: string, ...given: (Value | null | undefined)[]): Value | undefined {
  const [first, ...others] = given.filter((value) => value !== undefined && value !== null);
  // An unset variable makes "" or NaN, which a driver replaces with its default in silence.
  if (first === "" || Number.isNaN(first)) throw invalidOption(what, first, "give it a value, or leave it out.");
  const other = others.find((value) => String(value) !== String(first));
  if (other === undefined) return first;
  throw invalidOption(what, first, `it is also given as ${show(other)}. Give only one.`);
}

/** Completes a URL's hosts with the driver's `options`, which must agree with them, and then with what is `usual`. */
export function toEndpoints(
  hosts: Partial<Endpoint>[],
  usual: { host?: string | undefined; port: number | string },
  options: Partial<Endpoint> = {},
): Endpoint[] {
  return hosts.map(({ host, port }) => ({
    host: agreed("The host", host, options.host) ?? (usual.host || "localhost"),
    port: toInteger("The port", agreed("The port", port, options.port) ?? usual.port, 1, 65_535),
  }));
}

/** In a fixed order, as locations have them. */
export function formatEndpoints(endpoints: readonly Endpoint[]): string {
  return endpoints.map(formatEndpoint).sort().join(",");
}

/** `host:port`, as URLs and messages write it. */
export function formatEndpoint({ host, port }: Endpoint): string {
  return host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
}
