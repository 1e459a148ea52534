import { type ErrorCode, HapaxError } from "../../errors.js";
import { invalidOption } from "../../options.js";
import { checkSetting, type Risk } from "../shared/durability.js";
import { characters, quote, type Session } from "./session.js";

export interface Column {
  /** Such as `bigint(20) unsigned`. */
  type: string;
  isAutoIncrement: boolean;
}

export class Table {
  /** Always qualified: no connection selects a database. */
  readonly sql: string;
  readonly schema: string;
  readonly name: string;
  readonly #isThis: string;

  constructor(schema: string | undefined, name: string) {
    if (schema === undefined) throw invalidOption("schema", schema, "name the table's database, here or in the URL.");
    this.schema = identifier("schema", schema);
    this.name = identifier("table", name);
    this.sql = `${quote(schema)}.${quote(name)}`;
    this.#isThis = `TABLE_SCHEMA = ${characters(schema)} AND TABLE_NAME = ${characters(name)}`;
  }

  /** Throws the server's error if the table or the column is missing, or may not be read. */
  async column(session: Session, name: string): Promise<Column> {
    await session.select(`SELECT ${quote(name)} FROM ${this.sql} LIMIT 0`);
    const [[type, extra] = []] = await session.select(
      `SELECT COLUMN_TYPE, EXTRA FROM information_schema.COLUMNS WHERE ${this.#isThis} AND COLUMN_NAME = ${characters(name)}`,
    );
    return { type: String(type), isAutoIncrement: /auto_increment/i.test(extra ?? "") };
  }

  async risks(session: Session): Promise<Risk[]> {
    const [[engine] = []] = await session.select(`SELECT ENGINE FROM information_schema.TABLES WHERE ${this.#isThis}`);
    const harm = `${this.sql} may not keep its commits through a crash`;
    const fix = `Run ALTER TABLE ${this.sql} ENGINE = InnoDB.`;
    const requirement = { name: "mysql-table-engine", setting: "ENGINE", safe: "InnoDB", harm, fix };
    return checkSetting(requirement, engine, "Name an InnoDB table, not a view.");
  }

  /** An expression. It is in Unix seconds, so that the session's time zone has no say, and NULL without any right. */
  get createdAt(): string {
    return `(SELECT UNIX_TIMESTAMP(CREATE_TIME) FROM information_schema.TABLES WHERE ${this.#isThis})`;
  }

  unfit(name: string, { type }: Column, wanted: string, code: ErrorCode = "INVALID_OPTION"): HapaxError {
    return new HapaxError(code, `The column ${quote(name)} of ${this.sql} is ${type}. It must be ${wanted}.`);
  }
}

/** The name of a database, a table or a column. */
export function identifier(what: string, name: unknown): string {
  if (typeof name === "string" && /^[^\p{Cc}\p{Cs}\u{10000}-\u{10ffff}]{1,64}(?<! )$/u.test(name)) return name;
  throw invalidOption(what, name, "give a MySQL name: 1 to 64 characters, with no control character or final space.");
}
