import { messageOf, printable } from "../../text.js";
import type { Risk } from "../shared/durability.js";
import { type Endpoint, formatEndpoint } from "../shared/url.js";

const SETTING = "unsafe-no-fsync";
const METRIC = "etcd_disk_wal_fsync_duration_seconds_count";
/** A member syncs a few times while it creates its log, whatever the setting. */
const MORE_THAN_AT_START = 10;

export interface Member {
  endpoint: Endpoint;
  metrics(): Promise<string>;
  /** Puts an entry in the log, and changes no record. */
  write(): Promise<unknown>;
}

/** The file grows with every renewal until it is compacted, so half leaves time to act. */
const QUOTA_SHARE = 0.5;

export const MAKE_ROOM =
  "Run etcdctl compact REVISION (etcdctl endpoint status -w json shows it), etcdctl defrag --cluster and " +
  "etcdctl alarm disarm. Then turn on compaction, as with --auto-compaction-retention=1h.";

function figureIn(metrics: string, name: string): number {
  return Number(new RegExp(`^${name} (\\S+)$`, "m").exec(metrics)?.[1]);
}

export async function memberFindings(member: Member): Promise<Risk[]> {
  const metrics = await member.metrics();
  const fsync = await checkFsync(member, metrics).catch((error) => [unreadable(member.endpoint, error)]);
  return [...fsync, ...checkQuota(member, metrics)];
}

function checkQuota({ endpoint }: Member, metrics: string): Risk[] {
  const share =
    figureIn(metrics, "etcd_mvcc_db_total_size_in_bytes") / figureIn(metrics, "etcd_server_quota_backend_bytes");
  if (!(share >= QUOTA_SHARE)) return [];
  const message = `etcd at ${formatEndpoint(endpoint)} has used ${Math.floor(share * 100)}% of its quota, and takes no writes once that is full.`;
  return [{ name: "etcd-quota", setting: "quota-backend-bytes", message, fix: MAKE_ROOM }];
}

/** etcd does not show its settings, but it counts how often it has synced its log. */
async function checkFsync(member: Member, metrics: string): Promise<Risk[]> {
  const before = figureIn(metrics, METRIC);
  if (Number.isNaN(before)) throw new Error(`/metrics does not give ${METRIC}`);
  if (before >= MORE_THAN_AT_START) return [];
  // A follower may answer a write before it has synced that entry, but not before it has synced the one before.
  await member.write();
  await member.write();
  if (figureIn(await member.metrics(), METRIC) > before) return [];
  const message = `etcd at ${formatEndpoint(member.endpoint)} does not sync its log, so a power cut can lose writes.`;
  return [{ name: "etcd-fsync", setting: SETTING, message, fix: `Start it without --${SETTING}.`, refused: true }];
}

export function unreadable(endpoint: Endpoint, error: unknown): Risk {
  return {
    name: "etcd-fsync-unknown",
    setting: SETTING,
    message: `Whether etcd at ${formatEndpoint(endpoint)} syncs its log could not be read: ${printable(messageOf(error))}.`,
    fix: `Let this client reach its /metrics, or see for yourself that it runs without --${SETTING}.`,
  };
}
