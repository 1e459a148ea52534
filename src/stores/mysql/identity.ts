import type { Identity } from "../../records/store.js";
import type { Risk } from "../shared/durability.js";
import { isGalera, type Settings } from "./risks.js";
import { RIGHT_MISSING } from "./server.js";
import { errorNumber, type Session } from "./session.js";
import { Table } from "./table.js";

/**
 * A restore from a dump makes every table anew, and so does OPTIMIZE TABLE for the one that it is given. So the time of
 * creation is that of the marker, an empty table beside the records.
 */
export class MysqlIdentity {
  readonly #records: Table;
  readonly #marker: Table;
  readonly #create: string;
  readonly #settings = new WeakMap<Session, Settings>();

  constructor(records: Table) {
    this.#records = records;
    this.#marker = new Table(records.schema, "hapax_created");
    this.#create = `CREATE TABLE IF NOT EXISTS ${this.#marker.sql} (unused INT PRIMARY KEY) ENGINE = InnoDB`;
  }

  /** What an administrator runs, so that `account` sees the marker. */
  rights(account: string): string {
    return `${this.#create}; GRANT SELECT ON ${this.#marker.sql} TO ${account};`;
  }

  /** Comes before a session's first `read`. */
  async audit(session: Session, settings: Settings, account: string, mayCreate: boolean): Promise<Risk[]> {
    this.#settings.set(session, settings);
    const isSeen = async (): Promise<boolean> =>
      Boolean((await session.select(`SELECT ${this.#marker.createdAt}`))[0]?.[0]);
    if (!keepsCreationTime(settings) || (await isSeen())) return [];
    if (mayCreate) {
      await session.run(this.#create).catch((error) => {
        if (!RIGHT_MISSING.includes(errorNumber(error) ?? 0)) throw error;
      });
      if (await isSeen()) return [];
    }
    const message =
      `This user cannot see or create ${this.#marker.sql}, so OPTIMIZE TABLE on the records would look like a ` +
      "restore, and stop the counts with STORE_CHANGED.";
    const fix = `As an administrator, run: ${this.rights(account)}`;
    return [{ name: "mysql-created-table", setting: this.#marker.name, message, fix }];
  }

  async read(session: Session): Promise<Identity | undefined> {
    const settings = this.#settings.get(session) as Settings;
    // Any node of Galera may answer, so another server is no sign of a loss.
    if (isGalera(settings) || !settings.has("server_id")) return undefined;
    if (!settings.has("server_uuid")) return { server: (await session.select("SELECT @@server_id"))[0]?.[0] as string };
    const times = `${this.#marker.createdAt}, ${this.#records.createdAt}`;
    const [[uuid, marker, records] = []] = await session.select(`SELECT @@server_uuid, ${times}`);
    const group = settings.get("group_replication_group_name") || undefined;
    // The name that new transactions get. An election keeps it, and a promotion from outside a group does not.
    const identity = { timeline: group ?? String(uuid), ...(!group && { server: String(uuid) }) };
    if (!keepsCreationTime(settings)) return identity;
    // A replica that was filled from a dump has a time of its own, so the part is named for its server. A group
    // shares one, or a dump from before an election would have no part in common with the present primary.
    if (marker) return { ...identity, [`created${identity.timeline.replaceAll("-", "")}`]: marker };
    return records && !group ? { ...identity, table: `of ${records}` } : identity;
  }
}

/** Before MySQL 8, and on MariaDB, that time is a file's, which a change of owner or mode moves. */
function keepsCreationTime(settings: Settings): boolean {
  return settings.has("server_uuid") && Number.parseInt(settings.get("version") ?? "", 10) >= 8 && !isGalera(settings);
}

/** Whether the server has replicas, and promoting one would change the identity. */
export function mayFailOver(settings: Settings): boolean {
  return (settings.get("slaves_connected") ?? "0") !== "0" && !isGalera(settings);
}
