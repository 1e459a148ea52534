// The settings that a flag or a variable can give.

// Apart from the schema, so that the command shows its flags without loading that.
export const LOG_LEVELS = ["debug", "info", "warn", "error", "silent"] as const;

export interface Flag {
  /** As commander takes it. A list, marked `...`, may also be given by repeating the flag, or with commas. */
  usage: string;
  help: string;
}

/** By setting. */
export const FLAGS: Readonly<Record<string, Flag>> = {
  store: { usage: "--store <url>", help: "the store (default: a SQLite file, for this machine only)" },
  witness: { usage: "--witness <url>", help: "a second store, so that either may lose writes" },
  acknowledge: { usage: "--acknowledge <finding...>", help: "do not report the findings of these names" },
  host: { usage: "--host <address>", help: "the address to listen on (default: 127.0.0.1)" },
  port: { usage: "--port <n>", help: "the port for HTTP (default: 4272)" },
  respPort: { usage: "--resp-port <n>", help: "also serve the Redis protocol, on this port" },
  compat: { usage: "--compat <system...>", help: "also serve the routes of leaf or tinyid" },
  thriftPort: { usage: "--thrift-port <n>", help: "also serve Twitter's Snowflake service, on this port" },
  noeqPort: { usage: "--noeq-port <n>", help: "also serve noeqd's protocol, on this port" },
  compatGenerator: {
    usage: "--compat-generator <name>",
    help: "the snowflake generator for Leaf, Thrift and noeqd (default: compat)",
  },
  tlsCert: { usage: "--tls-cert <file>", help: "a certificate in PEM, for TLS on every port" },
  tlsKey: { usage: "--tls-key <file>", help: "its private key in PEM" },
  allowAnonymous: { usage: "--allow-anonymous", help: "let callers without a token issue, on any address" },
  allowedOrigins: { usage: "--allow-origin <origin...>", help: "let pages of these origins call" },
  allowedHosts: { usage: "--allow-host <name...>", help: "host names that callers without a token may use" },
  logLevel: { usage: "--log-level <level>", help: `${LOG_LEVELS.join(", ")} (default: info)` },
};

export function nameOf({ usage }: Flag): string {
  return usage.split(" ")[0] as string;
}

export function variableOf(flag: Flag): string {
  return `HAPAX_${nameOf(flag).slice(2).toUpperCase().replaceAll("-", "_")}`;
}
