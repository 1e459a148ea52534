import { HapaxError } from "../errors.js";
import { deadline, type Environment } from "../waiting/environment.js";
import { asHapaxError, closedError } from "../waiting/failures.js";
import type { Patience } from "../waiting/patience.js";
import type { StoreCalls, Turns } from "../waiting/turns.js";
import { mayLift } from "./barrier.js";
import { keys } from "./record.js";
import type { Finding, Identity, Store } from "./store.js";

/** So many records of a listing must come within one deadline. */
const PAGE = 256;

/** The way to one store, or to its witness. It opens that on first use, and gives every call a deadline. */
export class Link {
  readonly role: "store" | "witness";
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
  readonly #environment: Environment;
  readonly #timeoutMs: number;
  readonly #turns: Turns | undefined;
  readonly #calls: StoreCalls = new Set();
  #opening: Promise<void> | undefined;
  #isOpen = false;
  #hasOpened = false;
  #isProbing = false;
  #isClosed = false;
  #lastCallTimedOut = false;
  #lastCallMs = 0;

  constructor(role: Link["role"], store: Store, { environment, timeoutMs, turns }: Patience) {
    this.role = role;
    this.#store = store;
    this.#environment = turns?.host ?? environment;
    this.#turns = turns;
    this.#timeoutMs = timeoutMs;
  }

  /** Whether the last call took a small share of a caller's time. */
  get isQuick(): boolean {
    return this.#lastCallMs < this.#timeoutMs / 200;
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

  async identity(): Promise<string | undefined> {
    return this.#store.identity && this.#callStore(async (signal) => textOf(await this.#store.identity?.(signal)));
  }

  now(): Promise<number> {
    return this.#callStore((signal) => this.#store.now(signal));
  }

  open(): Promise<void> {
    this.#turns?.atEnd(this.#disconnect);
    // Never in the middle of an opening, nor of a turn, which must close what it has opened.
    if (this.#offered && (!this.#opening || (this.#isOpen && !this.#turns))) this.#changeTo(this.#offered);
    this.#opening ??= this.call((signal) => this.#store.open(signal)).then(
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
    this.#store = store;
    this.#offered = this.#opening = undefined;
    this.#isOpen = this.#hasOpened = false;
    if (!this.#turns) this.call(() => old.close()).catch(() => {});
  }

  readonly #disconnect = (): Promise<void> => {
    this.#opening = undefined;
    this.#isOpen = false;
    return this.#store.close();
  };

  /** Nothing depends on how this goes. */
  async close(): Promise<void> {
    // Only calls that nobody waits for are left, and their deadlines would keep the process alive.
    for (const end of this.#calls) end(closedError());
    const closing = this.#turns ? undefined : this.call(() => this.#store.close());
    this.#isClosed = true;
    await closing?.catch(() => {});
  }

  /**
   * Runs one call to a store or a counter under a deadline, which holds even if the call ignores its signal.
   * Half of the caller's time leaves room for a second try on a new connection; a slow store gets all of it.
   */
  call<Result>(run: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    if (this.#isClosed) return Promise.reject(closedError());
    const isSlow = this.#lastCallTimedOut || this.#lastCallMs > this.#timeoutMs / 4;
    const limitMs = isSlow ? this.#timeoutMs : this.#timeoutMs / 2;
    const startedAt = this.#environment.monotonic();
    const send = (calls: StoreCalls): Promise<Result> =>
      new Promise((resolve, reject) => {
        const controller = new AbortController();
        const forget = (): void => {
          cancel();
          calls.delete(end);
        };
        const end = (error: HapaxError): void => {
          forget();
          reject(error);
          controller.abort(error);
        };
        const cancel = deadline(this.#environment, limitMs, () => {
          this.#lastCallTimedOut = true;
          end(asHapaxError(`it did not answer within ${limitMs} ms`, this.role));
        });
        calls.add(end);
        new Promise<Result>((settle) => settle(run(controller.signal))).finally(forget).then(resolve, reject);
      });
    return (this.#turns?.fence(send) ?? send(this.#calls)).then(
      (result) => {
        this.lastCallFailed = false;
        this.#lastCallTimedOut = false;
        this.#lastCallMs = this.#environment.monotonic() - startedAt;
        return result;
      },
      (error) => {
        this.failedCalls++;
        this.lastCallFailed = true;
        throw asHapaxError(error, this.role);
      },
    );
  }

  async #callStore<Result>(run: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    this.#turns?.atEnd(this.#disconnect);
    try {
      if (!this.#isOpen || this.#offered) await this.open();
      const result = await this.call(run);
      this.isDown = false;
      return result;
    } catch (error) {
      this.isDown = true;
      this.failedAt = this.#environment.monotonic();
      // The settings have worked, so it is the server that has changed, and it may change back.
      throw this.#hasOpened && mayLift(error) ? new HapaxError("STORE_UNAVAILABLE", (error as Error).message) : error;
    }
  }
}

function textOf(identity: Identity | undefined): string | undefined {
  if (typeof identity !== "object") return identity;
  return Object.entries(identity)
    .flatMap(([name, value]) => (value === undefined ? [] : `${name} ${value}`))
    .join(", ");
}
