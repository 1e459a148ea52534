import { checkOptionNames } from "../options.js";
import type { Store } from "../records/store.js";
import type { RiskOption } from "./shared/durability.js";
import type { PrefixOption } from "./shared/prefix.js";
import { storeOnFile } from "./sqlite/store.js";

/**
 * Keeps records in a file, which it creates with its folder on first use. Any number of processes on one machine may
 * share it. Two files are two ID spaces, so give an absolute path, and mount the same folder in every container.
 *
 * @example
 * const hapax = createHapax({ store: sqliteStore("/var/lib/shop/ids.db") });
 */
export function sqliteStore(path: string, options: PrefixOption & RiskOption = {}): Store {
  checkOptionNames("sqliteStore", options, ["prefix", "acceptRisk"]);
  return storeOnFile(path, { ...options, mayCreate: true });
}
