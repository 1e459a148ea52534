// A store in a bundle works, or says what to change. Each fix that a message names is then carried out.
import { cpSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, inject, test } from "vitest";
import { ensureInstalled } from "../../scripts/install.js";
import { root } from "../../scripts/stamps.js";
import { temporaryFolder } from "../support/command.js";
import { freePort, HOST } from "../support/servers/base.js";
import { bin, folderIn, output, TOOLS } from "./support/programs.js";

const { examples } = inject("packed");

/** A program that prints its first number, or its error. */
function projectOn(subpath, address) {
  return folderIn(examples, {
    "main.mjs": `
      import { createHapax } from "hapax-id";
      import { ${subpath}Store } from "hapax-id/${subpath}";
      const store = ${subpath}Store("${address}");
      // Hapax would try a server again until its deadline, where the store by itself fails at once.
      const issue = () => createHapax({ store, timeoutMs: 60_000 }).sequence("orders").next();
      store.open(new AbortController().signal).then(issue).then(console.log, (error) => console.log(error.code, error.message)).finally(() => store.close());`,
  });
}

/** Runs out/ of a project where it was built, or else with no node_modules in reach. */
function runBundle(project, file, { isAlone = false, runtime = [process.execPath] } = {}) {
  const cwd = isAlone ? temporaryFolder() : join(project, "out");
  if (isAlone) cpSync(join(project, "out"), cwd, { recursive: true });
  return output(runtime[0], [...runtime.slice(1), file], { cwd });
}

function esbuild(cwd, file, ...flags) {
  const format = file.endsWith(".mjs") ? "esm" : "cjs";
  const args = ["main.mjs", "--bundle", "--platform=node", `--format=${format}`, `--outfile=out/${file}`, ...flags];
  // No recipe installs the Redis driver.
  return output(bin("esbuild"), args, { cwd, env: { NODE_PATH: join(root, "node_modules") } });
}

const LEAVE_OUT_LIBSQL = /^INVALID_OPTION (?!.*npm install).*mark libsql as external.*install it beside the bundle/;

test.each(["main.mjs", "main.cjs"])("SQLite in esbuild's %s", async (file) => {
  const project = projectOn("sqlite", "ids.db");
  await esbuild(project, file);
  const message = await runBundle(project, file, { isAlone: true });
  expect(message).toMatch(LEAVE_OUT_LIBSQL);
  await esbuild(project, file, message.match(/--external:\w+/)[0]);
  expect(await runBundle(project, file)).toBe("1\n");
});

test("SQLite in webpack's bundle needs no setting", async () => {
  const project = projectOn("sqlite", "ids.db");
  const webpack = promisify(createRequire(`${TOOLS}/`)("webpack"));
  const settings = { mode: "production", optimization: { minimize: false }, target: "node", entry: "./main.mjs" };
  const files = { path: join(project, "out"), filename: "main.cjs" };
  const stats = await webpack({ ...settings, context: project, output: files });
  expect([...stats.compilation.errors, ...stats.compilation.warnings]).toEqual([]);
  expect(await runBundle(project, "main.cjs")).toBe("1\n");
  expect(await runBundle(project, "main.cjs", { isAlone: true })).toMatch(LEAVE_OUT_LIBSQL);
});

test("webpack keeps little of the package for uuidv7 alone", async () => {
  const project = folderIn(examples, { "main.mjs": 'import { uuidv7 } from "hapax-id"; console.log(uuidv7());' });
  const webpack = promisify(createRequire(`${TOOLS}/`)("webpack"));
  const files = { path: join(project, "out"), filename: "main.cjs" };
  await webpack({ mode: "production", entry: "./main.mjs", context: project, output: files });
  expect(await runBundle(project, "main.cjs", { isAlone: true })).toMatch(/^[\da-f-]{36}\n$/);
  expect(statSync(join(project, "out/main.cjs")).size).toBeLessThan(8000);
});

test("SQLite in Bun's bundle", async () => {
  const runtimes = join(root, "test/runtimes");
  ensureInstalled(runtimes);
  // Where it finds no node_modules, Bun would fetch what is missing.
  const runtime = [bin("bun", runtimes), "--no-install"];
  const cwd = projectOn("sqlite", "ids.db");
  const build = (...flags) =>
    output(runtime[0], ["build", "main.mjs", "--target=bun", "--outdir=out", ...flags], { cwd });
  await build();
  expect(await runBundle(cwd, "main.js", { runtime, isAlone: true })).toMatch(LEAVE_OUT_LIBSQL);
  await build("--external=libsql");
  expect(await runBundle(cwd, "main.js", { runtime })).toBe("1\n");
});

test.each(["postgres", "mysql", "redis", "mongodb"])("the %s driver in esbuild's ES module", async (subpath) => {
  const project = projectOn(subpath, `${subpath}://${HOST}:${await freePort()}/0`);
  await esbuild(project, "main.mjs");
  const message = await runBundle(project, "main.mjs", { isAlone: true });
  expect(message).toMatch(/^INVALID_OPTION (?!.*npm install).*bundled into an ES module/);
  await esbuild(project, "main.mjs", `--banner:js=${message.match(/--banner:js="(.*)"/)[1]}`);
  // Nothing listens there, which only a driver that has loaded can find out.
  expect(await runBundle(project, "main.mjs", { isAlone: true })).toMatch(/ECONNREFUSED/);
});
