import { type Entry, type Registry, readEntry } from "../issuing/index.js";
import { unknownGenerator } from "../records/definition-record.js";
import { BUILT_IN_NAMES, checkName } from "../records/names.js";
import { suggest } from "../text.js";
import { nameBatches } from "./names.js";

/** A name's stored definition. An unknown name is answered with the nearest, of the store's and the `others`. */
export async function entryOf(registry: Registry, name: string, others: readonly string[] = []): Promise<Entry> {
  checkName(name);
  const { entry } = await registry.records.run(async () => ({
    entry: await readEntry(registry.records, name),
  }));
  if (entry) return entry;
  let known: string[] = [];
  for await (known of nameBatches(registry)) break;
  throw unknownGenerator(name, suggest(name, [...known, ...BUILT_IN_NAMES, ...others]));
}
