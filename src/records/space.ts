import { HapaxError } from "../errors.js";
import type { Report } from "../events.js";
import { printable } from "../text.js";
import { asHapaxError } from "../waiting/failures.js";
import type { Patience } from "../waiting/patience.js";
import { isSame } from "./definition.js";
import {
  type Copy,
  decodeRecord,
  encodeRecord,
  fieldsOf,
  type Json,
  keys,
  randomName,
  readText,
  type Seal,
  sealedError,
} from "./record.js";
import type { Link } from "./store-client.js";

/** What holds for a whole store. It is the one record that differs between a store and its witness. */
export interface SpaceRecord {
  readonly format?: number;
  /** Random. A restore keeps it, and a witness has that of its store. */
  readonly name: string;
  readonly seal?: Seal | undefined;
  /** The engine's identity when it was last known to have lost nothing. */
  readonly identity?: string | undefined;
  /** In a store: its witness. In a witness: itself. */
  readonly witness?: WitnessNote | undefined;
  /** The last witness that was removed. Processes that still have it do not note it again. */
  readonly removedWitness?: WitnessNote | undefined;
  /** Set in a witness alone: where its store is. */
  readonly witnessOf?: string | undefined;
  /** Set in a witness alone, once every record has been copied to it. */
  readonly isSynced?: boolean | undefined;
  /** Set in a witness alone, once its store may have gone on without it. */
  readonly isRemoved?: boolean | undefined;
}

export interface WitnessNote {
  /** Random. It tells one witness from another. */
  readonly name: string;
  readonly location?: string | undefined;
  /** Set once it is required. It rises with each witness, so that a store which was rewound accepts its later one. */
  readonly required?: number | undefined;
}

/** It changes a few times in a store's life, so a sound store cannot lose this many races for it. */
const MAX_TRIES = 8;
const UNNAMED = "its store";

const CHANGED =
  "The store has been restored from a backup, failed over or cloned. If it has lost writes, IDs can repeat. " +
  "Run `hapax recover`, or `hapax recover --accept` if nothing was lost or this is meant to be a clone.";

/** Keeps one instance in agreement with the record `space`: its seal, its witness and its identity. */
export class Space {
  /** Whether this instance has been found fit to write. */
  isKnown = false;
  /** Whether the store may have lost writes, with no witness to make up for them. It is judged once, at the start. */
  hasChanged = false;
  readonly #store: Link;
  readonly #witness: Link | undefined;
  readonly #surroundings: Patience & { report: Report };
  #joining: Promise<SpaceRecord> | undefined;
  #hasToldOfWitness = false;

  constructor(store: Link, witness: Link | undefined, surroundings: Patience & { report: Report }) {
    this.#store = store;
    this.#witness = witness;
    this.#surroundings = surroundings;
  }

  /** As `check`, and throws if the whole store is sealed. The read begins after this call. */
  async checkUnsealed(name: string): Promise<void> {
    if (!this.isKnown) await this.check(name);
    const { seal } = await this.check(name);
    if (seal) throw sealedError(name, seal);
  }

  /** Throws if this instance may not write: it lacks the witness that is required, or has a wrong one. */
  async check(name = ""): Promise<SpaceRecord> {
    if (this.isKnown) {
      const [own, witnessed] = await this.verify();
      this.#tellOfWitness(name, own, witnessed);
      // Records are about to be copied back to an emptied store. Without this one it would pass for a new store.
      if (own || !witnessed) return own ?? { name: "" };
    }
    const forget = (): void => {
      this.#joining = undefined;
    };
    this.#surroundings.turns?.atEnd(forget);
    this.#joining ??= this.#join(name).finally(forget);
    return this.#joining;
  }

  /** For what no clock protects. It throws if the store may have lost writes, however long this instance has run. */
  async checkUnchanged(): Promise<void> {
    const [own, identity] = [await this.check(), await this.#store.identity()];
    if (identity === undefined || own.identity === undefined || identity === own.identity || own.witness?.required)
      return;
    throw new HapaxError("STORE_NOT_DURABLE", CHANGED);
  }

  async readOwn(): Promise<SpaceRecord | undefined> {
    return (await readSpace(this.#store))?.data;
  }

  /** As `read`, and throws if the two do not belong together. It writes nothing. */
  async verify(): Promise<[SpaceRecord | undefined, SpaceRecord | undefined]> {
    const found = await this.read();
    this.#judge(...found);
    if (!this.isKnown && !found[1]) await refuseIfUsedAsStore(this.#witness);
    return found;
  }

  /** The store's record, and the witness's. */
  async read(): Promise<[SpaceRecord | undefined, SpaceRecord | undefined]> {
    const [own, witnessed] = await Promise.all([readSpace(this.#store), this.#witness && readSpace(this.#witness)]);
    return [own?.data, witnessed?.data];
  }

  /** Writes what `change` makes of the record in one of the two, unless it is that already. */
  async update(
    link: Link,
    change: (found: SpaceRecord | undefined) => SpaceRecord | Promise<SpaceRecord>,
  ): Promise<SpaceRecord> {
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const found = await readSpace(link);
      const changed = await change(found?.data);
      const data = { ...changed, format: changed.seal ? 2 : 1 };
      if (isSame(data, found?.data)) return data;
      const { text } = encodeRecord(data, (found?.revision ?? 0) + 1, this.#surroundings.environment.random());
      if (await link.swap(keys.space, found?.text, text)) return data;
    }
    throw asHapaxError(`it refused ${MAX_TRIES} writes in a row of the record "space"`, link.role);
  }

  newName(): string {
    const { random } = this.#surroundings.environment;
    return randomName(random()) + randomName(random());
  }

  /** With no witness only a start comes here: to a running process, a missing record may be a restore under way. */
  async #join(generator: string): Promise<SpaceRecord> {
    const [store, witness] = [this.#store, this.#witness];
    const identity = await store.identity();
    let witnessed = witness && (await readSpace(witness))?.data;
    if (!witnessed) await refuseIfUsedAsStore(witness);
    let replaced: string | undefined;
    let own = await this.update(store, (found) => {
      this.#judge(found, witnessed);
      replaced = found ? undefined : witnessed?.witnessOf;
      const name = found?.name ?? witnessed?.name ?? this.newName();
      return { ...found, name, identity: found?.identity ?? identity };
    });
    if (witness) {
      // If the witness is the store itself, it has the store's record by now.
      witnessed = await this.update(witness, (found) => {
        this.#judge(own, found);
        const isSamePlace = own.witness?.location === witness.location;
        const note = (isSamePlace && own.witness) || { name: this.newName(), location: witness.location };
        return found ?? { name: own.name, witness: note, witnessOf: store.location ?? UNNAMED };
      });
      // A store that was rewound learns again that its witness is required.
      const note = witnessed.witness;
      const isNews = ({ witness: noted, removedWitness: removed }: SpaceRecord): boolean =>
        isLater(note, noted ?? removed) || (!noted && removed?.name !== note?.name && !note?.required);
      if (isNews(own))
        own = await this.update(store, (found = own) => (isNews(found) ? { ...found, witness: note } : found));
    }
    this.isKnown = true;
    this.hasChanged = identity !== undefined && identity !== own.identity && !own.witness?.required;
    this.#tellOfWitness(generator, own, witnessed);
    this.#tellOfStore(generator, replaced);
    return own;
  }

  #judge(own: SpaceRecord | undefined, witnessed: SpaceRecord | undefined): void {
    if (own?.witnessOf !== undefined) {
      throw refuse(
        `The store is a witness, of ${printable(own.witnessOf)}. Give that as the store, and this as its witness.`,
      );
    }
    if (witnessed && witnessed.witnessOf === undefined) {
      throw notAWitness(witnessed.name === own?.name ? "the store itself, or a copy of it" : "in use as a store");
    }
    if (own && witnessed && own.name !== witnessed.name) {
      throw refuse(
        `The witness belongs to another store, ${printable(witnessed.witnessOf ?? "")}. Give each store its own.`,
      );
    }
    if (!own && witnessed?.isRemoved) {
      const problem = `The store is empty, and its witness was removed from ${printable(witnessed.witnessOf ?? "")}`;
      throw refuse(
        `${problem}, so it may lack later reservations. Check the store's address, or give an empty witness.`,
      );
    }
    const noted = own?.witness;
    if (noted?.required && !this.#isNoted(noted, witnessed)) {
      const problem = `The store requires its witness, ${printable(noted.location ?? "a store of your own")}`;
      throw refuse(`${problem}. Give that as the witness. If it is gone for good, run: hapax witness remove`);
    }
  }

  /** A witness that has lost everything is known by its place alone. */
  #isNoted(noted: WitnessNote, witnessed: SpaceRecord | undefined): boolean {
    if (witnessed) return witnessed.witness?.name === noted.name || isLater(witnessed.witness, noted);
    return this.#witness !== undefined && this.#witness.location === noted.location;
  }

  #tellOfWitness(generator: string, own: SpaceRecord | undefined, witnessed: SpaceRecord | undefined): void {
    const noted = own?.witness;
    if (!noted || this.#hasToldOfWitness || this.#isNoted(noted, witnessed)) return;
    this.#hasToldOfWitness = true;
    const problem = `Other processes use the witness ${printable(noted.location ?? "of this store")}, and this one does not`;
    const message = `${problem}, so a restore could repeat its IDs. Give it that witness.`;
    this.#surroundings.report({ type: "store-risk", generator, message });
  }

  /** `replaced` is the store that the witness served, if this one was empty. */
  #tellOfStore(generator: string, replaced: string | undefined): void {
    const { report } = this.#surroundings;
    if (replaced !== undefined && replaced !== (this.#store.location ?? UNNAMED)) {
      const problem = `The store was empty, and takes the place of ${printable(replaced)}, whose witness it was given`;
      const message = `${problem}. If that one is still in use, check the store's address, or give each its own witness.`;
      report({ type: "store-risk", generator, message });
    }
    if (this.hasChanged) report({ type: "store-changed", generator, message: CHANGED });
  }
}

function isLater(one: WitnessNote | undefined, other: WitnessNote | undefined): boolean {
  return (one?.required ?? 0) > (other?.required ?? 0);
}

async function readSpace(link: Link): Promise<Copy<SpaceRecord> | undefined> {
  const parse = (json: Json): SpaceRecord => ({ ...fieldsOf(json), name: readText(json.name) });
  const text = await link.read(keys.space);
  return text === undefined ? undefined : decodeRecord(keys.space, text, parse);
}

/** 0.1.0 writes no record `space`, so its store is told from an emptied witness by how its definitions were written. */
async function refuseIfUsedAsStore(witness: Link | undefined): Promise<void> {
  for await (const page of witness?.pages(keys.definitions) ?? []) {
    if (page.some(([key, text]) => decodeRecord(key, text, fieldsOf).witnessed === undefined))
      throw notAWitness("in use as a store");
  }
}

function refuse(message: string): HapaxError {
  return new HapaxError("INVALID_OPTION", message);
}

function notAWitness(what: string): HapaxError {
  return refuse(`The witness is ${what}. Give an empty one that fails, and is backed up, apart from the store.`);
}
