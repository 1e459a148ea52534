import { kindNamed, type Raised, type RaiseTarget, type Registry } from "../issuing/index.js";
import { checkOptionNames } from "../options.js";
import { roomFrom } from "../records/block-source.js";
import { parseCountRecord } from "../records/count-record.js";
import { entryOf } from "./entry.js";

export type RaiseResult = Raised & { name: string };

export async function raise(registry: Registry, name: string, target: RaiseTarget): Promise<RaiseResult> {
  checkOptionNames("raise()", target, ["to", "above", "scope", "allScopes"]);
  await entryOf(registry.records, name);
  return { name, ...(await registry.raise(name, target)) };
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
