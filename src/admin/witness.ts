import { HapaxError } from "../errors.js";
import type { Registry } from "../issuing/index.js";
import { fieldsOf, type Json, keys, type Stored } from "../records/record.js";
import type { Found } from "../records/records.js";
import { checkNoDoubt, identityText } from "../records/safety.js";
import type { SpaceRecord } from "../records/space-record.js";
import { readSpace, updateSpace } from "../records/space-record.js";
import { whichIsBehind } from "../records/witness.js";
import { printable } from "../text.js";
import { forEachRecord, type OnProgress } from "./seal.js";

export interface SyncResult {
  /** How many records there are, and how many of them one of the two lacked. */
  records: number;
  copied: number;
}

/** Makes the witness required, and only then copies every record that the two do not both have. */
export async function syncWitness(registry: Registry, onProgress?: OnProgress): Promise<SyncResult> {
  const { records } = registry;
  const { space, store, witness } = records;
  if (!witness)
    throw new HapaxError("INVALID_OPTION", "There is no witness to sync. Give the one that the processes use.");
  const update = (client: typeof store, change: (found: SpaceRecord) => SpaceRecord): Promise<SpaceRecord> =>
    registry.records.run(() =>
      updateSpace(client, (found) => {
        if (found) return change(found);
        throw new HapaxError("STORE_CORRUPT", `The ${client.role} lost writes during the sync. Run it again.`);
      }),
    );
  const identities = await records.run(() => Promise.all(records.clients.map((client) => client.identity())));
  const view = await records.run(() => space.look());
  // The witness may lack what the store has lost, and must not come to vouch for it.
  checkNoDoubt(view);
  const own = view.own as SpaceRecord;
  const required = own.witness?.required ?? (own.removedWitness?.required ?? 0) + 1;
  const { witness: note } = await update(witness, (found) => ({
    ...found,
    witness: { name: found.witness?.name ?? space.newName(), location: witness.location, required },
    isSynced: view.witness === "covers" || undefined,
    isRemoved: undefined,
  }));
  await update(store, (found) => ({ ...found, witness: note, removedWitness: undefined }));
  const result = { records: 0, copied: 0 };
  const copy = (found: Found): Json | undefined => (found && !isEven(found) ? found.data : undefined);
  await forEachRecord(
    records.pages("", fieldsOf),
    async (key, listed) => {
      if (key === keys.space) return;
      result.records++;
      if (isEven(listed)) return;
      result.copied++;
      await registry.records.update(key, copy);
    },
    onProgress,
  );
  checkNoDoubt(await records.run(() => space.look()));
  const asNew = (found: SpaceRecord, index: number): SpaceRecord => ({
    ...found,
    identity: identityText(identities[index]),
    doubt: undefined,
  });
  await update(store, (found) => asNew(found, 0));
  await update(witness, (found) => ({ ...asNew(found, 1), isSynced: true }));
  return result;
}

function isEven({ copies: [one, other] }: Stored<Json>): boolean {
  return one?.witnessed !== undefined && one.text === other?.text;
}

export interface RemoveResult {
  removed: boolean;
  location?: string;
  /** How many records were evened out first. It is not set unless the witness was given, and answered. */
  copied?: number | undefined;
}

/** It needs only the store, since the witness may be lost. */
export async function removeWitness(registry: Registry, onProgress?: OnProgress): Promise<RemoveResult> {
  const { space, store } = registry.records;
  const copied = (await isOwnWitnessInReach(registry)) ? await catchUp(registry, onProgress) : undefined;
  const { witness } = await registry.records.run(async () => (await readSpace(store)) ?? { witness: undefined });
  if (!witness) return { removed: false };
  // It is told first, so that it never stands in for a store that has gone on without it.
  const client = copied === undefined ? undefined : registry.records.witness;
  if (client)
    await registry.records.run(() => updateSpace(client, (found) => ({ name: "", ...found, isRemoved: true })));
  await registry.records.run(() =>
    updateSpace(store, (found) => {
      if (found?.witnessOf === undefined)
        return {
          name: space.newName(),
          ...found,
          witness: undefined,
          removedWitness: { ...witness, required: witness.required ?? found?.removedWitness?.required },
        };
      throw new HapaxError(
        "INVALID_OPTION",
        `This is the witness of ${printable(found.witnessOf)}. Give that as the store.`,
      );
    }),
  );
  return { removed: true, location: witness.location, copied };
}

async function isOwnWitnessInReach({ records }: Registry): Promise<boolean> {
  const [own, witnessed] = await records.space.read().catch(() => []);
  if (!own || own.name !== witnessed?.name || witnessed.witnessOf === undefined) return false;
  // A store that was rewound may have forgotten its witness.
  const name = witnessed.witness?.name;
  return own.witness ? own.witness.name === name : own.removedWitness?.name !== name;
}

/** After the store has lost writes, the witness has the only copy of them. Gives how many records differed. */
async function catchUp(registry: Registry, onProgress: OnProgress | undefined): Promise<number> {
  const merged = (found: Found): Json | undefined => (found?.copies[1] && found.isUneven ? found.data : undefined);
  let count = 0;
  await forEachRecord(
    registry.records.pages("", fieldsOf),
    async (key, listed) => {
      if (key === keys.space || !merged(listed)) return;
      count++;
      await registry.records.update(key, merged);
    },
    onProgress,
  );
  return count;
}

/** Why either store could not lose writes and be made up for by the other, or undefined if there is no witness. */
export async function examineWitness(
  registry: Registry,
): Promise<{ ok: boolean; message: string; fix?: string } | undefined> {
  const { records } = registry;
  const [own, witnessed] = await registry.records.run(() => records.space.read());
  const finding = (message: string, fix: string): { ok: false; message: string; fix: string } => ({
    ok: false,
    message,
    fix,
  });
  if (!records.witness) {
    const location = own?.witness && printable(own.witness.location ?? "a witness");
    return location
      ? finding(`The store has the witness ${location}, which was not given.`, "Give it, to have it checked.")
      : undefined;
  }
  const sync = "Once every process has the witness and none is of 0.1.0, run: hapax witness sync";
  if (!own?.witness?.required || own.witness.name !== witnessed?.witness?.name || !witnessed.isSynced) {
    return finding("The witness is not yet required and complete, so a restore could still repeat IDs.", sync);
  }
  const counts = { store: 0, witness: 0, unwitnessed: 0 };
  const faultOf = ({ copies }: Stored<Json>): keyof typeof counts | undefined => {
    if (copies[0] && copies[0].witnessed === undefined) return "unwitnessed";
    const behind = whichIsBehind(copies);
    return behind === undefined ? undefined : records.clients[behind]?.role;
  };
  await forEachRecord(records.pages("", fieldsOf), async (key, listed) => {
    // A write may have come between the two reads of a listing.
    const found = key !== keys.space && faultOf(listed) && (await registry.records.update(key, () => undefined));
    const fault = found && faultOf(found);
    if (fault) counts[fault]++;
  });
  if (counts.unwitnessed > 0)
    return finding(`Records have been written without the witness (${counts.unwitnessed}), as 0.1.0 does.`, sync);
  const behind = counts.store > 0 ? "store" : counts.witness > 0 ? "witness" : undefined;
  if (!behind)
    return {
      ok: true,
      message: "The store and its witness have every record, so either can be restored without repeating an ID.",
    };
  const problem = `The ${behind} has lost writes to records (${counts[behind]}). IDs are safe unless the other loses them too.`;
  return finding(problem, "Run: hapax witness sync");
}
