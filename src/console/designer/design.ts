// A layout as it is being edited, and what comes of it.
import { capacityOf, YEAR_MS } from "../../formats/capacity.js";
import { endOfLayout, type Layout, layoutName, resolveLayout } from "../../formats/layout.js";
import { PRESETS, type PresetName } from "../../formats/presets.js";
import type { Wishes } from "../../formats/proposal.js";
import { isoTime } from "../../formats/time.js";
import { checkLifetime, checkLikelyEpoch } from "../../issuing/index.js";
import { invalidOption } from "../../options.js";
import { builtInKind, checkName } from "../../records/names.js";
import type { Values } from "../address.js";
import { counted, dayOf, fromNow, grouped } from "../figures.js";

/** uniqueid rearranges its fields, so other widths of them would not be its relatives. */
export const STARTING_POINTS = Object.keys(PRESETS).filter((name) => name !== "uniqueid");

export const MAX_FIELD_BITS = 64;
const SIGNED_BITS = 63;
/** A layout cannot be changed, and most applications outlive this. */
const FEW_YEARS = 10;

export interface Design {
  name: string;
  preset: PresetName;
  /** A field of no bits is left out of the layout. `text` is empty while its box is. */
  fields: { name: string; bits: number; text: string }[];
  epoch: string;
  tickMs: string;
}

/** What the address leaves out is the preset's. */
export function designOf(values: Values): Design {
  const preset = (STARTING_POINTS.find((name) => name === values.preset) ?? "int63") as PresetName;
  const usual = resolveLayout({ layout: preset });
  const widths = values.bits?.split("_") ?? [];
  const fields = usual.fields.map((field, index) => {
    const bits = Math.min(Math.max(Math.trunc(Number(widths[index] ?? field.bits)) || 0, 0), MAX_FIELD_BITS);
    return { name: field.name, bits, text: widths[index] === "" ? "" : String(bits) };
  });
  const { name = "app", epoch = shortTime(usual.epochMs), tickMs = String(usual.tickMs) } = values;
  return { name, preset, fields, epoch, tickMs };
}

/** For a proposal, whose fields are those of int63. */
export function valuesOf({ preset, time, worker, sequence, epochMs, tickMs }: Layout): Values {
  const bits = [time, worker, sequence].map((field) => field?.bits ?? 0).join("_");
  return { preset, bits, epoch: shortTime(epochMs), tickMs: String(tickMs) };
}

export function layoutOfDesign({ preset, fields, epoch, tickMs }: Design): Layout {
  const text = fields.flatMap(({ name, bits }) => (bits === 0 ? [] : `${name}:${bits}`)).join(",");
  const layout = text === PRESETS[preset].fields ? preset : text;
  // The library takes a number as text, as it does from the command.
  const resolved = resolveLayout({ layout, epoch: epoch.trim(), tickMs: tickMs.trim() as never });
  checkLikelyEpoch(resolved.epochMs);
  return resolved;
}

/** It refuses what could not be created. Every word has been checked, so none needs quotes in a shell. */
export function commandFor(name: string, layout: Layout): string {
  checkName(name);
  if (builtInKind(name)) throw invalidOption(["The name", "name"], name, "every store has it already. Choose another.");
  checkLifetime(layout, Date.now());
  const usual = resolveLayout({ layout: layoutName(layout) });
  const flags = ["--layout", layoutName(layout)];
  if (layout.epochMs !== usual.epochMs) flags.push("--epoch", shortTime(layout.epochMs));
  if (layout.tickMs !== usual.tickMs) flags.push("--tick-ms", String(layout.tickMs));
  const words = name.startsWith("-") ? [...flags, "--", name] : [name, ...flags];
  return `hapax create snowflake ${words.join(" ")}`;
}

/** What could be created, but is likely to be regretted. */
export function warningsOf(layout: Layout, wishes: Wishes | undefined): string[] {
  const { workers, ratePerWorker, end, yearsLeft, bits } = capacityOf(layout, Date.now());
  const unmet =
    wishes &&
    [
      workers < wishes.workers && `${counted(workers, "worker")}, not ${grouped(wishes.workers)}`,
      ratePerWorker < wishes.rate && `${grouped(ratePerWorker)} IDs a second, not ${grouped(wishes.rate)}`,
      endOfLayout(layout) < Date.now() + wishes.years * YEAR_MS && `${counted(yearsLeft, "year")}, not ${wishes.years}`,
      bits > wishes.bits && `${bits} bits, not ${wishes.bits}`,
    ].filter(Boolean);
  return [
    yearsLeft < FEW_YEARS &&
      `It runs out ${fromNow(Date.parse(end))}, on ${dayOf(end)}. Give time more bits, or lengthen the tick.`,
    bits > SIGNED_BITS &&
      `It has ${bits} bits. Its IDs may not fit a signed 64-bit integer, such as PostgreSQL's bigint or Java's long.`,
    unmet?.length && `It does not meet your needs: it has ${unmet.join("; ")}.`,
  ].filter((warning) => typeof warning === "string");
}

function shortTime(unixMs: number): string {
  const time = isoTime(unixMs);
  return /^\d{4}-/.test(time) ? time.replace("T00:00:00.000Z", "") : String(unixMs);
}
