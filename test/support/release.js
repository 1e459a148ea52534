// The released 0.2.0, built from this repository's history with its own lockfile and its own build script.
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readlinkSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const COMMIT = "a8697d6223e8fc379aa2b3f609d684586df3e6ea";
const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const CACHE = join(ROOT, ".cache/releases");
const FOLDER = join(CACHE, COMMIT);
const LOCK = `${FOLDER}.builder`;

/** The timeout for a hook that may be the first to call `release()`. */
export const BUILD_TIMEOUT_MS = 600_000;

/**
 * Builds 0.2.0 unless it is cached, and gives:
 *
 * - `root`, its folder, which `hapax`, `startHapax`, `startScript`, `runScript` and `race.add` take as an option;
 * - `require`, as in `require("hapax-id/postgres")`. Its SQLite is a second copy of that library, whose locks do not
 *   keep out the first in one process.
 */
export async function release() {
  mkdirSync(CACHE, { recursive: true });
  while (!existsSync(FOLDER)) {
    if (!takeLock()) await sleep(250);
    else await build().finally(() => rmSync(LOCK, { force: true }));
  }
  return { root: FOLDER, require: createRequire(join(FOLDER, "package.json")) };
}

/** The lock only saves work: a build appears whole, by a rename. It is a link to the builder's pid. */
function takeLock() {
  try {
    symlinkSync(String(process.pid), LOCK);
    return true;
  } catch (error) {
    if (error.code !== "EEXIST") throw error;
  }
  try {
    process.kill(Number(readlinkSync(LOCK)), 0);
  } catch (error) {
    if (error.code !== "ENOENT") rmSync(LOCK, { force: true });
  }
  return false;
}

async function build() {
  if (existsSync(FOLDER)) return;
  const draft = mkdtempSync(`${FOLDER}.draft-`);
  // `npm test` exports settings that would point a nested npm at this checkout.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_.*prefix$/.test(name)));
  env.NODE_EXTRA_CA_CERTS ||= env.CERTS_FOR_NPM;
  const run = (cwd, program, ...args) => promisify(execFile)(program, args, { cwd, env });
  try {
    await run(ROOT, "git", "archive", "--output", join(draft, "source.tar"), COMMIT).catch((cause) => {
      throw new Error(`This checkout lacks commit ${COMMIT}. In a shallow clone, run: git fetch --unshallow`, {
        cause,
      });
    });
    await run(draft, "tar", "-xf", "source.tar");
    await run(draft, "npm", "ci", "--include=dev", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund");
    await run(draft, process.execPath, "scripts/build.js");
    if (!existsSync(FOLDER)) renameSync(draft, FOLDER);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}
