import { HapaxError } from "../../../errors.js";
import { findTextForm, type Layout, type LayoutOptions, layoutName } from "../../../formats/layout.js";
import type { TimedReading } from "../../../formats/reading.js";
import {
  decodeSnowflake,
  type IdRange,
  snowflakeRange,
  snowflakeTextRange,
  type TimeSpan,
} from "../../../formats/snowflake.js";
import type { TimeInput } from "../../../formats/time.js";
import { invalidOption, toChoice } from "../../../options.js";
import { checkStanding, type Standing } from "../../../records/declarations.js";
import { FORMS, type Form, type Run } from "../../run.js";
import { type CallOptions, type IdTypes, readCall } from "../calls.js";
import type { Backfill } from "./backfill.js";
import type { WorkerRange } from "./definition.js";
import type { Dispenser } from "./dispenser.js";
import { rowError } from "./past.js";
import { type FieldValues, type OffsetOf, offsetsFor } from "./per-call.js";

export type SnowflakeAs = keyof IdTypes;

/** A layout, and the bits of its extra fields. */
export interface Shape {
  layout: Layout;
  extraBits: bigint;
  perCall?: readonly string[] | undefined;
}

export interface ShapeOptions<As extends SnowflakeAs = SnowflakeAs> extends LayoutOptions {
  /** Values for the layout's extra fields, such as `{ datacenter: 3 }`. One left out is 0. */
  fields?: FieldValues;
  /** Default: decimal strings. `"number"` needs a layout of at most 53 bits; `"text"` is the preset's own text form. */
  as?: As;
}

export interface SnowflakeOptions<As extends SnowflakeAs = SnowflakeAs> extends ShapeOptions<As> {
  /** The workers to choose from. Default: all that the layout has. */
  workers?: WorkerRange;
  /** Extra fields of the layout that each call fills, such as `["shard"]`. It is pinned. */
  perCall?: readonly string[];
  /** How far ahead of the clock a window is reserved. Default 10,000. */
  aheadMs?: number;
  /** How many more ms of ticks are reserved, to be filled densely in an outage. Default 5,000. */
  spareMs?: number;
  /** Throw TIME_LAG rather than issue an ID whose time is further behind the clock. Default: no limit. */
  maxLagMs?: number;
}

export interface SnowflakeCallOptions extends CallOptions {
  /** A value for each field of `perCall`. */
  fields?: FieldValues;
}

export interface BackfillOptions extends CallOptions {
  /** A value for each field of `perCall`: for all rows, or in an array with an entry for each. */
  fields?: FieldValues | readonly FieldValues[];
}

/** IDs made of a time, a worker and a sequence. Every function is bound, so it can be passed on alone. */
export interface Snowflake<Id = string> {
  readonly kind: "snowflake";
  readonly name: string;
  readonly next: (options?: SnowflakeCallOptions) => Promise<Id>;
  /** From 1 to 10,000,000 IDs, rising. */
  readonly take: (count: number, options?: SnowflakeCallOptions) => Promise<Id[]>;
  /** Does no I/O. Until `ready()` has resolved it throws NOT_READY. */
  readonly nextSync: { (options: { fields: FieldValues }): Id; (): Id };
  /**
   * An ID for each past time, in the order given, for rows that are older than the generator. Give them all in one
   * call, of up to 10,000,000, or in batches from the oldest on.
   * @example const newIds = await ids.backfill(rows.map((row) => row.createdAt));
   */
  readonly backfill: (times: readonly TimeInput[], options?: BackfillOptions) => Promise<Id[]>;
  readonly ready: (options?: CallOptions) => Promise<void>;
  /** @example ids.decode("262364012345675776").time */
  readonly decode: (id: string | bigint | number) => TimedReading;
  /**
   * The bounds of the IDs made from `from` up to, but not including, `to`.
   * @example const { gte, lt } = ids.range({ from: "2026-01-01", to: "2026-02-01" });
   */
  readonly range: (span: TimeSpan) => IdRange<Id>;
}

export function formOf(layout: Layout, as: SnowflakeAs | undefined): Form<unknown> {
  const chosen = toChoice("as", as ?? "string", ["string", "bigint", "number", "text"]);
  if (chosen === "number" && layout.bits > 53) {
    const problem = `IDs of the layout ${layoutName(layout)} have ${layout.bits} bits, and a number holds 53.`;
    throw invalidOption("as", as, `${problem} Use layout: "int53", as: "bigint", or decimal strings.`);
  }
  if (chosen !== "text") return FORMS[chosen];
  const toText = findTextForm(layout)?.write;
  if (toText) return (run) => toText(run.nextBigInt());
  throw invalidOption("as", as, `the layout ${layoutName(layout)} has no text form. Leave it out for decimal strings.`);
}

const OWN = ["fields"];
const NONE: SnowflakeCallOptions = {};

/** What the declarations of one snowflake share. */
export interface Shared {
  readonly name: string;
  readonly dispenser: Dispenser;
  /** As far as it is known without waiting for the store. */
  shape(): Shape;
  backfill?<Id>(job: Backfill<Id>): Promise<Id[]>;
}

/** One declaration's view. */
export function snowflakeGenerator<Id>(
  shared: Shared,
  as: SnowflakeAs | undefined,
  standing: Standing = {},
): Snowflake<Id> {
  const { name, dispenser } = shared;
  const shape = (): Shape => {
    checkStanding(standing);
    return shared.shape();
  };
  // The definition may have to come from the store, so these are settled when the first ID is at hand.
  let settled: { form: Form<Id>; offsetOf: OffsetOf; isPlain: boolean } | undefined;
  const settle = (): NonNullable<typeof settled> => {
    const { layout, perCall } = shape();
    return { form: formOf(layout, as) as Form<Id>, offsetOf: offsetsFor(name, layout, perCall), isPlain: !perCall };
  };
  const issue = (run: Run, fields?: FieldValues): Id => {
    checkStanding(standing);
    settled ??= settle();
    if (fields !== undefined || !settled.isPlain) run.offset = settled.offsetOf(fields);
    return settled.form(run);
  };
  const begin = <Options extends CallOptions>(
    options: Options | undefined,
    index?: unknown,
    own = OWN,
  ): Partial<Options> => {
    checkStanding(standing);
    return readCall(name, own, options, index);
  };
  /** The call's values are copied, since it may wait. */
  const formFor = (fields: FieldValues | undefined): Form<Id> => {
    const copy = typeof fields === "object" ? { ...fields } : fields;
    settled?.offsetOf(copy);
    return (run) => issue(run, copy);
  };
  return {
    kind: "snowflake",
    name,
    async next(options, index?: unknown) {
      const { signal, fields } = options === undefined ? NONE : begin(options, index);
      const run = signal === undefined ? dispenser.runAtOnce() : undefined;
      if (run) return issue(run, fields);
      checkStanding(standing);
      return dispenser.next(formFor(fields), { signal });
    },
    async take(count, options) {
      const { signal, fields } = begin(options);
      return dispenser.take(count, formFor(fields), { signal });
    },
    nextSync(options?: SnowflakeCallOptions, index?: unknown) {
      const fields = options !== undefined || standing.refusal ? begin(options, index).fields : undefined;
      return issue(dispenser.runSync(), fields);
    },
    async backfill(times, options) {
      const { signal, fields } = begin(options);
      if (!shared.backfill) {
        throw new HapaxError(
          "INVALID_OPTION",
          "A backfill needs a store, which alone knows what was issued. Use createHapax.",
        );
      }
      const prepare: Backfill<Id>["prepare"] = () => {
        const { form, offsetOf } = settle();
        const offsets = offsetsOfRows(offsetOf, fields, times.length);
        const formOfRow = (run: Run, row: number): Id => {
          run.offset = offsets[row] ?? (offsets[0] as number);
          return form(run);
        };
        return { extraBits: shape().extraBits, form: formOfRow };
      };
      return shared.backfill({ times, signal, prepare });
    },
    ready: async (options) =>
      dispenser.ready({ signal: begin(options, undefined, []).signal }).then(() => checkStanding(standing)),
    decode: (id) => decodeSnowflake(shape().layout, id, as === "text" ? "text" : "decimal"),
    range(span) {
      const { layout, extraBits } = shape();
      if (as === "text") return snowflakeTextRange(layout, span, extraBits) as IdRange<Id>;
      formOf(layout, as);
      const { gte, lt } = snowflakeRange(layout, span, extraBits);
      const convert = as === "bigint" ? BigInt : as === "number" ? Number : String;
      return { gte: convert(gte), lt: convert(lt) } as IdRange<Id>;
    },
  };
}

/** One for each row, or one for all. */
function offsetsOfRows(offsetOf: OffsetOf, fields: BackfillOptions["fields"], count: number): number[] {
  if (!Array.isArray(fields)) return [offsetOf(fields as FieldValues | undefined)];
  if (fields.length !== count)
    throw invalidOption("The length of fields", fields.length, `give an entry for each of the ${count} times.`);
  return Array.from(fields, (values, row) => {
    try {
      return offsetOf(values);
    } catch (error) {
      throw rowError(row, error as HapaxError);
    }
  });
}
