import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BUILT = join(ROOT, "dist/esm");

const MODULES = [
  ...["registry", "hapax", "../records/stripes", "kinds/code/cipher"].map((name) => `issuing/${name}.js`),
  ...["retire", "replace", "move", "witness"].map((name) => `admin/${name}.js`),
];

/** The production code that a run needs: as built, from the source, or from a copy. */
export async function loadCore(directory = BUILT) {
  const load = (name) => import(pathToFileURL(join(directory, name)).href);
  const core = Object.assign({}, ...(await Promise.all(MODULES.map(load))));
  // The first code loads its cipher from disk, which takes real time.
  await core.loadPackages();
  return core;
}
