import type { Command } from "commander";
import { move } from "../../admin/move.js";
import { type MoveScopeResult, moveScope } from "../../admin/scopes/move.js";
import { HapaxError } from "../../errors.js";
import { show } from "../../text.js";
import { jsonLine, say, table, UNNAMED_STORE, write, writeLines } from "../output.js";
import { addReportFlags, type ReportFlags, withStore } from "../store.js";

interface Flags extends ReportFlags {
  to: string;
  toWitness?: string;
  scope?: string;
  apply?: boolean;
}

const HELP = `
It seals the store for good, copies every name, and opens them in the target. Running processes issue what they have in
hand and then fail with SEALED, until they are given the target. If it is cut short, run it again.
With --scope it seals and copies that scope alone, which can later move on or come back.

Examples:
  hapax move --store sqlite:/var/lib/shop/ids.db --to postgres://app@db/shop --apply
  hapax move --scope shop-1 --store postgres://app@db1/shop --to postgres://app@db2/shop --apply`;

export function register(program: Command): void {
  const command = program
    .command("move")
    .description("move every generator, or one scope, to another store")
    .requiredOption("--to <url>", "the target; for a whole store, one that has none of its names")
    .option("--scope <scope>", "move only this scope, such as a tenant, under every name")
    .option("--to-witness <url>", "with --scope: the target's witness, if it has one")
    .option("--apply", "carry the plan out");
  addReportFlags(command).addHelpText("after", HELP).action(run);
}

async function run(flags: Flags): Promise<void> {
  const { to, toWitness = false, scope, apply } = flags;
  if (scope === undefined && toWitness !== false)
    throw new HapaxError("INVALID_OPTION", "--to-witness needs --scope. A whole store moves without witnesses.");
  const result: Partial<MoveScopeResult> = await withStore({ ...flags, ifMissing: "fail" }, (source, onProgress) =>
    withStore({ store: to, flag: "--to", witness: toWitness, ifMissing: apply ? "create" : "empty" }, (target) =>
      scope === undefined
        ? move(source.records, target.records, { apply, onProgress })
        : moveScope(source.records, target.records, scope, { apply, onProgress }),
    ),
  );
  if (flags.json) return write(jsonLine(result));
  await writeLines(table(rowsOf(result)));
  if (scope === undefined) {
    if (apply) return say("Moved. The old store will never reserve IDs again: give every process the new one.");
    return say("Nothing was changed. With --apply, this store never reserves IDs again.");
  }
  if (result.records === 0) say("It has no count in this store, and starts anew in the target. Check its spelling.");
  if (result.retired) say("It is retired, and stays so in the target until `hapax retire --undo` there.");
  if (apply) say("Moved. Send the scope's calls to the target, and take a new snapshot of both stores.");
  else say("Nothing was changed. With --apply, this store reserves no more IDs for the scope.");
}

function rowsOf({
  scope,
  from = UNNAMED_STORE,
  to = UNNAMED_STORE,
  names,
  records,
}: Partial<MoveScopeResult>): string[][] {
  return [
    ...(scope === undefined ? [] : [["scope", show(scope)]]),
    ["from", from],
    ["to", to],
    ["generators", String(names)],
    ["their records", String(records)],
  ];
}
