// Setting and lifting seals. Every step reads first, so an operation that is cut short can be run again.

import { type GeneratorKind, kindNamed } from "../issuing/index.js";
import { fieldsOf, type Json, type Seal, type Stored } from "../records/record.js";
import type { Found, Records } from "../records/records.js";

export type OnProgress = (records: number) => void;

export interface Progress {
  /** Told how many records a long run has got through. */
  onProgress?: OnProgress | undefined;
}

export interface PlanOptions extends Progress {
  /** Without it, nothing is written. */
  apply?: boolean | undefined;
}

/** It keeps its mark. A release that knows no seals refuses it by its format. */
export function sealed(fields: Json, seal: Seal): Json {
  return { ...fields, seal: { ...seal, format: unsealed(fields).format } };
}

export function unsealed({ seal, ...fields }: Json): Json {
  return seal === undefined ? fields : { ...fields, format: (seal as Seal).format ?? fields.format };
}

/** The records that hold one name's marks, some at a time. */
export async function* marksOf(
  records: Records,
  name: string,
  kind: GeneratorKind,
): AsyncGenerator<[string, Stored<Json>][]> {
  const key = `${kindNamed(kind).recordPrefix ?? kind}/${name}`;
  const own = await records.update(key, () => undefined);
  if (own) yield [[key, own]];
  yield* records.pages(`${key}/`, fieldsOf);
}

/** Runs a job on each record, a page at a time, and gives how many there were. */
export async function forEachRecord<Item = Stored<Json>>(
  pages: AsyncIterable<[string, Item][]>,
  job: (key: string, record: Item) => unknown,
  onProgress?: OnProgress,
): Promise<number> {
  let count = 0;
  for await (const page of pages) {
    // None is left running when one fails.
    const outcomes = await Promise.allSettled(page.map(async ([key, record]) => job(key, record)));
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
    count += page.length;
    onProgress?.(count);
  }
  return count;
}

export function updateEach(
  records: Records,
  pages: AsyncIterable<[string, Stored<Json>][]>,
  change: (found: Found) => Json | undefined,
  onProgress?: OnProgress,
): Promise<number> {
  return forEachRecord(pages, (key, listed) => records.update(key, change, listed), onProgress);
}
