import { HapaxError } from "../../errors.js";
import { barrierOf } from "../../records/barrier.js";
import { messageOf } from "../../text.js";
import { untilAborted } from "./abort.js";
import { type TlsWays, tlsFault } from "./faults.js";
import { type Endpoint, formatEndpoint } from "./url.js";

/** How long an endpoint may stay silent while there is another to ask. */
export const PATIENCE_MS = 1000;

/** Those of etcd, ZooKeeper and Consul. Other engines put their faults in their own words first. */
const TLS_WAYS: TlsWays = {
  authority: "ca=FILE",
  otherName: "servername=NAME",
  client: "cert=FILE&key=FILE",
  off: "leave the final s out of the URL's scheme",
};

type Attempt<Result> = (endpoint: Endpoint, signal: AbortSignal) => Promise<Result>;

/** Runs `work` with a signal of its own, which aborts with `signal`, or after `patienceMs`. */
export async function withPatience<Result>(
  signal: AbortSignal,
  patienceMs: number | undefined,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  signal.throwIfAborted();
  const controller = new AbortController();
  const abort = (): void => controller.abort(signal.reason);
  const giveUp = (): void => controller.abort(new Error(`no answer in ${patienceMs} ms`));
  const timer = patienceMs ? setTimeout(giveUp, patienceMs) : undefined;
  signal.addEventListener("abort", abort, { once: true });
  try {
    return await untilAborted(controller.signal, work(controller.signal));
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", abort);
  }
}

/** Stays with one endpoint for as long as it works. A refusal is final: the others would only repeat it. */
export class Failover {
  readonly #endpoints: readonly Endpoint[];
  readonly #patienceMs: number;
  #current = 0;

  constructor(endpoints: readonly Endpoint[], patienceMs = PATIENCE_MS) {
    this.#patienceMs = patienceMs;
    this.#endpoints = endpoints;
  }

  /** For what may be done twice: tries each endpoint in turn. */
  any<Result>(signal: AbortSignal, attempt: Attempt<Result>): Promise<Result> {
    return this.#run(signal, attempt, true);
  }

  /** For a write: goes on to the next endpoint only when one refused the connection, and so got nothing. */
  once<Result>(signal: AbortSignal, attempt: Attempt<Result>): Promise<Result> {
    return this.#run(signal, attempt, false);
  }

  async #run<Result>(signal: AbortSignal, attempt: Attempt<Result>, mayRepeat: boolean): Promise<Result> {
    const count = this.#endpoints.length;
    const first = this.#current;
    const failures: string[] = [];
    const tlsFaults: Error[] = [];
    for (let tried = 0; tried < count; tried++) {
      signal.throwIfAborted();
      const index = (first + tried) % count;
      const endpoint = this.#endpoints[index] as Endpoint;
      try {
        const patienceMs = mayRepeat && tried < count - 1 ? this.#patienceMs : undefined;
        const result = await withPatience(signal, patienceMs, (own) => attempt(endpoint, own));
        this.#current = index;
        return result;
      } catch (error) {
        // One member's certificate says nothing of the next one's.
        const fault =
          barrierOf(error) === "tls" ? (error as Error) : tlsFault(error, formatEndpoint(endpoint), TLS_WAYS);
        if (!fault && error instanceof HapaxError && !error.retryable) throw error;
        if (this.#current === index) this.#current = (index + 1) % count;
        signal.throwIfAborted();
        if (fault && tlsFaults.push(fault) === count) throw tlsFaults[0];
        failures.push(fault?.message ?? `${formatEndpoint(endpoint)}: ${messageOf(error).trim()}`);
        if (!mayRepeat && Object(error).code !== "ECONNREFUSED") break;
      }
    }
    throw new Error(failures.join("; "));
  }
}
