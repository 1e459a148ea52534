// Which worker to try. Nothing here decides uniqueness: a wrong choice only loses a swap.

import { HapaxError } from "../../../errors.js";
import type { Span } from "../../../formats/inspection/span.js";
import { encodeWorker, type Layout, timeOfTick } from "../../../formats/layout.js";
import { type Json, keys, readBigInt, readText, type Stored } from "../../../records/record.js";
import { firstOwn, type Share } from "../../../records/share.js";
import { show } from "../../../text.js";
import type { Context } from "../context.js";

export interface WorkerRecord {
  /** No tick above this has been reserved. */
  ceiling: bigint;
  holder: string;
  /** No tick below this has been reserved. It only ranks readings, and a record that an older release wrote has none. */
  firstTick?: number | undefined;
  modulus?: number | undefined;
}

export function parseWorkerRecord(json: Json): WorkerRecord {
  const firstTick = typeof json.firstTick === "number" ? json.firstTick : undefined;
  return { ceiling: readBigInt(json.ceiling), holder: readText(json.holder), firstTick };
}

/** For the record that follows `before`, with a window from `start`. */
export function firstTickOf(before: Stored<WorkerRecord> | undefined, start: number): number | undefined {
  return before ? before.data.firstTick : start;
}

/** From all of a name's records. Any ID up to a floor may be in use. */
export function spanOf(
  layout: Layout,
  workers: readonly WorkerRecord[],
  floor: bigint | undefined,
  seenMs: number,
): Span {
  const marks = floor === undefined ? workers : [...workers, { ceiling: floor, firstTick: 0 }];
  if (marks.length === 0) return { seenMs };
  const first = marks.reduce((least, { firstTick = 0 }) => Math.min(least, firstTick), layout.maxTick);
  const last = marks.reduce((most, { ceiling }) => Math.max(most, Number(ceiling)), 0);
  return { firstMs: timeOfTick(layout, first), lastMs: timeOfTick(layout, last), seenMs };
}

/** The workers to choose from, with one value of each extra field. */
export interface Workers {
  first: number;
  last: number;
  extraBits: bigint;
}

/** Those of a range of workers that are a site's own: `first`, `first + step`, ... */
export function ownWorkers(
  { first, last }: Pick<Workers, "first" | "last">,
  share: Share | undefined,
): { first: number; step: number; count: number } {
  const [own, step] = [Number(firstOwn(BigInt(first), share)), share?.modulus ?? 1];
  return { first: own, step, count: Math.max(0, Math.floor((last - own) / step) + 1) };
}

export function checkHasOwnWorker(
  name: string,
  among: Pick<Workers, "first" | "last">,
  share: Share | undefined,
): void {
  if (!share || ownWorkers(among, share).count > 0) return;
  const problem = `None of the workers ${among.first} to ${among.last} of ${show(name)} is this site's`;
  const fix = `It has those that are ${share.residue} modulo ${share.modulus}, so give workers at least ${share.modulus} values.`;
  throw new HapaxError("INVALID_OPTION", `${problem}. ${fix}`);
}

interface Candidate {
  worker: number;
  workerBits: bigint;
  found: Stored<WorkerRecord> | undefined;
}

const LOWEST = 4;
/** Sixteen at random, in turns that grow, so that a slow store is not asked sixteen times in a row. */
const RANDOM_TURNS = [1, 1, 2, 4, 8];
/** When a fleet starts at once, reading one record after a lost race costs far less than listing them all again. */
const TRIES_PER_LIST = 16;
/** From a list the choice is among this many of the lowest free workers, or twice the busy ones. */
const MIN_CHOICE = 1024;

type Terms = { layout: Layout; among: Workers; share: Share | undefined; now: number };

export type Search = typeof freeWorkers;

/**
 * Workers with no record or with a ceiling before `now`: among the lowest few, then at random, and only then from a
 * list of all. The caller asks for another when it has lost the race for one. If it gets none, all are held.
 */
export async function* freeWorkers(
  name: string,
  { records, environment }: Context,
  { layout, among, share, now }: Terms,
): AsyncGenerator<Candidate> {
  const [{ first, step, count }, { last, extraBits }] = [ownWorkers(among, share), among];
  if (count === 0) return;
  const bitsOf = (worker: number): bigint => encodeWorker(layout, worker, extraBits);
  const isFree = (found: Candidate["found"]): boolean => found === undefined || found.data.ceiling < now;
  const seen = new Set<number>();
  const read = async (worker: number): Promise<Candidate> => {
    seen.add(worker);
    const workerBits = bitsOf(worker);
    return { worker, workerBits, found: await records.read(keys.worker(name, workerBits), parseWorkerRecord) };
  };

  for (let worker = first; worker <= last && worker < first + LOWEST * step; worker += step) {
    const candidate = await read(worker);
    if (!isFree(candidate.found)) continue;
    yield candidate;
    // Whoever else is starting wants the next lowest too.
    break;
  }
  for (const length of RANDOM_TURNS) {
    const drawn = new Set(Array.from({ length }, () => first + step * Math.floor(environment.random() * count)));
    const candidates = await Promise.all([...drawn].filter((worker) => !seen.has(worker)).map(read));
    yield* candidates.filter(({ found }) => isFree(found));
  }
  if (seen.size >= count) return;

  const listed = await records.list(keys.workers(name), parseWorkerRecord);
  const free: number[] = [];
  for (let worker = first; worker <= last && free.length < Math.max(MIN_CHOICE, 2 * listed.size); worker += step) {
    if (isFree(listed.get(String(bitsOf(worker))))) free.push(worker);
  }
  for (let tries = 0; tries < TRIES_PER_LIST && free.length > 0; tries++) {
    const worker = free.splice(environment.random() * free.length, 1)[0] as number;
    const workerBits = bitsOf(worker);
    const candidate = tries === 0 ? { worker, workerBits, found: listed.get(String(workerBits)) } : await read(worker);
    if (isFree(candidate.found)) yield candidate;
  }
}
