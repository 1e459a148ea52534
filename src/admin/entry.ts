import { type AnyDefinition, type Entry, mergeDefinitions, readEntry } from "../issuing/index.js";
import { unknownGenerator } from "../records/definition-record.js";
import { BUILT_IN_NAMES, checkName } from "../records/names.js";
import type { Json } from "../records/record.js";
import type { Records } from "../records/records.js";
import { suggest } from "../text.js";
import { nameBatches } from "./names.js";

/** A name's stored definition. An unknown name is answered with the nearest, of the store's and the `others`. */
export async function entryOf(records: Records, name: string, others: readonly string[] = []): Promise<Entry> {
  checkName(name);
  const entry = await findEntry(records, name);
  if (entry) return entry;
  let known: string[] = [];
  try {
    for await (known of nameBatches(records)) break;
  } catch {
    // The name is unknown all the same.
  }
  throw unknownGenerator(name, suggest(name, [...known, ...BUILT_IN_NAMES, ...others]));
}

export async function findEntry(records: Records, name: string): Promise<Entry | undefined> {
  return (await records.run(async () => ({ entry: await readEntry(records, name) }))).entry;
}

/** Of two records of a name, the wider definition. Undefined unless the two differ only by growth. */
export function widerOf(name: string, one: Json, other: Json): AnyDefinition | undefined {
  try {
    return mergeDefinitions(name, one.definition as Json, other.definition as Json);
  } catch {
    return undefined;
  }
}
