// Writes dist/. CONTRIBUTING.md says what each of its folders is for.
import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bundleConsole } from "./bundle-console.js";
import { bundlePackage } from "./bundle-package.js";
import { BUILD_STAMP, root, sourceHash } from "./stamps.js";

const dist = (path) => join(root, "dist", path);

const hash = sourceHash();
rmSync(dist(""), { recursive: true, force: true });
// Standard output belongs to the command that `npm start` runs next.
const tsc = spawnSync(process.execPath, ["node_modules/typescript/bin/tsc"], { cwd: root, stdio: ["ignore", 2, 2] });
if (tsc.status !== 0) process.exit(1);

// As CommonJS, one file serves both `import` and `require`.
const files = JSON.stringify(await bundleConsole());
writeFileSync(dist("console.cjs"), `exports.FILES = ${files};\n`);
writeFileSync(dist("esm/server/http/routes/console-files.js"), `export const FILES = ${files};\n`);

await bundlePackage();
// TypeScript reads the same declarations as either kind of module, by the package.json above them.
const isDeclared = (path) => !path.endsWith(".js") && path !== dist("esm/cli");
for (const folder of ["bundled", "cjs"]) cpSync(dist("esm"), dist(folder), { recursive: true, filter: isDeclared });
writeFileSync(dist("cjs/package.json"), '{ "type": "commonjs", "sideEffects": false }\n');
chmodSync(dist("bundled/cli/main.js"), 0o755);
writeFileSync(BUILD_STAMP, hash);
