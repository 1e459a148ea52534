import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { etcdStore } from "../../src/stores/etcd.js";
import { namesOf } from "../support/calls.js";
import { describeUnless, testConformance } from "../support/conformance.js";
import { freePort } from "../support/servers/base.js";
import { hostsOf } from "../support/servers/cluster.js";
import { etcdMissing, startEtcd } from "../support/servers/etcd.js";
import { deadline, expectDenied, expectToWork, findingsOf, opened, testEndpoints, testReaching } from "./reaching.js";

describeUnless(etcdMissing(), "etcd", () => {
  let server;
  beforeAll(async () => {
    server = await startEtcd({ hasTls: true });
  });
  afterAll(() => server?.stop());

  const target = { server: () => server, createStore: etcdStore };
  testConformance("etcd", { ...target, createStore: (proxy) => etcdStore(`etcd://${hostsOf([proxy])}`) });
  testReaching({ ...target, urlOf: (hosts) => `etcd://${hosts}?` });
  testEndpoints({ ...target, scheme: "etcd" });

  test("a member that syncs has no finding, and one that does not is refused, also after a restart", async () => {
    const unsafe = await startEtcd({ flags: ["--unsafe-no-fsync"] });
    onTestFinished(() => unsafe.stop());
    const expected = [{ setting: "unsafe-no-fsync", message: expect.stringMatching(`${unsafe.port} does not sync`) }];
    await expect(findingsOf(etcdStore(unsafe.url))).rejects.toMatchObject({ code: "STORE_NOT_DURABLE" });
    await Promise.all([unsafe.restart(), server.restart()]);
    expect(await findingsOf(etcdStore(`${unsafe.url}?acceptRisk=etcd-fsync`))).toMatchObject(expected);
    expect(await findingsOf(etcdStore(server.url))).toEqual([]);
  });

  test("a quota that is half used is a finding, and a full one is named, with a fix that works", async () => {
    const small = await startEtcd({ flags: ["--quota-backend-bytes", "4000000"] });
    onTestFinished(() => small.stop());
    const store = await opened(etcdStore(small.url));
    const write = async () =>
      store.swap("key", await store.read("key", deadline()), randomBytes(15_000).toString("hex"), deadline());
    while (!namesOf(await store.open(deadline())).includes("etcd-quota")) await write();
    let failure;
    while (!failure) await write().catch((error) => (failure = error));
    expect(failure).toMatchObject({ code: "STORE_DENIED", message: expect.stringMatching(/alarm.*compact.*defrag/) });
    expect(namesOf(await store.open(deadline()))).toContain("etcd-quota");

    const { header } = await small.call("maintenance/status", {});
    await small.call("kv/compaction", { revision: header.revision, physical: true });
    await small.call("maintenance/defragment", {});
    await small.call("maintenance/alarm", { action: "DEACTIVATE", alarm: "NOSPACE", memberID: header.member_id });
    expect(await write()).toBe(true);
    expect(await store.open(deadline())).toEqual([]);
  });

  test("a member that cannot be asked is a finding", async () => {
    const port = await freePort();
    const findings = await findingsOf(etcdStore(`etcd://${hostsOf([server, { port }])}`));
    expect(findings).toMatchObject([{ message: expect.stringMatching(`${port} syncs its log could not be read`) }]);
  });

  test("members of different clusters are refused", async () => {
    const other = await startEtcd();
    onTestFinished(() => other.stop());
    const refusal = { code: "INVALID_OPTION", message: expect.stringContaining("different etcd clusters") };
    await expect(findingsOf(etcdStore(`etcd://${hostsOf([server, other])}`))).rejects.toMatchObject(refusal);
  });

  test("a login does no harm where none is needed", () =>
    expectToWork(etcdStore(`etcd://nobody:nothing@${hostsOf([server])}`)));

  describe("with logins", () => {
    const password = "p@ss/w:rd?";
    let guarded;
    const as = (user, secret = password) =>
      etcdStore(`etcd://${user}:${encodeURIComponent(secret)}@${hostsOf([guarded])}`);
    beforeAll(async () => {
      guarded = await startEtcd({ flags: ["--bcrypt-cost", "4"], hasTls: true });
      for (const [name, permType] of [["root"], ["writer", "READWRITE"], ["reader", "READ"]]) {
        await guarded.call("auth/user/add", { name, password });
        await guarded.call("auth/role/add", { name });
        await guarded.call("auth/user/grant", { user: name, role: name });
        const perm = { permType, key: btoa("hapax/"), range_end: btoa("hapax0") };
        if (permType) await guarded.call("auth/role/grant", { name, perm });
      }
      await guarded.call("auth/enable", {});
    });
    afterAll(() => guarded?.stop());

    test("the right to hapax/ is enough, also over TLS", async () => {
      expect(await findingsOf(as("writer"))).toEqual([]);
      await expectToWork(as("writer"));
      const secure = `etcds://writer:${encodeURIComponent(password)}@localhost:${guarded.securePort}`;
      const { ca, cert, key } = guarded.certificates;
      const nameless = join(guarded.folder, "nameless.pem");
      const request = ["req", "-x509", "-key", key, "-subj", "/O=Clients", "-out", nameless];
      execFileSync("openssl", [...request, "-CA", ca, "-CAkey", ca.replace(".pem", "-key.pem")], { stdio: "pipe" });
      await expectToWork(etcdStore(`${secure}?${new URLSearchParams({ ca, cert: nameless, key })}`));
      const named = new URLSearchParams({ ca, cert, key });
      await expectDenied(findingsOf(etcdStore(`${secure}?${named}`)), /one with no CN/, password);
    });

    test("no login, a wrong password and a missing right are each denied", async () => {
      await expectDenied(findingsOf(etcdStore(guarded.url)), /no user.*Give a valid user/);
      await expectDenied(findingsOf(as("writer", "hunter2")), /"writer": authentication failed/, "hunter2");
      const swap = (await opened(as("reader"))).swap("key", undefined, "1", deadline());
      await expectDenied(swap, /grant-permission ROLE --prefix=true readwrite hapax\//, password);
    });

    test("it logs in again when its token has ended", async () => {
      const store = await opened(as("writer"));
      const { token } = await guarded.call("auth/authenticate", { name: "root", password });
      await guarded.call("auth/user/changepw", { name: "writer", password }, token);
      const keys = Array.from({ length: 20 }, (_, index) => `again/${index}`);
      const swaps = await Promise.all(keys.map((key) => store.swap(key, undefined, "1", deadline())));
      expect(swaps).toEqual(keys.map(() => true));
    });
  });
});
