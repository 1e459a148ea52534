import type { Cancel, Environment } from "./environment.js";
import { asHapaxError } from "./failures.js";
import { PerCallClock } from "./per-call-clock.js";
import type { OpenCalls } from "./scheduler.js";
import type { Semaphore } from "./semaphore.js";

/** One request to the store, which any call may carry out. */
export interface Job {
  /** It does not reject. */
  run(): Promise<void>;
  /** Told when it is no longer running, also if its turn ended first. */
  ended(): void;
  isAwaited(): boolean;
  semaphore(): Semaphore | undefined;
}

/** How a call has ended, and how long it may still stay. */
export interface Ending {
  readonly isServed: boolean;
  readonly cameAt: number;
  readonly timeoutMs: number;
  readonly signal: AbortSignal | undefined;
}

interface Turn {
  /** While it is set, this turn's jobs may use the store and hear from it. */
  isOpen: boolean;
  /** Rises for as long as its holder lives. */
  beats: number;
  readonly jobs: Map<Job, Semaphore | undefined>;
  readonly calls: OpenCalls;
  wake?: Cancel;
}

const MAX_POLL_MS = 16;
/** However many wait, they poll about this often in all. */
const POLLS_PER_MS = 10;
/** A holder that shows no life while another call's timers run for this long has been cancelled. */
const SILENCE_MS = 250;
const CLOSING_MS = 1000;

/**
 * One waiting call at a time holds the turn. It runs every call's jobs and timers, and closes the connections before it
 * returns. The others poll, and one takes over if the holder falls silent. A job whose turn has ended never hears from
 * the store again, so no two requests of one generator overlap, and to the generator it is as if a reply had been lost.
 * A wrong guess that a holder is dead therefore costs a gap and no more.
 */
export class Turns {
  readonly clock: PerCallClock;
  readonly #host: Environment;
  #turn: Turn | undefined;
  /** Whether the last turn ended with jobs under way. */
  #wasCutShort = false;
  /** For each semaphore: retries, and first tries. */
  readonly #offers = new Map<Semaphore | undefined, [Set<Job>, Set<Job>]>();
  readonly #disposers = new Set<() => unknown>();
  /** When the polls that have been planned will all have had their share of time. */
  #pollsEndAt = 0;

  constructor(host: Environment) {
    this.#host = host;
    this.clock = new PerCallClock(host);
  }

  /** Has the holder of a turn run a job once, if a call then waits for it. Gives false if it is on offer or running. */
  offer(job: Job, isRetry: boolean): boolean {
    const semaphore = job.semaphore();
    const offers = this.#offers.get(semaphore) ?? [new Set(), new Set()];
    if (this.isRunning(job) || offers[0].has(job) || offers[1].has(job)) return false;
    offers[isRetry ? 0 : 1].add(job);
    this.#offers.set(semaphore, offers);
    return true;
  }

  isRunning(job: Job): boolean {
    return this.#turn?.jobs.has(job) ?? false;
  }

  /** If the turn ends first, what this gives never settles. */
  fence<Result>(start: (calls: OpenCalls) => Promise<Result>): Promise<Result> {
    const turn = this.#turn;
    if (!turn?.isOpen) return Promise.reject(asHapaxError("no call was left to wait for it"));
    return new Promise((resolve, reject) => {
      const reply = start(turn.calls);
      const pass = (): unknown => turn.isOpen && reply.then(resolve, reject);
      reply.then(pass, pass);
    });
  }

  atEnd(dispose: () => unknown): void {
    this.#disposers.add(dispose);
  }

  /** Resolves when `poll` has given an ending, and nothing is left running. */
  async attend(poll: () => Ending | undefined): Promise<void> {
    let seen = { turn: this.#turn, beats: -1, forMs: 0 };
    for (let pollMs = 1; !poll(); pollMs = Math.min(2 * pollMs, MAX_POLL_MS)) {
      const turn = this.#turn;
      if (turn !== seen.turn || turn?.beats !== seen.beats) seen = { turn, beats: turn?.beats ?? -1, forMs: 0 };
      if (!turn || seen.forMs >= SILENCE_MS) await this.#hold(poll);
      else seen.forMs += await this.#sleep(pollMs);
    }
  }

  /** Gives how much of it counts. Neither a pause does, nor a row of timers that catch up after one. */
  async #sleep(forMs: number): Promise<number> {
    const [own, shared] = [this.#host.monotonic(), this.clock.now()];
    this.#pollsEndAt = Math.max(this.#pollsEndAt, shared) + 1 / POLLS_PER_MS;
    await new Promise<void>((resolve) => this.#host.after(Math.max(forMs, this.#pollsEndAt - shared), resolve, true));
    return this.#host.monotonic() === own ? forMs : Math.min(forMs, this.clock.now() - shared);
  }

  async #hold(poll: () => Ending | undefined): Promise<void> {
    if (this.#turn) this.#shut(this.#turn);
    const turn: Turn = { isOpen: false, beats: 0, jobs: new Map(), calls: new Set() };
    this.#turn = turn;
    try {
      // A job that had its last reply just before its turn ended must have stopped before it is run again.
      if (this.#wasCutShort) await this.#nap(turn, 1);
      if (this.#disposers.size > 0) await this.#dispose(turn);
      if (this.#turn !== turn) return;
      this.#wasCutShort = false;
      turn.isOpen = true;
      await this.#work(turn, poll);
    } finally {
      this.#shut(turn);
      for (const end of turn.calls) end(asHapaxError("no call was left to wait for it"));
      await this.#dispose(turn);
      if (this.#turn === turn) this.#turn = undefined;
    }
  }

  /** Once its own call has ended, the holder sees the jobs under way through, for as long as its deadline allows. */
  async #work(turn: Turn, poll: () => Ending | undefined): Promise<void> {
    let leaving: { at: number; awaited: Job[] } | undefined;
    for (let napMs = 1; turn.isOpen; ) {
      const nextTimerMs = this.clock.fire();
      const ending = poll();
      if (ending) {
        const [{ isServed, cameAt, timeoutMs, signal }, now] = [ending, this.clock.attended()];
        const at = Math.max(cameAt + timeoutMs, isServed ? now + timeoutMs / 2 : now);
        leaving ??= { at, awaited: [...turn.jobs.keys()] };
        if (turn.jobs.size === 0 || signal?.aborted) return;
        if (now >= leaving.at) {
          // As a failure, so that the next calls know not to wait.
          for (const end of turn.calls) end(asHapaxError(`it did not answer within ${timeoutMs} ms`));
          return void (await this.#nap(turn, 1));
        }
        leaving.awaited = leaving.awaited.filter((job) => turn.jobs.has(job));
      }
      // One slow job must not hold up all others, nor a stream of others this call.
      if (!leaving || leaving.awaited.length > 0) this.#startJobs(turn);
      const wasWoken = await this.#nap(turn, Math.min(napMs, nextTimerMs));
      napMs = wasWoken ? 1 : Math.min(2 * napMs, MAX_POLL_MS);
    }
  }

  #startJobs(turn: Turn): void {
    for (const [semaphore, lists] of this.#offers) {
      for (const offers of lists) {
        for (const job of offers) {
          const isDue = job.isAwaited() && !turn.jobs.has(job);
          if (isDue && semaphore && !semaphore.tryEnter()) break;
          offers.delete(job);
          if (isDue) void this.#run(turn, job, semaphore);
        }
      }
    }
  }

  async #run(turn: Turn, job: Job, semaphore: Semaphore | undefined): Promise<void> {
    turn.jobs.set(job, semaphore);
    // After a microtask, so that calls which are made together share it.
    await undefined;
    if (turn.isOpen) await job.run();
    if (!turn.jobs.delete(job)) return;
    semaphore?.leave();
    job.ended();
    turn.wake?.();
  }

  /** It touches nothing of the holder's, who may be another request. */
  #shut(turn: Turn): void {
    const jobs = [...turn.jobs];
    turn.isOpen = false;
    turn.jobs.clear();
    this.#wasCutShort ||= jobs.length > 0;
    for (const [job, semaphore] of jobs) {
      semaphore?.leave();
      job.ended();
    }
  }

  async #dispose(turn: Turn): Promise<void> {
    if (this.#turn !== turn || this.#disposers.size === 0) return;
    const disposals = [...this.#disposers].map(async (dispose) => dispose());
    this.#disposers.clear();
    let isDone = false;
    void Promise.allSettled(disposals).then(() => {
      isDone = true;
      turn.wake?.();
    });
    for (let waitedMs = 0; !isDone && waitedMs < CLOSING_MS; waitedMs += MAX_POLL_MS)
      await this.#nap(turn, MAX_POLL_MS);
  }

  /** Gives true if it was woken early. */
  #nap(turn: Turn, forMs: number): Promise<boolean> {
    turn.beats++;
    const before = this.#host.monotonic();
    return new Promise((resolve) => {
      const end = (): void => {
        if (this.#host.monotonic() === before) this.clock.add(forMs);
        resolve(false);
      };
      const cancel = this.#host.after(forMs, end, true);
      turn.wake = () => {
        cancel();
        resolve(true);
      };
    });
  }
}
