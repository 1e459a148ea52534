import type { Command } from "commander";
import { retire, unretire } from "../../admin/retire.js";
import { jsonLine, say, write } from "../output.js";
import { withCount } from "../progress.js";
import { addStoreFlag, type StoreFlags, withStore } from "../store.js";

const HELP = `
Nothing is deleted, and the name cannot be used for another generator. Running processes still issue what they have in
hand, and a sequence on a database's own counter goes on until its process ends.`;

export function register(program: Command): void {
  const command = program
    .command("retire")
    .description("stop a generator from reserving any more IDs")
    .argument("<name>", "the generator")
    .option("--undo", "let it go on from where it was")
    .option("--json", "print JSON");
  addStoreFlag(command)
    .addHelpText("after", HELP)
    .action(async (name: string, flags: StoreFlags & { undo?: boolean; json?: boolean }) => {
      const result = await withStore({ ...flags, ifMissing: "fail" }, (registry) =>
        withCount((show) => (flags.undo ? unretire : retire)(registry.records, name, show)),
      );
      if (flags.json) return write(jsonLine(result));
      if (flags.undo) say(`${name} is in use again, and goes on from where it was.`);
      else say(`${name} is retired. Running processes still issue the IDs that they have already reserved.`);
    });
}
