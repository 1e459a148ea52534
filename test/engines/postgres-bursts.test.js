// Thousands of new names at once, on a healthy PostgreSQL and with the default deadline.
// many-generators.test.js starts 10,000.
import { afterAll, beforeAll, expect, test } from "vitest";
import { createHapax } from "../../src/index.js";
import { postgresStore } from "../../src/stores/postgres.js";
import { closing } from "../support/calls.js";
import { describeUnless } from "../support/conformance.js";
import { postgresMissing, startPostgres } from "../support/servers/postgres.js";

const NAMES = Array.from({ length: 5000 }, (_, n) => `shop${n}`);

describeUnless(postgresMissing(), "5,000 new sequences on PostgreSQL", () => {
  let server;
  beforeAll(async () => {
    server = await startPostgres();
  });
  afterAll(() => server?.stop());

  test("asked at once, all give their first number", async () => {
    const hapax = closing(createHapax({ store: postgresStore(await server.createDatabase()) }));
    const results = await Promise.allSettled(NAMES.map((name) => hapax.sequence(name).next()));
    expect(results.filter(({ value }) => value !== "1").slice(0, 3)).toEqual([]);
  }, 400_000);
});
