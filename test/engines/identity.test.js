// What each engine's identity notices, and what it must not.
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { chmodSync, copyFileSync, mkdtempSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { storeFromUrl } from "../../src/stores/from-url.js";
import { closing, namesOf, soon } from "../support/calls.js";
import { describeUnless } from "../support/conformance.js";
import { HOST, waitFor } from "../support/servers/base.js";
import { etcdMissing, startEtcd } from "../support/servers/etcd.js";
import { mongodbMissing, startMongodb } from "../support/servers/mongodb.js";
import { MYSQL_ENGINES, startMysql } from "../support/servers/mysql.js";
import { pgbouncerMissing, query, startPgbouncer, startPostgres } from "../support/servers/postgres.js";
import { dumpPostgres, tool, toolMissing } from "../support/servers/tools.js";
import { startZookeeper, zookeeperMissing } from "../support/servers/zookeeper.js";

async function identityOf(url) {
  const store = await storeFromUrl(url);
  await store.open(soon());
  return store.identity(soon()).finally(() => store.close());
}

const findingsAt = async (url) => closing(await storeFromUrl(url)).open(soon());

/** The parts that both have, and that differ. */
const changes = (before, after) => Object.keys(before).filter((part) => part in after && before[part] !== after[part]);

async function stopping(starting) {
  const server = await starting;
  onTestFinished(() => server.stop());
  return server;
}

describeUnless(toolMissing("sqlite3"), "SQLite", () => {
  test("a copy and the manual's restore are noticed, and neither VACUUM nor another name or mode", async ({ skip }) => {
    const folder = mkdtempSync(join(tmpdir(), "hapax-identity-"));
    onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
    if (statSync(folder).birthtimeMs === 0) skip("this file system keeps no time of birth");
    const [first, file, copy] = ["first.db", "ids.db", "copy.db"].map((name) => join(folder, name));
    const identity = await identityOf(`sqlite:${first}`);
    expect(identity).toMatch(/^file of \d+$/);
    execFileSync("sqlite3", [first, "VACUUM"]);
    renameSync(first, file);
    chmodSync(file, 0o600);
    expect(await identityOf(`sqlite:${file}`)).toBe(identity);
    // The times of files move in steps of some milliseconds.
    await sleep(20);
    copyFileSync(file, copy);
    expect(await identityOf(`sqlite:${copy}`)).not.toBe(identity);
    const [steps] = /^rm .*\ncp .*/m.exec(readFileSync("docs/reference/engines.md", "utf8"));
    execFileSync("sh", ["-ec", steps.replaceAll("/var/lib/shop", folder).replace("/backups/ids.db", copy)]);
    expect(await identityOf(`sqlite:${file}`)).not.toBe(identity);
  });
});

describeUnless(pgbouncerMissing() ?? toolMissing("psql"), "PostgreSQL", () => {
  let server;
  beforeAll(async () => {
    server = await startPostgres();
    await server.query("CREATE ROLE app LOGIN PASSWORD 'pw'");
  });
  afterAll(() => server?.stop());

  async function used() {
    const url = await server.createDatabase();
    const identity = await identityOf(url);
    await query(url, "GRANT USAGE ON SCHEMA hapax TO app; GRANT SELECT, INSERT, UPDATE ON hapax.records TO app");
    return { url, identity, appUrl: url.replace("postgres@", "app:pw@") };
  }

  test("it is the same for the least role, behind PgBouncer, and after a crash and VACUUM FULL", async () => {
    const { url, appUrl, identity } = await used();
    const digits = expect.stringMatching(/^\d+$/);
    expect(identity).toEqual({ system: digits, timeline: "00000001", database: digits, table: digits });
    const bouncer = await stopping(startPgbouncer(server));
    expect(await identityOf(url.replace(`:${server.port}`, `:${bouncer.port}`))).toEqual(identity);
    await query(url, "VACUUM FULL hapax.records");
    await server.restart();
    expect(await identityOf(appUrl)).toEqual(identity);
  });

  test.each([
    [["pg_control_system"], ["system"]],
    [["pg_current_wal_lsn"], ["timeline"]],
    [
      ["pg_control_system", "pg_walfile_name"],
      ["system", "timeline"],
    ],
  ])("a role that may not call %s has all parts but %s", async (functions, lost) => {
    const { url, appUrl, identity } = await used();
    await query(url, `REVOKE EXECUTE ON FUNCTION ${functions} FROM PUBLIC`);
    for (const part of lost) delete identity[part];
    expect(await identityOf(appUrl)).toEqual(identity);
  });

  test("Neon's branch is a part, which a failover does not cover", async () => {
    const { url, appUrl } = await used();
    const onBranch = async (id) => {
      await server.query(`ALTER DATABASE ${url.split("/").at(-1)} SET neon.timeline_id = '${id}'`);
      return identityOf(appUrl);
    };
    expect(changes(await onBranch("0a1b"), await onBranch("2c3d"))).toEqual(["branch"]);
  });

  test("a restore from pg_dump and a clone from a template are noticed", async () => {
    const { url, appUrl, identity } = await used();
    await server.query(`CREATE DATABASE staging TEMPLATE ${url.split("/").at(-1)}`);
    expect(changes(identity, await identityOf(url.replace(/\w+$/, "staging")))).toEqual(["database"]);
    await (await dumpPostgres(url))();
    expect(changes(identity, await identityOf(appUrl))).toEqual(["table"]);
  });

  test("a promotion is announced, and is noticed before its checkpoint, which changes nothing more", async () => {
    const { url, appUrl, identity } = await used();
    expect(await findingsAt(appUrl)).toEqual([]);
    const standby = await stopping(startPostgres({ standbyOf: server }));
    await expect.poll(async () => namesOf(await findingsAt(appUrl))).toContain("failover");
    const { fix } = (await findingsAt(`${appUrl}?acceptRisk=true`)).at(-1);
    expect(fix).toContain("acceptRisk=true,failover ");
    for (const words of ["true,failover", "store-changed"])
      expect(namesOf(await findingsAt(`${appUrl}?acceptRisk=${words}`))).toEqual(["postgres-async-standby"]);

    const promoted = appUrl.replace(`:${server.port}`, `:${standby.port}`);
    // A checkpointer that is stopped keeps the control file on the old timeline.
    const [{ pid }] = await standby.query("SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'");
    process.kill(pid, "SIGSTOP");
    let after;
    try {
      await standby.query("SELECT pg_promote()");
      expect(await standby.query("SELECT timeline_id FROM pg_control_checkpoint()")).toEqual([{ timeline_id: 1 }]);
      after = await identityOf(promoted);
    } finally {
      process.kill(pid, "SIGCONT");
    }
    expect(changes(identity, after)).toEqual(["timeline"]);
    await standby.query("CHECKPOINT");
    expect([await identityOf(promoted), await identityOf(url)]).toEqual([after, identity]);
  });
});

/** The time of a table's creation is in seconds. */
const nextSecond = () => sleep(1100);
const loginTo = ({ port }) => ["--no-defaults", "--skip-ssl", "-h", HOST, "-P", String(port), "-u", "root"];

async function copyByDump(source, target) {
  const { stdout } = await tool("mariadb-dump", [...loginTo(source), "--databases", "hapax"]);
  await tool("mariadb", loginTo(target), stdout);
}

for (const engine of MYSQL_ENGINES) {
  describeUnless(engine.missing() ?? toolMissing("mariadb-dump"), engine.name, () => {
    const isMysql = engine.name === "MySQL";
    let server;
    beforeAll(async () => {
      server = await startMysql(engine);
    });
    afterAll(() => server?.stop());
    const as = (user) => `${server.url.replace("root@", `${user}@`)}?allowPublicKeyRetrieval=true`;

    test("a crash, OPTIMIZE TABLE, a time zone and another user change nothing", async () => {
      const identity = await identityOf(server.url);
      await server.query(
        `CREATE USER app@'${HOST}' IDENTIFIED BY 'pw'; GRANT SELECT, INSERT, UPDATE ON hapax.* TO app@'${HOST}'`,
      );
      await nextSecond();
      const tables = (await server.query("SHOW TABLES IN hapax")).map((row) => `hapax.${Object.values(row)}`);
      for (const verb of ["OPTIMIZE", "ANALYZE", "REPAIR"]) await server.query(`${verb} TABLE ${tables}`);
      // As a container's volume may get at each start.
      execFileSync("chmod", ["-R", "g+rw", join(server.folder, "data")]);
      server.settings["default-time-zone"] = "+05:00";
      await server.restart();
      expect(await identityOf(as("app:pw"))).toEqual(identity);
    });

    test("a restore from a dump is noticed on MySQL alone", async () => {
      const identity = await identityOf(server.url);
      await nextSecond();
      await copyByDump(server, server);
      expect(changes(identity, await identityOf(server.url))).toEqual(
        isMysql ? [expect.stringMatching(/^created/)] : [],
      );
    });

    test("a replica that was filled from a dump differs only as a failover does", async () => {
      const identity = await identityOf(server.url);
      const replica = await stopping(startMysql(engine));
      await copyByDump(server, replica);
      expect(changes(identity, await identityOf(replica.url))).toEqual(isMysql ? ["timeline", "server"] : ["server"]);
    });

    if (!isMysql) return;

    test("a user who cannot see the empty table gets no false alarm, and is told how to see it", async () => {
      const identity = await identityOf(server.url);
      await server.query(`CREATE USER least@'${HOST}' IDENTIFIED BY 'pw';
        GRANT SELECT, INSERT, UPDATE ON hapax.hapax_records TO least@'${HOST}'`);
      const { timeline, server: uuid } = identity;
      expect(await identityOf(as("least:pw"))).toEqual({ timeline, server: uuid });
      const { fix } = (await findingsAt(as("least:pw"))).find(({ name }) => name === "mysql-created-table");
      await server.query(fix.split("run: ")[1]);
      expect(await identityOf(as("least:pw"))).toEqual(identity);
    });

    test("without MyISAM, the view that the finding names shows a restore, and no OPTIMIZE", async () => {
      const own = await stopping(startMysql(engine, { "disabled-storage-engines": "MyISAM" }));
      const { fix } = (await findingsAt(own.url)).find(({ name }) => name === "mysql-created-table");
      await own.query(/CREATE VIEW.*? 1/.exec(fix)[0]);
      await own.query(/GRANT.*/.exec(fix)[0]);
      const identity = await identityOf(own.url);
      await nextSecond();
      await own.query("OPTIMIZE TABLE hapax.hapax_records, hapax.hapax_created");
      expect(await identityOf(own.url)).toEqual(identity);
      await copyByDump(own, own);
      expect(changes(identity, await identityOf(own.url))).toEqual([expect.stringMatching(/^created/)]);
    });

    test("an election in Group Replication changes nothing", async () => {
      const members = [server, await stopping(startMysql(engine))];
      const name = randomUUID();
      let identity;
      for (const member of members) {
        const group = {
          "group-name": name,
          "start-on-boot": "OFF",
          "communication-stack": "MYSQL",
          "local-address": `${HOST}:${member.port}`,
          "group-seeds": `${HOST}:${server.port}`,
        };
        for (const [setting, value] of Object.entries(group)) member.settings[`group-replication-${setting}`] = value;
        Object.assign(member.settings, {
          "plugin-load-add": "group_replication.so",
          "gtid-mode": "ON",
          "enforce-gtid-consistency": "ON",
          "report-host": HOST,
        });
        await member.restart();
        await member.query(`RESET BINARY LOGS AND GTIDS; SET GLOBAL group_replication_bootstrap_group = ${member === server};
          START GROUP_REPLICATION USER = 'root'`);
        // The second member makes its tables seconds later.
        identity ??= await waitFor("the first member", () => identityOf(`${server.url}?schema=grouped`));
      }
      const online = "SELECT 1 FROM performance_schema.replication_group_members WHERE member_state = 'ONLINE'";
      await waitFor("the group", async () => (await server.query(online)).length === 2);
      const [{ uuid }] = await members[1].query("SELECT @@server_uuid AS uuid");
      await server.query(`SELECT group_replication_set_as_primary('${uuid}')`);
      const after = await identityOf(`${members[1].url}?schema=grouped`);
      expect([after.timeline, after]).toEqual([name, identity]);
    });
  });
}

describeUnless(etcdMissing() ?? toolMissing("etcdctl"), "etcd", () => {
  test("a snapshot restored under a new token is noticed, but not under the old one, nor a restart", async () => {
    const server = await stopping(startEtcd());
    const identity = await identityOf(server.url);
    await server.restart();
    expect(await identityOf(server.url)).toBe(identity);
    const [snapshot, data] = ["snapshot.db", "data"].map((name) => join(server.folder, name));
    await tool("etcdctl", ["--endpoints", `${HOST}:${server.port}`, "snapshot", "save", snapshot]);
    const [{ name, peerURLs }] = (await server.call("cluster/member/list", {})).members;
    for (const token of ["etcd-cluster", "another"]) {
      await server.kill();
      rmSync(data, { recursive: true });
      await tool("etcdctl", [
        ...["snapshot", "restore", snapshot, "--data-dir", data, "--name", name, "--initial-cluster-token", token],
        ...["--initial-cluster", `${name}=${peerURLs}`, "--initial-advertise-peer-urls", String(peerURLs)],
      ]);
      await server.start();
      expect((await identityOf(server.url)) === identity).toBe(token !== "another");
    }
  });
});

describeUnless(zookeeperMissing(), "ZooKeeper", () => {
  test("nodes that are made anew are noticed, and a restart is not", async () => {
    const server = await stopping(startZookeeper());
    const identity = await identityOf(server.url);
    await server.restart();
    expect(await identityOf(server.url)).toBe(identity);
    expect(await identityOf(`${server.url}/copy`)).not.toBe(identity);
  });
});

describeUnless(mongodbMissing() ?? toolMissing("mongorestore"), "MongoDB", () => {
  test("mongorestore is noticed, a restart is not, and the least user has no identity", async () => {
    const server = await stopping(startMongodb({ isStandalone: true, flags: ["--auth"] }));
    await server.command({ createUser: "root", pwd: "pw", roles: ["root"] });
    const asRoot = { database: "shop", auth: { username: "root", password: "pw" } };
    const privileges = [
      { resource: { db: "shop", collection: "hapax_records" }, actions: ["find", "insert", "update"] },
    ];
    await server.command({ createRole: "least", privileges, roles: [] }, asRoot);
    for (const role of ["least", "readWrite"])
      await server.command({ createUser: role, pwd: "pw", roles: [role] }, asRoot);
    const [least, url] = ["least", "readWrite"].map((user) => `${server.url.replace("//", `//${user}:pw@`)}/shop`);
    const identity = await identityOf(url);
    expect(await identityOf(least)).toBeUndefined();
    await server.restart();
    expect(await identityOf(url)).toBe(identity);
    const { stdout } = await tool("mongodump", ["--uri", url, "--archive"]);
    await tool("mongorestore", ["--uri", url, "--archive", "--drop", "--stopOnError"], stdout);
    expect(await identityOf(url)).not.toBe(identity);
  });
});
