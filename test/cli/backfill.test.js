import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readTable } from "../../src/cli/backfill/table.js";
import { TimeReader } from "../../src/cli/backfill/times.js";
import { decode } from "../../src/formats/decode.js";
import { hapax, temporaryFolder } from "../support/command.js";
import { withCode } from "../support/stage.js";

const EPOCH = Date.UTC(2010, 0, 1);
const timeOf = (id) => new Date(EPOCH + Number(BigInt(id) >> 22n)).toISOString();

async function created(...flags) {
  const env = { HAPAX_STORE: `sqlite:${temporaryFolder()}/ids.db` };
  await hapax(["create", "snowflake", "app", "--epoch", "2010-01-01", ...flags], { env });
  const backfill = (input, ...more) => hapax(["backfill", "app", ...more], { env, input });
  return { backfill, fileText: () => readFileSync(env.HAPAX_STORE.slice("sqlite:".length), "latin1") };
}

test.each([
  ["2020-03-01 10:00:00.123456+00", "2020-03-01T10:00:00.123Z"],
  ["2020-03-01 10:00:00+05:30", "2020-03-01T04:30:00.000Z"],
  ["2020-03-01T10:00:00-0800", "2020-03-01T18:00:00.000Z"],
  ["2020-03-01 10:00:00 UTC", "2020-03-01T10:00:00.000Z"],
  ["2015-06-22 01:48:14.928 +0000 UTC", "2015-06-22T01:48:14.928Z"],
  ["Thu Jun 02 2016 00:00:00 GMT+0200 (CEST)", "2016-06-01T22:00:00.000Z"],
  ["Wed Oct 10 20:19:24 +0000 2018", "2018-10-10T20:19:24.000Z"],
  ["Sun, 01 Mar 2020 10:00:00 GMT", "2020-03-01T10:00:00.000Z"],
  ["2020-03-01 10:59:58.999999 +05:45", "2020-03-01T05:14:58.999Z"],
  ["2020-03-01T10:00:00,5Z", "2020-03-01T10:00:00.500Z"],
  ["1583056800000", "2020-03-01T10:00:00.000Z"],
  ["2020-03-01 10:00:00", "2020-03-01T09:00:00.000Z"],
  ["2020-07-01", "2020-06-30T22:00:00.000Z"],
  ["2020/7/1 9:05", "2020-07-01T07:05:00.000Z"],
  ["01.02.2020 12:30 AM", "2020-01-31T23:30:00.000Z"],
  ["Jul 1, 2020, 12:30:00 PM", "2020-07-01T10:30:00.000Z"],
  ["2020-03-29 03:00:00", "2020-03-29T01:00:00.000Z"],
])("%s in Berlin is %s", (text, expected) => {
  const reader = new TimeReader({ timeZone: "Europe/Berlin", dateOrder: "dmy" });
  expect([new Date(reader.read(text)).toISOString(), reader.doubtful]).toEqual([expected, 0]);
});

test("an hour that is repeated or skipped is read as from before the change, and counted", () => {
  const reader = new TimeReader({ timeZone: "Europe/Berlin" });
  const read = ["2020-10-25 02:30", "2020-03-29 02:30"].map((text) => new Date(reader.read(text)).toISOString());
  expect([read, reader.doubtful]).toEqual([["2020-10-25T00:30:00.000Z", "2020-03-29T01:30:00.000Z"], 2]);
});

test.each([
  ["2020-03-01 10:00:00", "--time-zone"],
  ["2020-03-01", "--time-zone"],
  ["01/02/2020 10:00Z", "--date-order"],
  ["1/2/20 10:00Z", "four digits"],
  ["2020-02-30 10:00Z", "a real date"],
  ["0000-00-00 00:00:00", "--missing-time"],
  ["2020-03-01 10:00:00 PST", "a real date"],
  ["2020-03-01 10:00:60Z", "a real date"],
  ["2020-03-01 24:30Z", "a real date"],
  ["2020-03-01 10:00-17:30", "no zone has"],
  ["1583056800", "Unix ms"],
  ["43891.4166", "Unix ms"],
  ["1.58306E+12", "Unix ms"],
  ["\\N", "every row needs one"],
])("the time %s is refused", (text, fix) => {
  expect(() => new TimeReader().read(text)).toThrow(withCode("INVALID_OPTION", fix));
});

test.each([
  ["CSV with a quoted line break", 'id,note,at\n1,"a,\n""b""",T1\n2,,T2\n'],
  ["a spreadsheet's, with a title", 'sep=;\r\nPosts, 2020\r\n\r\nid;note;"AT"\r\n1;a,b;"T1"\r\n;;\r\n2;c;T2'],
  ["mysql --batch", 'id\tnote\tat\n1\t"open\tT1\n2\tNULL\tT2\n'],
  ["psql's text, in which one cell opens a quote and a later one closes it", '1\t"a\tT1\n2\tb, 6"\tT2\n', "3"],
  ["the same with bars", 'id|note|at\n1|"a|T1\n2|b"|T2\n'],
  ["a spreadsheet's with tabs, and a quoted line break", 'id\tnote\tat\n1\t"a\nb"\tT1\n2\t\t"T2"\n'],
  ["psql's own table", " id | at \n----+----\n  1 | T1\n  2 | T2\n(2 rows)\n\n"],
  ["mysql's own table", "+----+----+\n| id | at |\n+----+----+\n|  1 | T1 |\n|  2 | T2 |\n+----+----+\n"],
  ["one column", "at\rT1\rT2\r"],
  ["psql's copy, with no header", "1\tT1\n2\tT2\n", "2"],
])("the rows of %s are found", (_, text, column = "at") => {
  const found = [];
  readTable(text, [column], ([time]) => found.push(time));
  expect(found).toEqual(["T1", "T2"]);
});

test.each([
  ["id,at\n1,T1\n\n2,a,T2\n", "line 4: it has 3 columns, not 2"],
  ['id,at\n"1,T1\n2,T2\n', "line 2: its quotes"],
  ["id,created\n1,T1\n", 'no column "at"'],
  ["at,at\nT1,T2\n", "twice"],
])("the table %j is refused", (text, problem) => {
  expect(() => readTable(text, ["at"], () => {})).toThrow(withCode("INVALID_OPTION", problem));
});

test("each row comes back as it was, with its ID, from UTF-16 too", async () => {
  const { backfill } = await created();
  const rows = ["id;Größe;created_at", '2;"a;b";2021-06-01 12:00:00', "1;é;2020-01-01 00:00:00"];
  const input = Buffer.from(`\ufeff${rows.join("\r\n")}\r\n`, "utf16le");
  const { stdout, code } = await backfill(input, "--column", "created_at", "--time-zone", "Europe/Berlin");
  expect([code, stdout.replace(/\d{16,}/g, timeOf)]).toEqual([
    0,
    `${rows[0]};new_id\r\n${rows[1]};2021-06-01T10:00:00.000Z\r\n${rows[2]};2019-12-31T23:00:00.000Z\r\n`,
  ]);
  const { lines } = await backfill("2020-01-01T00:00Z\n\n1577836800001");
  expect(lines.map((line) => line.replace(/\d{16,}/, timeOf))).toEqual([
    "2020-01-01T00:00Z\t2020-01-01T00:00:00.000Z",
    "",
    "1577836800001\t2020-01-01T00:00:00.001Z",
  ]);
});

test("a bad row is named by its line, and nothing is reserved or printed", async () => {
  const { backfill, fileText } = await created();
  for (const [time, problem] of [
    ["01/02/2020 10:00Z", "ambiguous"],
    ["2009-01-01 10:00Z", "before the epoch"],
    ["2999-01-01 10:00Z", "in the future"],
  ]) {
    const outcome = await backfill(`id,at\n"1\n",2020-01-01 10:00Z\n2,${time}\n`, "--column", "at");
    expect(outcome).toMatchObject({ code: 2, stdout: "", stderr: expect.stringMatching(`line 4: .*${problem}`) });
  }
  expect(fileText()).toSatisfy((text) => text.includes("app") && !text.includes("ceiling"));
});

test("a field for each call comes from a column", async () => {
  const { backfill } = await created("--layout", "time:41,worker:6,sequence:8,shard:8", "--per-call", "shard");
  const flags = ["--column", "at", "--field-column", "shard=db"];
  const { lines } = await backfill("db,at\n37,2020-01-01 10:00Z\n255,2019-01-01 10:00Z\n", ...flags);
  expect(lines.slice(1).map((line) => BigInt(line.split(",")[2]) % 256n)).toEqual([37n, 255n]);
  expect((await backfill("db,at\n256,2021-01-01 10:00Z\n", ...flags)).stderr).toMatch(/line 2: .*0 to 255/);
});

test("Unix seconds and a time for rows that have none are given by flags", async () => {
  const { backfill } = await created();
  const input = "1583056800\n1583056800.007\n0000-00-00 00:00:00\nNULL\n";
  const { lines } = await backfill(input, "--unix-seconds", "--missing-time", "2015-01-01T00:00Z");
  expect(lines.map((line) => timeOf(line.split("\t")[1]))).toEqual([
    ...["2020-03-01T10:00:00.000Z", "2020-03-01T10:00:00.007Z"],
    ...["2015-01-01T00:00:00.000Z", "2015-01-01T00:00:00.000Z"],
  ]);
  expect((await backfill("1583056800000", "--unix-seconds")).code).toBe(2);
});

test("a format gives each row an ID of its time, with no store", async () => {
  const input = "at\n2020-03-01 10:00Z\n2020-03-01 10:00Z\n1999-01-01 00:00Z\n";
  const run = (...args) => hapax(["backfill", ...args, "--column", "at"], { input });
  const ids = (await run("uuidv7")).lines.slice(1).map((line) => line.split(",")[1]);
  expect(ids.map((id) => decode(id, "uuidv7").unixMs)).toEqual([1583056800000, 1583056800000, 915148800000]);
  expect(new Set(ids).size).toBe(3);
  expect((await run("typeid", "--prefix", "post")).lines[1]).toMatch(/,post_\w{26}$/);
  expect(await run("ksuid")).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("line 4") });
  expect((await run("nanoid")).stderr).toMatch(/or one of .*uuidv7/);
});

test("the row after the ten millionth is refused where it stands", async () => {
  const { stderr } = await hapax(["backfill", "uuidv7", "--missing-time", "2020-01-01T00:00Z"], {
    input: "\\N\n".repeat(10_000_100),
    nodeFlags: ["--max-old-space-size=512"],
  });
  expect(stderr).toMatch(/line 10000001: .*over 10,000,000 rows/);
}, 120_000);
