// npm run test:runtimes: packs the package, installs it in an empty project, and runs checks.js on each runtime.
// Names after -- choose some of them.
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ensureInstalled } from "../../scripts/install.js";
import { root } from "../../scripts/stamps.js";
import "../support/disk.js";
import { skipReason } from "../support/servers/base.js";
import { folder, RUNTIMES, run } from "./runtimes.js";

function installPackage(project) {
  const [{ filename }] = JSON.parse(
    run("npm", ["pack", "--json", "--ignore-scripts", "--pack-destination", project], root),
  );
  writeFileSync(join(project, "package.json"), '{ "private": true, "type": "module" }\n');
  run("npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", `./${filename}`], project);
  copyFileSync(join(folder, "checks.js"), join(project, "checks.js"));
}

async function tryRuntime({ name, find, hint, check }, project) {
  try {
    const program = find();
    const reason = skipReason(name, program);
    if (reason) return { state: "skipped", lines: [`${reason}: ${hint}`] };
    const { version, passed, failures } = await check(program, project);
    const counts = `${passed} of ${passed + failures.length} checks on ${version}`;
    return { state: passed > 0 && failures.length === 0 ? "passed" : "failed", lines: [counts, ...failures] };
  } catch (error) {
    return { state: "failed", lines: error.message.trim().split("\n") };
  }
}

const wanted = process.argv.slice(2);
ensureInstalled(folder);
const project = mkdtempSync(join(tmpdir(), "hapax-runtimes-"));
const totals = { passed: 0, failed: 0, skipped: 0 };
try {
  installPackage(project);
  for (const runtime of RUNTIMES.filter(({ name }) => wanted.length === 0 || wanted.includes(name))) {
    const { state, lines } = await tryRuntime(runtime, project);
    totals[state]++;
    console.log(`${runtime.name.padEnd(9)} ${state.padEnd(8)} ${lines.join("\n    ")}`);
  }
} finally {
  rmSync(project, { recursive: true, force: true });
}
console.log(`Runtimes: ${totals.passed} passed, ${totals.failed} failed, ${totals.skipped} skipped`);
if (totals.failed > 0 || totals.passed === 0) process.exitCode = 1;
