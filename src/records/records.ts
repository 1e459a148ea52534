import type { Report } from "../events.js";
import type { Patience } from "../waiting/patience.js";
import type { Counter, CounterTraits } from "./counter.js";
import { type NamedFinding, nameFindings, toAcknowledged } from "./findings.js";
import { decodeRecord, encodeRecord, type Json, nameIn, type Parse, type Stored, sealedError } from "./record.js";
import { Space } from "./space.js";
import type { Store } from "./store.js";
import { Link } from "./store-client.js";
import {
  isHalfway,
  isWitnessedElsewhere,
  type MergeDefinitions,
  mergeCopies,
  type Pair,
  whichIsBehind,
} from "./witness.js";

export interface Stores {
  store: Store;
  witness?: Store | undefined;
  acknowledge?: readonly string[] | undefined;
  mergeDefinitions: MergeDefinitions;
}

/** A restore sets back every record at once, and each would be an event. */
const QUIET_MS = 60_000;

/** The one way to records. With a witness it reads both copies as one, and only two swaps that are `true` grant. */
export class Records {
  readonly store: Link;
  readonly witness: Link | undefined;
  /** In the order in which they are written. */
  readonly links: readonly Link[];
  readonly space: Space;
  readonly openCounters = new WeakSet<Counter>();
  readonly acknowledged: ReadonlySet<string>;
  readonly #surroundings: Patience & { report: Report };
  readonly #mergeDefinitions: MergeDefinitions;
  readonly #reportedAt = new Map<Link, number>();

  constructor({ store, witness, acknowledge, mergeDefinitions }: Stores, surroundings: Patience & { report: Report }) {
    this.store = new Link("store", store, surroundings);
    this.witness = witness && new Link("witness", witness, surroundings);
    this.links = this.witness ? [this.store, this.witness] : [this.store];
    this.space = new Space(this.store, this.witness, surroundings);
    this.acknowledged = toAcknowledged(acknowledge);
    this.#surroundings = surroundings;
    this.#mergeDefinitions = mergeDefinitions;
  }

  get failedCalls(): number {
    return this.links.reduce((sum, link) => sum + link.failedCalls, 0);
  }

  get lastCallFailed(): boolean {
    return this.links.some((link) => link.lastCallFailed);
  }

  get isQuick(): boolean {
    return this.links.every((link) => link.isQuick);
  }

  /** What the two reported when they were opened. */
  get allFindings(): NamedFinding[] {
    return this.links.flatMap(({ findings, role }) => nameFindings(findings, role));
  }

  /** Those that the user has not acknowledged. */
  get findings(): NamedFinding[] {
    return this.allFindings.filter(({ name }) => !this.acknowledged.has(name));
  }

  async read<Data>(key: string, parse: Parse<Data>): Promise<Stored<Data> | undefined> {
    if (!this.witness) return this.#combine(key, [await this.store.read(key)], parse);
    const texts = await Promise.all(this.links.map((link) => link.read(key)));
    // A rival is likely between its two swaps. One from here would pass the store, fail at the witness, and leave a gap.
    if (isHalfway(pairOf(key, texts, parse))) texts[1] = await this.witness.read(key);
    const behind = whichIsBehind(pairOf(key, texts, parse));
    if (behind !== undefined) {
      // A write may have come between the two reads.
      const link = this.links[behind] as Link;
      texts[behind] = await link.read(key);
      if (whichIsBehind(pairOf(key, texts, parse)) === behind) {
        // The wrong witness looks just the same.
        if (!this.space.isKnown) await this.space.verify();
        this.#reportRewound(link, key);
      }
    }
    return this.#combine(key, texts, parse);
  }

  /**
   * Gives the new record only if every store answered `true`. After anything else it may or may not have been written.
   * `lostRevision` is that of a granted value which a rewound store no longer has.
   */
  swap<Data extends object>(
    key: string,
    expected: Stored<unknown> | undefined,
    data: Data,
    lostRevision = 0,
  ): Promise<Stored<Data> | undefined> {
    if (expected?.seal) return Promise.reject(sealedError(nameIn(key), expected.seal));
    return this.swapEvenIfSealed(key, expected, data, lostRevision);
  }

  /** For the operations that set, carry and lift seals. */
  async swapEvenIfSealed<Data extends object>(
    key: string,
    expected: Stored<unknown> | undefined,
    data: Data,
    lostRevision = 0,
  ): Promise<Stored<Data> | undefined> {
    const [first, second] = expected?.copies ?? [];
    // Others may use a witness that this process lacks, and it may have become required since the last look.
    if (!this.space.isKnown || isWitnessedElsewhere(first, second)) await this.space.check(nameIn(key));
    const revision = Math.max(expected?.revision ?? 0, lostRevision) + 1;
    const witnessed = this.witness && (second?.revision ?? 0);
    const next = encodeRecord(data, revision, this.#surroundings.environment.random(), witnessed);
    if (!(await this.store.swap(key, first?.text, next.text))) return undefined;
    if (this.witness && !(await this.witness.swap(key, second?.text, next.text))) return undefined;
    return { copies: this.links.map(() => next), revision, seal: next.seal, data };
  }

  /** The records under a prefix, by the rest of their keys. For few enough to hold. */
  async list<Data>(prefix: string, parse: Parse<Data>): Promise<Map<string, Stored<Data>>> {
    const found = new Map<string, Stored<Data>>();
    for (const [rest, texts] of await this.#listCopies(prefix))
      found.set(rest, this.#combine(prefix + rest, texts, parse) as Stored<Data>);
    return found;
  }

  /** As `list`, unread: the store's text, or else the witness's. */
  async listTexts(prefix: string): Promise<Map<string, string>> {
    return new Map(
      [...(await this.#listCopies(prefix))].map(([rest, [one, other]]) => [rest, (one ?? other) as string]),
    );
  }

  /** The records under a prefix by their whole keys, some at a time and in bounded memory. One may come twice. */
  async *pages<Data>(prefix: string, parse: Parse<Data>): AsyncGenerator<[key: string, record: Stored<Data>][]> {
    // What the witness alone has comes first: if that is copied to the store meanwhile, the store's listing has it.
    for (const [index, link] of [...this.links.entries()].reverse()) {
      const other = this.links[1 - index];
      for await (const page of link.pages(prefix)) {
        const records: [string, Stored<Data>][] = [];
        for (const [key, text] of page) {
          const otherText = other && (await other.read(key));
          if (index === 1 && otherText !== undefined) continue;
          records.push([
            key,
            this.#combine(key, index === 0 ? [text, otherText] : [undefined, text], parse) as Stored<Data>,
          ]);
        }
        yield records;
      }
    }
  }

  async *each<Data>(prefix: string, parse: Parse<Data>): AsyncGenerator<[key: string, record: Stored<Data>]> {
    for await (const page of this.pages(prefix, parse)) yield* page;
  }

  now(): Promise<number> {
    return this.store.now();
  }

  /** Runs one call to a counter under a deadline. */
  call<Result>(run: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    return this.store.call(run);
  }

  /** On a serverless host it is closed again when the turn ends. */
  async openCounter(counter: Counter): Promise<CounterTraits | undefined> {
    this.#surroundings.turns?.atEnd(() => {
      this.openCounters.delete(counter);
      return counter.close?.();
    });
    const traits = await this.call(async (signal) => counter.open?.(signal));
    this.openCounters.add(counter);
    return traits;
  }

  async open(): Promise<void> {
    await Promise.all(this.links.map((link) => link.open()));
  }

  async close(): Promise<void> {
    await Promise.all(this.links.map((link) => link.close()));
  }

  #combine<Data>(key: string, texts: (string | undefined)[], parse: Parse<Data>): Stored<Data> | undefined {
    if (this.witness) return mergeCopies(key, pairOf(key, texts, parse), parse, this.#mergeDefinitions);
    const copy = texts[0] === undefined ? undefined : decodeRecord(key, texts[0], parse);
    return copy && { copies: [copy], revision: copy.revision, seal: copy.seal, data: copy.data };
  }

  async #listCopies(prefix: string): Promise<Map<string, (string | undefined)[]>> {
    const found = new Map<string, (string | undefined)[]>();
    for (const [index, link] of this.links.entries()) {
      for await (const page of link.pages(prefix)) {
        for (const [key, text] of page) {
          const rest = key.slice(prefix.length);
          found.set(rest, (found.get(rest) ?? [undefined, undefined]).with(index, text));
        }
      }
    }
    return found;
  }

  #reportRewound(link: Link, key: string): void {
    const { environment, report } = this.#surroundings;
    const now = environment.monotonic();
    if (now - (this.#reportedAt.get(link) ?? Number.NEGATIVE_INFINITY) < QUIET_MS) return;
    this.#reportedAt.set(link, now);
    const other = link.role === "store" ? "witness" : "store";
    const problem = `The ${link.role} has lost writes, as in a restore or a failover, and the ${other} makes up for them`;
    const message = `${problem}. Run \`hapax witness sync\`, so that both have every record again.`;
    report({ type: "store-rewound", generator: nameIn(key) ?? "", message });
  }
}

/** Each copy must be readable by itself. */
function pairOf(key: string, [one, other]: (string | undefined)[], parse: Parse<unknown>): Pair {
  const checked = (json: Json): Json => {
    parse(json);
    return json;
  };
  return [
    one === undefined ? one : decodeRecord(key, one, checked),
    other === undefined ? other : decodeRecord(key, other, checked),
  ];
}
