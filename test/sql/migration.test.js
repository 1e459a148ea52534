import { describe, expect, test } from "vitest";
import { raise } from "../../src/admin/raise.js";
import { retire } from "../../src/admin/retire.js";
import { split } from "../../src/admin/split.js";
import { status } from "../../src/admin/status.js";
import { compareCopies, removeWitness, syncWitness } from "../../src/admin/witness.js";
import { snowflakeMigration } from "../../src/sql/migration.js";
import { literal } from "../../src/sql/text.js";
import { postgresStore } from "../../src/stores/postgres.js";
import { hapax } from "../support/command.js";
import { describeUnless } from "../support/conformance.js";
import { waitFor } from "../support/servers/base.js";
import { postgresMissing } from "../support/servers/postgres.js";
import { EPOCH_MS, timeOf, useDatabases, workerOf } from "./support.js";

describe("hapax sql snowflake", () => {
  test("prints the same SQL each time, and opens no store", async () => {
    const args = ["sql", "snowflake", "a.b", "--function", "ab", "--layout", "twitter", "--field", "datacenter=3"];
    const { code, stdout, stderr } = await hapax([...args, "--prefix", "p"], { env: { HAPAX_STORE: "no such URL" } });
    const options = { function: "ab", layout: "twitter", fields: { datacenter: "3" }, prefix: "p" };
    expect({ code, stdout, stderr }).toEqual({ code: 0, stdout: await snowflakeMigration("a.b", options), stderr: "" });
    expect(stdout).not.toMatch(/[?%]/);
  });

  test("prints nothing when the store's URL has a prefix and the SQL would have none", async () => {
    const { code, stdout, stderr } = await hapax(["sql", "snowflake", "app"], {
      env: { HAPAX_STORE: "postgres://db/shop?prefix=a" },
    });
    expect([code, stdout, stderr]).toEqual([2, "", expect.stringMatching(/another ID space. Add --prefix/)]);
  });

  test.for([
    ["Orders", {}, /"Orders" cannot name a SQL function. Add --function/],
    ["a".repeat(55), {}, /Add --function/],
    ["a'; DROP TABLE users; --", { function: "a" }, /The name/],
    ["app", { function: "a();--" }, /--function/],
    ["app", { prefix: "$hapax$" }, /prefix/],
    ["app", { layout: "discord" }, /64 bits, and a bigint holds 63/],
    ["app", { epoch: "2200-01-01" }, /before the epoch/],
    ["app", { fields: { region: "1" } }, /no extra field/],
    ["app", { layout: "time:41,worker:4,sequence:10,shard:8", perCall: ["shard"] }, /takes no fields/],
    ["snowflake", { layout: "int53" }, /already defined/],
    ["uuidv7", {}, /reserved/],
  ])("refuses %s with %j", async ([name, options, message]) => {
    await expect(snowflakeMigration(name, options)).rejects.toThrow(message);
  });

  test("no text can end its quotes", () => {
    expect(literal("it's")).toBe("'it''s'");
    for (const text of ["$next$", "a\\", "a\n"]) expect(() => literal(text)).toThrow(TypeError);
  });
});

describeUnless(postgresMissing(), "the migration", () => {
  const database = useDatabases();
  const allRecords = (db) => db.rows("SELECT * FROM hapax.records ORDER BY key");

  test("pins the name in an empty database, and the library joins it there", async () => {
    const db = await database();
    await db.migrate();
    expect(workerOf(await db.next())).toBe(1023);
    expect(workerOf(await db.hapax({ autoCreate: false }).snowflake("app").next())).toBe(0);
    const [{ held }] = (await status(db.registry().records)).generators;
    expect(held.at(-1)).toMatchObject({ worker: 1023, holder: "the database: hapax.app_next()" });
    expect(await db.record(`worker/app/${1023 << 12}`)).toMatchObject({ format: 1, ceiling: String(2 ** 41 - 1) });
  });

  test("a second run changes nothing, and neither do several at once", async () => {
    const db = await database();
    const sql = await snowflakeMigration("app");
    await Promise.all([1, 2, 3, 4].map(async () => (await db.another()).query(sql)));
    const [records, id] = [await allRecords(db), await db.next()];
    expect(records).toHaveLength(3);
    await db.migrate();
    expect(await allRecords(db)).toEqual(records);
    expect(await db.next()).toBeGreaterThan(id);
  });

  test("rolls back with the transaction of a migration tool", async () => {
    const db = await database();
    await db.query(`BEGIN; ${await snowflakeMigration("app")} SELECT hapax.app_next(); ROLLBACK`);
    expect(await db.value("SELECT to_regnamespace('hapax')")).toBe(null);
  });

  test("fails on another definition, and takes a preset and its fields as one", async () => {
    const db = await database();
    await db.hapax().snowflake("app", { layout: "int53" }).ready();
    await db.hapax().code("orders", { length: 6 }).next();
    const before = await db.record("def/app");
    for (const options of [{}, { layout: "int53", epoch: "2024-01-01" }, { layout: "int53", tickMs: 1 }])
      await expect(db.migrate("app", options)).rejects.toThrow(/already defined as .*int53.*DEFINITION_MISMATCH/);
    await expect(db.migrate("orders")).rejects.toThrow(/defined as "code", not .*DEFINITION_MISMATCH/);
    await db.migrate("app", { layout: "time:38,worker:7,sequence:8", tickMs: 10 });
    expect(await db.record("def/app")).toEqual(before);
  });

  test("refuses a record or an option of a later release", async () => {
    const db = await database();
    await db.migrate();
    const { definition } = await db.record("def/app");
    await db.write("def/app", { format: 2, definition: { ...definition, later: true } });
    await expect(db.migrate()).rejects.toThrow(/DEFINITION_MISMATCH/);
    await db.write("def/app", { format: 4, definition });
    await expect(db.migrate()).rejects.toThrow(/STORE_TOO_NEW/);
    await expect(db.next()).rejects.toThrow(/STORE_TOO_NEW/);
  });

  test("adopts or widens the workers, takes the highest free one, and never narrows them", async () => {
    const db = await database();
    await db.hapax().snowflake("app", { workers: "4-5" }).ready();
    await db.migrate();
    expect(workerOf(await db.next())).toBe(5);
    await expect(db.migrate("app", { function: "b" })).rejects.toThrow(/NO_FREE_WORKER/);
    await expect(db.migrate("app", { function: "b", workers: "5-9" })).rejects.toThrow(/can only grow/);
    await db.migrate("app", { function: "b", workers: "2-5" });
    expect(workerOf(await db.next("b"))).toBe(3);
    expect(workerOf(await db.hapax().snowflake("app", { workers: "2-5" }).next())).toBe(2);
  });

  test("starts above the floor, and above its worker's old ceiling", async () => {
    const db = await database();
    const floorMs = Date.now() + 3_600_000;
    await db.registry().create("snowflake", "app", {});
    await raise(db.registry(), "app", { to: floorMs });
    await db.migrate();
    expect(timeOf(await db.next())).toBe(floorMs + 1);

    // The sequences alone must keep it there, since the clock may step back.
    const ceiling = Date.now() - EPOCH_MS - 1;
    await db.write(`worker/old/${1023 << 12}`, { ceiling: String(ceiling), holder: "" });
    await db.migrate("old");
    expect(Number(await db.value("SELECT last_value >> 12 FROM hapax.old_shift"))).toBeGreaterThan(ceiling);
    expect(await db.record(`worker/old/${1023 << 12}`)).toMatchObject({ revision: 8 });
  });

  test("keeps to its prefix, with a name that is no identifier", async () => {
    const db = await database();
    await db.migrate("a--b:c.d", { prefix: "eu_1", function: "app" });
    expect((await allRecords(db)).map(({ key }) => key.split("/")[0])).toEqual(["@eu_1", "@eu_1", "@eu_1"]);
    await retire(db.registry({ prefix: "eu_1" }).records, "a--b:c.d");
    await expect(db.next()).rejects.toThrow(/"a--b:c.d" has been retired/);
  });

  test("leaves alone the functions of another name, prefix or field, and objects that are not its own", async () => {
    const db = await database();
    const twitter = (datacenter) => ({ layout: "twitter", fields: { datacenter } });
    await db.migrate("app", twitter("3"));
    await db.query("CREATE SEQUENCE hapax.mine_counter");
    const records = await allRecords(db);
    await expect(db.migrate("other", { function: "app" })).rejects.toThrow(/belongs to another name/);
    await expect(db.migrate("app", { prefix: "p" })).rejects.toThrow(/belongs to another name or prefix/);
    await expect(db.migrate("app", twitter("4"))).rejects.toThrow(/other values of --field/);
    await expect(db.migrate("mine")).rejects.toThrow(/is in the way/);
    expect(await allRecords(db)).toEqual(records);
  });

  test.for([
    ["dropped", "DROP SEQUENCE hapax.app_counter, hapax.app_shift", 1022],
    ["unset, as a copy of the schema leaves them", "ALTER SEQUENCE hapax.app_shift RESTART", 1022],
    ["there, and the records gone", "TRUNCATE hapax.records", 1022],
  ])("with the sequences %s, the function fails until a run takes a worker anew", async ([, sql, worker]) => {
    const db = await database();
    await db.migrate();
    await db.next();
    await db.query(sql);
    await expect(db.next()).rejects.toThrow(/run its migration again|does not exist/);
    await db.migrate();
    expect(workerOf(await db.next())).toBe(worker);
  });

  test("in a copy of the schema, nobody gets a worker whose IDs the copied rows may have", async () => {
    const db = await database();
    const migrate = (base) => db.migrate("app", { function: base, workers: "0-7" });
    const copySchema = () =>
      db.query("TRUNCATE hapax.records; ALTER SEQUENCE hapax.a_shift RESTART; ALTER SEQUENCE hapax.b_shift RESTART");
    const workers = [];
    for (let copy = 0; copy < 3; copy++) {
      if (copy > 0) await copySchema();
      for (const base of ["a", "b"]) {
        await migrate(base);
        workers.push(workerOf(await db.next(base)));
      }
    }
    expect(workers).toEqual([7, 6, 5, 4, 3, 2]);
    const [{ held }] = (await status(db.registry().records)).generators;
    expect(held.map(({ worker }) => worker)).toEqual([2, 3, 4, 5]);
  });

  test("in a copy of the schema with no worker left, it says how to go on", async () => {
    const db = await database();
    await db.migrate("app", { workers: "0-0" });
    await db.query("TRUNCATE hapax.records");
    await expect(db.migrate("app", { workers: "0-0" })).rejects.toThrow(
      /If no table has.*DROP FUNCTION.*NO_FREE_WORKER/,
    );
    await db.query("DROP FUNCTION hapax.app_worker()");
    await db.migrate("app", { workers: "0-0" });
    expect(workerOf(await db.next())).toBe(0);
  });

  test("in a store in doubt it makes no name and takes no worker, and a function that has one goes on", async () => {
    const db = await database();
    await db.migrate();
    await db.write("space", { name: "s", doubt: { atMs: Date.now() } });
    await expect(db.migrate("other")).rejects.toThrow(/hapax recover.*STORE_CHANGED/);
    await expect(db.migrate("app", { function: "b" })).rejects.toThrow(/STORE_CHANGED/);
    await db.migrate();
    expect(workerOf(await db.next())).toBe(1023);
  });

  test("run on two sites it takes two workers, and a function from before the split goes on", async () => {
    const [eu, us] = [await database(), await database()];
    await eu.migrate();
    await split(eu.registry().records, [us.registry().records], { apply: true });
    for (const site of [eu, us]) for (const name of ["app", "later"]) await site.migrate(name);
    const workers = async (name) => [workerOf(await eu.next(name)), workerOf(await us.next(name))];
    expect([await workers("app"), await workers("later")]).toEqual([
      [1023, 1021],
      [1022, 1023],
    ]);
    expect(await eu.record(`worker/later/${1022 << 12}`)).toMatchObject({ format: 3, modulus: 2 });
    expect(await us.record(`worker/app/${1023 << 12}`)).toMatchObject({ holder: "the database: another site" });
  });

  test("a sealed scope does not stop it", async () => {
    const db = await database();
    await db.migrate();
    await db.write("space", { format: 3, name: "s", hasSealedScopes: true });
    await db.migrate("other");
    expect(workerOf(await db.next("other"))).toBe(1023);
  });

  test("refuses a sealed name or store", async () => {
    const db = await database();
    await db.registry().create("snowflake", "app", {});
    await retire(db.registry().records, "app");
    await expect(db.migrate()).rejects.toThrow(/hapax retire app --undo \(SEALED\)/);
    await db.write("space", { format: 2, name: "s", seal: { cause: "move", location: "there" } });
    await expect(db.migrate("other")).rejects.toThrow(/has moved to there. \(SEALED\)/);
    expect(await allRecords(db)).toHaveLength(2);
  });

  test("a seal that begins during it waits, and then finds its worker", async () => {
    const db = await database();
    await db.registry().create("snowflake", "app", {});
    await db.query(`BEGIN; ${await snowflakeMigration("app")}`);
    const retiring = retire(db.registry({ timeoutMs: 60_000 }).records, "app");
    await waitFor("the seal to wait", () => db.value("SELECT count(*) > 0 FROM pg_locks WHERE NOT granted"));
    await db.query("COMMIT");
    expect(await retiring).toMatchObject({ records: 1 });
  });

  test("refuses a store that requires a witness, and its advice leaves the worker in both", async () => {
    const [db, other] = [await database(), await database()];
    const both = () => db.registry({ witness: postgresStore(other.url) });
    await syncWitness(both().records);
    await expect(other.migrate()).rejects.toThrow(/This database is a witness/);
    await expect(db.migrate()).rejects.toThrow(/witness sync. and .hapax witness remove., then this migration/);
    await removeWitness(both().records);
    await db.migrate();
    await syncWitness(both().records);
    expect(await other.record(`worker/app/${1023 << 12}`)).toMatchObject({ ceiling: String(2 ** 41 - 1) });
    await db.migrate();
    expect(await compareCopies(both().records)).toBeUndefined();
    expect(workerOf(await db.next())).toBe(1023);
  });

  test("needs no superuser, and its heading has all the grants that a caller needs", async () => {
    const db = await database();
    const sql = await snowflakeMigration("app");
    await db.query(`CREATE ROLE migrator; CREATE ROLE the_role; GRANT CREATE ON DATABASE ${db.database} TO migrator`);
    await db.query(`SET ROLE migrator; ${sql}`);
    const grants = sql.match(/(?<=^-- +)GRANT .*/gm);
    expect(grants).toHaveLength(2);
    const callWith = (given) =>
      db
        .query(`BEGIN; ${given.join("")} SET LOCAL ROLE the_role; SELECT pg_sleep(0.003); SELECT hapax.app_next()`)
        .finally(() => db.query("ROLLBACK"));
    for (const left of grants)
      await expect(callWith(grants.filter((grant) => grant !== left))).rejects.toMatchObject({ code: "42501" });
    await callWith(grants);
  });

  test("a caller with those grants cannot read a code's key", async () => {
    const db = await database();
    const sql = await snowflakeMigration("app");
    await db.hapax().code("gifts", { length: 8 }).next();
    const grants = sql.match(/(?<=^-- +)GRANT .*/gm).join("");
    await db.query(`${sql} CREATE ROLE caller; ${grants.replaceAll("the_role", "caller")} SET ROLE caller`);
    expect(workerOf(await db.next())).toBe(1023);
    await expect(db.record("def/gifts")).rejects.toMatchObject({ code: "42501" });
    expect(await db.value("SELECT hapax.app_state()")).toEqual({ format: 1, floor: null, seal: null });
  });

  test("a caller with no right to the shift is told so, and not to migrate again", async () => {
    const db = await database();
    await db.migrate();
    await db.query(`CREATE ROLE shiftless; GRANT USAGE ON SCHEMA hapax TO shiftless;
      GRANT USAGE ON SEQUENCE hapax.app_counter TO shiftless; GRANT SELECT ON hapax.records TO shiftless; SET ROLE shiftless`);
    // Before PostgreSQL 18 the server itself refuses.
    const message = /GRANT USAGE, UPDATE ON SEQUENCE .*app_shift TO shiftless|permission denied for sequence app_shift/;
    await expect(db.next()).rejects.toMatchObject({ code: "42501", message: expect.stringMatching(message) });
  });
});
