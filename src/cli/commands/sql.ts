import type { Command } from "commander";
import { HapaxError } from "../../errors.js";
import { DIALECT_NAMES, DIALECTS } from "../../gapless/dialects.js";
import { installStatements } from "../../gapless/tables.js";
import { KINDS } from "../../issuing/index.js";
import { toChoice } from "../../options.js";
import { snowflakeMigration } from "../../sql/migration.js";
import { addFlags, readFlags } from "../kind-flags.js";
import { write } from "../output.js";

/** Drizzle splits a migration at its mark, which alone would be no comment to MySQL. */
const BETWEEN = ";\n-- --> statement-breakpoint\n";

export function register(program: Command): void {
  const sql = program.command("sql").description("print SQL for a migration");
  addSnowflake(sql);
  sql
    .command("gapless")
    .description("the tables of gapless series")
    .requiredOption("--dialect <name>", "postgres, mysql (also for MariaDB) or sqlite")
    .action(({ dialect }: { dialect: string }) => {
      const name = toChoice("--dialect", dialect, DIALECT_NAMES);
      const heading =
        "-- Hapax's gapless series. Back these tables up with the rows that they number, and never drop them.";
      return write(`${heading}\n${installStatements(DIALECTS[name]).join(BETWEEN)};\n`);
    });
}

function addSnowflake(sql: Command): void {
  const specs = KINDS.snowflake.options.filter(({ name, role }) =>
    name === "fields" ? role === "process" : role === "pinned",
  );
  const command = sql
    .command("snowflake")
    .description("functions that issue a snowflake's IDs in PostgreSQL, where that is also the store")
    .argument("<name>", "the generator, which the SQL defines if it is new");
  addFlags(command, specs);
  // It is there only to be refused with its reason.
  command.options.find(({ long }) => long === "--per-call")?.hideHelp();
  command
    .option("--prefix <prefix>", "the store's prefix, if its URL has one")
    .option("--function <name>", "makes hapax.<name>_next() and the others (default: the generator's name)")
    .action(async (name: string, flags: { prefix?: string; function?: string }) => {
      const { prefix } = flags;
      if (prefix === undefined && /[?&]prefix=/.test(process.env.HAPAX_STORE ?? "")) {
        const problem = "HAPAX_STORE has a prefix, and SQL without one would issue from another ID space";
        throw new HapaxError("INVALID_OPTION", `${problem}. Add --prefix, or unset the variable.`);
      }
      await write(await snowflakeMigration(name, { ...readFlags(flags, specs), prefix, function: flags.function }));
    });
}
