// A config entry beside what the store already has of its name.
import { expect, test } from "vitest";
import { hapax, temporaryFolder } from "../support/command.js";
import { mount, serveForTest } from "./support.js";

async function storeWith(kind, ...flags) {
  const store = `sqlite:${temporaryFolder()}/ids.db`;
  await hapax(["create", kind, "app", ...flags, "--store", store]);
  return store;
}

test.each([
  ["sequence", { kind: "sequence", step: 4 }, "step is 1, not 4"],
  ["sequence", { kind: "sequence", order: "strict" }, 'not "strict"'],
  ["sequence", { kind: "snowflake" }, "kind is sequence, not snowflake"],
  ["snowflake", { kind: "snowflake", layout: "int53" }, 'layout is "int63", not "int53"'],
  ["snowflake", { kind: "snowflake", fields: { datacenter: 1 } }, "datacenter"],
])("over a stored %s, the entry %j ends the server with code 2", async (kind, app, difference) => {
  const failure = await serveForTest({ store: await storeWith(kind), generators: { app } }).catch((error) => error);
  expect(failure).toMatchObject({ exitCode: 2, message: expect.stringContaining(difference) });
  expect(failure.message).toMatch(/config\.json:1:\d+: /);
});

test("a handler does not serve a name whose declaration the store refuses", async () => {
  const { hapax: own, elsewhere, post } = mount();
  await elsewhere.sequence("app").next();
  own.sequence("app", { step: 4 });
  expect((await post("/v1/ids/app")).body.error).toMatchObject({ code: "DEFINITION_MISMATCH" });
});

test("a serial has numbers in hand before its first request, and that gets the first", async () => {
  const service = await serveForTest({
    generators: { app: { kind: "serial", pattern: "A-{yyyy}-{seq:6}", timeZone: "UTC" } },
  });
  expect((await service.metrics())['hapax_ids_in_hand{generator="app",kind="serial"}']).toBeGreaterThan(0);
  const { ids } = await (await fetch(`${service.url}/v1/ids/app`, { method: "POST" })).json();
  expect(ids).toEqual([expect.stringMatching(/-000001$/)]);
});

test("narrower workers and a lower max are kept to, and the store keeps the wider", async () => {
  const store = await storeWith("snowflake");
  await hapax(["create", "sequence", "few", "--store", store]);
  const generators = { app: { kind: "snowflake", workers: "700-701" }, few: { kind: "sequence", max: 2 } };
  const { url } = await serveForTest({ store, generators });
  const ask = async (name) => (await fetch(`${url}/v1/ids/${name}`, { method: "POST" })).json();
  expect([700n, 701n]).toContain((BigInt((await ask("app")).ids[0]) >> 12n) & 1023n);
  const replies = [await ask("few"), await ask("few"), await ask("few")];
  expect(replies.map(({ ids, error }) => ids?.[0] ?? error.code)).toEqual(["1", "2", "EXHAUSTED"]);
  expect((await hapax(["status", "app", "--store", store])).stdout).toContain("0-1023");
});
