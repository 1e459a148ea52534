import { MAX_VALUE, type Registry } from "../issuing/index.js";
import { type BigInput, checkOptionNames, checkTypes, invalidOption, refusal, toBigInt, toChoice } from "../options.js";
import { applyPlan } from "./import/apply.js";
import { findDetachment } from "./import/detach.js";
import { makePlan, type PlannedSequence } from "./import/plan.js";
import { checkSource, toRequest } from "./import/request.js";
import { movedKeys, takeSnapshot } from "./import/snapshot.js";
import { CONVENTIONS, type Request, SOURCE_OPTIONS, type SourceOptions, type SystemName } from "./import/systems.js";

export interface ImportOptions extends SourceOptions {
  /** It may be left out with `detach`. */
  system?: SystemName | undefined;
  /** The URL of the old system's database. Nothing is written to it. */
  source: string;
  /** Its rows (default: all), sequences, tables or Redis keys. */
  keys?: readonly string[] | undefined;
  /** Skip this many more numbers. */
  margin?: BigInput | undefined;
  /** The name of a key's sequence, where that is not the key. */
  rename?: Readonly<Record<string, string>> | undefined;
  /** A sequence to move from the counter that it shares to the store. */
  detach?: string | undefined;
  /** Write to the store. It needs `sourceStopped`. */
  apply?: boolean | undefined;
  /** Vouches that nothing takes numbers from the source any more. */
  sourceStopped?: boolean | undefined;
  /** Given the plan, and awaited, before anything is written. */
  onPlan?: ((plan: ImportPlan) => unknown) | undefined;
}

export interface ImportPlan {
  /** Where the two are, without credentials. */
  source: string;
  store: string | undefined;
  sequences: PlannedSequence[];
  warnings: string[];
}

export interface ImportResult extends ImportPlan {
  /** False if a key is refused, or the source moved. The sequences must not be used then. */
  ok: boolean;
  applied: boolean;
  /** The keys that changed in the source since the plan was made. */
  moved: string[];
}

const OWN_OPTIONS = ["system", "source", "keys", "margin", "rename", "detach", "apply", "sourceStopped", "onPlan"];

export async function importFrom(registry: Registry, options: ImportOptions): Promise<ImportResult> {
  checkShapes(options);
  const { system, source, keys = [], margin: given, rename, detach, apply, sourceStopped, onPlan, ...rest } = options;
  checkSource(source, [system, ...keys, detach]);
  const margin = given === undefined ? undefined : toBigInt("`margin`", given, 0n, MAX_VALUE);
  if (detach !== undefined && keys.length > 1) throw refusal("`detach` moves one sequence. Give at most one key.");
  if (detach !== undefined && rename) throw refusal("`detach` names the sequence. Leave out `rename`.");
  const wanted = detach === undefined || keys.length > 0 ? keys : [detach];
  // A sequence's definition tells which of the known tables it shares.
  const systems = detach !== undefined && system === undefined ? CONVENTIONS : [system];
  const candidates = systems.map((each) => toRequest(each, source, wanted, rest));
  if (apply && !sourceStopped) {
    throw refusal("Two live counters would overlap. Stop everything that uses the source, then add `sourceStopped`.");
  }

  const { records } = registry;
  const detachment = detach === undefined ? undefined : await findDetachment(records, detach, candidates);
  const request = detachment?.request ?? (candidates[0] as Request);
  const snapshot = await takeSnapshot(request, margin);
  const plan = await makePlan(records, snapshot, {
    request,
    renames: new Map(Object.entries(rename ?? {})),
    detachment,
  });
  const sequences = plan.items.map(({ floor: _floor, limit: _limit, counter: _counter, ...sequence }) => sequence);
  const shown = { source: snapshot.location, store: records.store.location, sequences, warnings: plan.warnings };
  await onPlan?.(shown);
  const isRefused = plan.items.some(({ action }) => action === "refuse");
  const moved = async (): Promise<string[]> => movedKeys(snapshot, await takeSnapshot(request, margin));
  const outcome = apply && !isRefused ? await applyPlan(registry, plan.items, moved) : { applied: false, moved: [] };
  return { ok: !isRefused && outcome.moved.length === 0, ...shown, ...outcome };
}

function checkShapes(options: ImportOptions): void {
  checkOptionNames("import()", options, [...OWN_OPTIONS, ...SOURCE_OPTIONS]);
  const { keys = [], rename = {}, holds = "last", onPlan, apply, sourceStopped } = options;
  if (!Array.isArray(keys)) throw invalidOption("`keys`", keys, "give a list.");
  if (String(rename) !== "[object Object]") throw invalidOption("`rename`", rename, "give an object of names by key.");
  toChoice("`holds`", holds, ["last", "next"]);
  checkTypes("function", { onPlan });
  checkTypes("boolean", { apply, sourceStopped });
}
