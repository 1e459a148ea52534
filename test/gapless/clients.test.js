// Every supported driver and ORM, on every engine that it serves.

import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { gapless, installGapless } from "../../dist/esm/gapless/index.js";
import { hapax, temporaryFolder } from "../support/command.js";
import { CLIENTS } from "./support/clients.js";
import { createDatabase, forEachEngine, oneTo, refusal } from "./support/databases.js";

const [BUN, ON_BUN] = ["../runtimes/node_modules/.bin/bun", "support/on-bun.js"].map((path) =>
  fileURLToPath(new URL(path, import.meta.url)),
);
const ODD = "Łódź 店 🧾 '\"\\ ? $1 :name ";

forEachEngine((engine) => {
  test("the migration runs in Drizzle, which sends one statement at a time", async () => {
    const folder = temporaryFolder();
    mkdirSync(join(folder, "meta"));
    writeFileSync(
      join(folder, "meta/_journal.json"),
      JSON.stringify({ entries: [{ tag: "gapless", when: 1, breakpoints: true }] }),
    );
    writeFileSync(join(folder, "gapless.sql"), (await hapax(["sql", "gapless", "--dialect", engine.dialect])).stdout);
    for (const { open } of CLIENTS.filter(
      ({ name, dialects }) => /^Drizzle/.test(name) && dialects.includes(engine.dialect),
    )) {
      const { db, migrate, close } = await open(await createDatabase(engine), engine.dialect);
      onTestFinished(close);
      await migrate(folder);
      expect((await gapless("a", { pattern: "{seq:1}" }).peek(db)).seq).toBe(1);
    }
  });

  test("Bun's SQL, and bun:sqlite", async () => {
    const { stdout } = await promisify(execFile)(BUN, ["--no-install", ON_BUN, await createDatabase(engine)]);
    const outcome = { seqs: [1, 2, 3, 1, 9], pool: "NOT_IN_TRANSACTION", finished: "NOT_IN_TRANSACTION" };
    expect(JSON.parse(stdout)).toEqual({ ...outcome, ...(engine.dialect === "sqlite" && { plain: 10 }) });
  });

  if (engine.dialect === "postgres") {
    test("Prisma's own error tells that it has timed the transaction out", async () => {
      const { db, close } = await CLIENTS.find(({ name }) => name === "Prisma").open(
        await createDatabase(engine),
        "postgres",
      );
      onTestFinished(close);
      await installGapless(db);
      const series = gapless("a", { pattern: "{seq:1}" });
      async function late(tx) {
        await vi.waitFor(() => expect(tx.$queryRawUnsafe("SELECT 1")).rejects.toThrow(), 30_000);
        await series.issue(tx);
      }
      await expect(db.$transaction(late, { timeout: 50, maxWait: 30_000 })).rejects.toMatchObject({ code: "P2028" });
    });

    test.each(["Knex", "Drizzle"])("a scope or a number that %s repeats in an error is not its code", async (orm) => {
      const client = CLIENTS.find(({ name }) => name === orm);
      const { db, transaction, run, close } = await client.open(await createDatabase(engine), "postgres");
      onTestFinished(close);
      await installGapless(db);
      // MySQL's and PostgreSQL's codes for a missing table.
      const series = gapless("a", { pattern: "{seq:4}", max: 1146 });
      const issue = (tx) => series.issue(tx, { scope: "42P01" });
      await transaction(issue);
      const failure = await transaction(async (tx) => {
        await run(tx, "SET TRANSACTION READ ONLY");
        await issue(tx);
      }).catch((error) => error);
      expect(failure.code ?? failure.cause.code).toBe("25006");
    });
  }

  for (const { name, open, nested = (tx, job) => job(tx) } of CLIENTS.filter(({ dialects }) =>
    dialects.includes(engine.dialect),
  )) {
    test(name, async () => {
      const { db, transaction, run, close } = await open(await createDatabase(engine), engine.dialect);
      onTestFinished(close);
      const series = gapless("invoices", { pattern: "№?$1'{seq:2}" });
      const issue = (options) => transaction((tx) => series.issue(tx, options));
      const refused = (call, ...why) => expect(call).rejects.toMatchObject(refusal(...why));

      await transaction(async (tx) => {
        await refused(series.issue(tx), "NOT_INSTALLED", `hapax sql gapless --dialect ${engine.dialect}`);
        await refused(installGapless(tx), "INVALID_OPTION", "given a transaction");
      });
      await installGapless(db);
      await installGapless(db);
      await transaction(async (tx) => run(tx, "CREATE TABLE invoices (number varchar(20))"));

      const first = { text: "№?$1'01", seq: 1, date: expect.any(String), isNew: true };
      expect(await issue({ scope: ODD, key: ODD })).toEqual(first);
      expect(await issue({ scope: ODD, key: ODD })).toEqual({ ...first, isNew: false });

      const undone = transaction(async (tx) =>
        Promise.reject(new Error((await series.issue(tx, { scope: ODD })).text)),
      );
      await expect(undone).rejects.toThrow("02");

      await refused(series.issue(db, { scope: ODD }), "NOT_IN_TRANSACTION");
      const { finished } = await transaction(async (tx) => ({ finished: tx }));
      await refused(series.issue(finished, { scope: ODD }), "NOT_IN_TRANSACTION");
      await refused(series.issue(finished, { scope: ODD, key: ODD }), "NOT_IN_TRANSACTION");

      const together = await transaction(async (tx) => {
        const handle = () => (tx.dialect === engine.dialect ? { ...tx } : tx);
        const calls = [..."abcab"].map((key) => series.issue(handle(), { scope: ODD, key }));
        return [await Promise.all(calls), await series.issueMany(tx, [{ scope: ODD }, { scope: ODD }])].flat();
      });
      expect(together.map(({ seq }) => seq)).toEqual([2, 3, 4, 2, 3, 5, 6]);

      const findings = await series.audit(db, { table: "invoices", column: "number" });
      expect(findings).toMatchObject(oneTo(6).map((seq) => ({ kind: "missing", scope: ODD, text: `№?$1'0${seq}` })));

      const other = gapless("orders", { pattern: "{seq:2}" });
      const overlapping = await transaction((tx) =>
        Promise.all([other.issueMany(tx, Array(6).fill({})), nested(tx, (inner) => other.issue(inner))]),
      );
      expect(
        overlapping
          .flat()
          .map(({ seq }) => seq)
          .sort(),
      ).toEqual(oneTo(7));

      await transaction((tx) => series.configure(tx, { scope: ODD, pattern: "é?{seq:3}", next: 50, reason: ODD }));
      expect(await series.peek(db, { scope: ODD })).toEqual({ text: "é?050", seq: 50 });
      await transaction((tx) => series.retireScope(tx, { scope: ODD }));
      const data = await series.exportScope(db, { scope: ODD });
      await transaction((tx) => series.retireScope(tx, { scope: ODD, erase: true }));
      await transaction((tx) => series.importScope(tx, data));
      expect([await issue({ scope: ODD, key: ODD }), (await issue({ scope: ODD })).text]).toEqual([
        { ...first, isNew: false },
        "é?050",
      ]);

      if (engine.dialect !== "mysql") return;
      // As after a deadlock: the server has ended the transaction, and the handle does not know.
      await transaction(async (tx) => {
        await run(tx, "ROLLBACK");
        await refused(series.issue(tx, { scope: ODD }), "NOT_IN_TRANSACTION");
      });
    });
  }
});
