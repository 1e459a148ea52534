// A store's generators, as ways to read an ID. Nothing here reserves anything, or needs a code's key.
import type { Member, Own } from "../formats/inspection/own.js";
import type { Span } from "../formats/inspection/span.js";
import { invalidOption } from "../options.js";
import { withoutKey } from "../records/definition.js";
import { readShare } from "../records/read-share.js";
import { decodeRecord, keys, nameIn } from "../records/record.js";
import type { Records } from "../records/records.js";
import { describeSiteOf, type Share } from "../records/share.js";
import { parseEntry } from "./catalog.js";
import type { AnyDefinition } from "./kinds/issuers.js";
import { kindNamed } from "./kinds/list.js";
import { layoutOf } from "./kinds/snowflake/definition.js";
import { parseWorkerRecord, spanOf } from "./kinds/snowflake/workers.js";

/** Every ID is tried with each, so their number has a bound. Generators that are defined alike count as one. */
const MAX_DEFINITIONS = 256;

/** What a store knows that bears on a reading. */
export interface Generators {
  definitions: Map<string, AnyDefinition>;
  /** Of snowflakes. */
  spans: Map<string, Span>;
  share?: Share | undefined;
}

/** A record that is damaged or too new does not hide the others. */
export async function listGenerators(records: Records): Promise<Generators> {
  const [seenMs, share] = await Promise.all([records.now(), readShare(records)]);
  const workers = new Map<string | undefined, [key: string, text: string][]>();
  for (const [rest, text] of await records.listTexts(keys.allWorkers)) {
    const key = keys.allWorkers + rest;
    const own = workers.get(nameIn(key)) ?? [];
    workers.set(nameIn(key), own);
    own.push([key, text]);
  }
  const found: Generators = { definitions: new Map(), spans: new Map(), share };
  for (const [name, text] of await records.listTexts(keys.definitions)) {
    try {
      const { definition, floor } = decodeRecord(keys.definition(name), text, parseEntry).data;
      found.definitions.set(name, withoutKey(definition));
      if (definition.kind !== "snowflake") continue;
      const marks = (workers.get(name) ?? []).map((each) => decodeRecord(...each, parseWorkerRecord).data);
      found.spans.set(name, spanOf(layoutOf(definition), marks, floor, seenMs));
    } catch {}
  }
  return found;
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
export function ownOf({ definitions, spans, share }: Generators): Own[] {
  const groups = new Map<string, Own & { alike: Member[] }>();
  for (const [name, definition] of [...definitions].sort(([one], [other]) => (one < other ? -1 : 1))) {
    if (!kindNamed(definition.kind).reader) continue;
    const key = JSON.stringify(withoutKey(definition));
    if (!groups.has(key) && groups.size < MAX_DEFINITIONS) {
      groups.set(key, { ...subjectOfGenerator(name, definition, share), alike: [] });
    }
    // A site has no record of what the others issue.
    groups.get(key)?.alike.push({ name, span: share ? undefined : spans.get(name) });
  }
  return [...groups.values()];
}
