import type { Command } from "commander";
import { type MoveResult, move } from "../../admin/move.js";
import { jsonLine, say, table, UNNAMED_STORE, write, writeLines } from "../output.js";
import { withCount } from "../progress.js";
import { addStoreFlag, type StoreFlags, withStore } from "../store.js";

interface Flags extends StoreFlags {
  to: string;
  apply?: boolean;
  json?: boolean;
}

const HELP = `
It seals the store for good, copies every name, and opens them in the target. Running processes issue what they have in
hand and then fail with SEALED, until they are given the target. If it is cut short, run it again.

Example:
  hapax move --store sqlite:/var/lib/shop/ids.db --to postgres://app@db/shop --apply`;

export function register(program: Command): void {
  const command = program
    .command("move")
    .description("move every generator to another store")
    .requiredOption("--to <url>", "the target, which must have none of the store's names")
    .option("--apply", "carry the plan out")
    .option("--json", "print JSON");
  addStoreFlag(command)
    .addHelpText("after", HELP)
    .action(async (flags: Flags) => {
      const { to, apply } = flags;
      const result = await withStore({ ...flags, ifMissing: "fail" }, (source) =>
        withStore({ store: to, flag: "--to", witness: false, ifMissing: apply ? "create" : "empty" }, (target) =>
          withCount((onProgress) => move(source.records, target.records, { apply, onProgress })),
        ),
      );
      if (flags.json) return write(jsonLine(result));
      await writeLines(table(rowsOf(result)));
      if (apply) say("Moved. The old store will never reserve IDs again: give every process the new one.");
      else say("Nothing was changed. With --apply, this store never reserves IDs again.");
    });
}

function rowsOf({ from = UNNAMED_STORE, to = UNNAMED_STORE, names, records }: MoveResult): string[][] {
  return [
    ["from", from],
    ["to", to],
    ["generators", String(names)],
    ["their records", String(records)],
  ];
}
