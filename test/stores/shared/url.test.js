import { inspect } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { keyPrefix } from "../../../src/stores/shared/prefix.js";
import { redactError, redactUrl } from "../../../src/stores/shared/redact.js";
import { formatEndpoint, parseStoreUrl, toEndpoints } from "../../../src/stores/shared/url.js";

const parse = (url) => parseStoreUrl(url, ["db", "dbs"]);

test("a URL has credentials, several endpoints, a path and a query", () => {
  const { hosts, query, ...rest } = parse("DBS://us%40er:p:a@ss%2F@a,b:1,[::1]:2/my%20db?x=1");
  expect(rest).toEqual({
    scheme: "dbs",
    user: "us@er",
    password: "p:a@ss/",
    path: "my db",
  });
  expect(toEndpoints(hosts, { port: 99 }).map(formatEndpoint)).toEqual(["a:99", "b:1", "[::1]:2"]);
  expect(query.get("x")).toBe("1");
  expect(parse("db://")).toMatchObject({ hosts: [{ host: undefined, port: undefined }], user: undefined, path: "" });
});

test("any password survives percent-encoding", () => {
  fc.assert(
    fc.property(fc.string({ unit: "grapheme", minLength: 1 }), (password) => {
      expect(parse(`db://user:${encodeURIComponent(password)}@host`).password).toBe(password);
    }),
  );
});

test.for([
  "other://user:hunter2@host",
  "db://user:hunter2@host:0",
  "db://user:hunter2@host:65536",
  "db://user:hunter2@a,,b",
  "db://user:hunter2%@host",
  "db://user:12/hunter2@host",
  "db://user:12?hunter2@host",
  "db://user:hunter2#@host",
  "db://user:hunter2",
  "db://host:x?password=a@hunter2",
  "user:hunter2@host",
  "host=a password=hunter2",
])("%s is refused without its password", (url) => {
  const message = expect.not.stringContaining("hunter2");
  expect(() => parse(url)).toThrow(expect.objectContaining({ code: "INVALID_OPTION", message }));
});

test("a redacted URL keeps its location, and no part of a password that was not encoded", () => {
  expect(redactUrl("db://user:secret@a:1,[::1]:2/shop?token=secret")).toBe("db://a:1,[::1]:2/shop");
  const noise = fc.string({ unit: fc.constantFrom(..."@:/?#%&=; 1\n") });
  fc.assert(
    fc.property(noise, noise, (before, after) => {
      const password = `${before}hunter2${after}`;
      expect(redactUrl(`db://user:${password}@host/shop`)).not.toContain("hunter2");
      expect(redactUrl(`db://host/shop?password=${password}`)).not.toContain("hunter2");
    }),
  );
});

test("a redacted error keeps only its message and code", () => {
  const error = Object.assign(new Error("bad db://u:a%2Fb@h"), { code: "X", options: { password: "a/b" } });
  const redacted = redactError(error);
  expect(redacted).toMatchObject({ message: "bad db://***@h", code: "X" });
  expect(inspect(redacted)).not.toContain("password");
});

test("a prefix comes from the option or the URL, and the two must agree", () => {
  const query = new URLSearchParams("prefix=shop&other=1");
  expect([keyPrefix(undefined), keyPrefix("a"), keyPrefix("shop", query)]).toEqual(["", "@a/", "@shop/"]);
  expect(String(query)).toBe("other=1");
  expect(() => keyPrefix("a", new URLSearchParams("prefix=b"))).toThrow('also says "b"');
  for (const prefix of ["", "a/b", "x".repeat(65), 1, null]) expect(() => keyPrefix(prefix)).toThrow("1 to 64");
});
