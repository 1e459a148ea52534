// The time and the memory of snapshot, recover, status and doctor on PostgreSQL, at two sizes and under a small heap.
// HAPAX_RECORDS sets the larger size; default 500,000.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { query, startPostgres } from "../../test/support/servers/postgres.js";
import { HEAP_MIB, recordsWanted, runCommand } from "../evidence/command.js";
import { formatCount } from "../harness/report.js";

export const onlyWhenNamed = true;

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

export default async function (bench) {
  const larger = recordsWanted(bench);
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
      for (const args of commands) await runCommand(url, args, scratch);
      for (const fill of fills) await query(url, fill, [Math.round(size / fills.length)]);
      await query(url, "ANALYZE hapax.records");
      const recover = ["recover", "--margin", "1000", "--scope-margin", "1000", "--from", saved, "--apply"];
      for (const args of [["snapshot"], status, ["doctor"], recover]) {
        const { seconds, cpuSeconds, residentMiB } = await runCommand(
          url,
          args,
          args[0] === "snapshot" ? saved : scratch,
        );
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
