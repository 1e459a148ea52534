import { join } from "node:path";
import Database from "libsql";
import { expect, test } from "vitest";
import { createPublicId } from "../../src/public-id/index.js";
import { hapax, temporaryFolder } from "../support/command.js";

/** Creates a generator in a new store, and issues one ID from it. */
async function created(kind, ...flags) {
  const path = join(temporaryFolder(), "ids.db");
  const run = (args, options) => hapax([...args, "--store", `sqlite:${path}`], options);
  expect(await run(["create", kind, "orders", ...flags])).toMatchObject({ code: 0 });
  const [id] = (await run(["new", "orders"])).lines;
  return { path, run, id };
}

function contentsOf(path) {
  const database = new Database(path);
  const tables = database.prepare("SELECT name FROM sqlite_master WHERE type = 'table'").all();
  const rows = tables.flatMap(({ name }) => database.prepare(`SELECT * FROM "${name}"`).all());
  database.close();
  return rows;
}

test("a snowflake is read and bounded by its stored definition, and nothing is reserved", async () => {
  const from = Date.now() - 60_000;
  const layout = ["--layout", "time:40,worker:4,sequence:8", "--epoch", "2020-01-01", "--tick-ms", "5"];
  const { path, run, id } = await created("snowflake", ...layout, "--workers", "7-7");
  const to = Date.now() + 60_000;
  const before = contentsOf(path);

  const [reading] = JSON.parse((await run(["inspect", "--generator", "orders", "--json", id])).stdout).readings;
  expect([reading.fields.worker, reading.unixMs > from, reading.unixMs < to]).toEqual([7, true, true]);
  const scan = await run(["inspect", "--generator", "orders", "--scan"], { input: `made ${id} at ${from}\n` });
  expect(scan.lines).toEqual([`made ${id} at ${from}  # ${id}: generator orders, ${layout[1]}, ${reading.time}`]);
  const { lines } = await run(["range", "--generator", "orders", "--from", `${from}`, "--to", `${to}`]);
  expect(lines.map((bound) => BigInt(bound) <= BigInt(id))).toEqual([true, false]);
  expect((await run(["inspect", "--generator", "snowflake", id])).stdout).toContain("int63");

  expect(before.length).toBeGreaterThan(0);
  expect(contentsOf(path)).toEqual(before);
});

test("a serial is read, typing slips are caught, and it is found in a log", async () => {
  const { run, id } = await created("serial", "--pattern", "ORD-{yyyy}-{seq:6}{check}", "--time-zone", "UTC");
  const inspect = (args, options) => run(["inspect", "--generator", "orders", ...args], options);
  const slip = id.replace("000001", "000010");

  const { code, lines } = await inspect(["--json", ` "${id.toLowerCase()}",`, slip]);
  const fields = { yyyy: Number(id.slice(4, 8)), seq: 1, check: id.at(-1) };
  expect(JSON.parse(lines[0]).readings).toMatchObject([{ format: "serial", generator: "orders", fields }]);
  expect([code, JSON.parse(lines[1]).error.message]).toEqual([1, expect.stringMatching(/check fails/)]);
  expect((await inspect([id])).stdout).toMatch(/seq +1\n.*gives away +the date.*a count/s);
  const scan = await inspect(["--scan", "--json"], { input: `paid ${id}, not ${slip} or X${id}\n` });
  expect(scan.lines.map((line) => JSON.parse(line).input)).toEqual([id]);
  expect(await run(["range", "--generator", "orders", "--from", "0", "--to", "1"])).toMatchObject({ code: 2 });
});

test("with a store and keys, the user's own IDs come first", async () => {
  const { run, id } = await created("snowflake", "--epoch", "2020-01-01");
  const key = "ab".repeat(16);
  const publicId = createPublicId({ keys: { 1: key }, prefix: "ord" }).encode(1001);
  const { stdout, stderr } = await run(["inspect", id, "-JhLeOlGIEjaIOFHR0xd", `/orders/${publicId}?a=1`], {
    env: { HAPAX_PUBLIC_ID_KEYS: key },
  });
  expect(stdout).toMatch(
    /guesses.*\n +generator orders, int63 .*pushid \(likely\).*public-id \(likely\)\n +number +1001\n/s,
  );
  expect(stderr).toBe("");
});

test("a store that cannot be read, or a bad key in the environment, stops no reading", async () => {
  const env = { HAPAX_STORE: `sqlite:${join(temporaryFolder(), "none.db")}`, HAPAX_PUBLIC_ID_KEYS: "abababab" };
  const { code, stdout, stderr } = await hapax(["inspect", "01ARZ3NDEKTSV4RRFFQ69G5FAV"], { env });
  expect([code, stdout]).toEqual([0, expect.stringContaining("ulid (likely)")]);
  expect(stderr).toMatch(/^(?!.*abab).*without public IDs.*without the store's generators/s);
});

test.each([
  [["--generator", "snowflak"], /Did you mean "snowflake"/],
  [["--generator", "sequence"], /plain counts/],
  [["--generator", "snowflake", "--epoch", "0"], /cannot be used with/],
])("%j is a usage error", async (args, message) => {
  expect(await hapax(["inspect", ...args, "1"])).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});
