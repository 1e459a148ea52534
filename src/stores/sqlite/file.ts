import * as fs from "node:fs";
import { dirname } from "node:path";
import type Libsql from "libsql";
import { HapaxError } from "../../errors.js";
import type { Finding } from "../../records/store.js";
import { messageOf, printable, show } from "../../text.js";
import { type AcceptedRisks, judgeRisks, type Risk } from "../shared/durability.js";
import { TableCreation } from "../shared/restore.js";
import { Attachment, isResult } from "./attachment.js";
import { fileSystemRisks } from "./path.js";

const CREATE =
  "CREATE TABLE IF NOT EXISTS file.hapax_records (key TEXT NOT NULL PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID";
const TOUCH = "SELECT 1 FROM file.hapax_records LIMIT 1";
// Deleting the journal is the commit, and only EXTRA syncs that. macOS also needs fullfsync to reach the disk.
const DURABLY = "PRAGMA fullfsync = ON; PRAGMA file.synchronous = EXTRA";
const DENIED_BY_SYSTEM = ["EACCES", "EPERM", "EROFS", "ENOTDIR", "EEXIST", "ENOENT", "ELOOP", "ENAMETOOLONG"];
const READONLY_DBMOVED = 1032;

/** What can be done during a visit. Each is one transaction, whose results count only once it has returned. */
export interface Visit {
  read(work: (select: (sql: string, values: string[]) => unknown[]) => void): void;
  write(work: (change: (sql: string, values: string[]) => number) => void): void;
}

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
  readonly #mayCreate: boolean;
  readonly #acceptRisk: AcceptedRisks;
  #fileSystemRisks: Risk[] | undefined;
  #connections: [records: Attachment, lock: Attachment] | undefined;

  constructor(path: string, mayCreate: boolean, acceptRisk: AcceptedRisks) {
    this.#path = path;
    this.#mayCreate = mayCreate;
    this.#acceptRisk = acceptRisk;
  }

  /** Throws SQLite's own error if the file is busy. */
  visit(Driver: typeof Libsql, work: (visit: Visit) => void): void {
    try {
      const found = this.#find();
      if (!found) return void work(this.#absent("is missing"));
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

  #find(): fs.BigIntStats | undefined {
    const path = this.#path;
    if (this.#mayCreate && this.creation.isAllowed && !this.#stat()) {
      fs.mkdirSync(dirname(path), { recursive: true });
      fs.closeSync(fs.openSync(path, "a", 0o644));
    }
    const found = this.#stat();
    if (!found) return undefined;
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

  #enter(records: Attachment, path: string, found: fs.BigIntStats): Visit {
    records.exec(DURABLY);
    try {
      records.exec(TOUCH);
    } catch (error) {
      if (!messageOf(error).includes("no such table")) throw error;
      if (!this.#mayCreate || !this.creation.isAllowed) return this.#absent("has no table hapax_records");
      records.exec(CREATE);
    }
    this.creation.hasSeenTable = true;
    this.#fileSystemRisks ??= fileSystemRisks(path);
    this.findings = judgeRisks("SQLite", [...this.#fileSystemRisks, ...leaveWal(records, path)], this.#acceptRisk);
    const transact = (begin: string, work: () => void): void => {
      records.exec(begin);
      work();
      records.exec("COMMIT");
      // No other process would see a write to a file that has lost its name.
      if (this.#stat()?.ino !== found.ino) throw this.#vanished("was moved or replaced");
    };
    return {
      read: (work) => transact(`BEGIN; ${TOUCH}`, () => work((sql, values) => records.statement(sql).all(values))),
      write: (work) =>
        transact("BEGIN EXCLUSIVE", () => work((sql, values) => records.statement(sql).run(values).changes)),
    };
  }

  #absent(problem: string): Visit {
    const fail = (): never => {
      const isRefused = this.#mayCreate && !this.creation.hasSeenTable && !this.creation.isAllowed;
      throw isRefused ? this.creation.refusal(`SQLite file ${show(this.#path)}`, problem) : this.#vanished(problem);
    };
    return { read: (work) => (this.creation.hasSeenTable || this.#mayCreate ? fail() : work(() => [])), write: fail };
  }

  #vanished(problem: string): HapaxError {
    const advice = "A restore may be under way, so this process waits and does not create it.";
    return new HapaxError("STORE_UNAVAILABLE", `The SQLite file ${show(this.#path)} ${problem}. ${advice}`);
  }

  #explain(cause: unknown): unknown {
    this.close();
    if (cause instanceof HapaxError) return cause;
    const problem = `The SQLite file ${show(this.#path)} cannot be used (${printable(messageOf(cause))}).`;
    if (isResult("corrupt", cause)) {
      const fix = "Check the path, or restore it and run hapax recover.";
      return new HapaxError("STORE_CORRUPT", `${problem} ${fix}`, { cause });
    }
    const { code, rawCode } = Object(cause);
    if (
      this.creation.hasSeenTable &&
      (code === "ENOENT" || rawCode === READONLY_DBMOVED || !fs.existsSync(this.#path))
    ) {
      return this.#vanished("was moved or replaced");
    }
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
