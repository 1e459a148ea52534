// Hashes that tell whether node_modules and dist still match the files they were made from.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));
export const BUILD_STAMP = join(root, "dist/.source-hash");

export function hashOf(paths) {
  const hash = createHash("sha256");
  for (const path of paths) {
    if (statSync(path).isFile()) hash.update(path.slice(root.length)).update(readFileSync(path));
  }
  return hash.digest("hex");
}

export function sourceHash() {
  const filesIn = (folder) => readdirSync(join(root, folder), { recursive: true }).map((path) => join(folder, path));
  const paths = [...filesIn("src"), ...filesIn("scripts"), "package.json", "tsconfig.json"];
  return hashOf(paths.sort().map((path) => join(root, path)));
}

export function isStamped(stamp, hash) {
  return existsSync(stamp) && readFileSync(stamp, "utf8") === hash;
}
