// From a position to its code, and back. Stored positions depend on every detail of it, so it can never change.
import { isOwn, type Share } from "../../../records/share.js";
import type { CodeDefinition } from "./definition.js";
import { grouped, numberOf, spellUngrouped } from "./text.js";

type Packages = typeof import("./packages.js");
type Ff1 = ReturnType<Packages["createFf1"]>;

/** What a spreadsheet reads as a number and writes back otherwise: `007710`, `7710E8`. */
const REWRITTEN = /^(0\d+|\d+e\d+)$/i;

let packages: Packages | undefined;

export async function loadPackages(): Promise<Packages> {
  packages ??= await import("./packages.js");
  return packages;
}

export async function loadCipher(definition: CodeDefinition): Promise<Cipher> {
  return new Cipher(definition, await loadPackages());
}

export class Cipher {
  readonly #definition: CodeDefinition;
  readonly #ff1: Ff1;
  readonly #old: { ff1: Ff1; next: bigint }[];
  /** Matches where a rude word ends. */
  readonly #rude: RegExp;
  /** Before digits alone, a prefix decides for every code, and skipping would leave none. */
  readonly #avoidsRewriting: boolean;

  constructor(definition: CodeDefinition, { createFf1, RUDE_WORDS }: Packages) {
    const { alphabet, length, prefix, key, oldKeys = [] } = definition;
    this.#definition = definition;
    const ff1Of = (hex: string): Ff1 =>
      createFf1(
        alphabet.length,
        length,
        Uint8Array.from(hex.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16)),
      );
    this.#ff1 = ff1Of(key as string);
    this.#old = oldKeys.map((old) => ({ ff1: ff1Of(old.key), next: BigInt(old.next) }));
    this.#avoidsRewriting = prefix === "" || /\D/.test(alphabet);
    const spellable = new RegExp(`^[${alphabet}${prefix.replace(/[_-]/g, "")}]{3,}$`, "i");
    this.#rude = new RegExp(`(?<=${RUDE_WORDS.filter((word) => spellable.test(word)).join("|") || "(?!)"})`, "gi");
  }

  /**
   * Undefined if it is another site's, has a rude word, would be rewritten, or an old key gave it. The position is then
   * spent, and no other text takes its place: so releases that skip different codes never give the same one.
   */
  codeAt(position: bigint, share?: Share): string | undefined {
    const digits = this.#ff1.encrypt(position);
    if (share && !isOwn(numberOf(this.#definition, digits), share)) return undefined;
    if (this.isOld(digits)) return undefined;
    const text = spellUngrouped(this.#definition, digits);
    // A word within the prefix alone would rule out every code.
    this.#rude.lastIndex = this.#definition.prefix.length + 1;
    const code = grouped(this.#definition, text);
    return this.#rude.test(text) || (this.#avoidsRewriting && REWRITTEN.test(code)) ? undefined : code;
  }

  isOld(digits: readonly number[]): boolean {
    return this.#old.some(({ ff1, next }) => ff1.decrypt([...digits]) < next);
  }

  positionOf(digits: number[]): bigint {
    return this.#ff1.decrypt(digits);
  }
}
