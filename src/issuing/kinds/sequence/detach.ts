// The one allowed change of a pinned counter: from another system's counter to the store's own record.

import type { Context } from "../../../records/context.js";
import { STORE_COUNTER } from "../../../records/counter.js";
import { mismatch } from "../../../records/definition.js";
import { Pin } from "../../../records/definition-cache.js";
import { keys } from "../../../records/record.js";
import { show } from "../../../text.js";
import { type SequenceDefinition, sequenceRules } from "./definition.js";

/**
 * Pins the store in place of `counter`, with the start and step that keep to the counter's stripe. The record must
 * already be durably past every number of the counter. Gives undefined after a lost race.
 */
export async function detachSequence(
  context: Context,
  name: string,
  counter: string,
  stripe: Pick<SequenceDefinition, "start" | "step">,
): Promise<SequenceDefinition | undefined> {
  const found = await new Pin(name, sequenceRules, { ...context, autoCreate: false }).load();
  const stored = found.data.definition;
  const definition = sequenceRules.complete({ ...stored, ...stripe, counter: STORE_COUNTER });
  // An earlier try may have been written although its reply was lost.
  if (stored.counter === STORE_COUNTER && stored.start === stripe.start && stored.step === stripe.step) return stored;
  if (stored.counter !== counter) throw mismatch(name, `counter is ${show(stored.counter)}, not ${show(counter)}`);
  return (await context.records.swap(keys.definition(name), found, { ...found.data, definition })) && definition;
}
