// The parameters of a URL that protect the connection. The driver reads only some of libpq's, and drops the rest.
import type { Client, ClientConfig } from "pg";
import { HapaxError } from "../../errors.js";
import { invalidOption, toChoice } from "../../options.js";
import { shutOut } from "../../records/barrier.js";
import type { TlsWays } from "../shared/faults.js";
import type { Parameters } from "../shared/parameters.js";
import type { TlsFiles } from "../shared/tls-files.js";
import { checksFor, readTls, TLS_PARAMETERS, type TlsLevel } from "../shared/tls-parameters.js";

export interface Security {
  /** Options of the driver, which overrule those given beside the URL. */
  config: ClientConfig;
  files: TlsFiles;
  /** The only ways to log in, if the URL limits them: libpq's names, and BOUND. */
  logins?: string[] | undefined;
}

export const TLS_WAYS: TlsWays = {
  authority: "sslrootcert=FILE",
  otherName: "sslmode=verify-ca beside sslrootcert=FILE",
  unchecked: "sslmode=no-verify",
  client: "sslcert=FILE&sslkey=FILE",
  off: "add sslmode=disable to the URL's parameters",
};

export const SECURITY_PARAMETERS = [
  ...TLS_PARAMETERS,
  "channelbinding",
  "requireauth",
  "gssencmode",
  "uselibpqcompat",
  "sslnegotiation",
];

const SCRAM = "scram-sha-256";
const BOUND = "scram-sha-256 with channel binding";
const BINDINGS = ["disable", "prefer", "require"] as const;
const LOGINS = ["password", "md5", SCRAM, "none", "gss", "sspi", "oauth"];

/** `given` is the option `ssl`. */
export function readSecurity(parameters: Parameters, given: ClientConfig["ssl"]): Security {
  const { channelbinding, requireauth, gssencmode, uselibpqcompat, sslnegotiation, sslrootcert } = parameters;
  const binding = toChoice("channel_binding", channelbinding || "disable", BINDINGS);
  const logins = loginsOf(requireauth, binding === "require");
  if (gssencmode === "require") {
    throw invalidOption("gssencmode", "require", "the package pg has no GSSAPI. Use sslmode=verify-full instead.");
  }
  const usesSystem = sslrootcert === "system";
  const { level: stated, files, options } = readTls(inForce(parameters));
  const needsTls = usesSystem || binding === "require" || sslnegotiation === "direct";
  if ((stated === "off" && needsTls) || (stated === "unchecked" && usesSystem)) {
    const fix = "Set sslmode=verify-full, or leave out sslrootcert=system, channel_binding and sslnegotiation.";
    throw new HapaxError("INVALID_OPTION", `The URL asks for more of TLS than its sslmode allows. ${fix}`);
  }
  const config = {
    ...(binding !== "disable" && { enableChannelBinding: true }),
    ...(sslnegotiation && { sslnegotiation }),
  } as ClientConfig;
  if (stated === "off") return { config: { ssl: false }, files: {}, logins };
  const saysNothing = stated === undefined && Object.keys(files).length === 0 && !usesSystem;
  if (saysNothing && (given || process.env.PGSSLMODE || !needsTls)) return { config, files, logins };
  // The driver would drop an authority or a client certificate that is given beside the URL. It hides `key`.
  const { ca, cert, key, pfx, passphrase } = Object(given);
  const level = usesSystem ? "name" : levelOf(stated, uselibpqcompat === "true", Boolean(files.ca ?? ca));
  return {
    config: { ...config, ssl: { ca, cert, key, pfx, passphrase, ...options, ...checksFor(level) } },
    files,
    logins,
  };
}

/** As in the driver, `sslmode` overrules `ssl`, `disable` overrules all, and an empty value says nothing. */
function inForce({ sslmode, ssl, sslrootcert, ...others }: Parameters): Parameters {
  if (sslmode === "disable") return { sslmode };
  const all = { ...others, ...(sslmode ? { sslmode } : { ssl }), ...(sslrootcert !== "system" && { sslrootcert }) };
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value));
}

/** The driver checks everything under `prefer` and `require`, where libpq checks nothing, unless told to be as libpq. */
function levelOf(stated: TlsLevel | undefined, isLibpq: boolean, hasAuthority: boolean): TlsLevel {
  if (stated === "unchecked" || (isLibpq && stated === "prefer")) return "unchecked";
  if (isLibpq && stated === "require") return hasAuthority ? "authority" : "unchecked";
  // Anyone can get a certificate from a public authority, so without a private one only the name proves anything.
  return stated === "authority" && hasAuthority ? "authority" : "name";
}

function loginsOf(required: string | undefined, mustBind: boolean): string[] | undefined {
  if (!required) return mustBind ? [BOUND] : undefined;
  const listed = required.split(",").map((name) => toChoice("require_auth", name.replace(/^!/, ""), LOGINS));
  const allowed = LOGINS.filter((name) => listed.includes(name) !== required.startsWith("!"));
  return [...(mustBind ? [] : allowed), ...(allowed.includes(SCRAM) ? [BOUND] : [])];
}

/** The driver logs in however the server asks. This ends the connection first, before any password is sent. */
export function limitLogins(client: Client, logins: string[]): void {
  const { connection } = client;
  let used = "none";
  function check(login: string, isComplete = true): void {
    if (isComplete) used = login;
    if (logins.includes(login)) return;
    const problem = `The server's way to log in is "${login}", which the URL's channel_binding or require_auth forbids.`;
    const fix = "Channel binding needs TLS, a SCRAM password and a recent pg. Where a pooler lacks it, leave it out.";
    connection.stream.destroy();
    connection.emit("error", shutOut("login", `${problem} ${fix}`));
  }
  connection.prependListener("authenticationCleartextPassword", () => check("password"));
  connection.prependListener("authenticationMD5Password", () => check("md5"));
  const scram = (): string => (Object(client).saslSession?.mechanism === "SCRAM-SHA-256-PLUS" ? BOUND : SCRAM);
  connection.prependListener("authenticationSASLContinue", () => check(scram(), false));
  // Only the last message proves that the server knows the password, and so a SCRAM that is cut short counts as none.
  connection.prependListener("authenticationSASLFinal", () => check(scram()));
  connection.prependOnceListener("readyForQuery", () => check(used));
}
