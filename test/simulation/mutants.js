// Shows that the simulator can fail: it breaks one rule at a time, in a copy of the built code.
// npm run simulate:mutants            every mutation, with the seed that catches it
// npm run simulate:mutants -- NAME    one mutation, with the trace of that seed; several, without
import { mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { BUILT, loadCore, ROOT } from "./core.js";
import { MUTATIONS } from "./mutations.js";
import { traceOf } from "./report.js";
import { simulate } from "./run.js";
import { scenarioOf } from "./scenario.js";

const LAST_SEED = 50_000;
/** A mutant that needs more runs than this is too slow to keep: give it a narrower group. */
const MAX_RUNS = 600;

const RELATIVE_IMPORT = /(?<=from "|import\(")\.[^"]+/g;

/** A module is loaded only once. So a mutant has copies of its file and of those that lead to it, and shares the rest. */
function loadMutant(scratch, { name, file, from, to }) {
  const mutated = join(BUILT, file);
  const pieces = readFileSync(mutated, "utf8").split(from);
  if (pieces.length !== 2) throw new Error(`${from} occurs ${pieces.length - 1} times in ${file}. Mend mutations.js.`);
  const standIns = new Map();
  const standIn = (path) => {
    if (standIns.has(path)) return standIns.get(path);
    let isChanged = path === mutated;
    const text = (isChanged ? pieces.join(to) : readFileSync(path, "utf8")).replace(RELATIVE_IMPORT, (specifier) => {
      const imported = join(dirname(path), specifier);
      isChanged ||= standIn(imported) !== imported;
      return pathToFileURL(standIn(imported)).href;
    });
    const own = isChanged ? join(scratch, `${name}-${standIns.size}-${basename(path)}`) : path;
    if (isChanged) writeFileSync(own, text);
    standIns.set(path, own);
    return own;
  };
  return loadCore(BUILT, standIn);
}

async function hunt(mutant, original, { suits, rule }) {
  for (let seed = 1, runs = 0; seed <= LAST_SEED && runs < MAX_RUNS; seed++) {
    if (!suits(scenarioOf(seed).scenario)) continue;
    runs++;
    const run = await simulate(mutant, seed);
    const violation = run.violations.find((each) => each.rule === rule);
    if (!violation) continue;
    const { violations } = await simulate(original, seed);
    if (violations.length > 0) throw new Error(`seed ${seed} fails without it too: npm run simulate -- --seed ${seed}`);
    return { ...run, violation, runs };
  }
  throw new Error(`it survived its seeds, where "${rule}" should have caught it.`);
}

const wanted = process.argv.slice(2);
const mutations = MUTATIONS.filter(({ name }) => wanted.length === 0 || wanted.includes(name));
const unknown = wanted.find((each) => !mutations.some(({ name }) => name === each));
if (unknown !== undefined) {
  console.error(`No mutation is named "${unknown}". Choose from: ${MUTATIONS.map(({ name }) => name).join(", ")}.`);
  process.exit(2);
}

const original = await loadCore();
const scratch = mkdtempSync(join(tmpdir(), "hapax-mutants-"));
let caught = 0;
try {
  symlinkSync(join(ROOT, "node_modules"), join(scratch, "node_modules"), "junction");
  writeFileSync(join(scratch, "package.json"), '{ "type": "module" }');
  for (const mutation of mutations) {
    try {
      const { violation, runs, ...run } = await hunt(await loadMutant(scratch, mutation), original, mutation);
      if (wanted.length === 1) console.log(traceOf(run));
      console.log(
        `caught  ${mutation.name}, by seed ${run.seed}, in run ${runs}\n        ${violation.rule}: ${violation.problem}`,
      );
      caught++;
    } catch (error) {
      console.log(`FAILED  ${mutation.name}: ${error.message}`);
    }
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
console.log(`${caught} of ${mutations.length} caught.`);
if (wanted.length !== 1) console.log("For the trace of one: npm run simulate:mutants -- NAME");
process.exitCode = caught === mutations.length ? 0 : 1;
