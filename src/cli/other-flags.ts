import type { Command, Option } from "commander";
import { HapaxError } from "../errors.js";
import { say } from "./output.js";

export function flagOf(option: string): string {
  return `--${option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

/** Quoted text, which is the user's own, or a name in backticks. */
const MARKED_NAMES = /"(?:[^"\\]|\\.)*"|(with |Give )?`(\w+)`/g;

/** The library marks the options that it advises, and an error has the one that it is `about`. They become flags. */
export function withFlags(message: string, command: Command | undefined, about = ""): string {
  const optionNamed = (name = ""): Option | undefined => command?.options.find(({ long }) => long === flagOf(name));
  const marked = message.replace(MARKED_NAMES, (whole, lead, name) => {
    const option = optionNamed(name);
    if (!option) return whole;
    return lead
      ? lead + option.flags.replace(/<(.*)>/, (_: string, value: string) => value.toUpperCase())
      : flagOf(name);
  });
  // One word reads well as it is. What `serve` refuses may stand in its config file, under the library's name.
  const isRespelled = about !== about.toLowerCase() && optionNamed(about) && command?.name() !== "serve";
  return isRespelled ? marked.replace(about, flagOf(about)) : marked;
}

/** A flag that means nothing to the task in hand is a mistake, and must not be dropped in silence. */
export function refuseOtherFlags(flags: object, applicable: readonly string[], task: string): void {
  const [other, value] = Object.entries(flags).find(([name]) => !applicable.includes(name)) ?? [];
  if (other === undefined) return;
  const flag = flagOf(value === false ? `no-${other}` : other);
  throw new HapaxError("INVALID_OPTION", `${flag} does not apply to ${task}. Leave it out.`);
}

/** Not refused, since a script may well give every command the same --store. */
export function warnOfIdleStore({ store, witness }: { store?: unknown; witness?: unknown }, reason: string): void {
  if ((store ?? witness) !== undefined)
    say(`hapax: --${store === undefined ? "witness" : "store"} has no effect: ${reason}.`);
}

/** Commander would keep the last value. A list, or a flag with a parser of its own, collects them. */
export function refuseRepeatedFlags(command: Command): void {
  for (const option of command.options.filter((each) => each.argChoices || !(each.parseArg || each.variadic))) {
    const values = new Set<unknown>();
    command.on(`option:${option.name()}`, (value) => {
      if (values.add(value).size === 1) return;
      throw new HapaxError("INVALID_OPTION", `${option.long} is given twice, with different values. Give it once.`);
    });
  }
  for (const subcommand of command.commands) refuseRepeatedFlags(subcommand);
}
