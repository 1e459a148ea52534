import { HapaxError } from "../errors.js";
import type { Registry } from "../issuing/index.js";
import { fieldsOf, type Json, keys, type Stored } from "../records/record.js";
import type { SpaceRecord } from "../records/space.js";
import { whichIsBehind } from "../records/witness.js";
import { printable } from "../text.js";
import { type Found, forEachRecord, type OnProgress, rewrite } from "./seal.js";

export interface SyncResult {
  /** How many records there are, and how many of them one of the two lacked. */
  records: number;
  copied: number;
}

/** Makes the witness required, and only then copies every record that the two do not both have. */
export async function syncWitness(registry: Registry, onProgress?: OnProgress): Promise<SyncResult> {
  const { records } = registry.context;
  const { space, store, witness } = records;
  if (!witness)
    throw new HapaxError("INVALID_OPTION", "There is no witness to sync. Give the one that the processes use.");
  const update = (link: typeof store, change: (found: SpaceRecord) => SpaceRecord): Promise<SpaceRecord> =>
    registry.run(undefined, () =>
      space.update(link, (found) => {
        if (found) return change(found);
        throw new HapaxError("STORE_CORRUPT", `The ${link.role} lost writes during the sync. Run it again.`);
      }),
    );
  const own = await registry.run(undefined, () => space.check());
  const required = own.witness?.required ?? (own.removedWitness?.required ?? 0) + 1;
  const { witness: note } = await update(witness, (found) => ({
    ...found,
    witness: { name: found.witness?.name ?? space.newName(), location: witness.location, required },
    isSynced: undefined,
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
      await rewrite(registry, key, copy);
    },
    onProgress,
  );
  await update(witness, (found) => ({ ...found, isSynced: true }));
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
  const { space, store } = registry.context.records;
  const copied = (await isOwnWitnessInReach(registry)) ? await catchUp(registry, onProgress) : undefined;
  const { witness } = await registry.run(undefined, async () => (await space.readOwn()) ?? { witness: undefined });
  if (!witness) return { removed: false };
  // It is told first, so that it never stands in for a store that has gone on without it.
  const link = copied === undefined ? undefined : registry.context.records.witness;
  if (link)
    await registry.run(undefined, () => space.update(link, (found) => ({ name: "", ...found, isRemoved: true })));
  await registry.run(undefined, () =>
    space.update(store, (found) => {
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

async function isOwnWitnessInReach({ context }: Registry): Promise<boolean> {
  const [own, witnessed] = await context.records.space.read().catch(() => []);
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
    registry.context.records.pages("", fieldsOf),
    async (key, listed) => {
      if (key === keys.space || !merged(listed)) return;
      count++;
      await rewrite(registry, key, merged);
    },
    onProgress,
  );
  return count;
}

/** Why either store could not lose writes and be made up for by the other, or undefined if there is no witness. */
export async function examineWitness(
  registry: Registry,
): Promise<{ ok: boolean; message: string; fix?: string } | undefined> {
  const { records } = registry.context;
  const [own, witnessed] = await registry.run(undefined, () => records.space.read());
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
    return behind === undefined ? undefined : records.links[behind]?.role;
  };
  await forEachRecord(records.pages("", fieldsOf), async (key, listed) => {
    // A write may have come between the two reads of a listing.
    const found = key !== keys.space && faultOf(listed) && (await rewrite(registry, key, () => undefined));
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
