import { HapaxError } from "../errors.js";
import { invalidOption } from "../options.js";
import { messageOf } from "../text.js";
import { type Cancel, type Environment, systemEnvironment } from "../waiting/environment.js";
import { mayLift } from "./barrier.js";
import type { Block } from "./block.js";
import { type Counter, type CounterTraits, namelessFindings } from "./counter.js";
import type { Finding } from "./store.js";

/** How long a stripe may be silent before the next is asked as well. Its answer still counts if it comes first. */
const PATIENCE_MS = 500;

/**
 * Several counters on several servers as one, which goes on while any of them is up. Of N counters the first owns the
 * numbers 1, 1 + N, ..., the second 2, 2 + N, ..., as with MySQL's `auto_increment_offset`. Numbers stay unique across
 * a failover, but need not increase.
 *
 * @example
 * const counter = stripes([mysqlTicketCounter(oddUrl), mysqlTicketCounter(evenUrl)]);
 * const photoIds = hapax.sequence("photos", { counter });
 */
export function stripes(counters: readonly Counter[]): Counter {
  return stripesOn(systemEnvironment, counters);
}

export function stripesOn(environment: Environment, counters: readonly Counter[]): Counter {
  if (!Array.isArray(counters) || counters.length < 2 || counters.some((one) => typeof one?.reserve !== "function")) {
    throw invalidOption("The argument of stripes", counters, "give an array of two or more counters.");
  }
  const members = counters.map((counter, index) => new Member(counter, index + 1, counters.length));
  let current = 0;
  let ranOutOfTime = false;

  return {
    identity: `stripes [${members.map((member) => member.identity).join(", ")}]`,

    async open(signal) {
      // If the last try only ran out of time while it waited for a silent stripe, this one does not wait again.
      const waits = !(ranOutOfTime && members.some((member) => member.traits));
      ranOutOfTime = false;
      if (waits) {
        await openThoseInReach(environment, members, signal).catch((error) => {
          ranOutOfTime = signal.aborted;
          throw error;
        });
      }
      current = Math.max(
        0,
        members.findIndex((member) => member.traits),
      );
      return { findings: members.flatMap((member) => member.findings()), stripes: members.length };
    },

    reserve(count, signal) {
      const start = current;
      // If the caller's deadline passes first, its next call starts elsewhere.
      current = (start + 1) % members.length;
      const inTurn = [...members.slice(start), ...members.slice(0, start)];
      return withAttempts<Block[]>(signal, (attempts, resolve, reject) => {
        const failures: Failure[] = [];
        let asked = 0;
        const ask = (turn: number): void => {
          const member = inTurn[turn];
          if (!member || turn < asked || attempts.aborted) return;
          asked++;
          afterPatience(environment, attempts, () => ask(turn + 1));
          member.reserve(count, attempts).then(
            (blocks) => {
              if (!attempts.aborted) current = members.indexOf(member);
              resolve(blocks);
            },
            (error) => {
              if (canPassOver(error)) {
                if (failures.push({ member, error }) === members.length) reject(allFailed(failures));
                else ask(turn + 1);
                return;
              }
              if (!attempts.aborted) current = members.indexOf(member);
              reject(error);
            },
          );
        };
        ask(0);
      });
    },

    async close() {
      await Promise.all(members.map((member) => member.close()));
    },
  };
}

/** One counter, which is opened before its first use and held to its own numbers. */
class Member {
  readonly identity: string;
  readonly label: string;
  traits: CounterTraits | undefined;
  private highest: bigint | undefined;

  constructor(
    private readonly counter: Counter,
    private readonly position: number,
    private readonly total: number,
  ) {
    this.identity = counter.identity ?? "custom";
    this.label = `Stripe ${position} of ${total} (${this.identity})`;
  }

  async open(signal: AbortSignal): Promise<void> {
    const traits = (await this.counter.open?.(signal)) ?? { findings: [] };
    if ((traits.stripes ?? 1) > 1) {
      throw new HapaxError("INVALID_OPTION", `${this.label} has stripes of its own. List all counters in one array.`);
    }
    this.traits = traits;
  }

  findings(): Finding[] {
    const unchecked = {
      name: "stripe-unchecked",
      setting: "stripes",
      message: "It is down, read-only or has a fault of TLS, so its settings are checked before its first use.",
      fix: "Bring its server back.",
    };
    const findings = [...(this.traits?.findings ?? [unchecked]), ...namelessFindings(this.counter)];
    return findings.map((finding) => ({ ...finding, message: `${this.label}: ${finding.message}` }));
  }

  async reserve(count: number, signal: AbortSignal): Promise<Block[]> {
    if (!this.traits) await this.open(signal);
    for (;;) {
      signal.throwIfAborted();
      const blocks = await this.counter.reserve(count, signal);
      for (const block of blocks) this.check(block);
      if (!this.traits?.cached) return blocks;
      // A cache is skipped here, not by the sequence, which must go on judging the other stripes strictly.
      const rising = blocks.filter((block) => this.risesWith(block));
      if (rising.length > 0 || blocks.length === 0) return rising;
    }
  }

  async close(): Promise<void> {
    this.traits = undefined;
    await this.counter.close?.();
  }

  private risesWith({ first, count, step }: Block): boolean {
    if (this.highest !== undefined && first <= this.highest) return false;
    this.highest = first + BigInt(count - 1) * step;
    return true;
  }

  private check({ first, count, step }: Block): void {
    const { position, total } = this;
    if ((first - BigInt(position)) % BigInt(total) === 0n && (count === 1 || step % BigInt(total) === 0n)) return;
    throw new HapaxError(
      "STORE_CORRUPT",
      `${this.label} gave numbers from ${first} in steps of ${step}, but owns only ${position}, ${position + total}, ` +
        `${position + 2 * total}, ... Give it an increment of ${total} and an offset of ${position}, and since its ` +
        "other users may have had another stripe's numbers, move every stripe above the highest number handed out.",
    );
  }
}

interface Failure {
  member: Member;
  error: unknown;
}

/** Opens all at once. When one is open, the others have a little longer, and are otherwise left for their first use. */
function openThoseInReach(environment: Environment, members: Member[], signal: AbortSignal): Promise<void> {
  return withAttempts(signal, (attempts, resolve, reject) => {
    const failures: Failure[] = [];
    const opening = members.map((member) =>
      member.open(attempts).then(
        () => afterPatience(environment, attempts, resolve),
        (error) => (canPassOver(error) ? failures.push({ member, error }) : reject(error)),
      ),
    );
    Promise.all(opening).then(() => (failures.length === members.length ? reject(allFailed(failures)) : resolve()));
  });
}

/** A promise with a signal that ends the attempts still running when it settles, or when `signal` aborts. */
function withAttempts<Result>(
  signal: AbortSignal,
  run: (attempts: AbortSignal, resolve: (result: Result) => void, reject: (error: unknown) => void) => void,
): Promise<Result> {
  const attempts = new AbortController();
  return new Promise<Result>((resolve, reject) => {
    signal.throwIfAborted();
    signal.addEventListener("abort", () => reject(signal.reason), { signal: attempts.signal });
    run(attempts.signal, resolve, reject);
  }).finally(() => attempts.abort());
}

function afterPatience(environment: Environment, attempts: AbortSignal, then: () => void): void {
  if (attempts.aborted) return;
  const cancel: Cancel = environment.after(PATIENCE_MS, then, false);
  attempts.addEventListener("abort", cancel);
}

function isExhausted(error: unknown): boolean {
  return error instanceof HapaxError && error.code === "EXHAUSTED";
}

/** A stripe that is down, read-only or used up is passed over. One that is set up wrongly must not go unnoticed. */
function canPassOver(error: unknown): boolean {
  return !(error instanceof HapaxError) || error.retryable || isExhausted(error) || mayLift(error);
}

function allFailed(failures: Failure[]): HapaxError {
  const errors = failures.map(({ error }) => error);
  const code = errors.every(isExhausted) ? "EXHAUSTED" : errors.every(mayLift) ? "STORE_DENIED" : "STORE_UNAVAILABLE";
  const reasons = failures.map(({ member, error }) => `${member.label}: ${messageOf(error)}`);
  return new HapaxError(code, `No stripe can give numbers. ${reasons.join("; ")}`, { cause: errors[0] });
}
