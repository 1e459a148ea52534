import { refusal } from "../options.js";
import { fieldsOf, type Json, keys, type Stored } from "../records/record.js";
import type { Found, Records } from "../records/records.js";
import { checkNoDoubt, identityText } from "../records/safety.js";
import { readSpace, type SpaceRecord } from "../records/space-record.js";
import { whichIsBehind } from "../records/witness.js";
import { printable } from "../text.js";
import { announceScopes } from "./scopes/record.js";
import { forEachRecord, type OnProgress, type Progress } from "./seal.js";
import { changeSpace, endDoubt, unchanged } from "./space.js";

export interface SyncResult {
  /** How many records there are, and how many of them one of the two lacked. */
  records: number;
  copied: number;
}

/** Makes the witness required, and only then copies every record that the two do not both have. */
export async function syncWitness(records: Records, onProgress?: OnProgress): Promise<SyncResult> {
  const { space, store, witness } = records;
  if (!witness) throw refusal("There is no witness to sync. Give the one that the processes use.");
  const [identity, witnessIdentity] = await records.run(() => Promise.all([store.identity(), witness.identity()]));
  const view = await records.run(() => space.look());
  // The witness may lack what the store has lost, and must not come to vouch for it.
  checkNoDoubt(view);
  const own = view.own as SpaceRecord;
  const [outset, witnessOutset] = [
    { identity, record: own },
    { identity: witnessIdentity, record: view.witnessed },
  ];
  const required = own.witness?.required ?? (own.removedWitness?.required ?? 0) + 1;
  const note = { name: view.witnessed?.witness?.name ?? space.newName(), location: witness.location, required };
  const isSynced = view.witness === "covers" || undefined;
  await changeSpace(
    records,
    async (found) => ({
      ...(await unchanged(witness, found, witnessOutset)),
      witness: note,
      isSynced,
      isRemoved: undefined,
      isReleased: undefined,
    }),
    witness,
  );
  await changeSpace(records, (found = own) => ({ ...found, witness: note, removedWitness: undefined }));
  const result = await copyRecords(records, (found) => !isEven(found), onProgress);
  checkNoDoubt(await records.run(() => space.look()));
  const markSynced = async (found: SpaceRecord | undefined): Promise<SpaceRecord> => {
    // A witness that was not yet complete may lack what the store has lost meanwhile.
    if (!isSynced) await unchanged(store, await readSpace(store), outset);
    const record = await unchanged(witness, found, witnessOutset);
    return { ...record, identity: identityText(witnessIdentity), doubt: undefined, isSynced: true };
  };
  await changeSpace(records, markSynced, witness);
  if (own.doubt) await endDoubt(records, outset);
  return result;
}

function isEven({ copies: [one, other] }: Stored<Json>): boolean {
  return one?.witnessed !== undefined && one.text === other?.text;
}

async function copyRecords(
  records: Records,
  isWanted: (record: Stored<Json>) => boolean,
  onProgress: OnProgress | undefined,
): Promise<SyncResult> {
  if ((await records.run(() => records.space.read())).some((each) => each?.hasSealedScopes))
    await announceScopes(records);
  const result = { records: 0, copied: 0 };
  const merged = (found: Found): Json | undefined => (found && isWanted(found) ? found.data : undefined);
  await forEachRecord(
    records.pages("", fieldsOf),
    async (key, listed) => {
      if (key === keys.space) return;
      result.records++;
      if (!isWanted(listed)) return;
      result.copied++;
      await records.update(key, merged);
    },
    onProgress,
  );
  return result;
}

/** Before its doubt ends, a store must have all that its witness has. Gives how many records differed. */
export async function evenOut(records: Records, onProgress?: OnProgress): Promise<number> {
  if (!records.witness) return 0;
  return (await copyRecords(records, ({ copies, isUneven }) => Boolean(copies[1] && isUneven), onProgress)).copied;
}

export interface RemoveOptions extends Progress {
  /** The user's word that a required witness, which is not in reach, will never be given to a process again. */
  lost?: boolean | undefined;
}

export interface RemoveResult {
  removed: boolean;
  location?: string;
  /** How many records were evened out first. It is not set unless the witness was given, and answered. */
  copied?: number | undefined;
}

export async function removeWitness(records: Records, { lost, onProgress }: RemoveOptions = {}): Promise<RemoveResult> {
  const copied = (await isOwnWitnessInReach(records)) ? await takeLeave(records, onProgress) : undefined;
  const { own } = await records.run(async () => ({ own: await readSpace(records.store) }));
  const witness = own?.witness;
  if (!witness) return { removed: false };
  if (own.witnessOf !== undefined)
    throw refusal(`This is the witness of ${printable(own.witnessOf)}. Give that as the store.`);
  if (witness.required && copied === undefined && !lost) {
    const problem = `The witness, ${printable(witness.location ?? "a store of your own")}, is not in reach and cannot be told that it is removed`;
    const risk = "After a restore it would vouch for counts that it has not seen";
    throw refusal(`${problem}. ${risk}. Give it, or if it will never be used again, say so with \`lost\`.`);
  }
  await changeSpace(records, (found = own) => ({
    ...found,
    witness: undefined,
    removedWitness: { ...witness, required: witness.required ?? found.removedWitness?.required },
  }));
  // From now on, a store that names this witness has lost writes.
  if (copied !== undefined)
    await changeSpace(records, (found) => ({ name: "", ...found, isReleased: true }), records.witness);
  return { removed: true, location: witness.location, copied };
}

async function isOwnWitnessInReach({ space }: Records): Promise<boolean> {
  const [own, witnessed] = await space.read().catch(() => []);
  if (!own || own.name !== witnessed?.name || witnessed.witnessOf === undefined) return false;
  // A store that was rewound may have forgotten its witness.
  const name = witnessed.witness?.name;
  return own.witness ? own.witness.name === name : own.removedWitness?.name !== name;
}

/** The witness is told before the store, so that it never stands in for a store that has gone on without it. */
async function takeLeave(records: Records, onProgress: OnProgress | undefined): Promise<number> {
  const [identity, before] = await records.run(
    async () => [await records.store.identity(), await records.space.look()] as const,
  );
  const copied = await evenOut(records, onProgress);
  const after = await records.run(() => records.space.look());
  if (before.own?.doubt && !before.doubt && !after.doubt) await endDoubt(records, { identity, record: before.own });
  await changeSpace(records, (found) => ({ name: "", ...found, isRemoved: true }), records.witness);
  return copied;
}

/** For a witness that is in force: why one of the two lacks records all the same, or undefined if neither does. */
export async function compareCopies(records: Records): Promise<string | undefined> {
  const counts = { store: 0, witness: 0, unwitnessed: 0 };
  const faultOf = ({ copies }: Stored<Json>): keyof typeof counts | undefined => {
    if (copies[0] && copies[0].witnessed === undefined) return "unwitnessed";
    const behind = whichIsBehind(copies);
    return behind === undefined ? undefined : records.clients[behind]?.role;
  };
  await forEachRecord(records.pages("", fieldsOf), async (key, listed) => {
    // A write may have come between the two reads of a listing.
    const found = key !== keys.space && faultOf(listed) && (await records.update(key, () => undefined));
    const fault = found && faultOf(found);
    if (fault) counts[fault]++;
  });
  if (counts.unwitnessed > 0) return `Records have been written without the witness (${counts.unwitnessed}).`;
  const behind = counts.store > 0 ? "store" : counts.witness > 0 ? "witness" : undefined;
  return (
    behind &&
    `The ${behind} has lost writes to records (${counts[behind]}). IDs are safe unless the other loses them too.`
  );
}
