import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { stripes } from "../../src/index.js";
import { postgresMaxIdCounter, postgresSequenceCounter } from "../../src/stores/postgres.js";
import { failureOf } from "../support/calls.js";
import { hapax } from "../support/command.js";
import { describeUnless } from "../support/conformance.js";
import { APPLY, failure, importing } from "../support/importing.js";
import { freePort, HOST } from "../support/servers/base.js";
import { postgresMissing, query, startPostgres } from "../support/servers/postgres.js";

describe("its flags", () => {
  const closedServer = async (scheme) => `${scheme}://reader:hunter2@${HOST}:${await freePort()}/0`;

  test.each([
    [[], "Name the system"],
    [["leef"], 'Did you mean "leaf"'],
    [["leaf", "--apply"], "add --source-stopped"],
    [["leaf", "--holds", "last"], '--holds is "last": leave it out'],
    [["max-id", "--table", "t"], "needs --key-column, --value-column"],
    [["auto-increment"], "Name at least one table"],
    [["sequence", "s"], "give a postgres:// URL"],
    [["leaf", "--margin", "1e6"], '--margin is "1e6"'],
    [["leaf", "--increment", "2", "--offset", "3"], 'offset is "3"'],
    [["leaf", "--offset", "2"], "--offset needs --increment"],
    [["leaf", "--source", "jdbc:mysql://db/leaf?password=hunter2&socketFactory=x"], "does not read"],
    [["leaf", "a", "b", "--detach", "a"], "at most one key"],
    [["--detach", "absent"], "UNKNOWN_GENERATOR"],
    [["mysql://reader:hunter2@db/leaf"], "Give the URL with --source"],
    [["leaf", "--source", "mysql://reader:hunter2#@db/leaf"], "The source URL is"],
    [["leaf", "--source", ""], "HAPAX_SOURCE"],
  ])("%j is refused before it connects", async (args, text) => {
    const outcome = await importing(await closedServer("mysql")).run(...args);
    expect(outcome).toMatchObject({ ...failure(2, text), stdout: "" });
    expect(outcome.stderr).not.toContain("hunter2");
  });

  test("it takes the store's witness and acknowledged findings as flags", async () => {
    const { run } = importing(await closedServer("mysql"));
    expect(await run("leaf", "--acknowledge", "clock")).toMatchObject(failure(3, `mysql://${HOST}`));
    expect(await run("leaf", "--witness", "")).toMatchObject(failure(2, "--witness is empty"));
  });

  test.each([
    ["mysql", "leaf"],
    ["postgres", "sequence"],
    ["redis", "redis"],
  ])("a %s source that is down is named, without its password", async (scheme, system) => {
    const outcome = await hapax(["import", system, "orders", "--source", await closedServer(scheme)]);
    expect(outcome).toMatchObject(failure(3, `${scheme}://${HOST}`));
    expect(outcome.stderr).not.toContain("hunter2");
  });
});

describeUnless(postgresMissing(), "from PostgreSQL", () => {
  let server;
  beforeAll(async () => {
    server = await startPostgres();
    await server.query(`CREATE ROLE reader LOGIN PASSWORD 'hunter2' IN ROLE pg_read_all_data;
      ALTER ROLE reader SET default_transaction_read_only = on; CREATE ROLE nobody LOGIN PASSWORD 'hunter2'`);
  });
  afterAll(() => server?.stop());

  /** A new database, which the command reads as a role that cannot write. */
  async function source(sql, { isStore = false } = {}) {
    const url = await server.createDatabase();
    await query(url, sql);
    const as = (role) => url.replace("postgres@", `${role}:hunter2@`);
    return { url, as, sql: (text) => query(url, text), ...importing(as("reader"), isStore ? url : undefined) };
  }
  const leaf = (rows) =>
    `CREATE TABLE leaf_alloc (biz_tag text, max_id numeric); INSERT INTO leaf_alloc VALUES ${rows}`;
  const actionsOf = ({ sequences }) => Object.fromEntries(sequences.map(({ key, action }) => [key, action]));

  test("the plan writes nothing, and --apply raises without pinning a start", async () => {
    const { run, command, start, url } = await source(leaf("('orders', 2001), ('users', 9007199254740993)"));
    const shown = await run("leaf");
    expect(shown).toMatchObject(failure(0, "Nothing was written"));
    expect(shown.lines).toEqual([
      `From ${url.replace("postgres@", "")}`,
      expect.stringMatching(/^To {3}sqlite:.*hapax\.db$/),
      "",
      "KEY     SEQUENCE  ACTION  NOW  NEXT              STEP",
      "orders  orders    create  -    2001              1",
      "users   users     create  -    9007199254740993  1",
    ]);
    expect(await command("status")).toMatchObject(failure(3, "does not exist"));
    expect(await run("leaf", ...APPLY)).toMatchObject({ ...failure(0, "Done: 2 sequences"), lines: shown.lines });
    const application = await start();
    expect(await application.sequence("orders", { start: 1 }).next()).toBe("2001");
    expect(await application.sequence("users").next()).toBe("9007199254740993");
  });

  test("it only raises, and warns of blocks in hand", async () => {
    const { apply, start, take, sql } = await source(leaf("('orders', 100), ('users', 100)"));
    expect((await apply("leaf")).warnings).toEqual([]);
    const holder = await start();
    expect(await holder.sequence("orders").next()).toBe("100");
    await take("users", 500);
    await sql("UPDATE leaf_alloc SET max_id = CASE biz_tag WHEN 'orders' THEN 90000 ELSE 200 END");
    const again = await apply("leaf");
    expect(actionsOf(again)).toEqual({ orders: "raise", users: "keep" });
    expect(again.warnings).toEqual([expect.stringMatching(/"orders", "users"\. Running processes keep the numbers/)]);
    await holder.close();
    expect(await take("orders")).toEqual(["90000"]);
    expect(BigInt((await take("users"))[0])).toBeGreaterThanOrEqual(600n);
  });

  test.each(["sequence/b", "def/b"])("a run that fails at %s leaves no name that counts from 1", async (key) => {
    const { run, apply, take, sql } = await source(leaf("('a', 100), ('b', 200)"), { isStore: true });
    await run("leaf");
    await sql(`ALTER TABLE hapax.records ADD CONSTRAINT fault CHECK (key <> '${key}')`);
    expect((await run("leaf", ...APPLY)).code).toBe(3);
    expect(await take("a")).toEqual(["100"]);
    expect(await failureOf(take("b"))).toMatchObject({ code: "UNKNOWN_GENERATOR" });
    await sql("ALTER TABLE hapax.records DROP CONSTRAINT fault");
    await apply("leaf");
    expect(await take("b")).toEqual(["200"]);
    expect(BigInt((await take("a"))[0])).toBeGreaterThan(100n);
  });

  test("a source that moves stops it, before or after it writes", async () => {
    const { run, plan, command, sql } = await source(
      "CREATE VIEW leaf_alloc AS SELECT 'a' AS biz_tag, (extract(epoch FROM now()) * 1000)::bigint AS max_id",
      { isStore: true },
    );
    expect(await run("leaf", ...APPLY)).toMatchObject(failure(1, 'moved, at "a". Nothing was written'));
    expect((await command("status", "a")).code).toBe(2);
    await sql("CREATE VIEW cosid AS SELECT 'b' AS name, count(*) AS last_max_id FROM hapax.records");
    expect(await plan("cosid", ...APPLY)).toMatchObject({ code: 1, applied: true, moved: ["b"] });
  });

  test("one key that cannot be imported stops them all, until it is renamed or left out", async () => {
    const bad = "('ulid', 5), ('a b', 6), (E'x\\033[2J', 7), ('snowflake', 8), ('void', NULL), ('two', 1), ('two', 2)";
    const { run, plan, apply, take, command } = await source(leaf(`('good', 4), ('small', 100), ${bad}`));
    await command("create", "sequence", "small", "--max", "99");
    const report = await plan("leaf", ...APPLY);
    expect(report).toMatchObject({ code: 2, applied: false });
    expect(Object.fromEntries(report.sequences.map(({ key, problem }) => [key, problem]))).toEqual({
      good: undefined,
      small: expect.stringContaining("past its max of 99"),
      ulid: expect.stringMatching(/reserved.*--rename/),
      "a b": expect.stringMatching(/letters, digits.*--rename/),
      "x\u001b[2J": expect.stringContaining("--rename"),
      snowflake: expect.stringContaining("as a snowflake generator"),
      void: expect.stringContaining("max_id is null"),
      two: expect.stringContaining("More than one key"),
    });
    expect(await failureOf(take("good"))).toMatchObject({ code: "UNKNOWN_GENERATOR" });
    const shown = await run("leaf");
    expect(shown.stdout + shown.stderr).not.toContain("\u001b");
    expect(await run("leaf", "two", "it's")).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/Several.*No row/s),
    });
    expect(await run("leaf", "good", "--rename", "god=x")).toMatchObject(failure(2, 'Did you mean "good"'));
    await apply("leaf", "ulid", "a b", "--rename", "ulid=ulids", "--rename", "a b=a-b");
    expect([await take("ulids"), await take("a-b")]).toEqual([["5"], ["6"]]);
  });

  test("names that differ only in case stay apart, with a warning", async () => {
    const { apply, command, take } = await source(leaf("('a', 10), ('A', 20), ('b', 30)"));
    await command("create", "sequence", "B");
    const { warnings } = await apply("leaf");
    expect(warnings).toEqual([expect.stringContaining('"A", "a"'), expect.stringContaining('"b", "B"')]);
    expect([await take("a"), await take("A")]).toEqual([["10"], ["20"]]);
  });

  test("a sequence that exists must keep within the source's stripe", async () => {
    const { plan, apply, command, take } = await source("CREATE SEQUENCE odd INCREMENT 2 START 101");
    await command("create", "sequence", "even", "--start", "2", "--step", "2");
    await command("create", "sequence", "tens", "--start", "7", "--step", "10");
    for (const name of ["sequence", "even"]) {
      const { code, sequences } = await plan("sequence", "odd", "--rename", `odd=${name}`);
      expect([code, sequences[0].problem]).toEqual([2, expect.stringContaining("counts 1, 3, ...")]);
    }
    await apply("sequence", "odd", "--rename", "odd=tens");
    expect(await take("tens", 2)).toEqual(["107", "117"]);
    await apply("sequence", "odd", "--increment", "1");
    expect(await take("odd", 2)).toEqual(["101", "102"]);
  });

  test("the first IDs are those that nextval would give next", async () => {
    const { apply, take, sql } = await source(`CREATE SEQUENCE fresh START 500; CREATE SEQUENCE used; 
      CREATE SEQUENCE cached CACHE 20; CREATE SEQUENCE wide INCREMENT 50 START 7; CREATE SEQUENCE "Big""One";
      SELECT nextval('used'), nextval('cached'), nextval('wide'), setval('"Big""One"', 9007199254740992)`);
    const names = ["fresh", "used", "cached", "wide"];
    await apply("sequence", ...names, 'Big"One', "--rename", 'Big"One=big');
    for (const name of names) {
      const drawn = await sql(`SELECT nextval('${name}') FROM generate_series(1, 2)`);
      expect(await take(name, 2)).toEqual(drawn.map(({ nextval }) => nextval));
    }
    expect(await take("big")).toEqual(["9007199254740993"]);
  });

  test("a sequence that cycles or falls, a missing one and a missing right are refused", async () => {
    const { run, plan, as } = await source(`CREATE SEQUENCE round CYCLE; CREATE SEQUENCE down INCREMENT -1;
      CREATE SEQUENCE fine; CREATE TABLE plain ()`);
    const { sequences } = await plan("sequence", "round", "down", "plain");
    expect(sequences.map(({ problem }) => problem).join()).toMatch(/CYCLE.*increment is -1.*not a sequence/);
    expect(await run("sequence", "Fine")).toMatchObject(failure(2, "whose case counts"));
    const denied = await run("sequence", "fine", "--source", as("nobody"));
    expect(denied).toMatchObject(failure(3, "STORE_DENIED"));
    expect(denied.stderr).not.toContain("hunter2");
  });

  test("an identity column goes on past its sequence and past its rows", async () => {
    const { apply, plan, take } = await source(`CREATE SCHEMA shop;
      CREATE TABLE shop.emptied (gone int, id bigint GENERATED ALWAYS AS IDENTITY); ALTER TABLE shop.emptied DROP gone;
      INSERT INTO shop.emptied SELECT FROM generate_series(1, 5); DELETE FROM shop.emptied;
      CREATE TABLE shop.loaded ("Id" serial); INSERT INTO shop.loaded VALUES (70); CREATE TABLE plain (id int)`);
    await apply("auto-increment", "emptied", "loaded", "--schema", "shop");
    expect([await take("emptied"), await take("loaded")]).toEqual([["6"], ["71"]]);
    expect(actionsOf(await plan("auto-increment", "plain"))).toEqual({ plain: "refuse" });
  });

  test("a sequence goes on past the rows of every column that it fills", async () => {
    const { apply, take } = await source(`CREATE TABLE orders (id serial); INSERT INTO orders VALUES (500);
      SELECT setval('orders_id_seq', 2); CREATE SEQUENCE common INCREMENT 2; CREATE SCHEMA "Other";
      CREATE TABLE near (id bigint DEFAULT nextval('common'), label text DEFAULT nextval('common'));
      CREATE TABLE "Other".far ("Id" bigint DEFAULT nextval('common'), scaled bigint DEFAULT nextval('common') << 20);
      INSERT INTO near VALUES (40, 'x'); INSERT INTO "Other".far VALUES (71, 9000)`);
    await apply("sequence", "orders_id_seq", "common");
    expect([await take("orders_id_seq"), await take("common", 2)]).toEqual([["501"], ["73", "75"]]);
  });

  test("the source's limit becomes the max, and doctor sees it coming", async () => {
    const { apply, plan, command, take } = await source(`CREATE TABLE orders (id serial);
      INSERT INTO orders VALUES (2147483646); CREATE SEQUENCE capped MAXVALUE 9999; CREATE SEQUENCE wide;
      CREATE SEQUENCE filling; CREATE TABLE filled (id smallint DEFAULT nextval('filling'));
      CREATE DOMAIN digits AS numeric(8, 2); CREATE TABLE keyed (id digits);
      CREATE TABLE leaf_alloc AS SELECT 'a' AS biz_tag, 5 AS max_id`);
    const limits = async (...args) => (await plan(...args)).sequences.map(({ max }) => max);
    expect(await limits("sequence", "capped", "filling", "wide")).toEqual(["9999", "32767", String(2n ** 63n - 1n)]);
    expect(await limits("largest-key", "keyed", "--margin", "1")).toEqual(["999999"]);
    expect(await limits("leaf")).toEqual(["2147483647"]);
    await apply("auto-increment", "orders");
    expect((await command("doctor")).stdout).toMatch(/orders.*(run|left)/);
    expect(await take("orders")).toEqual(["2147483647"]);
    expect(await failureOf(take("orders"))).toMatchObject({ code: "EXHAUSTED" });
  });

  test("a spent source is refused, unless the sequence was made with a higher max", async () => {
    const { apply, plan, command, take } = await source("CREATE TABLE spent AS SELECT 32767::smallint AS id");
    const args = ["largest-key", "spent", "--margin", "0"];
    expect((await plan(...args)).sequences[0].problem).toMatch(/source's limit of 32767.*create the sequence/);
    await command("create", "sequence", "spent");
    expect((await apply(...args)).warnings).toEqual([expect.stringMatching(/past the source's limit.*"spent"/)]);
    expect(await take("spent")).toEqual(["32768"]);
  });

  test("a largest key needs a margin, an integer column and every row", async () => {
    const { run, apply, take } = await source(`CREATE DOMAIN number AS bigint; CREATE TABLE empty (id int);
      CREATE TABLE orders (id number, code text); INSERT INTO orders VALUES (9, '9'), (10, '10');
      CREATE TABLE hidden AS TABLE orders; ALTER TABLE hidden ENABLE ROW LEVEL SECURITY`);
    expect(await run("largest-key", "orders")).toMatchObject(failure(2, "Give --margin"));
    expect(await run("largest-key", "orders", "--key-column", "code", "--margin", "5")).toMatchObject(
      failure(2, "is text"),
    );
    expect(await run("largest-key", "hidden", "--margin", "5")).toMatchObject(failure(3, "row-level security"));
    await apply("largest-key", "orders", "empty", "--margin", "1000");
    expect([await take("orders"), await take("empty")]).toEqual([["1011"], ["1001"]]);
  });

  test("a standby is refused", async ({ onTestFinished }) => {
    const standby = await startPostgres({ standbyOf: server });
    onTestFinished(() => standby.stop());
    expect(await importing(standby.url).run("sequence", "any")).toMatchObject(failure(2, "is a standby"));
  });

  describe("--detach", () => {
    test("takes only the pinned counter, and an import leaves that row alone", async () => {
      const { run, plan, apply, start, take, url, sql } = await source(`${leaf("('orders', 100), ('users', 7)")};
        CREATE TABLE copy AS TABLE leaf_alloc`);
      const counter = () => postgresMaxIdCounter(url, { convention: "leaf", key: "orders" });
      const sharing = (await start()).sequence("shop", { counter: counter(), order: "strict", max: 5000 });
      expect(await sharing.next()).toBe("100");
      for (const args of [["leaf", "orders", "--table", "copy"], ["leaf", "users"], ["cosid", "orders"], []]) {
        expect(await run(...args, "--detach", "shop", ...APPLY)).toMatchObject(failure(2, "where biz_tag = orders"));
      }
      expect(actionsOf(await plan("leaf", "users", "--rename", "users=shop"))).toEqual({ users: "refuse" });
      expect(actionsOf(await apply("leaf", "--rename", "orders=shop"))).toEqual({ orders: "shared", users: "create" });
      expect(actionsOf(await plan("leaf", "orders", "--detach", "shop"))).toEqual({ orders: "detach" });
      expect(await failureOf(take("shop"))).toMatchObject({ code: "DEFINITION_MISMATCH" });

      await apply("leaf", "orders", "--detach", "shop");
      const [{ max_id }] = await sql("SELECT max_id FROM leaf_alloc WHERE biz_tag = 'orders'");
      expect(await (await start()).sequence("shop", { order: "strict", max: 5000 }).next()).toBe(max_id);
      const stale = (await start()).sequence("shop", { counter: counter() });
      expect(await failureOf(stale.next())).toMatchObject({ code: "DEFINITION_MISMATCH" });
      expect(actionsOf(await apply("leaf", "orders", "--detach", "shop"))).toEqual({ orders: "keep" });
      expect(await run("--detach", "shop")).toMatchObject(failure(2, "already takes its numbers from the store"));
    });

    test("goes on in one of several stripes", async () => {
      const { run, apply, start, take, url, sql } = await source(
        "CREATE SEQUENCE odd INCREMENT 2 START 1001; CREATE SEQUENCE even INCREMENT 2 START 2",
      );
      const counter = stripes(["odd", "even"].map((sequence) => postgresSequenceCounter(url, { sequence })));
      const application = await start();
      await application.sequence("orders", { counter }).next();
      await application.close();
      expect((await run("sequence", "even", "--increment", "1", "--detach", "orders")).code).toBe(2);
      await apply("sequence", "even", "--detach", "orders");
      const drawn = await sql("SELECT nextval('even') FROM generate_series(1, 2)");
      expect(await take("orders", 2)).toEqual(drawn.map(({ nextval }) => nextval));
    });
  });
});
