// What a recovery must know of the definitions before it meets their marks.
import { parseEntry } from "../../issuing/index.js";
import { type Json, keys, nameIn } from "../../records/record.js";
import type { Records } from "../../records/records.js";
import type { Selection } from "../names.js";
import { whyUsed } from "../replace.js";
import { parseDefinitionFields } from "./marks.js";
import { type SnapshotBytes, snapshotPages } from "./snapshot-file.js";

export interface Definitions {
  scoped: Set<string>;
  /** The names that were replaced between the backup and the snapshot, with which of the two is the later. */
  later: Map<string, "store" | "snapshot">;
}

/** A later generation wins only over one that is unused, or the IDs of the two could meet. */
export async function readDefinitions(
  records: Records,
  selection: Selection,
  snapshot: SnapshotBytes | undefined,
): Promise<Definitions> {
  const found: Definitions = { scoped: new Set(), later: new Map() };
  const note = (name: string, fields: Json): number => {
    const { definition, generation = 0 } = parseEntry(fields);
    if ("scoped" in definition && definition.scoped) found.scoped.add(name);
    return generation;
  };
  const generations = new Map<string, number>();
  for await (const [key, { data }] of records.each(keys.definitions, parseDefinitionFields)) {
    const name = nameIn(key) as string;
    const generation = selection.has(name) ? note(name, data) : 0;
    if (generation > 0) generations.set(name, generation);
  }
  const usedInSnapshot = new Set<string>();
  for await (const page of snapshot ? snapshotPages(snapshot) : []) {
    for (const [key, record] of page) {
      const name = nameIn(key);
      if (name === undefined || !selection.has(name)) continue;
      const stored = generations.get(name) ?? 0;
      if (!("fields" in record)) {
        if (stored > 0) usedInSnapshot.add(name);
        continue;
      }
      const saved = note(name, record.fields);
      if (saved < stored && !usedInSnapshot.has(name)) found.later.set(name, "store");
      if (saved > stored && (await isReplaceable(records, name))) found.later.set(name, "snapshot");
    }
  }
  return found;
}

/** One that is sealed for it was found unused by a run that was cut short, and has that run's marks. */
async function isReplaceable(records: Records, name: string): Promise<boolean> {
  const found = await records.update(keys.definition(name), () => undefined);
  if (!found || found.seal) return found?.seal?.cause === "replace";
  return (await whyUsed(records, name, parseEntry(found.data))) === undefined;
}
