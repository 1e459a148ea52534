// A SQLite store with every kind of record, written on 2026-01-01T00:00:00Z. Every release must go on from it.
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { createHapax } from "../../src/index.js";
import { sqliteStore } from "../../src/stores/sqlite.js";
import { closing } from "../support/calls.js";
import { hapax as command, temporaryFolder } from "../support/command.js";

const WRITTEN_AT = Date.UTC(2026, 0, 1);

function copyOfFixture() {
  const path = join(temporaryFolder(), "ids.db");
  copyFileSync(new URL("fixtures/format-1.db", import.meta.url), path);
  return path;
}

function openAt(unixMs) {
  vi.useFakeTimers({ toFake: ["Date"], now: unixMs });
  onTestFinished(() => vi.useRealTimers());
  return closing(createHapax({ store: sqliteStore(copyOfFixture()), autoCreate: false, onEvent() {} }));
}

test("format 1: snowflakes keep their layouts, ceilings and floor", async () => {
  const hapax = openAt(WRITTEN_AT);
  const readNext = async (ids) => {
    const id = await ids.next();
    return ids.decode(id);
  };
  expect(await readNext(hapax.snowflake("app"))).toMatchObject({ format: "int63", fields: { worker: 2 } });
  expect(await readNext(hapax.snowflake("raised"))).toMatchObject({
    format: "twitter",
    unixMs: WRITTEN_AT + 3_600_001,
  });
  const regional = hapax.snowflake("regional", { fields: { region: 2 } });
  await expect(regional.next({ signal: AbortSignal.timeout(300) })).rejects.toThrow();
  vi.setSystemTime(WRITTEN_AT + 15_010);
  expect(await readNext(regional)).toMatchObject({ unixMs: WRITTEN_AT + 15_010, fields: { region: 2, worker: 3 } });
});

test("format 1: sequences, serials and versions go on where they were", async () => {
  const hapax = openAt(WRITTEN_AT);
  expect(await hapax.sequence("invoices").take(2)).toEqual(["9007199254741003", "9007199254741005"]);
  expect(await hapax.sequence("strict").take(2)).toEqual(["9", "10"]);
  await expect(hapax.sequence("strict").next()).rejects.toMatchObject({ code: "EXHAUSTED" });
  await expect(hapax.open("ticketed")).rejects.toThrow("own counter");
  const order = await hapax.serial("orders").next({ parts: { brand: "acme", model: "x01" } });
  expect(order).toMatch(/^ACME-X01-20260101-000042\d$/);
  const versions = await Promise.all(["user:2", "user:3", "用户"].map((key) => hapax.versions("inbox").next(key)));
  expect(versions).toEqual(["22", "34", "118"]);
});

test("format 1: the command lists every generator", async () => {
  const { stdout } = await command(["status", "--json", "--store", `sqlite:${copyOfFixture()}`]);
  const names = JSON.parse(stdout).generators.map(({ name }) => name);
  expect(names).toEqual(["app", "inbox", "invoices", "orders", "raised", "regional", "strict", "ticketed"]);
});
