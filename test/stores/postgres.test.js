import { execFileSync } from "node:child_process";
import { chownSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inspect } from "node:util";
import pg from "pg";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { createHapax } from "../../src/index.js";
import { postgresStore } from "../../src/stores/postgres.js";
import { closing, namesOf, refusal } from "../support/calls.js";
import { describeUnless, expectAdvances, testConformance } from "../support/conformance.js";
import { startProxy } from "../support/proxy.js";
import { runScript, runTogether } from "../support/script.js";
import { findProgram, freePort, skipReason, UNPRIVILEGED, waitFor } from "../support/servers/base.js";
import { makeCertificates } from "../support/servers/certificates.js";
import {
  pgbouncerMissing,
  postgresMissing,
  query,
  startPgbouncer,
  startPostgres,
} from "../support/servers/postgres.js";

const signal = new AbortController().signal;
const PASSWORD = "p@ss/w:rd #?%";

function storeOn(...args) {
  const store = postgresStore(...args);
  onTestFinished(() => store.close());
  return store;
}

async function opened(...args) {
  const store = storeOn(...args);
  await store.open(signal);
  return store;
}

async function ownServer(options) {
  const server = await startPostgres(options);
  onTestFinished(() => server.stop());
  return server;
}

const failureOf = (call) => call.then(() => expect.unreachable("the call should fail")).catch((error) => error);
const loginAs = (url, role, password = PASSWORD) =>
  url.replace("postgres@", `${role}:${encodeURIComponent(password)}@`);
const settingsOf = async (store) => (await store.open(signal)).map(({ setting }) => setting);

test.for([
  ["a pool", new pg.Pool(), /own connections/],
  ["a client", new pg.Client(), /own connections/],
  ["an unset variable", undefined, /is undefined/],
  ["an empty variable", "", /start it with postgres:/],
  ["another engine's URL", "mysql://app:hunter2@localhost/shop", /"mysql:\/\/localhost\/shop"/],
])("%s is refused at once", ([, given, message]) => {
  const refusal = { code: "INVALID_OPTION", message: expect.stringMatching(message) };
  expect(() => postgresStore(given)).toThrow(expect.objectContaining(refusal));
});

describeUnless(postgresMissing(), "PostgreSQL", () => {
  let server;
  let roles = 0;
  beforeAll(async () => {
    // Defaults that would lose commits, and fail racing writers, if the store relied on them.
    const careless = { synchronous_commit: "off", wal_writer_delay: "10s" };
    server = await startPostgres({ settings: { ...careless, default_transaction_isolation: "serializable" } });
  });
  afterAll(() => server?.stop());

  async function createRole(on = server) {
    const role = `Role${++roles}`;
    await on.query(`SET synchronous_commit = local; CREATE ROLE "${role}" LOGIN PASSWORD '${PASSWORD}'`);
    return role;
  }

  testConformance("a direct connection", {
    server: () => server,
    createStore: ({ host, port }) => postgresStore({ host, port, user: "postgres" }),
  });

  describeUnless(pgbouncerMissing(), "behind PgBouncer", () => {
    let bouncer;
    let database;
    beforeAll(async () => {
      database = new URL(await server.createDatabase("LOCALE_PROVIDER icu ICU_LOCALE 'en'")).pathname;
      await server.query(`ALTER DATABASE ${database.slice(1)} SET default_transaction_isolation = 'read committed'`);
      bouncer = await startPgbouncer(server);
    });
    afterAll(() => bouncer?.stop());
    testConformance("transaction mode, with a prefix and a linguistic collation,", {
      server: () => bouncer,
      createStore: ({ host, port }) => postgresStore(`postgres://postgres@${host}:${port}${database}?prefix=a_b`),
    });

    test("no setting is left on the connections that the application shares", async () => {
      const url = bouncer.url.replace(/\/postgres$/, database);
      const store = await opened(url);
      for (let key = 0; key < 6; key++) await store.swap(`shared/${key}`, undefined, "1", signal);
      await expectAdvances(store, 77n);
      for (let turn = 0; turn < 6; turn++) {
        expect(await query(url, "SHOW synchronous_commit")).toEqual([{ synchronous_commit: "off" }]);
        expect(await query(url, "SELECT name FROM pg_prepared_statements")).toEqual([]);
      }
    });
  });

  test("with no pooler an advance is prepared, and goes on in a table that was made again", async () => {
    const url = await server.createDatabase();
    const store = await opened(url);
    await query(
      url,
      `CREATE TABLE seen (name text);
       CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql
         AS 'BEGIN INSERT INTO seen SELECT name FROM pg_prepared_statements; RETURN NULL; END';
       CREATE TRIGGER note AFTER UPDATE ON hapax.records EXECUTE FUNCTION note()`,
    );
    await expectAdvances(store, 1n);
    expect(await query(url, "SELECT DISTINCT name FROM seen")).toEqual([{ name: "hapax_advance" }]);
    await query(url, "DROP SCHEMA hapax CASCADE");
    await opened(url);
    await expectAdvances(store, 1n);
  });

  test("ten processes create the schema at once", async () => {
    const outputs = await runTogether(
      10,
      `const store = postgresStore("${await server.createDatabase()}");
       await store.open(signal);
       console.log(await store.swap("key", undefined, "1", signal));`,
    );
    expect(outputs.flat().sort()).toEqual([...Array(9).fill("false"), "true"]);
  });

  test("a swap outlasts a crash that loses an ordinary commit", async () => {
    const url = await server.createDatabase();
    const store = await opened(url);
    await query(url, "CREATE TABLE ordinary (n int)");
    // The server may flush by chance, so this goes on until two crashes have lost something.
    for (let round = 0, lost = 0; lost < 2; round++) {
      const expected = await store.read("key", signal);
      expect(await store.swap("key", expected, `${round}`, signal)).toBe(true);
      await query(url, "INSERT INTO ordinary VALUES ($1)", [round]);
      await server.restart();
      expect(await store.read("key", signal)).toBe(`${round}`);
      if ((await query(url, "SELECT FROM ordinary WHERE n = $1", [round])).length === 0) lost++;
    }
  });

  describe("rights", () => {
    const sqlIn = (error) => error.message.split("run: ")[1];

    test("a role that may not connect or create is given SQL, after which SELECT, INSERT and UPDATE suffice", async () => {
      const url = await server.createDatabase();
      const store = storeOn(loginAs(url, await createRole()));
      await query(url, `REVOKE CONNECT ON DATABASE ${new URL(url).pathname.slice(1)} FROM PUBLIC`);
      for (const first of ["GRANT CONNECT", "CREATE SCHEMA"]) {
        const refusal = await failureOf(store.open(signal));
        expect(refusal).toMatchObject({ code: "STORE_DENIED", message: expect.stringContaining(`run: ${first}`) });
        await query(url, sqlIn(refusal));
      }
      expect(await store.open(signal)).toEqual([]);
      for (const next of [1n, 2n ** 62n + 1n]) await expectAdvances(store, next);
      expect(await store.swap("key", undefined, "1", signal)).toBe(true);
      expect(await store.swap("key", "1", "2", signal)).toBe(true);
    });

    test("each missing right is found by open, and one that is revoked later by the call that needs it", async () => {
      const [url, role] = [await server.createDatabase(), await createRole()];
      await opened(url);
      const store = storeOn(loginAs(url, role));
      await query(url, sqlIn(await failureOf(store.open(signal))));
      await store.open(signal);
      for (const right of [
        "USAGE ON SCHEMA hapax",
        ...["SELECT", "INSERT", "UPDATE"].map((r) => `${r} ON hapax.records`),
      ]) {
        await query(url, `REVOKE ${right} FROM "${role}"`);
        expect((await failureOf(storeOn(loginAs(url, role)).open(signal))).code).toBe("STORE_DENIED");
        const refusal = await failureOf(store.swap("key", right.startsWith("INSERT") ? undefined : "1", "2", signal));
        // A restore grants rights last, so a store that has been open waits for them.
        expect(refusal.code).toBe("STORE_UNAVAILABLE");
        await query(url, sqlIn(refusal));
        await store.open(signal);
      }
    });

    test("a role that owns only the schema creates the table", async () => {
      const [url, role] = [await server.createDatabase(), await createRole()];
      await query(url, `CREATE SCHEMA hapax AUTHORIZATION "${role}"`);
      expect(await (await opened(loginAs(url, role))).swap("key", undefined, "1", signal)).toBe(true);
    });

    test("a failed login says why, and never shows the password", async () => {
      const role = await createRole();
      for (const [url, code] of [
        [loginAs(server.url, role, "hunter2"), "STORE_DENIED"],
        [server.url.replace("postgres@", `${role}@`), "STORE_DENIED"],
        [`${loginAs(server.url, "postgres", "hunter2")}_absent`, "INVALID_OPTION"],
        [`postgres://app:hunter2@127.0.0.1:${await freePort()}/shop`, "ECONNREFUSED"],
      ]) {
        const store = storeOn(url);
        const error = await failureOf(store.open(signal));
        expect(error.code).toBe(code);
        expect(inspect([error, store], { depth: null, showHidden: true })).not.toContain("hunter2");
      }
    });

    test("a password that is also the user's name is not given away by its absence", async () => {
      await createRole();
      const role = `Role${roles}`;
      const { message } = await failureOf(storeOn(loginAs(server.url, role, role)).open(signal));
      expect(message).toContain(`for user "${role}"`);
    });

    test("a pool's options and a password function both log in", async () => {
      const [url, user] = [await server.createDatabase(), await createRole()];
      const database = new URL(url).pathname.slice(1);
      await query(url, `GRANT CREATE ON DATABASE ${database} TO "${user}"`);
      const fields = { host: server.host, port: server.port, user, database };
      const first = await opened(new pg.Pool({ ...fields, password: PASSWORD }).options);
      await first.swap("key", undefined, "1", signal);
      expect(await (await opened({ ...fields, password: async () => PASSWORD })).read("key", signal)).toBe("1");
    });
  });

  test("a dropped table is not made again, and one that is half restored is waited for", async () => {
    const url = await server.createDatabase();
    const store = await opened(url);
    await store.swap("key", undefined, "1", signal);
    const waiting = { code: "STORE_UNAVAILABLE", message: expect.stringContaining("restore may be under way") };
    await query(url, "DROP SCHEMA hapax CASCADE");
    expect(await failureOf(store.swap("key", "1", "2", signal))).toMatchObject(waiting);
    await store.close();
    expect(await failureOf(store.open(signal))).toMatchObject(waiting);
    await query(url, 'CREATE SCHEMA hapax; CREATE TABLE hapax.records (key text COLLATE "C", value text)');
    expect(await failureOf(store.swap("key", undefined, "2", signal))).toMatchObject(waiting);
    await query(url, "ALTER TABLE hapax.records ADD PRIMARY KEY (key)");
    expect(await store.swap("key", undefined, "2", signal)).toBe(true);
  });

  test("text that the database's encoding lacks is refused", async () => {
    const store = await opened(await server.createDatabase("ENCODING LATIN1"));
    expect(await store.swap("serial/a/\u00e9", undefined, "1", signal)).toBe(true);
    expect((await failureOf(store.read("serial/a/\u65e5", signal))).code).toBe("INVALID_OPTION");
  });

  test("an idle connection neither keeps a process alive nor kills it by ending", async () => {
    const lines = await runScript(`
      const [store, killer] = [postgresStore("${server.url}?application_name=idler"), (await import("pg")).default];
      await store.open(signal);
      const client = new killer.Client("${server.url}");
      await client.connect();
      const sql = "SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE application_name = 'idler'";
      console.log((await client.query(sql)).rowCount);
      await client.end();
      console.log(await store.read("absent", signal));`);
    expect(lines).toEqual(["1", "undefined"]);
  });

  test("of several hosts, dead and silent ones are passed over, and an abort or close leaves no connection", async () => {
    const [silent, live] = [await startProxy(server.port), await startProxy(server.port)];
    onTestFinished(() => Promise.all([silent.stop(), live.stop()]));
    silent.goSilent();
    const hosts = [await freePort(), silent.port, live.port].map((port) => `127.0.0.1:${port}`);
    const store = await opened(`postgresql://postgres@${hosts}/postgres`);
    await Promise.all(Array.from({ length: 50 }, () => store.now(new AbortController().signal)));
    expect(live.connections()).toBe(4);
    live.goSilent();
    await failureOf(store.now(AbortSignal.timeout(50)));
    await waitFor("connections to be dropped", () => live.connections() + silent.connections() === 0);
    live.heal();
    await store.now(signal);
    await store.close();
    await waitFor("the connection to be closed", () => live.connections() === 0);
  });

  describeUnless(skipReason("openssl", findProgram("openssl")), "with TLS from a private authority", () => {
    let folder;
    let tls;
    let secure;
    let url;
    beforeAll(async () => {
      folder = mkdtempSync(join(tmpdir(), "hapax-tls-"));
      tls = makeCertificates(folder);
      for (const path of [folder, tls.key]) chownSync(path, UNPRIVILEGED.uid ?? -1, -1);
      const files = { ssl_cert_file: tls.cert, ssl_key_file: tls.key, ssl_ca_file: tls.ca };
      secure = await startPostgres({ settings: { ssl: "on", ...files, unix_socket_directories: folder } });
      const rules = join(secure.folder, "data/pg_hba.conf");
      const own = ["hostssl all carded all trust clientcert=verify-ca", "host all plain all password"];
      writeFileSync(rules, [...own, "hostnossl all app all reject", readFileSync(rules)].join("\n"));
      for (const role of ["app", "carded", "plain"])
        await secure.query(`CREATE ROLE ${role} LOGIN SUPERUSER PASSWORD '${PASSWORD}'`);
      await secure.restart();
      url = (query, role = "app") => `${loginAs(secure.url, role).replace(secure.host, "localhost")}?${query}`;
    });
    afterAll(async () => {
      await secure?.stop();
      rmSync(folder, { recursive: true });
    });
    const faultOf = (...given) => failureOf(storeOn(...given).open(signal));

    test("TLS is verified as the URL asks, and a socket's folder may stand for the host", async () => {
      expect((await faultOf(url(`sslrootcert=${folder}/absent`))).code).toBe("INVALID_OPTION");
      const verified = url(`sslmode=verify-full&sslrootcert=${tls.ca}`);
      await (await opened(verified)).swap("key", undefined, "1", signal);
      const sessions = "SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = 'hapax'";
      expect(await secure.query(sessions)).toEqual([{ ssl: true }]);
      await runScript(`await postgresStore("${verified}").open(signal);`);
      for (const local of [
        `postgres:///postgres?user=postgres&host=${folder}&port=${secure.port}`,
        `postgres://postgres@${encodeURIComponent(folder)}:${secure.port}/postgres`,
      ]) {
        expect(await (await opened(local)).read("key", signal)).toBe("1");
      }
    });

    test("a certificate that is not trusted fails the first call, and both ways out work", async () => {
      // A call that waited would outlast the test.
      const hapax = closing(createHapax({ store: postgresStore(url("sslmode=require")), timeoutMs: 3_600_000 }));
      const { code, message } = await failureOf(hapax.sequence("n").next());
      expect([code, message]).toEqual(["STORE_DENIED", expect.stringContaining("not trusted")]);
      const ways = [...message.matchAll(/add (\S+=[\w-]+)/g)].map(([, way]) => way.replace("FILE", tls.ca));
      expect(ways).toHaveLength(2);
      for (const way of ways) await opened(url(`sslmode=require&${way}`));
      await opened({ connectionString: url("sslmode=require"), ssl: { ca: readFileSync(tls.ca) } });
      const unweakened = { connectionString: url("sslmode=require"), ssl: { rejectUnauthorized: false } };
      expect(await faultOf(unweakened)).toMatchObject(refusal("STORE_DENIED", "not trusted"));
    });

    test.for([false, true])("a call waits through a change of authority (serverless: %s)", async (serverless) => {
      const trusted = join(folder, `trusted-${serverless}.pem`);
      const trust = (path) => writeFileSync(trusted, readFileSync(path));
      trust(tls.ca);
      const store = postgresStore(url(`sslrootcert=${trusted}&prefix=${serverless}`));
      const hapax = closing(createHapax({ store, serverless, timeoutMs: 60_000, onEvent() {} }));
      const numbers = hapax.sequence("n", { order: "strict" });
      await numbers.next();
      trust(tls.otherCa);
      await store.close();
      const waiting = numbers.next();
      const fault = refusal("STORE_UNAVAILABLE", "not trusted");
      await expect.poll(() => hapax.status()[0].error, { timeout: 30_000 }).toMatchObject(fault);
      trust(tls.ca);
      expect(await waiting).toBe("2");
    });

    test("each other fault of TLS is named, with what mends it", async () => {
      const byAddress = url(`sslrootcert=${tls.ca}`).replace("localhost", secure.host);
      for (const [faulty, text] of [
        [url(`sslrootcert=${tls.otherCa}`), "not trusted"],
        [url("sslmode=verify-full&sslrootcert=system"), "not trusted"],
        [byAddress, "sslmode=verify-ca"],
        [url("sslmode=disable"), "add sslmode=verify-full"],
        [url(`sslrootcert=${tls.ca}`, "carded"), "sslcert=FILE&sslkey=FILE"],
        [url(`sslrootcert=${tls.ca}&sslcert=${tls.otherCa}&sslkey=${tls.key}`), "a TLS file cannot be used"],
        [`${server.url}?sslmode=require`, "sslmode=disable"],
      ]) {
        expect(await faultOf(faulty), faulty).toMatchObject(refusal("STORE_DENIED", text));
      }
      await opened(`${byAddress}&sslmode=verify-ca`);
      await opened(url(`sslrootcert=${tls.ca}&sslcert=${tls.cert}&sslkey=${tls.key}`, "carded"));
    });

    test("of several hosts, one with a bad certificate is passed over, unless all have one", async () => {
      const at = (hosts) => `postgres:///postgres?user=postgres&sslrootcert=${tls.ca}&${hosts}`;
      await opened(at(`host=${secure.host},localhost&port=${secure.port}`));
      const neither = at(`host=${secure.host},localhost&port=${secure.port},${server.port}`);
      expect(await faultOf(neither)).toMatchObject(refusal("STORE_DENIED", "another name"));
    });

    test("channel_binding=require and require_auth allow no other login", async () => {
      const as = (role, query) => url(`sslrootcert=${tls.ca}&${query}`, role);
      await (await opened(as("app", "channel_binding=require"))).now(signal);
      await opened(as("plain", "channel_binding=prefer"));
      await opened(as("app", "require_auth=!password,!none"));
      for (const [role, query, login] of [
        ["plain", "channel_binding=require", "password"],
        ["postgres", "channel_binding=require", "none"],
        ["app", "require_auth=md5", "scram-sha-256"],
      ]) {
        expect(await faultOf(as(role, query))).toMatchObject(refusal("STORE_DENIED", `is "${login}"`));
      }
    });

    test("Prisma's authority and PKCS #12 identity are used", async () => {
      const identity = join(folder, "identity.p12");
      execFileSync("openssl", [
        "pkcs12",
        "-export",
        "-in",
        tls.cert,
        "-inkey",
        tls.key,
        "-out",
        identity,
        "-passout",
        "pass:word",
      ]);
      const prisma = url(`sslaccept=strict&sslcert=${tls.ca}&sslidentity=${identity}&connection_limit=5`, "carded");
      await opened(`${prisma}&sslpassword=word`);
      expect(await faultOf(`${prisma}&sslpassword=other`)).toMatchObject(refusal("STORE_DENIED", "its password"));
    });
  });

  test("a password that is changed under an open store is named, and not taken for a restore", async () => {
    const [url, role] = [await server.createDatabase(), await createRole()];
    await server.query(`ALTER ROLE "${role}" SUPERUSER`);
    const store = await opened(loginAs(url, role));
    await server.query(`ALTER ROLE "${role}" PASSWORD 'other'`);
    await store.close();
    expect(await failureOf(store.read("key", signal))).toMatchObject(refusal("STORE_DENIED", "the password"));
  });

  test("a server that lacks the settings and the views is used, with findings", async () => {
    const url = await server.createDatabase();
    await query(
      url,
      `CREATE FUNCTION current_setting(text, boolean) RETURNS text RETURN NULL;
       CREATE VIEW pg_stat_replication AS SELECT;
       ALTER DATABASE ${new URL(url).pathname.slice(1)} SET search_path = public, pg_catalog`,
    );
    const store = storeOn(url);
    const unknown = ["fsync", "full-page-writes", "standbys"].map((name) => `postgres-${name}-unknown`);
    expect(namesOf(await store.open(signal))).toEqual(unknown);
    expect(await store.swap("key", undefined, "1", signal)).toBe(true);
  });

  test("Neon's settings are no finding, once commits wait for its storage", async () => {
    const neon = await ownServer({ settings: { fsync: "off", full_page_writes: "off" } });
    for (const slot of ["wal_proposer_slot", "wal_retention_slot"]) {
      await neon.query("SELECT pg_create_physical_replication_slot($1)", [slot]);
    }
    const store = storeOn(`${neon.url}?acceptRisk=postgres-fsync`);
    expect(namesOf(await store.open(signal))).toEqual(
      expect.arrayContaining(["postgres-fsync", "postgres-async-standby"]),
    );
    await neon.query("ALTER SYSTEM SET synchronous_standby_names = 'walproposer'");
    await neon.query("SELECT pg_reload_conf()");
    await expect.poll(() => store.open(signal), { timeout: 30_000 }).toEqual([]);
    await neon.query("SELECT pg_drop_replication_slot('wal_proposer_slot')");
    expect(namesOf(await store.open(signal))).toContain("postgres-fsync");
  });

  test("fsync=off is refused, but not on Aurora, whose storage does not go by it", async () => {
    const own = await ownServer({ settings: { fsync: "off" } });
    expect(await failureOf(storeOn(own.url).open(signal))).toMatchObject(refusal("STORE_NOT_DURABLE", "fsync is off"));
    await own.query("CREATE FUNCTION aurora_version() RETURNS text RETURN '16.4.0'");
    expect(await storeOn(own.url).open(signal)).toEqual([]);
  });

  test("accepted settings are findings, an unlogged table is refused, and the fixes work", async () => {
    const risky = await ownServer();
    const store = await opened(`${risky.url}?acceptRisk=true`);
    await risky.query("ALTER TABLE hapax.records SET UNLOGGED");
    expect((await failureOf(storeOn(risky.url).open(signal))).code).toBe("STORE_NOT_DURABLE");
    for (const setting of ["fsync", "full_page_writes"]) await risky.query(`ALTER SYSTEM SET ${setting} = off`);
    await risky.query("SELECT pg_reload_conf()");
    await expect.poll(() => settingsOf(store), { timeout: 30_000 }).toEqual(["fsync", "full_page_writes", "UNLOGGED"]);
    for (const { fix } of await store.open(signal))
      for (const sql of fix.split(/run: /i)[1].split("; ")) await risky.query(sql);
    await expect.poll(() => settingsOf(store), { timeout: 30_000 }).toEqual([]);
  });

  test("standbys: refused as a store, a finding while asynchronous, and waited for once synchronous", async () => {
    const primary = await ownServer({ settings: { synchronous_commit: "local", client_min_messages: "error" } });
    const role = await createRole(primary);
    await primary.query(`GRANT CREATE ON DATABASE postgres TO "${role}"`);
    const store = await opened(loginAs(primary.url, role), { acceptRisk: ["failover"] });
    const standby = await ownServer({ standbyOf: primary, settings: { cluster_name: "east" } });
    const refusal = { code: "STORE_DENIED", message: expect.stringMatching(/read-only standby.*primary/) };
    expect(await failureOf(storeOn(standby.url).open(signal))).toMatchObject(refusal);
    const either = await opened(primary.url.replace("@", `@${standby.host}:${standby.port},`));
    expect(await either.swap("key", undefined, "1", signal)).toBe(true);

    const findings = () => expect.poll(() => store.open(signal), { timeout: 30_000 });
    await findings().toMatchObject([{ message: expect.stringContaining('"east" is asynchronous') }]);
    await primary.query("ALTER SYSTEM SET synchronous_standby_names = 'east'");
    await primary.query("SELECT pg_reload_conf()");
    await findings().toEqual([]);

    await ownServer({ standbyOf: primary, settings: { cluster_name: "west" } });
    await findings().toMatchObject([{ message: expect.stringContaining("cannot read") }]);
    await primary.query((await store.open(signal))[0].fix.split("run: ")[1]);
    await findings().toMatchObject([{ message: expect.stringContaining('"west" is asynchronous') }]);

    await standby.kill();
    const swap = failureOf(store.swap("key", "1", "2", signal));
    const cancel = "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
    await waitFor("the commit to wait for the standby", async () => (await primary.query(cancel)).length);
    expect((await swap).message).toContain("not confirmed by the synchronous standby");
  });
});
