// For the tests of snapshots and recovery.
import { snapshot } from "../../src/admin/snapshot.js";
import { createStage } from "../support/stage.js";
import { callsOf } from "./sealing.js";

/** The call of each kind, with a scope and a step among them. */
export function everyCall(hapax) {
  return {
    ...callsOf(hapax),
    tens: () => hapax.sequence("tens", { start: 7, step: 10 }).next(),
    shops: () => hapax.sequence("shops", { scoped: true }).next({ scope: "Café/1" }),
    daily: () => hapax.serial("daily", { pattern: "№{yyyy}{MM}{dd}-{seq:6}", timeZone: "UTC" }).next(),
    bookings: () => hapax.code("bookings", { length: 6 }).next(),
  };
}

/** A process makes each call so many times and closes. Gives `name id` for each. */
export async function issue(stage, count, { only, ...options } = {}) {
  const hapax = stage.start(options);
  const ids = [];
  for (const [name, call] of Object.entries(everyCall(hapax))) {
    for (let made = 0; made < count && (!only || only.includes(name)); made++) ids.push(`${name} ${await call()}`);
  }
  await hapax.close();
  return ids;
}

export async function snapshotOf(registry) {
  let text = "";
  for await (const piece of snapshot(registry.records)) text += piece;
  return text;
}

/** A text or bytes, as `from` takes them. */
export const source = (content) =>
  async function* () {
    yield Buffer.from(content);
  };

/** A backup that knows some names, a later snapshot that knows all, IDs after both, and then the restore. */
export async function restoredStage(options) {
  const stage = createStage();
  stage.store.identity = async () => "first";
  const issued = await issue(stage, 2, { only: ["app", "orders", "skus"], ...options });
  const backup = await stage.records();
  await stage.start(options).registry.create("versions", "inbox", { sections: 2 });
  issued.push(...(await issue(stage, 30, options)));
  const text = await snapshotOf(stage.start(options).registry);
  issued.push(...(await issue(stage, 20, options)));
  await stage.restore(backup);
  stage.store.identity = async () => "second";
  return { stage, issued, text, from: source(text) };
}
