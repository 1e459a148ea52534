// IDs for past times. Each lane of rows takes a window like any other: above one worker's ceiling, and above the floor.

import { HapaxError } from "../../../errors.js";
import { encodeWorker, firstIdOfTick, type Layout, timeOfTick } from "../../../formats/layout.js";
import { isoTime, type TimeInput, toUnixMs } from "../../../formats/time.js";
import { invalidOption } from "../../../options.js";
import { readClock } from "../../../records/clock.js";
import type { DefinitionCache } from "../../../records/definition-cache.js";
import { Guard } from "../../../records/guard.js";
import { keys } from "../../../records/record.js";
import { isOwn } from "../../../records/share.js";
import { show } from "../../../text.js";
import { Run } from "../../run.js";
import { MAX_TAKE } from "../calls.js";
import type { Context } from "../context.js";
import { layoutOf, parseWorkers, type SnowflakeDefinition } from "./definition.js";
import { type Lane, planLanes, rowError, ticksOf } from "./past.js";
import { firstTickOf, parseWorkerRecord } from "./workers.js";

/** Of a layout with more workers than this, only the highest are looked at. */
const MAX_SEARCH = 65_536;

export interface Backfill<Id> {
  times: readonly TimeInput[];
  signal: AbortSignal | undefined;
  /** Asked once the definition is known, and before anything is reserved. */
  prepare(definition: SnowflakeDefinition): { extraBits: bigint; form(run: Run, row: number): Id };
}

export async function backfill<Id>(
  cache: DefinitionCache<SnowflakeDefinition>,
  context: Context,
  { times: given, signal, prepare }: Backfill<Id>,
): Promise<Id[]> {
  const times = readTimes(given);
  if (times.length === 0) return [];
  const ask = <Result>(job: () => Promise<Result | undefined>): Promise<Result> => context.records.run(job, signal);
  const { nowMs } = await ask(() => readClock(context.records));
  // An epoch that is too late for the rows must not be pinned by the very call that shows it.
  const isNew = context.creation === "any" && !cache.definition && (await ask(async () => !(await cache.read())));
  if (isNew) ticksOf(times, layoutOf((await ask(() => cache.propose())).definition), -1, nowMs);
  const { definition, floor = -1 } = (await ask(() => cache.load())).data;
  const guard = new Guard(cache);
  const layout = layoutOf(definition);
  const lanes = planLanes(times, ticksOf(times, layout, Number(floor), nowMs), layout);
  const { extraBits, form } = prepare(definition);
  await ask(async () => {
    await context.records.store.identity();
    await guard.confirmCount();
    return true;
  });

  const ids = new Array<Id>(times.length);
  for (const [index, lane] of lanes.entries()) {
    const workerBits = await ask(() => takeWindow(cache, guard, lane, lanes.length - index, extraBits));
    fill(lane, layout, workerBits, context.environment.random, (run, row) => {
      ids[row] = form(run, row);
    });
  }
  return ids;
}

function readTimes(times: readonly TimeInput[]): Float64Array {
  if (!Array.isArray(times) || times.length > MAX_TAKE) {
    const shown = Array.isArray(times) ? `${times.length} times` : times;
    throw invalidOption("The argument of backfill", shown, `give an array of up to ${MAX_TAKE} times.`);
  }
  return Float64Array.from(times, (time, index) => {
    try {
      return toUnixMs("The time", time);
    } catch (error) {
      throw rowError(index, error as HapaxError);
    }
  });
}

/** Gives the worker's bits, or undefined after a lost race. `needed` is how many workers are still to be taken. */
async function takeWindow(
  cache: DefinitionCache<SnowflakeDefinition>,
  guard: Guard,
  { ticks }: Lane,
  needed: number,
  extraBits: bigint,
): Promise<bigint | undefined> {
  const { records } = guard;
  const definition = cache.definition as SnowflakeDefinition;
  const [layout, [first, last]] = [layoutOf(definition), parseWorkers(definition.workers)];
  const [start, ceiling] = [ticks[0] as number, ticks.at(-1) as number];
  const listed = await records.list(keys.workers(cache.name), parseWorkerRecord);
  for (const { modulus } of listed.values()) records.space.narrow(modulus);
  const { share } = guard;
  // The highest ceiling leaves the most workers for other batches. Live generators try the lowest workers first.
  let best: { workerBits: bigint; ceiling: bigint } | undefined;
  let [free, seen] = [0, 0];
  for (
    let worker = last;
    worker >= first && (free < needed || seen < listed.size) && last - worker < MAX_SEARCH;
    worker--
  ) {
    const workerBits = encodeWorker(layout, worker, extraBits);
    const old = listed.get(String(workerBits))?.data.ceiling;
    if (old !== undefined) seen++;
    if ((old !== undefined && old >= start) || !isOwn(worker, share)) continue;
    free++;
    if (!best || (old ?? -1n) > best.ceiling) best = { workerBits, ceiling: old ?? -1n };
  }
  if (!best || free < needed) {
    const problem = `${show(cache.name)} needs ${needed} of its workers ${first} to ${last} to be unused since ${isoTime(timeOfTick(layout, start))}, and has ${free}`;
    throw new HapaxError(
      "EXHAUSTED",
      `${problem}. Give all rows in one call, or in batches from the oldest on, or widen workers.`,
    );
  }
  const found = listed.get(String(best.workerBits));
  const data = { ceiling: BigInt(ceiling), holder: "", firstTick: firstTickOf(found, start), modulus: share?.modulus };
  if (!(await records.swap(keys.worker(cache.name, best.workerBits), found, data))) return undefined;
  // No clock protects these ticks, so a doubt or a raise that came meanwhile counts as much as a seal.
  await guard.confirmCount();
  if (!guard.isStill(share)) return undefined;
  const { floor = -1 } = (await cache.load()).data;
  if (floor >= start)
    throw new HapaxError(
      "INVALID_OPTION",
      `${show(cache.name)} has just been raised past these times, so IDs for them may be in use. Give these rows new IDs.`,
    );
  return best.workerBits;
}

/** The IDs of a tick start at random where there is room, so that `id % shards` is even. */
function fill(
  { rows, ticks }: Lane,
  layout: Layout,
  workerBits: bigint,
  random: () => number,
  put: (run: Run, row: number) => void,
): void {
  const [run, step] = [new Run(), 1n << BigInt(layout.sequence.shift)];
  for (let at = 0; at < rows.length; ) {
    const tick = ticks[at] as number;
    let count = 1;
    while (ticks[at + count] === tick) count++;
    const sequence = Math.floor(random() * (2 ** layout.sequence.bits - count + 1));
    run.reset(firstIdOfTick(layout, tick, workerBits) + BigInt(sequence) * step, count, step);
    while (run.left > 0) put(run, rows[at++] as number);
  }
}
