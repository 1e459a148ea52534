import type { Command } from "commander";
import { create } from "../../admin/create.js";
import { type GeneratorKind, KINDS } from "../../issuing/index.js";
import { addFlags, definitionText, readFlags } from "../kind-flags.js";
import { jsonLine, say, write } from "../output.js";
import { addStoreFlag, type StoreFlags, withStore } from "../store.js";

export function register(program: Command): void {
  const parent = program.command("create").description("define a generator in the store");
  for (const [kind, { summary, options }] of Object.entries(KINDS)) {
    const pinned = options.filter(({ role }) => role === "pinned");
    const command = parent
      .command(kind)
      .description(summary)
      .argument("<name>", "1 to 128 letters, digits, or any of _ . : -");
    addStoreFlag(addFlags(command, pinned))
      .option("--replace", "replace a generator of that name, if it has issued nothing")
      .option("--json", "print the definition as JSON")
      .action(async (name: string, flags: StoreFlags & { json?: boolean; replace?: boolean }) => {
        const given = { ...readFlags(flags, pinned), replace: flags.replace };
        const result = await withStore(flags, (registry) => create(registry, kind as GeneratorKind, name, given));
        if (flags.json) return write(jsonLine(result));
        const text = definitionText(options, result.definition);
        say(
          `${result.replaced ? "Replaced" : result.created ? "Created" : "The store has"} the ${kind} generator ${name}: ${text}.`,
        );
        if (result.replaced) say("Restart every process that has read the old definition.");
      });
  }
}
