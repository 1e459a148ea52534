import { HapaxError } from "../../../errors.js";
import { invalidOption } from "../../../options.js";
import { checkStanding, type Standing } from "../../../records/declarations.js";
import { NEW_NAME_WARNING } from "../../../records/definition.js";
import { DefinitionCache } from "../../../records/definition-cache.js";
import { keys } from "../../../records/record.js";
import { show } from "../../../text.js";
import type { Call } from "../../../waiting/queue.js";
import { type CallOptions, readCall } from "../calls.js";
import type { Context } from "../context.js";
import { batchOf, numberForm } from "../counting/common.js";
import type { Count } from "../counting/count.js";
import { CountPool } from "../counting/pool.js";
import type { Batch, Issuer, Status } from "../kind.js";
import {
  MAX_KEY_LENGTH,
  MAX_VERSION,
  sectionOf,
  type VersionsDefinition,
  type VersionsOptions,
  versionsRules,
} from "./definition.js";

/** A rising number for each key. Versions have gaps, and those of different keys may be equal. */
export interface Versions<Id = string> {
  readonly kind: "versions";
  readonly name: string;
  /** Above every version that any process gave this key before the call began. A key has 1 to 1,024 characters. */
  readonly next: (key: string, options?: CallOptions) => Promise<Id>;
  readonly take: (key: string, count: number, options?: CallOptions) => Promise<Id[]>;
  readonly ready: (options?: CallOptions) => Promise<void>;
}

/** Each section is a strict sequence, so what rises for the section rises for each of its keys. */
export class VersionsIssuer implements Issuer<VersionsDefinition> {
  readonly cache: DefinitionCache<VersionsDefinition>;
  readonly #pool: CountPool<VersionsDefinition>;
  readonly #sections: Count[] = [];

  constructor(name: string, context: Context) {
    this.cache = new DefinitionCache(name, versionsRules, context.records, context.creation);
    this.#pool = new CountPool(this.cache, context, {
      settings: () => ({ bounds: { start: 1n, step: 1n, max: MAX_VERSION }, order: "strict", blockLimit: 0 }),
      exhausted: () => new HapaxError("EXHAUSTED", `${show(name)} has reached ${MAX_VERSION}. ${NEW_NAME_WARNING}.`),
    });
  }

  declare({ sections, as }: VersionsOptions): Versions<unknown> {
    const { name } = this.cache;
    const standing = this.cache.declare({ declared: { sections } });
    const form = numberForm(as);
    const begin = (given: CallOptions | undefined): Call | undefined => {
      checkStanding(standing);
      return given === undefined ? undefined : { signal: readCall(name, [], given).signal };
    };
    const next = (section: Count, call: Call | undefined): Promise<unknown> => section.next(form, call);
    return {
      kind: "versions",
      name,
      // Not async: so many calls share a reservation that promises are much of their cost.
      next: (key, given) => {
        try {
          return this.#withSection(key, begin(given), standing, next);
        } catch (error) {
          return Promise.reject(error);
        }
      },
      take: async (key, count, given) =>
        this.#withSection(key, begin(given), standing, (section, call) => section.take(count, form, call)),
      ready: async (given) => this.ready(begin(given)).then(() => checkStanding(standing)),
    };
  }

  ready(call?: Call): Promise<void> {
    return this.#pool.ready(call);
  }

  status(): Status {
    return this.#pool.condition();
  }

  close(): Promise<void> {
    return this.#pool.close();
  }

  async draw(count: number, { key }: { key?: unknown }, call?: Call): Promise<Batch> {
    return batchOf(await this.#withSection(key, call, {}, (section, rest) => section.cut(count, rest)));
  }

  #withSection<Result>(
    key: unknown,
    call: Call | undefined,
    standing: Standing,
    job: (section: Count, call: Call | undefined) => Promise<Result>,
  ): Promise<Result> {
    if (typeof key !== "string" || key.length === 0 || key.length > MAX_KEY_LENGTH) {
      throw invalidOption(["The key", "key"], key, `give text of 1 to ${MAX_KEY_LENGTH} characters.`);
    }
    return this.#pool.withDefinition(call, ({ sections }, rest) => {
      checkStanding(standing);
      const section = sectionOf(key, sections);
      this.#sections[section] ??= this.#pool.keep(keys.section(this.cache.name, section));
      return job(this.#sections[section], rest);
    });
  }
}
