// Checks on what callers pass. Each refusal names the value and what would do.
import { HapaxError } from "./errors.js";
import { show, suggest } from "./text.js";

/** A whole number in any exact form. A `number` above 2^53 - 1 has already lost digits, and is refused. */
export type BigInput = number | bigint | string;

/** What is refused: an option's name, words for what is no option, or both. */
export type What = string | readonly [words: string, option: string];

export function invalidOption(what: What, value: unknown, fix: string): HapaxError {
  const [words, option] = typeof what === "string" ? [what, /^\w\S*$/.test(what) ? what : undefined] : what;
  return new HapaxError("INVALID_OPTION", `${words} is ${show(value)}: ${fix}`, { option, fix });
}

/**
 * @param what What it should have been, such as "a ULID".
 * @param option `check`, if nothing but its check is wrong.
 */
export function invalidId(id: unknown, what: string, fix: string, option?: "check"): HapaxError {
  return new HapaxError("INVALID_ID", `${show(id)} is not ${what}: ${fix}`, { option });
}

/** For wrong usage that is not one option's value. */
export function refusal(message: string): HapaxError {
  return new HapaxError("INVALID_OPTION", message);
}

export function toBigInt(what: What, value: unknown, min: bigint, max: bigint): bigint {
  if (Number.isInteger(value) && !Number.isSafeInteger(value) && max > Number.MAX_SAFE_INTEGER) {
    throw invalidOption(what, value, "a number above 2^53 - 1 has lost digits. Give it as a string or a bigint.");
  }
  const isWhole =
    typeof value === "bigint" ||
    Number.isSafeInteger(value) ||
    (typeof value === "string" && /^-?\d{1,80}$/.test(value));
  const whole = isWhole ? BigInt(value as BigInput) : undefined;
  if (whole === undefined || whole < min || whole > max) {
    throw invalidOption(what, value, `give a whole number from ${min} to ${max}.`);
  }
  return whole;
}

/** Decimal text is accepted, since such values often come from the environment. */
export function toInteger(what: What, value: unknown, min: number, max: number): number {
  if (typeof value === "number" && Number.isInteger(value) && value >= min && value <= max) return value;
  return Number(toBigInt(what, value, BigInt(min), BigInt(max)));
}

export function toChoice<const Choice extends string>(what: What, value: unknown, choices: readonly Choice[]): Choice {
  if (choices.includes(value as Choice)) return value as Choice;
  const hint = typeof value === "string" ? suggest(value, choices) : "";
  throw invalidOption(what, value, `choose one of ${choices.join(", ")}.${hint}`);
}

/** A mistyped option would otherwise fall back to its default in silence. */
export function checkOptionNames(what: string, options: unknown, known: readonly string[]): void {
  if (typeof options !== "object" || options === null || Array.isArray(options)) {
    throw invalidOption(`The options argument of ${what}`, options, `give an object with any of ${known.join(", ")}.`);
  }
  for (const name of Object.keys(options)) {
    if (known.includes(name)) continue;
    const hint = suggest(name, known) || ` Its options are ${known.join(", ")}.`;
    throw new HapaxError("INVALID_OPTION", `${what} has no option ${show(name)}.${hint}`);
  }
}

/** Each may be left out. The text "false" would count as a yes. */
export function checkTypes(type: "boolean" | "function", options: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined || typeof value === type) continue;
    throw invalidOption(name, value, type === "boolean" ? "give true or false." : "give a function.");
  }
}
