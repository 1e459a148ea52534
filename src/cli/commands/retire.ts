import type { Command } from "commander";
import { retire, unretire } from "../../admin/retire.js";
import { retireScope, unretireScope } from "../../admin/scopes/retire.js";
import { HapaxError } from "../../errors.js";
import { show } from "../../text.js";
import { jsonLine, say, write } from "../output.js";
import { addReportFlags, type ReportFlags, withStore } from "../store.js";

interface Flags extends ReportFlags {
  scope?: string;
  undo?: boolean;
}

const HELP = `
Nothing is deleted, and the name cannot be used for another generator. Running processes still issue what they have in
hand.`;

export function register(program: Command): void {
  const command = program
    .command("retire")
    .description("stop a generator, or one scope of all of them, from reserving any more IDs")
    .argument("[name]", "the generator")
    .option("--scope <scope>", "a scope, such as a tenant, in place of a name")
    .option("--undo", "let it go on from where it was");
  addReportFlags(command).addHelpText("after", HELP).action(run);
}

async function run(name: string | undefined, flags: Flags): Promise<void> {
  const { scope, undo } = flags;
  const subject = name ?? scope;
  if (subject === undefined || (name !== undefined && scope !== undefined))
    throw new HapaxError("INVALID_OPTION", "Give either a generator's name, or --scope, which holds for every name.");
  const [seal, lift] = scope === undefined ? [retire, unretire] : [retireScope, unretireScope];
  const result = await withStore<{ records: number }>({ ...flags, ifMissing: "fail" }, ({ records }, onProgress) =>
    (undo ? lift : seal)(records, subject, onProgress),
  );
  if (flags.json) return write(jsonLine(result));
  const what = name ?? `The scope ${show(scope)}`;
  if (undo) say(`${what} is in use again, and goes on from where it was.`);
  else say(`${what} is retired. Running processes still issue the IDs that they have already reserved.`);
  if (scope !== undefined && result.records === 0)
    say("It has no count in this store. Check its spelling, and the store.");
}
