import { HapaxError } from "../../../errors.js";
import { invalidOption, toBigInt } from "../../../options.js";
import { type BlockSource, type Bounds, roomFrom } from "../../../records/block-source.js";
import { type Counter, identityOf, STORE_COUNTER } from "../../../records/counter.js";
import { CounterSource, checkMayUseCounter, openCounter } from "../../../records/counter-source.js";
import { DefinitionCache } from "../../../records/definition-cache.js";
import { riskEvent } from "../../../records/findings.js";
import { Guard } from "../../../records/guard.js";
import { keys } from "../../../records/record.js";
import { RecordSource } from "../../../records/record-source.js";
import { ownBounds } from "../../../records/share.js";
import { show } from "../../../text.js";
import type { Call } from "../../../waiting/queue.js";
import type { Context } from "../context.js";
import { batchOf, MAX_VALUE, numberForm } from "../counting/common.js";
import { Count } from "../counting/count.js";
import type { CountSettings } from "../counting/count-refill.js";
import { DefinitionPoller } from "../counting/poller.js";
import { CountPool } from "../counting/pool.js";
import { checkScope, decodeScope, encodeScope, needsScope, ScopeWatch } from "../counting/scopes.js";
import type { Batch, Issuer, Status } from "../kind.js";
import { boundsOf, type SequenceDefinition, type SequenceOptions, sequenceRules } from "./definition.js";
import { type Job, type Scopes, type Sequence, sequenceGenerator } from "./generator.js";

/** A named sequence: its definition, and the source that the definition calls for. */
export class SequenceIssuer implements Issuer<SequenceDefinition>, Scopes {
  readonly cache: DefinitionCache<SequenceDefinition>;
  /** The one count of a sequence that is not scoped, and the counts of one that is. */
  readonly #count: Count;
  readonly #pool: CountPool<SequenceDefinition>;
  readonly #scopeWatch: ScopeWatch;
  readonly #context: Context;
  readonly #guard: Guard;
  /** Every counter that was declared, since they are this issuer's to close. */
  readonly #declaredCounters = new Set<Counter>();
  /** The first that the definition accepted. Any later one has the same identity. */
  #counter: Counter | undefined;
  #source: BlockSource | undefined;
  #known: { definition: SequenceDefinition; settings: CountSettings } | undefined;

  constructor(name: string, context: Context) {
    this.#context = context;
    this.#scopeWatch = new ScopeWatch(name);
    this.cache = new DefinitionCache(name, sequenceRules, context.records, context.creation);
    this.#guard = new Guard(this.cache);
    this.#count = new Count(name, context, {
      settings: (isAtEnd) => this.#settings(isAtEnd),
      exhausted: ({ max }) => exhausted(name, max),
      runningOut: (room, bounds) => runningOutOfRoom(name, room, ownBounds(bounds, this.#guard.share)),
      // A counter that is down must not take the places of those who wait for the store.
      semaphore: () => (this.#declaredCounters.size > 0 ? undefined : context.semaphore),
      poller: new DefinitionPoller(this.#guard),
      mayGrow: true,
    });
    this.#pool = new CountPool(this.cache, context, {
      settings: (definition) => ({
        bounds: boundsOf(definition),
        order: definition.order,
        blockLimit: context.blockLimit,
      }),
      exhausted: (_, key, { max }) => exhausted(name, max, decodeScope(key.slice(scopeKey(name, "").length))),
    });
  }

  get count(): Count | undefined {
    return this.cache.definition?.scoped ? undefined : this.#count;
  }

  get integers(): Count | undefined {
    return this.count;
  }

  declare({ as, counter, ...pinned }: SequenceOptions): Sequence<unknown> {
    const declared = {
      ...(pinned as Partial<SequenceDefinition>),
      counter: counter === undefined ? undefined : identityOf(counter),
    };
    if (declared.start && declared.max) toBigInt("max", BigInt(declared.max), BigInt(declared.start), MAX_VALUE);
    const standing = this.cache.declare({
      declared,
      others: as,
      checkNew: async (definition) => {
        const { start, order } = definition;
        this.#scopeWatch.checkNew(definition);
        if (as === "number" && BigInt(start) > Number.MAX_SAFE_INTEGER) {
          throw invalidOption("start", start, 'a number is exact only up to 2^53 - 1. Leave out as: "number".');
        }
        // A mistyped counter would be pinned for good.
        if (!counter) return;
        await openCounter(this.#context.records, counter, order === "strict");
        checkMayUseCounter((await this.#context.records.space.recent()).own?.share);
      },
      accept: () => {
        this.#counter ??= counter;
      },
    });
    if (counter) this.#declaredCounters.add(counter);
    return sequenceGenerator(this.cache.name, this.#count, numberForm(as), standing, this);
  }

  checkUsable(definition: SequenceDefinition): void {
    if (definition.counter !== STORE_COUNTER && !this.#counter) throw needsCounter(this.cache.name, definition);
  }

  async ready(call?: Call): Promise<void> {
    const rest = await this.#count.ready(call);
    if (rest) await this.#guard.ready(rest);
  }

  status(): Status {
    if (this.cache.definition?.scoped) return this.#pool.condition();
    const room = this.#count.roomLeft();
    return { ...this.#count.condition(), ...(room !== undefined && { roomLeft: String(room) }) };
  }

  async close(): Promise<void> {
    await Promise.all([this.#count.close(), this.#pool.close()]);
    const { records, scheduler } = this.#context;
    const close = (counter: Counter): Promise<unknown> =>
      scheduler.inBackground(() => records.store.call(async () => counter.close?.()));
    await Promise.all([...this.#declaredCounters].map(close));
  }

  async draw(count: number, { scope }: { scope?: unknown }, call?: Call): Promise<Batch> {
    return batchOf(await this.withScope(scope, call, (own, rest) => own.cut(count, rest)));
  }

  withScope<Result>(scope: unknown, call: Call | undefined, job: Job<Result>, isOptional = false): Promise<Result> {
    const { name, definition } = this.cache;
    if (scope === undefined) return definition?.scoped ? Promise.reject(needsScope(name)) : job(this.#count, call);
    const result = this.#pool.withDefinition(call, (pinned, rest) => {
      if (isOptional && !pinned.scoped) return job(this.#count, rest);
      checkScope(name, pinned, scope);
      return this.#pool.withMember(scopeKey(name, encodeScope(scope)), rest, job);
    });
    return definition || isOptional ? result : this.#scopeWatch.watch(result);
  }

  refuseIfScoped(what: string): void {
    const { name, definition, declarations } = this.cache;
    if (!(definition ?? declarations.merged).scoped) return;
    const problem = `${show(name)} is scoped and cannot reserve numbers ahead for every scope, so ${what} is not possible`;
    throw new HapaxError("INVALID_OPTION", `${problem}. Use take(count, { scope }) ahead of the work.`);
  }

  async #settings(isAtEnd: boolean): Promise<CountSettings> {
    // Somebody may have raised max since the definition was read.
    if (isAtEnd) this.cache.forget();
    const definition = await this.cache.current();
    if (definition.scoped) {
      // It is then ready, and the calls that came with no scope before that was known are refused.
      const source = { reserve: () => Promise.reject(needsScope(this.cache.name)) };
      return { bounds: boundsOf(definition), source, order: "strict", blockLimit: 0 };
    }
    if (this.#known?.definition !== definition) {
      this.#source ??= await this.#openSource(definition);
      const { blockLimit } = this.#context;
      const settings = { bounds: boundsOf(definition), source: this.#source, order: definition.order, blockLimit };
      this.#known = { definition, settings };
    }
    return this.#known.settings;
  }

  async #openSource(definition: SequenceDefinition): Promise<BlockSource> {
    const { name } = this.cache;
    const { records, report } = this.#context;
    this.checkUsable(definition);
    if (!this.#counter) return new RecordSource(this.#guard, keys.sequence(name));
    const traits = await openCounter(records, this.#counter, definition.order === "strict");
    const source = new CounterSource(this.#guard, this.#counter, traits);
    for (const finding of source.findings) report(riskEvent(name, finding));
    return source;
  }
}

export function scopeKey(name: string, encodedScope: string): string {
  return `${keys.sequence(name)}/${encodedScope}`;
}

export function exhausted(name: string, max?: bigint, scope?: string): HapaxError {
  const whose = scope === undefined ? show(name) : `The scope ${show(scope)} of ${show(name)}`;
  const limit = max === undefined ? "its max" : `its max of ${max}`;
  return new HapaxError("EXHAUSTED", `${whose} has too few numbers left within ${limit}. ${howToRaise(name, max)}`);
}

function howToRaise(name: string, max?: bigint): string {
  const higher = max !== undefined && max < MAX_VALUE / 10n ? max * 10n + 9n : "N";
  const command = `hapax create sequence ${name} --max ${higher}`;
  return `If its column holds more, raise max where your code or config declares it, or else run \`${command}\`.`;
}

/** What to tell of a sequence with under a tenth of its values left. */
export function runningOutOfRoom(name: string, room: bigint, bounds: Bounds): string | undefined {
  if (room * 10n >= roomFrom(bounds.start, bounds)) return undefined;
  const left = room > 0n ? `${room} numbers left to reserve` : "only the numbers that processes have in hand, if any,";
  return `has ${left} within its max of ${bounds.max}. ${howToRaise(name, bounds.max)}`;
}

/** The store's record knows nothing of what the counter has given, so it must never stand in. */
export function needsCounter(
  name: string,
  { counter }: SequenceDefinition,
  fix = "Give it that counter, in your code or in the server's config file.",
): HapaxError {
  const problem = `${show(name)} takes its numbers from the counter ${show(counter)}, not from the store`;
  return new HapaxError("DEFINITION_MISMATCH", `${problem}. ${fix}`);
}
