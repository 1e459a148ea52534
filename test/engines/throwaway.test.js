// What the guide to testing says of databases that are reset, or made from a template.
import { afterAll, beforeAll, expect, test } from "vitest";
import { createHapax } from "../../src/index.js";
import { storeFromUrl } from "../../src/stores/from-url.js";
import { describeUnless } from "../support/conformance.js";
import { postgresMissing, query, startPostgres } from "../support/servers/postgres.js";

describeUnless(postgresMissing(), "a throwaway PostgreSQL database", () => {
  let server;
  beforeAll(async () => {
    server = await startPostgres();
  });
  afterAll(() => server?.stop());

  async function nextOrder(url) {
    const hapax = createHapax({ store: await storeFromUrl(url), timeoutMs: 60_000, onEvent() {} });
    const next = hapax.sequence("orders", { start: 1001 }).next();
    return next.catch(({ code }) => code).finally(hapax.close);
  }

  test("goes on from its template's counts only with the user's word, and starts anew when it is emptied", async () => {
    const template = await server.createDatabase();
    await nextOrder(template);
    for (const name of ["plain", "accepted"]) await server.query(`CREATE DATABASE ${name} TEMPLATE test1`);
    const [plain, accepted] = ["plain", "accepted?acceptRisk=store-changed"].map((end) =>
      template.replace("test1", end),
    );
    expect([await nextOrder(plain), await nextOrder(accepted)]).toEqual(["STORE_CHANGED", "1002"]);
    await query(plain, "TRUNCATE hapax.records");
    expect(await nextOrder(plain)).toBe("1001");
  });
});
