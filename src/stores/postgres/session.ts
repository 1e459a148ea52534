// One connection of the package pg.
import type { Socket } from "node:net";
import type { Client, ClientConfig } from "pg";
import { HapaxError } from "../../errors.js";
import { untilAborted } from "../shared/abort.js";
import type { KeptConnection } from "../shared/connections.js";
import { loadDriver } from "../shared/driver.js";
import { tlsFault } from "../shared/faults.js";
import { redactError } from "../shared/redact.js";
import { readTlsFiles } from "../shared/tls-files.js";
import { type Endpoint, formatEndpoint } from "../shared/url.js";
import { limitLogins, TLS_WAYS } from "./security.js";
import type { Target } from "./target.js";

/**
 * An expression that makes its statement's commit wait for the disk and for synchronous standbys, and report if that
 * wait is cut short, whatever the defaults are.
 *
 * Every write is one statement, with no BEGIN and no session setting. So it works through a pooler in transaction
 * mode, and a client that pauses or vanishes holds no lock.
 */
export const DURABLY = `set_config('client_min_messages', 'warning', true) || set_config('synchronous_commit',
  CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, true)`;

/** Values stay text, exact, whatever parsers the application has given the driver. A boolean is "t" or "f". */
export type Row = Record<string, string | null>;
const AS_TEXT = { getTypeParser: () => (text: string) => text } as ClientConfig["types"];

/** Under a stricter default isolation, racing statements fail with these, and are known to have been rolled back. */
const ROLLED_BACK = ["40001", "40P01"];

export function sqlState(error: unknown): string {
  return String(Object(error).code);
}

/** The driver checks its options as it makes a client. */
export async function newClient({ driver, security }: Target, endpoint: Endpoint): Promise<Client> {
  const { default: pg } = await loadDriver("pg", () => import("pg"));
  const config = { ...driver, ...endpoint };
  const files = await readTlsFiles(security.files);
  if (Object.keys(files).length > 0) config.ssl = { ...Object(config.ssl), ...files };
  try {
    const client = new pg.Client({ fallback_application_name: "hapax", ...config, types: AS_TEXT });
    if (security.logins) limitLogins(client, security.logins);
    return client;
  } catch (error) {
    const reason = redactError(error).message;
    throw new HapaxError("INVALID_OPTION", `The package pg refuses the URL or the options: ${reason}`);
  }
}

export async function connect(
  client: Client,
  signal: AbortSignal,
  onLost: () => void,
): Promise<KeptConnection<Client>> {
  signal.throwIfAborted();
  // The driver replaces its socket when TLS starts.
  const socket = (): Socket => client.connection.stream as Socket;
  function destroy(): void {
    // The goodbye keeps the server's log quiet, but is not waited for: the server may be silent.
    client.end().catch(() => {});
    socket().destroy();
  }
  try {
    await untilAborted(signal, client.on("error", onLost).on("end", onLost).connect());
  } catch (error) {
    destroy();
    throw tlsFault(error, formatEndpoint(client), TLS_WAYS) ?? error;
  }
  return { client, destroy, hold: (isHeld) => void socket()[isHeld ? "ref" : "unref"]?.() };
}

/**
 * The retries end when the statement gets through, or when an abort destroys the connection. With a `name`, the
 * connection keeps the statement prepared.
 */
export async function run(client: Client, text: string, values: unknown[] = [], name?: string): Promise<Row[]> {
  // If its wait for a synchronous standby is cancelled, a commit still succeeds, with only a warning.
  let isUnreplicated = false;
  function onNotice({ routine }: { routine: string | undefined }): void {
    isUnreplicated ||= routine === "SyncRepWaitForLSN";
  }
  client.on("notice", onNotice);
  try {
    for (;;) {
      try {
        const result = await client.query<Row>({ text, values, name });
        if (isUnreplicated) throw new Error("the commit was not confirmed by the synchronous standby");
        // Several statements give a result each.
        return Array.isArray(result) ? result.flatMap(({ rows }) => rows) : result.rows;
      } catch (error) {
        if (!ROLLED_BACK.includes(sqlState(error))) throw error;
      }
    }
  } finally {
    client.off("notice", onNotice);
  }
}
