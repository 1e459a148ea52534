// One walk over the store and the snapshot, which plans a recovery or carries it out.
//
// Each write raises a record to at least some level. The store's marks go first, to their own level plus the margin.
// The snapshot's follow, to theirs plus the margin, which leaves the higher of the two plus one margin with nothing held
// in memory. Its definitions come last, so a name that was missing cannot be used before all of its marks are there.
import { HapaxError } from "../../errors.js";
import { type Layout, tickAt, timeOfTick } from "../../formats/layout.js";
import { isoTime } from "../../formats/time.js";
import { type AnyDefinition, kindNamed, parseEntry } from "../../issuing/index.js";
import { levelOf } from "../../records/count-record.js";
import { isSame } from "../../records/definition.js";
import { BUILT_IN_NAMES } from "../../records/names.js";
import { fieldsOf, type Json, keys, nameIn, type Seal, type Stored } from "../../records/record.js";
import type { Found, Records } from "../../records/records.js";
import { show } from "../../text.js";
import { widerOf } from "../entry.js";
import type { Selection } from "../names.js";
import { mergeScope, parseScopeRecord, updateScope } from "../scopes/record.js";
import { forEachRecord, sealed, unsealed } from "../seal.js";
import type { Definitions } from "./definitions.js";
import { type CountMark, isMarkKey, type Mark, MarkReader, parseDefinitionFields, type WindowMark } from "./marks.js";
import { Report, USED_UP } from "./report.js";
import { type SnapshotBytes, snapshotPages } from "./snapshot-file.js";

export const DAY_MS = 86_400_000;

export interface Terms {
  selection: Selection;
  /** In steps of a count. */
  margin: bigint;
  scopeMargin: bigint;
  definitions: Definitions;
  windowMs: number;
  nowMs: number;
  snapshot: SnapshotBytes | undefined;
  /** The name in `space` under which a move's seal means that the move was to this store. */
  space: string | undefined;
}

export class Walk {
  readonly #records: Records;
  readonly #terms: Terms;
  readonly #isWriting: boolean;
  readonly #reader: MarkReader;
  readonly #report = new Report();
  /** For each name with a window that is still open, when the last of them ends. */
  readonly #openUntilMs = new Map<string, number>();
  /** They exist before their first use, which the store may have forgotten. */
  readonly #unseenBuiltIns = new Set<string>(BUILT_IN_NAMES);

  constructor(records: Records, terms: Terms, isWriting: boolean) {
    this.#records = records;
    this.#terms = terms;
    this.#isWriting = isWriting;
    this.#reader = new MarkReader(records);
  }

  async run(onProgress?: (records: number) => void): Promise<Report> {
    const records = this.#records;
    const { selection, snapshot } = this.#terms;
    let done = 0;
    const each = async <Item>(
      pages: AsyncIterable<[string, Item][]>,
      job: (key: string, item: Item) => unknown,
    ): Promise<void> => {
      // A scope's seal is for every name.
      const ifChosen = (key: string, item: Item): unknown =>
        (key.startsWith(keys.scopes) || selection.has(nameIn(key) ?? "")) && job(key, item);
      done += await forEachRecord(pages, ifChosen, (count) => onProgress?.(done + count));
    };
    const stands = (key: string): boolean => this.#laterOf(key) !== "snapshot";
    await each(
      records.pages("", fieldsOf),
      (key, listed) => isMarkKey(key) && stands(key) && this.#storedMark(key, listed),
    );
    await each(
      records.pages(keys.definitions, parseDefinitionFields),
      (key, listed) => stands(key) && this.#storedName(key, listed),
    );
    if (snapshot) {
      await each(snapshotPages(snapshot), (key, record) => {
        if (!("fields" in record)) return this.#savedMark(record);
        return key.startsWith(keys.scopes) ? this.#savedScope(key, record.fields) : this.#savedName(key, record.fields);
      });
    }
    for (const name of [...this.#unseenBuiltIns].filter((builtIn) => selection.has(builtIn))) {
      const definition = kindNamed(name as (typeof BUILT_IN_NAMES)[number]).rules.complete({});
      await this.#savedName(keys.definition(name), { format: 1, definition }, false);
    }
    return this.#report;
  }

  async #storedMark(key: string, listed: Stored<Json>): Promise<void> {
    const mark = await this.#reader.markOf(key, listed);
    this.#report.marks++;
    if (!mark) this.#report.orphans++;
    else if ("next" in mark) await this.#raiseCount(mark, listed);
    else this.#noteWindow(mark);
  }

  async #savedMark(saved: Mark): Promise<void> {
    const found = await this.#read(saved.key);
    if (!found) this.#report.marks++;
    const isOrphan = found && !(await this.#reader.recoveryOf(nameIn(saved.key) as string));
    if (isOrphan) this.#report.orphans--;
    if ("next" in saved) {
      // The walk over the store could not give this one its margin.
      const next = isOrphan ? higher(saved.next, levelOf(saved.key, found, "next")) : saved.next;
      return this.#raiseCount({ ...saved, next }, found, false);
    }
    this.#noteWindow(saved);
    const { key, ceiling, holder } = saved;
    const raise = (now: Found): Json | undefined =>
      now && levelOf(key, now, "ceiling") >= ceiling ? undefined : { ...now?.data, ceiling: String(ceiling), holder };
    await this.#write(key, raise, found);
  }

  /** It writes even when that changes nothing, so that no give-back can undo it. */
  async #raiseCount({ key, next, step, max }: CountMark, found: Found, isStored = true): Promise<void> {
    const name = nameIn(key) as string;
    const { margin, scopeMargin, definitions } = this.#terms;
    const level = next + (definitions.scoped.has(name) ? scopeMargin : margin) * step;
    this.#report.count(name, isStored ? next : undefined, level);
    // It does not stop at max, which may have been raised by a write that is lost.
    if (next <= max && level > max) {
      const { max: present = max } = (await this.#reader.recoveryOf(name))?.bounds ?? {};
      if (level > present) this.#report.caveat(name, USED_UP);
    }
    const raise = (now: Found): Json => ({
      ...now?.data,
      next: String(higher(level, now && levelOf(key, now, "next"))),
    });
    await this.#write(key, raise, found);
  }

  /** A ceiling further ahead, such as that of a worker taken for good, is kept by its own record alone. */
  #noteWindow({ key, untilMs }: WindowMark): void {
    const [name, { nowMs }] = [nameIn(key) as string, this.#terms];
    const isLatest = untilMs > (this.#openUntilMs.get(name) ?? nowMs);
    if (isLatest && untilMs <= nowMs + DAY_MS) this.#openUntilMs.set(name, untilMs);
  }

  async #storedName(key: string, listed: Stored<Json>): Promise<void> {
    const floor = await this.#cover(key, listed.data, true);
    this.#noteName(key, listed.data, floor);
    if (floor !== undefined) await this.#write(key, (now) => withFloor(now?.data ?? listed.data, floor), listed);
  }

  async #savedName(key: string, saved: Json, isKnownToHaveExisted = true): Promise<void> {
    if (this.#laterOf(key) === "store") return;
    const stored = await this.#read(key);
    const found = this.#unlessReplaced(key, stored, saved);
    const merged = this.#merge(key, found, saved);
    const floor = await this.#cover(key, { ...merged, floor: saved.floor }, !found);
    this.#noteName(key, merged, higher(floor, found?.data.floor), !found);
    if (!found && isKnownToHaveExisted) {
      this.#report.recreated++;
      this.#report.of(nameIn(key) as string).recreated = true;
    }
    const change = (now: Found): Json | undefined => {
      const fields = withFloor(this.#merge(key, this.#unlessReplaced(key, now, saved), saved), floor);
      return now && !now.isUneven && JSON.stringify(fields) === JSON.stringify(now.data) ? undefined : fields;
    };
    await this.#write(key, change, stored);
  }

  async #savedScope(key: string, saved: Json): Promise<void> {
    if (this.#isWriting)
      await updateScope(this.#records, key, (own) => mergeScope(own, parseScopeRecord(saved), this.#terms.space));
  }

  #laterOf(key: string): "store" | "snapshot" | undefined {
    return this.#terms.definitions.later.get(nameIn(key) as string);
  }

  #unlessReplaced(key: string, found: Found, saved: Json): Found {
    return this.#laterOf(key) === "snapshot" && found?.data.generation !== saved.generation ? undefined : found;
  }

  /** Raises the counts that a definition calls for, with or without a record, and gives the floor that it needs. */
  async #cover(key: string, fields: Json, isNew: boolean): Promise<bigint | undefined> {
    const name = nameIn(key) as string;
    const { definition, floor } = parseEntry(fields);
    const { bounds, layout, keysAt, uncovered } = kindNamed(definition.kind).recovery(name, definition);
    if (uncovered) this.#report.caveat(name, uncovered);
    if (bounds && isNew) {
      for (const own of keysAt?.(this.#terms.nowMs) ?? []) {
        const found = await this.#read(own);
        const isRaised = found && levelOf(own, found, "next") >= bounds.start + this.#terms.margin * bounds.step;
        if (!isRaised) await this.#raiseCount({ key: own, next: bounds.start, ...bounds }, found, false);
      }
    }
    return layout && this.#floorFor(name, layout, floor);
  }

  /** A window that is lost began no later than now, or just above the old floor. */
  #floorFor(name: string, layout: Layout, old: bigint | undefined): bigint {
    const { nowMs, windowMs } = this.#terms;
    const lastStartMs = Math.max(nowMs, old === undefined ? nowMs : timeOfTick(layout, Number(old)));
    const floorMs = Math.min(Math.max(lastStartMs + windowMs, this.#openUntilMs.get(name) ?? 0), nowMs + DAY_MS);
    return higher(BigInt(Math.min(Math.max(tickAt(layout, floorMs), 0), layout.maxTick)), old);
  }

  #noteName(key: string, fields: Json, floor: bigint | undefined, isNew = true): void {
    const name = nameIn(key) as string;
    const { definition } = parseEntry(fields);
    const { layout } = kindNamed(definition.kind).recovery(name, definition);
    this.#terms.selection.match(name);
    this.#unseenBuiltIns.delete(name);
    if (isNew) this.#report.names++;
    const entry = Object.assign(this.#report.of(name), { kind: definition.kind });
    if (fields.seal) entry.sealed = (fields.seal as Seal).cause;
    const time = layout && floor !== undefined ? isoTime(timeOfTick(layout, Number(floor))) : "";
    if (time > (entry.floor ?? "")) entry.floor = time;
  }

  /** The wider of the two definitions, under the seal that holds. */
  #merge(key: string, found: Found, saved: Json): Json {
    const fields = found
      ? { ...found.data, definition: wider(nameIn(key) as string, found.data, saved) }
      : unsealed(saved);
    const seal = found?.seal ? undefined : sealToCarry(saved.seal as Seal | undefined, found, this.#terms.space);
    return seal ? sealed(fields, seal) : fields;
  }

  #read(key: string): Promise<Found> {
    return this.#records.update(key, () => undefined);
  }

  async #write(key: string, change: (found: Found) => Json | undefined, found: Found): Promise<void> {
    if (this.#isWriting) await this.#records.update(key, change, found);
  }
}

/** The seals of a replacement and of an arrival last only while those run, so the store knows best. */
function sealToCarry(seal: Seal | undefined, found: Found, space: string | undefined): Seal | undefined {
  if (seal?.cause === "move" && seal.space === space) return seal.wasRetired ? { cause: "retire" } : undefined;
  return found && (seal?.cause === "replace" || seal?.cause === "arrival") ? undefined : seal;
}

/** It names the options that differ and not their values, since one may be a code's key. */
function wider(name: string, stored: Json, saved: Json): AnyDefinition {
  const definition = widerOf(name, stored, saved);
  if (definition) return definition;
  const [one, other] = [stored.definition, saved.definition] as [Json, Json];
  const differing = Object.keys({ ...one, ...other }).filter((option) => !isSame(one[option], other[option]));
  const what = differing.includes("kind") ? "kind" : differing.join(" and ");
  const problem = `The store and the snapshot differ in the ${what} of ${show(name)}, so no margin keeps its IDs apart`;
  const fix = "If it was made anew after the restore, stop its users and restore again. Or name only the others.";
  throw new HapaxError("DEFINITION_MISMATCH", `${problem}. ${fix}`);
}

function withFloor(fields: Json, floor: bigint | undefined): Json {
  return floor === undefined ? fields : { ...fields, floor: String(higher(floor, fields.floor)) };
}

function higher<Level extends bigint | undefined>(level: Level, other: unknown): Level | bigint {
  return level !== undefined && other !== undefined && BigInt(other as string) > level
    ? BigInt(other as string)
    : level;
}
