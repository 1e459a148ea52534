// The record `space`, as operations read, check and change it.
import { HapaxError } from "../errors.js";
import { refusal } from "../options.js";
import { isSame } from "../records/definition.js";
import { sealedError } from "../records/record.js";
import type { Records } from "../records/records.js";
import { changedParts, identityText, recovered } from "../records/safety.js";
import type { SpaceView } from "../records/space.js";
import { type SpaceRecord, updateSpace } from "../records/space-record.js";
import type { Identity } from "../records/store.js";
import type { StoreClient } from "../records/store-client.js";

/** The store or its witness, as it was before the work began. */
export interface Outset {
  identity: Identity | undefined;
  record: SpaceRecord | undefined;
}

export async function spaceOf(records: Records): Promise<SpaceRecord | undefined> {
  return (await records.run(() => records.space.read()))[0];
}

export function checkNotSealed(space: SpaceRecord | undefined): void {
  if (space?.seal) throw sealedError(undefined, space.seal);
}

/** A move and a split would leave the witness behind. */
export function checkNoWitness(role: "store" | "target", space: SpaceRecord | undefined): void {
  if (space?.witnessOf !== undefined) throw refusal(`The ${role} is a witness. Give one that is not in use as one.`);
  const fix = "Run `hapax witness remove` first, and give each store that is in use an empty one afterwards.";
  if (space?.witness) throw refusal(`The ${role} has a witness. ${fix}`);
}

/** Each is a store's location, or its name in `space`. */
export function checkApart(own: string | undefined, other: string | undefined): void {
  if (own !== undefined && own === other)
    throw refusal("The target is the store itself, or a copy of it. Give another store.");
}

/** The store as it is now. It writes nothing. */
export function inspectSpace(records: Records): Promise<SpaceView & { identity: Identity | undefined }> {
  return records.run(async () => {
    const identity = await records.store.identity();
    return { ...(await records.space.inspect()), identity };
  });
}

export function changeSpace(
  records: Records,
  change: (found: SpaceRecord | undefined) => SpaceRecord | undefined | Promise<SpaceRecord | undefined>,
  client = records.store,
): Promise<SpaceRecord> {
  return records.run(() =>
    updateSpace(client, async (found) => (await change(found)) ?? { name: records.space.newName() }),
  );
}

/** Ends only the doubt that the operation has made up for. */
export async function endDoubt(records: Records, outset: Outset): Promise<void> {
  await changeSpace(records, async (found) =>
    recovered(await unchanged(records.store, found, outset), outset.identity, await records.now()),
  );
}

/** Gives the record, unless there has been a change since the outset, which the work may have missed. */
export async function unchanged(
  client: StoreClient,
  found: SpaceRecord | undefined,
  { identity, record }: Outset,
): Promise<SpaceRecord> {
  const isSamePlace = changedParts(identityText(identity), await client.identity()).length === 0;
  // A try whose reply was lost has ended the doubt already.
  const hasEnded = !found?.doubt && (found?.recoveredAtMs ?? 0) > (record?.recoveredAtMs ?? 0);
  const isSameDoubt = hasEnded || isSame(found?.doubt, record?.doubt) || client.acceptedChanges === "store-changed";
  if (found && isSamePlace && isSameDoubt) return found;
  const problem = `The ${client.role} changed again, or a process found more that it had lost, while this ran`;
  throw new HapaxError("STORE_CHANGED", `${problem}. Run it again.`);
}
