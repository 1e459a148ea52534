// The time and the memory of snapshot, recover, status and doctor on PostgreSQL, at two sizes and under a small heap.
// HAPAX_RECORDS sets the larger size; default 500,000.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { query, startPostgres } from "../../test/support/servers/postgres.js";
import { formatCount } from "../harness/report.js";

export const onlyWhenNamed = true;

const COMMAND = fileURLToPath(new URL("../../dist/bundled/cli/main.js", import.meta.url));
const HEAP_MIB = 64;
const TELL_USAGE = `process.on("exit", () => console.error("\\n" + JSON.stringify(process.resourceUsage())));`;

const copies = (key, of) =>
  `INSERT INTO hapax.records SELECT ${key}, value FROM hapax.records, generate_series(1, $1) n WHERE key = '${of}'`;

/** Each makes one generator with the command, and copies its records in SQL. */
const SHAPES = {
  scopes: {
    commands: [
      ["create", "sequence", "a", "--scoped"],
      ["new", "a", "--scope", "0"],
    ],
    fills: [copies("'sequence/a/' || n", "sequence/a/0")],
    status: ["status", "a"],
  },
  names: {
    commands: [
      ["create", "sequence", "a"],
      ["new", "a"],
    ],
    fills: [copies("'def/a' || n", "def/a"), copies("'sequence/a' || n", "sequence/a")],
    status: ["status"],
  },
};

async function run(url, args, outputPath) {
  const output = openSync(outputPath, "w");
  const flags = [
    `--max-old-space-size=${HEAP_MIB}`,
    "--import",
    `data:text/javascript,${encodeURIComponent(TELL_USAGE)}`,
  ];
  const startedAt = performance.now();
  const child = spawn(process.execPath, [...flags, COMMAND, ...args, "--store", url], {
    env: {},
    stdio: ["ignore", output, "pipe"],
  });
  let stderr = "";
  child.stderr.on("data", (chunk) => (stderr += chunk));
  const [code] = await once(child, "close").finally(() => closeSync(output));
  if (code !== 0) throw new Error(`hapax ${args.join(" ")} ended with ${code}: ${stderr}`);
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(stderr.trimEnd().split("\n").at(-1));
  const cpuSeconds = (userCPUTime + systemCPUTime) / 1e6;
  return { seconds: (performance.now() - startedAt) / 1000, cpuSeconds, residentMiB: maxRSS / 1024 };
}

export default async function (bench) {
  const larger = Number(process.env.HAPAX_RECORDS ?? (bench.quick ? 10_000 : 500_000));
  if (!(larger >= 10)) throw new Error("HAPAX_RECORDS must be a number of records, at least 10.");
  const server = await startPostgres();
  const folder = mkdtempSync(join(tmpdir(), "hapax-bench-"));
  bench.defer(() => server.stop());
  bench.defer(() => rmSync(folder, { recursive: true }));
  const [saved, scratch] = [join(folder, "snapshot"), join(folder, "output")];
  const lines = [["Command", "Records", "As", "Seconds", "CPU seconds", "Peak resident MiB"]];
  bench.table(lines);
  for (const [shape, { commands, fills, status }] of Object.entries(SHAPES)) {
    for (const size of [Math.round(larger / 5), larger]) {
      const url = await server.createDatabase();
      for (const args of commands) await run(url, args, scratch);
      for (const fill of fills) await query(url, fill, [Math.round(size / fills.length)]);
      await query(url, "ANALYZE hapax.records");
      const recover = ["recover", "--margin", "1000", "--from", saved, "--apply"];
      for (const args of [["snapshot"], status, ["doctor"], recover]) {
        const { seconds, cpuSeconds, residentMiB } = await run(url, args, args[0] === "snapshot" ? saved : scratch);
        lines.push([
          args[0],
          formatCount(size),
          shape,
          seconds.toFixed(1),
          cpuSeconds.toFixed(1),
          residentMiB.toFixed(0),
        ]);
      }
    }
  }
  bench.note(`Each command has a heap of ${HEAP_MIB} MiB. The recovery is from the snapshot, with --apply.`);
}
