import { HapaxError } from "../../errors.js";
import { invalidOption } from "../../options.js";
import { show } from "../../text.js";

/**
 * A URL or a driver's options, as options. `known` are all that the driver has, its URL first. On the application's pool
 * a rollback would undo a reservation, and a busy pool would starve it.
 */
export function toDriverOptions<Options extends object>(
  given: string | Options,
  driver: string,
  known: string[],
): Options {
  if (typeof given === "string") return { [known[0] as string]: given } as Options;
  if (given === undefined) {
    throw invalidOption("The database's URL", given, "give a URL. If it comes from an environment variable, set that.");
  }
  const isObject = typeof given === "object" && given !== null && !Array.isArray(given) && !(given instanceof URL);
  if (!isObject || "query" in given || "sendCommand" in given) {
    const fix = `give a URL as text, or options for the package ${driver}. Hapax takes no client or pool: it opens its own connections.`;
    throw invalidOption("The database's URL", given, fix);
  }
  checkDriverNames(given, driver, known);
  return given;
}

/** A driver passes over a name that it does not know, and may then reach other records, or go without TLS. */
export function checkDriverNames(given: object, driver: string, known: string[]): void {
  for (const [name, value] of Object.entries(given)) {
    if (value === undefined || known.includes(name)) continue;
    const hint = `It goes by ${known.slice(0, 6).join(", ")} and more, and Hapax's own options go in the second argument.`;
    const problem = `Hapax does not know ${show(name)} as an option of the package ${driver}.`;
    throw new HapaxError(
      "INVALID_OPTION",
      `${problem} ${hint} Leave this one out, unless the place or TLS depends on it.`,
    );
  }
}

export function checkSocketPath(what: string, path: unknown): void {
  // A backslash starts a named pipe of Windows, and NUL an abstract socket of Linux.
  if (path === undefined || path === null || /^[/\\\0]/.test(String(path))) return;
  throw invalidOption(what, path, "give an absolute path, which does not depend on the working directory.");
}
