// Which name each key of the source goes to: in an import, and in a detach.

import { HapaxError } from "../../errors.js";
import type { Registry } from "../../issuing/index.js";
import { invalidOption } from "../../options.js";
import { STORE_COUNTER } from "../../records/counter.js";
import { wrongKind } from "../../records/definition.js";
import { printable, show, suggest } from "../../text.js";
import { entryOf } from "../entry.js";
import type { Intent } from "./plan.js";
import { aboutSource } from "./snapshot.js";
import type { Snapshot } from "./source.js";
import { describeStripe, liesWithin, ownedStripe } from "./stripe.js";
import { counterIdentity, type Request } from "./systems.js";

export function importIntent(request: Request, snapshot: Snapshot, renames: Record<string, string> = {}): Intent {
  const names = new Map(Object.entries(renames));
  const keys = snapshot.found.map(({ key }) => key);
  for (const key of names.keys()) {
    if (!keys.includes(key)) throw invalidOption("`rename`", key, `no such key is imported.${suggest(key, keys)}`);
  }
  return {
    nameOf: (key) => names.get(key) ?? key,
    isCounter: async (pinned, { key }) => pinned === (await counterIdentity(request, key)),
    detaches: false,
  };
}

/** Finds the one of `candidates` that is the sequence's pinned counter. Another table's value would prove nothing. */
export async function detachIntent(
  registry: Registry,
  name: string,
  candidates: Request[],
): Promise<{ request: Request; intent: Intent }> {
  const { definition } = await entryOf(registry.records, name);
  if (definition.kind !== "sequence") throw wrongKind(name, definition.kind, "sequence");
  const pinned = definition.counter;
  const given: string[] = [];
  if (pinned === STORE_COUNTER) {
    // A second run only raises, and by then the definition no longer tells which table it was.
    const [request, other] = candidates;
    if (request && !other)
      return { request, intent: { nameOf: () => name, isCounter: async () => false, detaches: true } };
    const fix = "To raise it past a table, name the system, such as leaf.";
    throw new HapaxError("DEFINITION_MISMATCH", `${show(name)} already takes its numbers from the store. ${fix}`);
  }
  for (const request of candidates) {
    const identity = await counterIdentity(request, request.keys[0] as string).catch(aboutSource);
    if (identity === undefined) continue;
    const owned = ownedStripe(pinned, identity);
    if (pinned === identity || owned) {
      // Stripes never meet, so going on in one of them needs nothing from the others, if it keeps to its own numbers.
      const problemWith: Intent["problemWith"] = ({ stripe }) =>
        liesWithin(stripe, owned)
          ? undefined
          : `The source counts ${describeStripe(stripe)} but as a stripe of ${show(name)} it owns ${describeStripe(owned)} ` +
            "Correct its increment and offset, and move every stripe above the highest number handed out.";
      const isCounter: Intent["isCounter"] = async (counter) => counter === pinned;
      return { request, intent: { nameOf: () => name, isCounter, problemWith, detaches: true } };
    }
    given.push(identity);
  }
  const shown = given.length === 1 ? `, not from "${printable(given[0] as string)}"` : "";
  throw new HapaxError(
    "DEFINITION_MISMATCH",
    `${show(name)} takes its numbers from "${printable(pinned)}"${shown}. ` +
      "Give the system, the key, the host and the options just as its counter has them.",
  );
}
