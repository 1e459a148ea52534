// What a caller passes to `next` and its kin. They are bound and get passed on alone, so that may be anything.
import { HapaxError } from "../../errors.js";
import { invalidOption } from "../../options.js";
import { show } from "../../text.js";

export interface CallOptions {
  /** Ends the wait. The call then rejects with the signal's reason. */
  signal?: AbortSignal;
}

/** The type of an ID for each value of the option `as`. */
export interface IdTypes {
  string: string;
  bigint: bigint;
  number: number;
  text: string;
}

/** The most that one `take` returns. */
export const MAX_TAKE = 10_000_000;

export function checkCount(count: number, max = MAX_TAKE): void {
  if (!Number.isInteger(count) || count < 1 || count > max) {
    throw invalidOption("The count", count, `give a whole number from 1 to ${max}.`);
  }
}

/**
 * The options of one call, which takes `signal` and those named in `own`. An object of a class, such as Request, belongs
 * to whoever passed the function on. `index` is the argument after the options, which only `map` and its kin give.
 */
export function readCall<Options extends CallOptions>(
  name: string,
  own: readonly string[],
  given: Options | undefined,
  index?: unknown,
): Partial<Options> {
  // A number is an index too, from such as lodash's `times`.
  if (given === undefined || given === null || typeof given === "number") return {};
  if (typeof index === "number") {
    const { signal, parts, scope, time } = given as Record<string, unknown>;
    return { signal, parts, scope, time } as never;
  }
  // Not its value, which may be a customer's.
  if (typeof given !== "object") throw refuse(name, own, `was given a ${typeof given} in place of its options`);
  if (typeof (given as Partial<AbortSignal>).throwIfAborted === "function")
    throw refuse(name, own, "was given a bare signal");
  for (const key in given) {
    // This is a hot path, and most calls have no other key, so they skip the slower checks.
    if (key === own[0] || key === "signal" || own.includes(key)) continue;
    if (isPassedOn(given)) break;
    if (given[key] !== undefined) throw refuse(name, own, `has no option ${show(key)}`);
  }
  return given;
}

/** Whether the argument may be a row or a request, whose `scope` or `time` is its own affair. */
export function isPassedOn(given: unknown, index?: unknown): boolean {
  return typeof index === "number" || Object.getPrototypeOf(Object.getPrototypeOf(given) ?? Object.prototype) !== null;
}

function refuse(name: string, own: readonly string[], what: string): HapaxError {
  const options = [...own, "signal"].join(", ");
  return new HapaxError("INVALID_OPTION", `A call of ${show(name)} ${what}. It takes only { ${options} }.`);
}
