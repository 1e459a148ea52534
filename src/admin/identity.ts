// Whether the store is still the one that was last known to have lost nothing.
import type { Registry } from "../issuing/index.js";
import { invalidOption } from "../options.js";
import type { SpaceRecord } from "../records/space.js";

export interface Standing {
  own: SpaceRecord | undefined;
  /** The store's name, which its witness also knows. */
  space: string | undefined;
  /** What the engine says now, if it can tell. */
  identity: string | undefined;
  hasChanged: boolean;
  /** A witness is required, has every record, and is in use here. */
  isWitnessed: boolean;
}

/** It writes nothing. */
export function readIdentity(registry: Registry): Promise<Standing> {
  const { records } = registry.context;
  return registry.run(undefined, async () => {
    const [identity, [own, witnessed]] = await Promise.all([records.store.identity(), records.space.read()]);
    const hasChanged = identity !== undefined && own?.identity !== undefined && identity !== own.identity;
    const { witness, isSynced, name } = witnessed ?? {};
    const isWitnessed = Boolean(witness?.required && isSynced && name === own?.name);
    return { own, space: own?.name ?? name, identity, hasChanged, isWitnessed };
  });
}

/** `change` gives undefined if it needs a record and there is none. */
export function updateSpace(
  registry: Registry,
  change: (found: SpaceRecord | undefined) => SpaceRecord | undefined,
): Promise<SpaceRecord> {
  const { space, store } = registry.context.records;
  return registry.run(undefined, () => space.update(store, (found) => change(found) ?? { name: space.newName() }));
}

/** The text "false" would count as a yes. */
export function checkSwitches(switches: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(switches)) {
    if (value !== undefined && typeof value !== "boolean")
      throw invalidOption(`\`${name}\``, value, "give true or false.");
  }
}
