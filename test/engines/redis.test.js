import { symlinkSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { createHapax } from "../../src/index.js";
import { redisCounter, redisStore } from "../../src/stores/redis.js";
import {
  closing,
  everythingIn,
  expectDistinct,
  failureOf,
  namesOf,
  refusal,
  reserve,
  settingsOf,
  soon,
} from "../support/calls.js";
import { temporaryFolder } from "../support/command.js";
import { describeUnless, expectAdvances, testConformance } from "../support/conformance.js";
import { startProxy } from "../support/proxy.js";
import { runScript } from "../support/script.js";
import { freePort, HOST, waitFor } from "../support/servers/base.js";
import { makeCertificates } from "../support/servers/certificates.js";
import { REDIS_ENGINES, startRedis } from "../support/servers/redis.js";

const open = (...given) => closing(redisStore(...given)).open(soon());

for (const engine of REDIS_ENGINES) {
  describeUnless(engine.missing(), engine.name, () => {
    let server;
    beforeAll(async () => {
      server = await startRedis(engine);
    });
    afterAll(() => server?.stop());

    async function startOwn(settings) {
      const own = await startRedis(engine, settings);
      onTestFinished(() => own.stop());
      return own;
    }

    testConformance(engine.name, {
      server: () => server,
      createStore: ({ host, port }) => redisStore(`redis://${host}:${port}`),
    });

    describe("connecting", () => {
      test("prefixes and databases are separate", async () => {
        const stores = [
          redisStore(`${server.url}?prefix=a`),
          redisStore(server.url, { prefix: "b" }),
          redisStore(`${server.url}/3?prefix=a`),
          redisStore({ socket: { host: HOST, port: server.port }, database: 4 }, { prefix: "a" }),
        ].map(closing);
        for (const [n, store] of stores.entries()) expect(await store.swap("k", undefined, `${n}`, soon())).toBe(true);
        expect(await Promise.all(stores.map((store) => store.read("k", soon())))).toEqual(["0", "1", "2", "3"]);
        await expect(open(`${server.url}/99`)).rejects.toMatchObject(refusal("INVALID_OPTION", "database"));
      });

      test("a user gets by with the rule that the refusal gives", async () => {
        await server.send("ACL", "SETUSER", "ids", "on", ">p@ss/word");
        const url = `redis://ids:p%40ss%2Fword@${HOST}:${server.port}?prefix=acl`;
        const store = closing(redisStore(url));
        const error = await failureOf(store.swap("k", undefined, "1", soon()));
        expect(error.code).toBe("STORE_DENIED");
        await server.send(...error.message.split("run: ")[1].replaceAll('"', "").split(" "));
        expect(await store.open(soon())).toEqual([]);
        expect(await store.swap("k", undefined, "1", soon())).toBe(true);
        expect(await store.read("k", soon())).toBe("1");
        expect((await store.list("", soon())[Symbol.asyncIterator]().next()).value).toEqual(["k", "1"]);
        await expectAdvances(store, 1n);
        expect(await store.now(soon())).toBeGreaterThan(0);
      });

      test("a wrong or missing password is denied, and never shown", async () => {
        const own = await startOwn();
        await own.send("CONFIG", "SET", "requirepass", "right-secret");
        const error = await failureOf(open(`redis://:wrong-secret@${HOST}:${own.port}`));
        expect(error.code).toBe("STORE_DENIED");
        expect(everythingIn(error)).not.toContain("wrong-secret");
        await expect(open(own.url)).rejects.toMatchObject({ code: "STORE_DENIED" });
        expect(await open({ url: own.url, password: "right-secret" })).toEqual([]);
      });

      test("a server without AUTH does not get to repeat the password", async () => {
        const own = await startOwn({ "rename-command": ["AUTH", ""] });
        const error = await failureOf(open(`redis://:hunter2@${HOST}:${own.port}`));
        expect(everythingIn(error)).toMatch(/^(?!.*hunter2).*unknown command/s);
      });

      test("TLS checks the server, and shows the client's certificate", async () => {
        const { ca, cert, key, otherCa } = makeCertificates(temporaryFolder());
        const port = await freePort();
        await startOwn({ "tls-port": port, "tls-ca-cert-file": ca, "tls-cert-file": cert, "tls-key-file": key });
        const url = (host, authority) => `rediss://${host}:${port}?cacert=${authority}&cert=${cert}&key=${key}`;
        expect(await open(url("localhost", ca))).toEqual([]);
        await expect(open(url("localhost", otherCa))).rejects.toMatchObject(refusal("STORE_DENIED", "cacert=FILE"));
        expect(await open(`${url("localhost", otherCa)}&ssl_cert_reqs=none`)).toEqual([]);
        await expect(open(url(HOST, ca))).rejects.toMatchObject(refusal("STORE_DENIED", "another name"));
        expect(await open(`${url(HOST, ca)}&sslmode=verify-ca`)).toEqual([]);
        await expect(open(`rediss://localhost:${port}?cacert=${ca}`)).rejects.toThrow();
        await expect(open(url("localhost", "none.pem"))).rejects.toMatchObject(refusal("INVALID_OPTION", "none.pem"));
      });

      test("a Unix socket", async () => {
        const path = join(temporaryFolder(), "socket");
        await startOwn({ unixsocket: path });
        expect(await open({ socket: { path } })).toEqual([]);
      });

      test("of several endpoints it passes over the dead, the silent and the replica", async () => {
        const primary = await startOwn();
        const replica = await startOwn({ replicaof: [HOST, primary.port] });
        const silent = await startProxy(primary.port);
        onTestFinished(() => silent.stop());
        silent.goSilent();
        const ports = [await freePort(), silent.port, replica.port, primary.port];
        const store = closing(
          redisStore(`redis://${ports.map((port) => `${HOST}:${port}`)}?acceptRisk=redis-async-replica`),
        );
        expect(await store.swap("k", undefined, "1", soon())).toBe(true);
        await waitFor("the replica", () => replica.send("HGET", "hapax:records", "k"));
        await primary.kill();
        await replica.send("REPLICAOF", "NO", "ONE");
        expect(await waitFor("the failover", () => store.swap("k", "1", "2", soon()))).toBe(true);
      });

      test("an idle connection lets the process end", async () => {
        const source = `console.log(await (await storeFromUrl("${server.url}")).read("none", signal));`;
        expect(await runScript(source)).toEqual(["undefined"]);
      });
    });

    describe("durability", () => {
      test.each([
        ["appendonly", { appendonly: "no" }],
        ["appendfsync", { appendfsync: "everysec" }],
        ["no-appendfsync-on-rewrite", { "no-appendfsync-on-rewrite": "yes" }],
        ["maxmemory-policy", { "maxmemory-policy": "allkeys-lru" }],
      ])("%s is refused, unless the risk is accepted", async (setting, settings) => {
        const own = await startOwn(settings);
        await own.send("SET", "n", 0);
        const refused = refusal("STORE_NOT_DURABLE", `CONFIG SET ${setting} `);
        await expect(open(own.url)).rejects.toMatchObject(refused);
        await expect(reserve(closing(redisCounter(own.url, { key: "n" })), 1)).rejects.toMatchObject(refused);
        expect(await own.send("GET", "n")).toBe("0");
        expect(settingsOf(await open(own.url, { acceptRisk: true }))).toEqual([setting]);
        expect(settingsOf(await open(`${own.url}?acceptRisk=true`))).toEqual([setting]);
      });

      test("a policy that cannot reach the records passes", async () => {
        expect(await open((await startOwn({ maxmemory: "50mb", "maxmemory-policy": "volatile-lru" })).url)).toEqual([]);
      });

      test("settings that cannot be read are findings, and INFO still gives a forgetful server away", async () => {
        const own = await startOwn({ "rename-command": ["CONFIG", ""] });
        expect(settingsOf(await open(own.url))).toEqual(["appendfsync", "no-appendfsync-on-rewrite"]);
        own.settings.appendonly = "no";
        await own.restart();
        await expect(open(own.url)).rejects.toMatchObject(refusal("STORE_NOT_DURABLE", "appendonly is no"));
        await own.send("ACL", "SETUSER", "default", "-info");
        const all = ["appendonly", "appendfsync", "no-appendfsync-on-rewrite", "maxmemory-policy", "replication"];
        expect(settingsOf(await open(own.url))).toEqual(all);
      });

      test("a server that restarts with weaker settings, or as a replica, gets no write", async () => {
        const own = await startOwn();
        const store = closing(redisStore(own.url));
        expect(await store.swap("k", undefined, "1", soon())).toBe(true);
        own.settings.appendfsync = "no";
        await own.restart();
        await expect(store.swap("k", "1", "2", soon())).rejects.toMatchObject({ code: "STORE_NOT_DURABLE" });
        const replica = { replicaof: [HOST, await freePort()], "replica-read-only": "no" };
        Object.assign(own.settings, { appendfsync: "always", ...replica });
        await own.restart();
        await expect(store.swap("k", "1", "2", soon())).rejects.toThrow("is a replica");
        await own.send("REPLICAOF", "NO", "ONE");
        expect(await store.swap("k", "1", "2", soon())).toBe(true);
      });

      test("a setting that changes under a lasting connection is noticed", async () => {
        const own = await startOwn();
        const store = closing(redisStore(own.url));
        await store.open(soon());
        await own.send("CONFIG", "SET", "appendonly", "no");
        const clock = vi.spyOn(performance, "now").mockReturnValue(performance.now() + 31_000);
        const error = await failureOf(store.swap("k", undefined, "1", soon())).finally(() => clock.mockRestore());
        expect(error.code).toBe("STORE_NOT_DURABLE");
      });

      test("a server with a replica is refused, unless the risk is accepted", async () => {
        const primary = await startOwn();
        await startOwn({ replicaof: [HOST, primary.port] });
        await waitFor("the replica", async () => (await primary.send("INFO")).includes("connected_slaves:1"));
        await expect(open(`${primary.url}?acceptRisk=failover`)).rejects.toMatchObject(
          refusal("STORE_NOT_DURABLE", "acceptRisk=failover,redis-async-replica "),
        );
        expect(namesOf(await open(`${primary.url}?acceptRisk=redis-async-replica`))).toEqual(["redis-async-replica"]);
      });

      test("a backup that poses as a replica is not refused", async () => {
        const own = await startOwn();
        const backup = connect(own.port, HOST).on("error", () => {});
        onTestFinished(() => backup.destroy());
        backup.write("SYNC\r\n");
        await waitFor("the backup", async () => (await own.send("INFO")).includes("connected_slaves:1"));
        expect(await open(own.url)).toEqual([]);
      });

      test("Upstash is refused", async () => {
        // INFO gives the path of the program, which here adds Upstash's line.
        const program = join(temporaryFolder(), "server\nupstash_version:1.15");
        symlinkSync(engine.program, program);
        const own = await startRedis({ ...engine, program });
        onTestFinished(() => own.stop());
        await expect(open(own.url)).rejects.toMatchObject(refusal("STORE_NOT_DURABLE", "acceptRisk=redis-upstash"));
      });

      test("where CONFIG is refused, the advice needs none, and a risk is accepted by its name alone", async () => {
        const own = await startOwn({
          "rename-command": ["CONFIG", ""],
          appendonly: "no",
          "maxmemory-policy": "allkeys-lru",
        });
        const { code, message } = await failureOf(open(own.url));
        expect([code, message]).toEqual(["STORE_NOT_DURABLE", expect.not.stringContaining("CONFIG SET")]);
        const one = await failureOf(open(`${own.url}?acceptRisk=redis-appendonly`));
        expect(one.message).toMatch(/^(?!.*appendonly is no).*allkeys-lru/);
        const accepted = await open(`${own.url}?family=0&${/acceptRisk=\S+/.exec(message)}`);
        expect(namesOf(accepted)).toEqual(expect.arrayContaining(["redis-appendonly", "redis-maxmemory-policy"]));
      });

      test("the trap: INCR on a snapshot-only server repeats after SIGKILL, and Hapax refuses that server", async () => {
        const own = await startOwn({ appendonly: "no", save: [3600, 1] });
        await own.send("SET", "n", 100);
        await own.send("SAVE");
        const before = await own.send("INCR", "n");
        await own.restart();
        expect(await own.send("INCR", "n")).toBe(before);
        const counter = closing(redisCounter(own.url, { key: "n" }));
        await expect(counter.open(soon())).rejects.toMatchObject(refusal("STORE_NOT_DURABLE", "appendonly is no"));
      });
    });

    test("in a cluster it finds the key's node from any other, and follows a move and a failover", async () => {
      const nodes = [];
      for (let count = 0; count < 3; count++) {
        const node = await startOwn({ "cluster-enabled": "yes", "cluster-port": await freePort() });
        await node.send("CLUSTER", "SET-CONFIG-EPOCH", count + 1);
        nodes.push(Object.assign(node, { id: await node.send("CLUSTER", "MYID") }));
      }
      const [first, second, spare] = nodes;
      const slot = await first.send("CLUSTER", "KEYSLOT", "hapax:records");
      await first.send("CLUSTER", "ADDSLOTSRANGE", 0, slot - 1, slot + 2, 16_383);
      // A node that gave away its only slot would become a replica.
      await second.send("CLUSTER", "ADDSLOTS", slot, slot + 1);
      for (const node of [second, spare])
        await node.send("CLUSTER", "MEET", HOST, first.port, first.settings["cluster-port"]);
      const says = async (node, text, ...command) => (await node.send(...command)).includes(text);
      for (const node of nodes) {
        for (const { id } of nodes) await waitFor("the nodes to meet", () => says(node, id, "CLUSTER", "NODES"));
        await waitFor("the cluster", () => says(node, "cluster_state:ok", "CLUSTER", "INFO"));
      }

      const acceptRisk = ["redis-async-replica"];
      const hapax = closing(
        createHapax({ store: redisStore(first.url, { acceptRisk }), timeoutMs: 60_000, onEvent() {} }),
      );
      const numbers = hapax.sequence("n", { order: "strict" });
      const issued = [await numbers.next()];
      expect(await second.send("EXISTS", "hapax:records")).toBe(1);
      await first.send("SET", "counted", 5);
      expect(await reserve(closing(redisCounter(second.url, { key: "counted" })), 1)).toEqual([6n]);

      await first.send("CLUSTER", "SETSLOT", slot, "IMPORTING", second.id);
      await second.send("CLUSTER", "SETSLOT", slot, "MIGRATING", first.id);
      await second.send("MIGRATE", HOST, first.port, "hapax:records", 0, 60_000);
      await expect(open(second.url)).rejects.toMatchObject(refusal("STORE_UNAVAILABLE", "moving the key"));
      const waiting = numbers.next();
      for (const node of [first, second]) await node.send("CLUSTER", "SETSLOT", slot, "NODE", first.id);
      issued.push(await waiting);

      const ownerOf = (node) => failureOf(node.send("EXISTS", "hapax:records"));
      await waitFor("the news", async () => (await ownerOf(spare)).message.endsWith(`:${first.port}`));
      await spare.send("CLUSTER", "REPLICATE", first.id);
      await waitFor("the replica", () => says(first, "state=online", "INFO"));
      expect(namesOf(await waitFor("the replica to redirect", () => open(spare.url, { acceptRisk })))).toEqual([
        "redis-async-replica",
      ]);
      await waitFor("the replica's data", () => says(spare, "master_link_status:up", "INFO"));
      await spare.send("CLUSTER", "FAILOVER", "TAKEOVER");
      await waitFor("the failover", () => says(first, "role:slave", "INFO"));
      issued.push(await numbers.next());
      expect(issued).toEqual(["1", "2", "3"]);
    });

    describe("a key as a counter", () => {
      async function counterAt(key, value, options) {
        if (value !== undefined) await server.send("SET", key, value);
        return closing(redisCounter(server.url, { key, ...options }));
      }

      test("it is exact above 2^53, and gives its last numbers", async () => {
        expect(await reserve(await counterAt("big", 2n ** 53n), 2)).toEqual([2n ** 53n + 1n, 2n ** 53n + 2n]);
        const counter = await counterAt("end", 2n ** 63n - 3n);
        const last = [...(await reserve(counter, 100)), ...(await reserve(counter, 100))];
        expect(last).toEqual([2n ** 63n - 2n, 2n ** 63n - 1n]);
        await expect(reserve(counter, 100)).rejects.toMatchObject({ code: "EXHAUSTED" });
      });

      test("it shares the key with a plain INCR user", async () => {
        const counter = await counterAt("shared", 0);
        const calls = Array.from({ length: 60 }, (_, n) =>
          n % 2 ? server.send("INCR", "shared") : reserve(counter, 7),
        );
        const all = (await Promise.all(calls)).flat();
        expectDistinct(all);
        expect(await server.send("GET", "shared")).toBe(String(all.length));
      });

      test("with an increment and an offset it keeps to its stripe", async () => {
        const counter = await counterAt("striped", 10, { increment: 3, offset: 3 });
        expect([...(await reserve(counter, 2)), ...(await reserve(counter, 1))]).toEqual([12n, 15n, 18n]);
      });

      test("a key that is missing, or goes missing, is never started from zero", async () => {
        const missing = refusal("STORE_CORRUPT", "does not exist");
        await expect((await counterAt("never")).open(soon())).rejects.toMatchObject(missing);
        const counter = await counterAt("gone", 5);
        expect(await reserve(counter, 1)).toEqual([6n]);
        await server.send("DEL", "gone");
        await expect(reserve(counter, 1)).rejects.toMatchObject(missing);
        expect(await server.send("EXISTS", "never", "gone")).toBe(0);
      });

      test("a key that holds something else, or expires, is refused", async () => {
        await server.send("LPUSH", "list", 1);
        for (const counter of [await counterAt("text", "1.5"), await counterAt("list")]) {
          await expect(counter.open(soon())).rejects.toMatchObject({ code: "STORE_CORRUPT" });
        }
        await server.send("SET", "brief", 1, "EX", 1000);
        await expect(reserve(await counterAt("brief"), 1)).rejects.toMatchObject(
          refusal("STORE_NOT_DURABLE", "PERSIST"),
        );
      });

      test("a user gets by with the rule that the refusal gives", async () => {
        await server.send("SET", "mine", 1);
        await server.send("ACL", "SETUSER", "counting", "on", ">pw");
        const counter = closing(redisCounter(`redis://counting:pw@${HOST}:${server.port}`, { key: "mine" }));
        const { message } = await failureOf(counter.open(soon()));
        await server.send(...message.split("run: ")[1].replaceAll('"', "").split(" "));
        expect(await counter.open(soon())).toEqual({ findings: [] });
        expect(await reserve(counter, 1)).toEqual([2n]);
      });
    });
  });
}
