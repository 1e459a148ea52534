import { HapaxError } from "../errors.js";
import {
  type AnyDefinition,
  type Entry,
  type GeneratorKind,
  kindNamed,
  parseEntry,
  type Registry,
} from "../issuing/index.js";
import { STORE_COUNTER } from "../records/counter.js";
import { NEW_NAME_WARNING } from "../records/definition.js";
import { keys, sealedError } from "../records/record.js";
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
  const key = keys.definition(name);
  const definition = await registry.propose(kind, name, options);
  const found = await registry.records.update(key, () => undefined);
  if (!found) return false;
  if (found.seal && found.seal.cause !== "replace") throw sealedError(name, found.seal);
  if (!found.seal) {
    if (isAlike(parseEntry(found.data).definition, definition)) return false;
    // One that is plainly in use is not stopped, even for a moment.
    await checkUnused(registry, name, parseEntry(found.data));
  }
  const held = await registry.records.update(key, (now) => {
    if (now?.seal && now.seal.cause !== "replace") throw sealedError(name, now.seal);
    return now && sealed(now.data, { cause: "replace" });
  });
  if (!held) return false;
  const entry = parseEntry(held.data);
  await checkUnused(registry, name, entry).catch(async (error: HapaxError) => {
    if (!error.retryable)
      await registry.records.update(key, (now) => (now?.seal?.cause === "replace" ? unsealed(now.data) : undefined));
    throw error;
  });
  const data = {
    format: kindNamed(kind).rules.formatOf?.(definition) ?? 1,
    definition,
    generation: (entry.generation ?? 0) + 1,
  };
  // Only from the very value that was sealed before the look. After anything else, it all begins again.
  const isSwapped = await registry.records.run(async () =>
    Boolean(await registry.records.swapEvenIfSealed(key, held, data)),
  );
  if (!isSwapped) await replace(registry, kind, name, options);
  return true;
}

/** A code's key is drawn anew for each proposal. */
function isAlike(one: AnyDefinition, other: AnyDefinition): boolean {
  return JSON.stringify({ ...one, key: undefined }) === JSON.stringify({ ...other, key: undefined });
}

async function checkUnused(registry: Registry, name: string, { definition, floor }: Entry): Promise<void> {
  const refuse = (reason: string): HapaxError =>
    new HapaxError("DEFINITION_MISMATCH", `${show(name)} cannot be replaced, since ${reason}. ${NEW_NAME_WARNING}.`);
  if (floor !== undefined) throw refuse("it has been raised");
  if ("counter" in definition && definition.counter !== STORE_COUNTER)
    throw refuse("its counter may have given numbers");
  for await (const page of marksOf(registry, name, definition.kind)) {
    if (page.length > 0) throw refuse("IDs have been reserved under it");
  }
}
