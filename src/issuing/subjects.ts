// A store's generators, as ways to read an ID. Nothing here reserves anything, or needs a code's key.
import type { Own } from "../formats/inspection/own.js";
import { invalidOption } from "../options.js";
import { withoutKey } from "../records/definition.js";
import { decodeRecord, keys } from "../records/record.js";
import type { Records } from "../records/records.js";
import { describeSiteOf, type Share } from "../records/share.js";
import { parseEntry } from "./catalog.js";
import { type AnyDefinition, kindNamed } from "./kinds/list.js";

/** Every ID is tried with each, so their number has a bound. Generators that are defined alike count as one. */
const MAX_DEFINITIONS = 256;

/** The definitions that can be read, by name. One that is damaged or too new does not hide the others. */
export async function listDefinitions(records: Records): Promise<Map<string, AnyDefinition>> {
  const definitions = new Map<string, AnyDefinition>();
  for (const [name, text] of await records.listTexts(keys.definitions)) {
    try {
      definitions.set(name, withoutKey(decodeRecord(keys.definition(name), text, parseEntry).data.definition));
    } catch {}
  }
  return definitions;
}

/** For `as`. It refuses a generator of plain counts. */
export function subjectOfGenerator(name: string, definition: AnyDefinition, share?: Share): Own {
  const { kind } = definition;
  const { reader, ownedBy } = kindNamed(kind);
  const isDivided = share && ownedBy && !("scoped" in definition && share.scopes === "whole");
  const siteOf: Own["siteOf"] = isDivided ? (fields) => describeSiteOf(ownedBy(definition, fields), share) : undefined;
  if (reader) return { kind, generator: name, ...reader(definition), siteOf };
  const fix = "it issues plain counts, which hold no time and no fields. Name a snowflake, a serial or a code.";
  throw invalidOption("The generator", name, fix);
}

/** For `own`. Generators of plain counts are left out, since any number fits them. */
export function ownOf(generators: Iterable<readonly [name: string, definition: AnyDefinition]>, share?: Share): Own[] {
  const groups = new Map<string, Own & { alike: string[] }>();
  for (const [name, definition] of [...generators].sort(([one], [other]) => (one < other ? -1 : 1))) {
    if (!kindNamed(definition.kind).reader) continue;
    const key = JSON.stringify(withoutKey(definition));
    if (!groups.has(key) && groups.size < MAX_DEFINITIONS) {
      groups.set(key, { ...subjectOfGenerator(name, definition, share), alike: [] });
    }
    groups.get(key)?.alike.push(name);
  }
  return [...groups.values()];
}
