import { randomUint32 } from "../formats/random.js";

export type Cancel = () => void;

/** Time, timers and randomness. They are inputs so that the simulator can run the production code. */
export interface Environment {
  /** The wall clock, in Unix ms. It may step either way, or stand still. */
  now(): number;
  /** Ms from some instant. It may stand still, and steps back only when a test swaps fake timers in or out. */
  monotonic(): number;
  /** Only a timer that somebody waits for may keep the process alive. */
  after(delayMs: number, callback: () => void, keepAlive: boolean): Cancel;
  /** From 0 up to, but not including, 1. */
  random(): number;
  /** Tells an operator who holds a worker. Nothing is decided by it. */
  holder(): string;
}

export function isWorkerd(): boolean {
  return (globalThis as { navigator?: { userAgent?: string } }).navigator?.userAgent === "Cloudflare-Workers";
}

export const systemEnvironment: Environment = {
  now: () => Date.now(),
  monotonic: () => performance.now(),
  after,
  random: () => (randomUint32() * 2 ** 21 + (randomUint32() >>> 11)) / 2 ** 53,
  holder,
};

interface Handle {
  ref?(): void;
  unref?(): void;
  /** Only Node's own timers have this. */
  _idleStart?: number;
}

/**
 * An application's tests may replace `setTimeout` with one that never fires. Unless the timer is known to be real it
 * gets a backup, `AbortSignal.timeout`, which runs on the runtime's own timers; whichever comes first calls back.
 */
function after(delayMs: number, callback: () => void, keepAlive: boolean): Cancel {
  const wholeMs = Math.ceil(Math.max(0, delayMs));
  // By the time of the cancel, the global one may belong to other timers.
  const clear = clearTimeout;
  let cancelBackup: Cancel | undefined;
  const cancel = (): void => {
    clear(timer);
    cancelBackup?.();
    cancelBackup = undefined;
  };
  const fire = (): void => {
    cancel();
    callback();
  };
  const timer = setTimeout(fire, wholeMs);
  if (!keepAlive) (timer as Handle).unref?.();
  // A backup cannot be stopped, and workerd limits how many timers a request has.
  if (typeof (timer as Handle)._idleStart !== "number" && !isWorkerd()) cancelBackup = backUp(wholeMs, fire, keepAlive);
  return cancel;
}

function backUp(delayMs: number, fire: () => void, keepAlive: boolean): Cancel {
  const signal = AbortSignal.timeout?.(delayMs);
  signal?.addEventListener("abort", fire);
  if (keepAlive) countWaiting(1);
  return () => {
    signal?.removeEventListener("abort", fire);
    if (keepAlive) countWaiting(-1);
  };
}

let waiting = 0;
let anchor: { port1: Handle } | undefined;

/** Neither a fake timer nor the backup holds Node's event loop open; a referenced port does. */
function countWaiting(change: number): void {
  waiting += change;
  if (anchor === undefined && globalThis.process?.versions?.node) {
    anchor = globalThis.MessageChannel && (new MessageChannel() as { port1: object });
  }
  if (waiting > 0) anchor?.port1.ref?.();
  else anchor?.port1.unref?.();
}

function holder(): string {
  const { process } = globalThis;
  // Deno would prompt for a permission, which a label is not worth.
  const os = "Deno" in globalThis ? undefined : process?.getBuiltinModule?.("node:os");
  return `${os?.hostname() ?? "unknown"}:${process?.pid ?? 0}`;
}

/** A timer this late shows that the process was paused. */
export const PAUSE_MS = 1000;

/** A timer for giving up. After a pause it runs once more, since replies that came meanwhile have not been read yet. */
export function deadline(environment: Environment, delayMs: number, expire: () => void): Cancel {
  const dueAt = environment.monotonic() + delayMs;
  let cancel = environment.after(
    delayMs,
    () => {
      if (environment.monotonic() - dueAt < PAUSE_MS) expire();
      else cancel = environment.after(Math.max(delayMs, PAUSE_MS), expire, true);
    },
    true,
  );
  return () => cancel();
}
