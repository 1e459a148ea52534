// `hapax serve` as a child process, and plain connections to it. Tests and benchmarks both use it.
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { commandIn } from "./command-path.js";
import { HOST, spawnGuarded, waitFor } from "./servers/base.js";

/**
 * Starts a server with a config file of `settings`, on ports that the system chooses and, unless `store` is set, on a
 * SQLite file of its own. It resolves at the log line `until`.
 *
 * The server has `url`, its `config` file, `ports` by protocol, `logs`, `output()`, `metrics()`, `pid`, `exited`, which gives the exit
 * code, and `stop(signal)`.
 */
export async function startService(
  settings = {},
  { args = [], env = {}, nodeFlags = [], until = /^Ready/, root } = {},
) {
  const folder = mkdtempSync(join(tmpdir(), "hapax-service-"));
  const config = join(folder, "config.json");
  writeFileSync(config, JSON.stringify({ port: 0, respPort: 0, ...settings }));
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("HAPAX_"));
  const child = spawnGuarded(process.execPath, [...nodeFlags, commandIn(root), "serve", "--config", config, ...args], {
    env: { ...Object.fromEntries(inherited), XDG_STATE_HOME: folder, ...env },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const [lines, logs, ports] = [[], [], {}];
  const output = () => lines.join("\n");
  const exited = once(child, "close").then(([code]) => {
    rmSync(folder, { recursive: true, force: true });
    return code;
  });
  await new Promise((resolve, reject) => {
    exited.then((code) => reject(Object.assign(new Error(`hapax serve ended:\n${output()}`), { exitCode: code })));
    createInterface(child.stderr).on("line", (line) => {
      lines.push(line);
      if (!line.startsWith("{")) return;
      const log = JSON.parse(line);
      logs.push(log);
      if (log.msg.startsWith("Listening")) ports[log.protocol] = log.port;
      if (until.test(log.msg)) resolve();
    });
  });
  const url = `http://${HOST}:${ports.http}`;
  return {
    ...{ url, config, ports, logs, output, exited, pid: child.pid },
    metrics: async (init) => parseMetrics(await (await fetch(`${url}/metrics`, init)).text()),
    stop(signal = "SIGKILL") {
      child.kill(signal);
      return exited;
    },
  };
}

/** Values by series, such as `hapax_connections{protocol="http"}`. */
export function parseMetrics(text) {
  const samples = text.split("\n").filter((line) => /^\w/.test(line));
  return Object.fromEntries(samples.map((line) => /^(.*) (\S+)$/.exec(line)).map(([, key, value]) => [key, +value]));
}

/** A connection with `send(bytes)`, `received()`, `until(pattern)`, `closed` and `socket`. Bytes are latin1 text. */
export async function openConnection(port, options = {}) {
  const socket = connect({ port, host: HOST, noDelay: true, ...options }).setEncoding("latin1");
  let received = "";
  socket.on("data", (text) => (received += text)).on("error", () => {});
  const closed = new Promise((resolve) => socket.on("close", () => resolve(received)));
  await once(socket, "connect");
  return {
    socket,
    closed,
    received: () => received,
    send: (bytes) => socket.write(bytes, "latin1"),
    until: (pattern) => waitFor(`${pattern} on port ${port}`, () => pattern.test(received) && received),
  };
}

/** A command of the Redis protocol, as clients write it. */
export function redisFrame(...words) {
  return `*${words.length}\r\n${words.map((word) => `$${String(word).length}\r\n${word}\r\n`).join("")}`;
}
