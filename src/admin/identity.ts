// Ending a doubt.

import { invalidOption } from "../options.js";
import type { Records } from "../records/records.js";
import { recovered } from "../records/safety.js";
import type { SpaceView } from "../records/space.js";
import type { SpaceRecord } from "../records/space-record.js";
import { updateSpace } from "../records/space-record.js";
import type { Identity } from "../records/store.js";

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
): Promise<SpaceRecord> {
  return records.run(() =>
    updateSpace(records.store, async (found) => (await change(found)) ?? { name: records.space.newName() }),
  );
}

/** `identity` was read before the work began, so that a failover in the middle of it is not accepted with it. */
export async function endDoubt(records: Records, identity: Identity | undefined): Promise<void> {
  await changeSpace(records, async (found) => found && recovered(found, identity, await records.now()));
}

/** The text "false" would count as a yes. */
export function checkSwitches(switches: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(switches)) {
    if (value !== undefined && typeof value !== "boolean")
      throw invalidOption(`\`${name}\``, value, "give true or false.");
  }
}
