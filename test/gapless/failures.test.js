// A call that fails leaves the count as it was, or else the transaction unable to commit.
import Libsql from "libsql";
import pg from "pg";
import { expect, onTestFinished, test, vi } from "vitest";
import { gapless, installGapless } from "../../dist/esm/gapless/index.js";
import { forEachEngine, installedOn, newName, oneTo, refusal, sessionOn, tableOf } from "./support/databases.js";

const PLAIN = { pattern: "{seq:1+}" };

test("a database with callbacks, as that of the package sqlite3, is refused before any statement", async () => {
  const db = Object.fromEntries(["prepare", "exec", "run", "all", "serialize"].map((name) => [name, vi.fn()]));
  await expect(gapless("a", PLAIN).issue(db)).rejects.toMatchObject(refusal("INVALID_OPTION", "{ dialect, query }"));
  for (const method of Object.values(db)) expect(method).not.toHaveBeenCalled();
});

test("a wrapper that hides errors does not get its transaction committed or rolled back", async () => {
  const db = new Libsql(":memory:");
  await installGapless(db);
  db.exec("BEGIN");
  const query = async (sql) => (/^SELECT/.test(sql) ? db.prepare(sql).all() : db.exec(sql));
  const careless = { dialect: "sqlite", query: (sql) => query(sql).catch(() => []) };
  await expect(gapless("a", PLAIN).issue(careless)).rejects.toMatchObject(refusal("NOT_IN_TRANSACTION"));
  expect(db.inTransaction).toBe(true);
});

forEachEngine((engine) => {
  const { dialect } = engine;
  async function setUp() {
    const [{ url, run, transaction }, name] = [await installedOn(engine), newName()];
    const series = gapless(name, PLAIN);
    await transaction((tx) => series.issueMany(tx, [{ scope: "a" }, { scope: "b" }]));
    const ledger = async () =>
      (
        await run(`SELECT seq FROM ${tableOf(engine, "numbers")} WHERE series = '${name}' AND scope = 'a' ORDER BY seq`)
      ).map(({ seq }) => Number(seq));
    const next = async () => (await transaction((tx) => series.issue(tx, { scope: "a" }))).seq;
    const batch = (tx) =>
      series.issueMany(
        tx,
        [..."aab"].map((scope) => ({ scope })),
      );
    return { url, series, ledger, next, batch };
  }

  test.each([
    ["one statement fails", (sent, at) => sent === at, false],
    ["the reply to one statement is lost", (sent, at) => sent === at, true],
    ["the undoing fails too", (sent, at, sql) => sent === at || (sent > at && /^(UPDATE|DELETE)/.test(sql)), false],
  ])("%s, and the caller commits: no number is lost", async (_, isBroken, runsFirst) => {
    const { url, series, ledger, next, batch } = await setUp();
    for (const call of [(tx) => series.issue(tx, { scope: "a" }), batch]) {
      for (let at = 1, hasFailed = true; hasFailed; at++) {
        const [{ begin, run }, kept] = [await sessionOn(url), await ledger()];
        let sent = 0;
        async function query(sql) {
          if (!isBroken(++sent, at, sql)) return (await run(sql)) ?? [];
          if (runsFirst) await run(sql).catch(() => {});
          throw new Error("timed out");
        }
        await begin();
        hasFailed = await call({ dialect, query }).then(
          () => sent >= at && "recovered",
          () => true,
        );
        await run(hasFailed === true ? "COMMIT" : "ROLLBACK").catch(() => {});
        expect(await ledger()).toEqual(kept);
        expect(await next()).toBe(kept.length + 1);
      }
    }
  });

  test("a rollback to a savepoint that was set in the middle of a call leaves no gap", async () => {
    const { url, series, ledger, next, batch } = await setUp();
    const { begin, run } = await sessionOn(url);
    for (const call of [(tx) => series.issue(tx, { scope: "a" }), batch]) {
      for (let at = 1, sent = 1; at <= sent; at++) {
        sent = 0;
        async function query(sql) {
          if (++sent !== at || /SAVEPOINT/.test(sql)) return (await run(sql)) ?? [];
          await run("SAVEPOINT inner_part");
          return run(sql)
            .then((rows) => rows ?? [])
            .finally(() => run("ROLLBACK TO SAVEPOINT inner_part"));
        }
        await begin();
        await call({ dialect, query }).catch((error) => expect(error.code).toBe("NOT_IN_TRANSACTION"));
        await run("COMMIT");
        expect(oneTo(await next())).toEqual(await ledger());
      }
    }
  });

  if (dialect !== "postgres") return;
  test("pg's query_timeout passes while the count is busy, and the caller commits: no number is lost", async () => {
    const { url, series, next } = await setUp();
    const [holder, tx] = [await sessionOn(url), new pg.Client(url)];
    await tx.connect();
    onTestFinished(() => tx.end());
    await tx.query("BEGIN");
    await series.issue(tx, { scope: "b" });
    await holder.begin();
    await series.issue(holder.tx, { scope: "a" });
    tx.connectionParameters.query_timeout = 100;
    await expect(series.issue(tx, { scope: "a" })).rejects.toThrow("timeout");
    tx.connectionParameters.query_timeout = 0;
    await holder.run("COMMIT");
    await tx.query("COMMIT").catch(() => {});
    expect(await next()).toBe(3);
  });
});
