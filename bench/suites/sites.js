// What a site's share costs.
import { randomUUID } from "node:crypto";
import { createAdmin } from "../../dist/esm/admin/index.js";
import { createHapax } from "../../dist/esm/index.js";
import { postgresStore } from "../../dist/esm/stores/postgres.js";
import { startPostgres } from "../../test/support/servers/postgres.js";

async function issuing({ url, kind, options, method, isSplit }) {
  const [first, second, third] = [1, 2, 3].map(() => randomUUID());
  const storeOf = (prefix) => postgresStore(url, { prefix });
  if (isSplit) {
    const admin = createAdmin({ store: storeOf(first) });
    await admin.split({ to: [second, third].map(storeOf), apply: true });
    await admin.close();
  }
  const hapax = createHapax({ store: storeOf(second) });
  const run = hapax[kind]("ids", options)[method];
  await hapax.ready();
  return { run, teardown: () => hapax.close() };
}

export const cases = {
  "one of 3 sites": (args) => issuing({ ...args, isSplit: true }),
  "unsplit store": issuing,
};

const HOT = { timing: { rounds: 121 } };

const WORKS = {
  "Snowflake nextSync() in a site": { ...HOT, kind: "snowflake", method: "nextSync" },
  "Snowflake next() in a site": { ...HOT, kind: "snowflake", method: "next" },
  "Sequence next() in a site": { ...HOT, kind: "sequence", method: "next" },
  "Strict order in a site": {
    timing: { sliceMs: 100, rounds: 61, warmUpMs: 3000 },
    kind: "sequence",
    options: { order: "strict" },
    method: "next",
  },
};

export default async function (bench) {
  const server = await startPostgres();
  bench.defer(() => server.stop());
  for (const [work, { timing, ...args }] of Object.entries(WORKS)) {
    const sides = { ours: "one of 3 sites", peers: { "unsplit store": 0.95 } };
    await bench.compare({ work, ...sides, args: { url: server.url, ...args }, ...(!bench.quick && timing) });
  }
}
