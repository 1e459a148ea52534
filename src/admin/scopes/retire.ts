import { encodeScope } from "../../issuing/index.js";
import { keys, type Seal, sealedError } from "../../records/record.js";
import type { Records } from "../../records/records.js";
import type { OnProgress } from "../seal.js";
import { checkNotSealed } from "../space.js";
import { openMark, sealMark, updateMarks } from "./marks.js";
import { announceScopes, readScope, type ScopeRecord, updateScope } from "./record.js";

export interface RetireScopeResult {
  scope: string;
  retired: boolean;
  /** How many counts the scope has, under all names. */
  records: number;
}

/** Stops all new grants to a scope, also under names to come. Its own record is sealed before its marks are listed. */
export async function retireScope(
  records: Records,
  scope: string,
  onProgress?: OnProgress,
): Promise<RetireScopeResult> {
  const key = keys.scope(encodeScope(scope));
  const seal: Seal = { cause: "retire-scope", scope };
  await checkNotMoved(records);
  await announceScopes(records);
  await updateScope(records, key, (found) => ({ ...unlessMoving(found), seal }));
  const count = await updateMarks(records, scope, (found) => sealMark(found, seal), onProgress);
  // A move of the store that began meanwhile may have missed the record.
  await checkNotMoved(records);
  return { scope, retired: true, records: count };
}

/** The scope's own record is opened last, so that it shows as retired until all of it works. */
export async function unretireScope(
  records: Records,
  scope: string,
  onProgress?: OnProgress,
): Promise<RetireScopeResult> {
  unlessMoving(await readScope(records, scope));
  await checkNotMoved(records);
  const count = await updateMarks(
    records,
    scope,
    (found, name) => (found.seal?.cause === "retire-scope" ? openMark(found, name) : undefined),
    onProgress,
  );
  await updateScope(records, keys.scope(encodeScope(scope)), (found) => ({ hop: unlessMoving(found).hop }));
  return { scope, retired: false, records: count };
}

function unlessMoving(record: ScopeRecord): ScopeRecord {
  if (record.seal && record.seal.cause !== "retire-scope") throw sealedError(undefined, record.seal);
  return record;
}

async function checkNotMoved(records: Records): Promise<void> {
  checkNotSealed((await records.run(() => records.space.inspect())).own);
}
