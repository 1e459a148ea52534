/// <reference lib="esnext.disposable" preserve="true" />
import { instanceFor } from "./instances.js";
import { type CallOptions, type IdTypes, readCall } from "./kinds/calls.js";
import type { CodeOptions } from "./kinds/code/definition.js";
import type { Code } from "./kinds/code/issuer.js";
import type { NumberAs } from "./kinds/counting/common.js";
import { type GeneratorKind, KIND_OPTIONS } from "./kinds/issuers.js";
import type { SequenceOptions } from "./kinds/sequence/definition.js";
import type { ScopedSequence, Sequence } from "./kinds/sequence/generator.js";
import type { SerialOptions } from "./kinds/serial/definition.js";
import type { ScopedSerial, Serial } from "./kinds/serial/issuer.js";
import type { Snowflake, SnowflakeAs, SnowflakeOptions } from "./kinds/snowflake/generator.js";
import type { VersionsOptions } from "./kinds/versions/definition.js";
import type { Versions } from "./kinds/versions/issuer.js";
import type { GeneratorStatus, HapaxOptions, Registry } from "./registry.js";

export type AnyGenerator = Snowflake | Sequence | Serial | Versions | Code;

/** Generators on one store. Declaring one does no I/O, and a name that is declared twice shares one state. */
export interface Hapax extends AsyncDisposable {
  /**
   * IDs that rise with time, for primary keys. One is enough for all your tables.
   * @example const ids = hapax.snowflake("app"); await ids.next(); // "262364012345675776"
   */
  snowflake<As extends SnowflakeAs = "string">(name: string, options?: SnowflakeOptions<As>): Snowflake<IdTypes[As]>;
  /**
   * Small numbers that count up.
   * @example const orderNo = hapax.sequence("orders", { start: 1000 }); await orderNo.next(); // "1000"
   */
  sequence<As extends NumberAs = "string", Scoped extends boolean = boolean>(
    name: string,
    options?: SequenceOptions<As> & { scoped?: Scoped },
  ): [Scoped] extends [true] ? ScopedSequence<IdTypes[As]> : Sequence<IdTypes[As]>;
  /**
   * Numbers for people, from a pattern.
   * @example hapax.serial("tickets", { pattern: "ORD-{yyyy}{MM}{dd}-{seq:6}{check}", timeZone: "Asia/Shanghai" });
   */
  serial<Scoped extends boolean = boolean>(
    name: string,
    options?: SerialOptions & { scoped?: Scoped },
  ): [Scoped] extends [true] ? ScopedSerial : Serial;
  /**
   * A rising number for each key.
   * @example await hapax.versions("inbox").next("user:42");
   */
  versions<As extends NumberAs = "string">(name: string, options?: VersionsOptions<As>): Versions<IdTypes[As]>;
  /**
   * Short texts that show no count, for bookings and vouchers.
   * @example const bookings = hapax.code("bookings", { length: 6 }); await bookings.next(); // "7KQ2XM"
   */
  code(name: string, options?: CodeOptions): Code;
  /**
   * A generator by its stored definition. Its `kind` says which it is; the type parameter is not checked.
   * @example const orderNo = await hapax.open("orders");
   */
  open<Opened extends AnyGenerator = Snowflake | Sequence | Serial>(
    name: string,
    options?: CallOptions,
  ): Promise<Opened>;
  /** Resolves when every generator declared so far is ready. */
  ready(options?: CallOptions): Promise<void>;
  /** What each generator holds. It does no I/O. */
  status(): GeneratorStatus[];
  /** Finishes the calls already waiting, gives back what is unused, and closes the store. It is idempotent. */
  close(): Promise<void>;
}

/** Under a global symbol, so that the service finds it on an instance from either of the two builds. */
const REGISTRY = /* @__PURE__ */ Symbol.for("hapax-id.registry");

/**
 * Connects on first use. An idle Hapax never keeps a process alive.
 *
 * @example
 * const hapax = createHapax({ store: postgresStore("postgres://app@db.example.com/shop") });
 * const ids = hapax.snowflake("app");
 */
export function createHapax(options: HapaxOptions): Hapax {
  return instanceFor(options, hapaxOn);
}

export function hapaxOn(registry: Registry): Hapax {
  const declarers = (Object.keys(KIND_OPTIONS) as GeneratorKind[]).map((kind) => [
    kind,
    (name: string, options = {}) => registry.declare(kind, name, options),
  ]);
  const hapax: Hapax = {
    ...Object.fromEntries(declarers),
    async open(name, options) {
      const { cache } = await registry.open(name, readCall("open", [], options));
      return registry.declare(cache.kind, name, {});
    },
    ready: async (options) => registry.ready(readCall("ready", [], options)),
    status: () => registry.status(),
    close: () => registry.close(),
    // Compilers that lower `await using` fall back on the same registered symbol.
    [(Symbol.asyncDispose ?? Symbol.for("Symbol.asyncDispose")) as typeof Symbol.asyncDispose]: () => registry.close(),
  } as Hapax;
  return Object.defineProperty(hapax, REGISTRY, { value: registry });
}

export function registryOf(hapax: Hapax): Registry | undefined {
  return (Object(hapax) as Record<symbol, Registry | undefined>)[REGISTRY];
}
