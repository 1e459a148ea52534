// A layout's first and last ticks, and what is said about them.
import { HapaxError } from "../../../errors.js";
import { YEAR_MS } from "../../../formats/capacity.js";
import { endOfLayout, type Layout, layoutName, tickAt } from "../../../formats/layout.js";
import { isoTime } from "../../../formats/time.js";
import { NEW_NAME_WARNING } from "../../../records/definition.js";

function wayOn(): string {
  return `Move to a new name whose layout has the same epoch and more time bits. ${NEW_NAME_WARNING} with any other layout.`;
}

export function exhausted(layout: Layout): HapaxError {
  const problem = `The layout ${layoutName(layout)} ran out at ${isoTime(endOfLayout(layout))}`;
  return new HapaxError("EXHAUSTED", `${problem}. ${wayOn()}`);
}

export function holdsTime(layout: Layout, unixMs: number): boolean {
  return unixMs >= layout.epochMs && tickAt(layout, unixMs) <= layout.maxTick;
}

export function checkLifetime(layout: Layout, unixMs: number): void {
  if (holdsTime(layout, unixMs)) return;
  if (unixMs >= layout.epochMs) throw exhausted(layout);
  const problem = `The clock says ${isoTime(unixMs)}, before the epoch ${isoTime(layout.epochMs)}`;
  throw new HapaxError("BEFORE_EPOCH", `${problem}. Set the clock right, or choose an earlier epoch.`, {
    option: "epoch",
  });
}

/** What to tell of a layout that ends within a year. */
export function runningOut(layout: Layout, unixMs: number): string | undefined {
  const end = endOfLayout(layout);
  if (end - unixMs > YEAR_MS) return undefined;
  return `runs out at ${isoTime(end)}, the end of the layout ${layoutName(layout)}. ${wayOn()}`;
}
