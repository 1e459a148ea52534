// npm run bench -- [SUITE...] [--quick] [--write] [--json FILE]
import { readdirSync, writeFileSync } from "node:fs";
import { relative } from "node:path";
import { fileURLToPath } from "node:url";
import { Command } from "commander";
import { ensureInstalled } from "../scripts/install.js";
import "../test/support/disk.js";
import { writePage } from "./harness/page.js";
import { describeMachine, formatMachine, formatRows, formatSummary, formatTable } from "./harness/report.js";
import { runSuite } from "./harness/suite.js";

const pages = fileURLToPath(new URL("results", import.meta.url));
const folder = new URL("suites/", import.meta.url);
const suites = readdirSync(folder)
  .filter((file) => file.endsWith(".js"))
  .map((file) => file.slice(0, -".js".length));

const program = new Command("npm run bench --")
  .argument("[suite...]", `any of ${suites.join(", ")} (default: all but the long ones)`)
  .option("--quick", "short runs, for tuning", false)
  .option("--write", "also write the results into their pages in bench/results", false)
  .option("--json <file>", "also write the results to a file")
  .parse();
const named = program.args;
const { quick, write, json } = program.opts();
for (const name of named) {
  if (!suites.includes(name))
    program.error(`No suite is named "${name}". There are ${suites.join(", ")}.`, { exitCode: 2 });
}

ensureInstalled(fileURLToPath(new URL(".", import.meta.url)));

const machine = describeMachine();
console.log(`${formatMachine(machine)}${quick ? " (quick runs)" : ""}`);

const results = [];
for (const name of named.length > 0 ? named : suites) {
  console.log(`\n${name}`);
  const result = await runSuite(new URL(`${name}.js`, folder), { quick, isNamed: named.length > 0 });
  if (result.rows.length > 0) console.log(formatRows(result.rows));
  for (const table of result.tables) console.log(`${formatTable(table)}\n`);
  for (const note of result.notes) console.log(`  ${note}`);
  if (result.error) {
    console.error(`  Failed: ${result.error}`);
    process.exitCode = 1;
  } else if (write && result.rows.length + result.tables.length > 0) {
    console.log(`  Wrote ${relative(".", writePage(pages, name, result, { machine, quick }))}.`);
  }
  results.push({ suite: name, ...result });
  if (json) writeFileSync(json, `${JSON.stringify({ machine, quick, results }, null, 2)}\n`);
}
console.log(`\n${formatSummary(results)}`);
