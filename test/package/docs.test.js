// The samples of README.md, CONTRIBUTING.md and docs/ are checked against the packed package. To write one:
//
// - A `ts` block must type-check under `strict`, and a `js` block under `checkJs`. Each is a module of its own. Outside
//   the README it may be a fragment, which uses the package's exports and the names of docs/prelude.d.ts unimported.
// - In an `sh` block each line is a command. In a `console` or plain block, a command follows "$ ", and its output
//   follows it. Every call of `hapax`, `npx hapax`, `npm start --` or `curl` must succeed, unless the output shows an
//   error. Other programs are not run. For the commands of SAME_EVERY_TIME the output must be the one shown, in which
//   "..." stands for any text.
// - A page's commands run in order, on a new store of the page's own, and keep what it exports. So a page creates the
//   generators that it uses. docs/shell.js has the files and the variables that they may take for granted.
// - No host or file that a sample names is ever used. A store's URL is parsed, and the page's store takes its place.
//   `hapax serve` gets free ports of loopback, and `curl` reaches a service with the flags of the page's last one.
//   `hapax import`, `audit`, `move` and `split`, a command with a witness or a peer, a recovery with --from or --clone,
//   and a server with --config or --tls-cert only have their flags parsed. A test lists them.
// - A `yaml` block with a `store`, `tokens` or `generators` must be a valid config file. No other block is checked.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, inject, test } from "vitest";
import { root } from "../../scripts/stamps.js";
import { loadConfig } from "../../src/server/config/settings.js";
import { temporaryFolder } from "../support/command.js";
import { findProgram, skipReason } from "../support/servers/base.js";
import { anchorsOf, BENCH_PAGES, commandsOf, PAGES, readPage, relativeLinksOf } from "./docs/pages.js";
import { checkSamples } from "./docs/samples.js";
import { openShell } from "./docs/shell.js";
import { writeFiles } from "./support/programs.js";
import { need } from "./support/service.js";

const { examples } = inject("packed");

const SAME_EVERY_TIME = /^hapax (convert|check|range|plan) /;
const IS_OURS = /^(\w+=\S+ )*(hapax|npx hapax|npm start --|curl) /;

describe("code", () => {
  const [readme, ...others] = PAGES;

  test("the README's samples type-check as they stand", async () => {
    const { count, problems } = await checkSamples(examples, [readme], { isSelfContained: true });
    expect(problems).toEqual([]);
    expect(count).toBeGreaterThan(0);
  });

  test("the other pages' samples type-check, and a wrong one would not", async () => {
    const body = 'hapax.sequence("a", { begin: 1 });\nuuidv7().toFixed();\n';
    const wrong = { path: "wrong.md", blocks: ["ts", "js"].map((language) => ({ language, body, line: 10 })) };
    const { count, problems } = await checkSamples(examples, [...others, wrong]);
    expect(problems.filter((problem) => !problem.startsWith(wrong.path))).toEqual([]);
    expect(problems.map((problem) => problem.split(":")[1])).toEqual(["10", "11", "10", "11"]);
    expect(count).toBeGreaterThan(wrong.blocks.length);
  });
});

/** Runs a page's commands. Gives each call with its treatment, and what went wrong. */
async function runCommands(commands) {
  const shell = await openShell(examples);
  const outcome = { calls: [], problems: [] };
  for (const { text, shown } of commands) {
    const { calls, stdout, stderr } = await shell(text);
    const complain = (problem) => outcome.problems.push(`${text}\n${problem}:\n${stdout}${stderr}`);
    outcome.calls.push(...calls.map(({ treatment }) => ({ treatment, text })));
    const isMeantToFail = shown.some((line) => /^hapax: .*\([A-Z_]+\)$|"error":/.test(line));
    if (calls.length === 0 && IS_OURS.test(text)) complain("did not run");
    else if (calls.length === 0) continue;
    else if (calls.some(({ code }) => code !== 0) !== isMeantToFail) complain(isMeantToFail ? "succeeded" : "failed");
    else if (SAME_EVERY_TIME.test(text) && shown.length > 0 && !fits(shown, stdout, stderr)) complain("printed");
  }
  return outcome;
}

function fits(shown, stdout, stderr) {
  const parts = shown.join("\n").split("...");
  const pattern = new RegExp(`^${parts.map((part) => part.replace(/[^\w\s]/g, "\\$&")).join(".*")}$`, "s");
  return pattern.test((stdout || stderr).trimEnd());
}

describe("commands", () => {
  const hasCommands = (page) => commandsOf(page).some(({ text }) => /\b(hapax|curl|npm start) /.test(text));
  // tutorial.test.js runs that page, whose commands need its programs.
  const pages = PAGES.filter((page) => hasCommands(page) && page.path !== "docs/guides/tutorial.md");
  const calls = [];

  test.for(pages.map((page) => [page.path, page]))("%s", async ([path, page], { skip }) => {
    need(skip, skipReason("curl", findProgram("curl")));
    const outcome = await runCommands(commandsOf(page));
    calls.push(...outcome.calls.map((call) => ({ ...call, path })));
    expect(outcome.problems).toEqual([]);
  });

  test("a wrong flag, name, route or output would be caught", async ({ skip }) => {
    need(skip, skipReason("curl", findProgram("curl")));
    const wrong = [
      { text: "hapax new unknown | head -1", shown: [] },
      { text: "hapax import leaf --no-such-flag", shown: [] },
      { text: "curl -X POST localhost:4272/v1/no-such-route", shown: [] },
      { text: "hapax check --scheme luhn --add 7894", shown: ["78940"] },
    ];
    const { problems } = await runCommands(wrong);
    expect(problems.map((problem) => problem.split("\n")[1])).toEqual(["failed:", "failed:", "failed:", "printed:"]);
  });

  test("most are run, and the rest are listed", ({ skip }) => {
    skip(calls.length === 0, "no page was run");
    const treated = (treatment) => calls.filter((call) => call.treatment === treatment);
    const lists = ["run on a throwaway store", "only parsed"].flatMap((treatment) => [
      `${treated(treatment).length} ${treatment}:`,
      ...treated(treatment).map(({ path, text }) => `  ${path}: ${text.replace(/\s+#.*/, "")}`),
    ]);
    console.log([`Of the manual's ${calls.length} commands, ${treated("run").length} were run.`, ...lists].join("\n"));
    expect(treated("only parsed").length).toBeLessThan(calls.length / 4);
  });
});

test("every config file is one that the server takes", () => {
  const isConfig = ({ language, body }) => language === "yaml" && /^(store|tokens|generators):/m.test(body);
  const configs = PAGES.flatMap(({ blocks }) => blocks.filter(isConfig));
  expect(configs).not.toEqual([]);
  for (const { body } of configs) {
    const variables = Object.fromEntries(body.match(/(?<=\$\{)\w+/g)?.map((name) => [name, "some-value"]) ?? []);
    const configPath = join(writeFiles(temporaryFolder(), { "hapax.yaml": body }), "hapax.yaml");
    expect(() => loadConfig({ flags: {}, variables, configPath }), body).not.toThrow();
  }
});

test("every relative link and anchor resolves", () => {
  const links = [...PAGES, ...BENCH_PAGES].flatMap((page) =>
    relativeLinksOf(page).map((link) => ({ from: page.path, link })),
  );
  const broken = links.filter(({ from, link }) => {
    const [file, anchor] = decodeURI(link).split("#");
    const path = file === "" ? from : join(dirname(from), file);
    if (!existsSync(join(root, path))) return true;
    return anchor !== undefined && path.endsWith(".md") && !anchorsOf(readPage(path)).includes(anchor);
  });
  expect(links).not.toEqual([]);
  expect(broken.map(({ from, link }) => `${from}: ${link}`)).toEqual([]);
});
