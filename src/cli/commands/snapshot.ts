import type { Command } from "commander";
import { snapshot } from "../../admin/snapshot.js";
import { say, write } from "../output.js";
import { withCount } from "../progress.js";
import { addStoreFlag, type StoreFlags, withStore } from "../store.js";

const SECRET = "A snapshot holds the keys of codes. Keep it as secret as the store, and apart from it.";

const HELP = `
It writes nothing to the store, and processes may go on issuing. After a restore, give it to \`hapax recover --from\`.
${SECRET}

Example:
  hapax snapshot > ids.new && mv ids.new ids.snapshot`;

export function register(program: Command): void {
  const command = program
    .command("snapshot")
    .description("print every generator's settings and how far it has got, for a later recovery");
  addStoreFlag(command)
    .addHelpText("after", HELP)
    .action(async (flags: StoreFlags) => {
      await withStore({ ...flags, ifMissing: "fail" }, (registry) =>
        withCount(async (onProgress) => {
          for await (const text of snapshot(registry.records, { onProgress })) await write(text);
        }, true),
      );
      say(SECRET);
    });
}
