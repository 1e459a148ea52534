import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/server/config/settings.js";
import { hapax, temporaryFolder } from "../support/command.js";

function fileWith(content) {
  const path = join(temporaryFolder(), "hapax.yaml");
  writeFileSync(path, content);
  return path;
}

const load = (content, variables = {}, flags = {}) =>
  loadConfig({ configPath: fileWith(content), variables, flags }).settings;

function faultOf(...args) {
  try {
    load(...args);
  } catch (error) {
    return error.message.replace(/^.*hapax\.yaml/, "");
  }
}

const variable = (name) => `\${${name}}`;

test("with nothing given, the server is on loopback", () => {
  expect(loadConfig({ variables: {}, flags: {} }).settings).toMatchObject({
    host: "127.0.0.1",
    port: 4272,
    tokens: [],
  });
});

test("an empty file or path is refused, and does not lead to the default store", () => {
  for (const content of ["", "# nothing\n", "---\n"]) expect(faultOf(content)).toMatch(/^:1:1: give settings/);
  expect(() => loadConfig({ configPath: "", variables: {}, flags: {} })).toThrow(/no such file/);
});

test("flags beat the environment, which beats the file", () => {
  const file = "port: 1\nrespPort: 1\nlogLevel: warn\nallowAnonymous: true\nallowedHosts: [a]";
  const variables = { HAPAX_PORT: "2", HAPAX_RESP_PORT: "2", HAPAX_ALLOW_ANONYMOUS: "false", HAPAX_ALLOW_HOST: "b, c" };
  expect(load(file, variables, { port: "3" })).toMatchObject({
    ...{ port: 3, respPort: 2, logLevel: "warn" },
    ...{ allowAnonymous: false, allowedHosts: ["b", "c"] },
  });
  expect(load("port: 1", { HAPAX_PORT: "tcp://192.0.2.1:4272" }).port).toBe(1);
});

test("tokens come from the file and the environment together", () => {
  const file = `tokens:\n  - token: ${variable("SHOP")}\n    names: [shop.*]`;
  const variables = { SHOP: "shop-token", HAPAX_TOKEN: "old-token,new-token\n", HAPAX_ADMIN_TOKEN: "admin-token" };
  expect(load(file, variables).tokens).toEqual([
    { token: "shop-token", names: ["shop.*"] },
    { token: "old-token", scope: "issue" },
    { token: "new-token", scope: "issue" },
    { token: "admin-token", scope: "admin" },
  ]);
});

test("a variable that is empty never opens the server or changes its store", () => {
  expect(faultOf("{}", { HAPAX_TOKEN: "" })).toMatch(/^HAPAX_TOKEN: /);
  expect(faultOf("{}", { HAPAX_STORE: "" })).toMatch(/^HAPAX_STORE: /);
  expect(faultOf(`\nstore: ${variable("URL")}`, { URL: "" })).toBe(":2:8: the environment has no value for URL.");
  expect(load(`store: a$${variable("URL")}`).store).toBe(`a${variable("URL")}`);
});

test("a file is read as editors save it", () => {
  const yaml =
    "port: 9\r\ngenerators:\r\n  __proto__: { kind: sequence }\r\n  2026: { kind: snowflake, epoch: 2024-01-01 }\r\n";
  const json = JSON.stringify(
    { port: 9, generators: { a: { kind: "sequence" }, b: { kind: "versions" } } },
    null,
    "\t",
  );
  for (const content of [yaml, `\ufeff${yaml}`, Buffer.from(`\ufeff${yaml}`, "utf16le"), json, `\ufeff${json}`]) {
    const { port, generators } = load(content);
    expect([port, generators.size]).toEqual([9, 2]);
  }
  expect(load(yaml).generators.get("__proto__")).toEqual({ kind: "sequence" });
});

test("TLS files are found from the config file's folder", () => {
  const configPath = fileWith("tlsCert: cert.pem\ntlsKey: key.pem");
  const { settings } = loadConfig({ configPath, variables: {}, flags: { tlsKey: "here.pem" } });
  expect([settings.tlsCert, settings.tlsKey]).toEqual([join(dirname(configPath), "cert.pem"), "here.pem"]);
});

test.each([
  ["host: a\nport: 70000", ":2:1: port is not valid: give a whole number from 0 to 65535."],
  ["\nresp_port: 1", ':2:1: resp_port is not a setting. Did you mean "respPort"?'],
  ["port: 1\nport: 2", ":2:1: not valid YAML or JSON (duplicate key)."],
  ["tokens: [{ token: 1234567890 }]", ":1:12: tokens[0].token is not valid: give text, in quotes."],
  ["- port", ":1:1: give settings by name, such as `port: 4272`."],
  ["allowedHosts: [*]", expect.stringMatching(/^:1:\d+: /)],
  ["generators:\n  a:\n    kind: sequnce", expect.stringMatching(/^:3:5: generators.a.kind .* snowflake, sequence/)],
  ["generators:\n  a:\n    kind: serial", ":2:3: generators.a.pattern is missing: give text."],
  ['{\n  "allowedOrigins": ["https://a.example/"]\n}', expect.stringMatching(/^:2:22: allowedOrigins\[0\] .* no path/)],
])("a fault has its place: %j", (content, expected) => {
  expect(faultOf(content)).toEqual(expected);
});

test.each([
  "tokens: [hunter2hunter2]",
  "tokens: [{ hunter2hunter2 }]",
  "tokens: [{ token: hunter2 }]",
  "tokens: [{ token: *hunter2hunter2 }]",
  "tokens: [{ token: !hunter2hunter2 }]",
  'store: "postgres://app:hunter2@db',
  "store: postgres://app:hunter2@db: [",
  "store: [postgres://app:hunter2@db]",
  "postgres://app:hunter2@db: 1",
  "generators: { a: { kind: sequence, counter: { kind: redis, url: [redis://:hunter2@db], key: k } } }",
])("a fault never shows a secret: %s", (content) => {
  expect(faultOf(content)).toMatch(/^:1:\d+: (?!.*hunter2)/);
});

test.each([
  [["--host", "0.0.0.0"], "", /0\.0\.0\.0.*HAPAX_TOKEN/],
  [["--port", "http"], "", /--port: port is not valid/],
  [["--tls-cert", "cert.pem"], "", /both --tls-cert and --tls-key/],
  [[], "generators:\n  big: { kind: sequence, start: 9007199254740993 }", /hapax\.yaml:2:3: start .* lost digits/],
])("`hapax serve` %j %j ends with 2 before it listens", async (args, content, message) => {
  const { code, stderr } = await hapax(["serve", "--config", fileWith(`${content}\nport: 0`), ...args]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
  expect(stderr).not.toContain("Listening");
});

test("a log level is read in any letter case", () => {
  expect(["INFO", "Warning"].map((level) => load(`logLevel: ${level}`).logLevel)).toEqual(["info", "warn"]);
});

test("an anchor may be used often, but may not expand without bound", () => {
  const uses = Array.from({ length: 2000 }, (_, n) => `  g${n}: ${n % 2 ? "*usual" : "{ <<: *usual, step: 2 }"}`);
  const { generators } = load(`x-usual: &usual { kind: sequence, start: 5 }\ngenerators:\n${uses.join("\n")}`);
  expect([generators.size, generators.get("g1998")]).toEqual([2000, { kind: "sequence", start: 5, step: 2 }]);
  const laughs = Array.from({ length: 9 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(10).fill(`*a${n}`)}]`);
  expect(faultOf(`a0: &a0 ha\n${laughs.join("\n")}`)).toMatch(/used over 200000 times/);
  expect(faultOf("tokens: &a [*a]")).toMatch(/tokens.0. is not valid/);
});

test.each([
  ["HAPAX_TOKENS", "Name it HAPAX_TOKEN"],
  ["HAPAX_TOKEN_FILE", "Name it HAPAX_TOKEN"],
  ["hapax_store", "Name it HAPAX_STORE"],
  ["HAPAX_STORE_URL", "Name it HAPAX_STORE"],
  ["HAPAX_ALLOWED_HOSTS", "Name it HAPAX_ALLOW_HOST"],
  ["HAPAX_TIMEOUT_MS", "Give timeoutMs in the config file"],
])("%s is refused, since nothing reads it", (name, fix) => {
  expect(faultOf("{}", { [name]: "hunter2" })).toMatch(
    new RegExp(`^${name} is set, and Hapax does not read it. ${fix}`),
  );
});

test("a variable that is unrelated, is read by the file or stands beside the setting is passed over", () => {
  const variables = {
    HAPAX_URL: "a",
    HAPAX_SOURCE: "a",
    HAPAX_SERVICE_HOST: "a",
    HAPAX_STORE_URL: "a",
    HAPAX_HOSTS: "b",
  };
  const settings = load(`allowedHosts: ["${variable("HAPAX_HOSTS")}"]`, variables, { store: "a" });
  expect(settings).toMatchObject({ store: "a", allowedHosts: ["b"] });
});

test("a setting of a protocol that is off is refused", () => {
  expect(faultOf("compatGenerator: ours")).toMatch(/^:1:1: compatGenerator has no effect without/);
  expect(faultOf("compat: [leaf]\ntinyidMaxSegment: 5")).toMatch(/^:2:1: tinyidMaxSegment has no effect without/);
});
