import { checkSetting, type Risk, riskName } from "../shared/durability.js";
import { ReadOnlyError } from "../shared/primary.js";
import { errorNumber, type Session } from "./session.js";

/** By their names in lower case, and as MariaDB has them. */
export type Settings = Map<string, string>;

const DAY_MS = 86_400_000;

/** MySQL and MariaDB differ in these names, and a server leaves out those that it does not have. */
const VARIABLES = `SHOW GLOBAL VARIABLES WHERE Variable_name LIKE 'rpl_semi_sync%' OR Variable_name IN
  ('innodb_flush_log_at_trx_commit', 'innodb_doublewrite', 'log_bin', 'sync_binlog', 'read_only', 'innodb_read_only',
  'wsrep_on', 'version', 'server_uuid', 'server_id', 'group_replication_group_name')`;
const STATUS = `SHOW GLOBAL STATUS WHERE Variable_name IN ('Innodb_redo_log_enabled', 'Slaves_connected',
  'Slaves_running', 'Rpl_semi_sync_master_status', 'Rpl_semi_sync_source_status')`;
const THREADS = `SELECT COUNT(*), SUM(PROCESSLIST_COMMAND LIKE 'Binlog Dump%'),
  SUM(NAME IN ('thread/sql/replica_io', 'thread/sql/slave_io')) FROM performance_schema.threads`;

/** A missing right, or a hosted engine that lacks the table or a column. */
const UNREADABLE = [1044, 1049, 1054, 1105, 1109, 1142, 1143, 1146, 1227, 1235];

const GALERA: Risk = {
  name: "mysql-galera",
  setting: "wsrep_on",
  message: "The server is a node of a Galera cluster, which can lose commits when nodes crash or the network splits.",
  fix: "Add a witness, or keep the records on another server.",
  refused: true,
};

/** Throws if the server is read-only: its reads may be stale, and an administrator's writes would still go through. */
export async function readSettings(session: Session): Promise<Settings> {
  const rows = [...(await session.select(VARIABLES)), ...(await session.select(STATUS))];
  const settings: Settings = new Map(rows.map(([name, value]) => [olderName(String(name)), String(value)]));
  // A reader of Aurora sets only the second.
  if (["read_only", "innodb_read_only"].some((name) => (settings.get(name) ?? "OFF") !== "OFF")) {
    throw new ReadOnlyError("It is read-only, as a replica is. Give the address of its primary, or writer.");
  }
  if (!settings.has("slaves_connected")) await countReplicationThreads(session, settings);
  // Otherwise a node answers before it has applied what another node committed.
  if (isGalera(settings)) await session.run("SET SESSION wsrep_sync_wait = 7");
  return settings;
}

export function isGalera(settings: Settings): boolean {
  return settings.get("wsrep_on") === "ON";
}

export function serverRisks(settings: Settings): Risk[] {
  return [...flushRisks(settings), ...(isGalera(settings) ? [GALERA] : []), ...replicationRisks(settings)];
}

function olderName(name: string): string {
  return name
    .toLowerCase()
    .replace("_source_", "_master_")
    .replace(/_replica$/, "_slave");
}

/** MySQL has no status variable for these. */
async function countReplicationThreads(session: Session, settings: Settings): Promise<void> {
  const isRefusal = (error: unknown): boolean => UNREADABLE.includes(errorNumber(error) ?? 0);
  const rows = await session.select(THREADS).catch((error) => (isRefusal(error) ? [] : Promise.reject(error)));
  const [all = "0", replicas, sources] = rows[0] ?? [];
  // The table is empty when performance_schema is off.
  if (all !== "0") settings.set("slaves_connected", replicas ?? "0").set("slaves_running", sources ?? "0");
}

function flushRisks(settings: Settings): Risk[] {
  const risks: Risk[] = [];
  function requireOne(setting: string, harm: string): void {
    const fix = `Set it to 1 in your provider's settings, or in the server's option file and with SET GLOBAL ${setting} = 1.`;
    const requirement = { name: riskName("mysql", setting), setting, safe: "1", harm, fix };
    risks.push(...checkSetting(requirement, settings.get(setting), "Ask your provider if commits wait for the disk."));
  }
  requireOne("innodb_flush_log_at_trx_commit", "a crash loses the latest commits");
  if (settings.get("log_bin") !== "OFF") {
    requireOne("sync_binlog", "recovery from a power cut may roll back commits that the binary log lost");
  }
  if (settings.get("innodb_redo_log_enabled") === "OFF") {
    const message = "The redo log is disabled: a crash loses data.";
    const fix = "Run ALTER INSTANCE ENABLE INNODB REDO_LOG.";
    risks.push({ name: "mysql-redo-log", setting: "Innodb_redo_log_enabled", message, fix, refused: true });
  }
  if (["OFF", "DETECT_ONLY"].includes(settings.get("innodb_doublewrite") ?? "")) {
    const message = "innodb_doublewrite keeps no copy of pages: a power cut can tear one beyond repair.";
    risks.push({
      name: "mysql-doublewrite",
      setting: "innodb_doublewrite",
      message,
      fix: "Turn it on, unless the storage writes pages whole, as some providers' does.",
    });
  }
  return risks;
}

function replicationRisks(settings: Settings): Risk[] {
  const setting = "replication";
  const replicas = settings.get("slaves_connected");
  if (replicas === undefined) {
    const message =
      "It cannot be read whether the server is a replica, or has replicas that may lack the latest commits.";
    const grant = "GRANT SELECT (NAME, PROCESSLIST_COMMAND) ON performance_schema.threads";
    return [
      {
        name: "mysql-replicas-unknown",
        setting,
        message,
        fix: `Ask your provider, or turn performance_schema on and run ${grant} TO this user.`,
      },
    ];
  }
  const risks: Risk[] = [];
  if ((settings.get("slaves_running") ?? "0") !== "0") {
    const message = "The server is a replica that takes writes, so its source can hand out the same numbers.";
    risks.push({
      name: "mysql-writable-replica",
      setting: "read_only",
      message,
      fix: "Give the address of the primary.",
      refused: true,
    });
  }
  if (replicas !== "0" && !waitsForReplicas(settings)) {
    const message = `The server has replicas (${replicas}) that it need not wait for. One that is promoted may lack the latest commits.`;
    const fix =
      "If one can ever be promoted, add a witness, turn on semi-synchronous replication with a timeout of a day or more, or run hapax recover after a failover.";
    risks.push({ name: "mysql-async-replica", setting, message, fix });
  }
  return risks;
}

/** Semi-synchronous replication turns asynchronous at its timeout, 10 s by default, and optionally with no replica. */
function waitsForReplicas(settings: Settings): boolean {
  const semiSync = (name: string): string | undefined => settings.get(`rpl_semi_sync_master_${name}`);
  return semiSync("status") === "ON" && semiSync("wait_no_slave") === "ON" && Number(semiSync("timeout")) >= DAY_MS;
}
