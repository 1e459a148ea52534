import { checkOptionNames } from "../options.js";
import { advanced } from "../records/advance.js";
import { type Finding, IN_MEMORY, type Store } from "../records/store.js";

/**
 * A store for tests. Its records last as long as the object does, so IDs repeat from one run to the next.
 *
 * @example
 * const hapax = createHapax({ store: memoryStore() });
 */
export function memoryStore(options: { now?: () => number } = {}): Store {
  checkOptionNames("memoryStore", options, ["now"]);
  const { now = (): number => Date.now() } = options;
  const records = new Map<string, string>();
  return {
    location: IN_MEMORY,
    async read(key, signal): Promise<string | undefined> {
      signal.throwIfAborted();
      return records.get(key);
    },
    async swap(key, expected, next, signal): Promise<boolean> {
      signal.throwIfAborted();
      if (records.get(key) !== expected) return false;
      records.set(key, next);
      return true;
    },
    async advance(key, advance, signal): Promise<string | undefined> {
      signal.throwIfAborted();
      const next = advanced(records.get(key), advance);
      if (next !== undefined) records.set(key, next);
      return next;
    },
    async *list(prefix, signal): AsyncIterable<[string, string]> {
      signal.throwIfAborted();
      yield* [...records].filter(([key]) => key.startsWith(prefix));
    },
    async now(signal): Promise<number> {
      signal.throwIfAborted();
      return now();
    },
    async open(signal): Promise<Finding[]> {
      signal.throwIfAborted();
      return [];
    },
    async close(): Promise<void> {},
  };
}
