// A service and the command, on a store that has been swapped for a copy of itself.
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { serveForTest } from "../server/support.js";
import { hapax, temporaryFolder } from "../support/command.js";
import { openConnection, redisFrame } from "../support/service.js";

test("in doubt the service stays ready, serves snowflakes and says why counts fail, and it resumes by itself", async () => {
  const [original, copy] = ["original.db", "copy.db"].map((name) => join(temporaryFolder(), name));
  await hapax(["new", "sequence", "--store", `sqlite:${original}`]);
  copyFileSync(original, copy);
  const store = `sqlite:${copy}`;
  const run = (...words) => hapax([...words, "--store", store]);
  const service = await serveForTest({ store, generators: { orders: { kind: "sequence" } } });
  const issue = (name) => fetch(`${service.url}/v1/ids/${name}`, { method: "POST" });

  expect((await service.metrics()).hapax_store_changed).toBe(1);
  expect([(await fetch(`${service.url}/readyz`)).status, (await issue("snowflake")).status]).toEqual([200, 200]);
  const refused = await issue("sequence");
  expect([refused.status, await refused.text()]).toEqual([503, expect.stringContaining("STORE_CHANGED")]);
  const redis = await openConnection(service.ports.redis);
  redis.send(redisFrame("INCR", "sequence") + redisFrame("QUIT"));
  expect(await redis.closed).toMatch(/^-.*STORE_CHANGED.*hapax recover/);
  const { standing } = await (await fetch(`${service.url}/v1/generators`)).json();
  expect(standing).toMatchObject({ changed: true, inDoubt: true });
  expect((await run("status")).stdout).toContain(standing.advice);
  expect(await run("new", "sequence")).toMatchObject({ code: 3, stdout: "" });
  expect(await run("recover", "--accept", "--next", "2h")).toMatchObject({ code: 3, stdout: "" });

  expect(await run("recover", "--accept")).toMatchObject({ code: 0 });
  await expect.poll(async () => (await service.metrics()).hapax_store_changed, { timeout: 20_000 }).toBe(0);
  expect([(await issue("sequence")).status, (await issue("orders")).status]).toEqual([200, 200]);
  expect((await run("recover", "--accept", "--next", "2h")).stdout).toContain("One change before");
}, 120_000);
