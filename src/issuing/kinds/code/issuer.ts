import { HapaxError } from "../../../errors.js";
import { type Bounds, roomFrom } from "../../../records/block-source.js";
import { checkStanding } from "../../../records/declarations.js";
import { DefinitionCache } from "../../../records/definition-cache.js";
import { Guard } from "../../../records/guard.js";
import { RecordSource } from "../../../records/record-source.js";
import type { Share } from "../../../records/share.js";
import { show } from "../../../text.js";
import { closedError } from "../../../waiting/failures.js";
import { Pending } from "../../../waiting/pending.js";
import type { Call } from "../../../waiting/queue.js";
import type { Form } from "../../run.js";
import { type CallOptions, checkCount, readCall } from "../calls.js";
import type { Context } from "../context.js";
import { BlockBuffer } from "../counting/buffer.js";
import { Count } from "../counting/count.js";
import type { CountSettings } from "../counting/count-refill.js";
import { DefinitionPoller } from "../counting/poller.js";
import type { Batch, Issuer, Particulars, Status } from "../kind.js";
import { type Cipher, loadCipher } from "./cipher.js";
import { boundsOf, type CodeDefinition, type CodeOptions, codeRules, declareCode, recordKey } from "./definition.js";
import { readDigits, spell } from "./text.js";

/** Short texts that show no count, and never repeat. Every function is bound, so it can be passed on alone. */
export interface Code {
  readonly kind: "code";
  readonly name: string;
  readonly next: (options?: CallOptions) => Promise<string>;
  /** From 1 to 10,000,000 codes. */
  readonly take: (count: number, options?: CallOptions) => Promise<string[]>;
  /** Does no I/O. It throws NOT_READY until `ready()` has resolved, and RESERVATION_SPENT if nothing is in hand. */
  readonly nextSync: () => string;
  /** Resolves when `count` codes are in hand. */
  readonly prefetch: (count: number, options?: CallOptions) => Promise<void>;
  readonly ready: (options?: CallOptions) => Promise<void>;
  /**
   * A typed code as it is issued, or INVALID_ID. It forgives letter case, spaces, hyphens and look-alikes, never
   * waits, and does not say whether the code has been issued.
   * @example bookings.parse("7kq-2xm"); // "7KQ2XM"
   */
  readonly parse: (text: string) => string;
}

/** A block is at most this share of all codes, so that restarts cannot use them up. */
const BLOCK_SHARE = 1000n;
/** So many positions are put through the cipher in one go, unless as many codes are asked for. */
const MAX_AT_ONCE = 100_000;
const LONGER = "Move to a new name with a greater length or another prefix, whose codes cannot equal these.";

/** A sequence of positions, each put through the cipher. */
export class CodeIssuer implements Issuer<CodeDefinition> {
  readonly cache: DefinitionCache<CodeDefinition>;
  readonly #context: Context;
  readonly #guard: Guard;
  readonly #positions: Count;
  #settings: CountSettings | undefined;
  #cipher: Cipher | undefined;
  /** What `prefetch` has made. How many positions give that many codes is known only by making them. */
  readonly #made: string[] = [];
  /** A call that meets a skipped code asks again, so the positions must stay open until it has ended. */
  readonly #calls = new Pending();
  #isClosed = false;
  /** Null stands for a code that is skipped. */
  readonly #form: Form<string | null> = (run) =>
    (this.#cipher as Cipher).codeAt(run.nextBigInt(), this.#guard.share) ?? null;

  constructor(name: string, context: Context) {
    this.#context = context;
    this.cache = new DefinitionCache(name, codeRules, context.records, context.creation);
    this.#guard = new Guard(this.cache);
    this.#positions = new Count(name, context, {
      settings: () => this.#loadSettings(),
      exhausted: () => new HapaxError("EXHAUSTED", `${show(name)} has too few codes left. ${LONGER}`),
      runningOut: (room, bounds) => runningOutOfCodes(room, bounds, this.#guard.share),
      poller: new DefinitionPoller(this.#guard),
    });
  }

  declare(options: CodeOptions): Code {
    const { name } = this.cache;
    const standing = this.cache.declare({ declared: declareCode(options) });
    const checked = async <Result>(job: (call: Call) => Promise<Result>, given?: CallOptions, index?: unknown) => {
      checkStanding(standing);
      const result = await this.#run(() => job({ signal: readCall(name, [], given, index).signal }));
      checkStanding(standing);
      return result;
    };
    return {
      kind: "code",
      name,
      next: (given, index?: unknown) => checked((call) => this.#next(call), given, index),
      take: (count, given) => checked((call) => this.#take(count, call), given),
      nextSync: (given?: CallOptions, index?: unknown) => {
        checkStanding(standing);
        readCall(name, [], given, index);
        if (this.#isClosed) throw closedError();
        let code = this.#made.pop() ?? null;
        while (code === null) code = this.#form(this.#positions.runAtOnce() ?? this.#positions.runSync());
        return code;
      },
      prefetch: (count, given) => checked((call) => this.#prefetch(count, call), given),
      ready: (given) => checked((call) => this.ready(call), given),
      parse: (text) => {
        checkStanding(standing);
        const definition = this.cache.known(() => ["length", "alphabet", "prefix", "check", "groups"]);
        return spell(definition, readDigits(definition, text));
      },
    };
  }

  async ready(call?: Call): Promise<void> {
    await this.#positions.ready(call);
  }

  status(): Status {
    const [{ inHand, ...condition }, room] = [this.#positions.condition(), this.#positions.roomLeft()];
    if (this.#isClosed) return { state: "closed", inHand: 0 };
    const { definition } = this.cache;
    const figures = definition && room !== undefined && figuresOf(room, definition, this.#guard.share);
    return { ...condition, inHand: inHand + this.#made.length, ...figures };
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#calls.settled(this.#context);
    this.#made.length = 0;
    await this.#positions.close();
  }

  /** The cipher is slow, so each slice is made when it is asked for. Skipped codes are made up for at the end. */
  async draw(count: number, _: Particulars, call?: Call): Promise<Batch> {
    const buffer = new BlockBuffer();
    for (const block of await this.#run(() => this.#positions.cut(count, call))) buffer.add(block);
    return async (limit) => {
      const codes = buffer.take(Math.min(limit, buffer.inHand), this.#form).filter((code) => code !== null);
      return codes.length > 0 ? codes : this.#run(() => this.#take(limit, call));
    };
  }

  #run<Result>(job: () => Promise<Result>): Promise<Result> {
    return this.#isClosed ? Promise.reject(closedError()) : this.#calls.add(job());
  }

  async #next(call: Call | undefined): Promise<string> {
    let code = this.#made.pop() ?? null;
    while (code === null) code = await this.#positions.next(this.#form, call);
    return code;
  }

  async #take(count: number, call: Call | undefined): Promise<string[]> {
    checkCount(count);
    const codes = this.#made.splice(-count);
    try {
      await this.#fill(codes, count, call);
    } catch (error) {
      // So the last codes of all are not lost to a call that asks for too many.
      for (const code of codes) this.#made.push(code);
      throw error;
    }
    return codes;
  }

  async #prefetch(count: number, call: Call): Promise<void> {
    checkCount(count);
    await this.#fill(this.#made, count, call);
  }

  async #fill(codes: string[], count: number, call: Call | undefined): Promise<void> {
    while (codes.length < count) {
      // One position in so many gives a site a code. What that leaves over is kept for the next call.
      const [missing, parts] = [count - codes.length, this.#guard.share?.modulus ?? 1];
      const spare = Math.min(missing * parts, MAX_AT_ONCE, Number(this.#positions.roomLeft() ?? 0));
      const made = await this.#positions.take(Math.max(missing, spare), this.#form, call);
      for (const code of made) if (code !== null) (codes.length < count ? codes : this.#made).push(code);
    }
  }

  /** A code's definition never grows, so its settings last. A site has every position, and skips the others' texts. */
  async #loadSettings(): Promise<CountSettings> {
    const { cache } = this;
    const definition = await cache.current();
    const load = (): Promise<Cipher> => loadCipher(definition);
    this.#cipher ??= await this.#context.scheduler.fence(load);
    const bounds = boundsOf(definition);
    this.#settings ??= {
      bounds,
      order: "blocks",
      blockLimit: Math.min(Number((bounds.max + 1n) / BLOCK_SHARE), this.#context.blockLimit),
      source: new RecordSource(this.#guard, recordKey(cache.name, definition), undefined, (whole) => whole),
    };
    return this.#settings;
  }
}

/** They count what is reserved, so the true chance of a guess is at most this. */
export function figuresOf(
  positions: bigint,
  definition: CodeDefinition,
  share: Share | undefined,
): Pick<Status, "roomLeft" | "percentFull" | "guessHitsOneIn"> {
  const all = boundsOf(definition).max + 1n;
  // Each old key's share of all codes is skipped.
  const room = (definition.oldKeys ?? []).reduce(
    (left, { next }) => (left * roomFrom(BigInt(next), boundsOf(definition))) / all,
    positions,
  );
  const reserved = all - room;
  const { alphabet, prefix, groups } = definition;
  const skipsLeadingZeros = !prefix && !groups && /^\d*0\d*$/.test(alphabet);
  return {
    roomLeft: String(ownPart(skipsLeadingZeros ? room - room / BigInt(alphabet.length) : room, share)),
    percentFull: Number(((100 * Number(reserved)) / Number(all)).toPrecision(3)),
    ...(reserved > 0n && { guessHitsOneIn: String(all / reserved) }),
  };
}

export function runningOutOfCodes(room: bigint, { max }: Bounds, share: Share | undefined): string | undefined {
  return room * 10n > max ? undefined : `has ${ownPart(room, share)} codes left to reserve. ${LONGER}`;
}

function ownPart(positions: bigint, share: Share | undefined): bigint {
  return positions / BigInt(share?.modulus ?? 1);
}
