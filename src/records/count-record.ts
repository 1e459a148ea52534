// The record of one count.
import { decodeRecord, type Json, nameIn, readBigInt, type Stored, sealedError } from "./record.js";
import type { Records } from "./records.js";

export interface CountRecord {
  /** No value from here on has been reserved. */
  next: bigint;
}

export function parseCountRecord(json: Json): CountRecord {
  return { next: readBigInt(json.next) };
}

/** Throws STORE_CORRUPT if the record has no such mark. */
export function levelOf(key: string, { data, revision }: Stored<Json>, field: "next" | "ceiling"): bigint {
  return decodeRecord(key, JSON.stringify({ ...data, revision }), (json) => readBigInt(json[field])).data;
}

/**
 * Gives the first number of the next block. It writes even when that changes nothing: the new revision makes every
 * give-back that is under way fail. With `isOneOfAll`, the record of a sealed scope is raised too, and stays sealed.
 */
export async function raiseRecord(records: Records, key: string, floor: bigint, isOneOfAll = false): Promise<bigint> {
  let next = floor;
  await records.update(key, (found) => {
    if (found?.seal && !(isOneOfAll && found.seal.scope !== undefined)) throw sealedError(nameIn(key), found.seal);
    const stored = found ? levelOf(key, found, "next") : floor;
    next = stored > floor ? stored : floor;
    return { next: String(next), seal: found?.seal };
  });
  return next;
}
