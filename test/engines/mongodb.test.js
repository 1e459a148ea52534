import { setImmediate } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { mongodbStore } from "../../src/stores/mongodb.js";
import { listed } from "../../src/testing/conformance/trial.js";
import { describeUnless, testConformance } from "../support/conformance.js";
import { runScript } from "../support/script.js";
import { freePort } from "../support/servers/base.js";
import { hostsOf } from "../support/servers/cluster.js";
import { mongodbMissing, startMongodb } from "../support/servers/mongodb.js";
import { deadline, expectDenied, expectToWork, findingsOf, opened, testReaching } from "./reaching.js";

const JOURNAL = "writeConcernMajorityJournalDefault";

describeUnless(mongodbMissing(), "MongoDB", () => {
  let server;
  beforeAll(async () => {
    server = await startMongodb();
  });
  afterAll(() => server?.stop());

  // Otherwise the driver would learn the member's own address, and go round a proxy.
  const urlOf = (hosts) => `mongodb://${hosts}/?directConnection=true&`;
  testConformance("MongoDB", { server: () => server, createStore: (proxy) => mongodbStore(urlOf(hostsOf([proxy]))) });
  testReaching({ server: () => server, createStore: mongodbStore, urlOf });

  test("no URL weakens its reads and writes", async () => {
    const database = "weak";
    const weak =
      "w=0&journal=false&readPreference=secondary&maxStalenessSeconds=120&readPreferenceTags=dc:a&readConcernLevel=available&retryWrites=true";
    await server.command({ profile: 2 }, { database });
    await expectToWork(mongodbStore(`${server.url}/${database}?${weak}`));
    const { cursor } = await server.command({ find: "system.profile" }, { database });
    const sent = (isWanted) => cursor.firstBatch.filter(isWanted).map(({ command }) => command);
    expect(sent(({ command }) => command.insert)).toMatchObject([{ writeConcern: { w: "majority", j: true } }]);
    const reads = sent(({ command }) => command.find === "hapax_records");
    expect(reads).toMatchObject(
      Array(3).fill({ readConcern: { level: "majority", afterClusterTime: expect.anything() } }),
    );
  });

  test("reads that come together share one write, and one that comes after it began has its own", async () => {
    const database = "shared";
    const store = mongodbStore(`${server.url}/${database}`);
    onTestFinished(() => store.close());
    await store.open(deadline());
    const writes = async () =>
      (await server.command({ find: "hapax_records", filter: { _id: 0 } }, { database })).cursor.firstBatch[0].reads;
    const readMany = () => Array.from({ length: 50 }, () => store.read("a", deadline()));
    const before = await writes();
    const first = readMany();
    await setImmediate();
    await Promise.all([...first, ...readMany()]);
    expect((await writes()) - before).toBe(2);
  });

  test("options that choose among secondaries are passed over", () =>
    expectToWork(mongodbStore({ url: server.url, readPreference: "nearest", maxStalenessSeconds: 120 })));

  test("a journaled replica set has no finding, and one that is not is refused", async () => {
    expect(await findingsOf(mongodbStore(server.url))).toEqual([]);
    async function setJournaled(value) {
      const { config } = await server.command({ replSetGetConfig: 1 });
      await server.command({ replSetReconfig: { ...config, version: config.version + 1, [JOURNAL]: value } });
    }
    await setJournaled(false);
    onTestFinished(() => setJournaled(true));
    await expect(findingsOf(mongodbStore(server.url))).rejects.toMatchObject({ code: "STORE_NOT_DURABLE" });
    const findings = await findingsOf(mongodbStore(server.url, { acceptRisk: ["mongodb-journal"] }));
    expect(findings).toMatchObject([{ setting: JOURNAL, message: expect.stringContaining("is false") }]);
  });

  test("a document without its text is not taken for an absent record", async () => {
    await server.command({ insert: "hapax_records", documents: [{ _id: "broken", value: 7 }] }, { database: "hapax" });
    const store = await opened(mongodbStore(server.url));
    expect(await store.read("broken", deadline())).toBe("");
    expect(await listed(store, "broken")).toEqual([["broken", ""]]);
  });

  test("what the driver refuses is an invalid option", async () => {
    for (const query of ["Prefix=x", "tls=true&tlsCAFile=/no/such/file", "maxPoolSize=many"]) {
      const opening = findingsOf(mongodbStore(`mongodb://user:hunter2@${hostsOf([server])}/?${query}`));
      await expect(opening).rejects.toMatchObject({
        code: "INVALID_OPTION",
        message: expect.not.stringContaining("hunter2"),
      });
    }
  });

  test("a script ends although many clients are polling, or looking for a server that has gone", async () => {
    const url = `mongodb://${hostsOf([server, { port: await freePort() }])}/?replicaSet=rs&heartbeatFrequencyMS=500&minPoolSize=2`;
    const lines = await runScript(`
      for (const more of Array(4).fill(["", "&serverMonitoringMode=poll"]).flat()) {
        await (await storeFromUrl(${JSON.stringify(url)} + more)).open(signal);
      }
      setTimeout(() => console.log("done"), 1500);`);
    expect(lines).toEqual(["done"]);
  });

  describe("standalone, with logins and TLS", () => {
    const password = "p@ss/w:rd?";
    const database = "shop";
    let guarded;
    const urlFor = (user, secret = password) =>
      `mongodb://${user}:${encodeURIComponent(secret)}@${hostsOf([guarded])}/${database}`;
    beforeAll(async () => {
      guarded = await startMongodb({ isStandalone: true, flags: ["--auth"], hasTls: true });
      await guarded.command({ createUser: "root", pwd: password, roles: ["root"] });
      const asRoot = { database, auth: { username: "root", password } };
      const privileges = [
        { resource: { db: database, collection: "hapax_records" }, actions: ["find", "insert", "update"] },
      ];
      await guarded.command({ createRole: "hapax", privileges, roles: [] }, asRoot);
      const monitor = ["hapax", { role: "clusterMonitor", db: "admin" }];
      for (const [user, roles] of Object.entries({ writer: ["hapax"], reader: ["read"], monitor })) {
        await guarded.command({ createUser: user, pwd: password, roles }, asRoot);
      }
    });
    afterAll(() => guarded?.stop());

    test("find, insert and update are enough, and clusterMonitor clears the finding", async () => {
      await expectToWork(mongodbStore(urlFor("writer")));
      await expectToWork(mongodbStore({ url: `${guarded.url}/${database}`, auth: { username: "writer", password } }));
      const findings = await findingsOf(mongodbStore(urlFor("writer")));
      expect(findings).toMatchObject([{ setting: "storage.engine", fix: expect.stringContaining("clusterMonitor") }]);
      expect(await findingsOf(mongodbStore(urlFor("monitor")))).toEqual([]);
    });

    test("no login, a wrong password and a missing right are each denied", async () => {
      await expectDenied(findingsOf(mongodbStore(guarded.url)), /requires authentication/);
      await expectDenied(findingsOf(mongodbStore(urlFor("writer", "hunter2"))), /Authentication failed/, "hunter2");
      await expectDenied(
        findingsOf(mongodbStore(urlFor("reader"))),
        /find, insert and update on "shop.hapax_records"/,
        password,
      );
    });

    test("TLS works with a private authority, and fails without it", async () => {
      const { ca, bundle } = guarded.certificates;
      const secure = `${urlFor("writer").replace(guarded.host, "localhost")}?tls=true&tlsCertificateKeyFile=${bundle}`;
      await expectToWork(mongodbStore(`${secure}&tlsCAFile=${ca}`));
      // The driver by itself would go on trying for an hour.
      const untrusting = mongodbStore(`${secure}&serverSelectionTimeoutMS=3600000`);
      await expectDenied(findingsOf(untrusting), /not trusted.*tlsCAFile=FILE/, password);
    });
  });
});
