// HTTP for etcd and Consul. `fetch` cannot be given a private CA or a client certificate, and its pool is shared with
// the application.
import { Agent, type IncomingHttpHeaders, type IncomingMessage, type OutgoingHttpHeaders, request } from "node:http";
import { Agent as SecureAgent } from "node:https";
import { text } from "node:stream/consumers";
import { shutOut } from "../../records/barrier.js";
import { printable } from "../../text.js";
import { type Endpoint, formatEndpoint } from "../shared/url.js";
import type { Cluster } from "./address.js";

export interface HttpRequest {
  method: "GET" | "POST" | "PUT";
  path: string;
  headers?: OutgoingHttpHeaders;
  body?: string;
}

export interface HttpReply {
  status: number;
  body: string;
  headers: IncomingHttpHeaders;
}

/** Consul allows 200 connections from one address. Idle ones end before a firewall can forget them in silence. */
const POOL = { keepAlive: true, maxSockets: 16, timeout: 30_000 };

/** Connections of the adapter's own. Node lets a process end while they are idle. */
export class HttpClient {
  readonly #cluster: Cluster;
  #agent: Agent | undefined;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  async send(endpoint: Endpoint, { body, ...options }: HttpRequest, signal: AbortSignal): Promise<HttpReply> {
    const agent = this.#agent ?? (await this.#makeAgent());
    signal.throwIfAborted();
    const protocol = agent instanceof SecureAgent ? "https:" : "http:";
    try {
      const reply = await new Promise<IncomingMessage>((resolve, reject) => {
        request({ ...endpoint, ...options, protocol, agent, signal }, resolve)
          .on("error", reject)
          .end(body);
      });
      const said = await text(reply);
      if (reply.statusCode === 400 && said.includes("HTTP request to an HTTPS server")) {
        const fix = "Add an s to the URL's scheme, as in etcds:// or consuls://.";
        throw shutOut("tls", `The server ${formatEndpoint(endpoint)} takes only TLS. ${fix}`);
      }
      return { status: reply.statusCode as number, body: said, headers: reply.headers };
    } catch (error) {
      // What broke this connection has likely broken the idle ones, and each would cost a deadline to find out.
      if (this.#agent === agent) this.close();
      throw error;
    }
  }

  /** Closes idle connections now, and busy ones as their calls end. A later call connects again. */
  close(): void {
    if (!this.#agent) return;
    this.#agent.maxFreeSockets = 0;
    for (const socket of Object.values(this.#agent.freeSockets).flat()) socket?.destroy();
    this.#agent = undefined;
  }

  async #makeAgent(): Promise<Agent> {
    const tls = await this.#cluster.readTls();
    // Another call may have made one while the TLS files were read.
    this.#agent ??= tls ? new SecureAgent({ ...tls, ...POOL }) : new Agent(POOL);
    return this.#agent;
  }
}

export function describeReply({ status, body }: HttpReply): string {
  return printable(`HTTP ${status} ${body.trim()}`.slice(0, 300));
}

/** The server's clock. The Date header drops the fraction of a second, so the middle of that second is given. */
export function clockOf({ headers }: HttpReply): number {
  const second = Date.parse(headers.date ?? "");
  if (Number.isNaN(second)) throw new Error("the reply has no Date header, so the store's clock cannot be read");
  return second + 500;
}

export function strangeReply(): Error {
  return new Error("the reply is not the store's: is this its client port?");
}

/** The parser's own error would quote the body. */
export function parseReply<Shape>({ body }: HttpReply): Shape {
  try {
    return JSON.parse(body);
  } catch {
    throw strangeReply();
  }
}

export function toBase64(plain: string): string {
  return Buffer.from(plain).toString("base64");
}

/** Both engines leave out an empty value. */
export function fromBase64(encoded: string | null | undefined): string {
  return Buffer.from(encoded ?? "", "base64").toString();
}
