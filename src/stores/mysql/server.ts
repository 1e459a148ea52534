import { type ErrorCode, HapaxError } from "../../errors.js";
import { shutOut } from "../../records/barrier.js";
import { type AcceptedRisks, acceptsRisk, type Risk, type RiskOption } from "../shared/durability.js";
import { Primary } from "../shared/primary.js";
import { redactError } from "../shared/redact.js";
import { readSettings, type Settings, serverRisks } from "./risks.js";
import { connect, errorNumber, quote, type Session } from "./session.js";
import type { Table } from "./table.js";
import type { MysqlTarget } from "./target.js";

/** What a store or a counter does on its server. */
export interface MysqlUse extends RiskOption {
  table: Table;
  /** Checks the table's columns. */
  audit(session: Session, server: { settings: Settings; account: string; acceptRisk: AcceptedRisks }): Promise<Risk[]>;
  /** What an administrator runs to give `account` all it needs. */
  rights(account: string): string;
  /** A fix for a missing right that needs no administrator. */
  withoutRights?: string | undefined;
  /** What a missing table or column means. Without it they are passing faults. */
  ifMissing?: string;
}

/** The server's error numbers. */
const LOGIN_REFUSED = [1045, 1130, 1251, 1698, 1820, 1862, 3118, 4151];
const [HOST_BLOCKED, TLS_REQUIRED] = [1129, 3159];
const RIGHT_MISSING = [1044, 1142, 1143, 1227];
const OUT_OF_RANGE = [167, 1264, 1467, 1690];
export const NOT_FOUND = [1049, 1054, 1146];

function loginFix(error: unknown): string | undefined {
  const [number = 0, { code }] = [errorNumber(error), Object(error)];
  if (LOGIN_REFUSED.includes(number)) {
    return "Check the user and the password, and whether the account allows this address or needs a client certificate.";
  }
  if (number === HOST_BLOCKED) return "As an administrator, run: TRUNCATE TABLE performance_schema.host_cache;";
  if (number === TLS_REQUIRED || code === "PUBLIC_KEY_RETRIEVAL_NOT_ALLOWED") {
    return "This login needs TLS. Give ssl-mode=REQUIRED, and turn TLS on in the server if it is off.";
  }
  if (code === "AUTH_SWITCH_PLUGIN_ERROR") return "Use an account with a password plugin that the package mysql2 has.";
  return undefined;
}

export function mysqlServer(target: MysqlTarget, use: MysqlUse): Primary<Session> {
  const { location, driver } = target;
  const acceptRisk = acceptsRisk(use.acceptRisk, target.query);
  let account = `${quote(driver.user ?? "")}@\`%\``;

  function meaningOf(error: unknown): [ErrorCode, string] | undefined {
    const number = errorNumber(error) ?? 0;
    if (RIGHT_MISSING.includes(number)) {
      const lead = use.withoutRights === undefined ? "As" : `${use.withoutRights} Or, as`;
      return ["STORE_DENIED", `${lead} an administrator, run: ${use.rights(account)}`];
    }
    if (OUT_OF_RANGE.includes(number)) return ["EXHAUSTED", `Widen the column in ${use.table.sql}.`];
    if (NOT_FOUND.includes(number) && use.ifMissing) return ["STORE_CORRUPT", use.ifMissing];
    return undefined;
  }

  return new Primary<Session>({
    location,
    endpoints: target.endpoints,
    acceptRisk,
    connect: (endpoint, signal, onLost) => connect(target, endpoint, signal, onLost),
    async audit(session) {
      // A GRANT must name the account that the server matched, whose host may be a pattern.
      const current = String((await session.select("SELECT CURRENT_USER()"))[0]?.[0]);
      const at = current.lastIndexOf("@");
      account = `${quote(current.slice(0, at))}@${quote(current.slice(at + 1))}`;
      const settings = await readSettings(session);
      const own = await use.audit(session, { settings, account, acceptRisk });
      return [...serverRisks(settings), ...own, ...(await use.table.risks(session))];
    },
    explain(error) {
      const cause = redactError(error);
      if (cause instanceof HapaxError) return cause;
      const said = `${location} answered "${cause.message}".`;
      const wayIn = loginFix(error);
      if (wayIn) return shutOut("login", `${said} ${wayIn}`, cause);
      const [code, fix] = meaningOf(error) ?? [];
      return code ? new HapaxError(code, `${said} ${fix}`, { cause }) : cause;
    },
  });
}
