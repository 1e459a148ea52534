// A mark, with as much of its definition as raising it takes. So neither a snapshot nor a store need be held in memory.

import { timeOfTick } from "../../formats/layout.js";
import { kindNamed, parseEntry, type Recovery } from "../../issuing/index.js";
import { levelOf } from "../../records/count-record.js";
import { fieldsOf, type Json, keys, nameIn, type Stored } from "../../records/record.js";
import type { Records } from "../../records/records.js";
import { findEntry } from "../entry.js";

/** No value from `next` on has been reserved. */
export interface CountMark {
  key: string;
  next: bigint;
  step: bigint;
  max: bigint;
}

/** No tick above `ceiling` has been reserved. That tick ends at `untilMs`. */
export interface WindowMark {
  key: string;
  ceiling: bigint;
  untilMs: number;
  holder: string;
}

export type Mark = CountMark | WindowMark;

type Known = Recovery & { isScoped: boolean };

const NAMES_KEPT = 1024;

export function isMarkKey(key: string): boolean {
  return nameIn(key) !== undefined && !key.startsWith(keys.definitions);
}

/** Reads the store's records as marks. It remembers the definitions of the latest names. */
export class MarkReader {
  readonly #records: Records;
  readonly #known = new Map<string, Promise<Known | undefined>>();

  constructor(records: Records) {
    this.#records = records;
  }

  /** Gives undefined if the store lacks the definition that the record needs. */
  async markOf(key: string, record: Stored<Json>): Promise<Mark | undefined> {
    const { bounds, layout } = (await this.recoveryOf(nameIn(key) as string)) ?? {};
    if (bounds) return { key, next: levelOf(key, record, "next"), step: bounds.step, max: bounds.max };
    if (!layout) return undefined;
    const ceiling = levelOf(key, record, "ceiling");
    return { key, ceiling, untilMs: timeOfTick(layout, Number(ceiling) + 1), holder: String(record.data.holder ?? "") };
  }

  recoveryOf(name: string): Promise<Known | undefined> {
    if (this.#known.size > NAMES_KEPT) this.#known.clear();
    const recovery = this.#known.get(name) ?? this.#read(name);
    this.#known.set(name, recovery);
    return recovery;
  }

  async #read(name: string): Promise<Known | undefined> {
    const { definition } = (await findEntry(this.#records, name)) ?? {};
    if (!definition) return undefined;
    const isScoped = "scoped" in definition && definition.scoped === true;
    return { ...kindNamed(definition.kind).recovery(name, definition), isScoped };
  }
}

/** All that a name's record says, if this release can use it. */
export function parseDefinitionFields(json: Json): Json {
  parseEntry(json);
  return fieldsOf(json);
}
