// From a position to its code, and back. Stored positions depend on every detail of it, so it can never change.
import { isOwn, type Share } from "../../../records/share.js";
import type { CodeDefinition } from "./definition.js";
import { numberOf, spell } from "./text.js";

type Packages = typeof import("./packages.js");
type Ff1 = ReturnType<Packages["createFf1"]>;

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
    const spellable = new RegExp(`^[${alphabet}${prefix.replace(/[_-]/g, "")}]{3,}$`, "i");
    this.#rude = new RegExp(`(?<=${RUDE_WORDS.filter((word) => spellable.test(word)).join("|") || "(?!)"})`, "gi");
  }

  /**
   * Undefined if it is another site's, has a rude word, or an old key gave it. The position is then spent, and no other
   * text takes its place: so processes whose lists of words differ skip different codes, and never give the same one.
   */
  codeAt(position: bigint, share?: Share): string | undefined {
    const digits = this.#ff1.encrypt(position);
    if (share && !isOwn(numberOf(this.#definition, digits), share)) return undefined;
    if (this.isOld(digits)) return undefined;
    const code = spell(this.#definition, digits);
    // A word within the prefix alone would rule out every code.
    this.#rude.lastIndex = this.#definition.prefix.length + 1;
    return this.#rude.test(code) ? undefined : code;
  }

  isOld(digits: readonly number[]): boolean {
    return this.#old.some(({ ff1, next }) => ff1.decrypt([...digits]) < next);
  }

  positionOf(digits: number[]): bigint {
    return this.#ff1.decrypt(digits);
  }
}
