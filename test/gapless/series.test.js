// The rules of a series, on each engine.
import { expect, onTestFinished, test, vi } from "vitest";
import { gapless, installGapless } from "../../dist/esm/gapless/index.js";
import {
  blocked,
  createDatabase,
  forEachEngine,
  installedOn,
  newName,
  refusal,
  sessionOn,
  tableOf,
} from "./support/databases.js";

const PLAIN = { pattern: "{seq:1+}", scoped: "optional" };
const YEARLY = { pattern: "{yyyy}-{seq:1+}", timeZone: "UTC", scoped: "optional" };

const refused = (call, ...why) => expect(call).rejects.toMatchObject(refusal(...why));
const texts = (numbers) => numbers.map(({ text }) => text);

test("bad options and calls are refused before any statement", async () => {
  const declare = (options, name = "a") => (async () => gapless(name, options))();
  await refused(declare(PLAIN, "a b"), "INVALID_OPTION", "The name");
  await refused(declare({}), "INVALID_OPTION", "The pattern");
  await refused(declare({ ...YEARLY, timezone: "UTC" }), "INVALID_OPTION", 'Did you mean "timeZone"');
  await refused(declare({ ...YEARLY, pattern: "{yyyy}{mm}-{seq:4}" }), "INVALID_OPTION", "{mm} is the minute");

  const series = gapless("a", YEARLY);
  const tx = { dialect: "postgres", query: vi.fn() };
  for (const [given, words] of [
    [{ scope: "" }, "1 to 128 bytes"],
    [{ scope: "é".repeat(65) }, "1 to 128 bytes"],
    [{ scope: 7 }, "String(scope)"],
    [{ scope: "a\0" }, "NUL"],
    [{ key: "\ud800" }, "lone surrogate"],
    [{ key: null }, "leave it out"],
    [{ key: "k".repeat(256) }, "1 to 255 bytes"],
    [{ time: 1_790_000_000 }, "Unix seconds"],
    [{ scop: "a" }, 'Did you mean "scope"'],
    [{ parts: { brand: "A" } }, "no named parts"],
  ]) {
    await refused(series.issue(tx, given), "INVALID_OPTION", words);
    await refused(series.issueMany(tx, [{}, given]), "INVALID_OPTION", words);
  }
  await refused(series.issueMany(tx, 3), "INVALID_OPTION", "an array");
  await refused(series.issueMany(tx, Array(10_001).fill({})), "INVALID_OPTION", "10000 at most");
  await refused(series.issue({ scope: "a" }), "INVALID_OPTION", "first argument");
  await refused(series.issue(Promise.resolve(tx)), "INVALID_OPTION", "await it");
  await refused(series.issue({ ...tx, dialect: "mssql" }), "INVALID_OPTION", "choose one of");
  expect(tx.query).not.toHaveBeenCalled();
});

forEachEngine((engine) => {
  const { dialect } = engine;
  /** `issue` commits whatever happens, as a caller does that catches the error. */
  async function setUp(options) {
    const session = await installedOn(engine);
    const name = newName();
    const series = gapless(name, options);
    async function committed(job) {
      await session.begin();
      try {
        return await job(session.tx);
      } finally {
        // This fails in a transaction that PostgreSQL has aborted.
        await session.run("SELECT 1");
        await session.run("COMMIT");
      }
    }
    const issue = (given, changed) =>
      committed((tx) => (changed ? gapless(name, { ...options, ...changed }) : series).issue(tx, given));
    return { ...session, name, series, committed, issue };
  }

  test("a rollback, or one to a savepoint, gives the number back", async () => {
    const { series, tx, run, begin, issue } = await setUp(PLAIN);
    await begin();
    await series.issue(tx, { key: "a" });
    await run("ROLLBACK");
    await begin();
    expect((await series.issue(tx)).seq).toBe(1);
    await run("SAVEPOINT inner_part");
    expect((await series.issue(tx, { key: "a" })).seq).toBe(2);
    await run("ROLLBACK TO SAVEPOINT inner_part");
    await run("COMMIT");
    expect(await issue({ key: "a" })).toMatchObject({ text: "2", seq: 2, isNew: true });
  });

  test("scopes and keys are compared exactly", async () => {
    const { series, committed, run } = await setUp(PLAIN);
    if (dialect === "mysql") await run("SET NAMES latin1, sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES'");
    if (dialect === "postgres") await run("SET standard_conforming_strings = off; SET client_encoding = LATIN1");
    const alike = ["a", "A", "a ", " a", "á", "a\u0301", "\ufeffa", "ß", "ss", "😀", "😁", "店", "?", "1", "01", "1.0"];
    const all = [...alike, "\\", "'); DROP TABLE x; --", "%", "é".repeat(64)];
    const byScope = all.map((scope) => ({ scope, key: "k" }));
    const byKey = [...all, "k".repeat(255), `${"k".repeat(254)}l`].map((key) => ({ key }));
    const first = await committed((tx) => series.issueMany(tx, [...byScope, ...byKey]));
    expect(first.map(({ seq }) => seq)).toEqual([...byScope.map(() => 1), ...byKey.map((_, index) => index + 1)]);
    expect(first.every(({ isNew }) => isNew)).toBe(true);
    const again = await committed((tx) => series.issueMany(tx, [...byScope, ...byKey]));
    expect(again).toEqual(first.map((number) => ({ ...number, isNew: false })));
  });

  test("each period and set of parts has a count, and a key keeps its number in the next period", async () => {
    const { issue } = await setUp({
      pattern: "{office}/{FY}-{seq:4+}",
      parts: { office: { values: ["Łdź", "B"] } },
      timeZone: "Europe/London",
      fiscalYearStart: "04-01",
      start: 9999,
    });
    const at = async (time, key, office = "b") => (await issue({ time, key, parts: { office } })).text;
    expect(await at("2026-03-31T22:59:59Z", "k")).toBe("B/2025-9999");
    expect(await at("2026-03-31T23:00:00Z", "k")).toBe("B/2025-9999");
    expect(await at("2026-03-31T23:00:00Z")).toBe("B/2026-9999");
    expect(await at("2026-03-31")).toBe("B/2025-10000");
    expect(await at("2026-03-31", "l", "łdź")).toBe("ŁDŹ/2025-9999");
  });

  test("the period, its zone and the start are pinned, and the rest of the pattern may change", async () => {
    const { issue } = await setUp({ ...YEARLY, timeZone: "Asia/Kolkata" });
    const time = "2026-05-01";
    await issue({ time });
    for (const [changed, words] of [
      [{ pattern: "{yyyy}{MM}-{seq:4}" }, 'first used with reset: "year", and is now declared with reset: "month"'],
      [{ timeZone: "UTC" }, "Asia/Kolkata"],
      [{ start: 5 }, "start: 1"],
      [{ pattern: "{FY}-{seq:4}", fiscalYearStart: "04-01" }, "no fiscalYearStart"],
    ]) {
      await refused(issue({ time }, changed), "DEFINITION_MISMATCH", words);
      await refused(issue({ time, scope: "new" }, changed), "DEFINITION_MISMATCH", words);
    }
    expect((await issue({ time, scope: "new" })).text).toBe("2026-1");
    expect((await issue({ time }, { timeZone: "Asia/Calcutta" })).text).toBe("2026-2");
    expect((await issue({ time }, { pattern: "N{yy}{MM}{seq:3}", reset: "year" })).text).toBe("N2605003");
  });

  test("with scoped left out, the first number decides, also between two at once", async () => {
    const { issue, name, url } = await setUp({ pattern: "{seq:1}" });
    for (const seq of [1, 2]) expect((await issue({ scope: "a" })).seq).toBe(seq);
    await refused(issue({ scope: undefined }), "INVALID_OPTION", "Say whose number it is");
    expect((await issue({}, { scoped: "optional" })).seq).toBe(1);
    expect([(await issue()).seq, (await issue({ scope: "b" })).seq]).toEqual([2, 1]);

    const [fresh, one, other] = [
      gapless(`${name}2`, { pattern: "{seq:1}" }),
      await sessionOn(url),
      await sessionOn(url),
    ];
    await refused(
      one.transaction((tx) => fresh.issueMany(tx, [{}, { scope: "a" }])),
      "INVALID_OPTION",
      "Leave the scope out",
    );
    if (dialect === "sqlite") return;
    await one.transaction((tx) => fresh.continueFrom(tx, { next: 5 }));
    await one.begin();
    await fresh.issue(one.tx);
    const rival = refused(
      other.retrying((tx) => fresh.issue(tx, { scope: "a" })),
      "INVALID_OPTION",
      "Leave the scope out",
    );
    await blocked(engine, url, name);
    await one.run("COMMIT");
    await rival;
  });

  test("a pin that was rolled back does not hold", async () => {
    const { series, tx, run, begin, issue } = await setUp(PLAIN);
    await begin();
    await series.issue(tx);
    await run("ROLLBACK");
    expect((await issue({}, { start: 100 })).seq).toBe(100);
    await refused(issue(), "DEFINITION_MISMATCH");
  });

  test("a pattern that would repeat a text is refused, and takes nothing", async () => {
    const { issue } = await setUp({ pattern: "A{seq:1}2" });
    await issue();
    await refused(issue({ key: "k" }, { pattern: "A1{seq:1}" }), "DEFINITION_MISMATCH", 'would repeat "A12"');
    expect(await issue({ key: "k" })).toMatchObject({ text: "A22", seq: 2, isNew: true });
  });

  test("a full count still answers retries, and a batch that does not fit takes nothing", async () => {
    const { series, committed, issue } = await setUp({ pattern: "{seq:1}", start: 8, scoped: "optional" });
    const batch = [{ scope: "a", key: "k" }, {}, {}, {}];
    await refused(
      committed((tx) => series.issueMany(tx, batch)),
      "EXHAUSTED",
      "{seq:1+}",
    );
    expect(await issue({ scope: "a", key: "k" })).toMatchObject({ text: "8", seq: 8, isNew: true });
    expect(texts(await committed((tx) => series.issueMany(tx, [{ key: "k" }, { key: "k" }, {}])))).toEqual([..."889"]);
    await refused(issue(), "EXHAUSTED");
    expect(await issue({ key: "k" })).toMatchObject({ text: "8", seq: 8, isNew: false });
    expect((await issue({}, PLAIN)).text).toBe("10");
    expect(await committed((tx) => series.issueMany(tx, []))).toEqual([]);
  });

  test("continueFrom sets where one count begins, until it has a number", async () => {
    const { series, committed, issue, tx } = await setUp(YEARLY);
    const at = { scope: "a", time: "2026-06-01" };
    const next = 999_999_999_999_998;
    await refused(series.continueFrom(tx, { ...at, next: 5 }), "NOT_IN_TRANSACTION");
    const from = (value) => committed(() => series.continueFrom(tx, { ...at, next: value }));
    await refused(from(0), "INVALID_OPTION", "next is 0");
    await from(7);
    await from(BigInt(next));
    expect(await issue(at)).toMatchObject({ text: `2026-${next}`, seq: next, isNew: true });
    await from(String(next));
    await refused(from(7), "INVALID_OPTION", `has reached ${next}`);
    expect((await issue(at)).seq).toBe(next + 1);
    expect(texts([await issue({ ...at, scope: "b" }), await issue({ ...at, time: "2027-01-01" })])).toEqual([
      "2026-1",
      "2027-1",
    ]);
  });

  test("autocommit takes no number and pins nothing", async () => {
    const { series, tx, issue } = await setUp(PLAIN);
    for (const call of [series.issue(tx), series.issueMany(tx, [{}, {}]), series.issueMany(tx, [])]) {
      await refused(call, "NOT_IN_TRANSACTION");
    }
    expect((await issue({}, { start: 5 })).seq).toBe(5);
  });

  test("a transaction that ends between any two statements of a call leaves no gap", async () => {
    const { series, run, begin, issue, name } = await setUp(PLAIN);
    await issue();
    const ledger = async (only = "") =>
      (await run(`SELECT seq FROM ${tableOf(engine, "numbers")} WHERE series = '${name}' ${only} ORDER BY seq`)).map(
        ({ seq }) => Number(seq),
      );
    const issueInNewScope = (tx) => series.issue(tx, { scope: newName() });
    for (const ending of ["ROLLBACK", "ROLLBACK TO SAVEPOINT inner_part", "COMMIT"]) {
      for (const call of [(tx) => series.issue(tx), issueInNewScope, (tx) => series.issueMany(tx, [{}, {}])]) {
        // The first statement asks who the connection is, and the second takes the lock or leaves a mark.
        for (let before = 3, sent = before; sent >= before - 1; before++) {
          const kept = await ledger();
          await begin();
          await run("SAVEPOINT inner_part");
          sent = 0;
          async function query(sql) {
            if (++sent === before) await run(ending);
            return (await run(sql)) ?? [];
          }
          // Rolling back to a savepoint also drops the later one by which MySQL is asked.
          await call({ dialect, query }).catch((error) => expect(error.code).toBe("NOT_IN_TRANSACTION"));
          const isOpen = sent < before || ending.includes("SAVEPOINT");
          if (isOpen) await run(sent < before ? "ROLLBACK" : "COMMIT");
          if (ending !== "COMMIT") expect(await ledger()).toEqual(kept);
          const { seq } = await issue();
          expect(await ledger("AND scope = ''")).toEqual(Array.from({ length: seq }, (_, index) => index + 1));
          if (sent < before) break;
        }
      }
    }
  });

  test("installing races safely, and a newer format is refused", async () => {
    const url = await createDatabase(engine);
    const sessions = await Promise.all([1, 2, 3, 4].map(() => sessionOn(url)));
    await Promise.all(sessions.map(({ tx }) => installGapless(tx)));
    const [{ transaction, run, tx }] = sessions;
    const issue = () => transaction(() => gapless("a", PLAIN).issue(tx));
    await issue();
    await run(`UPDATE ${tableOf(engine, "format")} SET version = 3`);
    await refused(issue(), "STORE_TOO_NEW", "format 3");
    await refused(installGapless(tx), "STORE_TOO_NEW");
  });

  test("missing tables leave the caller's transaction usable", async () => {
    const { transaction, run } = await sessionOn(await createDatabase(engine));
    await run("CREATE TABLE notes (id integer)");
    await transaction(async (tx) => {
      await run("INSERT INTO notes VALUES (1)");
      await refused(gapless("a", PLAIN).issue(tx), "NOT_INSTALLED", "installGapless(db)");
    });
    expect(await run("SELECT id FROM notes")).toEqual([{ id: 1 }]);
  });

  if (dialect === "sqlite") {
    test("a deferred transaction that has read gets the driver's busy error, and its retry the next number", async () => {
      const { series, url, issue, run } = await setUp(PLAIN);
      await run("PRAGMA journal_mode = WAL");
      const late = await sessionOn(url);
      async function job(tx) {
        await late.run("SELECT * FROM hapax_gapless_series");
        await issue();
        return series.issue(tx);
      }
      await expect(late.transaction(job, "DEFERRED")).rejects.toMatchObject({ code: "SQLITE_BUSY_SNAPSHOT" });
      expect((await late.transaction((tx) => series.issue(tx), "DEFERRED")).seq).toBe(2);
    });

    test("a database in UTF-16 is refused", async () => {
      const { tx, run } = await sessionOn(await createDatabase(engine));
      await run("PRAGMA encoding = 'UTF-16le'");
      await expect(installGapless(tx)).rejects.toThrow("database_must_be_utf8");
    });
    return;
  }

  if (dialect === "mysql") {
    test("mysql2 takes a number in three statements, and LAST_INSERT_ID() stays the caller's", async () => {
      const { series, committed, issue, run, tx } = await setUp(PLAIN);
      await issue();
      const query = vi.spyOn(tx.connection, "query");
      for (const [id, key, statements] of [
        [0, "a", 3],
        [77, "b", 3],
        [78, "b", 5],
        [2 ** 40, "c", 4],
      ]) {
        await committed(async () => {
          await run(`DO LAST_INSERT_ID(${id})`);
          query.mockClear();
          await series.issue(tx, { key });
          expect(query).toHaveBeenCalledTimes(statements);
          expect(await run("SELECT LAST_INSERT_ID() AS id")).toEqual([{ id }]);
        });
      }
      expect((await issue()).seq).toBe(5);
    });
  }

  if (dialect === "postgres") {
    test("a batch on a new scope reads each row of the ledger a few times at most, and so does its retry", async () => {
      const { tx, run, begin } = await sessionOn(await createDatabase(engine));
      await installGapless(tx);
      const [series, calls] = [
        gapless("a", PLAIN),
        Array.from({ length: 400 }, (_, index) => ({ scope: "a", key: `k${index}` })),
      ];
      await begin();
      for (const _ of ["first", "again"]) await series.issueMany(tx, calls);
      const [{ read }] = await run(
        "SELECT seq_tup_read + idx_tup_fetch AS read FROM pg_stat_xact_user_tables WHERE relname = 'gapless_numbers'",
      );
      expect(Number(read)).toBeLessThan(10 * calls.length);
    });

    test.for([
      ["{office}'№{yyyy}/{seq:2+}-\\{MM}", 98],
      ["{seq:15}{office}", 0],
      ["{office}-{seq:3}{check}", 1],
    ])("the function writes the ledger of %s as a batch does", async ([pattern, start]) => {
      const parts = { office: { values: ["Łdź"] } };
      const { series, committed, run, name, tx } = await setUp({
        pattern,
        start,
        parts,
        timeZone: "UTC",
        reset: "never",
      });
      vi.useFakeTimers({ toFake: ["Date"], now: Date.UTC(2026, 4, 1) });
      onTestFinished(() => vi.useRealTimers());
      const calls = [{}, { key: "k" }, { time: "2027-02-03T04:05Z" }, {}].map((call) => ({
        ...call,
        parts: { office: "łdź" },
      }));
      const batch = await committed(() =>
        series.issueMany(
          tx,
          calls.map((call) => ({ ...call, scope: "batch" })),
        ),
      );
      const query = vi.spyOn(tx, "query");
      for (const [index, call] of calls.entries()) {
        await committed(async () => {
          query.mockClear();
          expect(await series.issue(tx, { ...call, scope: "single" })).toEqual(batch[index]);
          if (index === 0) return;
          expect(query).toHaveBeenCalledTimes(pattern.includes("{check}") ? 2 : 1);
          expect(query.mock.lastCall[0].includes("gapless_take(")).toBe(!pattern.includes("{check}"));
        });
      }
      const rows = (table, scope) =>
        run(`SELECT to_jsonb(t) - 'scope' - 'call_id' AS fields FROM ${tableOf(engine, table)} t
          WHERE series = '${name}' AND scope = '${scope}' ORDER BY 1`);
      for (const table of ["counters", "numbers"])
        expect(await rows(table, "single")).toEqual(await rows(table, "batch"));
    });

    test("pg's single round trip takes no number outside a transaction, nor after a rollback to a savepoint", async () => {
      const { series, tx, run, committed, issue } = await setUp(PLAIN);
      for (const seq of [1, 2, 3]) expect((await issue()).seq).toBe(seq);
      await expect(series.issue(tx)).rejects.toMatchObject({ code: "NOT_IN_TRANSACTION", cause: { code: "25P01" } });
      expect((await issue()).seq).toBe(4);
      await committed(async () => {
        await run("SAVEPOINT inner_part");
        const query = tx.query.bind(tx);
        vi.spyOn(tx, "query").mockImplementationOnce((sql) =>
          query(sql).finally(() => query("ROLLBACK TO inner_part")),
        );
        await refused(series.issue(tx, { scope: "new" }), "NOT_IN_TRANSACTION");
      });
      expect((await issue({ scope: "new" })).seq).toBe(1);
    });

    test("two handles of one transaction may each be in a call", async () => {
      const { series, committed, issue } = await setUp(PLAIN);
      for (const scope of "ab") await issue({ scope });
      const both = (tx) => [series.issue(tx, { scope: "a" }), series.issue(new Proxy(tx, {}), { scope: "b" })];
      expect(texts(await committed((tx) => Promise.all(both(tx))))).toEqual(["2", "2"]);
    });

    test("a function that is forbidden or missing is done without", async () => {
      const url = await createDatabase(engine);
      await installGapless((await sessionOn(url)).tx);
      const [series, role] = [gapless("a", PLAIN), newName()];
      const steps = [
        `CREATE ROLE ${role}; GRANT USAGE ON SCHEMA hapax TO ${role}; GRANT ALL ON ALL TABLES IN SCHEMA hapax TO ${role}`,
        `REVOKE EXECUTE ON FUNCTION hapax.gapless_take FROM PUBLIC; SET ROLE ${role}`,
        "DROP FUNCTION hapax.gapless_take",
      ];
      for (const [index, sql] of steps.entries()) {
        const { tx, run, transaction } = await sessionOn(url);
        await run(sql);
        expect((await transaction(() => series.issue(tx))).seq).toBe(index + 1);
      }
    });
  }

  for (const level of ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"]) {
    test(`${level}: a retry that races the first call gets its number, in any period`, async () => {
      const { series, url, name, tx, begin, run, issue } = await setUp(YEARLY);
      const rival = await sessionOn(url);
      await issue({ time: "2020-01-01" });
      for (const [scope, time, ending, answer, following] of [
        ["a", "2026-12-31", "COMMIT", { text: "2026-1", isNew: false }, "2026-2"],
        ["b", "2027-01-01", "COMMIT", { text: "2026-1", isNew: false }, "2027-1"],
        ["c", "2027-01-01", "ROLLBACK", { text: "2027-1", isNew: true }, "2027-2"],
      ]) {
        await begin(level);
        await series.issue(tx, { scope, key: "k", time: "2026-12-31" });
        const retry = rival.retrying(async (other) => {
          // This takes the snapshot, which lacks the first call's rows.
          await rival.run(`SELECT * FROM ${tableOf(engine, "format")}`);
          return series.issue(other, { scope, key: "k", time });
        }, level);
        await blocked(engine, url, name);
        await run(ending);
        expect(await retry).toMatchObject(answer);
        expect((await issue({ scope, time })).text).toBe(following);
      }
    });
  }

  test("new scopes do not wait for each other", async () => {
    const { series, url, issue } = await setUp(PLAIN);
    await issue();
    const sessions = await Promise.all([1, 2, 3].map(() => sessionOn(url)));
    for (const { begin } of sessions) await begin(dialect === "mysql" ? "REPEATABLE READ" : undefined);
    for (const seq of [1, 2]) {
      for (const [index, { tx }] of sessions.entries()) {
        expect((await series.issue(tx, { scope: `shop${index}`, key: `k${seq}` })).seq).toBe(seq);
      }
    }
  });

  test("batches in opposite orders do not deadlock, and single calls that do get the driver's error", async () => {
    const { series, url, name, committed } = await setUp(PLAIN);
    const calls = [..."abcdef"].map((scope) => ({ scope }));
    await committed((tx) => series.issueMany(tx, calls));
    const [one, other] = [await sessionOn(url), await sessionOn(url)];
    const batch = (session, list) => session.transaction((tx) => series.issueMany(tx, list));
    for (let round = 0; round < 3; round++) await Promise.all([batch(one, calls), batch(other, calls.toReversed())]);

    for (const { begin } of [one, other]) await begin();
    await series.issue(one.tx, { scope: "a" });
    await series.issue(other.tx, { scope: "b" });
    const cross = ({ tx, run }, scope) =>
      series.issue(tx, { scope }).catch((error) => run("ROLLBACK").then(() => error));
    const waiting = cross(one, "b");
    await blocked(engine, url, name);
    const outcomes = await Promise.all([waiting, cross(other, "a")]);
    const deadlock = dialect === "postgres" ? "40P01" : "ER_LOCK_DEADLOCK";
    expect(new Set(outcomes.map(({ seq, code }) => seq ?? code))).toEqual(new Set([8, deadlock]));
  });

  test("a call that waits past midnight shows no earlier date than the number before it", async () => {
    const { series, url, name, tx, begin, run } = await setUp({
      ...YEARLY,
      pattern: "{yy}{MM}{dd}-{seq:1}",
      reset: "year",
    });
    vi.useFakeTimers({ toFake: ["Date"], now: Date.UTC(2026, 4, 1, 23, 59) });
    onTestFinished(() => vi.useRealTimers());
    await begin();
    await series.issue(tx);
    const waiting = (await sessionOn(url)).transaction((other) => series.issue(other));
    await blocked(engine, url, name);
    vi.setSystemTime(Date.UTC(2026, 4, 2));
    expect((await series.issue(tx)).text).toBe("260502-2");
    await run("COMMIT");
    expect((await waiting).text).toBe("260502-3");
  });

  test("a role with no right to create works, with the grants that the docs give", async () => {
    const { series, url, run, name } = await setUp(PLAIN);
    const grants =
      dialect === "postgres"
        ? [`CREATE ROLE ${name} LOGIN PASSWORD 'p'`, `GRANT USAGE ON SCHEMA hapax TO ${name}`]
        : [`CREATE USER ${name}@'127.0.0.1' IDENTIFIED BY 'p'`];
    for (const table of ["format", "series", "counters", "numbers"]) {
      const to = dialect === "postgres" ? name : `${name}@'127.0.0.1'`;
      grants.push(`GRANT SELECT, INSERT, UPDATE, DELETE ON ${tableOf(engine, table)} TO ${to}`);
    }
    for (const sql of grants) await run(sql);
    const { tx, transaction } = await sessionOn(url.replace(/\/\/\w+@/, `//${name}:p@`), {
      allowPublicKeyRetrieval: true,
    });
    await installGapless(tx);
    expect((await transaction(() => series.issue(tx))).seq).toBe(1);
  });
});
