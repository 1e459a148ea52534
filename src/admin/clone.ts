// What a clone changes in its definitions: where its counters are, and the keys of its codes.
import { kindNamed, parseEntry, type Recovery } from "../issuing/index.js";
import { invalidOption, refusal } from "../options.js";
import { levelOf } from "../records/count-record.js";
import { type Json, keys, nameIn, type Stored } from "../records/record.js";
import type { Records } from "../records/records.js";
import { show } from "../text.js";
import { parseDefinitionFields } from "./recover/marks.js";
import { forEachRecord, type OnProgress, sealed } from "./seal.js";

/** A generator that takes its numbers from a counter. `was` is set if that is in another place now. */
export interface OnCounter {
  name: string;
  counter: string;
  was?: string;
}

function recoveryOf(key: string, fields: Json): Recovery {
  const { definition } = parseEntry(fields);
  return kindNamed(definition.kind).recovery(nameIn(key) as string, definition);
}

/**
 * Gives how many codes got a new key. The old key's count is sealed for good before its mark is kept, so a process that
 * still has that key gives no text which the new one does not skip.
 */
export async function rekeyCodes(records: Records, onProgress: OnProgress | undefined): Promise<number> {
  let count = 0;
  await forEachRecord(
    records.pages(keys.definitions, parseDefinitionFields),
    async (key, listed) => {
      const { generation = 0 } = parseEntry(listed.data);
      const { secret } = recoveryOf(key, listed.data);
      if (!secret) return;
      const closed = await records.update(secret.markKey, (found) =>
        sealed(found?.data ?? { format: 1, next: "0" }, { cause: "clone" }),
      );
      const mark = closed ? levelOf(secret.markKey, closed, "next") : 0n;
      const rekeyed = secret.replace(mark, () => records.runtime.environment.random());
      await records.update(key, (now) =>
        now && (now.data.generation ?? 0) === generation
          ? { ...now.data, definition: rekeyed, generation: generation + 1 }
          : undefined,
      );
      count++;
    },
    onProgress,
  );
  return count;
}

/** The counters by name, as `repin` leaves them. It changes only places, and done twice it is as if done once. */
export async function planCounters(records: Records, repin: object, onProgress?: OnProgress): Promise<OnCounter[]> {
  const moves = readMoves(repin);
  const longestFirst = [...moves].flat().sort((one, other) => other.length - one.length);
  const escaped = longestFirst.map((place) => place.replace(/\W/g, "\\$&"));
  const places = new RegExp(`(?<![\\w.-])(?:${escaped.join("|") || "(?!)"})(?![\\w-]|\\.\\d)`, "g");
  const counters: OnCounter[] = [];
  const note = (key: string, { data }: Stored<Json>): void => {
    const was = recoveryOf(key, data).counter?.identity;
    const counter = was?.replace(places, (place) => moves.get(place) ?? place);
    if (counter !== undefined) counters.push({ name: nameIn(key) as string, counter, ...(was !== counter && { was }) });
  };
  await forEachRecord(records.pages(keys.definitions, parseDefinitionFields), note, onProgress);
  const met = new Set(counters.flatMap(({ counter, was = counter }) => was.match(places) ?? []));
  for (const [from, to] of moves) {
    if (!met.has(from) && !met.has(to)) throw refusal(`No counter is at ${show(from)}. \`hapax status\` shows each.`);
  }
  return counters.sort((one, other) => (one.name < other.name ? -1 : 1));
}

export async function repinCounters(records: Records, counters: readonly OnCounter[]): Promise<void> {
  for (const { name, counter, was } of counters.filter((each) => each.was !== undefined)) {
    const key = keys.definition(name);
    await records.update(key, (now) => {
      const pinned = now && recoveryOf(key, now.data).counter;
      return pinned && pinned.identity === was ? { ...now.data, definition: pinned.withIdentity(counter) } : undefined;
    });
  }
}

function readMoves(repin: object): Map<string, string> {
  if (Object(repin) !== repin || Array.isArray(repin)) throw invalidOption("`repin`", repin, "give { FROM: TO }.");
  const moves = new Map<string, string>(Object.entries(repin));
  for (const place of [...moves].flat()) {
    // The value is not shown, since it may be a URL with a password.
    if (typeof place !== "string" || !/^[^\s@?\p{C}]{1,500}$/u.test(place) || place.includes("://"))
      throw refusal("Give each place of `repin` as `hapax status` shows it in a counter, such as db1:5432/shop.");
  }
  for (const to of moves.values()) {
    if (moves.has(to)) throw invalidOption("A place of `repin`", to, "it is given both as old and as new.");
  }
  return moves;
}
