import { expect, test } from "vitest";
import { createHapax } from "../../src/index.js";
import { memoryStore } from "../../src/testing/index.js";
import { closing, refusal } from "../support/calls.js";

const findings = ["a-one", "a-two"].map((name) => ({ name, setting: "x", message: "Bad.", fix: "Mend." }));
const risky = () => ({ ...memoryStore(), open: async () => findings });

async function reportedWith(acknowledge) {
  const names = [];
  const onEvent = ({ message }) => names.push(/acknowledge (\S+)\.\)$/.exec(message)?.[1]);
  const hapax = closing(createHapax({ store: risky(), witness: risky(), acknowledge, onEvent }));
  const reserve = async () => [{ first: 1n, count: 1000, step: 1n }];
  const counter = { identity: "custom:a", open: async () => ({ findings }), reserve };
  await hapax.sequence("n", { counter }).next();
  return names.sort();
}

test("a finding is acknowledged by its name, apart for the store, the witness and counters", async () => {
  const all = ["a-one", "a-two", "counter:a-one", "counter:a-two", "witness:a-one", "witness:a-two"];
  expect(await reportedWith(undefined)).toEqual(all);
  for (const name of all) expect(await reportedWith([name])).toEqual(all.filter((other) => other !== name));
});

test.for([["a-one"], [true], [[""]], [[1]]])("acknowledge: %j is refused", ([acknowledge]) => {
  const refused = expect.objectContaining(refusal("INVALID_OPTION", "list of the names"));
  expect(() => createHapax({ store: memoryStore(), acknowledge })).toThrow(refused);
});
