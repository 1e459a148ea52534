// The time and the memory of `hapax split` from one PostgreSQL server to another, while the source goes on issuing.
// HAPAX_RECORDS sets the size; default 500,000.
import { devNull } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { query, startPostgres } from "../../test/support/servers/postgres.js";
import { HEAP_MIB, recordsWanted, runCommand } from "../evidence/command.js";
import { formatCount } from "../harness/report.js";

export const onlyWhenNamed = true;
export const page = "recovery";

/** The issuer serves the scopes from 1 to this one. */
const BUSY_SCOPES = 10;
const PAUSE_MS = 10;

/** The scope N has the mark 1000 + N, so that a mark which arrives under another key shows. */
const FILL = `INSERT INTO hapax.records
  SELECT 'sequence/orders/' || n, format('{"format":1,"revision":1,"token":"filled","next":"%s"}', 1000 + n)
  FROM generate_series(1, $1) n`;

const COUNT_SOUND = `SELECT count(*) FROM (
    SELECT split_part(key, '/', 3)::int AS scope, (value::json->>'next')::int AS next, value::json->>'modulus' AS modulus
    FROM hapax.records WHERE key LIKE 'sequence/orders/%' OFFSET 0
  ) marks WHERE modulus = '2' AND (next = 1000 + scope OR (scope <= ${BUSY_SCOPES} AND next > 1000 + scope))`;

async function ordersOn(url, bench) {
  const { createHapax } = await import("../../dist/esm/index.js");
  const { postgresStore } = await import("../../dist/esm/stores/postgres.js");
  const hapax = createHapax({ store: postgresStore(url) });
  bench.defer(() => hapax.close());
  return hapax.sequence("orders", { scoped: true });
}

/** Calls in strict order, each of which needs the store. */
async function issueWhile(orders, isWanted, ids) {
  const tally = { calls: 0, failed: 0, longestMs: 0 };
  while (isWanted(tally.calls)) {
    const [scope, startedAt] = [String(1 + (tally.calls++ % BUSY_SCOPES)), performance.now()];
    await orders.next({ scope }).then(
      (id) => ids.push(`${scope} ${id}`),
      () => tally.failed++,
    );
    tally.longestMs = Math.max(tally.longestMs, performance.now() - startedAt);
    await sleep(PAUSE_MS);
  }
  return tally;
}

async function startDatabase(bench) {
  const server = await startPostgres();
  bench.defer(() => server.stop());
  return server.createDatabase();
}

export default async function (bench) {
  const size = recordsWanted(bench);
  const [source, target] = [await startDatabase(bench), await startDatabase(bench)];
  await runCommand(source, ["create", "sequence", "orders", "--scoped"], devNull);
  await query(source, FILL, [size]);
  await query(source, "ANALYZE hapax.records");

  const ids = [];
  let isSplitting = true;
  const issuing = issueWhile(await ordersOn(source, bench), () => isSplitting, ids);
  const args = ["split", "--to", target, "--scopes", "divided", "--apply"];
  const { seconds, cpuSeconds, residentMiB } = await runCommand(source, args, devNull).finally(() => {
    isSplitting = false;
  });
  const { calls, failed, longestMs } = await issuing;

  for (const [site, url] of Object.entries({ source, target })) {
    const sound = Number((await query(url, COUNT_SOUND))[0].count);
    if (sound !== size) throw new Error(`In the ${site}, ${sound} of ${size} records have their mark and modulus.`);
  }
  const after = await issueWhile(await ordersOn(target, bench), (made) => made < 5 * BUSY_SCOPES, ids);
  if (after.failed > 0) throw new Error(`The target failed ${after.failed} calls.`);
  if (new Set(ids).size < ids.length) throw new Error("An ID was issued twice.");

  const figures = {
    Records: formatCount(size),
    Seconds: seconds.toFixed(1),
    "Records a second": formatCount(Math.round(size / seconds)),
    "CPU seconds": cpuSeconds.toFixed(1),
    "Peak resident MiB": residentMiB.toFixed(0),
    "Calls meanwhile": formatCount(calls),
    Failed: formatCount(failed),
    "Longest call, ms": longestMs.toFixed(0),
  };
  bench.table([Object.keys(figures), Object.values(figures)]);
  bench.note(`The command has a heap of ${HEAP_MIB} MiB. Both sites had every record, with its mark and modulus.`);
}
