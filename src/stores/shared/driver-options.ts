import { HapaxError } from "../../errors.js";
import { invalidOption } from "../../options.js";
import { show } from "../../text.js";
import { plainWord } from "./parameters.js";

/** As plain words, the names by which Hapax or some driver is told where the records are. */
const PLACES =
  /^((key)?prefix|acceptrisk|schema|ur[il]|connectionstring|host(name|addr)?|port|path|socket(path)?|user(name)?|database|db(name)?|service|sentinels)$/;

/**
 * A URL or a driver's options, as options. `places` are those by which this driver finds the records, its URL first.
 * On the application's pool a rollback would undo a reservation, and a busy pool would starve it.
 */
export function toDriverOptions<Options extends object>(
  given: string | Options,
  driver: string,
  places: string[],
): Options {
  if (typeof given === "string") return { [places[0] as string]: given } as Options;
  if (given === undefined) {
    throw invalidOption("The database's URL", given, "give a URL. If it comes from an environment variable, set that.");
  }
  const isObject = typeof given === "object" && given !== null && !Array.isArray(given) && !(given instanceof URL);
  if (!isObject || "query" in given || "sendCommand" in given) {
    const fix = `give a URL as text, or options for the package ${driver}. Hapax takes no client or pool: it opens its own connections.`;
    throw invalidOption("The database's URL", given, fix);
  }
  for (const [name, value] of Object.entries(given)) {
    if (value === undefined || !PLACES.test(plainWord(name)) || places.includes(name)) continue;
    const fix = `It goes by ${places.join(", ")}, and Hapax's own options go in the second argument.`;
    throw new HapaxError("INVALID_OPTION", `The package ${driver} would ignore ${show(name)}. ${fix}`);
  }
  return given;
}

/** An unset variable makes "" or NaN, which a driver replaces with its default in silence. */
export function refuseBlanks(options: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(options)) {
    if (value === "" || Number.isNaN(value)) throw invalidOption(name, value, "give it a value, or leave it out.");
  }
}

export function checkSocketPath(what: string, path: unknown): void {
  // A backslash starts a named pipe of Windows, and NUL an abstract socket of Linux.
  if (path === undefined || path === null || /^[/\\\0]/.test(String(path))) return;
  throw invalidOption(what, path, "give an absolute path, which does not depend on the working directory.");
}
