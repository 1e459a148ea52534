import { type BigInput, invalidOption } from "../../../options.js";
import type { Bounds } from "../../../records/block-source.js";
import { type Counter, STORE_COUNTER } from "../../../records/counter.js";
import type { DefinitionRules } from "../../../records/definition.js";
import { readText } from "../../../records/record.js";
import { AS_OPTION, MAX_VALUE, type NumberAs, ORDER_OPTION } from "../counting/common.js";
import type { OrderName } from "../counting/policy.js";
import { SCOPE_OPTION, SCOPED_OPTION } from "../counting/scopes.js";
import { type OptionSpec, readOptions } from "../options.js";

export interface SequenceDefinition {
  readonly kind: "sequence";
  readonly start: string;
  readonly step: string;
  readonly max: string;
  readonly order: OrderName;
  /** `store`, or a counter's identity. */
  readonly counter: string;
  /** Stored only if true. */
  readonly scoped?: boolean;
}

/** All but `as` are pinned. Big values may be decimal strings. */
export interface SequenceOptions<As extends NumberAs = NumberAs> {
  /** Default 1. */
  start?: BigInput;
  /** Default 1. */
  step?: BigInput;
  /** The last value allowed. Default 2^63 - 1. It may be raised later. */
  max?: BigInput;
  /** Default `"blocks"`: each process's numbers rise, but processes interleave. If scoped, default `"strict"`. */
  order?: OrderName;
  /** Keeps a count for each `scope` that calls give, such as a tenant's ID. */
  scoped?: boolean;
  /** A database's own counter to reserve from, in place of a record in the store. */
  counter?: Counter;
  /** Default: decimal strings. As numbers, the values end at 2^53 - 1. */
  as?: As;
}

export const SEQUENCE_OPTIONS: readonly OptionSpec[] = [
  { name: "start", role: "pinned", type: "bigint", min: 0n, max: MAX_VALUE, help: "the first value", usual: "1" },
  {
    name: "step",
    role: "pinned",
    type: "bigint",
    min: 1n,
    max: MAX_VALUE,
    help: "the distance between values",
    usual: "1",
  },
  {
    name: "max",
    role: "pinned",
    type: "bigint",
    min: 0n,
    max: MAX_VALUE,
    help: "the last value allowed; it may be raised later",
    usual: "2^63 - 1",
  },
  ORDER_OPTION,
  { name: "counter", role: "process", type: "counter", help: "a database's own counter to reserve from" },
  SCOPED_OPTION,
  AS_OPTION,
  SCOPE_OPTION,
];

export const sequenceRules: DefinitionRules<SequenceDefinition> = {
  kind: "sequence",
  formatOf: ({ scoped }) => (scoped ? 2 : 1),
  complete({ start = "1", step = "1", max = String(2n ** 63n - 1n), scoped, order, counter = STORE_COUNTER }) {
    if (scoped && counter !== STORE_COUNTER) {
      throw invalidOption("scoped", scoped, "a counter is one count. Leave out one of the two.");
    }
    if (BigInt(start) > BigInt(max)) throw invalidOption("start", start, `give a max of at least that; it is ${max}.`);
    if (counter !== STORE_COUNTER && (start !== "1" || step !== "1")) {
      const [option, value] = start === "1" ? ["step", step] : ["start", start];
      throw invalidOption(
        option,
        value,
        "leave it out, since a counter decides where its numbers start and how they step.",
      );
    }
    return {
      kind: "sequence",
      start,
      step,
      max,
      order: order ?? (scoped ? "strict" : "blocks"),
      counter,
      ...(scoped && { scoped }),
    };
  },
  parse({ start, step, max, order, counter, scoped }) {
    const texts = {
      start: readText(start),
      step: readText(step),
      max: readText(max),
      order: readText(order) as OrderName,
      scoped: scoped as boolean,
    };
    return sequenceRules.complete({ ...readOptions("sequence", SEQUENCE_OPTIONS, texts), counter: readText(counter) });
  },
  compare(option, { max, counter }, pinned) {
    if (option === "max") return BigInt(max as string) > BigInt(pinned.max as string) ? { wider: max } : "narrower";
    if (option !== "counter") return undefined;
    // A counter that was pinned without an identity may be given one, once.
    const nameless = (identity = ""): string => identity.replace(/\bcustom:[^,\]]*/g, "custom");
    return nameless(counter) === pinned.counter
      ? { wider: counter }
      : nameless(pinned.counter) === counter
        ? "outdated"
        : undefined;
  },
};

export function boundsOf({ start, step, max }: SequenceDefinition): Bounds {
  return { start: BigInt(start), step: BigInt(step), max: BigInt(max) };
}
