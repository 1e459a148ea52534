import { checkStanding, type Standing } from "../../../records/declarations.js";
import type { Call } from "../../../waiting/queue.js";
import type { Form, Run } from "../../run.js";
import { type CallOptions, isPassedOn, readCall } from "../calls.js";
import type { Count } from "../counting/count.js";
import type { ScopeCallOptions } from "../counting/scopes.js";

/** Numbers that count up, with gaps. Every function is bound, so it can be passed on alone. */
export interface Sequence<Id = string> {
  readonly kind: "sequence";
  readonly name: string;
  next(this: void, options?: ScopeCallOptions): Promise<Id>;
  /** From 1 to 10,000,000 numbers, rising. */
  take(this: void, count: number, options?: ScopeCallOptions): Promise<Id[]>;
  /**
   * Does no I/O. It throws NOT_READY until `ready()` has resolved, and RESERVATION_SPENT if nothing is in hand.
   * A scoped sequence refuses this and `prefetch`.
   */
  readonly nextSync: () => Id;
  /**
   * Resolves when `count` numbers are in hand.
   * @example await orderNo.prefetch(rows.length); for (const row of rows) row.id = orderNo.nextSync();
   */
  readonly prefetch: (count: number, options?: CallOptions) => Promise<void>;
  readonly ready: (options?: CallOptions) => Promise<void>;
}

/** A sequence that is declared with `scoped: true`. The two calls are methods, so that it is still a `Sequence`. */
export interface ScopedSequence<Id = string> extends Sequence<Id> {
  next(this: void, options: CallOptions & { scope: string }): Promise<Id>;
  take(this: void, count: number, options: CallOptions & { scope: string }): Promise<Id[]>;
}

export type Job<Result> = (numbers: Count, call: Call | undefined) => Promise<Result>;

/** How a call finds the numbers of its scope. */
export interface Scopes {
  /** With `isOptional`, a sequence that is not scoped passes over the scope. */
  withScope<Result>(scope: unknown, call: Call | undefined, job: Job<Result>, isOptional?: boolean): Promise<Result>;
  /** Throws if the sequence is known to be scoped. */
  refuseIfScoped(what: string): void;
  ready(call: Call): Promise<void>;
}

/** One declaration's view of numbers that it may share with others. */
export function sequenceGenerator<Id>(
  name: string,
  numbers: Count,
  plain: Form<Id>,
  standing: Standing = {},
  scopes?: Scopes,
): Sequence<Id> {
  const form: Form<Id> = (run) => {
    checkStanding(standing);
    return plain(run);
  };
  const begin = (options: CallOptions | undefined, index?: unknown): CallOptions => {
    checkStanding(standing);
    return { signal: readCall(name, [], options, index).signal };
  };
  const inScope = <Result>(job: Job<Result>, options?: ScopeCallOptions, index?: unknown): Promise<Result> => {
    if (!scopes) return job(numbers, begin(options, index));
    checkStanding(standing);
    const { signal, scope } = readCall(name, ["scope"], options, index);
    return scopes.withScope(scope, { signal }, job, scope !== undefined && isPassedOn(options, index));
  };
  const next: Job<Id> = (own, call) => own.next(form, call);
  const runSync = (): Run => {
    scopes?.refuseIfScoped("nextSync()");
    return numbers.runSync();
  };
  return {
    kind: "sequence",
    name,
    async next(options, index?: unknown) {
      const run = options === undefined ? numbers.runAtOnce() : undefined;
      return run ? form(run) : inScope(next, options, index);
    },
    take: async (count, options) => inScope((own, call) => own.take(count, form, call), options),
    nextSync(options?: CallOptions, index?: unknown) {
      if (options !== undefined || standing.refusal) {
        scopes?.refuseIfScoped("nextSync()");
        begin(options, index);
      }
      return plain(numbers.runAtOnce() ?? runSync());
    },
    async prefetch(count, options) {
      scopes?.refuseIfScoped("prefetch()");
      await numbers.prefetch(count, begin(options));
      checkStanding(standing);
    },
    ready: async (options) => {
      await (scopes ?? numbers).ready(begin(options));
      checkStanding(standing);
    },
  };
}
