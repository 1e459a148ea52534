// Real processes race for the same payments, roll back and are killed. What was committed is 1 to N in every count.
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { gapless, installGapless } from "../../dist/esm/gapless/index.js";
import { outcomeOf } from "../support/command.js";
import { SEED } from "../support/seed.js";
import { spawnGuarded } from "../support/servers/base.js";
import { createDatabase, forEachEngine, oneTo, sessionOn } from "./support/databases.js";

const SHOP = fileURLToPath(new URL("support/shop.js", import.meta.url));
const OFFICE = fileURLToPath(new URL("support/office.js", import.meta.url));
const PAYMENTS = 30;
const LEVELS = {
  postgres: ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"],
  mysql: ["READ UNCOMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"],
  sqlite: ["DEFERRED", "IMMEDIATE"],
};

/** The table has no unique index, so that a repeat would be seen. */
async function prepare(url) {
  const { tx, run } = await sessionOn(url);
  await installGapless(tx);
  await run("CREATE TABLE shops (id integer)");
  await run("CREATE TABLE invoices (shop varchar(20), number varchar(20), payment varchar(20))");
}

const startShop = (url, level, index, ...rest) => start(SHOP, url, level, SEED + index, ...rest);

function start(...args) {
  const child = spawnGuarded(process.execPath, args, { stdio: "pipe" });
  onTestFinished(() => void child.kill("SIGKILL"));
  const outcome = outcomeOf(child);
  const prints = (word) =>
    new Promise((resolve, reject) => {
      child.stdout.on("data", (chunk) => String(chunk).includes(word) && resolve());
      outcome.then(({ stderr }) => reject(new Error(stderr)));
    });
  return { child, outcome, prints };
}

async function check(url, outcomes) {
  const { tx, run } = await sessionOn(url);
  const rows = await run("SELECT * FROM invoices");
  expect(rows.map(({ payment }) => payment).sort()).toEqual(
    oneTo(PAYMENTS)
      .map((each) => `pay${each - 1}`)
      .sort(),
  );
  const series = gapless("invoices", { pattern: "{yyyy}-{seq:1+}", timeZone: "UTC" });
  const payments = new Map(rows.map(({ shop, number, payment }) => [`${shop} ${number}`, payment]));
  for (const scope of ["shop0", "shop1"]) {
    for (const { last, numbers } of (await series.exportScope(tx, { scope })).counts) {
      expect(numbers.map(({ text }) => Number(text.split("-")[1]))).toEqual(oneTo(last));
      for (const { text, key } of numbers) expect(payments.get(`${scope} ${text}`)).toBe(key);
    }
  }
  const told = outcomes.flatMap(({ lines }) => lines).filter((line) => line !== "stalled");
  expect(new Set(told)).toEqual(new Set(rows.map(({ payment, number }) => `${payment} ${number}`)));
  const findings = await series.audit(tx, { table: "invoices", column: "number", scopeColumn: "shop" });
  // The shops date invoices in two years at random, which a pattern with no year puts in one count.
  expect(findings.filter(({ kind }) => kind !== "backwards")).toEqual([]);
}

async function finish(shops) {
  const outcomes = await Promise.all(shops.map(({ outcome }) => outcome));
  expect(outcomes).toMatchObject(shops.map(() => ({ code: 0, stderr: "" })));
  return outcomes;
}

forEachEngine((engine) => {
  const levels = LEVELS[engine.dialect];
  test.each(levels)("%s: racing retries, rollbacks, savepoints, and SIGKILL with a number in hand", async (level) => {
    const url = await createDatabase(engine);
    await prepare(url);
    const victim = startShop(url, level, 0, 3, "stall");
    const stalled = victim.prints("stalled");
    const shops = [1, 2, 3].map((index) => startShop(url, level, index, PAYMENTS));
    await stalled;
    victim.child.kill("SIGKILL");
    await check(url, [...(await finish(shops)), await victim.outcome]);
  });

  test.each(levels.slice(-3))(
    "%s: settings change and scopes are exported meanwhile, by a process that is killed too",
    async (level) => {
      const url = await createDatabase(engine);
      await prepare(url);
      const victim = startShop(url, level, 0, 3, "stall");
      await victim.prints("stalled");
      const doomed = start(OFFICE, url, level);
      const configured = doomed.prints("configured");
      const shops = [1, 2].map((index) => startShop(url, level, index, PAYMENTS));
      const issued = shops[0].prints("pay5");
      victim.child.kill("SIGKILL");
      await Promise.all([configured, issued]);
      doomed.child.kill("SIGKILL");
      await doomed.outcome;
      const office = start(OFFICE, url, level);
      const outcomes = await finish(shops);
      office.child.stdin.end();
      await finish([office]);
      await check(url, [...outcomes, await victim.outcome]);
    },
  );

  if (engine.dialect === "sqlite") return;
  test("a server that is killed under load keeps exactly what it committed", async () => {
    const server = await engine.start();
    onTestFinished(() => server.stop());
    const url = await createDatabase(engine, server.url);
    await prepare(url);
    const startOne = (index, ...rest) => startShop(url, "READ COMMITTED", index, ...rest);
    const before = [startOne(1, PAYMENTS), startOne(2, PAYMENTS), startOne(3, 8, "stall")];
    await before[2].prints("stalled");
    await server.kill();
    before[2].child.kill("SIGKILL");
    const told = await Promise.all(before.map(({ outcome }) => outcome));
    await server.start();
    await check(url, [...told, ...(await finish([startOne(4, PAYMENTS), startOne(5, PAYMENTS)]))]);
  });
});
