// What /v1/generators says: the store's figures, which hold for all servers, apart from this server's own.
import { describeSafety, noteSafety, type StoreSafety } from "../admin/safety.js";
import { type StoreStatus, shownShare } from "../admin/status.js";
import type { HapaxError } from "../errors.js";
import {
  type AnyDefinition,
  type GeneratorStatus,
  listNames,
  type Registry,
  readEntry,
  type Survey,
  survey,
} from "../issuing/index.js";
import { isSame, withoutKey } from "../records/definition.js";
import { unknownGenerator } from "../records/definition-record.js";
import { BUILT_IN_NAMES } from "../records/names.js";
import { readShare } from "../records/read-share.js";
import { sealedError } from "../records/record.js";
import type { Records } from "../records/records.js";
import { asHapaxError } from "../waiting/failures.js";
import { retrying } from "../waiting/retry.js";
import { Semaphore } from "../waiting/semaphore.js";
import type { Directory } from "./directory.js";
import { describeFault } from "./faults.js";

/** Few, so that reservations do not queue behind a survey. */
const SURVEYS_AT_ONCE = 2;
const RETRY_MS = 500;

export interface Overview {
  name: string;
  definition: AnyDefinition | undefined;
  store?: Omit<Survey, "name" | "definition">;
  /** Why `store` is missing. */
  error?: ReturnType<typeof describeFault>;
  server: Omit<GeneratorStatus, "name" | "kind"> & { issued: number };
}

/** What holds for the whole store. */
export async function storeOverview(records: Records): Promise<StoreSafety & Pick<StoreStatus, "sealed" | "share">> {
  const view = await noteSafety(records);
  const { seal, share } = view.own ?? {};
  return {
    sealed: seal && sealedError(undefined, seal).message,
    share: share && shownShare(share),
    ...describeSafety(view),
  };
}

export async function surveyOne({ records }: Registry, name: string, scope?: string): Promise<Survey> {
  const entry = await readEntry(records, name);
  if (!entry) throw unknownGenerator(name);
  return survey(records, name, entry, { scope, share: await readShare(records) });
}

/** One unreadable record does not hide the other generators. */
export async function surveyAll(registry: Registry): Promise<Map<string, Survey | HapaxError>> {
  const names = [...new Set([...(await listNames(registry.records)), ...BUILT_IN_NAMES])];
  const runtime = { ...registry.runtime, semaphore: new Semaphore(SURVEYS_AT_ONCE) };
  const outage = new AbortController();
  const keepLasting = (cause: unknown): HapaxError => {
    const error = asHapaxError(cause);
    if (error.retryable) outage.abort(error);
    return error;
  };
  const entryFor = async (name: string): Promise<[string, Survey | HapaxError]> => [
    name,
    await retrying(runtime, () => surveyOne(registry, name).catch(keepLasting), outage.signal),
  ];
  return new Map(await Promise.all(names.map(entryFor)));
}

export function overviewOf(
  { registry, directory }: { registry: Registry; directory: Directory },
  name: string,
  found: Survey | HapaxError | undefined,
): Overview {
  const issuer = registry.issuers.get(name);
  const status = issuer?.status() ?? { state: "idle", inHand: 0 };
  const server = { ...status, issued: directory.known.get(name)?.issued ?? 0 } as Overview["server"];
  const known = issuer?.cache.definition && withoutKey(issuer.cache.definition);
  if (found === undefined || found instanceof Error) {
    return { name, definition: known, error: found && describeFault(found), server };
  }
  // One that could not start tries again only when it is asked, and its cause may have gone.
  if (status.state === "failed") issuer?.ready({ signal: AbortSignal.timeout(RETRY_MS) }).catch(() => {});
  const { name: _same, definition, ...store } = found;
  return { name, definition, store, server: upToDate(server, found, !isSame(known, definition)) };
}

/** A generator learns of its room when it reserves, and of a higher max some seconds late, so the store's figure is the later one. */
function upToDate(server: Overview["server"], { roomLeft, endsAt }: Survey, hasGrown: boolean): Overview["server"] {
  const { state, inHand } = server;
  if (roomLeft === "0") {
    return inHand === 0 && (state === "ready" || state === "idle") ? { ...server, state: "exhausted" } : server;
  }
  const hasRoomAgain = state === "exhausted" && endsAt === undefined && (roomLeft !== undefined || hasGrown);
  return hasRoomAgain ? { ...server, state: "ready", roomLeft, error: undefined } : server;
}
