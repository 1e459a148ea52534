import { type Entry, readEntry } from "../issuing/index.js";
import { unknownGenerator } from "../records/definition-record.js";
import { BUILT_IN_NAMES, checkName } from "../records/names.js";
import type { Records } from "../records/records.js";
import { suggest } from "../text.js";
import { nameBatches } from "./names.js";

/** A name's stored definition. An unknown name is answered with the nearest, of the store's and the `others`. */
export async function entryOf(records: Records, name: string, others: readonly string[] = []): Promise<Entry> {
  checkName(name);
  const { entry } = await records.run(async () => ({
    entry: await readEntry(records, name),
  }));
  if (entry) return entry;
  let known: string[] = [];
  for await (known of nameBatches(records)) break;
  throw unknownGenerator(name, suggest(name, [...known, ...BUILT_IN_NAMES, ...others]));
}
