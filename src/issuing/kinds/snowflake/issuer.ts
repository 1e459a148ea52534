import { encodeExtras } from "../../../formats/layout.js";
import { invalidOption } from "../../../options.js";
import type { Block } from "../../../records/block.js";
import { readClock } from "../../../records/clock.js";
import { mismatch } from "../../../records/definition.js";
import { DefinitionCache } from "../../../records/definition-cache.js";
import { readShare } from "../../../records/read-share.js";
import { MAX_MODULUS } from "../../../records/share.js";
import { show } from "../../../text.js";
import { closedError } from "../../../waiting/failures.js";
import { Pending } from "../../../waiting/pending.js";
import type { Call } from "../../../waiting/queue.js";
import type { Run } from "../../run.js";
import type { Context } from "../context.js";
import type { Batch, Issuer, Status } from "../kind.js";
import { backfill } from "./backfill.js";
import {
  checkLikelyEpoch,
  declareSnowflake,
  layoutOf,
  parseWorkers,
  type SnowflakeDefinition,
  snowflakeRules,
} from "./definition.js";
import type { Dispenser } from "./dispenser.js";
import {
  formOf,
  type Shape,
  type Shared,
  type Snowflake,
  type SnowflakeOptions,
  snowflakeGenerator,
} from "./generator.js";
import { checkLifetime, holdsTime } from "./lifetime.js";
import { type FieldValues, fixedFields, offsetsFor } from "./per-call.js";
import { type Tuning, Windows } from "./windows.js";
import { checkHasOwnWorker } from "./workers.js";

/** A named snowflake: its declarations, and the windows that they share. */
export class SnowflakeIssuer implements Issuer<SnowflakeDefinition> {
  readonly cache: DefinitionCache<SnowflakeDefinition>;
  readonly context: Context;
  readonly #windows: Windows;
  readonly #shared: Shared;
  readonly #backfills = new Pending();
  isClosed = false;
  /** As they were declared, until the definition has accepted them. */
  #fields: Tuning["fields"];

  constructor(name: string, context: Context) {
    this.context = context;
    this.cache = new DefinitionCache(name, snowflakeRules, context.records, context.creation);
    this.#windows = new Windows(this.cache, context);
    this.#shared = {
      name,
      dispenser: this.#windows.dispenser,
      shape: () => this.shape(),
      backfill: (job) =>
        this.isClosed ? Promise.reject(closedError()) : this.#backfills.add(backfill(this.cache, context, job)),
    };
  }

  get tuning(): Tuning {
    return this.#windows.tuning;
  }

  get integers(): Dispenser | undefined {
    return this.cache.definition?.perCall ? undefined : this.#windows.dispenser;
  }

  declare(options: SnowflakeOptions): Snowflake<unknown> {
    const { layout, epoch, tickMs, workers, perCall, as, fields, ...tuning } = options;
    const declared = declareSnowflake({ layout, epoch, tickMs, workers, perCall });
    const fits = (definition: Partial<SnowflakeDefinition>): void => {
      const layout = layoutOf(definition);
      formOf(layout, as);
      encodeExtras(layout, fields);
      const fixed = definition.perCall?.find((field) => fields?.[field] !== undefined);
      if (fixed)
        throw invalidOption(`The field ${fixed}`, fields?.[fixed], "it is in perCall, so give it with each call.");
    };
    if (declared.layout !== undefined) fits(declared);
    if (fields) this.#checkSameFields(fields);
    const own = fields && { fields: { ...fields } };
    const standing = this.cache.declare({
      declared,
      others: [as, tuning, Object.entries(fields ?? {}).map(String)],
      fits,
      checkNew: (definition) => this.#checkNew(declared, definition),
      accept: () => {
        const { maxLagMs } = Object.assign(this.#windows.tuning, tuning, own);
        if (this.#windows.dispenser.ticker) this.#windows.dispenser.ticker.maxLagMs = maxLagMs;
      },
    });
    this.#fields = own?.fields ?? this.#fields;
    return snowflakeGenerator(this.#shared, as, standing);
  }

  /** As far as it is known without waiting for the store. */
  shape(): Shape {
    const layout =
      this.#windows.dispenser.ticker?.layout ?? layoutOf(this.cache.known(() => ["layout", "epoch", "tickMs"]));
    return { layout, extraBits: encodeExtras(layout, this.#fieldsSoFar()), perCall: this.cache.definition?.perCall };
  }

  ready(call?: Call): Promise<void> {
    return this.#windows.dispenser.ready(call);
  }

  status(): Status {
    const status = this.#windows.status();
    if (status.worker === undefined) return status;
    const { layout, extraBits, perCall } = this.shape();
    return layout.extras.length > 0 ? { ...status, fields: fixedFields(layout, extraBits, perCall) } : status;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all([this.#windows.close(), this.#backfills.settled(this.context)]);
  }

  canIssueAlone(): boolean {
    const { inHand, lagMs = 0 } = this.status();
    return inHand > 0 && lagMs <= this.#windows.tuning.maxLagMs;
  }

  async draw(_count: number, { fields }: { fields?: FieldValues }, call?: Call): Promise<Batch> {
    const { layout, perCall } = this.shape();
    const offset = offsetsFor(this.cache.name, layout, perCall)(fields);
    const cut = (run: Run, limit: number): Block => {
      run.offset = offset;
      return run.cut(limit);
    };
    return (limit) => this.#windows.dispenser.next((run) => cut(run, limit), call);
  }

  #fieldsSoFar(): Tuning["fields"] {
    return this.cache.definition ? this.#windows.tuning.fields : this.#fields;
  }

  async #checkNew(declared: Partial<SnowflakeDefinition>, definition: SnowflakeDefinition): Promise<void> {
    checkLikelyEpoch(declared.epoch);
    const [layout, [first, last]] = [layoutOf(definition), parseWorkers(definition.workers)];
    // Every share has some of so many workers.
    if (last - first + 1 < MAX_MODULUS)
      checkHasOwnWorker(this.cache.name, { first, last }, await readShare(this.context.records));
    // Before the layout is blamed, the store is asked whether the local clock is wrong.
    if (!holdsTime(layout, this.context.environment.now()))
      checkLifetime(layout, (await readClock(this.context.records)).nowMs);
  }

  /** One name on one instance holds one worker, and so one value of each extra field. */
  #checkSameFields(fields: NonNullable<Tuning["fields"]>): void {
    const { name, definition } = this.cache;
    const held = this.#fieldsSoFar();
    if (definition) encodeExtras(layoutOf(definition), fields);
    else if (!held) return;
    for (const field of Object.keys({ ...held, ...fields })) {
      const [old, given] = [held?.[field] ?? 0, fields[field] ?? 0];
      if (String(old) !== String(given)) throw mismatch(name, `field ${field} is ${show(old)}, not ${show(given)}`);
    }
  }
}
