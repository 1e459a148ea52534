import type { HapaxError } from "../errors.js";
import type { CallOptions } from "../issuing/index.js";
import { Refill } from "../waiting/refill.js";
import type { Runtime } from "../waiting/runtime.js";
import type { Outcome } from "../waiting/scheduler.js";
import type { Servers } from "./servers.js";

/** Small enough that a slow layout can answer within a try's deadline. */
const MAX_REQUEST = 10_000;

interface Call {
  readonly count: number;
  readonly ids: string[];
  /** Set if it asks for more than is left. */
  refusal?: HapaxError;
}

/**
 * The calls for one name, and one key or set of parts. They share requests, one at a time. A request's shares are
 * fixed before it is sent and nothing is kept over, so a call gets only IDs that were issued after it began.
 */
export class Batcher {
  readonly #name: string;
  readonly #refill: Refill;
  readonly #servers: Servers;
  readonly #body: string | undefined;
  readonly #calls = new Set<Call>();
  /** How many calls may share a request. It falls only near the end of a generator. */
  #mostShares = MAX_REQUEST;

  constructor(name: string, body: string | undefined, servers: Servers, runtime: Runtime) {
    this.#name = name;
    this.#refill = new Refill(name, runtime, { reserve: () => this.#send() });
    this.#servers = servers;
    this.#body = body;
  }

  get isIdle(): boolean {
    return this.#calls.size === 0;
  }

  take(count: number, { signal }: CallOptions): Promise<string[]> {
    const call: Call = { count, ids: [] };
    const attempt = (): string[] | undefined => {
      if (call.refusal) throw call.refusal;
      return call.ids.length === count ? call.ids : this.#refill.start();
    };
    this.#calls.add(call);
    return this.#refill.queue.wait(count, attempt, { signal }).finally(() => this.#calls.delete(call));
  }

  close(): Promise<void> {
    return this.#refill.close();
  }

  async #send(): Promise<Outcome> {
    const shares: [Call, number][] = [];
    let count = 0;
    for (const call of this.#calls) {
      const share = call.refusal ? 0 : Math.min(call.count - call.ids.length, MAX_REQUEST - count);
      if (share > 0) shares.push([call, share]);
      count += share;
      if (count === MAX_REQUEST || shares.length === this.#mostShares) break;
    }
    if (count === 0 || this.#refill.queue.length === 0) return "nothing-to-do";
    const parse = ({ ids }: Record<string, unknown>): string[] | undefined =>
      Array.isArray(ids) && ids.length === count && ids.every((id) => typeof id === "string") ? ids : undefined;
    try {
      const ids = await this.#servers.ask({ route: "ids", name: this.#name, count, body: this.#body, parse });
      let used = 0;
      for (const [call, share] of shares) {
        for (const end = used + share; used < end; used++) call.ids.push(ids[used] as string);
        // A call whose request was cancelled would never leave by itself.
        if (call.ids.length === call.count) this.#calls.delete(call);
      }
      this.#mostShares = Math.min(this.#mostShares * 2, MAX_REQUEST);
    } catch (error) {
      if ((error as HapaxError).code !== "EXHAUSTED" || count === 1) throw error;
      // Near its end a generator has too few for all of these calls, and may still have enough for some.
      if (shares.length > 1) this.#mostShares = Math.ceil(shares.length / 2);
      else for (const [call] of shares) call.refusal = error as HapaxError;
    }
    return "granted";
  }
}
