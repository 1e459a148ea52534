import { type Advance, advanced, advancedFrom, plainShape, positionIn } from "../../records/advance.js";
import type { Store } from "../../records/store.js";
import { create, deadline, ensure, ensureEqual, openWriters, type Trial } from "./trial.js";

export const BY_ONE: Advance = { ...plainShape(undefined), token: "t0", by: 1n, limit: 2n ** 63n };

export function countAt(next: bigint, revision = 1n, shape: Partial<Advance> = {}): string {
  return advancedFrom({ revision: revision - 1n, next }, { ...BY_ONE, ...shape, token: "a1", by: 0n });
}

/** Whatever the store answers, the record must agree. Gives whether it moved. */
async function tryAdvance(store: Store, key: string, advance: Advance): Promise<boolean> {
  const before = await store.read(key, deadline());
  const value = await store.advance?.(key, advance, deadline());
  if (value !== undefined) ensureEqual(`Advancing ${before} by ${advance.by}`, value, advanced(before, advance));
  ensureEqual(`Reading after an advance of ${before}`, await store.read(key, deadline()), value ?? before);
  return value !== undefined;
}

/** A store without `advance` passes them all. */
export const ADVANCE_CHECKS: Record<string, (trial: Trial) => Promise<void>> = {
  async "an advance moves a plain record up to its limit, and no further"({ store, key }): Promise<void> {
    for (const modulus of [undefined, 12]) {
      const advance = { ...BY_ONE, ...plainShape(modulus), by: 500n, limit: 1000n };
      await create(store, `${key}/${modulus}`, countAt(0n, 9n, advance));
      for (const token of ["first", "2nd"]) {
        const hasMoved = await tryAdvance(store, `${key}/${modulus}`, { ...advance, token });
        ensureEqual("Advancing a plain record", hasMoved, store.advance !== undefined);
      }
      for (const by of [1n, 2000n]) await tryAdvance(store, `${key}/${modulus}`, { ...advance, by });
    }
  },

  async "an advance leaves every other shape alone"({ store, key }): Promise<void> {
    const plain = countAt(55n, 7n);
    const others = [
      ...["", "55", "\u00e9\u{1f600}", ` ${plain}`, `${plain} `, `${plain}\n`, `x\n${plain}`, plain + plain],
      ...[plain.toUpperCase(), plain.replace("a1", "A1"), plain.replace(":1,", ":2,"), countAt(55n, 7n, plainShape(2))],
      ...["", "-55", "5.5", "5e5", "0x55", " 55", "x", "\u0665"].map((next) => plain.replace("55", next)),
      ...["", "-7", "7.5", '"7"'].map((revision) => plain.replace("7", revision)),
      ...[',"seal":{"cause":"retire"}', ',"witnessed":6', ',"next":"9"'].map((more) => plain.replace("}", `${more}}`)),
      plain.replace('"next"', '"other":"1","next"'),
    ];
    await tryAdvance(store, key, BY_ONE);
    for (const [index, value] of others.entries()) {
      await create(store, key + index, value);
      await tryAdvance(store, key + index, BY_ONE);
    }
    await create(store, key, countAt(55n, 7n, plainShape(12)));
    for (const modulus of [1, 2, 120]) await tryAdvance(store, key, { ...BY_ONE, ...plainShape(modulus) });
  },

  async "an advance of big numbers is exact, or is declined"({ store, key }): Promise<void> {
    const edges = [2n ** 31n, 2n ** 32n, 10n ** 15n, 2n ** 53n, 2n ** 63n, 2n ** 64n];
    for (const edge of edges) {
      await create(store, key + edge, countAt(edge - 2n, edge < 2n ** 53n ? edge - 2n : 1n));
      for (const by of [1n, 1n, 1n, 1n, edge + 1n, edge + 1n]) {
        await tryAdvance(store, key + edge, { ...BY_ONE, by, limit: 3n * edge + 3n });
      }
    }
  },

  async "racing advances and swaps never grant a number twice"(trial): Promise<void> {
    const [{ key }, signal] = [trial, deadline()];
    const granted: number[] = [];
    async function bySwap(store: Store, advance: Advance): Promise<string | undefined> {
      const value = await store.read(key, signal);
      const next = advanced(value, advance) as string;
      return (await store.swap(key, value, next, signal)) ? next : undefined;
    }
    async function count(store: Store, writer: number): Promise<void> {
      for (let wins = 0; wins < 10; ) {
        const advance = { ...BY_ONE, token: `w${writer}n${wins}` };
        const moved = writer % 3 > 0 ? await store.advance?.(key, advance, signal) : undefined;
        const position = positionIn(moved ?? (await bySwap(store, advance)), advance);
        if (!position) continue;
        ensure(
          position.revision === position.next,
          `Racing advances gave the revision ${position.revision} in ${moved}.`,
        );
        granted.push(Number(position.next));
        wins++;
      }
    }
    await create(trial.store, key, countAt(1n));
    await Promise.all((await openWriters(trial)).map(count));
    const each = granted.map((_, index) => index + 2);
    ensureEqual("Racing advances", granted.sort(), each.sort());
  },
};
