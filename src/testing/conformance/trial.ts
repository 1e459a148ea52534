import type { Store } from "../../records/store.js";

/** What one check works with. */
export interface Trial {
  store: Store;
  /** Another open store on the same records. */
  openStore(): Promise<Store>;
  /** No key starts with this yet. */
  root: string;
  /** An absent key under `root`. */
  key: string;
}

const WRITERS = 6;

export function openWriters({ openStore }: Trial): Promise<Store[]> {
  return Promise.all(Array.from({ length: WRITERS }, openStore));
}

/** Only a store that hangs meets this deadline, even on a busy machine. */
export function deadline(): AbortSignal {
  return AbortSignal.timeout(30_000);
}

export function ensure(holds: boolean, failure: string): void {
  if (!holds) throw new Error(failure);
}

export function ensureEqual(what: string, actual: unknown, expected: unknown): void {
  const [got, wanted] = [actual, expected].map((value) => String(JSON.stringify(value)));
  ensure(got === wanted, `${what} gave ${got?.slice(0, 600)}, but should give ${wanted?.slice(0, 600)}.`);
}

/** The records under a prefix, in a fixed order. */
export async function listed(store: Store, prefix: string, signal = deadline()): Promise<[string, string][]> {
  const records: [string, string][] = [];
  for await (const record of store.list(prefix, signal)) records.push(record);
  return records.sort();
}

export async function create(store: Store, key: string, value: string): Promise<void> {
  ensureEqual(`Creating ${JSON.stringify(key)}`, await store.swap(key, undefined, value, deadline()), true);
}

/** How a call stands after `ms` at most. */
export async function outcomeWithin(ms: number, call: Promise<unknown>): Promise<"resolved" | "rejected" | "pending"> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const late = new Promise<"pending">((resolve) => {
    timer = setTimeout(resolve, ms, "pending");
  });
  const settled = call.then(
    () => "resolved" as const,
    () => "rejected" as const,
  );
  return Promise.race([settled, late]).finally(() => clearTimeout(timer));
}
