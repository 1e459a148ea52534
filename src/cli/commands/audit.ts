import type { Command } from "commander";
import { HapaxError } from "../../errors.js";
import { type AuditOptions, audit, listSeries } from "../../gapless/audit.js";
import { Connection } from "../../gapless/connection.js";
import { show, suggest } from "../../text.js";
import { withDatabase } from "../database.js";
import { jsonLine, say, write, writeLines } from "../output.js";
import { chosenStoreUrl } from "../store.js";

interface Flags extends AuditOptions {
  database?: string;
  store?: string;
  json?: boolean;
}

function urlOf(database: string | undefined, store: string | undefined): string {
  const url = database ?? chosenStoreUrl({ store });
  if (url !== undefined && (store === undefined || store === url)) return url;
  throw new HapaxError("INVALID_OPTION", "Name the application's database once, with --database or --store.");
}

export function register(program: Command): void {
  program
    .command("audit")
    .description("compare a table with the ledger of a gapless series")
    .argument("<name>", "the series")
    .option("--database <url>", "the application's database: postgres://, mysql:// or sqlite:PATH (default: the store)")
    .option("--store <url>", "the same, where that database is also the store (default: $HAPAX_STORE)")
    .requiredOption("--table <name>", "the table or view that bears the numbers")
    .requiredOption("--column <name>", "its column with their text")
    .option("--scope-column <name>", "its column with their scope")
    .option("--scope <scope>", "look at this scope alone")
    .option("--json", "print JSON")
    .addHelpText(
      "after",
      "\nIt only reads. It exits with 1 on a finding, and with 3 if the database cannot be reached.",
    )
    .action(async (name: string, { database, store, json, ...options }: Flags) => {
      const findings = await withDatabase(urlOf(database, store), async (handle) => {
        const connection = new Connection(handle);
        const names = (await listSeries(connection)).map((each) => each.name);
        if (names.includes(name)) return audit(connection, name, options);
        const hint = suggest(name, names) || " Check the name and the database.";
        throw new HapaxError("UNKNOWN_GENERATOR", `This database has no gapless series ${show(name)}.${hint}`);
      });
      if (findings.length > 0) process.exitCode = 1;
      if (json) return write(jsonLine({ ok: findings.length === 0, findings }));
      await writeLines(findings.map(({ kind, message }) => `${kind.padEnd(9)}  ${message}`));
      say(findings.length === 0 ? "The table and the ledger agree." : `Findings: ${findings.length}`);
    });
}
