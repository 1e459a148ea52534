// The settings that a flag or a variable can give.
import { LOG_LEVELS } from "./log-levels.js";
import type { Settings } from "./schema.js";

export interface Flag {
  setting: keyof Settings;
  /** As commander takes it. Its variable is its name in capitals, after HAPAX_. */
  usage: string;
  help: string;
  /** A list is given by repeating the flag, or with commas. */
  type?: "list" | "switch";
}

export const FLAGS: readonly Flag[] = [
  { setting: "store", usage: "--store <url>", help: "the store (default: a SQLite file, for this machine only)" },
  { setting: "witness", usage: "--witness <url>", help: "a second store, so that either may lose writes" },
  {
    setting: "acknowledge",
    usage: "--acknowledge <finding>",
    help: "do not report the finding of this name; may be repeated",
    type: "list",
  },
  { setting: "host", usage: "--host <address>", help: "the address to listen on (default: 127.0.0.1)" },
  { setting: "port", usage: "--port <n>", help: "the port for HTTP (default: 4272)" },
  { setting: "respPort", usage: "--resp-port <n>", help: "also serve the Redis protocol, on this port" },
  {
    setting: "compat",
    usage: "--compat <system>",
    help: "also serve the routes of leaf or tinyid; may be repeated",
    type: "list",
  },
  { setting: "thriftPort", usage: "--thrift-port <n>", help: "also serve Twitter's Snowflake service, on this port" },
  { setting: "noeqPort", usage: "--noeq-port <n>", help: "also serve noeqd's protocol, on this port" },
  {
    setting: "compatGenerator",
    usage: "--compat-generator <name>",
    help: "the snowflake generator for Leaf, Thrift and noeqd (default: compat)",
  },
  { setting: "tlsCert", usage: "--tls-cert <file>", help: "a certificate in PEM, for TLS on every port" },
  { setting: "tlsKey", usage: "--tls-key <file>", help: "its private key in PEM" },
  {
    setting: "allowAnonymous",
    usage: "--allow-anonymous",
    help: "let callers without a token issue, on any address",
    type: "switch",
  },
  {
    setting: "allowedOrigins",
    usage: "--allow-origin <origin>",
    help: "let pages of this origin call; may be repeated",
    type: "list",
  },
  {
    setting: "allowedHosts",
    usage: "--allow-host <name>",
    help: "a host name that callers without a token may use; may be repeated",
    type: "list",
  },
  { setting: "logLevel", usage: "--log-level <level>", help: `${LOG_LEVELS.join(", ")} (default: info)` },
];

export function nameOf({ usage }: Flag): string {
  return usage.split(" ")[0] as string;
}

export function variableOf(flag: Flag): string {
  return `HAPAX_${nameOf(flag).slice(2).toUpperCase().replaceAll("-", "_")}`;
}
