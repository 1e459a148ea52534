import { HapaxError } from "../../errors.js";
import type { Context } from "../../records/context.js";
import type { Definition, DefinitionRules } from "../../records/definition.js";
import type { Pin } from "../../records/definition-cache.js";
import { show } from "../../text.js";

/**
 * The definition for calls that cannot wait, such as `decode`. Before the store's is known they go by what was declared,
 * with defaults for the rest. The store's is then read, and if they were given a wrong answer that is reported.
 */
export class Guess<Pinned extends Definition> {
  readonly #pin: Pin<Pinned>;
  readonly #rules: DefinitionRules<Pinned>;
  readonly #context: Context;
  readonly #essential: keyof Pinned & string;
  readonly #describe: (definition: Pinned) => string;
  #guessed: { from: Partial<Pinned>; definition: Pinned } | undefined;
  #stored: Pinned | undefined;
  #isAsked = false;

  /** Nothing is guessed without the option `essential`. `describe` gives all that the answers depend on. */
  constructor(
    pin: Pin<Pinned>,
    rules: DefinitionRules<Pinned>,
    context: Context,
    essential: keyof Pinned & string,
    describe: (definition: Pinned) => string,
  ) {
    this.#pin = pin;
    this.#rules = rules;
    this.#context = context;
    this.#essential = essential;
    this.#describe = describe;
    pin.onLoaded = (definition) => this.#compare(definition);
  }

  get definition(): Pinned {
    const { name, definition = this.#stored, declarations } = this.#pin;
    if (definition) return definition;
    const from = declarations.merged;
    if (from[this.#essential] === undefined) {
      const problem = `The ${this.#essential} of ${show(name)} has not been read from the store yet`;
      throw new HapaxError(
        "NOT_READY",
        `${problem}. Await ready() first, or name its ${this.#essential} in the options.`,
      );
    }
    if (this.#guessed?.from !== from) this.#guessed = { from, definition: this.#rules.complete(from) };
    if (!this.#isAsked) {
      this.#isAsked = true;
      const { turns } = this.#context;
      if (turns) turns.offer({ run: () => this.#ask() });
      else void this.#ask();
    }
    return this.#guessed.definition;
  }

  /** It only reads: looking at an ID must not create a name. */
  async #ask(): Promise<void> {
    try {
      this.#stored = (await this.#pin.read())?.data.definition;
      if (this.#stored) this.#compare(this.#stored);
    } catch (error) {
      this.#isAsked = !(error as HapaxError).retryable;
      if ((error as HapaxError).code === "DEFINITION_MISMATCH") this.#report((error as HapaxError).message);
    }
  }

  #compare(stored: Pinned): void {
    const guessed = this.#guessed && this.#describe(this.#guessed.definition);
    this.#guessed = undefined;
    if (guessed === undefined || guessed === this.#describe(stored)) return;
    this.#report(`It went by ${guessed}, but the store has ${this.#describe(stored)}. Await ready() first.`);
  }

  #report(reason: string): void {
    const { name } = this.#pin;
    const message = `${show(name)} was asked to read IDs before it had loaded its settings from the store, and those answers were wrong. ${reason}`;
    this.#context.report({ type: "misread", generator: name, message });
  }
}
