// For the tests of sites: several stores on one stage.
import { split } from "../../src/admin/split.js";
import { memoryStore } from "../../src/testing/memory-store.js";
import { usedStage } from "./sealing.js";

export const APPLY = { apply: true };

/** As `usedStage`, with empty stores at `us`, `asia` and `mars`. */
export async function stageOfSites() {
  const used = await usedStage();
  for (const place of ["us", "asia", "mars"]) used.stage[place] = memoryStore({ now: () => used.stage.now });
  return used;
}

export const recordsAt = (stage, storeAt, options) =>
  stage.start({ storeAt, autoCreate: false, ...options }).registry.records;

export function splitOn(stage, from, to, options = APPLY) {
  const targets = to.map((place) => recordsAt(stage, place));
  return stage.finish(split(recordsAt(stage, from), targets, options));
}
