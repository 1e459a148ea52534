import type { Client } from "pg";
import { printable, show } from "../../text.js";
import { checkSetting, type Risk, riskName } from "../shared/durability.js";
import { ReadOnlyError } from "../shared/primary.js";
import { type Row, run, sqlState } from "./session.js";

// Engines that only speak the protocol, such as CockroachDB, lack some of these, which are then NULL.
const SETTINGS = `SELECT current_setting('fsync', true) AS fsync,
  current_setting('full_page_writes', true) AS full_page_writes,
  current_setting('synchronous_standby_names', true) AS synchronous_standby_names,
  current_setting('transaction_read_only', true) AS read_only, pg_is_in_recovery() AS standby,
  EXISTS (SELECT FROM pg_proc WHERE proname = 'aurora_version') AS aurora`;

const NEON_SLOT = "SELECT FROM pg_replication_slots WHERE slot_name = 'wal_proposer_slot'";

/** A right that was revoked, or a hosted engine that lacks a view, a column or a function. */
const UNREADABLE = ["42501", "42P01", "42703", "42883", "0A000"];

// Logical subscribers and backups take no part in a failover. A slot tells of a standby that is away just now.
const STANDBYS = `
  SELECT application_name AS name, sync_state AS state FROM pg_stat_replication
  WHERE application_name NOT IN ('pg_basebackup', 'pg_receivewal')
    AND NOT EXISTS (SELECT FROM pg_replication_slots WHERE active_pid = pid AND slot_type = 'logical')
  UNION ALL SELECT slot_name::text, 'away' FROM pg_replication_slots WHERE slot_type = 'physical' AND NOT active`;

const MUST_BE_ON = {
  fsync: "a power cut can lose committed writes",
  full_page_writes: "a power cut can corrupt committed writes, unless the file system never tears a page",
};

/** What can lose a write on this server although its commit was synchronous. Throws if it takes no writes. */
export async function auditServer(client: Client, role: string): Promise<{ risks: Risk[]; hasStandbys: boolean }> {
  // In one round trip, since a serverless instance connects for every reservation.
  const both = await tryToRead(client, `${SETTINGS}; ${STANDBYS}`);
  const [settings] = both ?? (await run(client, SETTINGS));
  if (settings?.standby === "t") throw new ReadOnlyError("It is a read-only standby. Give the address of its primary.");
  if (settings?.read_only === "on")
    throw new ReadOnlyError(
      "It is read-only. Turn default_transaction_read_only off, which a provider may have set for a full disk.",
    );
  // Neon's commits wait for a quorum of its storage nodes, which pose as this standby. Its local disk holds nothing.
  const waitsFor = settings?.synchronous_standby_names;
  if (waitsFor === "walproposer" && (await tryToRead(client, NEON_SLOT))?.length)
    return { risks: [], hasStandbys: false };
  // Aurora's storage does not go by these settings either.
  const required = settings?.aurora === "t" ? [] : Object.entries(MUST_BE_ON);
  const risks = required.flatMap(([setting, harm]) => settingRisks(setting, settings?.[setting], harm));
  const standbys = both?.slice(1);
  // A synchronous standby may be away, and have no slot.
  const hasStandbys = Boolean(standbys?.length || waitsFor);
  return { risks: [...risks, ...standbyRisks(standbys, role, Boolean(waitsFor))], hasStandbys };
}

function tryToRead(client: Client, sql: string): Promise<Row[] | undefined> {
  return run(client, sql).catch((error) => (UNREADABLE.includes(sqlState(error)) ? undefined : Promise.reject(error)));
}

function settingRisks(setting: string, value: string | null | undefined, harm: string): Risk[] {
  const fix = `Turn it on in your provider's settings, or run: ALTER SYSTEM SET ${setting} = on; SELECT pg_reload_conf();`;
  const requirement = { name: riskName("postgres", setting), setting, safe: "on", harm, fix };
  const risks = checkSetting(requirement, value, "Look up in the server's manual that commits wait for the disk.");
  return setting === "fsync" ? risks : risks.map((risk) => ({ ...risk, refused: false }));
}

function standbyRisks(standbys: Row[] | undefined, role: string, waitsForSome: boolean): Risk[] {
  const setting = "synchronous_standby_names";
  const unreadable = {
    name: "postgres-standbys-unknown",
    setting,
    message: "This role cannot read whether PostgreSQL's standbys are synchronous: a failover may lose writes.",
    fix: `Ask your provider whether they are, or run: GRANT pg_read_all_stats TO ${role};`,
  };
  if (!standbys) return [unreadable];
  // Commits wait for some standby, so a lone one is that standby.
  if (waitsForSome && standbys.length === 1) return [];
  if (waitsForSome && standbys.some(({ state }) => state === null)) return [unreadable];
  return standbys
    .filter(({ state }) => state !== "sync" && state !== "quorum")
    .map(({ name }) => ({
      name: "postgres-async-standby",
      setting,
      message: `The PostgreSQL standby ${show(name)} is asynchronous: a failover to it can lose committed writes.`,
      fix: `If it can ever be promoted, add a witness, name it in ${setting}, or run hapax recover after a failover.`,
    }));
}

/** `persistence` is from pg_class; `relation` is as ALTER takes it, such as "TABLE hapax.records". */
export function persistenceRisks(persistence: unknown, relation: string): Risk[] {
  if (persistence === "p") return [];
  const message = printable(`${relation} is UNLOGGED: PostgreSQL resets it after a crash.`);
  return [
    {
      name: "postgres-unlogged",
      setting: "UNLOGGED",
      message,
      fix: printable(`Run: ALTER ${relation} SET LOGGED;`),
      refused: true,
    },
  ];
}
