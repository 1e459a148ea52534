// What a call gives, checked before any statement runs.
import type { TimeInput } from "../formats/time.js";
import { invalidOption } from "../options.js";
import type { PartValues } from "../patterns/index.js";

export interface IssueOptions {
  /** Whose count it is, such as a shop's ID: 1 to 128 bytes, compared exactly. It is not shown in the number. */
  scope?: string | undefined;
  /** What the number is for, such as a payment's ID: 1 to 255 bytes. One key in one scope gets one number for ever. */
  key?: string | undefined;
  /** The document's time, which decides its period and date. A bare date is in the series' zone. Default: now. */
  time?: TimeInput | undefined;
  /** A value for each named part of the pattern. */
  parts?: PartValues | undefined;
}

export interface Call extends IssueOptions {
  /** Empty if there is none. */
  readonly scope: string;
  readonly nowMs: number;
}

export function readText(what: string, value: unknown, maxBytes: number): string | undefined {
  if (value === undefined) return undefined;
  if (typeof value !== "string") {
    const isNumber = typeof value === "number" || typeof value === "bigint";
    throw invalidOption(what, value, isNumber ? `give it as text: String(${what}).` : "give text, or leave it out.");
  }
  if (value === "" || value.length > maxBytes || new TextEncoder().encode(value).length > maxBytes) {
    throw invalidOption(what, value, `give text of 1 to ${maxBytes} bytes.`);
  }
  // PostgreSQL cannot store the one, and in UTF-8 all of the others would be the same character.
  if (/[\0\p{Cs}]/u.test(value)) throw invalidOption(what, value, "give text with no NUL and no lone surrogate.");
  return value;
}
