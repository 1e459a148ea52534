// The one answer to "is this store safe?", in the words that `doctor`, `status`, HTTP and the console all show.
import type { Records } from "../records/records.js";
import { STORE_CHANGED } from "../records/safety.js";
import type { SpaceView } from "../records/space.js";
import type { Finding } from "../records/store.js";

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

export function sharedServerOf({ store, witness }: Records): Required<Finding> | undefined {
  const shared = serversIn(store.location).find((server) => serversIn(witness?.location).includes(server));
  if (shared === undefined) return undefined;
  const problem = `The witness is on the store's own server, ${shared}`;
  const message = `${problem}. If that fails over or is restored as a whole, both lose writes, and IDs can repeat.`;
  const fix = "Use a witness on another server: run `hapax witness remove`, and add the new one.";
  return { name: "witness:same-server", setting: "witness", message, fix };
}

/** The addresses in a location such as `postgres://a:5432,b:5432/shop, table hapax.records`. */
function serversIn(location = ""): string[] {
  const [, addresses] = /^[\w+]+:\/\/(.+?)(?:\/[^/]*)?, /.exec(location) ?? [];
  return (
    addresses?.split(",").map((each) => each.toLowerCase().replace(/^(127\.0\.0\.1|\[::1\]):/, "localhost:")) ?? []
  );
}
