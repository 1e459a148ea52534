// An adapter is a client in a process of its own. It reads commands, each a line of five words with tabs between:
//
//   open       URLS  TIMEOUT_MS  TOKEN    CA_FILE   Replaces its client.
//   snowflake  NAME  COUNT       THREADS  SITE      COUNT IDs in each thread. SITE is a value for the field `site`.
//   sequence   NAME  COUNT       THREADS
//   take       NAME  COUNT       SCOPE
//   rate       NAME  MS          KIND               Calls a second, of `snowflake`, `sequence` or `peer`. For benchmarks.
//   fork       NAME  COUNT       KIND     C         Python's alone: IDs from two threads of a child. With C, libc forks it.
//
// It answers each with a line: IDs with commas between, and a space between threads, or `! CODE RETRYABLE MESSAGE`.
import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { findProgram, skipReason, spawnGuarded } from "../../test/support/servers/base.js";
import { programFolders } from "../../test/support/servers/programs.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const run = promisify(execFile);
const [python, go, javac] = ["python3", "go", "javac"].map((name) => findProgram(name, programFolders()));

/** `build` may write into a folder, and gives the command. */
export const LANGUAGES = [
  { language: "JavaScript", build: () => [process.execPath, here("adapter.js")] },
  { language: "Python", missing: skipReason("Python", python), build: () => [python, "-B", here("adapter.py")] },
  {
    language: "Go",
    missing: skipReason("Go", go),
    async build(folder) {
      await run(go, ["build", "-buildvcs=false", "-o", join(folder, "adapter"), "."], { cwd: here("go") });
      return [join(folder, "adapter")];
    },
  },
  {
    language: "Java",
    missing: skipReason("A JDK", javac),
    async build(folder) {
      const source = here("../java/src/main/java/hapax");
      const files = [here("Adapter.java"), ...readdirSync(source).map((file) => join(source, file))];
      await run(javac, ["--release", "17", "-Xlint", "-Werror", "-d", folder, ...files]);
      return [javac.slice(0, -1), "-cp", folder, "Adapter"];
    },
  },
];

/** `ask(...words)` gives a list of IDs for each thread, and throws an error with `code` and `retryable`. */
export async function startAdapter({ language, build }, folder, env = {}) {
  const [program, ...args] = await build(folder);
  const child = spawnGuarded(program, args, {
    env: { ...process.env, PYTHONPATH: here("../python"), PYTHONUTF8: "1", ...env },
    stdio: ["pipe", "pipe", "inherit"],
  });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  async function ask(command, name, count, word = "", last = "") {
    child.stdin.write(`${[command, name, count, word, last].join("\t")}\n`);
    const { value: line = "! ENDED false The adapter has ended." } = await lines.next();
    const [, code, retryable, message] = /^! (\S+) (\S+) (.*)/.exec(line) ?? [];
    if (code) throw Object.assign(new Error(message), { code, retryable: retryable === "true" });
    return line.split(" ").map((ids) => ids.split(","));
  }
  return { language, ask, signal: (name) => child.kill(name) };
}
