import { CROCKFORD_ALPHABET } from "../../../encodings/alphabet.js";
import { invalidOption, toInteger } from "../../../options.js";
import type { Bounds } from "../../../records/block-source.js";
import type { DefinitionRules } from "../../../records/definition.js";
import { type Json, readBigInt, readCount, readText } from "../../../records/record.js";
import { type OptionSpec, readOptions } from "../options.js";

export interface CodeDefinition {
  readonly kind: "code";
  readonly length: number;
  /** Its characters. */
  readonly alphabet: string;
  readonly prefix: string;
  readonly check: boolean;
  /** Stored only if there are several. */
  readonly groups?: readonly number[];
  /** 128 bits in hexadecimal. Every stored definition has it, and none that is shown. */
  readonly key?: string;
  /** In a clone: the keys that it had before, each of which may have given the positions below `next`. As secret. */
  readonly oldKeys?: readonly { readonly key: string; readonly next: string }[];
}

/** All are pinned. They may be left out if the store already has the name. */
export interface CodeOptions {
  /** From 4 to 32 characters, without the prefix and the check. There must be a million texts of that length. */
  length?: number;
  /** `"base32"` (the default: Crockford's, in capitals), `"digits"`, or your own letters and digits. */
  alphabet?: "base32" | "digits" | (string & {});
  /** Text in front of every code, such as `"BK-"`. */
  prefix?: string;
  /** Adds a character with which `parse` catches typing slips. */
  check?: boolean;
  /** Puts hyphens between groups of these sizes, such as `[4, 4]`. The check is in the last. */
  groups?: readonly number[];
}

const ALPHABETS = new Map([
  ["base32", CROCKFORD_ALPHABET],
  ["digits", "0123456789"],
]);
const MAX_LENGTH = 32;
/** SP 800-38G Rev. 1 asks FF1 for a domain of at least this. */
const MIN_TEXTS = 1_000_000;

export const CODE_OPTIONS: readonly OptionSpec[] = [
  {
    name: "length",
    role: "pinned",
    type: "integer",
    min: 4,
    max: MAX_LENGTH,
    isRequired: true,
    help: "how many characters, without the prefix and the check",
  },
  {
    name: "alphabet",
    role: "pinned",
    type: "text",
    placeholder: "alphabet",
    help: "base32, digits, or your own letters and digits",
    usual: "base32",
  },
  {
    name: "prefix",
    role: "pinned",
    type: "text",
    placeholder: "text",
    help: "text in front of every code, such as BK-",
  },
  { name: "check", role: "pinned", type: "switch", help: "add a character that catches typing slips" },
  {
    name: "groups",
    role: "pinned",
    type: "list",
    placeholder: "n,n",
    help: "the sizes of groups with hyphens between them, such as 4,4",
  },
];

/** Puts the options as they would be pinned. */
export function declareCode(options: CodeOptions): Partial<CodeDefinition> {
  const { alphabet, prefix, groups } = options;
  if (prefix !== undefined && (typeof prefix !== "string" || !/^([A-Za-z0-9][\w-]{0,15})?$/.test(prefix))) {
    throw invalidOption("prefix", prefix, "give up to 16 letters, digits, - and _, starting with a letter or a digit.");
  }
  if (groups !== undefined && (!Array.isArray(groups) || groups.length === 1))
    throw invalidOption("groups", groups, "give two sizes or more, such as [4, 4], or [] for none.");
  const declared = {
    ...options,
    alphabet: alphabet === undefined ? undefined : charactersOf(alphabet),
    groups: groups?.map((size) => toInteger("A size in groups", size, 1, MAX_LENGTH)),
  };
  if (declared.length !== undefined && declared.alphabet !== undefined)
    codeRules.complete({ ...declared, groups: undefined });
  return declared;
}

function charactersOf(alphabet: string): string {
  const characters = ALPHABETS.get(alphabet) ?? alphabet;
  const refuse = (fix: string): Error => invalidOption("alphabet", alphabet, `give "base32", "digits", or ${fix}`);
  if (typeof characters !== "string" || !/^[A-Za-z0-9]{2,62}$/.test(characters) || /(.).*\1/.test(characters)) {
    throw refuse("two or more different letters and digits.");
  }
  // "base58" and "numeric" would otherwise be taken as their own few characters.
  if (characters.length < 10 && [...characters].sort().join("") !== characters) {
    throw refuse("the characters themselves. Put fewer than ten in order, so that they cannot be taken for a name.");
  }
  return characters;
}

export const codeRules: DefinitionRules<CodeDefinition> = {
  kind: "code",
  formatOf: ({ groups }) => (groups ? 3 : 2),
  newKey,
  complete({ length, alphabet = CROCKFORD_ALPHABET, prefix = "", check = false, groups = [], key, oldKeys }) {
    if (length === undefined) throw invalidOption("length", length, "say how many characters a code has, such as 8.");
    if (alphabet.length ** length < MIN_TEXTS) {
      let least = length;
      while (alphabet.length ** least < MIN_TEXTS) least++;
      const problem = `that gives ${alphabet.length ** length} possible codes, and at least a million are needed`;
      throw invalidOption("length", length, `${problem}. Give at least ${least}.`);
    }
    const [isGrouped, all] = [groups.length > 0, length + Number(check)];
    if (isGrouped && groups.reduce((sum, size) => sum + size) !== all)
      throw invalidOption("groups", groups, `make them add up to ${all}, the length${check ? " and the check" : ""}.`);
    return {
      kind: "code",
      length,
      alphabet,
      prefix,
      check,
      ...(isGrouped && { groups }),
      key,
      ...(oldKeys && { oldKeys }),
    };
  },
  parse({ length, alphabet, prefix, check = null, groups, key, oldKeys }) {
    const stored = { length: readCount(length), alphabet: readText(alphabet), prefix: readText(prefix), check, groups };
    return codeRules.complete({
      ...declareCode(readOptions("code", CODE_OPTIONS, stored) as CodeOptions),
      key: readKey(key),
      oldKeys: (oldKeys as Json[] | undefined)?.map((old) => ({
        key: readKey(old.key),
        next: String(readBigInt(old.next)),
      })),
    });
  },
};

function newKey(random: () => number): string {
  return Array.from({ length: 8 }, () =>
    Math.floor(random() * 2 ** 16)
      .toString(16)
      .padStart(4, "0"),
  ).join("");
}

function readKey(key: unknown): string {
  if (typeof key !== "string" || !/^[0-9a-f]{32}$/.test(key)) throw new TypeError("its key is not 128 bits");
  return key;
}

/** `mark` is where the count of the present key has ended. */
export function withNewKey(definition: CodeDefinition, mark: bigint, random: () => number): CodeDefinition {
  const { key, oldKeys = [] } = definition;
  return { ...definition, key: newKey(random), oldKeys: [...oldKeys, { key: key as string, next: String(mark) }] };
}

/** A code is the text that the cipher gives for one of these positions. */
export function boundsOf({ alphabet, length }: CodeDefinition): Bounds {
  return { start: 0n, step: 1n, max: BigInt(alphabet.length) ** BigInt(length) - 1n };
}

/** Each key has a count of its own. */
export function recordKey(name: string, { oldKeys }: CodeDefinition): string {
  return oldKeys ? `code/${name}/${oldKeys.length}` : `code/${name}`;
}
