import { pathToFileURL } from "node:url";
import type Libsql from "libsql";

/** SQLite's primary result codes. */
const RESULTS = { busy: [5, 6, 15], denied: [3, 8, 14], corrupt: [11, 26] };

export function isResult(kind: keyof typeof RESULTS, error: unknown): boolean {
  return RESULTS[kind].includes(Object(error).rawCode & 0xff);
}

/**
 * Has a file open only for the length of one piece of work. The driver closes a connection that has prepared a
 * statement only at garbage collection, so this one is to memory, and the file is attached to it and detached.
 */
export class Attachment {
  readonly #database: Libsql.Database;
  readonly #statements = new Map<string, Libsql.Statement>();

  constructor(Driver: typeof Libsql) {
    this.#database = new Driver(":memory:");
  }

  /** The file, which must exist, is the schema `file`. What `work` does not commit is rolled back. */
  withFile<Result>(path: string, work: () => Result): Result {
    this.exec(`ATTACH '${pathToFileURL(path).href.replaceAll("'", "''")}?mode=rw' AS file`);
    try {
      return work();
    } finally {
      if (this.#database.inTransaction) this.exec("ROLLBACK");
      this.exec("DETACH file");
    }
  }

  exec(sql: string): void {
    this.#database.exec(sql);
  }

  /** Take the lock with `exec` first: the driver leaves a statement that found the file busy running for good. */
  statement(sql: string): Libsql.Statement {
    const statement = this.#statements.get(sql) ?? this.#database.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  close(): void {
    this.#database.close();
  }
}
