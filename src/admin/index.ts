/// <reference lib="esnext.disposable" preserve="true" />

import type { Inspection } from "../formats/inspect.js";
import {
  type GeneratorKind,
  type HapaxOptions,
  type RaiseTarget,
  Registry,
  type ScopeCount,
} from "../issuing/index.js";
import { checkOptionNames, checkTypes, invalidOption } from "../options.js";
import type { Records } from "../records/records.js";
import type { Store } from "../records/store.js";
import { type AcceptOptions, type AcceptResult, accept } from "./accept.js";
import { type CreateOptions, type CreateResult, create } from "./create.js";
import { type DoctorResult, doctor } from "./doctor.js";
import type { ImportOptions, ImportResult } from "./import.js";
import { type InspectOptions, inspect } from "./inspect.js";
import { type MoveResult, move } from "./move.js";
import { type RaiseResult, raise } from "./raise.js";
import { type RecoverOptions, type RecoverResult, recover } from "./recover.js";
import { type RetireResult, retire, unretire } from "./retire.js";
import { type MoveScopeResult, moveScope } from "./scopes/move.js";
import { type RetireScopeResult, retireScope, unretireScope } from "./scopes/retire.js";
import type { PlanOptions, Progress } from "./seal.js";
import { snapshot } from "./snapshot.js";
import { type SplitOptions, type SplitResult, split } from "./split.js";
import { counts, type StatusOptions, type StatusResult, status } from "./status.js";
import { type RemoveOptions, type RemoveResult, removeWitness, type SyncResult, syncWitness } from "./witness.js";

export { storeFromUrl } from "../stores/from-url.js";
export type {
  AcceptResult,
  CreateResult,
  DoctorResult,
  ImportOptions,
  ImportResult,
  MoveResult,
  MoveScopeResult,
  RaiseResult,
  RecoverOptions,
  RecoverResult,
  RetireResult,
  RetireScopeResult,
  ScopeCount,
  SplitResult,
  StatusResult,
  SyncResult,
};

export type AdminOptions = Pick<HapaxOptions, "store" | "witness" | "onEvent" | "acknowledge" | "timeoutMs">;

interface Peers {
  /** Other sites of the store's family. They are only read. */
  peers?: readonly Store[] | undefined;
}

/** What the command does to a store. It issues no IDs, and every result is plain JSON. */
export interface Admin extends AsyncDisposable {
  /**
   * The generators in the store, who holds their workers, and the room left.
   * @example const { generators } = await admin.status({ names: ["orders"] });
   */
  status(options?: StatusOptions): Promise<StatusResult>;
  /**
   * Every count of a scoped generator, or of one scope, in no order and in bounded memory.
   * @example for await (const { scope, next } of admin.counts("orders")) console.log(scope, next);
   */
  counts(name: string, options?: Pick<StatusOptions, "scope">): AsyncIterable<ScopeCount>;
  /**
   * Pins a definition, or agrees with the one that the store has.
   * @example await admin.create("sequence", "orders", { start: 1000 });
   */
  create<Kind extends GeneratorKind>(kind: Kind, name: string, options?: CreateOptions<Kind>): Promise<CreateResult>;
  /**
   * Moves a generator past IDs that the store does not know of. Running processes keep what they have in hand.
   * @example await admin.raise("orders", { to: 2_000_000 });
   */
  raise(name: string, target: RaiseTarget): Promise<RaiseResult>;
  /**
   * As the root's `inspect`, with the store's own generators first. A reading's `time` is a Date.
   * @example const [{ generator, time }] = await admin.inspect("order_id=262364012345675776");
   */
  inspect(text: string | bigint | number, options?: InspectOptions): Promise<Inspection[]>;
  /** Checks the store. One that is out of reach is a failed check, and not an error. `peers` are other sites, which it closes. */
  doctor(options?: Peers): Promise<DoctorResult>;
  /**
   * Plans how sequences go on where another system stopped, and with `apply` carries that out.
   * @example await admin.import({ system: "leaf", source: "mysql://reader@db/leaf" });
   */
  import(options: ImportOptions): Promise<ImportResult>;
  /**
   * Every definition and mark as text, some lines at a time. It holds the keys of codes.
   * @example await writeFile("ids.snapshot", admin.snapshot(), { mode: 0o600 });
   */
  snapshot(options?: Progress): AsyncIterable<string>;
  /**
   * Plans how to raise every generator past what a restored store has forgotten, and with `apply` carries that out.
   * @example await admin.recover({ margin: 100_000, from: "ids.snapshot", apply: true });
   */
  recover(options: RecoverOptions & Peers): Promise<RecoverResult>;
  /** Ends a doubt and raises nothing: nothing was lost, or the store is a clone. With `nextMs` it accepts a change to come. */
  accept(options?: AcceptOptions): Promise<AcceptResult>;
  /**
   * Stops a generator from reserving any more, or with `undo` lets it go on. Running processes keep what they have in hand.
   * @example await admin.retire("legacy-orders");
   */
  retire(name: string, options?: { undo?: boolean } & Progress): Promise<RetireResult>;
  /**
   * Plans a move of every generator to another store, and with `apply` seals this one for good. It closes the target.
   * @example await admin.move({ to: await storeFromUrl("postgres://app@db.example.com/shop"), apply: true });
   */
  move(options: { to: Store } & PlanOptions): Promise<MoveResult>;
  /**
   * Plans how to give empty stores equal shares of this one's IDs, and with `apply` does so for good. It closes them.
   * @example await admin.split({ to: [await storeFromUrl("postgres://app@us.example.com/shop")], apply: true });
   */
  split(options: { to: readonly Store[] } & SplitOptions): Promise<SplitResult>;
  /**
   * As `retire`, for one scope under every name, those to come included.
   * @example await admin.retireScope("shop-1");
   */
  retireScope(scope: string, options?: { undo?: boolean } & Progress): Promise<RetireScopeResult>;
  /**
   * Plans a move of one scope's counts to another store, and with `apply` carries it out. It closes the target.
   * @example await admin.moveScope("shop-1", { to: await storeFromUrl("postgres://app@db2.example.com/shop"), apply: true });
   */
  moveScope(scope: string, options: { to: Store; toWitness?: Store } & PlanOptions): Promise<MoveScopeResult>;
  /** Makes the witness required, and copies every record that one of the two stores lacks. */
  syncWitness(options?: Progress): Promise<SyncResult>;
  /** Lets processes do without the witness, which must be in reach unless it is `lost`. */
  removeWitness(options?: RemoveOptions): Promise<RemoveResult>;
  /** Closes the store. It is idempotent. */
  close(): Promise<void>;
}

/**
 * Connects on first use.
 *
 * @example const admin = createAdmin({ store: await storeFromUrl("postgres://app@db.example.com/shop") });
 */
export function createAdmin(options: AdminOptions): Admin {
  checkOptionNames("createAdmin", options, ["store", "witness", "onEvent", "acknowledge", "timeoutMs"]);
  const registry = new Registry({ ...options, autoCreate: false }, { blockLimit: 0 });
  const { records } = registry;
  const close = (): Promise<void> => registry.close();
  return {
    status: (given) => status(records, given),
    counts: (name, given) => counts(records, name, given),
    create: (kind, name, given) => create(registry, kind, name, given),
    raise: (name, target) => raise(registry, name, target),
    inspect: (text, given) => inspect(registry, text, given),
    async doctor(given = {}) {
      checkOptionNames("doctor()", given, ["peers"]);
      return withOthers("peers", given.peers ?? [], options, (peers) => doctor(records, undefined, peers));
    },
    import: async (given) => (await import("./import.js")).importFrom(registry, given),
    snapshot: (given) => snapshot(records, given),
    async recover(given) {
      const { peers = [], ...rest } = { ...given };
      return withOthers("peers", peers, options, (others) => recover(records, rest, others));
    },
    accept: (given) => accept(records, given),
    async retire(name, given = {}) {
      checkRunOptions("retire()", given, ["undo"]);
      return (given.undo ? unretire : retire)(records, name, given.onProgress);
    },
    async move(given) {
      checkRunOptions("move()", given, ["apply"], ["to"]);
      const target = new Registry({ store: given.to, onEvent: options.onEvent, timeoutMs: options.timeoutMs });
      return move(records, target.records, given).finally(() => target.close());
    },
    async split(given) {
      checkRunOptions("split()", given, ["apply"], ["to", "scopes"]);
      return withOthers("to", given.to, options, (targets) => split(records, targets, given));
    },
    async retireScope(scope, given = {}) {
      checkRunOptions("retireScope()", given, ["undo"]);
      return (given.undo ? unretireScope : retireScope)(records, scope, given.onProgress);
    },
    async moveScope(scope, given) {
      checkRunOptions("moveScope()", given, ["apply"], ["to", "toWitness"]);
      const target = new Registry({ ...options, store: given.to, witness: given.toWitness });
      return moveScope(records, target.records, scope, given).finally(() => target.close());
    },
    async syncWitness(given = {}) {
      checkRunOptions("syncWitness()", given, []);
      return syncWitness(records, given.onProgress);
    },
    async removeWitness(given = {}) {
      checkRunOptions("removeWitness()", given, ["lost"]);
      return removeWitness(records, given);
    },
    close,
    [(Symbol.asyncDispose ?? Symbol.for("Symbol.asyncDispose")) as typeof Symbol.asyncDispose]: close,
  };
}

async function withOthers<Result>(
  option: string,
  stores: readonly Store[],
  { onEvent, timeoutMs }: AdminOptions,
  job: (others: Records[]) => Promise<Result>,
): Promise<Result> {
  if (!Array.isArray(stores)) throw invalidOption(`\`${option}\``, stores, "give a list of stores.");
  const others = stores.map((store) => new Registry({ store, onEvent, timeoutMs }));
  return job(others.map(({ records }) => records)).finally(() => Promise.all(others.map((other) => other.close())));
}

function checkRunOptions(what: string, given: Progress, switches: string[], others: string[] = []): void {
  checkOptionNames(what, given, [...others, ...switches, "onProgress"]);
  checkTypes("function", { onProgress: given.onProgress });
  for (const name of switches) checkTypes("boolean", { [name]: Object(given)[name] });
}
