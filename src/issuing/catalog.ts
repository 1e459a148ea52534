// Stored definitions, read without declaring or reserving anything.
import { HapaxError } from "../errors.js";
import { parseDefinition, reconcile } from "../records/definition.js";
import { type DefinitionRecord, parseDefinitionRecord } from "../records/definition-record.js";
import { builtInKind } from "../records/names.js";
import { type Json, keys, tooNew } from "../records/record.js";
import type { Records } from "../records/records.js";
import { show } from "../text.js";
import { type AnyDefinition, type GeneratorKind, issuingOf, KIND_OPTIONS } from "./kinds/issuers.js";

export type Entry = DefinitionRecord<AnyDefinition>;

export function parseEntry(json: Json): Entry {
  const record = parseDefinitionRecord(json);
  const kind = record.definition.kind as GeneratorKind;
  if (!Object.hasOwn(KIND_OPTIONS, kind)) throw tooNew(`A generator is of the kind ${show(kind)}`);
  return { ...record, definition: parseDefinition(issuingOf(kind).rules, record.definition) };
}

/** A built-in name has its default definition even before its first use. */
export async function readEntry(records: Records, name: string): Promise<Entry | undefined> {
  const stored = await records.read(keys.definition(name), parseEntry);
  const builtIn = builtInKind(name);
  return stored?.data ?? (builtIn && { definition: issuingOf(builtIn).rules.complete({}) });
}

/** The names that the store has, sorted. */
export async function listNames(records: Records): Promise<string[]> {
  return [...(await records.listTexts(keys.definitions)).keys()].sort();
}

/** A definition in the store and in its witness. */
export function mergeDefinitions(name: string, one: Json, other: Json): AnyDefinition {
  const [first, second] = [one, other].map((definition) => parseEntry({ definition }).definition) as [
    AnyDefinition,
    AnyDefinition,
  ];
  try {
    if (Object.keys(first).sort().join() !== Object.keys(second).sort().join()) throw new TypeError("other options");
    const { rules } = issuingOf(first.kind);
    // Of two ranges that only overlap, neither has grown from the other, and the second step throws.
    return reconcile(name, rules, second, reconcile(name, rules, first, second, true));
  } catch {
    const problem = `The store and its witness define ${show(name)} in different ways`;
    throw new HapaxError("DEFINITION_MISMATCH", `${problem}. Check that the witness is this store's.`);
  }
}
