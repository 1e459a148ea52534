// The column types that docs/reference/formats.md recommends, in a database whose default collation is linguistic.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { decode, ksuid } from "../../src/formats/index.js";
import { statelessGenerator } from "../../src/formats/table.js";
import { TIME_ORDERED_FORMATS } from "../support/formats.js";
import { postgresMissing, query, startPostgres } from "../support/servers/postgres.js";

const missing = postgresMissing();

describe.skipIf(missing)(missing ?? "PostgreSQL with an ICU collation", () => {
  let server;
  let url;
  beforeAll(async () => {
    server = await startPostgres();
    url = await server.createDatabase("LOCALE_PROVIDER icu ICU_LOCALE 'en-US'");
  });
  afterAll(() => server?.stop());

  async function sortInColumn(type, ids) {
    const rows = await query(
      url,
      `CREATE TEMPORARY TABLE items (id ${type} PRIMARY KEY);
       INSERT INTO items VALUES ('${ids.toReversed().join("'), ('")}');
       SELECT id FROM items ORDER BY id`,
    );
    return rows.map((row) => row.id);
  }

  test("KSUIDs keep their time order under the documented collation, and lose it under the default", async () => {
    const [earlier, later] = ["2SZ", "2Sa"].map((start) =>
      ksuid({ time: decode(start.padEnd(27, "V"), "ksuid").time }),
    );
    expect([earlier.slice(0, 3), later.slice(0, 3)]).toEqual(["2SZ", "2Sa"]);
    expect(await sortInColumn('text COLLATE "C"', [earlier, later])).toEqual([earlier, later]);
    expect(await sortInColumn("text", [earlier, later])).toEqual([later, earlier]);
  });

  const made = Object.keys(TIME_ORDERED_FORMATS).filter((format) => statelessGenerator(format));
  test.each(made)("%s keeps its time order in the documented column", async (format) => {
    const { firstMs, lastMs } = TIME_ORDERED_FORMATS[format].time;
    const stepMs = Math.floor((lastMs - firstMs) / 200);
    const ids = Array.from({ length: 200 }, (_, step) =>
      statelessGenerator(format, { time: firstMs + step * stepMs })(),
    );
    expect(await sortInColumn(format.startsWith("uuid") ? "uuid" : 'text COLLATE "C"', ids)).toEqual(ids);
  });
});
