// Every supported driver and ORM, on every engine that it serves.
import { expect, onTestFinished, test } from "vitest";
import { gapless, installGapless } from "../../dist/esm/gapless/index.js";
import { CLIENTS } from "./support/clients.js";
import { createDatabase, forEachEngine, oneTo, refusal } from "./support/databases.js";

const ODD = "Łódź 店 🧾 '\"\\ ? $1 :name ";

forEachEngine((engine) => {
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

      const first = { text: "№?$1'01", seq: 1, isNew: true };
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

      if (engine.dialect !== "mysql") return;
      // As after a deadlock: the server has ended the transaction, and the handle does not know.
      await transaction(async (tx) => {
        await run(tx, "ROLLBACK");
        await refused(series.issue(tx, { scope: ODD }), "NOT_IN_TRANSACTION");
      });
    });
  }
});
