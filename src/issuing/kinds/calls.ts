// What a caller passes to `next` and its kin. They are bound and get passed on alone, so that may be anything.
import { HapaxError } from "../../errors.js";
import { warn } from "../../events.js";
import { invalidOption } from "../../options.js";
import { editDistance, show } from "../../text.js";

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

/** Options of calls, whose slips are refused too. */
const CALL_OPTIONS = ["signal", "scope", "parts", "fields", "key"];
/** Options of declarations and of other calls, and what people expect those of calls to be named. */
const OTHER_OPTIONS =
  /^(as|count|time(stamp)?|date|start|step|max|order|layout|epoch|worker|pattern|prefix|size|timezone|timeout(ms)?|idempotencykey|abortsignal|(scope|tenant|shard)(id)?)$/;

let hasWarned = false;

/**
 * The options of one call, which takes `signal` and those named in `own`. A key that looks like an option and is not
 * one is refused. Other keys, and objects of a class such as Request, belong to whoever passed the function on.
 * `index` is the argument after the options, which only `map` and its kin give.
 */
export function readCall<Options extends CallOptions>(
  name: string,
  own: readonly string[],
  given: Options | undefined,
  index?: unknown,
): Partial<Options> {
  if (given === undefined || given === null) return {};
  if (typeof index === "number") {
    const { signal, parts, scope, time } = given as Record<string, unknown>;
    return { signal, parts, scope, time } as never;
  }
  if (typeof given !== "object" || typeof (given as Partial<AbortSignal>).throwIfAborted === "function") {
    if (typeof given !== "number") warnOfArgument(name, given);
    return {};
  }
  for (const key in given) {
    // This is a hot path, and most calls have no other key, so they skip the slower checks.
    if (key === own[0] || key === "signal" || own.includes(key)) continue;
    if (isPassedOn(given)) break;
    if (given[key] === undefined || !looksLikeOption(key)) continue;
    const fix = `It takes only ${[...own, "signal"].join(", ")}.`;
    throw new HapaxError("INVALID_OPTION", `A call of ${show(name)} has no option ${show(key)}. ${fix}`);
  }
  return given;
}

/** Whether the argument may be a row or a request, whose `scope` or `time` is its own affair. */
export function isPassedOn(given: unknown, index?: unknown): boolean {
  return typeof index === "number" || Object.getPrototypeOf(Object.getPrototypeOf(given) ?? Object.prototype) !== null;
}

function looksLikeOption(key: string): boolean {
  const word = key.toLowerCase().replace(/[_-]/g, "");
  const isNear = (option: string): boolean =>
    word.length > 3
      ? editDistance(word, option) <= 1 || [...word].sort().join() === [...option].sort().join()
      : word === option;
  return OTHER_OPTIONS.test(word) || CALL_OPTIONS.some(isNear);
}

/** Not its value, which may be a customer's. */
function warnOfArgument(name: string, given: unknown): void {
  if (hasWarned) return;
  hasWarned = true;
  const what = typeof given === "object" ? "a bare signal" : typeof given === "string" ? "text" : `a ${typeof given}`;
  warn(`A call of ${show(name)} was given ${what}, which has no effect. Options go in an object, as in { signal }.`);
}
