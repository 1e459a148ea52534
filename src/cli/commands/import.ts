import { type Command, Option } from "commander";
import { listed } from "../../admin/import/plan.js";
import { SYSTEM_NAMES } from "../../admin/import/systems.js";
import { type ImportOptions, type ImportPlan, type ImportResult, importFrom } from "../../admin/import.js";
import { refusal } from "../../options.js";
import { redactUrl } from "../../stores/shared/redact.js";
import { printable, show } from "../../text.js";
import { pairsOption } from "../kind-flags.js";
import { withFlags } from "../other-flags.js";
import { jsonLine, say, table, write, writeLines } from "../output.js";
import { addReportFlags, chosenStoreUrl, defaultStoreUrl, type ReportFlags, withStore } from "../store.js";

type Flags = ReportFlags & Partial<ImportOptions>;

const HELP = `
Without --apply it only shows its plan. It never writes to the source, and never lowers a sequence.

Examples:
  hapax import leaf --source mysql://reader@db/leaf          the plan, for every row of leaf_alloc
  hapax import leaf --apply --source-stopped                 carry it out, with the URL in $HAPAX_SOURCE
  hapax import sequence orders_id_seq --rename orders_id_seq=orders
  hapax import largest-key orders --margin 1000000
  hapax import --detach orders                               the plan for leaving a table that orders has shared`;

export function register(program: Command): void {
  const command = program
    .command("import")
    .description("go on counting where another system stopped")
    .argument("[system]", SYSTEM_NAMES.join(", "))
    .argument("[keys...]", "its rows (default: all), sequences, tables or Redis keys")
    .option("--source <url>", "the old system's database (default: $HAPAX_SOURCE)")
    .option("--schema <name>", "the schema or MySQL database (default: the connection's)")
    .option("--table <name>", "the table of counters (default: the system's)")
    .option("--key-column <name>", "its column of keys; for largest-key, the column of IDs (default: id)")
    .option("--value-column <name>", "its column of numbers")
    .addOption(
      new Option("--holds <which>", "which number a max-id row holds (default: last)").choices(["last", "next"]),
    )
    .option("--increment <n>", "issue only every nth number (default: as the source does)")
    .option("--offset <n>", "which of them, from 1 to the increment (default: 1)")
    .option("--margin <n>", "skip this many more numbers; largest-key needs it")
    .addOption(pairsOption("--rename <key=name>", "give a key's sequence another name").conflicts("detach"))
    .option("--detach <name>", "move a sequence from the counter that it shares to the store")
    .option("--apply", "write to the store")
    .option("--source-stopped", "vouch that nothing takes numbers from the source any more");
  addReportFlags(command).addHelpText("after", HELP).action(run);
}

async function run(system: Flags["system"], keys: string[], flags: Flags, command: Command): Promise<void> {
  const { store, witness, acknowledge, json, source = process.env.HAPAX_SOURCE ?? "", ...options } = flags;
  if (!source.trim() && !keys.concat(system ?? []).some((word) => word.includes("://"))) {
    throw refusal("Give the old system's database with --source URL, or in HAPAX_SOURCE.");
  }
  const worded = <Plan extends ImportPlan>(plan: Plan): Plan => ({
    ...plan,
    store: storeLocation({ store }),
    sequences: plan.sequences.map((each) => ({ ...each, problem: each.problem && withFlags(each.problem, command) })),
    warnings: plan.warnings.map((warning) => withFlags(warning, command)),
  });
  const onPlan = (plan: ImportPlan): Promise<void> => showPlan(worded(plan), json);
  const ifMissing = flags.apply ? "create" : "empty";
  const { ok: _, ...result } = await withStore({ store, witness, acknowledge, ifMissing }, (registry) =>
    importFrom(registry, { ...options, system, keys, source, onPlan }),
  );
  if (json) await write(jsonLine(worded(result)));
  if (result.sequences.some(({ problem }) => problem)) {
    throw refusal("Nothing was written. Mend the keys above, or name only the others.");
  }
  if (result.moved.length > 0) process.exitCode = 1;
  if (!json || result.moved.length > 0) say(summary(result));
}

async function showPlan({ source, store, sequences, warnings }: ImportPlan, json: boolean | undefined): Promise<void> {
  const rows = sequences.map(({ key, name, action, current = "-", next, step = "" }) =>
    [key, name, action, ...(next ? [current, next, step] : [])].map(printable),
  );
  const heading = ["KEY", "SEQUENCE", "ACTION", "NOW", "NEXT", "STEP"];
  if (!json) await writeLines([`From ${source}`, `To   ${store}`, "", ...table([heading, ...rows])]);
  for (const warning of warnings) say(`hapax: warning: ${warning}`);
  for (const { key, problem } of sequences) if (problem) say(`hapax: ${show(key)}: ${problem}`);
}

/** The plan names it, since an import into the wrong store protects nothing. */
function storeLocation(flags: ReportFlags): string {
  const url = chosenStoreUrl(flags) ?? defaultStoreUrl();
  return /^sqlite:/i.test(url) ? url : redactUrl(url);
}

function summary({ sequences, applied, moved }: Omit<ImportResult, "ok">): string {
  if (moved.length > 0) {
    const written = applied
      ? "The sequences were raised, but not past that: do not use them yet."
      : "Nothing was written.";
    return `hapax: The source moved, at ${listed(moved)}. ${written} Stop whatever uses it, and run this again.`;
  }
  if (!applied) return "Nothing was written. Stop everything that uses the source, then add --apply --source-stopped.";
  const count = sequences.filter(({ next }) => next).length;
  return `Done: ${count} ${count === 1 ? "sequence is" : "sequences are"} past the source. Take no more numbers from it.`;
}
