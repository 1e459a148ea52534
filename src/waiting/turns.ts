import type { HapaxError } from "../errors.js";
import { type Cancel, type Environment, PAUSE_MS } from "./environment.js";
import { asHapaxError } from "./failures.js";
import type { Gate } from "./semaphore.js";

/** One request to the store, which any call may carry out. It does not reject. */
export interface Job {
  run(): Promise<void>;
  gate?(): Gate | undefined;
}

/** Each ends a call to the store that is under way. */
export type StoreCalls = Set<(error: HapaxError) => void>;

/** A call that waits. */
export interface Attendant {
  readonly timeoutMs: number;
  readonly signal?: AbortSignal | undefined;
  /** Asked again and again, and only by the call itself, until it says how the call has ended. */
  poll(): "served" | "failed" | undefined;
}

interface Turn {
  /** While it is set, this turn's jobs may use the store and hear from it. */
  isOpen: boolean;
  /** Rises for as long as its holder lives. */
  beats: number;
  readonly jobs: Map<Job, Gate | undefined>;
  readonly calls: StoreCalls;
  wake?: Cancel;
}

const MAX_POLL_MS = 16;
/** A holder that shows no life while another call's timers run for this long has been cancelled. */
const SILENCE_MS = 250;
const CLOSING_MS = 1000;

/**
 * How calls wait on a serverless host, where a request may be frozen or cancelled at any await, and takes its timers,
 * sockets and promises with it.
 *
 * One waiting call at a time holds the turn. It runs every call's jobs and timers, and closes the connections before it
 * returns. The others poll, and one takes over if the holder falls silent. A job whose turn has ended never hears from
 * the store again, so no two requests of one generator overlap, and to the generator it is as if a reply had been lost.
 * A wrong guess that a holder is dead therefore costs a gap and no more.
 */
export class Turns {
  /** For what calls share. Its timers are only notes for the holder, and stand still while no call waits. */
  readonly environment: Environment;
  /** For calls to the store, which end with their turn. */
  readonly host: Environment;
  #turn: Turn | undefined;
  /** Whether the last turn ended with jobs under way. */
  #wasCutShort = false;
  /** Retries, and first tries. */
  readonly #offers = [new Set<Job>(), new Set<Job>()] as const;
  readonly #timers = new Set<{ dueAt: number; callback(): void }>();
  readonly #closers = new Set<() => unknown>();
  #reading = 0;
  #nowMs = 0;
  /** The part of `#nowMs` in which some call was waiting. */
  #attendedMs = 0;

  constructor(host: Environment) {
    this.host = host;
    const after = (delayMs: number, callback: () => void): Cancel => {
      const timer = { dueAt: this.#attended() + delayMs, callback };
      this.#timers.add(timer);
      return () => void this.#timers.delete(timer);
    };
    this.environment = { ...host, after };
  }

  /** Ms from some instant. It moves while calls wait, even if the host's clock does not. */
  now(): number {
    const reading = this.host.monotonic();
    const passedMs = reading - this.#reading;
    // On workerd each request has a clock of its own, which may be a little behind another's.
    if (passedMs > 0 || passedMs < -PAUSE_MS) this.#reading = reading;
    if (passedMs > 0) this.#nowMs += passedMs;
    if (passedMs > 0 && passedMs < PAUSE_MS) this.#attendedMs += passedMs;
    return this.#nowMs;
  }

  /** Has the holder of a turn run a job once. Gives false if it is on offer or running already. */
  offer(job: Job, isRetry = false): boolean {
    if (this.isRunning(job) || this.#offers.some((offers) => offers.has(job))) return false;
    this.#offers[isRetry ? 0 : 1].add(job);
    return true;
  }

  isRunning(job: Job): boolean {
    return this.#turn?.jobs.has(job) ?? false;
  }

  /** Every await of a job goes through here. If the turn ends first, what this gives never settles. */
  fence<Result>(start: (calls: StoreCalls) => Promise<Result>): Promise<Result> {
    const turn = this.#turn;
    if (!turn?.isOpen) return Promise.reject(asHapaxError("no call was left to wait for it"));
    return new Promise((resolve, reject) => {
      const reply = start(turn.calls);
      const pass = (): unknown => turn.isOpen && reply.then(resolve, reject);
      reply.then(pass, pass);
    });
  }

  /** For what must not pass to another call, such as a connection or a promise. */
  atEnd(close: () => unknown): void {
    this.#closers.add(close);
  }

  /** Resolves when the call has ended, and has left nothing running. */
  async attend(attendant: Attendant): Promise<void> {
    const cameAt = this.#attended();
    let seen = { turn: this.#turn, beats: -1, forMs: 0 };
    for (let pollMs = 1; !attendant.poll(); pollMs = Math.min(2 * pollMs, MAX_POLL_MS)) {
      const turn = this.#turn;
      if (turn !== seen.turn || turn?.beats !== seen.beats) seen = { turn, beats: turn?.beats ?? -1, forMs: 0 };
      if (!turn || seen.forMs >= SILENCE_MS) await this.#hold(attendant, cameAt);
      else seen.forMs += await this.#sleep(pollMs);
    }
  }

  /** Gives how much of it counts. Neither a pause does, nor a row of timers that catch up after one. */
  async #sleep(forMs: number): Promise<number> {
    const [own, shared] = [this.host.monotonic(), this.now()];
    await new Promise<void>((resolve) => this.host.after(forMs, resolve, true));
    return this.host.monotonic() === own ? forMs : Math.min(forMs, this.now() - shared);
  }

  async #hold(attendant: Attendant, cameAt: number): Promise<void> {
    if (this.#turn) this.#shut(this.#turn);
    const turn: Turn = { isOpen: false, beats: 0, jobs: new Map(), calls: new Set() };
    this.#turn = turn;
    try {
      // A job that had its last reply just before its turn ended must have stopped before it is run again.
      if (this.#wasCutShort) await this.#nap(turn, 1);
      if (this.#closers.size > 0) await this.#closeAll(turn);
      if (this.#turn !== turn) return;
      this.#wasCutShort = false;
      turn.isOpen = true;
      await this.#work(turn, attendant, cameAt);
    } finally {
      this.#shut(turn);
      for (const end of turn.calls) end(asHapaxError("no call was left to wait for it"));
      await this.#closeAll(turn);
      if (this.#turn === turn) this.#turn = undefined;
    }
  }

  /** Once its own call has ended, the holder sees the jobs under way through, for as long as its deadline allows. */
  async #work(turn: Turn, { poll, signal, timeoutMs }: Attendant, cameAt: number): Promise<void> {
    let leaving: { at: number; awaited: Job[] } | undefined;
    for (let napMs = 1; turn.isOpen; ) {
      const nextTimerMs = this.#fireTimers();
      const ending = poll();
      const now = this.#attended();
      if (ending) {
        const at = Math.max(cameAt + timeoutMs, ending === "served" ? now + timeoutMs / 2 : now);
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
    for (const offers of this.#offers) {
      for (const job of offers) {
        const gate = job.gate?.();
        if (gate && !gate.tryEnter()) continue;
        offers.delete(job);
        turn.jobs.set(job, gate);
        // In a microtask, so that calls which are made together share it.
        void Promise.resolve()
          .then(() => (turn.isOpen ? job.run() : undefined))
          .then(() => {
            if (turn.jobs.delete(job)) gate?.leave();
            turn.wake?.();
          });
      }
    }
  }

  /** Gives the time until the next is due. */
  #fireTimers(): number {
    const now = this.#attended();
    for (const timer of [...this.#timers]) if (timer.dueAt <= now && this.#timers.delete(timer)) timer.callback();
    let nextMs = Number.POSITIVE_INFINITY;
    for (const { dueAt } of this.#timers) nextMs = Math.min(nextMs, Math.max(dueAt - now, 1));
    return nextMs;
  }

  /** It touches nothing of the holder's, who may be another request. */
  #shut(turn: Turn): void {
    turn.isOpen = false;
    this.#wasCutShort ||= turn.jobs.size > 0;
    for (const gate of turn.jobs.values()) gate?.leave();
    turn.jobs.clear();
  }

  async #closeAll(turn: Turn): Promise<void> {
    if (this.#turn !== turn || this.#closers.size === 0) return;
    const closings = [...this.#closers].map(async (close) => close());
    this.#closers.clear();
    let isClosed = false;
    void Promise.allSettled(closings).then(() => {
      isClosed = true;
      turn.wake?.();
    });
    for (let waitedMs = 0; !isClosed && waitedMs < CLOSING_MS; waitedMs += MAX_POLL_MS)
      await this.#nap(turn, MAX_POLL_MS);
  }

  /** Gives true if it was woken early. */
  #nap(turn: Turn, forMs: number): Promise<boolean> {
    turn.beats++;
    const before = this.host.monotonic();
    return new Promise((resolve) => {
      const end = (): void => {
        if (this.host.monotonic() === before) {
          this.#nowMs += forMs;
          this.#attendedMs += forMs;
        }
        resolve(false);
      };
      const cancel = this.host.after(forMs, end, true);
      turn.wake = () => {
        cancel();
        resolve(true);
      };
    });
  }

  #attended(): number {
    this.now();
    return this.#attendedMs;
  }
}
