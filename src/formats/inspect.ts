import { refuseExtra } from "../arguments.js";
import { invalidId } from "../options.js";
import { type Inspection, inspectionsOf } from "./inspection/describe.js";
import { type ReadOptions, readerOf } from "./inspection/read.js";
import { lostDigits } from "./spreadsheet.js";

export type { Inspection };

/**
 * Every plausible reading of an ID, likeliest first, or `INVALID_ID` if it has none. It takes pasted text, such as a
 * URL or a line of a log, and reads each ID in it. A bare number does not say which layout made it, so all of its
 * readings are guesses: use `decode` where you know the format.
 *
 * @example
 * inspect('ObjectId("56e1fc72e0c917e9c4714161")'); // [{ format: "objectid", time, confidence: "likely", ... }]
 * inspect("175928847299117063").map(({ format }) => format); // ["discord", "twitter", ...]
 */
export function inspect(id: string | bigint | number): Inspection[];
export function inspect(id: string | bigint | number, ...rest: unknown[]): Inspection[] {
  refuseExtra("inspect", rest);
  return inspectWith(id, {});
}

/** With `as`, the readings have no `confidence`. */
export function inspectWith(id: string | bigint | number, options: ReadOptions): Inspection[] {
  const found = readerOf(options).read(textOf(id));
  return found.flatMap((each) => inspectionsOf(each, options.as !== undefined) as Inspection[]);
}

function textOf(id: unknown): string {
  if (typeof id === "string") return id;
  const isWhole = typeof id === "bigint" ? BigInt.asIntN(256, id) === id : Number.isSafeInteger(id);
  if (isWhole) return String(id);
  throw invalidId(id, "an ID", lostDigits(id) ?? "give a string, a bigint of up to 128 bits or a whole number.");
}
