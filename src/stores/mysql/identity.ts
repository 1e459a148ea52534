import type { Identity } from "../../records/store.js";
import type { Risk } from "../shared/durability.js";
import { isGalera, type Settings } from "./risks.js";
import type { Session } from "./session.js";
import { Table } from "./table.js";

/**
 * A restore from a dump makes every table anew, and OPTIMIZE TABLE does so for any table of InnoDB. So the time of
 * creation is that of the marker, an empty MyISAM table. A view serves as well, but is not made unasked: a dump of one
 * needs rights that the user's backups may lack.
 */
export class MysqlIdentity {
  readonly #marker: Table;
  readonly #settings = new WeakMap<Session, Settings>();

  constructor(schema: string) {
    this.#marker = new Table(schema, "hapax_created");
  }

  /** Comes before a session's first `read`. */
  async audit(session: Session, settings: Settings, account: string, mayCreate: boolean): Promise<Risk[]> {
    this.#settings.set(session, settings);
    const isSeen = async (): Promise<boolean> =>
      Boolean((await session.select(`SELECT ${this.#marker.createdAt}`))[0]?.[0]);
    if (!keepsCreationTime(settings) || (await isSeen())) return [];
    const marker = this.#marker.sql;
    const create = `CREATE TABLE IF NOT EXISTS ${marker} (unused INT PRIMARY KEY) ENGINE = MyISAM`;
    if (mayCreate) {
      // It may lack the right or the engine. A lost connection fails the next statement too.
      await session.run(create).catch(() => {});
      if (await isSeen()) return [];
    }
    const message = `This user cannot see ${marker}, so a restore from a dump would go unnoticed.`;
    const fix =
      `Where MyISAM is disabled, use CREATE VIEW ${marker} AS SELECT 1 in place of the table. ` +
      `As an administrator, run: ${create}; GRANT SELECT ON ${marker} TO ${account};`;
    return [{ name: "mysql-created-table", setting: this.#marker.name, message, fix }];
  }

  async read(session: Session): Promise<Identity | undefined> {
    const settings = this.#settings.get(session) as Settings;
    // Any node of Galera may answer, so another server is no sign of a loss.
    if (isGalera(settings) || !settings.has("server_id")) return undefined;
    if (!settings.has("server_uuid")) return { server: (await session.select("SELECT @@server_id"))[0]?.[0] as string };
    const [[uuid, marker] = []] = await session.select(`SELECT @@server_uuid, ${this.#marker.createdAt}`);
    const group = settings.get("group_replication_group_name") || undefined;
    // The name that new transactions get. An election keeps it, and a promotion from outside a group does not.
    const identity = { timeline: group ?? String(uuid), ...(!group && { server: String(uuid) }) };
    if (!marker || !keepsCreationTime(settings)) return identity;
    // A replica that was filled from a dump has a time of its own, so the part is named for its server. A group
    // shares one, or a dump from before an election would have no part in common with the present primary.
    return { ...identity, [`created${identity.timeline.replaceAll("-", "")}`]: marker };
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
