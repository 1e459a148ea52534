import { type Layout, type LayoutOptions, layoutName, resolveLayout, workerCount } from "../../../formats/layout.js";
import { isoTime } from "../../../formats/time.js";
import { invalidOption, toInteger } from "../../../options.js";
import type { Change, DefinitionRules } from "../../../records/definition.js";
import { readCount, readText } from "../../../records/record.js";
import type { OptionSpec } from "../options.js";
import { normalizePerCall, perCallFields } from "./per-call.js";

export interface SnowflakeDefinition {
  readonly kind: "snowflake";
  /** A preset's name, or bit fields. */
  readonly layout: string;
  readonly epoch: number;
  readonly tickMs: number;
  /** Such as `0-1023`. */
  readonly workers: string;
  /** The fields that each call fills, if there are any. */
  readonly perCall?: readonly string[];
}

/** The lowest and the highest, as `[768, 1023]` or `"768-1023"`. */
export type WorkerRange = readonly [number, number] | string;

const DAY_MS = 86_400_000;

export const SNOWFLAKE_OPTIONS: readonly OptionSpec[] = [
  {
    name: "layout",
    role: "pinned",
    type: "text",
    placeholder: "layout",
    help: "a preset, or fields such as time:41,worker:10,sequence:12",
    usual: "int63",
  },
  {
    name: "epoch",
    role: "pinned",
    type: "time",
    help: "the time from which IDs count",
    usual: "the preset's, or 2025-01-01",
  },
  {
    name: "tickMs",
    role: "pinned",
    type: "integer",
    min: 1,
    max: DAY_MS,
    help: "the unit of the time in an ID",
    usual: "the preset's, or 1",
  },
  {
    name: "workers",
    role: "pinned",
    type: "text",
    placeholder: "a-b",
    help: "the workers to choose from, such as 0-31; it may be widened later",
    usual: "all",
  },
  {
    name: "perCall",
    role: "pinned",
    type: "list",
    placeholder: "fields",
    help: "the layout's fields that each call fills, such as shard",
  },
  {
    name: "fields",
    role: "process",
    type: "pairs",
    item: "field",
    help: "a snowflake's extra field, such as datacenter=3",
  },
  {
    name: "aheadMs",
    role: "process",
    type: "integer",
    min: 1,
    max: DAY_MS,
    help: "how far into the future IDs are reserved",
    usual: "10000",
  },
  {
    name: "spareMs",
    role: "process",
    type: "integer",
    min: 0,
    max: DAY_MS,
    help: "how much more is reserved for an outage",
    usual: "5000",
  },
  {
    name: "maxLagMs",
    role: "process",
    type: "integer",
    min: 0,
    max: 0x1f_ffff_ffff_ffff,
    help: "how far an ID's time may be behind the clock",
    usual: "no limit",
  },
  {
    name: "as",
    role: "form",
    type: "choice",
    choices: ["string", "bigint", "number", "text"],
    help: "the type of an ID; text is the preset's own text form",
    usual: "string",
  },
  {
    name: "fields",
    role: "call",
    type: "pairs",
    item: "field",
    follows: "perCall",
    isRequired: true,
    help: "a snowflake's field for this call, such as shard=37",
  },
];

/** For an epoch that is about to be pinned. One in the first months of 1970 is a count of something other than ms. */
export function checkLikelyEpoch(epoch: number | undefined): void {
  if (epoch === undefined || epoch <= 0 || epoch >= 1e10) return;
  const date = /^((?:19|20)\d\d)(?:(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01]))?$/.exec(String(epoch));
  const meant = date ? `${date[1]}-${date[2] ?? "01"}-${date[3] ?? "01"}` : isoTime(epoch * 1000);
  const reading = `as Unix ms that is ${isoTime(epoch)}. If it is ${date ? "a date" : "in seconds"}, give "${meant}"`;
  throw invalidOption(["The epoch", "epoch"], epoch, `${reading}. For the start of 1970, give 0.`);
}

export function layoutOf(definition: Partial<SnowflakeDefinition>): Layout {
  return resolveLayout(definition);
}

export function parseWorkers(range: WorkerRange, count = Number.MAX_SAFE_INTEGER): [first: number, last: number] {
  const ends = typeof range === "string" ? /^(\d+)-(\d+)$/.exec(range)?.slice(1) : range;
  if (!Array.isArray(ends) || ends.length !== 2) {
    throw invalidOption("workers", range, 'give the lowest and the highest, such as "0-31".');
  }
  const first = toInteger(["The lowest of workers", "workers"], ends[0], 0, count - 1);
  return [first, toInteger(["The highest of workers", "workers"], ends[1], first, count - 1)];
}

/** Checks each option that was given, and puts it as it would be pinned. */
export function declareSnowflake(
  options: LayoutOptions & { workers?: WorkerRange; perCall?: readonly string[] },
): Partial<SnowflakeDefinition> {
  const layout = resolveLayout(options);
  const hasLayout = options.layout !== undefined;
  const perCall = options.perCall === undefined ? undefined : normalizePerCall(options.perCall);
  if (hasLayout && perCall) perCallFields(layout, perCall);
  return {
    perCall,
    layout: hasLayout ? layoutName(layout) : undefined,
    epoch: options.epoch === undefined ? undefined : layout.epochMs,
    tickMs: options.tickMs === undefined ? undefined : layout.tickMs,
    workers:
      options.workers === undefined
        ? undefined
        : parseWorkers(options.workers, hasLayout ? workerCount(layout) : undefined).join("-"),
  };
}

export const snowflakeRules: DefinitionRules<SnowflakeDefinition> = {
  kind: "snowflake",
  complete(declared) {
    const layout = layoutOf(declared);
    const count = workerCount(layout);
    const workers = parseWorkers(declared.workers ?? [0, count - 1], count).join("-");
    const { perCall = [] } = declared;
    const own = perCallFields(layout, perCall).length > 0 && { perCall };
    return {
      kind: "snowflake",
      layout: layoutName(layout),
      epoch: layout.epochMs,
      tickMs: layout.tickMs,
      workers,
      ...own,
    };
  },
  formatOf: ({ perCall }) => (perCall ? 2 : 1),
  parse: ({ layout, epoch, tickMs, workers, perCall = [] }) =>
    snowflakeRules.complete({
      perCall: normalizePerCall(perCall as string[]),
      layout: readText(layout),
      epoch: typeof epoch === "number" ? epoch : Number.NaN,
      tickMs: readCount(tickMs),
      workers: readText(workers),
    }),
  compare(option, declared, pinned) {
    if (option === "workers") return compareWorkers(declared.workers as string, pinned.workers as string);
    return option === "layout" && isSameLayout(layoutOf(declared), layoutOf(pinned)) ? "same" : undefined;
  },
};

function compareWorkers(declared: string, pinned: string): Change | undefined {
  const [first, last] = parseWorkers(declared);
  const [pinnedFirst, pinnedLast] = parseWorkers(pinned);
  if (first <= pinnedFirst && last >= pinnedLast) return { wider: declared };
  return first >= pinnedFirst && last <= pinnedLast ? "narrower" : undefined;
}

/** A preset and its fields written out are one layout. Naming a preset also names its epoch and tick. */
function isSameLayout(declared: Layout, pinned: Layout): boolean {
  if (declared.text !== pinned.text || declared.preset === "uniqueid" || pinned.preset === "uniqueid") return false;
  return !declared.preset || (declared.epochMs === pinned.epochMs && declared.tickMs === pinned.tickMs);
}
