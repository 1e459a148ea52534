import type { Command } from "commander";
import { type MoveResult, move } from "../../admin/move.js";
import { moveScope } from "../../admin/scopes/move.js";
import { HapaxError } from "../../errors.js";
import type { Records } from "../../records/records.js";
import { show } from "../../text.js";
import { jsonLine, say, table, UNNAMED_STORE, write, writeLines } from "../output.js";
import type { ShowCount } from "../progress.js";
import { addStoreFlag, type StoreFlags, withStore } from "../store.js";

interface Flags extends StoreFlags {
  to: string;
  toWitness?: string;
  scope?: string;
  apply?: boolean;
  json?: boolean;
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
    .option("--apply", "carry the plan out")
    .option("--json", "print JSON");
  addStoreFlag(command)
    .addHelpText("after", HELP)
    .action((flags: Flags) => (flags.scope === undefined ? moveStore(flags) : moveOneScope(flags.scope, flags)));
}

async function moveStore(flags: Flags): Promise<void> {
  const { apply } = flags;
  if (flags.toWitness !== undefined)
    throw new HapaxError("INVALID_OPTION", "--to-witness needs --scope. A whole store moves without witnesses.");
  const result = await withBoth(flags, (source, target, onProgress) => move(source, target, { apply, onProgress }));
  if (flags.json) return write(jsonLine(result));
  await writeLines(table(rowsOf(result)));
  if (apply) say("Moved. The old store will never reserve IDs again: give every process the new one.");
  else say("Nothing was changed. With --apply, this store never reserves IDs again.");
}

async function moveOneScope(scope: string, flags: Flags): Promise<void> {
  const { apply } = flags;
  const result = await withBoth(flags, (source, target, onProgress) =>
    moveScope(source, target, scope, { apply, onProgress }),
  );
  if (flags.json) return write(jsonLine(result));
  await writeLines(table([["scope", show(scope)], ...rowsOf(result)]));
  if (result.records === 0) say("It has no count in this store, and starts anew in the target. Check its spelling.");
  if (result.retired) say("It is retired, and stays so in the target until `hapax retire --undo` there.");
  if (apply) say("Moved. Send the scope's calls to the target, and take a new snapshot of both stores.");
  else say("Nothing was changed. With --apply, this store reserves no more IDs for the scope.");
}

function withBoth<Result>(
  flags: Flags,
  job: (source: Records, target: Records, onProgress: ShowCount) => Promise<Result>,
): Promise<Result> {
  const { to, toWitness = false, apply } = flags;
  return withStore({ ...flags, ifMissing: "fail" }, (source, onProgress) =>
    withStore({ store: to, flag: "--to", witness: toWitness, ifMissing: apply ? "create" : "empty" }, (target) =>
      job(source.records, target.records, onProgress),
    ),
  );
}

function rowsOf({ from = UNNAMED_STORE, to = UNNAMED_STORE, names, records }: MoveResult): string[][] {
  return [
    ["from", from],
    ["to", to],
    ["generators", String(names)],
    ["their records", String(records)],
  ];
}
