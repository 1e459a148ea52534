import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { mysqlMaxIdCounter, mysqlTicketCounter } from "../../src/stores/mysql.js";
import { redisCounter } from "../../src/stores/redis.js";
import { expectDistinct, failureOf } from "../support/calls.js";
import { describeUnless } from "../support/conformance.js";
import { failure, importing } from "../support/importing.js";
import { HOST } from "../support/servers/base.js";
import { connectAsRoot, MYSQL_ENGINES, startMysql } from "../support/servers/mysql.js";
import { REDIS_ENGINES, startRedis } from "../support/servers/redis.js";
import { OLD_SERVERS } from "./old-servers.js";

for (const engine of MYSQL_ENGINES) {
  describeUnless(engine.missing(), `hapax import from ${engine.name}`, () => {
    let server;
    let databases = 0;
    // MySQL takes a first login with a password only over TLS.
    const tls = engine.name === "MySQL" ? "?ssl-mode=REQUIRED" : "";
    beforeAll(async () => {
      server = await startMysql(engine);
      await server.query(`CREATE USER reader IDENTIFIED BY 'hunter2'; CREATE USER app`);
    });
    afterAll(() => server?.stop());

    /** A new database, which the command reads as a user who has only SELECT. */
    async function source(tables) {
      const name = `old${++databases}`;
      const connection = await connectAsRoot(server);
      onTestFinished(() => connection.destroy());
      const sql = async (text) => (await connection.query(text))[0];
      await sql(`CREATE DATABASE ${name}; USE ${name}; ${tables}; GRANT SELECT ON ${name}.* TO reader`);
      const as = (user) => `mysql://${user}@${HOST}:${server.port}/${name}${tls}`;
      return { sql, as, ...importing(as("reader:hunter2")) };
    }

    for (const [system, old] of Object.entries(OLD_SERVERS)) {
      test(`${system}: the first IDs are those that it would reserve next, above 2^53 too`, async () => {
        const { sql, apply, take } = await source(old.create("9007199254740993"));
        await old.reserve(sql);
        await apply(system);
        const next = await old.reserve(sql);
        expect(await take("orders", next.length)).toEqual(next.map(String));
      });

      test(`${system}: a sequence shares its table, is detached, and no ID repeats`, async () => {
        const { sql, as, apply, start, take } = await source(old.create(1));
        await sql(`GRANT SELECT, UPDATE ON ${old.table} TO app`);
        const counter = mysqlMaxIdCounter(as("app"), { convention: system, key: "orders" });
        const shared = (await start()).sequence("orders", { counter, order: "strict" });
        const [ours, theirs] = [[], []];
        async function issue() {
          for (let turn = 0; turn < 30; turn++) ours.push(...(await shared.take(5)));
        }
        async function serve() {
          for (let turn = 0; turn < 30 || ours.length < 150; turn++) theirs.push(...(await old.reserve(sql)));
        }
        await Promise.all([issue(), serve()]);
        await sql(`REVOKE UPDATE ON ${old.table} FROM app`);
        await apply("--detach", "orders");
        const detached = await take("orders", 200);
        // The process that still has the counter reads the definition again, and finds that it has changed.
        expect(await failureOf(shared.next())).toMatchObject({ code: "DEFINITION_MISMATCH" });
        expectDistinct([...ours, ...theirs, ...detached]);
        const next = await old.reserve(sql);
        expect(detached.slice(0, next.length)).toEqual(next.map(String));
      });
    }

    test("going back: the old server goes on past Hapax once its row is set to the next number", async () => {
      const { sql, apply, command, take } = await source(OLD_SERVERS.leaf.create(1));
      await apply("leaf");
      const ours = await take("orders", 50);
      const [{ next }] = JSON.parse((await command("status", "orders", "--json")).stdout).generators;
      await sql(`UPDATE leaf_alloc SET max_id = GREATEST(max_id, ${next}) WHERE biz_tag = 'orders'`);
      expectDistinct([...ours, ...(await OLD_SERVERS.leaf.reserve(sql))]);
    });

    test("Tinyid's stripe holds wherever max_id lies, and a row with no stripe is refused", async () => {
      const { apply, plan, take } = await source(`${OLD_SERVERS.tinyid.create(8)}, ('below', 7, 10, 3, 2, 1),
        ('above', 9, 10, 3, 2, 1), ('even', 0, 10, 2, 0, 1), ('none', 1, 10, 2, 2, 1)`);
      const { sequences } = await apply("tinyid", "ORDERS", "below", "above", "even");
      expect(sequences.map(({ name, start, step, next }) => `${name} ${start} ${step} ${next}`)).toEqual([
        "orders 2 3 11",
        "below 2 3 8",
        "above 2 3 11",
        "even 2 2 2",
      ]);
      expect(await take("even", 2)).toEqual(["2", "4"]);
      // One row under two names would be issued twice.
      const refused = await plan("tinyid", "none", "even", "EVEN");
      expect(refused.sequences.map(({ action }) => action)).toEqual(["refuse", "refuse", "refuse"]);
    });

    test("a max-id table holds the last number or the next, up to 2^64, and its names stay text", async () => {
      const { apply, plan, run, take } =
        await source(`CREATE TABLE \`a\`\`b\` (k VARCHAR(20), v BIGINT UNSIGNED, f FLOAT);
        INSERT INTO \`a\`\`b\` VALUES ('x'' OR ''1', 18446744073709551000, 1), ('y', 500, 1)`);
      const names = ["max-id", "--table", "a`b", "--key-column", "k", "--value-column"];
      await apply(...names, "v", "x' OR '1", "--rename", "x' OR '1=x");
      expect(await take("x")).toEqual(["18446744073709551001"]);
      expect((await plan(...names, "v", "y", "--holds", "next")).sequences).toMatchObject([{ next: "500" }]);
      expect(await run(...names, "f")).toMatchObject(failure(2, "is float"));
      expect(await run(...names, "g")).toMatchObject(failure(2, "Check the names"));
    });

    test("auto-increment is read live, past rows that were deleted or rolled back", async () => {
      const { sql, apply, plan, take } = await source(`CREATE TABLE orders (id BIGINT AUTO_INCREMENT PRIMARY KEY);
        CREATE TABLE fresh LIKE orders; CREATE TABLE plain (id INT); INSERT INTO plain VALUES (40);
        INSERT INTO orders VALUES (); ANALYZE TABLE orders; SHOW TABLE STATUS;
        INSERT INTO orders VALUES (9007199254740992); DELETE FROM orders; BEGIN; INSERT INTO orders VALUES (); ROLLBACK`);
      await apply("auto-increment", "orders", "fresh");
      const [, [{ id }]] = await sql("INSERT INTO orders VALUES (); SELECT id FROM orders");
      expect([id, await take("orders"), await take("fresh")]).toEqual(["9007199254740994", [id], ["1"]]);
      expect((await plan("auto-increment", "plain")).sequences[0].problem).toContain("no AUTO_INCREMENT");
      expect((await plan("largest-key", "plain", "--margin", "100")).sequences).toMatchObject([{ next: "141" }]);
    });

    test("a column's limit becomes the max", async () => {
      const types = {
        TINYINT: "127",
        "SMALLINT UNSIGNED": "65535",
        "MEDIUMINT(4)": "8388607",
        "INT ZEROFILL": "4294967295",
      };
      const tables = Object.keys(types).map((type, index) => `CREATE TABLE t${index} (id ${type} AUTO_INCREMENT KEY)`);
      const { plan } = await source(tables.join(";"));
      const { sequences } = await plan("auto-increment", ...tables.map((_, index) => `t${index}`));
      expect(sequences.map(({ max }) => max)).toEqual(Object.values(types));
    });

    test("a ticket server that was stopped with read_only is detached in its stripe", async () => {
      const set = (increment, offset) => `auto_increment_increment = ${increment}, auto_increment_offset = ${offset}`;
      onTestFinished(() => server.query(`SET GLOBAL ${set(1, 1)}, read_only = 0`));
      await server.query(`SET GLOBAL ${set(5, 3)}`);
      const { sql, as, apply, start, take } = await source(`CREATE TABLE Tickets64
        (id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY, stub CHAR(1) UNIQUE); INSERT INTO Tickets64 (stub) VALUES ('a')`);
      const application = await start();
      await application.sequence("photos", { counter: mysqlTicketCounter(as("root")) }).next();
      await application.close();
      await sql("SET GLOBAL read_only = 1");
      const { warnings } = await apply("auto-increment", "Tickets64", "--detach", "photos");
      expect(warnings).toEqual([expect.stringContaining("read-only")]);
      const draw = async () => String((await sql("REPLACE INTO Tickets64 (stub) VALUES ('a')")).insertId);
      expect(await take("photos", 2)).toEqual([await draw(), await draw()]);
    });

    test("a wrong password and a missing right are STORE_DENIED, and no password is shown", async () => {
      const { as, run } = await source(OLD_SERVERS.leaf.create(1));
      for (const user of ["reader:hunter3", "app"]) {
        const outcome = await run("leaf", "--source", as(user));
        expect(outcome).toMatchObject(failure(3, "STORE_DENIED"));
        expect(outcome.stderr).not.toContain("hunter");
      }
    });
  });
}

for (const engine of REDIS_ENGINES) {
  describeUnless(engine.missing(), `hapax import from ${engine.name}`, () => {
    let server;
    let url;
    beforeAll(async () => {
      server = await startRedis(engine);
      await server.send("ACL", "SETUSER", "reader", "on", ">hunter2", "~*", "+get");
      url = server.url.replace("//", "//reader:hunter2@");
    });
    afterAll(() => server?.stop());

    test("the first ID is what INCR would give, and GET is all that it needs", async () => {
      const { apply, plan, take } = importing(url);
      await server.send("MSET", "next:order", "9007199254740992", "word", "12 ");
      await apply("redis", "next:order", "--rename", "next:order=orders");
      await server.send("INCR", "next:order");
      expect(await take("orders")).toEqual([await server.send("GET", "next:order")]);
      const { code, sequences } = await plan("redis", "word", "absent");
      expect([code, sequences.map(({ problem }) => problem).join()]).toEqual([
        2,
        expect.stringMatching(/whole.*not exist/),
      ]);
    });

    test("a striped key is detached in its stripe", async () => {
      const { apply, run, start, take } = importing(url);
      await server.send("SET", "striped", "100");
      const application = await start();
      const counter = redisCounter(server.url, { key: "striped", increment: 4, offset: 3 });
      expect(await application.sequence("striped", { counter, order: "strict" }).next()).toBe("103");
      await application.close();
      expect(await run("redis", "--detach", "striped")).toMatchObject(failure(2, "3 mod 4"));
      await apply("redis", "--detach", "striped", "--increment", "4", "--offset", "3");
      expect(await take("striped", 2)).toEqual(["107", "111"]);
    });

    test("a server that can forget is read, with a warning", async () => {
      onTestFinished(() => server.send("CONFIG", "SET", "appendfsync", "always"));
      await server.send("SET", "lossy", "5");
      const { plan } = importing(server.url);
      expect((await plan("redis", "lossy")).warnings).toEqual([]);
      await server.send("CONFIG", "SET", "appendfsync", "no");
      expect(await plan("redis", "lossy", "--margin", "10")).toMatchObject({
        sequences: [{ next: "16" }],
        warnings: [expect.stringContaining("--margin")],
      });
    });
  });
}
