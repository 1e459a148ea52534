import { join } from "node:path";
import { fileURLToPath } from "node:url";

/**
 * The built command. Given a package's `root`, it is the one of separate modules there, which 0.2.0 has too, and which
 * a preloaded module can change.
 */
export function commandIn(root) {
  if (root) return join(root, "dist/esm/cli/main.js");
  return fileURLToPath(new URL("../../dist/bundled/cli/main.js", import.meta.url));
}
