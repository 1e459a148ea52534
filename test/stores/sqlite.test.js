import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Libsql from "libsql";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { sqliteStore } from "../../src/stores/sqlite.js";
import { storeConformance } from "../../src/testing/conformance.js";
import { temporaryFolder } from "../support/command.js";
import { runScript, runTogether } from "../support/script.js";

const signal = new AbortController().signal;

async function opened(path = join(temporaryFolder(), "ids.db")) {
  const store = sqliteStore(path);
  onTestFinished(() => store.close());
  await store.open(signal);
  return { store, path };
}

describe("SQLite conforms", () => {
  const folder = mkdtempSync(join(tmpdir(), "hapax-test-"));
  afterAll(() => rmSync(folder, { recursive: true }));
  const createStore = () => sqliteStore(join(folder, "ids.db"));
  for (const { name, run } of storeConformance({ createStore })) test(name, run);
});

test("the file and its folders are made on first use, not before", async () => {
  const folder = join(temporaryFolder(), "a b?#%");
  const store = sqliteStore(join(folder, "deep/ids.db"));
  expect(existsSync(folder)).toBe(false);
  await store.open(signal);
  expect(new Libsql(join(folder, "deep/ids.db")).pragma("journal_mode")).toEqual([{ journal_mode: "delete" }]);
});

test("ten processes create one file at once, and one of them wins each key", async () => {
  const outputs = await runTogether(
    10,
    `const store = sqliteStore(${JSON.stringify(join(temporaryFolder(), "new/ids.db"))});
     await store.open(signal);
     for (let key = 0; key < 20; key++) if (await store.swap("k" + key, undefined, "1", signal)) console.log(key);`,
  );
  const won = outputs.flat().map(Number);
  expect(won.sort((a, b) => a - b)).toEqual([...Array(20).keys()]);
});

test("while another connection holds the lock, reads go on, a swap waits, and the event loop runs", async () => {
  const { store, path } = await opened();
  await store.swap("key", undefined, "1", signal);
  const other = new Libsql(path);
  other.exec("BEGIN IMMEDIATE; UPDATE hapax_records SET value = '2'");
  await expect(store.swap("new", undefined, "1", AbortSignal.timeout(100))).rejects.toThrow(/abort/);
  expect(await store.read("key", signal)).toBe("1");
  const waiting = store.swap("key", "2", "3", signal);
  setTimeout(() => other.exec("COMMIT"), 50);
  expect(await waiting).toBe(true);
  expect(other.prepare("SELECT key, value FROM hapax_records").all()).toEqual([{ key: "key", value: "3" }]);
});

test("a failed write leaves no lock behind", async () => {
  const { store, path } = await opened();
  const other = new Libsql(path);
  other.exec("CREATE TRIGGER refuse BEFORE INSERT ON hapax_records BEGIN SELECT raise(FAIL, 'disk trouble'); END");
  await expect(store.swap("key", undefined, "1", signal)).rejects.toThrow("disk trouble");
  other.exec("DROP TRIGGER refuse");
  expect(await store.swap("key", undefined, "1", signal)).toBe(true);
});

test("a store whose file is removed goes on in the new file, where other processes are", async () => {
  const folder = temporaryFolder();
  const { store, path } = await opened(join(folder, "state/ids.db"));
  await store.swap("key", undefined, "old", signal);
  rmSync(join(folder, "state"), { recursive: true });
  await (await opened(path)).store.swap("key", undefined, "new", signal);
  expect(await store.swap("key", "old", "unseen", signal)).toBe(false);
  expect(await store.read("key", signal)).toBe("new");
});

test.for([
  [":memory:", "STORE_NOT_DURABLE"],
  ["sqlite::memory:", "STORE_NOT_DURABLE"],
  ["file::memory:?cache=shared", "STORE_NOT_DURABLE"],
  ["sqlite:ids?mode=memory", "STORE_NOT_DURABLE"],
  ["", "INVALID_OPTION"],
  ["sqlite:", "INVALID_OPTION"],
  ["sqlite:~/ids.db", "INVALID_OPTION"],
  ["sqlite:ids.db?prefx=a", "INVALID_OPTION"],
  ["file:ids.db", "INVALID_OPTION"],
  ["libsql://localhost?authToken=hunter2", "INVALID_OPTION"],
  ["postgres://app:hunter2@localhost/shop", "INVALID_OPTION"],
  [undefined, "INVALID_OPTION"],
  ["ids.db?key=hunter2", "INVALID_OPTION"],
  ["sqlite:ids.db?literal=yes", "INVALID_OPTION"],
])("the path %j is refused at once with %s", ([path, code]) => {
  const message = expect.not.stringContaining("hunter2");
  expect(() => sqliteStore(path)).toThrow(expect.objectContaining({ code, message }));
});

test.for([
  ...["~", "~app/ids.db", "$STATE/ids.db", `/srv/$\{APP}/ids.db`, "%APPDATA%/ids.db", "/srv/{{ app }}/ids.db"],
  ...["undefined/ids.db", "/srv/null.db", " /srv/ids.db", "/srv/ids.db ", "/srv/ids.db\r", "/srv/\u200bids.db"],
  ...['"/srv/ids.db"', "/srv/ids.db?prefix=a", "sqlite:/srv/ids.db&prefix=a", "sqlite:sqlite:/srv/ids.db"],
  ...["sqlite3:ids.db", "sqlite:///:memory:", ":MEMORY:", "/srv/ids/", "sqlite:C:\\data\\ids.db"],
  ...["sqlite:/srv/shop%232.db", "sqlite:/srv/shop#2.db", "sqlite://srv/ids.db", "sqlite://localhost/srv/ids.db"],
])("the path %j may mean two files, and is refused", (path) => {
  const message = expect.stringContaining("Write out the absolute path");
  expect(() => sqliteStore(path)).toThrow(expect.objectContaining({ code: "INVALID_OPTION", message }));
});

test.for([
  ["/srv/a b#%23.db", "/srv/a b#%23.db, no prefix"],
  ["sqlite:///srv/a b.db?prefix=shop", '/srv/a b.db, prefix "shop"'],
  ["SQLITE:/srv/app/../ids.db", "/srv/ids.db, no prefix"],
  ["sqlite://./ids.db", `${process.cwd()}/ids.db, no prefix`],
])("the location of %j is in full", ([path, location]) => {
  expect(sqliteStore(path).location).toBe(`SQLite file ${location}`);
});

test("a refusal gives the URL of the file that is named as written, and that URL reaches it", async () => {
  const path = join(temporaryFolder(), "it's $a%23#.db");
  const url = `sqlite:${path}?literal=true&prefix=a`;
  expect(() => sqliteStore(`sqlite:${path}?prefix=a`)).toThrow(url);
  await opened(url);
  expect(statSync(path).size).toBeGreaterThan(0);
});

test('a ".." after a symbolic link is refused, and after a folder it is not', () => {
  const folder = temporaryFolder();
  mkdirSync(join(folder, "releases/1"), { recursive: true });
  symlinkSync(join(folder, "releases/1"), join(folder, "current"));
  expect(() => sqliteStore(`${folder}/current/../ids.db`)).toThrow("follows a symbolic link");
  expect(sqliteStore(`${folder}/releases/../ids.db`).location).toContain(`${folder}/ids.db`);
});

test("a change of the working directory does not move a relative path", async () => {
  const [first, second] = [temporaryFolder(), temporaryFolder()].map((folder) => realpathSync(folder));
  const lines = await runScript(`
    process.chdir(${JSON.stringify(first)});
    const store = sqliteStore("ids.db");
    process.chdir(${JSON.stringify(second)});
    console.log((await store.open(signal))[0].fix);`);
  expect(lines).toEqual([`Give the absolute path: "${first}/ids.db".`]);
  expect([first, second].map((folder) => existsSync(join(folder, "ids.db")))).toEqual([true, false]);
});

test("a file or a table that has vanished is not made again, and the store goes on when it is back", async () => {
  const { store, path } = await opened(join(temporaryFolder(), "state/ids.db"));
  await store.swap("key", undefined, "1", signal);
  async function expectToWait() {
    const failure = { code: "STORE_UNAVAILABLE", retryable: true, message: expect.stringContaining("restore may be") };
    await expect(store.read("key", signal)).rejects.toMatchObject(failure);
    await expect(store.swap("key", undefined, "0", signal)).rejects.toMatchObject(failure);
    await store.close();
    await expect(store.open(signal)).rejects.toMatchObject(failure);
  }
  const folder = join(path, "..");
  renameSync(folder, `${folder}.away`);
  await expectToWait();
  expect(existsSync(folder)).toBe(false);
  mkdirSync(folder);
  writeFileSync(path, "");
  await expectToWait();
  expect(statSync(path).size).toBe(0);
  renameSync(`${folder}.away/ids.db`, path);
  const other = new Libsql(path);
  other.exec("ALTER TABLE hapax_records RENAME TO kept");
  await expectToWait();
  other.exec("ALTER TABLE kept RENAME TO hapax_records");
  expect(await store.swap("key", "1", "2", signal)).toBe(true);
});

test("concurrent swaps share commits, and one of those on a key wins", async () => {
  const { store, path } = await opened();
  const commits = () => readFileSync(path).readUInt32BE(24);
  const before = commits();
  const swap = (_, index) => store.swap(`k${index % 500}`, undefined, `${index}`, new AbortController().signal);
  expect((await Promise.all(Array.from({ length: 1000 }, swap))).filter(Boolean)).toHaveLength(500);
  expect(commits() - before).toBeLessThan(250);
});

test("the lock file can be written by whoever can write the file", async () => {
  const path = join(temporaryFolder(), "ids.db");
  writeFileSync(path, "");
  chmodSync(path, 0o660);
  await opened(path);
  expect(statSync(`${path}-lock`)).toMatchObject({ mode: statSync(path).mode, size: 0 });
});

test("a file that is not a database is refused, and left as it was", async () => {
  const path = join(temporaryFolder(), "notes.txt");
  const text = "Nothing here is a database.\n".repeat(100);
  writeFileSync(path, text);
  await expect(opened(path)).rejects.toMatchObject({ code: "STORE_CORRUPT", message: expect.stringContaining(path) });
  expect(readFileSync(path, "utf8")).toBe(text);
  await expect(opened(join(path, "ids.db"))).rejects.toMatchObject({ code: "STORE_DENIED" });
  await expect(opened(temporaryFolder())).rejects.toMatchObject({ code: "INVALID_OPTION" });
});

test("a file or folder that may not be written is STORE_DENIED", async () => {
  const [closed, open] = [temporaryFolder(), temporaryFolder()];
  chmodSync(closed, 0o555);
  chmodSync(open, 0o777);
  writeFileSync(join(open, "read-only.db"), "", { mode: 0o444 });
  const paths = [join(closed, "ids.db"), join(closed, "deep/ids.db"), join(open, "read-only.db")];
  const lines = await runScript(`
    await sqliteStore(${JSON.stringify(join(open, "loads-the-driver.db"))}).open(signal);
    if (process.getuid() === 0) process.setuid(65534);
    for (const path of ${JSON.stringify(paths)}) await sqliteStore(path).open(signal).catch((e) => console.log(e.code));`);
  expect(lines).toEqual(paths.map(() => "STORE_DENIED"));
});

test("a file that the application's migrations also manage is a finding", async () => {
  const { store, path } = await opened();
  const settings = async () => (await store.open(signal)).map(({ setting }) => setting);
  expect(await settings()).not.toContain("path");
  new Libsql(path).exec("CREATE TABLE users (id)");
  expect(await settings()).toContain("path");
});

test("a file on tmpfs is refused, unless the risk is accepted", async ({ skip }) => {
  skip(!existsSync("/proc/mounts") || !readFileSync("/proc/mounts", "utf8").includes("/dev/shm tmpfs"), "no tmpfs");
  const folder = mkdtempSync("/dev/shm/hapax-test-");
  onTestFinished(() => rmSync(folder, { recursive: true }));
  await expect(opened(join(folder, "ids.db"))).rejects.toMatchObject({ code: "STORE_NOT_DURABLE" });
  const { store } = await opened(`sqlite:${folder}/ids.db?acceptRisk=sqlite-file-system`);
  expect(await store.open(signal)).toMatchObject([{ message: expect.stringContaining("tmpfs") }]);
});
