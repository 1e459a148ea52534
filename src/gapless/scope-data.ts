// An exported scope, which is a stored format: it may wait in a file for a later release.
import { HapaxError } from "../errors.js";
import { invalidOption, refusal, toChoice, toInteger } from "../options.js";
import { RESETS } from "../patterns/index.js";
import { show } from "../text.js";
import { readText } from "./calls.js";
import { CHANGE_KINDS, type Change, type Era, type Settings } from "./rules.js";
import { type Series, settingsOf } from "./series.js";
import type { StoredNumber } from "./stored.js";
import { FORMAT, MAX_JSON_BYTES, MAX_KEY_BYTES, MAX_PARTS_BYTES, MAX_TEXT_BYTES } from "./tables.js";

/** Plain JSON. Give it to `importScope` as it is. */
export interface ScopeData {
  format: number;
  series: string;
  scope?: string;
  /** The options that decide its periods, as a series pins them. */
  definition: string;
  retired: boolean;
  settings?: Settings;
  eras?: Era[];
  changes: Change[];
  counts: { period: string; parts: string; first: number; last?: number; numbers: StoredNumber[] }[];
}

/** All of it is in memory at once. */
export const MAX_NUMBERS = 1_000_000;

const DATE = /^\d{4}-\d\d-\d\d$/;
const FIX = "Give what exportScope gave, unchanged.";

function check(isRight: unknown, what: string, value: unknown): void {
  if (!isRight) throw invalidOption(`The export's ${what}`, value, `an export has no such thing. ${FIX}`);
}

const checkPeriod = (value: unknown): void =>
  check(value === "" || (typeof value === "string" && DATE.test(value)), "period", value);

function listOf<Item>(what: string, list: Item[]): Item[] {
  check(Array.isArray(list) && list.every((item) => Object(item) === item), what, list);
  return list;
}

function checkInteger(what: string, value: unknown, min: number, max = Number.MAX_SAFE_INTEGER): void {
  check(typeof value === "number", what, value);
  toInteger(`The export's ${what}`, value, min, max);
}

/** Its values go into statements, and into columns that a lax MySQL would cut them to fit. */
export function checkScopeData(series: Series, data: ScopeData): void {
  if (Object(data) !== data || typeof data.format !== "number") {
    const fix = typeof data === "string" ? "Parse the JSON first." : data instanceof Promise ? "Await it first." : FIX;
    throw refusal(`The second argument of importScope is no export. ${fix}`);
  }
  if (data.format > FORMAT) {
    throw new HapaxError(
      "STORE_TOO_NEW",
      `The export has format ${data.format}, and this release knows ${FORMAT}. Upgrade hapax-id.`,
    );
  }
  if (data.series !== series.name)
    throw invalidOption("The export's series", data.series, `this one is ${show(series.name)}.`);
  if (data.retired !== true) {
    const fix = "Commit retireScope in the source, and export it again.";
    throw refusal(`The scope was not retired when it was exported, so both databases could issue its numbers. ${fix}`);
  }
  check(typeof data.definition === "string", "definition", data.definition);
  if (data.settings !== undefined) settingsOf(series.patternOf(Object(data.settings)), data.settings);
  for (const { from, reset, fiscalYearStart = "01-01", carried = [] } of listOf("eras", data.eras ?? [])) {
    for (const period of [from, ...carried, `2001-${fiscalYearStart}`]) checkPeriod(period);
    toChoice("The export's reset", reset, RESETS);
  }
  for (const change of listOf("changes", data.changes)) {
    check(CHANGE_KINDS.includes(change.kind) && typeof change.at === "string", "change", change);
    readText("The export's change", JSON.stringify(change), MAX_JSON_BYTES);
  }
  checkCounts(listOf("counts", data.counts));
}

function checkCounts(counts: ScopeData["counts"]): void {
  const size = counts.reduce((sum, { numbers }) => sum + listOf("numbers", numbers).length, 0);
  checkInteger("count of numbers", size, 0, MAX_NUMBERS);
  const [places, texts, keys] = [new Set(), new Set(), new Set()];
  function checkOnce(seen: Set<unknown>, what: string, value: string): void {
    check(!seen.has(value), `second ${what}`, value);
    seen.add(value);
  }
  for (const { period, parts, first, last, numbers } of counts) {
    checkPeriod(period);
    check(parts === "" || readText("The export's parts", parts, MAX_PARTS_BYTES), "parts", parts);
    checkOnce(places, "count", period + parts);
    checkInteger("first", first, 0);
    if (last !== undefined) checkInteger("last", last, first);
    let least = first;
    for (const { seq, text, key, date, timeMs = 0, issuedMs } of numbers) {
      checkInteger("seq", seq, least, last ?? -1);
      least = seq + 1;
      check(readText("The export's text", text, MAX_TEXT_BYTES), "text", text);
      checkOnce(texts, "text", text);
      if (readText("The export's key", key, MAX_KEY_BYTES)) checkOnce(keys, "key", key as string);
      check(typeof date === "string" && DATE.test(date), "date", date);
      for (const time of [timeMs, issuedMs]) checkInteger("time", time, Number.MIN_SAFE_INTEGER);
    }
  }
}
