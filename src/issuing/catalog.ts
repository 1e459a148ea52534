// Stored definitions and figures, read without declaring or reserving anything.
import { HapaxError } from "../errors.js";
import { parseDefinition, reconcile, withoutKey } from "../records/definition.js";
import { type DefinitionRecord, parseDefinitionRecord } from "../records/definition-record.js";
import { builtInKind } from "../records/names.js";
import { fieldsOf, type Json, keys, sealedError, tooNew } from "../records/record.js";
import type { Records } from "../records/records.js";
import { show } from "../text.js";
import { checkScope, encodeScope } from "./kinds/counting/scopes.js";
import type { Figures, SurveyTerms } from "./kinds/kind.js";
import { type AnyDefinition, type GeneratorKind, KINDS, kindNamed } from "./kinds/list.js";

export type Entry = DefinitionRecord<AnyDefinition>;

export interface Survey extends Figures {
  name: string;
  definition: AnyDefinition;
  /** Set when nothing more can be reserved, and says why. */
  sealed?: string;
}

export function parseEntry(json: Json): Entry {
  const record = parseDefinitionRecord(json);
  const kind = record.definition.kind as GeneratorKind;
  if (!Object.hasOwn(KINDS, kind)) throw tooNew(`A generator is of the kind ${show(kind)}`);
  return { ...record, definition: parseDefinition(kindNamed(kind).rules, record.definition) };
}

/** A built-in name has its default definition even before its first use. */
export async function readEntry(records: Records, name: string): Promise<Entry | undefined> {
  const stored = await records.read(keys.definition(name), parseEntry);
  const builtIn = builtInKind(name);
  return stored?.data ?? (builtIn && { definition: kindNamed(builtIn).rules.complete({}) });
}

/** The names that the store has, sorted. */
export async function listNames(records: Records): Promise<string[]> {
  return [...(await records.listTexts(keys.definitions)).keys()].sort();
}

/** What the store says about a generator, across all processes. */
export async function survey(records: Records, name: string, entry: Entry, terms: SurveyTerms = {}): Promise<Survey> {
  const [{ definition }, { scope }] = [entry, terms];
  if (scope !== undefined) checkScope(name, definition, scope);
  const figures = await kindNamed(definition.kind).survey?.(records, name, entry, terms);
  const ofScope = scope === undefined ? undefined : await records.read(keys.scope(encodeScope(scope)), fieldsOf);
  const seal = entry.seal ?? ofScope?.seal;
  return {
    name,
    definition: withoutKey(definition),
    ...(seal && { sealed: sealedError(name, seal).message }),
    ...figures,
  };
}

/** A definition in the store and in its witness. */
export function mergeDefinitions(name: string, one: Json, other: Json): AnyDefinition {
  const [first, second] = [one, other].map((definition) => parseEntry({ definition }).definition) as [
    AnyDefinition,
    AnyDefinition,
  ];
  try {
    if (Object.keys(first).sort().join() !== Object.keys(second).sort().join()) throw new TypeError("other options");
    const { rules } = kindNamed(first.kind);
    // Of two ranges that only overlap, neither has grown from the other, and the second step throws.
    return reconcile(name, rules, second, reconcile(name, rules, first, second, true));
  } catch {
    const problem = `The store and its witness define ${show(name)} in different ways`;
    throw new HapaxError("DEFINITION_MISMATCH", `${problem}. Check that the witness is this store's.`);
  }
}
