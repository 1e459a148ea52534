// Choosing generators by name or by pattern.

import wildcardMatch from "wildcard-match";
import { HapaxError } from "../errors.js";
import { invalidOption } from "../options.js";
import { unknownGenerator } from "../records/definition-record.js";
import { checkName } from "../records/names.js";
import { keys } from "../records/record.js";
import type { Records } from "../records/records.js";
import { show } from "../text.js";

/** So many names are sorted and held at once. */
const BATCH = 10_000;

/** The store's names that pass `isWanted`, in sorted batches. A record that cannot be read still has its name. */
export async function* nameBatches(
  records: Records,
  isWanted: (name: string) => boolean = () => true,
): AsyncGenerator<string[]> {
  await records.run(() => records.open().then(() => true));
  let batch = new Set<string>();
  for (const link of records.clients) {
    for await (const page of link.pages(keys.definitions)) {
      for (const [key] of page) {
        const name = key.slice(keys.definitions.length);
        if (!isWanted(name) || batch.has(name)) continue;
        if (link === records.store || (await records.store.read(key)) === undefined) batch.add(name);
      }
      if (batch.size < BATCH) continue;
      yield [...batch].sort();
      batch = new Set();
    }
  }
  yield [...batch].sort();
}

/** No name has a `*`, which in a pattern stands for any run of characters. */
export function isPattern(given: string): boolean {
  return typeof given === "string" && given.includes("*");
}

export class Selection {
  /** Whether no names were given, which means every one. */
  readonly isAll: boolean;
  readonly #names: Set<string>;
  readonly #patterns: Map<string, (name: string) => boolean>;
  /** What was given and has not matched a name yet. */
  readonly #unmatched: Set<string>;

  constructor(given: readonly string[] | undefined) {
    if (given !== undefined && !Array.isArray(given)) throw invalidOption("`names`", given, "give a list of names.");
    const all: readonly string[] = given ?? [];
    for (const each of all) {
      if (!isPattern(each)) checkName(each);
      else if (!/^[\w.:*-]{1,256}$/.test(each)) {
        throw invalidOption("The pattern", each, "use the characters of a name, and * for any run of them.");
      }
    }
    this.isAll = given === undefined;
    this.#names = new Set(all.filter((each) => !isPattern(each)));
    this.#patterns = new Map(all.filter(isPattern).map((pattern) => [pattern, wildcardMatch(pattern, false)]));
    this.#unmatched = new Set(all);
  }

  has(name: string): boolean {
    return this.isAll || this.#names.has(name) || [...this.#patterns.values()].some((matches) => matches(name));
  }

  /** As `has`, for a name that is known to exist. */
  match(name: string): boolean {
    this.#unmatched.delete(name);
    for (const [pattern, matches] of this.#patterns) if (matches(name)) this.#unmatched.delete(pattern);
    return this.has(name);
  }

  /** A slip must not pass for a job done. */
  checkAllMatched(): void {
    for (const given of this.#unmatched) {
      if (!isPattern(given)) throw unknownGenerator(given, " `hapax status` lists those that it has.");
      throw new HapaxError("UNKNOWN_GENERATOR", `No generator matches ${show(given)}. \`hapax status\` lists them.`);
    }
  }
}
