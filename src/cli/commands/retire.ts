import type { Command } from "commander";
import { retire, unretire } from "../../admin/retire.js";
import { retireScope, unretireScope } from "../../admin/scopes/retire.js";
import { HapaxError } from "../../errors.js";
import { show } from "../../text.js";
import { jsonLine, say, write } from "../output.js";
import { addStoreFlag, type StoreFlags, withStore } from "../store.js";

interface Flags extends StoreFlags {
  scope?: string;
  undo?: boolean;
  json?: boolean;
}

const HELP = `
Nothing is deleted, and the name cannot be used for another generator. Running processes still issue what they have in
hand, and a sequence on a database's own counter goes on until its process ends.`;

export function register(program: Command): void {
  const command = program
    .command("retire")
    .description("stop a generator, or one scope of all of them, from reserving any more IDs")
    .argument("[name]", "the generator")
    .option("--scope <scope>", "a scope, such as a tenant, in place of a name")
    .option("--undo", "let it go on from where it was")
    .option("--json", "print JSON");
  addStoreFlag(command)
    .addHelpText("after", HELP)
    .action((name: string | undefined, flags: Flags) => {
      if (name !== undefined && flags.scope === undefined) return retireName(name, flags);
      if (name === undefined && flags.scope !== undefined) return retireOneScope(flags.scope, flags);
      throw new HapaxError("INVALID_OPTION", "Give either a generator's name, or --scope, which holds for every name.");
    });
}

async function retireName(name: string, flags: Flags): Promise<void> {
  const result = await withStore({ ...flags, ifMissing: "fail" }, ({ records }, onProgress) =>
    (flags.undo ? unretire : retire)(records, name, onProgress),
  );
  if (flags.json) return write(jsonLine(result));
  say(outcomeOf(name, flags));
}

async function retireOneScope(scope: string, flags: Flags): Promise<void> {
  const result = await withStore({ ...flags, ifMissing: "fail" }, ({ records }, onProgress) =>
    (flags.undo ? unretireScope : retireScope)(records, scope, onProgress),
  );
  if (flags.json) return write(jsonLine(result));
  say(outcomeOf(`The scope ${show(scope)}`, flags));
  if (result.records === 0) say("It has no count in this store. Check its spelling, and the store.");
}

function outcomeOf(subject: string, { undo }: Flags): string {
  return undo
    ? `${subject} is in use again, and goes on from where it was.`
    : `${subject} is retired. Running processes still issue the IDs that they have already reserved.`;
}
