import type { HapaxError } from "../../../errors.js";
import type { Context } from "../../../records/context.js";
import type { Definition } from "../../../records/definition.js";
import type { Pin } from "../../../records/definition-cache.js";
import { type Owner, RecordSource } from "../../../records/record-source.js";
import type { Bounds } from "../../../records/source.js";
import { asHapaxError } from "../../../waiting/failures.js";
import { Pending } from "../../../waiting/pending.js";
import { type Call, Line } from "../../../waiting/queue.js";
import { Supply } from "../../../waiting/refill.js";
import { type Condition, Health } from "../../health.js";
import { Lookout } from "./lookout.js";
import { Numbers, type Plan } from "./numbers.js";

/** How the member with one key counts, by the definition. */
export interface MemberPlanner<Pinned> {
  plan(definition: Pinned, key: string): Omit<Plan, "source">;
  exhausted(definition: Pinned, key: string, bounds: Bounds): HapaxError;
}

/** `call` has what is left of the deadline. */
type Job<Result> = (numbers: Numbers, call: Call | undefined) => Promise<Result>;

interface Member {
  readonly numbers: Numbers;
  readonly source: RecordSource;
  /** How many calls wait for it. */
  calls: number;
  period?: string | undefined;
}

/** So many members are kept while no call waits for them, each with its block. */
const MEMBERS_KEPT = 1024;
/** So many members have calls at once. A member costs far more memory than a call that waits for room. */
const MEMBERS_BUSY = 4096;
/** Of so many forgotten members, one number each is kept, so that a rewound store cannot make this process repeat their IDs. */
const MARKS_KEPT = 32_768;

/** A generator made of many small counts under one definition, each in a record of its own. Its memory is bounded. */
export class Family<Pinned extends Definition> {
  /** By their records' keys. */
  readonly members = new Map<string, Member>();
  readonly #pin: Pin<Pinned>;
  readonly #context: Context;
  readonly #planner: MemberPlanner<Pinned>;
  /** For calls that wait for the definition. */
  readonly #supply: Supply;
  /** For calls that wait for room among the busy members. */
  readonly #lobby: Line;
  readonly #health: Health;
  readonly #owner: Owner;
  readonly #lookout: Lookout;
  /** The members that no call waits for. These two have the one used longest ago first. */
  readonly #idle = new Set<string>();
  readonly #marks = new Map<string, bigint>();
  readonly #closings = new Pending();
  /** Loads of the definition are numbered as they begin. This is the last that began, and the last that succeeded. */
  #begun = 0;
  #loaded = 0;
  /** Calls from before the definition was known may still be in line, and later ones must not pass them. */
  #hasEarlyCalls = false;

  constructor(pin: Pin<Pinned>, context: Context, planner: MemberPlanner<Pinned>) {
    this.#pin = pin;
    this.#context = context;
    this.#planner = planner;
    this.#supply = new Supply(undefined, context, { reserve: () => this.#load(), gate: () => context.gate });
    this.#lobby = new Line(context, () => this.#onLobbyDeadline());
    this.#health = new Health(pin.name, context.report, this.#supply);
    this.#lookout = new Lookout(pin, context);
    this.#owner = {
      checkDefinition: () => pin.load(),
      confirm: () => pin.confirm(),
      onRewound: (message) => this.#health.report("store-rewound", message),
    };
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
    const { line } = this.#supply;
    const known = this.#pin.definition;
    this.#hasEarlyCalls = !known || (this.#hasEarlyCalls && line.length > 0);
    if (known && !line.isClosed && !this.#hasEarlyCalls && !tooNarrow?.(known)) {
      // Not wrapped in another promise, which every call would pay for.
      try {
        return Promise.resolve(job(known, call));
      } catch (error) {
        return Promise.reject(error);
      }
    }
    const [seen, cameAt] = [this.#begun, this.#context.environment.monotonic()];
    const attempt = (): (() => Promise<Result>) | undefined => {
      const { definition } = this.#pin;
      if (!definition || (this.#loaded <= seen && tooNarrow?.(definition))) return this.#supply.refill();
      return () => Promise.resolve(job(definition, { signal: call?.signal, since: Math.max(cameAt, line.movedAt) }));
    };
    return line.pass(attempt, call);
  }

  /** Runs a job on the numbers of one record. The definition must be known. */
  withMember<Result>(key: string, call: Call | undefined, job: Job<Result>, period?: string): Promise<Result> {
    if (this.members.has(key)) return this.#run(key, call, job, period);
    const cameAt = call?.since ?? this.#context.environment.monotonic();
    const attempt = (): (() => Promise<Result>) | undefined => {
      if (!this.members.has(key) && !this.#hasRoom()) return undefined;
      const since = Math.max(cameAt, this.#context.gate?.grantedAt ?? cameAt);
      return () => this.#run(key, { signal: call?.signal, since }, job, period);
    };
    return this.#lobby.pass(attempt, call);
  }

  /** The numbers of one record, kept until the family closes. It is for a kind that has only a few. */
  keep(key: string): Numbers {
    const member = this.members.get(key) ?? this.#add(key);
    member.calls++;
    return member.numbers;
  }

  #run<Result>(key: string, call: Call | undefined, job: Job<Result>, period: string | undefined): Promise<Result> {
    const member = this.members.get(key) ?? this.#add(key);
    member.period = period;
    if (member.calls++ === 0) this.#idle.delete(key);
    const leave = (): void => {
      if (--member.calls > 0 || this.members.get(key) !== member) return;
      this.#idle.add(key);
      if (this.#idle.size > (this.#context.membersKept ?? MEMBERS_KEPT))
        this.#forget(this.#idle.values().next().value as string);
      this.#lobby.serve();
    };
    const result = job(member.numbers, call);
    result.then(leave, leave);
    return result;
  }

  /** Forgets the idle members of other periods, which are not likely to be needed again. */
  keepOnly(periods: readonly (string | undefined)[]): void {
    for (const key of this.#idle) if (!periods.includes(this.members.get(key)?.period)) this.#forget(key);
  }

  /** Which record a call needs is not known ahead of it, so only the definition is settled. */
  async ready(call?: Call): Promise<void> {
    const pin = this.#pin;
    const attempt = (): true | undefined =>
      (pin.definition !== undefined && pin.declarations.all.length === 0) || this.#supply.refill();
    await this.#supply.line.wait(0, attempt, call);
  }

  condition(): Condition & { inHand: number } {
    const own = this.#health.condition(false, false);
    if (own.state === "closed" || !this.#pin.definition) return { ...own, inHand: 0 };
    const conditions = [...this.members.values()].map(({ numbers }) => numbers.condition());
    // A member that nobody has called since an outage still remembers it.
    const isStale = (code: string): boolean => code === "STORE_UNAVAILABLE" && !this.#context.records.lastCallFailed;
    const error = conditions
      .map((each) => each.error)
      .find((each) => each && each.code !== "EXHAUSTED" && !isStale(each.code));
    const inHand = conditions.reduce((sum, condition) => sum + condition.inHand, 0);
    return error ? { state: "degraded", inHand, error } : { state: "ready", inHand };
  }

  async close(): Promise<void> {
    await this.#supply.close();
    await this.#lobby.close();
    await Promise.all([...this.members.values()].map(({ numbers }) => numbers.close()));
    await this.#closings.settled(this.#context);
  }

  #hasRoom(): boolean {
    if (this.members.size - this.#idle.size < MEMBERS_BUSY) return true;
    if (!this.#context.turns) return false;
    // A call whose request was cancelled never leaves its member.
    for (const [key, { numbers }] of this.members) if (!numbers.isAwaited) this.#forget(key);
    return this.members.size < MEMBERS_BUSY;
  }

  /** All that is at the gate came before the calls in the lobby, so its grants start their deadlines anew. */
  #onLobbyDeadline(): HapaxError | undefined {
    const { gate, timeoutMs } = this.#context;
    if (!gate?.grants || gate.grantedAt <= this.#lobby.movedAt) {
      return asHapaxError(`no IDs could be reserved from it within ${timeoutMs} ms`);
    }
    this.#lobby.movedAt = gate.grantedAt;
    return undefined;
  }

  async #load(): Promise<"granted"> {
    const load = ++this.#begun;
    await this.#pin.load();
    this.#loaded = load;
    return "granted";
  }

  #add(key: string): Member {
    const pin = this.#pin;
    const source = new RecordSource(this.#context.records, key, this.#owner, this.#marks.get(key));
    const planOf = (definition: Pinned): Plan => ({ ...this.#planner.plan(definition, key), source });
    let [definition, plan] = [pin.definition as Pinned, planOf(pin.definition as Pinned)];
    const planner = {
      async plan(isAtEnd: boolean): Promise<Plan> {
        if (isAtEnd) pin.doubt();
        const current = await pin.current();
        if (current !== definition) [definition, plan] = [current, planOf(current)];
        return plan;
      },
      exhausted: (bounds: Bounds) => this.#planner.exhausted(definition, key, bounds),
      lookout: this.#lookout,
    };
    const member = { numbers: new Numbers(pin.name, this.#context, planner, plan), source, calls: 0 };
    this.#marks.delete(key);
    this.members.set(key, member);
    return member;
  }

  #forget(key: string): void {
    const { numbers, source } = this.members.get(key) as Member;
    this.members.delete(key);
    this.#idle.delete(key);
    const mark = source.markAfter(numbers.inHand);
    if (mark !== undefined) this.#marks.set(key, mark);
    // No call would wait for a give-back, so on a serverless host the rest of the block is a gap.
    if (!this.#context.turns) void this.#closings.add(numbers.close());
    // Many at a time, since finding the oldest passes over all that were deleted before it.
    if (this.#marks.size < MARKS_KEPT + MEMBERS_KEPT) return;
    for (const oldest of this.#marks.keys()) if (this.#marks.delete(oldest) && this.#marks.size === MARKS_KEPT) break;
  }
}
