import { HapaxError } from "../errors.js";
import { asHapaxError, closedError } from "../waiting/failures.js";
import { type Request, Requests } from "../waiting/requests.js";
import type { Runtime } from "../waiting/runtime.js";
import type { Advance } from "./advance.js";
import { mayLift } from "./barrier.js";
import { isRecent, type Moment, momentOf } from "./moment.js";
import { keys } from "./record.js";
import type { AcceptedChanges, Finding, Identity, Store } from "./store.js";

/** So many records of a listing must come within one deadline. */
export const PAGE = 256;

/** The way to one store, or to its witness. It opens that on first use, and gives every call a deadline. */
export class StoreClient {
  readonly role: "store" | "witness";
  readonly runtime: Runtime;
  /** How many calls have failed. */
  failedCalls = 0;
  lastCallFailed = false;
  /** The monotonic time at which the store itself last failed a call. */
  failedAt = Number.NEGATIVE_INFINITY;
  /** Whether the last call to the store itself failed. */
  isDown = false;
  /** What the store reported when it was opened. */
  findings: Finding[] = [];
  #store: Store;
  /** It takes the store's place at the next call. */
  #offered: Store | undefined;
  readonly #mayCreate: boolean;
  readonly #requests: Requests;
  /** Those of advances that ended well. In Node a new one costs a third as much as all the rest of an advance. */
  #controllers: AbortController[] = [];
  #identity: { value: Identity | undefined; at: Moment } | undefined;
  #opening: Promise<void> | undefined;
  #isOpen = false;
  #hasOpened = false;
  #isProbing = false;
  #isClosed = false;
  #lastCallTimedOut = false;
  #lastCallMs = 0;

  /** Unless `mayCreate`, a store that lacks its table is left without it. */
  constructor(role: StoreClient["role"], store: Store, runtime: Runtime, mayCreate = true) {
    this.role = role;
    this.runtime = runtime;
    this.#store = store;
    this.#mayCreate = mayCreate;
    this.#requests = new Requests(runtime.scheduler);
  }

  /** The share of a caller's time that the last call took. */
  get slowness(): number {
    return this.#lastCallMs / this.runtime.timeoutMs;
  }

  get acceptedChanges(): AcceptedChanges | undefined {
    return this.#store.acceptedChanges;
  }

  get location(): string | undefined {
    return this.#store.location;
  }

  /**
   * Takes another object for the same place if it has other settings, such as a new password, or if this one has only
   * ever failed. Otherwise this one stays, since it knows what the place held and so can tell a restore.
   */
  offer(store: Store): void {
    const hasOnlyFailed = this.failedCalls > 0 && !this.#opening && !this.#hasOpened;
    const isBetter = hasOnlyFailed || store.givenSettings?.() !== this.#store.givenSettings?.();
    this.#offered = isBetter && store !== this.#store ? store : undefined;
  }

  read(key: string): Promise<string | undefined> {
    return this.#callStore((signal) => this.#store.read(key, signal));
  }

  /** Only `true` grants. After anything else the record may or may not have been written. */
  async swap(key: string, expected: string | undefined, next: string): Promise<boolean> {
    return (await this.#callStore((signal) => this.#store.swap(key, expected, next, signal))) === true;
  }

  get canAdvance(): boolean {
    return this.#store.advance !== undefined;
  }

  /** Only a value grants. After an error the record may or may not have been moved. */
  async advance(key: string, advance: Advance): Promise<string | undefined> {
    const controllers = this.#controllers;
    const controller = controllers.pop() ?? new AbortController();
    const value = await this.#callStore((signal) => this.#store.advance?.(key, advance, signal), controller);
    controllers.push(controller);
    return value;
  }

  /** The keys and texts under a prefix, however many, some at a time. */
  async *pages(prefix: string): AsyncGenerator<[key: string, text: string][]> {
    const listing = new AbortController();
    let entries: AsyncIterator<[string, string]> | undefined;
    const nextPage = async (signal: AbortSignal): Promise<[string, string][]> => {
      signal.addEventListener("abort", () => listing.abort(signal.reason));
      entries ??= this.#store.list(prefix, listing.signal)[Symbol.asyncIterator]();
      const page: [string, string][] = [];
      while (page.length < PAGE) {
        const { done, value } = await entries.next();
        if (done) break;
        page.push(value);
      }
      return page;
    };
    try {
      for (let length = PAGE; length === PAGE; ) {
        const page = await this.#callStore(nextPage);
        length = page.length;
        // A store without a prefix also lists the records of those that have one, which are other ID spaces.
        const own = prefix === "" ? page.filter(([key]) => !key.startsWith("@")) : page;
        if (own.length > 0) yield own;
      }
    } finally {
      entries?.return?.().catch(() => {});
    }
  }

  /** Brings `isDown` up to date, in the background. */
  probe(): void {
    if (this.#isProbing) return;
    this.#isProbing = true;
    const end = (): void => {
      this.#isProbing = false;
    };
    this.read(keys.probe).then(end, end);
  }

  async identity(): Promise<Identity | undefined> {
    const at = momentOf(this.runtime.environment);
    const value = this.#store.identity && (await this.#callStore((signal) => this.#store.identity?.(signal)));
    this.#identity = { value, at };
    return value;
  }

  /** As it was up to a second ago. */
  async recentIdentity(): Promise<Identity | undefined> {
    return isRecent(this.#identity?.at, this.runtime.environment) ? this.#identity?.value : this.identity();
  }

  get identityAt(): Moment | undefined {
    return this.#identity?.at;
  }

  now(): Promise<number> {
    return this.#callStore((signal) => this.#store.now(signal));
  }

  open(): Promise<void> {
    this.runtime.scheduler.atEnd(this.#disconnect);
    if (this.#offered && (!this.#opening || this.#isOpen)) this.#changeTo(this.#offered);
    this.#opening ??= this.call((signal) => this.#store.open(signal, this.#mayCreate)).then(
      (findings) => {
        this.findings = findings;
        this.#isOpen = true;
        this.#hasOpened = true;
      },
      (error) => {
        this.#opening = undefined;
        throw error;
      },
    );
    return this.#opening;
  }

  #changeTo(store: Store): void {
    const old = this.#store;
    if (this.#isOpen) this.runtime.scheduler.atEnd(() => old.close());
    this.#store = store;
    this.#offered = this.#opening = undefined;
    this.#isOpen = this.#hasOpened = false;
    void this.runtime.scheduler.inBackground(() => this.call(() => old.close()));
  }

  readonly #disconnect = (): Promise<void> => {
    this.#opening = undefined;
    this.#isOpen = false;
    this.#controllers = [];
    return this.#store.close();
  };

  /** Nothing depends on how this goes. */
  async close(): Promise<void> {
    this.#requests.abandon();
    const closing = this.runtime.scheduler.inBackground(() => this.call(() => this.#store.close()));
    this.#isClosed = true;
    await closing;
  }

  /**
   * Runs one call to a store or a counter under a deadline.
   * Half of the caller's time leaves room for a second try on a new connection; a slow store gets all of it.
   */
  call<Result>(run: Request<Result>, controller?: AbortController): Promise<Result> {
    if (this.#isClosed) return Promise.reject(closedError());
    const { environment, timeoutMs } = this.runtime;
    const limitMs = this.#lastCallTimedOut || this.slowness > 1 / 4 ? timeoutMs : timeoutMs / 2;
    const startedAt = environment.monotonic();
    const timedOut = (reason: string): HapaxError => {
      this.#lastCallTimedOut = true;
      return asHapaxError(reason, this.role);
    };
    return this.#requests.send(run, limitMs, timedOut, controller).then(
      (result) => {
        this.lastCallFailed = false;
        this.#lastCallTimedOut = false;
        this.#lastCallMs = environment.monotonic() - startedAt;
        return result;
      },
      (error) => {
        this.failedCalls++;
        this.lastCallFailed = true;
        throw asHapaxError(error, this.role);
      },
    );
  }

  async #callStore<Result>(run: Request<Result>, controller?: AbortController): Promise<Result> {
    this.runtime.scheduler.atEnd(this.#disconnect);
    try {
      if (!this.#isOpen || this.#offered) await this.open();
      const result = await this.call(run, controller);
      this.isDown = false;
      return result;
    } catch (error) {
      this.isDown = true;
      this.failedAt = this.runtime.environment.monotonic();
      // The settings have worked, so it is the server that has changed, and it may change back.
      throw this.#hasOpened && mayLift(error) ? new HapaxError("STORE_UNAVAILABLE", (error as Error).message) : error;
    }
  }
}
