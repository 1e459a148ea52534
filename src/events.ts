import { messageOf } from "./text.js";

export interface HapaxEvent {
  type: "degraded" | "recovered" | "clock-skew" | "store-rewound" | "store-risk" | "running-out" | "store-changed";
  /** The name of the generator that noticed. */
  generator: string;
  message: string;
}

export type Report = (event: HapaxEvent) => void;

export function warn(message: string): void {
  if (typeof globalThis.process?.emitWarning === "function") process.emitWarning(message, "HapaxWarning");
  else console.warn(`HapaxWarning: ${message}`);
}

/** Without a listener, each type of event is a process warning, once for each generator. */
export function createReporter(onEvent: Report | undefined): Report {
  const warned = new Set<string>();
  const warnOnce = (key: string, message: string): void => {
    if (warned.has(key)) return;
    warned.add(key);
    warn(message);
  };
  const warnOfListener = (error: unknown): void => warnOnce("onEvent", `onEvent threw: ${messageOf(error)}`);
  return (event) => {
    if (!onEvent) {
      const key = `${event.type} ${event.generator} ${event.type === "store-risk" ? event.message : ""}`;
      return warnOnce(key, `${event.type}: ${event.message}`);
    }
    // A faulty listener must not fail the call or the renewal that had something to tell.
    try {
      Promise.resolve(onEvent(event)).catch(warnOfListener);
    } catch (error) {
      warnOfListener(error);
    }
  };
}
