// Listing a store and its witness side by side, in bounded memory.
import { PAGE, type StoreClient } from "./store-client.js";

/** A record's text in the store, and in the witness. */
export type Texts = (string | undefined)[];

/** Listings in one order never come near this. Beyond it, the other copy of a record is read by itself. */
const MAX_UNMATCHED = 16_384;
const READS_AT_ONCE = 8;

interface Side {
  readonly client: StoreClient;
  readonly pages: AsyncGenerator<[string, string][]>;
  /** What it has listed, and the other has not. */
  readonly unmatched: Map<string, string>;
  isDone: boolean;
  hasOverflowed: boolean;
}

/** Every record that either had when this began. One that is written meanwhile may come twice. */
export async function* scanBoth(clients: readonly StoreClient[], prefix: string): AsyncGenerator<[string, Texts][]> {
  const [store, witness] = clients.map(
    (client): Side => ({
      client,
      pages: client.pages(prefix),
      unmatched: new Map(),
      isDone: false,
      hasOverflowed: false,
    }),
  ) as [Side, Side];
  const ordered = (side: Side, texts: Texts): Texts => (side === store ? texts : texts.reverse());

  async function settle(side: Side, other: Side, count: number): Promise<[string, Texts][]> {
    const isAbsent = other.isDone && !other.hasOverflowed;
    const settled: [string, Texts][] = [];
    const settleOne = async (key: string, text: string): Promise<void> => {
      const otherText = isAbsent ? undefined : await other.client.read(key);
      // The store's listing gives those that both have.
      if (side === store || otherText !== text) settled.push([key, ordered(side, [text, otherText])]);
    };
    let reads: Promise<void>[] = [];
    let left = count;
    for (const [key, text] of side.unmatched) {
      if (left-- === 0) break;
      side.unmatched.delete(key);
      if (reads.push(settleOne(key, text)) < READS_AT_ONCE) continue;
      await Promise.all(reads);
      reads = [];
    }
    await Promise.all(reads);
    return settled;
  }

  try {
    while (!store.isDone || !witness.isDone) {
      const isStoreNext = witness.isDone || (!store.isDone && store.unmatched.size <= witness.unmatched.size);
      const [side, other] = isStoreNext ? [store, witness] : [witness, store];
      const { done = false, value: page = [] } = await side.pages.next();
      side.isDone = done;
      const matched: [string, Texts][] = [];
      for (const [key, text] of page) {
        const otherText = other.unmatched.get(key);
        if (other.unmatched.delete(key)) matched.push([key, ordered(side, [text, otherText])]);
        else side.unmatched.set(key, text);
      }
      yield matched;
      if (!other.isDone && side.unmatched.size > MAX_UNMATCHED) {
        side.hasOverflowed = true;
        yield await settle(side, other, page.length);
      }
      while (other.isDone && side.unmatched.size > 0) yield await settle(side, other, PAGE);
      while (side.isDone && other.unmatched.size > 0) yield await settle(other, side, PAGE);
    }
  } finally {
    await Promise.all([store.pages.return([]), witness.pages.return([])]);
  }
}
