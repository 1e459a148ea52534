import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { consulStore } from "../../src/stores/consul.js";
import { listed } from "../../src/testing/conformance/trial.js";
import { describeUnless, testConformance } from "../support/conformance.js";
import { hostsOf } from "../support/servers/cluster.js";
import { consulMissing, startConsul } from "../support/servers/consul.js";
import { deadline, expectDenied, expectToWork, findingsOf, opened, testEndpoints, testReaching } from "./reaching.js";

describeUnless(consulMissing(), "Consul", () => {
  let server;
  let guarded;
  beforeAll(async () => {
    [server, guarded] = await Promise.all([startConsul({ hasTls: true }), startConsul({ hasAcls: true })]);
  });
  afterAll(() => Promise.all([server?.stop(), guarded?.stop()]));

  const target = { server: () => server, createStore: consulStore };
  testConformance("Consul", { ...target, createStore: (proxy) => consulStore(`consul://${hostsOf([proxy])}`) });
  testReaching({ ...target, urlOf: (hosts) => `consul://${hosts}?` });
  testEndpoints({ ...target, scheme: "consul" });

  test("a server that writes to disk has no finding", async () => {
    expect(await findingsOf(consulStore(server.url))).toEqual([]);
  });

  test("development mode is refused, unless the risk is accepted", async () => {
    const dev = await startConsul({ isDev: true });
    onTestFinished(() => dev.stop());
    const refusal = { code: "STORE_NOT_DURABLE", message: expect.stringMatching(/-dev.*acceptRisk/) };
    await expect(findingsOf(consulStore(dev.url))).rejects.toMatchObject(refusal);
    for (const store of [consulStore(`${dev.url}?acceptRisk=true`), consulStore(dev.url, { acceptRisk: true })]) {
      expect(await findingsOf(store)).toMatchObject([{ setting: "-dev", message: expect.stringMatching("forgets") }]);
    }
  });

  test("a port that takes only TLS says so", () =>
    expectDenied(findingsOf(consulStore(`consul://${hostsOf([{ port: server.securePort }])}`)), /takes only TLS/));

  test("it opens with keys that Consul 1.21.5 allows", async () => {
    const paths = [];
    const note = ({ request }) => paths.push(request.path.replace(/\?.*/, ""));
    subscribe("http.client.request.start", note);
    await findingsOf(consulStore(server.url)).finally(() => unsubscribe("http.client.request.start", note));
    expect(paths.filter((path) => path.startsWith("/v1/kv/"))).toEqual([expect.stringMatching(/^[\w/]+$/)]);
  });

  test("dc chooses the datacenter", async () => {
    await expectToWork(consulStore(`${server.url}?dc=dc1`));
    await expect(findingsOf(consulStore(`${server.url}?dc=elsewhere`))).rejects.toThrow("No path to datacenter");
  });

  test("a list leaves out folders and keys that another program made", async () => {
    const store = await opened(consulStore(server.url));
    await store.swap("mixed/ours", undefined, "1", deadline());
    for (const name of ["", "100%25"]) expect((await server.call("PUT", `kv/hapax/mixed/${name}`, "")).ok).toBe(true);
    expect(await listed(store, "mixed/")).toEqual([["mixed/ours", "1"]]);
  });

  describe("with ACLs", () => {
    const WRITE = 'key_prefix "hapax/" { policy = "write" }';
    const withToken = (token) => consulStore(`${guarded.url}?token=${token}`);

    test("the right to hapax/ is enough, and the right to read the agent clears the finding", async () => {
      const token = await guarded.createToken(WRITE);
      await expectToWork(consulStore({ endpoints: [hostsOf([guarded])], token }));
      const [{ message, fix }] = await findingsOf(withToken(token));
      expect(message).toContain("could not be read");
      const fixed = await guarded.createToken(`${WRITE}\n${fix.replace("Add the rule: ", "")}`);
      expect(await findingsOf(withToken(fixed))).toEqual([]);
    });

    test("no token, an unknown token and a missing right are each denied", async () => {
      await expectDenied(findingsOf(consulStore(guarded.url)), /no token/);
      await expectDenied(findingsOf(withToken("hunter2")), /ACL not found/, "hunter2");
      const token = await guarded.createToken(WRITE.replace("write", "read"));
      await expectDenied((await opened(withToken(token))).swap("key", undefined, "1", deadline()), WRITE, token);
    });
  });
});
