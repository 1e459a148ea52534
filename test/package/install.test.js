import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, inject, test } from "vitest";
import { temporaryFolder } from "../support/command.js";
import { freePort } from "../support/servers/base.js";
import { PAGES, readPage, relativeLinksOf } from "./docs/pages.js";
import { bin, install, newProject, output, run } from "./support/programs.js";

const { repository, tarball, bare } = inject("packed");
const { version } = JSON.parse(readFileSync(join(repository, "package.json"), "utf8"));

const filesOf = (project) => readdirSync(join(project, "node_modules/hapax-id"), { recursive: true }).sort();

/** The library and the command take turns on one store. */
async function expectBothToRun(cwd) {
  const file = join(temporaryFolder(), "ids.db");
  const script = `
    import { createHapax } from "hapax-id";
    import { sqliteStore } from "hapax-id/sqlite";
    const hapax = createHapax({ store: sqliteStore(${JSON.stringify(file)}) });
    console.log(await hapax.sequence("invoices", { start: 1000 }).next());
    await hapax.close();`;
  const hapax = (...args) => output("npx", ["--no", "--", "hapax", ...args], { cwd });
  expect(await output(process.execPath, ["--input-type=module", "--eval", script], { cwd })).toBe("1000\n");
  expect(await hapax("new", "invoices", "-n", "2", "--store", `sqlite:${file}`)).toBe("1001\n1002\n");
  expect(await hapax("--version")).toBe(`${version}\n`);
  // This loads every command, and so every dependency.
  expect(await hapax("--help")).toContain("serve");
}

test("installed from the packed file, the library and the command run", () => expectBothToRun(bare));

test("installed from a git URL, it has the same files, and they run", { timeout: 300_000 }, async () => {
  const project = newProject(temporaryFolder());
  await install(project, `git+${pathToFileURL(repository)}`);
  expect(filesOf(project)).toEqual(filesOf(bare));
  await expectBothToRun(project);
});

test("the packed file holds the builds, the manual and the recipes, and nothing else", () => {
  const files = filesOf(bare).filter((path) => !path.startsWith("node_modules"));
  const others = files.filter((path) => !/^(dist|docs|examples)/.test(path) && /\.|LICENSE/.test(path));
  // The manual links to each of these.
  const linked = ["src/stores/postgres.ts", "test/support/proxy.js"];
  expect(others).toEqual(["CHANGELOG.md", "CONTRIBUTING.md", "LICENSE", "README.md", "package.json", ...linked].sort());
  expect(files.filter((path) => /package-lock|node_modules/.test(path))).toEqual([]);
});

test("it unpacks to 6 MB at most, with one console and no minified code", () => {
  const files = filesOf(bare)
    .filter((path) => !path.startsWith("node_modules"))
    .map((path) => ({ path, file: join(bare, "node_modules/hapax-id", path) }))
    .filter(({ file }) => statSync(file).isFile());
  expect(files.reduce((sum, { file }) => sum + statSync(file).size, 0)).toBeLessThanOrEqual(6_000_000);
  // Node prints the whole line from which an uncaught error was thrown. The console is text, and throws none.
  const hasLongLine = ({ path, file }) =>
    path.startsWith("dist") && /^(?!export \{|import \{).{2000}/m.test(readFileSync(file, "utf8"));
  expect(files.filter(hasLongLine).map(({ path }) => path)).toEqual(["dist/console.cjs"]);
});

test("every relative link of the installed manual leads to an installed file", () => {
  const installed = join(bare, "node_modules/hapax-id");
  const pages = filesOf(bare).filter((path) => path.endsWith(".md") && !path.startsWith("node_modules"));
  const targets = pages.flatMap((page) =>
    relativeLinksOf(readPage(page, installed)).map((link) => join(dirname(page), decodeURI(link).split("#")[0])),
  );
  expect(pages).toEqual(expect.arrayContaining(PAGES.map(({ path }) => path)));
  expect(targets).toEqual(expect.arrayContaining(["CONTRIBUTING.md", "LICENSE", "examples/nextjs/lib/ids.ts"]));
  expect(targets.filter((target) => !existsSync(join(installed, target)))).toEqual([]);
});

test("publint finds nothing", async () => {
  expect(await output(bin("publint"), ["run", tarball, "--strict"])).not.toMatch(/Errors:|Warnings:/);
});

test("attw finds nothing, under any of TypeScript's ways to resolve", async () => {
  expect(await output(bin("attw"), [tarball, "--no-definitely-typed"])).toContain("No problems found");
});

// Nothing is contacted, since there is no driver to do it.
const DRIVERS = [
  { driver: "pg", subpath: "postgres" },
  { driver: "mysql2", subpath: "mysql" },
  { driver: "redis", subpath: "redis" },
  { driver: "mongodb", subpath: "mongodb" },
];

test.each(DRIVERS)(
  "without $driver, both builds and the command say how to install it",
  async ({ driver, subpath }) => {
    const url = `${subpath}://127.0.0.1:${await freePort()}/0`;
    const advice = `needs the package ${driver}, which is not installed. Run: npm install ${driver}`;
    const script = `
    for (const load of [require, (name) => import(name)]) (async () => {
      const [{ createHapax }, { ${subpath}Store }] = [await load("hapax-id"), await load("hapax-id/${subpath}")];
      const ids = createHapax({ store: ${subpath}Store("${url}") }).snowflake("app");
      await ids.next().catch((error) => console.log(error.code, error.message));
    })();`;
    const lines = (await output(process.execPath, ["--eval", script], { cwd: bare })).trim().split("\n");
    expect(lines).toEqual(Array(2).fill(expect.stringMatching(`^INVALID_OPTION .*${advice}$`)));

    const outcome = await run(bin("hapax", bare), ["new", "snowflake", "--store", url]);
    expect(outcome).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(advice) });
  },
);
