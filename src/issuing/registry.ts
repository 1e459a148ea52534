import { HapaxError } from "../errors.js";
import { createReporter, type HapaxEvent, type Report } from "../events.js";
import { checkOptionNames, checkTypes, invalidOption, toInteger } from "../options.js";
import { MAX_BLOCK } from "../records/block.js";
import { isSame, withoutKey, wrongKind } from "../records/definition.js";
import type { DefinitionCache } from "../records/definition-cache.js";
import { unknownGenerator } from "../records/definition-record.js";
import { checkName } from "../records/names.js";
import { sealedError } from "../records/record.js";
import { Records } from "../records/records.js";
import type { Store } from "../records/store.js";
import { backgroundScheduler } from "../waiting/background.js";
import { type Environment, systemEnvironment } from "../waiting/environment.js";
import { closedError } from "../waiting/failures.js";
import { Pending } from "../waiting/pending.js";
import { PerCallScheduler } from "../waiting/per-call.js";
import { type Runtime, runtimeOn } from "../waiting/runtime.js";
import type { Scheduler } from "../waiting/scheduler.js";
import { Semaphore } from "../waiting/semaphore.js";
import { mergeDefinitions, readEntry } from "./catalog.js";
import type { CallOptions } from "./kinds/calls.js";
import type { Context } from "./kinds/context.js";
import { type AnyDefinition, type GeneratorKind, issuingOf, KIND_OPTIONS } from "./kinds/issuers.js";
import type { Issuer, Status } from "./kinds/kind.js";
import { readOptions } from "./kinds/options.js";

export interface HapaxOptions {
  /** Where reservations are recorded. Every process that shares a generator must use the same one. */
  store: Store;
  /** A second store, which fails apart from the first. Either may then lose writes, and a reservation needs both. */
  witness?: Store | undefined;
  /** Told of outages, wrong clocks and risky settings. Without it, each is a process warning, once. */
  onEvent?: (event: HapaxEvent) => void;
  /** The names of findings that you have judged, and that are no longer reported. `hapax doctor` shows the names. */
  acknowledge?: readonly string[] | undefined;
  /** With `false`, a name that the store lacks is UNKNOWN_GENERATOR. Default `true`. */
  autoCreate?: boolean;
  /** How long a call waits for the store. Default 5,000. */
  timeoutMs?: number;
  /**
   * Gives the process's one instance, however often hot reloads or a framework's bundles run this call. A string is a
   * key, for a process that has several. Default `false`.
   */
  singleton?: boolean | string | undefined;
  /**
   * For a host that freezes or cancels requests, such as AWS Lambda: nothing runs or stays connected between calls.
   * Default: `true` on Cloudflare Workers, and otherwise `false`.
   */
  serverless?: boolean | undefined;
}

/** What the command, the simulator and the tests may set, and users may not. */
export interface Internals {
  environment?: Environment;
  blockLimit?: number;
  countsKept?: number;
  /** How many requests go to the store at once. */
  places?: number;
  /** The default of `serverless`. */
  isServerless?: boolean;
  /** Without `autoCreate`, the command and the service still offer the built-in names on a new store. */
  isLibrary?: boolean;
  onTake?: Context["onTake"];
}

export interface GeneratorStatus extends Status {
  name: string;
  kind: GeneratorKind;
}

export interface Created {
  definition: AnyDefinition;
  isNew: boolean;
  /** The definition before, if it has been widened. */
  was?: AnyDefinition;
}

export type AnyIssuer = Issuer<AnyDefinition>;

const OPTIONS = ["store", "witness", "onEvent", "acknowledge", "autoCreate", "timeoutMs", "singleton", "serverless"];
const STORE_METHODS = ["read", "swap", "list", "now", "open", "close"] as const;
const MAX_TIMEOUT_MS = 3_600_000;
/**
 * Twice an adapter's connections. More would only queue there, under their deadlines and each with its share of the
 * waiting calls already fixed; a request that waits at the semaphore instead gathers more calls.
 */
const PLACES = 8;

/** Instances that share a store share its semaphore. */
const semaphores = /* @__PURE__ */ new WeakMap<Store, Semaphore>();
/** Serverless ones share their scheduler too, or one would use or close the connection of another's request. */
const perCallSchedulers = /* @__PURE__ */ new WeakMap<Store, Scheduler>();

/** The generators of one instance, by name. The library, the command and the service are views of it. */
export class Registry {
  readonly records: Records;
  readonly runtime: Runtime;
  readonly issuers = new Map<string, AnyIssuer>();
  onClose: (() => void) | undefined;
  readonly #context: Context;
  readonly #pending = new Pending();
  /** Names that the store refused before the last reload, and that nobody has declared since. */
  readonly #dropped = new Set<string>();
  #report: Report;
  #closing: Promise<void> | undefined;

  constructor(options: HapaxOptions, internals: Internals = {}) {
    const { environment: host = systemEnvironment, blockLimit = MAX_BLOCK, countsKept, places = PLACES } = internals;
    checkOptionNames("createHapax", options, OPTIONS);
    const {
      store,
      witness,
      onEvent,
      acknowledge,
      autoCreate = true,
      serverless = internals.isServerless ?? false,
    } = options;
    checkStore("store", store);
    if (witness !== undefined) checkStore("witness", witness);
    if (witness === store)
      throw invalidOption("witness", witness, "it is the store itself. Give one that fails apart from it.");
    checkTypes("function", { onEvent });
    checkTypes("boolean", { autoCreate, serverless });
    const timeoutMs = toInteger("timeoutMs", options.timeoutMs ?? 5000, 1, MAX_TIMEOUT_MS);
    this.#report = createReporter(onEvent);
    const report: Report = (event) => this.#report(event);
    const scheduler = serverless
      ? sharedBy(store, perCallSchedulers, () => new PerCallScheduler(host))
      : backgroundScheduler(host);
    const semaphore = sharedBy(store, semaphores, () => new Semaphore(places));
    const creation = autoCreate ? "any" : internals.isLibrary ? "built-in-if-used" : "built-in";
    const mayCreate = creation !== "built-in-if-used" || witness !== undefined;
    this.runtime = { ...runtimeOn(scheduler, timeoutMs, report), semaphore };
    this.records = new Records({ store, witness, acknowledge, mergeDefinitions, mayCreate }, this.runtime);
    this.#context = {
      ...this.runtime,
      records: this.records,
      creation,
      blockLimit,
      countsKept,
      onTake: internals.onTake,
    };
  }

  /** The application's code has run again, perhaps with a slip mended. The options name the same stores. */
  reload(options: HapaxOptions): void {
    if (options.onEvent) this.#report = createReporter(options.onEvent);
    for (const client of this.records.clients) client.offer(options[client.role] as Store);
    for (const [name, { cache }] of this.issuers) {
      cache.declarations.refusal = undefined;
      if (cache.isRefused) this.#dropped.add(name);
    }
  }

  /** Gives the public generator, and does no I/O. A name that is declared again shares its issuer. */
  declare(kind: GeneratorKind, name: string, options: object): unknown {
    if (this.#closing) throw closedError();
    const known = this.issuers.get(name);
    // What the store has already refused must not stand in the way of the right declaration.
    if (known?.cache.abandon()) {
      this.issuers.delete(name);
      void this.#pending.add(known.close());
    }
    const { issuer, generator } = declareOn(this.issuers.get(name), kind, name, options, this.#context);
    this.issuers.set(name, issuer);
    this.#dropped.delete(name);
    return generator;
  }

  /** A name by its stored definition. It reserves nothing, and a name that cannot be used leaves no trace. */
  async open(name: string, options?: CallOptions): Promise<AnyIssuer> {
    checkName(name);
    return this.#run(options, async () => {
      if (!this.issuers.get(name)?.cache.definition) {
        const { definition } = (await readEntry(this.records, name)) ?? {};
        if (!definition && !this.issuers.has(name)) throw unknownGenerator(name);
        if (definition && !this.issuers.has(name))
          new (issuingOf(definition.kind).Issuer)(name, this.#context).checkUsable?.(definition);
        if (definition) this.declare(definition.kind, name, {});
      }
      const issuer = this.issuers.get(name) as AnyIssuer;
      const definition = await issuer.cache.current();
      issuer.checkUsable?.(definition);
      return issuer;
    });
  }

  /** Pins a definition whatever `autoCreate` says, or agrees with the stored one. It reserves nothing. */
  async create(kind: GeneratorKind, name: string, pinned: object, options?: CallOptions): Promise<Created> {
    const cache = this.#apart(kind, name, pinned);
    const definition = await this.#run(options, () => cache.current());
    this.issuers.get(name)?.cache.forget();
    return created(definition, cache.written !== undefined && !cache.written.over, cache.written?.over);
  }

  /** What `create` would give. It writes nothing. */
  preview(kind: GeneratorKind, name: string, pinned: object, options?: CallOptions): Promise<Created> {
    const cache = this.#apart(kind, name, pinned);
    return this.#run(options, async () => {
      const { definition: stored, seal } = (await cache.read())?.data ?? {};
      if (seal) throw sealedError(name, seal);
      const { definition } = stored ? cache.declarations.judge(stored, false) : await cache.propose();
      return created(definition, !stored, stored);
    });
  }

  /** What `create` would pin if the name were new. */
  propose(kind: GeneratorKind, name: string, pinned: object): Promise<AnyDefinition> {
    const cache = this.#apart(kind, name, pinned);
    return this.#run(undefined, async () => (await cache.propose()).definition);
  }

  /** For work that `close` must wait for. */
  async keepOpenFor<Result>(job: () => Promise<Result>): Promise<Result> {
    if (this.#closing) throw closedError();
    return this.#pending.add(job());
  }

  /** A declaration that the store has turned away fails this too. */
  async ready(options?: CallOptions): Promise<void> {
    if (this.#closing) throw closedError();
    const issuers = [...this.issuers.values()].filter(({ cache }) => !this.#dropped.has(cache.name));
    await Promise.all(issuers.map((issuer) => issuer.ready({ signal: options?.signal })));
    for (const { cache } of issuers) if (cache.declarations.refusal) throw cache.declarations.refusal;
  }

  status(): GeneratorStatus[] {
    return [...this.issuers].map(([name, issuer]) => ({ name, kind: issuer.cache.kind, ...issuer.status() }));
  }

  close(): Promise<void> {
    this.#closing ??= (async () => {
      this.onClose?.();
      await Promise.all([...this.issuers.values()].map((issuer) => issuer.close()));
      await this.#pending.settled(this.#context);
      await this.records.close();
    })();
    return this.#closing;
  }

  #run<Result>(options: CallOptions | undefined, job: () => Promise<Result | undefined>): Promise<Result> {
    return this.#closing ? Promise.reject(closedError()) : this.records.run(job, options?.signal);
  }

  /** A declaration that this instance's own generator of the name knows nothing of. */
  #apart(kind: GeneratorKind, name: string, pinned: object): DefinitionCache<AnyDefinition> {
    return declareOn(undefined, kind, name, pinned, { ...this.#context, creation: "exactly" }).issuer.cache;
  }
}

function created(definition: AnyDefinition, isNew: boolean, before: AnyDefinition | undefined): Created {
  const isWidened = before && !isSame(before, definition);
  return { definition: withoutKey(definition), isNew, ...(isWidened && { was: withoutKey(before) }) };
}

function sharedBy<Value>(store: Store, values: WeakMap<Store, Value>, create: () => Value): Value {
  if (!values.has(store)) values.set(store, create());
  return values.get(store) as Value;
}

function checkStore(what: string, store: Store): void {
  if (STORE_METHODS.every((method) => typeof store?.[method] === "function")) return;
  const fix = 'give a store, such as postgresStore(url) from "hapax-id/postgres".';
  // Text given here is likely a URL, with a password in it.
  if (typeof store === "string") throw new HapaxError("INVALID_OPTION", `${what} is a string: ${fix}`);
  throw invalidOption(what, store, fix);
}

function declareOn(
  known: AnyIssuer | undefined,
  kind: GeneratorKind,
  name: string,
  given: object,
  context: Context,
): { issuer: AnyIssuer; generator: unknown } {
  checkName(name);
  const options = readOptions(`${kind}()`, KIND_OPTIONS[kind], given);
  if (known && known.cache.kind !== kind) throw wrongKind(name, known.cache.kind, kind);
  const issuer = known ?? new (issuingOf(kind).Issuer)(name, context);
  return { issuer, generator: issuer.declare(options) };
}
