import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { mysqlStore } from "../../src/stores/mysql.js";
import { closing, everythingIn, failureOf, namesOf, refusal, settingsOf, soon } from "../support/calls.js";
import { describeUnless, expectAdvances, testConformance } from "../support/conformance.js";
import { runScript } from "../support/script.js";
import { HOST, waitFor } from "../support/servers/base.js";
import { makeCertificates } from "../support/servers/certificates.js";
import { MYSQL_ENGINES, startMysql } from "../support/servers/mysql.js";

const open = (...given) => closing(mysqlStore(...given)).open(soon());

for (const engine of MYSQL_ENGINES) {
  describeUnless(engine.missing(), engine.name, () => {
    const isMariadb = engine.name === "MariaDB";
    let server;
    let folder;
    let tls;
    beforeAll(async () => {
      folder = mkdtempSync(join(tmpdir(), "hapax-tls-"));
      tls = makeCertificates(folder);
      const certificates = { "ssl-ca": tls.ca, "ssl-cert": tls.cert, "ssl-key": tls.key };
      server = await startMysql(engine, { ...certificates, "log-bin": "log", "sync-binlog": 1 });
    });
    afterAll(async () => {
      await server?.stop();
      rmSync(folder, { recursive: true });
    });

    async function setGlobal(name, value) {
      const [{ old }] = await server.query(`SELECT @@global.${name} AS old`);
      await server.query(`SET GLOBAL ${name} = ?`, [value]);
      onTestFinished(() => server.query(`SET GLOBAL ${name} = ?`, [/^\d+$/.test(old) ? Number(old) : old]));
    }
    const urlOf = (user, query = "") => `mysql://${user}@localhost:${server.port}?ssl-ca=${tls.ca}${query}`;

    testConformance(engine.name, {
      server: () => server,
      createStore: ({ host, port }) => mysqlStore(`mysql://root@${host}:${port}`),
    });

    describe("connecting", () => {
      test("prefixes and schemas are separate", async () => {
        const stores = [
          mysqlStore(`${server.url}?prefix=a`),
          mysqlStore(server.url, { prefix: "A" }),
          mysqlStore(`${server.url}?prefix=a&schema=other`),
          mysqlStore({ socketPath: join(server.folder, "socket"), user: "root" }, { prefix: "a", schema: "o`d ?;" }),
        ].map(closing);
        for (const [n, store] of stores.entries()) expect(await store.swap("k", undefined, `${n}`, soon())).toBe(true);
        expect(await Promise.all(stores.map((store) => store.read("k", soon())))).toEqual(["0", "1", "2", "3"]);
      });

      test("the records outlive the application's database", async () => {
        await server.query("CREATE DATABASE shop");
        const url = `${server.url}/shop?prefix=shop`;
        expect(await closing(mysqlStore(url)).swap("k", undefined, "1", soon())).toBe(true);
        await server.query("DROP DATABASE shop");
        expect(await closing(mysqlStore(url)).read("k", soon())).toBe("1");
      });

      test("neither the server's defaults nor the driver's options change what a swap means", async () => {
        await setGlobal("autocommit", 0);
        await setGlobal("sql_mode", "NO_BACKSLASH_ESCAPES,ANSI_QUOTES");
        await setGlobal("time_zone", "+09:00");
        const odd = { charset: "latin1", nestTables: true, flags: ["-FOUND_ROWS"], typeCast: () => 7 };
        const store = mysqlStore({ uri: server.url, ...odd }, { prefix: "odd" });
        expect(await store.swap("k'\\", undefined, "é'\\😀", soon())).toBe(true);
        expect(Math.abs((await store.now(soon())) - Date.now())).toBeLessThan(60_000);
        await store.close();
        expect(await closing(store).read("k'\\", soon())).toBe("é'\\😀");
      });

      test("a user gets by with the SQL that the refusal gives", async () => {
        await server.query("CREATE USER ids@'127.0.0.%' IDENTIFIED BY 'p@ss/word'");
        await server.query("DROP USER IF EXISTS ''@localhost");
        const store = closing(mysqlStore(urlOf("ids:p%40ss%2Fword", "&schema=least")));
        const error = await failureOf(store.open(soon()));
        expect(error).toMatchObject(refusal("STORE_DENIED", "GRANT SELECT, INSERT, UPDATE ON"));
        await server.query(/run: (.*;)/.exec(error.message)[1]);
        const findings = await store.open(soon());
        expect(await store.swap("k", undefined, "1", soon())).toBe(true);
        expect(await store.swap("k", "1", "2", soon())).toBe(true);
        for (const next of [1n, 2n ** 31n - 2n, 2n ** 62n + 1n]) await expectAdvances(store, next);
        // MySQL shows its replicas and a restore only to a user with more rights.
        expect(settingsOf(findings)).toEqual(isMariadb ? [] : ["replication", "hapax_created"]);
        for (const { fix } of findings)
          await server.query(`${/(?:CREATE TABLE|GRANT).* TO/.exec(fix)} ids@'127.0.0.%'`);
        expect(await store.open(soon())).toEqual([]);
      });

      test("a user who owns only the URL's database gets by alone, as the refusal says", async () => {
        await server.query(
          "CREATE DATABASE `my&shop`; CREATE USER shop@localhost; GRANT ALL ON `my&shop`.* TO shop@localhost",
        );
        const url = `mysql://shop@localhost:${server.port}/my&shop?ssl-ca=${tls.ca}`;
        const error = await failureOf(open(url));
        expect(error).toMatchObject(refusal("STORE_DENIED", "every process"));
        const store = closing(mysqlStore(`${url}&${/schema=[^,]+/.exec(error.message)}`));
        expect(await store.swap("k", undefined, "1", soon())).toBe(true);
        expect(await server.query("SELECT 1 FROM `my&shop`.hapax_records")).toHaveLength(1);
      });

      test("a wrong password is denied, and never shown", async () => {
        const error = await failureOf(open(urlOf("root:wrong-secret")));
        expect(error.code).toBe("STORE_DENIED");
        expect(everythingIn(error)).not.toContain("wrong-secret");
      });

      test("TLS checks the server, and shows the client's certificate", async () => {
        await server.query("CREATE USER secure@localhost REQUIRE X509; GRANT ALL ON *.* TO secure@localhost");
        const url = (query) =>
          `mysql://secure@localhost:${server.port}?ssl-cert=${tls.cert}&ssl-key=${tls.key}&${query}`;
        expect(await open(url(`ssl-ca=${tls.ca}`))).toEqual([]);
        expect(await open(url("ssl-mode=required"))).toEqual([]);
        await expect(open(url(`ssl-ca=${tls.otherCa}`))).rejects.toThrow(/certificate/);
        await expect(open(url(`ssl-ca=${tls.otherCa}&ssl-mode=REQUIRED`))).rejects.toThrow(/certificate/);
        await expect(open(urlOf("secure"))).rejects.toMatchObject({ code: "STORE_DENIED" });
        const ssl = { ca: readFileSync(tls.ca), cert: readFileSync(tls.cert), key: readFileSync(tls.key) };
        expect(await open({ host: HOST, port: server.port, user: "secure", ssl })).toEqual([]);
      });

      test("VERIFY_IDENTITY checks the address that was given", async () => {
        const url = (mode) => `${server.url}?ssl-ca=${tls.ca}&ssl-mode=${mode}`;
        expect(await open(url("VERIFY_CA"))).toEqual([]);
        await expect(open(url("VERIFY_IDENTITY"))).rejects.toThrow(/does not match/);
        const [cert, key] = ["address.pem", "address-key.pem"].map((name) => join(folder, name));
        const request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", cert];
        execFileSync("openssl", [...request, "-subj", "/CN=db", "-addext", `subjectAltName=IP:${HOST}`], {
          stdio: "pipe",
        });
        const own = await startMysql(engine, { "ssl-cert": cert, "ssl-key": key });
        onTestFinished(() => own.stop());
        expect(await open(`${own.url}?ssl-ca=${cert}&ssl-mode=VERIFY_IDENTITY`)).toEqual([]);
      });

      test("TLS is used where it is offered, so a password works though the server has not cached it", async () => {
        await server.query(`CREATE USER stock@localhost IDENTIFIED BY 'pw'; GRANT ALL ON *.* TO stock@localhost;
          CREATE USER needy@localhost REQUIRE SSL; GRANT ALL ON *.* TO needy@localhost; FLUSH PRIVILEGES`);
        const url = (login) => `mysql://${login}@localhost:${server.port}/shop`;
        const plain = open(`${url(isMariadb ? "needy" : "stock:pw")}?ssl-mode=DISABLED`);
        await expect(plain).rejects.toMatchObject({ code: "STORE_DENIED" });
        for (const login of ["stock:pw", "needy"]) expect(await open(url(login))).toEqual([]);
      });

      test("other tools' parameters are honoured or passed over, and a bad certificate is named", async () => {
        const url = (query) => `mysql2://root@localhost:${server.port}/shop?connection_limit=5&charset=latin1&${query}`;
        expect(await open(url(`sslaccept=strict&sslcert=${tls.ca}`))).toEqual([]);
        expect(await open(url("sslaccept=accept_invalid_certs"))).toEqual([]);
        for (const query of ["sslaccept=strict", "ssl=Amazon RDS", "useSSL=true&verifyServerCertificate=true"]) {
          await expect(open(url(query))).rejects.toMatchObject(refusal("STORE_DENIED", "add ssl-ca=FILE"));
        }
      });

      test("an idle connection lets the process end, with TLS too", async () => {
        for (const url of [server.url, urlOf("root")]) {
          const source = `console.log(await (await storeFromUrl("${url}")).read("none", signal));`;
          expect(await runScript(source)).toEqual(["undefined"]);
        }
      });
    });

    describe("durability", () => {
      test.each([0, 2])(
        "innodb_flush_log_at_trx_commit = %i is refused, unless the risk is accepted",
        async (value) => {
          const setting = "innodb_flush_log_at_trx_commit";
          await setGlobal(setting, value);
          await expect(open(server.url)).rejects.toMatchObject(refusal("STORE_NOT_DURABLE", `${setting} is ${value}`));
          expect(settingsOf(await open(server.url, { acceptRisk: true }))).toEqual([setting]);
          expect(settingsOf(await open(`${server.url}?acceptRisk=true`))).toEqual([setting]);
        },
      );

      test("a binary log that is not flushed is refused", async () => {
        await setGlobal("sync_binlog", 0);
        await expect(open(server.url)).rejects.toMatchObject(refusal("STORE_NOT_DURABLE", "sync_binlog is 0"));
        expect(settingsOf(await open(`${server.url}?acceptRisk=mysql-sync-binlog`))).toEqual(["sync_binlog"]);
      });

      test("a MyISAM table is refused, and so is one that ignores case", async () => {
        const url = `${server.url}?schema=altered`;
        await open(url);
        await server.query("ALTER TABLE altered.hapax_records ENGINE = MyISAM");
        await expect(open(url)).rejects.toMatchObject(refusal("STORE_NOT_DURABLE", "MyISAM"));
        expect(settingsOf(await open(url, { acceptRisk: true }))).toEqual(["ENGINE"]);
        await server.query("ALTER TABLE altered.hapax_records ENGINE = InnoDB, MODIFY record_key VARCHAR(100)");
        await expect(open(url)).rejects.toMatchObject(refusal("STORE_CORRUPT", "varchar(100)"));
      });

      test("a server that restarts with weaker settings, or read-only, gets no write", async () => {
        const store = closing(mysqlStore(server.url, { prefix: "weaker" }));
        expect(await store.swap("k", undefined, "1", soon())).toBe(true);
        Object.assign(server.settings, { "innodb-flush-log-at-trx-commit": 2, "read-only": "ON" });
        await server.restart();
        await expect(store.swap("k", "1", "2", soon())).rejects.toThrow("read-only");
        await server.query("SET GLOBAL read_only = OFF");
        await expect(store.swap("k", "1", "2", soon())).rejects.toMatchObject({ code: "STORE_NOT_DURABLE" });
        await server.query("SET GLOBAL innodb_flush_log_at_trx_commit = 1");
        expect(await store.swap("k", "1", "2", soon())).toBe(true);
      });

      test("a replica is refused, and is a finding on its primary until that waits for it", async () => {
        const replica = await startMysql(engine, { "innodb-doublewrite": "OFF" });
        onTestFinished(() => replica.stop());
        expect(settingsOf(await open(replica.url))).toEqual(["innodb_doublewrite"]);
        // A reader of Aurora.
        await replica.query("SHUTDOWN").catch(() => {});
        await waitFor("the shutdown", () => /Shutdown complete/.test(replica.log()));
        replica.settings["innodb-read-only"] = "ON";
        await replica.restart();
        await expect(open(replica.url)).rejects.toMatchObject(refusal("STORE_DENIED", "read-only"));
        const writer = closing(mysqlStore(`mysql://root@${HOST}:${replica.port},${HOST}:${server.port}?prefix=aurora`));
        expect(await writer.swap("k", undefined, "1", soon())).toBe(true);
        delete replica.settings["innodb-read-only"];
        await replica.restart();

        const [word, other] = isMariadb ? ["master", "slave"] : ["source", "replica"];
        if (!isMariadb) {
          await replica.query("ALTER INSTANCE DISABLE INNODB REDO_LOG");
          await expect(open(replica.url)).rejects.toMatchObject(refusal("STORE_NOT_DURABLE", "redo log"));
          await replica.query("ALTER INSTANCE ENABLE INNODB REDO_LOG");
          await server.query("INSTALL PLUGIN rpl_semi_sync_source SONAME 'semisync_source.so'");
          await replica.query("INSTALL PLUGIN rpl_semi_sync_replica SONAME 'semisync_replica.so'");
        }
        await server.query(isMariadb ? "RESET MASTER" : "RESET BINARY LOGS AND GTIDS");
        await replica.query(`SET GLOBAL rpl_semi_sync_${other}_enabled = ON;
          CHANGE ${isMariadb ? "MASTER" : "REPLICATION SOURCE"} TO
            ${word}_host = '${HOST}', ${word}_port = ${server.port}, ${word}_user = 'root';
          START REPLICA`);
        await waitFor("the replica", async () => settingsOf(await open(server.url)).includes("replication"));
        await expect(open(replica.url)).rejects.toMatchObject(refusal("STORE_NOT_DURABLE", "is a replica"));

        await replica.query("SET GLOBAL read_only = ON");
        const both = `mysql://root@${HOST}:${replica.port},${HOST}:${server.port}`;
        expect(namesOf(await open(both))).toEqual(["mysql-async-replica", "failover"]);

        await setGlobal(`rpl_semi_sync_${word}_enabled`, 1);
        expect(namesOf(await open(server.url))).toContain("mysql-async-replica");
        await setGlobal(`rpl_semi_sync_${word}_timeout`, 86_400_000);
        expect(namesOf(await open(server.url))).toEqual(["failover"]);
        expect(await open(server.url, { acceptRisk: ["failover"] })).toEqual([]);
      });
    });
  });
}
