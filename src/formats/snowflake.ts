// Reading a snowflake of any layout, and the bounds of those made in a span of time.

import { HapaxError } from "../errors.js";
import { invalidId } from "../options.js";
import { isBytes } from "./bytes.js";
import { type Field, fieldValue, findTextForm, type Layout, layoutName, timeOfTick } from "./layout.js";
import { type TimedReading, timedReading } from "./reading.js";
import { lostDigits } from "./spreadsheet.js";
import { type TimeSpan, ticksOfSpan } from "./time.js";
import { isSpread, UNIQUEID_MODES, unarrangeUniqueid } from "./uniqueid.js";

export type { TimeSpan };

/** Bounds for `WHERE id >= gte AND id < lt`. */
export interface IdRange<Id> {
  gte: Id;
  lt: Id;
}

/** Decimal digits, the layout's own text form, a bigint, a safe number, or big-endian bytes. */
export type SnowflakeInput = string | bigint | number | Uint8Array;

/** IDs of these widths fill a column or a JavaScript number, which then cannot hold the bound past the last ID. */
const FULL_WIDTHS = [31, 32, 53, 63, 64, 128];

/** `form` settles which is meant by digits that are both a decimal ID and one in the layout's text form. */
export function decodeSnowflake(layout: Layout, id: SnowflakeInput, form?: "decimal" | "text"): TimedReading {
  const refuse = (problem: string): HapaxError => invalidId(id, `an ID of ${layoutName(layout)}`, problem);
  const value = typeof id === "string" ? parseText(layout, id, form) : parseValue(layout, id);
  if (value === undefined) throw refuse(lostDigits(id) ?? `give ${formsOf(layout, id)}.`);
  if (value < 0n) throw refuse("it is negative. Give it as an unsigned number.");
  if (value >> BigInt(layout.bits) !== 0n) throw refuse(`it needs more than the layout's ${layout.bits} bits.`);
  const bits = fieldBits(layout, value);
  const tick = Number(fieldValue(layout.time, bits));
  if (tick > layout.maxTick) throw refuse("its time is past the last that a date can hold.");
  return timedReading(layoutName(layout), timeOfTick(layout, tick), readFields(layout, bits, tick));
}

/** An ID's bits in the order of the layout's fields. */
export function fieldBits(layout: Layout, id: bigint): bigint {
  return layout.preset === "uniqueid" ? unarrangeUniqueid(id) : id;
}

function parseText(layout: Layout, text: string, form: "decimal" | "text" | undefined): bigint | undefined {
  const own = findTextForm(layout);
  const isDecimal = /^(?:\d{1,39}|-[1-9]\d{0,38})$/.test(text);
  const meansOwn = !isDecimal || (form ? form === "text" : text.length === own?.width);
  if (meansOwn && own?.shape.test(text)) return own.read(text);
  return isDecimal ? BigInt(text) : undefined;
}

function parseValue(layout: Layout, id: unknown): bigint | undefined {
  if (typeof id === "bigint" || Number.isSafeInteger(id)) return BigInt(id as bigint | number);
  if (!isBytes(id) || id.length !== byteLength(layout)) return undefined;
  return id.reduce((value, byte) => (value << 8n) | BigInt(byte), 0n);
}

/** Other systems keep a snowflake in one or two 64-bit words. */
export function byteLength(layout: Layout): number {
  return layout.bits > 64 ? 16 : 8;
}

function formsOf(layout: Layout, id: unknown): string {
  if (isBytes(id)) return `${byteLength(layout)} bytes, not ${id.length}`;
  const own = findTextForm(layout);
  return own ? `its decimal digits, or ${own.description}` : "its decimal digits";
}

/** Each preset's reading has the fields that its own system reports. */
function readFields(layout: Layout, bits: bigint, tick: number): TimedReading["fields"] {
  const fields: TimedReading["fields"] = layout.preset?.startsWith("sonyflake") ? { ticks: tick } : {};
  for (const field of layout.fields) {
    if (field !== layout.time) fields[field.name] = readField(layout, field, fieldValue(field, bits));
  }
  if (layout.preset === "tsid") fields.random = Number(BigInt.asUintN(layout.time.shift, bits));
  return fields;
}

function readField({ preset }: Layout, field: Field, value: bigint): number | string {
  if (preset === "uniqueid" && field.name === "mode") return UNIQUEID_MODES[Number(value)] as string;
  if (preset === "boundary" && field.name === "worker") return value.toString(16).padStart(12, "0");
  return field.bits > 53 ? String(value) : Number(value);
}

/**
 * The bounds of the IDs whose time, as `decodeSnowflake` reads it, is in the span. Of the extra fields, only those
 * above the time narrow the range.
 */
export function snowflakeRange(layout: Layout, span: TimeSpan, extraBits: bigint): IdRange<bigint> {
  if (layout.preset === "uniqueid" && isSpread(extraBits)) {
    throw new HapaxError(
      "INVALID_OPTION",
      "uniqueid's spread mode reverses the time's bits, so no range holds a span of time. " +
        "For IDs made in the other mode, give the field mode=timeSequential.",
    );
  }
  const aboveTime = extraBits - BigInt.asUintN(layout.time.shift, extraBits);
  const greatest = (1n << BigInt(layout.bits)) - (FULL_WIDTHS.includes(layout.bits) ? 1n : 0n);
  const [gte, lt] = ticksOfSpan(span, layout).map((tick) => {
    const bound = aboveTime + (BigInt(tick) << BigInt(layout.time.shift));
    return bound < greatest ? bound : greatest;
  }) as [bigint, bigint];
  return { gte, lt };
}

/** The same bounds in the layout's text form, for a column that compares text byte by byte. */
export function snowflakeTextRange(layout: Layout, span: TimeSpan, extraBits: bigint): IdRange<string> {
  const own = findTextForm(layout);
  const width = own?.width;
  if (own === undefined || width === undefined) {
    const problem = own ? "does not sort by time" : "does not exist";
    throw new HapaxError("INVALID_OPTION", `A text form of ${layoutName(layout)} ${problem}: use decimal bounds.`);
  }
  const { gte, lt } = snowflakeRange(layout, span, extraBits);
  // Only base62 can outgrow its width, and a longer text would sort among the shorter ones.
  const write = (bound: bigint): string => {
    const text = own.write(bound);
    return text.length > width ? "z".repeat(width) : text.padStart(width, "0");
  };
  return { gte: write(gte), lt: write(lt) };
}
