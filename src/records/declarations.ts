// What the callers of one process have said about a name, until the store's definition has judged it. No I/O.
import type { HapaxError } from "../errors.js";
import { type Definition, type DefinitionRules, isSame, narrowerOf, reconcile } from "./definition.js";

/** One call such as `hapax.sequence(name, options)`. */
export interface Declaration<Pinned> {
  /** Its pinned options, as they would be pinned. */
  readonly declared: Partial<Pinned>;
  /** Its other options, as plain JSON. They tell it from another declaration, and no more. */
  readonly others?: unknown;
  /** Throws if its other options do not suit the definition. */
  fits?(definition: Pinned): void;
  /** May refuse a definition before it is pinned for good. */
  checkNew?(definition: Pinned): void | Promise<void>;
  /** Lets its other options take effect. */
  accept?(): void;
}

/** Once it has a refusal, the calls of that declaration fail with it, and those of the name's others go on. */
export interface Standing {
  refusal?: HapaxError;
}

/** A definition, and the refusal of each declaration that it leaves out. */
export interface Verdict<Pinned> {
  definition: Pinned;
  /** The options that were declared narrower than that, and that this process keeps to. */
  limits: Partial<Pinned>;
  refusals: Map<Standing, HapaxError>;
}

export class Declarations<Pinned extends Definition> {
  /** All that they say together. */
  merged: Partial<Pinned> = {};
  /** Why the first that was turned away was. */
  refusal: HapaxError | undefined;
  readonly #name: string;
  readonly #rules: DefinitionRules<Pinned>;
  readonly #mayBeNarrower: boolean;
  /** Equal ones are kept once, since a name may be declared for each request. */
  readonly #waiting = new Map<string, Declaration<Pinned> & Standing>();
  /** What those that were accepted declared. The definition may grow beyond it, and it can still be declared again. */
  readonly #accepted = new Set<string>();
  #limits: Partial<Pinned> = {};

  constructor(name: string, rules: DefinitionRules<Pinned>, mayBeNarrower: boolean) {
    this.#name = name;
    this.#rules = rules;
    this.#mayBeNarrower = mayBeNarrower;
  }

  get all(): Declaration<Pinned>[] {
    return [...this.#waiting.values()];
  }

  /** It throws at once if it contradicts another. */
  add(declaration: Declaration<Pinned>): Standing {
    this.merged = reconcile(this.#name, this.#rules, this.merged, declaration.declared);
    const key = JSON.stringify([declaration.declared, declaration.others]);
    if (!this.#waiting.has(key)) this.#waiting.set(key, declaration);
    return this.#waiting.get(key) as Standing;
  }

  /** For a generator that is running. Gives false if the declaration widens the definition, and so must be added. */
  acceptAtOnce(declaration: Declaration<Pinned>, definition: Pinned): boolean {
    const key = JSON.stringify(declaration.declared);
    const agreed = reconcile(this.#name, this.#rules, definition, declaration.declared, this.#accepted.has(key));
    const wider = this.#rules.complete(agreed);
    declaration.fits?.(wider);
    declaration.accept?.();
    if (isSame(wider, definition)) this.#accepted.add(key);
    return isSame(wider, definition);
  }

  /** For a name that has no definition. If together they make none, the first stands, as if it had been used at once. */
  propose(): Pinned {
    try {
      return this.#rules.complete(this.merged);
    } catch (error) {
      const [first, second] = this.all;
      if (!first || !second) throw error;
      return this.#rules.complete(first.declared);
    }
  }

  /** Widens the definition by each that agrees with it. For a generator that is not running, one must. */
  judge(pinned: Pinned, isRunning: boolean): Verdict<Pinned> {
    const [name, rules] = [this.#name, this.#rules];
    const limits = isRunning || !this.#mayBeNarrower ? { ...this.#limits } : narrowerOf(rules, pinned, this.merged);
    let definition = pinned;
    const refusals = new Map<Standing, HapaxError>();
    for (const declaration of this.#waiting.values()) {
      try {
        // Against what was pinned, so that one which widens it does not turn another away.
        const own = reconcile(name, rules, { ...pinned, ...limits }, declaration.declared, isRunning);
        const wider = rules.complete(reconcile(name, rules, definition, declaration.declared, true));
        declaration.fits?.(wider);
        definition = wider;
        for (const option in limits) limits[option] = own[option];
      } catch (error) {
        refusals.set(declaration, error as HapaxError);
      }
    }
    if (!isRunning && refusals.size > 0 && refusals.size === this.#waiting.size) throw [...refusals.values()][0];
    return { definition, limits, refusals };
  }

  /** The store has the verdict's definition. Gives the one that this process keeps to. */
  adopt({ definition, limits, refusals }: Verdict<Pinned>): Pinned {
    this.refusal ??= [...refusals.values()][0];
    this.settle((standing) => refusals.get(standing));
    this.#limits = limits;
    return { ...definition, ...limits };
  }

  /** Accepts or refuses each, and forgets them. */
  settle(refusalOf: (standing: Standing) => HapaxError | undefined): void {
    for (const declaration of this.#waiting.values()) {
      declaration.refusal = refusalOf(declaration);
      if (declaration.refusal) continue;
      declaration.accept?.();
      this.#accepted.add(JSON.stringify(declaration.declared));
    }
    this.#waiting.clear();
    this.merged = {};
  }
}

export function checkStanding({ refusal }: Standing): void {
  if (refusal) throw refusal;
}
