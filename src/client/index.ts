/// <reference lib="esnext.disposable" preserve="true" />

import { HapaxError } from "../errors.js";
import { createReporter } from "../events.js";
import {
  type CallOptions,
  type Count,
  checkCount,
  type GeneratorKind,
  type Hapax,
  type IdTypes,
  isPassedOn,
  KIND_OPTIONS,
  type NumberAs,
  numberForm,
  type OptionSpec,
  readCall,
  type Sequence,
  type Snowflake,
  type SnowflakeOptions,
  sequenceGenerator,
  type Versions,
} from "../issuing/index.js";
import { checkOptionNames, checkTypes, invalidOption, toChoice, toInteger } from "../options.js";
import { checkName } from "../records/names.js";
import { show } from "../text.js";
import { backgroundScheduler } from "../waiting/background.js";
import { isWorkerd, systemEnvironment } from "../waiting/environment.js";
import { closedError } from "../waiting/failures.js";
import { PerCallScheduler } from "../waiting/per-call.js";
import { runtimeOn } from "../waiting/runtime.js";
import { Semaphore } from "../waiting/semaphore.js";
import { Batcher } from "./batcher.js";
import { remoteCount } from "./blocks.js";
import { CLIENT_OPTIONS, type ClientOptions, checkToken, toServerUrls } from "./options.js";
import { type Fetch, Servers } from "./servers.js";
import { type LocalGenerator, RemoteWindows } from "./windows.js";

export type { ClientOptions };

/** For one name. Each key or set of parts needs a request of its own, and `fetch` would open a connection for every one. */
const REQUESTS_AT_ONCE = 128;

interface AsOption<As> {
  /** Default: decimal strings. A number above 2^53 - 1 is refused. */
  as?: As;
}

type Given = AsOption<NumberAs> & Pick<SnowflakeOptions, "fields"> & { local?: boolean };

/** A snowflake or a sequence on the servers. Its functions are bound. */
export type RemoteGenerator<Id = string> = Pick<Sequence<Id>, "name" | "next" | "take">;

/** @example await client.serial("products").next({ parts: { brand: "AB" } }); // "AB-000001" */
type TextGenerators = {
  [Kind in Exclude<GeneratorKind, "snowflake" | "sequence" | "versions">]: (
    name: string,
  ) => Pick<ReturnType<Hapax[Kind]>, "name" | "next" | "take">;
};

/** The generators that the servers' store already has, by name. Naming one does no I/O. */
export interface Client extends AsyncDisposable, TextGenerators {
  /**
   * With `local`, it takes windows and issues from them, also while no server answers.
   * @example await client.snowflake("app", { local: true }).next(); // "262364012345675776"
   */
  snowflake<As extends NumberAs = "string">(
    name: string,
    options: AsOption<As> & { local: true; fields?: SnowflakeOptions["fields"] },
  ): LocalGenerator<IdTypes[As]>;
  snowflake<As extends NumberAs = "string">(
    name: string,
    options?: AsOption<As> & { local?: boolean },
  ): Pick<Snowflake<IdTypes[As]>, "name" | "next" | "take">;
  /**
   * With `local`, it takes blocks and issues from them, also while no server answers.
   * @example const orderNo = client.sequence("orders", { local: true }); await orderNo.next(); // "1000"
   */
  sequence<As extends NumberAs = "string">(
    name: string,
    options: AsOption<As> & { local: true },
  ): Sequence<IdTypes[As]>;
  sequence<As extends NumberAs = "string">(
    name: string,
    options?: AsOption<As> & { local?: boolean },
  ): RemoteGenerator<IdTypes[As]>;
  /** @example await client.versions("inbox").next("user:42"); */
  versions<As extends NumberAs = "string">(
    name: string,
    options?: AsOption<As>,
  ): Pick<Versions<IdTypes[As]>, "name" | "next" | "take">;
  /** Finishes the calls already waiting. It is idempotent, and an idle client keeps no process alive without it. */
  close(): Promise<void>;
}

/**
 * A client of `hapax serve`, for any runtime that has `fetch`. A retry may leave a gap, never a duplicate.
 *
 * @example
 * const client = createClient({ urls: ["http://ids-1:4272", "http://ids-2:4272"], token: process.env.IDS_TOKEN });
 * await client.snowflake("snowflake").take(100);
 */
export function createClient(options: ClientOptions): Client {
  checkOptionNames("createClient", options, CLIENT_OPTIONS);
  const { token, onEvent, serverless = isWorkerd(), fetch: send = globalThis.fetch } = options;
  checkToken(token);
  if (typeof send !== "function") throw invalidOption("fetch", send, "give a function.");
  checkTypes("function", { onEvent });
  checkTypes("boolean", { serverless });
  const timeoutMs = toInteger("timeoutMs", options.timeoutMs ?? 5000, 1, 3_600_000);
  const scheduler = serverless ? new PerCallScheduler(systemEnvironment) : backgroundScheduler(systemEnvironment);
  const runtime = runtimeOn(scheduler, timeoutMs, createReporter(onEvent));
  const headers = { ...(token && { authorization: `Bearer ${token}` }), ...(serverless && { connection: "close" }) };
  // A browser's own fetch refuses to be called as a method of anything else.
  const unbound: Fetch = (url, init) => (options.fetch ?? globalThis.fetch)(url, init);
  const servers = new Servers(toServerUrls(options.urls), headers, unbound, runtime);
  const batchers = new Map<string, Batcher>();
  const semaphores = new Map<string, Semaphore>();
  const locals = new Map<string, Count>();
  const windows = new Map<string, RemoteWindows>();
  let closing: Promise<void> | undefined;

  /** A batcher lasts only while it has calls, so memory does not grow with keys. */
  async function take(name: string, count: number, body: object | undefined, call: CallOptions): Promise<string[]> {
    checkCount(count);
    if (closing) throw closedError();
    const json = body && JSON.stringify(body, (_, value) => (typeof value === "bigint" ? String(value) : value));
    const key = `${name} ${json}`;
    const semaphore = semaphores.get(name) ?? new Semaphore(REQUESTS_AT_ONCE);
    const batcher = batchers.get(key) ?? new Batcher(name, json, servers, { ...runtime, semaphore });
    semaphores.set(name, semaphore);
    batchers.set(key, batcher);
    try {
      return await batcher.take(count, call);
    } finally {
      if (batcher.isIdle && batchers.get(key) === batcher) batchers.delete(key);
    }
  }

  function remote(name: string, specs: readonly OptionSpec[], as: NumberAs | undefined): object {
    const convert = converter(as);
    const particulars = specs.filter(({ role }) => role === "call");
    const leading = particulars.find(({ isArgument }) => isArgument)?.name;
    const own = particulars.filter(({ isArgument }) => !isArgument).map((spec) => spec.name);
    const many = async (first: unknown, count: number, given?: CallOptions, index?: unknown): Promise<unknown[]> => {
      if (leading && typeof first !== "string") throw invalidOption(`The ${leading}`, first, "give text.");
      const call: CallOptions & Record<string, unknown> = readCall(name, own, given, index);
      // Whether a row's scope and time are meant depends on the definition, which a client does not have.
      const meant = given && isPassedOn(given, index) ? own.filter((option) => !/^(scope|time)$/.test(option)) : own;
      const body = meant.filter((option) => (call[option] ?? null) !== null).map((option) => [option, call[option]]);
      if (leading) body.push([leading, first]);
      return (await take(name, count, body.length > 0 ? Object.fromEntries(body) : undefined, call)).map(convert);
    };
    const one = async (first: unknown, given?: CallOptions, index?: unknown): Promise<unknown> =>
      (await many(first, 1, given, index))[0];
    if (leading) return { name, next: one, take: many };
    return { name, next: one.bind(undefined, undefined), take: many.bind(undefined, undefined) };
  }

  function local(name: string, as: NumberAs | undefined): Sequence<never> {
    if (closing) throw closedError();
    const blocks = locals.get(name) ?? remoteCount(name, servers, runtime);
    locals.set(name, blocks);
    return sequenceGenerator(name, blocks, numberForm<never>(as));
  }

  function localSnowflake(name: string, { as, fields }: Given): LocalGenerator<never> {
    if (closing) throw closedError();
    if (fields !== undefined && Object(fields) !== fields) throw invalidOption("fields", fields, "give an object.");
    const pairs = Object.entries(fields ?? {}).map(([field, value]) => [field, String(value)]);
    const key = JSON.stringify([name, pairs.sort()]);
    const held = windows.get(key) ?? new RemoteWindows(name, Object.fromEntries(pairs), servers, runtime);
    windows.set(key, held);
    return held.generator(numberForm<never>(as));
  }

  function close(): Promise<void> {
    closing ??= (async () => {
      await Promise.all([...batchers.values(), ...locals.values(), ...windows.values()].map((each) => each.close()));
      servers.close();
    })();
    return closing;
  }

  const declarers = Object.entries(KIND_OPTIONS).map(([kind, specs]) => {
    const known = specs.filter(({ role }) => role === "form").map((spec) => spec.name);
    if (kind === "sequence" || kind === "snowflake") known.push("local");
    const declare = (name: string, given: Given = {}): object => {
      checkName(name);
      const hasWindows = kind === "snowflake" && given?.local;
      checkOptionNames("A client's generator", given, hasWindows ? [...known, "fields"] : known);
      checkTypes("boolean", { local: given.local });
      if (hasWindows) return localSnowflake(name, given);
      return given.local ? local(name, given.as) : remote(name, specs, given.as);
    };
    return [kind, declare];
  });

  return {
    ...Object.fromEntries(declarers),
    close,
    [(Symbol.asyncDispose ?? Symbol.for("Symbol.asyncDispose")) as typeof Symbol.asyncDispose]: close,
  } as Client;
}

function converter(as: NumberAs = "string"): (id: string) => never {
  if (toChoice("as", as, ["string", "bigint", "number"]) === "string") return (id) => id as never;
  return (id) => {
    if (!/^\d+$/.test(id)) throw invalidOption("as", as, `the ID ${show(id)} is not a whole number. Leave it out.`);
    if (as === "bigint") return BigInt(id) as never;
    if (Number.isSafeInteger(Number(id))) return Number(id) as never;
    const fix = 'Use as: "bigint", or decimal strings.';
    throw new HapaxError("EXHAUSTED", `The ID is ${id}, and numbers are exact only up to 2^53 - 1. ${fix}`);
  };
}
