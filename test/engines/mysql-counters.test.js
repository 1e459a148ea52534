import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { mysqlMaxIdCounter, mysqlTicketCounter } from "../../src/stores/mysql.js";
import { closing, expectDistinct, failureOf, refusal, reserve, settingsOf, soon } from "../support/calls.js";
import { describeUnless } from "../support/conformance.js";
import { startProxy } from "../support/proxy.js";
import { HOST, waitFor } from "../support/servers/base.js";
import { connectAsRoot, createTickets, MYSQL_ENGINES, startMysql } from "../support/servers/mysql.js";

for (const engine of MYSQL_ENGINES) {
  describeUnless(engine.missing(), `counters on ${engine.name}`, () => {
    let server;
    let url;
    beforeAll(async () => {
      // Outside strict mode an overflow stores the largest value in silence.
      server = await startMysql(engine, { "sql-mode": "" });
      await server.query("CREATE DATABASE app");
      url = `${server.url}/app`;
    });
    afterAll(() => server?.stop());

    /** Runs another program's `draw` on its own connection, for as long as Hapax takes for 2 x 40 blocks. */
    async function expectNoOverlap(createCounter, draw) {
      const other = await connectAsRoot(server);
      onTestFinished(() => other.destroy());
      const [ours, theirs] = [[], []];
      const hasDrawnBetween = () => theirs.some((number) => BigInt(number) > ours[0]);
      let running = 2;
      async function reserveMany(counter) {
        try {
          for (let block = 0; block < 40; block++) {
            // A program that reads and then compares can lose every race, so Hapax waits halfway until it has won one.
            if (block === 20) await waitFor("a draw between Hapax's blocks", hasDrawnBetween);
            ours.push(...(await reserve(counter, 1 + block)));
          }
        } finally {
          running--;
        }
      }
      async function drawMany() {
        while (running > 0) theirs.push(...(await draw(async (sql) => (await other.query(sql))[0])));
      }
      await Promise.all([reserveMany(createCounter()), reserveMany(createCounter()), drawMany()]);
      expect(ours).toHaveLength(40 * 41);
      expectDistinct([...ours, ...theirs]);
      return ours;
    }

    async function expectRightsSuffice(user, createCounter) {
      await server.query(`CREATE USER ${user}@'${HOST}'; DROP USER IF EXISTS ''@localhost`);
      const createOwn = () => closing(createCounter(`mysql://${user}@${HOST}:${server.port}/app`));
      const error = await failureOf(createOwn().open(soon()));
      expect(error.code).toBe("STORE_DENIED");
      await server.query(/run: (.*;)/.exec(error.message)[1]);
      expect(await reserve(createOwn(), 3)).toHaveLength(3);
    }

    describe("a ticket table", () => {
      const counterOf = (table, options) => closing(mysqlTicketCounter(url, { table, ...options }));
      const ticket = async (table) => (await server.query(`REPLACE INTO app.${table} (stub) VALUES ('a')`)).insertId;

      test("a block of any size is one reservation, and it holds after SIGKILL", async () => {
        await createTickets(server, "app.Tickets64", 100);
        const blocks = await closing(mysqlTicketCounter(url)).reserve(1_000_000, soon());
        expect(blocks).toEqual([{ first: 101n, count: 1_000_000, step: 1n }]);
        await server.restart();
        expect(await ticket("Tickets64")).toBeGreaterThan(1_000_100);
      });

      test("it follows the server's increment and offset, beside a plain REPLACE user", async () => {
        await server.query("SET GLOBAL auto_increment_increment = 3, GLOBAL auto_increment_offset = 2");
        onTestFinished(() => server.query("SET GLOBAL auto_increment_increment = 1, GLOBAL auto_increment_offset = 1"));
        await createTickets(server, "app.shared");
        const draw = async (run) => [(await run("REPLACE INTO app.shared (stub) VALUES ('a')")).insertId];
        const ours = await expectNoOverlap(() => counterOf("shared"), draw);
        expect(ours.filter((number) => number % 3n !== 2n)).toEqual([]);
      });

      test("it is exact above 2^53 and 2^63, and ends with its column", async () => {
        await createTickets(server, "app.big", 2n ** 63n);
        expect(await reserve(counterOf("big"), 2)).toEqual([2n ** 63n + 1n, 2n ** 63n + 2n]);
        await createTickets(server, "app.small", 250, "TINYINT UNSIGNED");
        const counter = counterOf("small");
        expect(await reserve(counter, 100)).toEqual([251n, 252n, 253n, 254n]);
        await expect(reserve(counter, 1)).rejects.toMatchObject({ code: "EXHAUSTED" });
      });

      test("a missing table or row is never started from zero", async () => {
        await expect(counterOf("none").open(soon())).rejects.toMatchObject(refusal("STORE_CORRUPT", "app.none"));
        await createTickets(server, "app.emptied");
        const counter = counterOf("emptied");
        await reserve(counter, 5);
        await server.query("TRUNCATE app.emptied");
        await expect(reserve(counter, 5)).rejects.toMatchObject(refusal("STORE_CORRUPT", "has no row"));
        expect(await server.query("SELECT * FROM app.emptied")).toEqual([]);
      });

      test("MyISAM is refused, and so is a column that does not count", async () => {
        await createTickets(server, "app.old");
        await server.query("ALTER TABLE app.old ENGINE = MyISAM");
        await expect(counterOf("old").open(soon())).rejects.toMatchObject(refusal("STORE_NOT_DURABLE", "MyISAM"));
        const accepting = counterOf("old", { acceptRisk: true });
        expect(settingsOf((await accepting.open(soon())).findings)).toContain("ENGINE");
        expect(await reserve(accepting, 2)).toEqual([2n, 3n]);
        expect(await ticket("old")).toBe(4);
        await expect(counterOf("old", { idColumn: "stub" }).open(soon())).rejects.toThrow("AUTO_INCREMENT");
      });

      test("a process that goes silent with the lock holds the others up only briefly", async () => {
        await createTickets(server, "app.frozen");
        const proxy = await startProxy(server.port);
        const blocker = await connectAsRoot(server);
        onTestFinished(() => proxy.stop());
        const counter = closing(mysqlTicketCounter(`mysql://root@${HOST}:${proxy.port}/app`, { table: "frozen" }));
        await counter.open(soon());
        await blocker.query("LOCK TABLES app.frozen READ");
        const failure = failureOf(counter.reserve(5, soon()));
        const processes = () => server.query("SHOW PROCESSLIST");
        await waitFor("the lock request", async () => (await processes()).some(({ Info }) => Info?.startsWith("LOCK")));
        proxy.goSilent();
        blocker.destroy();
        expect(await ticket("frozen")).toBe(2);
        proxy.cut();
        await failure;
      });

      test("a user gets by with the SQL that the refusal gives", async () => {
        await createTickets(server, "app.least");
        await expectRightsSuffice("tickets", (own) => mysqlTicketCounter(own, { table: "least" }));
      });
    });

    describe("a max-id table", () => {
      const counterOf = (options) => closing(mysqlMaxIdCounter(url, options));
      const range = (from, count) => Array.from({ length: count }, (_, n) => BigInt(from) + BigInt(n));
      async function tableWith(table, type, rows) {
        await server.query(
          `CREATE TABLE app.${table} (k VARCHAR(20), v ${type}); INSERT INTO app.${table} VALUES ${rows}`,
        );
        return { table, keyColumn: "k", valueColumn: "v", key: "a" };
      }

      test("names and keys stay text", async () => {
        const names = { table: "t`; DROP ?", keyColumn: "select", valueColumn: "a.b 'é`", key: "x' OR '1'='1\\😀" };
        await server.query(
          "CREATE TABLE app.`t``; DROP ?` (`select` VARCHAR(40) CHARSET utf8mb4 PRIMARY KEY, `a.b 'é``` BIGINT)",
        );
        const key = `_utf8mb4 X'${Buffer.from(names.key).toString("hex")}'`;
        await server.query(`INSERT INTO app.\`t\`\`; DROP ?\` VALUES (${key}, 10), ('other', 500)`);
        expect(await reserve(counterOf(names), 2)).toEqual([11n, 12n]);
        expect(await reserve(counterOf({ ...names, key: "other", holds: "next" }), 2)).toEqual([500n, 501n]);
      });

      test("beside Leaf", async () => {
        await server.query(`CREATE TABLE app.leaf_alloc (biz_tag VARCHAR(128) PRIMARY KEY, max_id BIGINT DEFAULT 1, step INT);
          INSERT INTO app.leaf_alloc (biz_tag, step) VALUES ('orders', 5)`);
        const createCounter = () => counterOf({ convention: "leaf", key: "orders" });
        expect(await reserve(createCounter(), 2)).toEqual([1n, 2n]);
        await expectNoOverlap(createCounter, async (run) => {
          const [, , [row]] = await run(`BEGIN; UPDATE app.leaf_alloc SET max_id = max_id + step;
            SELECT max_id, step FROM app.leaf_alloc; COMMIT`);
          return range(row.max_id - row.step, row.step);
        });
      });

      test("beside CosId", async () => {
        await server.query(`CREATE TABLE app.cosid (name VARCHAR(100) PRIMARY KEY, last_max_id BIGINT UNSIGNED,
          last_fetch_time BIGINT UNSIGNED); INSERT INTO app.cosid VALUES ('ns.orders', 0, 0)`);
        const createCounter = () => counterOf({ convention: "cosid", key: "ns.orders" });
        expect(await reserve(createCounter(), 2)).toEqual([1n, 2n]);
        await expectNoOverlap(createCounter, async (run) => {
          const [, , [row]] = await run(`BEGIN; UPDATE app.cosid SET last_max_id = last_max_id + 5;
            SELECT last_max_id FROM app.cosid; COMMIT`);
          return range(row.last_max_id - 4, 5);
        });
      });

      test("beside Tinyid, with its delta, remainder and version", async () => {
        await server.query(`CREATE TABLE app.tiny_id_info (biz_type VARCHAR(63) UNIQUE, max_id BIGINT, step INT,
          delta INT, remainder INT, version BIGINT); INSERT INTO app.tiny_id_info VALUES ('odd', 1, 10, 2, 1, 1)`);
        const createCounter = () => counterOf({ convention: "tinyid", key: "odd" });
        expect(await reserve(createCounter(), 2)).toEqual([3n, 5n]);
        expect(await server.query("SELECT max_id, version FROM app.tiny_id_info")).toEqual([
          { max_id: "5", version: "2" },
        ]);
        const ours = await expectNoOverlap(createCounter, async (run) => {
          const [{ max_id, version }] = await run("SELECT * FROM app.tiny_id_info");
          const { affectedRows } =
            await run(`UPDATE app.tiny_id_info SET max_id = ${max_id} + step, version = version + 1
            WHERE max_id = ${max_id} AND version = ${version}`);
          return affectedRows ? range(Number(max_id) + 1, 10).filter((number) => number % 2n === 1n) : [];
        });
        expect(ours.filter((number) => number % 2n !== 1n)).toEqual([]);
      });

      test.each([
        ["INT", 2n ** 31n - 1n],
        ["DECIMAL(18)", 10n ** 18n - 1n],
        ["BIGINT", 2n ** 63n - 1n],
        ["BIGINT UNSIGNED", 2n ** 64n - 1n],
      ])("%s is exact up to its last number, and then exhausted", async (type, last) => {
        const counter = counterOf(await tableWith(`end${last}`, type, `('a', ${last - 3n})`));
        expect(await reserve(counter, 100)).toEqual(range(last - 2n, 3));
        await expect(reserve(counter, 100)).rejects.toMatchObject({ code: "EXHAUSTED" });
      });

      test.each([
        ["No rows", "BIGINT", "('b', 1)"],
        ["2 rows", "BIGINT", "('a', 1), ('a', 9)"],
        ["v is null", "BIGINT", "('a', NULL)"],
        ['v is "-5"', "BIGINT", "('a', -5)"],
      ])("refuses with %s", async (text, type, rows) => {
        const counter = counterOf(await tableWith(text.replace(/\W/g, "_").replace(/^/, "t"), type, rows));
        await expect(counter.open(soon())).rejects.toMatchObject(refusal("STORE_CORRUPT", text));
        await expect(reserve(counter, 10)).rejects.toMatchObject(refusal("STORE_CORRUPT", text));
      });

      test("a column that would round is refused", async () => {
        const counter = counterOf(await tableWith("inexact", "DOUBLE", "('a', 1)"));
        await expect(reserve(counter, 1)).rejects.toMatchObject(refusal("INVALID_OPTION", "is double"));
      });

      test("a user gets by with the SQL that the refusal gives", async () => {
        const options = await tableWith("granted", "BIGINT", "('a', 1)");
        await expectRightsSuffice("counting", (own) => mysqlMaxIdCounter(own, options));
      });
    });
  });
}
