// How the copies of a record in the store and in its witness are read as one. No I/O.
import { isSame } from "./definition.js";
import { type Copy, fieldsOf, type Json, keys, type Parse, type Stored } from "./record.js";

/** Gives the wider of two definitions that differ only by growth, and throws for any others. */
export type MergeDefinitions = (name: string, one: Json, other: Json) => unknown;

/** The store's copy and the witness's. */
export type Pair = readonly [Copy<Json> | undefined, Copy<Json> | undefined];

/** It starts above both marks, and a seal in either holds. */
export function mergeCopies<Data>(
  key: string,
  copies: Pair,
  parse: Parse<Data>,
  mergeDefinitions: MergeDefinitions,
): Stored<Data> | undefined {
  const [one = copies[1], other = one] = copies;
  if (!one || !other) return undefined;
  const isUneven = copies.includes(undefined) || !isSame(fieldsOf(one.data), fieldsOf(other.data));
  let merged = higher(one.data, other.data, markOf(key, one.data));
  if (isUneven && key.startsWith(keys.definitions) && one.data.generation === other.data.generation) {
    const name = key.slice(keys.definitions.length);
    const definition = mergeDefinitions(name, one.data.definition as Json, other.data.definition as Json);
    merged = { ...higher(one.data, other.data, "floor"), definition };
  }
  const seal = (other.seal?.hop ?? 0) > (one.seal?.hop ?? 0) ? other.seal : (one.seal ?? other.seal);
  const modulus = Math.max(one.modulus ?? 0, other.modulus ?? 0) || undefined;
  const data = parse({ ...merged, ...(seal && { seal }), ...(modulus && { modulus }) });
  return { copies, revision: Math.max(one.revision, other.revision), seal, modulus, data, isUneven };
}

function markOf(key: string, fields: Json): string {
  if (key.startsWith(keys.definitions)) return "generation";
  if (key.startsWith(keys.scopes)) return "hop";
  return "next" in fields ? "next" : "ceiling";
}

function higher(one: Json, other: Json, mark: string): Json {
  if (one[mark] === undefined || other[mark] === undefined) return other[mark] === undefined ? one : other;
  return BigInt(other[mark] as string) > BigInt(one[mark] as string) ? other : one;
}

/**
 * Which of the two lacks a write that the other's copy shows it had. The store is always written first, so it had all
 * that the witness has. The witness had what the store's copy says that it had, but a swap may have stopped halfway.
 */
export function whichIsBehind([store, witness]: Stored<unknown>["copies"]): 0 | 1 | undefined {
  if (witness && witness.text !== store?.text && witness.revision >= (store?.revision ?? 0)) return 0;
  return (witness?.revision ?? 0) < (store?.witnessed ?? 0) ? 1 : undefined;
}

/** Whether the store has a write that is on its way to the witness, or stopped there. */
export function isHalfway([store, witness]: Pair): boolean {
  return witness !== undefined && store?.witnessed === witness.revision;
}

/** Whether the store's copy was written with a witness, and not from or to what this process's witness holds. */
export function isWitnessedElsewhere(store: Copy | undefined, witness: Copy | undefined): boolean {
  return (
    store?.witnessed !== undefined && store.revision > (witness?.revision ?? 0) && store.witnessed !== witness?.revision
  );
}
