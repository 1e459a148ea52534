import { HapaxError } from "../../../errors.js";
import type { Context } from "../../../records/context.js";
import { checkStanding } from "../../../records/declarations.js";
import { Pin } from "../../../records/definition-cache.js";
import { RecordSource } from "../../../records/record-source.js";
import type { Bounds } from "../../../records/source.js";
import { show } from "../../../text.js";
import { closedError } from "../../../waiting/failures.js";
import { Pending } from "../../../waiting/pending.js";
import type { Call } from "../../../waiting/queue.js";
import type { Form } from "../../run.js";
import { type CallOptions, checkCount, readCall } from "../calls.js";
import { Lookout } from "../counting/lookout.js";
import { Numbers, type Plan } from "../counting/numbers.js";
import { Stock } from "../counting/stock.js";
import { Guess } from "../guess.js";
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
const LONGER = "Move to a new name with a greater length or another prefix, whose codes cannot equal these.";

/** A sequence of positions, each put through the cipher. */
export class CodeIssuer implements Issuer<CodeDefinition> {
  readonly pin: Pin<CodeDefinition>;
  readonly #context: Context;
  readonly #guess: Guess<CodeDefinition>;
  readonly #positions: Numbers;
  #plan: Plan | undefined;
  #cipher: Cipher | undefined;
  /** What `prefetch` has made. How many positions give that many codes is known only by making them. */
  readonly #made: string[] = [];
  /** A call that meets a skipped code asks again, so the positions must stay open until it has ended. */
  readonly #calls = new Pending();
  #isClosed = false;
  /** Null stands for a code that is skipped. */
  readonly #form: Form<string | null> = (run) => (this.#cipher as Cipher).codeAt(run.nextBigInt()) ?? null;

  constructor(name: string, context: Context) {
    this.#context = context;
    this.pin = new Pin(name, codeRules, context);
    const describe = ({ length, alphabet, prefix, check }: CodeDefinition): string =>
      `${length} of ${show(alphabet)}, the prefix ${show(prefix)} and ${check ? "a" : "no"} check`;
    this.#guess = new Guess(this.pin, codeRules, context, "length", describe);
    this.#positions = new Numbers(name, context, {
      plan: () => this.#planned(),
      exhausted: () => new HapaxError("EXHAUSTED", `${show(name)} has too few codes left. ${LONGER}`),
      runningOut: runningOutOfCodes,
      lookout: new Lookout(this.pin, context),
    });
  }

  declare(options: CodeOptions): Code {
    const { name } = this.pin;
    const standing = this.pin.declare({ declared: declareCode(options) });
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
        const { definition } = this.#guess;
        return spell(definition, readDigits(definition, text));
      },
    };
  }

  ready(call?: Call): Promise<void> {
    return this.#positions.ready(call);
  }

  status(): Status {
    const [{ inHand, ...condition }, room] = [this.#positions.condition(), this.#positions.roomLeft()];
    if (this.#isClosed) return { state: "closed", inHand: 0 };
    const figures = this.#plan && room !== undefined && figuresOf(room, this.#plan.bounds);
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
    const stock = new Stock();
    for (const block of await this.#run(() => this.#positions.cut(count, call))) stock.add(block);
    return async (limit) => {
      const codes = stock.take(Math.min(limit, stock.inHand), this.#form).filter((code) => code !== null);
      return codes.length > 0 ? codes : [await this.#run(() => this.#next(call))];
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

  async #take(count: number, call: Call): Promise<string[]> {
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

  async #fill(codes: string[], count: number, call: Call): Promise<void> {
    while (codes.length < count) {
      const made = await this.#positions.take(count - codes.length, this.#form, call);
      for (const code of made) if (code !== null) codes.push(code);
    }
  }

  /** A code's definition never grows, so one plan lasts. */
  async #planned(): Promise<Plan> {
    const { pin } = this;
    const definition = await pin.current();
    const load = (): Promise<Cipher> => loadCipher(definition);
    this.#cipher ??= await (this.#context.turns?.fence(load) ?? load());
    const bounds = boundsOf(definition);
    this.#plan ??= {
      bounds,
      order: "blocks",
      blockLimit: Math.min(Number((bounds.max + 1n) / BLOCK_SHARE), this.#context.blockLimit),
      source: new RecordSource(this.#context.records, recordKey(pin.name), {
        checkDefinition: () => pin.load(),
        confirm: () => pin.confirm(),
        onRewound: (message) => this.#positions.health.report("store-rewound", message),
      }),
    };
    return this.#plan;
  }
}

/** They count what is reserved, so the true chance of a guess is at most this. */
export function figuresOf(room: bigint, { max }: Bounds): Pick<Status, "roomLeft" | "percentFull" | "guessHitsOneIn"> {
  const [all, reserved] = [max + 1n, max + 1n - room];
  return {
    roomLeft: String(room),
    percentFull: Number(((100 * Number(reserved)) / Number(all)).toPrecision(3)),
    ...(reserved > 0n && { guessHitsOneIn: String(all / reserved) }),
  };
}

export function runningOutOfCodes(room: bigint, { max }: Bounds): string | undefined {
  return room * 10n > max ? undefined : `has ${room} codes left to reserve. ${LONGER}`;
}
