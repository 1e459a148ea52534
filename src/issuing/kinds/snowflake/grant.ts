// Windows for clients in other processes. Nothing is kept between two requests, so any server can answer.
import { HapaxError } from "../../../errors.js";
import { encodeExtras, encodeWorker, fieldValue, layoutName, tickAt } from "../../../formats/layout.js";
import { invalidOption } from "../../../options.js";
import { Guard } from "../../../records/guard.js";
import { keys } from "../../../records/record.js";
import { isOwn } from "../../../records/share.js";
import { closedError } from "../../../waiting/failures.js";
import { Claim } from "./claim.js";
import { readClientClock } from "./client-clock.js";
import { layoutOf, parseWorkers, type SnowflakeDefinition } from "./definition.js";
import type { SnowflakeIssuer } from "./issuer.js";
import type { FieldValues } from "./per-call.js";
import { freeWorkers, ownWorkers, parseWorkerRecord, type Search } from "./workers.js";

export interface WindowRequest {
  holder: string;
  /** One left out is the issuer's own. */
  fields?: FieldValues | undefined;
  /** The last tick that the client has used. */
  aboveTick?: number | undefined;
  /** The window that the client has. It only picks the worker. */
  extend?: { base: string; lastTick: number } | undefined;
  /** May throw, before a free worker is looked for among so many. It may be called more than once. */
  beforeTake?(workers: number): void;
  signal?: AbortSignal;
}

/** Its IDs are `base + tick * tickStep + i * step`, for each of its ticks and each `i` below `perTick`. */
export interface GrantedWindow {
  base: string;
  tickStep: string;
  step: string;
  perTick: number;
  tickMs: number;
  nowTick: number;
  firstTick: number;
  lastTick: number;
  spareTicks: number;
}

const MAX_BITS = 63;

/** A new window, which is the client's alone even if the reply is lost. Nobody gives it back. */
export async function grantWindow(issuer: SnowflakeIssuer, request: WindowRequest): Promise<GrantedWindow> {
  if (issuer.isClosed) throw closedError();
  const attempt = (): Promise<GrantedWindow | HapaxError | undefined> =>
    tryToGrant(issuer, request).catch((error) => {
      // The client does this waiting. Here it would outlast the request, and the client would never learn why.
      if (error?.code === "NO_FREE_WORKER" || error?.code === "RESERVATION_SPENT") return error as HapaxError;
      throw error;
    });
  const outcome = await issuer.context.records.run(attempt, request.signal);
  if (outcome instanceof HapaxError) throw outcome;
  return outcome;
}

async function tryToGrant(issuer: SnowflakeIssuer, request: WindowRequest): Promise<GrantedWindow | undefined> {
  const { cache, context, tuning } = issuer;
  const { floor = -1 } = (await cache.load()).data;
  const definition = cache.definition as SnowflakeDefinition;
  const layout = layoutOf(definition);
  if (layout.bits > MAX_BITS || layout.preset === "uniqueid" || definition.perCall) {
    const reason = definition.perCall ? "it has perCall" : `the layout ${layoutName(layout)} has ${layout.bits} bits`;
    const rule = `A window needs at most ${MAX_BITS} bits and no perCall`;
    throw invalidOption("The name", cache.name, `${reason}. ${rule}, so ask for these IDs by request.`);
  }
  const [first, last] = parseWorkers(definition.workers);
  const among = { first, last, extraBits: encodeExtras(layout, { ...tuning.fields, ...request.fields }) };
  const reach = {
    ...(await readClientClock(issuer)),
    layout,
    ahead: Math.ceil(tuning.aheadMs / layout.tickMs),
    spare: Math.ceil(tuning.spareMs / layout.tickMs),
    lastTick: () => request.aboveTick ?? -1,
    isForClient: true,
  };
  const environment = { ...context.environment, holder: () => request.holder };
  const claim = new Claim(new Guard(cache), { ...context, environment }, searchFor(request));
  const window = await claim.take(reach, among, Number(floor));
  return (
    window && {
      base: String(window.workerBits),
      tickStep: String(1n << BigInt(layout.time.shift)),
      step: String(1n << BigInt(layout.sequence.shift)),
      perTick: 2 ** layout.sequence.bits,
      tickMs: layout.tickMs,
      nowTick: tickAt(layout, reach.nowMs),
      firstTick: window.start,
      lastTick: Math.min(window.ceiling, layout.maxTick),
      spareTicks: reach.spare,
    }
  );
}

/** The worker of `extend` first, if it is one that could be taken and nobody has moved its ceiling. */
function searchFor({ extend, beforeTake }: WindowRequest): Search {
  return async function* (name, context, { layout, among, share, now }) {
    const admit = (): void => beforeTake?.(ownWorkers(among, share).count);
    const worker = layout.worker ? Number(fieldValue(layout.worker, BigInt(extend?.base ?? 0))) : 0;
    const workerBits = encodeWorker(layout, worker, among.extraBits);
    if (extend?.base === String(workerBits) && worker >= among.first && worker <= among.last && isOwn(worker, share)) {
      const found = await context.records.read(keys.worker(name, workerBits), parseWorkerRecord);
      if (found?.data.ceiling === BigInt(extend.lastTick)) {
        if (extend.lastTick < now) admit();
        yield { worker, workerBits, found };
      }
    }
    admit();
    yield* freeWorkers(name, context, { layout, among, share, now });
  };
}
