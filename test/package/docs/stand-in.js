// Takes the place of `hapax` and `curl` in a page's commands. It runs the real one, but never on what the page names:
// only on the page's throwaway store and service. It adds a line to a log for each call.
import { spawnSync } from "node:child_process";
import { appendFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const { installed, curl, log, store, port, token } = JSON.parse(process.env.STAND_IN);
const [program, ...words] = process.argv.slice(2);
const args = words.flatMap((word) => /^(--[\w-]+)=(.*)$/s.exec(word)?.slice(1) ?? word);
const follows = (flag, index) => flag.test(args[index - 1] ?? "");

let treatment = "run";
let serverFlags;
process.on("exit", (code) => appendFileSync(log, `${JSON.stringify({ treatment, code, serverFlags })}\n`));

function runCurl() {
  if (port === undefined) throw new Error("The page has no service for curl to reach.");
  // Whatever host a URL names, --connect-to sends the request to the page's service.
  const own = ["-q", "-sS", "--fail-with-body", "--noproxy", "*", "--connect-to", `::127.0.0.1:${port}`];
  const theirs = args.map((arg) => arg.replace(/^https:/, "http:").replace(/Bearer .*/, `Bearer ${token}`));
  process.exitCode = spawnSync(curl, [...own, ...theirs], { stdio: "inherit" }).status ?? 1;
}

/** Commander then checks the flags and the arguments, and does nothing with them. */
function dropActions() {
  const { Command } = createRequire(join(installed, "package.json"))("commander");
  const { action } = Command.prototype;
  Command.prototype.action = function () {
    return action.call(this, () => {});
  };
}

/** On free ports of loopback, and only until it is ready. */
function confineServer() {
  for (const name of Object.keys(process.env)) if (/^HAPAX_.*PORT$/.test(name)) process.env[name] = "0";
  for (const index of args.keys()) if (follows(/^--.*port$/, index)) args[index] = "0";
  for (const [flag, value] of Object.entries({ "--host": "127.0.0.1", "--port": "0", "--log-level": "info" })) {
    args.splice(args.includes(flag) ? args.indexOf(flag) : args.length, 2, flag, value);
  }
  serverFlags = args.slice(1);
  const write = process.stderr.write.bind(process.stderr);
  process.stderr.write = (text, ...others) => {
    if (String(text).includes('"Ready."')) process.kill(process.pid, "SIGTERM");
    return write(text, ...others);
  };
}

async function runHapax() {
  const named = args.findLast((_, index) => follows(/^--store$/, index)) ?? process.env.HAPAX_STORE;
  if (named !== undefined) {
    // This reads the URL, and does not connect.
    await (await import("../../../dist/esm/stores/from-url.js")).storeFromUrl(named);
    treatment = "run on a throwaway store";
  }
  process.env.HAPAX_STORE = store;
  for (const index of args.keys()) if (follows(/^--store$/, index)) args[index] = store;

  const namesFiles = [...args, ...Object.keys(process.env)].some((word) => /^(--|HAPAX_)(config|tls)/i.test(word));
  const needsAnotherStore =
    ["move", "split"].includes(args[0]) ||
    "HAPAX_WITNESS" in process.env ||
    args.some((word) => ["--witness", "--peer"].includes(word)) ||
    (args[0] === "recover" && args.some((word) => word === "--from" || word === "--clone"));
  if (["import", "audit"].includes(args[0]) || namesFiles || needsAnotherStore) {
    treatment = "only parsed";
    dropActions();
  } else if (args[0] === "serve") {
    confineServer();
  }
  process.argv.splice(2, Number.POSITIVE_INFINITY, ...args);
  await import(pathToFileURL(join(installed, "dist/bundled/cli/main.js")));
}

if (program === "curl") runCurl();
else await runHapax();
