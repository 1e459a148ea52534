import { endOfLayout, fieldValue, tickAt, timeOfTick } from "../../../formats/layout.js";
import { decodeSnowflake } from "../../../formats/snowflake.js";
import { isoTime, type TimeInput, toUnixMs } from "../../../formats/time.js";
import { invalidOption } from "../../../options.js";
import { readClock } from "../../../records/clock.js";
import { DefinitionCache } from "../../../records/definition-cache.js";
import { keys } from "../../../records/record.js";
import type { Records } from "../../../records/records.js";
import { HELD_BY_DATABASE, isOwn } from "../../../records/share.js";
import type { Kind } from "../kind.js";
import { layoutOf, parseWorkers, SNOWFLAKE_OPTIONS, type SnowflakeDefinition, snowflakeRules } from "./definition.js";
import { runningOut } from "./lifetime.js";
import { fixedFields } from "./per-call.js";
import { ownWorkers, parseWorkerRecord, spanOf } from "./workers.js";

/** A floor further ahead would tie up every worker that is taken for that long. */
const MAX_FLOOR_LEAD_MS = 86_400_000;
/** With this share of its workers held, a snowflake may have none to spare for a deployment. */
const CROWDED = 0.9;

export const snowflake: Kind<SnowflakeDefinition> = {
  summary: "IDs that rise with time, for primary keys",
  options: SNOWFLAKE_OPTIONS,
  rules: snowflakeRules,
  recordPrefix: "worker",
  reader: (definition) => ({ layout: layoutOf(definition), workers: parseWorkers(definition.workers) }),
  ownedBy(definition, fields) {
    const { worker } = layoutOf(definition);
    return BigInt((worker && fields[worker.name]) ?? 0);
  },
  recovery: (_, definition) => ({ layout: layoutOf(definition) }),

  findings({ workers }, { held = [], ownWorkers: own }) {
    const [first, last] = parseWorkers(workers);
    // Each value of the extra fields has workers of its own.
    const counts = new Map<string, number>();
    for (const { fields } of held) counts.set(JSON.stringify(fields), (counts.get(JSON.stringify(fields)) ?? 0) + 1);
    const [most, all] = [Math.max(0, ...counts.values()), own ?? last - first + 1];
    if (most < all * CROWDED) return [];
    return [
      `has ${most} of its ${all} workers held, one for each process. Run fewer at once, or widen the workers option if the layout has more.`,
    ];
  },

  async survey(records, name, { definition, floor }, { share, open }) {
    const layout = layoutOf(definition);
    const nowMs = await records.now();
    const timeOf = (tick: bigint): string => isoTime(timeOfTick(layout, Number(tick)));
    const workers = [...(open ?? (await records.list(keys.workers(name), parseWorkerRecord)))];
    const marks = workers.map(([, { data }]) => data);
    const held = workers
      .filter(([, { data }]) => data.ceiling >= tickAt(layout, nowMs))
      .map(([bits, { data }]) => ({
        worker: layout.worker ? Number(fieldValue(layout.worker, BigInt(bits))) : 0,
        fields: fixedFields(layout, BigInt(bits), definition.perCall),
        holder: data.holder,
        until: timeOf(data.ceiling + 1n),
      }))
      // A split copies every mark, also of the workers that another site has.
      .filter(({ worker, holder }) => isOwn(worker, share) || holder.startsWith(HELD_BY_DATABASE))
      .sort((one, other) => one.worker - other.worker);
    const [first, last] = parseWorkers(definition.workers);
    const own = share && { ownWorkers: ownWorkers({ first, last }, share).count };
    const endsAt = isoTime(endOfLayout(layout));
    return {
      held,
      ...own,
      span: open ? undefined : spanOf(layout, marks, floor, nowMs),
      floor: floor === undefined ? undefined : timeOf(floor),
      endsAt,
      warning: runningOut(layout, nowMs),
    };
  },

  async raise(records, name, definition, { to, above }) {
    const floorMs =
      above === undefined
        ? toUnixMs("The floor", to as TimeInput)
        : decodeSnowflake(layoutOf(definition), above).unixMs;
    const floor = isoTime(await records.run(() => raiseFloor(records, name, floorMs, above ?? to)));
    return {
      floor,
      message: `A process that starts using ${name} from now on gives only IDs with a time after ${floor}.`,
    };
  },
};

/** Gives the time of the stored floor, or undefined after a lost race. */
async function raiseFloor(
  records: Records,
  name: string,
  floorMs: number,
  given: unknown,
): Promise<number | undefined> {
  const found = await new DefinitionCache(name, snowflakeRules, records, "built-in").load();
  const layout = layoutOf(found.data.definition);
  const refuse = (fix: string): Error => invalidOption("The floor", given, `it means ${isoTime(floorMs)}, ${fix}`);
  if (floorMs > (await readClock(records)).nowMs + MAX_FLOOR_LEAD_MS) {
    throw refuse(
      "which is over a day ahead, and every process would keep its worker number until then. Give an earlier time.",
    );
  }
  const tick = tickAt(layout, floorMs);
  if (tick < 0 || tick >= layout.maxTick) {
    const span = `from ${isoTime(layout.epochMs)} to ${isoTime(timeOfTick(layout, layout.maxTick - 1))}`;
    throw refuse(`which the layout does not hold. Give a time ${span}.`);
  }
  const floor = Math.max(tick, Number(found.data.floor ?? -1));
  const raised = await records.swap(keys.definition(name), found, { ...found.data, floor: BigInt(floor) });
  return raised && timeOfTick(layout, floor);
}
