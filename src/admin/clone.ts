// What a clone changes in its definitions: where its counters are, and the keys of its codes.
import { HapaxError } from "../errors.js";
import { kindNamed, parseEntry } from "../issuing/index.js";
import { invalidOption } from "../options.js";
import { levelOf } from "../records/count-record.js";
import { type Json, keys, nameIn } from "../records/record.js";
import type { Records } from "../records/records.js";
import { show } from "../text.js";
import { parseDefinitionFields } from "./recover/marks.js";
import { forEachRecord, type OnProgress, sealed } from "./seal.js";

export interface Counters {
  /** How many generators take their numbers from a counter, and the first 200 of them. */
  onCounters: number;
  counters: { name: string; counter: string; was?: string }[];
}

const NAMES_LISTED = 200;

/**
 * Gives how many codes got a new key. The old key's count is sealed for good before its mark is kept, so a process that
 * still has that key gives no text which the new one does not skip.
 */
export async function rekeyCodes(records: Records, onProgress: OnProgress | undefined): Promise<number> {
  let count = 0;
  await forEachRecord(
    records.pages(keys.definitions, parseDefinitionFields),
    async (key, listed) => {
      const { definition, generation = 0 } = parseEntry(listed.data);
      const { secret } = kindNamed(definition.kind).recovery(nameIn(key) as string, definition);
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

export async function walkCounters(
  records: Records,
  places: Places,
  isWriting: boolean,
  onProgress: OnProgress | undefined,
): Promise<Counters> {
  const counters: Counters["counters"] = [];
  let onCounters = 0;
  const repinned = (name: string, fields: Json): { was: string; counter: string; fields: Json } | undefined => {
    const { definition } = parseEntry(fields);
    const { counter: pinned } = kindNamed(definition.kind).recovery(name, definition);
    if (!pinned) return undefined;
    const counter = places.move(pinned.identity);
    return { was: pinned.identity, counter, fields: { ...fields, definition: pinned.withIdentity(counter) } };
  };
  await forEachRecord(
    records.pages(keys.definitions, parseDefinitionFields),
    async (key, listed) => {
      const name = nameIn(key) as string;
      const { was, counter } = repinned(name, listed.data) ?? {};
      if (counter === undefined) return;
      if (onCounters++ < NAMES_LISTED) counters.push({ name, counter, ...(was !== counter && { was }) });
      if (isWriting && was !== counter)
        await records.update(key, (now) => now && repinned(name, now.data)?.fields, listed);
    },
    onProgress,
  );
  return { onCounters, counters: counters.sort((one, other) => (one.name < other.name ? -1 : 1)) };
}

/** Changes where counters are, and nothing else about them. Done twice, it is as if done once. */
export class Places {
  readonly #moves: Map<string, string>;
  readonly #unmatched: Set<string>;
  readonly #pattern: RegExp;

  constructor(repin: Readonly<Record<string, string>>) {
    if (Object(repin) !== repin || Array.isArray(repin)) throw invalidOption("`repin`", repin, "give { FROM: TO }.");
    this.#moves = new Map(Object.entries(repin));
    this.#unmatched = new Set(this.#moves.keys());
    const places = [...this.#moves].flat();
    // The value is not shown, since it may be a URL with a password.
    if (
      places.some(
        (place) => typeof place !== "string" || !/^[^\s@?\p{C}]{1,500}$/u.test(place) || place.includes("://"),
      )
    ) {
      throw refusal("Give each place of `repin` as `hapax status` shows it in a counter, such as db1:5432/shop.");
    }
    for (const to of this.#moves.values()) {
      if (this.#moves.has(to)) throw invalidOption("A place of `repin`", to, "it is given both as old and as new.");
    }
    const escaped = places.sort((one, other) => other.length - one.length).map((place) => place.replace(/\W/g, "\\$&"));
    this.#pattern = new RegExp(`(?<![\\w.-])(?:${escaped.join("|") || "(?!)"})(?![\\w-]|\\.\\d)`, "g");
  }

  move(identity: string): string {
    return identity.replace(this.#pattern, (place) => {
      for (const [from, to] of this.#moves) if (place === from || place === to) this.#unmatched.delete(from);
      return this.#moves.get(place) ?? place;
    });
  }

  checkAllMatched(): void {
    for (const place of this.#unmatched) throw refusal(`No counter is at ${show(place)}. \`hapax status\` shows each.`);
  }
}

export function refusal(message: string): HapaxError {
  return new HapaxError("INVALID_OPTION", message);
}
