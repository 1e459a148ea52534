import {
  checkRaisedScopes,
  encodeScope,
  kindNamed,
  type Raised,
  type RaiseTarget,
  type Registry,
} from "../issuing/index.js";
import { checkOptionNames, refusal } from "../options.js";
import { roomFrom } from "../records/block-source.js";
import { parseCountRecord } from "../records/count-record.js";
import { DefinitionCache } from "../records/definition-cache.js";
import { Guard } from "../records/guard.js";
import type { Records } from "../records/records.js";
import { entryOf } from "./entry.js";

export type RaiseResult = Raised & { name: string };

export async function raise(registry: Registry, name: string, target: RaiseTarget): Promise<RaiseResult> {
  checkOptionNames("raise()", target, ["to", "above", "scope", "allScopes"]);
  if ((target.to === undefined) === (target.above === undefined))
    throw refusal("Say how far to raise it, with either `to` or `above`.");
  return { name, ...(await registry.keepOpenFor(() => raiseIn(registry.records, name, target))) };
}

async function raiseIn(records: Records, name: string, target: RaiseTarget): Promise<Raised> {
  const { definition } = await entryOf(records, name);
  checkRaisedScopes(name, definition, target);
  const kind = kindNamed(definition.kind);
  const cache = new DefinitionCache(name, kind.rules, records, "built-in");
  // A built-in name is pinned by this, if it is new.
  const raised = await kind.raise(records, name, await records.run(() => cache.current()), target);
  // A move that began meanwhile may have missed a record that this made.
  const guard = new Guard(cache, target.scope === undefined ? undefined : encodeScope(target.scope));
  await records.run(() => guard.confirm());
  const others = "That is for this site alone: raise each of the others too.";
  return guard.share ? { ...raised, message: `${raised.message} ${others}` } : raised;
}

/** How many values a raise would skip, of how many that are left. Of many counts, it goes by one that is unused. */
export async function jumpOf(
  registry: Registry,
  name: string,
  target: RaiseTarget,
): Promise<{ skipped: bigint; left: bigint } | undefined> {
  const { definition } = await entryOf(registry.records, name);
  const { bounds, aim } = kindNamed(definition.kind).recovery(name, definition);
  const { floor, key } = aim?.(target) ?? {};
  if (!bounds || floor === undefined) return undefined;
  const next = await registry.records.run(async () => {
    const found = key === undefined ? undefined : await registry.records.read(key, parseCountRecord);
    return found?.data.next ?? bounds.start;
  });
  const left = roomFrom(next, bounds);
  return { skipped: floor > next ? left - roomFrom(floor, bounds) : 0n, left };
}
