import { setImmediate } from "node:timers/promises";

/** Resolves when it is the caller's turn. */
export type NextTurn = () => Promise<void>;

/** A line that lets one caller go on in each turn of the event loop, so other work waits for one however many queue. */
export function roundRobin(): NextTurn {
  let last: Promise<void> = Promise.resolve();
  return () => {
    last = last.then(() => setImmediate());
    return last;
  };
}
