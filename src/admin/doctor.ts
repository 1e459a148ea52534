import { HapaxError } from "../errors.js";
import { kindNamed } from "../issuing/index.js";
import { barrierOf } from "../records/barrier.js";
import { readClock } from "../records/clock.js";
import { keys } from "../records/record.js";
import type { Records } from "../records/records.js";
import { describeShare, type Share } from "../records/share.js";
import { show, suggest } from "../text.js";
import { nameBatches } from "./names.js";
import { MAX_RIVALS_SHOWN, meetingOf, readSnowflakes, type Snowflake } from "./overlap.js";
import { comparePeers } from "./peers.js";
import { describeSafety, noteSafety, type StoreSafety, sharedServerOf } from "./safety.js";
import type { OnProgress } from "./seal.js";
import { spaceOf } from "./space.js";
import { type StoreStatus, scopesOf, storeStatus } from "./status.js";
import { mapInPages, Surveyor } from "./surveyor.js";
import { compareCopies } from "./witness.js";

export interface Check {
  check:
    | "reachability"
    | "rights"
    | "durability"
    | "witness"
    | "seal"
    | "sites"
    | "identity"
    | "clock"
    | "room"
    | "overlap";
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
const OVERLAP_FIX = [
  "Nothing, if their IDs never meet in one column. Otherwise use one name, or create each with `workers` of its own.",
  "With autoCreate: false, a mistyped name is an error and not a new generator.",
].join("\n");

export async function doctor(
  records: Records,
  onProgress?: OnProgress,
  peers: readonly Records[] = [],
): Promise<DoctorResult> {
  const { acknowledged, store } = records;
  const checks = (await examine(records, peers, onProgress)).map(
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
async function examine(
  records: Records,
  peers: readonly Records[],
  onProgress: OnProgress | undefined,
): Promise<Check[]> {
  const refused = await attempt("reachability", () => records.run(() => records.open().then(() => [])));
  if (refused.length > 0) return refused;
  const durability = records.allFindings.map((finding): Check => ({ check: "durability", ok: false, ...finding }));
  const reach = await attempt("reachability", () => checkReach(records));
  const { witness, sealed, share }: Partial<StoreStatus> = reach.every(({ ok }) => ok)
    ? await storeStatus(records)
    : {};
  const safety = async (): Promise<StoreSafety> => describeSafety(await records.run(() => noteSafety(records)));
  return [
    ...reach,
    ...(witness?.required && !witness.reached ? [] : await attempt("rights", () => checkRights(records))),
    ...(witness ? await attempt("witness", async () => checkWitness(records, await safety())) : []),
    ...(sealed ? [{ check: "seal", ok: false, message: sealed } as const] : []),
    ...(await attempt("sites", () => checkSites(records, share, peers))),
    ...orFine(durability, "durability", "No setting was found that could lose a committed write."),
    ...(await attempt("identity", async () => checkIdentity(records, await safety()))),
    ...(await attempt("clock", () => checkClock(records))),
    ...(await attempt("room", () => checkRoom(records, onProgress))),
    ...(await attempt("overlap", () => checkOverlap(records))),
  ];
}

async function attempt(check: Check["check"], run: () => Promise<Check[]>): Promise<Check[]> {
  try {
    return await run();
  } catch (error) {
    // A bad URL or a missing driver is the user's to mend before anything can be examined.
    if (!(error instanceof HapaxError) || error.code === "INVALID_OPTION") throw error;
    const refusedBy = check === "reachability" && barrierOf(error) !== "tls" && REFUSED_BY[error.code];
    return [{ check: refusedBy || check, ok: false, message: error.message }];
  }
}

function orFine(findings: Check[], check: Check["check"], message: string): Check[] {
  return findings.length > 0 ? findings : [{ check, ok: true, message }];
}

async function checkReach(records: Records): Promise<Check[]> {
  const checks: Check[] = [];
  for (const client of records.clients) {
    const startedAt = performance.now();
    await records.run(() => client.read(keys.probe).then(() => true));
    const message = `The ${client.role} answers a read in ${(performance.now() - startedAt).toFixed(1)} ms.`;
    checks.push({ check: "reachability", ok: true, message });
  }
  return checks;
}

async function checkWitness(records: Records, { witness: state, witnessAdvice = "" }: StoreSafety): Promise<Check[]> {
  const gap = state === "in-force" ? await compareCopies(records) : undefined;
  const checks: Check[] = [
    gap
      ? { check: "witness", ok: false, message: gap, fix: "Run `hapax witness sync`." }
      : { check: "witness", ok: state === "in-force", message: witnessAdvice },
  ];
  const shared = sharedServerOf(records);
  return shared ? [...checks, { check: "witness", ok: false, ...shared }] : checks;
}

async function checkSites(records: Records, share: Share | undefined, peers: readonly Records[]): Promise<Check[]> {
  if (peers.length === 0) {
    const message = share && `This site's share is ${describeShare(share)}. Give the others as peers, to compare them.`;
    return message ? orFine([], "sites", message) : [];
  }
  const reads = await Promise.all(peers.map((peer) => attempt("sites", () => spaceOf(peer).then(() => []))));
  const unreached = reads.flat().map((check) => ({ ...check, message: `A peer cannot be read. ${check.message}` }));
  if (unreached.length > 0) return unreached;
  const findings = (await comparePeers([records, ...peers])).map(
    (each): Check => ({ check: "sites", ok: false, ...each }),
  );
  const fine = `The ${peers.length + 1} sites are of one family, their shares are apart, and their definitions alike.`;
  return orFine(findings, "sites", fine);
}

/** Two writes, so that a first run both inserts and updates. */
async function checkRights(records: Records): Promise<Check[]> {
  const touch = async (): Promise<unknown> => records.swap(keys.probe, await records.read(keys.probe, Object), {});
  await records.run(touch);
  await records.run(touch);
  return orFine([], "rights", "Records can be read and written.");
}

async function checkClock(records: Records): Promise<Check[]> {
  const { offsetMs } = await records.run(() => readClock(records));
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

async function checkIdentity(records: Records, { inDoubt, advice }: StoreSafety): Promise<Check[]> {
  if (advice) return [{ check: "identity", ok: !inDoubt, ...(!inDoubt && { note: true }), message: advice }];
  const { identity } = await records.run(async () => ({ identity: await records.store.identity() }));
  return identity === undefined
    ? []
    : orFine([], "identity", "The store shows no sign of a restore, a failover or a clone.");
}

async function checkRoom(records: Records, onProgress: OnProgress | undefined): Promise<Check[]> {
  const surveyor = new Surveyor(records);
  const look = async (name: string): Promise<Check[]> => {
    const { definition, ...figures } = await surveyor.survey(name);
    const kind = kindNamed(definition.kind);
    const hasScopes = definition.kind === "sequence" && definition.scoped;
    const { warning = await kind.examine?.(records, name, definition) } = hasScopes
      ? await scopesOf(records, surveyor, name)
      : figures;
    const warnings = [warning ?? [], kind.findings?.(definition, figures) ?? []];
    return warnings
      .flat()
      .map((warning) => ({ check: "room", ok: false, name: `room:${name}`, message: `${name} ${warning}` }));
  };
  const findings: Check[] = [];
  let [names, more] = [0, 0];
  for await (const batch of nameBatches(records)) {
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

async function checkOverlap(records: Records): Promise<Check[]> {
  const snowflakes = await readSnowflakes(records);
  const nowMs = Date.now();
  const yearOf = (unixMs: number): number => new Date(unixMs).getUTCFullYear();
  const named = new Set<Snowflake>();
  const notes: Check[] = [];
  for (const one of snowflakes) {
    if (named.has(one)) continue;
    const rivals = snowflakes.flatMap((other) => {
      const meetsAt = other === one ? undefined : meetingOf(one, other, nowMs);
      if (meetsAt === undefined) return [];
      named.add(other);
      return yearOf(meetsAt) > yearOf(nowMs) ? `${other.name} (by ${yearOf(meetsAt)})` : other.name;
    });
    if (rivals.length === 0) continue;
    const more = rivals.length > MAX_RIVALS_SHOWN ? " and more" : "";
    const message = `${one.name} can issue the same IDs as ${rivals.slice(0, MAX_RIVALS_SHOWN).join(", ")}${more}.`;
    notes.push({ check: "overlap", ok: true, note: true, message, fix: OVERLAP_FIX });
  }
  return orFine(notes, "overlap", "No two snowflakes can issue the same ID.");
}
