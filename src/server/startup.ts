// The generators of the config file: declared before any port opens, and reserved before the server is ready.

import { HapaxError } from "../errors.js";
import type { Registry } from "../issuing/index.js";
import { describeFinding } from "../records/findings.js";
import { sealedError } from "../records/record.js";
import { readSpace } from "../records/space-record.js";
import { type CounterConfig, counterFromConfig } from "../stores/counters/from-config.js";
import { asHapaxError } from "../waiting/failures.js";
import { retrying } from "../waiting/retry.js";
import type { Config } from "./config/settings.js";
import { roundRobin } from "./round-robin.js";
import type { Service } from "./service.js";

/** A wait needs a deadline that a timer can hold. */
const WEEK_MS = 604_800_000;

/** Does no I/O. */
export async function declareGenerators(registry: Registry, { settings, placeOf, asWritten }: Config): Promise<void> {
  for (const [name, { kind, ...options }] of settings.generators) {
    try {
      const counter = options.counter && { counter: await counterFromConfig(options.counter as CounterConfig) };
      registry.declare(kind, name, { ...options, ...(counter as object) });
    } catch (error) {
      if (!(error instanceof HapaxError)) throw error;
      throw new HapaxError(error.code, `${placeOf(["generators", name])}: ${asWritten(error.message)}`);
    }
  }
}

/** Waits for the store for as long as it takes, and throws what waiting cannot mend. */
export async function prepare(service: Service, { settings, placeOf }: Config, signal: AbortSignal): Promise<void> {
  const { registry, directory, log } = service;
  await persist(service, signal, () => registry.records.open());
  // A store that has moved, or a witness that is wrong or missing, would fail every request.
  const { space, witness } = registry.records;
  await persist(service, signal, async () => {
    const own = await readSpace(registry.records.store);
    if (witness || own?.witness || own?.witnessOf !== undefined) await space.look();
    if (own?.seal) throw sealedError(undefined, own.seal);
  });
  // A generator reports these only on its first use, which may be long after anyone watches the log.
  for (const finding of registry.records.findings) {
    log.warn({ setting: finding.setting, finding: finding.name }, describeFinding(finding));
  }
  const reserve = async (name: string): Promise<void> => {
    const { issuer } = await directory.find(name);
    await issuer?.ready({ signal });
    await issuer?.reserveAhead?.({ signal });
  };
  const tryOnce = async (name: string): Promise<void> => {
    const error = await reserve(name).catch(asHapaxError);
    if (!error || signal.aborted) return;
    if (!error.retryable && !["EXHAUSTED", "SEALED", "STORE_CHANGED"].includes(error.code))
      throw new HapaxError(error.code, `${placeOf(["generators", name])}: ${error.message}`);
    // One generator that has nothing to give, or whose counter is away, must not keep the others from being served.
    void persist(service, signal, () => reserve(name)).catch(({ code, message }: HapaxError) => {
      if (code !== "CLOSED") log.error({ generator: name, code }, message);
    });
  };
  // Thousands that began at once would keep probes waiting.
  const nextTurn = roundRobin();
  await Promise.all([...settings.generators.keys()].map((name) => nextTurn().then(() => tryOnce(name))));
}

/** Resolves when the job is done or the signal aborts. */
export async function persist(service: Service, signal: AbortSignal, job: () => Promise<void>): Promise<void> {
  const { log, registry } = service;
  let told = "";
  const tell = (cause: unknown): never => {
    const { code, message, retryable } = asHapaxError(cause);
    if (retryable && message !== told && !signal.aborted) log.warn({ code }, `Not ready, and trying again. ${message}`);
    told = message;
    throw cause;
  };
  // With no semaphore, since the job takes its own places.
  const runtime = { ...registry.runtime, semaphore: undefined, timeoutMs: WEEK_MS };
  await retrying(runtime, () => job().then(() => true, tell), signal).catch((error) => {
    if (signal.aborted) return;
    if (!error.retryable) throw error;
    return persist(service, signal, job);
  });
}
