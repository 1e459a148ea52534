// Real processes on one store, killed, paused and lied to about the time.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, test } from "vitest";
import { describeUnless } from "../support/conformance.js";
import { faketimeMissing, raceThrough, startRace } from "../support/race.js";
import { runScript, runTogether } from "../support/script.js";
import { waitFor } from "../support/servers/base.js";
import { postgresMissing, startPostgres } from "../support/servers/postgres.js";

const NO_FAILURES = { snowflake: [], sequence: [], strict: [] };
/** Windows so short that workers change hands within a test. */
const BRIEF = { aheadMs: 600, spareMs: 400 };

const workersOf = (racer) =>
  new Set(racer.calls.filter(({ kind }) => kind === "snowflake").map(({ ids }) => (BigInt(ids[0]) >> 12n) % 1024n));

function testProcesses(url) {
  test("SIGKILL: successors take over the workers and numbers of the dead", async ({ expect, onTestFinished }) => {
    const race = await startRace({ url: url(), snowflake: { ...BRIEF, workers: "0-3" }, onTestFinished });
    for (let victim = 0; victim < 6; victim++) {
      await race.racers[victim].kill();
      race.add();
      await race.progress();
    }
    expect((await race.finish()).failures).toEqual(NO_FAILURES);
  });

  test("SIGSTOP: a process that wakes to find its worker taken moves on", async ({ expect, onTestFinished }) => {
    const options = { url: url(), kinds: ["snowflake", "sequence"], snowflake: BRIEF, processes: 1, onTestFinished };
    // A call that is under way sleeps too, for however long the rest takes.
    const race = await startRace({ ...options, timeoutMs: 200_000 });
    const [sleeper] = race.racers;
    sleeper.pause();
    // One that is stopped in the middle of a write to SQLite keeps the file's lock, and everybody waits.
    const canWrite = `const store = await storeFromUrl(${JSON.stringify(url())});
      await store.swap("probe/" + Math.random(), undefined, "", AbortSignal.timeout(3000));`;
    await waitFor("a pause between writes", () =>
      runScript(canWrite).catch(async () => {
        sleeper.resume();
        await race.progress();
        sleeper.pause();
      }),
    );
    await waitFor("a successor on its worker", async () => {
      const successor = race.add({ snowflake: {} });
      await race.progress();
      return workersOf(successor).has([...workersOf(sleeper)].at(-1)) || void (await successor.close());
    });
    sleeper.resume();
    await race.progress({ calls: 50 });
    expect((await race.finish()).failures).toEqual({ snowflake: [], sequence: [] });
    expect(workersOf(sleeper).size).toBeGreaterThan(1);
  });

  describeUnless(faketimeMissing(), "with libfaketime", () => {
    test("clocks step an hour either way, and a restart finds itself in the past", async ({
      expect,
      onTestFinished,
    }) => {
      const race = await startRace({ url: url(), snowflake: BRIEF, processes: 1, onTestFinished });
      const [slow, fast] = [0, 0].map((clockSeconds) => race.add({ clockSeconds }));
      await race.progress();
      for (const seconds of [3600, -3600, 1, 0]) {
        slow.stepClock(-seconds);
        fast.stepClock(seconds);
        await race.progress({ calls: 30 });
      }
      await slow.kill();
      race.add({ clockSeconds: -5 });
      await race.progress();
      const { failures, events, ids } = await race.finish();
      expect(failures).toEqual(NO_FAILURES);
      // A server's clock shows up the wrong ones. SQLite has no clock but the process's own, so its IDs show the step.
      const latestMs = Math.max(...race.racers.map(lastTimeOf));
      if (url().startsWith("sqlite:")) expect(latestMs - Date.now()).toBeGreaterThan(3_000_000);
      else expect(events).toContain("clock-skew");
      expect(ids.snowflake.size).toBeGreaterThan(1000);
    });
  });

  test("four processes and two threads with one host name and pid issue 60,000 distinct IDs", async ({ expect }) => {
    const issue = `
      Object.defineProperty(process, "pid", { value: 1 });
      const hapax = createHapax({ store: await storeFromUrl(${JSON.stringify(url())}), timeoutMs: 60_000 });
      const ids = await hapax.snowflake("g1").take(10_000);`;
    const thread = `(async () => {
      const { createHapax } = await import("hapax-id");
      const { storeFromUrl } = await import("./dist/esm/stores/from-url.js");
      ${issue}
      require("node:worker_threads").parentPort.postMessage(ids);
    })()`;
    const threads = `
      const { Worker } = await import("node:worker_threads");
      for (const _ of [1, 2]) {
        new Worker(${JSON.stringify(thread)}, { eval: true, execArgv: [] }).on("message", (ids) => console.log(ids.join("\\n")));
      }`;
    const outputs = await Promise.all([runTogether(4, `${issue} console.log(ids.join("\\n"));`), runScript(threads)]);
    expect(new Set(outputs.flat(2)).size).toBe(60_000);
  });

  test("a script that never calls close exits by itself", async ({ expect }) => {
    const lines = await runScript(`
      const hapax = createHapax({ store: await storeFromUrl(${JSON.stringify(url())}), timeoutMs: 60_000 });
      console.log(await hapax.snowflake("d8").next());
      console.log(await hapax.sequence("d8-sequence").next());`);
    expect(lines).toEqual([expect.stringMatching(/^\d{15,}$/), "1"]);
  });

  // That each gets its turn within the default deadline is shown on a stage, where no other load counts against it.
  test("eight processes on one strict sequence fail no call, and leave no gap", async ({ expect }) => {
    const outputs = await runTogether(
      8,
      `const hapax = createHapax({ store: await storeFromUrl(${JSON.stringify(url())}), timeoutMs: 60_000 });
       const numbers = hapax.sequence("d9", { order: "strict", as: "number" });
       for (let call = 0; call < 100; call++) console.log(await numbers.next());`,
    );
    const numbers = outputs.flat().map(Number);
    expect(numbers.sort((a, b) => a - b)).toEqual(Array.from({ length: 800 }, (_, index) => index + 1));
  });
}

function lastTimeOf(racer) {
  const { ids } = racer.calls.findLast(({ kind }) => kind === "snowflake");
  return Number(BigInt(ids[0]) >> 22n) + Date.UTC(2025, 0, 1);
}

describe("on SQLite", () => {
  const folder = mkdtempSync(join(tmpdir(), "hapax-test-"));
  afterAll(() => rmSync(folder, { recursive: true }));
  testProcesses(() => `sqlite:${join(folder, "ids.db")}`);

  test.for(["snowflake", "sequence"])("the judge sees a %s repeat on a second file", async (kind, context) => {
    const { expect, onTestFinished } = context;
    const race = await startRace({
      url: `sqlite:${join(folder, "a.db")}`,
      kinds: [kind],
      processes: 1,
      onTestFinished,
    });
    race.add({ url: `sqlite:${join(folder, "b.db")}` });
    // Snowflakes meet only in a millisecond in which both processes have issued.
    const marksOf = ({ calls }) => calls.flatMap(({ ids }) => ids.map((id) => BigInt(id) >> 12n));
    await waitFor("the two to meet", () => {
      const [first, second] = race.racers.map((racer) => new Set(marksOf(racer)));
      return [...first].some((mark) => second.has(mark));
    });
    await expect(race.finish()).rejects.toThrow("issued twice");
  });
});

describeUnless(postgresMissing(), "on PostgreSQL", () => {
  let server;
  beforeAll(async () => {
    server = await startPostgres({ settings: { synchronous_commit: "off", wal_writer_delay: "10s" } });
  });
  afterAll(() => server?.stop());
  testProcesses(() => server.url);

  test("the server is killed and restarted under load", async ({ expect, onTestFinished }) => {
    const { failures } = await raceThrough(() => server.restart(), { url: server.url, onTestFinished });
    expect(failures).toEqual(NO_FAILURES);
  });
});
