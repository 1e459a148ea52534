import { timeOfTick } from "../../../formats/layout.js";
import { type ClockReading, readClock } from "../../../records/clock.js";
import type { SnowflakeIssuer } from "./issuer.js";

/** A process follows a jump by `aheadMs` at each renewal, and renews three times in that time. */
const CATCH_UP = 3;

const lastReadings = /* @__PURE__ */ new WeakMap<SnowflakeIssuer, { nowMs: number; monotonicMs: number }>();

/**
 * The time for a client's window. Where the store's clock jumps ahead of this server's, it is followed only as fast as
 * a running process would: a client's IDs only rise, so one bad reading would leave it with no window that it can use.
 */
export async function readClientClock(issuer: SnowflakeIssuer): Promise<ClockReading> {
  const { context, tuning } = issuer;
  const reading = await readClock(context.records);
  const [last, ticker] = [lastReadings.get(issuer), issuer.integers?.ticker];
  const monotonicMs = context.environment.monotonic();
  let limitMs = ticker ? timeOfTick(ticker.layout, ticker.window.clockLimit) : Number.POSITIVE_INFINITY;
  if (last) {
    const passedMs = monotonicMs - last.monotonicMs;
    limitMs = Math.floor(last.nowMs + passedMs + Math.min(CATCH_UP * passedMs, tuning.aheadMs));
  }
  const localMs = reading.nowMs - reading.offsetMs;
  const nowMs = Math.min(reading.nowMs, Math.max(localMs, limitMs));
  lastReadings.set(issuer, { nowMs, monotonicMs });
  return { nowMs, offsetMs: nowMs - localMs };
}
