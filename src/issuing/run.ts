import { HapaxError } from "../errors.js";
import type { Block } from "../records/block.js";

const ZERO = 48;
const NINE = 57;
/** Up to here, adding the step to a digit stays within small integers. */
const MAX_DIGIT_STEP = 1e9;

/**
 * Numbers in equal steps, handed out in order: a block of a sequence, or the IDs of one tick. This is the hot path,
 * so it counts in plain numbers and touches a bigint only when one is asked for. Callers check `left` first.
 */
export class Run {
  used = 0;
  count = 0;
  /** Added to each number as it is handed out: a snowflake's fields for one call. A safe integer. */
  offset = 0;
  #first = 0n;
  #step = 1n;
  #firstNumber = 0;
  #stepNumber = 1;
  /** The character codes of the number at `#digitsAt`. Adding to them is about twice as fast as BigInt's toString. */
  #digits: number[] = [];
  #digitsAt = -2;
  #digitsOffset = 0;

  get left(): number {
    return this.count - this.used;
  }

  reset(first: bigint, count: number, step: bigint): void {
    this.used = 0;
    this.count = count;
    this.#first = first;
    this.#step = step;
    this.#firstNumber = Number(first);
    this.#stepNumber = Number(step);
    this.#digitsAt = -2;
  }

  clear(): void {
    this.used = this.count;
  }

  get step(): bigint {
    return this.#step;
  }

  nextBigInt(): bigint {
    const value = this.#first + BigInt(this.used++) * this.#step;
    return this.offset === 0 ? value : value + BigInt(this.offset);
  }

  /** Up to `limit` numbers at once. */
  cut(limit: number): Block {
    const block = { count: Math.min(limit, this.left), first: this.nextBigInt(), step: this.#step };
    this.used += block.count - 1;
    return block;
  }

  nextNumber(): number {
    const value = this.#firstNumber + this.used * this.#stepNumber + this.offset;
    if (value > Number.MAX_SAFE_INTEGER) throw this.#pastSafeNumbers();
    this.used++;
    return value;
  }

  nextDecimal(): string {
    if (this.#digitsAt !== this.used - 1 || !this.#addStep()) return this.#startDigits();
    this.#digitsAt = this.used++;
    return String.fromCharCode.apply(null, this.#digits);
  }

  /** Gives false if the sum needs another count of digits. A change of offset may make it a subtraction. */
  #addStep(): boolean {
    const digits = this.#digits;
    const change = this.offset - this.#digitsOffset + this.#stepNumber;
    if (change > MAX_DIGIT_STEP || change < -MAX_DIGIT_STEP) return false;
    this.#digitsOffset = this.offset;
    for (let place = digits.length - 1, carry = change | 0; place >= 0; place--) {
      const sum = (digits[place] as number) + carry;
      if (sum <= NINE && sum >= ZERO) {
        digits[place] = sum;
        return place > 0 || sum > ZERO;
      }
      carry = ((sum < ZERO ? sum - NINE : sum - ZERO) / 10) | 0;
      digits[place] = sum - carry * 10;
    }
    return false;
  }

  #startDigits(): string {
    const index = this.used;
    const text = this.nextBigInt().toString();
    this.#digitsAt = -2;
    // At low traffic a tick has one ID, and its digits would never be added to.
    if (index > 0 && this.#stepNumber <= MAX_DIGIT_STEP) {
      this.#digits = [];
      for (let place = 0; place < text.length; place++) this.#digits.push(text.charCodeAt(place));
      this.#digitsAt = index;
      this.#digitsOffset = this.offset;
    }
    return text;
  }

  #pastSafeNumbers(): HapaxError {
    const value = this.#first + BigInt(this.used) * this.#step;
    const fix = 'Use as: "bigint", or decimal strings.';
    return new HapaxError("EXHAUSTED", `The next ID is ${value}, and numbers are exact only up to 2^53 - 1. ${fix}`);
  }
}

/** Takes the next ID from a run, in the type that the caller asked for. */
export type Form<Id> = (run: Run) => Id;

export const FORMS = {
  string: (run: Run): string => run.nextDecimal(),
  bigint: (run: Run): bigint => run.nextBigInt(),
  number: (run: Run): number => run.nextNumber(),
};

/** Moves as many IDs as the run has, and `ids` still lacks of `count`. */
export function drain<Id>(run: Run, form: Form<Id>, ids: Id[], count: number): void {
  for (let left = Math.min(run.left, count - ids.length); left > 0; left--) ids.push(form(run));
}
