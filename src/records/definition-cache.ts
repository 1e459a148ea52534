import { HapaxError } from "../errors.js";
import { printable, show } from "../text.js";
import { asHapaxError } from "../waiting/failures.js";
import type { Context } from "./context.js";
import { type Declaration, Declarations, type Standing, type Verdict } from "./declarations.js";
import { type Definition, type DefinitionRules, isSame, parseDefinition, reconcile, wrongKind } from "./definition.js";
import { riskEvent } from "./findings.js";
import { builtInKind } from "./names.js";
import { type Json, keys, readBigInt, readCount, readText, type Seal, type Stored, sealedError } from "./record.js";

/** A name's record. Its definition is still to be parsed by its kind. */
export interface DefinitionRecord<Pinned = Json> {
  format?: number;
  definition: Pinned;
  /** No window of a snowflake may start at or below this tick. */
  floor?: bigint;
  seal?: Seal | undefined;
  /** How many times the definition has been replaced, if ever. */
  generation?: number | undefined;
}

export function parseDefinitionRecord(json: Json): DefinitionRecord {
  const definition = json.definition as Json;
  readText(definition.kind);
  return {
    format: json.format as number,
    definition,
    seal: json.seal as Seal | undefined,
    generation: json.generation === undefined ? undefined : readCount(json.generation),
    ...(json.floor !== undefined && { floor: readBigInt(json.floor) }),
  };
}

export function unknownGenerator(name: string, hint = ""): HapaxError {
  const fix = hint || " Check the name and the store, or create it with `hapax create`.";
  return new HapaxError("UNKNOWN_GENERATOR", `The store has no generator named ${show(name)}.${fix}`);
}

/** A definition is written once and then only grows, so a sound store cannot lose this many races for one. */
const MAX_TRIES = 8;
/** How long a definition must stay missing from a store that answers, before it is taken as lost for good. */
const RESTORE_MS = 60_000;
const REFUSALS = ["UNKNOWN_GENERATOR", "DEFINITION_MISMATCH", "INVALID_OPTION", "SEALED"];

/** Keeps what was declared for one name in agreement with the store. */
export class Pin<Pinned extends Definition> {
  readonly name: string;
  readonly kind: Pinned["kind"];
  readonly declarations: Declarations<Pinned>;
  /** The definition as it was last read or written. */
  definition: Pinned | undefined;
  /** Whether this pin wrote the name's first record. */
  hasCreated = false;
  /** The definition that this pin first wrote over. */
  overwritten: Pinned | undefined;
  /** Why the first declaration that was turned away was. */
  refusal: HapaxError | undefined;
  onLoaded: ((definition: Pinned) => void) | undefined;
  readonly #rules: DefinitionRules<Pinned>;
  readonly #context: Context;
  #parsed: { text: string; definition: Pinned } | undefined;
  #generation: number | undefined;
  #isStale = false;
  #loading: Promise<Pinned> | undefined;
  #failure: HapaxError | undefined;
  #isAbandoned = false;
  #missingSince: number | undefined;
  #missedAt = 0;

  constructor(name: string, rules: DefinitionRules<Pinned>, context: Context) {
    this.name = name;
    this.kind = rules.kind;
    this.declarations = new Declarations(name, rules);
    this.#rules = rules;
    this.#context = context;
    const builtIn = builtInKind(name);
    if (builtIn && builtIn !== rules.kind) throw wrongKind(name, builtIn, rules.kind);
  }

  /** Whether the store has answered that the name cannot be used as it was declared. */
  get isRefused(): boolean {
    return !this.definition && REFUSALS.includes(this.#failure?.code ?? "");
  }

  /** It throws if the declaration is known to be wrong. Otherwise the next load judges it. */
  declare(declaration: Declaration<Pinned>): Standing {
    const { definition } = this;
    if (!definition) return this.declarations.add(declaration);
    const wider = this.#rules.complete(reconcile(this.name, this.#rules, definition, declaration.declared));
    declaration.fits?.(wider);
    const standing = isSame(wider, definition) ? undefined : this.declarations.add(declaration);
    if (standing) this.doubt();
    declaration.accept?.();
    return standing ?? {};
  }

  /** If the store has turned every declaration away, makes that final so that the name can be declared anew. */
  abandon(): boolean {
    const failure = this.#failure;
    if (this.definition || (failure?.code !== "DEFINITION_MISMATCH" && failure?.code !== "INVALID_OPTION"))
      return false;
    this.declarations.settle(() => failure);
    this.#isAbandoned = true;
    return true;
  }

  /** Has the definition read again before its next use, since it may have grown. */
  doubt(): void {
    this.#isStale = true;
  }

  /** The definition, without a call to the store once it is known. */
  current(): Promise<Pinned> {
    if (this.definition && !this.#isStale) return Promise.resolve(this.definition);
    const forget = (): void => {
      this.#loading = undefined;
    };
    this.#context.turns?.atEnd(forget);
    this.#loading ??= this.load()
      .then(() => this.definition as Pinned)
      .finally(forget);
    return this.#loading;
  }

  /** Reads the name's record, and writes it if it is missing or narrower than declared. */
  async load(): Promise<Stored<DefinitionRecord<Pinned>>> {
    try {
      for (let tries = 0; tries < MAX_TRIES; tries++) {
        const stored = await this.#tryLoad();
        if (stored) return stored;
      }
      throw asHapaxError(`it refused ${MAX_TRIES} writes in a row of the record ${show(keys.definition(this.name))}`);
    } catch (error) {
      if (!this.#isAbandoned) this.#failure = error as HapaxError;
      throw error;
    }
  }

  /**
   * Before anything is issued from a record, this must succeed after a grant from it. Whoever seals lists the records
   * only after sealing these two, so a grant that their list misses is stopped here.
   */
  async confirm(): Promise<DefinitionRecord<Pinned>> {
    await this.#context.records.space.checkUnsealed(this.name);
    return (await this.load()).data;
  }

  /** The definition that the declarations would give a new name. It throws if that must not be pinned. */
  async propose(): Promise<Verdict<Pinned>> {
    const { name, declarations } = this;
    const verdict = declarations.judge(
      builtInKind(name) ? this.#rules.complete({}) : this.#withNewKey(declarations.propose()),
      false,
    );
    for (const declaration of declarations.all) await declaration.checkNew?.(verdict.definition);
    return verdict;
  }

  /** The name's record as it is. It throws if that is of another kind. */
  async read(): Promise<Stored<DefinitionRecord<Pinned>> | undefined> {
    const { kind } = this.#rules;
    const found = await this.#context.records.read(keys.definition(this.name), (json) => this.#parse(json));
    const storedKind = found?.data.definition.kind ?? kind;
    if (storedKind !== kind) throw wrongKind(this.name, printable(storedKind), kind);
    return found;
  }

  /** Each new record has it read again, and checking a pattern is slow. So the last one is kept. */
  #parse(json: Json): DefinitionRecord<Pinned> {
    const record = parseDefinitionRecord(json);
    if (record.definition.kind !== this.kind) return record as DefinitionRecord<never>;
    const text = JSON.stringify(record.definition);
    if (this.#parsed?.text !== text)
      this.#parsed = { text, definition: parseDefinition(this.#rules, record.definition) };
    return { ...record, definition: this.#parsed.definition };
  }

  /** Gives undefined after a lost race, or if another declaration came meanwhile. */
  async #tryLoad(): Promise<Stored<DefinitionRecord<Pinned>> | undefined> {
    const { records, first, report } = this.#context;
    const found = await this.read();
    if (found?.seal) throw sealedError(this.name, found.seal);
    if (found && this.definition && (found.data.generation ?? 0) > (this.#generation ?? 0)) {
      const message = `${show(this.name)} has been replaced since this process read its definition. Restart the process.`;
      if (!isSame(found.data.definition, this.definition)) throw new HapaxError("DEFINITION_MISMATCH", message);
    }
    const judged = this.declarations.all.length;
    const { definition, refusals } = await this.#agree(found?.data.definition);
    const format = this.#rules.formatOf?.(definition) ?? 1;
    const isPinned = found && !found.isUneven && isSame(found.data.definition, definition);
    const generation = found ? found.data.generation : this.#generation;
    if (!isPinned) await records.space.checkUnsealed(this.name);
    const stored = isPinned
      ? found
      : await records.swap(keys.definition(this.name), found, { ...found?.data, format, definition, generation });
    if (stored && !found) this.hasCreated = true;
    if (stored && !isPinned) this.overwritten ??= found?.data.definition;
    if (!stored || judged !== this.declarations.all.length) return undefined;
    if (!isSame(this.definition, definition)) this.definition = definition;
    this.#generation = generation;
    this.#isStale = false;
    this.#missingSince = undefined;
    this.refusal ??= [...refusals.values()][0];
    this.declarations.settle((standing) => refusals.get(standing));
    this.onLoaded?.(definition);
    if (!first.pin) {
      first.pin = this;
      for (const finding of records.findings) report(riskEvent(this.name, finding));
    }
    return stored;
  }

  async #agree(stored: Pinned | undefined): Promise<Verdict<Pinned>> {
    const { name, definition: known, declarations } = this;
    // With its declarations gone, a call that is still under way would pin the defaults.
    if (this.#isAbandoned) throw this.#failure;
    if (known && !stored) this.#checkRestoreIsOver();
    if (known) return declarations.judge(reconcile(name, this.#rules, stored ?? known, known, true), true);
    if (stored) return declarations.judge(stored, false);
    const { autoCreate, first } = this.#context;
    if (!autoCreate && !builtInKind(name)) throw unknownGenerator(name);
    const verdict = await this.propose();
    // In the middle of a restore every name looks new. What is wrong with that other name alone does not count here.
    await first.pin?.load().catch((error: HapaxError) => (error.retryable ? Promise.reject(error) : undefined));
    return verdict;
  }

  /** Of those who race to create a name one swap wins, and the others adopt its key. */
  #withNewKey(definition: Pinned): Pinned {
    const key = this.#rules.newKey?.(() => this.#context.environment.random());
    return key === undefined ? definition : { ...definition, key };
  }

  /** A write into the empty table of a restore can make the restore fail, and the numbers start again. */
  #checkRestoreIsOver(): void {
    const { environment, records, turns } = this.#context;
    const now = environment.monotonic();
    // A serverless instance looks only when it is called, and one restore may have followed another since.
    const unwatchedMs = turns ? Math.max(0, now - this.#missedAt - RESTORE_MS / 6) : 0;
    this.#missingSince = this.#missingSince === undefined ? now : this.#missingSince + unwatchedMs;
    this.#missedAt = now;
    // Only a load that finds it ends the minute, which a later restore must not inherit.
    this.doubt();
    if (now - Math.max(this.#missingSince, records.store.failedAt) >= RESTORE_MS) return;
    const problem = `The store has lost the definition of ${show(this.name)}, so a restore may be under way`;
    throw new HapaxError(
      "STORE_UNAVAILABLE",
      `${problem}. Hapax waits up to a minute for it to come back. Try again when the restore is done.`,
    );
  }
}
