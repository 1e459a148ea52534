// What every port has in common: TLS, the limits on connections and on idle time, and draining.
import { once } from "node:events";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import { createServer as createTlsServer, Server as TlsServer } from "node:tls";
import { HapaxError } from "../errors.js";
import { messageOf } from "../text.js";
import type { Grant } from "./access.js";
import { type Fault, Refusal } from "./faults.js";
import { DRAIN_MS, UNREAD_MS } from "./limits.js";
import type { Service } from "./service.js";

/** What a port speaks. */
export interface Endpoint {
  /** Its label in logs and metrics. */
  readonly protocol: string;
  /** The bytes, one a character, that tell a client why it is turned away. */
  refusal(fault: Fault): string;
  /** Takes over a connection. */
  accept(socket: Socket): Accepted;
}

interface Accepted {
  /** Whether it has given a good token, or its protocol has none. */
  readonly isAdmitted: boolean;
  /** What its token gave it, where that holds for all its requests. */
  readonly grant?: Grant | undefined;
  /** Asks it to answer what it has read, and then to close. */
  drain(): void;
}

export interface ListenOptions {
  host: string;
  port: number;
  tls: { cert: Buffer; key: Buffer } | undefined;
  maxConnections: number;
  idleMs: number;
}

interface Watch {
  connection: Accepted;
  /** How many bytes it had moved when it was last looked at, and when that last changed. */
  moved: number;
  movedAt: number;
}

const HANDSHAKE_MS = 10_000;
/** How long a client has to close its side. Closing first could reset the connection and lose the last reply. */
const LINGER_MS = 1000;
/** Connections that are being turned away, or are in their handshake. Past these too, one is closed with no word. */
const SPARE_CONNECTIONS = 128;

/** Sends the last bytes and closes. */
export function hangUp(socket: Socket, bytes = ""): void {
  if (socket.writableEnded || socket.destroyed) return;
  socket.end(bytes, "latin1", () => setTimeout(() => socket.destroy(), LINGER_MS).unref()).resume();
}

export class Listener {
  readonly #service: Service;
  readonly #endpoint: Endpoint;
  readonly #options: ListenOptions;
  readonly #server: Server;
  readonly #watches = new Map<Socket, Watch>();
  /** Where a token is needed: the connections that may not have given one yet, the oldest first. */
  readonly #strangers = new Set<Socket>();
  /** With TLS these carry the watched sockets, and also those that never finish their handshake. */
  readonly #transports = new Set<Socket>();
  #sweeper: NodeJS.Timeout | undefined;

  constructor(service: Service, endpoint: Endpoint, options: ListenOptions) {
    this.#service = service;
    this.#endpoint = endpoint;
    this.#options = options;
    const tcp = { allowHalfOpen: true, noDelay: true, keepAlive: true, keepAliveInitialDelay: 60_000 };
    const accept = (socket: Socket): void => this.#accept(socket);
    this.#server = options.tls
      ? createTlsServer({ ...tcp, ...options.tls, handshakeTimeout: HANDSHAKE_MS }, accept)
      : createServer(tcp, accept);
    this.#server.maxConnections = options.maxConnections + SPARE_CONNECTIONS;
    this.#server
      .on("connection", (socket) => this.#transports.add(socket.on("close", () => this.#transports.delete(socket))))
      .on("tlsClientError", (_, socket) => socket.destroy())
      .on("drop", () => this.#countDrop("connections"));
  }

  /** Gives the port, which the system chooses if it was 0. */
  async start(): Promise<number> {
    const { host, port, idleMs } = this.#options;
    const { protocol } = this.#endpoint;
    await once(this.#server.listen({ host, port, backlog: 4096 }), "listening").catch((cause) => {
      const problem = `Cannot serve ${protocol} on ${host} port ${port}: ${messageOf(cause)}`;
      throw new HapaxError("INVALID_OPTION", `${problem}. Choose another address or port.`, { cause });
    });
    this.#server.on("error", (error) => this.#service.log.error({ protocol }, messageOf(error)));
    this.#service.metrics.connections.set({ protocol }, 0);
    // One timer for all connections costs a request nothing, where a socket's own is reset by every read and write.
    this.#sweeper = setInterval(() => this.#sweep(), Math.min(1000, idleMs / 4)).unref();
    return (this.#server.address() as AddressInfo).port;
  }

  /** New connections get the certificate. Those whose token has gone or changed are closed. */
  reload(tls: ListenOptions["tls"]): void {
    if (tls && this.#server instanceof TlsServer) this.#server.setSecureContext(tls);
    const inForce = new Set(this.#service.access.grants);
    for (const { connection } of this.#watches.values()) {
      if (connection.grant && !inForce.has(connection.grant)) connection.drain();
    }
  }

  /** Stops listening, and resolves when every connection has closed or the time to drain is up. */
  async stop(): Promise<void> {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    for (const watch of this.#watches.values()) watch.connection.drain();
    const endsAt = performance.now() + DRAIN_MS;
    const cutter = setInterval(() => {
      if (this.#watches.size > 0 && performance.now() < endsAt) return;
      for (const socket of this.#transports) socket.destroy();
    }, 50);
    await closed;
    clearInterval(cutter);
    clearInterval(this.#sweeper);
  }

  #accept(socket: Socket): void {
    const { maxConnections } = this.#options;
    const { protocol } = this.#endpoint;
    const { connections } = this.#service.metrics;
    socket.on("error", () => socket.destroy());
    if (this.#watches.size >= maxConnections && !this.#dropStranger()) {
      this.#countDrop("connections");
      const fault = new Refusal("BUSY", `This server has its limit of ${maxConnections} connections. Try another.`);
      hangUp(socket, this.#endpoint.refusal(fault));
      return;
    }
    const connection = this.#endpoint.accept(socket);
    this.#watches.set(socket, { connection, moved: 0, movedAt: performance.now() });
    if (!this.#service.access.anonymous) this.#strangers.add(socket);
    connections.inc({ protocol });
    socket.on("close", () => {
      this.#watches.delete(socket);
      this.#strangers.delete(socket);
      connections.dec({ protocol });
    });
    if (!this.#server.listening) connection.drain();
  }

  /** Makes room if it can, so that connections without a token never keep out one that has. */
  #dropStranger(): boolean {
    for (const socket of this.#strangers) {
      this.#strangers.delete(socket);
      if (this.#watches.get(socket)?.connection.isAdmitted) continue;
      this.#watches.delete(socket.destroy());
      this.#countDrop("no-token");
      return true;
    }
    return false;
  }

  #sweep(): void {
    const now = performance.now();
    const { idleMs } = this.#options;
    for (const [socket, watch] of this.#watches) {
      const unsent = socket.writableLength;
      const moved = socket.bytesWritten - unsent + (unsent > 0 ? 0 : socket.bytesRead);
      if (moved !== watch.moved) [watch.moved, watch.movedAt] = [moved, now];
      if (now - watch.movedAt < (unsent > 0 ? Math.min(UNREAD_MS, idleMs) : idleMs)) continue;
      this.#countDrop(unsent > 0 ? "unread" : "idle");
      socket.destroy();
    }
  }

  #countDrop(reason: "connections" | "no-token" | "idle" | "unread"): void {
    const labels = { protocol: this.#endpoint.protocol, reason };
    this.#service.metrics.dropped.inc(labels);
    this.#service.log.debug(labels, "A connection was closed at a limit.");
  }
}
