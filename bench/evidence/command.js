// The time and the memory of the command, under a small heap.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { fileURLToPath } from "node:url";

const COMMAND = fileURLToPath(new URL("../../dist/bundled/cli/main.js", import.meta.url));
export const HEAP_MIB = 64;
const TELL_USAGE = `process.on("exit", () => console.error("\\n" + JSON.stringify(process.resourceUsage())));`;

/** Runs `hapax` on a store, with its standard output in a file. */
export async function runCommand(url, args, outputPath) {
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

/** How many records a large store has. */
export function recordsWanted({ quick }) {
  const count = Number(process.env.HAPAX_RECORDS ?? (quick ? 10_000 : 500_000));
  if (!(count >= 10)) throw new Error("HAPAX_RECORDS must be a number of records, at least 10.");
  return count;
}
