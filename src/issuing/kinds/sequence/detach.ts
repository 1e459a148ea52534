// The one allowed change of a pinned counter: from another system's counter to the store's own record.

import { STORE_COUNTER } from "../../../records/counter.js";
import { mismatch } from "../../../records/definition.js";
import { DefinitionCache } from "../../../records/definition-cache.js";
import { keys } from "../../../records/record.js";
import type { Records } from "../../../records/records.js";
import { show } from "../../../text.js";
import { type SequenceDefinition, sequenceRules } from "./definition.js";

/**
 * Pins the store in place of `counter`, with the start and step that keep to the counter's stripe. The record must
 * already be durably past every number of the counter. Gives undefined after a lost race.
 */
export async function detachSequence(
  records: Records,
  name: string,
  counter: string,
  stripe: Pick<SequenceDefinition, "start" | "step">,
): Promise<SequenceDefinition | undefined> {
  const found = await new DefinitionCache(name, sequenceRules, records, "built-in").load();
  const stored = found.data.definition;
  const definition = sequenceRules.complete({ ...stored, ...stripe, counter: STORE_COUNTER });
  // An earlier try may have been written although its reply was lost.
  if (stored.counter === STORE_COUNTER && stored.start === stripe.start && stored.step === stripe.step) return stored;
  if (stored.counter !== counter) throw mismatch(name, `counter is ${show(stored.counter)}, not ${show(counter)}`);
  return (await records.swap(keys.definition(name), found, { ...found.data, definition })) && definition;
}
