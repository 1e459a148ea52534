// What an import would do to each name. It only reads the store.
import { HapaxError } from "../../errors.js";
import type { Registry } from "../../issuing/index.js";
import { boundsOf, KINDS, listNames, readEntry, type SequenceDefinition } from "../../issuing/index.js";
import { roundUp } from "../../records/block-source.js";
import { parseCountRecord } from "../../records/count-record.js";
import { STORE_COUNTER } from "../../records/counter.js";
import { checkName } from "../../records/names.js";
import { readShare } from "../../records/read-share.js";
import { keys } from "../../records/record.js";
import { ownFrom, type Share } from "../../records/share.js";
import { show } from "../../text.js";
import type { Found, Position, Snapshot } from "./source.js";

/** One counter of the source, and the sequence that takes over from it. */
export type Item = Change | Shared | Refused;

export interface Change {
  key: string;
  name: string;
  /** `keep` is a raise that finds the sequence far enough already. */
  action: "create" | "raise" | "keep" | "detach";
  /** As it will be. */
  definition: SequenceDefinition;
  /** The sequence's first value that the source cannot have handed out. */
  floor: bigint;
  /** The first value that nobody had reserved, if the store has a record. */
  current?: bigint;
  /** The first value that nobody has reserved, afterwards. */
  next: bigint;
  /** The source's last value, if it has one. */
  limit?: bigint | undefined;
  /** The counter that a detach replaces. */
  counter?: string;
}

/** The sequence has this very key as its counter. */
interface Shared {
  key: string;
  name: string;
  action: "shared";
}

interface Refused {
  key: string;
  name: string;
  action: "refuse";
  problem: string;
}

export interface Intent {
  nameOf(key: string): string;
  /** Whether a pinned counter is this key of the source. */
  isCounter(pinned: string, position: Position): Promise<boolean>;
  /** Why the sequence cannot go on from its own counter. */
  problemWith?(position: Position): string | undefined;
  detaches: boolean;
}

const UNSIGNED_MAX = 2n ** 64n - 1n;
const NAMES_SHOWN = 10;
const ONE_SITE = "This store is one site of several. Import into each, or the others will repeat the source's numbers.";

export function isChange(item: Item): item is Change {
  return "floor" in item;
}

export async function makePlan(
  registry: Registry,
  snapshot: Snapshot,
  intent: Intent,
): Promise<{ items: Item[]; warnings: string[] }> {
  const counts = new Map<string, number>();
  for (const name of snapshot.found.map(({ key }) => intent.nameOf(key))) counts.set(name, (counts.get(name) ?? 0) + 1);
  const { share } = await registry.records.run(async () => ({ share: await readShare(registry.records) }));
  const items: Item[] = [];
  for (const found of snapshot.found) {
    const name = intent.nameOf(found.key);
    const outcome =
      problemWith(found, name, counts) ?? (await planOne(registry, found as Position, name, intent, share));
    items.push(typeof outcome === "string" ? { key: found.key, name, action: "refuse", problem: outcome } : outcome);
  }
  const storedNames = await registry.records.run(() => listNames(registry.records));
  const changes = items.filter(isChange);
  return {
    items,
    warnings: [
      ...snapshot.warnings,
      ...(share ? [ONE_SITE] : []),
      ...caseWarnings(changes, storedNames),
      ...useWarnings(changes),
      ...limitWarnings(changes),
    ],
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
  registry: Registry,
  position: Position,
  name: string,
  intent: Intent,
  share: Share | undefined,
): Promise<Item | string> {
  const { records } = registry;
  const { key, limit, stripe: { modulus, remainder } = { modulus: 1n, remainder: 0n } } = position;
  const { pinned, current } = await registry.records.run(async () => ({
    pinned: (await readEntry(records, name))?.definition,
    current: (await records.read(keys.sequence(name), parseCountRecord))?.data.next,
  }));
  if (pinned && pinned.kind !== "sequence") {
    return `The store has ${show(name)} as a ${pinned.kind} generator. Choose another name, with \`rename\`.`;
  }
  if (pinned?.scoped)
    return `${show(name)} has a count for each scope. Raise each, or choose another name, with \`rename\`.`;
  const counter = pinned?.counter === STORE_COUNTER ? undefined : pinned?.counter;
  if (counter !== undefined && !(await intent.isCounter(counter, position))) {
    return `${show(name)} takes its numbers from another counter, ${show(counter)}. Check the source and the key.`;
  }
  if (counter !== undefined && !intent.detaches) return { key, name, action: "shared" };
  const problem = intent.problemWith?.(position);
  if (problem) return problem;

  // The start only names the stripe. Were it the floor, every declaration would have to repeat it or leave it out.
  const stripe = { start: String(remainder || modulus), step: String(modulus), counter: STORE_COUNTER };
  const definition = pinned ? { ...pinned, ...(counter && stripe) } : newDefinition(stripe, position);
  const bounds = boundsOf(definition);
  if (bounds.step % modulus !== 0n || bounds.start % modulus !== remainder) {
    return (
      `The source counts ${stripe.start}, ${BigInt(stripe.start) + modulus}, ... and ${show(name)} has start ` +
      `${bounds.start} and step ${bounds.step}. Another source may own those: import that one, or use \`rename\`.`
    );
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
  return { key, name, action, definition, floor, limit, current, next, counter };
}

/** A source that is past the usual max has an unsigned column. */
function newDefinition(stripe: Partial<SequenceDefinition>, { floor, limit }: Position): SequenceDefinition {
  const usual = KINDS.sequence.rules.complete(stripe);
  const widest = floor > BigInt(usual.max) ? UNSIGNED_MAX : BigInt(usual.max);
  return { ...usual, max: String(limit !== undefined && limit < widest ? limit : widest) };
}

/** A stored max is never lowered, and a higher one is how a user who has widened the columns goes on. */
function limitWarnings(changes: Change[]): string[] {
  const names = changes
    .filter(({ limit, definition }) => limit !== undefined && limit < BigInt(definition.max))
    .map(({ name }) => name);
  if (names.length === 0) return [];
  return [
    `These have a max past the source's limit: ${listed(names)}. Widen the columns that hold their numbers, or declare that limit as their max.`,
  ];
}

/** MySQL matches a key in any case, so the old clients may spell it either way. */
function caseWarnings(changes: Change[], storedNames: string[]): string[] {
  const spellings = new Map<string, string[]>();
  for (const name of new Set([...changes.map((change) => change.name), ...storedNames])) {
    spellings.set(name.toLowerCase(), [...(spellings.get(name.toLowerCase()) ?? []), name]);
  }
  return [...new Set(changes.map(({ name }) => spellings.get(name.toLowerCase()) ?? []))]
    .filter((names) => names.length > 1)
    .map((names) => `These names differ only in case, and are separate ID spaces: ${listed(names)}.`);
}

function useWarnings(changes: Change[]): string[] {
  const names = changes.filter(({ current, counter }) => current !== undefined && !counter).map(({ name }) => name);
  if (names.length === 0) return [];
  return [
    `Already in use, or raised before: ${listed(names)}. Running processes keep the numbers that they have reserved: restart them.`,
  ];
}

export function listed(names: string[]): string {
  const more = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : "";
  return names.slice(0, NAMES_SHOWN).map(show).join(", ") + more;
}
