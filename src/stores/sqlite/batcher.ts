import { setImmediate as breathe, setTimeout as sleep } from "node:timers/promises";
import type Libsql from "libsql";
import { untilAborted } from "../shared/abort.js";
import { loadDriver } from "../shared/driver.js";
import { isResult } from "./attachment.js";
import type { Access, SqliteFile, Transact } from "./file.js";

/** One transaction takes no more statements after this long, since it blocks the event loop. */
const BATCH_MS = 10;
/** The lock has no queue, so a process that has kept it busy for a turn rests, and others can get in. */
const TURN_MS = 25;
const REST_MS = 3;
const LONGEST_PAUSE_MS = 16;

interface Call {
  sql: string;
  values: string[];
  resolve(result: never): void;
  reject(error: unknown): void;
}

/** Takes the calls that are waiting to the file together, so that concurrent swaps share one commit. */
export class Batcher {
  readonly #file: SqliteFile;
  readonly #waiting = { read: new Set<Call>(), write: new Set<Call>() };
  #driver: Promise<typeof Libsql> | undefined;
  #isRunning = false;
  #heldMs = 0;
  #leftAt = 0;

  constructor(file: SqliteFile) {
    this.#file = file;
  }

  select<Row>(sql: string, values: string[], signal: AbortSignal): Promise<Row[]> {
    return this.#call("read", sql, values, signal);
  }

  /** Gives the number of rows that it changed, once that is on disk. */
  change(sql: string, values: string[], signal: AbortSignal): Promise<number> {
    return this.#call("write", sql, values, signal);
  }

  async #call<Result>(access: Access, sql: string, values: string[], signal: AbortSignal): Promise<Result> {
    this.#driver ??= loadDriver("libsql", importLibsql);
    const driver = await this.#driver;
    signal.throwIfAborted();
    let call!: Call;
    const answer = new Promise<Result>((resolve, reject) => {
      call = { sql, values, resolve, reject };
    });
    this.#waiting[access].add(call);
    if (!this.#isRunning) void this.#run(driver);
    return untilAborted(signal, answer).finally(() => this.#waiting[access].delete(call));
  }

  /** SQLite's own busy timeout would block the event loop, so it stays 0 and the waiting is done here. */
  async #run(driver: typeof Libsql): Promise<void> {
    const { read, write } = this.#waiting;
    this.#isRunning = true;
    await breathe();
    for (let servedAt = performance.now(); read.size + write.size > 0; ) {
      if (this.#heldMs > TURN_MS && performance.now() - this.#leftAt < REST_MS) {
        await sleep(REST_MS);
      } else if (this.#tryVisit(driver)) {
        servedAt = performance.now();
        await breathe();
      } else {
        // The longer a process has waited, the more often it asks, so the oldest tends to be next.
        await sleep(1 + (Math.random() * LONGEST_PAUSE_MS) / (1 + (performance.now() - servedAt) / 250));
      }
    }
    this.#isRunning = false;
  }

  /** False if the file was busy. */
  #tryVisit(driver: typeof Libsql): boolean {
    const startedAt = performance.now();
    if (startedAt - this.#leftAt >= REST_MS) this.#heldMs = 0;
    try {
      this.#file.visit(driver, (transact) => {
        this.#serve("read", transact);
        this.#serve("write", transact);
      });
    } catch (error) {
      if (isResult("busy", error)) return false;
      for (const calls of Object.values(this.#waiting)) {
        for (const call of calls) call.reject(error);
        calls.clear();
      }
    }
    this.#leftAt = performance.now();
    this.#heldMs += this.#leftAt - startedAt;
    return true;
  }

  #serve(access: Access, transact: Transact): void {
    const calls = this.#waiting[access];
    if (calls.size === 0) return;
    const results = new Map<Call, unknown>();
    transact(access, (run) => {
      const endsAt = performance.now() + BATCH_MS;
      for (const call of calls) {
        results.set(call, run(call.sql, call.values));
        if (performance.now() > endsAt) break;
      }
    });
    for (const [call, result] of results) {
      calls.delete(call);
      call.resolve(result as never);
    }
  }
}

/** webpack would fail its build on the native part. Turbopack obeys the same comment, but has no need to. */
async function importLibsql(): Promise<typeof Libsql> {
  return (await import(/* webpackIgnore: true */ /* turbopackIgnore: false */ "libsql")).default;
}
