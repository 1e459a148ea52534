// What the first use of a name pins: all that decides which counter a call belongs to, and where it begins.
import { HapaxError } from "../errors.js";
import { canonicalZone } from "../patterns/calendar.js";
import type { Pattern } from "../patterns/index.js";
import { show } from "../text.js";

export function definitionOf({ reset, start, definition: { fiscalYearStart, timeZone } }: Pattern): string {
  return JSON.stringify({ reset, fiscalYearStart, timeZone, start });
}

/** 0.2.0 counted through the fiscal year where that splits a month, though the text shows the month. */
export function keepsFiscalYear({ reset, definition }: Pattern, pinned: string): boolean {
  const isSplit = definition.fiscalYearStart?.endsWith("-01") === false && !/\{(yy)+\}/.test(definition.pattern);
  return isSplit && reset === "month" && !definition.reset && pinned.includes('"reset":"fiscal-year"');
}

export function checkDefinition(name: string, declaredText: string, pinnedText: string): void {
  const declared = JSON.parse(declaredText);
  const pinned = { ...readJson<Record<string, unknown>>(`The definition of the series ${show(name)}`, pinnedText) };
  const isSame = (option: string): boolean =>
    declared[option] === pinned[option] ||
    (option === "timeZone" && canonicalZone(declared.timeZone) === canonicalZone(pinned.timeZone as string));
  const differing = ["reset", "fiscalYearStart", "timeZone", "start"].filter((option) => !isSame(option));
  if (differing.length === 0) return;
  const list = (from: Record<string, unknown>): string =>
    differing.map((each) => (from[each] === undefined ? `no ${each}` : `${each}: ${show(from[each])}`)).join(" and ");
  const problem = `The series ${show(name)} was first used with ${list(pinned)}, and is now declared with ${list(declared)}.`;
  throw new HapaxError(
    "DEFINITION_MISMATCH",
    `${problem} Declare the first, and change them with configure(). A series with a new name counts from the start again.`,
  );
}

export function readJson<Value>(what: string, text: string): Value {
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new HapaxError("STORE_CORRUPT", `${what} is unreadable: ${show(text)}. Restore its row.`, { cause });
  }
}
