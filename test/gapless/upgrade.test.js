// What 0.2.0 stored, and processes of it that are still running.
import { readFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { gapless, installGapless } from "../../dist/esm/gapless/index.js";
import { hapax } from "../support/command.js";
import { BUILD_TIMEOUT_MS, release } from "../support/release.js";
import { blocked, createDatabase, forEachEngine, newName, refusal, sessionOn } from "./support/databases.js";

const refused = (call, ...why) => expect(call).rejects.toMatchObject(refusal(...why));

let released;
beforeAll(async () => {
  released = (await release()).require("hapax-id/gapless");
}, BUILD_TIMEOUT_MS);

forEachEngine((engine) => {
  const { dialect } = engine;
  async function inFormat1() {
    const url = await createDatabase(engine);
    const session = await sessionOn(url);
    await session.run(readFileSync(new URL(`fixtures/format-1.${dialect}.sql`, import.meta.url), "utf8"));
    return { ...session, url };
  }

  test.each(["installGapless", "the command"])(
    "tables of format 1 go on, and %s prepares them for settings",
    async (how) => {
      const { transaction, tx, run } = await inFormat1();
      const options = { pattern: "{b}{a}-{FY}-{seq:1}", timeZone: "UTC", fiscalYearStart: "04-01" };
      const old = gapless("old", { ...options, parts: { a: { width: 1 }, b: { width: 1 } } });
      const call = { scope: "shop", time: "2026-05-01", parts: { a: "x", b: "y" } };
      const both = async () =>
        (await transaction(() => old.issueMany(tx, [{ ...call, key: "paid" }, call]))).map(({ text }) => text);
      const configure = () => transaction(() => old.configure(tx, { scope: "shop", pattern: "{a}{b}/{FY}/{seq:2}" }));
      expect(await both()).toEqual(["YX-2026-1", "YX-2026-2"]);
      expect((await transaction(() => old.issue(tx, { ...call, scope: "new" }))).seq).toBe(1);
      for (const each of [configure, () => old.peek(tx, call)])
        await refused(each(), "NOT_INSTALLED", `hapax sql gapless --dialect ${dialect}`);
      const sql = how === "the command" && (await hapax(["sql", "gapless", "--dialect", dialect])).stdout;
      for (const seq of [3, 4]) {
        await (sql ? run(sql) : installGapless(tx));
        await configure();
        expect(await both()).toEqual(["YX-2026-1", `XY/2026/0${seq}`]);
      }
    },
  );

  test("a running 0.2.0 is refused for a scope that has been changed, and goes on for the others", async () => {
    const { transaction, tx } = await inFormat1();
    const options = { pattern: "A{seq:1+}", scoped: true };
    const [old, series] = [released.gapless("a", options), gapless("a", options)];
    const seqOf = async (which, scope) => (await transaction(() => which.issue(tx, { scope }))).seq;
    const scopes = ["configured", "jumped", "retired", "untouched"];
    await installGapless(tx);
    for (const scope of scopes)
      expect([await seqOf(old, scope), await seqOf(series, scope), await seqOf(old, scope)]).toEqual([1, 2, 3]);
    await transaction(async () => {
      await series.configure(tx, { scope: "configured", pattern: "B{seq:1}" });
      await series.continueFrom(tx, { scope: "jumped", next: 50, reason: "r" });
      await series.retireScope(tx, { scope: "retired" });
    });
    expect([await seqOf(series, "configured"), await seqOf(series, "jumped")]).toEqual([4, 50]);
    for (const scope of scopes.slice(0, 3)) await refused(seqOf(old, scope), "STORE_TOO_NEW");
    expect([await seqOf(series, "untouched"), await seqOf(old, "untouched")]).toEqual([4, 5]);
  });

  test("a series that 0.2.0 counted through a fiscal year from mid-month keeps that period", async () => {
    const { transaction, tx } = await inFormat1();
    const options = { pattern: "{fy}-{fy+1}/{MM}/{seq:4}", timeZone: "UTC", fiscalYearStart: "04-16" };
    const [old, series] = [released.gapless("a", options), gapless("a", options)];
    const textOf = async (which, time) => (await transaction(() => which.issue(tx, { time }))).text;
    await textOf(old, "2026-05-01");
    const texts = [
      await textOf(series, "2026-06-01"),
      await textOf(series, "2026-07-01"),
      await textOf(old, "2026-07-01"),
    ];
    expect(texts).toEqual(["26-27/06/0002", "26-27/07/0003", "26-27/07/0004"]);
  });

  if (dialect === "sqlite") return;

  test("the first retirement waits for a transaction of 0.2.0 that is making a count", async () => {
    const { transaction, tx, begin, run, url } = await inFormat1();
    await installGapless(tx);
    const [name, options, rival] = [newName(), { pattern: "{yy}{seq:1}", timeZone: "UTC" }, await sessionOn(url)];
    const issue = (old) => old.issue(tx, { scope: "a", time: "2020-01-01" });
    const old = released.gapless(name, options);
    await transaction(() => old.issue(tx, { scope: "b" }));
    await begin();
    await issue(old);
    const retiring = rival.transaction((other) => gapless(name, options).retireScope(other, { scope: "a" }));
    await blocked(engine, url, /LOCK TABLE|DELETE FROM hapax_gapless_format/);
    await run("COMMIT");
    await retiring;
    await refused(
      transaction(() => issue(old)),
      "STORE_TOO_NEW",
    );
  });

  if (dialect === "postgres") {
    test.each(["REPEATABLE READ", "SERIALIZABLE"])("%s: the first retirement misses no new count", async (level) => {
      const { transaction, tx, begin, run, url } = await inFormat1();
      await installGapless(tx);
      const [series, rival] = [gapless("a", { pattern: "{yy}{seq:1}", timeZone: "UTC" }), await sessionOn(url)];
      const issue = (time) => rival.transaction((other) => series.issue(other, { scope: "a", time }));
      const retire = () => series.retireScope(tx, { scope: "a" });
      await issue("2019-01-01");
      await begin(level);
      await run("SELECT 1");
      await issue("2020-01-01");
      await refused(retire(), "INVALID_OPTION", "READ COMMITTED");
      await run("COMMIT");
      await transaction(retire);
      await transaction(retire, level);
      await refused(issue("2020-01-01"), "SEALED");
    });
  }

  test("a role that may create nothing goes on with tables of format 1", async () => {
    const [{ run, url }, role] = [await inFormat1(), newName()];
    const tables = ["format", "series", "counters", "numbers"];
    await run(
      dialect === "postgres"
        ? `CREATE ROLE ${role} LOGIN PASSWORD 'p'; GRANT USAGE ON SCHEMA hapax TO ${role}; GRANT ALL ON ALL TABLES IN SCHEMA hapax TO ${role}`
        : `CREATE USER ${role}@'127.0.0.1' IDENTIFIED BY 'p'; ${tables.map((table) => `GRANT SELECT, INSERT, UPDATE, DELETE ON hapax_gapless_${table} TO ${role}@'127.0.0.1'`).join(";")}`,
    );
    const { tx, transaction } = await sessionOn(url.replace(/\/\/\w+@/, `//${role}:p@`), {
      allowPublicKeyRetrieval: true,
    });
    await installGapless(tx);
    expect((await transaction(() => gapless("a", { pattern: "{seq:1}" }).issue(tx))).seq).toBe(1);
  });
});
