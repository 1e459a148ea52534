// An option is described once. The library's checks, the flags, the config, OpenAPI and the console all go by that.
import { checkOptionNames, invalidOption, toBigInt, toChoice, toInteger } from "../../options.js";

/** What an option's value is. The first four are checked here, and the others by the kind that takes them. */
export type ValueSpec =
  | { readonly type: "integer"; readonly min: number; readonly max: number }
  /** A whole number that may be too big for a JSON number. It is read as decimal text. */
  | { readonly type: "bigint"; readonly min: bigint; readonly max: bigint }
  | { readonly type: "choice"; readonly choices: readonly string[] }
  | { readonly type: "switch" }
  | { readonly type: "text"; readonly maxLength?: number }
  /** Names or whole numbers, as in `--per-call shard,region`. */
  | { readonly type: "list" }
  /** A Date, Unix ms, a date, or a time with its offset. */
  | { readonly type: "time" }
  /** Texts or whole numbers by name. One of them is an `item`: `--part brand=AB`, `?part.brand=AB`. */
  | { readonly type: "pairs"; readonly item: string; readonly maxLength?: number }
  /** The rules of a pattern's named parts. */
  | { readonly type: "part-rules" }
  | { readonly type: "counter" };

export type OptionSpec = ValueSpec & {
  readonly name: string;
  /**
   * `pinned` is part of the definition. `process` may differ between processes, and so has a place in the config but
   * not in `create`. `form` is the type of an ID in JavaScript. `call` is given with each call.
   */
  readonly role: "pinned" | "process" | "form" | "call";
  /** In lower case, with no full stop. */
  readonly help: string;
  /** The default, in words. */
  readonly usual?: string;
  /** What its value is called in a flag's usage, where the type does not say. */
  readonly placeholder?: string;
  /** A name cannot be created without it; or no call that it applies to succeeds without it. */
  readonly isRequired?: boolean;
  /** A particular that applies only where this pinned option is on, or lists something: for pairs, their names. */
  readonly follows?: string;
  /** A particular that is the first argument of `next` and `take`, and not among their options. */
  readonly isArgument?: boolean;
};

/** The particulars that apply to calls of one definition. */
export function particularsOf(all: readonly OptionSpec[], definition: object): OptionSpec[] {
  return all.filter(
    (spec) =>
      spec.role === "call" &&
      (!spec.follows || Object(definition)[spec.follows] === true || namesOf(spec, definition).length > 0),
  );
}

/** The names that a definition gives the pairs of a particular. */
export function namesOf({ follows }: OptionSpec, definition: object): string[] {
  const listed = (follows && Object(definition)[follows]) || [];
  return Array.isArray(listed) ? listed : Object.keys(listed);
}

/** Refuses unknown options, and gives the others with their plain values checked. */
export function readOptions<Options extends object>(what: string, all: readonly OptionSpec[], given: Options): Options {
  const specs = all.filter(({ role }) => role !== "call");
  checkOptionNames(
    what,
    given,
    specs.map(({ name }) => name),
  );
  const entries = specs.map((spec) => [spec.name, readValue(spec, given[spec.name as keyof Options])]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

function readValue(spec: OptionSpec, value: unknown): unknown {
  if (value === undefined) return undefined;
  if (spec.type === "integer") return toInteger(spec.name, value, spec.min, spec.max);
  if (spec.type === "bigint") return String(toBigInt(spec.name, value, spec.min, spec.max));
  if (spec.type === "choice") return toChoice(spec.name, value, spec.choices);
  if (spec.type === "switch" && typeof value !== "boolean")
    throw invalidOption(spec.name, value, "give true or false.");
  return value;
}
