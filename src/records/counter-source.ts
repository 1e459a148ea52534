import { HapaxError } from "../errors.js";
import { invalidOption } from "../options.js";
import { show } from "../text.js";
import { type Block, MAX_BLOCK } from "./block.js";
import { type Ask, type BlockSource, type Bounds, type Reservation, roomFrom } from "./block-source.js";
import { type Counter, type CounterTraits, identityOf, namelessFindings } from "./counter.js";
import { type NamedFinding, nameFindings } from "./findings.js";
import type { Guard } from "./guard.js";
import type { Records } from "./records.js";
import type { Share } from "./share.js";

const opened = /* @__PURE__ */ new WeakSet<Counter>();

/** On a serverless host it is closed again when the turn ends. It throws if the counter cannot keep the order. */
export async function openCounter(records: Records, counter: Counter, isStrict: boolean): Promise<CounterTraits> {
  records.runtime.scheduler.atEnd(() => {
    opened.delete(counter);
    return counter.close?.();
  });
  const traits = (await records.store.call(async (signal) => counter.open?.(signal))) ?? { findings: [] };
  opened.add(counter);
  if (isStrict && ((traits.stripes ?? 1) > 1 || traits.cached)) {
    const reason = traits.cached ? "a counter with CACHE above 1" : "stripes";
    throw invalidOption("order", "strict", `numbers from ${reason} need not rise. Use one uncached counter.`);
  }
  return traits;
}

/** Other programs use a counter too, so its numbers cannot keep to a share. */
export function checkMayUseCounter(share: Share | undefined): void {
  if (!share) return;
  const problem = "This store is one site of several, and a database's own counter cannot keep to its share";
  throw new HapaxError("INVALID_OPTION", `${problem}. Leave out the counter.`);
}

/** Reserves from a counter that other programs may also use, and trusts no block before it has checked it. */
export class CounterSource implements BlockSource {
  readonly findings: NamedFinding[];
  readonly #guard: Guard;
  readonly #counter: Counter;
  readonly #stripes: bigint;
  readonly #isCached: boolean;
  /** For each stripe, the highest value that has come from it. */
  readonly #highest = new Map<bigint, bigint>();
  #next: bigint | undefined;
  #fault: HapaxError | undefined;

  constructor(guard: Guard, counter: Counter, { findings, stripes = 1, cached = false }: CounterTraits) {
    const { records } = guard;
    this.findings = nameFindings([...findings, ...namelessFindings(counter)], "counter").filter(
      ({ name }) => !records.acknowledged.has(name),
    );
    this.#guard = guard;
    this.#counter = counter;
    this.#stripes = BigInt(stripes);
    this.#isCached = cached;
  }

  get isBroken(): boolean {
    return this.#fault !== undefined;
  }

  roomLeft(bounds: Bounds): bigint | undefined {
    return this.#next === undefined ? undefined : roomFrom(this.#next, bounds);
  }

  async reserve({ max }: Bounds, { wanted, needed }: Ask): Promise<Reservation> {
    if (this.#fault) throw this.#fault;
    if (this.#next !== undefined && this.#next > max && this.#stripes === 1n) return "run-out";
    const { records } = this.#guard;
    await this.#guard.checkCount();
    const { recoveredAtMs } = this.#guard;
    if (!opened.has(this.#counter)) await openCounter(records, this.#counter, false);
    const reserved = await records.store.call((signal) => this.#counter.reserve(Math.max(wanted, needed), signal));
    // Its grants move no record, so nothing but this stops them after a seal or a detachment.
    await this.#guard.confirmCount();
    checkMayUseCounter(records.space.share);
    if (this.#guard.recoveredAtMs !== recoveredAtMs) return "lost-race";
    if (!Array.isArray(reserved) || reserved.length === 0) throw this.#stop("gave no block");
    const fresh = reserved.flatMap((block) => this.#freshPart(block) ?? []);
    const allowed = fresh
      .map((block) => ({ ...block, count: Math.min(block.count, Number(roomFrom(block.first, { ...block, max }))) }))
      .filter((block) => block.count > 0);
    if (fresh.length === 0) return "lost-race";
    return allowed.length > 0 ? allowed : "run-out";
  }

  #freshPart({ first, count, step }: Block): Block | undefined {
    const isWhole = typeof first === "bigint" && typeof step === "bigint" && Number.isSafeInteger(count);
    if (!isWhole || first < 0n || step < 1n || count < 1 || (count > 1 && step % this.#stripes !== 0n)) {
      throw this.#stop(`gave a block with first ${show(first)}, count ${show(count)} and step ${show(step)}`);
    }
    const stripe = first % this.#stripes;
    const highest = this.#highest.get(stripe) ?? -1n;
    if (first <= highest && !this.#isCached) throw this.#stop(`gave ${first} after it had given ${highest}`);
    const skipped = Number(roomFrom(first, { step, max: highest }));
    if (skipped >= count) return undefined;
    const last = first + BigInt(count - 1) * step;
    this.#highest.set(stripe, last);
    this.#next = last + 1n;
    return { first: first + BigInt(skipped) * step, count: Math.min(count - skipped, MAX_BLOCK), step };
  }

  #stop(problem: string): HapaxError {
    const fix = "Move it past every number that was issued, and then restart this process.";
    this.#fault = new HapaxError("STORE_CORRUPT", `The counter ${show(identityOf(this.#counter))} ${problem}. ${fix}`);
    return this.#fault;
  }
}
