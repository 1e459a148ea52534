// The one answer to "is this store safe?", in the words that `doctor`, `status`, HTTP and the console all show.
import type { Records } from "../records/records.js";
import { STORE_CHANGED } from "../records/safety.js";
import type { SpaceView } from "../records/space.js";

export interface StoreSafety {
  /** It has been restored from a backup, failed over or cloned, and not yet recovered or synced. */
  changed: boolean;
  /** No witness makes up for that, so counts have stopped. */
  inDoubt: boolean;
  /** Set if it has changed: what that means, and what to do. */
  advice?: string | undefined;
  witness?: keyof typeof WITNESS | undefined;
  witnessAdvice?: string | undefined;
}

const COVERED =
  "The store has been restored from a backup, failed over or cloned, and its witness makes up for any writes that it " +
  "lost. Run `hapax witness sync`, so that both have every record again.";

const WITNESS = {
  "in-force": "The witness is required and synced, so either it or the store may lose writes and no ID repeats.",
  "not-given": "The store has a witness, which was not given. Give it with --witness.",
  "not-synced":
    "The witness is not required and complete, so it covers nothing. Once every process has it, run `hapax witness sync`.",
  changed:
    "The witness has been restored from a backup or failed over, so it covers nothing. Run `hapax witness sync`.",
  removed:
    "The witness has been removed, so it covers nothing. Run `hapax witness remove` and leave it out, or `hapax witness sync` to use it again.",
};

export function describeSafety({ own, doubt, witness: verdict }: SpaceView): StoreSafety {
  const witness = verdict === "covers" ? "in-force" : verdict;
  const first = doubt && witness !== "not-given" ? " The store must be recovered first." : "";
  return {
    changed: own?.doubt !== undefined,
    inDoubt: doubt !== undefined,
    advice: doubt ? STORE_CHANGED : own?.doubt && COVERED,
    witness,
    witnessAdvice: witness && WITNESS[witness] + first,
  };
}

/** Writes down a change if it can, so that those who cannot see it stop too. An unused store is left as it is. */
export async function noteSafety({ space }: Records): Promise<SpaceView> {
  const isUsed = space.view ?? (await space.read())[0];
  return isUsed ? space.look().catch(() => space.inspect()) : space.inspect();
}
