// Text that is not an ID, but holds one or several.
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { decode, inspect } from "../../src/formats/index.js";
import { inspectWith } from "../../src/formats/inspect.js";
import { subjectNamed } from "../../src/formats/inspection/subject.js";

const ULID = "01ARZ3NDEKTSV4RRFFQ69G5FAV";
const UUID = "018f3c5e-7a10-7b2c-9d4e-5f60718293a4";
const TWEET = "1445078208190291968";
const TIKTOK = "6857015244913495297";
const NANOID = "q7Rk-2xWm_9ZbT0cLfH4e";

const as = (format, text) => inspectWith(text, { as: subjectNamed(format) });
const idsOf = (readings) => [...new Set(readings.map(({ id }) => id))];
const summaryOf = ([{ id, format, time, confidence }]) => [id, format, time?.toISOString(), confidence];
const refusal = (message) => expect.objectContaining({ code: "INVALID_ID", message: expect.stringMatching(message) });

beforeAll(() => void vi.useFakeTimers({ now: Date.UTC(2026, 11, 25), toFake: ["Date"] }));
afterAll(() => void vi.useRealTimers());

describe("a link tells the format", () => {
  test.each([
    ["https://x.com/someone/status/#?s=20", TWEET, "twitter", "2021-10-04T17:27:47.744Z"],
    ["see <mobile.twitter.com/a/status/#/photo/1>.", TWEET, "twitter", "2021-10-04T17:27:47.744Z"],
    ["/out?to=https%3a%2f%2fx.com%2Fa%2Fstatus%2F#", TWEET, "twitter", "2021-10-04T17:27:47.744Z"],
    ['{"url":"https:\\/\\/X.com\\/a\\/status\\/#"}', TWEET, "twitter", "2021-10-04T17:27:47.744Z"],
    ["https://discord.com/channels/@me/#", TWEET, "discord", "2025-12-01T15:44:53.087Z"],
    ["https://www.tiktok.com/@a.b/video/#?lang=en", TIKTOK, "tiktok", "2020-08-04T06:41:13.000Z"],
    ["urn:li:ugcPost:#", "7402746945318146049", "linkedin", "2025-12-05T16:33:28.151Z"],
    [
      "https://www.linkedin.com/posts/a_b-activity-#-EGae",
      "7402746946853253120",
      "linkedin",
      "2025-12-05T16:33:28.517Z",
    ],
  ])("%s", (text, id, format, time) => {
    const pasted = text.replace("#", id);
    expect(summaryOf(inspect(pasted))).toEqual([id, format, time, "likely"]);
    expect(as(format, pasted)).toMatchObject([{ id, ...decode(id, format), doubts: [] }]);
  });

  test.each(["https://netflix.com/a/#", "https://x.com.example.org/#", "https://x.com/a #", "#"])(
    "%s does not",
    (text) => expect(inspect(text.replace("#", TWEET)).map(({ confidence }) => confidence)).not.toContain("likely"),
  );

  test.each([
    ["guild_id=#", TWEET, "discord"],
    ['{"leaf_id": "#"}', TWEET, "leaf"],
    ["linkedinId: #", TIKTOK, "linkedin"],
    ["https://social.example/@ann/#", "112540000000012345", "mastodon"],
    ["#", TIKTOK, "tiktok"],
  ])("%s only puts a guess first", (text, id, format) => {
    expect(inspect(text.replace("#", id))[0]).toMatchObject({ id, format, confidence: "guess" });
  });
});

test("Instagram's IDs with an owner, and the shortcodes of private posts", () => {
  const [post, shortcode] = ["1245771331041990029", "CP-a7Bx_9tJ"];
  const secret = `${shortcode}${"Zq3_Lw-".repeat(4)}`;
  const time = decode(shortcode, "instagram").time;
  for (const read of [inspect, (text) => as("instagram", text)]) {
    const [first] = read(`${post}_12345678`);
    expect([first.id, first.format, first.time.toISOString().slice(0, 10)]).toEqual([post, "instagram", "2016-05-08"]);
    for (const code of [shortcode, secret]) {
      for (const text of [code, `https://www.instagram.com/p/${code}/?igsh=MWx2`, `instagram.com/ann/reel/${code}`]) {
        expect(read(text), text).toMatchObject([{ id: code, format: "instagram", time }]);
      }
    }
  }
});

test.each([
  ["https://x.com/search?q=#", "guess"],
  ["https://x.com/intent/post?url=https%3A%2F%2Fshop.example%2Forders%2F#", "guess"],
  ["https://x.com/intent/like?lang=en&tweet_id=#", "likely"],
])("a link does not vouch for all that its query carries: %s", (text, confidence) => {
  expect(inspect(text.replace("#", TWEET))[0]).toMatchObject({ id: TWEET, confidence });
});

test.each(["\\u001b", "\\x1b", "\\033", "^["])("a colour code that a log spells with %s is passed over", (mark) => {
  expect(idsOf(inspect(`{"msg":"${mark}[1;32m${ULID}${mark}[0m"}`))).toEqual([ULID]);
});

test.each([
  [
    String.raw`Binary(b'\xf9\xed\xbc\xd0\xba\xfd\xacH\x88\x16\xc5\x8a5\xba\xf3\x15', 3)`,
    "d0bcedf9-fdba-48ac-8816-c58a35baf315",
  ],
  [String.raw`{'_id': Binary(b'\n\r\t\\\'"@)\x80%2F\\n;}', 4)}`, "0a0d095c-2722-4029-8025-32465c6e3b7d"],
  [String.raw`Binary(b"'\x00\x00\x00\x00\x00@\x00\x80abcdefg", 4)`, "27000000-0000-4000-8061-626364656667"],
])("PyMongo's %s", (text, uuid) => {
  expect(inspect(text)[0].fields.uuid).toBe(uuid);
});

test("a Buffer as Node prints it is read as its hex", () => {
  const hex = UUID.replaceAll("-", "");
  expect(inspect(`{ id: <Buffer${hex.replace(/../g, " $&")}> }`)).toMatchObject([{ id: hex, format: "uuid" }]);
});

test("a public ID is said to need its key", () => {
  expect(() => inspect("ord_1jy956npgyfjzxsh1")).toThrow(refusal(/public ID.*its key/));
});

describe("a UUID as MongoDB prints it", () => {
  const [base64, hex] = ["+e280Lr9rEiIFsWKNbrzFQ==", "f9edbcd0bafdac488816c58a35baf315"];
  const forms = (subtype, bytes) => [
    `BinData(${subtype}, "${bytes}")`,
    `{ _id: Binary.createFromBase64('${bytes}', ${subtype}), n: 4 }`,
    `{"$binary": {"base64": "${bytes}", "subType": "0${subtype}"}}`,
    `{"$binary": {"subType": "0${subtype}", "base64": "${bytes}"}}`,
    `{ "$binary" : "${bytes}", "$type" : "0${subtype}" }`,
    `BinData(${subtype},${bytes})`,
    `HexData(${subtype}, "${Buffer.from(bytes, "base64").toString("hex")}")`,
    `Binary(Buffer.from("${Buffer.from(bytes, "base64").toString("hex")}", "hex"), ${subtype})`,
  ];

  test.each([...forms(3, base64), base64, `LUUID("${hex.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-")}")`])(
    "%s",
    (text) => {
      const fields = { byteOrder: "guid", uuid: "d0bcedf9-fdba-48ac-8816-c58a35baf315" };
      expect(inspect(text)).toMatchObject([{ fields, confidence: "guess" }]);
    },
  );

  test("subtype 3 gives every plausible order, and subtype 4 the standard one", () => {
    const bytes = Buffer.from("0011223344554647889900aabbccddee", "hex").toString("base64");
    const uuid = "00112233-4455-4647-8899-00aabbccddee";
    for (const text of forms(3, bytes)) {
      expect(
        inspect(text).map(({ fields }) => fields.byteOrder),
        text,
      ).toEqual(expect.arrayContaining(["rfc", "guid"]));
    }
    for (const text of forms(4, bytes)) {
      expect(inspect(text), text).toMatchObject([{ fields: { uuid, version: 4 }, confidence: "likely" }]);
      expect(as("uuidv4", text), text).toMatchObject([{ fields: { version: 4 }, doubts: [] }]);
    }
  });
});

describe("a key, a sentence or an escape around an ID", () => {
  const PLACES = ["order_id=#", "#.", '#"', "'#", '\\"#\\"', '{\\"id\\":\\"#\\"}', "ID: #)", "/a/#?b=1", "id => #"];

  test.each([
    ["ulid", ULID],
    ["ulid", "7ZZZZZZZZZZZZZZZZZZZZZZZZZ"],
    ["uuid", UUID],
    ["uuid", UUID.replaceAll("-", "")],
    ["nanoid", NANOID],
    ["cuid2", "k3v9x0qj7m2hd8wz5ta1rc6e"],
    ["twitter", TWEET],
    ["tiktok", TIKTOK],
  ])("%s %s", (format, id) => {
    for (const text of PLACES.map((place) => place.replace("#", id))) {
      expect(inspect(text), text).toEqual(inspect(id));
      expect(as(format, text), text).toEqual(as(format, id));
      expect(() => decode(text, format), text).toThrow(refusal(/is not/));
    }
  });

  test("a refusal is about the value, and shows no password", () => {
    expect(() => inspect("postgres://app:hunter2@db/shop")).toThrow(refusal(/^(?!.*hunter2).*@db/));
    expect(() => inspect(`id: -${TWEET}`)).toThrow(refusal(/is not an ID/));
    expect(() => inspect("order_id=1.23457E+18")).toThrow(refusal(/digits were lost/));
    expect(() => inspect(`${TWEET}.0,Ann`)).toThrow(refusal(/digits were lost/));
    expect(() => inspect("order_id=1234570000000000000")).toThrow(refusal(/digits were lost/));
    expect(() => as("ulid", `id=${ULID}0`)).toThrow(refusal(/^"01A.* give 26/));
  });
});

describe("several IDs", () => {
  test("each ID of a long line is read once, and nothing else is", () => {
    const noise =
      "GET /checkout 200 took=1500ms ts=1766650110123456789 traceId=4bf92f3577b34da6a3ce929d0e0e4736 agent=Mozilla/5.0 Content-Security-Policy ".repeat(
        4,
      );
    const line = `1766650110123 ${noise} order=${ULID} ${noise} ${TWEET} session_id=${NANOID} req-${UUID} again ${ULID}`;
    expect(line.length).toBeGreaterThan(700);
    expect(inspect(line)).toEqual([ULID, TWEET, NANOID, UUID].flatMap((id) => inspect(id)));
    expect(idsOf(as("uuidv7", line))).toEqual([UUID]);
  });

  test.each([" ", "\n", "\r\n", ", ", "\t", ";", '","'])("a list with %j between its IDs", (separator) => {
    const ids = [NANOID, "1800000000123456789", ULID, UUID.replaceAll("-", "")];
    expect(idsOf(inspect(ids.join(separator)))).toEqual(ids);
  });

  test("a column from a database's shell", () => {
    const ids = [TWEET, "1800000000123456789", NANOID];
    expect(idsOf(inspect(`  name\n------\n ${ids.join("\n ")}\n(3 rows)`))).toEqual(ids);
    expect(idsOf(inspect(ids.map((id) => `| ann | ${id} | 5 |`).join("\r\n")))).toEqual(ids);
  });

  test("a text of the greatest length is read, whatever it repeats", () => {
    for (const piece of ["a_", "1 ", "x.com/", "binary'", '"', "%2", `${TWEET} `]) {
      expect(inspect(`${piece.repeat(16_300 / piece.length)} ${ULID}`).at(-1).id, piece).toBe(ULID);
    }
  });

  test("an ID is not lost in a name that passes for a NanoID", () => {
    expect(inspect("traceId_0FZ3K7M2QK9T4")[0]).toMatchObject({ format: "tsid", id: "0FZ3K7M2QK9T4" });
  });
});

test("an ID from before its service had snowflakes holds no time", () => {
  const readings = [
    ...["https://twitter.com/a/status/13179370605", "x.com/jack/status/20", "tweet_id=13179370605"].map(inspect),
    ...["twitter", "mastodon"].map((format) => as(format, "13179370605")),
    as("twitter", "https://twitter.com/a/status/13179370605"),
  ];
  for (const [reading, ...others] of readings) {
    expect([reading.time, reading.doubts, others]).toEqual([undefined, [expect.stringMatching(/holds no time/)], []]);
  }
  expect(() => inspect("13179370605")).toThrow(refusal(/holds no time/));
});

test("Cassandra's bounds give their time, as a guess, and no MAC address", () => {
  for (const end of ["7f7f-7f7f7f7f7f7f", "8080-808080808080"]) {
    const readings = inspect(`ebffae7f-4cf6-11eb-${end}`);
    expect(summaryOf(readings).slice(1)).toEqual(["uuid", "2021-01-02T12:34:56.999Z", "guess"]);
    expect(readings).toMatchObject([{ fields: { bound: expect.stringMatching(/Cassandra/) }, reveals: [] }]);
  }
});

describe("P10", () => {
  test.each([
    "101 102 103 104 105 106",
    "504 102 733 104 215 106",
    "101,102,103,104,105,106",
    "99 100 101 102 103 104",
    "175\t928\t847\t299\t117\t063",
    "10 11 12 13 14 15 16 17",
  ])("%j is not joined into one ID", (text) => {
    for (const read of [inspect, (each) => as("twitter", each)]) expect(() => read(text)).toThrow(refusal(/a list/));
  });

  test.each([",", " ", "\u202f"])("thousands with %j between them still are", (separator) => {
    expect(inspect(["175", "928", "847", "299", "117", "063"].join(separator))[0].format).toBe("discord");
  });

  test.each([
    ["1766650110123", /milliseconds, 2025-12-25T08:08:30.123Z/],
    ['"created_at": 1766650110,', /seconds, 2025-12-25T08:08:30.000Z/],
  ])("%s is known as a time", (text, message) => expect(() => inspect(text)).toThrow(refusal(message)));
});

test.each([
  ["int63", TWEET, /in the future/],
  ["int63", `paid ${TWEET} today`, /in the future/],
  ["tiktok", "12345678901234", /before there were/],
  ["discord", "1001", /plain count/],
  ["discord", `https://x.com/a/status/${TWEET}`, /link .* twitter/],
])("read as %s, %s is doubted", (format, text, doubt) => {
  expect(as(format, text)).toMatchObject([{ doubts: [expect.stringMatching(doubt)] }]);
});
