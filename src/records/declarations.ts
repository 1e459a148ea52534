// What the callers of one process have said about a name, until the store's definition has judged it. No I/O.
import type { HapaxError } from "../errors.js";
import { type Definition, type DefinitionRules, reconcile } from "./definition.js";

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
  refusals: Map<Standing, HapaxError>;
}

export class Declarations<Pinned extends Definition> {
  /** All that they say together. */
  merged: Partial<Pinned> = {};
  readonly #name: string;
  readonly #rules: DefinitionRules<Pinned>;
  /** Equal ones are kept once, since a name may be declared for each request. */
  readonly #waiting = new Map<string, Declaration<Pinned> & Standing>();

  constructor(name: string, rules: DefinitionRules<Pinned>) {
    this.#name = name;
    this.#rules = rules;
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
    let definition = pinned;
    const refusals = new Map<Standing, HapaxError>();
    for (const declaration of this.#waiting.values()) {
      try {
        // Against what was pinned, so that one which widens it does not turn another away.
        reconcile(this.#name, this.#rules, pinned, declaration.declared, isRunning);
        const wider = this.#rules.complete(reconcile(this.#name, this.#rules, definition, declaration.declared, true));
        declaration.fits?.(wider);
        definition = wider;
      } catch (error) {
        refusals.set(declaration, error as HapaxError);
      }
    }
    if (!isRunning && refusals.size > 0 && refusals.size === this.#waiting.size) throw [...refusals.values()][0];
    return { definition, refusals };
  }

  /** Accepts or refuses each, and forgets them. */
  settle(refusalOf: (standing: Standing) => HapaxError | undefined): void {
    for (const declaration of this.#waiting.values()) {
      declaration.refusal = refusalOf(declaration);
      if (!declaration.refusal) declaration.accept?.();
    }
    this.#waiting.clear();
    this.merged = {};
  }
}

export function checkStanding({ refusal }: Standing): void {
  if (refusal) throw refusal;
}
