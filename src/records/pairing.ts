// How a store and its witness get their records `space`, and whether the two belong together.
import { HapaxError } from "../errors.js";
import { printable } from "../text.js";
import { decodeRecord, fieldsOf, keys, randomName } from "./record.js";
import { readSpace, type SpacePair, type SpaceRecord, updateSpace, type WitnessNote } from "./space-record.js";
import type { StoreClient } from "./store-client.js";

const UNNAMED = "its store";

export function newSpaceName({ runtime: { environment } }: StoreClient): string {
  return randomName(environment.random()) + randomName(environment.random());
}

/** Writes the records that are missing. `identity` is the store's, for a new one. */
export async function pair(
  store: StoreClient,
  witness: StoreClient | undefined,
  identity: string | undefined,
): Promise<SpacePair> {
  const before = await readSpace(witness);
  if (!before) await refuseIfUsedAsStore(witness);
  let isEmptied = false;
  const own = await updateSpace(store, async (found): Promise<SpaceRecord> => {
    checkPair([found, before], witness);
    isEmptied = !found && before !== undefined;
    const doubt = isEmptied ? { atMs: await store.now(), isRewound: true } : undefined;
    return (
      found ?? { name: before?.name ?? newSpaceName(store), identity, doubt, hasSealedScopes: before?.hasSealedScopes }
    );
  });
  if (!witness) return [own, undefined];
  if (isEmptied && before?.witnessOf !== (store.location ?? UNNAMED)) {
    const problem = `The store was empty, and takes the place of ${printable(before?.witnessOf ?? "")}, whose witness it was given`;
    const message = `${problem}. If that one is still in use, check the store's address, or give each its own witness.`;
    store.runtime.report({ type: "store-risk", generator: "", message });
  }
  // If the witness is the store itself, it has the store's record by now.
  const witnessed = await updateSpace(witness, (found) => {
    checkPair([own, found], witness);
    const isSamePlace = own.witness?.location === witness.location;
    const note = (isSamePlace && own.witness) || { name: newSpaceName(store), location: witness.location };
    return found ?? { name: own.name, witness: note, witnessOf: store.location ?? UNNAMED };
  });
  if (!isForgotten(own, witnessed)) return [own, witnessed];
  return [
    await updateSpace(store, async (found = own) => withWitnessOf(found, witnessed, await store.now())),
    witnessed,
  ];
}

/** A store that was rewound learns again of its witness, and that it is required or removed. */
export function withWitnessOf(own: SpaceRecord, witnessed: SpaceRecord | undefined, nowMs: number): SpaceRecord {
  if (!isForgotten(own, witnessed)) return own;
  if (!witnessed?.isRemoved) return { ...own, witness: witnessed?.witness };
  const doubt = { ...own.doubt, atMs: Math.floor(nowMs), isRewound: true };
  return { ...own, witness: undefined, removedWitness: witnessed.witness, doubt };
}

export function isForgotten({ witness, removedWitness }: SpaceRecord, witnessed: SpaceRecord | undefined): boolean {
  const note = witnessed?.witness;
  if (!note) return false;
  if (witnessed.isRemoved)
    return witnessed.isReleased === true && witness?.name === note.name && !isLater(witness, note);
  return isLater(note, witness ?? removedWitness) || (!witness && removedWitness?.name !== note.name && !note.required);
}

/** Throws if a process with these two may not write. */
export function checkPair([own, witnessed]: SpacePair, witness: StoreClient | undefined): void {
  if (own?.witnessOf !== undefined) {
    throw refuse(
      `The store is a witness, of ${printable(own.witnessOf)}. Give that as the store, and this as its witness.`,
    );
  }
  if (witnessed && witnessed.witnessOf === undefined) {
    throw notAWitness(witnessed.name === own?.name ? "the store itself, or a copy of it" : "in use as a store");
  }
  if (own && witnessed && own.name !== witnessed.name) {
    throw refuse(
      `The witness belongs to another store, ${printable(witnessed.witnessOf ?? "")}. Give each store its own.`,
    );
  }
  if (!own && witnessed?.isRemoved) {
    const problem = `The store is empty, and its witness was removed from ${printable(witnessed.witnessOf ?? "")}`;
    throw refuse(`${problem}, so it may lack later reservations. Check the store's address, or give an empty witness.`);
  }
  const noted = own?.witness;
  if (noted?.required && !isGiven(noted, witnessed, witness)) {
    const problem = `The store requires its witness, ${printable(noted.location ?? "a store of your own")}`;
    throw refuse(`${problem}. Give that as the witness. If it is gone for good, run: hapax witness remove --lost`);
  }
}

/** A witness that has lost everything is known by its place alone. */
export function isGiven(
  noted: WitnessNote,
  witnessed: SpaceRecord | undefined,
  witness: StoreClient | undefined,
): boolean {
  if (witnessed) return witnessed.witness?.name === noted.name || isLater(witnessed.witness, noted);
  return witness !== undefined && witness.location === noted.location;
}

/** A store that has no record `space` is told from an emptied witness by how its definitions were written. */
export async function refuseIfUsedAsStore(witness: StoreClient | undefined): Promise<void> {
  for await (const page of witness?.pages(keys.definitions) ?? []) {
    if (page.some(([key, text]) => decodeRecord(key, text, fieldsOf).witnessed === undefined))
      throw notAWitness("in use as a store");
  }
}

function isLater(one: WitnessNote | undefined, other: WitnessNote | undefined): boolean {
  return (one?.required ?? 0) > (other?.required ?? 0);
}

function refuse(message: string): HapaxError {
  return new HapaxError("INVALID_OPTION", message);
}

function notAWitness(what: string): HapaxError {
  return refuse(`The witness is ${what}. Give an empty one that fails, and is backed up, apart from the store.`);
}
