import { HapaxError } from "../errors.js";
import { type Entry, type GeneratorKind, kindNamed, parseEntry, type Registry } from "../issuing/index.js";
import { STORE_COUNTER } from "../records/counter.js";
import { isSame, NEW_NAME_WARNING, withoutKey } from "../records/definition.js";
import { keys, sealedError } from "../records/record.js";
import type { Found, Records } from "../records/records.js";
import { checkNoDoubt } from "../records/safety.js";
import { show } from "../text.js";
import { marksOf, sealed, unsealed } from "./seal.js";

/**
 * Pins a new definition in place of one that is still unused, and gives whether there was one to replace. The name is
 * sealed from before it is found unused until the swap, so nothing is ever issued under the old one.
 */
export async function replace(
  registry: Registry,
  kind: GeneratorKind,
  name: string,
  options: object,
): Promise<boolean> {
  const { records } = registry;
  const key = keys.definition(name);
  const definition = await registry.propose(kind, name, options);
  const found = await records.update(key, () => undefined);
  if (!found) return false;
  if (found.seal && found.seal.cause !== "replace") throw sealedError(name, found.seal);
  if (!found.seal) {
    if (isSame(withoutKey(parseEntry(found.data).definition), withoutKey(definition))) return false;
    // One that is plainly in use is not stopped, even for a moment.
    await checkUnused(records, name, parseEntry(found.data));
  }
  // A store that has lost writes may have forgotten that the name was used.
  checkNoDoubt(await records.run(() => records.space.look()));
  const held = await holdUnused(records, name);
  if (!held) return false;
  const data = {
    format: kindNamed(kind).rules.formatOf?.(definition) ?? 1,
    definition,
    generation: (parseEntry(held.data).generation ?? 0) + 1,
  };
  // Only from the very value that was sealed before the look. After anything else, it all begins again.
  const isSwapped = await records.run(async () => Boolean(await records.swapEvenIfSealed(key, held, data)));
  if (!isSwapped) await replace(registry, kind, name, options);
  return true;
}

/** Seals a name for its replacement, and then makes sure that it is unused. Gives its sealed record. */
export async function holdUnused(records: Records, name: string): Promise<Found> {
  const key = keys.definition(name);
  const held = await records.update(key, (now) => {
    if (now?.seal && now.seal.cause !== "replace") throw sealedError(name, now.seal);
    return now && sealed(now.data, { cause: "replace" });
  });
  if (!held) return undefined;
  await checkUnused(records, name, parseEntry(held.data)).catch(async (error: HapaxError) => {
    if (!error.retryable)
      await records.update(key, (now) => (now?.seal?.cause === "replace" ? unsealed(now.data) : undefined));
    throw error;
  });
  return held;
}

async function checkUnused(records: Records, name: string, entry: Entry): Promise<void> {
  const reason = await whyUsed(records, name, entry);
  if (reason === undefined) return;
  throw new HapaxError(
    "DEFINITION_MISMATCH",
    `${show(name)} cannot be replaced, since ${reason}. ${NEW_NAME_WARNING}.`,
  );
}

export async function whyUsed(
  records: Records,
  name: string,
  { definition, floor }: Entry,
): Promise<string | undefined> {
  if (floor !== undefined) return "it has been raised";
  if ("counter" in definition && definition.counter !== STORE_COUNTER) return "its counter may have given numbers";
  for await (const page of marksOf(records, name, definition.kind)) {
    if (page.length > 0) return "IDs have been reserved under it";
  }
  return undefined;
}
