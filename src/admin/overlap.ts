// Which snowflakes can issue equal IDs. Each name is an ID space of its own, and nothing keeps two of them apart.
import { type Layout, tickAt, timeOfTick } from "../formats/layout.js";
import { layoutOf, parseEntry, parseWorkers, type SnowflakeDefinition } from "../issuing/index.js";
import { decodeRecord, keys } from "../records/record.js";
import type { Records } from "../records/records.js";

export interface Snowflake {
  name: string;
  layout: Layout;
  workers: [first: number, last: number];
}

export const MAX_RIVALS_SHOWN = 10;

export function snowflakeOf(name: string, definition: SnowflakeDefinition): Snowflake {
  return { name, layout: layoutOf(definition), workers: parseWorkers(definition.workers) };
}

/** By name. Of many with one definition, it keeps enough for one to have more rivals than are shown. */
export async function readSnowflakes(records: Records): Promise<Snowflake[]> {
  const groups = new Map<string, Snowflake[]>();
  for await (const page of records.store.pages(keys.definitions)) {
    for (const [key, text] of page) {
      const definition = snowflakeIn(key, text);
      if (!definition) continue;
      const group = groups.get(JSON.stringify(definition)) ?? [];
      groups.set(JSON.stringify(definition), group);
      if (group.length <= MAX_RIVALS_SHOWN + 1) group.push(snowflakeOf(key.slice(keys.definitions.length), definition));
    }
  }
  return [...groups.values()].flat().sort((one, other) => (one.name < other.name ? -1 : 1));
}

/** A record that cannot be read is left out, since nothing is issued from it. */
function snowflakeIn(key: string, text: string): SnowflakeDefinition | undefined {
  try {
    const { definition } = decodeRecord(key, text, parseEntry).data;
    return definition.kind === "snowflake" ? definition : undefined;
  } catch {
    return undefined;
  }
}

/**
 * When one of the two first reaches IDs that the other can issue from now on, in Unix ms, or undefined if it never
 * does. Another epoch or tick only puts that off.
 */
export function meetingOf(one: Snowflake, other: Snowflake, nowMs: number): number | undefined {
  if (haveWorkersApart(one, other)) return undefined;
  // Its bits are rearranged, so its IDs need not rise with time.
  if (isRearranged(one) || isRearranged(other)) return nowMs;
  const lowest = ({ layout }: Snowflake): bigint =>
    BigInt(Math.max(0, tickAt(layout, nowMs))) << BigInt(layout.time.shift);
  const [{ layout }, ahead] = lowest(one) <= lowest(other) ? [one, other] : [other, one];
  const tick = Number(lowest(ahead) >> BigInt(layout.time.shift));
  return tick > layout.maxTick ? undefined : timeOfTick(layout, tick);
}

const isRearranged = ({ layout }: Snowflake): boolean => layout.preset === "uniqueid";

/** Whether the bits that hold the worker in both layouts can never be the same. */
function haveWorkersApart(one: Snowflake, other: Snowflake): boolean {
  const [field, otherField] = [one.layout.worker, other.layout.worker];
  if (!field || !otherField || isRearranged(one) !== isRearranged(other)) return false;
  const low = Math.max(field.shift, otherField.shift);
  const size = 2 ** (Math.min(field.shift + field.bits, otherField.shift + otherField.bits) - low);
  if (size <= 1) return false;
  // In those bits a range of workers is an arc of a circle of `size` values.
  const arcOf = ({ workers }: Snowflake, shift: number): number[] =>
    workers.map((worker) => Math.floor(worker / 2 ** (low - shift)));
  const holds = ([first = 0, last = 0]: number[], [value = 0]: number[]): boolean =>
    (((value - first) % size) + size) % size <= last - first;
  const [arc, otherArc] = [arcOf(one, field.shift), arcOf(other, otherField.shift)];
  return !holds(arc, otherArc) && !holds(otherArc, arc);
}
