// What a recovery would do, or did. It is bounded however many names there are.
import type { GeneratorKind } from "../../issuing/index.js";
import type { Seal } from "../../records/record.js";

export interface RecoveredName {
  name: string;
  kind?: GeneratorKind;
  /** The store lacked its definition. */
  recreated?: true;
  /** The cause of its seal, which stays. */
  sealed?: Seal["cause"];
  /** The highest of its counts in the store, before and after. */
  from?: string;
  to?: string;
  /** A snowflake's new floor. */
  floor?: string;
}

/** Something that is true of some generators. */
export interface Caveat {
  message: string;
  /** The first few. */
  names: string[];
  hasMore: boolean;
}

export interface Totals {
  names: number;
  recreated: number;
  /** The records with a mark that the store or the snapshot has. */
  marks: number;
  /** The first 200 of the `names`, sorted. */
  generators: RecoveredName[];
  /** The generators with a count that the margin takes past its end. */
  usedUp?: Caveat | undefined;
  /** Where IDs can still repeat. */
  uncovered: Caveat[];
}

const NAMES_LISTED = 200;
const NAMES_IN_CAVEAT = 10;
export const USED_UP =
  "The margin takes a count past its end, so calls for it fail with EXHAUSTED. That cannot be undone.";
const ORPHANS =
  "Some records have no definition, and are left as they are. Create their generators, and recover those.";
const ALWAYS = [
  "The margin is a guess. If a generator or a scope gave more IDs than that since the backup or the snapshot, counting what processes hold, they repeat.",
  "Nothing is known of a generator that neither the store nor the snapshot has. Create it, and recover it by name.",
  "Gapless series are not in the store. They are as the database has them.",
];

export class Report {
  names = 0;
  recreated = 0;
  marks = 0;
  /** The store's marks that no definition accounts for. */
  orphans = 0;
  readonly #listed = new Map<string, RecoveredName>();
  readonly #caveats = new Map<string, Caveat>();

  /** What is noted on it is dropped if too many are listed. */
  of(name: string): RecoveredName {
    const entry = this.#listed.get(name) ?? { name };
    if (this.#listed.size < NAMES_LISTED) this.#listed.set(name, entry);
    return entry;
  }

  count(name: string, from: bigint | undefined, to: bigint): void {
    const entry = this.of(name);
    if (from !== undefined && from > BigInt(entry.from ?? -1)) entry.from = String(from);
    if (to > BigInt(entry.to ?? -1)) entry.to = String(to);
  }

  caveat(name: string, message: string): void {
    const caveat = this.#caveats.get(message) ?? { message, names: [], hasMore: false };
    this.#caveats.set(message, caveat);
    if (caveat.names.includes(name)) return;
    if (caveat.names.length < NAMES_IN_CAVEAT) caveat.names = [...caveat.names, name].sort();
    else caveat.hasMore = true;
  }

  totals(): Totals {
    const { names, recreated, marks, orphans } = this;
    const general = [...(orphans > 0 ? [ORPHANS] : []), ...ALWAYS];
    return {
      names,
      recreated,
      marks,
      generators: [...this.#listed.values()].sort((one, other) => (one.name < other.name ? -1 : 1)),
      usedUp: this.#caveats.get(USED_UP),
      uncovered: [
        ...general.map((message) => ({ message, names: [], hasMore: false })),
        ...[...this.#caveats.values()].filter(({ message }) => message !== USED_UP),
      ],
    };
  }
}
