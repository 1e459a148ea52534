import { isIP } from "node:net";
import type { RedisClientOptions } from "redis";
import { type ErrorCode, HapaxError } from "../../errors.js";
import { untilAborted } from "../shared/abort.js";
import type { KeptConnection } from "../shared/connections.js";
import { loadDriver } from "../shared/driver.js";
import { acceptsRisk, type Risk, type RiskOption } from "../shared/durability.js";
import { type TlsWays, tlsFault } from "../shared/faults.js";
import { Primary } from "../shared/primary.js";
import { redactError } from "../shared/redact.js";
import { readTlsFiles } from "../shared/tls-files.js";
import type { Endpoint } from "../shared/url.js";
import { checkOwner, movedTo } from "./cluster.js";
import { type Send, serverRisks } from "./risks.js";
import type { RedisTarget } from "./target.js";

/** What a store or a counter does on its server. */
export interface RedisUse extends RiskOption {
  key: string;
  /** The commands that it needs, as ACL rules. */
  commands: string;
  /** A command that only reads the key. Default: GET. */
  read?: string[];
  /** Checks the key. */
  audit?(send: Send): Promise<Risk[]>;
}

const TLS_WAYS: TlsWays = {
  authority: "cacert=FILE",
  otherName: "sslmode=verify-ca",
  unchecked: "ssl_cert_reqs=none",
  client: "cert=FILE&key=FILE",
  off: "start the URL with redis://",
};

export function redisServer(target: RedisTarget, use: RedisUse): Primary<Send> {
  return new Primary<Send>({
    location: target.location,
    endpoints: target.endpoints,
    acceptRisk: acceptsRisk(use.acceptRisk, target.query),
    connect: (endpoint, signal, onLost) => connect(target, endpoint, signal, onLost),
    async audit(send) {
      await checkOwner(send, use.read ?? ["GET", use.key]);
      return [...(await serverRisks(send)), ...((await use.audit?.(send)) ?? [])];
    },
    redirect: movedTo,
    explain: (error) => tlsFault(error, target.location, TLS_WAYS) ?? explain(redactError(error), target, use),
  });
}

/** Text that a glob pattern matches as itself. */
export function globLiteral(text: string): string {
  return text.replace(/[\\*?[\]]/g, "\\$&");
}

async function connect(
  { driver, tlsFiles }: RedisTarget,
  { host, port, servername = host }: Endpoint,
  signal: AbortSignal,
  onLost: () => void,
): Promise<KeptConnection<Send>> {
  const { createClient } = await loadDriver("redis", () => import("redis"));
  const files = await readTlsFiles(tlsFiles);
  signal.throwIfAborted();
  // The driver cannot end a socket that is still connecting, but the socket's own signal can.
  const ending = new AbortController();
  const socket = {
    ...(driver.socket?.tls && !isIP(servername) && { servername }),
    ...driver.socket,
    ...files,
    ...(!Object(driver.socket).path && { host, port }),
    signal: ending.signal,
    // A lost connection must fail its call. Only a new connection, audited afresh, may carry the next.
    reconnectStrategy: false,
  } as RedisClientOptions["socket"];
  const client = createClient({
    ...driver,
    socket,
    RESP: 2,
    disableOfflineQueue: true,
    disableClientInfo: true,
    commandOptions: { timeout: undefined },
  });
  client.on("error", onLost).on("end", onLost);
  function destroy(): void {
    if (client.isOpen) client.destroy();
    ending.abort();
  }
  await untilAborted(signal, client.connect()).catch((error) => {
    destroy();
    throw error;
  });
  return {
    client: (...words) => client.sendCommand(words),
    hold: (isHeld) => (isHeld ? client.ref() : client.unref()),
    destroy,
  };
}

function explain(cause: Error, { location, driver }: RedisTarget, { key, commands }: RedisUse): Error {
  if (cause instanceof HapaxError) return cause;
  // A server that lacks AUTH repeats the password.
  cause.message = cause.message.replace(/, with args beginning with.*/s, "");
  const user = JSON.stringify(driver.username ?? "default");
  const rules = `${JSON.stringify(`~${globLiteral(key)}`)} ${commands} +info +config|get +select`;
  const meanings: [RegExp, ErrorCode, string][] = [
    [/^(NOAUTH|WRONGPASS|DENIED|ERR AUTH|ERR invalid password)/, "STORE_DENIED", "Check the user and the password."],
    [
      /^NOPERM|^ERR (The user executing|ACL failure)/,
      "STORE_DENIED",
      `Give the user these rules in your provider's settings. Or run: ACL SETUSER ${user} ${rules}`,
    ],
    [
      /^ERR DB index|^ERR SELECT/,
      "INVALID_OPTION",
      "Give the number of a database that the server has: /0 in a cluster.",
    ],
    [/^ERR unknown command/, "STORE_DENIED", `Hapax needs these commands: ${commands.replaceAll("+", "")}.`],
    [/^OOM /, "STORE_UNAVAILABLE", "Its memory is full. Delete other keys, or raise maxmemory or your plan."],
    [/^(MOVED|ASK) /, "STORE_UNAVAILABLE", "The cluster is moving the key to another node, which Hapax will follow."],
    [/^WRONGTYPE|not an integer/, "STORE_CORRUPT", `Something else uses the key ${JSON.stringify(key)}.`],
    [/would overflow/, "EXHAUSTED", `The key ${JSON.stringify(key)} has reached 2^63 - 1.`],
  ];
  // A server that takes only TLS hangs up on anything else, and so does one that is stopping.
  if (!driver.socket?.tls && /closed unexpectedly|ECONNRESET/.test(cause.message)) {
    cause.message += " (if the server takes only TLS, start the URL with rediss://)";
  }
  const [, code, fix] = meanings.find(([pattern]) => pattern.test(cause.message)) ?? [];
  return code ? new HapaxError(code, `${location} answered "${cause.message}". ${fix}`, { cause }) : cause;
}
