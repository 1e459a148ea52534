import type { Store } from "../../records/store.js";
import { BY_ONE } from "./advances.js";
import { create, deadline, ensure, ensureEqual, listed, openWriters, outcomeWithin, type Trial } from "./trial.js";

/** Each is mistaken for another, or for syntax, by some collation, pattern language, path or URL. */
const AWKWARD_NAMES = [
  ...["a", "A", "a ", " a", "a  ", "ab", "a%", "a_", "a*", "a?", "a[b]", "a\\", "a\\b", "a+b", "a b", "a#b", "a&b=c"],
  ...["a/", "a//", "/a", "a/b", "a//b", "a%2Fb", "a/.", "a/..", "a/../b", ".", "..", "b", "a.b", "$a", "{a}", "a:b"],
  ...["'", '"', "`", "'; --", "\u00e9", "e\u0301", "e", "\u00df", "ss", "\u65e5\u672c", "\ufffd", "\uffff"],
  ...["\u{1f600}", "\u{1f601}", "a\u{10ffff}", "a\u{10ffff}b"],
];
const LONG_LIST = 1100;

async function createAwkward(store: Store, root: string): Promise<[string, string][]> {
  const records = AWKWARD_NAMES.map((name, index): [string, string] => [root + name, `${index}`]);
  for (const [key, value] of records) await create(store, key, value);
  return records.sort();
}

export const RECORD_CHECKS: Record<string, (trial: Trial) => Promise<void>> = {
  async "an absent key reads as undefined, and is created once"({ store, key }): Promise<void> {
    ensureEqual("Reading an absent key", await store.read(key, deadline()), undefined);
    ensureEqual("Swapping a value of an absent key", await store.swap(key, "0", "1", deadline()), false);
    ensureEqual("Swapping the empty value of an absent key", await store.swap(key, "", "1", deadline()), false);
    await create(store, key, "1");
    ensureEqual("Creating it again", await store.swap(key, undefined, "2", deadline()), false);
    ensureEqual("Creating it again with the same value", await store.swap(key, undefined, "1", deadline()), false);
    ensureEqual("Reading it", await store.read(key, deadline()), "1");
  },

  async "a swap writes only over exactly the expected value"({ store, key }): Promise<void> {
    const value = '{"a":"\u00e9 \u{1f600} \\\\ \' $1 ?", "n":9007199254740993}';
    await create(store, key, value);
    const nearMisses = [value.toUpperCase(), `${value} `, value.replace("\u00e9", "e"), value.replace(", ", ","), ""];
    for (const near of [...nearMisses, value.replace("993", "992")]) {
      ensureEqual(`Swapping with ${near} expected`, await store.swap(key, near, "wrong", deadline()), false);
    }
    ensureEqual("Reading after refused swaps", await store.read(key, deadline()), value);
    const long = JSON.stringify("x".repeat(8000));
    ensureEqual("Swapping the right value", await store.swap(key, value, long, deadline()), true);
    ensureEqual("The same swap again", await store.swap(key, value, long, deadline()), false);
    ensureEqual("Reading a long value", await store.read(key, deadline()), long);
  },

  async "keys compare as bytes"({ store, root }): Promise<void> {
    for (const [key, value] of await createAwkward(store, root)) {
      ensureEqual(`Reading ${JSON.stringify(key)}`, await store.read(key, deadline()), value);
    }
  },

  async "a key may have 512 bytes"({ store, root }): Promise<void> {
    const wide = root + "\u65e5".repeat(150) + "x".repeat(511 - 450 - root.length);
    const stems = [root.padEnd(511, "x"), root.padEnd(511, "%"), wide];
    const records = stems.flatMap((stem) => ["1", "2"].map((last): [string, string] => [stem + last, last]));
    for (const [key, value] of records) await create(store, key, value);
    for (const [key, value] of records) ensureEqual("Reading a long key", await store.read(key, deadline()), value);
    ensureEqual("Listing long keys", await listed(store, root), records.sort());
  },

  async "a key that is a prefix of another is a record of its own"({ store, key }): Promise<void> {
    await create(store, `${key}/1/2`, "child");
    ensureEqual("Reading the parent of a key", await store.read(`${key}/1`, deadline()), undefined);
    ensureEqual("Listing", await listed(store, key), [[`${key}/1/2`, "child"]]);
    await create(store, `${key}/1`, "parent");
    await create(store, `${key}/10`, "sibling");
    ensureEqual("Swapping the parent", await store.swap(`${key}/1`, "parent", "changed", deadline()), true);
    const values = (await listed(store, `${key}/1`)).map(([, value]) => value);
    ensureEqual("Listing by a whole key", values, ["changed", "child", "sibling"]);
  },

  async "a list has exactly the keys that start with its prefix"({ store, root }): Promise<void> {
    const records = await createAwkward(store, root);
    for (const prefix of ["", "none", ...AWKWARD_NAMES].map((name) => root + name)) {
      const expected = records.filter(([key]) => key.startsWith(prefix));
      ensureEqual(`Listing ${JSON.stringify(prefix)}`, await listed(store, prefix), expected);
    }
    const ours = (await listed(store, "")).filter(([key]) => key.startsWith(root));
    ensureEqual("Listing everything", ours, records);
  },

  async "a long list has every record once, and may be left early"({ store, root }): Promise<void> {
    const records = Array.from({ length: LONG_LIST }, (_, index): [string, string] => [root + index, `${index}`]);
    for (let from = 0; from < LONG_LIST; from += 20) {
      await Promise.all(records.slice(from, from + 20).map(([key, value]) => create(store, key, value)));
    }
    for (let round = 0; round < 12; round++) {
      for await (const [key, value] of store.list(root, deadline())) {
        ensureEqual("Reading in the middle of a list", await store.read(key, deadline()), value);
        break;
      }
    }
    const all = await listed(store, root);
    ensureEqual("Counting a long list", all.length, LONG_LIST);
    ensureEqual("A long list", all, records.sort());
  },

  async "of racing writers exactly one wins, and all then read its value"(trial): Promise<void> {
    const writers = await openWriters(trial);
    const racers = [...writers, ...writers];
    for (let round = 0; round < 8; round++) {
      const key = trial.key + round;
      let value: string | undefined;
      for (const step of ["create", "replace"]) {
        const won = await Promise.all(racers.map((store, index) => store.swap(key, value, step + index, deadline())));
        ensureEqual(`Counting the winners of a race to ${step}`, won.filter(Boolean).length, 1);
        value = step + won.indexOf(true);
        for (const store of writers) ensureEqual("Reading after a race", await store.read(key, deadline()), value);
      }
    }
  },

  async "a call with an aborted signal rejects, and writes nothing"({ store, root, key }): Promise<void> {
    const aborted = AbortSignal.abort();
    const calls = {
      read: () => store.read(key, aborted),
      swap: () => store.swap(key, undefined, "1", aborted),
      ...(store.advance && { advance: async () => store.advance?.(key, BY_ONE, aborted) }),
      list: () => listed(store, root, aborted),
      now: () => store.now(aborted),
      open: () => store.open(aborted),
    };
    for (const [name, call] of Object.entries(calls)) {
      ensureEqual(`An aborted ${name}`, await outcomeWithin(5000, call()), "rejected");
    }
    ensureEqual("Reading after an aborted swap", await store.read(key, deadline()), undefined);
  },

  async "the clock is in Unix ms"({ store }): Promise<void> {
    const now = await store.now(deadline());
    ensure(Number.isFinite(now) && Math.abs(now - Date.now()) < 60_000, `now gave ${now} at ${Date.now()}.`);
  },

  async "an identity, if there is one, is the same after writes and for every client"(trial): Promise<void> {
    const { store, key, openStore } = trial;
    const first = await store.identity?.(deadline());
    const isValid = ["undefined", "string", "object"].includes(typeof first);
    ensure(isValid, `identity gave a ${typeof first}, not text, an object of parts or undefined.`);
    await create(store, key, "1");
    ensureEqual("The identity after a write", await store.identity?.(deadline()), first);
    await store.close();
    ensureEqual("The identity for another client", await (await openStore()).identity?.(deadline()), first);
  },

  async "records outlast close, and open and close may be repeated"({ store, key, openStore }): Promise<void> {
    await create(store, key, "1");
    for (const { setting, message, fix } of await store.open(deadline())) {
      ensure(Boolean(setting && message && fix), "A finding lacks its setting, message or fix.");
    }
    await store.close();
    await store.close();
    ensureEqual("Reading from another store", await (await openStore()).read(key, deadline()), "1");
    await Promise.all([store.open(deadline()), store.open(deadline())]);
    ensureEqual("Swapping after reopening", await store.swap(key, "1", "2", deadline()), true);
  },
};
