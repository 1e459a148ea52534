import { type Command, Option } from "commander";
import { HapaxError } from "../../errors.js";
import type { Subject } from "../../formats/inspection/subject.js";
import { encodeExtras } from "../../formats/layout.js";
import { formatRange } from "../../formats/range.js";
import { type IdRange, snowflakeRange, snowflakeTextRange } from "../../formats/snowflake.js";
import { isoTime } from "../../formats/time.js";
import { invalidOption } from "../../options.js";
import { pairsOption } from "../kind-flags.js";
import { jsonLine, say, write, writeLines } from "../output.js";
import { DIALECTS, type Dialect, sqlCondition } from "../sql-condition.js";
import { addSubjectFlags, refuseFlags, type SubjectFlags, subjectOf } from "../subject.js";

interface Flags extends SubjectFlags {
  from: string;
  to: string;
  prefix?: string;
  field?: Record<string, string>;
  as?: "text";
  sql?: string;
  dialect?: Dialect;
  json?: boolean;
}

const EXAMPLES = `
It prints two bounds. An ID made in the span is at least the first, and below the second.
A time is Unix ms, a date (UTC), or a date and time with its offset.

Examples:
  hapax range --format uuidv7 --from 2026-01-01 --to 2026-02-01
  hapax range --format twitter --from 2022-06-28 --to 2022-06-28T12:00+02:00 --sql tweets.id`;

export function register(program: Command): void {
  const command = program
    .command("range")
    .description("turn a span of time into bounds on IDs, or a SQL condition")
    .requiredOption("--from <time>", "the start of the span")
    .requiredOption("--to <time>", "its end, which is left out");
  addSubjectFlags(command)
    .option("--prefix <prefix>", "a TypeID's prefix")
    .addOption(pairsOption("--field <name=value>", "a snowflake's extra field, such as mode=timeSequential"))
    .addOption(new Option("--as <form>", "write a snowflake in its preset's own text form").choices(["text"]))
    .option("--sql <column>", "print a condition on this column")
    .addOption(
      new Option(
        "--dialect <name>",
        "whose quotes the column gets (default: postgres, or mysql if the store is)",
      ).choices(DIALECTS),
    )
    .option("--json", "print JSON")
    .addHelpText("after", EXAMPLES)
    .action(async (flags: Flags) => {
      if (flags.sql === undefined) refuseFlags(flags, ["dialect"], "bounds without --sql");
      const range = rangeOf(await subjectOf(flags), flags);
      const isMysql = /^(?:jdbc:)?(?:mysql|mariadb)/i.test(flags.store ?? process.env.HAPAX_STORE ?? "");
      const { dialect = isMysql ? "mysql" : "postgres" } = flags;
      const sql = flags.sql === undefined ? undefined : sqlCondition(flags.sql, range, dialect);
      for (const warning of warningsAbout(range, flags)) say(`hapax: ${warning}`);
      if (flags.json) await write(jsonLine({ ...range, sql }));
      else await writeLines(sql === undefined ? [String(range.gte), String(range.lt)] : [sql]);
    });
}

function rangeOf(subject: Subject | undefined, flags: Flags): IdRange<bigint | string> {
  const span = { from: flags.from, to: flags.to };
  for (const [end, time] of Object.entries(span)) {
    if (!/^[1-9]\d{3,10}$/.test(time)) continue;
    throw invalidOption(
      `--${end}`,
      time,
      `as Unix ms that is ${isoTime(Number(time))}. Give a date, such as 2025-01-31.`,
    );
  }
  if (subject === undefined) {
    throw new HapaxError("INVALID_OPTION", "Say which IDs are meant, with --format, --layout or --generator.");
  }
  if ("text" in subject) {
    throw invalidOption("The generator", flags.generator, `${subject.kind}s need not sort by time. Name a snowflake.`);
  }
  if ("format" in subject) {
    refuseFlags(flags, ["field", "as"], subject.format);
    return formatRange(subject.format, span, flags.prefix);
  }
  refuseFlags(flags, ["prefix"], "a snowflake");
  const { layout } = subject;
  return (flags.as === "text" ? snowflakeTextRange : snowflakeRange)(layout, span, encodeExtras(layout, flags.field));
}

/** Each of these gives bounds that are right as asked, and a query that finds nothing. */
function warningsAbout({ gte, lt }: IdRange<bigint | string>, flags: Flags): string[] {
  const warnings = [];
  if (flags.format === "typeid" && flags.prefix === undefined) {
    warnings.push("these bounds are for TypeIDs without a prefix. Name one with --prefix.");
  }
  return gte === lt ? [...warnings, "no ID has a time in that span, so the range is empty."] : warnings;
}
