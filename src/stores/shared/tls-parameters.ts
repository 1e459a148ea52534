// What a URL asks of TLS, in the words of libpq, MySQL's client, Prisma, Rails, JDBC, redis-py and Go's drivers.
import type { ConnectionOptions } from "node:tls";
import { HapaxError } from "../../errors.js";
import { invalidOption } from "../../options.js";
import { type Parameters, plainWord } from "./parameters.js";
import type { TlsFiles } from "./tls-files.js";

/**
 * Of several that a URL states, the latest in this list counts. `prefer`, `require` and `on` do not say what to check,
 * so each engine reads them as its driver does. The last three check nothing, the authority, and the host's name too.
 */
const LEVELS = ["off", "prefer", "require", "on", "unchecked", "authority", "name"] as const;
export type TlsLevel = (typeof LEVELS)[number];

export interface UrlTls {
  level: TlsLevel | undefined;
  files: TlsFiles;
  options: Pick<ConnectionOptions, "passphrase" | "minVersion">;
}

type Words = Record<string, TlsLevel | undefined>;

const MODES: Words = {
  ...{ disable: "off", disabled: "off", allow: "prefer", prefer: "prefer", preferred: "prefer" },
  ...{ require: "require", required: "require", noverify: "unchecked", skipverify: "unchecked", trust: "unchecked" },
  ...{ verifyca: "authority", verifyfull: "name", verifyidentity: "name" },
};
const flag = (yes: TlsLevel, no?: TlsLevel): Words => ({ true: yes, yes, 1: yes, false: no, no, 0: no });

const STATEMENTS: Record<string, Words> = {
  sslmode: MODES,
  ssl: { ...flag("on", "off"), ...MODES },
  tls: { ...flag("on", "off"), ...MODES },
  sslaccept: { strict: "name", acceptinvalidcerts: "unchecked" },
  usessl: { ...flag("require", "off"), prefer: "prefer" },
  requiressl: flag("require"),
  verifyservercertificate: flag("authority"),
  trustservercertificate: flag("unchecked"),
  sslverify: flag("name"),
  sslverifycert: flag("authority"),
  sslverifyidentity: flag("name"),
  sslcheckhostname: flag("name"),
  sslcertreqs: { none: "unchecked", certnone: "unchecked", required: "on", certrequired: "on" },
  sslfactory: {
    "org.postgresql.ssl.nonvalidatingfactory": "unchecked",
    "org.postgresql.ssl.defaultjavasslfactory": undefined,
    "org.postgresql.ssl.libpqfactory": undefined,
  },
};

const FILES = { ca: "sslrootcert", cert: "sslcert", key: "sslkey", pfx: "sslidentity", crl: "sslcrl" };

export const TLS_PARAMETERS = [
  ...Object.keys(STATEMENTS),
  ...Object.values(FILES),
  "sslpassword",
  "sslminprotocolversion",
];

export function readTls(parameters: Parameters): UrlTls {
  const stated = Object.entries(STATEMENTS).flatMap(([name, words]) => {
    const value = parameters[name];
    if (value === undefined) return [];
    if (Object.hasOwn(words, plainWord(value))) return words[plainWord(value)] ?? [];
    const listed = "true" in words ? "true, false" : Object.keys(words).join(", ");
    const choices = name === "sslmode" ? "disable, require, verify-ca, verify-full" : listed;
    throw invalidOption(`The URL's ${name}`, value.slice(0, 50).replace(/\{.*/s, "{..."), `choose one of ${choices}.`);
  });
  const { sslrootcert, sslcert, sslkey, sslpassword: passphrase, sslminprotocolversion: minVersion } = parameters;
  // A client's certificate is of no use without its key. Prisma's sslcert, which comes with none, is the authority.
  const paths: Parameters =
    (sslkey ?? sslrootcert) === undefined ? { ...parameters, sslrootcert: sslcert, sslcert: undefined } : parameters;
  const files: TlsFiles = Object.fromEntries(
    Object.entries(FILES).flatMap(([file, name]) => (paths[name] === undefined ? [] : [[file, paths[name]]])),
  );
  const level = LEVELS.findLast((each) => stated.includes(each));
  if (stated.includes("off") && (level !== "off" || Object.keys(files).length > 0)) {
    throw new HapaxError("INVALID_OPTION", "The URL has settings for TLS, and turns TLS off. Keep one of the two.");
  }
  // Node starts at TLS 1.2 by itself.
  return {
    level,
    files,
    options: { ...(passphrase && { passphrase }), ...(minVersion === "TLSv1.3" && { minVersion }) },
  };
}

/** Options of `tls.connect`. Every level but these two checks all. */
export function checksFor(level: TlsLevel | undefined): ConnectionOptions {
  if (level === "unchecked") return { rejectUnauthorized: false };
  return { rejectUnauthorized: true, ...(level === "authority" && { checkServerIdentity: () => undefined }) };
}
