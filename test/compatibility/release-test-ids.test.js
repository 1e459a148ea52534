// Applications keep these IDs in their own tests' snapshots.
import { beforeAll, expect, test } from "vitest";
import { createTestHapax } from "../../src/testing/index.js";
import { BUILD_TIMEOUT_MS, release } from "../support/release.js";

let old;
beforeAll(async () => {
  old = (await release()).require("hapax-id/testing");
}, BUILD_TIMEOUT_MS);

const DAILY = { pattern: "{yyyy}{MM}{dd}-{c}-{seq:6}{check}", timeZone: "Asia/Tokyo", parts: { c: { width: 1 } } };
const STEPS_MS = [0, 1, 3000, 4000, 20_000, 86_400_000, 86_400_000, 86_400_000];

async function script(create, kind, options) {
  const hapax = create({ now: "2026-03-01", onEvent() {} });
  const generator = hapax[kind]("name", options);
  const issued = [];
  async function issue(turn) {
    const key = kind === "versions" ? [`user:${turn % 3}`] : [];
    const call = options.parts && { parts: { c: "ab"[turn % 2] } };
    issued.push(await generator.next(...key, call));
    issued.push(...(await Promise.all([generator.take(...key, 700, call), generator.next(...key, call)])));
    await hapax.ready();
    if (generator.nextSync && !options.order) issued.push(generator.nextSync());
  }
  for (const [turn, ms] of STEPS_MS.entries()) {
    hapax.clock.advance(ms);
    await issue(turn);
  }
  for (const time of ["2026-03-01", "2027-01-01"]) {
    hapax.clock.set(time);
    await issue(0);
  }
  await hapax.close();
  return issued;
}

test.each([
  ["snowflake", {}],
  ["snowflake", { layout: "int53", as: "number" }],
  ["snowflake", { workers: [768, 1023], as: "bigint" }],
  ["snowflake", { layout: "time:41,rack:4,worker:6,sequence:12", fields: { rack: 3 } }],
  ["sequence", { start: 1000, step: 3 }],
  ["sequence", { order: "strict" }],
  ["serial", DAILY],
  ["serial", { ...DAILY, order: "strict" }],
  ["versions", {}],
])("a test's %s with %j gives the IDs of 0.2.0", async (kind, options) => {
  const issued = await script(createTestHapax, kind, options);
  expect(issued.flat().length).toBeGreaterThan(7000);
  expect(issued).toEqual(await script(old.createTestHapax, kind, options));
});
