// What an adapter makes of the application's handle. No driver or ORM is imported.
import { invalidOption } from "../../options.js";
import type { DialectName } from "../dialects.js";

export interface Driver {
  readonly dialect: DialectName;
  /** Gives the rows, or an object with `rows`. */
  select(sql: string): unknown;
  /** For a statement without rows. Default: `select`. */
  run?(sql: string): unknown;
  /** As `select`, for several statements in one message, of which the last has the rows. */
  selectLast?(sql: string): unknown;
  /** The object that all handles of one transaction share, savepoints included. Without it, the server is asked. */
  connection?(): object | Promise<object>;
  /** Whether a statement without rows gives MySQL's `insertId` and `serverStatus`. */
  readonly givesHeader?: boolean;
  /** For a handle that is never a transaction: how to get one. */
  readonly instead?: string | false;
  /** Whether the handle knows that its transaction has ended. */
  isOver?(): boolean;
  /** The engine's own answer, where it costs no statement. */
  isOpen?(): boolean | undefined;
  /** Closes the connection, though a statement is running. */
  close?(): unknown;
}

// biome-ignore lint/suspicious/noExplicitAny: the types of packages that are not installed cannot be named
export type Foreign = any;

/** Gives false for any handle but its own package's, which it knows by something that no other has. */
export type Adapter = (handle: Foreign) => Driver | false;

export const has = (handle: Foreign, ...methods: string[]): boolean =>
  methods.every((method) => typeof handle?.[method] === "function");

/** What lies under a client of pg or mysql2, so that it and an ORM on top of it give the same. */
export const innermost = (client: Foreign): object => client.connection ?? client;

export function dialectOf(orm: string, name: unknown): DialectName {
  if (/postgres|^pg/i.test(String(name))) return "postgres";
  if (/mysql|maria/i.test(String(name))) return "mysql";
  if (/sqlite|libsql|sqljs/i.test(String(name))) return "sqlite";
  throw invalidOption(`The database of ${orm}`, name, "gapless series need PostgreSQL, MySQL, MariaDB or SQLite.");
}
