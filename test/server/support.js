import { onTestFinished } from "vitest";
import { createHapax } from "../../src/index.js";
import { createHandler } from "../../src/server/index.js";
import { memoryStore } from "../../src/testing/index.js";
import { startService } from "../support/service.js";

export const ISSUE = "issue-token-0001";
export const ADMIN = "admin-token-0001";
export const SCOPED = "scoped-token-001";
export const TOKENS = [
  { token: ISSUE },
  { token: ADMIN, scope: "admin" },
  { token: SCOPED, scope: "admin", names: ["sequence", "shop.*"] },
];

export const bearer = (token) => ({ headers: { authorization: `Bearer ${token}` } });

/** A memory store that counts its calls, and fails or waits while `fault` says so. */
function watchedStore() {
  const inner = memoryStore();
  const watch = { calls: 0, fault: undefined };
  const gate = async () => {
    watch.calls++;
    await watch.fault?.();
  };
  const store = { ...inner };
  for (const name of ["read", "swap", "now"]) store[name] = (...args) => gate().then(() => inner[name](...args));
  store.list = async function* (...args) {
    await gate();
    yield* inner.list(...args);
  };
  return { store, watch, inner };
}

export function down() {
  throw new Error("connect ECONNREFUSED postgres://app:hunter2@db/ids");
}

/** A handler in this process. `elsewhere` is another instance on its store, which no fault touches. */
export function mount(options = {}, { timeoutMs = 5000 } = {}) {
  const { store, watch, inner } = watchedStore();
  const hapax = createHapax({ store, timeoutMs, onEvent() {} });
  const elsewhere = createHapax({ store: inner });
  onTestFinished(async () => {
    watch.fault = undefined;
    await Promise.all([hapax.close(), elsewhere.close()]);
  });
  const handler = createHandler(hapax, options);
  async function ask(method, path, { body, ...init } = {}) {
    const text = typeof body === "object" && !(body instanceof ReadableStream) ? JSON.stringify(body) : body;
    const response = await handler(new Request(`http://localhost${path}`, { method, body: text, ...init }));
    const isJson = response.headers.get("content-type") === "application/json" && method !== "HEAD";
    return { status: response.status, headers: response.headers, body: await response[isJson ? "json" : "text"]() };
  }
  const [get, post, put] = ["GET", "POST", "PUT"].map((method) => ask.bind(null, method));
  return { hapax, elsewhere, store: inner, watch, handler, ask, get, post, put };
}

/** A server process that ends with the running test. */
export async function serveForTest(settings, options) {
  const service = await startService(settings, options);
  onTestFinished(() => service.stop());
  return service;
}

export function isRising(ids) {
  return ids.every((id, index) => index === 0 || BigInt(id) > BigInt(ids[index - 1]));
}

export function countFrom(first, count) {
  return Array.from({ length: count }, (_, index) => String(first + index));
}
