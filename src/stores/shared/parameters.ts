// An application's URL is written for its own driver or ORM, and each of those spells a parameter in its own way.
import { show, suggest } from "../../text.js";
import { invalidUrl } from "./url.js";

/** By their names as plain words, and under the first name where a parameter has several. */
export type Parameters = Record<string, string | undefined>;

/** From Prisma, Rails, JDBC, SQLAlchemy, MySQL's client, redis-py and Go's drivers. */
const OTHER_NAMES: Record<string, string[]> = {
  user: ["username"],
  socket: ["socketpath", "unixsocket"],
  schema: ["currentschema", "searchpath", "schemasearchpath"],
  sslrootcert: ["sslca", "cacert", "sslcacerts", "serversslcert"],
  sslcert: ["sslcertfile", "cert"],
  sslkey: ["sslkeyfile", "key"],
  sslminprotocolversion: ["tlsversion", "tlsversions", "enabledtlsprotocols"],
};

/** Another tool's pool, timeouts, text and statements. Without those that start with ssl, Hapax checks as much or more. */
const PASSED_OVER = new RegExp(
  [
    "pool|timeout|keepalive|connect(ion|retr)|retr(y|ies)|lifetime|idle|cache|prepare|prepstmt|batch|fetchsize",
    "encoding|charset|characterset|collation|unicode|timezone|datetime|tinyint|multi(quer|statement)",
    "^(pgbouncer|supa|reconnect|autoreconnect|reapingfrequency|advisorylocks|connmaxage|healthcheckinterval)$",
    "^(targetsessionattrs|targetservertype|loadbalancehosts|fallbackapplicationname|clientname|stringtype|protocol)$",
    "^(sqlmode|strict|autocommit|parsetime|loc|interpolateparams|decoderesponses|compress|usecompression)$",
    "^(datestrings|supportbignumbers|bignumberstrings|decimalnumbers|queuelimit|createdatabaseifnotexist)$",
    "^ssl(sni|certmode|compression|maxprotocolversion)$",
  ].join("|"),
);

/** `sslMode`, `ssl-mode` and `ssl_mode` are one word. */
export function plainWord(text: string): string {
  return text.toLowerCase().replace(/[-_]/g, "");
}

/**
 * Gives the parameters that an engine `reads`, and leaves Hapax's `own` to the caller. One that is not known is refused,
 * since it may say where the records are, or ask for TLS.
 */
export function readParameters(
  url: string,
  query: URLSearchParams,
  reads: readonly string[],
  own: readonly string[],
): Parameters {
  const parameters: Parameters = {};
  for (const given of query.keys()) {
    if (own.includes(given)) continue;
    const word = plainWord(given);
    const name = Object.keys(OTHER_NAMES).find((first) => OTHER_NAMES[first]?.includes(word)) ?? word;
    if (reads.includes(name)) {
      // As in every driver, the last of one spelling counts.
      const value = query.getAll(given).findLast(Boolean) ?? "";
      if ((parameters[name] ?? value) !== value) throw invalidUrl(url, `it gives ${name} under two names. Keep one.`);
      parameters[name] = value;
    } else if (!PASSED_OVER.test(word)) {
      const hint = suggest(given, [...own, ...reads]);
      throw invalidUrl(
        url,
        `Hapax does not read its ${show(given)}. Leave it out, unless the place or TLS depends on it.${hint}`,
      );
    }
  }
  return parameters;
}
