import { isFormatName } from "../formats/names.js";
import { invalidOption } from "../options.js";

/** These exist in every store. Each is a generator of the kind that it names, with the default definition. */
export const BUILT_IN_NAMES = ["snowflake", "sequence"] as const;

export function builtInKind(name: string): (typeof BUILT_IN_NAMES)[number] | undefined {
  return BUILT_IN_NAMES.find((each) => each === name);
}

export function checkName(name: string): void {
  if (typeof name !== "string" || !/^[A-Za-z0-9_.:-]{1,128}$/.test(name)) {
    throw invalidOption(["The name", "name"], name, "use 1 to 128 letters, digits, or any of _ . : -");
  }
  if (isFormatName(name))
    throw invalidOption(["The name", "name"], name, "it is reserved for the format. Choose another.");
}
