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
import { ownBounds, type Share } from "./share.js";

/** The record is at least `next`, unless the store has been rewound. */
export interface Mark {
  readonly next: bigint;
  /** The latest recovery that was known when it was granted. */
  readonly recoveredAtMs: number;
}

/** One try: the share that it goes by, the values of that share, and the latest recovery that was known before its write. */
interface Request {
  readonly ask: Ask;
  readonly share: Share | undefined;
  readonly bounds: Bounds;
  readonly recoveredAtMs: number;
}

/** A block that nobody waits for takes at most this part of the room, so that one process cannot hold it all. */
const ROOM_PARTS = 16n;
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
  readonly #divide: typeof ownBounds;
  /** The last value whose swap returned true, and the block that it granted, if that counted. */
  #granted: { record: Stored<CountRecord>; block: Block | undefined } | undefined;
  #mark: Mark | undefined;
  /** Whether a grant from this record has been confirmed. */
  #isConfirmed: boolean;
  /** How many reads in a row have found the granted value, and how many swaps may still go without a read. */
  #timesAlone = 0;
  #unread = 0;

  /** `mark` is from `markAfter` of an earlier source of this record. `divide` gives a site's own values. */
  constructor(guard: Guard, key: string, mark?: Mark, divide = ownBounds) {
    this.#guard = guard;
    this.#key = key;
    this.#mark = mark;
    this.#divide = divide;
    this.#isConfirmed = mark !== undefined;
  }

  roomLeft(bounds: Bounds): bigint | undefined {
    const [next, own] = [this.#granted?.record.data.next, this.#divide(bounds, this.#guard.share)];
    return next === undefined ? next : roomFrom(roundUp(next, own), own);
  }

  async reserve(all: Bounds, ask: Ask): Promise<Reservation> {
    const guard = this.#guard;
    const { records } = guard;
    const view = guard.isClear ? undefined : await guard.recent();
    if (records.contention.isWanted(this.#key)) return records.contention.giveWay();
    const { share, recoveredAtMs } = guard;
    const request = { ask, share, recoveredAtMs, bounds: this.#divide(all, share) };
    const granted = this.#granted?.record;
    const unread = this.#unread;
    const mayAdvance = ask.wanted === 0 && records.canAdvance && !view?.doubt;
    this.#unread = 0;
    if (mayAdvance && this.#mark) {
      const reservation = await this.#advance(request);
      if (reservation) return reservation;
    } else if (granted && unread > 0 && !view?.doubt) {
      const reservation = await this.#swap(granted, request);
      if (Array.isArray(reservation)) {
        if (records.slowness < QUICK) this.#unread = unread - 1;
        return reservation;
      }
    }
    let found = await records.read(this.#key, parseCountRecord);
    if (!found) {
      // Whoever seals the name may not see a record that is made now.
      this.#isConfirmed = false;
      await guard.checkDefinition();
    }
    if (!guard.isStill(share, found)) return "lost-race";
    if (this.#isRewound(found, all)) {
      found = await this.#mend(found, all);
      if (!found) return "lost-race";
      await guard.checkCount();
      request.recoveredAtMs = guard.recoveredAtMs;
    } else if (view) checkNoDoubt(view);
    const advanced = mayAdvance && found && !this.#mark ? await this.#advance(request) : undefined;
    const reservation = advanced ?? (await this.#swap(found, request));
    if (!Array.isArray(reservation)) return reservation;
    this.#timesAlone = granted && found?.revision === granted.revision ? this.#timesAlone + 1 : 0;
    this.#unread = Math.min(this.#timesAlone, MAX_UNREAD);
    return reservation;
  }

  /** Between an earlier block and the granted one may lie other processes' blocks, so only the granted one goes back. */
  markAfter(unused: number): Mark | undefined {
    const [mark, block] = [this.#mark, this.#granted?.block];
    if (!mark || !block || unused === 0) return mark;
    return { ...mark, next: block.first + BigInt(Math.max(block.count - unused, 0)) * block.step };
  }

  async giveBack(unused: number): Promise<void> {
    const { record, block } = this.#granted ?? {};
    if (block) await this.#guard.records.swap(this.#key, record, { next: this.markAfter(unused)?.next });
  }

  async #swap(expected: Stored<CountRecord> | undefined, request: Request): Promise<Reservation> {
    const block = blockFrom(expected?.data.next ?? request.bounds.start, request.bounds, request.ask);
    if (block.count === 0) return "run-out";
    const data = { next: block.first + BigInt(block.count) * block.step, modulus: request.share?.modulus };
    const record = await this.#guard.records.swap(this.#key, expected, data, this.#granted?.record.revision);
    return record ? this.#accept(record, expected?.data.next, block, request) : "lost-race";
  }

  /** Gives undefined if the record must be read. */
  async #advance(request: Request): Promise<Reservation | undefined> {
    const guard = this.#guard;
    const { ask, bounds, share } = request;
    const by = BigInt(ask.needed) * bounds.step;
    const record = await guard.records.advance(this.#key, by, bounds.max + 1n, share?.modulus, parseCountRecord);
    if (!record) return undefined;
    const from = record.data.next - by;
    const mark = this.#mark;
    if (mark && (from < mark.next || record.revision <= (this.#granted?.record.revision ?? 0))) {
      this.#isConfirmed = false;
      guard.records.space.noteLoss(guard.records.store, mark.recoveredAtMs);
      if (!this.#isRewound(record, bounds)) guard.reportLoss("");
      return undefined;
    }
    // Only the values that it moved over, which are fewer if it began below the first.
    const block = blockFrom(from, { start: bounds.start, step: bounds.step, max: record.data.next - 1n }, ask);
    return block.count > 0 ? this.#accept(record, from, block, request) : "lost-race";
  }

  /** The record has been moved over the block, from `before`. That counts only if the guard agrees. */
  async #accept(
    record: Stored<CountRecord>,
    before: bigint | undefined,
    block: Block,
    { share, recoveredAtMs }: Request,
  ): Promise<Reservation> {
    const guard = this.#guard;
    try {
      if (!this.#isConfirmed) await guard.confirmCount();
      else if (!guard.isClear) await guard.checkCount();
    } catch (error) {
      // A refused call leaves the count where it was, if nobody has moved it since.
      if (before !== undefined && !(error as HapaxError).retryable)
        await guard.records.swap(this.#key, record, { next: before }).catch(() => {});
      throw error;
    }
    // The write may have been made in a doubt that is over by now.
    if (guard.recoveredAtMs !== recoveredAtMs) return "lost-race";
    // A split may have listed the records before this one was made.
    if (!this.#isConfirmed && !guard.isStill(share)) return "lost-race";
    this.#isConfirmed = true;
    this.#granted = { record, block };
    this.#mark = { next: record.data.next, recoveredAtMs };
    return [block];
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
    const next = isBehind ? mark.next : stored;
    const data = { next, modulus: guard.share?.modulus };
    const record = await guard.mend(this.#key, found, data, { ...mark, record: this.#granted?.record }, isBehind);
    if (!record) return undefined;
    this.#granted = { record, block: undefined };
    this.#mark = { ...mark, next };
    guard.reportLoss(isBehind ? `: it said ${stored}, and had reached ${mark.next}` : "");
    return record;
  }
}

/** It has no numbers if the values have run out. */
function blockFrom(next: bigint, bounds: Bounds, { wanted, needed }: Ask): Block {
  const first = roundUp(next, bounds);
  const room = roomFrom(first, bounds);
  const spare = wanted > needed ? Math.max(FIRST_BLOCK, Number(room / ROOM_PARTS)) : 0;
  return { first, count: Math.min(Math.max(needed, Math.min(wanted, spare)), Number(room)), step: bounds.step };
}
