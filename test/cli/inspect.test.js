import { createHash } from "node:crypto";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { describe, expect, test } from "vitest";
import { COMMAND, hapax, outcomeOf, startHapax } from "../support/command.js";
import { compose } from "../support/snowflakes.js";

const UUID = "018f3c5e-7a10-7b2c-9d4e-5f60718293a4";
const UUID_TIME = new Date(0x018f3c5e7a10).toISOString();
const ULID = "01HXY5WYGGF3C7M2QK9T4V6B8D";
const TWEET = String(compose("twitter", Date.UTC(2012, 9, 1), { datacenter: 1, worker: 9, sequence: 3 }));
const HOSTILE = "\x1b]0;title\x07\x1b[2J\x9b31m\x08\u202e\x7f";
const RAW_CONTROL = /(?![\n\t])[\p{Cc}\p{Cf}]/u;

async function json(args, options) {
  const outcome = await hapax(["inspect", "--json", ...args], options);
  return { ...outcome, rows: outcome.lines.map((line) => JSON.parse(line)) };
}

describe("the view", () => {
  test("draws the bit fields, and says what the ID gives away", async () => {
    const { code, stdout, stderr } = await hapax(["inspect", "--format", "twitter", TWEET]);
    expect([code, stderr]).toEqual([0, ""]);
    expect(stdout).toBe(`${TWEET}
  twitter
  ┌─────────────┬────────────┬────────┬──────────┐
  │ time        │ datacenter │ worker │ sequence │
  │ 41 bits     │ 5 bits     │ 5 bits │ 12 bits  │
  │ 60214625343 │ 1          │ 9      │ 3        │
  └─────────────┴────────────┴────────┴──────────┘
  time        2012-10-01T00:00:00.000Z (1349049600000)
  fields      datacenter 1, worker 9, sequence 3
  gives away  the time it was made, to the millisecond
              where it was made: datacenter 1, worker 9
              perhaps a count: its sequence hints at how busy its maker was

`);
  });

  test("the boxes of every format add up to its width", async () => {
    const widths = {
      [UUID]: 128,
      "c2a3d7f0-1e4b-11ef-9a5c-0242ac120002": 128,
      "1ef1e4bc-2a3d-67f0-9a5c-0242ac120002": 128,
      "9b1deb4d3b7d4bad9bdd123456789012": 128,
      [ULID]: 128,
      user_01hxy5wyggfcp9tkjzc1rr54x4: 128,
      "65a1b2c3d4e5f60718293a4b": 96,
      cmgr5gukspr0e6197950: 96,
      "2fGq1XbT8uZ0mRw5HcN2yLfE9aB": 160,
      "0FZ3K7M2QK9T4": 64,
    };
    const { lines } = await hapax(["inspect", ...Object.keys(widths)]);
    lines.push(...(await hapax(["inspect", "--format", "uniqueid", "800000000000a019"])).lines);
    const sum = (line) => line.match(/\d+/g).reduce((total, bits) => total + Number(bits), 0);
    expect(lines.filter((line) => line.includes(" bits ")).map(sum)).toEqual([...Object.values(widths), 64]);
  });

  test("a number's readings are listed as guesses", async () => {
    const { stdout } = await hapax(["inspect", TWEET]);
    expect(stdout).toMatch(/These are guesses/);
    for (const row of [/twitter +2012-/, /cruftflake +2013-/, /discord +2016-/]) expect(stdout).toMatch(row);
  });

  test("says why a reading is doubtful", async () => {
    const { stdout } = await hapax(["inspect", "1766650110123456789", "7ZZZZZZZZZZZZZZZZZZZZZZZZZ"]);
    expect(stdout).toMatch(/in Unix nanoseconds it is 2025-12-25.*ulid \(a guess\).*its time is not plausible/s);
  });
});

describe("--json", () => {
  test("prints one line for each input, readings or an error", async () => {
    const { code, rows } = await json([UUID, "nonsense"]);
    const fields = expect.objectContaining({ version: 7 });
    const words = { id: UUID, confidence: "likely", reveals: [expect.stringContaining("time")], doubts: [] };
    expect(rows).toEqual([
      { input: UUID, readings: [{ format: "uuid", time: UUID_TIME, unixMs: Date.parse(UUID_TIME), fields, ...words }] },
      { input: "nonsense", error: { code: "INVALID_ID", message: expect.stringContaining('"nonsense"') } },
    ]);
    expect(code).toBe(1);
  });

  test("2^53 + 1 is read exactly", async () => {
    const { rows } = await json(["--format", "int63", "9007199254740993"]);
    expect(rows[0].readings).toMatchObject([{ fields: { worker: 0, sequence: 1 } }]);
  });

  test("reads a layout of one's own, and a preset with another epoch", async () => {
    const layout = { layout: "time:30,worker:4,sequence:6", epoch: "2024-01-01", tickMs: 1000 };
    const id = String(compose(layout, Date.UTC(2024, 0, 2), { worker: 5, sequence: 6 }));
    const own = await json(["--layout", layout.layout, "--epoch", "2024-01-01", "--tick-ms", "1000", id]);
    expect(own.rows[0].readings).toMatchObject([
      { time: "2024-01-02T00:00:00.000Z", fields: { worker: 5, sequence: 6 } },
    ]);
    const moved = await json(["--format", "flakeid", "--epoch", "1356048000000", "285124269753503744"]);
    expect(moved.rows[0].readings).toMatchObject([{ time: "2015-02-15T19:02:03.262Z" }]);
  });
});

describe("standard input", () => {
  test.each([
    ["CRLF, a byte-order mark and empty lines", Buffer.from(`\ufeff"${UUID}",\r\n\r\n  ${ULID} \r\n`)],
    ["UTF-16", Buffer.from(`\ufeff{${UUID.toUpperCase()}}\r\n${ULID}`, "utf16le")],
  ])("%s read as clean IDs do", async (_, input) => {
    const [clean, saved] = await Promise.all([json([UUID, ULID]), json([], { input })]);
    const readingsOf = ({ rows }) => rows.map(({ readings }) => readings.map(({ id, ...reading }) => reading));
    expect(readingsOf(saved)).toEqual(readingsOf(clean));
    expect([saved.code, saved.stderr]).toEqual([0, ""]);
  });

  test("a header and a mangled ID are reported by line, and the rest is read", async () => {
    const { code, rows, stderr } = await json([], { input: `id\n${UUID}\n\n1.23457E+18\n${ULID}\n` });
    expect(rows.map(({ readings, error }) => readings?.[0].format ?? error.message)).toEqual([
      expect.stringMatching(/^line 1: "id"/),
      "uuid",
      expect.stringMatching(/^line 4: .*digits were lost/),
      "ulid",
    ]);
    expect(stderr).toMatch(/^hapax: line 1: .*\nhapax: line 4: .*\n$/);
    expect(code).toBe(1);
  });

  test("an ID that a spreadsheet may have rounded is read, with one warning", async () => {
    const { code, rows, stderr } = await json([], { input: "1541815603606030000\n1541815603606040000\n" });
    expect([code, rows.length]).toEqual([0, 2]);
    expect(stderr).toMatch(/^hapax: line 1: .*spreadsheet.*\n$/);
    expect((await json([TWEET, "262364012345675000"])).stderr).toBe("");
  });

  test("a line past the limit is refused, and the next is read", async () => {
    expect(await hapax(["inspect"], { input: `${"a".repeat(16_385)}\n${UUID}\n` })).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(UUID_TIME),
      stderr: expect.stringContaining("the limit is 16384 characters"),
    });
  });

  test.each([[[]], [["--json"]], [["--scan"]], [["--scan", "--json"]], [["--format", "ulid"]]])(
    "with %j, no control character comes out raw",
    async (args) => {
      const input = `${HOSTILE} ${UUID}\n\u202e${ULID}\x0b\n"\x0c${ULID}"\n${HOSTILE.repeat(1000)}\n`;
      const { stdout, stderr } = await hapax(["inspect", ...args], { input });
      expect(stdout).toContain(ULID);
      expect(stdout + stderr).not.toMatch(RAW_CONTROL);
    },
  );

  test("it ends quietly when its reader goes", async () => {
    const child = startHapax(["inspect"]);
    child.stdin.on("error", () => {}).write(`${UUID}\n`.repeat(20_000));
    child.stdout.once("data", () => child.stdout.destroy());
    expect(await outcomeOf(child)).toMatchObject({ code: 0, stderr: "" });
  });
});

describe("--scan", () => {
  const input = `start\t1766650110123\n\nreq=${UUID} user_id=${TWEET}\n`;

  test("keeps every line, and annotates those with IDs", async () => {
    const { code, lines } = await hapax(["inspect", "--scan"], { input });
    expect(lines).toEqual([
      "start\t1766650110123",
      "",
      expect.stringMatching(
        `^req=${UUID} user_id=${TWEET}  # ${UUID}: uuid v7, ${UUID_TIME}; ${TWEET}: perhaps .* guesses\\)$`,
      ),
    ]);
    expect(code).toBe(0);
  });

  test("with --json, prints one line for each ID found", async () => {
    const [{ rows }, plain] = await Promise.all([json(["--scan"], { input }), json([UUID, TWEET])]);
    expect(rows.map(({ input, line }) => [input, line])).toEqual([
      [UUID, 3],
      [TWEET, 3],
    ]);
    expect(rows[0].readings).toEqual(plain.rows[0].readings);
  });

  test("with a format, finds only that", async () => {
    expect((await json(["--scan", "--format", "twitter"], { input })).rows).toMatchObject([
      { input: TWEET, readings: [{ format: "twitter" }] },
    ]);
  });

  test("answers a line before the next one comes", async () => {
    const child = startHapax(["inspect", "--scan"]);
    child.stdin.write(`${UUID}\n`);
    expect(String(await once(child.stdout, "data"))).toContain(UUID_TIME);
  });

  test("a log four times the size of the heap passes through", async () => {
    const child = startHapax(["inspect", "--scan"], { nodeFlags: ["--max-old-space-size=24"] });
    const block = `${"GET /orders 200 in 12 ms from the cache ".repeat(25)}${UUID}\n`.repeat(1000);
    const chunks = Array(100).fill(block);
    let lines = 0;
    child.stdout.on("data", (chunk) => {
      lines += String(chunk).split("\n").length - 1;
    });
    const [[code]] = await Promise.all([once(child, "close"), pipeline(Readable.from(chunks), child.stdin)]);
    expect([code, lines]).toEqual([0, 100_000]);
  });

  /** The output is too large to keep, so it is hashed. */
  async function scanned(input, flags, heapMb, pattern) {
    const child = startHapax(["inspect", "--scan", ...flags], { nodeFlags: [`--max-old-space-size=${heapMb}`] });
    const closed = once(child, "close");
    child.stdin.on("error", () => {}).end(input);
    const hash = createHash("sha256");
    let count = 0;
    for await (const line of createInterface({ input: child.stdout })) {
      for (const [found] of line.replace(/"line":\d+/, "").matchAll(pattern)) {
        hash.update(found);
        count++;
      }
    }
    return { code: (await closed)[0], count, hash: hash.digest("hex") };
  }

  test("one line of 52,000 IDs gives what one a line does, in a small heap", { timeout: 120_000 }, async () => {
    const ids = Array.from({ length: 52_000 }, (_, index) => 175928847299117063n + (BigInt(index) << 22n));
    const run = (separator) => scanned(`/${ids.join(`${separator}/`)}`, ["--json"], 48, /.+/g);
    const [joined, apart] = await Promise.all([run(" "), run("\n")]);
    expect(joined).toEqual({ ...apart, code: 0, count: 52_000 });
  });

  test.each([",", " ", "|", "\0", "😀"])("a line of any length, with %j between IDs, loses none", async (separator) => {
    const ids = Array.from({ length: 30_000 }, (_, index) => UUID.slice(0, -5) + String(index).padStart(5, "0"));
    const hash = createHash("sha256")
      .update(ids.map((id) => `${id}: uuid`).join(""))
      .digest("hex");
    expect(await scanned(ids.join(separator), [], 48, /[\da-f-]{36}: uuid/g)).toEqual({ code: 0, count: 30_000, hash });
  });
});

test.each([
  [["--format", "twiter", "1"], /Did you mean "twitter"/],
  [["--format", "ulid", "--epoch", "0", ULID], /does not apply/],
  [["--format", "twitter", "--layout", "leaf", "1"], /cannot be used with/],
  [["--layout", "time:41", "1"], /a field named sequence/],
  [["--epoch", "01/02/2024", "1"], /with its offset/],
  [["--scan", COMMAND], /put < before its name/],
])("%j is a usage error", async (args, message) => {
  expect(await hapax(["inspect", ...args])).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringMatching(message),
  });
});
