import { type GeneratorKind, parseEntry } from "../issuing/index.js";
import { unknownGenerator } from "../records/definition-record.js";
import { checkName } from "../records/names.js";
import { type Json, keys, sealedError } from "../records/record.js";
import type { Found, Records } from "../records/records.js";
import { marksOf, type OnProgress, sealed, unsealed, updateEach } from "./seal.js";

export interface RetireResult {
  name: string;
  retired: boolean;
  /** How many records of the name were sealed or opened. */
  records: number;
}

/** Stops all new grants to a name. The definition is sealed first, and only then are the records listed. */
export async function retire(records: Records, name: string, onProgress?: OnProgress): Promise<RetireResult> {
  const seal = (found: Found): Json | undefined =>
    found && (!found.seal || (found.seal.cause === "retire" && found.isUneven))
      ? sealed(found.data, { cause: "retire" })
      : undefined;
  const kind = await changeDefinition(records, name, seal);
  const count = await updateEach(records, marksOf(records, name, kind), seal, onProgress);
  return { name, retired: true, records: count };
}

/** The definition is opened last, so that the name shows as retired until all of it works. */
export async function unretire(records: Records, name: string, onProgress?: OnProgress): Promise<RetireResult> {
  const lift = (found: Found): Json | undefined => (found?.seal?.cause === "retire" ? unsealed(found.data) : undefined);
  const kind = await changeDefinition(records, name, () => undefined);
  const count = await updateEach(records, marksOf(records, name, kind), lift, onProgress);
  await changeDefinition(records, name, lift);
  return { name, retired: false, records: count };
}

/** Gives the name's kind. Another operation's seal is refused. */
async function changeDefinition(
  records: Records,
  name: string,
  change: (found: Found) => Json | undefined,
): Promise<GeneratorKind> {
  checkName(name);
  const found = await records.update(keys.definition(name), (record) => {
    if (record) parseEntry(record.data);
    return change(record);
  });
  if (!found) throw unknownGenerator(name, " Only a name that is in the store can be retired.");
  if (found.seal && found.seal.cause !== "retire") throw sealedError(name, found.seal);
  return parseEntry(found.data).definition.kind;
}
