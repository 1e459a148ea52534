// Ending `store-changed` without raising anything: nothing was lost, or the store is meant to be a clone.
import { HapaxError } from "../errors.js";
import { kindNamed, parseEntry, type Registry } from "../issuing/index.js";
import { checkOptionNames, invalidOption } from "../options.js";
import { type Json, keys, nameIn } from "../records/record.js";
import { show } from "../text.js";
import { changeSpace, checkSwitches, endDoubt, inspectSpace } from "./identity.js";
import { parseDefinitionFields } from "./recover/marks.js";
import { forEachRecord, type OnProgress } from "./seal.js";

export interface AcceptOptions {
  /** The store is a copy that lives beside its original, as an ID space of its own. */
  clone?: boolean | undefined;
  /** For a clone: each place in its counters' identities, such as `db1:5432/shop`, and the place of its copy. */
  repin?: Readonly<Record<string, string>> | undefined;
  /** It is a clone, although its engine does not show that it has changed. */
  vouch?: boolean | undefined;
  onProgress?: OnProgress | undefined;
}

export interface AcceptResult {
  store: string | undefined;
  /** Whether the engine showed a restore, a promotion or a clone. */
  hadChanged: boolean;
  /** Whether a clone had inherited a witness, which it now does without. */
  droppedWitness: boolean;
  /** How many generators take their numbers from a counter, and the first 200 of them. */
  onCounters: number;
  counters: { name: string; counter: string; was?: string }[];
}

const NAMES_LISTED = 200;

export async function accept(registry: Registry, options: AcceptOptions = {}): Promise<AcceptResult> {
  checkOptionNames("accept()", options, ["clone", "repin", "vouch", "onProgress"]);
  const { clone, repin, vouch, onProgress } = options;
  checkSwitches({ clone, vouch });
  if (!clone && (repin || vouch))
    throw refusal(`\`${repin ? "repin" : "vouch"}\` is for a clone, so give \`clone\` too.`);
  const places = new Places(repin ?? {});
  const { records } = registry;
  const { own, identity } = await inspectSpace(records);
  const hasChanged = own?.doubt !== undefined;
  if (clone && records.witness) {
    throw refusal("A clone must not write to the witness of its original. Leave the witness out.");
  }
  if (clone && own?.witnessOf !== undefined) throw refusal("This is a witness. Give the clone of the store itself.");
  if (clone && !hasChanged && !vouch) {
    const problem = "Nothing shows that this store is a new copy, and the original must not be made a clone";
    throw refusal(`${problem}. Check its URL, and if it is the copy, say so with \`vouch\`.`);
  }
  let found = await walkCounters(registry, places, false, onProgress);
  places.checkAllMatched();

  // A name of its own keeps it from its original's witness and snapshots.
  const name = records.space.newName();
  if (clone) await changeSpace(records, (space) => ({ name, seal: space?.seal, identity: space?.identity }));
  await registry.records.run(() => records.space.look());
  if (repin) found = await walkCounters(registry, places, true, onProgress);
  await endDoubt(records, identity);
  const droppedWitness = Boolean(clone && own?.witness);
  return { store: records.store.location, hadChanged: hasChanged, droppedWitness, ...found };
}

async function walkCounters(
  registry: Registry,
  places: Places,
  isWriting: boolean,
  onProgress: OnProgress | undefined,
): Promise<Pick<AcceptResult, "onCounters" | "counters">> {
  const counters: AcceptResult["counters"] = [];
  let onCounters = 0;
  const repinned = (name: string, fields: Json): { was: string; counter: string; fields: Json } | undefined => {
    const { definition } = parseEntry(fields);
    const { counter: pinned } = kindNamed(definition.kind).recovery(name, definition);
    if (!pinned) return undefined;
    const counter = places.move(pinned.identity);
    return { was: pinned.identity, counter, fields: { ...fields, definition: pinned.withIdentity(counter) } };
  };
  await forEachRecord(
    registry.records.pages(keys.definitions, parseDefinitionFields),
    async (key, listed) => {
      const name = nameIn(key) as string;
      const { was, counter } = repinned(name, listed.data) ?? {};
      if (counter === undefined) return;
      if (onCounters++ < NAMES_LISTED) counters.push({ name, counter, ...(was !== counter && { was }) });
      if (isWriting && was !== counter)
        await registry.records.update(key, (now) => now && repinned(name, now.data)?.fields, listed);
    },
    onProgress,
  );
  return { onCounters, counters: counters.sort((one, other) => (one.name < other.name ? -1 : 1)) };
}

/** Changes where counters are, and nothing else about them. Done twice, it is as if done once. */
class Places {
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

function refusal(message: string): HapaxError {
  return new HapaxError("INVALID_OPTION", message);
}
