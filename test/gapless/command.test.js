// `hapax sql gapless`, `hapax audit`, and what an audit finds.
import { expect, test } from "vitest";
import { gapless } from "../../dist/esm/gapless/index.js";
import { hapax } from "../support/command.js";
import { freePort, HOST } from "../support/servers/base.js";
import { createDatabase, forEachEngine, refusal, sessionOn, tableOf } from "./support/databases.js";

const series = gapless("invoices", { pattern: "N{yy}-{seq:1}", timeZone: "UTC" });
const COLUMNS = { table: "invoices", column: "number", scopeColumn: "shop" };
const failure = (code, words) => ({ code, stdout: "", stderr: expect.stringContaining(words) });
const audit = (url, flags = "--table invoices --column number --scope-column shop", name = "invoices") =>
  hapax(["audit", name, "--database", url, ...flags.split(" ")]);

/** The tables come from the command. */
async function shopOn(engine) {
  const url = await createDatabase(engine);
  const session = await sessionOn(url);
  await session.run((await hapax(["sql", "gapless", "--dialect", engine.dialect])).stdout);
  await session.run("CREATE TABLE invoices (shop varchar(20), number varchar(20))");
  const invoice = (scope, time) =>
    session.transaction(async (tx) => {
      await session.run(
        `INSERT INTO invoices VALUES ('${scope}', '${(await series.issue(tx, { scope, time })).text}')`,
      );
    });
  return { ...session, url, invoice };
}

test("slips are refused, and no password is shown", async () => {
  expect(await hapax(["sql", "gapless", "--dialect", "postgre"])).toMatchObject(failure(2, 'mean "postgres"'));
  expect(await audit(`redis://:s3cret@${HOST}`)).toMatchObject(failure(2, "give one of postgres://"));
  expect(await audit("sqlite:/no/such.db")).toMatchObject(failure(3, "does not exist"));
  const down = await audit(`postgres://app:s3cret@${HOST}:${await freePort()}/shop`);
  expect(down).toMatchObject(failure(3, "ECONNREFUSED"));
  expect(down.stderr).not.toContain("s3cret");
});

forEachEngine((engine) => {
  test("an audit lists each kind of finding", async () => {
    const { tx, run, invoice, transaction } = await shopOn(engine);
    const found = async () => (await series.audit(tx, COLUMNS)).map(({ kind, message }) => `${kind}: ${message}`);
    await transaction(() => series.continueFrom(tx, { scope: "a", time: "2026-01-01", next: 3 }));
    for (const time of ["2026-03-01T10:00Z", "2026-03-01", "2026-03-02T10:00Z"]) await invoice("a", time);
    for (const time of ["2025-01-01", "2025-01-01", "2025-01-01", "2025-01-02", "2026-01-01"]) await invoice("A", time);
    await run("INSERT INTO invoices VALUES ('a', NULL)");
    expect(await found()).toEqual([]);
    await expect(series.audit(tx, { table: "invoices", column: "number" })).rejects.toMatchObject(
      refusal("INVALID_OPTION", "several scopes"),
    );

    await invoice("a", "2026-03-02T09:59Z");
    await invoice("a", "2026-03-01");
    await run("UPDATE invoices SET number = 'n26-4' WHERE number = 'N26-4'");
    await run("INSERT INTO invoices VALUES ('a', 'N26-5')");
    const lost = "IN ('N25-1', 'N25-3', 'N25-4')";
    await run(`DELETE FROM invoices WHERE number ${lost}`);
    await run(`DELETE FROM ${tableOf(engine, "numbers")} WHERE text ${lost}`);
    expect(await found()).toEqual([
      'missing: In the scope "a", "N26-4" was issued, and is not in the table.',
      'duplicate: In the scope "a", "N26-5" is in the table 2 times.',
      'unknown: In the scope "a", "n26-4" is in the table, and was not issued by this series.',
      'gap: In the scope "A", the ledger has lost number 1 of the period from 2025-01-01.',
      'gap: In the scope "A", the ledger has lost numbers 3 to 4 of the period from 2025-01-01.',
      'backwards: In the scope "a", "N26-6" has an earlier time than "N26-5".',
      'backwards: In the scope "a", "N26-7" has an earlier time than "N26-6".',
    ]);
  });

  test("the command exits with 1 on a finding, and with another code on a slip", async () => {
    const { url, run, invoice } = await shopOn(engine);
    await invoice("a", "2026-01-01");
    expect(await audit(url, "--table invoices --column number")).toMatchObject({ code: 0, stdout: "" });
    await run("DELETE FROM invoices");
    const { code, stdout } = await audit(url, "--table invoices --column number --scope-column shop --json");
    expect([code, JSON.parse(stdout)]).toMatchObject([
      1,
      { ok: false, findings: [{ kind: "missing", text: "N26-1" }] },
    ]);
    const flags = "--table invoices --column number --scope-column shop --scope";
    expect(await hapax(["audit", "invoices", "--store", url, ...flags.split(" "), "b"])).toMatchObject({ code: 0 });
    expect(await audit(url, `${flags} a`)).toMatchObject({ code: 1 });
    expect(await hapax(["status", "--store", url])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/invoices \(gapless\)\n +scopes +1/),
      stderr: "",
    });
    expect(JSON.parse((await hapax(["status", "--store", url, "--json"])).stdout).gapless).toEqual([
      { name: "invoices", scopes: 1, counts: 1 },
    ]);
    expect(await audit(url, undefined, "invoice")).toMatchObject(failure(2, 'Did you mean "invoices"'));
    expect(await audit(url, "--table invoices --column numbr")).toMatchObject(failure(2, "numbr"));
    await run(`DROP TABLE ${tableOf(engine, "numbers")}`);
    expect(await audit(url)).toMatchObject(failure(3, "hapax sql gapless"));
  });
});
