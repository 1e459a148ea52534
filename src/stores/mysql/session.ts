import { once } from "node:events";
import { connect as connectSocket, isIP, type Socket } from "node:net";
import type { Connection, ConnectionOptions, ResultSetHeader } from "mysql2";
import { quoteName } from "../../text.js";
import { untilAborted } from "../shared/abort.js";
import type { KeptConnection } from "../shared/connections.js";
import { loadDriver } from "../shared/driver.js";
import { type TlsWays, tlsFault } from "../shared/faults.js";
import { readTlsFiles } from "../shared/tls-files.js";
import { type Endpoint, formatEndpoint } from "../shared/url.js";
import type { MysqlTarget } from "./target.js";

export interface Session {
  /** Every value is text, so no number is rounded. */
  select(sql: string): Promise<(string | null)[][]>;
  /** `rows` counts those that matched, and `id` is what LAST_INSERT_ID() would give. */
  run(sql: string): Promise<{ rows: number; id: bigint }>;
}

export function quote(name: string): string {
  return quoteName(name, "`");
}

/** Text as a literal of its UTF-8 bytes. In hex it means the same under every SQL mode and character set. */
export function bytes(text: string): string {
  return `X'${Buffer.from(text).toString("hex")}'`;
}

/** Text as a literal that takes the collation of the column beside it. */
export function characters(text: string): string {
  return `_utf8mb4 ${bytes(text)}`;
}

export function errorNumber(error: unknown): number | undefined {
  return Object(error).errno;
}

/** What the statements here rely on, whatever the user's options say. */
const FIXED: ConnectionOptions = {
  database: undefined,
  charset: "utf8mb4_general_ci",
  flags: ["-LOCAL_FILES"],
  supportBigNumbers: true,
  bigNumberStrings: true,
  rowsAsArray: true,
  nestTables: false,
  namedPlaceholders: false,
  multipleStatements: false,
  queryFormat: undefined,
  typeCast: (field) => field.string("utf8"),
  // The caller's signal is the deadline.
  connectTimeout: 0,
  trace: false,
};

/**
 * A server may start sessions with autocommit off, where a reservation would be rolled back; or outside strict mode,
 * where an overflow would store the same largest value again and again. A wait for a lock outlives a dropped
 * connection, so it is kept short.
 */
const PREPARE = `SET NAMES utf8mb4, SESSION autocommit = 1, completion_type = 0,
  sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', lock_wait_timeout = 5, innodb_lock_wait_timeout = 5`;

const TLS_WAYS: TlsWays = {
  authority: "ssl-ca=FILE",
  otherName: "ssl-mode=VERIFY_CA in place of any other mode",
  unchecked: "ssl-mode=REQUIRED in place of any other setting for TLS",
  client: "ssl-cert=FILE&ssl-key=FILE",
  off: "give ssl-mode=DISABLED in place of any other setting for TLS",
};
/** The flag in a server's greeting that offers TLS. */
const CLIENT_SSL = 2048;

export async function connect(
  { driver, tlsFiles }: MysqlTarget,
  endpoint: Endpoint,
  signal: AbortSignal,
  onLost: () => void,
): Promise<KeptConnection<Session>> {
  const ssl = typeof driver.ssl === "object" ? { ...driver.ssl, ...(await readTlsFiles(tlsFiles)) } : driver.ssl;
  const options = { ...driver, ...endpoint, ssl };
  const { createConnection } = await loadDriver("mysql2", () => import("mysql2"));

  async function attempt(prefersTls: boolean): Promise<KeptConnection<Session>> {
    signal.throwIfAborted();
    const socket = socketFor(options).on("error", () => {});
    try {
      const usesTls = prefersTls && (await untilAborted(signal, offersTls(socket)));
      const connection = createConnection({
        ...options,
        ...FIXED,
        ...(usesTls && { ssl: { rejectUnauthorized: false } }),
        stream: socket,
        // The driver would check an IP address's certificate against "localhost". With a final dot it passes for a name.
        host: isIP(endpoint.host) && Object(ssl).verifyIdentity ? `${endpoint.host}.` : endpoint.host,
      });
      const client = sessionOn(connection.on("error", onLost).on("end", onLost));
      await untilAborted(signal, client.select(PREPARE));
      function destroy(): void {
        // A farewell keeps "Aborted connection" out of the server's log.
        if (socket.writable) connection.end(() => {});
        socket.destroy();
      }
      return { client, hold: (isHeld) => void (isHeld ? socket.ref() : socket.unref()), destroy };
    } catch (error) {
      socket.destroy();
      // An old server may offer only versions of TLS that Node no longer speaks.
      if (prefersTls && /^HANDSHAKE_(SSL_ERROR|NO_SSL_SUPPORT)$/.test(Object(error).code)) return attempt(false);
      throw tlsFault(error, formatEndpoint(endpoint), TLS_WAYS) ?? error;
    }
  }
  return attempt(ssl === undefined && !driver.socketPath && !driver.stream);
}

/** The driver's own `destroy` waits for the server to close its side, and it has no `unref`. */
function socketFor({ host, port, socketPath, stream }: ConnectionOptions & Endpoint): Socket {
  if (stream) return typeof stream === "function" ? stream() : stream;
  return socketPath ? connectSocket(socketPath) : connectSocket(port, host).setNoDelay().setKeepAlive(true);
}

function sessionOn(connection: Connection): Session {
  const query = (sql: string): Promise<unknown> =>
    new Promise((resolve, reject) =>
      connection.query(sql, (error, result) => (error ? reject(error) : resolve(result))),
    );
  return {
    select: (sql) => query(sql) as Promise<(string | null)[][]>,
    async run(sql) {
      const { affectedRows, insertId } = (await query(sql)) as ResultSetHeader;
      return { rows: Number(affectedRows), id: BigInt.asUintN(64, BigInt(insertId)) };
    },
  };
}

/**
 * Looks at the server's greeting, and leaves it for the driver, which cannot prefer TLS. Connecting twice instead would
 * count as an error on the server, which blocks a host after a hundred.
 */
async function offersTls(socket: Socket): Promise<boolean> {
  await once(socket, "readable");
  const greeting: Buffer = socket.read() ?? Buffer.alloc(0);
  socket.unshift(greeting);
  // After the header, the protocol's number and the server's version come 13 bytes, and then the flags.
  const flags = greeting.indexOf(0, 5) + 14;
  return greeting.length < flags + 2 || Boolean(greeting.readUInt16LE(flags) & CLIENT_SSL);
}
