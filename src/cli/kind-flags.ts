// Flags from the descriptions of a kind's options.
import { type Command, Option } from "commander";
import { definitionRows, type OptionSpec } from "../issuing/index.js";
import { invalidOption } from "../options.js";
import type { PartRules } from "../patterns/parts.js";
import { STORE_COUNTER } from "../records/counter.js";
import { flagOf } from "./other-flags.js";

type Pairs = Record<string, string>;

const PLACEHOLDERS: Partial<Record<OptionSpec["type"], string>> = { integer: "n", bigint: "n", list: "a,b" };

/** Where Commander puts the value of an option's flag. */
export const attributeOf = (spec: OptionSpec): string => (spec.type === "pairs" ? spec.item : spec.name);

/** Options that share a flag, with each other or with one that the command has, share its help too. */
export function addFlags(command: Command, specs: readonly OptionSpec[]): Command {
  for (const option of specs.flatMap(flagsFor)) {
    const same = command.options.find(({ long }) => long === option.long);
    if (!same) command.addOption(option);
    else if (!same.description.includes(option.description)) same.description += `; or ${option.description}`;
  }
  return command;
}

const addToList = (text: string, earlier: string[] = []): string[] => [...earlier, ...text.split(",")];

function flagsFor(spec: OptionSpec): Option[] {
  const flag = flagOf(attributeOf(spec));
  const help = spec.usual === undefined ? spec.help : `${spec.help} (default: ${spec.usual})`;
  if (spec.type === "switch") return [new Option(flag, spec.help)];
  if (spec.type === "pairs") return [pairsOption(`${flag} <name=value>`, help)];
  if (spec.type === "part-rules") {
    return [
      pairsOption("--part-width <name=n>", "a named part of so many letters and digits"),
      pairsOption("--part-max-width <name=n>", "a named part of up to so many letters and digits"),
      pairsOption("--part-values <name=a,b>", "a named part that is one of these values"),
      new Option("--part-uncounted <a,b>", "named parts whose values all share one count").argParser(addToList),
    ];
  }
  const placeholder = spec.placeholder ?? PLACEHOLDERS[spec.type] ?? (spec.type === "time" ? "time" : flag.slice(2));
  const option = new Option(`${flag} <${placeholder}>`, help);
  if (spec.type === "list") option.argParser(addToList);
  return [option.makeOptionMandatory(spec.role === "pinned" && spec.isRequired === true)];
}

/** The options that the flags give. Their values are text, which the library checks. */
export function readFlags(flags: object, specs: readonly OptionSpec[]): Record<string, unknown> {
  const valueFor = (spec: OptionSpec): unknown =>
    spec.type === "part-rules" ? partRules(flags) : Object(flags)[attributeOf(spec)];
  return Object.fromEntries(
    specs.map((spec) => [spec.name, valueFor(spec)]).filter(([, value]) => value !== undefined),
  );
}

interface PartFlags {
  partWidth?: Pairs;
  partMaxWidth?: Pairs;
  partValues?: Pairs;
  partUncounted?: string[];
}

function partRules({ partWidth, partMaxWidth, partValues, partUncounted = [] }: PartFlags): PartRules | undefined {
  const given = [partWidth, partMaxWidth, partValues].map((pairs) => new Map(Object.entries(pairs ?? {})));
  const names = [...given.flatMap((pairs) => [...pairs.keys()]), ...partUncounted];
  const rules = names.map((name) => {
    const [width, maxWidth, values] = given.map((pairs) => pairs.get(name));
    return [name, { width, maxWidth, values: values?.split(","), counted: !partUncounted.includes(name) }];
  });
  return rules.length > 0 ? Object.fromEntries(rules) : undefined;
}

/** A flag such as `--part brand=AB`, which may be repeated. Its value is an object. */
export function pairsOption(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.argParser((pair, earlier: Pairs | undefined) => {
    const [, name, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (name === undefined) throw invalidOption(`${option.long}`, pair, "give a name and a value, as name=value.");
    if (earlier && Object.hasOwn(earlier, name)) throw invalidOption(`${option.long}`, pair, "give each name once.");
    return { ...earlier, [name]: value as string };
  });
}

/** A definition on one line, without its kind. */
export function definitionText(specs: readonly OptionSpec[], definition: object): string {
  return definitionRows(specs, definition)
    .filter(([option, text]) => option !== "kind" && !(option === "counter" && text === STORE_COUNTER))
    .map((row) => row.join(" "))
    .join(", ");
}
