// The one generator behind Leaf's snowflake route, Thrift and noeqd. Two generators could give the same ID.

import { readSnowflakes, type Snowflake, snowflakeOf } from "../../admin/overlap.js";
import { HapaxError } from "../../errors.js";
import type { Layout } from "../../formats/layout.js";
import { KINDS, layoutOf, type SnowflakeDefinition } from "../../issuing/index.js";
import { show } from "../../text.js";
import type { Settings } from "../config/schema.js";
import type { Served } from "../served.js";
import type { Service } from "../service.js";

const DEFAULT_NAME = "compat";
/** The old servers count their workers up from 0. */
const DEFAULT_OPTIONS = { layout: "leaf", workers: "768-1023" };
/** Their clients read a signed 64-bit integer. */
const MAX_BITS = 63;

export class SharedSnowflake {
  readonly name: string;
  /** Undefined until the store is known to have it. */
  served: Served | undefined;
  readonly #service: Service;
  /** Whether the operator chose it, and so its layout. */
  readonly #isChosen: boolean;
  #definition = KINDS.snowflake.rules.complete(DEFAULT_OPTIONS);
  #finding: Promise<Served> | undefined;

  constructor(service: Service, { compatGenerator, generators }: Pick<Settings, "compatGenerator" | "generators">) {
    this.name = compatGenerator ?? DEFAULT_NAME;
    this.#service = service;
    this.#isChosen = compatGenerator !== undefined || generators.has(this.name);
  }

  /** Creates it if this is its first use. */
  find(): Promise<Served> {
    this.#finding ??= this.#findOrCreate().catch((error) => {
      this.#finding = undefined;
      throw error;
    });
    return this.#finding;
  }

  /** The stored layout, or the one that it will be created with. */
  async layout(): Promise<Layout> {
    if (this.#service.phase === "starting") await this.#lookUp();
    return layoutOf(this.#definition);
  }

  /** Logs the workers that no old server may have. It throws if the generator cannot serve, and creates nothing. */
  async announce(): Promise<void> {
    await this.#lookUp();
    const { layout, epoch, workers } = this.#definition;
    const what = `The snowflakes of Leaf, Thrift and noeqd come from ${show(this.name)}, on workers ${workers}`;
    this.#service.log.info({ generator: this.name, layout, epoch, workers }, `${what}. No old server may use these.`);
    // One that was created for the same move is easily left beside the default.
    const own = snowflakeOf(this.name, this.#definition);
    const snowflakes = await readSnowflakes(this.#service.registry.records);
    for (const { name: other } of snowflakes.filter((each) => each.name !== this.name && overlaps(each, own))) {
      const problem = `${show(other)} has the layout of ${show(this.name)} and some of its workers, so both can give one ID`;
      const fix = `If their IDs will meet, give --compat-generator ${other}.`;
      if (!this.#isChosen)
        throw new HapaxError("INVALID_OPTION", `${problem}. ${fix} If not, give --compat-generator ${this.name}.`);
      this.#service.log.warn({ generator: this.name, other }, `${problem}. ${fix}`);
    }
  }

  async #findOrCreate(): Promise<Served> {
    // Creating it without a look would widen the workers of one that was created with fewer.
    while (!(await this.#lookUp())) await this.#service.registry.create("snowflake", this.name, DEFAULT_OPTIONS);
    return this.served as Served;
  }

  /** Gives false if it is still to be created. */
  async #lookUp(): Promise<boolean> {
    if (this.served) return true;
    const { directory } = this.#service;
    directory.forgetRefusal(this.name);
    const served = await directory.find(this.name).catch((error) => {
      if (Object(error).code !== "UNKNOWN_GENERATOR" || this.name !== DEFAULT_NAME) throw error;
    });
    if (!served) return false;
    this.#definition = this.#check(served);
    this.served = served;
    return true;
  }

  #check({ issuer, kind }: Served): SnowflakeDefinition {
    const definition = issuer?.cache.definition;
    if (definition?.kind !== "snowflake") throw this.#unfit(`its kind is ${kind}, not snowflake`);
    const { bits, epochMs, tickMs, time } = layoutOf(definition);
    if (bits > MAX_BITS) throw this.#unfit(`its layout has ${bits} bits, and their IDs at most ${MAX_BITS}`);
    const usual = layoutOf(DEFAULT_OPTIONS);
    const hasUsualTime = epochMs === usual.epochMs && tickMs === usual.tickMs && time.shift === usual.time.shift;
    if (!hasUsualTime && !this.#isChosen) throw this.#unfit("its epoch, tick or time field is not Twitter's");
    return definition;
  }

  #unfit(reason: string): HapaxError {
    const problem = `${show(this.name)} cannot give the snowflakes of Leaf, Thrift and noeqd: ${reason}`;
    return new HapaxError("DEFINITION_MISMATCH", `${problem}. Name the generator to use with --compat-generator.`);
  }
}

function overlaps({ layout, workers: [first, last] }: Snowflake, other: Snowflake): boolean {
  const isSameLayout = (["text", "epochMs", "tickMs"] as const).every((part) => layout[part] === other.layout[part]);
  return isSameLayout && first <= other.workers[1] && other.workers[0] <= last;
}
