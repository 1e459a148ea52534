import { invalidOption } from "../options.js";
import type { Cancel } from "./environment.js";

const listeners = new WeakMap<AbortSignal, Set<() => void>>();

/** Throws unless a call with this signal may begin. */
export function checkSignal(signal: AbortSignal | undefined): void {
  if (!signal) return;
  if (typeof signal.addEventListener !== "function") {
    throw invalidOption("signal", signal, "give an AbortSignal, such as controller.signal.");
  }
  if (signal.aborted) throw signal.reason;
}

/** Calls may share a signal by the thousand, and Node warns of a leak at its eleventh listener. So it gets one. */
export function onAbort(signal: AbortSignal | undefined, callback: () => void): Cancel | undefined {
  if (!signal) return undefined;
  const callbacks = listeners.get(signal) ?? new Set();
  if (callbacks.size === 0) signal.addEventListener("abort", tellAll);
  listeners.set(signal, callbacks.add(callback));
  return () => {
    if (callbacks.delete(callback) && callbacks.size === 0) signal.removeEventListener("abort", tellAll);
  };
}

function tellAll(this: AbortSignal): void {
  for (const callback of listeners.get(this) ?? []) callback();
}
