import type { Command } from "commander";
import { DIALECT_NAMES, DIALECTS } from "../../gapless/dialects.js";
import { installStatements } from "../../gapless/tables.js";
import { toChoice } from "../../options.js";
import { write } from "../output.js";
import { addSnowflake } from "../sql-snowflake.js";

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
