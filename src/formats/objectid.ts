/*
 *   Unix seconds 32 (unsigned) | random 40            | counter 24
 *   before MongoDB 3.4         | machine 24 | pid 16  | counter 24
 *
 * Nothing in an ID tells the two apart, so a reading gives both.
 */
import { invalidId } from "../options.js";
import { type Format, inDecimal, inHex } from "./format.js";
import { formatHex96 } from "./hex.js";
import { randomWord } from "./random.js";
import { type TimedReading, timedReading } from "./reading.js";
import { type ObjectIdSource, processState } from "./state.js";
import { clockTime, givenTime, type TimeField, type TimeOptions } from "./time-field.js";

const OBJECTID_TIME: TimeField = { format: "objectid", firstMs: 0, lastMs: 4_294_967_295_999 };

const COUNTER_VALUES = 0x100_0000;
const DIGITS = /^[0-9a-f]{24}$/i;

/**
 * A MongoDB ObjectId, as 24 hex digits. It sorts by the second.
 *
 * @example
 * objectId(); // "6955b900c47e21d90a3f81b2"
 */
export function objectId(options?: TimeOptions): string;
export function objectId(options?: TimeOptions, ...rest: unknown[]): string {
  return nextObjectId(OBJECTID_TIME, options, rest[0], formatHex96);
}

export function nextObjectId(
  field: TimeField,
  options: TimeOptions | undefined,
  next: unknown,
  format: (a: number, b: number, c: number) => string,
): string {
  const givenMs = givenTime(field, options, next);
  const unixMs = givenMs ?? clockTime(field, Date.now());
  const { drawn } = processState();
  let source = givenMs === undefined ? drawn.objectIds : drawn.backfilledObjectIds;
  // A counter that came round again would repeat an ID if the clock stood still or had stepped back.
  if (source === undefined || source.left === 0) {
    source = drawSource();
    drawn[givenMs === undefined ? "objectIds" : "backfilledObjectIds"] = source;
  }
  source.left--;
  source.counter = (source.counter + 1) & (COUNTER_VALUES - 1);
  return format((unixMs / 1000) | 0, source.high32, (source.low8 << 24) | source.counter);
}

function drawSource(): ObjectIdSource {
  return { high32: randomWord(), low8: randomWord() & 0xff, counter: randomWord() >>> 8, left: COUNTER_VALUES };
}

function decodeObjectId(id: string): TimedReading {
  if (!DIGITS.test(id)) throw invalidId(id, "an ObjectId", "give 24 hex digits.");
  const hex = id.toLowerCase();
  const { unixMs, fields } = readMachineForm("objectid", hex);
  return timedReading("objectid", unixMs, { random: hex.slice(8, 18), ...fields });
}

/** Reads 24 hex digits in the old form, which xid kept. */
export function readMachineForm(format: string, hex: string): TimedReading {
  const numberAt = (start: number, end: number): number => Number.parseInt(hex.slice(start, end), 16);
  const fields = { machine: hex.slice(8, 14), pid: numberAt(14, 18), counter: numberAt(18, 24) };
  return timedReading(format, numberAt(0, 8) * 1000, fields);
}

export const REVEALED_COUNT = "a count: two IDs of one process tell how many it made between them";

export const OBJECTID: Format = {
  decode: decodeObjectId,
  takes: ["time"],
  make: (at) => objectId(at),
  recognition: { shape: DIGITS, alphabet: "hex" },
  fromPasted: (hex) => hex,
  order: {
    time: OBJECTID_TIME,
    tickMs: 1000,
    lowest: (unixMs) => formatHex96((unixMs / 1000) | 0, 0, 0),
    greatest: "ffffffffffffffffffffffff",
  },
  bitFields: ({ unixMs = 0, fields }) => [
    inDecimal("time", 32, unixMs / 1000),
    inHex("random", 40, fields.random),
    inDecimal("counter", 24, fields.counter),
  ],
  reveals: ({ machine, pid }) => [
    "which IDs one process made",
    REVEALED_COUNT,
    `perhaps a machine (${machine}) and a pid (${pid}), if an old driver made it`,
  ],
};
