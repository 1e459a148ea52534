import { HapaxError } from "../errors.js";
import type { Registry } from "../issuing/index.js";
import { type BigInput, checkOptionNames, invalidOption, toBigInt, toInteger } from "../options.js";
import { readClock } from "../records/clock.js";
import { sealedError } from "../records/record.js";
import { messageOf, printable } from "../text.js";
import { changeSpace, checkSwitches, endDoubt, inspectSpace } from "./identity.js";
import { Selection } from "./names.js";
import type { Totals } from "./recover/report.js";
import { checkSnapshot, type Header, type SnapshotBytes } from "./recover/snapshot-file.js";
import { DAY_MS, Walk } from "./recover/walk.js";

export interface RecoverOptions {
  /** More IDs than any one count can have given since its last known mark. */
  margin: BigInput;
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
  applied: boolean;
  /** Whether `store-changed` is still reported. Only a recovery of every name, or `accept`, ends that. */
  hasChanged: boolean;
}

const OPTIONS = ["margin", "from", "names", "windowMs", "vouch", "apply", "onPlan", "onProgress"];

export async function recover(registry: Registry, options: RecoverOptions): Promise<RecoverResult> {
  checkOptionNames("recover()", options, OPTIONS);
  const { from, vouch, apply, onPlan, onProgress } = options;
  checkSwitches({ vouch, apply });
  const margin = toBigInt("`margin`", options.margin, 0n, 2n ** 63n - 1n);
  const windowMs = toInteger("`windowMs`", options.windowMs ?? 60_000, 1000, DAY_MS);
  const selection = new Selection(options.names);
  if (vouch && from === undefined) throw invalidOption("`vouch`", vouch, "it is about a snapshot, so give `from` too.");
  const snapshot = from === undefined ? undefined : await sourceOf(from);
  const header = snapshot && (await checkSnapshot(snapshot, (count) => onProgress?.(count, "checking")));

  const { records } = registry;
  const store = records.store.location;
  const { own, identity, doubt } = await inspectSpace(records);
  const [space, hasChanged] = [own?.name, doubt !== undefined];
  if (own?.seal) throw sealedError(undefined, own.seal);
  if (header && !vouch) checkSameStore(header, space, store);
  const { nowMs } = await registry.records.run(() => readClock(registry.records));
  const walk = async (applied: boolean): Promise<RecoverResult> => {
    const report = await new Walk(registry, { selection, margin, windowMs, nowMs, snapshot, space }, applied).run(
      (count) => onProgress?.(count, applied ? "writing" : "planning"),
    );
    return { store, takenAt: header?.takenAt, margin: String(margin), applied, hasChanged, ...report.totals() };
  };
  const plan = await walk(false);
  selection.checkAllMatched();
  if (!apply) return plan;
  await onPlan?.(plan);

  const name = header?.space;
  if (space === undefined && name !== undefined) await changeSpace(records, (found) => found ?? { name });
  await registry.records.run(() => records.space.look());
  const result = await walk(true);
  // A move that began meanwhile may have missed records that this made.
  const { seal } = (await inspectSpace(records)).own ?? {};
  if (seal) throw sealedError(undefined, seal);
  if (!selection.isAll) return result;
  const departure = header?.seal && header.seal.space !== space ? header.seal : undefined;
  await changeSpace(records, (found) => found && { ...found, seal: found.seal ?? departure });
  await endDoubt(records, identity);
  return { ...result, hasChanged: false };
}

function checkSameStore(header: Header, space: string | undefined, location: string | undefined): void {
  // Releases that wrote no `space` leave only the place to go by.
  if (header.space === undefined ? location !== undefined && header.store === location : header.space === space) return;
  const doubt =
    space === undefined || header.space === undefined
      ? "Nothing shows that this is that store"
      : "This is another store";
  const problem = `The snapshot is of ${printable(header.store ?? "a store that does not say where it is")}. ${doubt}`;
  const fix = "If this one takes its place, and that one issues no more, say so with `vouch`.";
  throw new HapaxError("INVALID_OPTION", `${problem}. ${fix}`);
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
