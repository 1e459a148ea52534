import { Pending } from "../waiting/pending.js";
import { retrying } from "../waiting/retry.js";
import type { Runtime } from "../waiting/runtime.js";
import { plainShape } from "./advance.js";
import { Contention } from "./contention.js";
import { type NamedFinding, nameFindings, toAcknowledged } from "./findings.js";
import type { Copy } from "./record.js";
import {
  decodeRecord,
  encodeRecord,
  fieldsOf,
  type Json,
  nameIn,
  type Parse,
  randomName,
  type Stored,
  sealedError,
} from "./record.js";
import { scanBoth, type Texts } from "./scan.js";
import { Space } from "./space.js";
import type { Finding, Store } from "./store.js";
import { StoreClient } from "./store-client.js";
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
  /** Whether the store's table may be made. */
  mayCreate: boolean;
}

export type Found = Stored<Json> | undefined;

/** A restore sets back every record at once, and each would be an event. */
const QUIET_MS = 60_000;
/** After so many lost races, an update asks its rivals to wait. */
const LOSSES_UNTIL_ASKING = 4;

/** The one way to records. With a witness it reads both copies as one, and only two swaps that are `true` grant. */
export class Records {
  readonly store: StoreClient;
  readonly witness: StoreClient | undefined;
  /** In the order in which they are written. */
  readonly clients: readonly StoreClient[];
  readonly space: Space;
  readonly contention: Contention;
  readonly acknowledged: ReadonlySet<string>;
  readonly runtime: Runtime;
  readonly #mergeDefinitions: MergeDefinitions;
  readonly #pending = new Pending();
  readonly #reportedAt = new Map<StoreClient, number>();

  constructor({ store, witness, acknowledge, mergeDefinitions, mayCreate }: Stores, runtime: Runtime) {
    this.store = new StoreClient("store", store, runtime, mayCreate);
    this.witness = witness && new StoreClient("witness", witness, runtime);
    this.clients = this.witness ? [this.store, this.witness] : [this.store];
    this.space = new Space(this.store, this.witness);
    this.contention = new Contention(this.store, this.space);
    this.acknowledged = toAcknowledged(acknowledge);
    this.runtime = runtime;
    this.#mergeDefinitions = mergeDefinitions;
  }

  get failedCalls(): number {
    return this.clients.reduce((sum, client) => sum + client.failedCalls, 0);
  }

  get lastCallFailed(): boolean {
    return this.clients.some((client) => client.lastCallFailed);
  }

  /** The share of a caller's time that the last call took. */
  get slowness(): number {
    return Math.max(this.store.slowness, this.witness?.slowness ?? 0);
  }

  /** What the two reported when they were opened. With a witness, a failover of either stops nothing. */
  get allFindings(): NamedFinding[] {
    const applies = ({ name }: Finding): boolean => !this.witness || name !== "failover";
    return this.clients.flatMap(({ findings, role }) => nameFindings(findings.filter(applies), role));
  }

  /** Those that the user has not acknowledged. */
  get findings(): NamedFinding[] {
    return this.allFindings.filter(({ name }) => !this.acknowledged.has(name));
  }

  /** Runs a job on the store with retries and a deadline. The job gives undefined after a lost race. */
  run<Result>(job: () => Promise<Result | undefined>, signal?: AbortSignal, since?: number): Promise<Result> {
    return this.#pending.add(retrying(this.runtime, job, signal, since));
  }

  /**
   * Swaps a record for what `change` makes of it, or leaves it alone on undefined, and gives it as it then is. It has
   * its own retries, lands on a busy record too, and writes over a seal. `listed` saves the first read.
   */
  async update(key: string, change: (found: Found) => Json | undefined, listed?: Stored<Json>): Promise<Found> {
    let [untried, losses] = [listed, 0];
    const attempt = async (): Promise<{ record: Found } | undefined> => {
      const first = untried;
      untried = undefined;
      const found = first ?? (await this.read(key, fieldsOf));
      const data = change(found);
      const record = data === undefined ? found : await this.swapEvenIfSealed(key, found, data);
      if (data === undefined || record) {
        await this.contention.withdraw(key);
        return { record };
      }
      if (++losses % LOSSES_UNTIL_ASKING === 0) await this.contention.ask(key);
      return undefined;
    };
    return (await this.run(attempt)).record;
  }

  async read<Data>(key: string, parse: Parse<Data>): Promise<Stored<Data> | undefined> {
    if (!this.witness) return this.#combine(key, [await this.store.read(key)], parse);
    const texts = await Promise.all(this.clients.map((client) => client.read(key)));
    // A rival is likely between its two swaps. One from here would pass the store, fail at the witness, and leave a gap.
    if (isHalfway(pairOf(key, texts, parse))) texts[1] = await this.witness.read(key);
    const behind = whichIsBehind(pairOf(key, texts, parse));
    if (behind !== undefined) {
      // A write may have come between the two reads.
      const client = this.clients[behind] as StoreClient;
      texts[behind] = await client.read(key);
      if (whichIsBehind(pairOf(key, texts, parse)) === behind) {
        // The wrong witness looks just the same.
        if (!this.space.view) await this.space.verify();
        this.#reportRewound(client, key);
      }
    }
    return this.#combine(key, texts, parse);
  }

  /**
   * Gives the new record only if every store answered `true`. After anything else it may or may not have been written.
   * `lostRevision` is that of a granted value which a rewound store no longer has.
   */
  async swap<Data extends object>(
    key: string,
    expected: Stored<unknown> | undefined,
    data: Data,
    lostRevision = 0,
  ): Promise<Stored<Data> | undefined> {
    if (expected?.seal) throw sealedError(nameIn(key), expected.seal);
    const record = await this.swapEvenIfSealed(key, expected, data, lostRevision);
    const behind = record && this.witness && expected ? whichIsBehind(expected.copies) : undefined;
    if (behind !== undefined) this.space.noteLoss(this.clients[behind] as StoreClient);
    return record;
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
    if (!this.space.view) await this.space.recent(nameIn(key));
    else if (isWitnessedElsewhere(first, second)) await this.space.look(nameIn(key));
    const revision = Math.max(expected?.revision ?? 0, lostRevision) + 1;
    const witnessed = this.witness && (second?.revision ?? 0);
    const modulus = Math.max((data as Partial<Copy>).modulus ?? 0, expected?.modulus ?? 0) || undefined;
    const next = encodeRecord({ ...data, modulus }, revision, this.runtime.environment.random(), witnessed);
    if (!(await this.store.swap(key, first?.text, next.text))) return undefined;
    if (this.witness && !(await this.witness.swap(key, second?.text, next.text))) return undefined;
    return { copies: this.clients.map(() => next), revision, seal: next.seal, modulus, data };
  }

  /** An advance has no value to expect in a witness, so it is not used once any process has one. */
  get canAdvance(): boolean {
    return this.store.canAdvance && !this.witness && this.space.view?.own?.witness === undefined;
  }

  /** Moves `next` in a plain record with this modulus, and gives the new record. Undefined: nothing was written. */
  async advance<Data>(
    key: string,
    by: bigint,
    limit: bigint,
    modulus: number | undefined,
    parse: Parse<Data>,
  ): Promise<Stored<Data> | undefined> {
    const token = randomName(this.runtime.environment.random());
    const { head, tail } = plainShape(modulus);
    return this.#combine(key, [await this.store.advance(key, { head, tail, token, by, limit })], parse);
  }

  /** The records under a prefix, by the rest of their keys. For few enough to hold. */
  async list<Data>(prefix: string, parse: Parse<Data>): Promise<Map<string, Stored<Data>>> {
    const found = new Map<string, Stored<Data>>();
    for await (const [key, record] of this.each(prefix, parse)) found.set(key.slice(prefix.length), record);
    return found;
  }

  /** As `list`, unread: the store's text, or else the witness's. */
  async listTexts(prefix: string): Promise<Map<string, string>> {
    const found = new Map<string, string>();
    for await (const page of this.#scan(prefix)) {
      for (const [key, [one, other]] of page) found.set(key.slice(prefix.length), (one ?? other) as string);
    }
    return found;
  }

  /** The records under a prefix by their whole keys, some at a time and in bounded memory. One may come twice. */
  async *pages<Data>(prefix: string, parse: Parse<Data>): AsyncGenerator<[key: string, record: Stored<Data>][]> {
    for await (const page of this.#scan(prefix)) {
      if (page.length > 0) yield page.map(([key, texts]) => [key, this.#combine(key, texts, parse) as Stored<Data>]);
    }
  }

  async *each<Data>(prefix: string, parse: Parse<Data>): AsyncGenerator<[key: string, record: Stored<Data>]> {
    for await (const page of this.pages(prefix, parse)) yield* page;
  }

  now(): Promise<number> {
    return this.store.now();
  }

  async open(): Promise<void> {
    await Promise.all(this.clients.map((client) => client.open()));
  }

  async close(): Promise<void> {
    await this.#pending.settled(this.runtime);
    await Promise.all(this.clients.map((client) => client.close()));
  }

  #combine<Data>(key: string, texts: Texts, parse: Parse<Data>): Stored<Data> | undefined {
    if (this.witness) return mergeCopies(key, pairOf(key, texts, parse), parse, this.#mergeDefinitions);
    const copy = texts[0] === undefined ? undefined : decodeRecord(key, texts[0], parse);
    return copy && { copies: [copy], revision: copy.revision, seal: copy.seal, modulus: copy.modulus, data: copy.data };
  }

  async *#scan(prefix: string): AsyncGenerator<[string, Texts][]> {
    if (this.witness) return yield* scanBoth(this.clients, prefix);
    for await (const page of this.store.pages(prefix)) yield page.map(([key, text]) => [key, [text]]);
  }

  #reportRewound(client: StoreClient, key: string): void {
    const { environment, report } = this.runtime;
    const now = environment.monotonic();
    if (now - (this.#reportedAt.get(client) ?? Number.NEGATIVE_INFINITY) < QUIET_MS) return;
    this.#reportedAt.set(client, now);
    const other = client.role === "store" ? "witness" : "store";
    const problem = `The ${client.role} has lost writes, as in a restore or a failover, and the ${other} makes up for them`;
    const message = `${problem}. Run \`hapax witness sync\`, so that both have every record again.`;
    report({ type: "store-rewound", generator: nameIn(key) ?? "", message });
  }
}

/** Each copy must be readable by itself. */
function pairOf(key: string, [one, other]: Texts, parse: Parse<unknown>): Pair {
  const checked = (json: Json): Json => {
    parse(json);
    return json;
  };
  return [
    one === undefined ? one : decodeRecord(key, one, checked),
    other === undefined ? other : decodeRecord(key, other, checked),
  ];
}
