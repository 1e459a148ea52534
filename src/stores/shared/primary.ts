import { shutOut } from "../../records/barrier.js";
import type { Finding } from "../../records/store.js";
import { untilAborted } from "./abort.js";
import { ConnectionKeeper, type KeptConnection } from "./connections.js";
import { type AcceptedRisks, judgeRisks, type Risk } from "./durability.js";
import { Failover } from "./failover.js";
import type { Endpoint } from "./url.js";

/** Settings can change under a running server, so a verdict on them is good for this long. */
const VERDICT_MS = 30_000;
/** How long one of several endpoints may take, so that a silent one leaves time for the next. */
const ENDPOINT_MS = 2_000;

/** A cluster names the node that has a key, and that node may in turn have just lost it. */
const MAX_REDIRECTS = 3;

/** From an audit: the server is a replica, or is set to take no writes. */
export class ReadOnlyError extends Error {}

/** An engine with one server that takes writes. */
export interface Engine<Client> {
  /** Without credentials. */
  location: string;
  /** The places where that server may be. */
  endpoints: readonly Endpoint[];
  acceptRisk: AcceptedRisks;
  /** As `Connect`, to one endpoint. */
  connect(endpoint: Endpoint, signal: AbortSignal, onLost: () => void): Promise<KeptConnection<Client>>;
  /** Reads the server's settings. Throws `ReadOnlyError` if it takes no writes. */
  audit(client: Client): Promise<Risk[]>;
  /** Where a failed audit says that the records are, if it does. */
  redirect?(error: unknown, from: Endpoint): Endpoint | undefined;
  /** The error to throw in place of the driver's, free of secrets. */
  explain(error: unknown): Error;
}

interface Audited<Client> {
  client: Client;
  findings: Finding[];
  auditedAt: number;
}

/**
 * Connections to the server that takes writes. Each is audited before its first use, since a server can come back
 * from a restart with weaker settings, or as a replica.
 */
export class Primary<Client> {
  readonly location: string;
  readonly acceptRisk: AcceptedRisks;
  readonly #engine: Engine<Client>;
  readonly #keeper = new ConnectionKeeper<Audited<Client>>((signal, onLost) => this.#find(signal, onLost));
  readonly #failover: Failover;
  #hasTakenWrites = false;

  constructor(engine: Engine<Client>) {
    this.#engine = engine;
    this.#failover = new Failover(engine.endpoints, ENDPOINT_MS);
    this.location = engine.location;
    this.acceptRisk = engine.acceptRisk;
  }

  open(signal: AbortSignal): Promise<Finding[]> {
    return this.#useAudited(signal, performance.now(), async ({ findings }) => findings);
  }

  use<Result>(signal: AbortSignal, work: (client: Client) => Promise<Result>): Promise<Result> {
    return this.#useAudited(signal, performance.now() - VERDICT_MS, ({ client }) => work(client));
  }

  async close(): Promise<void> {
    this.#keeper.close();
  }

  async #useAudited<Result>(
    signal: AbortSignal,
    since: number,
    work: (audited: Audited<Client>) => Promise<Result>,
  ): Promise<Result> {
    try {
      return await this.#keeper.use(signal, (audited) =>
        audited.auditedAt > since
          ? work(audited)
          : this.#audit(audited.client).then((fresh) => work(Object.assign(audited, fresh))),
      );
    } catch (error) {
      throw signal.aborted ? signal.reason : this.#explain(error);
    }
  }

  #explain(error: unknown): Error {
    // With other servers to try, or where the primary used to be, a replica means a failover that is worth a wait.
    if (error instanceof ReadOnlyError && !this.#hasTakenWrites && this.#engine.endpoints.length === 1) {
      return shutOut("read-only", `${this.location} takes no writes. ${error.message}`);
    }
    return this.#engine.explain(error);
  }

  async #audit(client: Client): Promise<Audited<Client>> {
    const findings = judgeRisks(this.location, await this.#engine.audit(client), this.acceptRisk);
    this.#hasTakenWrites = true;
    return { client, findings, auditedAt: performance.now() };
  }

  #find(signal: AbortSignal, onLost: () => void): Promise<KeptConnection<Audited<Client>>> {
    const { endpoints } = this.#engine;
    if (endpoints.length === 1) return this.#connect(endpoints[0] as Endpoint, signal, onLost);
    return this.#failover.any(signal, (endpoint, own) =>
      this.#connect(endpoint, own, onLost).catch((error) => Promise.reject(this.#engine.explain(error))),
    );
  }

  async #connect(
    endpoint: Endpoint,
    signal: AbortSignal,
    onLost: () => void,
    redirects = 0,
  ): Promise<KeptConnection<Audited<Client>>> {
    const connection = await this.#engine.connect(endpoint, signal, onLost);
    try {
      return { ...connection, client: await untilAborted(signal, this.#audit(connection.client)) };
    } catch (error) {
      connection.destroy();
      const next = redirects < MAX_REDIRECTS && this.#engine.redirect?.(error, endpoint);
      if (next) return this.#connect(next, signal, onLost, redirects + 1);
      throw error;
    }
  }
}
