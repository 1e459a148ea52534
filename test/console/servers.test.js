// The console with servers that are started for one case: on a terminal, paused, and over TLS on PostgreSQL.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createAdmin } from "../../dist/esm/admin/index.js";
import { postgresStore } from "../../dist/esm/stores/postgres.js";
import { sqliteStore } from "../../dist/esm/stores/sqlite.js";
import { COMMAND, hapax, outcomeOf, startHapax, temporaryFolder } from "../support/command.js";
import { freePort, spawnGuarded, waitFor } from "../support/servers/base.js";
import { makeCertificates } from "../support/servers/certificates.js";
import { postgresMissing, program, startPostgres } from "../support/servers/postgres.js";
import { startService } from "../support/service.js";
import { choose, create, eventually, focusedProblem, issue, issued, textOf, useChromium } from "./page.js";

const open = useChromium();

async function serve(settings) {
  const server = await startService(settings);
  onTestFinished(() => server.stop());
  return server;
}

/** Gives a function for all that it has printed. `script` runs a command on a terminal. */
function serveOnTerminal(env = {}) {
  const line = 'exec "$NODE" "$COMMAND" serve --port 0 --log-level debug';
  const child = spawnGuarded("script", ["-qec", line, "/dev/null"], {
    env: { PATH: process.env.PATH, NODE: process.execPath, COMMAND, XDG_STATE_HOME: temporaryFolder(), ...env },
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  let output = "";
  child.stdout.on("data", (text) => (output += text));
  return Object.assign(() => output, { hangUp: () => child.kill("SIGKILL") });
}

test("a server on a terminal reloads at SIGHUP, and ends when the terminal does", async () => {
  const output = serveOnTerminal();
  await waitFor("the server", () => output().includes("Ready."));
  const [pid, origin] = [Number(/"pid":(\d+)/.exec(output())[1]), /(http:\S+)\/#/];
  const url = `${(await waitFor("the link", () => origin.exec(output())))[1]}/readyz`;
  const length = output().length;
  process.kill(pid, "SIGHUP");
  await waitFor("the reload", () => output().length > length);
  expect((await fetch(url)).status).toBe(200);
  output.hangUp();
  await waitFor("its end", () =>
    fetch(url).then(
      () => false,
      () => true,
    ),
  );
});

test("on a terminal, the server prints a link that may create, and nobody else gains or loses a right", async () => {
  const output = serveOnTerminal();
  const [link, origin, token] = await waitFor("the link", () => /(http:\S+)\/#\S*token=(\S+)(?=\s)/.exec(output()));
  const { page } = await open(link);
  await textOf((await create(page, { Name: "orders", Kind: "sequence" })).getByRole("status")).toBe("Created orders.");
  expect(page.url()).not.toContain(token);
  await page.goBack();
  expect(page.url()).toBe(`${origin}/#generators`);
  expect(output().split(token)).toHaveLength(2);

  for (const headers of [{}, { authorization: "Bearer of-another-run" }]) {
    const statusOf = async (method, route, body) =>
      (await fetch(`${origin}/v1/${route}`, { method, headers, body })).status;
    expect(await statusOf("POST", "ids/orders")).toBe(200);
    expect(await statusOf("PUT", "generators/other", '{"kind":"sequence"}')).toBe(403);
  }
  await page.getByRole("button", { name: "Forget token" }).click();
  await page.getByText("Create a generator").click();
  await textOf(page.locator(".create")).toContain("If hapax serve printed a link");
  await create(page, {});
  await focusedProblem(page).toContain("Admin token");
});

test("there is no link where the output is kept, or the server has tokens", async () => {
  const output = serveOnTerminal({ HAPAX_TOKEN: "token-to-issue" });
  const piped = startHapax(["serve", "--port", "0"]);
  piped.stderr.on("data", (text) => String(text).includes("Ready.") && piped.kill("SIGTERM"));
  const { stdout, stderr } = await outcomeOf(piped);
  expect([stdout, stderr.includes("token="), stderr.includes("Stopped.")]).toEqual(["", false, true]);

  await waitFor("the server", () => output().includes("Ready."));
  process.kill(Number(/"pid":(\d+)/.exec(output())[1]), "SIGTERM");
  await waitFor("its end", () => output().includes("Stopped."));
  expect(output()).not.toContain("token=");
});

test("a paused server is noticed in 3 s, a failure is cleared when it is back, and a move is shown", async () => {
  const [from, to] = ["old.db", "new.db"].map((name) => join(temporaryFolder(), name));
  const store = `sqlite:${from}`;
  const port = await freePort();
  const server = await serve({ store, port });
  const { page, region } = await open(server.url);
  const alerts = () => page.getByRole("alert").allInnerTexts();

  // The page's clock is moved by hand, so that this does not depend on the machine's speed.
  await page.clock.install();
  await page.reload();
  await region("This server").waitFor();
  await page.clock.pauseAt(Date.now() + 600_000);
  const alertsSoon = () => page.clock.runFor(100).then(alerts);
  await eventually(alertsSoon).toEqual([]);
  process.kill(server.pid, "SIGSTOP");
  let sinceAskedMs = 0;
  page.on("request", (request) => {
    if (request.url().endsWith("/generators")) sinceAskedMs = 0;
  });
  while ((await alertsSoon()).length === 0 && sinceAskedMs < 5000) sinceAskedMs += 100;
  // The page asks a second after the last answer.
  expect(sinceAskedMs).toBeLessThanOrEqual(2000);
  expect(await alerts()).toEqual([expect.stringContaining("The server does not answer.")]);
  process.kill(server.pid, "SIGCONT");
  await page.clock.resume();
  await eventually(alerts).toEqual([]);

  await server.stop();
  await eventually(alerts).toHaveLength(1);
  await issue(page);
  await textOf(region("Issue IDs").getByRole("alert")).toContain("The server does not answer.");
  await serve({ store, port });
  await eventually(alerts).toEqual([]);

  const admin = createAdmin({ store: sqliteStore(from) });
  onTestFinished(() => admin.close());
  await admin.move({ to: sqliteStore(to), apply: true });
  await textOf(page.getByRole("alert").first()).toMatch(/No more IDs can be reserved.*has moved to .*new\.db/);
});

test("over TLS, it follows PostgreSQL through an outage, a restore, a witness and a seal", async ({ skip }) => {
  skip(postgresMissing() !== undefined, postgresMissing());
  const postgres = await startPostgres();
  onTestFinished(() => postgres.stop());
  const folder = temporaryFolder();
  const { cert, key } = makeCertificates(folder);
  const generators = { app: { kind: "snowflake" }, strict: { kind: "sequence", order: "strict" } };
  const { ports } = await serve({ store: postgres.url, tlsCert: cert, tlsKey: key, timeoutMs: 2000, generators });
  const { page, region } = await open(`https://localhost:${ports.http}`, { ignoreHTTPSErrors: true });
  const alerts = () => eventually(() => page.getByRole("alert").allInnerTexts());
  await textOf(region("The store's safety")).toContain("It has no witness");

  await postgres.kill();
  await alerts().toEqual([expect.stringContaining("The store cannot be read.")]);
  await issue(page);
  await issued(page).toHaveLength(3);
  await choose(page, "strict");
  await issue(page);
  await alerts().toHaveLength(2);
  await postgres.start();
  await alerts().toEqual([]);
  await textOf(region("This server").locator(".state")).toBe("ready");

  const dump = execFileSync(program("pg_dump"), ["--clean", postgres.url]);
  execFileSync(program("psql"), ["--single-transaction", postgres.url], { input: dump });
  await alerts().toEqual([expect.stringMatching(/restored from a backup, failed over or cloned.*counts have stopped/)]);
  const witness = join(folder, "witness.db");
  const admin = createAdmin({ store: postgresStore(postgres.url), witness: sqliteStore(witness), onEvent() {} });
  onTestFinished(() => admin.close());
  await admin.accept();
  await alerts().toEqual([]);

  await admin.retire("strict");
  await alerts().toEqual([expect.stringMatching(/It can reserve no more IDs.*has been retired/)]);
  await page.getByRole("radio", { name: /^strict .*stopped/ }).waitFor();
  await textOf(region("The store's safety")).toContain("which was not given");

  const witnessed = await open((await serve({ store: postgres.url, witness: `sqlite:${witness}` })).url);
  await textOf(witnessed.region("The store's safety")).toContain("so it covers nothing");
  await admin.syncWitness();
  await textOf(witnessed.region("The store's safety")).toContain("is required and synced");
});

test("it agrees with hapax doctor through a witness's sync, a restore, its removal and another restore", async ({
  skip,
}) => {
  skip(postgresMissing() !== undefined, postgresMissing());
  const postgres = await startPostgres();
  onTestFinished(() => postgres.stop());
  execFileSync(program("psql"), [postgres.url, "-c", "CREATE DATABASE witness"]);
  const [store, witness] = [postgres.url, Object.assign(new URL(postgres.url), { pathname: "/witness" }).href];
  const run = (...words) => hapax([...words, "--store", store, "--witness", witness]);
  const { url } = await serve({ store, witness, generators: { strict: { kind: "sequence", order: "strict" } } });
  const { page, region } = await open(url);
  const restore = () => {
    const dump = execFileSync(program("pg_dump"), ["--clean", store]);
    execFileSync(program("psql"), ["--single-transaction", store], { input: dump });
  };
  /** The page warns of all that the doctor finds, in its words, and of nothing else. */
  const agree = async (...topics) => {
    const findings = JSON.parse((await run("doctor", "--json")).stdout).checks.filter(({ ok, note }) => !ok || note);
    expect(findings.map(({ message }) => message)).toEqual(topics.map((topic) => expect.stringContaining(topic)));
    const warnings = () => region("Generators").locator(".notice:not(.good, .overview *, .create *)").allInnerTexts();
    const said = findings.map(({ message }) => expect.stringContaining(message.replaceAll("`", "")));
    await eventually(warnings).toEqual(expect.arrayContaining(said));
    await eventually(warnings).toHaveLength(findings.length);
  };

  await agree("covers nothing", "own server");
  await run("witness", "sync");
  await agree("own server");
  restore();
  await agree("own server", "its witness makes up");
  await issue(page);
  await issued(page).toHaveLength(3);
  await run("witness", "sync");
  await run("witness", "remove");
  await agree("has been removed", "own server");
  restore();
  await agree("has been removed", "own server", "counts have stopped");
  await issue(page);
  await textOf(region("Issue IDs").getByRole("alert")).toContain("counts have stopped");
  expect(await page.getByRole("radio", { name: /stopped/ }).count()).toBe(2);
  expect(await region("Generators").innerText()).not.toContain("`");
  await run("recover", "--accept");
  await eventually(() => page.getByRole("alert").allInnerTexts()).toEqual([]);
});
