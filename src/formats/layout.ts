import { HapaxError } from "../errors.js";
import { type BigInput, checkOptionNames, invalidOption, toBigInt, toInteger } from "../options.js";
import { show, suggest } from "../text.js";
import { DEFAULT_EPOCH_MS, PRESETS, type Preset, type PresetName, presetOf, type TextForm } from "./presets.js";
import { MAX_UNIX_MS, type TimeInput, toUnixMs } from "./time.js";
import { arrangeUniqueid, UNIQUEID_MODES } from "./uniqueid.js";

export interface LayoutOptions {
  /** A preset, or bit fields from the most significant, such as `"time:41,worker:10,sequence:12"`. Default `int63`. */
  layout?: PresetName | (string & {});
  /** The instant of tick 0. Default: the preset's, or 2025-01-01. */
  epoch?: TimeInput;
  /** Default: the preset's, or 1. */
  tickMs?: number;
}

export interface Field {
  readonly name: string;
  readonly bits: number;
  /** The place of its least significant bit. */
  readonly shift: number;
}

export interface Layout {
  readonly preset: PresetName | undefined;
  /** Such as `time:41,worker:10,sequence:12`. */
  readonly text: string;
  readonly fields: readonly Field[];
  readonly bits: number;
  readonly epochMs: number;
  readonly tickMs: number;
  readonly time: Field;
  /** Without one, the layout has the single worker 0. */
  readonly worker: Field | undefined;
  readonly sequence: Field;
  /** The fields that are fixed per generator, such as a datacenter. */
  readonly extras: readonly Field[];
  /** The last tick that both the time field and a Date can hold. */
  readonly maxTick: number;
}

const MAX_LAYOUT_BITS = 128;
/** Workers and sequences are counted in plain numbers. */
const MAX_COUNTED_BITS = 52;
const MAX_TICK_MS = 86_400_000;
const WORKER_NAMES = ["worker", "machine", "node", "shard"];
const SEQUENCE_NAMES = ["sequence", "counter", "increment"];
const FIELD = /^\s*([A-Za-z][A-Za-z0-9_]{0,31})\s*:\s*(\d{1,3})\s*$/;

export function resolveLayout({ layout = "int63", epoch, tickMs }: LayoutOptions): Layout {
  const name = Object.hasOwn(PRESETS, layout) ? (layout as PresetName) : undefined;
  const preset: Preset | undefined = name && PRESETS[name];
  const refuse = (fix: string): HapaxError => invalidOption(["The layout", "layout"], layout, fix);
  const fields = parseFields(preset?.fields ?? layout, refuse);
  const time = findRole(fields, ["time"], refuse);
  const worker = findRole(fields, preset?.worker ? [preset.worker] : WORKER_NAMES, refuse);
  const sequence = findRole(fields, SEQUENCE_NAMES, refuse);
  if (!time || !sequence) throw refuse(`it needs a field named ${time ? "sequence" : "time"}.`);
  for (const field of worker ? [worker, sequence] : [sequence]) {
    if (field.shift > time.shift) throw refuse(`put time before ${field.name}, or IDs would not rise.`);
    if (field.bits > MAX_COUNTED_BITS) throw refuse(`give ${field.name} at most ${MAX_COUNTED_BITS} bits.`);
  }
  const epochMs = epoch === undefined ? (preset?.epochMs ?? DEFAULT_EPOCH_MS) : toUnixMs(["The epoch", "epoch"], epoch);
  const tick = tickMs === undefined ? (preset?.tickMs ?? 1) : toInteger("tickMs", tickMs, 1, MAX_TICK_MS);
  return {
    preset: name,
    text: fields.map((field) => `${field.name}:${field.bits}`).join(","),
    fields,
    bits: fields.reduce((sum, field) => sum + field.bits, 0),
    epochMs,
    tickMs: tick,
    time,
    worker,
    sequence,
    extras: fields.filter((field) => field !== time && field !== worker && field !== sequence),
    maxTick: Math.min(2 ** time.bits - 1, Math.floor((MAX_UNIX_MS - Math.max(epochMs, 0)) / tick) - 1),
  };
}

function parseFields(text: unknown, refuse: (fix: string) => HapaxError): Field[] {
  const example = "bit fields such as time:41,worker:10,sequence:12";
  if (typeof text !== "string" || !text.includes(":")) {
    const presets = Object.keys(PRESETS);
    throw refuse(`give a preset (${presets.join(", ")}) or ${example}.${suggest(String(text), presets)}`);
  }
  const fields: Field[] = [];
  let shift = 0;
  for (const part of text.split(",").reverse()) {
    const [, name, width] = FIELD.exec(part) ?? [];
    const bits = Number(width);
    if (name === undefined || bits === 0) throw refuse(`${show(part)} is not a name and a width. Give ${example}.`);
    if (fields.some((field) => field.name === name)) throw refuse(`it has two fields named ${name}. Rename one.`);
    fields.unshift({ name, bits, shift });
    shift += bits;
    if (shift > MAX_LAYOUT_BITS) throw refuse(`give its fields at most ${MAX_LAYOUT_BITS} bits in all.`);
  }
  return fields;
}

/** The first of `names` always has the role; another has it when it is the only one present. */
function findRole(fields: Field[], names: string[], refuse: (fix: string) => HapaxError): Field | undefined {
  const found = fields.filter((field) => names.includes(field.name));
  const named = found.find((field) => field.name === names[0]);
  if (named || found.length <= 1) return named ?? found[0];
  throw refuse(`${found.map((field) => field.name).join(" or ")} could be the ${names[0]}. Name one ${names[0]}.`);
}

/** Whether the name of a format means a snowflake: a preset, or bit fields. */
export function isLayoutName(format: string): boolean {
  return Object.hasOwn(PRESETS, format) || format.includes(":");
}

/** The preset's name, or the fields. */
export function layoutName(layout: Layout): string {
  return layout.preset ?? layout.text;
}

export function findTextForm(layout: Layout): TextForm | undefined {
  return layout.preset && presetOf(layout.preset).text;
}

export function workerCount(layout: Layout): number {
  return 2 ** (layout.worker?.bits ?? 0);
}

export function tickAt(layout: Layout, unixMs: number): number {
  return Math.floor((unixMs - layout.epochMs) / layout.tickMs);
}

export function timeOfTick(layout: Layout, tick: number): number {
  return layout.epochMs + tick * layout.tickMs;
}

/** The first instant that the layout cannot hold, in Unix ms. */
export function endOfLayout(layout: Layout): number {
  return timeOfTick(layout, layout.maxTick + 1);
}

/** The bits of the extra fields, in place. A field left out is 0. */
export function encodeExtras(layout: Layout, values: Readonly<Record<string, BigInput>> = {}): bigint {
  const names = layout.extras.map((field) => field.name);
  if (names.length === 0 && Object.keys(Object(values)).length > 0) {
    const problem = `The layout ${layoutName(layout)} has no extra field such as ${show(Object.keys(values)[0])}`;
    throw new HapaxError("INVALID_OPTION", `${problem}: leave out fields, or add the field to the layout.`);
  }
  checkOptionNames("fields", values, names);
  let bits = 0n;
  for (const field of layout.extras) {
    const given = Object.hasOwn(values, field.name) ? values[field.name] : 0;
    const mode = layout.preset === "uniqueid" && field.name === "mode" ? UNIQUEID_MODES.indexOf(given as never) : -1;
    const value = toBigInt(`The field ${field.name}`, mode < 0 ? given : mode, 0n, (1n << BigInt(field.bits)) - 1n);
    bits |= value << BigInt(field.shift);
  }
  return bits;
}

/** The bits that all IDs of one worker share: its number and the extra fields. */
export function encodeWorker(layout: Layout, worker: number, extraBits: bigint): bigint {
  return (BigInt(worker) << BigInt(layout.worker?.shift ?? 0)) | extraBits;
}

export function fieldValue(field: Field, bits: bigint): bigint {
  return BigInt.asUintN(field.bits, bits >> BigInt(field.shift));
}

/** The ID with sequence 0. The others of that tick follow in steps of `2 ** layout.sequence.shift`. */
export function firstIdOfTick(layout: Layout, tick: number, workerBits: bigint): bigint {
  const fields = (BigInt(tick) << BigInt(layout.time.shift)) | workerBits;
  return layout.preset === "uniqueid" ? arrangeUniqueid(fields) : fields;
}
