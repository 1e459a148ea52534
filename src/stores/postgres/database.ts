import type { Client } from "pg";
import { HapaxError } from "../../errors.js";
import { shutOut } from "../../records/barrier.js";
import type { Finding } from "../../records/store.js";
import { printable, quoteName } from "../../text.js";
import { type AcceptedRisks, acceptsRisk, judgeRisks, type Risk } from "../shared/durability.js";
import { Primary } from "../shared/primary.js";
import { redactError } from "../shared/redact.js";
import { auditServer } from "./risks.js";
import { TLS_WAYS } from "./security.js";
import { connect, newClient, type Row, run, sqlState } from "./session.js";
import type { Target } from "./target.js";

/** The driver and poolers give no SQLSTATE of class 28. */
const LOGIN_REFUSED =
  /authentication failed|password must be|Tenant or user not found|no such user|(SSL|TLS).* required/;

function loginFix(said: string): string {
  if (/client certificate/.test(said)) return `Add ${TLS_WAYS.client} to the URL's parameters.`;
  if (/no encryption|SSL off|insecure|(SSL|TLS).* required/.test(said)) {
    return "If it takes only TLS, add sslmode=verify-full to the URL's parameters. Otherwise allow this address in its settings.";
  }
  return "Check the user and the password, and that the server's settings or pg_hba.conf allow this address.";
}

/** A database on whichever server of a target takes writes, with the driver's errors put in Hapax's terms. */
export class Database {
  readonly location: string;
  readonly statedSchemas: string[];
  /** The role that logs in, as SQL for messages. */
  role = "";
  /** As of the last audit. */
  hasStandbys = false;
  #name = "";
  readonly acceptRisk: AcceptedRisks;
  readonly #primary: Primary<Client>;
  /** Those with no pooler before the server. A pooler greets with a process ID of its own making. */
  readonly #direct = new WeakSet<Client>();

  constructor(target: Target, acceptRisk: unknown) {
    this.location = printable(target.location);
    this.statedSchemas = target.statedSchemas;
    this.acceptRisk = acceptsRisk(acceptRisk, target.query);
    this.#primary = new Primary({
      location: this.location,
      endpoints: target.endpoints,
      acceptRisk: this.acceptRisk,
      connect: async (endpoint, signal, onLost) => {
        const client = await newClient(target, endpoint);
        this.role = printable(quoteName(String(client.user)));
        this.#name = printable(quoteName(String(client.database)));
        return connect(client, signal, onLost);
      },
      audit: async (client) => {
        const { risks, hasStandbys } = await auditServer(client, this.role);
        this.hasStandbys = hasStandbys;
        return risks;
      },
      explain: (error) => this.#explain(error),
    });
  }

  /** The server's findings, and those of the table or sequence that `inspect` looks at. */
  async open(signal: AbortSignal, inspect: () => Promise<Risk[]>): Promise<Finding[]> {
    const findings = await this.#primary.open(signal);
    return [...findings, ...judgeRisks(this.location, await inspect(), this.acceptRisk)];
  }

  use<Result>(signal: AbortSignal, work: (client: Client) => Promise<Result>): Promise<Result> {
    return this.#primary.use(signal, work);
  }

  /** A statement with a `name` gives `pg_backend_pid()`. It is prepared once that has shown the connection to be direct. */
  query<Found = Row>(text: string, values: unknown[], signal: AbortSignal, name?: string): Promise<Found[]> {
    return this.#primary.use(signal, async (client) => {
      const rows = await run(client, text, values, this.#direct.has(client) ? name : undefined);
      if (rows[0]?.pg_backend_pid === `${Object(client).processID}`) this.#direct.add(client);
      return rows as Found[];
    });
  }

  /** `grants` say what to grant, such as "USAGE ON SCHEMA hapax"; `first` is SQL to run before them. */
  denied(problem: string, grants: string[], first: string[] = []): HapaxError {
    const sql = printable([...first, ...grants.map((grant) => `GRANT ${grant} TO ${this.role}`)].join("; "));
    const message = `The role ${this.role} ${problem} in ${this.location}. As the owner, run: ${sql};`;
    return new HapaxError("STORE_DENIED", message);
  }

  close(): Promise<void> {
    return this.#primary.close();
  }

  #explain(error: unknown): Error {
    const cause = redactError(error);
    if (cause instanceof HapaxError) return cause;
    const state = sqlState(cause);
    const said = `${this.location} says: ${cause.message}.`;
    if (state.startsWith("28") || LOGIN_REFUSED.test(cause.message)) {
      return shutOut("login", `${said} ${loginFix(cause.message)}`, cause);
    }
    if (/unsupported startup parameter|unrecognized configuration parameter/.test(cause.message)) {
      return new HapaxError("INVALID_OPTION", `${said} Leave it out of the URL that Hapax is given.`, { cause });
    }
    if (state === "42501" && Object(error).severity === "FATAL") {
      return this.denied("may not connect", [`CONNECT ON DATABASE ${this.#name}`]);
    }
    if (state === "3D000" || cause.message.startsWith("no such database"))
      return new HapaxError("INVALID_OPTION", `${said} Create it, or name another.`, { cause });
    if (state === "22P05") return new HapaxError("INVALID_OPTION", `${said} Use a database in UTF8.`, { cause });
    return cause;
  }
}
