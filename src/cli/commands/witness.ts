import type { Command } from "commander";
import { removeWitness, syncWitness } from "../../admin/witness.js";
import { jsonLine, say, write } from "../output.js";
import { addReportFlags, type ReportFlags, withStore } from "../store.js";

type Flags = ReportFlags & { lost?: boolean };

const SYNC_HELP = `
Run it once every process has the witness: one without it is refused from then on.
Run it again after either store has lost writes.`;

const NOT_READ = "The witness was not read. If the store has lost writes since the last sync, run `hapax recover`.";

export function register(program: Command): void {
  const parent = program.command("witness").description("require a second store that makes up for a restore, or stop");
  const subcommand = (name: string, description: string): Command =>
    addReportFlags(parent.command(name).description(description));

  subcommand("sync", "make the witness required, and copy every record that one of the two lacks")
    .addHelpText("after", SYNC_HELP)
    .action(async (flags: Flags) => {
      const result = await withStore(flags, ({ records }, show) => syncWitness(records, show), "store-rewound");
      if (flags.json) return write(jsonLine(result));
      const counts = `${result.copied} of ${result.records} records were copied`;
      say(
        `The witness is required, and ${counts}. Either store can now be restored without repeating an ID. Both must be up to reserve IDs.`,
      );
    });

  subcommand("remove", "let processes do without the witness")
    .option("--lost", "it is out of reach, and will never be used again")
    .action(async (flags: Flags) => {
      const result = await withStore(
        { ...flags, ifMissing: "fail" },
        ({ records }, onProgress) => removeWitness(records, { lost: flags.lost, onProgress }),
        "store-rewound",
      );
      if (flags.json) return write(jsonLine(result));
      if (!result.removed) return say("The store has no witness.");
      say("The witness is no longer required. Take it out of every process before you shut it down.");
      if (result.copied === undefined) say(NOT_READ);
    });
}
