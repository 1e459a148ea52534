// Which counter of the source a sequence is to leave.
import { HapaxError } from "../../errors.js";
import { STORE_COUNTER } from "../../records/counter.js";
import { wrongKind } from "../../records/definition.js";
import type { Records } from "../../records/records.js";
import type { Stripe } from "../../stores/counters/blocks.js";
import { printable, show } from "../../text.js";
import { entryOf } from "../entry.js";
import { aboutSource } from "./snapshot.js";
import { ownedStripe } from "./stripe.js";
import { counterIdentity, type Request } from "./systems.js";

export interface Detachment {
  request: Request;
  name: string;
  /** As the definition pins it. */
  counter: string;
  /** If that has several stripes: the numbers of this one. */
  owned?: Stripe | undefined;
}

/** Finds the one of `candidates` that is the sequence's pinned counter. Another table's value would prove nothing. */
export async function findDetachment(records: Records, name: string, candidates: Request[]): Promise<Detachment> {
  const { definition } = await entryOf(records, name);
  if (definition.kind !== "sequence") throw wrongKind(name, definition.kind, "sequence");
  const pinned = definition.counter;
  const given: string[] = [];
  if (pinned === STORE_COUNTER) {
    // A second run only raises, and by then the definition no longer tells which table it was.
    const [request, other] = candidates;
    if (request && !other) return { request, name, counter: pinned };
    const fix = "To raise it past a table, name the system, such as leaf.";
    throw new HapaxError("DEFINITION_MISMATCH", `${show(name)} already takes its numbers from the store. ${fix}`);
  }
  for (const request of candidates) {
    const identity = await counterIdentity(request, request.keys[0] as string).catch(aboutSource);
    if (identity === undefined) continue;
    const owned = ownedStripe(pinned, identity);
    if (pinned === identity || owned) return { request, name, counter: pinned, owned };
    given.push(identity);
  }
  const shown = given.length === 1 ? `, not from "${printable(given[0] as string)}"` : "";
  throw new HapaxError(
    "DEFINITION_MISMATCH",
    `${show(name)} takes its numbers from "${printable(pinned)}"${shown}. ` +
      "Give the system, the key, the host and the options just as its counter has them.",
  );
}
