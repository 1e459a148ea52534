// A split, under a running process and a SQL function of the released 0.2.0.
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { storeFromUrl } from "../../src/admin/index.js";
import { createHapax } from "../../src/index.js";
import { closing, expectDistinct, failureOf } from "../support/calls.js";
import { hapax } from "../support/command.js";
import { describeUnless } from "../support/conformance.js";
import { BUILD_TIMEOUT_MS, release } from "../support/release.js";
import { postgresMissing, query, startPostgres } from "../support/servers/postgres.js";

const QUIET = { timeoutMs: 60_000, onEvent() {} };

describeUnless(postgresMissing(), "after a split", () => {
  let released;
  beforeAll(async () => {
    released = await release();
  }, BUILD_TIMEOUT_MS);

  test("0.2.0 issues what it has in hand and is then refused, and its SQL function goes on", async () => {
    const server = await startPostgres();
    onTestFinished(() => server.stop());
    const [eu, us] = [await server.createDatabase(), await server.createDatabase()];
    const migration = (await hapax(["sql", "snowflake", "app"], released)).stdout;
    await query(eu, migration);
    const store = released.require("hapax-id/postgres").postgresStore(eu);
    const old = closing(released.require("hapax-id").createHapax({ store, ...QUIET }));
    const [rows, strict] = [old.sequence("rows"), old.sequence("orders", { order: "strict" })];
    const issued = [await rows.next()];
    await Promise.all([strict.next(), old.snowflake("app").next()]);

    const split = await hapax(["split", "--store", eu, "--to", us, "--apply"]);
    expect(split).toMatchObject({ code: 0, stdout: expect.stringMatching(/share 1 of 2.*512 workers of "app"/s) });
    const drain = async () => {
      while (issued.length < 100_000) issued.push(await rows.next());
    };
    const refusals = [drain(), strict.next(), old.sequence("later").next(), query(us, migration)].map(failureOf);
    for (const { code, message } of await Promise.all(refusals))
      expect(`${code} ${message}`).toContain("STORE_TOO_NEW");
    await expect.poll(() => old.status().find(({ name }) => name === "app").error?.code).toBe("STORE_TOO_NEW");

    for (const url of [eu, us]) {
      const site = closing(createHapax({ store: await storeFromUrl(url), ...QUIET }));
      issued.push(...(await site.sequence("rows").take(500)));
    }
    expectDistinct(issued);
    expect(await query(eu, "SELECT (hapax.app_next() >> 12) & 1023 AS worker")).toEqual([{ worker: "1023" }]);
    const doctor = await hapax(["doctor", "--store", us, "--peer", eu]);
    expect(doctor.stdout).toMatch(/ok +sites +The 2 sites are of one family/);
    expect((await hapax(["status", "--store", us])).stdout).toMatch(/Share: 1 of 2.*own workers +512/s);
  });
});
