import { type Command, Option } from "commander";
import { entryOf } from "../../admin/entry.js";
import { HapaxError } from "../../errors.js";
import { isLayoutName } from "../../formats/layout.js";
import { isFormatName } from "../../formats/names.js";
import { formatsWith, statelessGenerator, toFormat } from "../../formats/table.js";
import {
  kindNamed,
  namesOf,
  type OptionSpec,
  optionsOfAll,
  particularsOf,
  type Registry,
} from "../../issuing/index.js";
import { invalidOption, toInteger } from "../../options.js";
import { addFlags, attributeOf, readFlags } from "../kind-flags.js";
import { flagOf, refuseOtherFlags, warnOfIdleStore } from "../other-flags.js";
import { write } from "../output.js";
import { withCount } from "../progress.js";
import { addStoreFlag, type StoreFlags, withStore } from "../store.js";
import { meansFormat } from "../subject.js";

interface Flags extends StoreFlags {
  count?: string;
  json?: boolean;
  time?: string;
  prefix?: string;
  size?: string;
  namespace?: string;
  data?: string;
  as?: "text";
}

type Take = (count: number) => string[] | Promise<string[]>;

const COMMON_FLAGS = ["count", "json", "store", "witness", "acknowledge"];
/** So many IDs are made and written at a time, which keeps memory flat. */
const BATCH = 16_384;

const EXAMPLES = `
Formats: ${formatsWith("make").join(", ")}; and from --data: ${formatsWith("derive").join(", ")}.

Examples:
  hapax new uuidv7 -n 3
  hapax new snowflake --store postgres://app@db/shop
  hapax new products --part brand=AB`;

/** Of the options of a process, these have flags. The others tune one that runs for long. */
const isInIds = ({ role, type }: OptionSpec): boolean => role === "process" && type === "pairs";

export function register(program: Command): void {
  const command = program
    .command("new")
    .description("print new IDs, one a line")
    .argument("<name>", "a format, snowflake, sequence, or a generator that you created")
    .option("-n, --count <count>", "how many (default: 1)")
    .option("--time <time>", "the time to put in a format that has one")
    .option("--prefix <prefix>", "a TypeID's prefix")
    .option("--size <n>", "the length of a NanoID or a CUID2")
    .option("--namespace <name>", "dns, url, oid, x500 or a UUID, for a UUID made from --data")
    .option("--data <text>", "what a name-based UUID or a content ID is made from")
    .addOption(new Option("--as <form>", "write a snowflake in its preset's own text form").choices(["text"]));
  addFlags(command, [...optionsOfAll("process").filter(isInIds), ...optionsOfAll("call")]);
  addStoreFlag(command.option("--json", "print each ID as a JSON string"))
    .addHelpText("after", EXAMPLES)
    .action(async (name: string, flags: Flags) => {
      const count = toInteger("The count", flags.count ?? 1, 1, Number.MAX_SAFE_INTEGER);
      if (await meansFormat(name, flags)) {
        if (isFormatName(name)) warnOfIdleStore(flags, `${name} is made without a store`);
        return print(count, formatTake(name, count, flags), flags);
      }
      await withStore(flags, async (registry) => print(count, await storedTake(registry, name, flags), flags));
    });
}

function print(count: number, take: Take, { json }: Flags): Promise<void> {
  return withCount(async (showCount) => {
    for (let done = 0; done < count; done += BATCH) {
      const ids = await take(Math.min(BATCH, count - done));
      await write(`${(json ? ids.map((id) => JSON.stringify(id)) : ids).join("\n")}\n`);
      showCount(done + ids.length, `making ${count.toLocaleString("en-US")} IDs`);
    }
  }, true);
}

function formatTake(name: string, count: number, flags: Flags): Take {
  const { time, prefix } = flags;
  const size = flags.size === undefined ? undefined : toInteger("--size", flags.size, 1, Number.MAX_SAFE_INTEGER);
  const make = statelessGenerator(name, { time, prefix, size });
  if (!make) {
    const id = idFromData(name, flags);
    if (count > 1)
      throw invalidOption("The count", count, `the same data always gives the same ${name}, so ask for one.`);
    return () => [id];
  }
  refuseOtherFlags(flags, [...COMMON_FLAGS, "time", "prefix", "size"], name);
  return (wanted) => Array.from({ length: wanted }, make);
}

function idFromData(name: string, flags: Flags): string {
  const refuse = (fix: string): HapaxError => new HapaxError("INVALID_OPTION", `${name} ${fix}`);
  if (isLayoutName(name)) {
    throw refuse(
      `is a snowflake's layout. Run \`hapax create snowflake NAME --layout ${name}\`, then \`hapax new NAME\`.`,
    );
  }
  const { derive, takes = [], whyUnmade = "can be read, but not made." } = toFormat(name);
  if (derive === undefined) throw refuse(whyUnmade);
  const { data, namespace } = flags;
  if (data === undefined) throw refuse("is made from a text. Give it with --data.");
  refuseOtherFlags(flags, [...COMMON_FLAGS, "data", ...takes], name);
  if (takes.includes("namespace") && namespace === undefined)
    throw refuse("needs --namespace: dns, url, oid, x500 or a UUID.");
  return derive(data, { namespace });
}

async function storedTake(registry: Registry, name: string, flags: Flags): Promise<Take> {
  const { definition } = await entryOf(registry.records, name, formatsWith("make"));
  const { options } = kindNamed(definition.kind);
  const hasTextForm = (spec: OptionSpec): boolean =>
    spec.role === "form" && spec.type === "choice" && spec.choices.includes("text");
  const ofProcess = options.filter((spec) => isInIds(spec) || hasTextForm(spec));
  const ofCall = options.filter(({ role }) => role === "call");
  const own = [...ofProcess, ...ofCall].map(attributeOf);
  refuseOtherFlags(flags, [...COMMON_FLAGS, ...own], `the ${definition.kind} generator ${name}`);
  const [declared, particulars] = [readFlags(flags, ofProcess), readFlags(flags, ofCall)];
  // Where one flag gives pairs of both, the definition says which names are a call's.
  for (const spec of ofCall.filter((each) => each.name in declared)) {
    const pairs = Object.entries(declared[spec.name] as object);
    const pick = (isOfCall: boolean): object | undefined => {
      const picked = pairs.filter(([key]) => namesOf(spec, definition).includes(key) === isOfCall);
      return picked.length > 0 ? Object.fromEntries(picked) : undefined;
    };
    [declared[spec.name], particulars[spec.name]] = [pick(false), pick(true)];
  }
  const missing = particularsOf(options, definition).find((spec) => spec.isRequired && !particulars[spec.name]);
  if (missing && particulars[missing.name] === undefined) {
    const what = [attributeOf(missing), ...namesOf(missing, definition).slice(0, 1)].join(" ");
    const fix = `Give it with ${flagOf(attributeOf(missing))}${missing.type === "pairs" ? " NAME=VALUE" : ""}.`;
    throw new HapaxError("INVALID_OPTION", `${name} needs its ${what}. ${fix}`);
  }
  const { take } = registry.declare(definition.kind, name, declared) as { take(...args: unknown[]): Promise<string[]> };
  const leading = ofCall.filter(({ isArgument }) => isArgument).map((spec) => particulars[spec.name]);
  for (const spec of ofCall) if (spec.isArgument) delete particulars[spec.name];
  return (count) => take(...leading, count, particulars);
}
