// The records that hold one scope's marks, under every scoped name. No other scope's are read.
import { type Entry, encodeScope, parseEntry } from "../../issuing/index.js";
import { type Json, keys, nameIn, type Seal, type Stored } from "../../records/record.js";
import type { Found, Records } from "../../records/records.js";
import { marksOf, type OnProgress, sealed, unsealed, updateEach } from "../seal.js";

export interface ScopedName extends Entry {
  readonly name: string;
}

export async function* scopedNames(records: Records): AsyncGenerator<ScopedName> {
  for await (const [key, { data }] of records.each(keys.definitions, parseEntry)) {
    if ("scoped" in data.definition) yield { ...data, name: nameIn(key) as string };
  }
}

export function scopeMarks(
  records: Records,
  { name, definition }: ScopedName,
  scope: string,
): AsyncGenerator<[string, Stored<Json>][]> {
  return marksOf(records, `${name}/${encodeScope(scope)}`, definition.kind);
}

/** Gives how many marks the scope has. */
export async function updateMarks(
  records: Records,
  scope: string,
  change: (found: Stored<Json>, name: ScopedName) => Json | undefined,
  onProgress?: OnProgress,
): Promise<number> {
  let count = 0;
  for await (const name of scopedNames(records)) {
    count += await updateEach(records, scopeMarks(records, name, scope), (found) => found && change(found, name));
    onProgress?.(count);
  }
  return count;
}

/**
 * A scope's seal takes the place of a name's retirement, or undoing that would open the mark. A move's also takes that
 * of the scope's retirement, and of an earlier move.
 */
export function sealMark(found: Found, seal: Seal): Json | undefined {
  if (!found) return undefined;
  const { seal: old, isUneven } = found;
  if (!old || old.cause === "retire" || isBefore(old, seal.hop ?? 0)) return sealed(found.data, seal);
  return isUneven ? found.data : undefined;
}

export function openMark({ data }: Stored<Json>, { seal }: ScopedName): Json {
  return seal?.cause === "retire" ? sealed(data, { cause: "retire" }) : unsealed(data);
}

/** Whether it is the seal of one scope, from before that move. */
export function isBefore(seal: Seal | undefined, hop: number): boolean {
  return seal?.scope !== undefined && (seal.hop ?? 0) < hop;
}
