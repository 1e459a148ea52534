// Joins the modules into a few files, since Node spends far more on finding a module than on reading it.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { build } from "rolldown";
import { root } from "./stamps.js";

/** The root imports it, so as a dependency it would cost more files than all of Hapax. */
const INLINED = "@noble/hashes";

/** Every file that may load it lies two folders below dist/. */
const CONSOLE = { id: "../../console.cjs", external: true };

const STORE_HELPER = /[\\/]src[\\/]stores[\\/](?:shared[\\/]|counters[\\/](?:blocks|max-id)\.ts)/;

/**
 * In order of priority. Each also takes what its modules import, unless an earlier one has. The first two are all that
 * the root import loads, so they take only the modules that it uses.
 */
const CHUNKS = {
  // Apart from the generators, whose `import()` would put webpack's loader in a bundle that only makes UUIDs.
  // No bundler drops any of CommonJS, so there they are one file.
  formats: (file, ofRoot, format) => format === "esm" && ofRoot.has(file) && /[\\/]src[\\/]formats[\\/]/.test(file),
  core: (file, ofRoot) => ofRoot.has(file),
  // What needs Node stays out, or every store would need it.
  stores: (file) => STORE_HELPER.test(file) && !readFileSync(file, "utf8").includes('"node:'),
  // A cold start on a serverless host pays for each file.
  postgres: (file) => /[\\/]src[\\/]stores[\\/](?:postgres[\\/]|counters[\\/]postgres-)/.test(file),
};

const { exports } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const SUBPATHS = Object.values(exports).flatMap((entry) => entry.require?.match(/(?<=cjs\/).*(?=\.js$)/) ?? []);
/** Each subcommand keeps its file, which the command loads by name. */
const COMMANDS = readdirSync(join(root, "src/cli/commands")).map((file) => `cli/commands/${file.slice(0, -3)}`);

const INPUT = {
  cwd: root,
  platform: "neutral",
  external: (id) => !/^(\.|src\/)/.test(id) && !isAbsolute(id) && !id.startsWith(INLINED),
  preserveEntrySignatures: "strict",
  plugins: [
    { name: "console", resolveId: (id) => (id === "./console-files.js" ? CONSOLE : null) },
    { name: "plain-exports", generateBundle: (_, files) => Object.values(files).forEach(usePlainExports) },
  ],
  makeAbsoluteExternalsRelative: false,
};

const GETTER =
  /^Object\.defineProperty\(exports, "([\w$]+)", \{\s+enumerable: true,\s+get: function\(\) \{\s+return ([\w$]+);\s+\}\s+\}\);$/gm;

/** Rolldown gives each export of a CommonJS chunk a getter, which only one that is assigned again needs. */
function usePlainExports(chunk) {
  const variables = new Set(chunk.code.match(/(?<=^let )[\w$]+/gm));
  const plain = (getter, name, local) => (variables.has(local) ? getter : `exports.${name} = ${local};`);
  chunk.code = chunk.code.replace(GETTER, plain);
}

/** The modules that have any code left when the root import is bundled alone. */
async function modulesOfRoot() {
  const { output } = await build({ ...INPUT, input: "src/index.ts", write: false });
  const { modules } = output.find((chunk) => chunk.isEntry);
  return new Set(Object.keys(modules).filter((file) => modules[file].renderedLength > 0));
}

async function bundle(format, folder, entries, ofRoot) {
  await build({
    ...INPUT,
    input: Object.fromEntries(entries.map((path) => [path, `src/${path}.ts`])),
    output: {
      format,
      dir: join(root, folder),
      chunkFileNames: "chunks/[name].js",
      codeSplitting: {
        groups: Object.entries(CHUNKS).map(([name, test], index) => ({
          name,
          test: (file) => test(file, ofRoot, format),
          priority: 100 - index,
        })),
      },
      // An import costs by the byte, and the declarations have these comments.
      comments: { jsdoc: false },
      minifyInternalExports: false,
      strict: true,
      esModule: true,
      // Jest cannot run `import()` without a flag.
      dynamicImportInCjs: false,
    },
  });
}

/** Writes ES modules and the command to dist/bundled, and CommonJS to dist/cjs. */
export async function bundlePackage() {
  const ofRoot = await modulesOfRoot();
  await bundle("esm", "dist/bundled", [...SUBPATHS, "cli/main", ...COMMANDS], ofRoot);
  await bundle("cjs", "dist/cjs", SUBPATHS, ofRoot);
  const licence = readFileSync(join(root, "node_modules", INLINED, "LICENSE"), "utf8");
  writeFileSync(join(root, "dist/licenses.txt"), `These builds hold parts of ${INLINED}.\n\n${licence}`);
}
