// No container engine, cluster or systemd runs here. Each file of examples/deploy/ is checked by the tools that read
// it, and the command line, settings and probes that it holds are run: on loopback, with its paths moved to our own.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, inject, test } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { HTTP_STATUS } from "../../src/server/faults.js";
import { temporaryFolder } from "../support/command.js";
import { findProgram, freePort, HOST, skipReason, waitFor } from "../support/servers/base.js";
import { bin, folderIn, output, run, writeFiles } from "./support/programs.js";
import { need, startProgram, startService } from "./support/service.js";

const { examples } = inject("packed");
const folder = join(examples, "deploy");
const read = (name) => readFileSync(join(folder, name), "utf8");
const installedHere = (text) => text.replaceAll("/opt/hapax", examples);
const statusOf = async (url, options) => (await fetch(url, options)).status;

const TOKEN = "a-test-token";
const WITH_TOKEN = { headers: { authorization: `Bearer ${TOKEN}` } };
const newStore = () => `sqlite:${join(temporaryFolder(), "ids.db")}`;

const instructions = (name) => [...read("Dockerfile").matchAll(new RegExp(`^${name} (.*)`, "gm"))].map(([, it]) => it);
const argumentsOf = (name) => JSON.parse(installedHere(instructions(name)[0]));
const IMAGE_ENV = Object.fromEntries(instructions("ENV").map((pair) => pair.replaceAll('"', "").split("=")));

describe("the Dockerfile", () => {
  const command = [...argumentsOf("ENTRYPOINT"), ...argumentsOf("CMD")];

  test("its command serves, its health check tells whether it does, and SIGTERM ends it well", async () => {
    const HAPAX_PORT = String(await freePort());
    const env = { ...IMAGE_ENV, HAPAX_HOST: HOST, HAPAX_PORT, HAPAX_STORE: newStore(), HAPAX_TOKEN: TOKEN };
    const [checker, ...args] = argumentsOf("HEALTHCHECK CMD");
    const container = await startProgram(command, { env });
    expect((await run(checker, args, { env })).code).toBe(0);
    expect((await container.stop()).code).toBe(0);
    expect((await run(checker, args, { env })).code).toBe(1);
  });

  test("without a store, it refuses to start", async () => {
    const env = { ...IMAGE_ENV, HAPAX_HOST: HOST, HAPAX_PORT: "0", XDG_STATE_HOME: temporaryFolder() };
    await expect(startProgram(command, { env })).rejects.toThrow(/ended with 2:\n.*HAPAX_STORE/);
  });
});

describe("the Kubernetes manifest", () => {
  const objects = parseAllDocuments(read("kubernetes.yaml")).map((document) => document.toJS());
  const { ConfigMap, Deployment, Service, PodDisruptionBudget } = Object.fromEntries(objects.map((o) => [o.kind, o]));
  const { metadata, spec: pod } = Deployment.spec.template;
  const [container] = pod.containers;

  test("every field is one of the Kubernetes API, with the right type", async () => {
    const sources = objects.map((object) => {
      const group = object.apiVersion.includes("/") ? object.apiVersion : `core/${object.apiVersion}`;
      const type = `import("kubernetes-types/${group}").${object.kind}`;
      return [`${object.kind}.ts`, `export const object: ${type} = ${JSON.stringify(object, undefined, 2)};`];
    });
    const compilerOptions = { module: "preserve", strict: true, noEmit: true, skipLibCheck: true, types: [] };
    const cwd = folderIn(examples, { ...Object.fromEntries(sources), "tsconfig.json": { compilerOptions } });
    expect(await output(bin("tsc"), [], { cwd })).toBe("");
  });

  test("its selectors, ports and volume refer to each other and to the image", () => {
    for (const { spec } of [Deployment, PodDisruptionBudget])
      expect(spec.selector.matchLabels).toEqual(metadata.labels);
    expect(Service.spec.selector).toEqual(metadata.labels);
    const [{ name, containerPort }] = container.ports;
    const probed = [container.livenessProbe, container.readinessProbe].map(({ httpGet }) => httpGet.port);
    expect([...probed, Service.spec.ports[0].targetPort]).toEqual([name, name, name]);
    expect(instructions("EXPOSE")).toEqual([String(containerPort)]);
    expect(pod.volumes).toEqual([{ name: container.volumeMounts[0].name, configMap: ConfigMap.metadata }]);
  });

  test("a pod serves, passes its probes, and on SIGTERM turns unready but serves on", async () => {
    const volume = writeFiles(temporaryFolder(), ConfigMap.data);
    const args = container.args.map((arg) => arg.replace(container.volumeMounts[0].mountPath, volume));
    const secret = { store: newStore(), token: TOKEN };
    const given = container.env.map(({ name, valueFrom }) => [name, secret[valueFrom.secretKeyRef.key]]);
    const HAPAX_PORT = String(await freePort());
    const env = { ...IMAGE_ENV, ...Object.fromEntries(given), HAPAX_HOST: HOST, HAPAX_PORT };
    const url = `http://${HOST}:${HAPAX_PORT}`;
    const probe = ({ httpGet }) => statusOf(url + httpGet.path);
    const issue = (options) => statusOf(`${url}/v1/ids/tickets`, { method: "POST", ...options });

    const running = await startProgram([...argumentsOf("ENTRYPOINT"), ...args], { env });
    expect([await probe(container.livenessProbe), await probe(container.readinessProbe)]).toEqual([200, 200]);
    expect([await issue(WITH_TOKEN), await issue()]).toEqual([200, 401]);

    const stopped = running.stop();
    await waitFor("the pod to turn unready", async () => (await probe(container.readinessProbe)) === 503);
    expect([await probe(container.livenessProbe), await issue(WITH_TOKEN)]).toEqual([200, 200]);
    expect((await stopped).code).toBe(0);
  });
});

describe("the systemd unit", () => {
  const unit = installedHere(read("hapax.service"));
  const setting = (name) => new RegExp(`^${name}=(.*)`, "m").exec(unit)[1];

  test("systemd-analyze verify has nothing to say", async ({ skip }) => {
    const analyze = findProgram("systemd-analyze");
    need(skip, skipReason("systemd-analyze", analyze));
    const file = join(writeFiles(temporaryFolder(), { "hapax.service": unit }), "hapax.service");
    // A misspelt key is only a warning.
    expect(await run(analyze, ["verify", file])).toEqual({ code: 0, stdout: "", stderr: "" });
  });

  test("its command serves from the state directory, and a wrong setting is not worth a restart", async () => {
    const state = temporaryFolder();
    const [name, value] = setting("Environment")
      .replace(`/var/lib/${setting("StateDirectory")}`, state)
      .split("=");
    expect(value).toBe(`sqlite:${state}/hapax.db`);
    const env = { [name]: value, HAPAX_PORT: String(await freePort()) };
    const command = setting("ExecStart").split(" ");

    const service = await startProgram(command, { env });
    expect(await statusOf(`http://${HOST}:${env.HAPAX_PORT}/v1/ids/snowflake`, { method: "POST" })).toBe(200);
    expect((await service.stop()).code).toBe(0);
    expect(existsSync(join(state, "hapax.db"))).toBe(true);

    const misconfigured = startProgram(command, { env: { ...env, HAPAX_LOG_LEVEL: "loud" } });
    await expect(misconfigured).rejects.toThrow(`ended with ${setting("RestartPreventExitStatus")}:`);
  });
});

describe("the alert rules", () => {
  const { rules } = parse(read("alerts.yaml")).groups[0];
  const named = (pattern) => [...new Set(rules.flatMap(({ expr }) => expr.match(pattern) ?? []))];

  test("promtool accepts them, and each fires when it should and not otherwise", async ({ skip }) => {
    const promtool = findProgram("promtool");
    need(skip, skipReason("promtool", promtool));
    const options = { cwd: folder };
    expect(await output(promtool, ["check", "rules", "alerts.yaml"], options)).toContain(`${rules.length} rules found`);
    expect(await output(promtool, ["test", "rules", "alerts.test.yaml"], options)).toContain("SUCCESS");
    for (const { alert } of rules) expect(read("alerts.test.yaml")).toContain(`alertname="${alert}"`);
  });

  test("every metric, error code and event that they name is one that the server has", async () => {
    const { url } = await startService(examples);
    for (const name of ["snowflake", "sequence"]) await fetch(`${url}/v1/ids/${name}`, { method: "POST" });
    const page = await (await fetch(`${url}/metrics`)).text();
    const expectAmong = (names, known) => {
      expect(names).not.toEqual([]);
      expect(names.filter((name) => !known.some((each) => new RegExp(`^${name}$`).test(each)))).toEqual([]);
    };
    expectAmong(named(/hapax_\w+/g), page.match(/(?<=^# TYPE )\w+/gm));
    const codes = named(/(?<=code=~")[^"]+/g).flatMap((choice) => choice.split("|"));
    expectAmong(codes, Object.keys(HTTP_STATUS));
    const events = readFileSync(join(examples, "node_modules/hapax-id/dist/bundled/events.d.ts"), "utf8");
    expectAmong(named(/(?<=type=")[^"]+/g), events.match(/(?<=")[\w-]+(?=")/g));

    // HapaxRunningDry joins these three, and would match nothing if their labels differed.
    for (const metric of ["hapax_degraded", "hapax_ids_in_hand", "hapax_ids_issued_total"]) {
      expect(page).toContain(`${metric}{generator="sequence",kind="sequence"} `);
    }
  });
});
