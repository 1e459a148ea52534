import { HapaxError } from "../../../errors.js";
import { type Layout, tickAt, timeOfTick } from "../../../formats/layout.js";
import { isoTime } from "../../../formats/time.js";
import type { Granted, Guard } from "../../../records/guard.js";
import { keys, type Stored } from "../../../records/record.js";
import { isOwn, type Share } from "../../../records/share.js";
import type { SpaceView } from "../../../records/space.js";
import { show } from "../../../text.js";
import type { Context } from "../context.js";
import { checkLifetime, exhausted } from "./lifetime.js";
import { fixedFields } from "./per-call.js";
import type { Window } from "./ticker.js";
import {
  checkHasOwnWorker,
  firstTickOf,
  freeWorkers,
  parseWorkerRecord,
  type Search,
  type WorkerRecord,
  type Workers,
} from "./workers.js";

/** What a take or a renewal goes by. */
export interface Reach {
  layout: Layout;
  nowMs: number;
  /** What must be added to the local clock. */
  offsetMs: number;
  /** In ticks. */
  ahead: number;
  spare: number;
  /** Asked as late as can be, since the generator goes on issuing meanwhile. */
  lastTick(): number;
  /** A client chooses its last tick and may name a worker that is held, so neither may move the ceiling. */
  isForClient?: boolean;
}

type Wanted = Omit<Window, "clockLimit">;

/** After so many, the take begins again, and with a pause if no call waits for it. */
const MAX_LOSSES = 8;
/** No window that a store has forgotten is expected to reach further past the time of the doubt. */
const DOUBT_MS = 60_000;

/** One generator's claim on a worker: the swaps that take, renew and release its window. */
export class Claim {
  readonly #name: string;
  readonly #context: Context;
  readonly #guard: Guard;
  /** The last value whose swap returned true, and the window that it granted. */
  #granted: (Granted<WorkerRecord> & { window: Window }) | undefined;
  /** `unknown`: a renewal did not return true, and the record has not been looked at since. */
  #state: "held" | "unknown" | "lost" = "lost";
  /** The name's floor, as it was read after the latest recovery. */
  #recovery: { atMs?: number | undefined; floor: number } = { floor: -1 };
  readonly #search: Search;

  constructor(guard: Guard, context: Context, search: Search = freeWorkers) {
    this.#guard = guard;
    this.#name = guard.cache.name;
    this.#context = context;
    this.#search = search;
  }

  get mustTake(): boolean {
    return this.#state === "lost";
  }

  /** Gives a window that reaches further than the one in use, or undefined if the generator must take again. */
  async renew(reach: Reach, inUse: Window): Promise<Window | undefined> {
    const window = await this.#extend(reach);
    const nowMs = Math.max(reach.nowMs, this.#context.environment.now() + reach.offsetMs);
    if (!window || tickAt(reach.layout, nowMs) <= inUse.ceiling) return window;
    // It had lapsed, so another may have taken the worker, in a write that the store has lost.
    const start = await this.#firstSafeTick(await this.#guard.recent(), reach.layout);
    if (start <= window.start) return window;
    const { share } = this.#guard;
    if (!isOwn(window.worker, share)) return this.#lose();
    const ceiling = Math.max(window.ceiling, start + reach.ahead + reach.spare);
    const later = { ...window, start: Math.max(start, reach.lastTick() + 1), ceiling };
    const record = await this.#swap(this.#granted?.record, later, share);
    return record && this.#hold(record, later, reach);
  }

  /** Gives a new window, above `floor`, or undefined after lost races. */
  async take(reach: Reach, among: Workers, floor: number): Promise<Window | undefined> {
    const { layout } = reach;
    checkLifetime(layout, reach.nowMs);
    const now = tickAt(layout, reach.nowMs);
    const lowest = Math.max(now, floor + 1, await this.#firstSafeTick(await this.#guard.recent(), layout));
    const { share } = this.#guard;
    checkHasOwnWorker(this.#name, among, share);
    let losses = 0;
    const candidates = this.#search(this.#name, this.#context, { layout, among, share, now });
    for await (const { worker, workerBits, found } of candidates) {
      if (!this.#guard.isStill(share, found)) return undefined;
      const start = Math.max(Number(found?.data.ceiling ?? -1) + 1, lowest, reach.lastTick() + 1);
      const ceiling = (reach.isForClient ? lowest : start) + reach.ahead + reach.spare;
      if (start > ceiling) throw this.#tooFarAhead(start, ceiling);
      if (start > layout.maxTick) throw exhausted(layout);
      const window = { worker, workerBits, start, ceiling };
      const record = await this.#swap(found, window, share);
      if (record) {
        const isSafe = start >= (await this.#firstSafeTick(await this.#guard.confirm(), layout));
        // A split may have listed the records before this one was made.
        if (!isSafe || !this.#guard.isStill(share)) return undefined;
        if (!found || found.data.ceiling < now || found.data.holder !== record.data.holder) this.#tell(layout, window);
        return this.#hold(record, window, reach);
      }
      if (++losses === MAX_LOSSES) return undefined;
    }
    if (losses > 0) return undefined;
    // With nowhere to move, the next try is a renewal. If the one that failed was never applied, that can succeed.
    if (this.#granted) this.#state = "held";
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
    await this.#context.records.swap(key, record, {
      ceiling: BigInt(ceiling),
      holder: "",
      firstTick: record.data.firstTick,
    });
  }

  async #extend(reach: Reach): Promise<Window | undefined> {
    if (!this.#granted) return undefined;
    const [guard, granted] = [this.#guard, this.#granted];
    const [{ record, window }, { share }] = [granted, guard];
    if (!isOwn(window.worker, share)) return this.#lose();
    const longer = (): Window => {
      const ceiling = Math.max(tickAt(reach.layout, reach.nowMs), reach.lastTick()) + reach.ahead + reach.spare;
      return { ...window, ceiling: Math.max(window.ceiling, ceiling) };
    };
    if (this.#state === "held") {
      this.#state = "unknown";
      const wanted = longer();
      const renewed = await this.#swap(record, wanted, share);
      if (renewed) return this.#hold(renewed, wanted, reach);
    }
    const key = keys.worker(this.#name, window.workerBits);
    const found = await guard.records.read(key, parseWorkerRecord);
    // A successor starts above the granted ceiling and never gives back below it, so a lower one is a rewind.
    const ceiling = found?.data.ceiling ?? Number.NEGATIVE_INFINITY;
    if (guard.hasLost(found, record) || ceiling < window.ceiling) {
      await guard.checkDefinition();
      // A higher ceiling was written by somebody else since the rewind, and the ticks below it may be theirs.
      const wanted = ceiling <= window.ceiling && guard.isStill(share, found) ? longer() : undefined;
      const data = found && ceiling > window.ceiling ? found.data : this.#dataOf(record, wanted ?? window, share);
      const mended = await guard.mend(key, found, data, granted, ceiling < window.ceiling);
      if (mended) {
        guard.reportLoss(` for its worker ${window.worker}`);
        await guard.confirm();
        if (wanted && guard.isStill(share)) return this.#hold(mended, wanted, reach);
      }
    }
    return this.#lose();
  }

  /** Past every window that the store may have forgotten. A recovery raises the floor before it ends the doubt. */
  async #firstSafeTick({ doubt, own }: SpaceView, layout: Layout): Promise<number> {
    const atMs = own?.recoveredAtMs;
    if (atMs !== this.#recovery.atMs)
      this.#recovery = { atMs, floor: Number((await this.#guard.cache.load()).data.floor ?? -1) };
    return Math.max(this.#recovery.floor, doubt ? tickAt(layout, doubt.atMs + DOUBT_MS) : -1) + 1;
  }

  #tell(layout: Layout, { worker, workerBits, start }: Wanted): void {
    const { onTake, environment } = this.#context;
    if (!onTake) return;
    const [fields, since] = [fixedFields(layout, workerBits), isoTime(timeOfTick(layout, start))];
    onTake({ generator: this.#name, worker, fields, holder: environment.holder(), since });
  }

  #tooFarAhead(start: number, ceiling: number): HapaxError {
    const problem = `The next window of ${show(this.#name)} would start at tick ${start}, and none may yet reach past ${ceiling}`;
    return new HapaxError("RESERVATION_SPENT", `${problem}. Try again when the clock has caught up.`);
  }

  #lose(): undefined {
    this.#state = "lost";
  }

  #swap(
    expected: Stored<WorkerRecord> | undefined,
    wanted: Wanted,
    share: Share | undefined,
  ): Promise<Stored<WorkerRecord> | undefined> {
    return this.#guard.records.swap(
      keys.worker(this.#name, wanted.workerBits),
      expected,
      this.#dataOf(expected, wanted, share),
    );
  }

  #dataOf(
    before: Stored<WorkerRecord> | undefined,
    { start, ceiling }: Wanted,
    share: Share | undefined,
  ): WorkerRecord {
    return {
      ceiling: BigInt(ceiling),
      holder: this.#context.environment.holder(),
      firstTick: firstTickOf(before, start),
      modulus: share?.modulus,
    };
  }

  #hold(record: Stored<WorkerRecord>, wanted: Wanted, { spare }: Reach): Window {
    const window = { ...wanted, clockLimit: wanted.ceiling - spare };
    this.#granted = { record, window, recoveredAtMs: this.#guard.recoveredAtMs };
    this.#state = "held";
    return window;
  }
}
