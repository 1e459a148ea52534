import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BUILT = join(ROOT, "dist/esm");

const MODULES = [
  ...[
    "issuing/registry",
    "issuing/hapax",
    "issuing/kinds/code/cipher",
    "issuing/kinds/snowflake/grant",
    "records/stripes",
  ],
  ...["retire", "replace", "move", "witness", "accept", "recover"].map((name) => `admin/${name}`),
  ...["admin/raise", "admin/split", "admin/scopes/retire", "admin/scopes/move"],
];

/** The production code that a run needs, as built or from the source. `standIn` may give another file for a module. */
export async function loadCore(directory = BUILT, standIn = (path) => path) {
  const load = (name) => import(pathToFileURL(standIn(join(directory, `${name}.js`))).href);
  const core = Object.assign({}, ...(await Promise.all(MODULES.map(load))));
  // The first code loads its cipher from disk, which takes real time.
  await core.loadPackages();
  return core;
}
