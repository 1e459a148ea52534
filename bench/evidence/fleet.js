// Many snowflakes of one name start at once, each on a Hapax of its own, with the default timeoutMs.
import { createHapax } from "../../dist/esm/index.js";

/** A server allows far fewer connections than a fleet has instances, so these share some stores. */
export const STORES = 8;

/** A store for instances that do not own it: it is open already, and stays so. `used` counts what they ask of it. */
export function borrowed(store, used = { calls: 0, rows: 0 }) {
  const counted =
    (method) =>
    (...args) => {
      used.calls++;
      if (method === "read") used.rows++;
      return store[method](...args);
    };
  return {
    ...Object.fromEntries(["read", "swap", "now"].map((method) => [method, counted(method)])),
    async *list(...args) {
      for await (const row of counted("list")(...args)) {
        used.rows++;
        yield row;
      }
    },
    open: async () => [],
    close: async () => {},
  };
}

/**
 * Gives `{ seconds, failed, calls, rows }` up to the last first ID, and `close`. Instances with one store object take
 * turns at one semaphore. With `isApart` each has an object of its own, as separate processes would.
 */
export async function startFleet(stores, count, { name = "fleet", options, isApart = false } = {}) {
  const used = { calls: 0, rows: 0 };
  const objects = Array.from({ length: isApart ? count : stores.length }, (_, index) =>
    borrowed(stores[index % stores.length], used),
  );
  const instances = Array.from({ length: count }, (_, index) =>
    createHapax({ store: objects[index % objects.length], onEvent() {} }),
  );
  const close = () => Promise.all(instances.map((hapax) => hapax.close()));
  const startMs = performance.now();
  const results = await Promise.allSettled(instances.map((hapax) => hapax.snowflake(name, options).next()));
  const seconds = (performance.now() - startMs) / 1000;
  const ids = results.flatMap(({ value }) => value ?? []);
  if (new Set(ids).size < ids.length) {
    await close();
    throw new Error("Two generators issued the same ID.");
  }
  return { seconds, failed: count - ids.length, ...used, close };
}
