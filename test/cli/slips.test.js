// What is given in the wrong place, twice, or to no effect.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hapax, temporaryFolder } from "../support/command.js";

test.each([
  "serve --token=hunter2",
  "serve -thunter2",
  "serve --config hunter2",
  "serve --tls-cert hunter2 --tls-key hunter2",
  "postgres://app:hunter2@db/ids",
  "new uuidv7 --as postgres://app:hunter2@db/ids",
  "new uuidv7 --count redis://db?password=hunter2",
  "inspect postgres://app:hunter2@db/ids",
  "status postgres://app:hunter2@db/ids",
  "status --store app:hunter2@db",
])("`hapax %s` fails without the secret", async (line) => {
  const { code, stdout, stderr } = await hapax(line.split(" "));
  expect([code > 0, stderr.length > 0]).toEqual([true, true]);
  expect(stdout + stderr).not.toContain("hunter2");
});

test("a secret of the environment is hidden, wherever the config file puts it", async () => {
  const path = join(temporaryFolder(), "hapax.yaml");
  writeFileSync(path, `generators: { app: { kind: snowflake, layout: "\${SHOP_TOKEN}" } }`);
  const { stderr } = await hapax(["serve", "--config", path], { env: { SHOP_TOKEN: "hunter2hunter2" } });
  expect(stderr).toContain(`hapax.yaml:1:15: The layout is "\${SHOP_TOKEN}"`);
});

test("a password that is also a word of a message is not given away by its absence", async () => {
  const { stderr } = await hapax(["status", "--store", "foo://x"], { env: { PGPASSWORD: "postgres" } });
  expect(stderr).toContain("postgres://");
});

test("a name or a value that is refused is shown, whatever it looks like", async () => {
  const env = { HAPAX_STORE: `sqlite:${join(temporaryFolder(), "ids.db")}` };
  expect((await hapax(["new", "orders2026Frankfurt"], { env })).stderr).toContain('"orders2026Frankfurt"');
  await hapax(["create", "snowflake", "app"], { env });
  expect((await hapax(["raise", "app", "--to", "20280101"], { env })).stderr).toContain(
    'The floor is "20280101": it means 1970-01-01T05:38:00.101Z',
  );
});

test.each([
  ["new uuidv7 -n 1 --count 2", "--count is given twice"],
  ["create orders", 'After "hapax create" comes one of snowflake'],
  ["create snowflake a --tick-ms 0", `--tick-ms is "0"`],
  ["create serial a --pattern {yyyy}{seq:3}", "give --time-zone"],
  ["create serial a --pattern timeZone{seq:0}", `"timeZone{seq:0}"`],
  ["create sequence a --start 1 --start 5", "--start is given twice"],
  ["serve --port x --port y", "--port is given twice"],
  ["range --format ulid --from 2025-01-01 --to 2025-02-01 --dialect mysql", "--dialect does not apply"],
  ["range --format ulid --from 2025-01-01 --to 2025-02-01 --as text", "--as does not apply"],
])("`hapax %s` is refused", async (line, message) => {
  expect(await hapax(line.split(" "))).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
});

test("a flag may be repeated with one value, and a store that is not read gets a warning", async () => {
  const { lines, stderr } = await hapax(["new", "ulid", "-n", "2", "-n", "2", "--store", "sqlite:/unused.db"]);
  expect([lines.length, stderr]).toEqual([2, expect.stringContaining("--store has no effect")]);
});

test("a mistyped HAPAX_STORE does not lead to the default store", async () => {
  const store = `sqlite:${join(temporaryFolder(), "ids.db")}`;
  const env = { HAPAX_STORE_URL: store };
  expect(await hapax(["new", "sequence"], { env })).toMatchObject({ code: 2, stdout: "" });
  expect((await hapax(["new", "sequence", "--store", store], { env })).lines).toEqual(["1"]);
});

test("an unknown name says so if it was looked for in the command's own file", async () => {
  const env = { XDG_STATE_HOME: temporaryFolder(), HAPAX_STORE: undefined };
  const store = `sqlite:${join(temporaryFolder(), "ids.db")}`;
  expect((await hapax(["new", "orders"], { env })).stderr).toMatch(/No store was named.*--store.*UNKNOWN_GENERATOR/);
  expect((await hapax(["new", "orders", "--store", store], { env })).stderr).toMatch(/`hapax create`\. \(UNKNOWN/);
});
