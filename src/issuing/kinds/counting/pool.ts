import type { HapaxError } from "../../../errors.js";
import type { Bounds } from "../../../records/block-source.js";
import type { DefinitionCache } from "../../../records/definition-cache.js";
import { Guard } from "../../../records/guard.js";
import type { Mark } from "../../../records/record-source.js";
import { RecordSource } from "../../../records/record-source.js";
import { asHapaxError } from "../../../waiting/failures.js";
import { Pending } from "../../../waiting/pending.js";
import { type Call, CallQueue } from "../../../waiting/queue.js";
import { Refill } from "../../../waiting/refill.js";
import { type Condition, Health } from "../../health.js";
import type { Context } from "../context.js";
import { Count } from "./count.js";
import type { CountSettings } from "./count-refill.js";
import { DefinitionPoller } from "./poller.js";
import type { Scopable } from "./scopes.js";

/** How the member with one key counts, by the definition. */
export interface PoolOwner<Pinned> {
  settings(definition: Pinned, key: string): Omit<CountSettings, "source">;
  exhausted(definition: Pinned, key: string, bounds: Bounds): HapaxError;
}

/** `call` has what is left of the deadline. */
type Job<Result> = (count: Count, call: Call | undefined) => Promise<Result>;

interface Member {
  readonly count: Count;
  readonly source: RecordSource;
  readonly guard: Guard;
  /** Set if it is never forgotten. */
  isKept?: boolean;
  period?: string | undefined;
}

/** So many members are kept while no call waits for them, each with its block. */
const MEMBERS_KEPT = 1024;
/** So many members have calls at once. A member costs far more memory than a call that waits for room. */
const MEMBERS_BUSY = 4096;
/** Of so many forgotten members, one number each is kept, so that a rewound store cannot make this process repeat their IDs. */
const MARKS_KEPT = 32_768;

/** A generator made of many small counts under one definition, each in a record of its own. Its memory is bounded. */
export class CountPool<Pinned extends Scopable> {
  /** By their records' keys. */
  readonly members = new Map<string, Member>();
  readonly #cache: DefinitionCache<Pinned>;
  readonly #context: Context;
  readonly #owner: PoolOwner<Pinned>;
  /** For calls that wait for the definition. */
  readonly #refill: Refill;
  /** For calls that wait for room among the busy members. */
  readonly #roomQueue: CallQueue;
  readonly #health: Health;
  readonly #guard: Guard;
  readonly #poller: DefinitionPoller;
  /** The members that no call waits for. These two have the one used longest ago first. */
  readonly #idle = new Set<string>();
  readonly #marks = new Map<string, Mark>();
  readonly #closings = new Pending();
  /** Loads of the definition are numbered as they begin. This is the last that began, and the last that succeeded. */
  #begun = 0;
  #loaded = 0;
  /** Calls from before the definition was known may still be in queue, and later ones must not pass them. */
  #hasEarlyCalls = false;

  constructor(cache: DefinitionCache<Pinned>, context: Context, owner: PoolOwner<Pinned>) {
    this.#cache = cache;
    this.#context = context;
    this.#owner = owner;
    this.#refill = new Refill(undefined, context, { reserve: () => this.#load() });
    this.#roomQueue = new CallQueue(context, () => this.#onRoomDeadline());
    this.#health = new Health(cache.name, context.report, this.#refill);
    this.#guard = new Guard(cache);
    this.#poller = new DefinitionPoller(this.#guard);
  }

  /**
   * Runs a job once the definition is known, with what is left of the call's deadline. If the job says that it finds
   * the definition `tooNarrow`, that is read again, since another process may have widened it.
   */
  withDefinition<Result>(
    call: Call | undefined,
    job: (definition: Pinned, call: Call | undefined) => Result | Promise<Result>,
    tooNarrow?: (definition: Pinned) => boolean,
  ): Promise<Result> {
    const { queue } = this.#refill;
    const known = this.#cache.definition;
    this.#hasEarlyCalls = !known || (this.#hasEarlyCalls && queue.length > 0);
    if (known && !queue.isClosed && !this.#hasEarlyCalls && !tooNarrow?.(known)) {
      // Not wrapped in another promise, which every call would pay for.
      try {
        return Promise.resolve(job(known, call));
      } catch (error) {
        return Promise.reject(error);
      }
    }
    const [seen, cameAt] = [this.#begun, this.#context.environment.monotonic()];
    const attempt = (): (() => Promise<Result>) | undefined => {
      const { definition } = this.#cache;
      if (!definition || (this.#loaded <= seen && tooNarrow?.(definition))) return this.#refill.start();
      return () => Promise.resolve(job(definition, { signal: call?.signal, since: Math.max(cameAt, queue.movedAt) }));
    };
    return queue.pass(attempt, call);
  }

  /** Runs a job on the count of one record. The definition must be known. */
  withMember<Result>(key: string, call: Call | undefined, job: Job<Result>, period?: string): Promise<Result> {
    if (this.members.has(key)) return this.#run(key, call, job, period);
    const cameAt = call?.since ?? this.#context.environment.monotonic();
    const attempt = (): (() => Promise<Result>) | undefined => {
      if (!this.members.has(key) && this.members.size - this.#idle.size >= MEMBERS_BUSY) return undefined;
      const since = Math.max(cameAt, this.#context.semaphore?.grantedAt ?? cameAt);
      return () => this.#run(key, { signal: call?.signal, since }, job, period);
    };
    return this.#roomQueue.pass(attempt, call);
  }

  /** The count of one record, kept until the pool closes. It is for a kind that has only a few. */
  keep(key: string): Count {
    const member = this.members.get(key) ?? this.#add(key);
    member.isKept = true;
    return member.count;
  }

  #run<Result>(key: string, call: Call | undefined, job: Job<Result>, period: string | undefined): Promise<Result> {
    const member = this.members.get(key) ?? this.#add(key);
    member.period = period;
    this.#idle.delete(key);
    const result = job(member.count, call);
    this.#noteIfIdle(key);
    return result;
  }

  /** It goes by the member's queue, since a call whose request was cancelled never comes back for its answer. */
  #noteIfIdle(key: string): void {
    const member = this.members.get(key);
    if (!member || member.isKept || member.count.isAwaited) return;
    this.#idle.add(key);
    if (this.#idle.size > (this.#context.countsKept ?? MEMBERS_KEPT))
      this.#forget(this.#idle.values().next().value as string);
    if (this.#roomQueue.length > 0) queueMicrotask(() => this.#roomQueue.serve());
  }

  /** Forgets the idle members of other periods, which are not likely to be needed again. */
  keepOnly(periods: readonly (string | undefined)[]): void {
    for (const key of this.#idle) if (!periods.includes(this.members.get(key)?.period)) this.#forget(key);
  }

  /** Which record a call needs is not known ahead of it, so only the definition and the store are checked. */
  async ready(call?: Call): Promise<void> {
    const cache = this.#cache;
    const attempt = (): true | undefined =>
      (cache.definition !== undefined && cache.declarations.all.length === 0) || this.#refill.start();
    await this.#guard.ready(await this.#refill.queue.until(attempt, call));
  }

  condition(): Condition & { inHand: number } {
    const own = this.#health.condition(false, false);
    if (own.state === "closed" || !this.#cache.definition) return { ...own, inHand: 0 };
    const open = [...this.members.values()].filter(({ guard }) => !guard.isScopeSealed);
    const conditions = open.map(({ count }) => count.condition());
    // A member that nobody has called since an outage still remembers it.
    const isStale = (code: string): boolean => code === "STORE_UNAVAILABLE" && !this.#context.records.lastCallFailed;
    const error = conditions
      .map((each) => each.error)
      .find((each) => each && each.code !== "EXHAUSTED" && !isStale(each.code));
    const inHand = conditions.reduce((sum, condition) => sum + condition.inHand, 0);
    return error ? { state: "degraded", inHand, error } : { state: "ready", inHand };
  }

  async close(): Promise<void> {
    await this.#refill.close();
    await this.#roomQueue.close();
    await Promise.all([...this.members.values()].map(({ count }) => count.close()));
    await this.#closings.settled(this.#context);
  }

  /** All that is at the semaphore came before the calls that wait for room, so its grants start their deadlines anew. */
  #onRoomDeadline(): HapaxError | undefined {
    const { semaphore, timeoutMs } = this.#context;
    if (!semaphore?.grants || semaphore.grantedAt <= this.#roomQueue.movedAt) {
      return asHapaxError(`no IDs could be reserved from it within ${timeoutMs} ms`);
    }
    this.#roomQueue.movedAt = semaphore.grantedAt;
    return undefined;
  }

  async #load(): Promise<"granted"> {
    const load = ++this.#begun;
    await this.#cache.load();
    this.#loaded = load;
    return "granted";
  }

  #add(key: string): Member {
    const cache = this.#cache;
    const guard = new Guard(cache, cache.definition?.scoped ? key.split("/")[2] : undefined);
    const source = new RecordSource(guard, key, this.#marks.get(key));
    const settingsOf = (definition: Pinned): CountSettings => ({ ...this.#owner.settings(definition, key), source });
    let definition = cache.definition as Pinned;
    let settings = settingsOf(definition);
    const owner = {
      async settings(isAtEnd: boolean): Promise<CountSettings> {
        if (isAtEnd) cache.forget();
        const current = await cache.current();
        if (current !== definition) [definition, settings] = [current, settingsOf(current)];
        return settings;
      },
      exhausted: (bounds: Bounds) => this.#owner.exhausted(definition, key, bounds),
      onIdle: () => queueMicrotask(() => this.#noteIfIdle(key)),
      poller: this.#poller,
    };
    const member = { count: new Count(cache.name, this.#context, owner, settings), source, guard };
    this.#marks.delete(key);
    this.members.set(key, member);
    return member;
  }

  #forget(key: string): void {
    const { count, source } = this.members.get(key) as Member;
    this.members.delete(key);
    this.#idle.delete(key);
    const mark = source.markAfter(count.inHand);
    if (mark !== undefined) this.#marks.set(key, mark);
    void this.#closings.add(this.#context.scheduler.inBackground(() => count.close()));
    // Many at a time, since finding the oldest passes over all that were deleted before it.
    if (this.#marks.size < MARKS_KEPT + MEMBERS_KEPT) return;
    for (const oldest of this.#marks.keys()) if (this.#marks.delete(oldest) && this.#marks.size === MARKS_KEPT) break;
  }
}
