import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:tls";
import { expect, test } from "vitest";
import { temporaryFolder } from "../support/command.js";
import { HOST, waitFor } from "../support/servers/base.js";
import { makeCertificates } from "../support/servers/certificates.js";
import { openConnection } from "../support/service.js";
import { bearer, serveForTest } from "./support.js";

const [KEPT, OLD, NEW] = ["kept", "old", "new"].map((label) => ({ token: `${label}-hunter2`, label }));

/** Gives the line that the server logs about it. */
async function hangUp(service, content) {
  if (content !== undefined) writeFileSync(service.config, content);
  const before = service.logs.length;
  process.kill(service.pid, "SIGHUP");
  return waitFor("a reload", () => service.logs.slice(before).find(({ msg }) => /reloaded/i.test(msg)));
}

const statusesOf = (service) =>
  Promise.all(
    [KEPT, OLD, NEW].map(
      async ({ token }) => (await fetch(`${service.url}/v1/ids/ulid`, { method: "POST", ...bearer(token) })).status,
    ),
  );

test("SIGHUP replaces the tokens, and closes only the connections of one that has gone", async () => {
  const service = await serveForTest({ tokens: [KEPT, OLD], logLevel: "debug" });
  const [kept, old] = await Promise.all(
    [KEPT, OLD].map(async ({ token }) => {
      const connection = await openConnection(service.ports.redis);
      connection.send(`AUTH ${token}\r\n`);
      await connection.until(/OK/);
      return connection;
    }),
  );
  await hangUp(service, JSON.stringify({ tokens: [KEPT, NEW] }));
  expect(await statusesOf(service)).toEqual([200, 401, 200]);
  await old.closed;
  kept.send("GET nothing\r\nINCR sequence\r\n");
  await kept.until(/:1\r\n/);
  await waitFor("the log", () => service.logs.some(({ token, code }) => token === "kept" && code));
  expect((await service.metrics(bearer(NEW.token)))['hapax_token_requests_total{token="kept"}']).toBe(4);
});

test("a bad file, or one with no tokens, leaves the old ones in force", async () => {
  const service = await serveForTest({ tokens: [KEPT, OLD] });
  for (const content of [
    "",
    "tokens: [{ token: new-hunter2",
    "port: 0",
    JSON.stringify({ tokens: [NEW], tlsKey: "a" }),
  ]) {
    expect((await hangUp(service, content)).level).toBe("error");
    expect(await statusesOf(service)).toEqual([200, 200, 401]);
  }
  expect(service.output()).not.toContain("hunter2");
  expect(await service.stop("SIGTERM")).toBe(0);
});

test("SIGHUP takes a new certificate, and keeps the old one in place of a bad one", async () => {
  const folder = temporaryFolder();
  const files = makeCertificates(folder);
  const service = await serveForTest({ tlsCert: files.cert, tlsKey: files.key });
  const isTrusted = () => {
    const socket = connect({
      host: HOST,
      port: service.ports.http,
      servername: "localhost",
      ca: readFileSync(files.ca),
    });
    return once(socket, "secureConnect").then(
      () => Boolean(socket.destroy()),
      () => false,
    );
  };
  makeCertificates(folder);
  expect(await isTrusted()).toBe(false);
  await hangUp(service);
  expect(await isTrusted()).toBe(true);
  writeFileSync(files.key, "half a key");
  expect((await hangUp(service)).level).toBe("error");
  expect(await isTrusted()).toBe(true);
});
