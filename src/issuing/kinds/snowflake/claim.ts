import { HapaxError } from "../../../errors.js";
import { type Layout, tickAt } from "../../../formats/layout.js";
import type { Context } from "../../../records/context.js";
import { hasLost, keys, type Stored } from "../../../records/record.js";
import { show } from "../../../text.js";
import { checkLifetime, exhausted } from "./lifetime.js";
import type { Window } from "./ticker.js";
import { parseWorkerRecord, type WorkerRecord, WorkerSearch, type Workers } from "./workers.js";

/** What a take or a renewal goes by. */
export interface Reach {
  layout: Layout;
  nowMs: number;
  /** In ticks. */
  ahead: number;
  spare: number;
  /** Asked as late as can be, since the generator goes on issuing meanwhile. */
  lastTick(): number;
}

/** After so many, the take begins again, and with a pause if no call waits for it. */
const MAX_LOSSES = 8;

/** One generator's claim on a worker: the swaps that take, renew and release its window. */
export class Claim {
  readonly #name: string;
  readonly #context: Context;
  readonly #confirm: () => Promise<unknown>;
  /** The last value whose swap returned true, and the window that it granted. */
  #granted: { record: Stored<WorkerRecord>; window: Window } | undefined;
  /** `doubted`: a renewal did not return true, and the record has not been looked at since. */
  #standing: "held" | "doubted" | "lost" = "lost";
  readonly #search: WorkerSearch;

  /** `confirm` resolves if the generator, by reads that begin after the call, is unsealed and as it was defined. */
  constructor(name: string, context: Context, confirm: () => Promise<unknown>) {
    this.#confirm = confirm;
    this.#name = name;
    this.#context = context;
    this.#search = new WorkerSearch(name, context);
  }

  get mustTake(): boolean {
    return this.#standing === "lost";
  }

  /** Gives the longer window, or undefined if the generator must take again. */
  async renew(reach: Reach, onRewound: (worker: number) => Promise<void>): Promise<Window | undefined> {
    if (!this.#granted) return undefined;
    const { record, window } = this.#granted;
    const extend = (expected: Stored<WorkerRecord> | undefined): Promise<Window | undefined> => {
      const ceiling = Math.max(tickAt(reach.layout, reach.nowMs), reach.lastTick()) + reach.ahead + reach.spare;
      return this.#swap(expected, { ...window, ceiling: Math.max(window.ceiling, ceiling) }, reach, record.revision);
    };
    if (this.#standing === "held") {
      this.#standing = "doubted";
      const renewed = await extend(record);
      if (renewed) return renewed;
    }
    const found = await this.#context.records.read(keys.worker(this.#name, window.workerBits), parseWorkerRecord);
    // A successor starts above the granted ceiling and never gives back below it, so a lower one is a rewind.
    const ceiling = found?.data.ceiling ?? Number.NEGATIVE_INFINITY;
    if (hasLost(found, record) || ceiling < window.ceiling) {
      await onRewound(window.worker);
      // A higher ceiling was written by somebody else since the rewind, and the ticks below it may be theirs.
      const forwarded = ceiling <= window.ceiling ? await extend(found) : undefined;
      if (forwarded) return forwarded;
    }
    this.#standing = "lost";
    return undefined;
  }

  /** Gives a new window, above `floor`, or undefined after lost races. */
  async take(reach: Reach, among: Workers, floor: number): Promise<Window | undefined> {
    const { layout } = reach;
    checkLifetime(layout, reach.nowMs);
    const now = tickAt(layout, reach.nowMs);
    let losses = 0;
    for await (const { worker, workerBits, found } of this.#search.freeWorkers(layout, among, now)) {
      const start = Math.max(Number(found?.data.ceiling ?? -1) + 1, now, reach.lastTick() + 1, floor + 1);
      if (start > layout.maxTick) throw exhausted(layout);
      const window = await this.#swap(
        found,
        { worker, workerBits, start, ceiling: start + reach.ahead + reach.spare },
        reach,
      );
      if (window || ++losses === MAX_LOSSES) return window;
    }
    if (losses > 0) return undefined;
    // With nowhere to move, the next try is a renewal. If the one that failed was never applied, that can succeed.
    if (this.#granted) this.#standing = "held";
    const problem = `Workers ${among.first} to ${among.last} of ${show(this.#name)} are all held: each process that issues from it needs one of these numbers`;
    const fix =
      "Call close() before a process exits, run fewer at once, or widen the workers option if the layout has more.";
    throw new HapaxError("NO_FREE_WORKER", `${problem}. ${fix}`);
  }

  /** Lowers the ceiling so that the worker is free at once. Nothing may be issued after `lastTick`. */
  async release(lastTick: number): Promise<void> {
    if (!this.#granted) return;
    const { record, window } = this.#granted;
    // The ticks below the window's start were reserved by earlier holders.
    const ceiling = Math.min(window.ceiling, Math.max(lastTick, window.start - 1));
    const key = keys.worker(this.#name, window.workerBits);
    await this.#context.records.swap(key, record, { ceiling: BigInt(ceiling), holder: "" });
  }

  async #swap(
    expected: Stored<WorkerRecord> | undefined,
    wanted: Omit<Window, "clockLimit">,
    { spare }: Reach,
    lostRevision?: number,
  ): Promise<Window | undefined> {
    const { records, environment } = this.#context;
    const data = { ceiling: BigInt(wanted.ceiling), holder: environment.holder() };
    const record = await records.swap(keys.worker(this.#name, wanted.workerBits), expected, data, lostRevision);
    if (!record) return undefined;
    if (!expected || expected !== this.#granted?.record) await this.#confirm();
    this.#granted = { record, window: { ...wanted, clockLimit: wanted.ceiling - spare } };
    this.#standing = "held";
    return this.#granted.window;
  }
}
