// Where an etcd, ZooKeeper or Consul cluster is, from a URL or from options.
import type { ConnectionOptions } from "node:tls";
import { HapaxError } from "../../errors.js";
import { checkOptionNames, invalidOption } from "../../options.js";
import type { Store } from "../../records/store.js";
import { show } from "../../text.js";
import { type AcceptedRisks, acceptedChanges, acceptsRisk, type RiskOption } from "../shared/durability.js";
import { keyPrefix, locationOf, type PrefixOption } from "../shared/prefix.js";
import { settingsOf } from "../shared/settings.js";
import { readTlsFiles, type TlsFiles } from "../shared/tls-files.js";
import { agreed, type Endpoint, formatEndpoints, invalidUrl, parseStoreUrl, toEndpoints } from "../shared/url.js";

export interface ClusterOptions {
  /** Each is `host` or `host:port`. A call goes to the next when one is down. */
  endpoints: readonly string[];
  /** The folder in which the folder `hapax` is kept, such as `apps/shop`. Default: the root. */
  path?: string;
  /** `true`, or options of `tls.connect`, such as `ca`, `cert` and `key`. */
  tls?: boolean | ConnectionOptions;
}

export interface Login {
  user?: string;
  password?: string;
}

export interface ClusterEngine {
  /** With an "s" added, the scheme for TLS. */
  scheme: string;
  defaultPort: number;
  /** Its own options, all text. A URL gives `user` and `password` before the host, and the others in its query. */
  settings: readonly string[];
}

export type ClusterStoreOptions = PrefixOption & RiskOption;

/** What a URL and the options both give. */
interface Given {
  hosts: Partial<Endpoint>[];
  path: string;
  settings: Record<string, string | undefined>;
  /** Undefined without TLS. */
  tls: ConnectionOptions | undefined;
  tlsFiles?: TlsFiles;
  query?: URLSearchParams;
}

export interface Cluster {
  endpoints: readonly Endpoint[];
  /** The folder of all records, with no slash at either end. */
  root: string;
  prefix: string;
  settings: Given["settings"];
  acceptRisk: AcceptedRisks;
  /** Undefined without TLS. Files are read anew at each call, so that renewed certificates are picked up. */
  readTls(): Promise<ConnectionOptions | undefined>;
  description: Pick<Store, "location" | "acceptedChanges"> & { givenSettings(): string };
}

const OPTIONS = ["prefix", "acceptRisk"];
const TLS_NAMES = ["ca", "cert", "key", "servername"];

export function toCluster(
  engine: ClusterEngine,
  target: string | ClusterOptions,
  options: ClusterStoreOptions,
): Cluster {
  checkOptionNames(`${engine.scheme}Store`, options, OPTIONS);
  const given = typeof target === "object" ? fromOptions(engine, target) : fromUrl(engine, target);
  const { settings, tls, tlsFiles = {}, query } = given;
  if ((settings.user === undefined) !== (settings.password === undefined)) {
    throw new HapaxError("INVALID_OPTION", `${engine.scheme}Store needs both a user and a password, or neither.`);
  }
  const endpoints = toEndpoints(given.hosts, { port: engine.defaultPort });
  const root = toRoot(given.path);
  const [prefix, acceptRisk] = [keyPrefix(options.prefix, query), acceptsRisk(options.acceptRisk, query)];
  const place = `${engine.scheme}://${formatEndpoints(endpoints)}, folder ${root}`;
  const datacenter = agreed("dc", settings.dc) ? `datacenter ${settings.dc}` : "the agent's datacenter";
  const description = {
    location: locationOf(engine.settings.includes("dc") ? `${place}, ${datacenter}` : place, prefix),
    givenSettings: settingsOf(target, options),
    acceptedChanges: acceptedChanges(acceptRisk),
  };
  const readTls = async () => tls && { ...tls, ...(await readTlsFiles(tlsFiles)) };
  return { endpoints, root, prefix, settings, acceptRisk, readTls, description };
}

export function describeLogin({ user }: Login): string {
  return user === undefined ? "a client with no user" : `the user ${show(user)}`;
}

function fromUrl({ scheme, settings }: ClusterEngine, text: string): Given {
  const { hosts, path, query, user, password, ...url } = parseStoreUrl(text, [scheme, `${scheme}s`]);
  const isSecure = url.scheme !== scheme;
  const ownNames = settings.filter((name) => name !== "user" && name !== "password");
  if (!isSecure && TLS_NAMES.some((name) => query.has(name))) {
    throw invalidUrl(text, `it has TLS options, so start it with ${scheme}s://.`);
  }
  if ((user ?? password) !== undefined && !settings.includes("user")) {
    throw invalidUrl(text, `it takes no user or password. Its query may have ${ownNames.join(", ")}.`);
  }
  checkOptionNames(`A ${scheme}:// URL`, Object.fromEntries(query), [...ownNames, ...TLS_NAMES, ...OPTIONS]);
  const repeated = [...query.keys()].find((name) => query.getAll(name).length > 1);
  if (repeated !== undefined) throw invalidUrl(text, `it gives ${show(repeated)} twice. Give it once.`);
  const { ca, cert, key, servername, ...own } = Object.fromEntries(query);
  const tls = isSecure ? { servername } : undefined;
  return { hosts, path, settings: { ...own, user, password }, tls, tlsFiles: { ca, cert, key }, query };
}

function fromOptions({ scheme, settings }: ClusterEngine, options: ClusterOptions): Given {
  checkOptionNames(`${scheme}Store`, options, ["endpoints", "path", "tls", ...settings]);
  const { endpoints, path = "", tls = false, ...own } = options;
  const isEndpoint = (text: unknown): boolean => typeof text === "string" && /^[^/?#@,]+$/.test(text);
  if (!Array.isArray(endpoints) || endpoints.length === 0 || !endpoints.every(isEndpoint)) {
    throw new HapaxError("INVALID_OPTION", 'endpoints must be a list of "host" or "host:port", with no scheme.');
  }
  if (typeof tls !== "boolean" && (typeof tls !== "object" || tls === null)) {
    throw new HapaxError("INVALID_OPTION", "tls must be true, false or an object with options of tls.connect.");
  }
  for (const [name, value] of Object.entries({ path, ...own })) {
    if (value === undefined || typeof value === "string") continue;
    throw new HapaxError("INVALID_OPTION", `${name} is of type ${typeof value}: give text.`);
  }
  const { hosts } = parseStoreUrl(`${scheme}://${endpoints.join(",")}`, [scheme]);
  return { hosts, path, settings: own, tls: tls === true ? {} : tls || undefined };
}

function toRoot(path: string): string {
  const folders = path.split("/").filter(Boolean);
  if (!folders.every((folder) => /^(?!\.\.?$)[\w.:-]+$/.test(folder))) {
    throw invalidOption("The store's path", path, "name each folder with A-Z, a-z, 0-9, _ . : and -.");
  }
  return [...folders, "hapax"].join("/");
}
