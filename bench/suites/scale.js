// What a start costs beside many holders, and how bursts of starts, of new names and of new texts grow with their size.
import { postgresStore } from "../../dist/esm/stores/postgres.js";
import { startPostgres } from "../../test/support/servers/postgres.js";
import { STORES, startFleet } from "../evidence/fleet.js";
import { startChild } from "../harness/child.js";
import { median } from "../harness/measure.js";
import { formatCount } from "../harness/report.js";

export const onlyWhenNamed = true;

const BURST_PROCESS = new URL("../evidence/burst-process.js", import.meta.url);
/** No renewal falls within a run. On the default, 10,000 snowflakes would ask for 3,300 a second. */
const aheadMs = 600_000;
const LIMIT_MS = 300_000;
const HOLDERS = 500;
const JOINS = 41;
/** Four times the size takes 4 times as long if the work is linear, and 16 times if it is quadratic. */
const LINEAR = 6;
const BURSTS = [
  {
    name: "snowflakes",
    what: "snowflakes of one name",
    largest: 10_000,
    options: { layout: "time:41,worker:14,sequence:8", aheadMs },
  },
  { name: "sequences", what: "new sequences", largest: 10_000 },
  { name: "texts", what: "new texts of a serial, in memory", largest: 40_000, isInMemory: true },
];

async function measureStarts(bench, url) {
  const stores = Array.from({ length: STORES }, () => postgresStore(url));
  try {
    for (const store of stores) await store.open(AbortSignal.timeout(30_000));
    const holders = await startFleet(stores, HOLDERS, { options: { aheadMs } });
    const joins = [];
    for (let turn = 0; turn < JOINS; turn++) {
      joins.push(await startFleet(stores, 1, { options: { aheadMs } }));
      await joins.at(-1).close();
    }
    await holders.close();
    const failures = [holders, ...joins].reduce((sum, fleet) => sum + fleet.failed, 0);
    bench.report({ work: "Holders and starts that failed", figure: failures, unit: "", target: 0, atMost: true });
    for (const [field, what] of Object.entries({ calls: "store calls", rows: "rows read" })) {
      const figures = joins.map((join) => join[field]);
      const work = `One start beside ${HOLDERS} holders: ${what}`;
      bench.report({
        work: `${work}, median of ${JOINS}`,
        figure: median(figures),
        unit: "",
        target: 20,
        atMost: true,
      });
      bench.report({ work: `${work}, most`, figure: Math.max(...figures), unit: "" });
    }
    const { seconds, failed, close } = await startFleet(stores, 1000, { name: "apart", isApart: true });
    await close();
    bench.report({ work: "1,000 snowflakes start with a semaphore each", figure: seconds, unit: "s" });
    bench.report({ work: "1,000 snowflakes start with a semaphore each: failed calls", figure: failed, unit: "" });
  } finally {
    await Promise.all(stores.map((store) => store.close()));
  }
}

export default async function (bench) {
  const postgres = await startPostgres({ settings: { shared_buffers: "128MB" } });
  bench.defer(() => postgres.stop());
  await measureStarts(bench, await postgres.createDatabase());

  const lines = [["At once", "Time", "CPU time", "Peak memory", "Failed calls"]];
  for (const { what, largest, isInMemory, ...burst } of BURSTS) {
    const runs = [];
    for (const share of [4, 2, 1]) {
      const count = largest / share / (bench.quick ? 10 : 1);
      const child = startChild(BURST_PROCESS, what);
      const url = isInMemory ? undefined : await postgres.createDatabase();
      const run = await child.ask("burst", { ...burst, url, count, ms: LIMIT_MS }).finally(child.kill);
      const label = `${formatCount(count)} ${what}`;
      const times = [run.seconds, run.cpuSeconds].map((seconds) => `${seconds.toFixed(1)} s`);
      lines.push([label, ...times, `${formatCount(run.peakMiB)} MiB`, formatCount(run.failed)]);
      runs.push({ ...run, label });
    }
    const [least, , most] = runs;
    const failed = runs.reduce((sum, run) => sum + run.failed, 0);
    bench.report({ work: `Bursts of ${what}: failed calls`, figure: failed, unit: "", target: 0, atMost: true });
    const peer = { peer: "a quarter as many", peerFigure: least.seconds };
    bench.report({ work: most.label, figure: most.seconds, unit: "s", ...peer, target: LINEAR, atMost: true });
  }
  bench.table(lines);
  bench.note("One PostgreSQL on loopback that syncs every write, on the same cores as its client.");
}
