import Database from "libsql";
import { expect, test } from "vitest";
import { ulid } from "../../src/formats/index.js";
import { hapax } from "../support/command.js";
import { compose } from "../support/snowflakes.js";

const [FROM, TO] = [Date.UTC(2025, 5, 1), Date.UTC(2025, 5, 2)];
const SPAN = { "--from": "2025-06-01", "--to": "2025-06-02T08:00+08:00" };
const range = (...args) =>
  hapax(["range", ...Object.entries(SPAN).flatMap((pair) => (args.includes(pair[0]) ? [] : pair)), ...args]);
const [GTE, LT] = [FROM, TO].map((unixMs) => String(compose("int63", unixMs)));

test("prints the two bounds, one a line or as JSON", async () => {
  expect(await range("--format", "int63")).toMatchObject({ code: 0, lines: [GTE, LT], stderr: "" });
  expect(JSON.parse((await range("--format", "int63", "--json")).stdout)).toEqual({ gte: GTE, lt: LT });
  expect(JSON.parse((await range("--format", "int63", "--json", "--sql", "id")).stdout).sql).toBe(
    `"id" >= ${GTE} AND "id" < ${LT}`,
  );
});

test.each([
  [["--format", "objectid"], ["683b9800", "683ce980"].map((seconds) => seconds.padEnd(24, "0"))],
  [
    ["--layout", "time:20,sequence:4", "--epoch", "2025-06-01", "--tick-ms", "1000"],
    ["0", String(86_400 * 16)],
  ],
  [
    ["--layout", "region:2,time:20,sequence:4", "--epoch", String(TO), "--field", "region=1"],
    ["16777216", "16777216"],
  ],
  [
    ["--format", "typeid", "--prefix", "user"],
    [expect.stringMatching(/^user_01jw/), expect.stringMatching(/^user_01jw/)],
  ],
  [
    ["--format", "uniqueid", "--field", "mode=timeSequential", "--as", "text"],
    [FROM, TO].map((unixMs) => (BigInt(unixMs) << 22n).toString(16)),
  ],
])("with %j", async (args, lines) => {
  expect(await range(...args)).toMatchObject({ code: 0, lines });
});

test.each([
  [["--format", "baidu"], /range is empty/],
  [["--format", "typeid"], /without a prefix/],
])("%j is answered, with a warning", async (args, warning) => {
  const { code, lines, stderr } = await range(...args);
  expect([code, lines.length, stderr]).toEqual([0, 2, expect.stringMatching(warning)]);
});

test.each([
  ["int63", "postgres", (time) => compose("int63", time)],
  ["ulid", "sqlite", (time) => ulid({ time })],
])("the condition for %s, quoted for %s, selects the span from a column of any name", async (format, dialect, make) => {
  const column = 'id" OR 1=1; DROP TABLE `t` --';
  const database = new Database(":memory:");
  database.exec(`CREATE TABLE t ("${column.replaceAll('"', '""')}", made)`);
  for (const time of [FROM - 1, FROM, TO - 1, TO])
    database.prepare("INSERT INTO t VALUES (?, ?)").run([make(time), time]);
  const { stdout } = await range("--format", format, "--sql", `t.${column}`, "--dialect", dialect);
  const rows = database.prepare(`SELECT made FROM t WHERE ${stdout}`).all();
  expect(rows.map(({ made }) => made)).toEqual([FROM, TO - 1]);
});

test("MySQL gets backticks", async () => {
  const { lines } = await range("--format", "int63", "--sql", "orders.id", "--dialect", "mysql");
  expect(lines).toEqual([`\`orders\`.\`id\` >= ${GTE} AND \`orders\`.\`id\` < ${LT}`]);
});

test.each([
  [[], /--format, --layout or --generator/],
  [["--format", "uuidv4"], /holds no time/],
  [["--format", "uniqueid"], /spread mode/],
  [["--format", "instagram", "--as", "text"], /does not sort/],
  [["--format", "int63", "--from", "2026-01-01"], /before from/],
  [["--format", "int63", "--to", "2026-01-01T00:00"], /with its offset/],
  [["--format", "int63", "--prefix", "user"], /does not apply/],
  [["--format", "twitter", "--field", "datacenter"], /a name and a value/],
  [["--format", "ulid", "--from", "1748736000"], /as Unix ms that is 1970-01-21/],
  [["--format", "int63", "--sql", "a..b"], /give a name such as id/],
  [["--format", "int63", "--sql", "id\n--"], /printable/],
])("%j is a usage error", async (args, message) => {
  expect(await range(...args)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringMatching(message) });
});

test("with a MySQL store, the column is quoted as MySQL reads it", async () => {
  expect((await range("--format", "int63", "--sql", "id", "--store", "mysql://db/shop")).stdout).toMatch(/^`id` >= /);
});
