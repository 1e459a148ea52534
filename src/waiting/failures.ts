import { HapaxError } from "../errors.js";
import { messageOf, printable, withoutUrlSecrets } from "../text.js";

/** Anything thrown on the way to a store or a counter, as the error that callers get. */
export function asHapaxError(error: unknown, role = "store"): HapaxError {
  if (error instanceof HapaxError) return error;
  const reason = printable(withoutUrlSecrets(messageOf(error))).replace(/\.$/, "");
  return new HapaxError("STORE_UNAVAILABLE", `The ${role} failed: ${reason}. Check that it is up and in reach.`, {
    cause: error,
  });
}

export function closedError(): HapaxError {
  return new HapaxError("CLOSED", "This Hapax is closed. Call close() last, or create another.");
}
