import { HapaxError } from "../errors.js";
import type { HapaxEvent } from "../events.js";
import { printable } from "../text.js";
import type { Runtime } from "../waiting/runtime.js";
import { singleFlight } from "../waiting/scheduler.js";
import { isSame } from "./definition.js";
import { earlier, isRecent, type Moment, momentOf } from "./moment.js";
import { checkPair, isForgotten, isGiven, newSpaceName, pair, refuseIfUsedAsStore, withWitnessOf } from "./pairing.js";
import { changedParts, identityText, judgeSafety, type Safety, STORE_CHANGED, withIdentity } from "./safety.js";
import type { Share } from "./share.js";
import { narrowest } from "./share.js";
import { readSpace, type SpacePair, type SpaceRecord, updateSpace } from "./space-record.js";
import type { StoreClient } from "./store-client.js";

/** What a store and its witness said of themselves at one look. */
export interface SpaceView extends Safety {
  readonly own: SpaceRecord | undefined;
  readonly witnessed: SpaceRecord | undefined;
}

/** `at` is undefined once the view is known to be out of date. */
type State = { phase: "new" } | { phase: "joined"; view: SpaceView & { own: SpaceRecord }; at: Moment | undefined };

/** Rewound records are found one by one, and those found within this time are one change. */
const ONE_REWIND_MS = 1000;

/** This instance's view of the record `space`. It writes down the changes that it notices. */
export class Space {
  readonly #store: StoreClient;
  readonly #witness: StoreClient | undefined;
  readonly #runtime: Runtime;
  readonly #join: () => Promise<SpaceView>;
  #state: State = { phase: "new" };
  /** Those that are known to have lost writes, and whose records do not say so yet. With each, see `noteLoss`. */
  readonly #losses = new Map<StoreClient, number>();
  #share: Share | undefined;
  /** What has been reported, and is not to be again. */
  readonly #told = new Map<string, unknown>();

  constructor(store: StoreClient, witness: StoreClient | undefined) {
    this.#store = store;
    this.#witness = witness;
    this.#runtime = store.runtime;
    this.#join = singleFlight(store.runtime.scheduler, () => this.#look(""));
  }

  /** The last view, however old. Undefined until this instance has been found fit to write. */
  get view(): SpaceView | undefined {
    return this.#state.phase === "joined" ? this.#state.view : undefined;
  }

  /** The narrowest that this instance has met. If the record has a wider one, the next look writes this back. */
  get share(): Share | undefined {
    return this.#share;
  }

  /** A record has this modulus. If that is news, the next grant looks again. */
  narrow(modulus: number | undefined): void {
    const known = this.#share ?? { residue: 0, modulus: 1 };
    if (modulus === undefined || modulus <= known.modulus) return;
    if (modulus % known.modulus !== 0) {
      const problem = `A record has the modulus ${modulus}, which no split of this site's ${known.modulus} gives`;
      throw new HapaxError("STORE_CORRUPT", `${problem}. It may have been copied from another store.`);
    }
    this.#share = { ...known, modulus };
    this.forget();
  }

  /** The last view, if a grant may go by it. */
  get recentView(): SpaceView | undefined {
    const state = this.#state;
    return state.phase === "joined" && isRecent(state.at, this.#runtime.environment) ? state.view : undefined;
  }

  /** As `look`, by reads that may have begun a second ago. */
  async recent(generator = ""): Promise<SpaceView> {
    const view = this.recentView ?? (await (this.view ? this.#look(generator) : this.#join()));
    this.#tell(generator, view);
    return view;
  }

  /** By reads that begin after this call. It throws if this instance lacks a witness that is required, or has a wrong one. */
  async look(generator = ""): Promise<SpaceView> {
    if (!this.view) await this.#join();
    const view = await this.#look(generator);
    this.#tell(generator, view);
    return view;
  }

  /** What `look` would give. It writes nothing, and does not ask whether the two belong together. */
  async inspect(): Promise<SpaceView> {
    const [found, witnessedBefore] = await this.read();
    this.#share = narrowest(this.#share, witnessedBefore?.share, found?.share);
    const witnessed = this.#witness && witnessedBefore && (await this.#asNow(this.#witness, witnessedBefore));
    const isEmptied = !found && witnessed !== undefined;
    const own = isEmptied
      ? { name: witnessed.name, share: this.#share, doubt: { atMs: await this.#store.now(), isRewound: true } }
      : found && (await this.#asNow(this.#store, found));
    const isBehind = own && own.name === witnessed?.name && isForgotten(own, witnessed);
    return this.#viewOf([isBehind ? withWitnessOf(own, witnessed, await this.#store.now()) : own, witnessed]);
  }

  async read(): Promise<SpacePair> {
    return Promise.all([readSpace(this.#store), readSpace(this.#witness)]);
  }

  /** As `read`, and throws if the two do not belong together. */
  async verify(): Promise<SpacePair> {
    const found = await this.read();
    checkPair(found, this.#witness);
    if (!this.view && !found[1]) await refuseIfUsedAsStore(this.#witness);
    return found;
  }

  /**
   * A record of one of the two has been swapped forward from behind what was granted. That is news unless there has been
   * a recovery since the one that `recoveredAtMs` names. It is written at the next look, and no grant counts before that.
   */
  noteLoss(client: StoreClient, recoveredAtMs = Number.POSITIVE_INFINITY): void {
    this.#losses.set(client, Math.max(recoveredAtMs, this.#losses.get(client) ?? 0));
    this.forget();
  }

  /** Has the next grant look again. */
  forget(): void {
    if (this.#state.phase === "joined") this.#state.at = undefined;
  }

  newName(): string {
    return newSpaceName(this.#store);
  }

  async #look(generator: string): Promise<SpaceView> {
    const [store, witness, at] = [this.#store, this.#witness, momentOf(this.#runtime.environment)];
    try {
      let found = this.view && (await this.verify());
      // With no witness only a start writes a missing record: to a running process, a restore may be under way.
      if (!found || (found[0] ? isForgotten(found[0], found[1]) : found[1]))
        found = await pair(store, witness, identityText(await store.recentIdentity()));
      this.#share = narrowest(this.#share, found[1]?.share, found[0]?.share);
      const own = await this.#settle(store, found[0], generator);
      const witnessed = witness && found[1] && (await this.#settle(witness, found[1], generator));
      // The identity may have been read a little earlier, and the view is only as recent as that.
      return this.#adopt(own, witnessed, earlier(earlier(at, store.identityAt), witness?.identityAt));
    } catch (error) {
      this.forget();
      throw error;
    }
  }

  #adopt(own: SpaceRecord | undefined, witnessed: SpaceRecord | undefined, at: Moment): SpaceView {
    const { own: last } = this.view ?? {};
    // The record has vanished, which is doubt enough. It is not written, or a restore that is under way would fail.
    const doubt = last?.doubt ?? { atMs: at.unixMs, isRewound: true };
    const isAccepted = this.#store.acceptedChanges === "store-changed";
    const record = own ?? { ...(last as SpaceRecord), doubt: isAccepted ? undefined : doubt };
    const view = { ...this.#viewOf([record, witnessed]), own: record };
    const state = this.#state;
    const isOutrun = state.phase === "joined" && state.at !== undefined && state.at.monotonicMs > at.monotonicMs;
    if (!isOutrun) this.#state = { phase: "joined", view, at: this.#losses.has(this.#store) ? undefined : at };
    return view;
  }

  /** Writes what one of the two has shown of itself since its record was written. */
  async #settle(
    client: StoreClient,
    found: SpaceRecord | undefined,
    generator: string,
  ): Promise<SpaceRecord | undefined> {
    const loss = this.#losses.get(client);
    const identity = await client.recentIdentity();
    const isAsRecorded = (record: SpaceRecord): boolean =>
      isSame(withIdentity(this.#withShare(record), identity, client.acceptedChanges, 0), record);
    if (loss === undefined && (!found || isAsRecorded(found))) return found;
    let isAccepted = false;
    const settled = await updateSpace(client, async (record) => {
      const known = record ?? (loss !== undefined && client === this.#store ? this.view?.own : undefined);
      const changed = known && (await this.#asNow(client, known, loss));
      isAccepted = !changed?.doubt && changedParts(known?.identity, await client.recentIdentity()).length > 0;
      return changed;
    });
    if (this.#losses.get(client) === loss) this.#losses.delete(client);
    if (isAccepted) {
      const problem = `The ${client.role} has failed over or been restored, and that was accepted beforehand`;
      this.#report("store-changed", generator, `${problem}. If it did lose writes, run \`hapax recover\`.`);
    }
    return settled;
  }

  /** The identity is read after the record, so that a change which has just been accepted is not taken for a new one. */
  async #asNow(client: StoreClient, record: SpaceRecord, loss?: number): Promise<SpaceRecord> {
    const [identity, nowMs] = [await client.identity(), Math.floor(await client.now())];
    const { doubt, recoveredAtMs = 0 } = record;
    const isNoted = doubt?.isRewound && nowMs - doubt.atMs < ONE_REWIND_MS;
    const isNews = loss !== undefined && recoveredAtMs <= loss && !isNoted;
    const noted = isNews ? { ...record, doubt: { ...doubt, atMs: nowMs, isRewound: true } } : record;
    return withIdentity(this.#withShare(noted), identity, client.acceptedChanges, nowMs);
  }

  #withShare(record: SpaceRecord): SpaceRecord {
    return { ...record, share: narrowest(this.#share, record.share) };
  }

  #viewOf(found: SpacePair): SpaceView {
    return { own: found[0], witnessed: found[1], ...judgeSafety(found, this.#witness !== undefined) };
  }

  #tell(generator: string, { own, witnessed, doubt }: SpaceView): void {
    const noted = own?.witness;
    if (noted && !isGiven(noted, witnessed, this.#witness) && this.#isNews("witness", true)) {
      const problem = `Other processes use the witness ${printable(noted.location ?? "of this store")}, and this one does not`;
      this.#report("store-risk", generator, `${problem}, so a restore could repeat its IDs. Give it that witness.`);
    }
    if (this.#isNews("doubt", doubt !== undefined) && doubt) this.#report("store-changed", generator, STORE_CHANGED);
  }

  #isNews(subject: string, value: unknown): boolean {
    const isNews = this.#told.get(subject) !== value;
    this.#told.set(subject, value);
    return isNews;
  }

  #report(type: HapaxEvent["type"], generator: string, message: string): void {
    this.#runtime.report({ type, generator, message });
  }
}
