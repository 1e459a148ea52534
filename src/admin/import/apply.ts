import { setTimeout as sleep } from "node:timers/promises";
import { detachSequence, needsCounter, type Registry, type SequenceDefinition } from "../../issuing/index.js";
import { raiseRecord } from "../../records/count-record.js";
import { STORE_COUNTER } from "../../records/counter.js";
import { keys } from "../../records/record.js";
import type { Item } from "./plan.js";

/** Long enough to catch a busy source. It proves nothing about a quiet one, which is why the user must vouch. */
const WATCH_MS = 1000;

/** `changedKeys` reads the source again. It is asked before the first write and after the last. */
export async function applyPlan(
  registry: Registry,
  items: Item[],
  changedKeys: () => Promise<string[]>,
): Promise<{ applied: boolean; moved: string[] }> {
  const shared = new Set(items.filter(({ action }) => action === "shared").map(({ key }) => key));
  const moved = async (): Promise<string[]> => (await changedKeys()).filter((key) => !shared.has(key));
  await sleep(WATCH_MS);
  const early = await moved();
  if (early.length > 0) return { applied: false, moved: early };
  for (const item of items) await applyItem(registry, item);
  return { applied: true, moved: await moved() };
}

/** The record is raised before a definition points to it, so no interruption leaves a name that counts from 1. */
async function applyItem(registry: Registry, { name, floor, start, step, max, counter }: Item): Promise<void> {
  if (floor === undefined) return;
  const { records } = registry;
  await raiseRecord(records, keys.sequence(name), floor);
  if (counter !== undefined) {
    await records.run(() => detachSequence(records, name, counter, { start, step } as SequenceDefinition));
    return;
  }
  // This also checks that nobody has defined the name in another way since the plan.
  const pinned = (await registry.create("sequence", name, { start, step, max })).definition;
  if (pinned.kind === "sequence" && pinned.counter !== STORE_COUNTER) throw needsCounter(name, pinned);
}
