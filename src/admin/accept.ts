// The user's word on a change of the store: it lost nothing, the next will lose nothing, or this is a clone.

import { HapaxError } from "../errors.js";
import { isoTime } from "../formats/time.js";
import { checkOptionNames, checkTypes, refusal, toInteger } from "../options.js";
import type { Records } from "../records/records.js";
import { type OnCounter, planCounters, rekeyCodes, repinCounters } from "./clone.js";
import type { Progress } from "./seal.js";
import { changeSpace, endDoubt, inspectSpace } from "./space.js";
import { evenOut } from "./witness.js";

export interface AcceptOptions extends Progress {
  /** Accepts one change that is still to come, within so many ms: a planned switchover or upgrade. At most a week. */
  nextMs?: number | undefined;
  /** The store is a copy that lives beside its original, as an ID space of its own. */
  clone?: boolean | undefined;
  /** For a clone: each place in its counters' identities, such as `db1:5432/shop`, and the place of its copy. */
  repin?: Readonly<Record<string, string>> | undefined;
  /** It is a clone, although its engine does not show that it has changed. */
  vouch?: boolean | undefined;
}

export interface AcceptResult {
  store: string | undefined;
  /** Whether the store showed a restore, a promotion or a clone. */
  hadChanged: boolean;
  /** With `nextMs`: until when, by the store's clock. */
  acceptsUntil?: string;
  /** Whether a clone had inherited a witness, which it now does without. */
  droppedWitness: boolean;
  /** How many codes of a clone got a new key. */
  rekeyed: number;
  /** How many generators take their numbers from a counter, and which. */
  onCounters: number;
  counters: OnCounter[];
}

export const MAX_NEXT_MS = 7 * 86_400_000;

export async function accept(records: Records, options: AcceptOptions = {}): Promise<AcceptResult> {
  checkOptionNames("accept()", options, ["nextMs", "clone", "repin", "vouch", "onProgress"]);
  const { nextMs, clone, repin, vouch, onProgress } = options;
  checkTypes("boolean", { clone, vouch });
  if (!clone && (repin || vouch))
    throw refusal(`\`${repin ? "repin" : "vouch"}\` is for a clone, so give \`clone\` too.`);
  if (clone && nextMs !== undefined) throw refusal("A clone cannot be accepted beforehand. Run this on the copy.");
  const store = records.store.location;
  if (nextMs !== undefined) {
    const acceptsUntil = await acceptNext(records, toInteger("`nextMs`", nextMs, 0, MAX_NEXT_MS));
    return { store, hadChanged: false, acceptsUntil, droppedWitness: false, rekeyed: 0, onCounters: 0, counters: [] };
  }
  const { own, identity } = await inspectSpace(records);
  const hadChanged = own?.doubt !== undefined;
  if (clone && records.witness) {
    throw refusal("A clone must not write to the witness of its original. Leave the witness out.");
  }
  if (clone && own?.witnessOf !== undefined) throw refusal("This is a witness. Give the clone of the store itself.");
  if (clone && !hadChanged && !vouch) {
    const problem = "Nothing shows that this store is a new copy, and the original must not be made a clone";
    throw refusal(`${problem}. Check its URL, and if it is the copy, say so with \`vouch\`.`);
  }
  const counters = await planCounters(records, repin ?? {}, onProgress);

  if (clone) {
    // A name of its own keeps it from its original's witness and snapshots.
    const name = records.space.newName();
    const inherited = { witness: undefined, removedWitness: undefined, acceptsUntilMs: undefined };
    await changeSpace(records, (found) => {
      // Its records have the modulus, so it keeps the share, as the only site of a family of its own.
      const share = found?.share && { ...found.share, family: name, sites: undefined };
      return { ...found, ...inherited, name, share };
    });
  }
  const { own: record } = await records.run(() => records.space.look());
  await repinCounters(records, counters);
  const rekeyed = clone ? await rekeyCodes(records, onProgress) : 0;
  await evenOut(records, onProgress);
  await endDoubt(records, { identity, record });
  const droppedWitness = Boolean(clone && own?.witness);
  return { store, hadChanged, droppedWitness, rekeyed, onCounters: counters.length, counters };
}

async function acceptNext(records: Records, nextMs: number): Promise<string> {
  // This records the identity, so a change that has already happened cannot pass for the next.
  await records.run(() => records.space.look());
  const { acceptsUntilMs } = await changeSpace(records, async (found) => {
    if (!found || found.doubt) {
      const problem = "The store has changed already, and that must be settled before the next change is accepted";
      throw new HapaxError("STORE_CHANGED", `${problem}. \`hapax doctor\` says how.`);
    }
    return { ...found, acceptsUntilMs: Math.floor(await records.now()) + nextMs };
  });
  return isoTime(acceptsUntilMs as number);
}
