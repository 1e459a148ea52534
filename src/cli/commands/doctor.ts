import type { Command } from "commander";
import { type Check, doctor } from "../../admin/doctor.js";
import { jsonLine, table, UNNAMED_STORE, write, writeLines } from "../output.js";
import { addUrl, withPeers } from "../peers.js";
import { addReportFlags, type ReportFlags, withStore } from "../store.js";

export function register(program: Command): void {
  const command = program
    .command("doctor")
    .description("check the store: reachability, rights, durability, restores, clock skew, room left and overlap")
    .option("--peer <url>", "another site, to compare shares and definitions with; may be repeated", addUrl);
  addReportFlags(command)
    .addHelpText(
      "after",
      "\nIt exits with 1 on a finding that is not acknowledged, and with 3 if the store cannot be reached.",
    )
    .action(async (flags: ReportFlags & { peer?: string[] }) => {
      const { store, checks: found } = await withStore(
        { ...flags, ifMissing: "fail" },
        ({ records }, show) => withPeers(flags.peer, (peers) => doctor(records, show, peers)),
        "store-changed",
      );
      const checks = found.map((check) => ({ ...check, fix: check.fix?.replace("`workers`", "--workers") }));
      const failed = checks.filter(({ ok }) => !ok);
      if (failed.length > 0) process.exitCode = failed.some(({ check }) => check === "reachability") ? 3 : 1;
      if (flags.json) await write(jsonLine({ ok: failed.length === 0, store, checks }));
      else await writeLines([`Store: ${store ?? UNNAMED_STORE}`, "", ...table(checks.flatMap(rowsOf))]);
    });
}

function rowsOf({ check, ok, note, name, acknowledged, message, fix }: Check): string[][] {
  if (acknowledged) return [["known", check, `${message} (acknowledged: ${name})`]];
  const lines = [message, fix ? `Fix: ${fix}` : [], name ? `To live with it: --acknowledge ${name}` : []];
  const [first = "", ...rest] = lines.flat().join("\n").split("\n");
  return [[note ? "note" : ok ? "ok" : "FINDING", check, first], ...rest.map((line) => ["", "", line])];
}
