#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { type ErrorCode, HapaxError } from "../errors.js";
import { messageOf, withoutUrlSecrets } from "../text.js";
import { refuseRepeatedFlags, withFlags } from "./other-flags.js";
import { ClosedOutput, say } from "./output.js";

/** Each is a file in commands/ that exports `register`. */
const COMMANDS = [
  "new",
  "create",
  "inspect",
  "range",
  "status",
  "raise",
  "doctor",
  "snapshot",
  "recover",
  "witness",
  "move",
  "split",
  "retire",
  "backfill",
  "plan",
  "convert",
  "check",
  "import",
  "sql",
  "audit",
  "serve",
];

const USAGE_CODES: ErrorCode[] = [
  "INVALID_OPTION",
  "UNKNOWN_GENERATOR",
  "DEFINITION_MISMATCH",
  "BEFORE_EPOCH",
  "EXHAUSTED",
  "SEALED",
];

function exitCodeOf(error: unknown): number {
  if (!(error instanceof HapaxError) || error.code === "INVALID_ID" || error.code === "NO_RANDOMNESS") return 1;
  return USAGE_CODES.includes(error.code) ? 2 : 3;
}

/** Commander quotes what it could not place. The value of a flag that does not exist, such as --token, may be a secret. */
function withoutSecrets(complaint: string): string {
  return withoutUrlSecrets(complaint.replace(/(unknown option ')(--[\w-]*|-.).*'/s, "$1$2'"));
}

let running: Command | undefined;

async function run(args: string[]): Promise<void> {
  const program = new Command("hapax")
    .description("Unique IDs that never repeat.")
    .version(createRequire(import.meta.url)("../../../package.json").version)
    .configureOutput({ outputError: (text) => say(withoutSecrets(text).trimEnd()) })
    .showHelpAfterError("Add --help to see the usage.")
    .hook("preAction", (_, command) => {
      running = command;
    })
    .exitOverride();
  // Loading only the command that was asked for keeps start-up quick.
  const asked = COMMANDS.filter((name) => name === args[0]);
  for (const name of asked.length > 0 ? asked : COMMANDS) {
    const command: { register(program: Command): void } = await import(`./commands/${name}.js`);
    command.register(program);
  }
  for (const group of program.commands.filter(({ commands }) => commands.length > 0)) {
    const names = group.commands.map((each) => each.name()).join(", ");
    group.showHelpAfterError(`After "hapax ${group.name()}" comes one of ${names}. Add --help to see the usage.`);
  }
  refuseRepeatedFlags(program);
  await program.parseAsync(args, { from: "user" });
}

try {
  await run(process.argv.slice(2));
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  } else if (!(error instanceof ClosedOutput)) {
    const { code, option } = Object(error);
    const message = code === "INVALID_ID" ? messageOf(error) : withFlags(messageOf(error), running, option);
    say(`hapax: ${message}${error instanceof HapaxError ? ` (${error.code})` : ""}`);
    process.exitCode = exitCodeOf(error);
  }
}
