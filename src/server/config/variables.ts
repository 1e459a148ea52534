import { HapaxError } from "../../errors.js";
import { isNear, printable } from "../../text.js";

export type Variables = Readonly<Record<string, string | undefined>>;

/**
 * Refuses a variable that was likely meant as one of `spellings`. Call it only for a setting that has no value, since
 * `--store $HAPAX_STORE_URL` is a fine use of such a name.
 */
export function refuseNearVariables(variables: Variables, spellings: readonly string[], fix: string): void {
  for (const [name, value] of Object.entries(variables)) {
    // Kubernetes sets variables to such URLs, and names them after its Services.
    if (!value || value.startsWith("tcp://")) continue;
    const stem = name.replace(/_(URL|URI|DSN|FILE|PATH)$/i, "");
    if (!spellings.some((own) => isNear(stem, own))) continue;
    throw new HapaxError("INVALID_OPTION", `${printable(name)} is set, and Hapax does not read it. ${fix}`);
  }
}
