// What a process pays before its first ID. Each sample is a new process, which imports the package by its name.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { startPostgres } from "../../test/support/servers/postgres.js";

const root = fileURLToPath(new URL("../..", import.meta.url));
const LOADERS = { module: "await import", commonjs: "require" };

/** The CPU time and the elapsed time of some code, in ms, without Node's own start. */
function costOf(type, code) {
  const script = `
    const [cpu, start] = [process.cpuUsage(), performance.now()];
    ${code};
    const { user, system } = process.cpuUsage(cpu);
    const cost = { cpuMs: (user + system) / 1000, elapsedMs: performance.now() - start };
    process.stdout.write(JSON.stringify(cost), () => process.exit());`;
  return JSON.parse(execFileSync(process.execPath, [`--input-type=${type}`], { cwd: root, input: script }));
}

export default async function (bench) {
  const rounds = bench.quick ? 7 : 101;
  const common = { ours: "hapax-id", unit: "ms", atMost: true, rounds };
  for (const [type, load] of Object.entries(LOADERS)) {
    await bench.compareBy({
      ...common,
      work: `CPU to import the package, ${type === "module" ? "ESM" : "CommonJS"}`,
      peers: { uuid: 1.1 },
      sample: (name) => costOf(type, `${load}("${name}")`).cpuMs,
    });
  }

  const postgres = await startPostgres();
  bench.defer(() => postgres.stop());
  const url = JSON.stringify(postgres.url);
  const connect = `const client = new (await import("pg")).default.Client(${url}); await client.connect()`;
  const firstIds = {
    "hapax-id": `
      const [{ createHapax }, { postgresStore }] = await Promise.all([import("hapax-id"), import("hapax-id/postgres")]);
      await createHapax({ store: postgresStore(${url}) }).sequence("orders").next()`,
    "pg with nextval": `${connect}; await client.query("SELECT nextval('orders')")`,
  };
  costOf("module", `${connect}; await client.query("CREATE SEQUENCE orders")`);
  costOf("module", firstIds["hapax-id"]);
  await bench.compareBy({
    ...common,
    work: "From a cold start to the first ID on PostgreSQL",
    peers: { "pg with nextval": 1.5 },
    sample: (name) => costOf("module", firstIds[name]).elapsedMs,
  });
}
