// What an import would do to each name. It only reads the store.
import { HapaxError } from "../../errors.js";
import { boundsOf, KINDS, listNames, readEntry, type SequenceDefinition } from "../../issuing/index.js";
import { invalidOption } from "../../options.js";
import { roundUp } from "../../records/block-source.js";
import { parseCountRecord } from "../../records/count-record.js";
import { STORE_COUNTER } from "../../records/counter.js";
import { checkName } from "../../records/names.js";
import { readShare } from "../../records/read-share.js";
import { keys } from "../../records/record.js";
import type { Records } from "../../records/records.js";
import { ownFrom, type Share } from "../../records/share.js";
import { show, suggest } from "../../text.js";
import type { Detachment } from "./detach.js";
import type { Found, Position, Snapshot } from "./source.js";
import { describeStripe, EVERY_NUMBER, liesWithin } from "./stripe.js";
import { counterIdentity, type Request } from "./systems.js";

/** One counter of the source, and the sequence that takes over from it. */
export interface PlannedSequence {
  key: string;
  name: string;
  /** `keep` is a raise that finds the sequence far enough already. One that is `shared` has this key as its counter. */
  action: "create" | "raise" | "keep" | "detach" | "shared" | "refuse";
  /** Why it is refused. */
  problem?: string;
  /** The first number that nobody has reserved: before, if the store has a record, and after. */
  current?: string | undefined;
  next?: string;
  start?: string;
  step?: string;
  max?: string;
}

export interface Item extends PlannedSequence {
  /** The sequence's first value that the source cannot have handed out. Only one that is to be written has it. */
  floor?: bigint;
  /** The source's last value, if it has one. */
  limit?: bigint | undefined;
  /** The counter that a detach replaces. */
  counter?: string | undefined;
}

export interface Intent {
  request: Request;
  renames: Map<string, string>;
  detachment: Detachment | undefined;
}

const UNSIGNED_MAX = 2n ** 64n - 1n;
const NAMES_SHOWN = 10;
const ONE_SITE = "This store is one site of several. Import into each, or the others will repeat the source's numbers.";

export async function makePlan(
  records: Records,
  snapshot: Snapshot,
  intent: Intent,
): Promise<{ items: Item[]; warnings: string[] }> {
  const foundKeys = snapshot.found.map(({ key }) => key);
  for (const key of intent.renames.keys()) {
    if (!foundKeys.includes(key))
      throw invalidOption("`rename`", key, `no such key is imported.${suggest(key, foundKeys)}`);
  }
  const nameOf = (key: string): string => intent.detachment?.name ?? intent.renames.get(key) ?? key;
  const counts = new Map<string, number>();
  for (const name of foundKeys.map(nameOf)) counts.set(name, (counts.get(name) ?? 0) + 1);
  const { share } = await records.run(async () => ({ share: await readShare(records) }));
  const items: Item[] = [];
  for (const found of snapshot.found) {
    const name = nameOf(found.key);
    const outcome =
      problemWith(found, name, counts) ?? (await planOne(records, found as Position, name, intent, share));
    items.push(typeof outcome === "string" ? { key: found.key, name, action: "refuse", problem: outcome } : outcome);
  }
  const changes = items.filter(({ floor }) => floor !== undefined);
  const spellings = caseWarnings(changes, await records.run(() => listNames(records)));
  return {
    items,
    warnings: [...snapshot.warnings, ...(share ? [ONE_SITE] : []), ...spellings, ...nameWarnings(changes)],
  };
}

function problemWith(found: Found, name: string, counts: Map<string, number>): string | undefined {
  if ("problem" in found) return found.problem;
  try {
    checkName(name);
  } catch (error) {
    if (!(error instanceof HapaxError)) throw error;
    return `${error.message.replace(/\.$/, "")}, with \`rename\`.`;
  }
  if (counts.get(name) !== 1) return `More than one key would become ${show(name)}. Give each key and each name once.`;
  return undefined;
}

/** Gives the problem, if there is one. */
async function planOne(
  records: Records,
  position: Position,
  name: string,
  { request, detachment }: Intent,
  share: Share | undefined,
): Promise<Item | string> {
  const { key, limit, stripe: counted = EVERY_NUMBER } = position;
  const { modulus, remainder } = counted;
  const { pinned, current } = await records.run(async () => ({
    pinned: (await readEntry(records, name))?.definition,
    current: (await records.read(keys.sequence(name), parseCountRecord))?.data.next,
  }));
  if (pinned && pinned.kind !== "sequence") {
    return `The store has ${show(name)} as a ${pinned.kind} generator. Choose another name, with \`rename\`.`;
  }
  if (pinned?.scoped)
    return `${show(name)} has a count for each scope. Raise each, or choose another name, with \`rename\`.`;
  const counter = pinned?.counter === STORE_COUNTER ? undefined : pinned?.counter;
  if (counter !== undefined && counter !== (detachment?.counter ?? (await counterIdentity(request, key)))) {
    return `${show(name)} takes its numbers from another counter, ${show(counter)}. Check the source and the key.`;
  }
  if (counter !== undefined && !detachment) return { key, name, action: "shared" };
  // Stripes never meet, so going on in one of them needs nothing from the others, if it keeps to its own numbers.
  if (!liesWithin(counted, detachment?.owned)) {
    const fix = "Correct its increment and offset, and move every stripe above the highest number handed out.";
    return `The source counts ${describeStripe(counted)} but as a stripe of ${show(name)} it owns ${describeStripe(detachment?.owned)} ${fix}`;
  }

  // The start only names the stripe. Were it the floor, every declaration would have to repeat it or leave it out.
  const stripe = { start: String(remainder || modulus), step: String(modulus), counter: STORE_COUNTER };
  const definition = pinned ? { ...pinned, ...(counter && stripe) } : newDefinition(stripe, position);
  const bounds = boundsOf(definition);
  if (!liesWithin({ modulus: bounds.step, remainder: bounds.start }, counted)) {
    const fix = "Another source may own those: import that one, or use `rename`.";
    return `The source counts ${describeStripe(counted)} and ${show(name)} has start ${bounds.start} and step ${bounds.step}. ${fix}`;
  }
  const floor = roundUp(position.floor, bounds);
  if (!pinned && limit !== undefined && floor > limit) {
    return `It would go on from ${floor}, past the source's limit of ${limit}. Widen the columns that hold these numbers, and create the sequence before you import.`;
  }
  if (floor > bounds.max)
    return `${show(name)} would go on from ${floor}, past its max of ${bounds.max}. Raise the max.`;
  const isAhead = current !== undefined && current >= floor;
  const action = counter ? "detach" : !pinned ? "create" : isAhead ? "keep" : "raise";
  const { next } = ownFrom(isAhead ? current : floor, bounds, share);
  const { start, step, max } = definition;
  const figures = { current: current?.toString(), next: String(next), start, step, max };
  return { key, name, action, ...figures, floor, limit, counter };
}

/** A source that is past the usual max has an unsigned column. */
function newDefinition(stripe: Partial<SequenceDefinition>, { floor, limit }: Position): SequenceDefinition {
  const usual = KINDS.sequence.rules.complete(stripe);
  const widest = floor > BigInt(usual.max) ? UNSIGNED_MAX : BigInt(usual.max);
  return { ...usual, max: String(limit !== undefined && limit < widest ? limit : widest) };
}

/** MySQL matches a key in any case, so the old clients may spell it either way. */
function caseWarnings(changes: Item[], storedNames: string[]): string[] {
  const spellings = new Map<string, string[]>();
  for (const name of new Set([...changes.map((change) => change.name), ...storedNames])) {
    spellings.set(name.toLowerCase(), [...(spellings.get(name.toLowerCase()) ?? []), name]);
  }
  return [...new Set(changes.map(({ name }) => spellings.get(name.toLowerCase()) ?? []))]
    .filter((names) => names.length > 1)
    .map((names) => `These names differ only in case, and are separate ID spaces: ${listed(names)}.`);
}

function nameWarnings(changes: Item[]): string[] {
  const warn = (subject: string, fix: string, applies: (change: Item) => boolean): string[] => {
    const names = changes.filter(applies).map(({ name }) => name);
    return names.length > 0 ? [`${subject}: ${listed(names)}. ${fix}`] : [];
  };
  const restart = "Running processes keep the numbers that they have reserved: restart them.";
  // A stored max is never lowered, and a higher one is how a user who has widened the columns goes on.
  const widen = "Widen the columns that hold their numbers, or declare that limit as their max.";
  const isTooWide = ({ limit, max }: Item): boolean => limit !== undefined && limit < BigInt(max as string);
  return [
    ...warn("Already in use, or raised before", restart, ({ current, counter }) => current !== undefined && !counter),
    ...warn("These have a max past the source's limit", widen, isTooWide),
  ];
}

export function listed(names: string[]): string {
  const more = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : "";
  return names.slice(0, NAMES_SHOWN).map(show).join(", ") + more;
}
