import { HapaxError } from "../../../errors.js";
import type { TimeInput } from "../../../formats/time.js";
import { invalidOption } from "../../../options.js";
import { checkLikelySlips, type ParsedSerial, Pattern } from "../../../patterns/index.js";
import { hasUnlistedValue, type PartValues } from "../../../patterns/parts.js";
import { checkStanding, type Standing } from "../../../records/declarations.js";
import { DefinitionCache } from "../../../records/definition-cache.js";
import { show } from "../../../text.js";
import type { Call } from "../../../waiting/queue.js";
import { type CallOptions, checkCount, isPassedOn, readCall } from "../calls.js";
import type { Context } from "../context.js";
import { batchOf } from "../counting/common.js";
import { CountPool } from "../counting/pool.js";
import { checkScope, type ScopeCallOptions, ScopeWatch } from "../counting/scopes.js";
import type { Batch, Issuer, Status } from "../kind.js";
import {
  declareSerial,
  howToWiden,
  keyPrefix,
  type SerialDefinition,
  type SerialOptions,
  serialRules,
  whoseCount,
} from "./definition.js";

export interface SerialCallOptions extends ScopeCallOptions {
  /** The time that it shows. A bare date is that date in the pattern's zone. Default: now. */
  time?: TimeInput;
  /** A value for each named part of the pattern. */
  parts?: PartValues;
}

/** Numbers for people, such as order numbers. They are unique, but have gaps. */
export interface Serial {
  readonly kind: "serial";
  readonly name: string;
  /** @example await products.next({ parts: { brand: "AB" } }); // "AB-000001" */
  next(this: void, options?: SerialCallOptions): Promise<string>;
  /** From 1 to 10,000,000 serials, all with the same date. */
  take(this: void, count: number, options?: SerialCallOptions): Promise<string[]>;
  readonly ready: (options?: CallOptions) => Promise<void>;
  /** Forgives letter case and spaces around, and otherwise throws INVALID_ID. It never waits. */
  readonly parse: (text: string) => ParsedSerial;
}

/** A serial that is declared with `scoped: true`. */
export interface ScopedSerial extends Serial {
  next(this: void, options: SerialCallOptions & { scope: string }): Promise<string>;
  take(this: void, count: number, options: SerialCallOptions & { scope: string }): Promise<string[]>;
}

/** The period before the present one is kept as well, since a clock may step back into it. */
const PERIODS_KEPT = 2;
/** A block is at most this share of its count, so that restarts cannot use up a day. */
const BLOCK_SHARE = 1000;

/** The options that `parse` goes by. */
function decidesParsing({ pattern = "" }: Partial<SerialDefinition>): (keyof SerialDefinition)[] {
  return pattern.includes("{check}") ? ["pattern", "start", "check"] : ["pattern", "start"];
}

/** Finds the count of the text that a call renders. */
export class SerialIssuer implements Issuer<SerialDefinition> {
  readonly cache: DefinitionCache<SerialDefinition>;
  readonly pool: CountPool<SerialDefinition>;
  readonly #scopeWatch: ScopeWatch;
  readonly #context: Context;
  #compiled: { definition: SerialDefinition; pattern: Pattern } | undefined;
  /** The dates of the latest calls, the latest first. */
  #periods: string[] = [];

  constructor(name: string, context: Context) {
    this.#context = context;
    this.#scopeWatch = new ScopeWatch(name);
    this.cache = new DefinitionCache(name, serialRules, context.records, context.creation);
    this.pool = new CountPool(this.cache, context, {
      settings: (definition) => {
        const { width, start, max } = this.#compile(definition);
        const blockLimit = Math.min(Math.floor(Math.max(10 ** width - start + 1, 0) / BLOCK_SHARE), context.blockLimit);
        return { bounds: { start: BigInt(start), step: 1n, max: BigInt(max) }, order: definition.order, blockLimit };
      },
      exhausted: (definition, key) => {
        const problem = `${show(name)} has too few numbers left for ${whoseCount(name, key, definition)}`;
        return new HapaxError("EXHAUSTED", `${problem}.${howToWiden(definition)}`);
      },
    });
  }

  declare(options: SerialOptions): Serial {
    const { name } = this.cache;
    const checkNew = (definition: SerialDefinition): void => {
      checkLikelySlips(definition.pattern);
      this.#scopeWatch.checkNew(definition);
    };
    const standing = this.cache.declare({ declared: declareSerial(options), checkNew });
    const take = async (count: number, given?: SerialCallOptions, index?: unknown): Promise<string[]> => {
      checkStanding(standing);
      const { signal, parts, scope, time } = readCall(name, ["parts", "scope", "time"], given, index);
      const isOptional = (scope ?? time) !== undefined && isPassedOn(given, index);
      return (await this.draw(count, { parts, scope, time }, { signal }, standing, isOptional))(count) as string[];
    };
    return {
      kind: "serial",
      name,
      next: async (given, index?: unknown) => (await take(1, given, index))[0] as string,
      take: (count, given) => take(count, given),
      ready: async (given) => {
        checkStanding(standing);
        await this.ready({ signal: readCall(name, [], given).signal });
        checkStanding(standing);
      },
      parse: (text) => {
        checkStanding(standing);
        return this.#compile(this.cache.known(decidesParsing)).parse(text);
      },
    };
  }

  ready(call?: Call): Promise<void> {
    return this.pool.ready(call);
  }

  /** With a scope or a part, only a call says which count is meant. */
  async reserveAhead(call?: Call): Promise<void> {
    const { name, definition } = this.cache;
    if (!definition || definition.scoped) return;
    const { dateText, counterText } = this.#compile(definition).countAt(this.#context.environment.now()) ?? {};
    if (counterText === undefined) return;
    await this.pool.withMember(keyPrefix(name) + counterText, call, (numbers, left) => numbers.ready(left), dateText);
  }

  status(): Status {
    return this.pool.condition();
  }

  close(): Promise<void> {
    return this.pool.close();
  }

  /** With `isOptional`, a serial that is not scoped passes over the scope and the time. */
  async draw(
    count: number,
    given: SerialCallOptions,
    call?: Call,
    standing: Standing = {},
    isOptional = false,
  ): Promise<Batch> {
    checkCount(count);
    const unixMs = this.#context.environment.now();
    const { name, definition: known } = this.cache;
    const { parts } = given;
    const draw = async (definition: SerialDefinition, rest: Call | undefined): Promise<Batch> => {
      checkStanding(standing);
      const { scope, time }: SerialCallOptions = isOptional && !definition.scoped ? {} : given;
      checkScope(name, definition, scope);
      const pattern = this.#compile(definition);
      if (time !== undefined && !pattern.hasDate)
        throw invalidOption("time", time, "the pattern has no date, so leave it out.");
      const { dateText, counterText, write } = pattern.slot({ parts, time }, unixMs);
      // Calls may give times in any order, so only the clock ends a period.
      const period = time === undefined ? dateText : undefined;
      const key = keyPrefix(name, scope) + counterText;
      const blocks = this.pool.withMember(key, rest, (numbers, left) => numbers.cut(count, left), period);
      if (period !== undefined && this.#periods[0] !== period) this.#enter(period);
      return batchOf(await blocks, (run) => write(run.nextNumber()));
    };
    const batch = this.pool.withDefinition(call, draw, (definition) => hasUnlistedValue(definition.parts, parts));
    return known || isOptional || given.scope === undefined ? batch : this.#scopeWatch.watch(batch);
  }

  #compile(definition: SerialDefinition): Pattern {
    if (this.#compiled?.definition !== definition) {
      this.#compiled = { definition, pattern: new Pattern(definition) };
    }
    return this.#compiled.pattern;
  }

  #enter(period: string): void {
    const isKept = this.#periods.includes(period);
    this.#periods = [...new Set([period, ...this.#periods])].slice(0, PERIODS_KEPT);
    if (!isKept) this.pool.keepOnly(this.#periods);
  }
}
