// Ending a doubt, and only the one that an operation has made up for.
import { HapaxError } from "../errors.js";
import { isSame } from "../records/definition.js";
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
