// Three sites on real servers issue every kind, while the first is cut off, killed, and restored from before the split.
import { expect, onTestFinished, test } from "vitest";
import { createAdmin, storeFromUrl } from "../../src/admin/index.js";
import { createHapax } from "../../src/index.js";
import { closing, expectDistinct } from "../support/calls.js";
import { describeUnless } from "../support/conformance.js";
import { startProxy } from "../support/proxy.js";
import { waitFor } from "../support/servers/base.js";
import { MYSQL_ENGINES, startMysql } from "../support/servers/mysql.js";
import { postgresMissing, startPostgres } from "../support/servers/postgres.js";
import { dumpPostgres, toolMissing } from "../support/servers/tools.js";

const MYSQL = MYSQL_ENGINES.find(({ name }) => name === "MySQL");
const QUIET = { timeoutMs: 60_000, onEvent() {} };

const CALLS = {
  snowflake: (hapax) => hapax.snowflake("app").next(),
  blocks: (hapax) => hapax.sequence("rows").next(),
  strict: (hapax) => hapax.sequence("orders", { order: "strict" }).next(),
  scoped: (hapax) => hapax.sequence("shops", { scoped: true }).next({ scope: "shop-1" }),
  serial: (hapax) => hapax.serial("skus", { pattern: "SKU-{seq:12}" }).next(),
  versions: (hapax) => hapax.versions("inbox").next("user:1"),
  code: (hapax) => hapax.code("bookings", { length: 6 }).next(),
};

async function keep(starting) {
  const server = await starting;
  onTestFinished(() => server.stop());
  return server;
}

/** Makes every call again and again, until `stop()`. `progress()` waits for some more rounds in which none fails. */
async function startIssuing(url, issued, options) {
  const hapax = closing(createHapax({ store: await storeFromUrl(url), ...QUIET, ...options }));
  const site = { failures: [], rounds: 0, isRunning: true };
  const round = async () => {
    const calls = Object.entries(CALLS).map(async ([kind, call]) => issued.push(`${kind} ${await call(hapax)}`));
    const failures = (await Promise.allSettled(calls)).flatMap(({ reason }) => reason?.code ?? reason ?? []);
    site.failures.push(...failures);
    if (failures.length === 0) site.rounds++;
  };
  const running = (async () => {
    while (site.isRunning) await Promise.all([round(), new Promise((resolve) => setTimeout(resolve, 10))]);
  })();
  site.progress = (goal = site.rounds + 10) => waitFor("more IDs", () => site.rounds >= goal);
  site.stop = () => {
    site.isRunning = false;
    return running.then(() => hapax.close());
  };
  onTestFinished(site.stop);
  await site.progress();
  return site;
}

describeUnless(postgresMissing() ?? toolMissing("psql") ?? MYSQL.missing(), "three sites", () => {
  test("repeat no ID, and the others fail no call while one is in trouble", async () => {
    const [first, second, third] = await Promise.all([startPostgres(), startPostgres(), startMysql(MYSQL)].map(keep));
    await third.query("CREATE DATABASE shop");
    const proxy = await keep(startProxy(first.port));
    const [eu, ...others] = [first.url.replace(first.port, proxy.port), second.url, `${third.url}/shop`];
    const peers = () => Promise.all(others.map((url) => storeFromUrl(url)));
    const operate = async (job) => {
      const admin = createAdmin({ store: await storeFromUrl(eu), ...QUIET });
      return job(admin).finally(admin.close);
    };
    const overlaps = async () => {
      const { checks } = await operate(async (admin) => admin.doctor({ peers: await peers() }));
      return checks.filter(({ check, ok }) => check === "sites" && !ok);
    };
    const issued = [];
    const source = await startIssuing(eu, issued);
    const restore = await dumpPostgres(first.url);
    await operate(async (admin) => admin.split({ to: await peers(), scopes: "divided", apply: true }));
    const sound = await Promise.all(others.map((url) => startIssuing(url, issued)));
    const goOn = (...more) => Promise.all([...sound, ...more].map((site) => site.progress()));
    await goOn(source);
    expect([source.failures, await overlaps()]).toEqual([[], []]);

    for (const [harm, heal] of [
      [proxy.goSilent, () => [proxy.heal(), proxy.cut()]],
      [first.kill, first.start],
    ]) {
      await harm();
      await goOn();
      await heal();
      await goOn(source);
    }

    await source.stop();
    await restore();
    expect(await overlaps()).toHaveLength(2);
    const margins = { margin: 100_000, scopeMargin: 10_000, windowMs: 20_000 };
    await operate(async (admin) => admin.recover({ ...margins, peers: await peers(), apply: true }));
    await goOn(await startIssuing(eu, issued));
    expect([await overlaps(), ...sound.map(({ failures }) => failures)]).toEqual([[], [], []]);
    expectDistinct(issued);
  });
});
