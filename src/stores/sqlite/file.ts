import * as fs from "node:fs";
import { dirname } from "node:path";
import type Libsql from "libsql";
import { HapaxError } from "../../errors.js";
import type { Finding } from "../../records/store.js";
import { messageOf, printable, show } from "../../text.js";
import { type AcceptedRisks, judgeRisks, type Risk } from "../shared/durability.js";
import { mayBeRestoring, TableCreation } from "../shared/restore.js";
import { Attachment, isResult } from "./attachment.js";
import { fileSystemRisks } from "./path.js";

const CREATE =
  "CREATE TABLE IF NOT EXISTS file.hapax_records (key TEXT NOT NULL PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID";
const TOUCH = "SELECT 1 FROM file.hapax_records LIMIT 1";
// Deleting the journal is the commit, and only EXTRA syncs that. macOS also needs fullfsync to reach the disk.
const DURABLY = "PRAGMA fullfsync = ON; PRAGMA file.synchronous = EXTRA";
const DENIED_BY_SYSTEM = ["EACCES", "EPERM", "EROFS", "ENOTDIR", "EEXIST", "ENOENT", "ELOOP", "ENAMETOOLONG"];
const READONLY_DBMOVED = 1032;

/** A statement that reads gives its rows, and one that writes the number that it changed. */
export type Access = "read" | "write";

/** Runs one transaction, whose results count only once it has returned. */
export type Transact = (access: Access, work: (run: (sql: string, values: string[]) => unknown) => void) => void;

/**
 * The database file. A process loses its POSIX locks on a file whenever it closes any descriptor of it, as a copy
 * does. So nothing is open between visits, and a visit never awaits. Against another thread, a visit also locks a second,
 * empty file, and either lock alone keeps other writers out.
 */
export class SqliteFile {
  readonly creation = new TableCreation();
  /** The risks that were accepted at the last visit. */
  findings: Finding[] = [];
  readonly #path: string;
  readonly #location: string;
  readonly #mayCreate: boolean;
  readonly #acceptRisk: AcceptedRisks;
  #fileSystemRisks: Risk[] | undefined;
  #connections: [records: Attachment, lock: Attachment] | undefined;

  constructor(path: string, mayCreate: boolean, acceptRisk: AcceptedRisks) {
    this.#path = path;
    this.#location = `SQLite file ${show(path)}`;
    this.#mayCreate = mayCreate;
    this.#acceptRisk = acceptRisk;
  }

  /** Throws SQLite's own error if the file is busy. */
  visit(Driver: typeof Libsql, work: (transact: Transact) => void): void {
    try {
      const found = this.#find();
      this.#connections ??= [new Attachment(Driver), new Attachment(Driver)];
      const [records, lock] = this.#connections;
      // Every symbolic link to the file must lead to one lock.
      const path = fs.realpathSync.native(this.#path);
      const enter = (): void => records.withFile(path, () => work(this.#enter(records, path, found)));
      if (!this.#hasLockFile(`${path}-lock`, found)) return void enter();
      lock.withFile(`${path}-lock`, () => {
        lock.exec("PRAGMA file.journal_mode = MEMORY; BEGIN IMMEDIATE");
        enter();
      });
    } catch (error) {
      throw isResult("busy", error) ? error : this.#explain(error);
    }
  }

  close(): void {
    for (const connection of this.#connections ?? []) connection.close();
    this.#connections = undefined;
  }

  #stat(): fs.BigIntStats | undefined {
    return fs.statSync(this.#path, { bigint: true, throwIfNoEntry: false });
  }

  #find(): fs.BigIntStats {
    const path = this.#path;
    if (this.creation.isAllowed && !this.#stat()) {
      fs.mkdirSync(dirname(path), { recursive: true });
      fs.closeSync(fs.openSync(path, "a", 0o644));
    }
    const found = this.#stat();
    if (!found) throw this.creation.refusal(this.#location, "the file is missing");
    if (!found.isFile()) {
      throw new HapaxError("INVALID_OPTION", `The SQLite path ${show(path)} is not a file. Give the path of one.`);
    }
    if (found.nlink > 1) {
      const problem = `The SQLite file ${show(path)} has ${found.nlink} hard links, and each name gets its own journal`;
      const fix = "Remove the other names, or make them symbolic links.";
      throw new HapaxError("STORE_NOT_DURABLE", `${problem}, so IDs could repeat. ${fix}`);
    }
    // SQLite would fall back to reading only, and fail at the first reservation.
    if (!this.creation.hasSeenTable) for (const place of [dirname(path), path]) fs.accessSync(place, fs.constants.W_OK);
    return found;
  }

  /** Whoever may write the records must be able to lock it, even if root came first. */
  #hasLockFile(path: string, like: fs.BigIntStats): boolean {
    if (fs.existsSync(path)) return true;
    if (!this.#mayCreate || !(this.creation.isAllowed || this.creation.hasSeenTable)) return false;
    fs.closeSync(fs.openSync(path, "a"));
    try {
      fs.chmodSync(path, Number(like.mode) & 0o666);
      fs.chownSync(path, process.geteuid?.() === 0 ? Number(like.uid) : -1, Number(like.gid));
    } catch {
      // Another user made it just now, or this file system has no owners.
    }
    return true;
  }

  #enter(records: Attachment, path: string, found: fs.BigIntStats): Transact {
    records.exec(DURABLY);
    try {
      records.exec(TOUCH);
    } catch (error) {
      if (!messageOf(error).includes("no such table")) throw error;
      if (!this.creation.isAllowed) throw this.creation.refusal(this.#location, "it has no table hapax_records");
      records.exec(CREATE);
    }
    this.creation.hasSeenTable = true;
    this.#fileSystemRisks ??= fileSystemRisks(path);
    this.findings = judgeRisks("SQLite", [...this.#fileSystemRisks, ...leaveWal(records, path)], this.#acceptRisk);
    return (access, work) => {
      records.exec(access === "read" ? `BEGIN; ${TOUCH}` : "BEGIN EXCLUSIVE");
      work((sql, values) => {
        const statement = records.statement(sql);
        return access === "read" ? statement.all(values) : statement.run(values).changes;
      });
      records.exec("COMMIT");
      // No other process would see a write to a file that has lost its name.
      if (this.#stat()?.ino !== found.ino) throw mayBeRestoring(this.#location, "the file was moved or replaced");
    };
  }

  #explain(cause: unknown): unknown {
    this.close();
    if (cause instanceof HapaxError) return cause;
    const problem = `The ${this.#location} cannot be used (${printable(messageOf(cause))}).`;
    if (isResult("corrupt", cause)) {
      const fix = "Check the path, or restore it and run hapax recover.";
      return new HapaxError("STORE_CORRUPT", `${problem} ${fix}`, { cause });
    }
    const { code, rawCode } = Object(cause);
    const isGone = code === "ENOENT" || rawCode === READONLY_DBMOVED || !fs.existsSync(this.#path);
    if (this.creation.hasSeenTable && isGone) return mayBeRestoring(this.#location, "the file was moved or replaced");
    if (isResult("denied", cause) || DENIED_BY_SYSTEM.includes(code)) {
      const fix = "Make the file, its -lock file and its folder writable, or choose another path.";
      return new HapaxError("STORE_DENIED", `${problem} ${fix}`, { cause });
    }
    return cause;
  }
}

/** WAL mode is kept in the file, and can be left only while nobody else has the file open. */
function leaveWal(records: Attachment, path: string): Risk[] {
  try {
    records.exec("PRAGMA file.journal_mode = DELETE");
    return [];
  } catch (error) {
    if (!isResult("busy", error) || !fs.existsSync(`${path}-wal`)) throw error;
    const message = `Another program keeps the file ${show(path)} in WAL mode, where a write is lost if that program copies the file, or if the -wal or -shm file is deleted.`;
    const fix = "Stop that program, and Hapax leaves WAL mode by itself.";
    return [{ name: "sqlite-wal", setting: "journal_mode", message, fix, refused: true }];
  }
}
