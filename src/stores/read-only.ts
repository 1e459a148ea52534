// One session on a database that a command only reads: the source of an import, or the tables of an audit.
import type { Client } from "pg";
import { HapaxError } from "../errors.js";
import * as mysql from "./mysql/session.js";
import type { MysqlTarget } from "./mysql/target.js";
import * as postgres from "./postgres/session.js";
import type { Target } from "./postgres/target.js";
import { redactError } from "./shared/redact.js";
import type { Endpoint } from "./shared/url.js";

export const CONNECT_MS = 10_000;

export function readPostgres<Result>(target: Target, work: (client: Client) => Promise<Result>): Promise<Result> {
  const open = async (signal: AbortSignal) =>
    postgres.connect(await postgres.newClient(target, onlyEndpoint(target)), signal, () => {});
  return inSession(target.location, open, async (client) => {
    // With row security off, a policy that would hide rows is an error.
    await client.query("BEGIN READ ONLY; SET LOCAL row_security = off");
    return work(client);
  });
}

export function readMysql<Result>(
  target: MysqlTarget,
  work: (session: mysql.Session) => Promise<Result>,
): Promise<Result> {
  const open = (signal: AbortSignal) => mysql.connect(target, onlyEndpoint(target), signal, () => {});
  return inSession(target.location, open, async (session) => {
    await session.run("SET SESSION TRANSACTION READ ONLY");
    return work(session);
  });
}

/** Every failure becomes a HapaxError, whose exit code cannot be taken for a finding. */
export async function inSession<Client, Result>(
  location: string,
  open: (signal: AbortSignal) => Promise<{ client: Client; destroy(): void }>,
  work: (client: Client) => Promise<Result>,
): Promise<Result> {
  try {
    const { client, destroy } = await open(AbortSignal.timeout(CONNECT_MS));
    return await work(client).finally(destroy);
  } catch (error) {
    throw explain(location, redactError(error));
  }
}

/** With several, the one that answers could be a replica that lags. */
function onlyEndpoint({ location, endpoints }: Target | MysqlTarget): Endpoint {
  if (endpoints.length === 1) return endpoints[0] as Endpoint;
  throw new HapaxError("INVALID_OPTION", `${location} has several servers. Give only the primary.`);
}

function explain(location: string, cause: Error): HapaxError {
  if (cause instanceof HapaxError) return cause;
  const said = `The database ${location} says: ${cause.message.replace(/\.$/, "")}.`;
  const signs = `${Object(cause).code} ${cause.message}`;
  if (signs.startsWith("PUBLIC_KEY_RETRIEVAL_NOT_ALLOWED"))
    return new HapaxError("STORE_DENIED", `${said} This login needs TLS. Give ssl-mode=REQUIRED in its URL.`);
  if (/^(28|42501)|^\w+(DENIED|NOT_ALLOWED|NOT_PRIVILEGED)|authentication failed|password must be/.test(signs))
    return new HapaxError("STORE_DENIED", `${said} Check the user and the password. It needs SELECT on every row.`);
  // Names that do not resolve, and a key that does not suit its column.
  if (/^(42|3D|3F|22|ER_BAD_|ER_NO_SUCH_)|no such (table|column)/.test(signs))
    return new HapaxError(
      "INVALID_OPTION",
      `${said} Check the names of the database, the schema, the table and its columns, whose case counts.`,
    );
  return new HapaxError("STORE_UNAVAILABLE", `${said} Check that it is up and in reach.`, { cause });
}
