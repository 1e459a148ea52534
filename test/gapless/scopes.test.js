// A scope's own settings, jumps, retirement and moves, on each engine.
import { afterEach, beforeEach, expect, test, vi } from "vitest";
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

const DEFAULTS = { pattern: "INV-{yyyy}-{seq:4+}", timeZone: "UTC", scoped: true };
const INDIAN = { pattern: "N/{FY}/{seq:5}", timeZone: "Asia/Kolkata", fiscalYearStart: "04-01" };
const scope = "shop";

const refused = (call, ...why) => expect(call).rejects.toMatchObject(refusal(...why));

beforeEach(() => void vi.useFakeTimers({ toFake: ["Date"], now: Date.UTC(2026, 7, 10) }));
afterEach(() => void vi.useRealTimers());

/** The calls commit whatever happens. `issue` is of another declaration than the rest, as in another process. */
function shopOn(session, name, options) {
  const [series, running] = [gapless(name, options), gapless(name, options)];
  async function committed(job) {
    await session.begin();
    return job(session.tx).finally(() => session.run("SELECT 1").then(() => session.run("COMMIT")));
  }
  const writes = ["configure", "continueFrom", "retireScope"].map((method) => [
    method,
    (given) => committed((tx) => series[method](tx, { scope, ...given })),
  ]);
  const reads = ["peek", "settings", "exportScope"].map((method) => [
    method,
    (given) => series[method](session.tx, { scope, ...given }),
  ]);
  const issue = (given) => committed((tx) => running.issue(tx, { scope, ...given }));
  const text = async (time, parts) => (await issue({ time, parts })).text;
  const importScope = (data) => committed((tx) => series.importScope(tx, JSON.parse(JSON.stringify(data))));
  return {
    ...session,
    ...Object.fromEntries([...writes, ...reads]),
    name,
    series,
    running,
    committed,
    issue,
    text,
    importScope,
  };
}

forEachEngine((engine) => {
  const setUp = async (options = DEFAULTS) => shopOn(await installedOn(engine), newName(), options);
  async function elsewhere({ name }, options = DEFAULTS) {
    const session = await sessionOn(await createDatabase(engine));
    await installGapless(session.tx);
    return shopOn(session, name, options);
  }
  /** What the audit finds in the ledger itself. */
  async function gapsOf({ series, tx }) {
    const table = tableOf(engine, "numbers");
    const findings = await series.audit(tx, { table, column: "text", scopeColumn: "scope", scope });
    return findings.filter(({ kind }) => kind === "gap").map(({ message }) => /lost (.*) of/.exec(message)[1]);
  }

  test("settings hold in every process from the commit on, the count goes on, and keys outlive the change", async () => {
    const { issue, text, configure, settings, peek, series, tx, begin, run } = await setUp();
    const paid = await issue({ key: "paid" });
    expect(paid).toEqual({ text: "INV-2026-0001", seq: 1, date: "2026-08-10", isNew: true });
    expect(await text("2025-06-01")).toBe("INV-2025-0001");
    await begin();
    await series.configure(tx, { scope, pattern: "UNDONE-{seq:1}" });
    expect((await series.issue(tx, { scope })).text).toBe("UNDONE-2");
    await run("ROLLBACK");
    expect(await text()).toBe("INV-2026-0002");

    for (const _ of ["save", "save again"]) await configure({ ...INDIAN, start: "100", reason: "moved to Pune" });
    expect(await peek()).toEqual({ text: "N/2026/00003", seq: 3 });
    expect([await text(), await text("2027-03-31"), await text("2027-03-31T18:30Z")]).toEqual([
      "N/2026/00003",
      "N/2026/00004",
      "N/2027/00100",
    ]);
    expect(await text("2025-02-01")).toBe("N/2024/00002");
    expect(await issue({ key: "paid" })).toEqual({ ...paid, isNew: false });
    expect((await issue({ scope: "other" })).text).toBe("INV-2026-0001");
    const inForce = { ...INDIAN, reset: "fiscal-year", start: 100 };
    const change = { kind: "settings", at: "2026-08-10T00:00:00.000Z", reason: "moved to Pune", settings: inForce };
    expect(await settings()).toEqual({ ...inForce, retired: false, changes: [change] });

    await configure({ pattern: "{yy}{MM}-{seq:3}" });
    expect([await text(), await text("2026-09-01"), await text("2026-07-01")]).toEqual([
      "2608-005",
      "2609-100",
      "2607-006",
    ]);
    await configure({ pattern: "X{seq:3}" });
    expect([await text(), await text("2030-01-01")]).toEqual(["X007", "X008"]);
  });

  test("a new scope begins at next, and its other periods at start", async () => {
    const { text, configure } = await setUp();
    await configure({ ...INDIAN, next: 501 });
    expect([await text(), await text("2026-03-31"), await text("2027-04-01")]).toEqual([
      "N/2026/00501",
      "N/2025/00001",
      "N/2027/00001",
    ]);
    await configure({ ...INDIAN, next: 501 });
    expect(await text()).toBe("N/2026/00502");
  });

  test("settings that the next number would fail under are refused, and change nothing", async () => {
    const { text, configure, settings, series, tx } = await setUp();
    await configure({ pattern: "A{seq:1}2" });
    await text();
    for (const [given, words] of [
      [{ pattern: "A1{seq:1}" }, '"A12", which has been issued'],
      [{ pattern: "{yyyy}{mm}-{seq:3}" }, "{mm} is the minute"],
      [{ timeZone: "Mars/Base" }, "IANA"],
      [{ reset: "month" }, "does not show"],
      [{ fiscalYearStart: "04-01" }, "add {FY}"],
      [{ max: 1 }, "last allowed is 1"],
      [{ pattern: "B{seq:1}", next: 5 }, "give a reason"],
      [{ pattern: "B{seq:1}", next: 1 }, "only forward"],
      [{ next: 10, reason: "r" }, "from 1 to 9"],
      [{ patern: "x" }, 'Did you mean "pattern"'],
      [{ scope: undefined }, "Say whose number"],
    ]) {
      await refused(configure(given), "INVALID_OPTION", words);
    }
    await refused(series.configure(tx, { scope, start: 5 }), "NOT_IN_TRANSACTION");
    expect([await text(), (await settings()).changes.length]).toEqual(["A22", 1]);
  });

  test("max ends a count, which still answers retries", async () => {
    const { issue, configure, peek } = await setUp({ ...DEFAULTS, max: 1 });
    await issue({ key: "k" });
    await refused(issue(), "EXHAUSTED", "its max");
    await configure({ max: 3 });
    for (const seq of [2, 3]) expect((await issue()).seq).toBe(seq);
    for (const call of [issue, peek]) await refused(call(), "EXHAUSTED", "reached 3");
    expect((await issue({ key: "k" })).seq).toBe(1);
    await configure({ max: null });
    expect((await issue()).seq).toBe(4);
  });

  test("each set of parts goes on under new settings, in a series with no scopes", async () => {
    const options = {
      pattern: "{office}-{yy}-{seq:2}{check}",
      check: "luhn",
      timeZone: "UTC",
      parts: { office: { width: 1 } },
    };
    const { issue, configure } = await setUp(options);
    const text = async (office) => (await issue({ scope: undefined, parts: { office } })).text;
    for (const office of "112") await text(office);
    await configure({ scope: undefined, pattern: "{office}/{seq:3}", next: 70, parts: { office: "2" }, reason: "r" });
    expect([await text("1"), await text("2"), await text("3")]).toEqual(["1/003", "2/070", "3/001"]);
    await refused(configure({ pattern: "{office}{seq:3}" }), "INVALID_OPTION", "Leave the scope out");
  });

  test("a jump goes only forward and with a reason, and is recorded, and no gap", async () => {
    const shop = await setUp();
    const { issue, continueFrom, settings, run, name } = shop;
    for (const _ of "12") await issue();
    await refused(continueFrom({ next: 9000 }), "INVALID_OPTION", "give a reason");
    await refused(continueFrom({ next: 2, reason: "r" }), "INVALID_OPTION", "only forward");
    for (const seq of [9000, 9001]) {
      await continueFrom({ next: 9000, reason: "new authorised range" });
      expect((await issue()).seq).toBe(seq);
    }
    await continueFrom({ next: 9500, reason: "another" });
    expect((await settings()).changes).toMatchObject([
      { kind: "jump", from: 3, next: 9000, reason: "new authorised range" },
      { next: 9500 },
    ]);
    expect(await gapsOf(shop)).toEqual([]);
    await run(`DELETE FROM ${tableOf(engine, "numbers")} WHERE series = '${name}' AND seq IN (2, 9000)`);
    expect(await gapsOf(shop)).toEqual(["number 2", "number 9000"]);
  });

  test("a retired scope is sealed until that is undone, and an erased one for good", async () => {
    const shop = await setUp();
    const { issue, peek, configure, continueFrom, retireScope, settings, exportScope, run, name } = shop;
    await configure({ pattern: "SECRET-{seq:1}", reason: "private" });
    await issue({ key: "k" });
    await retireScope();
    for (const call of [
      issue,
      () => issue({ key: "k" }),
      peek,
      () => configure({ start: 2 }),
      () => continueFrom({ next: 2 }),
    ]) {
      await refused(call(), "SEALED", "retired");
    }
    expect([(await issue({ scope: "other" })).seq, (await settings()).retired]).toEqual([1, true]);
    await retireScope({ undo: true });
    expect((await issue()).text).toBe("SECRET-2");
    await retireScope({ erase: true });
    for (const call of [issue, exportScope, () => retireScope({ undo: true })])
      await refused(call(), "SEALED", "erased");
    expect(await settings()).toMatchObject({ pattern: DEFAULTS.pattern, changes: [{ kind: "erased" }] });
    expect(
      await run(`SELECT seq FROM ${tableOf(engine, "numbers")} WHERE series = '${name}' AND scope = '${scope}'`),
    ).toEqual([]);
    expect(await gapsOf(shop)).toEqual([]);
  });

  test("a scope moves with its counts, keys and settings, and comes back only with all that it had", async () => {
    const here = await setUp();
    const there = await elsewhere(here);
    const calls = Array.from({ length: 210 }, (_, index) => ({ scope, key: index % 2 ? `k${index}` : undefined }));
    const numbers = await here.committed((tx) => here.series.issueMany(tx, calls));
    await here.text("2025-01-01T10:00Z");
    await here.configure({ ...INDIAN, next: 501, reason: "r" });
    await refused(there.importScope(await here.exportScope()), "INVALID_OPTION", "not retired");
    await here.retireScope();
    await refused(
      here.committed(() => here.exportScope()),
      "INVALID_OPTION",
      "given a transaction",
    );
    const first = await here.exportScope();
    expect(JSON.parse(JSON.stringify(first))).toStrictEqual(first);
    await there.importScope(first);
    expect((await there.exportScope()).counts).toEqual(first.counts);
    expect(await there.issue({ key: "k209" })).toEqual({ ...numbers[209], isNew: false });
    expect(await there.text()).toBe("N/2026/00501");
    await there.importScope(first);
    expect([await there.text(), await gapsOf(there)]).toEqual(["N/2026/00502", []]);

    await there.retireScope();
    await refused(there.importScope(first), "INVALID_OPTION", 'the number "N/2026/00501"');
    await here.importScope(await there.exportScope());
    await there.retireScope({ erase: true });
    await refused(there.importScope(first), "INVALID_OPTION", "a count that goes on from 503");
    await refused(there.issue(), "SEALED");
    expect(await here.text()).toBe("N/2026/00503");
  });

  test("an export that is damaged, or does not fit the series, is refused whole", async () => {
    const here = await setUp();
    for (const key of "ab") await here.issue({ key });
    await here.retireScope();
    const [data, there] = [await here.exportScope(), await elsewhere(here, { ...DEFAULTS, timeZone: "Asia/Tokyo" })];
    const [count] = data.counts;
    const withNumber = (changed) => ({
      counts: [{ ...count, numbers: [count.numbers[0], { ...count.numbers[1], ...changed }] }],
    });
    for (const changed of [
      { series: "other" },
      { counts: null },
      { counts: [{ ...count, period: "' OR 1" }] },
      withNumber({ key: "a" }),
      withNumber({ seq: 3 }),
      withNumber({ issuedMs: "1)" }),
    ]) {
      await refused(there.importScope({ ...data, ...changed }), "INVALID_OPTION", "The export's");
    }
    await refused(there.importScope(JSON.stringify(data)), "INVALID_OPTION", "Parse the JSON");
    await refused(there.importScope({ ...data, format: 3 }), "STORE_TOO_NEW");
    await refused(there.importScope(data), "DEFINITION_MISMATCH", "Asia/Tokyo");
    expect((await there.exportScope()).counts).toEqual([]);
  });

  test("a change that fails halfway cannot be committed", async () => {
    const { series, url, text } = await setUp();
    await text();
    const { begin, run } = await sessionOn(url);
    const query = async (sql) =>
      /SET state/.test(sql) ? Promise.reject(new Error("timed out")) : ((await run(sql)) ?? []);
    await begin();
    await expect(series.configure({ dialect: engine.dialect, query }, { scope, next: 9, reason: "r" })).rejects.toThrow(
      "timed out",
    );
    await run("COMMIT").catch(() => {});
    expect([await text(), (await series.settings((await sessionOn(url)).tx, { scope })).changes]).toEqual([
      "INV-2026-0002",
      [],
    ]);
  });

  test("emptied tables start again, under a running process", async () => {
    const { text, configure, run } = await elsewhere({ name: "a" });
    for (const _ of ["one test", "the next"]) {
      expect(await text()).toBe("INV-2026-0001");
      await configure(INDIAN);
      expect(await text()).toBe("N/2026/00002");
      for (const table of ["format", "series", "counters", "numbers", "scopes", "changes"])
        await run(`DELETE FROM ${tableOf(engine, table)}`);
    }
  });

  if (engine.dialect === "sqlite") return;

  test("settings cost no further round trip", async () => {
    const { running, committed, configure, issue, tx } = await setUp();
    await configure(INDIAN);
    const query = vi.spyOn(engine.dialect === "mysql" ? tx.connection : tx, "query");
    const tripsOf = async (scope) => {
      for (const _ of "12") await issue({ scope });
      return committed(async () => {
        query.mockClear();
        await running.issue(tx, { scope });
        return query.mock.calls.length;
      });
    };
    const trips = engine.dialect === "mysql" ? 3 : 1;
    expect([await tripsOf(scope), await tripsOf("plain")]).toEqual([trips, trips]);
  });

  for (const level of ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"]) {
    test(`${level}: a change waits for a transaction that makes a count, and one that waits for a change obeys it`, async () => {
      const { running, series, url, name, tx, begin, run, issue, configure } = await setUp();
      const rival = await sessionOn(url);
      await configure({ scope: "other", start: 2 });
      await issue({ scope: "other" });
      /** Its snapshot is from before the wait. */
      const later = (job) =>
        rival.retrying(
          (other) => rival.run(`SELECT * FROM ${tableOf(engine, "format")}`).then(() => job(other)),
          level,
        );

      await begin(level);
      await running.issue(tx, { scope, time: "2020-01-01" });
      const retiring = later((other) => series.retireScope(other, { scope }));
      await blocked(engine, url, name);
      await run("COMMIT");
      await retiring;
      await refused(issue({ time: "2020-01-01" }), "SEALED");

      for (const [owner, time, expected] of [
        ["other", undefined, "N/2026/00003"],
        ["new", "2021-05-01", "N/2021/00001"],
      ]) {
        await begin(level);
        await series.configure(tx, { scope: owner, ...INDIAN });
        const waiting = later((other) => running.issue(other, { scope: owner, time }));
        await blocked(engine, url, name);
        await run("COMMIT");
        expect((await waiting).text).toBe(expected);
      }
    });
  }

  test("new scopes are set up side by side with no deadlock", async () => {
    const { series, url, configure, issue } = await setUp();
    await configure({ start: 2 });
    await issue();
    const sessions = await Promise.all([1, 2, 3, 4].map(() => sessionOn(url)));
    for (const round of [1, 2, 3]) {
      const signUps = sessions.map(({ transaction }, index) =>
        transaction(async (tx) => {
          await series.configure(tx, { scope: `new${round}${index}`, ...INDIAN, next: 7 });
          return (await series.issue(tx, { scope: `new${round}${index}` })).seq;
        }),
      );
      expect(await Promise.all(signUps)).toEqual([7, 7, 7, 7]);
    }
  });
});
