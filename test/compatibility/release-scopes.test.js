// A scope that is retired or moved, under a running process of the released 0.2.0.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { hapax, temporaryFolder } from "../support/command.js";
import { BUILD_TIMEOUT_MS, release } from "../support/release.js";

let released;
beforeAll(async () => {
  released = await release();
}, BUILD_TIMEOUT_MS);

test("0.2.0 issues nothing for a scope that has moved, and refuses a snapshot that knows of it", async ({
  onTestFinished,
}) => {
  const folder = temporaryFolder();
  const [store, target] = ["store", "target"].map((name) => `sqlite:${join(folder, name)}.db`);
  const run = (url, ...args) => hapax([...args, "--store", url]);
  const { createHapax } = released.require("hapax-id");
  const { storeFromUrl } = released.require("hapax-id/admin");
  const old = createHapax({ store: await storeFromUrl(store), timeoutMs: 60_000, onEvent() {} });
  onTestFinished(() => old.close());
  const tickets = old.serial("tickets", { pattern: "{desk}-{seq:3}", parts: { desk: { width: 1 } }, scoped: true });
  const next = (desk) => tickets.next({ scope: "shop-1", parts: { desk } }).catch(({ code }) => code);
  expect(await next("A")).toBe("A-001");

  const moved = await run(store, "move", "--scope", "shop-1", "--to", target, "--apply");
  expect(moved).toMatchObject({ code: 0, stdout: expect.stringMatching(/their records +1/) });
  expect([await next("A"), await next("B")]).toEqual(["SEALED", "STORE_TOO_NEW"]);
  expect((await run(target, "new", "tickets", "--scope", "shop-1", "--part", "desk=A")).stdout).toBe("A-002\n");
  expect(await run(target, "retire", "--scope", "shop-1")).toMatchObject({ code: 0 });
  expect((await run(target, "status", "tickets", "--scope", "shop-1")).stdout).toMatch(/sealed +The scope "shop-1"/);

  const file = join(folder, "snapshot");
  writeFileSync(file, (await run(store, "snapshot")).stdout);
  const refused = await hapax(["recover", "--margin", "1", "--from", file, "--store", store], released);
  expect(refused.stderr).toContain("The snapshot has version 2");
});
