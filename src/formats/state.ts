/** The 40 random bits and the counter of a run of ObjectIds. */
export interface ObjectIdSource {
  high32: number;
  low8: number;
  counter: number;
  /** How many more IDs it can make before its counter comes round again. */
  left: number;
}

export interface TidSource {
  clockId: number;
  /** In the last TID of the clock's time. */
  microsecond?: number;
  /** For a given time: the last place used within a millisecond, the last time, and how often that has come again. */
  slot: number;
  givenMs?: number;
  repeats: number;
}

/** Values that were drawn at random, and that a clone of this process must therefore not go on using. */
interface Drawn {
  uuidv7Counter?: number;
  /** The 80 random bits of the last ULID: 16, 32 and 32. */
  ulidRandom?: Int32Array | undefined;
  /** The clock sequence and node of UUIDv1, as its last two words. */
  uuidv1Node?: [number, number];
  /** Random characters, of which the first `used` have been handed out. */
  nanoids?: { run: string; used: number };
  cuid2?: { count: number; fingerprint: string };
  tids?: TidSource;
  /** The 72 random bits of the last push ID, 24 at a time. */
  pushIdRandom?: number[];
  objectIds?: ObjectIdSource;
  backfilledObjectIds?: ObjectIdSource;
}

export interface ProcessState {
  pool: Int32Array<ArrayBuffer>;
  /** The words of the pool below this index have not been handed out. */
  unused: number;
  drawn: Drawn;
  /** The time in the last ID of each rising format. */
  uuidv7Ms: number;
  ulidMs: number;
  tidMs: number;
  pushIdMs: number;
  gregorianMs: number;
  /** The 100 ns steps in the last UUIDv1 or v6, within its millisecond. */
  gregorianSteps: number;
}

/** 64 KiB, the most that one call of getRandomValues fills. */
export const POOL_WORDS = 16_384;

let state: ProcessState | undefined;

/** All that the stateless formats remember between calls. */
export function processState(): ProcessState {
  return state ?? adoptState();
}

/** The state before the first ID, but for its randomness. */
export function freshTimes(): Omit<ProcessState, "pool" | "unused"> {
  return { drawn: {}, uuidv7Ms: -1, ulidMs: -1, tidMs: -1, pushIdMs: -1, gregorianMs: -Infinity, gregorianSteps: 0 };
}

/**
 * An application may load the ESM and CommonJS builds at once. They meet on the global object, so that their IDs rise
 * together and one `reseed()` reaches both. The number in the key must change whenever the state's shape does.
 */
function adoptState(): ProcessState {
  const key = Symbol.for("hapax-id.formats.2");
  state = (globalThis as { [key]?: ProcessState })[key] ?? {
    pool: new Int32Array(POOL_WORDS),
    unused: 0,
    ...freshTimes(),
  };
  // Reflect does not throw on a frozen global object; each build then keeps its own state.
  Reflect.defineProperty(globalThis, key, { value: state });
  return state;
}
