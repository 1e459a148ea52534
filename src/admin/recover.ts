import {
  type BigInput,
  checkOptionNames,
  checkTypes,
  invalidOption,
  refusal,
  toBigInt,
  toInteger,
} from "../options.js";
import { readClock } from "../records/clock.js";
import { keys } from "../records/record.js";
import type { Records } from "../records/records.js";
import type { Share } from "../records/share.js";
import type { SpaceRecord } from "../records/space-record.js";
import { messageOf, printable, show } from "../text.js";
import { Selection } from "./names.js";
import { recoverShare } from "./peers.js";
import { readDefinitions } from "./recover/definitions.js";
import type { Totals } from "./recover/report.js";
import { checkSnapshot, type Header, type SnapshotBytes } from "./recover/snapshot-file.js";
import { DAY_MS, Walk } from "./recover/walk.js";
import { holdUnused } from "./replace.js";
import { announceScopes } from "./scopes/record.js";
import { changeSpace, checkNotSealed, endDoubt, inspectSpace } from "./space.js";
import { adoptShare } from "./split/adopt.js";
import { shownShare } from "./status.js";
import { evenOut } from "./witness.js";

export interface RecoverOptions {
  /** More IDs than any one count can have given since its last known mark. */
  margin: BigInput;
  /** The same for one scope of a scoped name. It is needed if there are any. */
  scopeMargin?: BigInput | undefined;
  /** A snapshot: its path, or a function that gives its bytes from the start each time. */
  from?: string | SnapshotBytes | undefined;
  /** Names and patterns. Default: all. */
  names?: readonly string[] | undefined;
  /** At least any process's `aheadMs + spareMs`, plus the error of its clock. Default 60,000. */
  windowMs?: number | string | undefined;
  /** The snapshot is of this store, although their names in `space` do not show it. */
  vouch?: boolean | undefined;
  /** Without it, nothing is written. */
  apply?: boolean | undefined;
  /** Awaited before anything is written. It may throw, to stop that. */
  onPlan?: ((plan: RecoverResult) => unknown) | undefined;
  onProgress?: ((records: number, step: "checking" | "planning" | "writing") => void) | undefined;
}

export interface RecoverResult extends Totals {
  store: string | undefined;
  /** When the snapshot was taken. */
  takenAt?: string | undefined;
  margin: string;
  scopeMargin?: string | undefined;
  applied: boolean;
  /** Whether the store is still in doubt. Only a recovery of every name, or `accept`, ends that. */
  hasChanged: boolean;
  /** Set in a site: the narrowest that the store, the snapshot or a peer knows of. */
  share?: Share;
}

const OPTIONS = ["margin", "scopeMargin", "from", "names", "windowMs", "vouch", "apply", "onPlan", "onProgress"];

export async function recover(
  records: Records,
  options: RecoverOptions,
  peers: readonly Records[] = [],
): Promise<RecoverResult> {
  checkOptionNames("recover()", options, OPTIONS);
  const { from, vouch, apply, onPlan, onProgress } = options;
  checkTypes("boolean", { vouch, apply });
  const margin = toBigInt("`margin`", options.margin, 0n, 2n ** 63n - 1n);
  const scopeMargin = toBigInt("`scopeMargin`", options.scopeMargin ?? 0, 0n, 2n ** 63n - 1n);
  const windowMs = toInteger("`windowMs`", options.windowMs ?? 60_000, 1000, DAY_MS);
  const selection = new Selection(options.names);
  if (vouch && from === undefined) throw invalidOption("`vouch`", vouch, "it is about a snapshot, so give `from` too.");
  const snapshot = from === undefined ? undefined : await sourceOf(from);
  const header = snapshot && (await checkSnapshot(snapshot, (count) => onProgress?.(count, "checking")));

  const store = records.store.location;
  const { own, identity, doubt } = await inspectSpace(records);
  checkNotSealed(own);
  if (header && !vouch) checkSameStore(header, own?.name, store);
  // Given the snapshot of a store that has moved, any store but that one stands in for the move's target.
  const space = header?.seal?.isCopied && own?.name !== header.space ? header.seal.space : (own?.name ?? header?.space);
  const definitions = await readDefinitions(records, selection, snapshot);
  if (options.scopeMargin === undefined) checkNoScopes(definitions.scoped);
  const { nowMs } = await records.run(() => readClock(records));
  const share = await recoverShare(own, header, peers);
  // A site's IDs lie that far apart.
  const parts = BigInt(share?.modulus ?? 1);
  const spans = { margin: margin * parts, scopeMargin: share?.scopes === "whole" ? scopeMargin : scopeMargin * parts };
  const terms = { selection, ...spans, definitions, windowMs, nowMs, snapshot, space };
  const walk = async (applied: boolean): Promise<RecoverResult> => {
    const report = await new Walk(records, terms, applied).run((count) =>
      onProgress?.(count, applied ? "writing" : "planning"),
    );
    const margins = {
      margin: String(margin),
      ...(definitions.scoped.size > 0 && { scopeMargin: String(scopeMargin) }),
    };
    return {
      store,
      takenAt: header?.takenAt,
      ...margins,
      applied,
      hasChanged: doubt !== undefined,
      ...(share && { share: shownShare(share) }),
      ...report.totals(),
    };
  };
  const plan = await walk(false);
  selection.checkAllMatched();
  if (!apply) return plan;
  await onPlan?.(plan);

  if (!own && space !== undefined) await changeSpace(records, (found) => found ?? { name: space });
  await records.run(() => records.space.look());
  if (header?.hasSealedScopes) await announceScopes(records);
  const record = selection.isAll ? await stopCounts(records) : undefined;
  for (const [name, later] of definitions.later) {
    const isHeld = (await records.update(keys.definition(name), () => undefined))?.seal?.cause === "replace";
    if (later === "snapshot" && !isHeld) await holdUnused(records, name);
  }
  await adoptShare(records, share);
  const result = await walk(true);
  // A move that began meanwhile may have missed records that this made.
  checkNotSealed((await inspectSpace(records)).own);
  if (!record) return result;
  const departure = header?.seal && header.seal.space !== space ? header.seal : undefined;
  if (departure) await changeSpace(records, (found = record) => ({ ...found, seal: found.seal ?? departure }));
  await evenOut(records);
  await endDoubt(records, { identity, record });
  return { ...result, hasChanged: false };
}

/**
 * The user says that writes were lost, so the store is in doubt until all is raised, whatever its engine shows. The new
 * time also shows a second restore, which takes it back.
 */
function stopCounts(records: Records): Promise<SpaceRecord> {
  return changeSpace(
    records,
    async (found) => found && { ...found, doubt: { ...found.doubt, atMs: Math.floor(await records.now()) } },
  );
}

function checkNoScopes([name]: Set<string>): void {
  if (name === undefined) return;
  const problem = `${show(name)} has scopes, which should not jump by a margin that is meant for the busiest count`;
  throw refusal(`${problem}. Give \`scopeMargin\`: more IDs than any one scope can have given.`);
}

function checkSameStore(header: Header, space: string | undefined, location: string | undefined): void {
  // Releases that wrote no `space` leave only the place to go by.
  if (header.space === undefined ? location !== undefined && header.store === location : header.space === space) return;
  const doubt =
    space === undefined || header.space === undefined
      ? "Nothing shows that this is that store"
      : "This is another store";
  const problem = `The snapshot is of ${printable(header.store ?? "a store that does not say where it is")}. ${doubt}`;
  const other = header.seal?.isCopied
    ? `${printable(header.seal.location ?? "the store")}, which it moved to`
    : "that store";
  const fix = `If this one takes the place of ${other}, and that issues no more, say so with \`vouch\`.`;
  throw refusal(`${problem}. ${fix}`);
}

async function sourceOf(from: string | SnapshotBytes): Promise<SnapshotBytes> {
  if (typeof from === "function") return from;
  if (typeof from !== "string") throw invalidOption("`from`", from, "give the path of a snapshot.");
  const { createReadStream, promises } = await import("node:fs");
  const unreadable = (error: unknown): never => {
    throw invalidOption("`from`", from, `it cannot be read (${printable(messageOf(error))}). Give a snapshot's path.`);
  };
  if (from === "-" || !(await promises.stat(from).catch(unreadable)).isFile()) {
    throw invalidOption("`from`", from, "give a file. It is read more than once, so a pipe will not do.");
  }
  await promises.access(from, promises.constants.R_OK).catch(unreadable);
  return () => createReadStream(from);
}
