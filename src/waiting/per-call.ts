import type { Cancel, Environment } from "./environment.js";
import { PerCallLoop } from "./per-call-loop.js";
import { type Ending, Turns } from "./per-call-turns.js";
import type { Begin, OpenCalls, RequestLoop, Scheduler, Task } from "./scheduler.js";

/** Calls that were made in one run of code, and so by one of the host's requests. They are polled as one. */
interface Group {
  /** How many have not been given their answers. */
  calls: number;
  readonly steps: (() => void)[];
  readonly endings: (Ending & { deliver(): void })[];
}

/**
 * For a serverless host, where a request may be frozen or cancelled at any await, and takes its timers, sockets and
 * promises with it. So whoever serves a call only leaves the answer, and the call's own request fetches it.
 */
export class PerCallScheduler implements Scheduler {
  readonly hasBackground = false;
  /** Its timers stand still while no call waits. */
  readonly environment: Environment;
  readonly host: Environment;
  readonly #turns: Turns;
  /** The group of the code that is running. */
  #group: Group | undefined;

  constructor(host: Environment) {
    this.host = host;
    this.#turns = new Turns(host);
    this.environment = { ...host, after: (delayMs, callback) => this.#turns.clock.after(delayMs, callback) };
  }

  wait<Result>(begin: Begin<Result>, timeoutMs: number, signal?: AbortSignal): Promise<Result> {
    return new Promise((resolve, reject) => {
      const cameAt = this.#turns.clock.attended();
      let group: Group | undefined;
      let hasEnded = false;
      const end = (isServed: boolean, deliver: () => void): void => {
        if (hasEnded) return;
        hasEnded = true;
        if (group) group.endings.push({ isServed, cameAt, timeoutMs, signal, deliver });
        else deliver();
      };
      begin(
        (result) => end(true, () => resolve(result)),
        (error) => end(false, () => reject(error)),
        (step) => (group ? group.steps.push(step) : step()),
      );
      if (!hasEnded) group = this.#join();
    });
  }

  async outlast(begin: (end: () => void) => void, timeoutMs: number): Promise<void> {
    let cancel: Cancel | undefined;
    await this.wait<void>((end) => {
      cancel = this.environment.after(timeoutMs, end, false);
      begin(end);
    }, timeoutMs);
    cancel?.();
  }

  loop(task: Task): RequestLoop {
    return new PerCallLoop(task, this, this.#turns);
  }

  fence<Result>(start: (calls: OpenCalls) => Promise<Result>): Promise<Result> {
    return this.#turns.fence(start);
  }

  atEnd(dispose: () => unknown): void {
    this.#turns.atEnd(dispose);
  }

  async inBackground(): Promise<void> {}

  later(): Cancel {
    return () => {};
  }

  #join(): Group {
    if (!this.#group) {
      const group: Group = { calls: 0, steps: [], endings: [] };
      this.#group = group;
      void Promise.resolve().then(async () => {
        this.#group = undefined;
        await this.#turns.attend(() => this.#poll(group));
        group.endings[0]?.deliver();
      });
    }
    this.#group.calls++;
    return this.#group;
  }

  /** The last call of a group is kept back, so that its request lives until nothing of the group's is left running. */
  #poll(group: Group): Ending | undefined {
    const outer = this.#group;
    this.#group = group;
    for (const step of group.steps.splice(0)) step();
    this.#group = outer;
    for (const { deliver } of group.endings.splice(0, group.calls - 1)) {
      group.calls--;
      deliver();
    }
    return group.endings[0];
  }
}
