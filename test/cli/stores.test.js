// The witness and the seal, as an operator uses them.
import { copyFileSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createAdmin, storeFromUrl } from "../../dist/esm/admin/index.js";
import { createClient } from "../../dist/esm/client/index.js";
import { closing } from "../support/calls.js";
import { hapax, temporaryFolder } from "../support/command.js";
import { waitFor } from "../support/servers/base.js";
import { startService } from "../support/service.js";
import { withCode } from "../support/stage.js";

function files(...names) {
  const folder = temporaryFolder();
  return names.map((name) => join(folder, `${name}.db`));
}

const runner =
  (env) =>
  (line, ...more) =>
    hapax([...line.split(" "), ...more], { env });
const refused = (text) => ({ code: 2, stderr: expect.stringContaining(text) });

async function served(settings) {
  const service = await startService(settings);
  onTestFinished(() => service.stop());
  return service;
}

test("with a witness, a file that is put back from a backup repeats nothing", async () => {
  const [store, witness, backup] = files("store", "witness", "backup");
  const alone = runner({ HAPAX_STORE: `sqlite:${store}` });
  const run = runner({ HAPAX_STORE: `sqlite:${store}`, HAPAX_WITNESS: `sqlite:${witness}` });
  await alone("new sequence");
  expect((await run("doctor")).stdout).toMatch(/FINDING +witness +The witness is not required/);
  expect(await run("witness sync")).toMatchObject({ code: 0, stderr: expect.stringContaining("is required") });
  expect(await run("doctor")).toMatchObject({ code: 0, stdout: expect.stringMatching(/ok +witness/) });
  expect((await alone("status")).lines[1]).toBe(`Witness: SQLite file ${witness}, no prefix (required, not given)`);
  expect(await alone("new sequence")).toMatchObject(refused("requires its witness"));
  expect(await alone("doctor")).toMatchObject({ code: 1, stdout: expect.stringContaining("was not given") });

  copyFileSync(store, backup);
  await run("new sequence -n 5");
  copyFileSync(backup, store);
  expect(await run("new sequence")).toMatchObject({ stdout: "7\n", stderr: expect.stringContaining("store-rewound") });
  expect(await alone("witness remove")).toMatchObject(refused("say so with --lost"));
  await run("witness remove");
  expect(await alone("new sequence")).toMatchObject({ stdout: "8\n", stderr: "" });
});

test("a witness that is empty, mistyped or the store itself is refused", async () => {
  const [store] = files("store");
  const run = (env) => runner({ HAPAX_STORE: `sqlite:${store}`, ...env })("new sequence");
  expect(await run({ HAPAX_WITNESS: "" })).toMatchObject(refused("HAPAX_WITNESS is empty"));
  expect(await run({ HAPAX_WITNES: "sqlite:/x.db" })).toMatchObject(refused("Name it HAPAX_WITNESS"));
  expect(await run({ HAPAX_WITNESS: `sqlite:${store}` })).toMatchObject(refused("the store itself"));
});

test("the service shows each store's health, and does not start without a witness that is required", async () => {
  const [store, witness] = files("store", "witness").map((path) => `sqlite:${path}`);
  await hapax(["witness", "sync", "--store", store, "--witness", witness]);
  await expect(startService({ store })).rejects.toThrow("requires its witness");
  const service = await served({ store, witness });
  expect(service.logs[1].msg).toMatch(/^Witness: SQLite file .*witness\.db/);
  expect(
    await closing(createClient({ urls: service.url }))
      .sequence("sequence")
      .next(),
  ).toBe("1");
  const { stores } = await (await fetch(`${service.url}/v1/generators`)).json();
  expect(stores).toEqual([
    { role: "store", up: true },
    { role: "witness", up: true },
  ]);
  rmSync(witness.slice("sqlite:".length));
  await waitFor("the metric", async () => (await service.metrics())['hapax_store_up{role="witness"}'] === 0);
  expect((await service.metrics())['hapax_store_up{role="store"}']).toBe(1);
});

test("a move shows its plan, creates nothing until it is applied, and then points to the target", async () => {
  const [store, target] = files("store", "target");
  const run = runner({ HAPAX_STORE: `sqlite:${store}` });
  await run("new sequence -n 3");
  expect((await run("move --to", `sqlite:${target}`)).stdout).toMatch(/generators +1\ntheir records +1/);
  expect([existsSync(target), (await run("new sequence")).stdout]).toEqual([false, "4\n"]);
  expect(await run("move --apply --to", `sqlite:${target}`)).toMatchObject({ code: 0 });
  expect(await run("new sequence")).toMatchObject(refused(`has moved to SQLite file ${target}`));
  expect((await run("status")).lines[1]).toContain("This store has moved to");
  expect(await run("doctor")).toMatchObject({ code: 1, stdout: expect.stringMatching(/FINDING +seal/) });
  await expect(startService({ store: `sqlite:${store}` })).rejects.toThrow("has moved to");
  expect((await run("new sequence --store", `sqlite:${target}`)).stdout).toBe("5\n");
});

test("a slip is replaced and a name is retired, and a service with that name in its config serves the others", async () => {
  const store = `sqlite:${files("store")[0]}`;
  const run = runner({ HAPAX_STORE: store });
  await run("create sequence orders --start 100");
  expect((await run("create sequence orders --start 1000 --replace")).stderr).toContain("Replaced");
  expect((await run("new orders")).stdout).toBe("1000\n");
  expect(await run("create sequence orders --replace")).toMatchObject(refused("cannot be replaced"));
  await run("retire orders");
  expect((await run("status orders")).stdout).toMatch(/sealed +"orders" has been retired/);
  const service = await served({ store, generators: { orders: { kind: "sequence" } } });
  const client = closing(createClient({ urls: service.url }));
  await expect(client.sequence("orders").next()).rejects.toEqual(withCode("SEALED", "retired"));
  expect(await client.sequence("sequence").next()).toBe("1");
  await run("retire orders --undo");
  expect(await waitFor("the name", () => client.sequence("orders").next())).toBe("1001");
});

test("hapax-id/admin does the same", async () => {
  const [store, witness, to] = await Promise.all(files("a", "b", "c").map((path) => storeFromUrl(`sqlite:${path}`)));
  const [witnessed, admin] = [closing(createAdmin({ store, witness })), closing(createAdmin({ store }))];
  await witnessed.create("sequence", "orders");
  expect(await witnessed.create("code", "orders", { length: 6, replace: true })).toMatchObject({ replaced: true });
  expect(await witnessed.syncWitness()).toEqual({ records: 1, copied: 0 });
  expect((await witnessed.status()).witness).toMatchObject({ required: true, reached: true });
  expect(await witnessed.retire("orders")).toEqual({ name: "orders", retired: true, records: 0 });
  await expect(admin.retire("orders", { undo: "yes" })).rejects.toEqual(withCode("INVALID_OPTION", "true or false"));
  await admin.removeWitness({ lost: true });
  expect(await admin.move({ to, apply: true })).toMatchObject({ names: 1, applied: true });
  expect((await closing(createAdmin({ store: to })).status()).generators[0].sealed).toContain("retired");
});

test("a field for each call goes through the command, HTTP and the client", async () => {
  const store = `sqlite:${files("store")[0]}`;
  const run = runner({ HAPAX_STORE: store });
  await run("create snowflake app --layout time:41,dc:2,worker:4,sequence:8,shard:8 --per-call shard");
  const service = await served({ store });
  const post = (query) => fetch(`${service.url}/v1/ids/app${query}`, { method: "POST" });
  const ids = [
    ...(await run("new app -n 2 --field shard=37 --field dc=1")).lines,
    ...(await (await post("?field.shard=37&count=300")).json()).ids,
    await closing(createClient({ urls: service.url }))
      .snowflake("app")
      .next({ fields: { shard: 37 } }),
  ];
  expect([new Set(ids).size, new Set(ids.map((id) => BigInt(id) % 256n))]).toEqual([303, new Set([37n])]);
  expect((BigInt(ids[0]) >> 20n) % 4n).toBe(1n);
  expect([(await post("")).status, (await post("?field.shard=256")).status]).toEqual([400, 400]);
  expect(await run("new app")).toMatchObject(refused("--field"));
});
