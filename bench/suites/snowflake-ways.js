// Fields for each call, and backfills from a file.
import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { createHapax } from "../../dist/esm/index.js";
import { memoryStore } from "../../dist/esm/testing/index.js";

const COMMAND = fileURLToPath(new URL("../../dist/bundled/cli/main.js", import.meta.url));
/** So many IDs a tick that no machine reaches the cap, which would hide the cost. */
const LAYOUT = "time:41,worker:2,sequence:20,shard:8";
const TEN_YEARS_MS = 315_360_000_000;

async function onMemory(options) {
  const ids = createHapax({ store: memoryStore() }).snowflake("app", { layout: LAYOUT, ...options });
  await ids.ready();
  return ids;
}

export const cases = {
  async "a shard for each call"() {
    const { nextSync } = await onMemory({ perCall: ["shard"] });
    let shard = 0;
    return () => {
      shard = (shard + 97) & 255;
      return nextSync({ fields: { shard } });
    };
  },
  "a fixed shard": async () => (await onMemory({ fields: { shard: 37 } })).nextSync,
};

/** Rows in no order over ten years, through the command, on SQLite. */
async function backfill(folder, rows) {
  const [input, output, store] = ["in.csv", "out.csv", "ids.db"].map((name) => join(folder, `${rows}-${name}`));
  const timeOf = () => new Date(Date.UTC(2015, 0, 1) + Math.random() * TEN_YEARS_MS).toISOString().replace("T", " ");
  writeFileSync(input, `id,created_at\n${Array.from({ length: rows }, (_, id) => `${id},${timeOf()}\n`).join("")}`);
  const run = (...args) =>
    promisify(execFile)("sh", [
      "-c",
      '"$@" > "$0"',
      output,
      process.execPath,
      COMMAND,
      ...args,
      "--store",
      `sqlite:${store}`,
    ]);
  await run("create", "snowflake", "app", "--epoch", "2010-01-01");
  const startedAt = performance.now();
  await run("backfill", "app", input, "--column", "created_at");
  const seconds = (performance.now() - startedAt) / 1000;
  const ids = readFileSync(output, "latin1").match(/(?<=,)\d{16,}$/gm);
  if (new Set(ids).size !== rows) throw new Error(`${rows} rows got ${new Set(ids).size} distinct IDs.`);
  return { seconds, workers: new Set(ids.map((id) => Number((BigInt(id) >> 12n) & 1023n))).size };
}

export default async function (bench) {
  await bench.compare({
    work: "Snowflake with perCall, nextSync() as text",
    ours: "a shard for each call",
    peers: { "a fixed shard": 0.7 },
  });
  const folder = mkdtempSync(join(tmpdir(), "hapax-bench-"));
  bench.defer(() => rmSync(folder, { recursive: true, force: true }));
  const rows = bench.quick ? 200_000 : 2_000_000;
  const [quarter, whole] = [await backfill(folder, rows / 4), await backfill(folder, rows)];
  const work = `hapax backfill, ${rows.toLocaleString("en-US")} rows in no order`;
  const peer = "a quarter of the rows";
  bench.report({ work, figure: whole.seconds, unit: "s", peer, peerFigure: quarter.seconds, target: 5, atMost: true });
  bench.report({ work: `${work}: workers`, figure: whole.workers, unit: "", target: 3, atMost: true });
}
