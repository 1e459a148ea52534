import type { HapaxError } from "../errors.js";
import type { Block } from "./block.js";
import {
  type Ask,
  type BlockSource,
  type Bounds,
  FIRST_BLOCK,
  type Reservation,
  roomFrom,
  roundUp,
} from "./block-source.js";
import { type CountRecord, parseCountRecord } from "./count-record.js";
import type { Guard } from "./guard.js";
import type { Stored } from "./record.js";
import { checkNoDoubt } from "./safety.js";

/** The record is at least `next`, unless the store has been rewound. */
export interface Mark {
  readonly next: bigint;
  /** The latest recovery that was known when it was granted. */
  readonly recoveredAtMs: number;
}

/** A block that nobody waits for takes at most this share of the room, so that one process cannot hold it all. */
const ROOM_SHARE = 16n;
/**
 * While nobody else writes, the record is swapped from the granted value and read only if that fails. But a rival must
 * read before it swaps, and could never win against swaps that follow each other with no gap. So after so many, and
 * sooner on a slow store, there is a read.
 */
const MAX_UNREAD = 7;
const QUICK = 1 / 200;

/** Reserves blocks by moving one record forward. */
export class RecordSource implements BlockSource {
  readonly #guard: Guard;
  readonly #key: string;
  /** The last value whose swap returned true, and the block that it granted, if that counted. */
  #granted: { record: Stored<CountRecord>; block: Block | undefined } | undefined;
  #mark: Mark | undefined;
  /** Whether a grant from this record has been confirmed. */
  #isConfirmed: boolean;
  /** How many reads in a row have found the granted value, and how many swaps may still go without a read. */
  #timesAlone = 0;
  #unread = 0;

  /** `mark` is from `markAfter` of an earlier source of this record. */
  constructor(guard: Guard, key: string, mark?: Mark) {
    this.#guard = guard;
    this.#key = key;
    this.#mark = mark;
    this.#isConfirmed = mark !== undefined;
  }

  get next(): bigint | undefined {
    return this.#granted?.record.data.next;
  }

  async reserve(bounds: Bounds, ask: Ask): Promise<Reservation> {
    const guard = this.#guard;
    const { records } = guard;
    const granted = this.#granted?.record;
    const unread = this.#unread;
    this.#unread = 0;
    if (granted && unread > 0 && guard.isClear && !records.contention.isWanted(this.#key)) {
      const block = blockFrom(granted.data.next, bounds, ask);
      if (block.count > 0 && (await this.#grant(granted, block))) {
        if (records.slowness < QUICK) this.#unread = unread - 1;
        return [block];
      }
    }
    // Before the record is read, so that the swap follows its read at once.
    const view = guard.isClear ? undefined : await guard.recent();
    if (records.contention.isWanted(this.#key)) return records.contention.giveWay();
    let found = await records.read(this.#key, parseCountRecord);
    if (!found) await guard.checkDefinition();
    if (this.#isRewound(found, bounds)) {
      found = await this.#mend(found, bounds);
      if (!found) return "lost-race";
      await guard.checkCount();
    } else if (view) checkNoDoubt(view);
    const block = blockFrom(found?.data.next ?? bounds.start, bounds, ask);
    if (block.count === 0) return "run-out";
    if (!(await this.#grant(found, block))) return "lost-race";
    this.#timesAlone = granted && found?.revision === granted.revision ? this.#timesAlone + 1 : 0;
    this.#unread = Math.min(this.#timesAlone, MAX_UNREAD);
    return [block];
  }

  /** Between an earlier block and the granted one may lie other processes' blocks, so only the granted one goes back. */
  markAfter(unused: number): Mark | undefined {
    const [mark, block] = [this.#mark, this.#granted?.block];
    return mark && block ? { ...mark, next: mark.next - BigInt(Math.min(unused, block.count)) * block.step } : mark;
  }

  async giveBack(unused: number): Promise<void> {
    const { record, block } = this.#granted ?? {};
    if (block) await this.#guard.records.swap(this.#key, record, { next: this.markAfter(unused)?.next });
  }

  /** Others give back only what they reserved above the granted value, so a lower one is a rewind. */
  #isRewound(found: Stored<CountRecord> | undefined, { start }: Bounds): boolean {
    if (this.#mark && (found?.data.next ?? start) < this.#mark.next) return true;
    return this.#granted !== undefined && this.#guard.hasLost(found, this.#granted.record);
  }

  /** Gives the record as it then is, or undefined after a lost race. */
  async #mend(found: Stored<CountRecord> | undefined, { start }: Bounds): Promise<Stored<CountRecord> | undefined> {
    const [guard, mark, stored] = [this.#guard, this.#mark as Mark, found?.data.next ?? start];
    // Whoever sealed the name may not have seen this record.
    this.#isConfirmed = false;
    if (found) await guard.checkDefinition();
    const isBehind = stored < mark.next;
    const data = { next: isBehind ? mark.next : stored };
    const record = await guard.mend(this.#key, found, data, { ...mark, record: this.#granted?.record }, isBehind);
    if (!record) return undefined;
    this.#granted = { record, block: undefined };
    this.#mark = { ...mark, ...data };
    guard.reportLoss(isBehind ? `: it said ${stored}, and had reached ${mark.next}` : "");
    return record;
  }

  async #grant(expected: Stored<CountRecord> | undefined, block: Block): Promise<boolean> {
    const guard = this.#guard;
    const next = block.first + BigInt(block.count) * block.step;
    const record = await guard.records.swap(this.#key, expected, { next }, this.#granted?.record.revision);
    if (!record) return false;
    try {
      if (!this.#isConfirmed) await guard.confirmCount();
      else if (!guard.isClear) await guard.checkCount();
    } catch (error) {
      // A refused call leaves the count where it was, if nobody has moved it since.
      if (expected && !(error as HapaxError).retryable)
        await guard.records.swap(this.#key, record, expected.data).catch(() => {});
      throw error;
    }
    this.#isConfirmed = true;
    this.#granted = { record, block };
    this.#mark = { next, recoveredAtMs: guard.recoveredAtMs };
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
