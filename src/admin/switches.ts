import { invalidOption } from "../options.js";

/** The text "false" would count as a yes. */
export function checkSwitches(switches: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(switches)) {
    if (value !== undefined && typeof value !== "boolean")
      throw invalidOption(`\`${name}\``, value, "give true or false.");
  }
}
