// The record `space`: what holds for a whole store. It is the one record that differs between a store and its witness.

import { asHapaxError } from "../waiting/failures.js";
import { isSame } from "./definition.js";
import { type Copy, decodeRecord, encodeRecord, fieldsOf, keys, readText, type Seal } from "./record.js";
import type { Share } from "./share.js";
import type { StoreClient } from "./store-client.js";

export interface SpaceRecord {
  /** Random. A restore keeps it, and a witness has that of its store. */
  readonly name: string;
  readonly seal?: Seal | undefined;
  /** Set in a site of a store that has been split. It only narrows. */
  readonly share?: Share | undefined;
  /** Set before the first scope is sealed, and for good. Until then no process reads the records of scopes. */
  readonly hasSealedScopes?: boolean | undefined;
  /** The engine's identity when it was last known to have lost nothing. */
  readonly identity?: string | undefined;
  /** Set while this one may have lost writes. A witness can make up for that: see safety.ts. */
  readonly doubt?: Doubt | undefined;
  /** Rises with each recovery or acceptance. It is a time, since a restore would take a plain count back. */
  readonly recoveredAtMs?: number | undefined;
  /** Until then, by the store's clock, one change of identity is accepted. */
  readonly acceptsUntilMs?: number | undefined;
  /** Busy records that a command is waiting to write. */
  readonly wanted?: { readonly token: string; readonly keys: readonly string[] } | undefined;
  /** In a store: its witness. In a witness: itself. */
  readonly witness?: WitnessNote | undefined;
  /** The last witness that was removed. Processes that still have it do not note it again. */
  readonly removedWitness?: WitnessNote | undefined;
  /** Set in a witness alone: where its store is. */
  readonly witnessOf?: string | undefined;
  /** Set in a witness alone, once every record has been copied to it. */
  readonly isSynced?: boolean | undefined;
  /** Set in a witness alone, once its store may have gone on without it. */
  readonly isRemoved?: boolean | undefined;
  /** Set in a witness alone, once its store has recorded the removal. */
  readonly isReleased?: boolean | undefined;
}

export interface Doubt {
  /** When the latest change was noticed, by the store's clock. */
  readonly atMs: number;
  /** The identity that was last seen in place of the recorded one. */
  readonly identity?: string | undefined;
  /** A record was behind what had been granted from it, so writes are known to be lost. */
  readonly isRewound?: boolean | undefined;
}

export interface WitnessNote {
  /** Random. It tells one witness from another. */
  readonly name: string;
  readonly location?: string | undefined;
  /** Set once it is required. It rises with each witness, so that a store which was rewound accepts its later one. */
  readonly required?: number | undefined;
}

/** The store's record, and the witness's. */
export type SpacePair = readonly [own: SpaceRecord | undefined, witnessed: SpaceRecord | undefined];

/** It seldom changes, so a sound store cannot lose this many races for it. */
const MAX_TRIES = 8;

export async function readSpace(client: StoreClient | undefined): Promise<SpaceRecord | undefined> {
  return client && (await readCopy(client))?.data;
}

/** Writes what `change` makes of the record in one of the two, unless it is that already or is undefined. */
export async function updateSpace<Changed extends SpaceRecord | undefined>(
  client: StoreClient,
  change: (found: SpaceRecord | undefined) => Changed | Promise<Changed>,
): Promise<Changed> {
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const found = await readCopy(client);
    const data = await change(found?.data);
    if (data === undefined || isSame(data, found?.data)) return data;
    const { text } = encodeRecord(data, (found?.revision ?? 0) + 1, client.runtime.environment.random());
    if (await client.swap(keys.space, found?.text, text)) return data;
  }
  throw asHapaxError(`it refused ${MAX_TRIES} writes in a row of the record "space"`, client.role);
}

async function readCopy(client: StoreClient): Promise<Copy<SpaceRecord> | undefined> {
  const text = await client.read(keys.space);
  if (text === undefined) return undefined;
  return decodeRecord(keys.space, text, ({ format: _, ...json }) => ({ ...fieldsOf(json), name: readText(json.name) }));
}
