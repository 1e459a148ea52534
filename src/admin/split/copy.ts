// The records of a split: each is given the source's modulus, and only then copied.
import { HapaxError } from "../../errors.js";
import { decodeScope, parseEntry } from "../../issuing/index.js";
import { levelOf } from "../../records/count-record.js";
import { isSame } from "../../records/definition.js";
import { type Json, keys, nameIn, type Seal, type Stored, sealedError } from "../../records/record.js";
import type { Found, Records } from "../../records/records.js";
import { HELD_BY_DATABASE, type Share } from "../../records/share.js";
import { show } from "../../text.js";
import { widerOf } from "../entry.js";
import { MarkReader } from "../recover/marks.js";

/** A site that is still sealed. */
export interface Arrival {
  records: Records;
  modulus: number;
}

export class Copier {
  hasSealedScopes = false;
  readonly #source: Records;
  readonly #sourceName: string;
  readonly #share: Share;
  readonly #targets: readonly Arrival[];
  readonly #reader: MarkReader;

  constructor(source: Records, name: string, share: Share, targets: readonly Arrival[]) {
    this.#source = source;
    this.#sourceName = name;
    this.#share = share;
    this.#targets = targets;
    this.#reader = new MarkReader(source);
  }

  /** Any record but a definition. */
  async copy(key: string, listed: Stored<Json>): Promise<void> {
    if (key.startsWith(keys.scopes)) return this.#copyScope(key.slice(keys.scopes.length));
    const name = nameIn(key);
    if (name === undefined || key.startsWith(keys.definitions)) return;
    const staysWhole = this.#share.scopes === "whole" && (await this.#reader.recoveryOf(name))?.isScoped;
    if (staysWhole) return this.#copyScope(key.split("/")[2] as string);
    const { modulus } = this.#share;
    const narrow = (found: Found): Json | undefined => {
      if (!found)
        throw new HapaxError("STORE_CHANGED", `The store has lost ${show(key)}. Recover it, and split again.`);
      if (found.seal?.cause === "move") throw sealedError(name, found.seal);
      return isHeldForGood(found) || (found.modulus ?? 1) >= modulus ? undefined : { ...found.data, modulus };
    };
    const record = (await this.#source.update(key, narrow, listed)) as Stored<Json>;
    const field = "ceiling" in record.data ? "ceiling" : "next";
    // With the same label, a copy of the database's function would issue from it in the target too.
    const label = isHeldForGood(record) && { holder: `${HELD_BY_DATABASE}another site` };
    const mark = levelOf(key, record, field);
    // It writes even over a higher mark, which whoever wrote that could otherwise take back.
    await this.#write(key, (found, target) => {
      const highest = found && levelOf(key, found, field) > mark ? found : record;
      // A run that is slower than another may find that the site, or the scope, has moved on.
      const kept = found?.seal?.cause.startsWith("move") && { seal: found.seal };
      return { ...record.data, ...label, ...kept, [field]: highest.data[field], modulus: target.modulus };
    });
  }

  async copyDefinition(key: string, { data }: Stored<Json>): Promise<void> {
    for (const { records } of this.#targets) {
      const found = await records.update(key, (now) => (now ? undefined : data));
      if (isSame(found?.data, data)) continue;
      // A run that is slower than another may find the site in use.
      const [space] = await records.run(() => records.space.read());
      if (space?.seal?.cause === "split") await records.update(key, (now) => overwritten(key, now, data));
    }
  }

  /** A tenant that one site serves stays with the source, which alone has its marks. */
  async #copyScope(encoded: string): Promise<void> {
    const key = keys.scope(encoded);
    const { data = {}, seal } = (await this.#source.update(key, () => undefined)) ?? {};
    const { location } = this.#source.store;
    const stays: Seal = { cause: "move-scope", scope: decodeScope(encoded), location, space: this.#sourceName };
    const fields =
      this.#share.scopes === "whole" && seal?.cause !== "move-scope"
        ? { ...data, format: 3, seal: { ...stays, hop: data.hop } }
        : data;
    this.hasSealedScopes = true;
    await this.#write(key, (found) => (found ? undefined : fields));
  }

  async #write(key: string, change: (found: Found, target: Arrival) => Json | undefined): Promise<void> {
    for (const target of this.#targets) {
      const [{ records }, fresh] = [target, change(undefined, target) as Json];
      // Only a second run finds the record there, so a read would be a third of the first one's requests.
      const isMade = await records.run(async () => Boolean(await records.swap(key, undefined, fresh)));
      if (!isMade) await records.update(key, (found) => change(found, target));
    }
  }
}

function isHeldForGood({ data }: Stored<Json>): boolean {
  return String(data.holder).startsWith(HELD_BY_DATABASE);
}

/**
 * A sealed site has issued nothing. It has the name from an earlier run, or from a process that was creating it as the
 * seal was set. If that defined it otherwise, the new generation stops the process.
 */
function overwritten(key: string, found: Found, fields: Json): Json {
  if (!found) return fields;
  const [own, other] = [parseEntry(fields), parseEntry(found.data)];
  const definition = widerOf(nameIn(key) as string, fields, found.data);
  if (!definition) return { ...fields, generation: Math.max(own.generation ?? 0, (other.generation ?? 0) + 1) };
  const floor = (other.floor ?? -1n) > (own.floor ?? -1n) ? found.data.floor : fields.floor;
  return { ...fields, definition, floor, generation: other.generation ?? own.generation };
}
