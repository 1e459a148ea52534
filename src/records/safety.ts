// Whether a store may have lost writes. Issuing, `doctor`, HTTP and the console all go by this. No I/O.
import { HapaxError } from "../errors.js";
import type { Doubt, SpacePair, SpaceRecord } from "./space-record.js";
import type { AcceptedChanges, Identity } from "./store.js";

export interface Safety {
  /** Set while the store is in doubt: it may have lost writes, and nothing makes up for them. */
  readonly doubt: Doubt | undefined;
  /** Only a witness that `covers` makes up for what the store has lost. Undefined if there is none. */
  readonly witness: "covers" | "not-given" | "not-synced" | "changed" | "removed" | undefined;
}

/** The two records must have been through `withIdentity`. */
export function judgeSafety([own, witnessed]: SpacePair, isWitnessGiven: boolean): Safety {
  const witness = isWitnessGiven ? judgeWitness(own, witnessed) : own?.witness && "not-given";
  return { doubt: witness === "covers" ? undefined : own?.doubt, witness };
}

function judgeWitness(own: SpaceRecord | undefined, witnessed: SpaceRecord | undefined): Safety["witness"] {
  const note = witnessed?.witness;
  if (witnessed?.isRemoved || (note && own?.removedWitness?.name === note.name)) return "removed";
  if (!note?.required || !witnessed?.isSynced || own?.witness?.name !== note.name) return "not-synced";
  return witnessed.doubt ? "changed" : "covers";
}

export const STORE_CHANGED =
  "The store has been restored from a backup, failed over or cloned, and may have lost writes, so counts have stopped. " +
  "Run `hapax recover --margin N` to move them past what was lost. If nothing was lost, run `hapax recover --accept`, " +
  "and if this is meant to be a clone, add --clone. Processes then go on by themselves.";

export function checkNoDoubt({ doubt }: Safety): void {
  if (doubt) throw new HapaxError("STORE_CHANGED", STORE_CHANGED);
}

/** What the record becomes, now that the engine gives this identity. */
export function withIdentity(
  record: SpaceRecord,
  identity: Identity | undefined,
  accepted: AcceptedChanges | undefined,
  nowMs: number,
): SpaceRecord {
  const { doubt, acceptsUntilMs = Number.NEGATIVE_INFINITY } = record;
  const changed = changedParts(record.identity, identity);
  if (changed.length === 0) {
    const known = { ...record, identity: withNewParts(record.identity, identity) };
    return accepted === "store-changed" ? { ...known, doubt: undefined } : known;
  }
  const isFailover = !doubt?.isRewound && changed.every((part) => part === "timeline" || part === "server");
  if (accepted === "store-changed" || (accepted === "failover" && isFailover) || (!doubt && nowMs <= acceptsUntilMs)) {
    return { ...record, identity: identityText(identity), doubt: undefined, acceptsUntilMs: undefined };
  }
  const seen = doubt?.identity;
  const isKnown = doubt && seen !== undefined && changedParts(seen, identity).length === 0;
  return isKnown ? record : { ...record, doubt: { ...doubt, atMs: nowMs, identity: identityText(identity) } };
}

/** What the record becomes when the user has made up for any loss, or has said that there was none. */
export function recovered(record: SpaceRecord, identity: Identity | undefined, nowMs: number): SpaceRecord {
  const recoveredAtMs = Math.max(Math.floor(nowMs), (record.recoveredAtMs ?? 0) + 1);
  return { ...record, identity: identityText(identity), doubt: undefined, recoveredAtMs };
}

/** As it is stored: `timeline 00000001, table 16385`. */
export function identityText(identity: Identity | undefined): string | undefined {
  if (typeof identity !== "object") return identity;
  const parts = Object.entries(identity).filter(([, value]) => value !== undefined);
  return parts.map((part) => part.join(" ")).join(", ") || undefined;
}

/** Only the parts that both have are judged, since one role may read more of them than another. */
export function changedParts(recorded: string | undefined, identity: Identity | undefined): string[] {
  if (recorded === undefined || identity === undefined) return [];
  if (typeof identity === "string") return identity === recorded ? [] : ["all"];
  return Object.entries(partsOf(recorded))
    .filter(([name, value]) => (identity[name] ?? value) !== value)
    .map(([name]) => name);
}

function withNewParts(recorded: string | undefined, identity: Identity | undefined): string | undefined {
  if (recorded === undefined) return identityText(identity);
  if (typeof identity !== "object") return recorded;
  const parts: Record<string, string | undefined> = partsOf(recorded);
  for (const [name, value] of Object.entries(identity)) parts[name] ??= value;
  return identityText(parts);
}

function partsOf(text: string): Record<string, string> {
  return Object.fromEntries(text.split(", ").map((part) => part.split(/ (.*)/s, 2)));
}
