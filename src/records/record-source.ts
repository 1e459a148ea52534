import type { Block } from "./block.js";
import { AFTER_LOST_WRITES, hasLost, type Json, readBigInt, type Stored } from "./record.js";
import type { Records } from "./records.js";
import { type Ask, type Bounds, FIRST_BLOCK, type Reservation, roomFrom, roundUp, type Source } from "./source.js";

export interface CountRecord {
  /** No value from here on has been reserved. */
  next: bigint;
}

export function parseCountRecord(json: Json): CountRecord {
  return { next: readBigInt(json.next) };
}

/** The generator that a record belongs to. */
export interface Owner {
  /** Resolves if the store has the generator's definition. A record is made or mended only then. */
  checkDefinition(): Promise<unknown>;
  /** Resolves if the generator, by reads that begin after this call, is unsealed and as it was defined. */
  confirm(): Promise<unknown>;
  onRewound(message: string): void;
}

/** A block that nobody waits for takes at most this share of the room, so that one process cannot hold it all. */
const ROOM_SHARE = 16n;
/**
 * While nobody else writes, the record is swapped from the granted value and read only if that fails. But a rival must
 * read before it swaps, and could never win against swaps that follow each other with no gap. So after so many, and
 * sooner on a slow store, there is a read.
 */
const MAX_UNREAD = 7;

/** Reserves blocks by moving one record forward. */
export class RecordSource implements Source {
  readonly #records: Records;
  readonly #key: string;
  readonly #owner: Owner;
  /** The last value whose swap returned true, and the block that it granted. */
  #granted: { record: Stored<CountRecord>; block: Block } | undefined;
  /** The record is at least this, unless the store has been rewound. */
  #mark: bigint | undefined;
  /** Whether the owner has confirmed a grant from this record. */
  #isConfirmed: boolean;
  /** How many reads in a row have found the granted value, and how many swaps may still go without a read. */
  #timesAlone = 0;
  #unread = 0;

  /** `mark` is from `markAfter` of an earlier source of this record. */
  constructor(records: Records, key: string, owner: Owner, mark?: bigint) {
    this.#records = records;
    this.#key = key;
    this.#owner = owner;
    this.#mark = mark;
    this.#isConfirmed = mark !== undefined;
  }

  get next(): bigint | undefined {
    return this.#granted?.record.data.next;
  }

  async reserve(bounds: Bounds, ask: Ask): Promise<Reservation> {
    const granted = this.#granted?.record;
    if (granted && this.#unread > 0) {
      const [block, unread] = [blockFrom(granted.data.next, bounds, ask), this.#unread - 1];
      this.#unread = 0;
      if (block.count > 0 && (await this.#swap(granted, block))) {
        if (this.#records.isQuick) this.#unread = unread;
        return [block];
      }
    }
    const found = await this.#records.read(this.#key, parseCountRecord);
    const stored = found?.data.next ?? bounds.start;
    const mark = this.#mark ?? stored;
    // Others give back only what they reserved above the granted value, so a lower one is a rewind.
    const isBehind = stored < mark;
    const isRewound = isBehind || (granted !== undefined && hasLost(found, granted));
    if (isRewound || !found) {
      // Whoever sealed the name may not have seen this record.
      this.#isConfirmed = false;
      await this.#owner.checkDefinition();
    }
    const block = blockFrom(isBehind ? mark : stored, bounds, ask);
    if (block.count === 0 && !isRewound) return "run-out";
    if (isBehind)
      this.#owner.onRewound(
        `found that the store has lost writes: it says ${stored}, and had reached ${mark}. ${AFTER_LOST_WRITES}`,
      );
    else if (isRewound) this.#owner.onRewound(`found that the store has lost a write. ${AFTER_LOST_WRITES}`);
    if (!(await this.#swap(found, block))) return "lost-race";
    this.#timesAlone = granted && found?.revision === granted.revision ? this.#timesAlone + 1 : 0;
    this.#unread = Math.min(this.#timesAlone, MAX_UNREAD);
    return block.count > 0 ? [block] : "run-out";
  }

  /** Between an earlier block and the granted one may lie other processes' blocks, so only the granted one goes back. */
  markAfter(unused: number): bigint | undefined {
    if (!this.#granted) return this.#mark;
    const { record, block } = this.#granted;
    return record.data.next - BigInt(Math.min(unused, block.count)) * block.step;
  }

  async giveBack(unused: number): Promise<void> {
    if (this.#granted) await this.#records.swap(this.#key, this.#granted.record, { next: this.markAfter(unused) });
  }

  async #swap(expected: Stored<CountRecord> | undefined, block: Block): Promise<boolean> {
    const next = block.first + BigInt(block.count) * block.step;
    const record = await this.#records.swap(this.#key, expected, { next }, this.#granted?.record.revision);
    if (!record) return false;
    if (!this.#isConfirmed) await this.#owner.confirm();
    this.#isConfirmed = true;
    this.#granted = { record, block };
    this.#mark = next;
    return true;
  }
}

/** It has no numbers if the values have run out. */
function blockFrom(next: bigint, bounds: Bounds, { wanted, needed }: Ask): Block {
  const first = roundUp(next, bounds);
  const room = roomFrom(first, bounds);
  const spare = Math.max(FIRST_BLOCK, Number(room / ROOM_SHARE));
  return { first, count: Math.min(Math.max(needed, Math.min(wanted, spare)), Number(room)), step: bounds.step };
}

/**
 * Gives the first number of the next block, or undefined after a lost race. It writes even when that changes nothing:
 * the new revision makes every give-back that is under way fail.
 */
export async function raiseRecord(records: Records, key: string, floor: bigint): Promise<bigint | undefined> {
  const found = await records.read(key, parseCountRecord);
  const next = found && found.data.next > floor ? found.data.next : floor;
  return (await records.swap(key, found, { next })) && next;
}
