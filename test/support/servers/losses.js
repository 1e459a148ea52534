// Real servers that lose acknowledged writes while processes issue from them. The tests and the benchmark share these.
import { execFile } from "node:child_process";
import { readdirSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { commandIn } from "../command-path.js";
import { startRace } from "../race.js";
import { waitFor } from "./base.js";
import { hostsOf } from "./cluster.js";
import { postgresMissing, startPostgres } from "./postgres.js";
import { REDIS_ENGINES, startRedis } from "./redis.js";
import { dumpPostgres, toolMissing } from "./tools.js";

const [REDIS] = REDIS_ENGINES;
const redis = () => startRedis(REDIS);

export const lossesMissing = () => postgresMissing() ?? toolMissing("psql") ?? REDIS.missing();

/**
 * `start(keep)` gives the `url` and `mark()`, which gives the function that loses all that was written after the mark.
 * `startPartner` starts the other of the pair, on another engine.
 */
export const LOSSES = {
  "PostgreSQL restored from pg_dump": {
    startPartner: redis,
    async start(keep) {
      const { url } = await keep(startPostgres());
      return { url, mark: () => dumpPostgres(url) };
    },
  },

  "PostgreSQL standby promoted while behind": {
    startPartner: redis,
    async start(keep) {
      const primary = await keep(startPostgres());
      const standby = await keep(startPostgres({ standbyOf: primary }));
      const holds = async (condition) => (await standby.query(`SELECT ${condition} AS holds`))[0].holds;
      async function mark() {
        const [{ lsn }] = await primary.query("SELECT pg_current_wal_lsn() AS lsn");
        await waitFor("the standby to follow", () => holds(`pg_last_wal_replay_lsn() >= '${lsn}'`));
        await standby.query("ALTER SYSTEM SET primary_conninfo = ''");
        await standby.query("SELECT pg_reload_conf()");
        await waitFor("the standby to be cut off", () => holds("NOT EXISTS (SELECT FROM pg_stat_wal_receiver)"));
        return async () => {
          await primary.stop();
          await standby.query("SELECT pg_promote()");
        };
      }
      return { url: `postgres://postgres@${hostsOf([primary, standby])}/postgres`, mark };
    },
  },

  "Redis loses its last writes": {
    startPartner: startPostgres,
    async start(keep) {
      const server = await keep(redis());
      function mark() {
        const folder = join(server.folder, "appendonlydir");
        const log = join(
          folder,
          readdirSync(folder).find((name) => name.endsWith(".incr.aof")),
        );
        const { size } = statSync(log);
        return async () => {
          await server.kill();
          truncateSync(log, size);
          await server.start();
        };
      }
      return { url: server.url, mark };
    },
  },
};

/** What the server that loses writes is to the processes. */
export const ROLES = {
  alone: (url) => ({ url }),
  store: (url, partner) => ({ url, witness: partner }),
  witness: (url, partner) => ({ url: partner, witness: url }),
};

/**
 * A fleet issues all through the loss, and gains a process before it and one after. A job, with names of its own, runs
 * before the mark, after the mark and after the loss: no process is left that remembers its numbers. With no
 * witness the counts stop, and the store is recovered under the running processes.
 *
 * It gives how many IDs were `issued`, how many of them came `afterwards`, the `duplicates`, and the two `races`.
 * `defer` takes what is to be cleaned up.
 */
export async function undergoLoss({ start, startPartner }, role, defer) {
  async function keep(starting) {
    const server = await starting;
    defer(() => server.stop());
    return server;
  }
  const [{ url, mark }, partner] = await Promise.all([start(keep), role === "alone" || keep(startPartner())]);
  const options = { onTestFinished: defer, ...ROLES[role](url, partner.url) };
  const flags = ["--store", options.url, ...(options.witness ? ["--witness", options.witness] : [])];
  const command = (...words) => promisify(execFile)(process.execPath, [commandIn(), ...words, ...flags]);
  if (options.witness) await command("witness", "sync");
  const races = await Promise.all([2, 1].map((processes) => startRace({ ...options, processes })));
  const job = races[1];
  const stopped = ({ failures }) =>
    waitFor("counts to stop", () => failures.some(({ failure }) => failure.startsWith("STORE_CHANGED")));
  async function goOn(isInDoubt) {
    if (isInDoubt) await Promise.all(races[0].racers.map(stopped));
    const added = races.map((race) => race.add());
    if (isInDoubt) {
      await Promise.all(added.map(stopped));
      // A process that finds its own loss during a recovery has that run again.
      const recover = () => command("recover", "--margin", "100000000", "--apply");
      await recover().catch(recover);
    }
    await Promise.all(races.map((race) => race.progress({ calls: 20 })));
    await job.racers.at(-1).close();
  }
  await job.racers[0].close();
  const lose = await mark();
  await goOn();
  await lose();
  const before = idsOf(races).length;
  await goOn(role === "alone");
  await Promise.all(races[0].racers.map((racer) => racer.close()));
  const ids = idsOf(races);
  return { issued: ids.length, afterwards: ids.length - before, duplicates: ids.length - new Set(ids).size, races };
}

function idsOf(races) {
  return races.flatMap(({ racers }, race) =>
    racers.flatMap(({ calls }) => calls.flatMap(({ kind, ids }) => ids.map((id) => `${race} ${kind} ${id}`))),
  );
}
