import { refuseOtherOptions } from "../formats/names.js";
import { statelessGenerator } from "../formats/table.js";
import type { Count } from "../issuing/index.js";
import {
  type AnyIssuer,
  type Batch,
  drain,
  FORMS,
  type Form,
  type GeneratorKind,
  kindNamed,
  type OptionSpec,
  type Particulars,
  particularsOf,
  Run,
} from "../issuing/index.js";
import { invalidOption } from "../options.js";
import type { Block } from "../records/block.js";
import { SLICE } from "./limits.js";
import { roundRobin } from "./round-robin.js";

/** Some of a batch: as text, or as numbers that are still to be written out. */
export type Slice = string[] | Block;

/** For so few, a string each is the quickest. */
const FEW = 32;

/** Batches take turns, so that a small request waits for one slice however many batches are under way. */
const nextTurn = roundRobin();

/** A generator or a stateless format, as every protocol issues from it. It counts what it issues. */
export class Served {
  readonly name: string;
  readonly kind: GeneratorKind | "format";
  /** A format has none. */
  readonly issuer: AnyIssuer | undefined;
  /** Whether one ID needs no particulars, and no escape in any reply. Of generators only digits are known to be so. */
  readonly givesPlainText: boolean;
  issued = 0;
  readonly #make: (() => string) | undefined;
  readonly #particulars: string[];
  #needs: readonly OptionSpec[] | undefined;

  constructor(name: string, issuer?: AnyIssuer) {
    this.name = name;
    this.kind = issuer?.cache.kind ?? "format";
    this.issuer = issuer;
    this.#make = issuer ? undefined : statelessGenerator(name);
    this.givesPlainText = this.#make !== undefined || issuer?.integers !== undefined;
    const options = issuer && kindNamed(issuer.cache.kind).options.filter(({ role }) => role === "call");
    this.#particulars = options?.map((option) => option.name) ?? ["prefix", "size"];
  }

  /** The particulars without which no call succeeds, once the definition is known. */
  get needs(): readonly OptionSpec[] {
    const definition = this.issuer?.cache.definition;
    this.#needs ??=
      definition && particularsOf(kindNamed(definition.kind).options, definition).filter((spec) => spec.isRequired);
    return this.#needs ?? [];
  }

  /** The next ID as text, if it can be had with no promise. Otherwise use `next`. */
  textAtOnce(): string | undefined {
    if (this.#make === undefined) return this.numberAtOnce(FORMS.string);
    const id = this.#make();
    this.issued++;
    return id;
  }

  /** The next ID if it is a whole number and can be had with no promise. Otherwise use `nextNumber`. */
  numberAtOnce<Id>(form: Form<Id>): Id | undefined {
    const run = this.issuer?.integers?.runAtOnce();
    if (run === undefined) return undefined;
    const id = form(run);
    this.issued++;
    return id;
  }

  async nextNumber<Id>(form: Form<Id>, signal: AbortSignal): Promise<Id> {
    const integers = this.issuer?.integers ?? this.#refuse("only a sequence or a snowflake gives integers");
    const id = await integers.next(form, { signal });
    this.issued++;
    return id;
  }

  async next(signal: AbortSignal): Promise<string> {
    return this.issuer?.integers ? this.nextNumber(FORMS.string, signal) : ((await this.take(1, signal))[0] as string);
  }

  /** In one go: for more than a slice, use `slices`. */
  async take(count: number, signal: AbortSignal, particulars: Particulars = {}): Promise<string[]> {
    const batch = await this.#draw(count, signal, particulars);
    const ids: string[] = [];
    while (ids.length < count) ids.push(...textsOf(await batch(count - ids.length)));
    this.issued += count;
    return ids;
  }

  /** A batch in slices, with a pause for other requests after each. */
  async *slices(count: number, signal: AbortSignal, particulars: Particulars): AsyncGenerator<Slice> {
    if (count <= FEW) return yield await this.take(count, signal, particulars);
    const batch = await this.#draw(count, signal, particulars);
    for (let done = 0, pausedAt = 0; done < count; ) {
      const slice = await batch(Math.min(SLICE, count - done));
      const length = Array.isArray(slice) ? slice.length : slice.count;
      this.issued += length;
      yield slice;
      done += length;
      if (done - pausedAt < SLICE || done === count) continue;
      pausedAt = done;
      await nextTurn();
      signal.throwIfAborted();
    }
  }

  /** `count` numbers of a sequence. They count as issued whether or not the reply arrives. */
  async blocks(count: number, signal: AbortSignal): Promise<Block[]> {
    const blocks = await this.#numbers("blocks").takeBlocks(count, { signal });
    this.issued += count;
    return blocks;
  }

  /** What is left of one block of a sequence, up to `limit` numbers. */
  async block(limit: number, signal: AbortSignal): Promise<Block> {
    const block = await this.#numbers("blocks").takeBlock(limit, { signal });
    this.issued += block.count;
    return block;
  }

  /** `count` consecutive numbers of a sequence, from one block. */
  async run(count: number, signal: AbortSignal): Promise<Block> {
    const block = await this.#numbers("consecutive numbers").takeRun(count, { signal });
    this.issued += count;
    return block;
  }

  #draw(count: number, signal: AbortSignal, particulars: Particulars): Batch | Promise<Batch> {
    refuseOtherOptions(this.name, particulars, this.#particulars);
    if (this.issuer) return this.issuer.draw(count, particulars, { signal });
    const make = statelessGenerator(this.name, particulars) as () => string;
    return (length) => Array.from({ length }, make);
  }

  #numbers(what: string): Count {
    return this.issuer?.count ?? this.#refuse(`only a sequence gives ${what}`);
  }

  #refuse(reason: string): never {
    if (this.needs.some((spec) => spec.name === "scope")) {
      throw invalidOption("The name", this.name, "it has a count for each scope, and this request cannot name one.");
    }
    throw invalidOption("The name", this.name, `${reason}. This one's kind is ${this.kind}: ask for its IDs as text.`);
  }
}

export function textsOf(slice: Slice): string[] {
  if (Array.isArray(slice)) return slice;
  const [run, ids] = [new Run(), []];
  run.reset(slice.first, slice.count, slice.step);
  drain(run, FORMS.string, ids, slice.count);
  return ids;
}
