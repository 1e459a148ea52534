import { type TimeInput, toUnixMs } from "../formats/time.js";
import { type Hapax, type HapaxOptions, hapaxOn, Registry } from "../issuing/index.js";
import { checkOptionNames, toInteger } from "../options.js";
import { systemEnvironment } from "../waiting/environment.js";
import { memoryStore } from "./memory-store.js";

/** It moves only when told to. The store has the same clock. */
export interface ManualClock {
  /** In Unix ms. */
  now(): number;
  /** Lets time pass. After more than a few seconds, await `ready()` before `nextSync()`, as after any pause. */
  advance(ms: number): void;
  /** Steps the clock, forward or back. */
  set(time: TimeInput): void;
}

export interface TestHapax extends Hapax {
  readonly clock: ManualClock;
}

export interface TestHapaxOptions extends Pick<HapaxOptions, "onEvent" | "autoCreate" | "timeoutMs"> {
  /** Where the clock starts. Default 2026-01-01T00:00:00Z. */
  now?: TimeInput;
}

/**
 * A Hapax for an application's own tests, on a memory store with a manual clock. It has no randomness either, so the
 * same calls give the same IDs in every run.
 *
 * @example
 * const hapax = createTestHapax({ now: "2026-03-01" });
 * const ids = hapax.snowflake("app");
 * hapax.clock.advance(60_000);
 * ids.decode(await ids.next()).time; // 2026-03-01T00:01:00.000Z
 */
export function createTestHapax(options: TestHapaxOptions = {}): TestHapax {
  checkOptionNames("createTestHapax", options, ["now", "onEvent", "autoCreate", "timeoutMs"]);
  const { now: start = "2026-01-01", ...others } = options;
  let unixMs = toUnixMs("now", start);
  let monotonicMs = 0;
  const clock: ManualClock = {
    now: () => unixMs,
    advance(ms) {
      const passed = toInteger("The time to advance by", ms, 0, Number.MAX_SAFE_INTEGER);
      unixMs += passed;
      monotonicMs += passed;
    },
    set(time) {
      unixMs = toUnixMs("The time", time);
    },
  };
  const environment = { ...systemEnvironment, now: clock.now, monotonic: () => monotonicMs, random: () => 0 };
  const registry = new Registry({ ...others, store: memoryStore({ now: clock.now }) }, { environment });
  return Object.assign(hapaxOn(registry), { clock });
}
