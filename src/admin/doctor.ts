import { HapaxError } from "../errors.js";
import { kindNamed, type Registry } from "../issuing/index.js";
import { barrierOf } from "../records/barrier.js";
import { readClock } from "../records/clock.js";
import { keys } from "../records/record.js";
import { show, suggest } from "../text.js";
import { inspectSpace } from "./identity.js";
import { nameBatches } from "./names.js";
import { MAX_RIVALS_SHOWN, meetingOf, readSnowflakes, type Snowflake } from "./overlap.js";
import type { OnProgress } from "./seal.js";
import { scopesOf, storeStatus } from "./status.js";
import { mapInPages, Surveyor } from "./surveyor.js";
import { examineWitness } from "./witness.js";

export interface Check {
  check: "reachability" | "rights" | "durability" | "witness" | "seal" | "identity" | "clock" | "room" | "overlap";
  ok: boolean;
  /** Something that may be meant, and so is no finding. */
  note?: true;
  /** The name of a finding that can be acknowledged. */
  name?: string;
  /** It is a finding that `acknowledge` names, and so counts as passed. */
  acknowledged?: true;
  message: string;
  /** The engine's setting that a finding is about. */
  setting?: string;
  fix?: string;
}

export interface DoctorResult {
  /** Whether every check passed. */
  ok: boolean;
  /** Where the store is, without credentials, if it says. */
  store: string | undefined;
  checks: Check[];
}

const REFUSED_BY: Record<string, Check["check"]> = { STORE_DENIED: "rights", STORE_NOT_DURABLE: "durability" };
const MAX_FINDINGS_SHOWN = 100;
const IDENTITY_FIX = [
  "Stop all that issues, and run `hapax recover --margin N`, with --from if you have a snapshot.",
  "If nothing was lost, run `hapax recover --accept`. If it is meant to be a clone, add --clone.",
].join("\n");
const OVERLAP_FIX = [
  "Nothing, if their IDs never meet in one column. Otherwise use one name, or create each with `workers` of its own.",
  "With autoCreate: false, a mistyped name is an error and not a new generator.",
].join("\n");

export async function doctor(registry: Registry, onProgress?: OnProgress): Promise<DoctorResult> {
  const { acknowledged, store } = registry.records;
  const checks = (await examine(registry, onProgress)).map(
    (check): Check => (check.name && acknowledged.has(check.name) ? { ...check, ok: true, acknowledged: true } : check),
  );
  // A name can only be called idle if every check has run.
  if (checks.at(-1)?.check === "overlap") {
    for (const idle of acknowledged) {
      if (checks.some(({ name }) => name === idle)) continue;
      const hint = suggest(
        idle,
        checks.flatMap(({ name }) => name ?? []),
      );
      const message = `${show(idle)} is acknowledged, but the store has no such finding now.${hint}`;
      checks.push({ check: "durability", ok: true, note: true, message });
    }
  }
  return { ok: checks.every(({ ok }) => ok), store: store.location, checks };
}

/** A check that an earlier failure makes impossible is left out. */
async function examine(registry: Registry, onProgress: OnProgress | undefined): Promise<Check[]> {
  const { records } = registry;
  const refusal = await failureOf(registry.records.run(() => records.open().then(() => true)));
  if (refusal) {
    const check = (barrierOf(refusal) !== "tls" && REFUSED_BY[refusal.code]) || "reachability";
    return [{ check, ok: false, message: refusal.message }];
  }
  const durability = records.allFindings.map((finding): Check => ({ check: "durability", ok: false, ...finding }));
  const reach = await attempt("reachability", () => checkReach(registry));
  const { witness, sealed } = reach.every(({ ok }) => ok)
    ? await storeStatus(registry)
    : { witness: undefined, sealed: undefined };
  return [
    ...reach,
    ...(witness?.required && !witness.reached ? [] : await attempt("rights", () => checkRights(registry))),
    ...(witness ? await attempt("witness", () => checkWitness(registry)) : []),
    ...(sealed ? [{ check: "seal", ok: false, message: sealed } as const] : []),
    ...orFine(durability, "durability", "No setting was found that could lose a committed write."),
    ...(await attempt("identity", () => checkIdentity(registry))),
    ...(await attempt("clock", () => checkClock(registry))),
    ...(await attempt("room", () => checkRoom(registry, onProgress))),
    ...(await attempt("overlap", () => checkOverlap(registry))),
  ];
}

/** A bad URL or a missing driver is the user's to mend before anything can be examined. */
async function failureOf(promise: Promise<unknown>): Promise<HapaxError | undefined> {
  try {
    await promise;
    return undefined;
  } catch (error) {
    if (error instanceof HapaxError && error.code !== "INVALID_OPTION") return error;
    throw error;
  }
}

async function attempt(check: Check["check"], run: () => Promise<Check[]>): Promise<Check[]> {
  const results = run();
  const failure = await failureOf(results);
  return failure ? [{ check, ok: false, message: failure.message }] : results;
}

function orFine(findings: Check[], check: Check["check"], message: string): Check[] {
  return findings.length > 0 ? findings : [{ check, ok: true, message }];
}

async function checkReach(registry: Registry): Promise<Check[]> {
  const checks: Check[] = [];
  for (const client of registry.records.clients) {
    const startedAt = performance.now();
    await registry.records.run(() => client.read(keys.probe).then(() => true));
    const message = `The ${client.role} answers a read in ${(performance.now() - startedAt).toFixed(1)} ms.`;
    checks.push({ check: "reachability", ok: true, message });
  }
  return checks;
}

async function checkWitness(registry: Registry): Promise<Check[]> {
  const verdict = await examineWitness(registry);
  const { store, witness } = registry.records;
  const shared = serversIn(store.location).find((server) => serversIn(witness?.location).includes(server));
  const checks: Check[] = verdict ? [{ check: "witness", ...verdict }] : [];
  if (shared === undefined) return checks;
  const problem = `The witness is on the store's own server, ${shared}`;
  const message = `${problem}. If that fails over or is restored as a whole, both lose writes, and IDs can repeat.`;
  const fix = "Use a witness on another server: run `hapax witness remove`, and add the new one.";
  return [...checks, { check: "witness", ok: false, name: "witness:same-server", message, fix }];
}

/** The addresses in a location such as `postgres://a:5432,b:5432/shop, table hapax.records`. */
function serversIn(location = ""): string[] {
  const [, addresses] = /^[\w+]+:\/\/(.+?)(?:\/[^/]*)?, /.exec(location) ?? [];
  return (
    addresses?.split(",").map((each) => each.toLowerCase().replace(/^(127\.0\.0\.1|\[::1\]):/, "localhost:")) ?? []
  );
}

/** Two writes, so that a first run both inserts and updates. */
async function checkRights(registry: Registry): Promise<Check[]> {
  const { records } = registry;
  const touch = async (): Promise<unknown> => records.swap(keys.probe, await records.read(keys.probe, Object), {});
  await registry.records.run(touch);
  await registry.records.run(touch);
  return orFine([], "rights", "Records can be read and written.");
}

async function checkClock(registry: Registry): Promise<Check[]> {
  const { offsetMs } = await registry.records.run(() => readClock(registry.records));
  if (offsetMs === 0) return orFine([], "clock", "This machine's clock is within 2 s of the store's.");
  const message = `This machine's clock is ${Math.abs(offsetMs)} ms ${offsetMs > 0 ? "behind" : "ahead of"} the store's.`;
  return [
    {
      check: "clock",
      ok: false,
      name: "clock",
      message,
      fix: "Run NTP on both. Until then, snowflakes go by the store's.",
    },
  ];
}

async function checkIdentity(registry: Registry): Promise<Check[]> {
  const { own, doubt } = await inspectSpace(registry.records);
  if (!own?.doubt && own?.identity === undefined) return [];
  if (!own.doubt) return orFine([], "identity", "The store shows no sign of a restore, a failover or a clone.");
  const problem = "The store has been restored from a backup, failed over or cloned (store-changed).";
  if (!doubt) {
    const message = `${problem} Its witness makes up for any writes that it lost.`;
    const fix = "Run `hapax witness sync`.";
    return [{ check: "identity", ok: true, note: true, message, fix }];
  }
  const message = `${problem} If it has lost writes, IDs can repeat.`;
  return [{ check: "identity", ok: false, message, fix: IDENTITY_FIX }];
}

async function checkRoom(registry: Registry, onProgress: OnProgress | undefined): Promise<Check[]> {
  const surveyor = new Surveyor(registry);
  const look = async (name: string): Promise<Check[]> => {
    const { definition, ...figures } = await surveyor.survey(name);
    // Of the scoped kinds only a sequence warns of its end, and a serial may have many more counts to read.
    const hasScopes = definition.kind === "sequence" && definition.scoped;
    const { warning } = hasScopes ? await scopesOf(registry, surveyor, name) : figures;
    const warnings = [warning ?? [], kindNamed(definition.kind).findings?.(definition, figures) ?? []];
    return warnings
      .flat()
      .map((warning) => ({ check: "room", ok: false, name: `room:${name}`, message: `${name} ${warning}` }));
  };
  const findings: Check[] = [];
  let [names, more] = [0, 0];
  for await (const batch of nameBatches(registry)) {
    for await (const page of mapInPages(batch, (name) => attempt("room", () => look(name)))) {
      findings.push(...page.flat());
      more += findings.splice(MAX_FINDINGS_SHOWN).length;
      names += page.length;
      onProgress?.(names);
    }
  }
  if (more > 0) findings.push({ check: "room", ok: false, message: `And ${more} more. \`hapax status\` shows all.` });
  return orFine(findings, "room", `No generator is running out (${names} in the store).`);
}

async function checkOverlap(registry: Registry): Promise<Check[]> {
  const snowflakes = await readSnowflakes(registry.records);
  const nowMs = Date.now();
  const yearOf = (unixMs: number): number => new Date(unixMs).getUTCFullYear();
  const named = new Set<Snowflake>();
  const notes: Check[] = [];
  for (const one of snowflakes) {
    if (named.has(one)) continue;
    let unlisted = one.alike ?? 0;
    const rivals = snowflakes.flatMap((other) => {
      const meetsAt = other === one ? undefined : meetingOf(one, other, nowMs);
      if (meetsAt === undefined) return [];
      named.add(other);
      unlisted += other.alike ?? 0;
      return yearOf(meetsAt) > yearOf(nowMs) ? `${other.name} (by ${yearOf(meetsAt)})` : other.name;
    });
    if (rivals.length === 0) continue;
    unlisted += Math.max(0, rivals.length - MAX_RIVALS_SHOWN);
    const more = unlisted > 0 ? ` and ${unlisted} more` : "";
    const message = `${one.name} can issue the same IDs as ${rivals.slice(0, MAX_RIVALS_SHOWN).join(", ")}${more}.`;
    notes.push({ check: "overlap", ok: true, note: true, message, fix: OVERLAP_FIX });
  }
  return orFine(notes, "overlap", "No two snowflakes can issue the same ID.");
}
