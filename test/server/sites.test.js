import { expect, test } from "vitest";
import { createAdmin } from "../../src/admin/index.js";
import { createHapax } from "../../src/index.js";
import { createHandler } from "../../src/server/index.js";
import { memoryStore } from "../../src/testing/index.js";
import { closing } from "../support/calls.js";

test("a site's service gives blocks of its own numbers, and shows its share", async () => {
  const [first, store] = [memoryStore(), memoryStore()];
  const admin = closing(createAdmin({ store: first }));
  await admin.create("sequence", "rows");
  await admin.split({ to: [store], apply: true });
  const handler = createHandler(closing(createHapax({ store })));
  const ask = async (method, path) => (await handler(new Request(`http://localhost/v1/${path}`, { method }))).json();

  expect(await ask("POST", "blocks/rows?count=5")).toEqual({ blocks: [{ first: "1", count: 5, step: "2" }] });
  const { standing, generators } = await ask("GET", "generators");
  expect(standing.share).toMatchObject({ residue: 1, modulus: 2, scopes: "divided" });
  expect(generators.find(({ name }) => name === "snowflake").store.ownWorkers).toBe(512);
  const { ids } = await ask("POST", "ids/snowflake");
  expect((await ask("GET", `inspect/${ids[0]}?generator=snowflake`)).readings[0].fields.site).toMatch(/^1 of 2/);
});
