// HTTP on a listener's connections.
import { createServer, type IncomingMessage, type ServerResponse, STATUS_CODES } from "node:http";
import type { Socket } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { HapaxError } from "../../errors.js";
import { departureOf } from "../departure.js";
import { type Fault, HTTP_STATUS, Refusal } from "../faults.js";
import { MAX_HEADER_BYTES } from "../limits.js";
import { type Endpoint, hangUp } from "../listener.js";
import { type NextTurn, roundRobin } from "../round-robin.js";
import type { Service } from "../service.js";
import type { App } from "./app.js";
import { bearerToken } from "./guard.js";
import { type OneIdMatcher, oneIdShortcut } from "./one-id.js";
import { type Pace, parseInPieces } from "./pieces.js";
import { faultReply } from "./replies.js";

/** When draining begins, a request may be on its way over a connection that seems idle. */
const LAST_REQUEST_MS = 200;

class HttpConnection implements Pace {
  /** Requests that have been read and whose replies have not been sent. */
  underWay = 0;
  isDraining = false;
  isAdmitted = false;
  readonly #socket: Socket;
  readonly #nextTurn: NextTurn;
  #signal: AbortSignal | undefined;
  /** Resolves when the last of the pipelined requests is being answered. */
  #backlog: Promise<void> | undefined;

  constructor(socket: Socket, nextTurn: NextTurn) {
    this.#socket = socket;
    this.#nextTurn = nextTurn;
  }

  get isBehind(): boolean {
    return this.#backlog !== undefined;
  }

  async caughtUp(): Promise<void> {
    await this.#backlog;
    await this.#nextTurn();
  }

  /** Answers a pipelined request after those before it, and in turn with those of other connections. */
  whenFirst(response: ServerResponse, answer: () => void): void {
    this.underWay++;
    const backlog = new Promise((resolve) => response.once("socket", resolve)).then(this.#nextTurn).then(() => {
      if (this.#backlog === backlog) this.#backlog = undefined;
      this.underWay--;
      if (!this.#socket.destroyed) answer();
    });
    this.#backlog = backlog;
  }

  get signal(): AbortSignal {
    this.#signal ??= departureOf(this.#socket);
    return this.#signal;
  }

  track(response: ServerResponse): void {
    this.underWay++;
    response.once("close", () => {
      if (--this.underWay === 0 && this.isDraining) this.drain();
    });
  }

  drain(): void {
    this.isDraining = true;
    setTimeout(() => this.underWay === 0 && this.#socket.destroySoon(), LAST_REQUEST_MS).unref();
  }
}

export function httpEndpoint(service: Service, app: App, moreMatchers: readonly OneIdMatcher[] = []): Endpoint {
  const connections = new WeakMap<Socket, HttpConnection>();
  const shortcut = oneIdShortcut(service, moreMatchers);
  const toApp = appListener(service, app);
  const nextTurn = roundRobin();

  function answer(request: IncomingMessage, response: ServerResponse, connection: HttpConnection): void {
    if (service.phase === "stopping") response.shouldKeepAlive = false;
    connection.isAdmitted ||= service.access.grantOf(tokenIn(request)) !== undefined;
    const outcome = shortcut(request, response, connection);
    if (outcome === true) return;
    connection.track(response);
    if (outcome === false) void toApp(request, response);
  }

  // The listener has the limits on time, so Node's are off. This server never listens itself.
  const server = createServer({ maxHeaderSize: MAX_HEADER_BYTES, keepAliveTimeout: 0 }, (request, response) => {
    const connection = connections.get(request.socket) as HttpConnection;
    if (response.socket) return answer(request, response, connection);
    // A pipelined request waits until the reply before it is sent, so that a client which never reads holds only one.
    connection.whenFirst(response, () => answer(request, response, connection));
  });

  server.on("clientError", (error: NodeJS.ErrnoException, socket: Socket) => {
    if (!error.code?.startsWith("HPE_") || connections.get(socket)?.underWay) return void socket.destroy();
    if (socket.writableEnded) return;
    const isTooLarge = error.code === "HPE_HEADER_OVERFLOW";
    const tooLarge = `The URL and the headers may have at most ${MAX_HEADER_BYTES} bytes.`;
    const fault = service.fault("http", isTooLarge ? new Refusal("TOO_LARGE", tooLarge) : malformed());
    hangUp(socket, rawReply(fault, isTooLarge ? 431 : 400));
  });

  return {
    protocol: "http",
    refusal: (fault) => rawReply(fault, HTTP_STATUS[fault.code]),
    accept(socket) {
      const connection = new HttpConnection(socket, nextTurn);
      connections.set(socket, connection);
      server.emit("connection", socket);
      parseInPieces(socket, connection);
      return connection;
    },
  };
}

function appListener(service: Service, app: App): (request: IncomingMessage, response: ServerResponse) => unknown {
  return getRequestListener(
    async (request, { incoming, outgoing }) => {
      // Without either header there is no body, and saying so spares the application a stream.
      if (incoming.headers["transfer-encoding"] === undefined && incoming.headers["content-length"] === undefined) {
        request.headers.set("content-length", "0");
      }
      const afterReply = (callback: () => void): void =>
        void (outgoing.destroyed ? callback() : outgoing.once("close", callback));
      const response = await app(request, { afterReply });
      // The rest of its body is never read, so the connection cannot carry another request.
      if (response.status === HTTP_STATUS.TOO_LARGE) (outgoing as ServerResponse).shouldKeepAlive = false;
      return response;
    },
    {
      hostname: "localhost",
      errorHandler() {
        const { body, ...init } = faultReply(service.fault("http", malformed()));
        return new Response(body, init);
      },
    },
  );
}

/** Tinyid's clients have theirs in the URL. */
function tokenIn({ headers, url = "" }: IncomingMessage): string | undefined {
  return bearerToken(headers.authorization) ?? new URLSearchParams(url.split("?")[1]).get("token") ?? undefined;
}

function malformed(): HapaxError {
  return new HapaxError("INVALID_OPTION", "The request is not valid HTTP/1.1.");
}

function rawReply(fault: Fault, status: number): string {
  const { headers, body } = faultReply(fault);
  const all = { ...headers, "content-length": body?.length, connection: "close" };
  const lines = Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`);
  return `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${lines.join("")}\r\n${body}`;
}
