import { warn } from "../../../events.js";
import { encodeExtras, encodeWorker, type Layout, resolveLayout, workerCount } from "../../../formats/layout.js";
import { checkOptionNames, toInteger } from "../../../options.js";
import { show } from "../../../text.js";
import { backgroundScheduler } from "../../../waiting/background.js";
import { systemEnvironment } from "../../../waiting/environment.js";
import { CallQueue } from "../../../waiting/queue.js";
import { runtimeOn } from "../../../waiting/runtime.js";
import type { IdTypes } from "../calls.js";
import { Dispenser } from "./dispenser.js";
import {
  formOf,
  type Shape,
  type ShapeOptions,
  type Snowflake,
  type SnowflakeAs,
  snowflakeGenerator,
} from "./generator.js";
import { checkLifetime, exhausted, runningOut } from "./lifetime.js";
import { MAX_LEAD_MS, Ticker } from "./ticker.js";

export interface LocalSnowflakeOptions<As extends SnowflakeAs = SnowflakeAs> extends ShapeOptions<As> {
  /** No other process or thread may use this number. Decimal text is accepted, as from an environment variable. */
  worker: number | string;
}

/** Its one window is all of time, on the user's word that the worker is this thread's alone. */
function localDispenser(layout: Layout, worker: number, extraBits: bigint): Dispenser {
  const runtime = runtimeOn(backgroundScheduler(systemEnvironment), 5000, () => {});
  const workerBits = encodeWorker(layout, worker, extraBits);
  const end = Number.POSITIVE_INFINITY;
  const ticker = new Ticker(layout, { worker, workerBits, start: 0, ceiling: end, clockLimit: end }, systemEnvironment);
  let hasWarned = false;
  // Its calls wait only to pace a burst, and so have no deadline.
  const dispenser = new Dispenser(runtime, new CallQueue(runtime, () => undefined), {
    tend(localMs) {
      if (ticker.tick < 0) checkLifetime(layout, localMs);
      const warning = hasWarned ? undefined : runningOut(layout, localMs);
      hasWarned ||= warning !== undefined;
      if (warning) warn(`running-out: ${show("local")} ${warning}`);
      return true;
    },
    runDry: () => exhausted(layout),
  });
  dispenser.ticker = ticker;
  return dispenser;
}

/** Makes views of one state. */
type View = ((as: SnowflakeAs | undefined, shape: Shape) => Snowflake<unknown>) & { rewind(): void };

/** They are on globalThis so that every copy of this package finds them. */
function sharedStates(): Map<string, View> {
  const holder = globalThis as { [key: symbol]: Map<string, View> };
  const key = Symbol.for("hapax-id.localSnowflake");
  holder[key] ??= new Map();
  return holder[key];
}

/** For `hapax-id/testing` alone, since IDs can then repeat. */
export function rewindLocalSnowflakes(): void {
  for (const view of sharedStates().values()) view.rewind();
}

/** A lead that a burst explains is left, or a reset between two quick tests would repeat an ID. */
function rewind(dispenser: Dispenser): void {
  const ticker = dispenser.ticker as Ticker;
  const { layout, window } = ticker;
  if (ticker.tick <= ticker.clockTick(systemEnvironment.now() + 2 * MAX_LEAD_MS) + 1) return;
  dispenser.ticker = new Ticker(layout, window, systemEnvironment);
}

/**
 * A snowflake that needs no store, for browsers and fixed fleets. It cannot keep Hapax's promise: IDs repeat if two
 * processes or threads use one worker, or if a process restarts while the clock is at or behind its last ID.
 * Those made in one thread with the same settings share their state.
 *
 * @example
 * const ids = localSnowflake({ worker: 7 });
 * ids.nextSync(); // "262364012345675776"
 */
export function localSnowflake<As extends SnowflakeAs = "string">(
  options: LocalSnowflakeOptions<As>,
): Snowflake<IdTypes[As]> {
  checkOptionNames("localSnowflake", options, ["worker", "layout", "epoch", "tickMs", "fields", "as"]);
  const layout = resolveLayout(options);
  const worker = toInteger("worker", options.worker, 0, workerCount(layout) - 1);
  const extraBits = encodeExtras(layout, options.fields);
  formOf(layout, options.as);
  const states = sharedStates();
  const { time, sequence, epochMs, tickMs } = layout;
  const places = [time.shift, sequence.shift, sequence.bits, layout.preset === "uniqueid"];
  const key = [...places, epochMs, tickMs, encodeWorker(layout, worker, extraBits)].join();
  let view = states.get(key);
  if (!view) {
    const dispenser = localDispenser(layout, worker, extraBits);
    const viewOf = (as: SnowflakeAs | undefined, shape: Shape): Snowflake<unknown> =>
      snowflakeGenerator({ name: "local", dispenser, shape: () => shape }, as);
    view = Object.assign(viewOf, { rewind: () => rewind(dispenser) });
    states.set(key, view);
  }
  return view(options.as, { layout, extraBits }) as Snowflake<IdTypes[As]>;
}
