// IDs only rise, so a time that is too far ahead can never be taken back.
import { expect, test } from "vitest";
import { createStage, isRising } from "../../support/stage.js";

const YEAR = 365 * 86_400_000;

async function running() {
  const stage = createStage();
  const hapax = stage.start();
  const ids = hapax.snowflake("app");
  const issued = [await ids.next()];
  async function leadMs() {
    issued.push(await stage.finish(ids.next()));
    expect(isRising(issued)).toBe(true);
    return ids.decode(issued.at(-1)).unixMs - (stage.now + hapax.process.skewMs);
  }
  function moveStoreClock(ms) {
    stage.now += ms;
    hapax.process.skewMs -= ms;
  }
  return { stage, hapax, leadMs, moveStoreClock };
}

test.each([
  ["a renewal", () => {}],
  [
    "a new take",
    (stage) => stage.put("worker/app/0", '{"format":1,"revision":99,"token":"x","ceiling":"99999999999","holder":""}'),
  ],
])("one reading of the store's clock a year ahead, at %s, costs seconds", async (when, prepare) => {
  const { stage, hapax, leadMs, moveStoreClock } = await running();
  await prepare(stage);
  stage.jump(4000);
  moveStoreClock(YEAR);
  expect(await leadMs()).toBeLessThanOrEqual(10_000);
  expect(hapax.status()[0].worker).toBe(when === "a renewal" ? 0 : 1);
  await stage.pass(120);
  moveStoreClock(-YEAR);
  await stage.pass(15_000);
  expect([await leadMs(), hapax.events]).toEqual([0, ["clock-skew"]]);
});

test("a store's clock that stays ahead is followed by aheadMs a renewal", async () => {
  const { stage, leadMs, moveStoreClock } = await running();
  moveStoreClock(60_000);
  await stage.pass(3400);
  expect(await leadMs()).toBe(10_000);
  await stage.pass(30_000);
  expect(await leadMs()).toBe(60_000);
});

test("a jump of both clocks, as after a suspend, is followed at once", async () => {
  const { stage, leadMs } = await running();
  stage.now += YEAR;
  expect(await leadMs()).toBe(0);
});
