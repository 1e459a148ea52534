import { HapaxError } from "../errors.js";
import { printable, show } from "../text.js";
import { asHapaxError } from "../waiting/failures.js";
import { singleFlight } from "../waiting/scheduler.js";
import { type Declaration, Declarations, type Standing, type Verdict } from "./declarations.js";
import { type Definition, type DefinitionRules, isSame, parseDefinition, reconcile, wrongKind } from "./definition.js";
import { type DefinitionRecord, parseDefinitionRecord, unknownGenerator } from "./definition-record.js";
import { riskEvent } from "./findings.js";
import { isRecent, type Moment, momentOf } from "./moment.js";
import { builtInKind } from "./names.js";
import { fieldsOf, type Json, keys, type Stored, sealedError } from "./record.js";
import type { Records } from "./records.js";
import { RestoreWait } from "./restore-wait.js";
import { checkNoDoubt } from "./safety.js";

/**
 * Which missing names are pinned: `any`, the built-in ones, or those only in a store that is in use. With `exactly`, any
 * is, and a declaration that is narrower than the stored one is refused where it would otherwise be kept to.
 */
export type Creation = "any" | "exactly" | "built-in" | "built-in-if-used";

interface Loaded<Pinned> {
  readonly phase: "loaded";
  /** As the store has it, and as this process keeps to it. */
  readonly stored: Pinned;
  readonly definition: Pinned;
  readonly generation: number | undefined;
  /** The latest recovery that was known when it was last found. */
  readonly recoveredAtMs: number | undefined;
  /** When it was last read, unless it may have changed since. */
  at: Moment | undefined;
  missing?: RestoreWait;
}

/** An `abandoned` cache has had every declaration turned away, and has made room for another. */
type State<Pinned> =
  | { readonly phase: "unloaded"; readonly failure?: HapaxError }
  | { readonly phase: "abandoned"; readonly failure: HapaxError }
  | Loaded<Pinned>;

/** A definition is written once and then only grows, so a sound store cannot lose this many races for one. */
const MAX_TRIES = 8;
const REFUSALS = ["UNKNOWN_GENERATOR", "DEFINITION_MISMATCH", "INVALID_OPTION", "SEALED"];

/** The first that each instance loaded. While its definition is missing, so may any other be. */
const firstOf = /* @__PURE__ */ new WeakMap<Records, { load(): Promise<unknown> }>();

/** Keeps what was declared for one name in agreement with the store. */
export class DefinitionCache<Pinned extends Definition> {
  readonly name: string;
  readonly kind: Pinned["kind"];
  readonly records: Records;
  readonly declarations: Declarations<Pinned>;
  /** Set once this has written the name's record, with the definition that it first wrote over. */
  written: { over: Pinned | undefined } | undefined;
  readonly #rules: DefinitionRules<Pinned>;
  readonly #creation: Creation;
  readonly #loadOnce: () => Promise<unknown>;
  #state: State<Pinned> = { phase: "unloaded" };
  #parsed: { text: string; definition: Pinned } | undefined;

  constructor(name: string, rules: DefinitionRules<Pinned>, records: Records, creation: Creation) {
    this.name = name;
    this.kind = rules.kind;
    this.records = records;
    this.declarations = new Declarations(name, rules, creation !== "exactly");
    this.#rules = rules;
    this.#creation = creation;
    this.#loadOnce = singleFlight(records.runtime.scheduler, () => this.load());
    const builtIn = builtInKind(name);
    if (builtIn && builtIn !== rules.kind) throw wrongKind(name, builtIn, rules.kind);
  }

  get definition(): Pinned | undefined {
    return this.#loaded?.definition;
  }

  get isRecent(): boolean {
    return isRecent(this.#loaded?.at, this.records.runtime.environment);
  }

  /** Whether the store has answered that the name cannot be used as it was declared. */
  get isRefused(): boolean {
    return this.#state.phase !== "loaded" && REFUSALS.includes(this.#state.failure?.code ?? "");
  }

  get #loaded(): Loaded<Pinned> | undefined {
    return this.#state.phase === "loaded" ? this.#state : undefined;
  }

  /** For calls that cannot wait, and whose answers depend on these options. It never guesses one. */
  known(options: (declared: Partial<Pinned>) => (keyof Pinned & string)[]): Pinned {
    const { name, definition, declarations } = this;
    if (definition) return definition;
    if (builtInKind(name)) return this.#rules.complete({});
    const missing = options(declarations.merged).filter((option) => declarations.merged[option] === undefined);
    if (missing.length === 0) return declarations.propose();
    const problem = `The definition of ${show(name)} has not been read from the store yet`;
    const fix = `Await ready() first, or hapax.open(${show(name)}), which reserves nothing. Or declare its ${missing.join(", ")}.`;
    throw new HapaxError("NOT_READY", `${problem}. ${fix}`);
  }

  /** It throws if the declaration is known to be wrong. Otherwise the next load judges it. */
  declare(declaration: Declaration<Pinned>): Standing {
    const { definition, declarations } = this;
    if (definition && declarations.acceptAtOnce(declaration, definition)) return {};
    this.forget();
    return declarations.add(declaration);
  }

  /** If the store has turned every declaration away, makes that final so that the name can be declared anew. */
  abandon(): boolean {
    const failure = this.#state.phase === "loaded" ? undefined : this.#state.failure;
    if (failure?.code !== "DEFINITION_MISMATCH" && failure?.code !== "INVALID_OPTION") return false;
    this.declarations.settle(() => failure);
    this.#state = { phase: "abandoned", failure };
    return true;
  }

  /** Has the definition read again before its next use, since it may have changed. */
  forget(): void {
    if (this.#loaded) this.#loaded.at = undefined;
  }

  /** The definition, without a call to the store once it is known. */
  async current(): Promise<Pinned> {
    if (!this.#loaded?.at) await this.#loadOnce();
    return this.definition as Pinned;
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
      if (this.#state.phase === "unloaded") this.#state = { phase: "unloaded", failure: error as HapaxError };
      this.forget();
      throw error;
    }
  }

  /** The definition that the declarations would give a new name. It throws if that must not be pinned. */
  async propose(): Promise<Verdict<Pinned>> {
    const { name, declarations } = this;
    const proposed = builtInKind(name) ? this.#rules.complete({}) : declarations.propose();
    // Of those who race to create a name one swap wins, and the others adopt its key.
    const key = this.#rules.newKey?.(() => this.records.runtime.environment.random());
    const verdict = declarations.judge(key === undefined ? proposed : { ...proposed, key }, false);
    for (const declaration of declarations.all) await declaration.checkNew?.(verdict.definition);
    return verdict;
  }

  /** The name's record as it is. It throws if that is of another kind. */
  async read(): Promise<Stored<DefinitionRecord<Pinned>> | undefined> {
    const found = await this.records.read(keys.definition(this.name), (json) => this.#parse(json));
    const storedKind = found?.data.definition.kind ?? this.kind;
    if (storedKind !== this.kind) throw wrongKind(this.name, printable(storedKind), this.kind);
    return found;
  }

  /** It is read again and again, and checking a pattern is slow. So the last one is kept. */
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
    const { name, records, declarations } = this;
    const at = momentOf(records.runtime.environment);
    const found = await this.read();
    if (found?.seal) throw sealedError(name, found.seal);
    const judged = declarations.all.length;
    const verdict = await this.#agree(found?.data);
    const { definition } = verdict;
    const generation = found ? found.data.generation : this.#loaded?.generation;
    const isPinned = found && !found.isUneven && isSame(found.data.definition, definition);
    const record = isPinned ? found : await this.#write(found, { ...found?.data, definition, generation });
    if (!record || judged !== declarations.all.length) return undefined;
    const kept = declarations.adopt(verdict);
    // Those who hold the definition tell a change by the object.
    const same = isSame(this.definition, kept) ? (this.definition as Pinned) : kept;
    const recoveredAtMs = records.space.view?.own?.recoveredAtMs;
    this.#state = { phase: "loaded", stored: definition, definition: same, generation, recoveredAtMs, at };
    if (!firstOf.has(records)) {
      firstOf.set(records, this);
      for (const finding of records.findings) records.runtime.report(riskEvent(name, finding));
    }
    return record;
  }

  async #agree(found: DefinitionRecord<Pinned> | undefined): Promise<Verdict<Pinned>> {
    const [{ name, declarations }, state] = [this, this.#state];
    // With its declarations gone, a call that is still under way would pin the defaults.
    if (state.phase === "abandoned") throw state.failure;
    if (state.phase === "unloaded")
      return found ? declarations.judge(found.definition, false) : this.#proposeIfAllowed();
    if (!found) {
      state.missing ??= new RestoreWait(this.records.store);
      state.missing.checkIsOver(name);
    } else if ((found.generation ?? 0) > (state.generation ?? 0) && !isSame(found.definition, state.stored)) {
      const problem = `${show(name)} has been replaced since this process read its definition`;
      throw new HapaxError("DEFINITION_MISMATCH", `${problem}. Restart the process.`);
    }
    return declarations.judge(
      reconcile(name, this.#rules, found?.definition ?? state.stored, state.stored, true),
      true,
    );
  }

  async #proposeIfAllowed(): Promise<Verdict<Pinned>> {
    const [{ name, records }, creation] = [this, this.#creation];
    if (creation !== "any" && creation !== "exactly") {
      if (!builtInKind(name) || (creation === "built-in-if-used" && !(await isInUse(records))))
        throw unknownGenerator(name);
    }
    const verdict = await this.propose();
    // In the middle of a restore every name looks new. What is wrong with that other name alone does not count here.
    const first = firstOf.get(records);
    await first?.load().catch((error: HapaxError) => (error.retryable ? Promise.reject(error) : undefined));
    return verdict;
  }

  async #write(
    found: Stored<DefinitionRecord<Pinned>> | undefined,
    data: DefinitionRecord<Pinned>,
  ): Promise<Stored<DefinitionRecord<Pinned>> | undefined> {
    const { name, records } = this;
    const view = await records.space.look(name);
    if (view.own?.seal) throw sealedError(name, view.own.seal);
    const isLost = !found && this.#loaded !== undefined;
    // In doubt, a name that looks new may be one that the store has lost. A built-in one is never new.
    if (!found && !isLost && !builtInKind(name)) checkNoDoubt(view);
    const format = this.#rules.formatOf?.(data.definition) ?? 1;
    const record = await records.swap(keys.definition(name), found, { ...data, format });
    if (record) this.written ??= { over: found?.data.definition };
    if (record && isLost)
      for (const client of records.clients) records.space.noteLoss(client, this.#loaded?.recoveredAtMs ?? 0);
    return record;
  }
}

/** An empty store, or one that a move is still filling, may be about to get names that have issued elsewhere. */
async function isInUse(records: Records): Promise<boolean> {
  for await (const [, { seal }] of records.each(keys.definitions, fieldsOf)) return seal?.cause !== "arrival";
  return false;
}
