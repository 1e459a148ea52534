import { expect, test } from "vitest";
import { accept } from "../../src/admin/accept.js";
import { move } from "../../src/admin/move.js";
import { raise } from "../../src/admin/raise.js";
import { recover } from "../../src/admin/recover.js";
import { status } from "../../src/admin/status.js";
import { everythingIn, expectDistinct, failureOf } from "../support/calls.js";
import { createStage, withCode } from "../support/stage.js";
import { snapshotOf, source } from "./recovering.js";

/** Of a million codes, two keys that give 4,000 each would share some 16 by chance. */
const [CARDS, MANY] = [{ length: 6, alphabet: "digits", prefix: "C" }, 4000];
const recordsOf = (stage, options) => stage.start(options).registry.records;
const clone = (stage) => accept(recordsOf(stage), { clone: true, vouch: true });

async function take(stage, count, options) {
  const hapax = stage.start(options);
  return hapax.code("cards", CARDS).take(count).finally(hapax.close);
}

test("a clone does not show its original's next codes, and repeats none that it or an earlier clone was given", async () => {
  const stage = createStage();
  const given = await take(stage, MANY);
  await stage.restore(await stage.records(), "copy");
  const originals = await take(stage, 20, { storeAt: "copy" });
  expect(await clone(stage)).toMatchObject({ rekeyed: 1 });
  const first = await take(stage, MANY);
  expect(first.slice(0, 20).filter((code) => originals.includes(code))).toEqual([]);
  await clone(stage);
  expectDistinct([...given, ...first, ...(await take(stage, MANY))]);
  expect((await status(recordsOf(stage))).generators[0].percentFull).toBeCloseTo(1.2, 1);
  expect(await raise(stage.start().registry, "cards", { above: given[0] })).toHaveProperty("next");
});

test("a snapshot and a move carry the old keys, and nothing else shows them", async () => {
  const stage = createStage();
  await take(stage, 5);
  await clone(stage);
  const running = stage.start({ blockLimit: 0 }).code("cards");
  await running.next();
  await clone(stage);
  const { definition } = await stage.record("def/cards");
  expect(definition.oldKeys.map(({ next }) => next)).toEqual(["5", "1"]);
  const errors = [await failureOf(stage.finish(running.next()))];
  await stage.pass(1000);
  errors.push(await failureOf(stage.finish(running.next())));
  expect(errors).toEqual([withCode("SEALED", "Restart"), withCode("DEFINITION_MISMATCH", "Restart")]);
  expect(errors.map(everythingIn).join() + JSON.stringify(await status(recordsOf(stage)))).not.toMatch(/[0-9a-f]{32}/);

  const from = source(await snapshotOf(stage.start().registry));
  await stage.restore([], "copy");
  await recover(recordsOf(stage, { storeAt: "copy" }), { from, margin: 1, vouch: true, apply: true });
  await move(recordsOf(stage), recordsOf(stage, { storeAt: "witness" }), { apply: true });
  for (const place of ["copy", "witness"])
    expect((await stage.record("def/cards", place)).definition).toEqual(definition);
});
